//! How the bytes of an array make boards.

use std::ops::Range;

use super::element::Element;
use crate::{Error, Result, board::bitmap::Shape};

#[derive(Debug, Clone, Copy)]
pub(crate) struct Array {
    pub(super) element: Element,
    pub boards: u64,
    /// One cell, if there are no boards and the header's shape is none.
    pub(super) shape: Shape,
    has_shape: bool,
    pub(super) fortran: bool,
}

impl Array {
    pub(crate) fn new(element: &str, dimensions: &[u64], fortran: bool) -> Result<Array> {
        let (boards, shape) = match *dimensions {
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
        Ok(Array { element: Element::new(element)?, boards, shape, has_shape, fortran })
    }

    pub(crate) fn shape(&self) -> Option<Shape> {
        self.has_shape.then_some(self.shape)
    }

    pub(super) fn row_bytes(self) -> usize {
        self.shape.cols * self.element.size
    }

    /// Copies a range of the bytes in C order out of `data`, which is in Fortran order.
    pub(super) fn gather(
        self,
        data: &[u8],
        range: Range<usize>,
        out: &mut Vec<u8>,
        passed: &mut dyn FnMut(usize),
    ) -> Result<()> {
        let (Shape { rows, cols }, size) = (self.shape, self.element.size);
        if self.boards.checked_mul(self.shape.cells() * size as u64) != Some(data.len() as u64) {
            return Err(Error::input("the array's length doesn't match the shape in its header"));
        }
        let boards = self.boards as usize;
        let lines = range.start / self.row_bytes()..range.end / self.row_bytes();
        out.resize(range.len(), 0);
        // These loops follow the axes of `data`, from the slowest to the fastest.
        for col in 0..cols {
            for first in lines.start..lines.end.min(lines.start + rows) {
                let from = data[(first / rows + boards * (first % rows + rows * col)) * size..]
                    .chunks(size);
                for (line, element) in (first - lines.start..lines.len()).step_by(rows).zip(from) {
                    match element {
                        &[byte] => out[line * cols + col] = byte,
                        _ => out[(line * cols + col) * size..][..size].copy_from_slice(element),
                    }
                }
            }
            passed((col + 1) * rows * boards * size);
        }
        Ok(())
    }
}
