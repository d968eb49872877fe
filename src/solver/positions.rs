//! The jobs for positions, and the defaults that depend on whether there are any.

use super::Solver;
use crate::{
    Analysis, Column, Input, OddsFormat, OddsGrids, Output, Position, Quantity, Result, Summary,
    Table, pipeline::jobs,
};

impl Solver<'_> {
    /// Whether a job with these `columns` works on positions, read or revealed, under the settings so far.
    pub fn has_positions(&self, columns: &[Quantity]) -> bool {
        self.0.settings.has_positions(Quantity::columns_of(columns))
    }

    /// The column to rank by or to summarize where the user names none, in a job with these `columns`.
    pub fn main_column(&self, columns: &[Quantity]) -> Column {
        self.0.settings.main_column(Quantity::columns_of(columns))
    }

    /// The columns of a table for which the user names none.
    pub fn default_columns(&self) -> &'static [Column] {
        use Column::*;
        match self.has_positions(&[]) {
            _ if self.0.settings.game_field.is_some() => Column::OF_GAMES,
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
        jobs::odds(&self.0, input, columns, format, output.into())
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
        jobs::odds_grids(&self.0, input, columns, &mut each)
    }

    /// The position with this case number. The input is read no further than that.
    pub fn position(&self, input: Input<'_>, case: u64) -> Result<(Position, Summary)> {
        let ((codes, total), summary) = jobs::find_position(&self.0, input, case)?;
        Ok((Position { codes, total }, summary))
    }

    /// Like [`Position::analyse`], with this solver's player and effort.
    pub fn analyse(&self, position: &Position) -> Result<Analysis> {
        position.analyse_with(&self.0.parameters()?)
    }
}
