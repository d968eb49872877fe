//! Parquet's hybrid of run lengths and packed bits, in which levels and indices are stored.

use std::hint::select_unpredictable as select;

use crate::bits::take_varint;

pub(super) enum ValueRun<'a> {
    Repeated { value: u32, count: usize },
    Packed { bytes: &'a [u8], count: usize },
}

impl ValueRun<'_> {
    #[inline(always)]
    pub(super) fn first(&self, width: usize) -> u32 {
        match *self {
            ValueRun::Repeated { value, .. } => value,
            ValueRun::Packed { bytes, .. } => packed_value(bytes, width, 0) as u32,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Runs<'a> {
    pub bytes: &'a [u8],
    pub width: usize,
    pub values: usize,
}

impl<'a> Runs<'a> {
    /// Fails if the bytes are damaged, or no values are left.
    #[inline(always)]
    pub(super) fn take(&mut self) -> Option<ValueRun<'a>> {
        let Runs { bytes, width, values } = self;
        let header = usize::try_from(take_varint(bytes)).ok()?;
        let count = (header / 2).saturating_mul(if header % 2 == 1 { 8 } else { 1 }).min(*values);
        *values = values.checked_sub(count).filter(|_| count > 0)?;
        Some(if header % 2 == 1 {
            ValueRun::Packed { bytes: bytes.split_off(..(count * *width).div_ceil(8))?, count }
        } else {
            ValueRun::Repeated { value: word(bytes.split_off(..width.div_ceil(8))?) as u32, count }
        })
    }

    #[inline(always)]
    pub(super) fn for_each(
        mut self,
        mut visit: impl FnMut(ValueRun<'a>) -> Option<()>,
    ) -> Option<()> {
        while self.values > 0 {
            visit(self.take()?)?;
        }
        Some(())
    }

    /// Makes `out` a string of the values, which are one bit wide.
    ///
    /// On a board the two kinds of run alternate at random and are short, so a branch on either the
    /// kind or the length would often be mispredicted. A short run takes neither.
    pub(super) fn unpack_bits(mut self, out: &mut Vec<u8>) -> Option<()> {
        out.resize(self.values / 8 + 17, 0);
        let mut string = BitString { bytes: out, len: 0, open: 0 };
        while self.values > 0 {
            if let Some(&[header, ref rest @ ..]) = self.bytes.first_chunk::<17>() {
                let (half, is_packed) = (usize::from(header / 2), header % 2 == 1);
                let (count, len) = select(is_packed, (8 * half, half), (half, 1));
                let is_valid = select(is_packed, 0, rest[0]) <= 1 && header < 0x80;
                if is_valid && (1..=SHORT_RUN.min(self.values)).contains(&count) {
                    let repeated = u128::from(rest[0]).wrapping_neg();
                    string.push(select(is_packed, u128::from_le_bytes(*rest), repeated), count);
                    (self.bytes, self.values) = (&self.bytes[1 + len..], self.values - count);
                    continue;
                }
            }
            match self.take()? {
                ValueRun::Repeated { value: value @ 0..=1, count } => {
                    for first in (0..count).step_by(SHORT_RUN) {
                        string.push(u128::from(value).wrapping_neg(), SHORT_RUN.min(count - first));
                    }
                }
                ValueRun::Repeated { .. } => return None,
                ValueRun::Packed { bytes, count } => {
                    for first in (0..count).step_by(64) {
                        string.push(word(&bytes[first / 8..]).into(), 64.min(count - first));
                    }
                }
            }
        }
        Some(())
    }
}

/// The most bits that one store can add to a string of them, wherever in a byte it ends.
const SHORT_RUN: usize = 120;

struct BitString<'a> {
    bytes: &'a mut [u8],
    len: usize,
    /// The last byte of the output, which is not full yet.
    open: u8,
}

impl BitString<'_> {
    #[inline(always)]
    fn push(&mut self, bits: u128, count: usize) {
        let used = self.len % 8;
        let bits = (bits & !(!0 << count)) << used | u128::from(self.open);
        self.bytes[self.len / 8..][..16].copy_from_slice(&bits.to_le_bytes());
        self.open = (bits >> ((used + count) & !7)) as u8;
        self.len += count;
    }
}

#[inline(always)]
pub(super) fn word(bytes: &[u8]) -> u64 {
    match bytes.first_chunk() {
        Some(first) => u64::from_le_bytes(*first),
        None => bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)),
    }
}

#[inline(always)]
pub(super) fn packed_value(bytes: &[u8], width: usize, n: usize) -> u64 {
    word(&bytes[n * width / 8..]) >> (n * width % 8) & ((1 << width) - 1)
}

/// Whether `count` values are all `expected`. A width is at most 8.
pub(super) fn are_all(bytes: &[u8], width: usize, count: usize, expected: u32) -> Option<()> {
    Runs { bytes, width, values: count }.for_each(|run| {
        let is_uniform = match run {
            ValueRun::Repeated { value, .. } => value == expected,
            ValueRun::Packed { bytes, count } => {
                // Eight values fill `width` bytes, so the bytes repeat with that period.
                let whole = &bytes[..count / 8 * width];
                let is_expected = |n| packed_value(bytes, width, n) == u64::from(expected);
                (0..count.min(8)).chain(count / 8 * 8..count).all(is_expected)
                    && whole.get(width..).is_none_or(|later| whole.starts_with(later))
            }
        };
        is_uniform.then_some(())
    })
}

/// Takes the bytes that follow their length.
pub(super) fn take_sized<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let len = word(bytes.split_off(..4)?);
    bytes.split_off(..len as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bits_unpack_as_their_runs_say() {
        let mut state = 1u64;
        let mut below = |bound: u64| {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            (state >> 33) % bound
        };
        for _ in 0..300 {
            let (mut bytes, mut expected) = (Vec::new(), Vec::new());
            for _ in 0..1 + below(20) {
                let longest = [3, 20, 200][below(3) as usize];
                let (len, is_packed) = (1 + below(longest), below(2));
                crate::bits::push_varint(2 * len + is_packed, &mut bytes);
                if is_packed == 1 {
                    let packed = Vec::from_iter((0..len).map(|_| below(256) as u8));
                    expected.extend(
                        packed.iter().flat_map(|byte| (0..8).map(move |bit| byte >> bit & 1)),
                    );
                    bytes.extend(packed);
                } else {
                    bytes.push(below(2) as u8);
                    expected.extend((0..len).map(|_| bytes[bytes.len() - 1]));
                }
            }
            expected.truncate(expected.len() - below(expected.len().min(8) as u64) as usize);
            let (runs, mut out) =
                (Runs { bytes: &bytes, width: 1, values: expected.len() }, Vec::new());
            runs.unpack_bits(&mut out).unwrap();
            assert_eq!(
                Vec::from_iter((0..expected.len()).map(|n| out[n / 8] >> (n % 8) & 1)),
                expected
            );
            assert!(Runs { values: expected.len() + 8, ..runs }.unpack_bits(&mut out).is_none());
        }
    }
}
