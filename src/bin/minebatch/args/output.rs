//! The flags that say where the output goes, and in which format.

use std::{fmt::Display, io::IsTerminal, path::PathBuf, str::FromStr};

use anyhow::{Result, bail};
use clap::{Args, ValueEnum};

use crate::{destination::extension, usage::Usage};

#[derive(Args)]
#[command(next_help_heading = "Running")]
pub(crate) struct Common {
    /// Write to this file
    ///
    /// It is written whole or not at all. A name that ends in .gz or .zst is compressed.
    #[arg(short, long, value_name = "FILE", help_heading = None)]
    pub output: Option<PathBuf>,
    /// When to show the progress bar and the summary line
    #[arg(long, value_name = "WHEN", default_value = "auto")]
    pub progress: When,
    /// Show no progress bar and no summary line
    #[arg(short, long)]
    pub quiet: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum When {
    Auto,
    Always,
    Never,
}

/// The formats of `stats`.
#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Report {
    Text,
    Csv,
    Json,
}

pub(crate) const BINARY_ON_TERMINAL: &str =
    "this format is binary, and would garble the terminal; write it to a file with -o FILE";

/// Extensions that promise a certain content.
const DATA_EXTENSIONS: &str = "abf arrow avf avro bz2 csv db evf feather h5 hdf5 html jpeg jpg json jsonl mat mbf mvf \
    ndjson npy npz ods orc parquet pdf pickle pkl png pttacg rawvf rmv sqlite svg tsv xls xlsx xml xz yaml yml zip";

impl Common {
    pub(crate) fn shows_progress(&self) -> bool {
        !self.quiet
            && (self.progress == When::Always
                || self.progress == When::Auto && std::io::stderr().is_terminal())
    }

    /// As [`Common::format`], for the library's formats, of which some are no text.
    pub(crate) fn data_format<F: FromStr + Display>(
        &self,
        flag: Option<F>,
        default: F,
    ) -> Result<F> {
        let format = self.format(flag, default, |name| name.parse().ok())?;
        let is_stdout = self.output.as_ref().is_none_or(|path| path.as_os_str() == "-");
        let is_binary = matches!(&*format.to_string(), "mbf" | "npy" | "npz" | "parquet");
        if is_binary && is_stdout && std::io::stdout().is_terminal() {
            bail!(Usage(BINARY_ON_TERMINAL.into()));
        }
        Ok(format)
    }

    /// The format that `-f` names, or else the output's extension, or else `default`.
    pub(crate) fn format<F>(
        &self,
        flag: Option<F>,
        default: F,
        parse: impl Fn(&str) -> Option<F>,
    ) -> Result<F> {
        let extension = self.output.as_deref().and_then(extension).unwrap_or_default();
        match flag.or_else(|| parse(&extension)) {
            Some(format) => Ok(format),
            None if DATA_EXTENSIONS.split(' ').any(|known| known == extension) => {
                bail!(Usage(format!(
                    "this command can't write .{extension}; see --help for its formats"
                )))
            }
            None => Ok(default),
        }
    }
}
