//! How far a player gets without guessing, and what it takes. `docs/metrics.md` defines the levels.
//!
//! Knowing more never takes a deduction away, so each level is simply run until it has no more, and
//! the next is only tried if cells are left. Levels up to 2 are [`local`], 3 is a [`Sweep`] of each
//! group of linked numbers, and 4 weighs those against the [`total`].

mod game;
mod local;
mod total;

use self::game::PlayState;
use super::{
    budget::{Budget, Exhausted},
    frontier::{
        plane::{Place, Plane},
        sweep::Sweep,
    },
};
use crate::{
    bitmap::{Bitmap, Cell, Grid},
    simd::{Backend, Simd, dispatch},
};

pub(crate) const MAX_CELLS: u64 = 1 << 24;
/// The level of a board that needs a guess.
pub(crate) const GUESS: u8 = 5;

/// How a game went. A lesser outcome is a better one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Outcome {
    pub level: u8,
    /// The safe cells that are still closed.
    pub stuck: u64,
}

/// How much the caller needs to know about a game.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Goal {
    /// All that the levels up to this one can do.
    UpTo(u8),
    /// Only whether a guess is needed, so `stuck` means nothing.
    Verdict,
}

#[derive(Default)]
pub(crate) struct Deducer {
    game: PlayState,
    sweep: Sweep,
    numbers: Vec<Place>,
    certain: Vec<Place>,
    /// The most safe cells and the most mines that one group has had.
    largest_group: [u64; 2],
    /// For [`Deducer::best`]: the cells from which no game can beat the best so far.
    beaten: Plane,
}

impl Deducer {
    pub(crate) fn play(
        &mut self,
        backend: Backend,
        board: Grid<'_>,
        start: Cell,
        goal: Goal,
        budget: &mut Budget<'_>,
    ) -> Result<Outcome, Exhausted> {
        self.set_up(backend, board, budget);
        self.play_from(backend, start, goal, false, budget)
    }

    /// Plays from the first zero of each opening, and returns the best of those games and its start.
    pub(crate) fn best(
        &mut self,
        backend: Backend,
        board: Grid<'_>,
        budget: &mut Budget<'_>,
    ) -> Result<(Outcome, Cell), Exhausted> {
        self.set_up(backend, board, budget);
        let (geometry, shape) = (self.game.geometry, board.shape);

        self.beaten.blank(geometry);
        let mut best: Option<(Outcome, Cell)> = None;
        for start in shape.positions() {
            // A game that opens a zero can do all that a game from that zero can.
            let place = geometry.place(start.0, start.1);
            if self.beaten.has(place) || self.game.mines.around(geometry, place) != 0 {
                continue;
            }
            let Some(highest) = best.map_or(GUESS, |(outcome, _)| outcome.level).checked_sub(1)
            else {
                break;
            };
            let outcome = self.play_from(backend, start, Goal::UpTo(highest), true, budget)?;
            best = best.filter(|(best, _)| *best <= outcome).or(Some((outcome, start)));
            self.game.restart();
        }
        let start =
            || shape.positions().find(|&(row, col)| !board.get(row, col)).unwrap_or_default();
        best.map_or_else(
            || Ok((self.play_from(backend, start(), Goal::UpTo(4), false, budget)?, start())),
            Ok,
        )
    }

    /// Goes on with the last game: opens some safe cells, and makes every deduction of a level.
    /// Returns the safe cells that are still closed.
    pub(crate) fn open(
        &mut self,
        backend: Backend,
        cells: impl IntoIterator<Item = Cell>,
        level: u8,
        budget: &mut Budget<'_>,
    ) -> Result<u64, Exhausted> {
        for (row, col) in cells {
            self.game.learn(self.game.geometry.place(row, col));
        }
        dispatch!(backend, simd => self.exhaust(simd, level, budget))?;
        Ok(self.game.left[0])
    }

    pub(crate) fn begin(&mut self, backend: Backend, board: Grid<'_>, budget: &mut Budget<'_>) {
        self.set_up(backend, board, budget);
        self.largest_group = [1; 2];
    }

