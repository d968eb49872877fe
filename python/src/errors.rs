//! The library's errors and warnings, as Python's users should see them.

use std::io;

use minebatch::ErrorKind;
use pyo3::{exceptions::PyValueError, prelude::*};

pyo3::import_exception!(minebatch._call, ReadError);

/// The flags that are arguments too, with `_` for `-`.
const ARGUMENTS: &str = "at at-field bottom by columns coords each effort field first-click glob \
    input-format keep-going limit mine mine-cells pairs reveal shape top where with";

/// Puts the argument before each flag that a message names.
pub(crate) fn reword(error: &minebatch::Error) -> String {
    let word = |word: &str| {
        let flag = word.trim_end_matches([',', ';', '.', ':', ')']);
        let name = flag
            .strip_prefix("--")
            .filter(|name| ARGUMENTS.split(' ').any(|known| known == *name))?;
        let argument = if name == "with" { "with_fields".into() } else { name.replace('-', "_") };
        Some(format!("`{argument}=` (`{flag}`){}", &word[flag.len()..]))
    };
    Vec::from_iter(error.to_string().split(' ').map(|text| word(text).unwrap_or(text.into())))
        .join(" ")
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
