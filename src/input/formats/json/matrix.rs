//! One JSON record as a board.

use std::{collections::BTreeMap, fmt};

use serde::de::{self, DeserializeSeed, Deserializer, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::{Fault, fast};
use crate::{
    Error,
    board::bitmap::{Bitmap, RowBuilder},
    error::quote,
    input::{Collector, Mine, Options, formats::pttacg::Decoder, options::number},
};

/// Whether a string in a row is one cell. If not, it is a row itself.
pub(super) fn is_cell(text: &str) -> bool {
    text.chars().count() == 1 || serde_json::from_str::<f64>(text).is_ok()
}

#[derive(Default)]
pub(super) struct Matrix {
    mine: Option<Mine>,
    field: Option<String>,
    board: Bitmap,
    row: RowBuilder,
    /// Whether the board has marks, and whether it has numbers. With both, a 1 is a count.
    notations: [bool; 2],
    decoder: Decoder,
}

impl Matrix {
    pub(super) fn new(options: &Options) -> Matrix {
        Matrix { mine: options.mine.clone(), field: options.field.clone(), ..Matrix::default() }
    }

    pub(super) fn fresh(&self) -> Matrix {
        Matrix { mine: self.mine.clone(), field: self.field.clone(), ..Matrix::default() }
    }

    /// Adds the record that `text` begins with, if the fast path takes it, and returns its length.
    pub(super) fn push_bare(&mut self, text: &[u8], out: &mut Collector<'_>) -> Option<usize> {
        if self.field.is_some() { None } else { self.push_fast(text, out) }
    }

    fn push_fast(&mut self, text: &[u8], out: &mut Collector<'_>) -> Option<usize> {
        if self.mine.is_some() {
            return None;
        }
        let len = fast::matrix(text, &mut self.row, &mut self.board)?;
        out.batch.push(self.board.grid());
        Some(len)
    }

    /// Adds the board of a well-formed record to a chunk.
    pub(super) fn push(&mut self, record: &str, out: &mut Collector<'_>) -> Result<(), Fault> {
        let value = self.find_board(record).map_err(|error| Fault(error, 0))?;
        let offset = value.as_ptr().addr() - record.as_ptr().addr();
        if value.starts_with('"') {
            let link: String = serde_json::from_str(value).unwrap_or_default();
            return self.decoder.push(link.as_bytes(), out).map_err(|error| Fault(error, offset));
        }
        if self.push_fast(value.as_bytes(), out).is_some() {
            return Ok(());
        }
        self.board.reset(0);
        self.notations = [false; 2];
        let mut parser = serde_json::Deserializer::from_str(value);
        parser.deserialize_seq(Rows(self)).map_err(|error| {
            let Fault(error, at) = Fault::from_json(&error, value.as_bytes());
            Fault(error, offset + at)
        })?;
        out.batch.push(self.board.grid());
        Ok(())
    }

    fn find_board<'r>(&self, record: &'r str) -> Result<&'r str, Error> {
        let object =
            |text| serde_json::from_str::<BTreeMap<String, &RawValue>>(text).unwrap_or_default();
        let keys = |text| {
            let keys: Vec<_> =
                object(text).keys().take(12).map(|key| quote(key.as_bytes())).collect();
            if keys.is_empty() {
                String::new()
            } else {
                format!(" (the keys here are {})", keys.join(", "))
            }
        };
        let mut value = record;
        for key in self.field.iter().flat_map(|field| field.split('.')) {
            let missing =
                || Error::input(format_args!("the record has no field `{key}`{}", keys(value)));
            value = object(value).get(key).ok_or_else(missing)?.get();
        }
        if value.starts_with('{') {
            let message = format!(
                "found an object; name the field with the board with --field{}",
                keys(value)
            );
            return Err(Error::input(message));
        }
        Ok(value)
    }

    #[inline]
    fn push_number<E: de::Error>(&mut self, value: f64) -> Result<(), E> {
        match &self.mine {
            Some(mine) => self.row.push(mine.matches_number(value)),
            None if value == 0.0 || value == 1.0 => self.push_plain(value == 1.0, 1)?,
            None => return Err(unknown(&value.to_string())),
        }
        Ok(())
    }

    fn push_text<E: de::Error>(&mut self, cell: &str) -> Result<(), E> {
        match (&self.mine, cell) {
            (Some(mine), _) => self.row.push(mine.matches(cell.as_bytes())),
            (None, "*" | "#" | ".") => self.push_plain(cell != ".", 0)?,
            (None, _) => self.push_number(number(cell).ok_or_else(|| unknown(cell))?)?,
        }
        Ok(())
    }

    #[inline]
    fn push_plain<E: de::Error>(&mut self, mine: bool, notation: usize) -> Result<(), E> {
        self.notations[notation] = true;
        if self.notations == [true; 2] {
            return Err(E::custom(
                "the board has both marks and numbers; say which is a mine with --mine",
            ));
        }
        self.row.push(mine);
        Ok(())
    }

    fn end_row<E: de::Error>(&mut self) -> Result<(), E> {
        let number = self.board.shape().rows + 1;
        self.row.append_to(&mut self.board, number).map_err(E::custom)
    }
}

