//! Numbers of layouts.
//!
//! They are only added, multiplied and divided, in a fixed order, so every machine gets the same
//! bits. None that is positive ever rounds to zero, so a zero means that there is no such layout.

use std::ops::{Add, Mul};

pub(super) trait Weight: Copy + Default {
    const ONE: Self;
    /// How many operations on this type count as one step of the budget.
    const PER_STEP: usize;

    fn plus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
    /// `factor` is 0, or within a few dozen powers of two of 1.
    fn scaled(self, factor: f64) -> Self;
    fn is_zero(self) -> bool;
    fn wide(self) -> Wide;

    /// `self / (self + other)`, which is 0 or 1 only if one of them is zero.
    fn share(self, other: Self) -> f64;
}

#[inline(always)]
fn strictly_between(share: f64, part: impl Weight, other: impl Weight) -> f64 {
    if part.is_zero() || other.is_zero() {
        return f64::from(!part.is_zero());
    }
    share.clamp(f64::MIN_POSITIVE, 1f64.next_down())
}

/// Only whether there is any layout.
impl Weight for bool {
    const ONE: bool = true;
    const PER_STEP: usize = 64;

    #[inline(always)]
    fn plus(self, other: bool) -> bool {
        self | other
    }

    #[inline(always)]
    fn times(self, other: bool) -> bool {
        self & other
    }

    fn scaled(self, factor: f64) -> bool {
        self && factor > 0.0
    }

    fn is_zero(self) -> bool {
        !self
    }

    fn wide(self) -> Wide {
        f64::from(self).wide()
    }

    fn share(self, other: bool) -> f64 {
        strictly_between(0.5, self, other)
    }
}

impl Weight for f64 {
    const ONE: f64 = 1.0;
    const PER_STEP: usize = 8;

    #[inline(always)]
    fn plus(self, other: f64) -> f64 {
        self + other
    }

    #[inline(always)]
    fn times(self, other: f64) -> f64 {
        self * other
    }

    #[inline(always)]
    fn scaled(self, factor: f64) -> f64 {
        self * factor
    }

    #[inline(always)]
    fn is_zero(self) -> bool {
        self == 0.0
    }

    #[inline(always)]
    fn wide(self) -> Wide {
        Wide::new(self, 0)
    }

    #[inline(always)]
    fn share(self, other: f64) -> f64 {
        strictly_between(self / (self + other), self, other)
    }
}

/// A float with an exponent of its own, since a large board has far more than 10^308 layouts.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Wide {
    /// At least 1 and less than 2, or else 0.
    mantissa: f64,
    exponent: i64,
}

/// Two to a power, or 0 if that is too small to count beside 1.
#[inline(always)]
fn power_of_two(exponent: i64) -> f64 {
    f64::from_bits(((exponent.clamp(-1023, 1023) + 1023) as u64) << 52)
}

impl Wide {
    #[inline(always)]
    fn new(value: f64, exponent: i64) -> Wide {
        let own = (value.to_bits() >> 52) as i64 - 1023;
        if value == 0.0 {
            Wide::default()
        } else {
            Wide { mantissa: value * power_of_two(-own), exponent: exponent + own }
        }
    }

    /// The ratio to a number that is not zero, within the range of an `f64`.
    pub(super) fn over(self, other: Wide) -> f64 {
        self.mantissa / other.mantissa * power_of_two((self.exponent - other.exponent).min(1000))
    }
}

impl Add for Wide {
    type Output = Wide;

    #[inline(always)]
    fn add(self, other: Wide) -> Wide {
        let is_larger = other.is_zero() || !self.is_zero() && self.exponent >= other.exponent;
        let (large, small) = if is_larger { (self, other) } else { (other, self) };
        let small = small.mantissa * power_of_two(small.exponent - large.exponent);
        Wide::new(large.mantissa + small, large.exponent)
    }
}

impl Mul for Wide {
    type Output = Wide;

    #[inline(always)]
    fn mul(self, other: Wide) -> Wide {
        Wide::new(self.mantissa * other.mantissa, self.exponent + other.exponent)
    }
}

impl Weight for Wide {
    const ONE: Wide = Wide { mantissa: 1.0, exponent: 0 };
    const PER_STEP: usize = 2;

    #[inline(always)]
    fn plus(self, other: Wide) -> Wide {
        self + other
    }

    #[inline(always)]
    fn times(self, other: Wide) -> Wide {
        self * other
    }

    fn scaled(self, factor: f64) -> Wide {
        Wide::new(self.mantissa * factor, self.exponent)
    }

    #[inline(always)]
    fn is_zero(self) -> bool {
        self.mantissa == 0.0
    }

    fn wide(self) -> Wide {
        self
    }

    fn share(self, other: Wide) -> f64 {
        strictly_between(self.over(self + other), self, other)
    }
}

#[derive(Default)]
pub(super) struct Factorials(Vec<Wide>);

impl Factorials {
    /// The ways to choose `k` of `n`.
    pub(super) fn choose(&mut self, n: u64, k: u64) -> Wide {
        while self.0.len() as u64 <= n {
            self.0.push(self.0.last().map_or(Wide::ONE, |last| last.scaled(self.0.len() as f64)));
        }
        let (all, parts) = (self.0[n as usize], self.0[k as usize] * self.0[(n - k) as usize]);
        Wide::new(all.mantissa / parts.mantissa, all.exponent - parts.exponent)
    }
}
