//! Puts together the boards that straddle chunks.
//!
//! A chunk may begin and end in the middle of a board. Its rows of that board are packed in
//! parallel like any others, and meet the earlier ones here, in order. A modest board is collected
//! and goes on whole. A large one goes on a band at a time, so that it takes no more memory than
//! a chunk and all threads work on it.

use std::mem::swap;

use crate::{
    Error, Result,
    batch::context::{Context, Play},
    bitmap::{Bitmap, Grid, Shape},
    chunk::band::{Banding, Extent},
    error::plural,
    input::{Collector, Rules},
    kernel::strip::{HALO_ABOVE, HALO_BELOW, MIN_ROWS},
};

/// The largest board for a job that needs it whole: 128 MiB when packed.
const MAX_WHOLE_CELLS: u64 = 1 << 30;

const HALO: usize = HALO_ABOVE + HALO_BELOW;

#[derive(Debug, Default)]
pub(crate) struct Stitcher {
    /// The rows not yet handed on, preceded by the overlap that the next band needs.
    carry: Bitmap,
    /// The index in the board of the first row of `carry`.
    top: usize,
    /// The total that the open board's header states, and the mines counted so far above `carry`.
    pub total: Option<u64>,
    mines_above: u64,
}

impl Stitcher {
    pub(crate) fn rows(&self) -> usize {
        self.top + self.carry.shape().rows
    }

    pub(crate) fn reset(&mut self) {
        self.carry.reset(0);
        (self.top, self.total, self.mines_above) = (0, None, 0);
    }

    /// Fails if the open board, with these last rows, has another number of mines than was stated.
    #[inline]
    pub(crate) fn check_total(&self, last_rows: Grid<'_>, rules: &Rules) -> Result<()> {
        match self
            .total
            .filter(|_| !rules.reads_positions)
            .map(|total| (total, self.mines() + last_rows.count_ones()))
        {
            Some((total, found)) if total != found => Err(Error::input(format_args!(
                "the header says {}, but the board has {found}",
                plural(total, "mine")
            ))),
            _ => Ok(()),
        }
    }

    fn mines(&self) -> u64 {
        self.mines_above + self.carry.grid().count_ones()
    }

    pub(crate) fn open(&mut self, rows: Grid<'_>) {
        self.carry.append(rows);
    }

    /// Takes `chunk.band.fresh` as the next rows of the open board.
    pub(crate) fn extend(&mut self, out: &mut Collector<'_>, height: Option<usize>) -> Result<()> {
        let fresh = out.band.fresh.grid();
        let carried = self.carry.shape().rows;
        let shape = Shape { rows: carried + fresh.shape.rows, ..fresh.shape };
        let needed = if height.is_some() { Banding::IfHeightIsKnown } else { Banding::Always };
        if out.rules.banding < needed {
            check_whole(shape)?;
        } else if shape.cells() > out.rules.chunk_size as u64 / 4 && shape.rows > MIN_ROWS {
            let own = self.first_own()..shape.rows - HALO_BELOW;
            out.band.extent = Some(Extent { top: self.top, own, is_last: false, height });
            let mines = self.total.map(|_| self.mines() + fresh.count_ones());
            swap(&mut self.carry, &mut out.band.rows);
            let kept = shape.rows - HALO;
            self.carry.reset(0);
            self.carry.append(out.band.rows.grid().slice(kept.min(carried)..carried));
            self.carry.append(fresh.slice(kept.saturating_sub(carried)..fresh.shape.rows));
            self.top += kept;
            self.mines_above = mines.map_or(0, |mines| mines - self.carry.grid().count_ones());
            return Ok(());
        }
        self.carry.append(fresh);
        Ok(())
    }

    /// Takes `chunk.band.fresh` as the last rows of the open board.
    pub(crate) fn close(&mut self, out: &mut Collector<'_>) {
        let rows = self.carry.shape().rows + out.band.fresh.shape().rows;
        let own = self.first_own()..rows;
        let height = Some(self.top + rows);
        out.band.extent = Some(Extent { top: self.top, own, is_last: true, height });
        out.band.total = self.total.filter(|_| out.rules.reads_positions);
        swap(&mut self.carry, &mut out.band.rows);
        self.reset();
    }

    /// Takes the rows that a chunk read of a board that goes on in the next.
    pub(crate) fn suspend(
        &mut self,
        rows: &mut Bitmap,
        out: &mut Collector<'_>,
        height: Option<usize>,
    ) -> Result<()> {
        let cols = rows.shape().cols;
        if self.rows() == 0 {
            self.open(rows.grid());
        } else {
            swap(rows, &mut out.band.fresh);
            self.extend(out, height)?;
        }
        rows.reset(cols);
        Ok(())
    }

    /// Takes the rows that a chunk read of a board that ends in it.
    #[inline]
    pub(crate) fn finish(&mut self, rows: &mut Bitmap, out: &mut Collector<'_>) {
        if self.rows() == 0 {
            out.batch.push(rows.grid());
            if out.rules.reads_positions {
                let play = Play { total: self.total, ..Play::default() };
                out.batch.set_context(Context { play, ..Context::default() });
            }
        } else {
            swap(rows, &mut out.band.fresh);
            self.close(out);
        }
    }

    fn first_own(&self) -> usize {
        if self.top == 0 { 0 } else { HALO_ABOVE }
    }
}

pub(in crate::input) fn check_whole(shape: Shape) -> Result<()> {
    if shape.cells() > MAX_WHOLE_CELLS {
        return Err(Error::past_limit(
            "this job needs a whole board in memory, which is limited to 1,073,741,824 cells",
        ));
    }
    Ok(())
}
