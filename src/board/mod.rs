//! One board, for callers who hold their own.

pub(crate) mod game;
pub(crate) mod moves;
pub(crate) mod position;
mod solution;

use std::{
    borrow::Borrow,
    fmt,
    hash::{Hash, Hasher},
    str::FromStr,
    sync::Arc,
};

pub use self::solution::Solution;
use crate::{
    Column, Error, Generator, Input, Logic, Moment, Move, Outcome, Player, Position, Reason,
    Result, Square, Start,
    analysis::selection::{Rounds, Selection},
    bitmap::{Bitmap, Grid, RowBuilder, Shape, symmetry},
    chunk::Chunk,
    input::{Options, read_one},
    kernel::counts::append_counts,
    metrics::{Columns, parameters::Parameters},
    simd::Backend,
};

/// A layout of mines. Rows and columns count from 0.
///
/// ```
/// let board: minebatch::Board = "..*\n..*\n**.".parse()?;
/// assert_eq!(board.clicks(), 2);
/// assert_eq!(board.counts(), [0, 2, 1, 2, 4, 2, 1, 2, 2]);
/// # Ok::<(), minebatch::Error>(())
/// ```
///
/// For many boards, a [`Solver`](crate::Solver) is far quicker than a loop over these methods.
#[derive(Clone)]
pub struct Board(Bitmap);

impl Board {
    /// A board with a mine wherever `is_mine(row, col)` says so. A side is from 1 to 1,048,576 cells.
    pub fn from_fn(
        rows: usize,
        cols: usize,
        mut is_mine: impl FnMut(usize, usize) -> bool,
    ) -> Result<Board> {
        Shape::new(rows as u64, cols as u64)?;
        let mut board = Bitmap::default();
        let mut cells = RowBuilder::default();
        for row in 0..rows {
            cells.clear();
            (0..cols).for_each(|col| cells.push(is_mine(row, col)));
            cells.append_to(&mut board, row + 1)?;
        }
        Ok(Board(board))
    }

    pub(crate) fn from_bitmap(mines: Bitmap) -> Board {
        Board(mines)
    }

    /// Lends `mines` to a closure as a [`Board`], without copying them.
    pub(crate) fn lend<T>(mines: &mut Bitmap, look: impl FnOnce(&Board) -> T) -> T {
        let board = Board(std::mem::take(mines));
        let result = look(&board);
        *mines = board.0;
        result
    }

