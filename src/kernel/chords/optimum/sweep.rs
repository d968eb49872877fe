//! Takes or skips each candidate in turn, and keeps every partial game that might still be the best.
//!
//! A group of chords costs its click when it is made, and gives that back when it joins another.
//!
//! A state is dropped if another [beats](super::dominance) it. Comparing all pairs at each step would
//! take most of the time. But a step only changes what is near its candidate, so states are compared
//! at once with those that are the same far from it, and all pairs only when they have grown in number.

use super::{
    cut::Step,
    dominance::{Relations, State},
};
use crate::{
    bits::set_bits,
    kernel::budget::{Budget, Exhausted},
};

/// All states are compared with each other whenever their number has grown by this factor.
const GROWTH: usize = 6;

/// The states that may be held in one layer, and in all, for each unit of effort.
const MOST_IN_LAYER: u64 = 1 << 18;
const MOST_IN_ALL: u64 = 1 << 25;
const END: u32 = u32::MAX;

#[derive(Default)]
struct Layer {
    states: Vec<State>,
    groups: Vec<u64>,
}

#[derive(Default)]
pub(super) struct Sweep {
    pub relations: Relations,
    layer: Layer,
    next_layer: Layer,
    rivals: Rivals,
    /// The smallest that the layer has been since all its states were last compared.
    least_len: usize,
    /// The parents of every layer's states, and where each layer's begin.
    parents: Vec<u32>,
    starts: Vec<usize>,
}

/// A hash table of the new states that are the same far from the candidate, chained through `next`.
#[derive(Default)]
struct Rivals {
    heads: Vec<u32>,
    next: Vec<u32>,
    comparisons: usize,
}

impl Sweep {
    pub(super) fn start(&mut self) {
        self.layer.states.clear();
        self.layer.states.push(State::default());
        self.parents.clear();
        self.starts.clear();
        self.least_len = 1;
    }

    /// The cost of the best game, after the last step. Nothing is astride the cut then, so only one
    /// state is left.
    pub(super) fn cost(&self) -> i32 {
        self.layer.states[0].cost
    }

    /// For each step from the last, whether the best game takes it.
    pub(super) fn choices(&self) -> impl Iterator<Item = bool> {
        self.starts.iter().rev().scan(0, |state, start| {
            let parent = self.parents[start + *state];
            *state = parent as usize / 2;
            Some(parent % 2 == 1)
        })
    }

    #[inline(always)]
    pub(super) fn advance(
        &mut self,
        step: &Step,
        budget: &mut Budget<'_>,
    ) -> Result<(), Exhausted> {
        self.branch(step, budget)?;
        let len = self.layer.states.len();
        self.least_len = self.least_len.min(len);
        if len > GROWTH * self.least_len + 8 {
            self.prune(budget)?;
            self.least_len = self.layer.states.len();
        }
        self.starts.push(self.parents.len());
        self.parents.extend(self.layer.states.iter().map(|state| state.parent));
        budget.hold(len, MOST_IN_LAYER)?;
        budget.hold(self.parents.len(), MOST_IN_ALL)
    }

    /// Makes the next layer, in which each state has skipped the candidate or taken it.
    #[inline(always)]
    fn branch(&mut self, step: &Step, budget: &mut Budget<'_>) -> Result<(), Exhausted> {
        let Sweep { relations, layer: old, next_layer: new, rivals, .. } = self;
        new.states.clear();
        rivals.next.clear();
        rivals.heads.clear();
        rivals.heads.resize((2 * old.states.len()).next_power_of_two(), END);
        let mut groups_used = 0;
        for (number, state) in (0..).zip(&old.states) {
            // Each of the two may gain two openings or one group, and has room for a store past its end.
            let room = groups_used + 2 * (state.groups as usize + 3);
            if new.groups.len() < room {
                new.groups.resize(2 * room, 0);
            }
            let from = State { parent: 2 * number, ..*state };
            let [skipped, taken] = follow(
                &from,
                state.groups(&old.groups),
                step,
                relations,
                &mut new.groups,
                groups_used,
            );
            for state in [skipped, taken].into_iter().flatten() {
                if rivals.add(state, step, relations, new) {
                    groups_used = (state.first_group + state.groups) as usize;
                }
            }
            budget.spend(32 + 4 * std::mem::take(&mut rivals.comparisons))?;
        }
        new.states.retain(|state| state.parent != END);
        std::mem::swap(old, new);
        Ok(())
    }

