//! `minebatch show`

mod heat;
mod svg;
mod text;

use std::collections::HashMap;

use anyhow::{Result, bail};
use clap::ValueEnum;
use minebatch::{Action, Board, Column, Input, Move, Solution};

use self::heat::HeatMap;
use crate::{
    args::{Common, Flags, Size, SizedInput, Sources, flags::ANY_INPUT},
    help::Arrange,
    invocation::Invocation,
    usage::Usage,
};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  minebatch show boards.txt --case 2
  minebatch show --random expert --seed 1 --case 4711 -o board.svg
  minebatch show game.avf --moves optimum
  minebatch show position.txt --total 99 -o odds.svg")]
#[command(arranged())]
pub(crate) struct Show {
    /// The board to show [default: the first]
    #[arg(long, value_name = "N", value_parser = minebatch::parse_count)]
    case: Option<u64>,
    /// The output format; csv lists the clicks [default: by the extension of --output, or text]
    #[arg(short, long, value_name = "NAME")]
    format: Option<Format>,
    /// Show that column's numbered moves, with flags and chords, in place of the left clicks
    #[arg(long, value_name = "COLUMN")]
    moves: Option<Method>,
    #[command(flatten)]
    sources: Sources,
    #[command(flatten)]
    settings: Flags<{ ANY_INPUT }>,
    #[command(flatten)]
    common: Common,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Svg,
    Csv,
}

#[derive(Clone, Copy, ValueEnum)]
enum Method {
    Zini,
    Optimum,
}

impl Show {
    pub(crate) fn run(self) -> Result<()> {
        let Show { sources, settings, common, .. } = &self;
        let format =
            common.format(self.format, Format::Text, |name| Format::from_str(name, true).ok())?;
        let case = self.case.unwrap_or(sources.sampling.skip().saturating_add(1));
        let boards = match &sources.random {
            _ if case == 0 => bail!(Usage("cases count from 1".into())),
            Some(spec) => SizedInput {
                input: Input::random(&sources.sampling.generator(spec, settings)?, case - 1, 1),
                size: Size::Boards(1),
            },
            None => sources.open(settings)?,
        };
        let invocation = Invocation { common, settings, boards };
        if settings.solver()?.has_positions(&[]) {
            if self.moves.is_some() {
                bail!(Usage("--moves is for a layout, not for a position".into()));
            }
            return invocation.collect(
                |solver, input| {
                    let (position, summary) = solver.position(input, case)?;
                    let analysis = solver.analyse(&position)?;
                    Ok((HeatMap::new(position, case, analysis), summary))
                },
                |map, _, destination| {
                    let is_coloured = destination.is_terminal() && wants_colour();
                    destination.put(match format {
                        Format::Text => map.text(is_coloured)?,
                        Format::Svg => map.svg()?,
                        Format::Csv => {
                            bail!(Usage("`minebatch odds` writes a position's odds as csv".into()))
                        }
                    })
                },
            );
        }
        invocation.collect(
            |solver, input| {
                let (board, summary) = solver.board(input, case)?;
                let play = |method| {
                    let column = match method {
                        Method::Zini => Column::Zini,
                        Method::Optimum => Column::Optimum,
                    };
                    solver.moves(&board, column).map(|moves| NumberedMoves::new(column, moves))
                };
                let numbered = self.moves.map(play).transpose()?;
                Ok(((board, numbered), summary))
            },
            |(board, numbered), _, destination| {
                let picture = Picture::new(board, case, numbered)?;
                let is_coloured = destination.is_terminal() && wants_colour();
                destination.put(match format {
                    Format::Text => text::draw(&picture, is_coloured)?,
                    Format::Svg => svg::draw(&picture)?,
                    Format::Csv => picture.csv()?,
                })
            },
        )
    }
}

fn wants_colour() -> bool {
    // A Windows console only turns on colour codes as a side effect of this query.
    std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
        && (cfg!(unix) || console::Term::stdout().features().colors_supported())
}

