//! Digits of base 32, `0-9a-v` in either case, to a string of bits.
//!
//! The plain way looks each digit up and shifts it in. Here 64 digits become their values at once,
//! and neighbours then close ranks three times: two values in 16 bits, four in 32, and eight in 64.

use crate::simd::{Block, Simd, Vector};

/// Sets `bits` to the five cells of each digit, high bit first. Fails with the place of a byte
/// that is no digit.
#[inline(always)]
pub(crate) fn unpack(simd: impl Simd, digits: &[u8], bits: &mut Vec<u64>) -> Result<(), usize> {
    let ((blocks, rest), mut last) = (digits.as_chunks(), [b'0'; 64]);
    last[..rest.len()].copy_from_slice(rest);
    bits.clear();
    for (n, block) in blocks.iter().chain([&last]).enumerate() {
        let mut words = [0; 6];
        for (k, cells) in groups(simd, block).map_err(|at| 64 * n + at)?.into_iter().enumerate() {
            let cells = u128::from(cells) << (40 * k % 64);
            words[40 * k / 64] |= cells as u64;
            words[40 * k / 64 + 1] |= (cells >> 64) as u64;
        }
        bits.extend_from_slice(&words[..5]);
    }
    Ok(())
}

/// The 40 cells of every eight digits.
#[inline(always)]
fn groups(simd: impl Simd, block: &Block) -> Result<[u64; 8], usize> {
    let bytes = simd.load(block);
    let is_digit = within(simd, bytes, b'0', b'9');
    let is_letter = within(simd, bytes | simd.splat_byte(0x20), b'a', b'v');
    let strangers = (is_digit | is_letter).equal_bytes(simd.splat(0));
    if strangers != 0 {
        return Err(strangers.trailing_zeros() as usize);
    }
    // The low five bits count from 16 for `0`, and from 1 for `a`.
    let values = (bytes ^ is_digit & simd.splat_byte(16)).add32(is_letter & simd.splat_byte(9));
    let (outer, inner) = (simd.splat_byte(1), simd.splat_byte(2));
    let low = values.shr32(4) & outer | values.shr32(2) & inner;
    let ones =
        low | values & simd.splat_byte(4) | (values & inner).shl32(2) | (values & outer).shl32(4);

    let twos = ones & simd.splat(0x001f_001f) | ones.shr32(3) & simd.splat(0x03e0_03e0);
    let fours = twos & simd.splat(0x3ff) | twos.shr32(6) & simd.splat(0xf_fc00);
    Ok((fours.shl64(32).shr64(32) | fours.shr64(32).shl64(20)).get())
}

#[inline(always)]
fn within<S: Simd>(simd: S, bytes: Vector<S>, low: u8, high: u8) -> Vector<S> {
    bytes.max8(simd.splat_byte(low)).min8(simd.splat_byte(high)).equal8(bytes)
}
