//! The settings and the jobs for positions and players.

use super::Solver;
use crate::{
    Analysis, Column, Input, Moment, Need, OddsFormat, OddsGrids, Output, Player, Position,
    Quantity, Result, Summary, Table, pipeline::jobs,
};

/// The input is read as positions if [`closed`](Solver::closed), [`zeros`](Solver::zeros) or a total
/// is set, or if odds or a position's column is asked for; but never under
/// [`reveal`](Solver::reveal). [`mine`](Solver::mine) then names the known mines.
impl Solver<'_> {
    /// The symbols of a closed cell. By default they are `?` and -2, and `*` and -1 are known mines.
    pub fn closed(mut self, symbols: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.symbols.closed = symbols.into_iter().map(Into::into).collect();
        self
    }

    /// Other spellings of a shown 0.
    pub fn zeros(mut self, symbols: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.symbols.zeros = symbols.into_iter().map(Into::into).collect();
        self
    }

    /// The mines that every position has in all, with the known ones.
    pub fn total(mut self, mines: u64) -> Self {
        (self.parameters.total, self.field_map.total) = (Some(mines), None);
        self
    }

    /// Takes each position's total from this field of its record.
    pub fn total_field(mut self, path: &str) -> Self {
        (self.parameters.total, self.field_map.total) = (None, Some(path.to_owned()));
        self
    }

    /// The field with each record's chosen cell, for [`Column::MoveBest`] and its like: a pair, or two paths.
    pub fn move_field(mut self, path: &str) -> Self {
        self.field_map.chosen = Some(path.to_owned());
        self
    }

    /// Gives the row and column, from 0, of the move for each position of the input in turn, bad
    /// ones too. A single cell is the move of every position. These overrule a record's own.
    pub fn chosen_cells(mut self, cells: impl IntoIterator<Item = (usize, usize)>) -> Self {
        self.parameters.moves = Some(cells.into_iter().collect());
        self
    }

    /// The field with each record's list of left clicks, which are then played in place of a built-in
    /// player's. See [`Column::Blunders`] and its like.
    pub fn game_field(mut self, path: &str) -> Self {
        (self.field_map.game, self.parameters.has_recorded_games) = (Some(path.to_owned()), true);
        self
    }

    /// Sets the player, who makes the guesses of a game and chooses a position's next cell.
    pub fn player(mut self, player: Player) -> Self {
        self.parameters.player = player;
        self
    }

    /// Makes a position of each layout, as it is at this moment of its game.
    pub fn reveal(mut self, moment: Moment) -> Self {
        self.parameters.reveal = Some(moment);
        self
    }

    /// Whether a job with these `columns` works on positions, read or revealed, under the settings so far.
    pub fn has_positions(&self, columns: &[Quantity]) -> bool {
        let quantities = self.picking.quantities().chain(columns.iter().copied());
        self.parameters.reveal.is_some()
            || self.symbols.describe_positions(self.parameters.total, &self.field_map)
            || quantities.flat_map(Quantity::columns).any(|column| column.needs(Need::Position))
    }

    /// The column to rank by or to summarize where the user names none, in a job with these `columns`.
    pub fn main_column(&self, columns: &[Quantity]) -> Column {
        match self.has_positions(columns) {
            _ if self.parameters.has_recorded_games => Column::Won,
            true => Column::Safe,
            false => Column::Clicks,
        }
    }

    /// The columns of a table for which the user names none.
    pub fn default_columns(&self) -> &'static [Column] {
        use Column::*;
        match self.has_positions(&[]) {
            _ if self.parameters.has_recorded_games => Column::OF_GAMES,
            true => &[Case, Rows, Cols, Closed, Solutions, Safe, Forced],
            false => &[Case, Rows, Cols, Mines, Clicks],
        }
    }

    /// Writes the odds of each position's cells. Formats of records take more `columns`.
    ///
    /// ```
    /// use minebatch::{Input, OddsFormat, Solver};
    ///
    /// let (input, mut odds) = (Input::bytes(b"?1?\n"), Vec::new());
    /// Solver::new().total(1).odds(input, &[], OddsFormat::Json, &mut odds)?;
    /// assert_eq!(odds, b"[[0.500000,0.000000,0.500000]]\n");
    /// # Ok::<(), minebatch::Error>(())
    /// ```
    pub fn odds<'o>(
        &self,
        input: Input<'_>,
        columns: &[Quantity],
        format: OddsFormat,
        output: impl Into<Output<'o>>,
    ) -> Result<Summary> {
        self.write_to(output, |settings, out| jobs::odds(settings, input, columns, format, out))
    }

    /// Calls `each` with some columns and the grids of one stretch of positions after another.
    ///
    /// Unless `columns` has [`Column::Case`] or the run picks boards, a game that is lost before it
    /// is revealed is a bad board, since nothing would show that it was left out.
    pub fn odds_grids(
        &self,
        input: Input<'_>,
        columns: &[Column],
        mut each: impl FnMut(&Table, &OddsGrids) + Send,
    ) -> Result<Summary> {
        jobs::odds_grids(self.settings()?, input, columns, &mut each)
    }

    /// The position with this case number. The input is read no further than that.
    pub fn position(&self, input: Input<'_>, case: u64) -> Result<(Position, Summary)> {
        let ((codes, total), summary) = jobs::find_position(self.settings()?, input, case)?;
        Ok((Position { codes, total }, summary))
    }

    /// Like [`Position::analyse`], with this solver's player and effort.
    pub fn analyse(&self, position: &Position) -> Result<Analysis> {
        position.analyse_with(&self.parameters()?)
    }
}