struct Picture {
    board: Board,
    case: u64,
    solution: Solution,
    counts: Vec<u8>,
    is_clicked: Vec<bool>,
    numbered: Option<NumberedMoves>,
}

struct NumberedMoves {
    column: Column,
    moves: Vec<Move>,
    /// For a cell, the number of its click or flag, and that of its chord.
    numbers: HashMap<(usize, usize), [Option<usize>; 2]>,
}

impl NumberedMoves {
    fn new(column: Column, moves: Vec<Move>) -> NumberedMoves {
        let mut numbers = HashMap::<_, [_; 2]>::new();
        for (number, step) in (1..).zip(&moves) {
            numbers.entry((step.row, step.col)).or_default()
                [usize::from(step.action == Action::Chord)] = Some(number);
        }
        NumberedMoves { column, moves, numbers }
    }
}

#[derive(Default)]
struct Cell {
    /// The number that the cell shows, or `None` for a mine.
    count: Option<u8>,
    opening: Option<usize>,
    /// Whether a safe cell is clicked, or a mine flagged.
    is_clicked: bool,
    is_chorded: bool,
    move_numbers: [Option<usize>; 2],
}

impl Picture {
    fn new(board: Board, case: u64, numbered: Option<NumberedMoves>) -> Result<Picture> {
        let solution = Solution::new(&board)?;
        let counts = board.counts();
        let mut is_clicked = vec![false; counts.len()];
        solution.clicks().iter().for_each(|(row, col)| is_clicked[row * board.cols() + col] = true);
        Ok(Picture { board, case, solution, counts, is_clicked, numbered })
    }

    fn cell(&self, row: usize, col: usize) -> Cell {
        let at = row * self.board.cols() + col;
        let count = Some(self.counts[at]).filter(|_| !self.board.is_mine(row, col));
        let move_numbers = self
            .numbered
            .as_ref()
            .and_then(|numbered| numbered.numbers.get(&(row, col)).copied())
            .unwrap_or_default();
        let is_clicked =
            if self.numbered.is_some() { move_numbers[0].is_some() } else { self.is_clicked[at] };
        Cell {
            count,
            opening: self.solution.opening(row, col),
            is_clicked,
            is_chorded: move_numbers[1].is_some(),
            move_numbers,
        }
    }

    fn caption(&self) -> String {
        let (board, clicks) = (&self.board, self.solution.clicks());
        let openings =
            clicks.iter().filter(|&&(row, col)| self.solution.opening(row, col).is_some()).count();
        let size = format!("{}x{}/{}", board.cols(), board.rows(), board.mines());
        let lone = clicks.len() - openings;
        if let Some(NumberedMoves { column, moves, .. }) = &self.numbered {
            let terms = [Action::Click, Action::Flag, Action::Chord].map(|action| {
                format!("{action}s {}", moves.iter().filter(|step| step.action == action).count())
            });
            return format!(
                "Case {}, {size}, 3BV {}: {column} {} = {}",
                self.case,
                clicks.len(),
                moves.len(),
                terms.join(" + ")
            );
        }
        format!(
            "Case {}, {size}: clicks {} = openings {openings} + lone cells {lone}",
            self.case,
            clicks.len()
        )
    }

    fn csv(&self) -> Result<String> {
        let row = |row: usize, col: usize| vec![(row + 1).to_string(), (col + 1).to_string()];
        let (header, rows): (_, Vec<_>) = match &self.numbered {
            Some(NumberedMoves { moves, .. }) => {
                let line =
                    |step: &Move| [vec![step.action.to_string()], row(step.row, step.col)].concat();
                (&["action", "row", "col"][..], moves.iter().map(line).collect())
            }
            None => (
                &["row", "col"],
                self.solution.clicks().iter().map(|cell| row(cell.0, cell.1)).collect(),
            ),
        };
        crate::text::csv([header.iter().map(ToString::to_string).collect()].into_iter().chain(rows))
    }
}
