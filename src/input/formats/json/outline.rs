//! Guesses from a few bytes of JSON: whether an array is one board or a list of them, and where a
//! record begins, so that a piece can be cut there.
//!
//! A cut only has to be likely: a piece that was cut in a wrong place is parsed again in order.

use std::ops::Range;

use crate::{
    input::{
        bytes::cut::Cut,
        records::{
            cells::is_cell,
            scanner::{Items, Scanner, unescape},
        },
        settings::field_map::FieldMap,
        text::link,
    },
    text::line_starts,
};

/// Whether the array that `text` begins with is a list of boards, rather than one board.
///
/// If the text ends too soon to tell, this says no. The array is then read as a record, which
/// finds it incomplete and asks again once there is more.
pub(super) fn holds_records(text: &[u8]) -> bool {
    let mut first = Scanner::new(&text[1..]);
    match first.peek() {
        Some(b'{') => true,
        Some(b'"') => first.value().is_ok_and(link::is_link),
        Some(b'[') => match Scanner::new(&first.rest()[1..]).peek() {
            Some(b'[') => true,
            Some(b'"') => has_row_string(first).unwrap_or(false),
            _ => false,
        },
        _ => false,
    }
}

/// Whether an array holds only strings, and one is a whole row. Otherwise they are a row's cells.
fn has_row_string(mut scanner: Scanner<'_>) -> Option<bool> {
    let (mut items, mut has_row) = (Items::ARRAY, false);
    while scanner.next(&mut items).ok()?.is_some() {
        has_row |=
            !is_cell(&unescape(scanner.value().ok().filter(|value| value[0] == b'"')?).ok()?);
    }
    Some(has_row)
}

/// How a record begins: `{`, `"`, or `[` and the byte after it.
pub(super) type Opener = [u8; 2];

pub(super) fn opener(text: &[u8]) -> Opener {
    match text {
        [b'[', rest @ ..] => [b'[', Scanner::new(rest).peek().unwrap_or(0)],
        _ => [text.first().copied().unwrap_or(0), 0],
    }
}

/// For records at the top level: cuts before a line that begins a value, or else before any line.
pub(super) fn cut_at_lines() -> Cut {
    Cut::Preferring(Box::new(|bytes, range| {
        let begins_value = |&at: &usize| bytes.get(at).is_some_and(|byte| b"{[\"".contains(byte));
        line_starts(bytes, range.clone())
            .find(begins_value)
            .or_else(|| line_starts(bytes, range).next())
    }))
}

/// For records inside an array or an object: cuts before a comma whose next value begins as the
/// `first` record did, and has the board's key if it is an object.
pub(super) fn cut_at_commas(first: Opener, field_map: &FieldMap) -> Cut {
    /// How far into an object its board's key is looked for.
    const REACH: usize = 1 << 16;
    let path = field_map.board_path().to_owned();
    let is_record = move |text: &[u8]| {
        let Some((_, value)) = next_item(&text[..text.len().min(REACH)]) else { return false };
        let is_key = |key: &[u8]| {
            path.as_bytes().strip_prefix(key).is_some_and(|rest| matches!(rest, [] | [b'.', ..]))
        };
        opener(value.rest()) == first && (first[0] != b'{' || value.keys().any(|key| is_key(&key)))
    };
    Cut::Preferring(Box::new(move |bytes, Range { start, end }| {
        let commas = memchr::memchr_iter(b',', &bytes[start..end]).map(|at| start + at);
        let follows_value = |&at: &usize| {
            bytes[..at].trim_ascii_end().last().is_some_and(|byte| b"}]\"".contains(byte))
        };
        commas.filter(follows_value).find(|&at| is_record(&bytes[at..]))
    }))
}

/// Takes text that begins with a comma. Returns whether that seems to be in an array or an object,
/// and a scanner at the value after it.
pub(super) fn next_item(text: &[u8]) -> Option<(Items, Scanner<'_>)> {
    let mut value = Scanner::new(text.strip_prefix(b",")?);
    let mut key = value.clone();
    let is_object = key.peek()? == b'"' && key.skip().is_ok() && key.peek() == Some(b':');
    value.at = if is_object { key.at + 1 } else { 0 };
    value.peek();
    Some((Items { is_object, read: 1 }, value))
}
