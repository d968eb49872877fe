//! SSE2, AVX2 and AVX-512.

use std::{arch::x86_64::*, mem::transmute, sync::LazyLock};

use super::{
    Block, Simd, Vector, portable,
    vector::{Register, operations},
};

/// Declares a proof of some CPU features, and the function that is compiled with them.
macro_rules! proof {
    ($name:ident: $($feature:tt),+) => {
        #[derive(Debug, Clone, Copy)]
        pub(crate) struct $name(());

        impl $name {
            pub(super) fn detect() -> Option<$name> {
                ($(is_x86_feature_detected!($feature))&&+).then_some($name(()))
            }

            $(#[target_feature(enable = $feature)])+
            fn enabled<R>(kernel: impl FnOnce() -> R) -> R {
                kernel()
            }
        }
    };
}

proof!(Avx2: "avx2", "bmi1", "bmi2", "lzcnt", "popcnt");
proof!(Avx512: "avx512f", "avx512bw", "avx512dq", "avx512vl", "bmi1", "bmi2", "lzcnt", "popcnt");

/// AMD's CPUs before Zen 3, and Hygon's, run `pext` as microcode that loops over the mask's bits.
static HAS_SLOW_PEXT: LazyLock<bool> = LazyLock::new(|| {
    // SAFETY: every x86-64 CPU has `cpuid`, and its leaf 1. Older compilers take it to be unsafe.
    #[allow(unused_unsafe)]
    let signature = unsafe { __cpuid(1) }.eax;
    let family = (signature >> 8 & 0xf) + (signature >> 20 & 0xff);
    matches!(family, 0x15 | 0x17 | 0x18)
});

/// For `maddubs`, which multiplies the two bytes of each 16-bit lane by these, 1 and 16, and adds them.
const NIBBLE_WEIGHTS: i16 = 0x1001;

/// Needs no detection: SSE2 is part of x86-64.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Sse2;

// SAFETY: every x86-64 CPU has SSE2.
unsafe impl Simd for Sse2 {
    type Registers = [__m128i; 4];

    #[inline(always)]
    fn prefetch(self, block: &Block) {
        // The hardware's own prefetcher stops at the end of each 4 KiB page.
        const AHEAD: usize = 3072;
        // SAFETY: every x86-64 CPU has SSE, and a prefetch never faults, whatever its address.
        unsafe { _mm_prefetch::<_MM_HINT_T1>(block.as_ptr().wrapping_add(AHEAD).cast()) }
    }
}

// SAFETY: only `detect` makes a value.
unsafe impl Simd for Avx2 {
    type Registers = [__m256i; 2];

    #[inline(always)]
    fn enable<R>(self, kernel: impl FnOnce() -> R) -> R {
        // SAFETY: `self` proves that the CPU has the features.
        unsafe { Avx2::enabled(kernel) }
    }

    #[inline(always)]
    fn spread(self, mask: u64) -> Vector<Avx2> {
        const BYTES: i64 = 0x0101_0101_0101_0101;
        // SAFETY: `self` proves AVX2, and two registers are 64 bytes of integers.
        self.load(&unsafe {
            // Byte `i` takes byte `i / 8` of the mask, and then tests its bit `i % 8`.
            let mask = _mm256_set1_epi64x(mask as i64);
            let low = _mm256_shuffle_epi8(mask, _mm256_setr_epi64x(0, BYTES, 2 * BYTES, 3 * BYTES));
            let high = _mm256_shuffle_epi8(
                mask,
                _mm256_setr_epi64x(4 * BYTES, 5 * BYTES, 6 * BYTES, 7 * BYTES),
            );
            let bits = _mm256_set1_epi64x(0x8040_2010_0804_0201_u64 as i64);
            let halves =
                [_mm256_cmpeq_epi8(low.and(bits), bits), _mm256_cmpeq_epi8(high.and(bits), bits)];
            transmute::<[__m256i; 2], [u64; 8]>(halves)
        })
    }

    #[inline(always)]
    fn move_lanes(self, lanes: Vector<Avx2>, by: i32) -> Vector<Avx2> {
        // SAFETY: `self` proves AVX2, and two registers are 64 bytes of integers.
        self.load(&unsafe {
            // Each half is rotated, and the lanes that wrap round belong to the other.
            let [low, high] = transmute::<[u32; 16], [__m256i; 2]>(lanes.get());
            let from = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7).add32(_mm256_set1_epi32(-by));
            let stays = _mm256_cmpeq_epi32(from, from.and(_mm256_set1_epi32(7)));
            let low = _mm256_permutevar8x32_epi32(low, from);
            let high = _mm256_permutevar8x32_epi32(high, from);
            transmute::<[__m256i; 2], [u64; 8]>(match by {
                0.. => [low.and(stays), _mm256_blendv_epi8(low, high, stays)],
                _ => [_mm256_blendv_epi8(high, low, stays), high.and(stays)],
            })
        })
    }

    #[inline(always)]
    fn transpose(self, rows: [[u64; 4]; 4]) -> [[u64; 4]; 4] {
        // SAFETY: `self` proves AVX2, and a register is four words.
        unsafe {
            let [a, b, c, d] = transmute::<[[u64; 4]; 4], [__m256i; 4]>(rows);
            let ac =
                [_mm256_permute2x128_si256::<0x20>(a, c), _mm256_permute2x128_si256::<0x31>(a, c)];
            let bd =
                [_mm256_permute2x128_si256::<0x20>(b, d), _mm256_permute2x128_si256::<0x31>(b, d)];
            transmute::<[__m256i; 4], [[u64; 4]; 4]>([
                _mm256_unpacklo_epi64(ac[0], bd[0]),
                _mm256_unpackhi_epi64(ac[0], bd[0]),
                _mm256_unpacklo_epi64(ac[1], bd[1]),
                _mm256_unpackhi_epi64(ac[1], bd[1]),
            ])
        }
    }

    #[inline(always)]
    fn join_nibbles(self, nibbles: Vector<Avx2>) -> [u64; 4] {
        // SAFETY: `self` proves AVX2, and the registers are integers of the arrays' sizes.
        unsafe {
            // The halves stay apart, so that the compiler can drop the second for a short row.
            let mut joined = [_mm_setzero_si128(); 2];
            for (out, half) in
                joined.iter_mut().zip(transmute::<Block, [__m256i; 2]>(nibbles.get()))
            {
                let pairs = _mm256_maddubs_epi16(half, _mm256_set1_epi16(NIBBLE_WEIGHTS));
                *out = _mm_packus_epi16(
                    _mm256_castsi256_si128(pairs),
                    _mm256_extracti128_si256::<1>(pairs),
                );
            }
            transmute::<[__m128i; 2], [u64; 4]>(joined)
        }
    }

    #[inline(always)]
    fn compress(self, bits: u64, mask: u64) -> u64 {
        debug_assert_eq!(bits & !mask, 0);
        if *HAS_SLOW_PEXT {
            return portable::compress(bits, mask);
        }
        // SAFETY: `self` proves BMI2.
        unsafe { _pext_u64(bits, mask) }
    }

    #[inline(always)]
    fn prefetch(self, block: &Block) {
        Sse2.prefetch(block);
    }
}