    pub(crate) fn grid(&self) -> Grid<'_> {
        self.0.grid()
    }

    /// The height.
    pub fn rows(&self) -> usize {
        self.0.shape().rows
    }

    /// The width.
    pub fn cols(&self) -> usize {
        self.0.shape().cols
    }

    /// Whether there is a mine at this cell. There is none outside the board.
    pub fn is_mine(&self, row: usize, col: usize) -> bool {
        row < self.rows() && col < self.cols() && self.grid().get(row, col)
    }

    /// The number of mines.
    pub fn mines(&self) -> u64 {
        self.grid().count_ones()
    }

    /// The row and column of each mine, row by row.
    ///
    /// ```
    /// let board: minebatch::Board = "..*\n*..".parse()?;
    /// assert!(board.mine_cells().eq([(0, 2), (1, 0)]));
    /// # Ok::<(), minebatch::Error>(())
    /// ```
    pub fn mine_cells(&self) -> impl Iterator<Item = (usize, usize)> + '_ {
        self.grid().ones()
    }

    /// The fewest left clicks that reveal every safe cell: 3BV.
    pub fn clicks(&self) -> u64 {
        self.metric(Column::Clicks).unwrap_or_default()
    }

    /// The value of a numeric column. Fails for text, on a board past the column's limit, and for
    /// the columns of [`logic`](Board::logic), which need a first click.
    pub fn metric(&self, column: Column) -> Result<u64> {
        Ok(self.measure([column.require_numeric()?], Parameters::default())?[0])
    }

    /// How far deduction gets from a first click.
    ///
    /// ```
    /// let board: minebatch::Board = "...\n...\n*..".parse()?;
    /// assert_eq!(board.logic(minebatch::Start::At(0, 0))?.level, 0);
    /// # Ok::<(), minebatch::Error>(())
    /// ```
    pub fn logic(&self, start: Start) -> Result<Logic> {
        let columns = [Column::Logic, Column::Stuck, Column::StartRow, Column::StartCol];
        let [level, stuck, row, col] =
            self.measure(columns, Parameters { start: Some(start), ..Parameters::default() })?;
        Ok(Logic { level: level as u8, stuck, start: (row as usize - 1, col as usize - 1) })
    }

    /// What a player sees at that moment of a game. Fails if the game is lost before a share is open.
    ///
    /// ```
    /// use minebatch::{Board, Moment, Start};
    ///
    /// let position = "..\n..\n.*".parse::<Board>()?.reveal(Start::At(0, 0), Moment::Start)?;
    /// assert_eq!((position.to_string(), position.total()), ("00\n11\n??\n".into(), Some(1)));
    /// # Ok::<(), minebatch::Error>(())
    /// ```
    pub fn reveal(&self, start: Start, moment: Moment) -> Result<Position> {
        let (start, reveal) = (Some(start), Some(moment.check()?));
        let chunk =
            self.run(Columns::NONE, Parameters { start, reveal, ..Parameters::default() })?;
        let lost = || Error::input("the game is lost before that moment").because(Reason::GameLost);
        let run = chunk.batch.runs().first().ok_or_else(lost)?;
        let open = chunk.batch.context(run.first).play.plane.ok_or_else(lost)?;
        let (counts, cols) = (self.counts(), self.cols());
        let square = |row, col| match open.get(row, col) {
            true => Square::Shown(counts[row * cols + col]),
            false => Square::Closed,
        };
        Ok(Position::from_fn(self.rows(), cols, square)?.with_total(self.mines()))
    }

    /// Plays a whole game from a first click.
    ///
    /// ```
    /// use minebatch::{Board, Player, Start};
    ///
    /// let game = "..\n..\n.*".parse::<Board>()?.play(Start::At(0, 0), Player::Safest)?;
    /// assert_eq!((game.won, game.guesses), (true, 1));
    /// # Ok::<(), minebatch::Error>(())
    /// ```
    pub fn play(&self, start: Start, player: Player) -> Result<Outcome> {
        let parameters = Parameters { start: Some(start), player, ..Parameters::default() };
        let [won, guesses] = self.measure([Column::Won, Column::Guesses], parameters)?;
        Ok(Outcome { won: won == 1, guesses })
    }

    /// The moves that [`Column::Zini`] or [`Column::Optimum`] counts, in an order that works.
    ///
    /// ```
    /// let board: minebatch::Board = "...\n.*.\n...".parse()?;
    /// assert_eq!((board.clicks(), board.moves(minebatch::Column::Optimum)?.len()), (8, 5));
    /// # Ok::<(), minebatch::Error>(())
    /// ```
    pub fn moves(&self, column: Column) -> Result<Vec<Move>> {
        moves::moves(self, column, Parameters::default())
    }

    /// The one form that this board shares with its rotations and reflections.
    #[must_use]
    pub fn canonical(&self) -> Board {
        Board(symmetry::canonical(self.grid()))
    }

    fn measure<const N: usize>(
        &self,
        columns: [Column; N],
        parameters: Parameters,
    ) -> Result<[u64; N]> {
        let chunk = self.run(Columns::from_iter(columns), parameters)?;
        Ok(columns.map(|column| chunk.table.values(column)[0]))
    }

    fn run(&self, asked: Columns, parameters: Parameters) -> Result<Chunk> {
        let mut chunk = Chunk::default();
        chunk.batch.start_source(&Arc::from("<board>"));
        chunk.batch.push(self.grid());
        chunk.table.reset(1);
        if let Some(column) = asked.iter().find(|column| column.needs(crate::Need::Position)) {
            return Err(Error::usage(format_args!(
                "`{column}` is measured on a position, and this is a layout"
            )));
        }
        let mut rounds = Rounds::new(&[], asked, asked, Columns::NONE, false);
        if parameters.reveal.is_some() {
            rounds.add_reveal();
        }
        Selection::run_alone(&rounds, &parameters, &mut chunk);
        chunk.notes.failure.take().map_or(Ok(chunk), |error| Err(error.without_place()))
    }

    /// The number of mines next to each cell, row by row. A mine doesn't count itself.
    pub fn counts(&self) -> Vec<u8> {
        let mut counts = Vec::new();
        append_counts(Backend::default(), self.grid(), &mut counts);
        counts
    }
}

impl Generator {
    /// The board of a case, from 1.
    pub fn board(&self, case: u64) -> Board {
        Board::from_bitmap(self.mines(case))
    }
}

impl<'a> Input<'a> {
    /// Boards, owned or borrowed. The iterator is only advanced as they are needed.
    pub fn boards<I>(boards: I) -> Input<'a>
    where
        I: IntoIterator<Item: Borrow<Board> + Send + 'a, IntoIter: Send + 'a>,
    {
        Input::held(boards.into_iter(), |board| board.borrow().grid())
    }
}

impl PartialEq for Board {
    fn eq(&self, other: &Board) -> bool {
        self.grid() == other.grid()
    }
}

impl Eq for Board {}

impl Hash for Board {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.cols(), self.grid().words).hash(state);
    }
}

impl FromStr for Board {
    type Err = Error;

    /// Reads exactly one board, in any text format.
    fn from_str(text: &str) -> Result<Board> {
        Ok(Board(read_one(text.as_bytes(), &Options::plain())?))
    }
}

/// A line of `*` and `.` for each row.
impl fmt::Display for Board {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (0..self.rows()).try_for_each(|row| {
            let cells = (0..self.cols()).map(|col| if self.is_mine(row, col) { '*' } else { '.' });
            writeln!(f, "{}", String::from_iter(cells))
        })
    }
}

impl fmt::Debug for Board {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Board {}x{}\n{self}", self.cols(), self.rows())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// No board is known that exhausts the budget of `logic`, so this one gets none.
    #[test]
    fn a_search_without_budget_is_an_error_and_no_value() {
        let board: Board = "....\n.*..\n....".parse().unwrap();
        for column in [Column::Logic, Column::Noguess, Column::Optimum] {
            let parameters =
                Parameters { effort: 0, start: Some(Start::At(0, 0)), ..Parameters::default() };
            let error = board.measure([column], parameters).unwrap_err();
            assert_eq!(error.reason(), crate::Reason::OutOfEffort, "{column}: {error}");
        }
    }
}
