//! Puts the candidates in an order that keeps the cut narrow.
//!
//! The states of a sweep grow exponentially with what lies astride its cut. Line by line is a fair
//! order, but its cut is straight, where a good one bends around mines. So each candidate in turn
//! moves to the place nearby that makes the estimated number of states least.

use std::ops::Range;

use super::reduce::Places;
use crate::kernel::chords::layout::{CellLayout, Kind};

/// How hard to search for an order, and the weight of each kind of tie that crosses a cut.
pub(super) struct Aim {
    mine: i32,
    lone: i32,
    opening: i32,
    /// The weight of two candidates that touch.
    adjacent: i32,
    passes: usize,
    /// How far a candidate may move at a time.
    reach: usize,
    /// A candidate stays if its cut weighs less than this, times the passes so far.
    light_cut: i32,
}

impl Aim {
    /// Mines and openings are weighed lightly, as states that differ in them soon beat each other.
    pub(super) const FEW_STATES: Aim =
        Aim { mine: 1, lone: 4, opening: 1, adjacent: 3, passes: 2, reach: 24, light_cut: 20 };
    /// For a board on which the first aim leaves more ties across a cut than a state has bits.
    pub(super) const FEW_BITS: Aim = Aim {
        mine: 4,
        lone: 4,
        opening: 4,
        adjacent: 1,
        passes: 3,
        reach: MAX_REACH,
        light_cut: 0,
    };
}

const MAX_REACH: usize = 48;
/// A larger opening is astride the cut wherever one of its candidates goes.
const LARGEST_OPENING: usize = 48;
const NONE: u32 = u32::MAX;

/// The estimated states for a cut of each weight: each unit makes one in 32 more. Whole numbers make
/// the order, and so the steps that a board takes, the same on every machine.
static STATES: [i64; 400] = {
    let (mut table, mut n) = ([1 << 10; 400], 1);
    while n < 400 {
        table[n] = table[n - 1] + table[n - 1] / 32;
        n += 1;
    }
    table
};

fn states(cut: i32) -> i64 {
    STATES[(cut as usize).min(STATES.len() - 1)]
}

/// Some candidates that depend on each other, and so weigh on any cut between them.
#[derive(Clone, Default)]
struct Tie {
    weight: i32,
    members: Range<u32>,
}

/// Orders the candidates. They are identified here by their numbers, which count them line by line.
#[derive(Default)]
pub(super) struct Order {
    /// The result: the candidates' places, in order.
    pub places: Vec<usize>,
    /// For each place, its candidate.
    numbers: Vec<u32>,
    ties: Vec<Tie>,
    members: Vec<u32>,
    /// Each candidate's ties, one candidate after another, and where each one's end.
    ties_of: Vec<Tie>,
    ends: Vec<u32>,
    /// The candidates in order, the position of each, and the weight of the cut before each position.
    sequence: Vec<u32>,
    positions: Vec<u32>,
    cuts: Vec<i32>,
}

impl Order {
    pub(super) fn find(&mut self, layout: &CellLayout, candidates: &Places, aim: &Aim) {
        self.places.clear();
        self.places.extend(candidates.iter());
        let count = self.places.len();
        self.find_ties(layout, aim);
        self.index_ties();
        for list in [&mut self.sequence, &mut self.positions] {
            list.clear();
            list.extend(0..count as u32);
        }
        for pass in 0..aim.passes {
            for n in 0..count {
                let candidate = if pass % 2 == 0 { n } else { count - 1 - n };
                if self.cuts[self.positions[candidate] as usize]
                    >= aim.light_cut * (pass as i32 + 1)
                {
                    self.improve(candidate, aim.reach);
                }
            }
        }
        self.places = self.sequence.iter().map(|&number| self.places[number as usize]).collect();
    }

