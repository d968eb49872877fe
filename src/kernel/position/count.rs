//! Each cell's odds, from the graphs of the groups and the total of mines.
//!
//! The plain way lists every layout and counts those with a mine in each cell. But groups affect
//! each other only through how many mines they take. So:
//!
//! 1. Going forward through a graph, count the paths to each node by their mines. The last node
//!    then has the group's layouts by their mines, which is a polynomial.
//! 2. Multiply the polynomials, in pairs, to get the frontier's layouts by their mines.
//! 3. Weigh each number of mines by the ways to lay the rest in the interior.
//! 4. Go back through the products and then the graphs, replacing each count of ways to get there
//!    by the weight of the ways to go on. An edge is in the product of the two.

use std::ops::Range;

use super::{
    Odds,
    weight::{Factorials, Weight, Wide},
};
use crate::kernel::{
    budget::{Budget, Exhausted},
    frontier::sweep::Sweep,
};

/// The counts that may be held, for each unit of effort.
const MOST_COUNTS: u64 = 1 << 23;

#[derive(Clone, Copy)]
pub(super) struct Problem<'a> {
    pub sweep: &'a Sweep,
    /// The layers of each group, which some layout fits.
    pub groups: &'a [Range<usize>],
    /// The number of mines among the unknown cells.
    pub mines: u64,
}

/// The counts of a node or a product: one for each number of mines from `least` to `most`.
#[derive(Clone, Copy)]
struct Span {
    least: u32,
    most: u32,
    start: u32,
}

impl Span {
    #[inline(always)]
    fn len(self) -> usize {
        (self.most - self.least) as usize + 1
    }

    #[inline(always)]
    fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.len()
    }

    /// Where the count for so many mines is.
    #[inline(always)]
    fn at(self, mines: u32) -> usize {
        (self.start + mines - self.least) as usize
    }
}

#[derive(Default)]
pub(super) struct Counter<W> {
    /// The span of each node.
    spans: Vec<Span>,
    counts: Vec<W>,
    /// The groups whose mines vary, and then the product of the first two of this list, of the
    /// next two, and so on.
    factors: Vec<Span>,
    spare: Vec<W>,
}

impl<W: Weight> Counter<W> {
    /// Finds the odds, and tells whether some layout fits. With `factorials`, it counts them too.
    #[inline(always)]
    pub(super) fn count(
        &mut self,
        problem: Problem<'_>,
        odds: &mut Odds,
        factorials: Option<&mut Factorials>,
        budget: &mut Budget<'_>,
    ) -> Result<bool, Exhausted> {
        self.lay_out(problem, budget)?;
        self.go_forward(problem);

        // A group that always has the same number of mines doesn't affect the other groups' odds.
        let (mut mines, mut fixed_layouts) = (Some(problem.mines), Wide::ONE);
        self.factors.clear();
        for group in problem.groups {
            let span = self.spans[problem.sweep.layers[group.end - 1].nodes.end];
            if span.len() > 1 {
                self.factors.push(span);
            } else {
                mines = mines.and_then(|mines| mines.checked_sub(span.least.into()));
                let layouts = std::mem::replace(&mut self.counts[span.start as usize], W::ONE);
                fixed_layouts = fixed_layouts * layouts.wide();
            }
        }
        let leaves = self.factors.len();
        let all = self.multiply(budget)?;
        let Some((weight, most_inside)) = mines.and_then(|mines| self.weigh(all, mines, odds))
        else {
            return Ok(false);
        };
        if let Some(factorials) = factorials {
            odds.layouts =
                weight.wide() * fixed_layouts * factorials.choose(odds.interior_cells, most_inside);
        }
        for product in (leaves.max(1)..self.factors.len()).rev() {
            self.divide(product - leaves, self.factors[product]);
        }
        self.go_back(problem, odds);
        Ok(true)
    }

    /// Finds how few and how many mines the paths to each node have, and makes room for its counts.
    #[inline(always)]
    fn lay_out(
        &mut self,
        Problem { sweep, groups, .. }: Problem<'_>,
        budget: &mut Budget<'_>,
    ) -> Result<(), Exhausted> {
        self.spans.clear();
        self.spans.resize(sweep.nodes.len(), Span { least: u32::MAX, most: 0, start: 0 });
        for group in groups {
            self.spans[sweep.layers[group.start].nodes.start].least = 0;
        }
        let mut len = 0;
        for (node, nexts) in sweep.nodes.iter().enumerate().skip(1) {
            self.spans[node].start = len as u32;
            let span = self.spans[node];
            len += span.len();
            for (mines, &next) in (0..).zip(nexts) {
                let next = &mut self.spans[next as usize];
                (next.least, next.most) =
                    (next.least.min(span.least + mines), next.most.max(span.most + mines));
            }
        }
        budget.hold(len, MOST_COUNTS)?;
        // `lookahead` falls back after a fixed count of steps, so changing this charge changes moves.
        budget.spend(4 * len / W::PER_STEP)?;
        self.counts.clear();
        self.counts.resize(len, W::default());
        Ok(())
    }

