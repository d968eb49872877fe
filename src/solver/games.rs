//! The jobs for games that the caller plays.

use std::{
    ops::ControlFlow,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use rayon::prelude::*;

use super::Solver;
use crate::{
    Column, Error, Event, Game, Input, Result, Score, Summary, Table, bitmap::Grid,
    metrics::scratch::Scratch, pipeline::jobs,
};

impl Solver<'_> {
    /// Calls `each` with some columns of one stretch of boards after another, and with a game on each board.
    /// Its first click has been made, as for the built-in players. That suits a player who moves in many
    /// games at once.
    ///
    /// It fails if a column, a condition or a ranking [needs a game](crate::Need::Game), since that game
    /// is yet to be played.
    ///
    /// Any games that `each` leaves in the vector are overwritten by later ones, which saves allocating those.
    pub fn games(
        &self,
        input: Input<'_>,
        columns: &[Column],
        mut each: impl FnMut(&Table, &mut Vec<Game>) + Send,
    ) -> Result<Summary> {
        let start = |mines: Grid<'_>, table: &Table, row: usize, mut used: Option<Game>| {
            used.iter_mut().for_each(|game| game.restart_on(mines));
            let mut game = used.unwrap_or_else(|| Game::on(mines));
            let from_zero = |column| table.values(column)[row] as usize - 1;
            game.click(from_zero(Column::StartRow), from_zero(Column::StartCol));
            game
        };
        let columns = [columns, &[Column::StartRow, Column::StartCol]].concat();
        jobs::games(&self.0, input, &columns, start, &mut each)
    }

    /// Like [`Game::score`] for many games, on all threads and with this solver's effort. The
    /// [handler](Solver::on_event) hears from it every tenth of a second, and can cancel it.
    pub fn score(&self, games: &[Game]) -> Result<Vec<Result<Score>>> {
        let (parameters, stop) = (self.0.parameters()?, AtomicBool::new(false));
        let score =
            |scratch: &mut Scratch, game: &Game| game.score_with(scratch, &parameters, &stop);
        let scores = || games.par_iter().map_init(Scratch::default, score).collect();
        let scores = self.0.pool()?.in_parallel_with_ticks(games.len(), scores, || {
            if (self.0.handler)(Event::Progress(&Summary::default())) == ControlFlow::Break(()) {
                stop.store(true, Relaxed);
            }
        });
        if stop.into_inner() { Err(Error::cancelled()) } else { Ok(scores) }
    }
}
