//! The flags that commands share, and what they mean to the library.

use std::{ffi::OsStr, io::IsTerminal, marker::PhantomData, path::PathBuf, str::FromStr};

use anyhow::{Result, bail};
use clap::{
    Args, ValueEnum,
    builder::{PossibleValue, TypedValueParser},
};
use minebatch::{
    Column, Condition, Coords, FirstClick, Generator, Input, InputFormat, Quantity, SimdLevel,
    Solver, Spec, Start,
};

use crate::{destination::extension, text::say, usage::Usage};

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

fn start(text: &str) -> Result<Start, String> {
    if text.eq_ignore_ascii_case("best") {
        return Ok(Start::Best);
    }
    let from_one = |text: &str| text.trim().parse::<usize>().ok()?.checked_sub(1);
    let cell = text.split_once(',').and_then(|(row, col)| from_one(row).zip(from_one(col)));
    cell.map(|(row, col)| Start::At(row, col))
        .ok_or_else(|| "expected ROW,COL, both from 1, or `best`".to_owned())
}

/// How to make sense of input files.
#[derive(Args)]
#[command(next_help_heading = "Input")]
struct Reading {
    /// Read this format instead of detecting it
    #[arg(long, value_name = "NAME", ignore_case = true, value_parser = one_of(InputFormat::ALL, InputFormat::name))]
    input_format: Option<InputFormat>,
    /// In folders, take only the files that match, as in ripgrep. May repeat
    #[arg(long, value_name = "PATTERN")]
    glob: Vec<String>,
    /// The cell value that is a mine; all others are then safe. May repeat
    #[arg(long, value_name = "SYMBOL", allow_negative_numbers = true)]
    mine: Vec<String>,
    /// Read files instead of mapping them; safe if a file may be truncated meanwhile
    #[arg(long)]
    no_mmap: bool,
    /// Report and skip bad boards, write the rest, and exit with 1
    #[arg(long)]
    keep_going: bool,
    /// Treat warnings as errors
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    records: Records,
}

/// Where the records of a data set keep their boards.
#[derive(Args)]
#[command(next_help_heading = "Records of JSON, CSV, Parquet and npz")]
struct Records {
    /// The field with the board, such as meta.grid [default: board]
    #[arg(long, value_name = "PATH")]
    field: Option<String>,
    /// The field with a list of the mines' coordinates, in place of --field
    #[arg(long, value_name = "PATH", conflicts_with_all = ["field", "mine"])]
    pairs: Option<String>,
    /// The shape, for pairs and flat boards: each a number or a field, or one field with both
    #[arg(long, value_name = "ROWS,COLS")]
    shape: Option<String>,
    /// How records address a cell: row or column first, from 0 or 1 [default: rc0]
    #[arg(long, value_name = "ORDER", value_parser = one_of(Coords::ALL, Coords::name))]
    coords: Option<Coords>,
    /// The array or object that holds the records of a JSON document
    #[arg(long, value_name = "PATH")]
    each: Option<String>,
    /// The field with the first click, as a pair
    #[arg(long, value_name = "PATH", conflicts_with = "at")]
    at_field: Option<String>,
}

impl Records {
    fn apply<'a>(&self, solver: Solver<'a>) -> Solver<'a> {
        let solver = self.field.as_deref().into_iter().fold(solver, Solver::field);
        let solver = self.pairs.as_deref().into_iter().fold(solver, Solver::pairs);
        let solver = self.shape.as_deref().into_iter().fold(solver, Solver::shape);
        let solver = self.each.as_deref().into_iter().fold(solver, Solver::each);
        let solver = self.at_field.as_deref().into_iter().fold(solver, Solver::start_field);
        solver.coords(self.coords.unwrap_or_default())
    }
}

#[derive(Args)]
#[command(next_help_heading = "Records of JSON, CSV, Parquet and npz")]
pub(crate) struct Carried {
    /// Fields to carry to the output, such as id,meta.split
    #[arg(long = "with", value_name = "LIST", value_delimiter = ',', conflicts_with = "spec")]
    pub fields: Vec<String>,
}

impl Reading {
    fn apply<'a>(&self, solver: Solver<'a>) -> Solver<'a> {
        let solver = solver.mmap(!self.no_mmap).keep_going(self.keep_going).strict(self.strict);
        let solver = self.input_format.into_iter().fold(solver, Solver::input_format);
        let solver = solver.mines(&self.mine);
        self.records.apply(solver)
    }
}

/// Which boards of a spec to generate.
#[derive(Args)]
#[command(next_help_heading = "Generated boards")]
pub(crate) struct Sampling {
    /// How many boards to try, such as 1000, 1e9 or 2M [default: 1, or as many as --limit takes]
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
    /// The first click, from 1, or `best` [default: the format's own; for generated boards, 1,1]
    #[arg(long, value_name = "ROW,COL", value_parser = start)]
    at: Option<Start>,
}

