//! Vector levels, chosen at run time.
//!
//! Each kernel is written once, as `#[inline(always)]` code over a 512-bit [`Vector`], and
//! [`dispatch!`] inlines it into a function that is compiled for each level. A value of a type with
//! the [`Simd`] trait proves that the CPU has the level, which keeps `unsafe` inside this module.

#[cfg(target_arch = "aarch64")]
mod neon;
mod portable;
mod vector;
#[cfg(target_arch = "x86_64")]
mod x86;

pub(crate) use self::vector::Vector;
use self::vector::{Plain, Register};
use crate::{Error, Result, names::named_enum};

#[cfg(not(target_arch = "x86_64"))]
use portable::Portable as Baseline;
#[cfg(target_arch = "x86_64")]
use x86::Sse2 as Baseline;

/// The 64 bytes that are compared at once, and give one word of bits.
pub(crate) type Block = [u8; 64];

/// A value of this trait proves that the CPU has a vector level.
///
/// # Safety
///
/// A value may only exist where the CPU has `Registers`, and every instruction that the methods use.
pub(crate) unsafe trait Simd: Copy {
    /// The registers that hold 64 bytes.
    type Registers: Register;

    /// Runs `kernel` with this level's instructions, provided that it is inlined.
    #[inline(always)]
    fn enable<R>(self, kernel: impl FnOnce() -> R) -> R {
        kernel()
    }

    #[inline(always)]
    fn load(self, from: &impl Plain) -> Vector<Self> {
        Vector::load(self, from)
    }

    #[inline(always)]
    fn splat(self, lane: u32) -> Vector<Self> {
        self.load(&[lane; 16])
    }

    #[inline(always)]
    fn splat_byte(self, byte: u8) -> Vector<Self> {
        self.splat(u32::from_ne_bytes([byte; 4]))
    }

    #[inline(always)]
    fn splat_word(self, word: u64) -> Vector<Self> {
        self.load(&[word; 8])
    }

    /// All ones in the first `count` 32-bit lanes, up to 16, and zeros in the others.
    #[inline(always)]
    fn first_lanes(self, count: usize) -> Vector<Self> {
        static STEP: [[u32; 16]; 2] = [[!0; 16], [0; 16]];
        self.load(STEP.as_flattened()[16 - count.min(16)..].first_chunk().unwrap_or(&STEP[1])
            as &[u32; 16])
    }

    /// Byte `i` is all ones if bit `i` of `mask` is set, and otherwise zero.
    #[inline(always)]
    fn spread(self, mask: u64) -> Vector<Self> {
        let mut words = [0; 8];
        for (word, byte) in words.iter_mut().zip(mask.to_le_bytes()) {
            *word = u64::from_ne_bytes(portable::SPREAD[usize::from(byte)]);
        }
        self.load(&words)
    }

    /// Moves each 32-bit lane so many places up, from -2 to 2, and fills in zeros.
    #[inline(always)]
    fn move_lanes(self, lanes: Vector<Self>, by: i32) -> Vector<Self> {
        let mut padded = [0; 20];
        padded[2..18].copy_from_slice(&lanes.get::<[u32; 16]>());
        self.load(&padded[(2 - by) as usize..][..16].as_chunks::<16>().0[0])
    }

    /// Adds `amount` to each byte of `sums` at whose place `bytes` has `byte`.
    #[inline(always)]
    fn add_where(
        self,
        sums: Vector<Self>,
        amount: u8,
        bytes: Vector<Self>,
        byte: u8,
    ) -> Vector<Self> {
        sums.add8(bytes.equal8(self.splat_byte(byte)) & self.splat_byte(amount))
    }

    /// Packs 64 bytes, each less than 16, into four bits each. The first byte gives the lowest bits.
    #[inline(always)]
    fn join_nibbles(self, nibbles: Vector<Self>) -> [u64; 4] {
        // Each step closes the gaps between neighbours: of four bits, then of eight, then of sixteen.
        let pairs = (nibbles | nibbles.shr64(4)) & self.splat(0x00ff_00ff);
        let fours = (pairs | pairs.shr64(8)) & self.splat(0xffff);
        let eights = (fours | fours.shr64(16)).get::<[u64; 8]>();
        let word = |n: usize| eights[2 * n] & 0xffff_ffff | eights[2 * n + 1] << 32;
        [word(0), word(1), word(2), word(3)]
    }

