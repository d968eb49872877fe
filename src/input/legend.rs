//! What the cells of a position are called.

use super::{Mine, layout::Layout, options::Symbol, text::line::characters};
use crate::{
    Error, Result,
    bitmap::{
        NO_CELL, RowBuilder,
        codes::{CLOSED, CODE_BITS, MINE},
    },
    error::quote,
    text::number,
};

/// The symbols that the user gave.
#[derive(Debug, Clone, Default)]
pub(crate) struct Symbols {
    pub closed: Vec<String>,
    pub mines: Vec<String>,
    pub zeros: Vec<String>,
}

impl Symbols {
    /// Whether these, or a total, say something that only positions have.
    pub(crate) fn describe_positions(&self, total: Option<u64>, layout: &Layout) -> bool {
        total.is_some()
            || layout.total.is_some()
            || !self.closed.is_empty()
            || !self.zeros.is_empty()
    }
}

#[derive(Debug)]
pub(crate) struct Legend {
    symbols: Vec<(Symbol, u8)>,
    /// The code of any cell that is no symbol and no shown number.
    other: u8,
    /// The code of each byte that is a cell by itself.
    bytes: [u8; 256],
    /// The code of each value of the type that arrays of positions mostly have.
    int8: [u8; 256],
}

impl Legend {
    pub(crate) fn new(Symbols { closed, mines, zeros }: &Symbols) -> Result<Legend> {
        let mut symbols: Vec<(Symbol, u8)> = Vec::new();
        let code_of = |symbols: &[(Symbol, u8)], text: &str| {
            symbols.iter().find(|(known, _)| known.matches(text.as_bytes())).map(|(_, code)| *code)
        };
        for (texts, code) in [(closed, CLOSED), (mines, MINE), (zeros, 0)] {
            for text in texts {
                if text != " " && text.contains(Symbol::is_forbidden) {
                    return Err(Error::usage(
                        "a symbol can't hold a separator or a quote, though it may be one space; for several symbols, repeat the flag",
                    ));
                }
                if code_of(&symbols, text).is_some_and(|known| known != code) {
                    return Err(Error::usage(format_args!(
                        "`{text}` is given two meanings by --closed, --mine and --zero"
                    )));
                }
                symbols.push((Symbol::new(text), code));
            }
        }
        let defaults = [("?", CLOSED), ("-2", CLOSED), ("*", MINE), ("-1", MINE)];
        for (text, code) in defaults {
            if closed.is_empty()
                && (code == CLOSED || mines.is_empty())
                && code_of(&symbols, text).is_none()
            {
                symbols.push((Symbol::new(text), code));
            }
        }
        Ok(Legend::with(symbols, NO_CELL))
    }

    /// Reads what is said to be a layout as if it were a position, with any unknown cell closed.
    pub(crate) fn lenient(mine: Option<&Mine>) -> Legend {
        let mines = mine.map_or_else(|| vec![Symbol::new("#")], |mine| mine.symbols().to_vec());
        Legend::with(mines.into_iter().map(|symbol| (symbol, MINE)).collect(), CLOSED)
    }

    fn with(symbols: Vec<(Symbol, u8)>, other: u8) -> Legend {
        let mut legend = Legend { symbols, other, bytes: [NO_CELL; 256], int8: [NO_CELL; 256] };
        legend.int8 = std::array::from_fn(|byte| legend.code_of_number((byte as i8).into()));
        for byte in (b'!'..=b'~').filter(|&byte| !Symbol::is_forbidden(byte.into())) {
            legend.bytes[usize::from(byte)] = legend.look_up(&[byte]);
        }
        legend.bytes[usize::from(b' ')] = legend.symbol(b" ").unwrap_or(NO_CELL);
        legend
    }

    /// Whether a space is a cell, and so never separates or pads.
    pub(crate) fn has_space(&self) -> bool {
        self.bytes[usize::from(b' ')] != NO_CELL
    }

    fn symbol(&self, cell: &[u8]) -> Option<u8> {
        // Containers differ in whether they keep NaN apart from null.
        let is_absent = |text: &[u8]| text.eq_ignore_ascii_case(b"nan") || text == b"null";
        let matches = |symbol: &Symbol| {
            symbol.matches(cell) || is_absent(cell) && is_absent(symbol.text.as_bytes())
        };
        self.symbols.iter().find(|(symbol, _)| matches(symbol)).map(|(_, code)| *code)
    }

    /// May be [`NO_CELL`].
    pub(crate) fn look_up(&self, cell: &[u8]) -> u8 {
        // `01` is two cells that were not separated.
        let value = number(cell).filter(|_| !matches!(cell, [b'0', b'0'..=b'9', ..]));
        value.map_or_else(
            || self.symbol(cell).unwrap_or(self.other),
            |value| self.code_of_number(value),
        )
    }

    /// May be [`NO_CELL`].
    pub(crate) fn code_of_number(&self, value: f64) -> u8 {
        match self.symbols.iter().find(|(symbol, _)| symbol.number == Some(value)) {
            Some(&(_, code)) => code,
            None if value.is_nan() => self.symbol(b"nan").unwrap_or(self.other),
            None if value <= 8.0 && f64::from(value as u8) == value => value as u8,
            None => self.other,
        }
    }

    #[inline]
    pub(crate) fn code_of_int8(&self, byte: u8) -> u8 {
        self.int8[usize::from(byte)]
    }

    #[inline]
    pub(crate) fn code_of_character(&self, byte: u8) -> u8 {
        self.bytes[usize::from(byte)]
    }

    /// For an ASCII character, or for a negative number as an `i8`.
    #[inline]
    pub(crate) fn code_of_short(&self, byte: u8) -> u8 {
        [&self.bytes, &self.int8][usize::from(byte >> 7)][usize::from(byte)]
    }

    #[inline]
    pub(crate) fn push(&self, cell: &[u8], row: &mut RowBuilder) -> Result<()> {
        let code = match *cell {
            [byte] => self.code_of_character(byte),
            [b'-', digit @ b'1'..=b'9'] => self.code_of_int8(b'0'.wrapping_sub(digit)),
            _ => self.look_up(cell),
        };
        if code == NO_CELL {
            return Err(unknown_cell(&quote(cell)));
        }
        row.push_code(code);
        Ok(())
    }

    /// Adds cells that nothing separates. An error has the offset of its cell.
    pub(crate) fn push_characters(
        &self,
        cells: &[u8],
        row: &mut RowBuilder,
    ) -> Result<(), (usize, Error)> {
        let mut at = row.push_cells::<CODE_BITS>(cells, |byte| self.code_of_character(byte));
        for cell in characters(&cells[at..]) {
            self.push(cell, row).map_err(|error| (at, error))?;
            at += cell.len();
        }
        Ok(())
    }
}

#[cold]
pub(crate) fn unknown_cell(cell: &str) -> Error {
    Error::input(format_args!(
        "{cell} is no cell of a position, whose numbers go from 0 to 8; name it with --closed, --mine or --zero, \
         or if these are layouts, make positions of them with --reveal"
    ))
}
