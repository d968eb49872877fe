//! The header of a `.npy` file.

use crate::bitmap::Shape;

pub(super) fn header(element: &str, boards: u64, Shape { rows, cols }: Shape) -> Vec<u8> {
    header_of(element, &[boards, rows as u64, cols as u64])
}

/// Version 1.0, padded as NumPy pads it, so that the data is aligned to 64 bytes.
pub(crate) fn header_of(element: &str, dimensions: &[u64]) -> Vec<u8> {
    let shape = Vec::from_iter(dimensions.iter().map(u64::to_string)).join(", ");
    let comma = if dimensions.len() == 1 { "," } else { "" };
    let literal =
        format!("{{'descr': '{element}', 'fortran_order': False, 'shape': ({shape}{comma}), }}");
    let len = (10 + literal.len() + 1).next_multiple_of(64) - 10;
    let padded = format!("{literal:0$}\n", len - 1);
    [b"\x93NUMPY\x01\x00", &(len as u16).to_le_bytes()[..], padded.as_bytes()].concat()
}
