//! NEON.

use std::arch::{aarch64::*, is_aarch64_feature_detected};

use super::{
    Simd,
    vector::{Register, operations},
};

#[derive(Debug, Clone, Copy)]
pub(crate) struct Neon(());

impl Neon {
    pub(super) fn detect() -> Option<Neon> {
        is_aarch64_feature_detected!("neon").then_some(Neon(()))
    }
}

// SAFETY: only `detect` makes a value.
unsafe impl Simd for Neon {
    type Registers = [uint32x4_t; 4];
}

// SAFETY: any bits are a valid register.
unsafe impl Register for uint32x4_t {
    operations! {
        and(a, b: Self) -> Self = vandq_u32(a, b);
        or(a, b: Self) -> Self = vorrq_u32(a, b);
        xor(a, b: Self) -> Self = veorq_u32(a, b);
        add8(a, b: Self) -> Self =
            vreinterpretq_u32_u8(vaddq_u8(vreinterpretq_u8_u32(a), vreinterpretq_u8_u32(b)));
        sub8(a, b: Self) -> Self =
            vreinterpretq_u32_u8(vsubq_u8(vreinterpretq_u8_u32(a), vreinterpretq_u8_u32(b)));
        add16(a, b: Self) -> Self =
            vreinterpretq_u32_u16(vaddq_u16(vreinterpretq_u16_u32(a), vreinterpretq_u16_u32(b)));
        add32(a, b: Self) -> Self = vaddq_u32(a, b);
        min8(a, b: Self) -> Self =
            vreinterpretq_u32_u8(vminq_u8(vreinterpretq_u8_u32(a), vreinterpretq_u8_u32(b)));
        max8(a, b: Self) -> Self =
            vreinterpretq_u32_u8(vmaxq_u8(vreinterpretq_u8_u32(a), vreinterpretq_u8_u32(b)));
        add64(a, b: Self) -> Self =
            vreinterpretq_u32_u64(vaddq_u64(vreinterpretq_u64_u32(a), vreinterpretq_u64_u32(b)));
        mul64(a, b: Self) -> Self = {
            let cross = vreinterpretq_u32_u64(vpaddlq_u32(vmulq_u32(a, vrev64q_u32(b)))).shl64(32);
            let a = vmovn_u64(vreinterpretq_u64_u32(a));
            let b = vmovn_u64(vreinterpretq_u64_u32(b));
            vreinterpretq_u32_u64(vmull_u32(a, b)).add64(cross)
        };
        shr16(a, bits: u32) -> Self =
            vreinterpretq_u32_u16(vshlq_u16(vreinterpretq_u16_u32(a), vdupq_n_s16(-(bits as i16))));
        shl32(a, bits: u32) -> Self = vshlq_u32(a, vdupq_n_s32(bits as i32));
        shr32(a, bits: u32) -> Self = vshlq_u32(a, vdupq_n_s32(-(bits as i32)));
        shl64(a, bits: u32) -> Self = vreinterpretq_u32_u64(vshlq_u64(vreinterpretq_u64_u32(a), vdupq_n_s64(bits.into())));
        shr64(a, bits: u32) -> Self =
            vreinterpretq_u32_u64(vshlq_u64(vreinterpretq_u64_u32(a), vdupq_n_s64(-i64::from(bits))));
        popcount8(a) -> Self = vreinterpretq_u32_u8(vcntq_u8(vreinterpretq_u8_u32(a)));
        sum_bytes32(a) -> Self = vpaddlq_u16(vpaddlq_u8(vreinterpretq_u8_u32(a)));
        equal8(a, b: Self) -> Self =
            vreinterpretq_u32_u8(vceqq_u8(vreinterpretq_u8_u32(a), vreinterpretq_u8_u32(b)));
        // There is no instruction for this. Each byte keeps its own bit, and three rounds of
        // pairwise sums fold every eight bytes into one.
        equal_bytes(a, b: Self) -> u64 = {
            let own_bits = vreinterpretq_u8_u64(vdupq_n_u64(0x8040_2010_0804_0201));
            let bits = vandq_u8(vreinterpretq_u8_u32(a.equal8(b)), own_bits);
            let pairs = vpaddq_u8(bits, bits);
            let fours = vpaddq_u8(pairs, pairs);
            vgetq_lane_u16::<0>(vreinterpretq_u16_u8(vpaddq_u8(fours, fours))).into()
        };
    }
}
