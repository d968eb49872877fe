//! The operations on any CPU, with a plain word for a register.

use super::vector::{Register, operations};

#[cfg(any(test, not(target_arch = "x86_64")))]
#[derive(Debug, Clone, Copy)]
pub(crate) struct Portable;

#[cfg(any(test, not(target_arch = "x86_64")))]
// SAFETY: every CPU has plain words.
unsafe impl super::Simd for Portable {
    type Registers = [u64; 8];
}

#[inline(always)]
fn halves(a: u64, b: u64, operation: impl Fn(u32, u32) -> u32) -> u64 {
    u64::from(operation((a >> 32) as u32, (b >> 32) as u32)) << 32
        | u64::from(operation(a as u32, b as u32))
}

#[inline(always)]
fn bytewise(a: u64, b: u64, operation: impl Fn(u8, u8) -> u8) -> u64 {
    u64::from_ne_bytes(std::array::from_fn(|i| operation(a.to_ne_bytes()[i], b.to_ne_bytes()[i])))
}

/// A one in each byte.
const BYTES: u64 = 0x0101_0101_0101_0101;

/// A one in each 16 bits.
const QUARTERS: u64 = 0x0001_0001_0001_0001;

/// Adds the lanes whose top bits are `tops`. Those bits are added apart, so no carry leaves a lane.
#[inline(always)]
fn add_lanes(a: u64, b: u64, tops: u64) -> u64 {
    ((a & !tops) + (b & !tops)) ^ (a ^ b) & tops
}

/// The high bit of each byte that is the same in both.
#[inline(always)]
fn high_if_equal(a: u64, b: u64) -> u64 {
    let (differ, low_seven) = (a ^ b, 0x7f * BYTES);
    !(((differ & low_seven) + low_seven) | differ | low_seven)
}

// SAFETY: any bits are a valid word.
unsafe impl Register for u64 {
    operations! {
        and(a, b: u64) -> u64 = a & b;
        or(a, b: u64) -> u64 = a | b;
        xor(a, b: u64) -> u64 = a ^ b;
        add8(a, b: u64) -> u64 = add_lanes(a, b, 0x80 * BYTES);
        sub8(a, b: u64) -> u64 = !add_lanes(!a, b, 0x80 * BYTES);
        add16(a, b: u64) -> u64 = add_lanes(a, b, 0x8000 * QUARTERS);
        add32(a, b: u64) -> u64 = halves(a, b, u32::wrapping_add);
        min8(a, b: u64) -> u64 = bytewise(a, b, u8::min);
        max8(a, b: u64) -> u64 = bytewise(a, b, u8::max);
        add64(a, b: u64) -> u64 = a.wrapping_add(b);
        mul64(a, b: u64) -> u64 = a.wrapping_mul(b);
        shr16(a, bits: u32) -> u64 = a >> bits & ((0xffff >> bits) * QUARTERS);
        shl32(a, bits: u32) -> u64 = a << bits & halves(0, 0, |_, _| !0 << bits);
        shr32(a, bits: u32) -> u64 = a >> bits & halves(0, 0, |_, _| !0 >> bits);
        shl64(a, bits: u32) -> u64 = a << bits;
        shr64(a, bits: u32) -> u64 = a >> bits;
        popcount8(a) -> u64 = {
            let a = a - (a >> 1 & (0x55 * BYTES));
            let a = (a & (0x33 * BYTES)) + (a >> 2 & (0x33 * BYTES));
            (a + (a >> 4)) & (0x0f * BYTES)
        };
        sum_bytes32(a) -> u64 = halves(a, 0, |a, _| a.wrapping_mul(BYTES as u32) >> 24);
        equal8(a, b: u64) -> u64 = (high_if_equal(a, b) >> 7) * 0xff;
        // The product lines the eight high bits up in its top byte.
        equal_bytes(a, b: u64) -> u64 =
            u64::from_le(high_if_equal(a, b)).wrapping_mul(0x0002_0408_1020_4081) >> 56;
    }
}

/// Each bit of a byte, as a byte of zeros or ones.
pub(super) static SPREAD: [[u8; 8]; 256] = {
    let mut table = [[0; 8]; 256];
    let mut i = 0;
    while i < 256 * 8 {
        table[i / 8][i % 8] = ((i / 8) >> (i % 8) & 1) as u8 * 0xff;
        i += 1;
    }
    table
};

/// [`Simd::compress`](super::Simd::compress) in a step for each of the `bits`, which are few: one for each mine.
#[inline(always)]
pub(super) fn compress(bits: u64, mask: u64) -> u64 {
    debug_assert_eq!(bits & !mask, 0);
    let place = |bit: usize| (mask & ((1 << bit) - 1)).count_ones();
    crate::bits::set_bits(bits).fold(0, |packed, bit| packed | 1 << place(bit))
}
