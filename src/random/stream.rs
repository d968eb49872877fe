//! Random numbers: SplitMix64, by Steele, Lea and Flood.
//!
//! Its `n`th output is a hash of `seed + n * GAMMA`, so it can start anywhere at no cost, and a
//! vector can make eight outputs at once.

use std::ops::RangeInclusive;

use crate::simd::{Simd, Vector};

const GAMMA: u64 = 0x9e37_79b9_7f4a_7c15;
const MULTIPLIERS: [u64; 2] = [0xbf58_476d_1ce4_e5b9, 0x94d0_49bb_1331_11eb];

#[derive(Clone, Copy)]
pub(super) struct SplitMix(pub u64);

impl SplitMix {
    #[inline(always)]
    pub(super) fn skip(&mut self, outputs: u64) {
        self.0 = self.0.wrapping_add(outputs.wrapping_mul(GAMMA));
    }

    #[inline(always)]
    pub(super) fn next(&mut self) -> u64 {
        self.skip(1);
        let x = (self.0 ^ self.0 >> 30).wrapping_mul(MULTIPLIERS[0]);
        let x = (x ^ x >> 27).wrapping_mul(MULTIPLIERS[1]);
        x ^ x >> 31
    }

    #[inline(always)]
    pub(super) fn next_eight<S: Simd>(&mut self, simd: S) -> Vector<S> {
        let steps = [1, 2, 3, 4, 5, 6, 7, 8].map(|n| GAMMA.wrapping_mul(n));
        let x = simd.load(&[self.0; 8]).add64(simd.load(&steps));
        self.skip(8);
        let x = (x ^ x.shr64(30)).mul64(simd.load(&[MULTIPLIERS[0]; 8]));
        let x = (x ^ x.shr64(27)).mul64(simd.load(&[MULTIPLIERS[1]; 8]));
        x ^ x.shr64(31)
    }

    /// An exactly uniform number, by Lemire's multiply and reject. A range of one uses no output.
    #[inline(always)]
    pub(super) fn pick(&mut self, range: &RangeInclusive<u64>) -> u64 {
        let low = *range.start();
        let len = range.end() - range.start() + 1;
        if len == 1 {
            return low;
        }
        loop {
            let product = u128::from(self.next()) * u128::from(len);
            if product as u64 >= len || product as u64 >= len.wrapping_neg() % len {
                return low + (product >> 64) as u64;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::{Backend, SimdLevel, dispatch};

    #[test]
    fn is_splitmix64_at_every_level() {
        let mut stream = SplitMix(0);
        let outputs: [u64; 8] = std::array::from_fn(|_| stream.next());
        assert_eq!(outputs[..2], [0xe220_a839_7b1d_cdaf, 0x6e78_9e6a_a1b9_65f4]);
        for level in SimdLevel::available() {
            let eight: [u64; 8] =
                dispatch!(Backend::new(level).unwrap(), simd => SplitMix(0).next_eight(simd).get());
            assert_eq!(eight, outputs);
        }
    }
}
