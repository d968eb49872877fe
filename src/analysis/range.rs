//! The range of numbers that a condition asks for, whatever their type.

use std::{cmp::Ordering, ops::Bound};

use crate::{Error, Result};

pub(super) type Range<T> = (Bound<T>, Bound<T>);

#[inline]
pub(super) fn is_within<T: Copy>(
    value: T,
    (low, high): Range<T>,
    compare: impl Fn(T, T) -> Ordering,
) -> bool {
    let is_inside = |end: Bound<T>, inwards: Ordering| match end {
        Bound::Included(end) => compare(value, end) != inwards.reverse(),
        Bound::Excluded(end) => compare(value, end) == inwards,
        Bound::Unbounded => true,
    };
    is_inside(low, Ordering::Greater) & is_inside(high, Ordering::Less)
}

/// The numbers that an operator and a value stand for, or `None` if the value is no number or range.
pub(super) fn parse<T: Copy>(
    condition: &str,
    operator: &str,
    value: &str,
    number: impl Fn(&str) -> Option<T>,
    compare: impl Fn(T, T) -> Ordering,
) -> Result<Option<Range<T>>> {
    use Bound::*;
    let range = || {
        Some(match (operator, value.split_once("..")) {
            (_, Some((_, high))) if high.starts_with('.') => return None,
            ("<" | "<=" | ">=" | ">", Some(_)) => return None,
            (_, Some((low, high))) => (Included(number(low)?), Included(number(high)?)),
            ("<", None) => (Unbounded, Excluded(number(value)?)),
            ("<=", None) => (Unbounded, Included(number(value)?)),
            (">=", None) => (Included(number(value)?), Unbounded),
            (">", None) => (Excluded(number(value)?), Unbounded),
            (_, None) => (Included(number(value)?), Included(number(value)?)),
        })
    };
    match range() {
        Some((Included(low), Included(high))) if compare(low, high).is_gt() => Err(Error::usage(
            format_args!("the range in `{condition}` is empty; put the lower end first"),
        )),
        range => Ok(range),
    }
}
