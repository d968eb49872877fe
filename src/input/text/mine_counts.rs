//! Tells headers of `ROWS COLS MINES` from rows of three cells.

use super::line::{self, Notation, Sizes, significant_lines};
use crate::input::{Options, bytes::open::HEAD};

pub(super) fn first_header(head: &[u8]) -> Option<([u64; 3], impl Iterator<Item = &[u8]>)> {
    let mut lines =
        significant_lines(head).skip_while(|content| line::is_title(content)).peekable();
    lines.next_if(|content| matches!(Sizes::parse(content), Some(Sizes::One(_))));
    Some((line::three_numbers(lines.next()?)?, lines))
}

/// Whether the first header has rows of its shape below it, and can't be a row itself.
pub(super) fn are_headers(head: &[u8], options: &Options) -> bool {
    let Some(([rows @ (1..), cols, mines], lines)) = first_header(head) else { return false };
    let may_be_row = cols == 3 && options.mine.is_some();
    let notations = match &options.mine {
        Some(mine) => vec![Notation::Symbols(mine.clone())],
        None => vec![Notation::Marks, Notation::Bits],
    };
    let fits = |content: &&[u8]| {
        notations.iter().any(|notation| line::width(content, notation) == Some(cols))
    };
    !may_be_row && mines <= rows.saturating_mul(cols) && have_shape(head, lines, rows, fits)
}

/// Whether so many lines fit, as far as the head shows.
pub(super) fn have_shape<'h>(
    head: &[u8],
    lines: impl Iterator<Item = &'h [u8]>,
    rows: u64,
    fits: impl Fn(&&[u8]) -> bool,
) -> bool {
    let mut lines: Vec<_> = lines.take(rows.min(HEAD as u64) as usize).collect();
    let is_cut = line::may_be_cut(head) && (lines.len() as u64) < rows;
    if is_cut {
        lines.pop();
    }
    (is_cut || lines.len() as u64 == rows) && lines.iter().all(fits)
}

/// Whether a head may begin with such a header, and ends before its board does.
pub(in crate::input) fn is_unsettled(head: &[u8]) -> bool {
    first_header(head).is_some_and(|([rows, ..], lines)| (lines.count() as u64) < rows)
}
