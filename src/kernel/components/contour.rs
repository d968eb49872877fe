//! Counts the groups that erosion has left, by following their outlines.
//!
//! The plain way is a flood fill, which visits every cell. Union-find over runs of cells visits
//! every run, and chases pointers at each. This visits only the places where an outline turns
//! back, and does a fixed, branch-free amount of work there, so no maze can slow it down.
//!
//! **Outlines.** Each group has one closed outline around it, and one more around each of its
//! holes. The Euler number, groups less holes, can be read off the turns. So
//! `groups = (outlines + euler) / 2`, and it remains to count closed curves.
//!
//! **Strands.** Sweep a line down the bitmap. Outlines cross it at the *edges* of a row, where a
//! run of cells starts or ends. Above the line, each such strand leads to exactly one other: its
//! *partner*. From one row to the next most strands just shift sideways and keep their order.
//! Only two things change the picture:
//!
//! ```text
//!   a cap  ╭──╮  two new strands, partners of each other
//!   a cup  ╰──╯  two adjacent strands end; if they were partners, an outline has closed,
//!                and otherwise their partners become partners
//! ```
//!
//! **Turns.** Where two rows differ, an outline runs horizontally. It is a cap if both of its ends
//! go down, and a cup if both go up. An addition carries the direction of the left end along the
//! stretch to its right end, so a few operations find all the turns of a word, and a popcount of
//! the edges to the left tells which strands a turn concerns.
//!
//! **The queue.** The strands' names wait in a queue, in reading order. Those of the upper row
//! leave at the front and join the back as those of the lower row, a vector at a time, less the
//! cups and plus the caps. Nothing marks the end of a row, so nothing branches on it.
//!
//! **Bands.** A band of rows leaves [`OpenOutlines`]: which strand on its top or bottom row leads
//! to which. To join it to the bands above is to apply one cup for each pair that they leave
//! open.

use std::{hint::select_unpredictable as select, ops::Range};

use super::layer::{Layer, View};
use crate::simd::{Backend, Simd, Vector, dispatch};

/// Words whose turns are found before any is followed; sized for the first-level cache.
const BLOCK: usize = 256;

/// Strands that move from the front of the queue to its back in one copy.
const STRIDE: usize = 16;

/// What a band of rows leaves unresolved.
#[derive(Debug, Default)]
pub(crate) struct OpenOutlines {
    /// Closed outlines plus the Euler number: twice the groups, once all bands are summed.
    doubled: i64,
    /// How many strands cross the top row. They come first in `partners`, then the bottom row's.
    top: u32,
    partners: Vec<u32>,
    /// The strands of the bottom row that lead to each other, by their places in that row.
    pairs: Vec<[u32; 2]>,
    /// The others, which lead to the top row, by their places in `partners`.
    through: Vec<u32>,
}

impl OpenOutlines {
    /// The number of groups, once no strand is left open.
    pub(crate) fn groups(&self) -> u64 {
        debug_assert!(self.pairs.is_empty());
        self.doubled.cast_unsigned() / 2
    }

    pub(crate) fn footprint(&self) -> usize {
        4 * (self.partners.capacity() + 2 * self.pairs.capacity() + self.through.capacity())
    }

    pub(crate) fn clear(&mut self) {
        self.doubled = 0;
        self.pairs.clear();
        self.through.clear();
    }

    /// Extends these outlines, which start at the top of the bitmap, by the next band's.
    pub(crate) fn join(&mut self, below: &mut OpenOutlines) {
        self.doubled += below.doubled;
        for &[a, b] in &self.pairs {
            self.doubled += i64::from(tie(&mut below.partners, a, b));
        }
        std::mem::swap(&mut self.pairs, &mut below.pairs);
        // The strands that went through now come back to the bottom row.
        let pair = |&a: &u32| [a, below.partners[a as usize]].map(|strand| strand - below.top);
        self.pairs.extend(below.through.iter().map(pair).filter(|[a, b]| a < b));
    }

    /// Sorts out the bottom row's strands. Joins go in order, so they leave this to each band.
    fn sift(&mut self) {
        let top = self.top;
        let bottom = &self.partners[self.top as usize..];
        let mut pairs = 0;
        self.pairs.resize(bottom.len() / 2 + 1, [0; 2]);
        for (a, &b) in (0..).zip(bottom) {
            // Each pair is met twice, and a branch on which time it is would be hard to predict.
            self.pairs[pairs] = [a, b.wrapping_sub(top)];
            pairs += usize::from(top + a < b);
            if b < top {
                self.through.push(top + a);
            }
        }
        self.pairs.truncate(pairs);
    }
}

