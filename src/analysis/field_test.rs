//! Conditions on the fields of a record, such as `.split=test`.

use std::cmp::Ordering;

use super::range::{Range, is_within};
use crate::{
    batch::{fields::Value, value},
    text::number,
};

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct FieldTest {
    pub path: String,
    pub(super) wanted: Wanted,
    pub(super) is_negated: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Wanted {
    Numbers(Range<Number>),
    Text(String),
}

/// A number as a float, and also exactly if it is whole, since a float can't tell large ids apart.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Number(f64, Option<i128>);

impl Number {
    pub(super) fn finite(text: &str) -> Option<Number> {
        number(text.trim()).and_then(|_| Number::new(text))
    }

    fn new(text: &str) -> Option<Number> {
        let text = text.trim();
        Some(Number(text.parse().ok().filter(|float: &f64| !float.is_nan())?, text.parse().ok()))
    }

    pub(super) fn compare(self, other: Number) -> Ordering {
        match (self, other) {
            (Number(_, Some(a)), Number(_, Some(b))) => a.cmp(&b),
            (Number(a, _), Number(b, _)) => a.partial_cmp(&b).unwrap_or(Ordering::Equal),
        }
    }
}

impl FieldTest {
    pub(crate) fn matches(&self, field: Value<'_>) -> bool {
        let Some(text) = value::text(field) else { return false };
        let is_wanted = match &self.wanted {
            // CSV has no other way to write a null than an empty field.
            Wanted::Text(wanted) if field == Value::Text(b"") && !wanted.is_empty() => None,
            Wanted::Text(wanted) => {
                let unquoted = |quote| wanted.strip_prefix(quote)?.strip_suffix(quote);
                let spellings = [Some(&**wanted), unquoted('"'), unquoted('\'')];
                // CSV may have a space after each delimiter, and pandas writes `True` there.
                let is_same = |wanted: &str| match (field, wanted) {
                    _ if wanted.as_bytes() == &*text => true,
                    (
                        Value::Text(_) | Value::Json(b"true" | b"false"),
                        "true" | "false" | "True" | "False",
                    ) => text.trim_ascii().eq_ignore_ascii_case(wanted.as_bytes()),
                    (Value::Text(_), _) => text.trim_ascii() == wanted.as_bytes(),
                    _ => false,
                };
                Some(spellings.into_iter().flatten().any(is_same))
            }
            Wanted::Numbers(range) => Number::new(&String::from_utf8_lossy(&text))
                .map(|found| is_within(found, *range, Number::compare)),
        };
        is_wanted.is_some_and(|is_wanted| is_wanted != self.is_negated)
    }
}
