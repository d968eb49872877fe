//! Gives all that lies astride the cut a bit of a word.
//!
//! An *item* is a mine, which costs a flag if a chord is next to it, or a lone cell, which costs a
//! click if none is. A *link* is what a group of chords may yet connect to: a later candidate, or
//! an opening that one touches. Each has its bit from the first candidate that concerns it to the
//! last.

use super::order::order;
use crate::{
    board::bitmap::set_bits,
    kernel::{
        budget::Exhausted,
        chords::layout::{CellLayout, Kind},
    },
};

/// Cells within this distance of a candidate, along its line, are near it.
const NEAR: usize = 3;

const UNSET: u8 = u8::MAX;

/// What one candidate does to a state.
#[derive(Debug, Default)]
pub(super) struct Step {
    pub place: usize,
    /// Its items, and those of them that no later candidate has.
    pub mines: u64,
    pub lone: u64,
    pub last_items: u64,
    /// The links that a chord here connects to, those that it adds, and those that end here.
    pub joins: u64,
    pub reaches: u64,
    pub last_links: u64,
    /// The openings that it is the first to touch.
    pub new_openings: u64,
    /// The items and the links that are far from it.
    pub far: [u64; 2],
    /// The range of [`Plan::linked`] that takes effect here.
    pub linked: std::ops::Range<usize>,
}

#[derive(Default)]
pub(super) struct Plan {
    pub steps: Vec<Step>,
    /// A new link's bit, and the links that would be connected to it anyway if both were taken.
    pub linked: Vec<(u8, u64)>,
    /// The clicks that no choice changes.
    pub fixed: u64,
    order: Vec<usize>,
    /// For each cell and then each opening: the last step that concerns it, and its bits.
    last_steps: Vec<u32>,
    item_bits: Vec<u8>,
    link_bits: Vec<u8>,
}

/// The bits of a word, and what holds each.
struct Bits {
    used: u64,
    holders: [usize; 64],
}

impl Bits {
    /// The bit of a holder, and whether it is new.
    fn get(&mut self, bits: &mut [u8], holder: usize) -> Result<(u64, bool), Exhausted> {
        let is_new = bits[holder] == UNSET;
        if is_new {
            let free = self.used.trailing_ones() as usize;
            *self.holders.get_mut(free).ok_or(Exhausted::Width)? = holder;
            (bits[holder], self.used) = (free as u8, self.used | 1 << free);
        }
        Ok((1 << bits[holder], is_new))
    }

    fn select(&self, test: impl Fn(usize) -> bool) -> u64 {
        set_bits(self.used).fold(0, |bits, bit| bits | u64::from(test(self.holders[bit])) << bit)
    }
}

impl Plan {
    pub(super) fn make(
        &mut self,
        layout: &CellLayout,
        is_candidate: &[bool],
    ) -> Result<(), Exhausted> {
        self.order = order(layout, is_candidate);
        let cells = layout.kinds.len();
        let openings_at = |place: usize| {
            layout
                .openings_at(place)
                .into_iter()
                .filter(|&label| label != 0)
                .map(move |label| cells + label as usize)
        };
        let len = cells + layout.openings as usize + 1;
        self.last_steps.clear();
        self.last_steps.resize(len, u32::MAX);
        for (step, &place) in (0..).zip(&self.order) {
            layout
                .block(place)
                .into_iter()
                .chain(openings_at(place))
                .for_each(|holder| self.last_steps[holder] = step);
        }
        let is_left_alone = |&place: &usize| {
            layout.kinds[place] == Kind::Lone && self.last_steps[place] == u32::MAX
        };
        self.fixed = u64::from(layout.openings) + (0..cells).filter(is_left_alone).count() as u64;

        self.item_bits = vec![UNSET; len];
        self.link_bits = vec![UNSET; len];
        let mut items = Bits { used: 0, holders: [0; 64] };
        let mut links = Bits { used: 0, holders: [0; 64] };
        let mut is_ahead = is_candidate.to_vec();
        self.steps.clear();
        self.linked.clear();
        for (number, &place) in (0..).zip(&self.order) {
            let mut step = Step { place, ..Step::default() };
            let first_linked = self.linked.len();
            is_ahead[place] = false;
            step.last_links =
                if self.link_bits[place] == UNSET { 0 } else { 1 << self.link_bits[place] };
            step.joins = step.last_links;
            let shares_opening = |other: usize| {
                openings_at(other).any(|opening| openings_at(place).any(|own| own == opening))
            };
            let neighbours = layout
                .block(place)
                .into_iter()
                .filter(|&other| is_ahead[other] && !shares_opening(other));
            for holder in openings_at(place).chain(neighbours) {
                let (bit, is_new) = links.get(&mut self.link_bits, holder)?;
                step.reaches |= bit;
                if holder >= cells {
                    step.joins |= bit;
                    step.new_openings |= if is_new { bit } else { 0 };
                    step.last_links |= if self.last_steps[holder] == number { bit } else { 0 };
                }
                if is_new {
                    let is_linked = |other: usize| match (holder.min(other), holder.max(other)) {
                        (first, last) if last < cells => layout.block(first).contains(&last),
                        (first, last) => {
                            first < cells && openings_at(first).any(|opening| opening == last)
                        }
                    };
                    self.linked.push((bit.ilog2() as u8, links.select(is_linked)));
                }
            }
            for holder in layout
                .block(place)
                .into_iter()
                .filter(|&other| matches!(layout.kinds[other], Kind::Mine | Kind::Lone))
            {
                let (bit, _) = items.get(&mut self.item_bits, holder)?;
                match layout.kinds[holder] {
                    Kind::Mine => step.mines |= bit,
                    _ => step.lone |= bit,
                }
                step.last_items |= if self.last_steps[holder] == number { bit } else { 0 };
            }
            (items.used, links.used) =
                (items.used & !step.last_items, links.used & !step.last_links);
            let along = |place: usize| (place - 2) % layout.line;
            let is_far =
                |holder: usize| holder < cells && along(holder).abs_diff(along(place)) > NEAR;
            step.far = [items.select(is_far), links.select(is_far)];
            self.steps.push(Step { linked: first_linked..self.linked.len(), ..step });
        }
        Ok(())
    }
}
