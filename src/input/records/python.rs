//! Lists as Python and NumPy print them, which is how a data frame saves them in CSV.

use std::borrow::Cow;

use super::scanner::Scanner;
use crate::{Error, Result};

/// A literal as one well-formed JSON value.
pub(super) fn as_json(literal: &[u8]) -> Result<Cow<'_, [u8]>> {
    let is_whole = |json: &[u8]| Scanner::new(json).skip().map(|value| value.end == json.len());
    if is_whole(literal).unwrap_or(false) {
        return Ok(literal.into());
    }
    let json = to_json(literal);
    match is_whole(&json) {
        Ok(true) => Ok(json.into()),
        Ok(false) => Err(Error::input("there is more after the list")),
        Err(fault) if json[fault.at.min(json.len())..].starts_with(b"...") => Err(Error::input(
            "NumPy cut this array short with `...` when it printed it; save it with `.tolist()`",
        )),
        Err(fault) => Err(fault.error),
    }
}

/// Respells `[(0, np.int64(1)), {'x': True}]` or `[array([0. 1.], dtype=float32)]` as JSON. What is
/// no such literal stays broken.
pub(crate) fn to_json(mut literal: &[u8]) -> Vec<u8> {
    let mut json = Vec::with_capacity(literal.len());
    // For each open parenthesis, whether it is a tuple's rather than a call's.
    let mut is_tuple = Vec::new();
    while let Some(&first) = literal.trim_ascii_start().first() {
        let follows_space = literal[0] != first;
        literal = literal.trim_ascii_start();
        let is_in_word = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_.+-".contains(byte);
        let word = &literal[..literal.iter().take_while(is_in_word).count()];
        // NumPy prints nothing but space between two values.
        if follows_space
            && !b",:)]}".contains(&first)
            && json.last().is_some_and(|last| !b",:[{".contains(last))
        {
            json.push(b',');
        }
        let (len, spelling): (usize, &[u8]) = match (first, word) {
            (b'\'' | b'"', _) => {
                let content = literal[1..].split(|&byte| byte == first).next().unwrap_or_default();
                json.push(b'"');
                json.extend(content);
                (content.len() + 2, b"\"")
            }
            (b'(', _) => {
                is_tuple.push(true);
                (1, b"[")
            }
            (b')', _) => (1, if is_tuple.pop() == Some(false) { b"" } else { b"]" }),
            (b',', _)
                if is_tuple.last() == Some(&false)
                    && literal[1..].trim_ascii_start().starts_with(b"dtype=") =>
            {
                (memchr::memchr(b')', literal).unwrap_or(literal.len()), b"")
            }
            (_, []) => (1, &literal[..1]),
            (_, b"array" | b"list" | [b'n', b'p', b'.', ..])
                if literal.get(word.len()) == Some(&b'(') =>
            {
                is_tuple.push(false);
                (word.len() + 1, b"")
            }
            (_, b"True" | b"np.True_") => (word.len(), b"true"),
            (_, b"False" | b"np.False_") => (word.len(), b"false"),
            (_, b"None") => (word.len(), b"null"),
            (_, b"nan") => (word.len(), b"NaN"),
            (_, [.., b'0'..=b'9', b'.']) => (word.len(), &word[..word.len() - 1]),
            _ => (word.len(), word),
        };
        json.extend(spelling);
        literal = literal.get(len..).unwrap_or_default();
    }
    json
}
