//! The flags that say where the boards come from.

use std::{io::IsTerminal, path::PathBuf};

use anyhow::{Result, bail};
use clap::Args;
use minebatch::{
    Coords, FirstClick, Generator, Input, InputFormat, Moment, ShapeRule, Solver, Spec, Start,
};

use super::{Filters, count, one_of, wildcards};
use crate::{
    destination,
    text::{say, with_flags},
};

fn start(text: &str) -> Result<Start, String> {
    if text.eq_ignore_ascii_case("best") {
        return Ok(Start::Best);
    }
    if text.eq_ignore_ascii_case("random") {
        return Ok(Start::Random);
    }
    let from_one = |text: &str| text.trim().parse::<usize>().ok()?.checked_sub(1);
    let cell = text.split_once(',').and_then(|(row, col)| from_one(row).zip(from_one(col)));
    cell.map(|(row, col)| Start::At(row, col))
        .ok_or_else(|| "expected ROW,COL, both from 1, or `best` or `random`".to_owned())
}

fn shape(text: &str) -> Result<ShapeRule, String> {
    text.parse().map_err(|error| with_flags(&error))
}

/// A hint for a word that was taken for a file name, but is a kind of board such as `expert`.
pub(crate) fn random_tip(word: &str) -> Option<String> {
    word.parse::<Spec>().ok().map(|_| format!("to generate such boards, write `--random {word}`"))
}

#[derive(Args)]
#[command(next_help_heading = "Input")]
struct Reading {
    /// Read this format instead of detecting it
    #[arg(long, value_name = "NAME", ignore_case = true, value_parser = one_of(InputFormat::ALL, InputFormat::name))]
    input_format: Option<InputFormat>,
    /// In folders, take only the files that match, such as '*.txt'. May repeat
    #[arg(long, value_name = "PATTERN")]
    glob: Vec<String>,
    /// The symbol of a mine, if it is not *, # or 1
    ///
    /// In a layout, every other symbol is then safe. May repeat.
    #[arg(long, value_name = "SYMBOL", allow_negative_numbers = true)]
    mine: Vec<String>,
    /// The symbol of a safe cell, such as ' '
    ///
    /// A cell that is neither that, a mine nor a number from 0 to 8 is then an error. May repeat.
    #[arg(long, value_name = "SYMBOL", allow_negative_numbers = true)]
    safe: Vec<String>,
    /// Read files instead of mapping them into memory; use it if a file may shrink during the run
    #[arg(long)]
    no_mmap: bool,
    /// Report and skip bad boards, write the rest, and exit with 1
    #[arg(long)]
    keep_going: bool,
    /// Read the input as the other flags say, even where it looks like something else
    ///
    /// Without it, positions, coordinates or notes that would be read as layouts are errors, and so
    /// are rows of CSV whose fields seem shifted.
    #[arg(long)]
    as_is: bool,
    /// Treat warnings as errors
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    records: Records,
}

#[derive(Args)]
#[command(next_help_heading = "Records of JSON, CSV, Parquet and npz")]
struct Records {
    /// The field with the board, such as meta.grid [default: board]
    #[arg(long, value_name = "PATH")]
    field: Option<String>,
    /// The field with a list of the mines' coordinates, in place of --field
    #[arg(long, value_name = "PATH", conflicts_with_all = ["field", "mine", "safe"])]
    pairs: Option<String>,
    /// The shape, for pairs and flat boards: each a number or a field, or one field with both
    #[arg(long, value_name = "ROWS,COLS", value_parser = shape)]
    shape: Option<ShapeRule>,
    /// The coordinates in records: row or column first, from 0 or 1 [default: rc0]
    #[arg(long, value_name = "ORDER", value_parser = one_of(Coords::ALL, Coords::name))]
    coords: Option<Coords>,
    /// The array or object that holds the records of a JSON document
    #[arg(long, value_name = "PATH")]
    each: Option<String>,
    /// The field with the first click: a pair, or two fields such as y,x
    #[arg(long, value_name = "PATH", conflicts_with = "at")]
    at_field: Option<String>,
    /// The field with a game's list of left clicks, to be scored in place of a built-in player's
    #[arg(long, value_name = "PATH", conflicts_with_all = ["at", "at_field", "reveal"])]
    game: Option<String>,
}

