//! What is written, tested, ranked by or counted: a column, or the exact ratio of two.

use std::{cmp::Ordering, fmt, str::FromStr};

use super::{Column, Decimal, ValueType};
use crate::{Error, Result};

/// A column, or the ratio of two: `clicks`, `clicks/zini`.
///
/// Ratios are compared exactly. One with a divisor of zero meets no condition, and ranks last.
/// Tables and histograms round them to [`Decimal`]s.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Quantity {
    pub(super) column: Column,
    pub(super) divisor: Option<Column>,
}

impl Quantity {
    /// `column / divisor`.
    pub fn ratio(column: Column, divisor: Column) -> Quantity {
        Quantity { column, divisor: Some(divisor) }
    }

    /// Like [`str::parse`], which takes only numeric quantities, but for text columns too.
    pub fn named(name: &str) -> Result<Quantity> {
        match name.split_once('/') {
            Some((column, divisor)) => {
                Quantity::ratio(column.parse()?, divisor.parse()?).require_numeric()
            }
            None => name.parse::<Column>().map(Quantity::from),
        }
    }

    /// The type of the quantity's values.
    pub fn value_type(self) -> ValueType {
        if self.divisor.is_some() { ValueType::Decimal } else { self.column.value_type() }
    }

    /// The quantity's only column, or the dividend of a ratio.
    pub fn dividend(self) -> Column {
        self.column
    }

    /// The one or two columns that the quantity is made of.
    pub fn columns(self) -> impl Iterator<Item = Column> {
        [self.column].into_iter().chain(self.divisor)
    }

    pub(crate) fn columns_of(quantities: &[Quantity]) -> Vec<Column> {
        quantities.iter().flat_map(|quantity| quantity.columns()).collect()
    }

    /// Refuses a ratio that has text in it.
    pub(crate) fn check(self) -> Result<Quantity> {
        if self.divisor.is_some() { self.require_numeric() } else { Ok(self) }
    }

    pub(crate) fn require_numeric(self) -> Result<Quantity> {
        self.columns().try_for_each(|column| column.require_numeric().map(drop)).map(|()| self)
    }
}

impl From<Column> for Quantity {
    fn from(column: Column) -> Quantity {
        Quantity { column, divisor: None }
    }
}

impl FromStr for Quantity {
    type Err = Error;

    fn from_str(text: &str) -> Result<Quantity> {
        Quantity::named(text)?.require_numeric()
    }
}

impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.column)?;
        self.divisor.map_or(Ok(()), |divisor| write!(f, "/{divisor}"))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Fraction(pub u64, pub u64);

impl Fraction {
    /// Reads `200`, `1_000`, `1.8` or `1e-3`.
    pub(crate) fn from_decimal(text: &str) -> Option<Fraction> {
        let text = text.trim().replace('_', "");
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((&text, "0"));
        let (whole, decimals) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let digits: u64 =
            format!("{whole}{decimals}").parse().ok().filter(|_| !decimals.contains('+'))?;
        let exponent = exponent.parse::<i32>().ok()?.checked_sub(decimals.len() as i32)?;
        let power = 10u64.checked_pow(exponent.unsigned_abs())?;
        Some(if exponent < 0 {
            Fraction(digits, power)
        } else {
            Fraction(digits.checked_mul(power)?, 1)
        })
    }

    pub(crate) fn rounded(self) -> Option<Decimal> {
        Decimal::quotient(self.0, self.1)
    }

    pub(crate) fn is_defined(self) -> bool {
        self.1 != 0
    }

    #[inline]
    pub(crate) fn compare(self, other: Fraction) -> Option<Ordering> {
        let cross = |a: Fraction, b: Fraction| u128::from(a.0) * u128::from(b.1);
        (self.is_defined() && other.is_defined())
            .then(|| cross(self, other).cmp(&cross(other, self)))
    }
}
