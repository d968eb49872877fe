//! Gives all that lies astride the cut a bit of a word.
//!
//! An *item* is a mine, which costs a flag if a chord is next to it, or a lone cell, which costs a
//! click if none is. A *link* is what a group of chords may yet connect to: a later candidate, or
//! an opening that one touches. Each has its bit from the first candidate that concerns it to the
//! last.

use super::dominance::Relations;
use crate::{
    bits::set_bits,
    kernel::{
        budget::Exhausted,
        chords::layout::{CellLayout, Kind},
    },
};

/// Cells within this distance of a candidate, along its line, are near it.
const NEAR: u32 = 3;

const UNSET: u8 = u8::MAX;

/// What one candidate does to a state.
#[derive(Debug, Default)]
pub(super) struct Step {
    /// Its items, the mines that it is the first to touch, and the items that it is the last to.
    pub mines: u64,
    pub lone: u64,
    pub new_mines: u64,
    pub last_items: u64,
    /// The links that a chord here connects to, those that it adds, and those that end here.
    pub joins: u64,
    pub reaches: u64,
    pub last_links: u64,
    /// The openings that it is the first to touch.
    pub new_openings: u64,
    new_links: u64,
    /// The items and the links that are far from it.
    pub far_items: u64,
    pub far_links: u64,
}

/// The bits of a word, and what holds each: a place, or an opening's number after all places.
struct Bits {
    used: u64,
    holders: [usize; 64],
    /// The bit of each holder.
    bits: Vec<u8>,
}

impl Default for Bits {
    fn default() -> Bits {
        Bits { used: 0, holders: [0; 64], bits: Vec::new() }
    }
}

impl Bits {
    fn reset(&mut self, holders: usize) {
        self.used = 0;
        self.bits.clear();
        self.bits.resize(holders, UNSET);
    }

    /// The bit of a holder, which is given one if it has none.
    #[inline(always)]
    fn get(&mut self, holder: usize) -> Result<u64, Exhausted> {
        if self.bits[holder] == UNSET {
            let free = self.used.trailing_ones() as usize;
            *self.holders.get_mut(free).ok_or(Exhausted::Width)? = holder;
            (self.bits[holder], self.used) = (free as u8, self.used | 1 << free);
        }
        Ok(1 << self.bits[holder])
    }

    #[inline(always)]
    fn iter(&self) -> impl Iterator<Item = (usize, usize)> {
        set_bits(self.used).map(|bit| (bit, self.holders[bit % 64]))
    }
}

/// The cut between the candidates that have been decided and those ahead.
#[derive(Default)]
pub(super) struct Cut {
    items: Bits,
    links: Bits,
    /// For each holder, the place of the last candidate that concerns it.
    last_places: Vec<u32>,
    /// For each candidate ahead, the items that it touches. All ones for any other place.
    items_of: Vec<u64>,
    is_ahead: Vec<bool>,
    /// For each place, its offset along its line.
    along: Vec<u32>,
}

impl Cut {
    /// Moves to before the first of the candidates at some places.
    #[inline(always)]
    pub(super) fn start(&mut self, layout: &CellLayout, order: &[usize]) {
        let cells = layout.kinds.len();
        let holders = cells + layout.openings as usize + 1;
        self.items.reset(holders);
        self.links.reset(holders);
        self.last_places.resize(holders, 0);
        self.items_of.clear();
        self.items_of.resize(cells, !0);
        self.is_ahead.clear();
        self.is_ahead.resize(cells, false);
        for &place in order {
            (self.is_ahead[place], self.items_of[place]) = (true, 0);
            layout.block(place).into_iter().for_each(|near| self.last_places[near] = place as u32);
            layout.touched[place]
                .iter()
                .for_each(|opening| self.last_places[cells + opening] = place as u32);
        }
        self.along.resize(cells, 0);
        for line in self.along[2..].chunks_mut(layout.line) {
            line.iter_mut().zip(0..).for_each(|(along, n)| *along = n);
        }
    }