/// For each byte, the places of its set bits, from the lowest up.
static SET_BITS: [[u8; 8]; 256] = {
    let (mut table, mut i) = ([[0; 8]; 256], 0);
    while i < 8 * 256 {
        let (byte, bit) = (i / 8, i % 8);
        table[byte][(byte & ((1 << bit) - 1)).count_ones() as usize] = bit as u8;
        i += 1;
    }
    table
};

/// Twice the place in the queue where it happens, plus one for a cup.
type Turn = u32;

/// The turns of a block, each marked just past the right end of its horizontal stretch.
#[derive(Debug)]
#[repr(align(64))]
struct Turns {
    all: [u64; BLOCK],
    cups: [u64; BLOCK],
    /// The edges of the upper row.
    edges: [u64; BLOCK],
    /// For each word, the place in the queue of the first of its edges.
    first_edges: [u64; BLOCK],
    /// The words that have any turn.
    words: [u8; BLOCK + 8],
    /// In reading order.
    list: [Turn; 64 * BLOCK],
}

impl Default for Turns {
    fn default() -> Turns {
        Turns {
            all: [0; _],
            cups: [0; _],
            edges: [0; _],
            first_edges: [0; _],
            words: [0; _],
            list: [0; _],
        }
    }
}

impl Turns {
    /// Finds the turns between two rows in up to a block of their vectors, and moves `next_edge` past the
    /// edges there. Only the vectors with a turn are kept. Returns how many those are.
    #[inline(always)]
    fn find<S: Simd>(
        &mut self,
        simd: S,
        rows: [View<'_, S>; 2],
        vectors: &mut Range<usize>,
        carry: &mut bool,
        next_edge: &mut usize,
    ) -> usize {
        let all = self.all.as_chunks_mut().0;
        let cups = self.cups.as_chunks_mut().0;
        let edges = self.edges.as_chunks_mut().0;
        let first_edges = self.first_edges.as_chunks_mut::<8>().0;
        let (mut kept, mut seen, mut edge) = (0, 0, *next_edge as u64);
        while seen < BLOCK / 8
            && let Some(i) = vectors.next()
        {
            let (upper, lower) = (rows[0].window(i), rows[1].window(i));
            // Erosion leaves most vectors blank, and those have neither turns nor edges.
            if ((upper | lower).centre | (upper | lower).left_of_first()).is_zero() {
                continue;
            }
            let upper_left = upper.left();
            let lower_left = lower.left();
            let upper = upper.centre;
            let lower = lower.centre;
            // A roof has cells only below it. Its end goes up if the upper row has a cell there,
            // even a diagonal one: that is what makes groups 8-connected. A floor is the reverse.
            let (roof, floor) = (lower & !upper, upper & !lower);
            let after_roof = lower_left & !upper_left;
            let after_floor = upper_left & !lower_left;
            // Adding a stretch's first bit to it clears it, and sets the bit past its end.
            let left_up = roof.add64(roof & upper_left);
            let left_down = floor.add64(floor & lower_left);
            let changes = (upper ^ upper_left) | (lower ^ lower_left);
            let carries = carries(simd, roof & !left_up | floor & !left_down, changes, carry);
            let left_up = left_up.add64(carries & after_roof);
            let left_down = left_down.add64(carries & after_floor);
            let roof_turns = after_roof & !roof & !(left_up ^ upper);
            let floor_turns = after_floor & !floor & !(left_down ^ lower);
            let turns = (roof_turns | floor_turns) & rows[0].inside(i);
            let out = kept % (BLOCK / 8);
            all[out] = turns.get();
            cups[out] = (roof_turns & upper | floor_turns & !lower).get();
            edges[out] = ((upper ^ upper_left) & rows[0].inside(i)).get();
            first_edges[out][0] = edge;
            for word in edges[out] {
                edge += u64::from(u64::count_ones(word));
            }
            kept += usize::from(!turns.is_zero());
            seen += 1;
        }
        *next_edge = edge as usize;
        kept
    }

    /// Lists the turns in the first so many vectors.
    #[inline(always)]
    fn list(&mut self, vectors: usize) -> &mut [Turn] {
        let mut words = 0;
        for vector in 0..vectors.min(BLOCK / 8) {
            let (mut edge, mut have_turns) = (self.first_edges[8 * vector], 0u8);
            for i in 0..8 {
                let word = 8 * vector + i;
                self.first_edges[word] = edge;
                edge += u64::from(self.edges[word].count_ones());
                have_turns |= u8::from(self.all[word] != 0) << i;
            }
            // A vector's words are listed by one store. On Zen 5, a store for each holds up the next load.
            let places = u64::from_le_bytes(SET_BITS[usize::from(have_turns)]);
            let listed = places + u64::from_le_bytes([8 * vector as u8; 8]);
            self.words[words % BLOCK..][..8].copy_from_slice(&listed.to_le_bytes());
            words += have_turns.count_ones() as usize;
        }

        // One loop over all turns, as the end of a loop for each word would be mispredicted.
        let word = |listed: usize| usize::from(self.words[listed % BLOCK]);
        let mut turns = 0;
        let mut listed = 0;
        let mut pending = self.all[word(0)];
        while listed < words {
            let here = word(listed);
            let bit = pending.trailing_zeros() % 64;
            let rest = pending & (pending - 1);
            let cup = self.cups[here] >> bit & 1;
            let edges_before = u64::from((self.edges[here] & ((1 << bit) - 1)).count_ones());
            self.list[turns % (64 * BLOCK)] =
                (2 * (self.first_edges[here] + edges_before) - cup) as Turn;
            turns += 1;
            pending = select(rest == 0, self.all[word(listed + 1)], rest);
            listed += usize::from(rest == 0);
        }
        &mut self.list[..turns]
    }
}

/// The sweep's working memory.
#[derive(Debug, Default)]
pub(super) struct Tracer {
    turns: Box<Turns>,
    queue: Vec<u32>,
    front: usize,
    back: usize,
    /// The place in the queue of the first edge past the turns that were listed.
    swept: usize,
    /// By name. Names are handed out in order, and never reused within a band.
    partners: Vec<u32>,
    names: usize,
    /// The two strands that end in each cup of a block.
    cups: Vec<[u32; 2]>,
}

impl Tracer {
    /// Sweeps some rows of a set, from the row above them.
    pub(super) fn trace(
        &mut self,
        backend: Backend,
        set: &Layer,
        rows: Range<usize>,
        outlines: &mut OpenOutlines,
    ) {
        // The last outlines close in the blank row below a board.
        let rows = rows.start..rows.end + usize::from(rows.end == set.shape().rows);
        dispatch!(backend, simd => {
            let (upper, lower) = (set.view(simd, rows.clone(), -1), set.view(simd, rows, 0));
            self.start(&upper.words()[..set.shape().stride()], outlines);
            let (mut vectors, mut carry) = (0..upper.vectors(), false);
            while !vectors.is_empty() {
                let kept = self.turns.find(simd, [upper, lower], &mut vectors, &mut carry, &mut self.swept);
                outlines.doubled += self.follow_turns(kept);
            }
            self.advance(self.swept);
            self.finish(outlines);
        });
    }

