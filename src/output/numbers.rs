//! Rows of nothing but numbers, with a few stores for each and no check of the room.
//!
//! A column that is the same in every row, as a board's size mostly is, becomes part of the fixed
//! text around it.

use super::buffer::{Buffer, NUMBER_ROOM, write_number};

const TEXT_ROOM: usize = 16;
/// The bytes that are written at a time.
const BATCH: usize = u16::MAX as usize;

/// Fixed text that takes one store.
#[derive(Clone, Copy)]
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
}

pub(super) struct NumberRows<'a> {
    fields: Vec<(FixedText, &'a [u64])>,
    end: FixedText,
    len: usize,
}

impl<'a> NumberRows<'a> {
    /// Takes each column with the text before it. Fails if there is too much of either.
    pub(super) fn new(columns: &[(&str, &'a [u64])], end: &str) -> Option<NumberRows<'a>> {
        let (mut fields, mut text) = (Vec::new(), String::new());
        for (n, &(before, values)) in columns.iter().enumerate() {
            text += before;
            let after = columns.get(n + 1).map_or(end, |next| next.0);
            let constant =
                values.first().filter(|first| values.iter().all(|value| value == *first));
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
        // With their number known, the loop over the fields unrolls.
        match self.fields[..] {
            [a] => self.write_fields(&[a], out),
            [a, b] => self.write_fields(&[a, b], out),
            [a, b, c] => self.write_fields(&[a, b, c], out),
            [a, b, c, d, e] => self.write_fields(&[a, b, c, d, e], out),
            _ => self.write_fields(&self.fields, out),
        }
    }

    #[inline(always)]
    fn write_fields(&self, fields: &[(FixedText, &[u64])], out: &mut Buffer) {
        // Any 16-bit offset is within this much room, so no store needs a check.
        const ROOM: usize = BATCH + NUMBER_ROOM;
        let (step, end) = (self.per_batch(), self.end);
        for first in (0..self.len).step_by(step) {
            let (room, mut len) = (&mut out.spare(ROOM)[..ROOM], 0u16);
            for row in first..self.len.min(first + step) {
                for (before, values) in fields {
                    room[len.into()..][..TEXT_ROOM].copy_from_slice(&before.bytes);
                    len += before.len;
                    len += write_number(&mut room[len.into()..], values[row]) as u16;
                }
                room[len.into()..][..TEXT_ROOM].copy_from_slice(&end.bytes);
                len += end.len;
            }
            out.keep(len.into());
        }
    }
}