impl Sampling {
    pub(crate) fn generator(&self, spec: &Spec) -> Result<Generator> {
        let seed = self.seed.map_or_else(getrandom::u64, Ok)?;
        let (row, col) = if let Some(Start::At(row, col)) = self.at { (row, col) } else { (0, 0) };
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

    pub(crate) fn open(&self, spec: &Spec, filters: Option<&Filters>) -> Result<SizedInput> {
        let generator = self.generator(spec)?;
        Ok(match (self.boards, filters.and_then(|filters| filters.limit)) {
            (None, Some(limit)) => SizedInput {
                input: Input::endless(&generator, self.skip()),
                size: Size::Matches(limit),
            },
            (count, _) => {
                let count = count.unwrap_or(1);
                SizedInput {
                    input: Input::random(&generator, self.skip(), count),
                    size: Size::Boards(count),
                }
            }
        })
    }

    pub(crate) fn apply<'a>(&self, solver: Solver<'a>) -> Solver<'a> {
        self.at.into_iter().fold(solver, Solver::start)
    }

    pub(crate) fn skip(&self) -> u64 {
        self.skip.unwrap_or(0)
    }
}

/// Where the boards come from.
#[derive(Args)]
pub(crate) struct Sources {
    /// Files or folders; `-` or nothing is standard input
    #[arg(value_name = "INPUT", conflicts_with_all = ["boards", "seed", "skip", "first_click"])]
    pub paths: Vec<PathBuf>,
    /// Generate boards instead: beginner, intermediate, expert or WIDTHxHEIGHT/MINES
    #[arg(id = "spec", long = "random", value_name = "SPEC", help_heading = "Generated boards")]
    #[arg(conflicts_with_all = ["paths", "input_format", "glob", "mine", "Records"])]
    pub random: Option<Spec>,
    #[command(flatten)]
    pub sampling: Sampling,
    #[command(flatten)]
    reading: Reading,
}

/// An input, and how much of it there is for the progress bar.
pub(crate) struct SizedInput {
    pub input: Input<'static>,
    pub size: Size,
}

#[derive(Clone, Copy)]
pub(crate) enum Size {
    Boards(u64),
    Matches(u64),
    Files,
}

impl Sources {
    pub(crate) fn apply<'a>(&self, solver: Solver<'a>) -> Solver<'a> {
        self.reading.apply(self.sampling.apply(solver))
    }

    pub(crate) fn files(&self) -> minebatch::Result<Input<'static>> {
        Input::matching(&self.paths, &self.reading.glob)
    }

    pub(crate) fn open(&self, filters: Option<&Filters>) -> Result<SizedInput> {
        let input = match (&self.random, &self.paths[..]) {
            (Some(spec), _) => return self.sampling.open(spec, filters),
            (None, []) => {
                if std::io::stdin().is_terminal() {
                    say(format_args!("reading boards from the terminal, until the end of input"));
                }
                Input::path("-")
            }
            (None, _) => self.files()?,
        };
        Ok(SizedInput { input, size: Size::Files })
    }
}

#[derive(Args)]
#[command(next_help_heading = "Selection")]
pub(crate) struct Filters {
    /// Keep the boards that match, such as 'clicks>=200', 'mines=80..99' or 'clicks/zini>=1.5';
    /// repeat for "and"
    #[arg(long = "where", value_name = "CONDITION")]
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
    /// Keep the K highest boards, best first
    #[arg(long, value_name = "K", value_parser = count, group = "rank")]
    top: Option<u64>,
    /// Keep the K lowest boards, best first
    #[arg(long, value_name = "K", value_parser = count, group = "rank")]
    bottom: Option<u64>,
    /// The column or ratio to rank by [default: clicks]
    #[arg(long, value_name = "COLUMN", requires = "rank")]
    by: Option<Quantity>,
}

impl Ranks {
    pub(crate) fn apply<'a>(&self, solver: Solver<'a>) -> Solver<'a> {
        let (column, size) = (self.by.unwrap_or(Column::Clicks.into()), |count: u64| {
            count.try_into().unwrap_or(usize::MAX)
        });
        match (self.top, self.bottom) {
            (Some(count), _) => solver.top_by(size(count), column),
            (_, Some(count)) => solver.bottom_by(size(count), column),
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
    threads: Option<usize>,
    /// Multiplies the work that logic or optimum may spend on one board
    #[arg(long, value_name = "N", value_parser = count, default_value = "1")]
    pub effort: u64,
    #[command(flatten)]
    pub common: Common,
}

impl Running {
    pub(crate) fn threads(&self) -> usize {
        let all_cores = || std::thread::available_parallelism().map_or(1, usize::from);
        self.threads.filter(|&threads| threads > 0).unwrap_or_else(all_cores)
    }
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