    #[inline(always)]
    fn go_forward(&mut self, Problem { sweep, groups, .. }: Problem<'_>) {
        for group in groups {
            self.counts[self.spans[sweep.layers[group.start].nodes.start].start as usize] = W::ONE;
        }
        for (&span, nexts) in self.spans.iter().zip(&sweep.nodes).skip(1) {
            for (mines, &next) in (0..).zip(nexts).filter(|(_, next)| **next != 0) {
                let to = self.spans[next as usize].at(span.least + mines);
                let (before, after) = self.counts.split_at_mut(to);
                for (sum, &count) in after.iter_mut().zip(&before[span.range()]) {
                    *sum = sum.plus(count);
                }
            }
        }
    }

    #[inline(always)]
    fn multiply(&mut self, budget: &mut Budget<'_>) -> Result<Span, Exhausted> {
        if self.factors.is_empty() {
            self.factors.push(Span { least: 0, most: 0, start: self.counts.len() as u32 });
            self.counts.push(W::ONE);
        }
        let mut next = 0;
        while let [a, b, ..] = self.factors[next..] {
            // `lookahead` falls back after a fixed count of steps, so changing this charge changes moves.
            budget.spend(3 * a.len() * b.len() / W::PER_STEP)?;
            let start = self.counts.len();
            let product =
                Span { least: a.least + b.least, most: a.most + b.most, start: start as u32 };
            budget.hold(product.range().end, MOST_COUNTS)?;
            self.counts.resize(product.range().end, W::default());
            let (before, sums) = self.counts.split_at_mut(start);
            for (n, &x) in before[a.range()].iter().enumerate() {
                for (sum, &y) in sums[n..].iter_mut().zip(&before[b.range()]) {
                    *sum = sum.plus(x.times(y));
                }
            }
            self.factors.push(product);
            next += 2;
        }
        Ok(self.factors[next])
    }

    /// Replaces the frontier's counts by the ways to lay the other mines in the interior, and finds
    /// the interior's odds. Those ways are relative to the ones for the most mines that it can get.
    /// Returns the weight of all layouts, if there are any, and that number of mines.
    #[inline(always)]
    fn weigh(&mut self, all: Span, mines: u64, odds: &mut Odds) -> Option<(W, u64)> {
        let cells = odds.interior_cells;
        let most_inside = mines.checked_sub(all.least.into())?.min(cells);
        let (mut ways, [mut weight, mut if_mine, mut if_safe]) = (W::ONE, [W::default(); 3]);
        for (outside, count) in (u64::from(all.least)..).zip(&mut self.counts[all.range()]) {
            let Some(inside) = mines.checked_sub(outside).filter(|&inside| inside <= cells) else {
                *count = W::default();
                continue;
            };
            let layouts = std::mem::replace(count, ways).times(ways);
            weight = weight.plus(layouts);
            if_mine = if_mine.plus(layouts.scaled(inside as f64));
            if_safe = if_safe.plus(layouts.scaled((cells - inside) as f64));
            ways = ways.scaled(inside as f64 / (cells - inside + 1) as f64);
        }
        odds.interior = if_mine.share(if_safe);
        (!weight.is_zero()).then_some((weight, most_inside))
    }

    /// Hands the weights of a product down to the pair that made it.
    #[inline(always)]
    fn divide(&mut self, pair: usize, product: Span) {
        let [a, b] = [self.factors[2 * pair], self.factors[2 * pair + 1]];
        self.spare.clear();
        self.spare.resize(a.len() + b.len(), W::default());
        let (for_a, for_b) = self.spare.split_at_mut(a.len());
        let weights = &self.counts[product.range()];
        for (sums, other) in [(&mut *for_a, b), (&mut *for_b, a)] {
            for (n, &count) in self.counts[other.range()].iter().enumerate() {
                for (sum, &weight) in sums.iter_mut().zip(&weights[n..]) {
                    *sum = sum.plus(count.times(weight));
                }
            }
        }
        self.counts[a.range()].copy_from_slice(for_a);
        self.counts[b.range()].copy_from_slice(for_b);
    }

    #[inline(always)]
    fn go_back(&mut self, Problem { sweep, .. }: Problem<'_>, odds: &mut Odds) {
        for layer in sweep.layers.iter().rev() {
            let (mut if_safe, mut if_mine) = (W::default(), W::default());
            for node in layer.nodes.clone() {
                let (span, [safe, mine]) = (self.spans[node], sweep.nodes[node]);
                let first = |next: u32, mines| {
                    (next != 0).then(|| self.spans[next as usize].at(span.least + mines))
                };
                let (safe, mine) = (first(safe, 0), first(mine, 1));
                for (n, at) in span.range().enumerate() {
                    let weight = |first: Option<usize>| {
                        first.map_or(W::default(), |first| self.counts[first + n])
                    };
                    let (count, safe, mine) = (self.counts[at], weight(safe), weight(mine));
                    (if_safe, if_mine) =
                        (if_safe.plus(count.times(safe)), if_mine.plus(count.times(mine)));
                    self.counts[at] = safe.plus(mine);
                }
            }
            odds.frontier.push((layer.cell, if_mine.share(if_safe)));
        }
    }
}
