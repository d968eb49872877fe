//! Carried values in the formats that are text.

use std::borrow::Cow;

use crate::{batch::fields::Value, text::json_string};

/// The content of a string, and any other value as JSON on one line. Null has none.
pub(crate) fn text(value: Value<'_>) -> Option<Cow<'_, [u8]>> {
    match value {
        Value::Text(text) => Some(text.into()),
        Value::Json(b"null") => None,
        // JSON has no spelling for infinity, so it was stored as a number that overflows.
        Value::Json(b"1e999") => Some(b"Infinity".into()),
        Value::Json(b"-1e999") => Some(b"-Infinity".into()),
        Value::Json(string @ [b'"', ..]) => Some(json_string(string).unwrap_or(string.into())),
        Value::Json(json) => Some(on_one_line(json)),
        _ => None,
    }
}

pub(crate) fn json(value: Value<'_>) -> Cow<'_, [u8]> {
    match value {
        Value::Json(json) => on_one_line(json),
        Value::Text(text) => {
            serde_json::to_vec(&String::from_utf8_lossy(text)).unwrap_or_default().into()
        }
        _ => b"null".into(),
    }
}

/// A line ending in JSON is never inside a string, and nor is the indent after it.
pub(crate) fn on_one_line(json: &[u8]) -> Cow<'_, [u8]> {
    match memchr::memchr2(b'\n', b'\r', json) {
        Some(_) => json
            .split(|byte| b"\r\n".contains(byte))
            .flat_map(<[u8]>::trim_ascii)
            .copied()
            .collect(),
        None => json.into(),
    }
}

/// Whether a spreadsheet would take a value for a formula, unless it is a number.
pub(crate) fn is_formula(value: Value<'_>, text: &[u8]) -> bool {
    let is_string = matches!(value, Value::Text(_) | Value::Json([b'"', ..]));
    is_string && text.first().is_some_and(|first| b"=+-@\t\r".contains(first))
}
