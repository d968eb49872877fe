//! Takes or skips each candidate in turn, and keeps every partial game that might still be the best.
//!
//! A state is what the rest of the board can see of the choices so far: the items that are flagged
//! or opened, and for each group of chords the links that it reaches. A group costs its click when
//! it is made, and gives that back when it joins another.
//!
//! A state is dropped if another *beats* it: costs so much less that it would still be no worse if
//! every difference between them went against it. Comparing all pairs at each step would take most
//! of the time. But a step only changes what is near its candidate, so states are compared at once
//! with those that are the same far from it, and all pairs only when they have grown in number.

use super::plan::{Plan, Step};
use crate::{
    board::bitmap::set_bits,
    kernel::budget::{Budget, Exhausted},
};

/// All states are compared with each other whenever there are so many times more of them.
const GROWTH: usize = 6;

/// The states that may be held in one layer, and in all, for each unit of effort.
const MOST_IN_LAYER: u64 = 1 << 18;
const MOST_IN_ALL: u64 = 1 << 25;
const END: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct State {
    /// The items that need nothing more: flagged mines, and lone cells that are open.
    served: u64,
    /// The links of all its groups.
    reach: u64,
    cost: u32,
    /// Twice the state that it came from, plus one if the candidate was taken.
    parent: u32,
    /// Where its groups are in the layer.
    first_group: u32,
    groups: u32,
}

#[derive(Default)]
struct Layer {
    states: Vec<State>,
    groups: Vec<u64>,
}

impl Layer {
    #[inline(always)]
    fn groups(&self, state: &State) -> &[u64] {
        &self.groups[state.first_group as usize..][..state.groups as usize]
    }

    /// Whether `a` does no worse than `b`, whatever is chosen from here on.
    #[inline(always)]
    fn beats(&self, a: &State, b: &State, linked: &[u64; 64]) -> bool {
        let least = a.cost + (b.served & !a.served).count_ones();
        least + u32::from(b.reach & !a.reach != 0) <= b.cost
            && self.loses_at_most(a, b, b.cost - least, linked)
    }

    /// Bounds the joins that `a` may miss. Each group of `b` is matched with one of `a`. That loses
    /// one for each separate thing that it doesn't reach, and one if it is matched already.
    #[inline(always)]
    fn loses_at_most(&self, a: &State, b: &State, mut slack: u32, linked: &[u64; 64]) -> bool {
        let (own, mut matched) = (self.groups(a), 0u64);
        for &group in self.groups(b) {
            if let Some(same) =
                (0..own.len()).find(|&n| group & !own[n] == 0 && matched >> n & 1 == 0)
            {
                matched |= 1 << same;
                continue;
            }
            let (mut least, mut choice) = (separate(group, linked), 0);
            for (n, &other) in own.iter().enumerate().filter(|(_, other)| **other & group != 0) {
                let loss = separate(group & !other, linked) + (matched >> n & 1) as u32;
                (least, choice) = if loss < least { (loss, 1 << n) } else { (least, choice) };
            }
            let Some(left) = slack.checked_sub(least) else { return false };
            (slack, matched) = (left, matched | choice);
        }
        true
    }
}

/// At least as many as the groups that some links can belong to: a greedy cover by cliques.
#[inline(always)]
fn separate(mut links: u64, linked: &[u64; 64]) -> u32 {
    let mut cliques = 0;
    while links != 0 {
        let mut fitting = links;
        while fitting != 0 {
            let bit = fitting.trailing_zeros() as usize;
            links &= !(1 << bit);
            fitting &= linked[bit] & links;
        }
        cliques += 1;
    }
    cliques
}

#[derive(Default)]
pub(super) struct Sweep {
    layers: [Layer; 2],
    /// A hash table of the states that are the same far from the candidate, chained through `next`.
    heads: Vec<u32>,
    next: Vec<u32>,
    /// The parents of every layer's states, and where each layer's begin.
    parents: Vec<u32>,
    starts: Vec<usize>,
}

