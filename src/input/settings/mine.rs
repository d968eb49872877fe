//! The symbols that the user gives for the cells of a layout.

use std::fmt;

use crate::{
    Error, Result, error::quote, kernel::pack::Alphabet, settings::Settings, text::number,
};

/// The symbols of a mine, and perhaps those of a safe cell.
#[derive(Debug, Clone)]
pub(crate) struct Mine {
    mines: Vec<Symbol>,
    /// If this is empty, every cell that is no mine is safe. Otherwise only these symbols and the numbers
    /// from 0 to 8 are.
    safe: Vec<Symbol>,
    /// Whether the user named only safe cells, so that `mines` are the usual ones.
    pub are_usual: bool,
}

#[derive(Debug, Clone)]
pub(crate) struct Symbol {
    pub text: String,
    pub number: Option<f64>,
}

impl Symbol {
    pub(super) fn new(text: &str) -> Symbol {
        Symbol { text: text.to_owned(), number: number(text) }
    }

    pub(super) fn is_forbidden(character: char) -> bool {
        character.is_whitespace() || character.is_control() || ",;\"".contains(character)
    }

    pub(super) fn occurs_in(&self, text: &[u8]) -> bool {
        memchr::memmem::find(text, self.text.as_bytes()).is_some()
    }

    /// Numbers compare by value, so that `-1` finds `-1.0`.
    #[inline]
    pub(in crate::input) fn matches(&self, cell: &[u8]) -> bool {
        let by_value = || cell.len() > 1 || self.text.len() > 1;
        cell == self.text.as_bytes()
            || self.number.is_some() && by_value() && number(cell) == self.number
    }
}

impl Mine {
    /// Returns `None` if the user has named no symbol.
    pub(crate) fn new(Settings { mine: mines, safe, .. }: &Settings) -> Result<Option<Mine>> {
        let is_unfit = |text: &String| text.is_empty() || text.contains(Symbol::is_forbidden);
        if mines.iter().any(is_unfit) {
            return Err(Error::usage(
                "a mine symbol can't be empty, or hold a separator or a quote; for several, give each to «mine» on its own",
            ));
        }
        if safe.iter().any(|text| text != " " && is_unfit(text)) {
            return Err(Error::usage(
                "a safe symbol can't be empty, or hold a separator or a quote, though it may be one space; for several, give each to «safe» on its own",
            ));
        }
        let symbols = |texts: &[String]| Vec::from_iter(texts.iter().map(|text| Symbol::new(text)));
        let (mut mines, safe, are_usual) = (symbols(mines), symbols(safe), mines.is_empty());
        let is_safe = |text: &str| safe.iter().any(|symbol| symbol.matches(text.as_bytes()));
        if let Some(Symbol { text, .. }) = mines.iter().find(|mine| is_safe(&mine.text)) {
            return Err(Error::usage(format_args!("`{text}` is named by both «mine» and «safe»")));
        }
        if are_usual && !safe.is_empty() {
            let usual = is_safe("0").then_some("1").into_iter().chain(["*", "#"]);
            mines.extend(usual.filter(|text| !is_safe(text)).map(Symbol::new));
        } else if are_usual {
            return Ok(None);
        }
        if mines.is_empty() {
            return Err(Error::usage("«safe» names all the usual mines, so name one with «mine»"));
        }
        Ok(Some(Mine { mines, safe, are_usual }))
    }

    pub(crate) fn symbols(&self) -> &[Symbol] {
        &self.mines
    }

    pub(crate) fn safe_symbols(&self) -> &[Symbol] {
        &self.safe
    }

    /// Whether the user has named every cell, so that any other is an error.
    pub(crate) fn names_all_cells(&self) -> bool {
        !self.safe.is_empty()
    }

    /// Whether 1 is a mine only because the safe symbol is 0.
    pub(crate) fn takes_ones_as_usual(&self) -> bool {
        self.are_usual && self.matches_number(1.0)
    }

    /// Whether a space is a cell, and so never separates or pads.
    pub(crate) fn has_space(&self) -> bool {
        self.safe.iter().any(|symbol| symbol.text == " ")
    }

    #[inline]
    pub(crate) fn matches(&self, cell: &[u8]) -> bool {
        self.mines.iter().any(|symbol| symbol.matches(cell))
    }

