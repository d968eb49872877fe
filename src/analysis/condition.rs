//! Tests that a board must pass.

use std::{
    cmp::Ordering,
    ops::{Bound, Not, RangeBounds},
    str::FromStr,
};

use super::{
    field_test::{FieldTest, Number, Wanted},
    range::{self, Range, is_within},
};
use crate::{
    Error, Result,
    metrics::{Quantity, Table, quantity::Fraction},
};

/// A test of a [`Quantity`]: `clicks>=200`, `clicks=120..130` or `clicks/zini>=1.8`. After a dot, it is a
/// test of a record's field: `.split=test` or `.meta.user<15`.
///
/// The operators are `<`, `<=`, `=`, `!=`, `>=` and `>`. In text, a range includes both ends. A field
/// that is null or missing never matches.
///
/// ```
/// use minebatch::{Column, Condition};
///
/// assert_eq!(Condition::new(Column::Clicks, 200..), "clicks>=200".parse()?);
/// assert_eq!(!Condition::new(Column::Mines, 9..=12), "mines!=9..12".parse()?);
/// assert_eq!(!".split=test".parse::<Condition>()?, ".split!=test".parse()?);
/// # Ok::<(), minebatch::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Condition(Test);

#[derive(Debug, Clone, PartialEq)]
enum Test {
    Column(ColumnTest),
    Field(FieldTest),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct ColumnTest {
    pub quantity: Quantity,
    range: Range<Fraction>,
    is_negated: bool,
}

impl Condition {
    /// Holds where the quantity is in `range`.
    pub fn new(quantity: impl Into<Quantity>, range: impl RangeBounds<u64>) -> Condition {
        let end = |bound: Bound<&u64>| bound.map(|&value| Fraction(value, 1));
        Condition(Test::Column(ColumnTest {
            quantity: quantity.into(),
            range: (end(range.start_bound()), end(range.end_bound())),
            is_negated: false,
        }))
    }

    pub(crate) fn of_column(&self) -> Option<ColumnTest> {
        if let Test::Column(test) = self.0 { Some(test) } else { None }
    }

    pub(crate) fn of_field(&self) -> Option<&FieldTest> {
        if let Test::Field(test) = &self.0 { Some(test) } else { None }
    }
}

impl ColumnTest {
    /// Sets `passes` to false for each row that fails the test.
    pub(crate) fn test(&self, table: &Table, passes: &mut [bool]) {
        for (value, passes) in table.fractions(self.quantity).zip(passes) {
            *passes &=
                value.is_defined() & (is_within(value, self.range, compare) != self.is_negated);
        }
    }
}

fn compare(a: Fraction, b: Fraction) -> Ordering {
    a.compare(b).unwrap_or(Ordering::Equal)
}

impl Not for Condition {
    type Output = Condition;

    /// Holds where the value is outside the range, or is other text.
    fn not(mut self) -> Condition {
        let (Test::Column(ColumnTest { is_negated, .. })
        | Test::Field(FieldTest { is_negated, .. })) = &mut self.0;
        *is_negated = !*is_negated;
        self
    }
}

impl FromStr for Condition {
    type Err = Error;

    fn from_str(text: &str) -> Result<Condition> {
        // A field's text may hold anything, so joined conditions must be looked for first.
        let joined = text.replace("&&", "&").replace(" and ", "&").replace(" AND ", "&");
        let parts = Vec::from_iter(joined.split(['&', ',']).map(str::trim));
        if parts.len() == 1 || parts.iter().any(|part| parse(part).is_err()) {
            return parse(text);
        }
        let each = Vec::from_iter(parts.iter().map(|part| format!("«where={part}»")));
        Err(Error::usage(format_args!("give each condition on its own: {}", each.join(" "))))
    }
}

fn parse(text: &str) -> Result<Condition> {
    let malformed = || {
        let form = "a column or a ratio, one of < <= = != >= >, and a number or a range, \
            as in 'clicks>=200', 'clicks=120..130' or 'clicks/zini>=1.8'; \
            or a field after a dot, which = and != also compare with text, as in '.split=test'";
        Error::usage(format_args!("`{text}` is no condition; write {form}"))
    };
    let (name, rest) = text.split_at(text.find(['<', '=', '>', '!']).ok_or_else(malformed)?);
    let (operator, value) = ["<=", ">=", "!=", "==", "<", ">", "="]
        .into_iter()
        .find_map(|operator| Some((operator, rest.strip_prefix(operator)?)))
        .ok_or_else(malformed)?;
    let is_negated = operator == "!=";
    let Some(path) = name.trim().strip_prefix('.') else {
        let range = range::parse(text, operator, value, Fraction::from_decimal, compare)?
            .ok_or_else(malformed)?;
        return Ok(Condition(Test::Column(ColumnTest {
            quantity: name.parse()?,
            range,
            is_negated,
        })));
    };
    let wanted = match range::parse(text, operator, value, Number::finite, Number::compare)? {
        Some(range) => Wanted::Numbers(range),
        None if operator.starts_with(['<', '>']) => return Err(malformed()),
        // Spaces around the operator are not part of the text.
        None if name.ends_with(' ') => Wanted::Text(value.trim().to_owned()),
        None => Wanted::Text(value.to_owned()),
    };
    Ok(Condition(Test::Field(FieldTest { path: path.to_owned(), wanted, is_negated })))
}
