//! The metrics of boards of any size: modest ones a stack at a time, and large ones in strips.

use super::contour::{OpenOutlines, Tracer};
use crate::{
    board::bitmap::Grid,
    kernel::{
        counts::Planes,
        layer::{Frame, Layer},
        stack::Stack,
        strip::{HALO_ABOVE, ROUNDS, Strip},
    },
    simd::{Level, Simd, dispatch},
};

/// The rounds that every hole in the zeros survives, as it holds a mine's 3 by 3 block.
const QUIET_ROUNDS: usize = 4;
/// The size of strip that stays in the second-level cache.
const STRIP_WORDS: usize = 1 << 14;

/// The work that a run asks for.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Wanted {
    pub mines: bool,
    pub clicks: bool,
    pub islands: bool,
    pub cells: bool,
}

/// A count of 8-connected groups, in a form that adds up over strips.
#[derive(Debug, Default)]
pub(crate) struct GroupCount {
    /// The Euler number, plus the holes that were shrunk away.
    counted: i64,
    /// The other holes.
    outlines: OpenOutlines,
}

impl GroupCount {
    /// The number, once the strips of a whole board have been joined.
    pub(crate) fn total(&self) -> u64 {
        (self.counted + self.outlines.holes()) as u64
    }

    fn clear(&mut self) {
        self.counted = 0;
        self.outlines.clear();
    }

    fn join(&mut self, below: &mut GroupCount) {
        self.counted += below.counted;
        self.outlines.join(&mut below.outlines);
    }
}

/// The metrics of a strip, in a form that adds up from the top of a board to its bottom.
#[derive(Debug, Default)]
pub(crate) struct Metrics {
    pub mines: u64,
    pub lone: u64,
    pub openings: GroupCount,
    pub islands: GroupCount,
    pub cells: [u64; 9],
}

impl Metrics {
    pub(crate) fn clear(&mut self) {
        (self.mines, self.lone, self.cells) = Default::default();
        self.openings.clear();
        self.islands.clear();
    }

    pub(crate) fn footprint(&self) -> usize {
        self.openings.outlines.footprint() + self.islands.outlines.footprint()
    }

    /// Adds the next strip's metrics.
    pub(crate) fn join(&mut self, below: &mut Metrics) {
        self.mines += below.mines;
        self.lone += below.lone;
        self.openings.join(&mut below.openings);
        self.islands.join(&mut below.islands);
        for (total, cells) in self.cells.iter_mut().zip(below.cells) {
            *total += cells;
        }
    }
}

/// The working memory for stacks and strips.
#[derive(Debug, Default)]
pub(crate) struct StackSolver {
    level: Level,
    wanted: Wanted,
    stack: Stack,
    /// For the strips of the stack, and perhaps more.
    results: Vec<Metrics>,
    /// The zeros, the lone cells, a spare for shrinking, and a tally.
    layers: [Layer; 4],
    planes: Planes,
    tracer: Tracer,
}

impl StackSolver {
    pub(crate) fn set_up(&mut self, level: Level, wanted: Wanted) {
        (self.level, self.wanted) = (level, wanted);
    }

    /// Takes a whole board, and gives `done` the metrics of those that are ready, with their tags.
    /// It is fastest if boards of one stride come together.
    #[inline]
    pub(crate) fn push(
        &mut self,
        grid: Grid<'_>,
        tag: usize,
        mut done: impl FnMut(usize, &Metrics),
    ) {
        if !self.stack.has_room_for(grid.shape) {
            self.flush(&mut done);
        }
        if grid.words.len() <= STRIP_WORDS {
            self.stack.push(&Strip::whole(grid), tag);
        } else {
            done(tag, &self.in_strips(grid));
        }
    }

    /// Gives `done` the metrics of all the boards that are waiting.
    pub(crate) fn flush(&mut self, mut done: impl FnMut(usize, &Metrics)) {
        if !self.stack.spans.is_empty() {
            self.solve_stack();
        }
        self.stack
            .spans
            .iter()
            .zip(&self.results)
            .for_each(|(span, metrics)| done(span.tag, metrics));
        self.stack.clear();
    }

    /// Solves a strip at once. No board may be waiting.
    pub(crate) fn strip(&mut self, strip: &Strip<'_>) -> &mut Metrics {
        self.stack.push(strip, 0);
        self.solve_stack();
        self.stack.clear();
        &mut self.results[0]
    }

