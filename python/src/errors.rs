//! The library's errors and warnings, as Python's users should see them.

use std::io;

use minebatch::{ErrorKind, Setting};
use pyo3::{exceptions::PyValueError, prelude::*};

pyo3::import_exception!(minebatch._call, ReadError);

/// The library's message, with Python's arguments for the settings that it names.
pub(crate) fn with_arguments(error: &minebatch::Error) -> String {
    error.spelled(|Setting { name, value, .. }| {
        // `with` is a keyword.
        let argument = if name == "with" { "with_fields".into() } else { name.replace('-', "_") };
        let value = match value {
            None if name == "as-is" => "True".into(),
            None => String::new(),
            Some("ROW,COL") => "(row, col)".into(),
            Some("PATH") => "\"field\"".into(),
            Some(number) if number == "N" || number.parse::<u64>().is_ok() => number.into(),
            Some(text) => format!("{text:?}"),
        };
        format!("`{argument}={value}`")
    })
}

/// A file that can't be read is an `OSError`, and all that is wrong with content a `ValueError`.
pub(crate) fn to_python(error: minebatch::Error) -> PyErr {
    match error.kind() {
        ErrorKind::Read(kind @ (io::ErrorKind::NotFound | io::ErrorKind::PermissionDenied))
        | ErrorKind::Write(kind) => io::Error::new(kind, with_arguments(&error)).into(),
        ErrorKind::Read(_) => ReadError::new_err(with_arguments(&error)),
        _ => PyValueError::new_err(with_arguments(&error)),
    }
}
