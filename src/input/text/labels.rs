//! The numbers of columns and rows that data frames, and prompts for language models, put around a grid.
//!
//! ```text
//! 0,1,2,3      ,0,1,2,3         1 2 3 4
//! .,*,.,.     0,.,*,.,.      1  . * . .
//! .,.,.,*     1,.,.,.,*      2  . . . *
//! ```
//!
//! A row of shown numbers can't count up like that, since a 4 can't stand between two open cells at
//! an edge, nor a 2 beside a 1 in a corner. So labels are only in doubt if one of them is a symbol.

use super::line::{self, Notation, fields};
use crate::{
    Error, Reason, Result,
    error::quote,
    text::{lines, number},
};

/// How the grids of a file are labelled. Each has a line of column labels above it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Labels {
    /// The label of each grid's first row, if the rows have labels too.
    pub first_row: Option<u64>,
}

impl Labels {
    /// Finds the labels of the first grid in `head`. With `as_is`, a line that could be a row is taken as one.
    pub(super) fn find(head: &[u8], notation: &Notation, as_is: bool) -> Result<Option<Labels>> {
        let (line, mut rows) = first_grid(head, notation);
        let (Some(top), Some(below)) = (rows.next(), rows.clone().next()) else { return Ok(None) };
        let labels = |first_row| Labels { first_row };
        if let Some((first @ (0 | 1), start)) = split_row(below, notation)
            && let Some(cols) = labels(Some(first)).columns(top, notation)
            && count_cells(&below[start..], notation) == cols
        {
            return Ok(Some(labels(Some(first))));
        }
        if as_is || labels(None).columns(top, notation).is_none() {
            return Ok(None);
        }
        if may_be_row(top, rows, notation) {
            let message = "the first row could be a data frame's header, or under these symbols a row \
                of cells; if it is a header, save the frame with header=False";
            return Err(Error::doubtful(Reason::FrameHeader, message).on_line(line));
        }
        Ok(Some(labels(None)))
    }

    pub(super) fn first_cells<'h>(self, head: &'h [u8], notation: &Notation) -> &'h [u8] {
        let row = first_grid(head, notation).1.nth(1).unwrap_or_default();
        let label = split_row(row, notation).filter(|_| self.first_row.is_some());
        &row[label.map_or(0, |(_, start)| start)..]
    }

    pub(super) fn columns(self, line: &[u8], notation: &Notation) -> Option<usize> {
        let content = line::trim(line).0;
        let mut labels = fields(content).filter(|field| !field.is_empty()).peekable();
        let is_name = |corner: &&[u8]| {
            corner.len() > 1 && number(corner).is_none() && !notation.is_symbol(corner)
        };
        let (origins, fewest) = match self.first_row {
            Some(_) => (0..=1, 2),
            None if matches!(content, [b'0', ..] | [b'"', b'0', ..]) => (0..=0, 3),
            None => return None,
        };
        labels.next_if(is_name);
        let first = line::size(labels.peek()?).filter(|first| origins.contains(first))?;
        let count =
            labels.try_fold(0, |n, label| (line::size(label)? == first + n).then_some(n + 1))?;
        // Where a space may be a cell, only a delimiter can separate a data frame's labels.
        let needs_delimiter = self.first_row.is_none() || notation.has_space();
        (count >= fewest && (!needs_delimiter || line::has_delimiter(content)))
            .then_some(count as usize)
    }

    /// Where the cells begin in `line`, which has so many rows of its grid above it.
    pub(super) fn start_of_cells(
        self,
        line: &[u8],
        above: usize,
        notation: &Notation,
    ) -> Result<usize> {
        let Some(expected) = self.first_row.map(|first| first + above as u64) else { return Ok(0) };
        match split_row(line, notation) {
            Some((label, start)) if label == expected => Ok(start),
            _ => Err(Error::input(format_args!(
                "expected a row that begins with its label, {expected}, found {}",
                quote(line::trim(line).0)
            ))),
        }
    }
}

pub(in crate::input) fn is_unsettled(head: &[u8]) -> bool {
    let (_, mut rows) = first_grid(head, &Notation::Marks);
    let labels = Labels { first_row: Some(0) };
    rows.next().is_some_and(|top| labels.columns(top, &Notation::Marks).is_some())
        && rows.next().is_none()
}

/// The number of the first line that isn't blank, and the lines from there to the next blank one.
fn first_grid<'h>(
    head: &'h [u8],
    notation: &Notation,
) -> (u64, impl Iterator<Item = &'h [u8]> + Clone) {
    let is_blank = |line: &&[u8]| notation.content(line).is_empty();
    let blanks = lines(head).take_while(is_blank).count();
    (blanks as u64 + 1, lines(head).skip(blanks).take_while(move |line| !is_blank(line)))
}

/// The number that a row begins with, and the offset of the cells after it.
pub(super) fn split_row(line: &[u8], notation: &Notation) -> Option<(u64, usize)> {
    let spaces = |at: usize| line[at..].iter().take_while(|&&byte| byte == b' ').count();
    let start = spaces(0);
    let end = start + line[start..].iter().position(|&byte| line::is_separator(byte))?;
    let label = line::size(line::unquote(&line[start..end]))?;
    let gap = end + if notation.has_space() { 0 } else { spaces(end) };
    Some((label, gap + usize::from(line.get(gap).copied().is_some_and(line::is_separator))))
}

fn count_cells(row: &[u8], notation: &Notation) -> usize {
    match notation {
        _ if notation.names_all_cells() => line::width(row, notation).unwrap_or(0) as usize,
        _ => line::cells(line::trim(row).0).len(),
    }
}

/// Whether `top`, which counts up, could be the first row of a grid that goes on with `rows`.
fn may_be_row<'h>(top: &[u8], rows: impl Iterator<Item = &'h [u8]>, notation: &Notation) -> bool {
    let top = line::cells(line::trim(top).0);
    let rows = Vec::from_iter(rows.map(|row| line::cells(line::trim(row).0)));
    let is_used_below =
        |label: &&[u8]| rows.iter().flatten().any(|cell| number(cell) == number(label));
    // Under a mine symbol, the other numbers need not be counts.
    top.iter().any(|label| notation.is_symbol(label))
        && (notation.mine().is_some() && top.iter().take(16).all(is_used_below)
            || notation.numbers_fit([&top, &rows[0]]))
}