#[cold]
fn unknown<E: de::Error>(cell: &str) -> E {
    E::custom(format_args!(
        "unknown cell {}; say which value is a mine with --mine",
        quote(cell.as_bytes())
    ))
}

struct Rows<'m>(&'m mut Matrix);
struct Row<'m>(&'m mut Matrix);
struct Cell<'m>(&'m mut Matrix);

impl<'de> Visitor<'de> for Rows<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a board: an array of rows")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut rows: A) -> Result<(), A::Error> {
        while rows.next_element_seed(Row(self.0))?.is_some() {}
        if self.0.board.shape().rows == 0 {
            return Err(de::Error::custom("the board has no rows"));
        }
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Row<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<(), D::Error> {
        self.0.row.clear();
        parser.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Row<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a row: an array of cells, or a string")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut cells: A) -> Result<(), A::Error> {
        while cells.next_element_seed(Cell(self.0))?.is_some() {}
        self.0.end_row()
    }

    fn visit_str<E: de::Error>(self, row: &str) -> Result<(), E> {
        if let Some(mine) = self.0.mine.as_ref().and_then(Mine::long_symbol) {
            return Err(E::custom(format_args!(
                "a row that is a string has no room for `{}` in a cell",
                mine
            )));
        }
        for cell in row.chars() {
            self.0.push_text(cell.encode_utf8(&mut [0; 4]))?;
        }
        self.0.end_row()
    }
}

impl<'de> DeserializeSeed<'de> for Cell<'_> {
    type Value = ();

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<(), D::Error> {
        parser.deserialize_any(self)
    }
}

impl Visitor<'_> for Cell<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a cell")
    }

    fn visit_bool<E: de::Error>(self, cell: bool) -> Result<(), E> {
        match &self.0.mine {
            Some(mine) => Ok(self.0.row.push(mine.matches_bool(cell))),
            _ => self.0.push_number(u8::from(cell).into()),
        }
    }

    fn visit_u64<E: de::Error>(self, cell: u64) -> Result<(), E> {
        self.0.push_number(cell as f64)
    }

    fn visit_i64<E: de::Error>(self, cell: i64) -> Result<(), E> {
        self.0.push_number(cell as f64)
    }

    fn visit_f64<E: de::Error>(self, cell: f64) -> Result<(), E> {
        self.0.push_number(cell)
    }

    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        self.0.push_text("null")
    }

    fn visit_str<E: de::Error>(self, cell: &str) -> Result<(), E> {
        // A row in a cell's place would otherwise pass for one safe cell.
        if let Some(mine) = &self.0.mine
            && mine.occurs_in(cell.as_bytes())
            && !mine.matches(cell.as_bytes())
            && !is_cell(cell)
        {
            return Err(E::custom(format_args!(
                "{} is more than one cell",
                quote(cell.as_bytes())
            )));
        }
        self.0.push_text(cell)
    }
}
