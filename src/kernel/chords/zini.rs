//! ZiNi: clicks with flags and chords, by the heuristics that `docs/metrics.md` defines.
//!
//! The plain version works out every cell's premium anew for each move. Here the premiums are a
//! byte each, in scan order, and a move adjusts the few that it changes. A cell that is no
//! candidate carries a large penalty instead of a flag, so the best move is the maximum of the
//! array, which [`Maxima`] finds. What a chord meets is as good as random, so it doesn't branch
//! on each neighbour: it takes the bytes of a line as one number, and adds whole lines of changes.

use super::maxima::Maxima;
use crate::{
    bitmap::{Cell, Grid, Shape},
    bits::set_bits,
    simd::{Backend, Simd, dispatch},
};

pub(crate) const MAX_CELLS: u64 = 1 << 20;

// The flags of a cell. `CLOSED` is cleared when a safe cell opens and when a mine is flagged.
const WALL: u8 = 0;
const MINE: u8 = 1;
const ZERO: u8 = 2;
const BORDER: u8 = 4;
const LONE: u8 = 8;
const CLOSED: u8 = 16;

/// The stored value of a premium of 0. Premiums stay within 16 of it, and penalties are larger.
const EVEN: u8 = 128;
const NEVER: u8 = 64;
/// The human heuristic's penalty for a closed cell.
const UNSEEN: u8 = 32;

const UNLABELLED: u32 = u32::MAX;

/// Cells in three lines of three, a byte each.
type Patch = [u64; 3];
const BLOCK: Patch = [0x01_01_01; 3];
const CENTRE: Patch = [0, 0x01_00, 0];

#[derive(Debug, Clone, Copy, Default)]
struct Order {
    by_rows: bool,
    flip_rows: bool,
    flip_cols: bool,
}

/// A game in progress. Cells lie in scan order, inside a wall.
#[derive(Debug, Default)]
pub(crate) struct Zini {
    /// The distance from a cell to the same place in the next line.
    line: usize,
    cells: Vec<u8>,
    premiums: Vec<u8>,
    maxima: Maxima,
    chords: Vec<usize>,
    /// For a zero, its opening, from 1.
    labels: Vec<u32>,
    /// The zeros and border cells of each opening in turn, and where each opening starts.
    members: Vec<u32>,
    /// The zeros that a flood has found.
    queue: Vec<u32>,
    starts: Vec<usize>,
    /// Closed openings and closed lone cells: the 3BV that is left.
    remaining: u64,
    unseen: u8,
    padded: Vec<u8>,
    sums: Vec<u8>,
}

impl Zini {
    pub(crate) fn greedy(&mut self, backend: Backend, mines: Grid<'_>) -> u64 {
        self.greedy_in(backend, mines, Order::default())
    }

    pub(crate) fn eight_way(&mut self, backend: Backend, mines: Grid<'_>) -> u64 {
        let order =
            |n: u8| Order { by_rows: n & 1 != 0, flip_rows: n & 2 != 0, flip_cols: n & 4 != 0 };
        (0..8).map(|n| self.greedy_in(backend, mines, order(n))).fold(u64::MAX, u64::min)
    }

    pub(crate) fn human(&mut self, backend: Backend, mines: Grid<'_>) -> u64 {
        self.set_up(backend, mines, Order::default(), UNSEEN);
        let openings = self.starts.len() as u32 - 1;
        (1..=openings).for_each(|label| self.open_opening(label));
        let (mut clicks, mut next_lone) = (u64::from(openings), 0);
        loop {
            clicks += self.chord_while_it_pays(backend);
            if self.remaining == 0 {
                return clicks;
            }
            while self.cells[next_lone] != LONE | CLOSED {
                next_lone += 1;
            }
            self.open(next_lone, CENTRE);
            clicks += 1;
        }
    }

    /// The cells that the last call of [`Zini::greedy`] chorded, in order.
    pub(crate) fn chords(&self) -> Vec<Cell> {
        self.chords
            .iter()
            .map(|place| ((place - 2) % self.line, (place - 2) / self.line - 2))
            .collect()
    }

    fn greedy_in(&mut self, backend: Backend, mines: Grid<'_>, order: Order) -> u64 {
        self.set_up(backend, mines, order, 0);
        self.chord_while_it_pays(backend) + self.remaining
    }

