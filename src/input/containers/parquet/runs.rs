//! Parquet's hybrid of run lengths and packed bits, in which levels and indices are stored.

use crate::board::fields::take_varint;

pub(super) enum ValueRun<'a> {
    Repeated { value: u32, count: usize },
    Packed { bytes: &'a [u8], count: usize },
}

/// Gives `visit` the runs of exactly `count` values of `width` bits, while it returns `Some`.
#[inline(always)]
pub(super) fn for_each<'a>(
    mut bytes: &'a [u8],
    width: usize,
    mut count: usize,
    mut visit: impl FnMut(ValueRun<'a>) -> Option<()>,
) -> Option<()> {
    while count > 0 {
        let header = usize::try_from(take_varint(&mut bytes)).ok()?;
        let len = (header / 2).saturating_mul(if header % 2 == 1 { 8 } else { 1 }).min(count);
        count = count.checked_sub(len).filter(|_| len > 0)?;
        visit(if header % 2 == 1 {
            ValueRun::Packed { bytes: bytes.split_off(..(len * width).div_ceil(8))?, count: len }
        } else {
            ValueRun::Repeated {
                value: word(bytes.split_off(..width.div_ceil(8))?) as u32,
                count: len,
            }
        })?;
    }
    Some(())
}

/// The first eight bytes, or as many as there are.
#[inline(always)]
pub(super) fn word(bytes: &[u8]) -> u64 {
    match bytes.first_chunk() {
        Some(first) => u64::from_le_bytes(*first),
        None => bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)),
    }
}

/// Whether `count` values are all `expected`. A width is at most 8.
pub(super) fn are_all(bytes: &[u8], width: usize, count: usize, expected: u32) -> Option<()> {
    for_each(bytes, width, count, |run| {
        let is_uniform = match run {
            ValueRun::Repeated { value, .. } => value == expected,
            ValueRun::Packed { bytes, count } => {
                // Eight values fill `width` bytes, so the bytes repeat with that period.
                let whole = &bytes[..count / 8 * width];
                let is_expected = |n: usize| {
                    word(&bytes[n * width / 8..]) >> (n * width % 8) & ((1 << width) - 1)
                        == u64::from(expected)
                };
                (0..count.min(8)).chain(count / 8 * 8..count).all(is_expected)
                    && whole.get(width..).is_none_or(|later| whole.starts_with(later))
            }
        };
        is_uniform.then_some(())
    })
}
