//! Deductions from the board's number of mines.
//!
//! Another layout of a group has some more or fewer mines than the true one: its *change*. The
//! changes of all groups must add up to what the *interior*, which no number touches, can give or
//! take. So each group is allowed the changes that the others can make up for, and a cell is certain
//! if no path with an allowed change flips it.

use std::{
    collections::BTreeMap,
    ops::{Range, RangeInclusive},
};

use crate::kernel::{
    budget::{Budget, Exhausted},
    frontier::{
        plane::{Place, Plane},
        sweep::Sweep,
    },
};

/// A set of changes, from -64 at the lowest bit.
type Changes = u128;

const NONE: Changes = 1 << 64;

/// Applies the change that a value of a cell makes, or with `undo` takes it back.
fn shifted(changes: Changes, truth: bool, is_mine: bool, undo: bool) -> Changes {
    match (is_mine == truth, is_mine != undo) {
        (true, _) => changes,
        (_, true) => changes << 1,
        (_, false) => changes >> 1,
    }
}

fn members(changes: Changes) -> impl Iterator<Item = i64> + Clone {
    (changes.trailing_zeros()..Changes::BITS - changes.leading_zeros())
        .filter(move |bit| changes >> bit & 1 == 1)
        .map(|bit| i64::from(bit) - 64)
}

/// The totals that the changes of some groups can add up to.
struct Sums {
    lowest: i64,
    is_possible: Vec<bool>,
}

impl Sums {
    fn of(
        groups: impl Iterator<Item = Changes>,
        budget: &mut Budget<'_>,
    ) -> Result<Sums, Exhausted> {
        let mut sums = Sums { lowest: 0, is_possible: vec![true] };
        for changes in groups {
            let lowest = i64::from(changes.trailing_zeros()) - 64;
            let span = (changes >> changes.trailing_zeros()).ilog2() as usize;
            budget.spend(1 + sums.is_possible.len() * span / 16)?;
            let mut next = vec![false; sums.is_possible.len() + span];
            for change in members(changes) {
                next[(change - lowest) as usize..]
                    .iter_mut()
                    .zip(&sums.is_possible)
                    .for_each(|(next, &sum)| *next |= sum);
            }
            sums = Sums { lowest: sums.lowest + lowest, is_possible: next };
        }
        Ok(sums)
    }

    fn any_in(&self, range: RangeInclusive<i64>) -> bool {
        let place = |sum: i64| (sum - self.lowest).clamp(0, self.is_possible.len() as i64) as usize;
        self.is_possible
            .get(place(*range.start())..place(range.end() + 1))
            .is_some_and(|sums| sums.contains(&true))
    }
}

/// Adds the certain cells of all `groups`, given the interior's safe cells and mines. Tells whether
/// the interior is certain too.
pub(super) fn find_certain(
    sweep: &Sweep,
    layout: &Plane,
    groups: &[Range<usize>],
    interior: [u64; 2],
    certain: &mut Vec<Place>,
    budget: &mut Budget<'_>,
) -> Result<bool, Exhausted> {
    let mut reached = vec![0; sweep.nodes.len()];
    let mut wanted = vec![0; sweep.nodes.len()];
    let last_node = |group: &Range<usize>| sweep.layers[group.end - 1].nodes.end;
    let mut counts = BTreeMap::<Changes, usize>::new();
    for group in groups {
        reached[sweep.layers[group.start].nodes.start] = NONE;
        for layer in &sweep.layers[group.clone()] {
            for node in layer.nodes.clone() {
                if reached[node] & (1 | 1 << 127) != 0 {
                    return Err(Exhausted::Width);
                }
                for (next, is_mine) in sweep.nodes[node].into_iter().zip([false, true]) {
                    reached[next as usize] |=
                        shifted(reached[node], layout.has(layer.cell), is_mine, false);
                }
            }
        }
        *counts.entry(reached[last_node(group)]).or_default() += 1;
    }

    // Every group can stay as it is. So a sum that is needed here, of at most `largest`, is made by
    // no more groups than it takes for some of them to cancel out.
    let largest =
        counts.keys().flat_map(|&changes| members(changes)).map(i64::abs).max().unwrap_or(0);
    let all_but = |left_out: Changes| {
        let kinds = counts.iter().filter(|(changes, _)| **changes != NONE);
        kinds.flat_map(move |(&changes, &count)| {
            std::iter::repeat_n(
                changes,
                (count - usize::from(changes == left_out)).min(4 * largest as usize),
            )
        })
    };
    let [safe, mines] = interior.map(|count| count as i64);
    let mut allowed = BTreeMap::new();
    for &changes in counts.keys() {
        let others = Sums::of(all_but(changes), budget)?;
        let fitting =
            members(changes).filter(|change| others.any_in(-safe - change..=mines - change));
        allowed.insert(changes, fitting.fold(0, |set: Changes, change| set | 1 << (change + 64)));
    }

    for group in groups {
        wanted[last_node(group)] = allowed[&reached[last_node(group)]];
        for layer in sweep.layers[group.clone()].iter().rev() {
            let mut can_flip = false;
            for node in layer.nodes.clone() {
                let by_value = [false, true].map(|is_mine| {
                    shifted(
                        wanted[sweep.nodes[node][usize::from(is_mine)] as usize],
                        layout.has(layer.cell),
                        is_mine,
                        true,
                    )
                });
                wanted[node] = by_value[0] | by_value[1];
                can_flip |= by_value[usize::from(!layout.has(layer.cell))] & reached[node] != 0;
            }
            certain.extend((!can_flip).then_some(layer.cell));
        }
    }
    // Its cells can swap among themselves unless they are all alike.
    let sums = Sums::of(all_but(0), budget)?;
    Ok((safe == 0) != (mines == 0) && !sums.any_in(-safe..=-1) && !sums.any_in(1..=mines))
}
