//! Chooses the NumPy type that holds every value of a carried field exactly.

use std::io::{self, BufWriter, Read, Write};

use crate::{
    Error, Result,
    batch::{fields::Value, value},
    output::{
        grid::npy,
        inference::{BOOL, FLOAT, INT, UINT, types_holding},
    },
};

/// NumPy pads each string to the longest. An array is refused if it is larger than this, and more than
/// [`MOST_PADDED`] times as large as its text.
const SMALL_ARRAY: u64 = 64 << 20;
const MOST_PADDED: u64 = 16;

/// What is known about the values of one field, which decides the type of their array.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Values {
    /// The types that hold them all, as a set of flags.
    types: u8,
    /// Whether some are whole numbers, and whether some are not.
    has_integers: bool,
    has_fractions: bool,
    longest: u64,
    characters: u64,
    /// Whether a string ends in a NUL, which NumPy would drop as padding.
    ends_in_nul: bool,
}

impl Default for Values {
    fn default() -> Values {
        Values { types: BOOL | INT | UINT | FLOAT, ..Values::STRINGS }
    }
}

impl Values {
    pub(super) const STRINGS: Values = Values {
        types: 0,
        has_integers: false,
        has_fractions: false,
        longest: 0,
        characters: 0,
        ends_in_nul: false,
    };

    /// Appends a value to `spool`, as its length and its text.
    pub(super) fn push(&mut self, value: Value<'_>, spool: &mut Vec<u8>) {
        let text = value::text(value);
        let is_null = text.is_none();
        let text = String::from_utf8_lossy(text.as_deref().unwrap_or_default());
        let types = types_holding(value).unwrap_or(FLOAT);
        let is_integer = text.bytes().all(|byte| byte == b'-' || byte.is_ascii_digit());
        let characters = text.chars().count() as u64;
        *self = self.and(Values {
            types,
            has_integers: !is_null && is_integer,
            has_fractions: !is_integer,
            longest: characters,
            characters,
            ends_in_nul: text.ends_with('\0'),
        });
        spool.extend((text.len() as u64).to_le_bytes());
        spool.extend(text.as_bytes());
    }

    pub(super) fn and(self, other: Values) -> Values {
        Values {
            types: self.types & other.types,
            has_integers: self.has_integers || other.has_integers,
            has_fractions: self.has_fractions || other.has_fractions,
            longest: self.longest.max(other.longest),
            characters: self.characters + other.characters,
            ends_in_nul: self.ends_in_nul || other.ends_in_nul,
        }
    }

    /// The flag of the array's type, or 0 for strings. Integers never become floats for a null's sake.
    fn chosen(self) -> u8 {
        let is_fit = |flag: &u8| *flag != FLOAT || self.has_fractions || !self.has_integers;
        [INT, UINT, BOOL, FLOAT]
            .into_iter()
            .filter(is_fit)
            .find(|flag| self.types & flag != 0)
            .unwrap_or(0)
    }

    /// Refuses strings that an array of so many `records` can't hold.
    pub(super) fn check(self, name: &str, records: u64) -> Result<()> {
        const CURE: &str = "write Parquet instead";
        if self.ends_in_nul {
            let message =
                format_args!("a value of `{name}` ends in NUL, which NumPy drops; {CURE}");
            return Err(Error::input(message));
        }
        let padded = self.longest.saturating_mul(records);
        if self.chosen() == 0 && padded > SMALL_ARRAY / 4 && padded / MOST_PADDED > self.characters
        {
            return Err(Error::past_limit(format_args!(
                "an npz pads every value of `{name}` to the longest, of {} characters, which would \
                 take {} MiB; {CURE}",
                self.longest,
                padded >> 18
            )));
        }
        Ok(())
    }

    /// Writes the npy file of the `records` in a `spool`.
    pub(super) fn write(
        self,
        records: u64,
        spool: &mut impl Read,
        out: &mut impl Write,
    ) -> io::Result<()> {
        let (chosen, width) = (self.chosen(), self.longest.max(1) as usize);
        let element = match chosen {
            BOOL => "|b1",
            INT => "<i8",
            UINT => "<u8",
            FLOAT => "<f8",
            _ => &format!("<U{width}"),
        };
        let mut out = BufWriter::new(out);
        out.write_all(&npy::header_of(element, &[records]))?;
        let (mut len, mut text) = ([0; 8], String::new());
        for _ in 0..records {
            spool.read_exact(&mut len)?;
            text.clear();
            spool.take(u64::from_le_bytes(len)).read_to_string(&mut text)?;
            match chosen {
                BOOL => out.write_all(&[(text == "true").into()]),
                INT | UINT => out.write_all(&text.parse().unwrap_or(0i128).to_le_bytes()[..8]),
                FLOAT => out.write_all(&text.parse().unwrap_or(f64::NAN).to_le_bytes()),
                _ => {
                    let mut padded = text.chars().chain(std::iter::repeat('\0')).take(width);
                    padded.try_for_each(|character| {
                        out.write_all(&u32::from(character).to_le_bytes())
                    })
                }
            }?;
        }
        out.flush()
    }
}
