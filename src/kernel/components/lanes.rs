//! Sixteen small boards at once, one to each 32-bit lane of a vector.
//!
//! A row of a small board is one `u32`, so a vector holds the same row of all sixteen.
//!
//! Openings are counted without labelling them. Groups less holes is the Euler number, which is a
//! count of corners: the runs of zeros that begin a group, less those that join two.
//!
//! A hole is a 4-connected patch of non-zeros that can't reach the edge, and on a playable board it
//! is rare. So a flood from the edge runs down the rows just once, and only by the steps that are
//! cheap. A hole would keep a corner of its last row dry. About one board in a hundred has such a
//! corner, and those *suspects* go on to a full [`flood`](super::flood).
//!
//! Boards under 16 wide fit two to a lane with a blank column between them, and only the final
//! sums tell these *twins* apart.

use crate::{
    board::bitmap::{Bitmap, Shape, set_bits},
    simd::{Simd, Vector},
};

pub(crate) const LANES: usize = 16;
pub(super) const MAX_ROWS: usize = 64;
const MAX_COLS: usize = 32;
pub(crate) const MAX_TWIN_COLS: usize = 15;

/// One word of each board.
#[derive(Debug, Clone, Copy, Default)]
#[repr(align(64))]
pub(crate) struct Lanes(pub [u32; LANES]);

pub(crate) fn fits(shape: Shape) -> bool {
    shape.rows <= MAX_ROWS && shape.cols <= MAX_COLS
}

/// The cells of a row of `cols`, from 1 to 32.
pub(crate) fn row_mask(cols: usize) -> u32 {
    u32::MAX >> (32 - cols)
}

/// Up to sixteen boards, of any shapes that fit. All is zero in an unused lane.
#[derive(Clone, Copy)]
pub(crate) struct LaneGroup<'a> {
    pub heights: &'a Lanes,
    pub row_masks: &'a Lanes,
    pub mines: &'a [Lanes],
}

impl LaneGroup<'_> {
    /// Copies one board out.
    #[inline(always)]
    pub(crate) fn extract(&self, lane: usize, Shape { rows, cols }: Shape, board: &mut Bitmap) {
        board.reset(cols);
        for (word, row) in board.spare(rows).iter_mut().zip(self.mines) {
            *word = row.0[lane].into();
        }
        board.keep(rows);
    }

    /// The cells of each board in a row. Above `shortest`, every board has one.
    #[inline(always)]
    fn inside<S: Simd>(&self, simd: S, row: usize, shortest: usize) -> Vector<S> {
        let cells = simd.load(&self.row_masks.0);
        if row < shortest {
            return cells;
        }
        // `height - row - 1` is negative below a board. Its sign bit, less one, is the mask.
        let is_below = simd.load(&self.heights.0).add32(simd.splat(!(row as u32))).shr32(31);
        is_below.add32(simd.splat(!0)) & cells
    }

    #[inline(always)]
    pub(crate) fn count_mines(&self, simd: impl Simd) -> [u32; LANES] {
        let mut count = simd.splat(0);
        for row in self.mines {
            count = count.add32(simd.load(&row.0).popcount32());
        }
        count.get()
    }
}

/// For the boards of a group, and then for those of its twin.
#[derive(Debug, Default)]
pub(crate) struct Answers {
    pub lone: [[u32; LANES]; 2],
    /// The openings less the holes in them, which may wrap below zero.
    pub euler: [[u32; LANES]; 2],
    /// Bit `4 * lane`, and two higher for a twin.
    suspects: u64,
}

impl Answers {
    /// The boards that may have holes.
    #[inline]
    pub(crate) fn suspects(&self) -> impl Iterator<Item = usize> + use<> {
        set_bits(self.suspects).map(|bit| bit / 4 + bit / 2 % 2 * LANES)
    }
}

pub(crate) struct LaneSolver {
    twins: [Lanes; MAX_ROWS],
    /// Between two blank rows.
    zeros: [Lanes; MAX_ROWS + 2],
}

impl Default for LaneSolver {
    fn default() -> LaneSolver {
        LaneSolver { twins: [Lanes::default(); _], zeros: [Lanes::default(); _] }
    }
}

impl LaneSolver {
    /// The zeros of one of the boards last solved, with others' to the right of them and below.
    #[inline]
    pub(super) fn zeros(&self, board: usize) -> impl Iterator<Item = u32> {
        self.zeros[1..].iter().map(move |row| row.0[board % LANES] >> (board / LANES * 16))
    }

