//! Finds a table's header, and so its delimiter and its columns.

use std::{collections::BTreeSet, ops::Range};

use super::{
    fields::{Splitter, blanks},
    swallowed::is_like_board,
};
use crate::{
    Error, Reason, Result,
    input::{
        Options,
        records::path::splits,
        settings::field_map::{BOARD, FieldMap},
        text,
    },
    text::count_lines,
};

const MOST_TITLES: usize = 15;

#[derive(Debug, Clone)]
pub(super) struct Header {
    pub delimiter: u8,
    pub names: Vec<Vec<u8>>,
    /// The header's range of bytes in the head of the file.
    pub range: Range<usize>,
    pub has_title: bool,
}

/// The columns with a name as it is written, or else in any letter case.
fn positions(names: &[Vec<u8>], name: &str) -> Vec<usize> {
    let all = |is_named: fn(&[u8], &[u8]) -> bool| {
        Vec::from_iter((0..names.len()).filter(|&n| is_named(&names[n], name.as_bytes())))
    };
    Some(all(|a, b| a == b))
        .filter(|exact| !exact.is_empty())
        .unwrap_or_else(|| all(<[u8]>::eq_ignore_ascii_case))
}

fn position(names: &[Vec<u8>], name: &str) -> Option<usize> {
    positions(names, name).first().copied()
}

impl Header {
    /// Refuses a header under which some boards or values would be passed over unseen.
    pub(super) fn check(&self, head: &[u8], field_map: &FieldMap) -> Result<()> {
        let line = |at: usize| count_lines(&head[..at]) + 1;
        for path in field_map.paths().into_iter().flatten() {
            let Some((_, rest)) = column(&self.names, path) else { continue };
            let name = &path[..path.len() - rest.map_or(0, |rest| rest.len() + 1)];
            if positions(&self.names, name).len() > 1 {
                let message = format_args!("the header has the column `{name}` twice; rename one");
                return Err(
                    Error::doubtful(Reason::Ambiguous, message).on_line(line(self.range.start))
                );
            }
        }
        let above = &head[..self.range.start];
        let has_flat_boards = field_map.shape.is_some();
        let is_board = |value: &Vec<u8>| {
            let is_grid = value.contains(&b'\n') && text::has_rows(value);
            // A title may be a word in capitals, but a flat board has few different characters.
            let is_flat = has_flat_boards && BTreeSet::from_iter(value).len() * 3 <= value.len();
            is_grid || is_like_board(value, is_flat)
        };
        let record = b",;\t".iter().find_map(|&delimiter| {
            records(above, delimiter).find(|(values, _)| values.iter().any(is_board))
        });
        match record.map(|(_, range)| line(range.start)).or_else(|| text::first_board_line(above)) {
            Some(found) => Err(Error::input(format_args!(
                "this board is above the header, on line {}, and would be lost; \
                 split the file, or pass over these lines with «as-is»",
                line(self.range.start)
            ))
            .because(Reason::IgnoredBoard)
            .on_line(found)),
            None => Ok(()),
        }
    }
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

/// The header that has the board's column.
pub(super) fn find(head: &[u8], options: &Options) -> Option<Header> {
    let field_map = &options.field_map;
    let is_expected = field_map.field.is_some() || field_map.shape.is_some();
    let path = field_map.board_path();
    let mut names = [path].into_iter().chain(splits(path).map(|(name, _)| name));
    names.find_map(|name| find_with(head, name, is_expected))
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
                position(&names, name).map(|_| Header {
                    delimiter,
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