impl Sweep {
    /// Returns the least cost.
    #[inline(always)]
    pub(super) fn run(&mut self, plan: &Plan, budget: &mut Budget<'_>) -> Result<u64, Exhausted> {
        // The first state is ahead by every click that a join can give back.
        let head_start = 4 * plan.steps.len() as u32;
        self.layers[0].states.clear();
        self.layers[0].states.push(State {
            served: 0,
            reach: 0,
            cost: head_start,
            parent: 0,
            first_group: 0,
            groups: 0,
        });
        self.parents.clear();
        self.starts.clear();
        let (mut linked, mut last_pruned) = ([0; 64], 1);
        for step in &plan.steps {
            for &(bit, others) in &plan.linked[step.linked.clone()] {
                linked.iter_mut().for_each(|links| *links &= !(1 << bit));
                set_bits(others).for_each(|other| linked[other] |= 1 << bit);
                linked[usize::from(bit)] = others;
            }
            self.advance(step, &linked, budget)?;
            let len = self.layers[0].states.len();
            last_pruned = last_pruned.min(len);
            if len > GROWTH * last_pruned + 8 {
                self.prune(&linked, budget)?;
                last_pruned = self.layers[0].states.len();
            }
            self.starts.push(self.parents.len());
            self.parents.extend(self.layers[0].states.iter().map(|state| state.parent));
            budget.hold(len, MOST_IN_LAYER)?;
            budget.hold(self.parents.len(), MOST_IN_ALL)?;
        }
        Ok(plan.fixed + u64::from(self.layers[0].states[0].cost) - u64::from(head_start))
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
    fn advance(
        &mut self,
        step: &Step,
        linked: &[u64; 64],
        budget: &mut Budget<'_>,
    ) -> Result<(), Exhausted> {
        let Sweep { layers: [old, new], heads, next, .. } = self;
        let size = (2 * old.states.len()).next_power_of_two();
        let mut steps = 0;
        new.states.clear();
        new.groups.clear();
        next.clear();
        heads.clear();
        heads.resize(size, END);
        for (number, state) in (0..).zip(&old.states) {
            for is_taken in [false, true] {
                let (state, far) = follow(
                    state,
                    old.groups(state),
                    step,
                    is_taken,
                    2 * number + u32::from(is_taken),
                    &mut new.groups,
                );
                let head = &mut heads[(far >> 32) as usize & (size - 1)];
                let (mut at, mut previous, mut is_beaten) = (*head, END, false);
                while at != END && !is_beaten {
                    let (other, after) = (new.states[at as usize], next[at as usize]);
                    is_beaten = new.beats(&other, &state, linked);
                    if !is_beaten && new.beats(&state, &other, linked) {
                        new.states[at as usize].parent = END;
                        match previous {
                            END => *head = after,
                            _ => next[previous as usize] = after,
                        }
                    } else {
                        previous = at;
                    }
                    (at, steps) = (after, steps + 4);
                }
                if is_beaten {
                    new.groups.truncate(state.first_group as usize);
                } else {
                    next.push(std::mem::replace(head, new.states.len() as u32));
                    new.states.push(state);
                }
            }
            budget.spend(32 + std::mem::take(&mut steps))?;
        }
        new.states.retain(|state| state.parent != END);
        self.layers.swap(0, 1);
        Ok(())
    }

    /// Drops every state that one before it beats, the cheapest first.
    #[inline(always)]
    fn prune(&mut self, linked: &[u64; 64], budget: &mut Budget<'_>) -> Result<(), Exhausted> {
        let layer = &mut self.layers[0];
        layer.states.sort_by_key(|state| {
            (state.cost, state.served.count_zeros() + state.reach.count_zeros())
        });
        let mut kept = 0;
        for n in 0..layer.states.len() {
            let state = layer.states[n];
            let mut rival = 0;
            while rival < kept && !layer.beats(&layer.states[rival], &state, linked) {
                rival += 1;
            }
            budget.spend(rival)?;
            layer.states[kept] = state;
            kept += usize::from(rival == kept);
        }
        layer.states.truncate(kept);
        Ok(())
    }
}

/// The state after a step, whose groups go to the end of `out`, and a hash of its far parts.
#[inline(always)]
fn follow(
    state: &State,
    groups: &[u64],
    step: &Step,
    is_taken: bool,
    parent: u32,
    out: &mut Vec<u64>,
) -> (State, u64) {
    let first_group = out.len();
    let mut cost = state.cost;
    let mut served = state.served;
    let (mut joined, mut reach, mut far) = (step.reaches, 0, 0u64);
    let mut keep = |group: u64| {
        let group = group & !step.last_links;
        if group != 0 {
            out.push(group);
        }
        let mixed = (group & step.far[1]).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (reach, far) = (reach | group, far.wrapping_add(mixed ^ mixed >> 29));
    };
    for group in groups.iter().copied().chain(set_bits(step.new_openings).map(|bit| 1 << bit)) {
        if is_taken && group & step.joins != 0 {
            (joined, cost) = (joined | group, cost - 1);
        } else {
            keep(group);
        }
    }
    if is_taken {
        keep(joined);
        cost += 2 + (step.mines & !served).count_ones();
        served |= step.mines | step.lone;
    }
    cost += (step.lone & step.last_items & !served).count_ones();
    served &= !step.last_items;
    let hash = (far ^ served & step.far[0]).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let state = State {
        served,
        reach,
        cost,
        parent,
        first_group: first_group as u32,
        groups: (out.len() - first_group) as u32,
    };
    (state, (hash ^ hash >> 31).wrapping_mul(0x94d0_49bb_1331_11eb))
}
