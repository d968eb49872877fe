//! The true fewest clicks with flags and chords.
//!
//! A game is settled by the set of numbers that it chords. It costs those chords, the mines next to
//! them, a click for each connected group of chords and openings, and a click for each lone cell
//! that no chord opens. The plain way tries every set. This [`reduce`]s the numbers to those worth
//! trying, and puts them in [`order`] along the longer side. A [`cut`] then moves through them, and a
//! [`sweep`] keeps the few partial games behind it that no other beats by the rules of [`dominance`].

mod cut;
mod dominance;
mod order;
mod reduce;
mod sweep;

use self::{
    cut::Cut,
    order::{Aim, Order},
    reduce::Places,
    sweep::Sweep,
};
use super::layout::{CellLayout, Kind};
use crate::{
    bitmap::{Cell, Grid},
    kernel::budget::{Budget, Exhausted},
    simd::{Backend, dispatch},
};

pub(crate) const MAX_CELLS: u64 = 1 << 20;

/// A board whose lines are no longer than this is hardly ever too wide.
const QUICK_LINE: usize = 20;

#[derive(Default)]
pub(crate) struct Optimum {
    layout: CellLayout,
    candidates: Places,
    order: Order,
    cut: Cut,
    sweep: Sweep,
}

impl Optimum {
    pub(crate) fn solve(
        &mut self,
        backend: Backend,
        board: Grid<'_>,
        budget: &mut Budget<'_>,
    ) -> Result<u64, Exhausted> {
        // No vectors are used, but the instructions that count bits come with them.
        dispatch!(backend, _ => {
            self.layout.set_up(board);
            reduce::reduce(&self.layout, &mut self.candidates);
        });
        let saving = match self.search(backend, &Aim::FEW_STATES, budget) {
            Err(Exhausted::Width) => self.search(backend, &Aim::FEW_BITS, budget),
            outcome => outcome,
        }?;
        let lone = self.layout.kinds.iter().filter(|&&kind| kind == Kind::Lone).count();
        Ok(lone as u64 + u64::from(self.layout.openings) - saving)
    }

    /// Returns the clicks that the best chords save.
    fn search(
        &mut self,
        backend: Backend,
        aim: &Aim,
        budget: &mut Budget<'_>,
    ) -> Result<u64, Exhausted> {
        let Optimum { layout, candidates, order, cut, sweep } = self;
        budget.grant(1 << 31);
        order.find(layout, candidates, aim);
        dispatch!(backend, _ => {
            // A dry run finds out at once if the board is too wide, before any long search.
            if layout.line > QUICK_LINE {
                cut.start(layout, &order.places);
                for &place in &order.places {
                    cut.advance(layout, place)?;
                }
            }
            cut.start(layout, &order.places);
            sweep.start();
            for &place in &order.places {
                let mut step = cut.advance(layout, place)?;
                cut.relate(layout, place, &mut step, &mut sweep.relations);
                sweep.advance(&step, budget)?;
            }
            Ok(sweep.cost().unsigned_abs().into())
        })
    }

    /// The numbers that a best game chords, on the board last solved.
    pub(crate) fn chords(&self) -> Vec<Cell> {
        let steps = self.order.places.iter().rev().zip(self.sweep.choices());
        let taken = steps.filter(|(_, is_taken)| *is_taken);
        let mut chords = Vec::from_iter(taken.map(|(&place, _)| self.layout.cell(place)));
        chords.reverse();
        chords
    }
}
