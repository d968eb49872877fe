//! 512 bits, in however many registers that takes.

use std::{
    mem::transmute_copy,
    ops::{BitAnd, BitOr, BitXor, Not},
};

use super::Simd;

/// A machine register, or an array of them. The numbers in the names are the bits in a lane.
///
/// # Safety
///
/// Every bit pattern must be a valid value. Callers must know that the CPU has the register.
pub(crate) unsafe trait Register: Copy {
    const BYTES: usize = size_of::<Self>();

    unsafe fn and(self, other: Self) -> Self;
    unsafe fn or(self, other: Self) -> Self;
    unsafe fn xor(self, other: Self) -> Self;
    unsafe fn add8(self, other: Self) -> Self;
    unsafe fn sub8(self, other: Self) -> Self;
    unsafe fn add16(self, other: Self) -> Self;
    unsafe fn add32(self, other: Self) -> Self;
    unsafe fn add64(self, other: Self) -> Self;
    unsafe fn mul64(self, other: Self) -> Self;
    unsafe fn shr16(self, bits: u32) -> Self;
    unsafe fn shl32(self, bits: u32) -> Self;
    unsafe fn shr32(self, bits: u32) -> Self;
    unsafe fn shl64(self, bits: u32) -> Self;
    unsafe fn shr64(self, bits: u32) -> Self;
    unsafe fn min8(self, other: Self) -> Self;
    unsafe fn max8(self, other: Self) -> Self;
    unsafe fn popcount8(self) -> Self;
    /// The sum of each 32-bit lane's bytes, which must be under 256.
    unsafe fn sum_bytes32(self) -> Self;
    /// All ones in each byte that is the same in both.
    unsafe fn equal8(self, other: Self) -> Self;
    /// Bit `i` tells whether byte `i` is the same in both.
    unsafe fn equal_bytes(self, other: Self) -> u64;
}

/// Implements methods of [`Register`], each from one expression.
macro_rules! operations {
    ($($name:ident($this:ident $(, $argument:ident: $type:ty)?) -> $result:ty = $body:expr;)+) => {$(
        #[inline(always)]
        #[allow(unused_unsafe)]
        unsafe fn $name(self $(, $argument: $type)?) -> $result {
            let $this = self;
            // SAFETY: the caller knows that the CPU has the register, and so its instructions.
            unsafe { $body }
        }
    )+};
}

pub(super) use operations;

/// Replaces each register `i` of an array. A closure would not inherit the CPU's features.
macro_rules! each {
    ($array:ident[$i:ident] = $value:expr) => {{
        let mut out = $array;
        for $i in 0..N {
            out[$i] = $value;
        }
        out
    }};
}

// SAFETY: an array has no bits but its registers'.
unsafe impl<R: Register, const N: usize> Register for [R; N] {
    operations! {
        and(a, b: Self) -> Self = each!(a[i] = a[i].and(b[i]));
        or(a, b: Self) -> Self = each!(a[i] = a[i].or(b[i]));
        xor(a, b: Self) -> Self = each!(a[i] = a[i].xor(b[i]));
        add8(a, b: Self) -> Self = each!(a[i] = a[i].add8(b[i]));
        sub8(a, b: Self) -> Self = each!(a[i] = a[i].sub8(b[i]));
        add16(a, b: Self) -> Self = each!(a[i] = a[i].add16(b[i]));
        add32(a, b: Self) -> Self = each!(a[i] = a[i].add32(b[i]));
        add64(a, b: Self) -> Self = each!(a[i] = a[i].add64(b[i]));
        mul64(a, b: Self) -> Self = each!(a[i] = a[i].mul64(b[i]));
        shr16(a, bits: u32) -> Self = each!(a[i] = a[i].shr16(bits));
        shl32(a, bits: u32) -> Self = each!(a[i] = a[i].shl32(bits));
        shr32(a, bits: u32) -> Self = each!(a[i] = a[i].shr32(bits));
        shl64(a, bits: u32) -> Self = each!(a[i] = a[i].shl64(bits));
        shr64(a, bits: u32) -> Self = each!(a[i] = a[i].shr64(bits));
        min8(a, b: Self) -> Self = each!(a[i] = a[i].min8(b[i]));
        max8(a, b: Self) -> Self = each!(a[i] = a[i].max8(b[i]));
        popcount8(a) -> Self = each!(a[i] = a[i].popcount8());
        sum_bytes32(a) -> Self = each!(a[i] = a[i].sum_bytes32());
        equal8(a, b: Self) -> Self = each!(a[i] = a[i].equal8(b[i]));
        equal_bytes(a, b: Self) -> u64 = {
            let mut mask = 0;
            for i in 0..N {
                mask |= a[i].equal_bytes(b[i]) << (i * R::BYTES);
            }
            mask
        };
    }
}