    /// What the last game opened.
    pub(crate) fn open_cells(&self) -> Bitmap {
        self.game.open_cells()
    }

    fn set_up(&mut self, backend: Backend, board: Grid<'_>, budget: &mut Budget<'_>) {
        budget.grant((1 << 26) + 64 * board.shape.cells());
        dispatch!(backend, _ => self.game.set_up(board));
        self.sweep.set_up(self.game.geometry);
    }

    fn play_from(
        &mut self,
        backend: Backend,
        (row, col): Cell,
        goal: Goal,
        marks_beaten: bool,
        budget: &mut Budget<'_>,
    ) -> Result<Outcome, Exhausted> {
        let start = self.game.geometry.place(row, col);
        let highest = if let Goal::UpTo(highest) = goal { highest } else { 4 };
        let lost = |game: &PlayState| Ok(Outcome { level: GUESS, stuck: game.left[0] });
        if self.game.mines.has(start) {
            return lost(&self.game);
        }
        self.game.learn(start);
        self.largest_group = [1; 2];
        dispatch!(backend, simd => {
            if goal == Goal::Verdict && self.game.has_forced_guess(simd) {
                return lost(&self.game);
            }
            for level in if goal == Goal::Verdict { highest } else { 0 }..=highest {
                self.exhaust(simd, level, budget)?;
                if self.game.left[0] == 0 {
                    return Ok(Outcome { level, stuck: 0 });
                }
                if marks_beaten {
                    self.game.mark_open(&mut self.beaten);
                }
                if level < 2 {
                    self.game.wake_all();
                }
            }
            lost(&self.game)
        })
    }

    /// Makes every deduction of a level, or enough to clear the board.
    #[inline(always)]
    fn exhaust(
        &mut self,
        simd: impl Simd,
        level: u8,
        budget: &mut Budget<'_>,
    ) -> Result<(), Exhausted> {
        loop {
            self.game.settle(simd, level, budget)?;
            if level < 3 || self.game.left[0] == 0 {
                return Ok(());
            }
            self.certain.clear();
            self.use_all_numbers(simd, budget)?;
            if self.certain.is_empty() && level > 3 {
                self.use_total(simd, budget)?;
            }
            if self.certain.is_empty() {
                return Ok(());
            }
            self.certain.iter().for_each(|&cell| self.game.learn(cell));
        }
    }

    #[inline(always)]
    fn use_all_numbers(
        &mut self,
        simd: impl Simd,
        budget: &mut Budget<'_>,
    ) -> Result<(), Exhausted> {
        self.game.frontier(simd, false, &mut self.numbers);
        self.sweep.begin_round();
        for &number in &self.numbers {
            let Some(layers) = self.sweep.add_group(&self.game, number, budget)? else { continue };
            let mines =
                self.sweep.layers.iter().filter(|layer| self.game.mines.has(layer.cell)).count()
                    as u64;
            self.largest_group = [
                self.largest_group[0].max(layers.len() as u64 - mines),
                self.largest_group[1].max(mines),
            ];
            self.sweep.find_certain(layers, |cell, _| self.certain.push(cell));
            self.sweep.drop_graphs();
        }
        Ok(())
    }

    #[inline(always)]
    fn use_total(&mut self, simd: impl Simd, budget: &mut Budget<'_>) -> Result<(), Exhausted> {
        // The total says nothing while the interior can make up for any change of any one group.
        let interior = self.game.interior(simd, budget)?;
        if interior[1] >= self.largest_group[0] && interior[0] >= self.largest_group[1] {
            return Ok(());
        }
        self.game.frontier(simd, true, &mut self.numbers);
        self.sweep.begin_round();
        let mut groups = Vec::new();
        for &number in &self.numbers {
            groups.extend(self.sweep.add_group(&self.game, number, budget)?);
        }
        if total::find_certain(
            &self.sweep,
            &self.game.mines,
            &groups,
            interior,
            &mut self.certain,
            budget,
        )? {
            self.certain.extend(self.game.interior_cells());
        }
        Ok(())
    }
}
