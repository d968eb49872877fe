//! The flags that commands share, and what they mean to the library.

use std::{io::IsTerminal, path::PathBuf, str::FromStr};

use anyhow::{Result, bail};
use clap::{
    Args, ValueEnum,
    builder::{PossibleValuesParser, TypedValueParser},
};
use minebatch::{
    Column, Condition, FirstClick, Generator, Input, InputFormat, SimdLevel, Solver, Spec,
};

use crate::{destination::extension, text::say, usage::Usage};

/// Parses one of the library's enums, whose names then show in help and completions.
pub(crate) fn one_of<T>(all: &[T], name: fn(T) -> &'static str) -> impl TypedValueParser<Value = T>
where
    T: FromStr<Err = minebatch::Error> + Copy + Send + Sync + 'static,
{
    PossibleValuesParser::new(all.iter().copied().map(name)).try_map(|name| name.parse::<T>())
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

fn cell(text: &str) -> Result<(usize, usize), String> {
    let from_one = |text: &str| text.trim().parse::<usize>().ok()?.checked_sub(1);
    let cell = text.split_once(',').and_then(|(row, col)| from_one(row).zip(from_one(col)));
    cell.ok_or_else(|| "expected ROW,COL, both from 1".to_owned())
}

/// How to make sense of input files.
#[derive(Args)]
#[command(next_help_heading = "Input")]
pub(crate) struct Reading {
    /// Read this format instead of detecting it
    #[arg(long, value_name = "NAME", ignore_case = true, value_parser = one_of(InputFormat::ALL, InputFormat::name))]
    input_format: Option<InputFormat>,
    /// The cell value that is a mine; all others are then safe
    #[arg(long, value_name = "SYMBOL", allow_negative_numbers = true)]
    mine: Option<String>,
    /// Where a JSON record keeps its board, such as meta.grid
    #[arg(long, value_name = "PATH")]
    field: Option<String>,
    /// Read files instead of mapping them; safe if a file may be truncated meanwhile
    #[arg(long)]
    no_mmap: bool,
    /// Report and skip bad boards, write the rest, and exit with 1
    #[arg(long)]
    keep_going: bool,
    /// Treat warnings as errors
    #[arg(long)]
    strict: bool,
}

impl Reading {
    pub(crate) fn apply<'a>(&self, solver: Solver<'a>) -> Solver<'a> {
        let solver = solver.mmap(!self.no_mmap).keep_going(self.keep_going).strict(self.strict);
        let solver = self.input_format.into_iter().fold(solver, Solver::input_format);
        let solver = self.mine.as_deref().into_iter().fold(solver, Solver::mine);
        self.field.as_deref().into_iter().fold(solver, Solver::field)
    }
}

/// Which boards of a spec to generate.
#[derive(Args)]
#[command(next_help_heading = "Generated boards")]
pub(crate) struct Sampling {
    /// How many boards to try, such as 1000, 1e9 or 2M [default: 1]
    #[arg(short = 'n', value_name = "N", value_parser = count, requires = "spec")]
    pub boards: Option<u64>,
    /// The seed [default: drawn, and printed]
    #[arg(long, value_name = "S", requires = "spec")]
    seed: Option<u64>,
    /// Start at case K+1; skipping is free
    #[arg(long, value_name = "K", value_parser = count, requires = "spec")]
    skip: Option<u64>,
    /// What the cell at --at is promised: nothing, to be safe, or to be a zero [default: none]
    #[arg(long, value_name = "RULE", requires = "spec", value_parser = one_of(FirstClick::ALL, FirstClick::name))]
    first_click: Option<FirstClick>,
    /// The cell of the first click, from 1 [default: 1,1]
    #[arg(long, value_name = "ROW,COL", value_parser = cell, requires = "spec")]
    at: Option<(usize, usize)>,
}

impl Sampling {
    pub(crate) fn generator(&self, spec: &Spec) -> Result<Generator> {
        let seed = self.seed.map_or_else(getrandom::u64, Ok)?;
        let (row, col) = self.at.unwrap_or_default();
        let generator = Generator::new(spec.clone(), seed).first_click(
            self.first_click.unwrap_or_default(),
            row,
            col,
        )?;
        if self.seed.is_none() {
            say(format_args!("seed: {seed}"));
        }
        Ok(generator)
    }

    pub(crate) fn open(&self, spec: &Spec) -> Result<SizedInput> {
        let count = self.boards.unwrap_or(1);
        let input = Input::random(&self.generator(spec)?, self.skip(), count);
        Ok(SizedInput { input, size: Size::Boards(count) })
    }

    pub(crate) fn skip(&self) -> u64 {
        self.skip.unwrap_or(0)
    }
}

