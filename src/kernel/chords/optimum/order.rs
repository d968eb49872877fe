//! Puts the candidates in an order that keeps the cut narrow.
//!
//! The states of a sweep grow exponentially with what lies astride its cut. Line by line is a fair
//! order, but its cut is straight, where a good one bends around mines. So each candidate in turn
//! moves to the place nearby that makes the estimated number of states least.

use crate::kernel::chords::layout::{CellLayout, Kind};

/// How far a candidate may move at a time.
const REACH: usize = 48;
/// A larger opening is astride the cut wherever one of its candidates goes.
const LARGEST_OPENING: usize = 48;

const PASSES: usize = 3;
/// Each unit of weight astride the cut is taken to make one in so many more states.
const STATES_PER_NEW_STATE: i64 = 32;
/// The weights of a mine, a lone cell or an opening, and of two candidates that touch.
const SHARED: i32 = 4;
const ADJACENT: i32 = 1;

/// Some candidates that depend on each other, and so weigh on any cut between them.
struct Tie {
    weight: i32,
    members: Vec<u32>,
}

/// The candidates' places, in order.
pub(super) fn order(layout: &CellLayout, is_candidate: &[bool]) -> Vec<usize> {
    let places: Vec<_> = (0..is_candidate.len()).filter(|&place| is_candidate[place]).collect();
    let (ties, count) = (ties(layout, &places), places.len());
    let mut ties_of = vec![Vec::new(); count];
    let mut cuts = vec![0; count + 1];
    for tie in &ties {
        tie.members.iter().for_each(|&member| ties_of[member as usize].push(tie));
        cuts[tie.members[0] as usize + 1] += tie.weight;
        cuts[tie.members[tie.members.len() - 1] as usize + 1] -= tie.weight;
    }
    (1..=count).for_each(|n| cuts[n] += cuts[n - 1]);
    // Whole numbers make the order, and so the steps that a board takes, the same on every machine.
    let states: Vec<i64> =
        std::iter::successors(Some(1 << 10), |states| Some(states + states / STATES_PER_NEW_STATE))
            .take(400)
            .collect();
    let states = |cut: i32| states[(cut as usize).min(states.len() - 1)];

    let mut order = Vec::from_iter(0..count);
    let mut position = Vec::from_iter(0..count);
    for pass in 0..PASSES {
        for n in 0..count {
            let candidate = if pass % 2 == 0 { n } else { count - 1 - n };
            let from = position[candidate];
            let first = from.saturating_sub(REACH);
            let last = (count - 1).min(from + REACH);
            // For each place among the others: how much wider the cut there is with this before it.
            let mut widening = [0; 2 * REACH + 2];
            for tie in &ties_of[candidate] {
                let others = tie
                    .members
                    .iter()
                    .filter(|&&member| member as usize != candidate)
                    .map(|&member| position[member as usize]);
                let (low, high) =
                    others.fold((usize::MAX, 0), |(low, high), at| (low.min(at), high.max(at)));
                widening[0] += tie.weight;
                for end in [low, high] {
                    widening[(end + usize::from(end < from)).clamp(first, last + 1) - first] -=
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
            for to in from + 1..=last {
                change += states(cuts[to + 1] - widening[to - first]) - states(cuts[to]);
                best = if change <= best.0 { (change, to) } else { best };
            }
            let to = best.1;
            if to < from {
                order[to..=from].rotate_right(1);
                (to..from).rev().for_each(|at| cuts[at + 1] = cuts[at] + widening[at - first]);
            } else {
                order[from..=to].rotate_left(1);
                (from + 1..=to).for_each(|at| cuts[at] = cuts[at + 1] - widening[at - first]);
            }
            (from.min(to)..=from.max(to)).for_each(|at| position[order[at]] = at);
        }
    }
    order.into_iter().map(|candidate| places[candidate]).collect()
}

fn ties(layout: &CellLayout, places: &[usize]) -> Vec<Tie> {
    let mut numbers = vec![None; layout.kinds.len()];
    let mut openings = vec![Vec::new(); layout.openings as usize + 1];
    for (number, &place) in (0..).zip(places) {
        numbers[place] = Some(number);
        layout
            .openings_at(place)
            .into_iter()
            .for_each(|label| openings[label as usize].push(number));
    }
    let around = |place: usize| layout.block(place).into_iter().filter_map(|near| numbers[near]);
    let openings = openings.into_iter().skip(1).filter(|members| members.len() <= LARGEST_OPENING);
    let mut ties: Vec<_> = openings.map(|members| Tie { weight: SHARED, members }).collect();
    for (place, _) in
        layout.kinds.iter().enumerate().filter(|(_, kind)| matches!(kind, Kind::Mine | Kind::Lone))
    {
        ties.push(Tie { weight: SHARED, members: around(place).collect() });
    }
    for (number, &place) in (0..).zip(places) {
        ties.extend(
            around(place)
                .filter(|&other| other > number)
                .map(|other| Tie { weight: ADJACENT, members: vec![number, other] }),
        );
    }
    ties.retain(|tie| tie.members.len() > 1);
    ties
}