impl Records {
    fn apply<'a>(&self, solver: Solver<'a>) -> Solver<'a> {
        let solver = self.field.as_deref().into_iter().fold(solver, Solver::field);
        let solver = self.pairs.as_deref().into_iter().fold(solver, Solver::pairs);
        let solver = self.shape.clone().into_iter().fold(solver, Solver::shape);
        let solver = self.each.as_deref().into_iter().fold(solver, Solver::records_at);
        let solver = self.at_field.as_deref().into_iter().fold(solver, Solver::start_field);
        let solver = self.game.as_deref().into_iter().fold(solver, Solver::game_field);
        self.coords.into_iter().fold(solver, Solver::coords)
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
        let solver = solver.mine(&self.mine).safe(&self.safe).as_is(self.as_is);
        self.records.apply(solver)
    }
}

#[derive(Args)]
#[command(next_help_heading = "Positions (partly revealed boards)")]
struct Positions {
    /// The symbol of a closed cell [default: ? and -2]
    ///
    /// May repeat, so that flags can count as closed too. In a position, --mine names a known mine;
    /// without --closed, * and -1 are known mines. '' is a spreadsheet's empty cell.
    #[arg(long, value_name = "SYMBOL", allow_negative_numbers = true)]
    closed: Vec<String>,
    /// Another symbol for a shown 0, such as . or ' '
    #[arg(long, value_name = "SYMBOL", allow_negative_numbers = true)]
    zero: Vec<String>,
    /// The total number of mines: a number, or the field that has it
    #[arg(long, value_name = "N|PATH")]
    total: Option<String>,
    /// The field with the chosen cell, for move_legal, move_best and move_risk
    #[arg(long = "move", value_name = "PATH")]
    chosen: Option<String>,
    /// Play each layout, and take its position at this moment: start, logic, 40% or 10-90%
    ///
    /// `start` is after the first click, and `logic` when no more can be deduced. `40%` is when the
    /// player has opened that share of the safe cells, and `10-90%` takes each share in turn. A game
    /// that is lost before its share is left out. In an output without case numbers that is an
    /// error, unless --limit or --where picks boards anyway.
    #[arg(long, value_name = "MOMENT")]
    reveal: Option<Moment>,
}

impl Positions {
    fn apply<'a>(&self, solver: Solver<'a>) -> Solver<'a> {
        let solver = solver.closed(&self.closed).zeros(&self.zero);
        let solver = self.chosen.as_deref().into_iter().fold(solver, Solver::move_field);
        let solver = self.reveal.into_iter().fold(solver, Solver::reveal);
        match self.total.as_deref().map(|total| (total.parse(), total)) {
            Some((Ok(mines), _)) => solver.total(mines),
            Some((_, path)) => solver.total_field(path),
            None => solver,
        }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Generated boards")]
pub(crate) struct Sampling {
    /// How many boards to generate, such as 1000, 1e9 or 2M
    ///
    /// The default is 1, or with --limit as many as it takes.
    #[arg(short = 'n', value_name = "N", value_parser = count, requires = "spec")]
    pub boards: Option<u64>,
    /// The same seed gives the same boards [default: random]
    #[arg(long, value_name = "S", requires = "spec")]
    seed: Option<u64>,
    /// Start at board K+1, which takes no extra time
    #[arg(long, value_name = "K", value_parser = count, requires = "spec")]
    skip: Option<u64>,
    /// Keep mines off the first click (safe), or off its neighbours too (opening)
    ///
    /// It must be given where generated boards are played from a cell, as for `noguess`, `won` and
    /// --reveal. With `none`, the first click may be a mine.
    #[arg(long, value_name = "RULE", requires = "spec", value_parser = one_of(FirstClick::ALL, FirstClick::name))]
    first_click: Option<FirstClick>,
    /// The first click: a cell counted from 1, `best` or `random`
    ///
    /// `best` is the opening from which most can be deduced, and `random` draws a cell for each generated
    /// board. The default is the file's own first click, or 1,1 for generated boards.
    #[arg(long, value_name = "ROW,COL", value_parser = start)]
    at: Option<Start>,
}

