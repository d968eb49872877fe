//! What travels with a board, beside its mines.

use crate::{
    bitmap::{Bitmap, Cell, Grid},
    memory::allocated,
};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Context<'a> {
    /// The first click that its record or its format gives.
    pub start: Option<Cell>,
    /// The carried fields of its record, packed.
    pub fields: &'a [u8],
    /// A second bit for each cell, such as whether it is open.
    pub plane: Option<Grid<'a>>,
}

/// The contexts of a batch's boards, by the order in which they were added. Boards without one
/// cost nothing, unless a later board has one.
#[derive(Debug, Default)]
pub(super) struct Contexts {
    /// Each start, and where the fields end.
    entries: Vec<(Option<(u32, u32)>, usize)>,
    fields: Vec<u8>,
    planes: Vec<Option<Bitmap>>,
}

impl Contexts {
    pub(super) fn clear(&mut self) {
        self.entries.clear();
        self.fields.clear();
        self.planes.clear();
    }

    /// Sets the context of a board that comes after all that have one.
    pub(super) fn push(&mut self, board: usize, context: Context<'_>) {
        if context.start.is_some() || !context.fields.is_empty() {
            self.entries.resize(board, (None, self.fields.len()));
            self.fields.extend(context.fields);
            let start = context.start.map(|(row, col)| (row as u32, col as u32));
            self.entries.push((start, self.fields.len()));
        }
        if let Some(plane) = context.plane {
            self.set_plane(board, plane.into());
        }
    }

    pub(super) fn set_plane(&mut self, board: usize, plane: Bitmap) {
        self.planes.resize_with(self.planes.len().max(board + 1), || None);
        self.planes[board] = Some(plane);
    }

    pub(super) fn get(&self, board: usize) -> Context<'_> {
        let plane = self.planes.get(board).and_then(|plane| Some(plane.as_ref()?.grid()));
        let Some(&(start, end)) = self.entries.get(board) else {
            return Context { plane, ..Context::default() };
        };
        let begin = board.checked_sub(1).map_or(0, |before| self.entries[before].1);
        Context {
            start: start.map(|(row, col)| (row as usize, col as usize)),
            fields: &self.fields[begin..end],
            plane,
        }
    }

    pub(super) fn footprint(&self) -> usize {
        let planes = self.planes.iter().flatten().map(Bitmap::footprint).sum::<usize>();
        allocated(&self.entries) + self.fields.capacity() + allocated(&self.planes) + planes
    }
}
