//! Moves as people record them: a cell, and an action that is a click unless it is named.

use std::borrow::Cow;

use super::{
    pair::{self, Pair, is_null, required, whole},
    python,
    scanner::{Member, Scanner, members, unescape, without_space},
};
use crate::{Action, ActionName, Error, Result, batch::fields::Value, error::quote};

/// The keys of an object under which only an action may stand.
const ACTION_KEYS: [&str; 4] = ["action", "type", "kind", "button"];
/// The keys of the row and of the column. A single letter may mean something else, so it only counts
/// where the others are missing.
const CELL_KEYS: [[&[&str]; 2]; 2] = [[&["row", "y"], &["r"]], [&["col", "column", "x"], &["c"]]];

/// `None` is no answer.
pub(super) type Spelled = Option<(Action, Pair)>;

/// Calls `each` with every move of a list.
pub(super) fn for_each_in_list(
    list: Value<'_>,
    names: &[ActionName],
    mut each: impl FnMut(Spelled),
) -> Result<()> {
    let not_a_list = || {
        Error::input(format_args!(
            "expected a list of moves such as [[2, 3], \"flag 0 1\"], found {}",
            quote(list.bytes())
        ))
    };
    let json = match (required(list)?, text_of(list)) {
        (_, Some(text)) => list_in(text.trim_ascii()).ok_or_else(not_a_list)?.into(),
        (json, None) => Cow::from(json.bytes()),
    };
    let mut scanner = Scanner::new(&json);
    let mut items = scanner.items().filter(|items| !items.is_object).ok_or_else(not_a_list)?;
    while scanner.next(&mut items).map_err(|fault| fault.error)?.is_some() {
        each(match Pair::leading(without_space(scanner.rest())) {
            Some((pair, rest)) => {
                scanner.at = json.len() - rest.len();
                Some((Action::Click, pair))
            }
            None => read(Value::Json(scanner.value().map_err(|fault| fault.error)?), names)?,
        });
    }
    Ok(())
}

/// The list that a string spells. Its outer brackets may be missing.
fn list_in(text: &[u8]) -> Option<Vec<u8>> {
    matches!(text.first()?, b'[' | b'(' | b'{').then_some(())?;
    let whole = (!pair::starts_with_one(text)).then(|| python::as_json(text).ok()).flatten();
    whole
        .map(Cow::into_owned)
        .or_else(|| Some(python::as_json(&[b"[", text, b"]"].concat()).ok()?.into_owned()))
}

fn text_of(value: Value<'_>) -> Option<Cow<'_, [u8]>> {
    match value {
        Value::Text(text) => Some(text.into()),
        Value::Json(string @ [b'"', ..]) => unescape(string).ok(),
        _ => None,
    }
}

#[inline]
pub(super) fn read(value: Value<'_>, names: &[ActionName]) -> Result<Spelled> {
    if let Some((pair, [])) = Pair::leading(value.bytes()) {
        return Ok(Some((Action::Click, pair)));
    }
    let found = match text_of(value) {
        _ if is_null(value) => return Ok(None),
        Some(text) => match text.trim_ascii() {
            [] => return Ok(None),
            literal @ [b'[' | b'(' | b'{', ..] => match python::as_json(literal) {
                Ok(json) => from_json(&json, names),
                Err(_) => from_words(literal, names),
            },
            words => from_words(words, names),
        },
        None => from_json(value.bytes(), names),
    };
    let unreadable = || {
        Error::input(format_args!(
            "expected a pair such as [2, 3], or a move such as \"flag 2 3\", found {}",
            quote(value.bytes())
        ))
    };
    found.unwrap_or_else(|| Err(unreadable())).map(Some)
}

/// `None` if the value has no form of a move, and an error if its action is unknown.
type Found = Option<Result<(Action, Pair)>>;

fn from_words(text: &[u8], names: &[ActionName]) -> Found {
    let words = text.split(|byte| b" \t,;:()[]".contains(byte)).filter(|word| !word.is_empty());
    from_parts(&Vec::from_iter(words.take(4)), names)
}

fn from_parts(parts: &[&[u8]], names: &[ActionName]) -> Found {
    let (word, cell) = match *parts {
        [row, col] => (None, [row, col]),
        [word, row, col] if whole(word).is_none() => (Some(word), [row, col]),
        [row, col, word] => (Some(word), [row, col]),
        _ => return None,
    };
    let pair = Pair::of([whole(cell[0])?, whole(cell[1])?]);
    Some(
        word.map_or(Ok(Action::Click), |word| required_action(word, names))
            .map(|action| (action, pair)),
    )
}

fn from_json(json: &[u8], names: &[ActionName]) -> Found {
    let (members, is_object) = members(json)?;
    if is_object {
        return from_object(&members, json, names);
    }
    // The cell may be a pair of its own, as in `["flag", [2, 3]]`.
    let is_word_and_pair = members.len() == 2
        && members.iter().filter(|(_, value)| value.starts_with(b"[")).count() == 1;
    if is_word_and_pair {
        from_words(json, names)
    } else {
        from_parts(&Vec::from_iter(members.iter().map(|member| member.1)), names)
    }
}

fn from_object(members: &[Member<'_>], json: &[u8], names: &[ActionName]) -> Found {
    let under = |keys: &'static [&str]| {
        members.iter().filter(move |(key, _)| keys.iter().any(|name| key.is(name)))
    };
    // An object that has both `row` and `y` is ambiguous.
    let number = |keys: [&'static [&str]; 2]| {
        let mut found = keys.into_iter().map(under).find(|found| found.clone().next().is_some())?;
        whole(found.next().filter(|_| found.next().is_none())?.1)
    };
    let pair = Pair { numbers: [number(CELL_KEYS[0])?, number(CELL_KEYS[1])?], is_named: true };
    let mut actions = members.iter().filter_map(|(key, value)| match *value {
        b"null" => None,
        _ if ACTION_KEYS.iter().any(|name| key.is(name)) => Some(required_action(value, names)),
        b"true" | b"1" if key.is("flag") => Some(Ok(Action::Flag)),
        [b'"', ..] if whole(value).is_none() => action(value, names).map(Ok),
        _ => None,
    });
    let first = actions.next().unwrap_or(Ok(Action::Click));
    let agreed = actions.fold(first, |first, other| match (first?, other?) {
        (first, other) if first == other => Ok(first),
        (first, other) => Err(Error::input(format_args!(
            "{} is both a {first} and a {other}; see «actions»",
            quote(json)
        ))),
    });
    Some(agreed.map(|action| (action, pair)))
}

/// The user's names come first: as they are written, and then in any letter case.
fn action(word: &[u8], names: &[ActionName]) -> Option<Action> {
    let word = String::from_utf8_lossy(word);
    let word = word.trim_matches(['"', '\'']).trim();
    let is_same_number = |name: &str| {
        whole(name.as_bytes()).is_some_and(|number| Some(number) == whole(word.as_bytes()))
    };
    let named = names.iter().find(|named| named.name == word);
    let named = named.or_else(|| {
        names
            .iter()
            .find(|named| named.name.eq_ignore_ascii_case(word) || is_same_number(&named.name))
    });
    named.map(|named| named.action).or_else(|| word.parse().ok())
}

fn required_action(word: &[u8], names: &[ActionName]) -> Result<Action> {
    action(word, names).ok_or_else(|| {
        Error::input(format_args!(
            "the action {} is unknown; say what each letter, number or word means, as in «actions=L=click,R=flag,2=chord»",
            quote(word.strip_prefix(b"\"").and_then(|word| word.strip_suffix(b"\"")).unwrap_or(word))
        ))
    })
}
