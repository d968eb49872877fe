//! The library's errors and warnings, as Python's users should see them.

use std::io;

use minebatch::ErrorKind;
use pyo3::{exceptions::PyValueError, prelude::*};

pyo3::import_exception!(minebatch._call, ReadError);

/// The flags that are arguments too, with `_` for `-`.
const ARGUMENTS: &str = "as-is at at-field bottom by closed columns coords each effort field first-click \
    glob group-by input-format keep-going limit mine mine-cells move pairs player reveal shape top \
    total where with zero";
/// The values that messages give after a flag, and those as Python spells them.
const VALUES: [(&str, &str); 14] = [
    ("safe", "\"safe\""),
    ("position", "\"position\""),
    ("ROW,COL", "(row, col)"),
    ("N", "N"),
    ("PATH", "\"field\""),
    ("best", "\"best\""),
    ("random", "\"random\""),
    ("rc0", "\"rc0\""),
    ("rc1", "\"rc1\""),
    ("xy0", "\"xy0\""),
    ("xy1", "\"xy1\""),
    ("rect", "\"rect\""),
    ("grids|rect|square", "\"grids\"`, `\"rect\"` or `\"square\""),
    ("'solutions>0'", "\"solutions>0\""),
];

/// A word, and the punctuation after it.
fn split(word: &str) -> (&str, &str) {
    word.split_at(word.trim_end_matches([',', ';', '.', ':', ')']).len())
}

/// Puts Python's arguments in place of the flags that a message names.
pub(crate) fn reword(error: &minebatch::Error) -> String {
    let message = error.to_string();
    let (mut words, mut reworded) = (message.split(' ').peekable(), Vec::new());
    while let Some(word) = words.next() {
        let (flag, mut end) = split(word);
        let is_argument = |name: &&str| ARGUMENTS.split(' ').any(|known| known == *name);
        let Some(name) = flag.strip_prefix("--").filter(is_argument) else {
            reworded.push(word.to_owned());
            continue;
        };
        let next = words.peek().filter(|_| end.is_empty()).map(|next| split(next).0);
        let value = VALUES.iter().find(|(value, _)| Some(*value) == next).map(|(_, value)| *value);
        if let Some(next) = words.next_if(|_| value.is_some()) {
            end = split(next).1;
        }
        let argument = if name == "with" { "with_fields".into() } else { name.replace('-', "_") };
        reworded.push(format!(
            "`{argument}={}`{end}",
            value.unwrap_or(if name == "as-is" { "True" } else { "" })
        ));
    }
    reworded.join(" ")
}

/// A file that can't be read is an `OSError`, and all that is wrong with content a `ValueError`.
pub(crate) fn to_python(error: minebatch::Error) -> PyErr {
    match error.kind() {
        ErrorKind::Read(kind @ (io::ErrorKind::NotFound | io::ErrorKind::PermissionDenied))
        | ErrorKind::Write(kind) => io::Error::new(kind, reword(&error)).into(),
        ErrorKind::Read(_) => ReadError::new_err(reword(&error)),
        _ => PyValueError::new_err(reword(&error)),
    }
}
