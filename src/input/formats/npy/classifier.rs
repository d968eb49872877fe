//! Turns stored elements into cells of one byte each, for arrays and for Parquet's pages.

use std::sync::Arc;

use super::element::{Element, Pattern};
use crate::{
    Error, Result,
    bitmap::NO_CELL,
    input::{Mine, Options, settings::legend::Legend},
};

/// Turns array elements into cells. Layouts compare bit patterns, which needs only one loop for each element
/// size.
#[derive(Debug, Clone)]
pub(crate) enum Classifier {
    /// Each byte is the cell itself.
    Bytes,
    /// The cell for a byte of 0, and for any other.
    Booleans([u8; 2]),
    /// The element's size, its pattern for 1, and its patterns for 0 and -0.
    Binary(usize, Pattern, [Pattern; 2]),
    /// The element's size, and the patterns of the mines. Every other element is safe.
    Symbols(usize, Vec<Pattern>),
    Lookup(Element, Arc<Lookup>),
}

#[derive(Debug)]
pub(crate) struct Lookup {
    /// The cell for each whole number that fits an `i8`.
    small: [u8; 256],
    others: Others,
}

/// What gives the cell for a number that doesn't fit an `i8`.
#[derive(Debug)]
enum Others {
    Invalid,
    Position(Arc<Legend>),
    Layout(Mine),
}

impl Classifier {
    /// For numbers that are the cells of a layout or of a position.
    pub(crate) fn new(element: Element, options: &Options) -> Result<Classifier> {
        let Some(legend) = &options.legend else {
            return Classifier::for_layouts(element, options.mine.as_ref());
        };
        if element.kind == b'b' {
            return Ok(Classifier::Booleans(
                [&b"false"[..], b"true"].map(|cell| legend.look_up(cell)),
            ));
        }
        Ok(Classifier::lookup(
            element,
            |byte| legend.int8.code(byte),
            Others::Position(legend.clone()),
        ))
    }

    /// For the numbers of pairs. It keeps those from 0 to 127 as they are.
    pub(crate) fn for_pairs(element: Element) -> Classifier {
        Classifier::lookup(element, |byte| if byte < 128 { byte } else { NO_CELL }, Others::Invalid)
    }

    /// For code points that are each a cell. It takes only ASCII, and without a mine symbol only
    /// marks, because marks and digits must not meet on one board.
    pub(crate) fn for_characters(element: Element, options: &Options) -> Classifier {
        let cell = |byte: u8| match (&options.legend, &options.mine, byte) {
            (Some(legend), ..) => legend.characters.code(byte),
            (None, Some(mine), b' '..=b'~') => mine.read(&[byte]).map_or(NO_CELL, u8::from),
            (None, None, b'*' | b'#' | b'.') => (byte != b'.').into(),
            _ => NO_CELL,
        };
        Classifier::lookup(element, cell, Others::Invalid)
    }

    fn lookup(element: Element, cell: impl Fn(u8) -> u8, others: Others) -> Classifier {
        let small = std::array::from_fn(|byte| cell(byte as u8));
        Classifier::Lookup(element, Arc::new(Lookup { small, others }))
    }

    fn for_layouts(element: Element, mine: Option<&Mine>) -> Result<Classifier> {
        let pattern = |value: f64| element.encode(value).unwrap_or_default();
        let Some(mine) = mine else {
            return Ok(match (element.kind, element.size) {
                (b'b', _) => Classifier::Booleans([0, 1]),
                (_, 1) => Classifier::Bytes,
                _ => Classifier::Binary(element.size, pattern(1.0), [pattern(0.0), pattern(-0.0)]),
            });
        };
        let mut values = Vec::new();
        for symbol in mine.symbols().iter().filter(|_| !mine.are_usual) {
            match (symbol.number, &*symbol.text.to_ascii_lowercase()) {
                (Some(0.0), _) | (_, "false") => values.extend([0.0, -0.0]),
                (Some(number), _) => values.push(number),
                (_, "true") => values.push(1.0),
                _ => {
                    return Err(Error::input(format_args!(
                        "an array holds numbers, and `{}` is none",
                        symbol.text
                    )));
                }
            }
        }
        Ok(match element.kind {
            b'b' => Classifier::Booleans([false, true].map(|cell| mine.matches_bool(cell).into())),
            _ if mine.names_all_cells() => {
                let cell = |byte: u8| cell_of(mine, byte.cast_signed().into());
                Classifier::lookup(element, cell, Others::Layout(mine.clone()))
            }
            _ => Classifier::Symbols(
                element.size,
                values.into_iter().filter_map(|value| element.encode(value)).collect(),
            ),
        })
    }

