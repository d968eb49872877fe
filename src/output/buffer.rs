//! A byte buffer that lends out room, so that writers can store whole words and keep a part.

use std::io;

use crate::{Decimal, memory::Footprint};

/// The most bytes that [`write_number`] may overwrite.
pub(crate) const NUMBER_ROOM: usize = 24;

#[derive(Debug, Default)]
pub(crate) struct Buffer {
    /// The content, followed by stale bytes from `len` on.
    bytes: Vec<u8>,
    len: usize,
}

impl Buffer {
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn clear(&mut self) {
        self.len = 0;
    }

    /// Returns the content, and lets the next write start from the beginning.
    pub(crate) fn take(&mut self) -> &[u8] {
        &self.bytes[..std::mem::take(&mut self.len)]
    }

    /// Returns space after the content. Fill it, and then call [`Buffer::keep`] to add it.
    #[inline(always)]
    pub(crate) fn spare(&mut self, len: usize) -> &mut [u8] {
        if self.bytes.len() < self.len + len {
            self.bytes.resize(self.len + len, 0);
        }
        &mut self.bytes[self.len..self.len + len]
    }

    #[inline(always)]
    pub(crate) fn keep(&mut self, len: usize) {
        self.len += len;
    }

    #[inline(always)]
    pub(crate) fn put(&mut self, bytes: &[u8]) {
        self.spare(bytes.len()).copy_from_slice(bytes);
        self.keep(bytes.len());
    }

    #[inline(always)]
    pub(crate) fn replace_last(&mut self, byte: u8) {
        self.bytes[self.len - 1] = byte;
    }

    #[inline(always)]
    pub(crate) fn number(&mut self, number: u64) {
        let len = write_number(self.spare(NUMBER_ROOM), number);
        self.keep(len);
    }

    pub(crate) fn decimal(&mut self, number: Decimal) {
        let (whole, places) = number.parts();
        self.number(whole);
        let [_, _, first, second] = FOUR_DIGITS[(places / 10_000) as usize];
        self.put(&[b'.', first, second]);
        self.put(&FOUR_DIGITS[(places % 10_000) as usize]);
    }
}

impl io::Write for Buffer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.put(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Footprint for Buffer {
    fn footprint(&self) -> usize {
        self.bytes.capacity()
    }
}

/// The four digits of each number under 10,000.
pub(super) static FOUR_DIGITS: [[u8; 4]; 10_000] = {
    let mut table = [[0; 4]; 10_000];
    let mut n = 0;
    while n < 10_000 {
        let digits = [n / 1000, n / 100 % 10, n / 10 % 10, n % 10];
        table[n] = [
            b'0' + digits[0] as u8,
            b'0' + digits[1] as u8,
            b'0' + digits[2] as u8,
            b'0' + digits[3] as u8,
        ];
        n += 1;
    }
    table
};

/// The same without leading zeros, and with their length in the last byte.
static SHORT: [[u8; 8]; 10_000] = {
    let mut table = [[0; 8]; 10_000];
    let mut n = 0;
    while n < 10_000 {
        let len = 1 + (n > 9) as u64 + (n > 99) as u64 + (n > 999) as u64;
        table[n] =
            (u32::from_le_bytes(FOUR_DIGITS[n]) as u64 >> (32 - 8 * len) | len << 56).to_le_bytes();
        n += 1;
    }
    table
};

/// Writes a number in decimal, and returns its length.
///
/// Answers are short but vary in length, so a branch on the length would often be mispredicted.
/// This stores a whole word from a table, and keeps a part of it.
#[inline(always)]
pub(crate) fn write_number(out: &mut [u8], number: u64) -> usize {
    let mut write_short = |number: u64| {
        let entry = u64::from_le_bytes(SHORT[number as usize]);
        out[..8].copy_from_slice(&entry.to_le_bytes());
        (entry >> 56) as usize % 8
    };
    match number {
        0..10_000 => write_short(number),
        10_000..100_000_000 => {
            let len = write_short(number / 10_000);
            out[len..len + 4].copy_from_slice(&FOUR_DIGITS[(number % 10_000) as usize]);
            len + 4
        }
        _ => write_long_number(out, number),
    }
}

#[inline(never)]
fn write_long_number(out: &mut [u8], number: u64) -> usize {
    let len = write_number(out, number / 100_000_000);
    let low = (number % 100_000_000) as usize;
    out[len..len + 8]
        .copy_from_slice([FOUR_DIGITS[low / 10_000], FOUR_DIGITS[low % 10_000]].as_flattened());
    len + 8
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_match_the_standard_library() {
        let near_powers = (0..20).flat_map(|n| [10u64.pow(n) - 1, 10u64.pow(n), 10u64.pow(n) + 1]);
        let mut buffer = Buffer::default();
        for number in near_powers.chain(0..20_000).chain([u64::MAX, 1_234_567_890_123]) {
            buffer.number(number);
            assert_eq!(buffer.take(), number.to_string().as_bytes());
        }
    }
}
