//! Whole games, and positions from the middle of one.
//!
//! The layout helps to find the certain cells quickly, which are the same however they are found. A
//! guess is chosen from nothing but the open cells and the total.

use super::{
    Column, Moment,
    play::{self, first_click, refusal},
    position::Adviser,
    request::{Finding, Request},
};
use crate::{
    Error, Reason, Result,
    bitmap::{Bitmap, Cell},
    kernel::{
        budget::Budget,
        logic::Deducer,
        position::{Goal, Seen},
    },
};

struct Playthrough<'r, 'a> {
    request: &'r mut Request<'a>,
    budget: Budget<'a>,
    total: u64,
    /// The safe cells that are still closed.
    left: u64,
}

impl<'r, 'a> Playthrough<'r, 'a> {
    fn new(request: &'r mut Request<'a>) -> Playthrough<'r, 'a> {
        let (board, parameters) = (request.board, request.parameters);
        let mut budget = Budget::new(parameters.effort, request.stop);
        request.scratch.get::<Deducer>().begin(parameters.backend, board, &mut budget);
        let total = board.count_ones();
        Playthrough { request, budget, total, left: board.shape.cells() - total }
    }

    /// Opens some cells and deduces at a level, unless one is a mine. Tells whether the game goes on.
    fn open(&mut self, cells: &[Cell], level: u8) -> Result<bool> {
        if cells.iter().any(|&(row, col)| self.request.board.get(row, col)) {
            return Ok(false);
        }
        let backend = self.request.parameters.backend;
        let opened = self.request.scratch.get::<Deducer>().open(
            backend,
            cells.iter().copied(),
            level,
            &mut self.budget,
        );
        self.left = opened.map_err(|why| refusal(why, "the game"))?;
        Ok(true)
    }

    fn open_cells(&mut self) -> Bitmap {
        self.request.scratch.get::<Deducer>().open_cells()
    }

    fn analyse(&mut self, goal: Goal) -> Result<&mut Adviser> {
        let open = self.open_cells();
        let Request { board, parameters, stop, scratch, .. } = self.request;
        // Each analysis reads the whole board, so it is charged, or a large board could take endless time.
        self.budget
            .spend(board.shape.cells() as usize / 8)
            .map_err(|why| refusal(why, "the game"))?;
        let adviser = scratch.get::<Adviser>();
        adviser.analyse(
            Seen::Open { mines: *board, open: open.grid() },
            Some(self.total),
            goal,
            parameters,
            stop,
        )?;
        Ok(adviser)
    }

    fn guess(&mut self) -> Result<Cell> {
        let (total, parameters, stop) = (self.total, self.request.parameters, self.request.stop);
        let cell = self.analyse(Goal::Odds)?.next_cell(total, parameters, stop)?;
        Ok(cell.expect("a game that is not won has a safe cell"))
    }
}

pub(super) fn play(request: &mut Request<'_>) -> Result<()> {
    if request.parameters.has_recorded_games {
        return super::score::recorded(request);
    }
    let mut cell = first_click(request)?;
    let (mut game, mut guesses) = (Playthrough::new(request), 0);
    while game.open(&[cell], 4)? && game.left > 0 {
        (cell, guesses) = (game.guess()?, guesses + 1);
    }
    // A board of nothing but mines has no safe cell left, and yet its first click loses.
    let is_won = !game.request.board.get(cell.0, cell.1);
    (request.answer)(Column::Won, is_won.into());
    (request.answer)(Column::Guesses, guesses);
    Ok(())
}

pub(super) fn reveal(request: &mut Request<'_>) -> Result<()> {
    match request.parameters.reveal {
        Some(Moment::Share(least, most)) => reveal_share(request, least, most),
        Some(Moment::Start) => play::reveal(request, 0),
        _ => play::reveal(request, 4),
    }
}

/// Plays round by round until a share of the safe cells is open.
fn reveal_share(request: &mut Request<'_>, least: u8, most: u8) -> Result<()> {
    let share = u64::from(least) + (request.case - 1) % u64::from(most - least + 1);
    let mut cells = vec![first_click(request)?];
    let mut game = Playthrough::new(request);
    let safe = game.left;
    while game.open(&cells, 0)? {
        if 100 * (safe - game.left) >= share * safe {
            let open = game.open_cells();
            (request.report)(Finding::Plane(open));
            return Ok(());
        }
        cells.clear();
        cells.extend(game.analyse(Goal::Certain)?.analyst.certain_cells(false));
        if cells.is_empty() {
            cells.push(game.guess()?);
        }
    }
    if request.parameters.refuses_lost_games {
        let message = format_args!(
            "the game is lost before {share}% of its safe cells are open, and leaving it out would shift \
             an output that has no case numbers; ask for a number of positions with «limit», \
             or for an output that has them"
        );
        return Err(Error::input(message).because(Reason::GameLost));
    }
    (request.report)(Finding::LeftOut);
    Ok(())
}
