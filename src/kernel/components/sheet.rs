//! A set of cells on several boards at once, one board to each lane.
//!
//! A board of up to 64 cells wide is one *column* of vectors, a vector for each row. A wider board
//! has a column for each 64 cells. Kernels go down one column after another, so that the rows above
//! and below stay in registers whatever the width.

use std::ops::Range;

use super::window::Window;
use crate::{
    kernel::lanes::Lanes,
    simd::{Simd, Vector},
};

/// Its lanes have `BITS` bits, and only those of 64 make more than one column.
///
/// Each column has a margin of one row above it and one below, so its own rows count from 1.
#[derive(Debug, Default)]
pub(super) struct Sheet<const BITS: usize> {
    /// Column after column.
    pub vectors: Vec<Lanes>,
    rows: usize,
    columns: usize,
}

impl<const BITS: usize> Sheet<BITS> {
    /// Takes a new size, with blank margins. What lies between them is stale.
    #[inline(always)]
    pub(super) fn reset(&mut self, rows: usize, columns: usize) {
        (self.rows, self.columns) = (rows, columns);
        // The spare column takes the word of padding that may end a bitmap's rows.
        let len = (columns + 1) * (rows + 2);
        if self.vectors.len() < len {
            self.vectors.resize(len, Lanes::default());
        }
        for column in 0..self.columns() {
            let column = self.column_mut(column).0;
            (column[0], column[rows + 1]) = Default::default();
        }
    }

    #[inline(always)]
    pub(super) fn columns(&self) -> usize {
        if BITS == 64 { self.columns } else { 1 }
    }

    /// All rows but the margins.
    #[inline(always)]
    pub(super) fn own_rows(&self) -> Range<usize> {
        1..self.rows + 1
    }

    #[inline(always)]
    pub(super) fn column(&self, column: usize) -> (&[Lanes], Beside<'_, BITS>) {
        let height = self.rows + 2;
        let len = self.columns() * height;
        let (left, rest) = self.vectors[..len].split_at(column * height);
        let (own, right) = rest.split_at(height);
        (own, Beside::new(left, right, height))
    }

    #[inline(always)]
    pub(super) fn column_mut(&mut self, column: usize) -> (&mut [Lanes], Beside<'_, BITS>) {
        let height = self.rows + 2;
        let len = self.columns() * height;
        let (left, rest) = self.vectors[..len].split_at_mut(column * height);
        let (own, right) = rest.split_at_mut(height);
        (own, Beside::new(left, right, height))
    }

    /// Drops the rows that are blank in every lane from both ends of a range.
    #[inline(always)]
    pub(super) fn trim(&self, simd: impl Simd, rows: &mut Range<usize>) {
        while rows.start < rows.end && self.merged_row(simd, rows.start).is_zero() {
            rows.start += 1;
        }
        while rows.start < rows.end && self.merged_row(simd, rows.end - 1).is_zero() {
            rows.end -= 1;
        }
    }

    /// A row's columns, all ORed together.
    #[inline(always)]
    pub(super) fn merged_row<S: Simd>(&self, simd: S, row: usize) -> Vector<S> {
        let mut merged = simd.load(&self.vectors[row].0);
        for column in 1..self.columns() {
            merged = merged | simd.load(&self.vectors[column * (self.rows + 2) + row].0);
        }
        merged
    }
}

/// The columns on either side of one.
#[derive(Clone, Copy)]
pub(super) struct Beside<'a, const BITS: usize> {
    left: Option<&'a [Lanes]>,
    right: Option<&'a [Lanes]>,
}

impl<'a, const BITS: usize> Beside<'a, BITS> {
    /// Takes all the columns on each side.
    #[inline(always)]
    fn new(left: &'a [Lanes], right: &'a [Lanes], height: usize) -> Self {
        let left = left.len().checked_sub(height).map(|start| &left[start..][..height]);
        Beside { left, right: right.get(..height) }
    }

    /// Runs `kernel`, which is compiled apart for each case, so that a missing column costs nothing.
    #[inline(always)]
    pub(super) fn specialize(self, mut kernel: impl FnMut(Self)) {
        match (self.left.filter(|_| BITS == 64), self.right.filter(|_| BITS == 64)) {
            (None, None) => kernel(Beside { left: None, right: None }),
            (None, Some(right)) => kernel(Beside { left: None, right: Some(right) }),
            (Some(left), None) => kernel(Beside { left: Some(left), right: None }),
            (Some(left), Some(right)) => kernel(Beside { left: Some(left), right: Some(right) }),
        }
    }

    /// A row of the column between the two.
    #[inline(always)]
    pub(super) fn window<S: Simd>(self, simd: S, column: &[Lanes], row: usize) -> Window<S, BITS> {
        Window {
            before: load_or_blank(simd, self.left, row),
            centre: simd.load(&column[row].0),
            after: load_or_blank(simd, self.right, row),
        }
    }
}

#[inline(always)]
fn load_or_blank<S: Simd>(simd: S, column: Option<&[Lanes]>, row: usize) -> Vector<S> {
    match column {
        Some(column) => simd.load(&column[row].0),
        None => simd.splat(0),
    }
}
