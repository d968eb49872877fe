//! First rows that are probably no rows.

use super::line::{self, fields};
use crate::{
    Error, Reason,
    input::Mine,
    text::{lines, number},
};

/// The cells of a row: its fields, or its characters if nothing separates them.
fn cells(content: &[u8]) -> Vec<&[u8]> {
    match fields(content).nth(1) {
        Some(_) => fields(content).collect(),
        None => content.chunks(1).collect(),
    }
}

/// `0,1,2,…`, as pandas writes above a frame, or the same from 1.
fn is_frame_header(content: &[u8]) -> bool {
    let counts_from = |first: u32| {
        (first..).zip(fields(content)).all(|(n, field)| number(field) == Some(n.into()))
    };
    fields(content).nth(2).is_some() && (counts_from(0) || counts_from(1))
}

/// `30x16` or `30x16x99`.
fn is_size(content: &[u8]) -> bool {
    let parts: Vec<_> = content.split(|byte| b"xX/".contains(byte)).take(4).collect();
    let is_number =
        |part: &&[u8]| matches!(part, [b'1'..=b'9', ..]) && part.iter().all(u8::is_ascii_digit);
    (2..=3).contains(&parts.len()) && parts.iter().all(is_number)
}

/// Whether each cell of a first row is a mine, or counts those around it.
fn is_solved(first: &[u8], second: &[u8], mine: &Mine) -> bool {
    let rows = [cells(first), cells(second)];
    rows[0].iter().enumerate().all(|(col, cell)| {
        let near = rows.iter().flat_map(|row| row.iter().take(col + 2).skip(col.saturating_sub(1)));
        mine.matches(cell)
            || number(cell) == Some(near.filter(|cell| mine.matches(cell)).count() as f64)
    })
}

/// What is suspect about the first row of bare grids.
pub(super) fn first_row(head: &[u8], mine: Option<&Mine>) -> Option<(Reason, Error)> {
    let mut rows =
        (1..).zip(lines(head).map(|line| line::trim(line).0)).skip_while(|(_, row)| row.is_empty());
    let (line, first) = rows.next()?;
    let second = rows.next().map_or(&[][..], |(_, row)| row);
    let (doubt, message) = if is_frame_header(first) {
        (
            Reason::FrameHeader,
            "the first row looks like a data frame's header, not cells; save the frame with header=False and index=False",
        )
    } else if is_size(first) {
        (Reason::SizeLine, "the first row looks like a size, not cells; remove that line")
    } else {
        return None;
    };
    let is_row = mine.is_some_and(|mine| is_solved(first, second, mine));
    (!is_row).then(|| (doubt, Error::input(message).on_line(line)))
}