/// Where the boards come from.
#[derive(Args)]
pub(crate) struct Sources {
    /// Files or folders; `-` or nothing is standard input
    #[arg(value_name = "INPUT", conflicts_with = "Sampling")]
    pub paths: Vec<PathBuf>,
    /// Generate boards instead: beginner, intermediate, expert or WIDTHxHEIGHT/MINES
    #[arg(id = "spec", long = "random", value_name = "SPEC", help_heading = "Generated boards")]
    #[arg(conflicts_with_all = ["paths", "input_format", "mine", "field"])]
    pub random: Option<Spec>,
    #[command(flatten)]
    pub sampling: Sampling,
    #[command(flatten)]
    pub reading: Reading,
}

/// An input, and how much of it there is for the progress bar.
pub(crate) struct SizedInput {
    pub input: Input<'static>,
    pub size: Size,
}

#[derive(Clone, Copy)]
pub(crate) enum Size {
    Boards(u64),
    Files,
}

impl Sources {
    pub(crate) fn open(&self) -> Result<SizedInput> {
        let input = match (&self.random, &self.paths[..]) {
            (Some(spec), _) => return self.sampling.open(spec),
            (None, []) => {
                if std::io::stdin().is_terminal() {
                    say(format_args!("reading boards from the terminal, until the end of input"));
                }
                Input::path("-")
            }
            (None, paths) => Input::paths(paths),
        };
        Ok(SizedInput { input, size: Size::Files })
    }
}

#[derive(Args)]
#[command(next_help_heading = "Selection")]
pub(crate) struct Filters {
    /// Keep the boards that match, such as 'clicks>=200'; repeat for "and"
    #[arg(long = "where", value_name = "CONDITION")]
    conditions: Vec<Condition>,
}

impl Filters {
    pub(crate) fn apply<'a>(&self, solver: Solver<'a>) -> Solver<'a> {
        self.conditions.iter().copied().fold(solver, Solver::filter)
    }

    pub(crate) fn are_set(&self) -> bool {
        !self.conditions.is_empty()
    }
}

#[derive(Args)]
#[command(next_help_heading = "Selection")]
pub(crate) struct Ranks {
    /// Keep the K highest boards, best first
    #[arg(long, value_name = "K", value_parser = count, group = "rank")]
    top: Option<u64>,
    /// Keep the K lowest boards, best first
    #[arg(long, value_name = "K", value_parser = count, group = "rank")]
    bottom: Option<u64>,
    /// The column to rank by [default: clicks]
    #[arg(long, value_name = "COLUMN", requires = "rank")]
    by: Option<Column>,
}

impl Ranks {
    pub(crate) fn apply<'a>(&self, solver: Solver<'a>) -> Solver<'a> {
        let (column, size) = (self.by.unwrap_or(Column::Clicks), |count: u64| {
            count.try_into().unwrap_or(usize::MAX)
        });
        match (self.top, self.bottom) {
            (Some(count), _) => solver.top(size(count), column),
            (_, Some(count)) => solver.bottom(size(count), column),
            _ => solver,
        }
    }
}

/// How to run.
#[derive(Args)]
#[command(next_help_heading = "Running")]
pub(crate) struct Running {
    /// The number of threads [default: all cores]
    #[arg(short = 'j', long, value_name = "N")]
    pub threads: Option<usize>,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
#[command(next_help_heading = "Running")]
pub(crate) struct Common {
    /// Write to this file, whole or not at all; .gz and .zst compress
    #[arg(short, long, value_name = "FILE", help_heading = "Options")]
    pub output: Option<PathBuf>,
    /// Force a vector level
    #[arg(long, value_name = "LEVEL", default_value = "auto", value_parser = one_of(SimdLevel::ALL, SimdLevel::name))]
    pub simd: SimdLevel,
    /// When to show the progress bar and the summary line
    #[arg(long, value_name = "WHEN", default_value = "auto")]
    pub progress: When,
    /// Show neither
    #[arg(short, long)]
    pub quiet: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum When {
    Auto,
    Always,
    Never,
}

/// The formats of `stats` and `bench`.
#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Report {
    Text,
    Csv,
    Json,
}

/// Extensions that promise a certain content.
const DATA_EXTENSIONS: &str = "abf arrow avf avro bz2 csv db evf feather h5 hdf5 html jpeg jpg json jsonl mat mbf mvf \
    ndjson npy npz ods orc parquet pdf pickle pkl png pttacg rawvf rmv sqlite svg tsv xls xlsx xml xz yaml yml zip";

impl Common {
    pub(crate) fn shows_progress(&self) -> bool {
        !self.quiet
            && (self.progress == When::Always
                || self.progress == When::Auto && std::io::stderr().is_terminal())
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

#[cfg(test)]
mod tests {
    #[test]
    fn counts_are_exact() {
        for (text, value) in
            [("1e9", 1_000_000_000), ("2M", 2_000_000), ("1_000", 1000), ("2.5k", 2500), ("0", 0)]
        {
            assert_eq!(super::count(text), Ok(value));
        }
        for text in ["", "1.5", "-1", "1e20", "M", "1e-3", "ten"] {
            assert!(super::count(text).is_err(), "{text}");
        }
    }
}
