//! The settings that messages refer to.
//!
//! The command, Python and Rust each have their own name for a setting. So a message holds a
//! placeholder, `«effort»` or `«at=best»`, and whoever shows the message fills in the name.

use std::fmt;

/// Each setting's name in a placeholder, and in the Rust API.
const RUST_NAMES: &[(&str, &str)] = &[
    ("as-is", "Solver::as_is"),
    ("at", "Solver::start"),
    ("at-field", "Solver::start_field"),
    ("bottom", "Solver::bottom"),
    ("closed", "Solver::closed"),
    ("columns", "columns"),
    ("coords", "Solver::coords"),
    ("each", "Solver::records_at"),
    ("effort", "Solver::effort"),
    ("field", "Solver::field"),
    ("first-click", "Generator::first_click"),
    ("game", "Solver::game_field"),
    ("glob", "Input::matching"),
    ("group-by", "Solver::stats_by"),
    ("input-format", "Solver::input_format"),
    ("keep-going", "Solver::keep_going"),
    ("limit", "Solver::limit"),
    ("mine", "Solver::mine"),
    ("mine-cells", "MineCells"),
    ("move", "Solver::move_field"),
    ("pairs", "Solver::pairs"),
    ("player", "Solver::player"),
    ("reveal", "Solver::reveal"),
    ("safe", "Solver::safe"),
    ("shape", "Solver::shape"),
    ("top", "Solver::top"),
    ("total", "Solver::total"),
    ("where", "Solver::filter"),
    ("with", "Solver::carry"),
    ("zero", "Solver::zeros"),
];

/// A setting that an [`Error`](crate::Error) refers to. It displays as the Rust API names it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Setting<'a> {
    /// The name, such as `keep-going`. It is the command's flag without the leading dashes.
    pub name: &'static str,
    /// The value that the message suggests, if any. A word in capitals stands for the user's own.
    pub value: Option<&'a str>,
    rust_name: &'static str,
}

impl Setting<'_> {
    /// Splits a message into stretches of text, each with the setting that follows it.
    pub(crate) fn split(message: &str) -> impl Iterator<Item = (&str, Option<Setting<'_>>)> {
        message.split_inclusive('»').map(|part| {
            let found = part.strip_suffix('»').and_then(|part| {
                let (text, inside) = part.rsplit_once('«')?;
                let (name, value) = inside.split_once('=').unzip();
                let &(name, rust_name) =
                    RUST_NAMES.iter().find(|known| known.0 == name.unwrap_or(inside))?;
                Some((text, Some(Setting { name, value, rust_name })))
            });
            found.unwrap_or((part, None))
        })
    }
}

impl fmt::Display for Setting<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", self.rust_name)?;
        self.value.map_or(Ok(()), |value| write!(f, " ({value})"))
    }
}
