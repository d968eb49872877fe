//! Sixteen small boards side by side, as batches store them and the kernels take them.
//!
//! A row of a small board is one `u32`, so one vector holds the same row of all sixteen.

use crate::bitmap::{Bitmap, Shape};

pub(crate) const LANES: usize = 16;
const MAX_ROWS: usize = 64;
const MAX_COLS: usize = 32;

/// A vector's worth of memory, on a cache line of its own.
#[derive(Debug, Clone, Copy, Default)]
#[repr(align(64))]
pub(crate) struct Lanes(pub [u32; LANES]);

impl Lanes {
    #[inline(always)]
    pub(crate) fn word(&self, lane: usize) -> u64 {
        let [first, second] = self.0.as_chunks().0[lane % 8].map(u64::from);
        if cfg!(target_endian = "little") { first | second << 32 } else { first << 32 | second }
    }

    #[inline(always)]
    pub(crate) fn set_word(&mut self, lane: usize, word: u64) {
        let (low, high) = (word as u32, (word >> 32) as u32);
        self.0.as_chunks_mut().0[lane % 8] =
            if cfg!(target_endian = "little") { [low, high] } else { [high, low] };
    }
}

pub(crate) fn fits(shape: Shape) -> bool {
    shape.rows <= MAX_ROWS && shape.cols <= MAX_COLS
}

/// The cells of a row of `cols`, from 1 to 32.
pub(crate) fn row_mask(cols: usize) -> u32 {
    u32::MAX >> (32 - cols)
}

/// Up to sixteen boards, of any shapes that fit. An unused lane is all zeros.
#[derive(Clone, Copy)]
pub(crate) struct LaneGroup<'a> {
    pub heights: &'a Lanes,
    pub row_masks: &'a Lanes,
    pub mines: &'a [Lanes],
}

impl<'a> LaneGroup<'a> {
    /// Takes the heights, the row masks, and then the rows.
    #[inline(always)]
    pub(crate) fn new(stored: &'a [Lanes]) -> LaneGroup<'a> {
        LaneGroup { heights: &stored[0], row_masks: &stored[1], mines: &stored[2..] }
    }

    /// Makes a group in `store` of some lanes of others.
    pub(crate) fn collect<'b>(
        boards: impl Iterator<Item = (LaneGroup<'b>, usize)>,
        store: &'a mut Vec<Lanes>,
    ) -> LaneGroup<'a> {
        store.clear();
        for (to, (group, from)) in (0..LANES).zip(boards) {
            store.resize(store.len().max(2 + group.mines.len()), Lanes::default());
            (store[0].0[to], store[1].0[to]) = (group.heights.0[from], group.row_masks.0[from]);
            for (copy, row) in store[2..].iter_mut().zip(group.mines) {
                copy.0[to] = row.0[from];
            }
        }
        LaneGroup::new(store)
    }

    #[inline(always)]
    pub(crate) fn extract(&self, lane: usize, Shape { rows, cols }: Shape, board: &mut Bitmap) {
        board.reset(cols);
        for (word, row) in board.spare(rows).iter_mut().zip(self.mines) {
            *word = row.0[lane].into();
        }
        board.keep(rows);
    }
}
