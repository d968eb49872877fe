//! `minebatch convert` and `minebatch gen`, which differ only in where their boards come from.

use anyhow::{Result, bail};
use minebatch::{BoardFormat, InputFormat, Spec};

use crate::{
    args::{
        Common, Flags, Sampling, Settings, SizedInput, Sources,
        flags::{ANY_INPUT, CARRYING, FILTERING, RANKING, RUNNING, STARTING},
        one_of,
    },
    destination,
    help::Arrange,
    invocation::Invocation,
    usage::Usage,
};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  minebatch convert replays/ -o boards.npy
  minebatch convert boards.txt --where 'clicks<120' -f pttacg")]
#[command(arranged())]
pub(crate) struct Convert {
    #[command(flatten)]
    sources: Sources,
    #[command(flatten)]
    settings: Flags<{ ANY_INPUT | CARRYING | FILTERING | RANKING }>,
    #[command(flatten)]
    writing: Writing,
}

#[derive(clap::Args)]
#[command(after_help = "Examples:
  minebatch gen expert -n 1M --seed 1 -o expert.txt
  minebatch gen 300x300/1-30% -n 100 --seed 1 -f square")]
#[command(arranged())]
pub(crate) struct Gen {
    /// beginner, intermediate, expert or WIDTHxHEIGHT/MINES, such as 30x16/99, 300x300/12%,
    /// 5-100x5-100/10-25% or, for square boards, 10-300/12%
    spec: Spec,
    #[command(flatten)]
    sampling: Sampling,
    #[command(flatten)]
    settings: Flags<{ RUNNING | STARTING | FILTERING | RANKING }>,
    #[command(flatten)]
    writing: Writing,
}

#[derive(clap::Args)]
struct Writing {
    /// The output format [default: by the extension of --output, or rect]
    #[arg(short, long, value_name = "NAME", value_parser = one_of::<BoardFormat>(BoardFormat::NAMES))]
    #[arg(help_heading = "Options")]
    format: Option<BoardFormat>,
    #[command(flatten)]
    common: Common,
}

impl Convert {
    pub(crate) fn run(self) -> Result<()> {
        self.writing.run(&self.settings, || self.sources.open(&self.settings))
    }
}

impl Gen {
    pub(crate) fn run(self) -> Result<()> {
        self.writing.run(&self.settings, || self.sampling.open(&self.spec, &self.settings))
    }
}

impl Writing {
    fn run(&self, settings: &Settings, open: impl FnOnce() -> Result<SizedInput>) -> Result<()> {
        let format = self.common.data_format(self.format, BoardFormat::Rect)?;
        self.check_readable(format)?;
        Invocation { common: &self.common, settings, boards: open()? }
            .stream(|solver, input, out| solver.convert(input, format, out))
    }

    /// Players' binary formats are known by their extensions, so those must tell the truth.
    fn check_readable(&self, format: BoardFormat) -> Result<()> {
        use InputFormat::*;
        let Some(extension) = self.common.output.as_deref().and_then(destination::extension) else {
            return Ok(());
        };
        match (extension.parse(), format) {
            (Ok(Mbf), BoardFormat::Mbf) => Ok(()),
            (Ok(Mbf | Avf | Evf | Mvf), _) | (_, BoardFormat::Mbf) => {
                bail!(Usage(format!(
                    "{format} in a .{extension} file could not be read back; use another extension"
                )))
            }
            _ => Ok(()),
        }
    }
}
