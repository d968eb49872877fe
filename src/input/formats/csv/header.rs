//! Finds a table's header, and so its delimiter and its columns.

use std::ops::Range;

use super::fields::{Splitter, blanks};
use crate::{
    Error,
    input::{Options, records::path::splits, settings::field_map::BOARD, text},
};

const MOST_TITLES: usize = 15;

#[derive(Debug, Clone)]
pub(super) struct Header {
    pub delimiter: u8,
    pub names: Vec<Vec<u8>>,
    /// The header's range of bytes in the head of the file.
    pub range: Range<usize>,
    pub has_title: bool,
    pub board: usize,
}

/// A name as it is written, or else in any letter case.
fn position(names: &[Vec<u8>], name: &str) -> Option<usize> {
    let is_like = |known: &Vec<u8>| known.eq_ignore_ascii_case(name.as_bytes());
    names
        .iter()
        .position(|known| known == name.as_bytes())
        .or_else(|| names.iter().position(is_like))
}

/// The column that a path names, and the rest of the path if it goes on inside that.
pub(super) fn column<'p>(names: &[Vec<u8>], path: &'p str) -> Option<(usize, Option<&'p str>)> {
    let inside =
        || splits(path).find_map(|(name, rest)| Some((position(names, name)?, Some(rest))));
    position(names, path).map(|column| (column, None)).or_else(inside)
}

fn records(head: &[u8], delimiter: u8) -> impl Iterator<Item = (Vec<Vec<u8>>, Range<usize>)> {
    let (mut splitter, mut at) = (Splitter::new(delimiter), 0);
    let next = move || {
        let (start, mut names) = (at + blanks(&head[at..]), Vec::new());
        let rest = Some(&head[start..]).filter(|rest| !rest.is_empty())?;
        at = start + splitter.split(rest, true, |name| names.push(name.trim_ascii().to_vec()))?;
        Some((names, start..at))
    };
    std::iter::from_fn(next).filter(|(names, _)| names.iter().any(|name| !name.is_empty()))
}

/// The header with the column that the user named, or else with `board`.
pub(super) fn find(head: &[u8], options: &Options) -> Option<Header> {
    let field_map = &options.field_map;
    let is_expected = field_map.field.is_some() || field_map.shape.is_some();
    let fallback = || {
        find_with(head, "board", false).filter(|_| field_map.field.is_some() && !field_map.is_pairs)
    };
    let path = field_map.board_path();
    let mut names = [path].into_iter().chain(splits(path).map(|(name, _)| name));
    names.find_map(|name| find_with(head, name, is_expected)).or_else(fallback)
}

fn find_with(head: &[u8], name: &str, is_expected: bool) -> Option<Header> {
    let mentions = |line: &[u8]| {
        line.windows(name.len().max(1)).any(|word| word.eq_ignore_ascii_case(name.as_bytes()))
    };
    // A row of a wide board is not worth searching.
    let lines = text::significant_lines(head).take(MOST_TITLES + 1);
    let has_title = lines
        .map(|line| if text::line::is_plain_row(&line[..line.len().min(64)]) { &[] } else { line })
        .position(mentions)?
        > 0;
    // A title or a note may contain the word `board` too, but no row with a board follows it.
    let has_board = || {
        [&b"b="[..], b"B=", b"\"["].iter().any(|start| memchr::memmem::find(head, start).is_some())
    };
    if (has_title || text::is_headed(head) && !is_expected) && !has_board() {
        return None;
    }
    b",;\t".iter().find_map(|&delimiter| {
        records(head, delimiter).take(MOST_TITLES + 1).enumerate().find_map(
            |(titles, (names, range))| {
                Some(Header {
                    delimiter,
                    board: position(&names, name)?,
                    names,
                    range,
                    has_title: titles > 0,
                })
            },
        )
    })
}

pub(super) fn missing(head: &[u8], options: &Options) -> Error {
    let names = b",;\t"
        .iter()
        .filter_map(|&delimiter| Some(records(head, delimiter).next()?.0))
        .max_by_key(Vec::len)
        .unwrap_or_default();
    match position(&names, options.field_map.board_path()) {
        Some(_) => Error::input("the table has no `board` column of PTTACG strings, lists or grids; cells on one line need «shape»"),
        None => options.field_map.missing(BOARD, "column", names),
    }
    .on_line(1)
}