// SAFETY: only `detect` makes a value.
unsafe impl Simd for Avx512 {
    type Registers = __m512i;

    #[inline(always)]
    fn enable<R>(self, kernel: impl FnOnce() -> R) -> R {
        // SAFETY: `self` proves that the CPU has the features.
        unsafe { Avx512::enabled(kernel) }
    }

    #[inline(always)]
    fn spread(self, mask: u64) -> Vector<Avx512> {
        // SAFETY: `self` proves AVX-512 BW, and the register is 64 bytes of integers.
        self.load(&unsafe { transmute::<__m512i, [u64; 8]>(_mm512_movm_epi8(mask)) })
    }

    #[inline(always)]
    fn move_lanes(self, lanes: Vector<Avx512>, by: i32) -> Vector<Avx512> {
        // SAFETY: `self` proves AVX-512 F, and the register is 64 bytes of integers.
        self.load(&unsafe {
            let lanes = transmute::<[u32; 16], __m512i>(lanes.get());
            let from = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)
                .add32(_mm512_set1_epi32(-by));
            let exists = _mm512_cmplt_epu32_mask(from, _mm512_set1_epi32(16));
            transmute::<__m512i, [u64; 8]>(_mm512_maskz_permutexvar_epi32(exists, from, lanes))
        })
    }

    #[inline(always)]
    fn transpose(self, rows: [[u64; 4]; 4]) -> [[u64; 4]; 4] {
        // Every CPU with AVX-512 has AVX2.
        Avx2(()).transpose(rows)
    }

    #[inline(always)]
    fn add_where(
        self,
        sums: Vector<Self>,
        amount: u8,
        bytes: Vector<Self>,
        byte: u8,
    ) -> Vector<Self> {
        let places = bytes.equal_bytes(self.splat_byte(byte));
        // SAFETY: `self` proves AVX-512 BW, and the registers are 64 bytes of integers.
        self.load(&unsafe {
            let sums = transmute::<Block, __m512i>(sums.get());
            let amounts = _mm512_set1_epi8(amount as i8);
            transmute::<__m512i, Block>(_mm512_mask_add_epi8(sums, places, sums, amounts))
        })
    }

    #[inline(always)]
    fn join_nibbles(self, nibbles: Vector<Avx512>) -> [u64; 4] {
        // SAFETY: `self` proves AVX-512 BW, and the registers are integers of the arrays' sizes.
        unsafe {
            let nibbles = transmute::<Block, __m512i>(nibbles.get());
            let pairs = _mm512_maddubs_epi16(nibbles, _mm512_set1_epi16(NIBBLE_WEIGHTS));
            transmute::<__m256i, [u64; 4]>(_mm512_cvtepi16_epi8(pairs))
        }
    }

    #[inline(always)]
    fn compress(self, bits: u64, mask: u64) -> u64 {
        debug_assert_eq!(bits & !mask, 0);
        // SAFETY: `self` proves BMI2.
        unsafe { _pext_u64(bits, mask) }
    }

    #[inline(always)]
    fn prefetch(self, block: &Block) {
        Sse2.prefetch(block);
    }
}

