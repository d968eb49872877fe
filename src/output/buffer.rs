//! A byte buffer that lends out room, so that writers can store whole words and keep a part.

/// The most that [`write_number`] touches.
pub(crate) const NUMBER_ROOM: usize = 20;

#[derive(Debug, Default)]
pub(crate) struct Buffer {
    /// Stale past `len`.
    bytes: Vec<u8>,
    len: usize,
}

impl Buffer {
    /// The content, which the next write starts over.
    pub(crate) fn take(&mut self) -> &[u8] {
        &self.bytes[..std::mem::take(&mut self.len)]
    }

    /// Room past the end, to be overwritten and then kept with [`Buffer::keep`].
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
    pub(crate) fn number(&mut self, number: u64) {
        let len = write_number(self.spare(NUMBER_ROOM), number);
        self.keep(len);
    }
}

/// The four digits of each number under 10,000.
static DIGITS: [[u8; 4]; 10_000] = {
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

/// Writes a number in decimal, and returns its length.
///
/// Answers are short but vary in length, so a branch on the length would often be mispredicted.
/// This stores all the digits that a number may have, shifted past the leading zeros.
#[inline(always)]
pub(crate) fn write_number(out: &mut [u8], number: u64) -> usize {
    let four = |n: u64| u64::from(u32::from_le_bytes(DIGITS[n as usize]));
    let (digits, most) = match number {
        0..10_000 => (four(number), 4),
        10_000..100_000_000 => (four(number / 10_000) | four(number % 10_000) << 32, 8),
        _ => return write_long_number(out, number),
    };
    let zeros =
        ((digits & 0x0f0f_0f0f_0f0f_0f0f | 1 << (8 * most - 8)).trailing_zeros() / 8) as usize;
    out[..8].copy_from_slice(&(digits >> (8 * zeros)).to_le_bytes());
    most - zeros
}

#[inline(never)]
fn write_long_number(out: &mut [u8], number: u64) -> usize {
    let (len, low) = (write_number(out, number / 100_000_000), (number % 100_000_000) as usize);
    out[len..len + 8].copy_from_slice([DIGITS[low / 10_000], DIGITS[low % 10_000]].as_flattened());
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
