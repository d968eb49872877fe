//! What the formats with a grid for each board have in common.

pub(super) mod boards;
pub(super) mod counts;
mod npy;
pub(crate) mod sink;

use std::ops::ControlFlow;

use super::buffer::Buffer;
use crate::{
    Error, Result,
    board::{
        batch::Label,
        bitmap::{Bitmap, Shape},
    },
    kernel::{counts::Counter, strip::Strip},
    pipeline::chunk::{Banding, BoardRows, Chunk},
    simd::Level,
};

pub(super) type WriteRows = Box<dyn Fn(&BoardRows<'_>, &mut GridScratch) + Sync>;

/// A format.
pub(crate) struct GridWriter {
    pub banding: Banding,
    pub expansion: usize,
    pub(super) header: Preamble,
    pub(super) boards: BoardRule,
    /// Refuses a shape that the format can't hold.
    pub(super) check: fn(Shape) -> Result<()>,
    /// Writes a board, or a band of one.
    pub(super) write: WriteRows,
    /// Whether each board begins with a blank line, which the first then loses.
    pub(super) is_spaced: bool,
    pub(super) footer: &'static [u8],
}

pub(super) enum Preamble {
    Fixed(&'static [u8]),
    /// Made from the number of boards and the shape of the first.
    Counted(fn(u64, Shape) -> Vec<u8>),
}

/// What a format asks of its boards as a whole.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum BoardRule {
    Any,
    OneShape,
    ExactlyOne,
}

/// What a format writes with.
#[derive(Default)]
pub(super) struct GridScratch {
    pub level: Level,
    pub out: Buffer,
    pub counter: Counter,
    /// For bytes on their way to `out`.
    pub row: Vec<u8>,
}

/// The output for one chunk, or as much of it as fits.
#[derive(Default)]
pub(crate) struct GridBuffer {
    pub(super) scratch: GridScratch,
    spare: Bitmap,
    /// Where to go on, if the buffer filled up.
    pub(super) rest: Option<Position>,
}

/// What has been written of a chunk: some parts, and some rows of the next.
#[derive(Clone, Copy, Default)]
pub(super) struct Position {
    parts: usize,
    rows: usize,
}

/// A buffer is full at so many times a chunk's usual output. Only huge boards come near that.
const BUFFER_CHUNKS: usize = 32;
/// The most, by the same measure, that is written between two looks at whether it is full.
const STEP_CHUNKS: usize = 8;

impl GridWriter {
    pub(super) fn new(
        write: impl Fn(&BoardRows<'_>, &mut GridScratch) + Sync + 'static,
    ) -> GridWriter {
        GridWriter {
            banding: Banding::Always,
            expansion: 1,
            header: Preamble::Fixed(b""),
            boards: BoardRule::Any,
            check: |_| Ok(()),
            write: Box::new(write),
            is_spaced: false,
            footer: b"",
        }
    }

    /// In parallel: writes a chunk's boards to its buffer.
    pub(crate) fn fill(&self, chunk: &mut Chunk, buffer: &mut GridBuffer) {
        chunk.require(self.check);
        if let (BoardRule::OneShape, Some((first, _))) = (self.boards, first_board(chunk)) {
            chunk.require(|shape| same_shape(shape, first));
        }
        buffer.scratch.level = chunk.rules.level;
        buffer.rest = self.write_from(Position::default(), chunk, buffer).break_value();
    }

    /// Writes until the chunk is done, or breaks off where the buffer is full.
    pub(super) fn write_from(
        &self,
        mut mark: Position,
        chunk: &Chunk,
        GridBuffer { scratch, spare, .. }: &mut GridBuffer,
    ) -> ControlFlow<Position> {
        let (band, chunk_size) = (chunk.band(), chunk.rules.chunk_size);
        if let (Some(band), 0) = (&band, mark.parts) {
            self.write_in_steps(band, chunk_size, &mut mark, scratch)?;
        }
        for board in chunk.batch.boards().skip(mark.parts - usize::from(band.is_some())) {
            let strip = Strip::whole(chunk.batch.grid(&board, spare));
            let part = BoardRows { strip, label: board.first, top: 0, shape: board.shape };
            self.write_in_steps(&part, chunk_size, &mut mark, scratch)?;
        }
        ControlFlow::Continue(())
    }

    #[inline(always)]
    fn write_in_steps(
        &self,
        part: &BoardRows<'_>,
        chunk_size: usize,
        mark: &mut Position,
        scratch: &mut GridScratch,
    ) -> ControlFlow<Position> {
        let (own, shape, step) = (&part.strip.own, part.strip.grid.shape, STEP_CHUNKS * chunk_size);
        while mark.rows < own.len() {
            if scratch.out.len() >= BUFFER_CHUNKS * self.expansion * chunk_size {
                return ControlFlow::Break(*mark);
            }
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

pub(super) fn first_board(chunk: &Chunk) -> Option<(Shape, Label)> {
    let in_band = chunk.band().map(|band| (band.shape, band.label));
    in_band.or(chunk.batch.runs().first().map(|run| (run.shape, run.first)))
}

pub(super) fn same_shape(shape: Shape, first: Shape) -> Result<()> {
    if shape != first {
        let message = format_args!(
            "an array's boards have one shape, but this is {shape}, and the first {first}"
        );
        return Err(Error::input(message));
    }
    Ok(())
}
