//! Rows of nothing but numbers, with a few stores for each and no check of the room.
//!
//! A column that is the same in every row, as a board's size mostly is, becomes part of the fixed
//! text around it. So do the leading digits of the first column, which is mostly the case, and its
//! last four come from a table. If the other columns are small, each of their values is spelled just
//! once, together with its text. A judge's line is then three stores, and takes no division.

use std::ops::Range;

use super::buffer::{Buffer, FOUR_DIGITS, NUMBER_ROOM, write_number};

const TEXT_ROOM: usize = 16;
/// The bytes that are written at a time.
const BATCH: usize = u16::MAX as usize;

/// Any 16-bit offset is within this much room, so no store needs a check.
const ROOM: usize = BATCH + NUMBER_ROOM;

type Room = [u8; ROOM];

/// Fixed text that is short enough to be written with one store.
#[derive(Clone, Copy, Default)]
struct FixedText {
    bytes: [u8; TEXT_ROOM],
    len: u16,
}

impl FixedText {
    fn new(text: &str) -> Option<FixedText> {
        let mut bytes = [0; TEXT_ROOM];
        bytes.get_mut(..text.len())?.copy_from_slice(text.as_bytes());
        Some(FixedText { bytes, len: text.len() as u16 })
    }

    /// This text, a number and some more, if that fits.
    fn around(&self, number: u64, after: &FixedText) -> Option<FixedText> {
        let mut text = [0; 2 * TEXT_ROOM + NUMBER_ROOM];
        let mut len = self.write(&mut text);
        len += write_number(&mut text[len.into()..], number) as u16;
        len += after.write(&mut text[len.into()..]);
        (usize::from(len) <= TEXT_ROOM).then_some(FixedText { bytes: *text.first_chunk()?, len })
    }

    #[inline(always)]
    fn write(&self, out: &mut [u8]) -> u16 {
        out[..TEXT_ROOM].copy_from_slice(&self.bytes);
        self.len
    }
}

/// A column of small values, and the text for each.
struct Spelled<'a> {
    values: &'a [u64],
    texts: Vec<FixedText>,
}

pub(super) struct NumberRows<'a> {
    fields: Vec<(FixedText, &'a [u64])>,
    end: FixedText,
    len: usize,
}

