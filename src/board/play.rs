//! What playing one board gives.

use std::sync::atomic::AtomicBool;

use crate::{
    Board, Column, Error, Result,
    analysis::{method::Parameters, play::refusal},
    kernel::{
        budget::Budget,
        chords::{optimum::Optimum, replay, zini::Zini},
    },
    names::named_enum,
};

/// How far deduction gets on a board.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Logic {
    /// How hard the deductions are: from 0, for none, to 4. At 5 the board needs a guess.
    pub level: u8,
    /// The safe cells that are still closed when deduction ends.
    pub stuck: u64,
    /// The row and column of the first click.
    pub start: (usize, usize),
}

named_enum! {
    /// A moment of a game, at which to look at the board as its player does.
    pub enum Reveal as "moment" {
        /// After the first click.
        Start = "start",
        /// When deduction ends.
        Logic = "logic",
    }
}

named_enum! {
    /// What a player can do to a cell.
    pub enum Action as "action" {
        /// Opens a safe cell.
        Click = "click",
        /// Marks a mine.
        Flag = "flag",
        /// Opens the neighbours of an open number whose mines are all flagged.
        Chord = "chord",
    }
}

/// One move of a game.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Move {
    /// What is done.
    pub action: Action,
    /// The cell's row, from 0.
    pub row: usize,
    /// The cell's column, from 0.
    pub col: usize,
}

pub(crate) fn moves(board: &Board, column: Column, parameters: Parameters) -> Result<Vec<Move>> {
    let (board, stop) = (board.grid(), AtomicBool::new(false));
    (column.method().check)(board.shape)?;
    match column {
        Column::Zini => {
            let mut zini = Zini::default();
            zini.greedy(parameters.level, board);
            Ok(replay::moves(board, &zini.chords(), true))
        }
        Column::Optimum => {
            let mut optimum = Optimum::default();
            let budget = &mut Budget::new(parameters.effort, &stop);
            optimum.solve(parameters.level, board, budget).map_err(|why| refusal(why, column))?;
            Ok(replay::moves(board, &optimum.chords(), false))
        }
        _ => Err(Error::usage(format_args!(
            "there are moves for `zini` and `optimum`, not for `{column}`"
        ))),
    }
}
