//! Neighbour counts as bytes, ready to be written.
//!
//! The plain way adds up eight cells for each cell. Here each bit of a word of mines is spread to a
//! byte, once as it is and once shifted each way. The three add up to the mines among each cell and
//! its two neighbours in the row. Going down the board, each such sum serves three rows of counts.

use std::ops::Range;

use super::lanes::{LANES, Lanes};
use crate::{
    bitmap::{Grid, Shape},
    simd::{Backend, Block, Simd, Vector, dispatch},
};

/// How many bytes past the end of their output the functions here may overwrite.
pub(crate) const OVERRUN: usize = 64;

/// The rows of a wide board that are written together, a word of each at a time.
const BLOCK_ROWS: usize = 16;

/// How counts become bytes.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Spelling {
    /// The byte for a count of zero, which the others follow.
    pub zero: u8,
    /// The byte for a mine, if not its count.
    pub mine: Option<u8>,
    /// The byte after each row.
    pub end: Option<u8>,
}

/// Adds a byte for each cell of a board: its count, even if it is a mine.
pub(crate) fn append_counts(backend: Backend, board: Grid<'_>, out: &mut Vec<u8>) {
    let (start, cells) = (out.len(), board.shape.cells() as usize);
    out.resize(start + cells + OVERRUN, 0);
    let spelling = Spelling { zero: 0, mine: None, end: None };
    dispatch!(backend, simd => spelling.write_rows(simd, board, 0..board.shape.rows, &mut out[start..]));
    out.truncate(start + cells);
}

impl Spelling {
    #[inline(always)]
    pub(crate) fn pitch(self, cols: usize) -> usize {
        cols + usize::from(self.end.is_some())
    }

    #[inline(always)]
    pub(crate) fn write_lane(
        self,
        simd: impl Simd,
        group: &ShiftedLanes,
        lane: usize,
        Shape { rows, cols }: Shape,
        mut out: &mut [u8],
    ) {
        let word = |[left, centre, right]: &[Lanes; 3]| {
            [
                left.0[lane % LANES].into(),
                centre.0[lane % LANES].into(),
                right.0[lane % LANES].into(),
            ]
        };
        let mut column = Column::new(simd, self, [0; 3], word(&group.0[0]));
        for below in &group.0[1..=rows] {
            // Where a vector is several registers, those that are not stored are not computed.
            out[..32].copy_from_slice(&column.next(word(below))[..32]);
            out[cols] = self.end.unwrap_or(0);
            out = &mut out[self.pitch(cols)..];
        }
    }

    #[inline(always)]
    pub(crate) fn write_rows(
        self,
        simd: impl Simd,
        mines: Grid<'_>,
        rows: Range<usize>,
        out: &mut [u8],
    ) {
        let (cols, stride) = (mines.shape.cols, mines.shape.stride());
        let pitch = self.pitch(cols);
        // Rows end in a clear bit, so the words before and after may be those of other rows.
        let at = |place: usize| mines.words.get(place).copied().unwrap_or(0);
        let word = |place: usize| {
            let (before, word, after) =
                (at(place.wrapping_sub(1)), at(place), at(place.wrapping_add(1)));
            [word << 1 | before >> 63, word, word >> 1 | after << 63]
        };
        for top in rows.clone().step_by(BLOCK_ROWS) {
            let block = top..rows.end.min(top + BLOCK_ROWS);
            // The last word runs over into the next row, so it is written first.
            for k in (0..cols.div_ceil(64)).rev() {
                let above = word((top * stride + k).wrapping_sub(stride));
                let mut column = Column::new(simd, self, above, word(top * stride + k));
                for row in block.clone() {
                    let counts = column.next(word((row + 1) * stride + k));
                    out[(row - rows.start) * pitch + 64 * k..][..64].copy_from_slice(&counts);
                }
            }
            if let Some(end) = self.end {
                block.for_each(|row| out[(row - rows.start) * pitch + cols] = end);
            }
        }
    }
}

/// The [`Shifts`] of each row of a group of small boards, and of a blank row below them.
#[derive(Debug, Default)]
pub(crate) struct ShiftedLanes(Vec<[Lanes; 3]>);

impl ShiftedLanes {
    #[inline(always)]
    pub(crate) fn fill(&mut self, simd: impl Simd, mines: &[Lanes]) {
        self.0.resize(mines.len() + 1, Default::default());
        self.0[mines.len()] = Default::default();
        for (shifts, row) in self.0.iter_mut().zip(mines) {
            let mines = simd.load(&row.0);
            *shifts = [Lanes(mines.shl32(1).get()), *row, Lanes(mines.shr32(1).get())];
        }
    }
}

/// A word of mines three times: shifted one column to the left, unshifted, and shifted one to the right.
type Shifts = [u64; 3];

/// One word of each row, on the way down a board. A mine is -1 in these vectors, as a mask is.
struct Column<S: Simd> {
    simd: S,
    zero: Vector<S>,
    /// The mask that is cleared from a mine's count, and the value that is then added to it.
    cleared: Vector<S>,
    added: Vector<S>,
    /// The sums of three across, in the row above and in this one.
    sums: [Vector<S>; 2],
    mines: Vector<S>,
}

impl<S: Simd> Column<S> {
    #[inline(always)]
    fn new(simd: S, spelling: Spelling, above: Shifts, here: Shifts) -> Column<S> {
        let (above, _) = spread(simd, above);
        let (here, mines) = spread(simd, here);
        // With no mark, a mine only has to take itself off its count.
        let (cleared, added) = spelling.mine.map_or((0, !0), |mark| (!0, mark));
        let (cleared, added) = (simd.splat_byte(cleared), simd.splat_byte(added));
        Column {
            simd,
            zero: simd.splat_byte(spelling.zero),
            cleared,
            added,
            sums: [above, here],
            mines,
        }
    }

    /// Returns this row's bytes, and moves to the row `below`.
    #[inline(always)]
    fn next(&mut self, below: Shifts) -> Block {
        let ([above, here], mines) = (self.sums, self.mines);
        let (below, mines_below) = spread(self.simd, below);
        (self.sums, self.mines) = ([here, below], mines_below);
        let counts = self.zero.sub8(above.add8(here).add8(below));
        (counts & !(mines & self.cleared)).add8(mines & self.added).get()
    }
}

/// The sums of three across, and the mines.
#[inline(always)]
fn spread<S: Simd>(simd: S, [left, centre, right]: Shifts) -> (Vector<S>, Vector<S>) {
    let mines = simd.spread(centre);
    (simd.spread(left).add8(simd.spread(right)).add8(mines), mines)
}

/// Writes each row of a grid: `symbols[bit]` for each cell, and then `end`.
#[inline(always)]
pub(crate) fn spell_bits(
    simd: impl Simd,
    grid: Grid<'_>,
    symbols: [u8; 2],
    end: Option<u8>,
    mut out: &mut [u8],
) {
    let clear = simd.splat_byte(symbols[0]);
    let change = simd.splat_byte(symbols[0] ^ symbols[1]);
    let cols = grid.shape.cols;
    for row in grid.words.chunks_exact(grid.shape.stride()) {
        // A store may run over into the next one's place.
        if cols <= 32 {
            out[..32].copy_from_slice(&(clear ^ simd.spread(row[0]) & change).get::<Block>()[..32]);
        } else {
            for (block, &word) in out.as_chunks_mut().0[..cols.div_ceil(64)].iter_mut().zip(row) {
                *block = (clear ^ simd.spread(word) & change).get();
            }
        }
        out[cols] = end.unwrap_or(0);
        out = &mut out[cols + usize::from(end.is_some())..];
    }
}