impl<'a> NumberRows<'a> {
    /// Takes each column with the text before it. Returns `None` if there are too many columns or a text is too
    /// long.
    pub(super) fn new(columns: &[(&str, &'a [u64])], end: &str) -> Option<NumberRows<'a>> {
        let (mut fields, mut text) = (Vec::new(), String::new());
        for (n, &(before, values)) in columns.iter().enumerate() {
            text += before;
            let after = columns.get(n + 1).map_or(end, |next| next.0);
            let constant = values.first().filter(|&first| {
                // Within a block there is no early exit, so that the compiler can use vectors.
                values
                    .chunks(64)
                    .all(|block| block.iter().fold(0, |any, value| any | value ^ first) == 0)
            });
            match constant.map(u64::to_string) {
                Some(digits) if text.len() + digits.len() + after.len() <= TEXT_ROOM => {
                    text += &digits
                }
                _ => fields.push((FixedText::new(&std::mem::take(&mut text))?, values)),
            }
        }
        let rows = NumberRows {
            fields,
            end: FixedText::new(&(text + end))?,
            len: columns.first()?.1.len(),
        };
        (rows.per_batch() > 0).then_some(rows)
    }

    fn per_batch(&self) -> usize {
        BATCH / (self.fields.len() * (TEXT_ROOM + NUMBER_ROOM) + TEXT_ROOM)
    }

    pub(super) fn write(&self, out: &mut Buffer) {
        let spelled = self.spell_later_columns().unwrap_or_default();
        for first in (0..self.len).step_by(self.per_batch()) {
            let rows = first..self.len.min(first + self.per_batch());
            let room = out.spare(ROOM).first_chunk_mut().expect("that much was asked for");
            // With their number known, the loop over the columns unrolls.
            let len = match (&spelled[..], &self.fields[..]) {
                ([a], _) => self.write_spelled([a], rows, room),
                ([a, b], _) => self.write_spelled([a, b], rows, room),
                ([a, b, c, d], _) => self.write_spelled([a, b, c, d], rows, room),
                (_, &[a]) => self.write_numbers(0, &[a], rows, room),
                (_, &[a, b]) => self.write_numbers(0, &[a, b], rows, room),
                (_, fields) => self.write_numbers(0, fields, rows, room),
            };
            out.keep(len.into());
        }
    }

    /// Fails unless each column after the first has far fewer possible values than there are rows.
    fn spell_later_columns(&self) -> Option<Vec<Spelled<'a>>> {
        let later = self.fields.get(1..)?;
        let spell = |(n, &(before, values)): (usize, &(FixedText, &'a [u64]))| {
            let after = if n + 1 == later.len() { self.end } else { FixedText::default() };
            let bound = values.iter().fold(0, |all, value| all | value);
            let all_values = Some(0..=bound).filter(|_| bound < self.len as u64 / 2)?;
            let texts =
                all_values.map(|value| before.around(value, &after)).collect::<Option<_>>()?;
            Some(Spelled { values, texts })
        };
        later.iter().enumerate().map(spell).collect()
    }

    fn write_spelled<const N: usize>(
        &self,
        later: [&Spelled<'_>; N],
        mut rows: Range<usize>,
        room: &mut Room,
    ) -> u16 {
        let (before, firsts) = self.fields[0];
        let later = later.map(|column| (&column.values[..rows.end], &column.texts[..]));
        let (firsts, mut len) = (&firsts[..rows.end], 0u16);
        while !rows.is_empty() {
            let high = firsts[rows.start] / 10_000;
            let Some(lead) = before.around(high, &FixedText::default()).filter(|_| high > 0) else {
                let alike = firsts[rows.start..].iter().take_while(|&first| first / 10_000 == high);
                let end = rows.start + alike.count();
                len = self.write_numbers(len, &self.fields, rows.start..end, room);
                rows.start = end;
                continue;
            };
            while !rows.is_empty()
                && let low @ ..10_000 = firsts[rows.start].wrapping_sub(10_000 * high)
            {
                // Some CPUs hold a load back until they know where all earlier stores go, so a
                // row's loads come first.
                let digits = FOUR_DIGITS[low as usize];
                let mut texts = [FixedText::default(); N];
                for (text, (values, all)) in texts.iter_mut().zip(later) {
                    *text = all[values[rows.start] as usize];
                }
                len += lead.write(&mut room[len.into()..]);
                room[len.into()..][..4].copy_from_slice(&digits);
                len += 4;
                for text in texts {
                    len += text.write(&mut room[len.into()..]);
                }
                rows.start += 1;
            }
        }
        len
    }

    /// The general path. It writes after the first `len` bytes, and returns the new length.
    #[inline(always)]
    fn write_numbers(
        &self,
        mut len: u16,
        fields: &[(FixedText, &[u64])],
        rows: Range<usize>,
        room: &mut Room,
    ) -> u16 {
        let end = self.end;
        for row in rows {
            for (before, values) in fields {
                len += before.write(&mut room[len.into()..]);
                len += write_number(&mut room[len.into()..], values[row]) as u16;
            }
            len += end.write(&mut room[len.into()..]);
        }
        len
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_match_the_standard_library() {
        let firsts = [1, 9_000, 99_990, 10u64.pow(14) - 1500, u64::MAX - 3000];
        for (first, bound) in firsts.into_iter().flat_map(|first| [(first, 300), (first, 30_000)]) {
            let cases = Vec::from_iter(first..first + 3000);
            let scattered =
                Vec::from_iter(cases.iter().map(|case| case.wrapping_mul(7919) % bound));
            let columns = [("Case #", &cases[..]), (": ", &[16; 3000]), (" ", &scattered)];
            let mut out = Buffer::default();
            let rows = NumberRows::new(&columns, "\n").unwrap();
            assert_eq!(rows.spell_later_columns().is_some(), bound == 300);
            rows.write(&mut out);
            let line = |(case, value)| format!("Case #{case}: 16 {value}\n");
            let expected = String::from_iter(cases.iter().zip(&scattered).map(line));
            assert_eq!(str::from_utf8(out.take()).unwrap(), expected);
        }
    }
}