    /// A `twin` is the mines of a second group of the same shapes.
    #[inline(always)]
    pub(crate) fn solve(
        &mut self,
        simd: impl Simd,
        group: LaneGroup<'_>,
        twin: Option<&[Lanes]>,
    ) -> Answers {
        let both_masks = Lanes(group.row_masks.0.map(|mask| mask | mask << 16));
        let mut group = group;
        if let Some(twin) = twin {
            for ((both, low), high) in self.twins.iter_mut().zip(group.mines).zip(twin) {
                both.0 = (simd.load(&low.0) | simd.load(&high.0).shl32(16)).get();
            }
            group = LaneGroup { row_masks: &both_masks, mines: &self.twins[..twin.len()], ..group };
        }
        let zeros = &mut self.zeros[..group.mines.len() + 2];
        let mut answers = Answers::default();
        let lone = find_zeros_and_lone(simd, group, zeros);
        let [begins, joins] = count_corners(simd, &zeros[1..zeros.len() - 1]);
        let dry = dry_corners(simd, group.row_masks, &zeros[1..]);

        let [lone, lone_2] = halves(simd, lone);
        let [begins, begins_2] = halves(simd, begins);
        let [joins, joins_2] = halves(simd, joins);
        let euler = begins.sub32(joins);
        let euler_2 = begins_2.sub32(joins_2);
        let dry = !dry.equal_bytes(simd.splat(0));
        let dry = (dry | dry >> 1) & 0x5555_5555_5555_5555;
        if twin.is_some() {
            (answers.lone, answers.euler) =
                ([lone.get(), lone_2.get()], [euler.get(), euler_2.get()]);
            answers.suspects = dry;
        } else {
            (answers.lone[0], answers.euler[0]) =
                (lone.add32(lone_2).get(), euler.add32(euler_2).get());
            answers.suspects = (dry | dry >> 2) & 0x1111_1111_1111_1111;
        }
        answers
    }
}

/// Fills `zeros`, and counts the lone cells in each half of a lane.
#[inline(always)]
fn find_zeros_and_lone<S: Simd>(simd: S, group: LaneGroup<'_>, zeros: &mut [Lanes]) -> Vector<S> {
    let (mines, blank) = (group.mines, simd.splat(0));
    // An unused lane wraps round, and so doesn't count.
    let shortest = group
        .heights
        .0
        .map(|height| height.wrapping_sub(1))
        .into_iter()
        .fold(u32::MAX - 1, u32::min) as usize
        + 1;
    let (mut above, mut here) = (blank, simd.load(&mines[0].0));
    for (row, zeros) in zeros[1..=mines.len()].iter_mut().enumerate() {
        let below = if row + 1 < mines.len() { simd.load(&mines[row + 1].0) } else { blank };
        zeros.0 = (group.inside(simd, row, shortest) & !widen(above | here | below)).get();
        (above, here) = (here, below);
    }
    zeros[mines.len() + 1] = Lanes::default();

    let (mut lone, mut bytes) = (blank, blank);
    for (row, (mines, zeros)) in mines.iter().zip(zeros.windows(3)).enumerate() {
        let near = simd.load(&zeros[0].0) | simd.load(&zeros[1].0) | simd.load(&zeros[2].0);
        let taken = simd.load(&mines.0) | widen(near);
        bytes = bytes.add32((group.inside(simd, row, shortest) & !taken).popcount8());
        if row % 16 == 15 {
            (lone, bytes) = (lone.add32(sum_pairs(simd, bytes)), blank);
        }
    }
    lone.add32(sum_pairs(simd, bytes))
}

/// Counts the runs that begin a group and those that join two, in each half of a lane.
#[inline(always)]
fn count_corners<S: Simd>(simd: S, zeros: &[Lanes]) -> [Vector<S>; 2] {
    let (mut bytes, mut up) = ([simd.splat(0); 2], simd.splat(0));
    // A mine blocks three rows, so a column has at most one corner of each kind in four.
    for rows in zeros.chunks(4) {
        let (mut begins, mut joins) = (simd.splat(0), simd.splat(0));
        for row in rows {
            let here = simd.load(&row.0);
            let (left, up_left) = (here.shl32(1), up.shl32(1));
            begins = begins | here & !(left | up | up_left);
            joins = joins | left & up & !up_left;
            up = here;
        }
        bytes = [bytes[0].add32(begins.popcount8()), bytes[1].add32(joins.popcount8())];
    }
    [sum_pairs(simd, bytes[0]), sum_pairs(simd, bytes[1])]
}

/// The bottom right corners of non-zeros that a quick flood leaves dry, with all rows merged.
#[inline(always)]
fn dry_corners<S: Simd>(simd: S, row_masks: &Lanes, zeros: &[Lanes]) -> Vector<S> {
    let sides = !interior(simd, row_masks);
    let mut wet = simd.splat(!0);
    let mut dry = simd.splat(0);
    for rows in zeros.windows(2) {
        let here = simd.load(&rows[0].0);
        let below = simd.load(&rows[1].0);
        // A borrow carries the flood to the right end of each run. It goes one cell to the left.
        let seeds = (wet | sides) & !here;
        wet = (here.sub32(seeds) | seeds) & !here;
        dry = dry | here.shr32(1) & below & !(here | wet);
        wet = (wet | wet.shr32(1)) & !here;
    }
    dry
}

/// All columns but the first and the last.
#[inline(always)]
pub(super) fn interior<S: Simd>(simd: S, row_masks: &Lanes) -> Vector<S> {
    let cells = simd.load(&row_masks.0);
    cells & cells.shl32(1) & cells.shr32(1)
}

#[inline(always)]
fn widen<S: Simd>(row: Vector<S>) -> Vector<S> {
    row | row.shl32(1) | row.shr32(1)
}

/// The sum of the two bytes in each half of a lane.
#[inline(always)]
fn sum_pairs<S: Simd>(simd: S, bytes: Vector<S>) -> Vector<S> {
    let even = simd.splat(0x00ff_00ff);
    (bytes & even).add32(bytes.shr32(8) & even)
}

#[inline(always)]
fn halves<S: Simd>(simd: S, lanes: Vector<S>) -> [Vector<S>; 2] {
    [lanes & simd.splat(0xffff), lanes.shr32(16)]
}