    fn in_strips(&mut self, grid: Grid<'_>) -> Metrics {
        let whole = Strip::whole(grid);
        let rows = grid.shape.rows;
        let mut total = Metrics::default();
        let step = (STRIP_WORDS / grid.shape.stride()).max(4 * HALO_ABOVE);
        for top in (0..rows).step_by(step) {
            total.join(self.strip(&whole.narrow(top..rows.min(top + step))));
        }
        total
    }

    fn solve_stack(&mut self) {
        let StackSolver { level, wanted, stack, results, layers, planes, tracer } = self;
        let Stack { mines, inside, spans, .. } = &*stack;
        let frame = stack.frame;
        results.resize_with(results.len().max(spans.len()), Metrics::default);
        results[..spans.len()].iter_mut().for_each(Metrics::clear);
        layers.iter_mut().for_each(|layer| layer.fit(frame));
        let [zeros, lone, spare, tally] = layers;

        dispatch!(*level, simd => {
            if wanted.clicks || wanted.islands {
                frame.specialize(#[inline(always)] |frame| {
                    zeros.clear_of(simd, frame, mines, [inside, mines]);
                    lone.clear_of(simd, frame, zeros, [inside, mines]);
                });
            }
            for (span, metrics) in spans.iter().zip(&mut *results) {
                if wanted.mines {
                    metrics.mines = span.count(simd, mines.vectors(frame));
                }
                if wanted.clicks {
                    metrics.lone = span.count(simd, lone.vectors(frame));
                }
            }
            if wanted.cells {
                planes.fit(frame);
                planes.count(simd, frame, mines);
                for (span, metrics) in spans.iter().zip(&mut *results) {
                    metrics.cells = planes.tally(simd, stack, span);
                }
            }
        });

        type Pick = fn(&mut Metrics) -> &mut GroupCount;
        let sets: [(_, _, _, Pick); 2] = [
            (wanted.clicks, zeros, QUIET_ROUNDS, |metrics| &mut metrics.openings),
            (wanted.islands, lone, 0, |metrics| &mut metrics.islands),
        ];
        for (_, set, quiet_rounds, pick) in sets.into_iter().filter(|(wanted, ..)| *wanted) {
            dispatch!(*level, simd => frame.specialize(#[inline(always)] |frame| {
                shrink(simd, frame, [set, spare], tally, quiet_rounds);
            }));
            dispatch!(*level, simd => for (span, metrics) in spans.iter().zip(&mut *results) {
                let (groups, mut counted) = (pick(metrics), simd.splat(0));
                for i in span.vectors() {
                    counted = counted.add32(span.load(simd, tally.vectors(frame), i).sum_bytes32());
                }
                groups.counted = i64::from(counted.sum32()) - 64 * span.words.len() as i64;
                frame.specialize(#[inline(always)] |frame| tracer.trace(simd, frame, set, span, &mut groups.outlines));
            });
        }
    }
}

/// Shrinks a set, and tallies its Euler number plus the holes that vanish.
#[inline(always)]
fn shrink(
    simd: impl Simd,
    frame: Frame,
    [mut set, mut spare]: [&mut Layer; 2],
    tally: &mut Layer,
    quiet_rounds: usize,
) {
    const TILE: usize = 128;
    const { assert!(ROUNDS.is_multiple_of(2), "the last round writes to `set`") };
    // All rounds visit a tile while it is in the cache, each a little over a row behind the last.
    let lag = frame.stride / 8 + 2;
    for tile in (0..frame.vectors + ROUNDS * lag).step_by(TILE) {
        for round in 0..ROUNDS {
            let vectors =
                tile.saturating_sub(round * lag)..(tile + TILE).saturating_sub(round * lag);
            match (round, round < quiet_rounds) {
                (0, true) => spare.shrink::<true, false>(simd, frame, set, vectors, tally),
                (0, false) => spare.shrink::<true, true>(simd, frame, set, vectors, tally),
                (_, true) => spare.shrink::<false, false>(simd, frame, set, vectors, tally),
                (_, false) => spare.shrink::<false, true>(simd, frame, set, vectors, tally),
            }
            std::mem::swap(&mut set, &mut spare);
        }
    }
}