    #[inline(always)]
    pub(super) fn advance(&mut self, layout: &CellLayout, place: usize) -> Result<Step, Exhausted> {
        let Cut { items, links, last_places, items_of, is_ahead, .. } = self;
        let is_last = |holder: usize| last_places[holder] == place as u32;
        (is_ahead[place], items_of[place]) = (false, !0);
        let own_link = if links.bits[place] == UNSET { 0 } else { 1 << links.bits[place] };
        let mut step = Step { joins: own_link, last_links: own_link, ..Step::default() };

        let (old_links, openings) = (links.used, layout.touched[place]);
        for holder in openings.iter().map(|opening| layout.kinds.len() + opening) {
            let bit = links.get(holder)?;
            (step.joins, step.reaches) = (step.joins | bit, step.reaches | bit);
            step.last_links |= if is_last(holder) { bit } else { 0 };
        }
        step.new_openings = links.used & !old_links;
        let mut neighbours = 0;
        for (n, near) in layout.block(place).into_iter().enumerate() {
            neighbours |= u64::from(is_ahead[near] & !layout.touched[near].has_any(openings)) << n;
        }
        for n in set_bits(neighbours) {
            step.reaches |= links.get(layout.in_block(place, n))?;
        }
        step.new_links = links.used & !old_links;

        for n in set_bits((layout.mines_near[place] | layout.lone_near[place]).into()) {
            let (holder, old_items) = (layout.in_block(place, n), items.used);
            let (bit, is_mine) = (items.get(holder)?, layout.kinds[holder] == Kind::Mine);
            if items.used != old_items {
                layout.block(holder).into_iter().for_each(|near| items_of[near] |= bit);
                step.new_mines |= if is_mine { bit } else { 0 };
            }
            step.mines |= if is_mine { bit } else { 0 };
            step.lone |= if is_mine { 0 } else { bit };
            step.last_items |= if is_last(holder) { bit } else { 0 };
        }
        (items.used, links.used) = (items.used & !step.last_items, links.used & !step.last_links);
        Ok(step)
    }

    /// Brings `relations` up to the step just taken at `place`, and tells that what is far from it.
    #[inline(always)]
    pub(super) fn relate(
        &self,
        layout: &CellLayout,
        place: usize,
        step: &mut Step,
        relations: &mut Relations,
    ) {
        let cells = layout.kinds.len();
        let is_far =
            |holder: usize| u64::from(self.along[holder].abs_diff(self.along[place]) > NEAR);
        for (bit, holder) in self.items.iter() {
            let others = self.items.used & !(1 << bit);
            let block = layout.block(holder).into_iter();
            relations.with_item[bit % 64] =
                block.fold(others, |shared, near| shared & self.items_of[near]);
            step.far_items |= is_far(holder) << bit;
        }
        relations.openings = 0;
        for (bit, holder) in self.links.iter() {
            if holder < cells {
                relations.with_link[bit % 64] = self.items_of[holder];
                step.far_links |= is_far(holder) << bit;
            } else {
                relations.with_link[bit % 64] = 0;
                relations.openings |= 1 << bit;
            }
        }
        for new in set_bits(step.new_links & self.links.used) {
            let (own, mut linked) = (self.links.holders[new % 64], 0);
            for (bit, other) in self.links.iter() {
                let (first, last) = (own.min(other), own.max(other));
                let is_linked = match last.checked_sub(cells) {
                    None => (last - first == 1) | ((last - first).abs_diff(layout.line) <= 1),
                    Some(opening) => first < cells && layout.touched[first].has(opening as u32),
                };
                let theirs = &mut relations.linked[bit % 64];
                *theirs = *theirs & !(1 << new) | u64::from(is_linked) << new;
                linked |= u64::from(is_linked) << bit;
            }
            relations.linked[new % 64] = linked;
        }
    }
}
