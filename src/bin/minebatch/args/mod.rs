//! The flags that commands share, and what they mean to the library.

mod sources;
mod wildcards;

use std::{
    ffi::OsStr, fmt::Display, io::IsTerminal, marker::PhantomData, path::PathBuf, str::FromStr,
};

use anyhow::{Result, bail};
use clap::{
    Args, ValueEnum,
    builder::{PossibleValue, TypedValueParser},
};
use minebatch::{Condition, Player, Quantity, SimdLevel, Solver};

pub(crate) use self::sources::{Carried, Sampling, Size, SizedInput, Sources, random_tip};
use crate::{destination::extension, usage::Usage};

/// Parses one of the library's enums, whose names then show in help and completions.
pub(crate) fn one_of<T>(all: &[T], name: fn(T) -> &'static str) -> impl TypedValueParser<Value = T>
where
    T: FromStr<Err = minebatch::Error> + Copy + Send + Sync + 'static,
{
    OneOf(all.iter().copied().map(name).collect(), PhantomData)
}

/// Unlike clap's own list of values, this takes every alias that the library takes.
#[derive(Clone)]
struct OneOf<T>(Vec<&'static str>, PhantomData<T>);

impl<T: FromStr<Err = minebatch::Error> + Clone + Send + Sync + 'static> TypedValueParser
    for OneOf<T>
{
    type Value = T;

    fn parse_ref(
        &self,
        command: &clap::Command,
        arg: Option<&clap::Arg>,
        value: &OsStr,
    ) -> Result<T, clap::Error> {
        T::from_str.parse_ref(command, arg, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(self.0.iter().map(PossibleValue::new)))
    }
}

/// Parses `1000`, `1_000`, `1e3`, `2.5M` and the like, exactly.
pub(crate) fn count(text: &str) -> Result<u64, String> {
    let exact = || {
        let text = text.replace('_', "").to_ascii_lowercase();
        let suffixes = [("k", "e3"), ("m", "e6"), ("g", "e9"), ("t", "e12")];
        let spelled = suffixes
            .iter()
            .find_map(|(suffix, power)| Some(format!("{}{power}", text.strip_suffix(suffix)?)));
        let text = spelled.unwrap_or(text);
        let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let fraction = fraction.trim_end_matches('0');
        let exponent = exponent.parse::<u32>().ok()?.checked_sub(fraction.len() as u32)?;
        format!("{whole}{fraction}").parse::<u64>().ok()?.checked_mul(10u64.checked_pow(exponent)?)
    };
    exact().ok_or_else(|| "expected a whole number, such as 1000, 1_000, 1e3 or 2M".to_owned())
}

fn condition(text: &str) -> Result<Condition, String> {
    text.parse().map_err(|error: minebatch::Error| {
        let text = text.to_ascii_lowercase().replace("&&", "&").replace(" and ", "&");
        let parts = Vec::from_iter(text.split(['&', ',']).map(str::trim));
        if parts.len() > 1 && parts.iter().all(|part| part.parse::<Condition>().is_ok()) {
            format!("repeat the flag for each condition: --where '{}'", parts.join("' --where '"))
        } else {
            error.to_string()
        }
    })
}

#[derive(Args)]
#[command(next_help_heading = "Selection")]
pub(crate) struct Filters {
    /// Keep the boards that match, such as 'clicks>=200'
    ///
    /// It compares a column or a ratio with <, <=, =, !=, >= or >, as in 'clicks/zini>=1.5', or gives
    /// a range with its ends, as in 'mines=80..99'. Repeat the flag for boards that match several.
    #[arg(long = "where", value_name = "CONDITION", value_parser = condition)]
    conditions: Vec<Condition>,
    /// Stop after the first N boards that match
    #[arg(long, value_name = "N", value_parser = count)]
    limit: Option<u64>,
}

impl Filters {
    pub(crate) fn apply<'a>(&self, solver: Solver<'a>) -> Solver<'a> {
        let solver = self.limit.into_iter().fold(solver, Solver::limit);
        self.conditions.iter().copied().fold(solver, Solver::filter)
    }

    pub(crate) fn are_set(&self) -> bool {
        !self.conditions.is_empty()
    }
}

#[derive(Args)]
#[command(next_help_heading = "Selection")]
pub(crate) struct Ranks {
    /// Keep the K highest boards, in order
    #[arg(long, value_name = "K", value_parser = count, group = "rank")]
    top: Option<u64>,
    /// Keep the K lowest boards, in order
    #[arg(long, value_name = "K", value_parser = count, group = "rank")]
    bottom: Option<u64>,
    /// The column or ratio to rank by [default: clicks; for positions, safe]
    #[arg(long, value_name = "COLUMN", requires = "rank")]
    by: Option<Quantity>,
}

impl Ranks {
    /// The job's `columns` may show that the input is positions, which have their own default to rank by.
    pub(crate) fn apply<'a>(&self, solver: Solver<'a>, columns: &[Quantity]) -> Solver<'a> {
        let column = self.by.unwrap_or(solver.main_column(columns).into());
        let size = |count: u64| count.try_into().unwrap_or(usize::MAX);
        match (self.top, self.bottom) {
            (Some(count), _) => solver.top(size(count), column),
            (_, Some(count)) => solver.bottom(size(count), column),
            _ => solver,
        }
    }
}

/// Adds the conflicts between flags of two groups, which not every command has both of.
pub(crate) fn add_conflicts(command: clap::Command) -> clap::Command {
    let has = |name| command.get_arguments().any(|flag| flag.get_id() == name);
    match has("game") && has("player") {
        true => command.mut_args(|flag| {
            if flag.get_id() == "game" { flag.conflicts_with("player") } else { flag }
        }),
        false => command,
    }
}

#[derive(Args)]
#[command(next_help_heading = "Running")]
pub(crate) struct Running {
    /// The number of threads [default: all cores]
    #[arg(short = 'j', long, value_name = "N")]
    threads: Option<usize>,
    /// Multiplies the work that one hard board may take before it is refused
    #[arg(long, value_name = "N", value_parser = count, default_value = "1")]
    pub effort: u64,
    /// Who guesses in a game: `lookahead` wins more, and is slower
    #[arg(long, value_name = "NAME", default_value = "safest", value_parser = one_of(Player::ALL, Player::name))]
    pub player: Player,
    /// The set of vector instructions to use, in place of the best that the CPU has
    #[arg(long, value_name = "LEVEL", default_value = "auto", value_parser = one_of(SimdLevel::ALL, SimdLevel::name))]
    pub simd: SimdLevel,
    #[command(flatten)]
    pub common: Common,
}

impl Running {
    pub(crate) fn threads(&self) -> usize {
        self.threads.filter(|&threads| threads > 0).unwrap_or_else(minebatch::available_cores)
    }
}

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
