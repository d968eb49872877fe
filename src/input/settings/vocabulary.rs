//! The spellings of cells that the kernel for separated cells is asked to expect.
//!
//! A wrong choice only costs speed. Each vocabulary reads a cell as the general parsers do, or not
//! at all.

use super::mine::Mine;
use crate::kernel::{
    pack::Alphabet,
    separated::{Vocabulary, Word},
};

#[derive(Debug, Default)]
pub(crate) struct Vocabularies {
    /// The vocabularies for numbers that are written as `1`, and as `1.0`.
    numbers: [Option<Vocabulary>; 2],
    booleans: Option<Vocabulary>,
    /// The vocabulary for cells that are strings, such as `"*"`.
    strings: Option<Vocabulary>,
    /// The alphabets for rows that are strings, such as `".*."` and `"010"`.
    rows: [Option<Alphabet>; 2],
}

fn words(mine: &str, safe: &str) -> Option<Vocabulary> {
    Some(Vocabulary { mine: Word::exactly(mine)?, safe: Word::exactly(safe)? })
}

/// Zeros and ones, or else solved grids, with a suffix on every number.
pub(crate) fn numbers(mine: Option<&Mine>, suffix: &str) -> Option<Vocabulary> {
    let Some(mine) = mine else { return words(&format!("1{suffix}"), &format!("0{suffix}")) };
    let mut values = mine.symbols().iter().filter_map(|symbol| symbol.number);
    let value = values.next().filter(|value| value.fract() == 0.0 && value.abs() < 1e6)? as i64;
    let last_digit = if mine.names_all_cells() { b'8' } else { b'9' };
    Some(Vocabulary {
        mine: Word::exactly(&format!("{value}{suffix}"))?,
        safe: Word::new(b'0'..=last_digit, suffix.as_bytes())?,
    })
    .filter(|_| mine.symbols().len() == 1 || mine.are_usual)
}

/// For text with the usual cells, or with a symbol that is no number.
pub(crate) fn marks(mine: Option<&Mine>, head: &[u8]) -> Option<Vocabulary> {
    let Some(mine) = mine else { return words(if head.contains(&b'*') { "*" } else { "#" }, ".") };
    match (mine.symbols(), mine.safe_symbols()) {
        (mines, [safe, ..]) => {
            words(&mines.iter().find(|symbol| symbol.occurs_in(head))?.text, &safe.text)
        }
        ([symbol], []) => Some(Vocabulary {
            mine: Word::exactly(&symbol.text)?,
            safe: Word::new(b'!'..=b'~', b"")?,
        }),
        _ => None,
    }
}

impl Vocabularies {
    pub(crate) fn new(mine: Option<&Mine>) -> Vocabularies {
        let booleans = match mine.map(|mine| [true, false].map(|cell| mine.matches_bool(cell))) {
            None | Some([true, false]) => words("true", "false"),
            Some([false, true]) => words("false", "true"),
            Some(_) => None,
        };
        // JSON spells a backslash as two.
        let alphabet = Mine::alphabet(mine)
            .filter(|alphabet| !alphabet.mines.contains(&b'\\') && alphabet.safe != b'\\');
        Vocabularies {
            numbers: ["", ".0"].map(|suffix| numbers(mine, suffix)),
            booleans,
            strings: words("\"*\"", "\".\"").filter(|_| mine.is_none()),
            rows: [alphabet, if mine.is_some() { alphabet } else { Some(Alphabet::DIGITS) }],
        }
    }

    /// For JSON that begins with a string of several cells.
    pub(crate) fn for_strings(&self, json: &[u8]) -> Option<Alphabet> {
        self.rows[usize::from(json.strip_prefix(b"\"")?.first()?.is_ascii_digit())]
    }

    /// For JSON that begins with a cell.
    #[inline]
    pub(crate) fn for_json(&self, json: &[u8]) -> Option<&Vocabulary> {
        match json {
            [b't' | b'f', ..] => &self.booleans,
            [b'"', ..] => &self.strings,
            [_, b'.', ..] | [b'-' | b'0'..=b'9', b'0'..=b'9', b'.', ..] => &self.numbers[1],
            _ => &self.numbers[0],
        }
        .as_ref()
    }
}