    fn find_ties(&mut self, layout: &CellLayout, aim: &Aim) {
        let Order { places, numbers, ties, members, .. } = self;
        numbers.clear();
        numbers.resize(layout.kinds.len(), NONE);
        ties.clear();
        members.clear();
        let mut tie = |weight: i32, group: &[u32]| {
            if group.len() > 1 {
                let start = members.len() as u32;
                members.extend_from_slice(group);
                ties.push(Tie { weight, members: start..members.len() as u32 });
            }
        };
        let mut by_opening = Vec::new();
        for (number, &place) in (0..).zip(&*places) {
            numbers[place] = number;
            by_opening.extend(layout.touched[place].iter().map(|opening| (opening, number)));
        }
        by_opening.sort_unstable();
        for pairs in
            by_opening.chunk_by(|a, b| a.0 == b.0).filter(|pairs| pairs.len() <= LARGEST_OPENING)
        {
            let mut group = [0; LARGEST_OPENING];
            group.iter_mut().zip(pairs).for_each(|(member, pair)| *member = pair.1);
            tie(aim.opening, &group[..pairs.len()]);
        }
        for (place, &kind) in layout.kinds.iter().enumerate() {
            if matches!(kind, Kind::Mine | Kind::Lone) {
                let (mut group, mut len) = ([0; 10], 0);
                for near in layout.block(place) {
                    group[len] = numbers[near];
                    len += usize::from(numbers[near] != NONE);
                }
                tie(if kind == Kind::Mine { aim.mine } else { aim.lone }, &group[..len]);
            }
        }
        for (number, &place) in (0..).zip(&*places) {
            for &later in layout.block(place)[5..].iter().filter(|&&near| numbers[near] != NONE) {
                tie(aim.adjacent, &[number, numbers[later]]);
            }
        }
    }

    /// Lists each candidate's ties, and weighs the cuts of the order that goes line by line.
    fn index_ties(&mut self) {
        let Order { places, ties, members, ties_of, ends, cuts, .. } = self;
        ends.clear();
        ends.resize(places.len() + 1, 0);
        members.iter().for_each(|&member| ends[member as usize + 1] += 1);
        (1..ends.len()).for_each(|n| ends[n] += ends[n - 1]);
        ties_of.resize(members.len(), Tie::default());
        cuts.clear();
        cuts.resize(places.len() + 1, 0);
        for tie in &*ties {
            let members = &members[tie.members.start as usize..tie.members.end as usize];
            for &member in members {
                ties_of[ends[member as usize] as usize] = tie.clone();
                ends[member as usize] += 1;
            }
            cuts[members[0] as usize + 1] += tie.weight;
            cuts[members[members.len() - 1] as usize + 1] -= tie.weight;
        }
        (1..cuts.len()).for_each(|n| cuts[n] += cuts[n - 1]);
    }

    /// Moves a candidate to the best position within `reach`.
    fn improve(&mut self, candidate: usize, reach: usize) {
        let Order { members, ties_of, ends, sequence, positions, cuts, .. } = self;
        let from = positions[candidate] as usize;
        let (first, last) = (from.saturating_sub(reach), (sequence.len() - 1).min(from + reach));
        // For each position among the others: how much wider the cut there is with this before it.
        let mut widening = [0; 2 * MAX_REACH + 2];
        let start = candidate.checked_sub(1).map_or(0, |before| ends[before]);
        for tie in &ties_of[start as usize..ends[candidate] as usize] {
            let (mut low, mut high) = (usize::MAX, 0);
            for &member in &members[tie.members.start as usize..tie.members.end as usize] {
                let at = positions[member as usize] as usize;
                low = low.min(if at == from { usize::MAX } else { at });
                high = high.max(if at == from { 0 } else { at });
            }
            widening[0] += tie.weight;
            for end in [low, high] {
                widening[(end + usize::from(end < from)).max(first).min(last + 1) - first] -=
                    tie.weight;
            }
        }
        (1..=last - first).for_each(|n| widening[n] += widening[n - 1]);

        let (mut best, mut change) = ((0, from), 0);
        for to in (first..from).rev() {
            change += states(cuts[to] + widening[to - first]) - states(cuts[to + 1]);
            best = if change <= best.0 { (change, to) } else { best };
        }
        change = 0;
        for to in from + 1..last + 1 {
            change += states(cuts[to + 1] - widening[to - first]) - states(cuts[to]);
            best = if change <= best.0 { (change, to) } else { best };
        }
        let to = best.1;
        if to < from {
            sequence.copy_within(to..from, to + 1);
            (to..from).rev().for_each(|at| cuts[at + 1] = cuts[at] + widening[at - first]);
        } else {
            sequence.copy_within(from + 1..to + 1, from);
            (from + 1..=to).for_each(|at| cuts[at] = cuts[at + 1] - widening[at - first]);
        }
        sequence[to] = candidate as u32;
        (from.min(to)..=from.max(to)).for_each(|at| positions[sequence[at] as usize] = at as u32);
    }
}
