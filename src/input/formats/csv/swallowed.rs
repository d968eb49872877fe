//! Tells a stray quote from a field that really has several lines, such as a prompt.
//!
//! A stray quote turns all up to the next quote into one field. That field then holds the rest of
//! its own row, some whole rows, and the start of a last one. Prose may have the same numbers of
//! delimiters by chance, but it doesn't have boards in the board's column.

use super::fields::Splitter;
use crate::input::text::link::is_link;

pub(super) struct Table {
    pub delimiter: u8,
    pub width: usize,
    pub board: usize,
    /// Whether a board may be bare cells on one line.
    pub has_flat_boards: bool,
}

impl Table {
    /// Whether some field of a record holds the board of another record.
    pub(super) fn has_swallowed(&self, splitter: &mut Splitter, record: &[u8]) -> bool {
        let (mut column, mut found) = (0, false);
        splitter.split(record, true, |field| {
            found |=
                column != self.board && field.contains(&b'\n') && self.holds_board(field, column);
            column += 1;
        });
        found
    }

    fn holds_board(&self, field: &[u8], column: usize) -> bool {
        let lines = Vec::from_iter(field.split(|&byte| byte == b'\n'));
        lines.iter().enumerate().any(|(n, line)| {
            let values = Vec::from_iter(line.split(|&byte| byte == self.delimiter));
            let first = if n == 0 { column } else { 0 };
            // The quote that closes a stray one may be in any column after the board's.
            let is_row = first + values.len() == self.width
                || n + 1 == lines.len() && (self.board + 2..self.width).contains(&values.len());
            let board = self.board.checked_sub(first).and_then(|place| values.get(place));
            is_row
                && board
                    .is_some_and(|board| is_like_board(board.trim_ascii(), self.has_flat_boards))
        })
    }
}

pub(super) fn is_like_board(value: &[u8], may_be_flat: bool) -> bool {
    let is_flat = || value.len() >= 4 && !value.iter().any(u8::is_ascii_lowercase);
    matches!(value, [b'[', b'[' | b'(' | b'\'' | b'"', .., b']'])
        || !value.contains(&b' ') && is_link(value)
        || may_be_flat && is_flat()
}
