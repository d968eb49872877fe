//! What playing one board gives.

use std::sync::atomic::AtomicBool;

use crate::{
    Board, Column, Error, Move, Result,
    kernel::{
        budget::Budget,
        chords::{optimum::Optimum, replay, zini::Zini},
    },
    metrics::{parameters::Parameters, play::refusal},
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

pub(crate) fn moves(board: &Board, column: Column, parameters: Parameters) -> Result<Vec<Move>> {
    let (board, stop) = (board.grid(), AtomicBool::new(false));
    (column.method().check)(board.shape)?;
    match column {
        Column::Zini => {
            let mut zini = Zini::default();
            zini.greedy(parameters.backend, board);
            Ok(replay::moves(board, &zini.chords(), true))
        }
        Column::Optimum => {
            let mut optimum = Optimum::default();
            let budget = &mut Budget::new(parameters.effort, &stop);
            optimum
                .solve(parameters.backend, board, budget)
                .map_err(|why| refusal(why, &format!("`{column}`")))?;
            Ok(replay::moves(board, &optimum.chords(), false))
        }
        _ => Err(Error::usage(format_args!(
            "there are moves for `zini` and `optimum`, not for `{column}`"
        ))),
    }
}

/// How a built-in player's game went.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outcome {
    /// Whether the player opened every safe cell.
    pub won: bool,
    /// Its guesses after the first click, with any that lost the game.
    pub guesses: u64,
}
