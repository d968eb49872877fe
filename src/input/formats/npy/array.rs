//! How the bytes of an array make boards.

use std::ops::Range;

use super::element::Element;
use crate::{
    Error, Result,
    bitmap::{MAX_SIDE, Shape},
    input::Options,
};

/// A caller's array, before it is known whether a shape is stated for its boards.
pub(crate) struct Axes {
    element: String,
    dimensions: Vec<u64>,
}

impl Axes {
    /// Refuses what no stated shape could make boards of.
    pub(crate) fn new(element: &str, dimensions: &[u64]) -> Result<Axes> {
        match *dimensions {
            [boards, cells] if boards > MAX_SIDE as u64 => {
                Array::new(element, &[1, cells], false, None)
            }
            _ => Array::new(element, dimensions, false, None),
        }?;
        Ok(Axes { element: element.to_owned(), dimensions: dimensions.to_vec() })
    }

    pub(crate) fn array(&self, options: &Options) -> Result<Array> {
        Array::new(&self.element, &self.dimensions, false, options.field_map.fixed_shape())
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Array {
    pub(super) element: Element,
    pub boards: u64,
    /// An array of no boards may state impossible sides. In that case this is one cell, and `has_shape` is
    /// false.
    pub(super) shape: Shape,
    has_shape: bool,
    /// Whether one axis holds all the cells of a board.
    is_flat: bool,
    pub(super) fortran: bool,
}

impl Array {
    /// With a `stated` shape, the last axis may hold all the cells of a board.
    pub(crate) fn new(
        element: &str,
        dimensions: &[u64],
        fortran: bool,
        stated: Option<Shape>,
    ) -> Result<Array> {
        let element = Element::new(element)?;
        let flat = stated
            .filter(|shape| dimensions.len() <= 2 && dimensions.last() == Some(&shape.cells()));
        let (boards, shape) = match *dimensions {
            _ if flat.is_some() => {
                (dimensions.iter().rev().skip(1).product(), Ok(flat.unwrap_or_default()))
            }
            [rows, cols] => (1, Shape::new(rows, cols)),
            [boards, rows, cols] | [boards, 1, rows, cols] | [boards, rows, cols, 1] => {
                (boards, Shape::new(rows, cols))
            }
            _ => {
                let expected = "expected (rows, cols) or (boards, rows, cols), with at most a channel axis of length 1";
                return Err(Error::input(format_args!(
                    "the array's shape is {dimensions:?}; {expected}"
                )));
            }
        };
        let has_shape = shape.is_ok();
        let shape = if boards == 0 { shape.unwrap_or(Shape { rows: 1, cols: 1 }) } else { shape? };
        Ok(Array { element, boards, shape, has_shape, is_flat: flat.is_some(), fortran })
    }

    pub(crate) fn shape(&self) -> Option<Shape> {
        self.has_shape.then_some(self.shape)
    }

    pub(super) fn row_bytes(self) -> usize {
        self.shape.cols * self.element.size
    }

    /// Copies a range of the bytes in C order out of `data`, which is in Fortran order.
    ///
    /// In Fortran order one cell of every board lies together, then the next cell of every board,
    /// and so on. So this goes cell by cell, and reads `data` once from front to back. It tells
    /// `passed` how far it has got, so that the pages behind can be released.
    pub(super) fn gather(
        self,
        data: &[u8],
        range: Range<usize>,
        out: &mut Vec<u8>,
        passed: &mut dyn FnMut(usize),
    ) -> Result<()> {
        let Shape { rows, cols } = self.shape;
        let size = self.element.size;
        if self.boards.checked_mul(self.shape.cells() * size as u64) != Some(data.len() as u64) {
            return Err(Error::input("the array's length doesn't match the shape in its header"));
        }
        let boards = self.boards as usize;
        // A line is a row of some board, counted through all boards.
        let lines = range.start / self.row_bytes()..range.end / self.row_bytes();
        out.resize(range.len(), 0);
        // Copies one cell of line `first`, and the same cell of each later board in the range.
        let mut copy = |first: usize, col: usize| {
            let cell =
                if self.is_flat { first % rows * cols + col } else { first % rows + rows * col };
            let from = data[(first / rows + boards * cell) * size..].chunks(size);
            for (line, element) in (first - lines.start..lines.len()).step_by(rows).zip(from) {
                match element {
                    &[byte] => out[line * cols + col] = byte,
                    _ => out[(line * cols + col) * size..][..size].copy_from_slice(element),
                }
            }
            passed(cell * boards * size);
        };
        // These loops follow the axes of `data`, from the slowest to the fastest.
        let mut firsts = Vec::from_iter(lines.start..lines.end.min(lines.start + rows));
        firsts.sort_unstable_by_key(|first| first % rows);
        if self.is_flat {
            firsts.iter().for_each(|&first| (0..cols).for_each(|col| copy(first, col)));
        } else {
            (0..cols).for_each(|col| firsts.iter().for_each(|&first| copy(first, col)));
        }
        passed(data.len());
        Ok(())
    }
}
