//! Tells the headers of positions from their rows, which may be nothing but numbers too.

use super::{
    Style,
    line::{self, Notation, Sizes, width},
    totals::have_shape,
};
use crate::{Error, Result, input::bytes::open::HEAD, text::lines};

/// The lines that are not blank, after any titles that stand above a header.
fn contents<'h>(head: &'h [u8], notation: &Notation) -> impl Iterator<Item = &'h [u8]> + Clone {
    lines(head)
        .map(|line| notation.content(line))
        .filter(|content| !content.is_empty())
        .skip_while(|content| width(content, notation).is_none() && line::is_title(content))
}

/// The rows and the columns of a line that could be a header, and whether it has a total.
fn sizes(content: &[u8]) -> Option<(u64, u64, bool)> {
    match (Sizes::parse(content), line::three_numbers(content)) {
        (Some(Sizes::Two(rows, cols)), _) => Some((rows, cols, false)),
        (_, numbers) => numbers.map(|[rows, cols, _]| (rows, cols, true)),
    }
}

/// Whether a head begins with a row or a header.
pub(super) fn sniff(head: &[u8], notation: &Notation) -> bool {
    contents(head, notation)
        .next()
        .is_some_and(|first| width(first, notation).is_some() || sizes(first).is_some())
}

/// How a text is laid out, and whether its headers have totals. The user may have `said` which.
pub(super) fn style(
    head: &[u8],
    notation: &Notation,
    said: Option<Style>,
) -> Result<(Style, bool)> {
    let mut lines = contents(head, notation).peekable();
    let count = lines.next_if(|first| matches!(Sizes::parse(first), Some(Sizes::One(_))));
    let Some((header, (rows, cols, has_totals))) =
        lines.next().and_then(|line| Some((line, sizes(line)?)))
    else {
        return Ok((said.unwrap_or(Style::Grids), false));
    };
    if let Some(style) = said {
        return Ok((style, has_totals && style == Style::Rect));
    }
    let below = lines.peek().and_then(|next| width(next, notation));
    let may_be_rows = count.into_iter().chain([header]).all(|line| {
        let own = width(line, notation);
        own.is_some() && own == below.or(width(header, notation))
    });
    let fits = |content: &&[u8]| width(content, notation) == Some(cols);
    let after = lines.clone().nth(rows.min(HEAD as u64) as usize);
    let ends_there = after.is_none_or(|next| !fits(&next) || sizes(next).is_some());
    match (may_be_rows, rows > 0 && have_shape(head, lines, rows, fits) && ends_there) {
        (true, true) => Err(Error::input(
            "the first line could be a header or a row of the position; say which with --input-format rect or grids",
        )),
        (true, false) => Ok((Style::Grids, false)),
        (false, _) => Ok((Style::Rect, has_totals)),
    }
}

/// Whether more lines could change the [`style`].
pub(super) fn is_unsettled(head: &[u8], notation: &Notation) -> bool {
    let mut lines = contents(head, notation).peekable();
    let has_count =
        lines.next_if(|first| matches!(Sizes::parse(first), Some(Sizes::One(_)))).is_some();
    match lines.next() {
        Some(header) => sizes(header).is_some_and(|(rows, ..)| (lines.count() as u64) < rows),
        None => has_count,
    }
}
