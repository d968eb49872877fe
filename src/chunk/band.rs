//! The rows of a board that is too large to go through in one chunk.

use std::ops::Range;

use crate::{
    batch::{Label, context::Context},
    bitmap::{Bitmap, Shape},
    kernel::strip::Strip,
};

/// When a job can take a large board in bands rather than whole.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Banding {
    #[default]
    Never,
    IfHeightIsKnown,
    Always,
}

/// Rows of a board that began in an earlier chunk.
#[derive(Debug, Default)]
pub(crate) struct Band {
    /// The rows that were carried over from the chunk before. [`Chunk::seal`](super::Chunk::seal) appends
    /// `fresh`.
    pub rows: Bitmap,
    /// The rows that this chunk read.
    pub fresh: Bitmap,
    /// `None` while the chunk has no band.
    pub extent: Option<Extent>,
    /// The total of mines in the header of the position that ends in this band.
    pub total: Option<u64>,
}

impl Band {
    pub(crate) fn is_last(&self) -> bool {
        self.extent.as_ref().is_some_and(|extent| extent.is_last)
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Extent {
    /// The index in the board of the band's first row.
    pub top: usize,
    /// The rows whose results this chunk is responsible for. The others are overlap.
    pub own: Range<usize>,
    pub is_last: bool,
    /// The board's height, if it is known yet.
    pub height: Option<usize>,
}

/// A board, or a band of one.
pub(crate) struct BoardRows<'a> {
    pub strip: Strip<'a>,
    pub label: Label,
    pub context: Context<'a>,
    /// The index in the board of the strip's first row.
    pub top: usize,
    /// The board's shape. It has no rows if its height is still unknown.
    pub shape: Shape,
}

impl BoardRows<'_> {
    /// Narrows this to some of its strip's own rows.
    pub(crate) fn narrow(&self, own: Range<usize>) -> Self {
        let strip = self.strip.narrow(own.clone());
        BoardRows { top: self.top + own.start - strip.own.start, strip, ..*self }
    }
}