    /// Ties each edge of the top row to an anchor: a strand that is never in the queue.
    #[inline(always)]
    fn start(&mut self, row: &[u64], outlines: &mut OpenOutlines) {
        let (mut top, mut before) = (0, 0);
        for &word in row {
            top += (word ^ (word << 1 | before >> 63)).count_ones();
            before = word;
        }
        outlines.clear();
        outlines.top = top;
        (self.front, self.swept) = (0, 0);
        (self.back, self.names) = (top as usize, 2 * top as usize);
        grow(&mut self.queue, self.back + STRIDE);
        grow(&mut self.partners, self.names);
        for anchor in 0..top {
            self.queue[anchor as usize] = top + anchor;
            self.partners[anchor as usize] = top + anchor;
            self.partners[(top + anchor) as usize] = anchor;
        }
    }

    /// Applies the turns that were found in so many vectors, and returns their share of the closed
    /// outlines plus the Euler number.
    #[inline(always)]
    fn follow_turns(&mut self, vectors: usize) -> i64 {
        let turns = self.turns.list(vectors);
        grow(&mut self.queue, self.back + 64 * (BLOCK + 1) + STRIDE);
        grow(&mut self.cups, turns.len());
        let (queue, cups) = (&mut self.queue[..], &mut self.cups[..]);
        let mut front = self.front;
        let mut back = self.back;
        let mut name = self.names as u32;
        let mut cup_count = 0;
        for &turn in &*turns {
            let (at, cup) = (turn as usize / 2, turn as usize % 2);
            back = requeue(queue, front, at, back);
            // Both kinds of turn do all the work of either, and keep what applies.
            queue[back..back + 2].copy_from_slice(&[name, name + 1]);
            cups[cup_count].copy_from_slice(&queue[at..at + 2]);
            cup_count += cup;
            (front, back) = (at + 2 * cup, back + 2 - 2 * cup);
            name += 2 - 2 * cup as u32;
        }

        // Names come in pairs, so a new one's partner differs from it in the last bit.
        self.partners.truncate(self.names);
        self.partners.extend((self.names as u32..name).map(|name| name ^ 1));
        let (partners, mut closed) = (&mut self.partners[..], 0);
        for &[a, b] in &cups[..cup_count] {
            closed += i64::from(tie(partners, a, b));
        }
        // A run starts at an even place, so a turn at an odd one splits a run or merges two. The
        // Euler number is births less merges, which is all caps less all odd turns.
        let odd_turns: u32 = turns.iter().map(|turn| turn / 2 % 2).sum();
        let doubled = closed + (turns.len() - cup_count) as i64 - i64::from(odd_turns);
        (self.front, self.back, self.names) = (front, back, name as usize);
        // The last edge stays: it may be the left end of a cup that ends in the next block.
        self.advance(front.max(self.swept.saturating_sub(1)));
        doubled
    }

