//! The header of a `.npy` file.

use std::ops::Range;

use serde::Deserialize;

use crate::{
    Error, Result,
    error::{owned_text, quote},
    input::records::python,
};

pub(crate) const MAGIC: &[u8] = b"\x93NUMPY";

#[derive(Deserialize)]
pub(crate) struct ArrayHeader {
    pub descr: String,
    pub fortran_order: bool,
    pub shape: Vec<u64>,
}

fn cut_short() -> Error {
    Error::input("the .npy header is cut short")
}

pub(crate) fn len(head: &[u8]) -> Result<usize> {
    literal(head).map(|literal| literal.end)
}

fn literal(head: &[u8]) -> Result<Range<usize>> {
    let (start, len) = match head.strip_prefix(MAGIC) {
        Some(&[1, _, a, b, ..]) => (10, u16::from_le_bytes([a, b]).into()),
        Some(&[2 | 3, _, a, b, c, d, ..]) => (12, u32::from_le_bytes([a, b, c, d]) as usize),
        Some(&[version @ (0 | 4..), ..]) => {
            return Err(Error::input(format_args!(
                ".npy version {version} is not supported, only 1 to 3"
            )));
        }
        Some(_) => return Err(cut_short()),
        None => return Err(Error::input("not a .npy file: it doesn't begin with `\\x93NUMPY`")),
    };
    if len > 1 << 16 {
        return Err(Error::input("the .npy header is too long for a plain array"));
    }
    Ok(start..start + len)
}

pub(crate) fn read(head: &[u8]) -> Result<(ArrayHeader, usize)> {
    let range = literal(head)?;
    let literal = head.get(range.clone()).ok_or_else(cut_short)?;
    // For a plain array, the header's Python literal only needs respelling to be JSON.
    let mut json = python::to_json(literal);
    json.retain(|byte| !byte.is_ascii_whitespace());
    let json = owned_text(&json).replace(",]", "]").replace(",}", "}");
    let header = serde_json::from_str(&json).map_err(|_| {
        Error::input(format_args!(
            "expected a plain array of numbers, but the header is {}",
            quote(literal)
        ))
    })?;
    Ok((header, range.end))
}
