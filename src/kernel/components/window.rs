//! A vector of words with the words on either side, so that a shift can cross from word to word.

use std::ops::{BitAnd, BitOr, Not};

use crate::simd::{Simd, Vector};

/// Part of a row in each lane of `BITS` bits. Bit 0 is the leftmost cell.
///
/// Only 64-bit lanes have words beside them. Where `before` or `after` is a constant zero, all the
/// work on it is compiled away.
#[derive(Clone, Copy)]
pub(super) struct Window<S: Simd, const BITS: usize> {
    pub before: Vector<S>,
    pub centre: Vector<S>,
    pub after: Vector<S>,
}

impl<S: Simd, const BITS: usize> Window<S, BITS> {
    /// Each cell's left neighbour.
    #[inline(always)]
    pub(super) fn left(self) -> Vector<S> {
        self.centre.add::<BITS>(self.centre) | self.left_of_first()
    }

    /// The left neighbour of the first cell alone.
    #[inline(always)]
    pub(super) fn left_of_first(self) -> Vector<S> {
        self.before.shr64(63)
    }

    /// Each cell's right neighbour.
    #[inline(always)]
    pub(super) fn right(self) -> Vector<S> {
        self.centre.shr::<BITS>(1) | self.after.shl64(63)
    }

    /// The cells that are set, or next to one that is in the row.
    #[inline(always)]
    pub(super) fn widened(self) -> Vector<S> {
        self.left() | self.centre | self.right()
    }
}

impl<S: Simd, const BITS: usize> BitOr for Window<S, BITS> {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Window {
            before: self.before | other.before,
            centre: self.centre | other.centre,
            after: self.after | other.after,
        }
    }
}

impl<S: Simd, const BITS: usize> BitAnd for Window<S, BITS> {
    type Output = Self;

    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        Window {
            before: self.before & other.before,
            centre: self.centre & other.centre,
            after: self.after & other.after,
        }
    }
}

impl<S: Simd, const BITS: usize> Not for Window<S, BITS> {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        Window { before: !self.before, centre: !self.centre, after: !self.after }
    }
}
