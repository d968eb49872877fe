//! The true fewest clicks with flags and chords.
//!
//! A game is settled by the set of numbers that it chords. It costs those chords, the mines next to
//! them, a click for each connected group of chords and openings, and a click for each lone cell
//! that no chord opens. The plain way tries every set. This [`reduce`]s the numbers to those worth
//! trying, puts them in [`order`] along the longer side, makes a [`plan`] of each step, and has a [`sweep`] keep the
//! few partial games that can still be the best.

mod order;
mod plan;
mod reduce;
mod sweep;

use self::{plan::Plan, sweep::Sweep};
use super::layout::CellLayout;
use crate::{
    board::{bitmap::Grid, context::Cell},
    kernel::budget::{Budget, Exhausted},
    simd::{Level, dispatch},
};

pub(crate) const MAX_CELLS: u64 = 1 << 20;

#[derive(Default)]
pub(crate) struct Optimum {
    layout: CellLayout,
    is_candidate: Vec<bool>,
    plan: Plan,
    sweep: Sweep,
}

impl Optimum {
    pub(crate) fn solve(
        &mut self,
        level: Level,
        board: Grid<'_>,
        budget: &mut Budget<'_>,
    ) -> Result<u64, Exhausted> {
        budget.grant(1 << 31);
        self.layout.set_up(board);
        reduce::reduce(&self.layout, &mut self.is_candidate);
        self.plan.make(&self.layout, &self.is_candidate)?;
        // No vectors are used, but the instructions that count bits come with them.
        dispatch!(level, _ => self.sweep.run(&self.plan, budget))
    }

    /// The numbers that a best game chords, on the board last solved.
    pub(crate) fn chords(&self) -> Vec<Cell> {
        let taken = self
            .plan
            .steps
            .iter()
            .rev()
            .zip(self.sweep.choices())
            .filter(|(_, is_taken)| *is_taken);
        let mut chords: Vec<_> = taken.map(|(step, _)| self.layout.cell(step.place)).collect();
        chords.reverse();
        chords
    }
}
