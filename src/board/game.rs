//! A game that the caller plays.

use std::sync::atomic::AtomicBool;

use crate::{
    Action, Board, Move, Position, Result, Score,
    bitmap::Grid,
    kernel::{minefield::Minefield, position::Seen},
    metrics::{method::GAME, parameters::Parameters, score::Scorer, scratch::Scratch},
};

/// A game on a [`Board`], played move by move. Rows and columns count from 0.
///
/// ```
/// use minebatch::{Ending, Game};
///
/// let mut game = Game::new(&"..\n..\n.*".parse()?);
/// game.click(0, 0);
/// assert_eq!(game.cells(), [0, 0, 1, 1, -2, -2]);
/// game.click(2, 1);
/// assert_eq!(game.score()?.ending, Ending::Guess);
/// # Ok::<(), minebatch::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Game {
    field: Minefield,
    /// The legal moves so far.
    moves: Vec<(Action, u32, u32)>,
    illegal: u64,
}

impl Game {
    /// A game in which every cell is closed.
    pub fn new(board: &Board) -> Game {
        Game::on(board.grid())
    }

    pub(crate) fn on(mines: Grid<'_>) -> Game {
        let mut game =
            Game { field: Minefield::default(), moves: Vec::with_capacity(16), illegal: 0 };
        game.restart_on(mines);
        game
    }

    /// Starts again on another board, in the memory that the game already has.
    pub fn restart(&mut self, board: &Board) {
        self.restart_on(board.grid());
    }

    pub(crate) fn restart_on(&mut self, mines: Grid<'_>) {
        self.field.start(mines);
        self.moves.clear();
        self.illegal = 0;
    }

    /// Makes a move, and tells whether it was legal. One that is not changes nothing. Once the game is over,
    /// moves are ignored.
    ///
    /// ```
    /// use minebatch::{Action, Game};
    ///
    /// let mut game = Game::new(&"..\n.*".parse()?);
    /// game.click(0, 0);
    /// assert!(!game.play(Action::Chord, 0, 0));
    /// assert!(game.play(Action::Flag, 1, 1) && game.play(Action::Chord, 0, 0));
    /// assert!(game.is_won());
    /// # Ok::<(), minebatch::Error>(())
    /// ```
    #[inline]
    pub fn play(&mut self, action: Action, row: usize, col: usize) -> bool {
        let is_legal = !self.is_over() && self.field.is_legal(action, (row, col));
        if is_legal {
            self.field.play(action, (row, col));
            self.moves.push((action, row as u32, col as u32));
        } else {
            self.illegal += u64::from(!self.is_over());
        }
        is_legal
    }

    /// [Plays](Game::play) a click, which is legal on a closed cell with no flag.
    #[inline]
    pub fn click(&mut self, row: usize, col: usize) -> bool {
        self.play(Action::Click, row, col)
    }

    /// Whether a cell has a flag. In [`cells`](Game::cells) it is just closed.
    pub fn has_flag(&self, row: usize, col: usize) -> bool {
        self.field.has_flag((row, col))
    }

    /// The numbers of rows and of columns.
    #[inline]
    pub fn shape(&self) -> (usize, usize) {
        let shape = self.field.mines().shape;
        (shape.rows, shape.cols)
    }

    /// What the player sees, row by row: an open cell's number, -2 for a closed cell, and -1 for the mine
    /// that ended the game.
    #[inline]
    pub fn cells(&self) -> &[i8] {
        self.field.cells()
    }

    /// What the player sees, with the total of mines. The mine that ended the game is still closed.
    pub fn position(&self) -> Position {
        let (mines, open) = (self.field.mines(), self.field.open_cells());
        Position { codes: Seen::Open { mines, open }.to_codes(), total: Some(mines.count_ones()) }
    }

    /// Whether the game is won or lost.
    #[inline]
    pub fn is_over(&self) -> bool {
        self.field.is_over()
    }

    /// Whether every safe cell is open.
    #[inline]
    pub fn is_won(&self) -> bool {
        self.field.is_won()
    }

    /// The number of safe cells that are open.
    pub fn opened(&self) -> u64 {
        self.field.opened()
    }

    /// Each legal move so far.
    pub fn moves(&self) -> impl ExactSizeIterator<Item = Move> {
        self.moves.iter().map(|&(action, row, col)| Move {
            action,
            row: row as usize,
            col: col as usize,
        })
    }

    /// The row and column of each legal click so far.
    pub fn clicks(&self) -> impl ExactSizeIterator<Item = (usize, usize)> {
        let clicks = self.moves().filter(|made| made.action == Action::Click);
        Vec::from_iter(clicks.map(|click| (click.row, click.col))).into_iter()
    }

    /// Tells the game's guesses from its blunders. Fails on a board that is out of reach at the default
    /// [`effort`](crate::Solver::effort).
    pub fn score(&self) -> Result<Score> {
        self.score_with(&mut Scratch::default(), &Parameters::default(), &AtomicBool::new(false))
    }

    /// The score without any analysis, which takes no time. Its guesses and blunders are 0, and a lost
    /// game is `unfinished`.
    pub fn tally(&self) -> Score {
        Score { moves: self.moves.len() as u64, illegal: self.illegal, ..Score::of(&self.field) }
    }

    pub(crate) fn score_with(
        &self,
        scratch: &mut Scratch,
        parameters: &Parameters,
        stop: &AtomicBool,
    ) -> Result<Score> {
        let mines = self.field.mines();
        (GAME.check)(mines.shape)?;
        let score = parameters.large_boards.lend(mines.shape, scratch, |scratch| {
            scratch.get::<Scorer>().score(
                mines,
                self.moves.iter().copied().map(Some),
                true,
                parameters,
                stop,
            )
        })?;
        Ok(Score { illegal: self.illegal, ..score })
    }
}
