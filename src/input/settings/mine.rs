//! The symbols that the user gives for a mine in a layout.

use std::fmt;

use crate::{Error, Result, kernel::pack::Alphabet, text::number};

/// The user's symbols for a mine: one or more. Every other cell is then safe.
#[derive(Debug, Clone)]
pub(crate) struct Mine(Vec<Symbol>);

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

    /// Numbers compare by value, so that `-1` finds `-1.0`.
    #[inline]
    pub(in crate::input) fn matches(&self, cell: &[u8]) -> bool {
        let by_value = || cell.len() > 1 || self.text.len() > 1;
        cell == self.text.as_bytes()
            || self.number.is_some() && by_value() && number(cell) == self.number
    }
}

impl Mine {
    pub(crate) fn new(symbols: &[String]) -> Option<Mine> {
        (!symbols.is_empty()).then(|| Mine(symbols.iter().map(|text| Symbol::new(text)).collect()))
    }

    /// Refuses symbols that no layout can have. Positions have looser rules.
    pub(super) fn check(&self) -> Result<()> {
        if self
            .0
            .iter()
            .any(|Symbol { text, .. }| text.is_empty() || text.contains(Symbol::is_forbidden))
        {
            return Err(Error::usage(
                "a mine symbol can't be empty, or hold a separator or a quote; for several, give each to «mine» on its own",
            ));
        }
        Ok(())
    }

    pub(crate) fn symbols(&self) -> &[Symbol] {
        &self.0
    }

    #[inline]
    pub(crate) fn matches(&self, cell: &[u8]) -> bool {
        self.0.iter().any(|symbol| symbol.matches(cell))
    }

    pub(crate) fn matches_number(&self, cell: f64) -> bool {
        self.0.iter().any(|symbol| symbol.number == Some(cell))
    }

    /// A Boolean is a mine by its name, or as 1 or 0.
    pub(crate) fn matches_bool(&self, cell: bool) -> bool {
        let is_name =
            |symbol: &Symbol| symbol.text.eq_ignore_ascii_case(if cell { "true" } else { "false" });
        self.0.iter().any(is_name) || self.matches_number(u8::from(cell).into())
    }

    pub(crate) fn occurs_in(&self, text: &[u8]) -> bool {
        self.0.iter().any(|symbol| memchr::memmem::find(text, symbol.text.as_bytes()).is_some())
    }

    pub(crate) fn has_number(&self) -> bool {
        self.0.iter().any(|symbol| symbol.number.is_some())
    }

    /// Whether a symbol is a number from 0 up. Only then could a list of coordinates be mistaken for a board.
    pub(crate) fn may_be_coordinate(&self) -> bool {
        self.0.iter().any(|symbol| symbol.number.is_some_and(|number| number >= 0.0))
    }

    /// A symbol of several characters, which only fits among cells that are separated.
    pub(crate) fn long_symbol(&self) -> Option<&str> {
        self.0.iter().map(|symbol| &*symbol.text).find(|text| text.chars().nth(1).is_some())
    }

    /// The cells that the fast paths take, if there are up to two mines of one byte.
    pub(crate) fn alphabet(mine: Option<&Mine>) -> Option<Alphabet> {
        let Some(mine) = mine else { return Some(Alphabet { mines: *b"*#", safe: b'.' }) };
        let (([first, last], _) | ([first], last)) = (mine.symbols(), &mine.0[0]) else {
            return None;
        };
        let (&[first], &[last]) = (first.text.as_bytes(), last.text.as_bytes()) else {
            return None;
        };
        let likely: &[u8] = if first.is_ascii_digit() || first == b'.' { b"012" } else { b".01" };
        let safe = likely.iter().copied().find(|safe| ![first, last].contains(safe))?;
        Some(Alphabet { mines: [first, last], safe })
    }
}

impl fmt::Display for Mine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let quoted: Vec<_> = self.0.iter().map(|symbol| format!("`{}`", symbol.text)).collect();
        f.write_str(&quoted.join(" or "))
    }
}
