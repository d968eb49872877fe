//! What the cells of a position are called.

use super::mine::{Mine, Symbol};
use crate::{
    Error, Result,
    bitmap::{
        NO_CELL, RowBuilder,
        codes::{CLOSED, CODE_BITS, MINE},
    },
    error::quote,
    kernel::pack::CodeTable,
    settings::Settings,
    text::{characters, number},
};

/// The codes that [`Legend::lenient`] gives to a whole number above 8, and to a cell that is plainly safe.
pub(crate) const LARGE_NUMBER: u8 = 11;
pub(crate) const BLANK: u8 = 12;

#[derive(Debug)]
pub(crate) struct Legend {
    symbols: Vec<(Symbol, u8)>,
    /// Whether a cell that is neither a symbol nor a shown number has a code, rather than being an error.
    is_lenient: bool,
    has_empty: bool,
    /// The code of each byte that is a cell by itself.
    pub characters: CodeTable,
    /// The code of each `i8`, which is the usual element type of arrays of positions.
    pub int8: CodeTable,
    /// The code of each ASCII character, and of each negative number as an `i8`.
    pub short_cells: CodeTable,
}

impl Legend {
    pub(crate) fn new(
        Settings { closed, mine: mines, zeros, safe, .. }: &Settings,
    ) -> Result<Legend> {
        if !safe.is_empty() {
            return Err(Error::usage(
                "«safe» is for layouts; in a position, name such a cell with «zero» or «closed»",
            ));
        }
        let mut symbols: Vec<(Symbol, u8)> = Vec::new();
        let code_of = |symbols: &[(Symbol, u8)], text: &str| {
            symbols.iter().find(|(known, _)| known.matches(text.as_bytes())).map(|(_, code)| *code)
        };
        for (texts, code) in [(closed, CLOSED), (mines, MINE), (zeros, 0)] {
            for text in texts {
                if text != " " && text.contains(Symbol::is_forbidden) {
                    return Err(Error::usage(
                        "a symbol can't hold a separator or a quote, though it may be one space; for several symbols, give each on its own",
                    ));
                }
                if code_of(&symbols, text).is_some_and(|known| known != code) {
                    return Err(Error::usage(format_args!(
                        "`{text}` is given two meanings by «closed», «mine» and «zero»"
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
        Ok(Legend::with(symbols, false))
    }

    /// Reads what is said to be a layout as if it were a position, with any unknown cell closed.
    pub(crate) fn lenient(mine: Option<&Mine>) -> Legend {
        let mines = mine.map_or_else(|| vec![Symbol::new("#")], |mine| mine.symbols().to_vec());
        // A 1 that is only a mine by default keeps its value, so that the survey can tell it from a mark.
        let mines = mines.into_iter().filter(|symbol| {
            symbol.number.is_none() || !mine.is_some_and(Mine::takes_ones_as_usual)
        });
        let booleans = [true, false].into_iter();
        let booleans = booleans.filter(|&cell| mine.is_some_and(|mine| mine.matches_bool(cell)));
        let mines = mines.chain(booleans.map(|cell| Symbol::new(&cell.to_string())));
        let safe = mine.into_iter().flat_map(Mine::safe_symbols).cloned();
        let blanks = safe.chain([".", "false"].map(Symbol::new)).map(|symbol| (symbol, BLANK));
        Legend::with(mines.map(|symbol| (symbol, MINE)).chain(blanks).collect(), true)
    }

    fn with(symbols: Vec<(Symbol, u8)>, is_lenient: bool) -> Legend {
        let has_empty = symbols.iter().any(|(symbol, _)| symbol.text.is_empty());
        let [characters, int8, short_cells] =
            std::array::from_fn(|_| CodeTable::new(0, |_| NO_CELL));
        let legend = Legend { symbols, is_lenient, has_empty, characters, int8, short_cells };
        let int8 = CodeTable::new(0, |byte| legend.code_of_number(byte.cast_signed().into()));
        let characters = CodeTable::new(b'0', |byte| match byte {
            b' ' => legend.symbol(b" ").unwrap_or(NO_CELL),
            b'!'..=b'~' if !Symbol::is_forbidden(byte.into()) => legend.look_up(&[byte]),
            _ => NO_CELL,
        });
        let short_cells =
            CodeTable::new(b'0', |byte| if byte < 128 { &characters } else { &int8 }.code(byte));
        Legend { characters, int8, short_cells, ..legend }
    }

    /// Whether a space is a cell, and so never separates or pads.
    pub(crate) fn has_space(&self) -> bool {
        self.characters.code(b' ') != NO_CELL
    }

    /// Whether a spreadsheet's empty cell is a cell, and so never pads.
    pub(crate) fn has_empty(&self) -> bool {
        self.has_empty
    }

    /// Whether some of what usually pads a line may be cells.
    pub(crate) fn has_blanks(&self) -> bool {
        self.has_space() || self.has_empty
    }

    fn code_of_other(&self, is_large_number: bool) -> u8 {
        match self.is_lenient {
            false => NO_CELL,
            true if is_large_number => LARGE_NUMBER,
            true => CLOSED,
        }
    }

    fn symbol(&self, cell: &[u8]) -> Option<u8> {
        // Containers differ in whether they keep NaN apart from null.
        let is_absent = |text: &[u8]| text.eq_ignore_ascii_case(b"nan") || text == b"null";
        let matches = |symbol: &Symbol| {
            symbol.matches(cell) || is_absent(cell) && is_absent(symbol.text.as_bytes())
        };
        self.symbols.iter().find(|(symbol, _)| matches(symbol)).map(|(_, code)| *code)
    }

    /// The code of a cell, or [`NO_CELL`] if it is unknown.
    pub(crate) fn look_up(&self, cell: &[u8]) -> u8 {
        // `01` is two cells that were not separated.
        let value = number(cell).filter(|_| !matches!(cell, [b'0', b'0'..=b'9', ..]));
        value.map_or_else(
            || self.symbol(cell).unwrap_or_else(|| self.code_of_other(false)),
            |value| self.code_of_number(value),
        )
    }

    /// The code of a number, or [`NO_CELL`] if it is unknown.
    pub(crate) fn code_of_number(&self, value: f64) -> u8 {
        let other = || self.code_of_other(value > 8.0 && value.fract() == 0.0);
        match self.symbols.iter().find(|(symbol, _)| symbol.number == Some(value)) {
            Some(&(_, code)) => code,
            None if value.is_nan() => self.symbol(b"nan").unwrap_or_else(other),
            None if value <= 8.0 && f64::from(value as u8) == value => value as u8,
            None => other(),
        }
    }

    #[inline]
    pub(crate) fn push(&self, cell: &[u8], row: &mut RowBuilder) -> Result<()> {
        let code = match *cell {
            [byte] => self.characters.code(byte),
            [b'-', digit @ b'1'..=b'9'] => self.int8.code(b'0'.wrapping_sub(digit)),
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
        let mut at = row.push_cells::<CODE_BITS>(cells, |byte| self.characters.code(byte));
        for cell in characters(&cells[at..]) {
            self.push(cell, row).map_err(|error| (at, error))?;
            at += cell.len();
        }
        Ok(())
    }
}

#[cold]
pub(crate) fn unknown_cell(cell: &str) -> Error {
    if ["true", "false"].iter().any(|name| cell.trim_matches('`').ends_with(name)) {
        return Error::input(format_args!(
            "{cell} is a cell of a layout, not of a position; records that `odds` wrote are read with \
             «field=position», and layouts are made positions with «reveal»"
        ));
    }
    Error::input(format_args!(
        "{cell} is no cell of a position, whose numbers go from 0 to 8; name it with «closed», «mine» or «zero», \
         or if these are layouts, make positions of them with «reveal»"
    ))
}