// SAFETY: any bits are a valid register.
unsafe impl Register for __m128i {
    operations! {
        and(a, b: Self) -> Self = _mm_and_si128(a, b);
        or(a, b: Self) -> Self = _mm_or_si128(a, b);
        xor(a, b: Self) -> Self = _mm_xor_si128(a, b);
        add8(a, b: Self) -> Self = _mm_add_epi8(a, b);
        sub8(a, b: Self) -> Self = _mm_sub_epi8(a, b);
        add16(a, b: Self) -> Self = _mm_add_epi16(a, b);
        add32(a, b: Self) -> Self = _mm_add_epi32(a, b);
        min8(a, b: Self) -> Self = _mm_min_epu8(a, b);
        max8(a, b: Self) -> Self = _mm_max_epu8(a, b);
        add64(a, b: Self) -> Self = _mm_add_epi64(a, b);
        mul64(a, b: Self) -> Self = {
            let cross = _mm_mul_epu32(a.shr64(32), b).add64(_mm_mul_epu32(a, b.shr64(32)));
            _mm_mul_epu32(a, b).add64(cross.shl64(32))
        };
        shr16(a, bits: u32) -> Self = _mm_srl_epi16(a, _mm_cvtsi32_si128(bits as i32));
        shl32(a, bits: u32) -> Self = _mm_sll_epi32(a, _mm_cvtsi32_si128(bits as i32));
        shr32(a, bits: u32) -> Self = _mm_srl_epi32(a, _mm_cvtsi32_si128(bits as i32));
        shl64(a, bits: u32) -> Self = _mm_sll_epi64(a, _mm_cvtsi32_si128(bits as i32));
        shr64(a, bits: u32) -> Self = _mm_srl_epi64(a, _mm_cvtsi32_si128(bits as i32));
        equal_bytes(a, b: Self) -> u64 = _mm_movemask_epi8(_mm_cmpeq_epi8(a, b)) as u64;
        equal8(a, b: Self) -> Self = _mm_cmpeq_epi8(a, b);
        // Sums of two bits, then of four and eight.
        popcount8(a) -> Self = {
            let a = _mm_sub_epi8(a, a.shr32(1).and(_mm_set1_epi8(0x55)));
            let a = a.and(_mm_set1_epi8(0x33)).add32(a.shr32(2).and(_mm_set1_epi8(0x33)));
            a.add32(a.shr32(4)).and(_mm_set1_epi8(0x0f))
        };
        sum_bytes32(a) -> Self =
            _mm_madd_epi16(_mm_srli_epi16::<8>(a.add32(_mm_slli_epi16::<8>(a))), _mm_set1_epi16(1));
    }
}

/// The set bits in each value of a nibble.
// SAFETY: any 16 bytes are a valid register.
const NIBBLE_BITS: __m128i =
    unsafe { transmute([0u8, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4]) };

