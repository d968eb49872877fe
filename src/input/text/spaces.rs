//! Refuses text in which spaces are probably safe cells, though they would be read as padding.
//!
//! ```text
//! _*__        M1__
//! __*_        11__
//! *___        __11
//! ```
//!
//! With spaces for the underscores, the first would be a column of three mines, and the second a board
//! two cells wide.

use super::line::{self, Sizes};
use crate::{
    Error, Reason, Result,
    input::Mine,
    text::{characters, lines},
};

const MOST_BOARDS: usize = 16;

/// Judges the first boards of `text`. Unless it `is_bare`, it has headers between them.
pub(super) fn check(text: &[u8], mine: Option<&Mine>, is_bare: bool) -> Result<()> {
    let is_mine = |cell: &[u8]| mine.map_or(matches!(cell, b"*" | b"#"), |mine| mine.matches(cell));
    let is_cell = |cell: &[u8]| is_mine(cell) || matches!(cell, [b' ' | b'1'..=b'8']);
    let is_header = |row: &[u8]| Sizes::parse(row).is_some() || line::three_numbers(row).is_some();
    let (mut boards, mut has_ended) = (Vec::<(u64, Vec<&[u8]>)>::new(), true);
    for (number, row) in (1..).zip(lines(text).map(line::without_ending)) {
        let has_only_cells = characters(row).all(is_cell);
        let is_title = boards.is_empty() && !has_only_cells && line::is_title(row);
        if row.is_empty() || !is_bare && (is_header(row) || is_title) {
            has_ended = true;
        } else if !has_only_cells {
            return Ok(());
        } else if let Some((_, rows)) = boards.last_mut().filter(|_| !has_ended) {
            rows.push(row);
        } else if boards.len() < MOST_BOARDS {
            boards.push((number, vec![row]));
            has_ended = false;
        } else {
            break;
        }
    }
    // The end of a head may have cut the last row short.
    if let Some((_, rows)) = boards.last_mut().filter(|_| line::may_be_cut(text)) {
        rows.pop();
    }
    let mut all_rows = boards.iter().flat_map(|(_, rows)| rows);
    let has_only_mines =
        all_rows.all(|row| characters(row).all(|cell| cell == b" " || is_mine(cell)));
    let is_doubtful = |rows: &[&[u8]]| {
        // A line of spaces is only a row if it is as long as one. Otherwise it is a blank line.
        let width = rows.iter().map(|row| characters(row).count()).max();
        let is_row = |row: &&[u8]| has_cells(row) || Some(row.len()) == width;
        let rows = Vec::from_iter(rows.iter().copied().filter(is_row));
        let is_padded = |row: &&[u8]| row.starts_with(b" ") || row.ends_with(b" ");
        let differ =
            rows.windows(2).any(|pair| !filled_columns(pair[0]).eq(filled_columns(pair[1])));
        rows.iter().any(|row| row.contains(&b' '))
            && rows.iter().any(|row| has_cells(row))
            && (differ || is_bare && has_only_mines && rows.iter().any(is_padded))
    };
    match boards.iter().find(|(_, rows)| is_doubtful(rows)) {
        Some(&(line, _)) => Err(Error::doubtful(
            Reason::Spaces,
            "the spaces in this board look like safe cells; if they are, say so with «safe= »",
        )
        .on_line(line)),
        None => Ok(()),
    }
}

fn has_cells(row: &[u8]) -> bool {
    filled_columns(row).next().is_some()
}

fn filled_columns(row: &[u8]) -> impl Iterator<Item = usize> {
    characters(row).enumerate().filter(|(_, cell)| *cell != b" ").map(|(column, _)| column)
}