    fn set_up(&mut self, backend: Backend, mines: Grid<'_>, order: Order, unseen: u8) {
        let Shape { rows, cols } = mines.shape;
        let (lines, along) = if order.by_rows { (rows, cols) } else { (cols, rows) };
        (self.line, self.unseen) = (along + 2, unseen);
        // A move changes premiums up to two lines away, a word at a time.
        let len = ((lines + 4) * self.line + 8).next_multiple_of(64);
        self.maxima.set_up(len);
        self.chords.clear();
        self.cells.clear();
        self.cells.resize(len, WALL);
        for line in 2..lines + 2 {
            self.cells[line * self.line + 2..][..along].fill(LONE | CLOSED);
        }
        mines.ones().for_each(|(row, col)| {
            let row = if order.flip_rows { rows - row } else { row + 1 };
            let col = if order.flip_cols { cols - col } else { col + 1 };
            let (line, place) = if order.by_rows { (row, col) } else { (col, row) };
            self.cells[(line + 1) * self.line + place + 1] = MINE | CLOSED;
        });
        dispatch!(backend, simd => {
            self.classify(simd);
            self.find_openings(simd);
        });
    }

    /// Tells zeros and border cells from lone ones, and sets the premiums but for the openings.
    #[inline(always)]
    fn classify(&mut self, simd: impl Simd) {
        self.premiums.resize(self.cells.len(), 0);
        self.sums.resize(self.cells.len(), 0);
        sum_around(simd, &self.cells, self.line, MINE, &mut self.padded, &mut self.premiums);
        for (cell, &mines) in self.cells.iter_mut().zip(&self.premiums) {
            *cell = if *cell & LONE != 0 && mines == 0 { ZERO | CLOSED } else { *cell };
        }
        sum_around(simd, &self.cells, self.line, ZERO, &mut self.padded, &mut self.sums);
        for (cell, &zeros) in self.cells.iter_mut().zip(&self.sums) {
            *cell = if *cell & LONE != 0 && zeros != 0 { BORDER | CLOSED } else { *cell };
        }
        sum_around(simd, &self.cells, self.line, LONE, &mut self.padded, &mut self.sums);
        let base = EVEN - 1 - self.unseen;
        for ((mines, &cell), &lone) in self.premiums.iter_mut().zip(&self.cells).zip(&self.sums) {
            let base = if cell & (LONE | BORDER) == 0 { EVEN - NEVER } else { base };
            *mines = base + lone / LONE - *mines - u8::from(cell & BORDER != 0);
        }
    }

    /// Lists each opening's cells, and credits each border cell with each opening that it touches.
    #[inline(always)]
    fn find_openings(&mut self, simd: impl Simd) {
        self.labels.clear();
        self.labels
            .extend(self.cells.iter().map(|&cell| if cell & ZERO != 0 { UNLABELLED } else { 0 }));
        // No cell touches more than four openings, and the flood writes a little past its lists.
        self.members.resize(self.members.len().max(4 * self.cells.len() + 8), 0);
        self.queue.resize(self.queue.len().max(self.cells.len() + 8), 0);
        self.starts.clear();
        self.starts.push(0);
        let (mut end, mut lone) = (0, 0);
        for block in 0..self.cells.len() / 64 {
            let cells = simd.load(&self.cells.as_chunks::<64>().0[block]);
            lone += cells.equal_bytes(simd.splat_byte(LONE | CLOSED)).count_ones();
            for seed in set_bits(cells.equal_bytes(simd.splat_byte(ZERO | CLOSED)))
                .map(|bit| 64 * block + bit)
            {
                if self.labels[seed] == UNLABELLED {
                    end = self.flood(seed, end);
                    self.starts.push(end);
                }
            }
        }
        let premiums = &mut self.premiums[..];
        self.members[..end].iter().for_each(|&member| premiums[member as usize] += 1);
        self.remaining = u64::from(lone) + self.starts.len() as u64 - 1;
    }

    /// Lists the opening of `seed` in `members` from `start`, and returns where the list ends.
    #[inline(always)]
    fn flood(&mut self, seed: usize, start: usize) -> usize {
        let labels = &mut self.labels[..];
        let members = &mut self.members[..];
        let queue = &mut self.queue[..];
        let (line, label) = (self.line, self.starts.len() as u32);
        (labels[seed], members[start], queue[0]) = (label, seed as u32, seed as u32);
        let (mut next, mut zeros, mut end) = (0, 1, start + 1);
        while next < zeros {
            let corner = queue[next] as usize - line - 1;
            let new_members = &mut members[end..end + 8];
            let new_zeros = &mut queue[zeros..zeros + 8];
            let (mut member_count, mut zero_count) = (0, 0);
            for (first, step) in [(corner, 1), (corner + line, 2), (corner + 2 * line, 1)] {
                let labels = &mut labels[first..first + 3];
                for n in (0..3).step_by(step) {
                    let old = std::mem::replace(&mut labels[n], label);
                    (new_members[member_count], new_zeros[zero_count]) =
                        ((first + n) as u32, (first + n) as u32);
                    member_count += usize::from(old != label);
                    zero_count += usize::from(old == UNLABELLED);
                }
            }
            (next, zeros, end) = (next + 1, zeros + zero_count, end + member_count);
        }
        end
    }