// SAFETY: any bits are a valid register.
unsafe impl Register for __m256i {
    operations! {
        and(a, b: Self) -> Self = _mm256_and_si256(a, b);
        or(a, b: Self) -> Self = _mm256_or_si256(a, b);
        xor(a, b: Self) -> Self = _mm256_xor_si256(a, b);
        add8(a, b: Self) -> Self = _mm256_add_epi8(a, b);
        sub8(a, b: Self) -> Self = _mm256_sub_epi8(a, b);
        add16(a, b: Self) -> Self = _mm256_add_epi16(a, b);
        add32(a, b: Self) -> Self = _mm256_add_epi32(a, b);
        min8(a, b: Self) -> Self = _mm256_min_epu8(a, b);
        max8(a, b: Self) -> Self = _mm256_max_epu8(a, b);
        add64(a, b: Self) -> Self = _mm256_add_epi64(a, b);
        mul64(a, b: Self) -> Self = {
            let cross = _mm256_mul_epu32(a.shr64(32), b).add64(_mm256_mul_epu32(a, b.shr64(32)));
            _mm256_mul_epu32(a, b).add64(cross.shl64(32))
        };
        shr16(a, bits: u32) -> Self = _mm256_srl_epi16(a, _mm_cvtsi32_si128(bits as i32));
        shl32(a, bits: u32) -> Self = _mm256_sllv_epi32(a, _mm256_set1_epi32(bits as i32));
        shr32(a, bits: u32) -> Self = _mm256_srlv_epi32(a, _mm256_set1_epi32(bits as i32));
        shl64(a, bits: u32) -> Self = _mm256_sllv_epi64(a, _mm256_set1_epi64x(bits.into()));
        shr64(a, bits: u32) -> Self = _mm256_srlv_epi64(a, _mm256_set1_epi64x(bits.into()));
        equal_bytes(a, b: Self) -> u64 = (_mm256_movemask_epi8(_mm256_cmpeq_epi8(a, b)) as u32).into();
        equal8(a, b: Self) -> Self = _mm256_cmpeq_epi8(a, b);
        popcount8(a) -> Self = {
            let table = _mm256_broadcastsi128_si256(NIBBLE_BITS);
            let nibble = _mm256_set1_epi8(0x0f);
            let low = _mm256_shuffle_epi8(table, a.and(nibble));
            low.add32(_mm256_shuffle_epi8(table, a.shr32(4).and(nibble)))
        };
        sum_bytes32(a) -> Self =
            _mm256_madd_epi16(_mm256_maddubs_epi16(a, _mm256_set1_epi8(1)), _mm256_set1_epi16(1));
    }
}

// SAFETY: any bits are a valid register.
unsafe impl Register for __m512i {
    operations! {
        and(a, b: Self) -> Self = _mm512_and_si512(a, b);
        or(a, b: Self) -> Self = _mm512_or_si512(a, b);
        xor(a, b: Self) -> Self = _mm512_xor_si512(a, b);
        add8(a, b: Self) -> Self = _mm512_add_epi8(a, b);
        sub8(a, b: Self) -> Self = _mm512_sub_epi8(a, b);
        add16(a, b: Self) -> Self = _mm512_add_epi16(a, b);
        add32(a, b: Self) -> Self = _mm512_add_epi32(a, b);
        min8(a, b: Self) -> Self = _mm512_min_epu8(a, b);
        max8(a, b: Self) -> Self = _mm512_max_epu8(a, b);
        add64(a, b: Self) -> Self = _mm512_add_epi64(a, b);
        mul64(a, b: Self) -> Self = _mm512_mullo_epi64(a, b);
        shr16(a, bits: u32) -> Self = _mm512_srl_epi16(a, _mm_cvtsi32_si128(bits as i32));
        shl32(a, bits: u32) -> Self = _mm512_sllv_epi32(a, _mm512_set1_epi32(bits as i32));
        shr32(a, bits: u32) -> Self = _mm512_srlv_epi32(a, _mm512_set1_epi32(bits as i32));
        shl64(a, bits: u32) -> Self = _mm512_sllv_epi64(a, _mm512_set1_epi64(bits.into()));
        shr64(a, bits: u32) -> Self = _mm512_srlv_epi64(a, _mm512_set1_epi64(bits.into()));
        equal_bytes(a, b: Self) -> u64 = _mm512_cmpeq_epi8_mask(a, b);
        equal8(a, b: Self) -> Self = _mm512_movm_epi8(_mm512_cmpeq_epi8_mask(a, b));
        popcount8(a) -> Self = {
            let table = _mm512_broadcast_i32x4(NIBBLE_BITS);
            let nibble = _mm512_set1_epi8(0x0f);
            let low = _mm512_shuffle_epi8(table, a.and(nibble));
            low.add32(_mm512_shuffle_epi8(table, a.shr32(4).and(nibble)))
        };
        sum_bytes32(a) -> Self =
            _mm512_madd_epi16(_mm512_maddubs_epi16(a, _mm512_set1_epi8(1)), _mm512_set1_epi16(1));
    }
}
