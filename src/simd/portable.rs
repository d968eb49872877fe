//! The operations on any CPU, with a plain word for a register.

use super::vector::{Register, operations};

#[cfg(any(test, not(target_arch = "x86_64")))]
#[derive(Debug, Clone, Copy)]
pub(crate) struct Portable;

#[cfg(any(test, not(target_arch = "x86_64")))]
impl super::Simd for Portable {
    type Registers = [u64; 8];
}

#[inline(always)]
fn halves(a: u64, b: u64, operation: impl Fn(u32, u32) -> u32) -> u64 {
    u64::from(operation((a >> 32) as u32, (b >> 32) as u32)) << 32
        | u64::from(operation(a as u32, b as u32))
}

// SAFETY: any bits are a valid word.
unsafe impl Register for u64 {
    operations! {
        and(a, b: u64) -> u64 = a & b;
        or(a, b: u64) -> u64 = a | b;
        xor(a, b: u64) -> u64 = a ^ b;
        add32(a, b: u64) -> u64 = halves(a, b, u32::wrapping_add);
        sub32(a, b: u64) -> u64 = halves(a, b, u32::wrapping_sub);
        add64(a, b: u64) -> u64 = a.wrapping_add(b);
        mul64(a, b: u64) -> u64 = a.wrapping_mul(b);
        shl32(a, bits: u32) -> u64 = a << bits & halves(0, 0, |_, _| !0 << bits);
        shr32(a, bits: u32) -> u64 = a >> bits & halves(0, 0, |_, _| !0 >> bits);
        shl64(a, bits: u32) -> u64 = a << bits;
        shr64(a, bits: u32) -> u64 = a >> bits;
        popcount32(a) -> u64 = halves(a, 0, |a, _| a.count_ones());
        equal_bytes(a, b: u64) -> u64 = {
            const LOW_SEVEN: u64 = 0x7f7f_7f7f_7f7f_7f7f;
            let differ = u64::from_le(a ^ b);
            let high_if_equal = !(((differ & LOW_SEVEN) + LOW_SEVEN) | differ | LOW_SEVEN);
            // The product lines the eight high bits up in its top byte.
            high_if_equal.wrapping_mul(0x0002_0408_1020_4081) >> 56
        };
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
