//! Scores a game from its list of moves. `docs/games.md` defines each kind of move.
//!
//! A cell that is certainly safe stays so. The position is therefore only analysed for a move that opens a cell
//! not yet known to be safe, and first by single numbers, which settle most moves.

use std::sync::atomic::AtomicBool;

use super::{
    Column, Need,
    parameters::Parameters,
    play::{first_click, refusal},
    position::Adviser,
    request::{Finding, Request},
};
use crate::{
    Result,
    batch::context::RecordedMove,
    bitmap::{Bitmap, Cell, Grid},
    kernel::{
        budget::Budget,
        minefield::{Action, Minefield},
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
        /// The moves ran out before the game was over.
        #[default]
        Unfinished = "unfinished",
        /// The first click was a mine.
        Start = "start",
        /// A guess was a mine, when no cell was certainly safe.
        Guess = "guess",
        /// A move opened a mine, when the player could have known better.
        Blunder = "blunder",
        /// The moves ran out with flags on exactly the mines, which counts as a win.
        Flagged = "flagged",
    }
}

/// How well a game was played.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Score {
    /// How the game ended.
    pub ending: Ending,
    /// The legal moves, with any that hit a mine.
    pub moves: u64,
    /// The clicks and chords on cells that may be safe, when none certainly was. The first click is not one.
    pub guesses: u64,
    /// The clicks and chords on a certain mine, or on an uncertain cell when another was certainly safe.
    pub blunders: u64,
    /// The moves outside the board or against the rules, such as a click on an open cell.
    pub illegal: u64,
    /// The safe cells that were open at the end.
    pub opened: u64,
    /// The flags that were set, even if they were removed later.
    pub flags: u64,
    /// Those of the flags that were on a safe cell.
    pub wrong_flags: u64,
}

impl Score {
    /// What a game's last state tells. A lost game is left `unfinished`.
    pub(crate) fn of(field: &Minefield) -> Score {
        let ending = match field.is_won() {
            true => Ending::Won,
            false if field.is_flagged() => Ending::Flagged,
            false => Ending::Unfinished,
        };
        let (flags, wrong_flags) = field.flags_set();
        Score { ending, opened: field.opened(), flags, wrong_flags, ..Score::default() }
    }

    /// The value of one of a game's columns of numbers.
    pub fn number(&self, column: Column) -> Option<u64> {
        Some(match column {
            Column::Won => matches!(self.ending, Ending::Won | Ending::Flagged).into(),
            Column::Guesses => self.guesses,
            Column::Moves => self.moves,
            Column::Blunders => self.blunders,
            Column::Illegal => self.illegal,
            Column::Opened => self.opened,
            Column::Flags => self.flags,
            Column::WrongFlags => self.wrong_flags,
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
    /// A move of `None` is illegal. Unless the caller `needs_kinds` of move, the guesses, the blunders and
    /// the ending of a lost game mean nothing.
    pub(crate) fn score(
        &mut self,
        mines: Grid<'_>,
        recorded: impl Iterator<Item = RecordedMove>,
        needs_kinds: bool,
        parameters: &Parameters,
        stop: &AtomicBool,
    ) -> Result<Score> {
        self.field.start(mines);
        self.known_safe.blank(mines.shape);
        let mut budget = Budget::new(parameters.effort, stop);
        budget.grant((1 << 26) + 64 * mines.shape.cells());
        let [mut moves, mut guesses, mut blunders, mut illegal] = [0; 4];
        let (mut if_fatal, mut risked) = (Ending::Start, Vec::new());
        for next in recorded {
            let next = next.map(|(action, row, col)| (action, (row as usize, col as usize)));
            let Some((action, cell)) =
                next.filter(|&(action, cell)| self.field.is_legal(action, cell))
            else {
                illegal += 1;
                continue;
            };
            let is_risked = |&(row, col): &Cell| !self.known_safe.grid().get(row, col);
            match action {
                _ if !needs_kinds || self.field.opened() == 0 => {}
                Action::Click => risked.extend(Some(cell).filter(is_risked)),
                Action::Chord => risked.extend(self.field.chorded(cell).filter(is_risked)),
                Action::Flag | Action::Unflag => {}
            }
            if !risked.is_empty() {
                // Each analysis reads the whole board, so it is charged, or a large board could take endless time.
                let charge = budget.spend(mines.shape.cells() as usize / 8);
                charge.map_err(|why| refusal(why, "scoring the game"))?;
                if let Some(kind) = self.kind_of_risk(&risked, parameters, stop)? {
                    if_fatal = kind;
                    *if kind == Ending::Guess { &mut guesses } else { &mut blunders } += 1;
                }
                risked.clear();
            }
            self.field.play(action, cell);
            moves += 1;
            if self.field.is_over() {
                break;
            }
        }
        let score = Score { moves, guesses, blunders, illegal, ..Score::of(&self.field) };
        Ok(if self.field.is_lost() { Score { ending: if_fatal, ..score } } else { score })
    }

    /// Whether opening some cells is a guess or a blunder, or `None` if all are certainly safe.
    fn kind_of_risk(
        &mut self,
        cells: &[Cell],
        parameters: &Parameters,
        stop: &AtomicBool,
    ) -> Result<Option<Ending>> {
        let Scorer { field, adviser, known_safe } = self;
        let mut are_safe = |analyst: &Analyst| {
            analyst.certain_cells(false).for_each(|(row, col)| _ = known_safe.insert(row, col));
            cells.iter().all(|&(row, col)| known_safe.grid().get(row, col))
        };
        let seen = Seen::Open { mines: field.mines(), open: field.open_cells() };
        adviser.analyst.load(parameters.backend, seen);
        adviser.analyst.settle_single_numbers(parameters.backend);
        if are_safe(&adviser.analyst) {
            return Ok(None);
        }
        adviser.analyse_loaded(
            Some(field.mines().count_ones()),
            Goal::Certain,
            parameters,
            stop,
        )?;
        let (analyst, (safe, _)) = (&adviser.analyst, adviser.analyst.certain());
        let is_guess = safe == 0 && !cells.iter().any(|&cell| analyst.is_certain_mine(cell));
        Ok((!are_safe(analyst)).then_some(if is_guess { Ending::Guess } else { Ending::Blunder }))
    }
}

/// Gives the columns of the game in a board's record.
pub(super) fn recorded(request: &mut Request<'_>) -> Result<()> {
    let Parameters { start, starts, .. } = request.parameters;
    let has_start = start.is_some() || starts.is_some() || request.context.start.is_some();
    let start = has_start.then(|| first_click(request)).transpose()?;
    let Request { board, context, parameters, columns, answer, report, scratch, stop, .. } =
        request;
    let start = start.map(|(row, col)| Some((Action::Click, row as u32, col as u32)));
    let moves = start
        .filter(|start| context.play.moves.first() != Some(start))
        .into_iter()
        .chain(context.play.moves.iter().copied());
    let score = scratch.get::<Scorer>().score(
        *board,
        moves,
        columns.needs(Need::Verdicts),
        parameters,
        stop,
    )?;
    for column in columns.iter() {
        score.number(column).into_iter().for_each(|number| answer(column, number));
    }
    if columns.has(Column::Ending) {
        report(Finding::Text(score.ending.name().into()));
    }
    Ok(())
}
