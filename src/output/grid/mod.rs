//! What the formats with a grid for each board have in common.

pub(super) mod boards;
pub(super) mod counts;
pub(crate) mod data;
pub(super) mod npy;
mod odds;
pub(crate) mod sink;

use std::{mem::take, ops::ControlFlow};

use super::buffer::Buffer;
use crate::{
    Error, Result,
    batch::{Batch, Label, Place, Run},
    bitmap::{Bitmap, Shape},
    chunk::{
        Chunk,
        band::{Banding, BoardRows},
    },
    kernel::{counts::ShiftedLanes, strip::Strip},
    memory::Footprint,
    simd::Backend,
};

type WriteRows = Box<dyn Fn(&BoardRows<'_>, &mut GridScratch) + Sync>;
type WriteRun = Box<dyn Fn(&Batch, &Run, &mut GridScratch) + Sync>;

pub(crate) struct GridWriter {
    pub banding: Banding,
    pub expansion: usize,
    header: Preamble,
    boards: BoardRule,
    /// Refuses a shape that the format can't hold.
    check: fn(Shape) -> Result<()>,
    /// Writes a board, or a band of one.
    write: WriteRows,
    /// A quicker way to write a run of small boards, without copying them out of their lanes.
    write_lanes: Option<WriteRun>,
    /// Whether each board begins with a blank line, which is dropped before the first board.
    is_spaced: bool,
    footer: &'static [u8],
}

#[derive(Clone, Copy)]
enum Preamble {
    Fixed(&'static [u8]),
    /// Made from the number of boards and the shape of the first.
    Counted(fn(u64, Shape) -> Vec<u8>),
}

/// The constraint that a format puts on all its boards together.
#[derive(Clone, Copy, PartialEq, Eq)]
enum BoardRule {
    Any,
    OneShape,
    ExactlyOne,
}

/// A thread's working memory. While it writes a chunk, `out` is that chunk's buffer.
#[derive(Default)]
pub(crate) struct GridScratch {
    backend: Backend,
    chunk_size: usize,
    out: Buffer,
    /// A temporary row, for bytes that need more work before they go to `out`.
    row: Vec<u8>,
    shifted: ShiftedLanes,
    spare: Bitmap,
}

/// The output for one chunk, or as much of it as fits.
#[derive(Default)]
pub(crate) struct GridBuffer {
    out: Buffer,
    /// Where to resume, if the buffer filled up before the chunk was done.
    rest: Option<Position>,
}

impl Footprint for GridBuffer {
    fn footprint(&self) -> usize {
        self.out.footprint()
    }
}

/// What has been written of a chunk: some parts, and some rows of the next.
#[derive(Clone, Copy, Default)]
struct Position {
    parts: usize,
    rows: usize,
}

/// A buffer is full at so many times a chunk's usual output. Only huge boards come near that.
const BUFFER_CHUNKS: usize = 32;
/// The most output, as a multiple of the usual, that is written between two checks for a full buffer.
const STEP_CHUNKS: usize = 8;

impl GridWriter {
    fn new(write: impl Fn(&BoardRows<'_>, &mut GridScratch) + Sync + 'static) -> GridWriter {
        GridWriter {
            banding: Banding::Always,
            expansion: 1,
            header: Preamble::Fixed(b""),
            boards: BoardRule::Any,
            check: |_| Ok(()),
            write: Box::new(write),
            write_lanes: None,
            is_spaced: false,
            footer: b"",
        }
    }

    /// In parallel: writes a chunk's boards to its buffer.
    fn fill(&self, chunk: &mut Chunk, buffer: &mut GridBuffer, scratch: &mut GridScratch) {
        chunk.require(self.check);
        if let (BoardRule::OneShape, Some((first, _))) = (self.boards, first_board(chunk)) {
            chunk.require(|shape| same_shape(shape, first));
        }
        self.refill(Position::default(), chunk, buffer, scratch);
    }

    /// Starts the buffer over, and writes until the chunk is done or the buffer is full.
    fn refill(
        &self,
        from: Position,
        chunk: &Chunk,
        buffer: &mut GridBuffer,
        scratch: &mut GridScratch,
    ) {
        let mut spare = take(&mut scratch.spare);
        scratch.out = take(&mut buffer.out);
        scratch.out.clear();
        buffer.rest = self.write_from(from, chunk, scratch, &mut spare).break_value();
        (buffer.out, scratch.spare) = (take(&mut scratch.out), spare);
    }

    fn write_from(
        &self,
        mut mark: Position,
        chunk: &Chunk,
        scratch: &mut GridScratch,
        spare: &mut Bitmap,
    ) -> ControlFlow<Position> {
        let band = chunk.band();
        let chunk_size = scratch.chunk_size.div_ceil(self.expansion);
        if let (Some(band), 0) = (&band, mark.parts) {
            self.write_in_steps(band, chunk_size, &mut mark, scratch)?;
        }
        let written = mark.parts - usize::from(band.is_some());
        for (row, run) in chunk.batch.rows().filter(|(row, run)| row + run.count > written) {
            let run = run.skip(written.saturating_sub(row));
            if let (Some(write), Place::Lane(_)) = (&self.write_lanes, run.place) {
                let step = (STEP_CHUNKS * chunk_size).div_ceil(run.shape.cells() as usize);
                for first in (0..run.count).step_by(step) {
                    self.check_room(chunk_size, mark, scratch)?;
                    let count = step.min(run.count - first);
                    write(&chunk.batch, &Run { count, ..run.skip(first) }, scratch);
                    mark.parts += count;
                }
                continue;
            }
            for board in run.boards() {
                let part = BoardRows {
                    strip: Strip::whole(chunk.batch.grid(&board, spare)),
                    label: board.first,
                    context: chunk.batch.context(board.first),
                    top: 0,
                    shape: board.shape,
                };
                self.write_in_steps(&part, chunk_size, &mut mark, scratch)?;
            }
        }
        ControlFlow::Continue(())
    }

    /// Stops at `mark` if the buffer is full.
    fn check_room(
        &self,
        chunk_size: usize,
        mark: Position,
        scratch: &GridScratch,
    ) -> ControlFlow<Position> {
        match scratch.out.len() >= BUFFER_CHUNKS * self.expansion * chunk_size {
            true => ControlFlow::Break(mark),
            false => ControlFlow::Continue(()),
        }
    }

    #[inline(always)]
    fn write_in_steps(
        &self,
        part: &BoardRows<'_>,
        chunk_size: usize,
        mark: &mut Position,
        scratch: &mut GridScratch,
    ) -> ControlFlow<Position> {
        let own = &part.strip.own;
        let shape = part.strip.grid.shape;
        let step = STEP_CHUNKS * chunk_size;
        while mark.rows < own.len() {
            self.check_room(chunk_size, *mark, scratch)?;
            if shape.cells() <= step as u64 || self.banding == Banding::Never {
                (self.write)(part, scratch);
                break;
            }
            let start = own.start + mark.rows;
            let rows = start..own.end.min(start + step.div_ceil(shape.cols));
            mark.rows += rows.len();
            (self.write)(&part.narrow(rows), scratch);
        }
        *mark = Position { parts: mark.parts + 1, rows: 0 };
        ControlFlow::Continue(())
    }
}

pub(crate) fn first_board(chunk: &Chunk) -> Option<(Shape, Label)> {
    let in_band = chunk.band().map(|band| (band.shape, band.label));
    in_band.or(chunk.batch.runs().first().map(|run| (run.shape, run.first)))
}

pub(crate) fn same_shape(shape: Shape, first: Shape) -> Result<()> {
    if shape != first {
        let message = format_args!(
            "an array's boards have one shape, but this is {shape}, and the first {first}"
        );
        return Err(Error::input(message));
    }
    Ok(())
}
