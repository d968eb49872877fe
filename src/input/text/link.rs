//! A PTTACG string, `b=SIZE&m=BITS`, alone or inside a link.

use super::line;
use crate::{
    Error, Result,
    bitmap::{
        Bitmap, Shape,
        pttacg::{STANDARD_SHAPES, check_size},
    },
    error::quote,
    kernel::base32,
    simd::{Backend, dispatch},
};

/// Whether a string is meant as one.
pub(crate) fn is_link(text: &[u8]) -> bool {
    memchr::memchr_iter(b'=', text)
        .any(|at| text[..at].trim_ascii_end().last().is_some_and(|key| b"bB".contains(key)))
}

/// Drops what a spreadsheet or a joined file leaves around a string.
pub(crate) fn trim(line: &[u8]) -> &[u8] {
    let line = line.strip_prefix(b"\xef\xbb\xbf").unwrap_or(line);
    let is_content = |byte: &u8| !b" \t\r\n\",;".contains(byte);
    let start = line.iter().position(is_content).unwrap_or(0);
    &line[start..line.iter().rposition(is_content).map_or(0, |last| last + 1)]
}

pub(crate) fn parameters(mut link: &[u8]) -> impl Iterator<Item = (u8, &[u8])> {
    let parts = std::iter::from_fn(move || {
        let end = memchr::memchr3(b'&', b'?', b'#', link).unwrap_or(link.len());
        let part = (!link.is_empty()).then(|| &link[..end]);
        link = link.get(end + 1..).unwrap_or_default();
        part
    });
    // A missing `m` would be read as an empty board, so the usual ways that links get mangled are undone.
    parts.filter_map(|part| match part.strip_prefix(b"amp;").unwrap_or(part).trim_ascii() {
        [key, rest @ ..] => {
            Some((key.to_ascii_lowercase(), rest.trim_ascii_start().strip_prefix(b"=")?))
        }
        [] => None,
    })
}

fn size(digits: &[u8]) -> Result<Shape> {
    let (width, height) = digits.split_at(digits.len() / 2);
    match (digits, line::size(width), line::size(height)) {
        ([level @ b'1'..=b'3'], ..) => Ok(STANDARD_SHAPES[usize::from(level - b'1')]),
        (_, Some(cols), Some(rows)) => Shape::new(rows, cols),
        _ => Err(Error::input(format_args!(
            "`b` is 1, 2, 3, or a width and a height, not {}",
            quote(digits)
        ))),
    }
}

#[derive(Debug, Default)]
pub(crate) struct LinkDecoder {
    bits: Vec<u64>,
}

impl LinkDecoder {
    pub(crate) fn decode(
        &mut self,
        link: &[u8],
        backend: Backend,
        board: &mut Bitmap,
    ) -> Result<()> {
        let (mut b, mut m) = (None, None);
        for (key, value) in parameters(trim(link)) {
            let seen = match key {
                b'b' => b.replace(value),
                b'm' => m.replace(value),
                _ => None,
            };
            if seen.is_some() {
                return Err(Error::input(format_args!("`{}=` is there twice", char::from(key))));
            }
        }
        let missing =
            || Error::input(format_args!("expected `b=SIZE&m=BITS`, found {}", quote(trim(link))));
        let shape = size(b.ok_or_else(missing)?)?;
        check_size(shape)?;
        let digits = m.unwrap_or_default();
        board.reset(shape.cols);
        let unpacked = dispatch!(backend, simd => {
            let unpacked = base32::unpack(simd, digits, &mut self.bits);
            board.append_rows(&self.bits, 0, shape.rows);
            unpacked
        });
        if let Err(at) = unpacked {
            return Err(Error::input(format_args!(
                "`m` holds {}, but its digits are 0-9 and a-v",
                quote(&digits[at..=at])
            )));
        }
        let cells = shape.cells() as usize;
        let has_stray_bits = match self.bits.get(cells / 64..) {
            Some([last, beyond @ ..]) => {
                last >> (cells % 64) != 0 || beyond.iter().any(|&word| word != 0)
            }
            _ => false,
        };
        if digits.len() > cells.div_ceil(5) || has_stray_bits {
            return Err(Error::input("`m` goes on past the end of the board"));
        }
        Ok(())
    }
}
