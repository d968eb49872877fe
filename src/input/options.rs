//! How to read an input.

use super::InputFormat;
use crate::{Error, Result, kernel::pack::Alphabet};

#[derive(Debug, Clone)]
pub(crate) struct Options {
    pub format: Option<InputFormat>,
    pub mine: Option<Mine>,
    /// The keys that lead to the board in a JSON record, with dots between them.
    pub field: Option<String>,
    pub mmap: bool,
    pub chunk_size: usize,
    /// How many chunks may be under way at once.
    pub window: usize,
}

/// The user's symbol for a mine. Every other cell is then safe.
#[derive(Debug, Clone)]
pub(crate) struct Mine {
    pub text: String,
    pub number: Option<f64>,
}

impl Mine {
    pub(crate) fn new(symbol: &str) -> Result<Mine> {
        let splits = |c: char| c.is_whitespace() || c.is_control() || ",;\"".contains(c);
        if symbol.is_empty() || symbol.contains(splits) {
            return Err(Error::usage(
                "a mine symbol can't be empty, or hold a separator or a quote",
            ));
        }
        Ok(Mine { text: symbol.to_owned(), number: number(symbol) })
    }

    /// Numbers compare by value, so that `-1` finds `-1.0`.
    #[inline]
    pub(crate) fn matches(&self, cell: &str) -> bool {
        let by_value = || cell.len() > 1 || self.text.len() > 1;
        cell == self.text || self.number.is_some() && by_value() && number(cell) == self.number
    }

    /// The cells that the fast paths take, if a mine is one byte.
    pub(crate) fn alphabet(mine: Option<&Mine>) -> Option<Alphabet> {
        Some(match mine.map(|mine| mine.text.as_bytes()) {
            None => Alphabet { mines: *b"*#", safe: b'.' },
            Some(b"0") => Alphabet { mines: *b"00", safe: b'1' },
            Some(&[mine @ (b'1'..=b'9' | b'.')]) => Alphabet { mines: [mine; 2], safe: b'0' },
            Some(&[mine]) => Alphabet { mines: [mine; 2], safe: b'.' },
            Some(_) => return None,
        })
    }
}

/// A decimal number, but not `inf` or `nan`.
pub(crate) fn number(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite())
}