    /// Word `j` of row `i` becomes word `i` of row `j`.
    #[inline(always)]
    fn transpose(self, rows: [[u64; 4]; 4]) -> [[u64; 4]; 4] {
        let [a, b, c, d] = rows;
        let column = |i: usize| [a[i], b[i], c[i], d[i]];
        [column(0), column(1), column(2), column(3)]
    }

    /// Gathers the `bits` at the places of `mask` into the low bits, as `pext` does. No bit may be outside the
    /// mask.
    #[inline(always)]
    fn compress(self, bits: u64, mask: u64) -> u64 {
        portable::compress(bits, mask)
    }

    /// Starts to load the memory that a forward scan through `block` will soon reach.
    #[inline(always)]
    fn prefetch(self, _block: &Block) {}
}

named_enum! {
    /// A set of vector instructions. Every level gives the same answers.
    #[derive(Default)]
    pub enum SimdLevel as "vector level" {
        /// The best that the CPU has.
        #[default]
        Auto = "auto",
        /// AVX-512 F, BW, DQ and VL: Skylake servers, Zen 4 and later.
        Avx512 = "avx512",
        /// AVX2 with BMI2.
        Avx2 = "avx2",
        /// NEON, on 64-bit Arm.
        Neon = "neon",
        /// What every CPU of the architecture has.
        Baseline = "baseline",
    }
}

impl SimdLevel {
    /// The levels that this CPU has, best first, without `Auto`.
    pub fn available() -> impl Iterator<Item = SimdLevel> {
        let levels = SimdLevel::ALL.iter().copied();
        levels.filter(|&level| level != SimdLevel::Auto && Backend::detect(level).is_some())
    }
}

/// The code for a level that this CPU is known to have.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Backend {
    #[cfg(target_arch = "x86_64")]
    Avx512(x86::Avx512),
    #[cfg(target_arch = "x86_64")]
    Avx2(x86::Avx2),
    #[cfg(target_arch = "aarch64")]
    Neon(neon::Neon),
    Baseline(Baseline),
}

impl Backend {
    pub(crate) fn new(level: SimdLevel) -> Result<Backend> {
        Backend::detect(level).ok_or_else(|| {
            let available: Vec<_> = SimdLevel::available().map(SimdLevel::name).collect();
            Error::usage(format_args!("this CPU lacks {level}; it has {}", available.join(", ")))
        })
    }

    fn detect(level: SimdLevel) -> Option<Backend> {
        match level {
            SimdLevel::Auto => SimdLevel::available().find_map(Backend::detect),
            #[cfg(target_arch = "x86_64")]
            SimdLevel::Avx512 => x86::Avx512::detect().map(Backend::Avx512),
            #[cfg(target_arch = "x86_64")]
            SimdLevel::Avx2 => x86::Avx2::detect().map(Backend::Avx2),
            #[cfg(target_arch = "aarch64")]
            SimdLevel::Neon => neon::Neon::detect().map(Backend::Neon),
            SimdLevel::Baseline => Some(Backend::Baseline(Baseline)),
            _ => None,
        }
    }
}

impl Default for Backend {
    fn default() -> Backend {
        Backend::detect(SimdLevel::Auto).unwrap_or(Backend::Baseline(Baseline))
    }
}

/// Evaluates `$kernel` at a [`Backend`], with `$simd` bound to its proof.
macro_rules! dispatch {
    ($level:expr, $simd:pat => $kernel:expr) => {
        match $level {
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Backend::Avx512(proof) => $crate::simd::dispatch!(@ proof, $simd, $kernel),
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Backend::Avx2(proof) => $crate::simd::dispatch!(@ proof, $simd, $kernel),
            #[cfg(target_arch = "aarch64")]
            $crate::simd::Backend::Neon(proof) => $crate::simd::dispatch!(@ proof, $simd, $kernel),
            $crate::simd::Backend::Baseline(proof) => $crate::simd::dispatch!(@ proof, $simd, $kernel),
        }
    };
    (@ $proof:ident, $simd:pat, $kernel:expr) => {
        $crate::simd::Simd::enable($proof, #[inline(always)] || {
            let $simd = $proof;
            $kernel
        })
    };
}

pub(crate) use dispatch;