    /// Plays the best chord until none has a premium of 0 or more, and returns the clicks spent.
    fn chord_while_it_pays(&mut self, backend: Backend) -> u64 {
        let mut clicks = 0;
        dispatch!(backend, simd => {
            while self.remaining > 0
                && let Some(cell) = self.maxima.find(simd, &self.premiums, EVEN)
            {
                self.chords.push(cell);
                let click = u64::from(self.cells[cell] & CLOSED != 0);
                clicks += click + self.open(cell, BLOCK) + 1;
            }
        });
        clicks
    }

    /// Opens the safe cells of a patch around `centre`, and flags its mines. Returns the new flags.
    #[inline(always)]
    fn open(&mut self, centre: usize, patch: Patch) -> u64 {
        let (line, corner) = (self.line, centre - self.line - 1);
        let mut flags = 0;
        let mut lone_cells = 0;
        let mut zeros = 0;
        let mut changes = [0u64; 5];
        for (n, chosen) in patch.into_iter().enumerate() {
            let cells = word_at(&mut self.cells, corner + n * line);
            let before = u64::from_le_bytes(*cells);
            let closed = |kind: u8| before >> CLOSED.ilog2() & before >> kind.ilog2() & chosen;
            let mines = closed(MINE);
            let lone = closed(LONE);
            let borders = closed(BORDER);
            *cells = (before ^ (mines | lone | borders) << CLOSED.ilog2()).to_le_bytes();
            (flags, lone_cells, zeros) =
                (flags + mines, lone_cells + lone, zeros | closed(ZERO) << n);

            // A flag adds 1 to its neighbours, and a lone cell takes 1. Bytes may borrow from each
            // other here, but no longer once they are added to premiums.
            let gain = mines.wrapping_sub(lone);
            for change in &mut changes[n..n + 3] {
                *change = change.wrapping_add(gain.wrapping_mul(0x01_01_01));
            }
            let own = borders + (borders | lone) * u64::from(self.unseen);
            changes[n + 1] = changes[n + 1].wrapping_add(own.wrapping_sub(gain) << 8);
        }
        for (n, change) in changes.into_iter().enumerate() {
            let premiums = word_at(&mut self.premiums, corner - line - 1 + n * line);
            *premiums = u64::from_le_bytes(*premiums).wrapping_add(change).to_le_bytes();
        }
        let starts = (0..5).map(|n| corner - line - 1 + n * line);
        self.maxima.note_changes(starts.flat_map(|start| [start, start + 4]));
        let sum_of_bytes = |bytes: u64| (bytes * 0x01_01_01) >> 16 & 0xff;
        self.remaining -= sum_of_bytes(lone_cells);
        for zero in set_bits(zeros).map(|bit| corner + bit % 8 * line + bit / 8) {
            if self.cells[zero] & CLOSED != 0 {
                self.open_opening(self.labels[zero]);
            }
        }
        sum_of_bytes(flags)
    }

    fn open_opening(&mut self, label: u32) {
        let start = self.starts[label as usize - 1];
        let end = self.starts[label as usize];
        let (cells, regained) = (&mut self.cells[..], 1 + self.unseen);
        let premiums = &mut self.premiums[..cells.len()];
        for member in self.members[start..end].iter().map(|&member| member as usize) {
            // A border cell loses this opening, and regains the click to open it if it was closed.
            let cell = cells[member];
            premiums[member] =
                premiums[member] - 1 + ((cell / CLOSED) & (cell / BORDER)) * regained;
            cells[member] = cell & !CLOSED;
        }
        self.maxima.note_changes(self.members[start..end].iter().map(|&member| member as usize));
        self.remaining -= 1;
    }
}

#[inline(always)]
fn word_at(bytes: &mut [u8], at: usize) -> &mut [u8; 8] {
    &mut bytes[at..at + 8].as_chunks_mut().0[0]
}

/// For each cell, the sum of `neighbour & kind` over its neighbours.
#[inline(always)]
fn sum_around(
    simd: impl Simd,
    cells: &[u8],
    line: usize,
    kind: u8,
    padded: &mut Vec<u8>,
    sums: &mut [u8],
) {
    padded.clear();
    padded.resize(cells.len() + 2 * line + 2, WALL);
    padded[line + 1..][..cells.len()].copy_from_slice(cells);
    for (block, sums) in sums.as_chunks_mut::<64>().0.iter_mut().enumerate() {
        let mut sum = simd.splat(0);
        for near in [0, 1, 2, line, line + 2, 2 * line, 2 * line + 1, 2 * line + 2] {
            let cells = simd.load(&padded[64 * block + near..][..64].as_chunks::<64>().0[0]);
            sum = sum.add32(cells & simd.splat_byte(kind));
        }
        *sums = sum.get();
    }
}
