//! Scores a game from its list of clicks. `docs/games.md` defines each kind of click.
//!
//! A cell that is certainly safe stays so. The position is therefore only analysed for a click that isn't
//! yet known to be safe, and first by single numbers, which settle most clicks.

use std::sync::atomic::AtomicBool;

use super::{
    Column, Need,
    parameters::Parameters,
    play::refusal,
    position::Adviser,
    request::{Finding, Request},
};
use crate::{
    Result,
    bitmap::{Bitmap, Cell, Grid},
    kernel::{
        budget::Budget,
        minefield::Minefield,
        position::{Analyst, Goal, Seen},
    },
    names::named_enum,
};

named_enum! {
    /// How a game ended.
    #[derive(Default)]
    pub enum Ending as "ending" {
        /// Every safe cell was opened.
        Won = "won",
        /// The clicks ran out before the game was over.
        #[default]
        Unfinished = "unfinished",
        /// The first click was a mine.
        Start = "start",
        /// A guess was a mine, when no cell was certainly safe.
        Guess = "guess",
        /// A click was a mine, when the player could have known better.
        Blunder = "blunder",
    }
}

/// How well a game was played.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Score {
    /// How the game ended.
    pub ending: Ending,
    /// The legal clicks, with any that hit a mine.
    pub moves: u64,
    /// The clicks on a cell that may be safe, when none certainly was. The first click is not one.
    pub guesses: u64,
    /// The clicks on a certain mine, or on an uncertain cell when another was certainly safe.
    pub blunders: u64,
    /// The clicks outside the board or on an open cell.
    pub illegal: u64,
    /// The safe cells that were open at the end.
    pub opened: u64,
}

impl Score {
    /// The value of one of a game's columns of numbers.
    pub fn number(&self, column: Column) -> Option<u64> {
        Some(match column {
            Column::Won => (self.ending == Ending::Won).into(),
            Column::Guesses => self.guesses,
            Column::Moves => self.moves,
            Column::Blunders => self.blunders,
            Column::Illegal => self.illegal,
            Column::Opened => self.opened,
            _ => return None,
        })
    }
}

/// A thread's working memory for scoring.
#[derive(Default)]
pub(crate) struct Scorer {
    field: Minefield,
    adviser: Adviser,
    known_safe: Bitmap,
}

impl Scorer {
    /// A click of `None` is illegal. Unless the caller `needs_kinds` of click, the guesses, the blunders and
    /// the ending of a lost game mean nothing.
    pub(crate) fn score(
        &mut self,
        mines: Grid<'_>,
        clicks: impl Iterator<Item = Option<Cell>>,
        needs_kinds: bool,
        parameters: &Parameters,
        stop: &AtomicBool,
    ) -> Result<Score> {
        self.field.start(mines);
        self.known_safe.blank(mines.shape);
        let (mut score, mut budget) = (Score::default(), Budget::new(parameters.effort, stop));
        budget.grant((1 << 26) + 64 * mines.shape.cells());
        let mut if_fatal = Ending::Start;
        for click in clicks {
            let Some(cell) = click.filter(|&cell| self.field.is_closed(cell)) else {
                score.illegal += 1;
                continue;
            };
            if needs_kinds && score.moves > 0 && !self.known_safe.grid().get(cell.0, cell.1) {
                // Each analysis reads the whole board, so it is charged, or a large board could take endless time.
                let charge = budget.spend(mines.shape.cells() as usize / 8);
                charge.map_err(|why| refusal(why, "scoring the game"))?;
                if let Some(kind) = self.kind_of_risk(cell, parameters, stop)? {
                    if_fatal = kind;
                    *if kind == Ending::Guess {
                        &mut score.guesses
                    } else {
                        &mut score.blunders
                    } += 1;
                }
            }
            self.field.click(cell);
            score.moves += 1;
            if self.field.is_over() {
                score.ending = if self.field.is_won() { Ending::Won } else { if_fatal };
                break;
            }
        }
        Ok(Score { opened: self.field.opened(), ..score })
    }

    /// Whether a click is a guess or a blunder, or `None` if its cell is certainly safe.
    fn kind_of_risk(
        &mut self,
        cell: Cell,
        parameters: &Parameters,
        stop: &AtomicBool,
    ) -> Result<Option<Ending>> {
        let Scorer { field, adviser, known_safe } = self;
        let mut is_safe = |analyst: &Analyst| {
            analyst.certain_cells(false).for_each(|(row, col)| _ = known_safe.insert(row, col));
            known_safe.grid().get(cell.0, cell.1)
        };
        let seen = Seen::Open { mines: field.mines(), open: field.open_cells() };
        adviser.analyst.load(parameters.backend, seen);
        adviser.analyst.settle_single_numbers(parameters.backend);
        if is_safe(&adviser.analyst) {
            return Ok(None);
        }
        adviser.analyse_loaded(
            Some(field.mines().count_ones()),
            Goal::Certain,
            parameters,
            stop,
        )?;
        let (analyst, (safe, _)) = (&adviser.analyst, adviser.analyst.certain());
        let is_guess = safe == 0 && !analyst.is_certain_mine(cell);
        Ok((!is_safe(analyst)).then_some(if is_guess { Ending::Guess } else { Ending::Blunder }))
    }
}

/// Gives the columns of the game in a board's record.
pub(super) fn recorded(request: &mut Request<'_>) -> Result<()> {
    let Request { board, context, parameters, columns, answer, report, scratch, stop, .. } =
        request;
    let needs_kinds = columns.needs(Need::Verdicts);
    let clicks = context
        .play
        .clicks
        .iter()
        .map(|click| click.map(|(row, col)| (row as usize, col as usize)));
    let score = scratch.get::<Scorer>().score(*board, clicks, needs_kinds, parameters, stop)?;
    for column in columns.iter() {
        score.number(column).into_iter().for_each(|number| answer(column, number));
    }
    if columns.has(Column::Ending) {
        report(Finding::Text(score.ending.name().into()));
    }
    Ok(())
}