    /// Moves the front of the queue to `front`.
    #[inline(always)]
    fn advance(&mut self, front: usize) {
        (self.front, self.back) = (front, requeue(&mut self.queue, self.front, front, self.back));
        // Slide the queue home before it leaves the cache, but not so often that wide rows suffer.
        if front > 4096.max(4 * (self.back - front)) {
            let by = front & !1; // Places keep their parity.
            self.queue.copy_within(by..self.back, 0);
            (self.front, self.back, self.swept) = (front - by, self.back - by, self.swept - by);
        }
    }

    /// Renames the strands that are still open by their places on the top and bottom rows.
    #[inline(always)]
    fn finish(&mut self, outlines: &mut OpenOutlines) {
        let top = outlines.top;
        let bottom = &self.queue[self.front..self.back];
        outlines.partners.clear();
        if top == 0 && bottom.is_empty() {
            return;
        }
        let open = || (0..top).chain(bottom.iter().copied());
        outlines.partners.extend(open().map(|name| self.partners[name as usize]));
        for (place, name) in open().enumerate() {
            self.partners[name as usize] = place as u32;
        }
        for partner in &mut outlines.partners {
            *partner = self.partners[*partner as usize];
        }
        outlines.sift();
    }
}

/// Applies a cup to two strands, and tells whether it closes an outline.
#[inline(always)]
fn tie(partners: &mut [u32], a: u32, b: u32) -> bool {
    let (x, y) = (partners[a as usize], partners[b as usize]);
    partners[x as usize] = y;
    partners[y as usize] = x;
    x == b
}

/// The carry into each word, given the bits that the additions `cleared`.
///
/// That is one more addition, with a bit for each byte: a word whose top bit was cleared starts a
/// carry, and it passes through the bytes in which neither row `changes`.
#[inline(always)]
fn carries<S: Simd>(
    simd: S,
    cleared: Vector<S>,
    changes: Vector<S>,
    carry: &mut bool,
) -> Vector<S> {
    let starts = cleared.shr64(63).equal_bytes(simd.splat_byte(1));
    let unchanged = changes.equal_bytes(simd.splat(0));
    let (sum, passed_all) = unchanged.overflowing_add(starts << 8 | u64::from(*carry));
    *carry = passed_all | (starts >> 56 != 0);
    simd.spread(sum ^ unchanged) & simd.load(&[1u64; 8])
}

/// Moves the strands at `front..end` to the back of the queue, and returns the new back.
#[inline(always)]
fn requeue(queue: &mut [u32], mut front: usize, end: usize, mut back: usize) -> usize {
    // A queue shorter than the move goes round more than once.
    let step = (back - front).min(STRIDE);
    let new_back = back + (end - front);
    loop {
        queue.copy_within(front..front + STRIDE, back);
        (front, back) = (front + step, back + step);
        if front >= end {
            return new_back;
        }
    }
}

#[inline(always)]
fn grow<T: Clone + Default>(items: &mut Vec<T>, len: usize) {
    if items.len() < len {
        items.resize(len, T::default());
    }
}
