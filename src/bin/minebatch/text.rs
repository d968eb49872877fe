//! Text for people: messages, rates and tables.

use std::{
    fmt,
    io::{self, Write},
};

/// Prints a line. Unlike `eprintln!`, it doesn't panic if nobody is listening.
pub(crate) fn say(line: fmt::Arguments<'_>) {
    let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}

/// The library's message, with flags for the settings that it names.
pub(crate) fn with_flags(error: &minebatch::Error) -> String {
    error.spelled(|minebatch::Setting { name, value, .. }| match value {
        Some(value) if value.contains(['<', '>', ' ', '!', '*']) => format!("--{name} '{value}'"),
        Some(value) => format!("--{name} {value}"),
        None => format!("--{name}"),
    })
}

/// Three digits and a prefix: `12.3 M`.
pub(crate) fn rate(per_second: f64) -> String {
    let prefixes = [(1e9, " G"), (1e6, " M"), (1e3, " k")];
    let (unit, prefix) =
        prefixes.into_iter().find(|&(unit, _)| per_second >= unit).unwrap_or((1.0, ""));
    let value = per_second / unit;
    format!("{value:.*}{prefix}", usize::from(value < 100.0) + usize::from(value < 10.0))
}

pub(crate) fn csv(
    rows: impl IntoIterator<Item = impl IntoIterator<Item = impl AsRef<[u8]>>>,
) -> anyhow::Result<String> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    rows.into_iter().try_for_each(|row| writer.write_record(row))?;
    Ok(String::from_utf8(writer.into_inner()?)?)
}

/// A file name that a spreadsheet would take for a formula gets `./` before it.
pub(crate) fn guarded(name: &str) -> String {
    let folder = if name.starts_with(['=', '+', '-', '@', '\t', '\r']) { "./" } else { "" };
    format!("{folder}{name}")
}

/// Lines up a table: the first column to the left, and the others to the right. Later rows may be shorter.
pub(crate) fn align(rows: &[Vec<String>]) -> String {
    let width =
        |column: usize| rows.iter().filter_map(|row| Some(row.get(column)?.chars().count())).max();
    let widths = Vec::from_iter((0..rows.first().map_or(0, Vec::len)).filter_map(width));
    // Unlike a format string's own padding, this works for a width of any size.
    let cell = |(n, cell): (usize, &String)| {
        let padding = " ".repeat(widths[n] - cell.chars().count());
        if n == 0 { format!("{cell}{padding}") } else { format!("  {padding}{cell}") }
    };
    rows.iter().map(|row| row.iter().enumerate().map(cell).collect::<String>() + "\n").collect()
}
