//! `minebatch show`

mod svg;
mod text;

use std::fmt::Write;

use anyhow::{Result, bail};
use clap::ValueEnum;
use minebatch::{Board, Input, Solution};

use crate::{
    args::{self, Running, Size, SizedInput, Sources},
    invocation::Invocation,
    usage::Usage,
};

/// Draw one board, with its openings and a shortest set of clicks
#[derive(clap::Args)]
#[command(after_help = "Examples:
  minebatch show boards.txt --case 2
  minebatch show --random expert --seed 1 --case 4711 -o board.svg")]
pub(crate) struct Show {
    /// The board to show [default: the first]
    #[arg(long, value_name = "N", value_parser = args::count)]
    case: Option<u64>,
    /// The output format; csv lists the clicks [default: by the extension of --output, or text]
    #[arg(short, long, value_name = "NAME")]
    format: Option<Format>,
    #[command(flatten)]
    sources: Sources,
    #[command(flatten)]
    running: Running,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Svg,
    Csv,
}

impl Show {
    pub(crate) fn run(self) -> Result<()> {
        let Show { sources, running, .. } = &self;
        let format = running
            .common
            .format(self.format, Format::Text, |name| Format::from_str(name, true).ok())?;
        let case = self.case.unwrap_or(sources.sampling.skip().saturating_add(1));
        let boards = match &sources.random {
            _ if case == 0 => bail!(Usage("cases count from 1".into())),
            Some(spec) => SizedInput {
                input: Input::random(&sources.sampling.generator(spec)?, case - 1, 1),
                size: Size::Boards(1),
            },
            None => sources.open(None)?,
        };
        Invocation { running, filters: None, boards }.collect(
            |solver, input| sources.apply(solver).board(input, case),
            |board, _, destination| {
                let picture = Picture::new(board, case)?;
                let is_coloured = destination.is_terminal()
                    && std::env::var_os("NO_COLOR").is_none_or(|v| v.is_empty());
                destination.put(match format {
                    Format::Text => text::draw(&picture, is_coloured)?,
                    Format::Svg => svg::draw(&picture)?,
                    Format::Csv => picture.csv()?,
                })
            },
        )
    }
}

struct Picture {
    board: Board,
    case: u64,
    solution: Solution,
    counts: Vec<u8>,
    is_clicked: Vec<bool>,
}

struct Cell {
    /// `None` for a mine.
    count: Option<u8>,
    opening: Option<usize>,
    is_clicked: bool,
}

impl Picture {
    fn new(board: Board, case: u64) -> Result<Picture> {
        let solution = Solution::new(&board)?;
        let counts = board.counts();
        let mut is_clicked = vec![false; counts.len()];
        solution.clicks().iter().for_each(|(row, col)| is_clicked[row * board.cols() + col] = true);
        Ok(Picture { board, case, solution, counts, is_clicked })
    }

    fn cell(&self, row: usize, col: usize) -> Cell {
        let at = row * self.board.cols() + col;
        let count = Some(self.counts[at]).filter(|_| !self.board.is_mine(row, col));
        Cell { count, opening: self.solution.opening(row, col), is_clicked: self.is_clicked[at] }
    }

    fn caption(&self) -> String {
        let (board, clicks) = (&self.board, self.solution.clicks());
        let openings =
            clicks.iter().filter(|&&(row, col)| self.solution.opening(row, col).is_some()).count();
        let (size, lone) = (
            format!("{}x{}/{}", board.cols(), board.rows(), board.mines()),
            clicks.len() - openings,
        );
        format!(
            "Case {}, {size}: clicks {} = openings {openings} + lone cells {lone}",
            self.case,
            clicks.len()
        )
    }

    fn csv(&self) -> Result<String> {
        let mut out = String::from("row,col\n");
        self.solution
            .clicks()
            .iter()
            .try_for_each(|(row, col)| writeln!(out, "{},{}", row + 1, col + 1))?;
        Ok(out)
    }
}
