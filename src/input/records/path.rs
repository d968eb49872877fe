//! Paths that go on into a string which holds JSON, as tables often keep nested data, or through a list.

use super::{
    python,
    scanner::{members, unescape},
};
use crate::batch::fields::Value;

/// Every way to cut a path at a dot, with the longest first part first.
pub(crate) fn splits(path: &str) -> impl Iterator<Item = (&str, &str)> {
    path.rmatch_indices('.').map(move |(dot, _)| (&path[..dot], &path[dot + 1..]))
}

/// The JSON text that `path` leads to inside a value. If it may go `through_lists`, a name that is no index
/// takes that field of each item.
pub(crate) fn follow(value: Value<'_>, path: &str, through_lists: bool) -> Option<Vec<u8>> {
    let json = match value {
        Value::Json(string @ [b'"', ..]) => {
            return follow(Value::Text(&unescape(string).ok()?), path, through_lists);
        }
        Value::Json(json) => json,
        Value::Text(text) => &python::as_json(text.trim_ascii()).ok()?,
        _ => return None,
    };
    let (members, is_object) = members(json)?;
    let member =
        |name: &str| members.iter().rfind(|(item, _)| item.is(name)).map(|member| member.1);
    let of_each = || {
        let found =
            Vec::from_iter(members.iter().map(|(_, item)| follow(Value::Json(item), path, false)));
        (found.is_empty() || found.iter().any(Option::is_some)).then_some(())?;
        let items = Vec::from_iter(found.iter().map(|found| found.as_deref().unwrap_or(b"null")));
        Some([&b"["[..], &items.join(&b","[..]), b"]"].concat())
    };
    member(path)
        .map(<[u8]>::to_vec)
        .or_else(|| {
            splits(path)
                .find_map(|(name, rest)| follow(Value::Json(member(name)?), rest, through_lists))
        })
        .or_else(|| {
            (through_lists && !is_object && !path.starts_with(|first: char| first.is_ascii_digit()))
                .then(of_each)?
        })
}
