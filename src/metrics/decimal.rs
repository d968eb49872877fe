//! The types of values, and numbers of six decimal places.

use std::fmt;

/// What the values of a [`Column`](crate::Column) or a [`Quantity`](crate::Quantity) are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ValueType {
    /// Whole numbers.
    Whole,
    /// [`Decimal`]s. A board may have none.
    Decimal,
    /// Text.
    Text,
}

impl ValueType {
    /// The integer that stands for 1 in a table or a histogram: a million for decimals.
    pub fn unit(self) -> u64 {
        if self == ValueType::Decimal { MILLION } else { 1 }
    }
}

const MILLION: u64 = 1_000_000;

/// A number of six decimal places. It displays all six: `1.500000`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Decimal(u128);

impl Decimal {
    /// The number of so many millionths, as a [`Histogram`](crate::Histogram) counts them.
    pub fn from_millionths(millionths: u64) -> Decimal {
        Decimal(millionths.into())
    }

    /// The number times a million.
    pub fn millionths(self) -> u128 {
        self.0
    }

    /// The nearest `f64`.
    pub fn to_f64(self) -> f64 {
        self.0 as f64 / MILLION as f64
    }

    /// Divides, rounding halves up. Returns `None` for a divisor of zero.
    pub(crate) fn quotient(dividend: u64, divisor: u64) -> Option<Decimal> {
        let divisor = u128::from(divisor);
        (u128::from(dividend) * u128::from(MILLION) + divisor / 2).checked_div(divisor).map(Decimal)
    }

    /// What stands before the point, and the six places after it.
    pub(crate) fn parts(self) -> (u64, u64) {
        let million = u128::from(MILLION);
        ((self.0 / million) as u64, (self.0 % million) as u64)
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (whole, places) = self.parts();
        write!(f, "{whole}.{places:06}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotients_round_to_six_places() {
        let shown = |a, b| Decimal::quotient(a, b).map(|value| value.to_string());
        assert_eq!(shown(2, 3).unwrap(), "0.666667");
        assert_eq!(shown(1, 3).unwrap(), "0.333333");
        assert_eq!(shown(1, 128).unwrap(), "0.007813");
        assert_eq!(shown(u64::MAX, 1).unwrap(), "18446744073709551615.000000");
        assert_eq!(shown(1, 0), None);
    }
}