impl Sampling {
    pub(crate) fn generator(&self, spec: &Spec) -> Result<Generator> {
        let seed = self.seed.map_or_else(getrandom::u64, Ok)?;
        let (row, col) = if let Some(Start::At(row, col)) = self.at { (row, col) } else { (0, 0) };
        let plain = Generator::new(spec.clone(), seed);
        // The cell is checked even without a rule.
        let ruled = plain.clone().first_click(self.first_click.unwrap_or_default(), row, col)?;
        let generator = if self.first_click.is_some() { ruled } else { plain };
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

#[derive(Args)]
pub(crate) struct Sources {
    /// Files or folders; `-` or nothing is standard input
    #[arg(value_name = "INPUT", conflicts_with_all = ["boards", "seed", "skip", "first_click"])]
    pub paths: Vec<PathBuf>,
    /// Generate boards: beginner, intermediate, expert or WIDTHxHEIGHT/MINES
    #[arg(id = "spec", long = "random", value_name = "SPEC", help_heading = "Generated boards")]
    #[arg(conflicts_with_all = ["paths", "input_format", "glob", "mine", "safe", "Records"])]
    pub random: Option<Spec>,
    #[command(flatten)]
    pub sampling: Sampling,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    positions: Positions,
}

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
        self.positions.apply(self.reading.apply(self.sampling.apply(solver)))
    }

    pub(crate) fn maps_files(&self) -> bool {
        !self.reading.no_mmap
    }

    /// The flags that were given to describe the input.
    pub(crate) fn flags(&self) -> Vec<&'static str> {
        let Sources { sampling, reading: reading @ Reading { records, .. }, positions, .. } = self;
        let flags = [
            ("-n", sampling.boards.is_some()),
            ("--seed", sampling.seed.is_some()),
            ("--skip", sampling.skip.is_some()),
            ("--first-click", sampling.first_click.is_some()),
            ("--at", sampling.at.is_some()),
            ("--input-format", reading.input_format.is_some()),
            ("--glob", !reading.glob.is_empty()),
            ("--mine", !reading.mine.is_empty()),
            ("--safe", !reading.safe.is_empty()),
            ("--keep-going", reading.keep_going),
            ("--as-is", reading.as_is),
            ("--strict", reading.strict),
            ("--field", records.field.is_some()),
            ("--pairs", records.pairs.is_some()),
            ("--shape", records.shape.is_some()),
            ("--coords", records.coords.is_some()),
            ("--each", records.each.is_some()),
            ("--at-field", records.at_field.is_some()),
            ("--game", records.game.is_some()),
            ("--closed", !positions.closed.is_empty()),
            ("--zero", !positions.zero.is_empty()),
            ("--total", positions.total.is_some()),
            ("--move", positions.chosen.is_some()),
            ("--reveal", positions.reveal.is_some()),
        ];
        flags.into_iter().filter_map(|(flag, is_given)| is_given.then_some(flag)).collect()
    }

    pub(crate) fn files(&self) -> Result<Input<'static>> {
        Ok(destination::without_stdout(Input::matching(
            wildcards::expand(&self.paths)?,
            &self.reading.glob,
        )?))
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
            (None, [first, ..]) => {
                if let Some(tip) = first.to_str().and_then(random_tip).filter(|_| !first.exists()) {
                    bail!("there is no file {}; {tip}", first.display());
                }
                self.files()?
            }
        };
        Ok(SizedInput { input, size: Size::Files })
    }
}