    /// Drops every state that one before it beats, the most promising first.
    #[inline(always)]
    fn prune(&mut self, budget: &mut Budget<'_>) -> Result<(), Exhausted> {
        let Layer { states, groups } = &mut self.layer;
        let (sorted, mut ranks) = (&mut self.next_layer.states, Vec::with_capacity(states.len()));
        for (number, state) in (0..).zip(&*states) {
            let rank = 8 * state.cost + 4 * state.liable.count_ones() as i32
                - state.reach.count_ones() as i32;
            ranks.push(i64::from(rank) << 32 | number);
        }
        ranks.sort_unstable();
        sorted.clear();
        sorted.extend(ranks.iter().map(|&rank| states[rank as u32 as usize]));
        states.clear();
        'states: for state in &*sorted {
            for (tried, rival) in states.iter().enumerate() {
                // A rival seldom wins if more than one of its items has to be made up for.
                let is_near = rival.cost + (rival.liable & !state.liable).count_ones() as i32
                    <= state.cost + 1;
                if is_near && rival.may_beat(state) && self.relations.beats(rival, state, groups) {
                    budget.spend(tried)?;
                    continue 'states;
                }
            }
            budget.spend(states.len())?;
            states.push(*state);
        }
        Ok(())
    }
}

impl Rivals {
    /// Adds a state to a layer unless a rival beats it, and marks those that it beats. Tells whether
    /// it was added.
    #[inline(always)]
    fn add(&mut self, state: State, step: &Step, relations: &Relations, layer: &mut Layer) -> bool {
        let far = (state.liable & step.far_items).wrapping_mul(0x9e37_79b9_7f4a_7c15)
            ^ state.reach & step.far_links;
        let far = far.wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let slot = ((far ^ far >> 31).wrapping_mul(0x94d0_49bb_1331_11eb) >> 32) as usize
            & (self.heads.len() - 1);
        let (mut at, mut previous) = (self.heads[slot], END);
        while at != END {
            let (rival, after) = (&mut layer.states[at as usize], self.next[at as usize]);
            self.comparisons += 1;
            if rival.may_beat(&state) && relations.beats(rival, &state, &layer.groups) {
                return false;
            }
            if state.may_beat(rival) && relations.beats(&state, rival, &layer.groups) {
                rival.parent = END;
                match previous {
                    END => self.heads[slot] = after,
                    _ => self.next[previous as usize] = after,
                }
            } else {
                previous = at;
            }
            at = after;
        }
        self.next.push(std::mem::replace(&mut self.heads[slot], layer.states.len() as u32));
        layer.states.push(state);
        true
    }
}

/// The state that skips a candidate, and the one that takes it unless the first beats that. Their
/// groups go to `out`, from `start` on.
#[inline(always)]
fn follow(
    state: &State,
    groups: &[u64],
    step: &Step,
    relations: &Relations,
    out: &mut [u64],
    start: usize,
) -> [Option<State>; 2] {
    let taken_start = start + groups.len() + step.new_openings.count_ones() as usize;
    let (mut skipped_end, mut taken_end) = (start, taken_start);
    let (mut joined, mut joins, mut apart) = (step.new_openings, step.new_openings.count_ones(), 0);
    for &group in groups {
        // Both states are always stored and only sometimes kept, as a branch would often be mispredicted.
        let is_joined = group & step.joins != 0;
        (out[skipped_end], out[taken_end]) = (group & !step.last_links, group);
        skipped_end += usize::from(group & !step.last_links != 0);
        taken_end += usize::from(!is_joined);
        joins += u32::from(is_joined);
        let mask = u64::from(is_joined).wrapping_neg();
        (joined, apart) = (joined | group & mask, apart | group & !mask);
    }
    for opening in set_bits(step.new_openings & !step.last_links) {
        out[skipped_end] = 1 << opening;
        skipped_end += 1;
    }
    let liable = state.liable | step.new_mines;
    let skipped = State {
        liable: liable & !step.last_items,
        reach: (joined | apart) & !step.last_links,
        first_group: start as u32,
        groups: (skipped_end - start) as u32,
        ..*state
    };

    let mut group = (joined | step.reaches) & !step.last_links;
    // A group that has an opening needs no link to the numbers around that.
    for opening in set_bits(group & relations.openings) {
        group &= !relations.linked[opening % 64];
    }
    out[taken_end] = group;
    let (flags, opened) = (liable & step.mines, step.lone & !liable);
    let taken = State {
        liable: (liable ^ flags ^ opened) & !step.last_items,
        reach: apart | group,
        cost: state.cost + 2 + flags.count_ones() as i32 - (joins + opened.count_ones()) as i32,
        parent: state.parent + 1,
        first_group: taken_start as u32,
        groups: (taken_end - taken_start) as u32 + u32::from(group != 0),
    };

    // The groups of the first are the finer, so it can lose only the links that the chord adds.
    let mut spare = opened & !step.last_items;
    let loss = relations.lost_items(flags & !step.last_items, &mut spare)
        + relations.lost_links(group & !joined, &mut spare);
    [Some(skipped), (skipped.cost + loss > taken.cost).then_some(taken)]
}
