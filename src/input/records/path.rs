//! Paths that go on into a string which holds JSON, as tables often keep nested data.

use super::{
    python,
    scanner::{Scanner, unescape},
};
use crate::batch::fields::Value;

/// Every way to cut a path at a dot, with the longest first part first.
pub(crate) fn splits(path: &str) -> impl Iterator<Item = (&str, &str)> {
    path.rmatch_indices('.').map(move |(dot, _)| (&path[..dot], &path[dot + 1..]))
}

/// The JSON text that `path` leads to inside a value.
pub(super) fn follow(value: Value<'_>, path: &str) -> Option<Vec<u8>> {
    let json = match value {
        Value::Json(string @ [b'"', ..]) => {
            return follow(Value::Text(&unescape(string).ok()?), path);
        }
        Value::Json(json) => json,
        Value::Text(text) => &python::as_json(text.trim_ascii()).ok()?,
        _ => return None,
    };
    let item = |name: &str| {
        let (mut scanner, mut found) = (Scanner::new(json), None);
        let mut items = scanner.items()?;
        while let Some(item) = scanner.next(&mut items).ok()? {
            let value = scanner.value().ok()?;
            found = if item.is(name) { Some(value) } else { found };
        }
        found
    };
    item(path)
        .map(<[u8]>::to_vec)
        .or_else(|| splits(path).find_map(|(name, rest)| follow(Value::Json(item(name)?), rest)))
}
