//! Tests that a board must pass.

use std::{
    ops::{Bound, Not, RangeBounds},
    str::FromStr,
};

use crate::{
    Error, Result,
    metrics::{Quantity, Table, quantity::Fraction},
};

/// A test of a [`Quantity`]: `clicks>=200`, `clicks=120..130` or `clicks/zini>=1.8`.
///
/// The operators are `<`, `<=`, `=`, `!=`, `>=` and `>`. In text, a range includes both ends.
///
/// ```
/// use minebatch::{Column, Condition};
///
/// assert_eq!(Condition::new(Column::Clicks, 200..), "clicks>=200".parse()?);
/// assert_eq!(!Condition::new(Column::Mines, 9..=12), "mines!=9..12".parse()?);
/// # Ok::<(), minebatch::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Condition {
    pub(crate) quantity: Quantity,
    range: (Bound<Fraction>, Bound<Fraction>),
    is_negated: bool,
}

impl Condition {
    /// Holds where the quantity is in `range`.
    pub fn new(quantity: impl Into<Quantity>, range: impl RangeBounds<u64>) -> Condition {
        let end = |bound: Bound<&u64>| bound.map(|&value| Fraction(value, 1));
        Condition {
            quantity: quantity.into(),
            range: (end(range.start_bound()), end(range.end_bound())),
            is_negated: false,
        }
    }

    /// Sets `passes` to false for each row that fails the condition.
    pub(crate) fn test(&self, table: &Table, passes: &mut [bool]) {
        let is_before = |a: Fraction, b: Fraction| a.compare(b).is_some_and(|order| order.is_lt());
        for (value, passes) in table.fractions(self.quantity).zip(passes) {
            let is_low = match self.range.0 {
                Bound::Included(low) => is_before(value, low),
                Bound::Excluded(low) => !is_before(low, value),
                Bound::Unbounded => false,
            };
            let is_high = match self.range.1 {
                Bound::Included(high) => is_before(high, value),
                Bound::Excluded(high) => !is_before(value, high),
                Bound::Unbounded => false,
            };
            *passes &= value.is_defined() & ((is_low | is_high) == self.is_negated);
        }
    }
}

impl Not for Condition {
    type Output = Condition;

    /// Holds where the quantity is outside the range.
    fn not(self) -> Condition {
        Condition { is_negated: !self.is_negated, ..self }
    }
}

impl FromStr for Condition {
    type Err = Error;

    fn from_str(text: &str) -> Result<Condition> {
        Condition::parse(text).map_err(|error| {
            let text = text.to_ascii_lowercase().replace("&&", "&").replace(" and ", "&");
            let parts = Vec::from_iter(text.split(['&', ',']).map(str::trim));
            if parts.len() == 1 || parts.iter().any(|part| Condition::parse(part).is_err()) {
                return error;
            }
            let each = Vec::from_iter(parts.iter().map(|part| format!("«where={part}»")));
            Error::usage(format_args!("give each condition on its own: {}", each.join(" ")))
        })
    }
}

impl Condition {
    fn parse(text: &str) -> Result<Condition> {
        use Bound::*;
        let malformed = || {
            let form = "a column or a ratio, one of < <= = != >= >, and a number or a range, \
                as in 'clicks>=200', 'clicks=120..130' or 'clicks/zini>=1.8'";
            Error::usage(format_args!("`{text}` is no condition; write {form}"))
        };
        let is_operator = |c: char| "<=>!".contains(c);
        let (name, rest) = text.split_at(text.find(is_operator).ok_or_else(malformed)?);
        let (operator, value) =
            rest.split_at(rest.find(|c| !is_operator(c)).ok_or_else(malformed)?);
        let number = |text: &str| Fraction::from_decimal(text).ok_or_else(malformed);
        let range = match (operator, value.split_once("..")) {
            ("=" | "==" | "!=", Some((low, high))) => {
                let low = number(low)?;
                let high =
                    number(high).ok().filter(|_| !high.starts_with('.')).ok_or_else(malformed)?;
                if low.compare(high).is_some_and(|order| order.is_gt()) {
                    return Err(Error::usage(format_args!(
                        "the range in `{text}` is empty; put the lower end first"
                    )));
                }
                (Included(low), Included(high))
            }
            ("=" | "==" | "!=", None) => (Included(number(value)?), Included(number(value)?)),
            ("<", None) => (Unbounded, Excluded(number(value)?)),
            ("<=", None) => (Unbounded, Included(number(value)?)),
            (">=", None) => (Included(number(value)?), Unbounded),
            (">", None) => (Excluded(number(value)?), Unbounded),
            _ => return Err(malformed()),
        };
        Ok(Condition { quantity: name.parse()?, range, is_negated: operator == "!=" })
    }
}