/// 64 bytes of integers: what a [`Vector`] is loaded from and stored to.
///
/// # Safety
///
/// The type must be 64 bytes long, with every bit pattern valid.
pub(crate) unsafe trait Plain: Copy {}

// SAFETY: 64 bytes of integers.
unsafe impl Plain for [u8; 64] {}
// SAFETY: 64 bytes of integers.
unsafe impl Plain for [u32; 16] {}
// SAFETY: 64 bytes of integers.
unsafe impl Plain for [u64; 8] {}

/// A vector holds the proof that the CPU has its registers, so all its methods are safe.
#[derive(Clone, Copy)]
pub(crate) struct Vector<S: Simd>(S::Registers, S);

/// Declares safe methods that call the registers'.
macro_rules! forward {
    ($($visibility:vis fn $name:ident = $method:ident($($argument:ident: $type:ty => $raw:expr)?);)+) => {$(
        #[inline(always)]
        $visibility fn $name(self $(, $argument: $type)?) -> Self {
            // SAFETY: `self.1` proves that the CPU has the registers.
            Vector(unsafe { self.0.$method($($raw)?) }, self.1)
        }
    )+};
}

/// The levels disagree about a shift by the width of a lane or more.
#[inline(always)]
fn shift<const LANE_BITS: u32>(bits: u32) -> u32 {
    debug_assert!(bits < LANE_BITS);
    bits
}

impl<S: Simd> Vector<S> {
    #[inline(always)]
    pub(super) fn load(simd: S, from: &impl Plain) -> Vector<S> {
        const { assert!(S::Registers::BYTES == 64) };
        // SAFETY: both types are 64 bytes, and any bits are valid registers.
        Vector(unsafe { transmute_copy(from) }, simd)
    }

    #[inline(always)]
    pub(crate) fn get<T: Plain>(self) -> T {
        // SAFETY: both types are 64 bytes, and any bits are valid integers.
        unsafe { transmute_copy(&self.0) }
    }

    #[inline(always)]
    pub(crate) fn equal_bytes(self, other: Self) -> u64 {
        // SAFETY: `self.1` proves that the CPU has the registers.
        unsafe { self.0.equal_bytes(other.0) }
    }

    #[inline(always)]
    pub(crate) fn is_zero(self) -> bool {
        self.equal_bytes(self.1.splat(0)) == !0
    }

    #[inline(always)]
    pub(crate) fn popcount32(self) -> Self {
        self.popcount8().sum_bytes32()
    }

    #[inline(always)]
    pub(crate) fn sum32(self) -> u32 {
        self.get::<[u32; 16]>().into_iter().fold(0, u32::wrapping_add)
    }

    #[inline(always)]
    pub(crate) fn add<const BITS: usize>(self, other: Self) -> Self {
        match BITS {
            16 => self.add16(other),
            32 => self.add32(other),
            _ => self.add64(other),
        }
    }

    #[inline(always)]
    pub(crate) fn shr<const BITS: usize>(self, bits: u32) -> Self {
        match BITS {
            16 => self.shr16(bits),
            32 => self.shr32(bits),
            _ => self.shr64(bits),
        }
    }

    forward! {
        pub(crate) fn add8 = add8(other: Self => other.0);
        pub(crate) fn sub8 = sub8(other: Self => other.0);
        pub(crate) fn add16 = add16(other: Self => other.0);
        pub(crate) fn add32 = add32(other: Self => other.0);
        pub(crate) fn add64 = add64(other: Self => other.0);
        pub(crate) fn mul64 = mul64(other: Self => other.0);
        pub(crate) fn shr16 = shr16(bits: u32 => shift::<16>(bits));
        pub(crate) fn shl32 = shl32(bits: u32 => shift::<32>(bits));
        pub(crate) fn shr32 = shr32(bits: u32 => shift::<32>(bits));
        pub(crate) fn shl64 = shl64(bits: u32 => shift::<64>(bits));
        pub(crate) fn shr64 = shr64(bits: u32 => shift::<64>(bits));
        pub(crate) fn min8 = min8(other: Self => other.0);
        pub(crate) fn max8 = max8(other: Self => other.0);
        pub(crate) fn popcount8 = popcount8();
        pub(crate) fn sum_bytes32 = sum_bytes32();
        pub(crate) fn equal8 = equal8(other: Self => other.0);
    }
}

impl<S: Simd> BitAnd for Vector<S> {
    type Output = Self;
    forward!(fn bitand = and(other: Self => other.0););
}

impl<S: Simd> BitOr for Vector<S> {
    type Output = Self;
    forward!(fn bitor = or(other: Self => other.0););
}

impl<S: Simd> BitXor for Vector<S> {
    type Output = Self;
    forward!(fn bitxor = xor(other: Self => other.0););
}

impl<S: Simd> Not for Vector<S> {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        self ^ self.1.splat(!0)
    }
}
