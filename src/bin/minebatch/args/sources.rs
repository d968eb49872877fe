//! The flags that say where the boards come from.

use std::{io::IsTerminal, path::PathBuf};

use anyhow::{Result, bail};
use clap::Args;
use minebatch::{FirstClick, Generator, Input, Spec, Start, parse_count as count};

use super::{Settings, one_of, wildcards};
use crate::{destination, text::say};

/// A hint for a word that was taken for a file name, but is a kind of board such as `expert`.
pub(crate) fn random_tip(word: &str) -> Option<String> {
    word.parse::<Spec>().ok().map(|_| format!("to generate such boards, write `--random {word}`"))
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
    #[arg(long, value_name = "RULE", requires = "spec", value_parser = one_of::<FirstClick>(FirstClick::NAMES))]
    first_click: Option<FirstClick>,
}

impl Sampling {
    pub(crate) fn generator(&self, spec: &Spec, settings: &Settings) -> Result<Generator> {
        let seed = self.seed.map_or_else(getrandom::u64, Ok)?;
        let start = settings.get("at").map(str::parse).transpose()?;
        let (row, col) = if let Some(Start::At(row, col)) = start { (row, col) } else { (0, 0) };
        let plain = Generator::new(spec.clone(), seed);
        // The cell is checked even without a rule.
        let ruled = plain.clone().first_click(self.first_click.unwrap_or_default(), row, col)?;
        let generator = if self.first_click.is_some() { ruled } else { plain };
        if self.seed.is_none() {
            say(format_args!("seed: {seed}"));
        }
        Ok(generator)
    }

    pub(crate) fn open(&self, spec: &Spec, settings: &Settings) -> Result<SizedInput> {
        let generator = self.generator(spec, settings)?;
        Ok(match (self.boards, settings.count("limit")) {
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
    #[arg(conflicts_with_all = ["paths", "glob"])]
    pub random: Option<Spec>,
    #[command(flatten)]
    pub sampling: Sampling,
    /// In folders, take only the files that match, such as '*.txt'. May repeat
    #[arg(long, value_name = "PATTERN", help_heading = "Input")]
    pub glob: Vec<String>,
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
    pub(crate) fn files(&self) -> Result<Input<'static>> {
        Ok(destination::without_stdout(Input::matching(
            wildcards::expand(&self.paths)?,
            &self.glob,
        )?))
    }

    pub(crate) fn open(&self, settings: &Settings) -> Result<SizedInput> {
        let input = match (&self.random, &self.paths[..]) {
            (Some(spec), _) => return self.sampling.open(spec, settings),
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
