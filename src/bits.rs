//! The bits of a word, and numbers of any length.

#[inline(always)]
pub(crate) fn set_bits(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        bit
    })
}

pub(crate) fn push_varint(mut number: u64, out: &mut Vec<u8>) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

/// Reads a variable-length integer from the front of the bytes, or 0 if none are left.
#[inline]
pub(crate) fn take_varint(bytes: &mut &[u8]) -> u64 {
    let (mut number, mut shift) = (0, 0);
    while let Some(&byte) = bytes.split_off_first() {
        number |= u64::from(byte & 0x7f).unbounded_shl(shift);
        shift += 7;
        if byte < 0x80 {
            break;
        }
    }
    number
}

/// A word that has each of eight bits as a byte of 0 or 1.
#[inline(always)]
pub(crate) fn spread(bits: u8) -> u64 {
    const ONES: u64 = u64::MAX / 255;
    // Copies the eight bits to every byte, keeps one bit in each, and adds so that this bit carries to the top.
    (((u64::from(bits) * ONES) & 0x8040_2010_0804_0201) + 0x7f * ONES) >> 7 & ONES
}

/// Appends a byte for each of the first `len` bits: `symbols[0]` if it is clear, and `symbols[1]` if it is set.
#[inline]
pub(crate) fn append_bits(words: &[u64], len: usize, symbols: [u8; 2], out: &mut Vec<u8>) {
    let (clear, change) = (u64::from_ne_bytes([symbols[0]; 8]), u64::from(symbols[0] ^ symbols[1]));
    let spell = |bits| (clear ^ (spread(bits) * change)).to_le_bytes();
    let end = out.len() + len;
    for half in 0..len.div_ceil(32) {
        let bits = (words[half / 2] >> (32 * (half % 2))) as u32;
        out.extend_from_slice(bits.to_le_bytes().map(spell).as_flattened());
    }
    out.truncate(end);
}