    pub(crate) fn matches_number(&self, cell: f64) -> bool {
        self.mines.iter().any(|symbol| symbol.number == Some(cell))
    }

    /// A Boolean is a mine by its name, or as 1 or 0.
    pub(crate) fn matches_bool(&self, cell: bool) -> bool {
        let is_name =
            |symbol: &Symbol| symbol.text.eq_ignore_ascii_case(if cell { "true" } else { "false" });
        self.are_usual && cell && !self.safe.iter().any(is_name)
            || self.mines.iter().any(is_name)
            || self.matches_number(u8::from(cell).into())
    }

    /// Whether a cell is a mine. Fails if it is neither that nor safe.
    #[inline]
    pub(crate) fn read(&self, cell: &[u8]) -> Result<bool> {
        let is_mine = self.matches(cell);
        let is_safe = || {
            self.safe.iter().any(|symbol| symbol.matches(cell))
                // `01` is two cells that were not separated.
                || !matches!(cell, [b'0', b'0'..=b'9', ..]) && number(cell).is_some_and(is_count)
        };
        if is_mine || !self.names_all_cells() || is_safe() {
            return Ok(is_mine);
        }
        Err(unnamed_cell(&quote(cell)))
    }

    /// Like [`Mine::read`] for an element of an array, with `None` for one that is no cell.
    pub(crate) fn read_number(&self, cell: f64) -> Option<bool> {
        let is_safe = || is_count(cell) || self.safe.iter().any(|safe| safe.number == Some(cell));
        let is_mine = self.matches_number(cell)
            || !self.are_usual && (cell == 0.0 || cell == 1.0) && self.matches_bool(cell == 1.0);
        (is_mine || !self.names_all_cells() || is_safe()).then_some(is_mine)
    }

    pub(crate) fn occurs_in(&self, text: &[u8]) -> bool {
        self.mines.iter().any(|symbol| symbol.occurs_in(text))
    }

    pub(crate) fn has_number(&self) -> bool {
        self.mines.iter().any(|symbol| symbol.number.is_some())
    }

    /// Whether a symbol is a number from 0 up. Only then could a list of coordinates be mistaken for a board.
    pub(crate) fn may_be_coordinate(&self) -> bool {
        self.mines.iter().any(|symbol| symbol.number.is_some_and(|number| number >= 0.0))
    }

    /// A symbol of several characters, which only fits among cells that are separated.
    pub(crate) fn long_symbol(&self) -> Option<&str> {
        let mut texts = self.mines.iter().chain(&self.safe).map(|symbol| &*symbol.text);
        texts.find(|text| text.chars().nth(1).is_some())
    }

    /// The cells that the fast paths take: the first two mines and one safe cell, if each is one byte.
    pub(crate) fn alphabet(mine: Option<&Mine>) -> Option<Alphabet> {
        let Some(mine) = mine else { return Some(Alphabet { mines: *b"*#", safe: b'.' }) };
        let byte = |symbol: &Symbol| symbol.text.bytes().next().filter(|_| symbol.text.len() == 1);
        let first = byte(&mine.mines[0]).filter(|_| mine.long_symbol().is_none())?;
        let second = mine.mines.get(1).map_or(Some(first), byte)?;
        let likely: &[u8] = if first.is_ascii_digit() || first == b'.' { b"012" } else { b".01" };
        let guess = || likely.iter().copied().find(|&safe| !mine.matches(&[safe]));
        Some(Alphabet { mines: [first, second], safe: mine.safe.first().map_or_else(guess, byte)? })
    }
}

/// Whether a number could count the mines around a cell.
fn is_count(number: f64) -> bool {
    number <= 8.0 && f64::from(number as u8) == number
}

/// The error for a cell that is none of the symbols, where the user has named them all.
#[cold]
pub(crate) fn unnamed_cell(cell: &str) -> Error {
    Error::input(format_args!(
        "{cell} is neither a mine, a safe cell nor a number from 0 to 8; name it with «mine» or «safe»"
    ))
}

impl fmt::Display for Mine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let quoted: Vec<_> = self.mines.iter().map(|symbol| format!("`{}`", symbol.text)).collect();
        f.write_str(&quoted.join(" or "))
    }
}