    /// A byte for each element. In a layout it is 0 if safe, 1 if a mine, and more if neither.
    /// Otherwise it is a position's code or a pair's number, or [`NO_CELL`].
    #[inline(always)]
    pub(crate) fn cells<'a>(&self, bytes: &'a [u8], buffer: &'a mut Vec<u8>) -> &'a [u8] {
        buffer.clear();
        match *self {
            Classifier::Bytes => return bytes,
            Classifier::Booleans([0, 1]) if bytes.iter().fold(0, |all, byte| all | byte) <= 1 => {
                return bytes;
            }
            Classifier::Booleans([no, yes]) => {
                buffer.extend(bytes.iter().map(|&byte| if byte == 0 { no } else { yes }))
            }
            Classifier::Binary(size, ..) | Classifier::Symbols(size, _) => match size {
                1 => self.classify::<1>(bytes, buffer),
                2 => self.classify::<2>(bytes, buffer),
                4 => self.classify::<4>(bytes, buffer),
                _ => self.classify::<8>(bytes, buffer),
            },
            Classifier::Lookup(element, ref lookup) => match (element.kind, element.size) {
                (b'i', 1) => {
                    buffer.extend(bytes.iter().map(|&byte| lookup.small[usize::from(byte)]))
                }
                (_, 1) => lookup.cells::<1>(element, bytes, buffer),
                (_, 2) => lookup.cells::<2>(element, bytes, buffer),
                (_, 4) => lookup.cells::<4>(element, bytes, buffer),
                _ => lookup.cells::<8>(element, bytes, buffer),
            },
        }
        buffer
    }

    #[inline(always)]
    fn classify<const N: usize>(&self, bytes: &[u8], cells: &mut Vec<u8>) {
        let elements = bytes.as_chunks::<N>().0;
        let cut = |pattern: &Pattern| std::array::from_fn::<u8, N, _>(|i| pattern[i]);
        cells.resize(elements.len(), 0);
        match self {
            Classifier::Binary(_, one, [zero, minus_zero]) => {
                let one = cut(one);
                let zero = cut(zero);
                let minus_zero = cut(minus_zero);
                for (cell, &e) in cells.iter_mut().zip(elements) {
                    *cell = 2 * u8::from((e != zero) & (e != minus_zero)) - u8::from(e == one);
                }
            }
            Classifier::Symbols(_, mines) => {
                for mine in mines.iter().map(cut) {
                    for (cell, &e) in cells.iter_mut().zip(elements) {
                        *cell |= u8::from(e == mine);
                    }
                }
            }
            _ => {}
        }
    }
}

fn cell_of(mine: &Mine, number: f64) -> u8 {
    mine.read_number(number).map_or(NO_CELL, u8::from)
}

impl Lookup {
    fn cells<const N: usize>(&self, element: Element, bytes: &[u8], cells: &mut Vec<u8>) {
        cells.extend(bytes.as_chunks::<N>().0.iter().map(|stored| {
            let value = element.of_size(N).value(stored, 0);
            // A float of this size has its units in its lowest bit. So the sum ends in the bits of
            // a whole `value`, and getting them that way is faster than a cast.
            const SHIFT: f64 = (3u64 << 51) as f64;
            let small = (value + SHIFT).to_bits() as i8;
            if f64::from(small) == value {
                self.small[usize::from(small.cast_unsigned())]
            } else {
                match &self.others {
                    Others::Invalid => NO_CELL,
                    Others::Position(legend) => legend.code_of_number(value),
                    Others::Layout(mine) => cell_of(mine, value),
                }
            }
        }));
    }
}