/// The 64 bytes at `start`. Where `bytes` ends sooner, a copy in `padded` that ends in zeros.
#[inline(always)]
pub(crate) fn block_at<'a>(bytes: &'a [u8], start: usize, padded: &'a mut Block) -> &'a Block {
    let rest = &bytes[start..];
    rest.first_chunk().unwrap_or_else(|| {
        padded[..rest.len()].copy_from_slice(rest);
        padded[rest.len()..].fill(0);
        padded
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(simd: impl Simd) {
        use std::array::from_fn;
        for round in 0..=255u8 {
            let a: Block = from_fn(|i| (i as u8 % 5).wrapping_mul(round));
            let b: Block = from_fn(|i| (i as u8 % 3).wrapping_mul(round));
            let x = simd.load(&a);
            let y = simd.load(&b);
            let bits = u32::from(round) % 32;
            let equal: u64 = (0..64).map(|i| u64::from(a[i] == b[i]) << i).sum();
            assert_eq!(x.equal_bytes(y), equal);
            assert_eq!(x.equal8(y).get::<Block>(), from_fn(|i| u8::from(a[i] == b[i]) * 255));
            assert_eq!(x.popcount8().get::<Block>(), a.map(|byte| byte.count_ones() as u8));

            let mask = u64::from(round).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            assert_eq!(simd.spread(mask).get::<Block>(), from_fn(|i| (mask >> i & 1) as u8 * 255));

            assert_eq!(x.add8(y).get::<Block>(), from_fn(|i| a[i].wrapping_add(b[i])));
            let sums: Block = from_fn(|i| a[i].wrapping_add(if b[i] == round { 200 } else { 0 }));
            assert_eq!(simd.add_where(x, 200, y, round).get::<Block>(), sums);
            assert_eq!(x.sub8(y).get::<Block>(), from_fn(|i| a[i].wrapping_sub(b[i])));
            assert_eq!(x.min8(y).get::<Block>(), from_fn(|i| a[i].min(b[i])));
            assert_eq!(x.max8(y).get::<Block>(), from_fn(|i| a[i].max(b[i])));
            let joined: [u64; 4] =
                from_fn(|n| (0..16).map(|i| u64::from(a[16 * n + i] & 15) << (4 * i)).sum());
            assert_eq!(simd.join_nibbles(x & simd.splat_byte(15)), joined);
            let square: [[u64; 4]; 4] =
                from_fn(|i| from_fn(|j| mask.rotate_left((4 * i + j) as u32)));
            assert_eq!(simd.transpose(square), from_fn(|i| from_fn(|j| square[j][i])));
            let packed =
                crate::bits::set_bits(mask).enumerate().map(|(n, bit)| (equal >> bit & 1) << n);
            assert_eq!(simd.compress(equal & mask, mask), packed.sum::<u64>());

            let lanes = x.get::<[u32; 16]>();
            let others = y.get::<[u32; 16]>();
            let words = x.get::<[u64; 8]>();
            let get = |vector: Vector<_>| vector.get::<[u32; 16]>();
            assert_eq!(get(x.add32(y)), from_fn(|i| lanes[i].wrapping_add(others[i])));
            let halves =
                |a: u32, b: u32| (a >> 16).wrapping_add(b >> 16) << 16 | a.wrapping_add(b) & 0xffff;
            assert_eq!(get(x.add16(y)), from_fn(|i| halves(lanes[i], others[i])));
            let kept = (0xffff >> (bits / 2)) * 0x1_0001;
            assert_eq!(get(x.shr16(bits / 2)), lanes.map(|lane| lane >> (bits / 2) & kept));
            assert_eq!(
                get(x & !y | (x ^ y)),
                from_fn(|i| lanes[i] & !others[i] | (lanes[i] ^ others[i]))
            );
            for by in -2..=2 {
                let moved = from_fn(|i| lanes.get((i as i32 - by) as usize).copied().unwrap_or(0));
                assert_eq!(get(simd.move_lanes(x, by)), moved);
            }
            assert_eq!(get(x.popcount32()), lanes.map(u32::count_ones));
            assert_eq!(get(x.shl32(bits)), lanes.map(|lane| lane << bits));
            assert_eq!(get(x.shr32(bits)), lanes.map(|lane| lane >> bits));
            assert_eq!(x.add64(x).get::<[u64; 8]>(), words.map(|word| word.wrapping_add(word)));
            assert_eq!(x.mul64(!x).get::<[u64; 8]>(), words.map(|word| word.wrapping_mul(!word)));
            assert_eq!(x.shl64(2 * bits).get::<[u64; 8]>(), words.map(|word| word << (2 * bits)));
            assert_eq!(x.shr64(2 * bits).get::<[u64; 8]>(), words.map(|word| word >> (2 * bits)));
        }
    }

    #[test]
    fn every_level_matches_the_definitions() {
        check(portable::Portable);
        for level in SimdLevel::available() {
            dispatch!(Backend::new(level).unwrap(), simd => check(simd));
        }
    }
}
