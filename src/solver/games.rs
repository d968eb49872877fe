//! The jobs for games that the caller plays.

use rayon::prelude::*;

use super::Solver;
use crate::{
    Column, Game, Input, Result, Score, Summary, Table, bitmap::Grid, metrics::score::Scorer,
    pipeline::jobs,
};

impl Solver<'_> {
    /// Calls `each` with some columns of one stretch of boards after another, and with a game on each board.
    /// Its first click has been made, as for the built-in players. That suits a player who moves in many
    /// games at once.
    pub fn games(
        &self,
        input: Input<'_>,
        columns: &[Column],
        mut each: impl FnMut(&Table, Vec<Game>) + Send,
    ) -> Result<Summary> {
        let start = |mines: Grid<'_>, table: &Table, row: usize| {
            let mut game = Game::on(mines);
            let from_zero = |column| table.values(column)[row] as usize - 1;
            game.click(from_zero(Column::StartRow), from_zero(Column::StartCol));
            game
        };
        let columns = [columns, &[Column::StartRow, Column::StartCol]].concat();
        jobs::measure_and_map(self.settings()?, input, &columns, &start, &mut each)
    }

    /// Like [`Game::score`] for many games, on all threads and with this solver's effort.
    pub fn score(&self, games: &[Game]) -> Result<Vec<Result<Score>>> {
        let settings = self.settings()?;
        let parameters = &settings.parameters;
        let score = |scorer: &mut Scorer, game: &Game| game.score_with(scorer, parameters);
        let scores = || games.par_iter().map_init(Scorer::default, score).collect();
        Ok(settings.pool.in_parallel(games.len().div_ceil(16), scores))
    }
}
