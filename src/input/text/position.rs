//! Tells headers from rows where every cell has been named, and a row may be nothing but numbers too.

use std::iter::Peekable;

use super::{
    Style,
    labels::Labels,
    line::{self, Notation, Sizes, width},
    mine_counts::have_shape,
};
use crate::{Error, Reason, Result, input::bytes::open::HEAD, text::lines};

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

/// Whether a head begins with a row, a header or labels.
pub(super) fn sniff(head: &[u8], notation: &Notation) -> bool {
    let is_known = |first| width(first, notation).is_some() || sizes(first).is_some();
    contents(head, notation).next().is_some_and(is_known)
        || matches!(Labels::find(head, notation, false), Ok(Some(_)))
}

/// What stands above the rows of each position.
#[derive(Debug, Clone, Copy)]
pub(super) struct Headers {
    pub style: Style,
    pub have_totals: bool,
    /// Whether the text is one `square` case, with no number of cases above it.
    pub is_lone_square: bool,
}

impl Headers {
    fn plain(style: Style) -> Headers {
        Headers { style, have_totals: false, is_lone_square: false }
    }
}

pub(super) fn headers(head: &[u8], notation: &Notation, said: Option<Style>) -> Result<Headers> {
    if said == Some(Style::Grids) {
        return Ok(Headers::plain(Style::Grids));
    }
    let mut lines = contents(head, notation).peekable();
    let count = lines.next_if(|first| side(first).is_some());
    let have_shape = |lines: &Peekable<_>, rows: u64, cols: u64| {
        let fits = |content: &&[u8]| width(content, notation) == Some(cols);
        let after: Option<&[u8]> = lines.clone().nth(rows.min(HEAD as u64) as usize);
        let is_header = |next| sizes(next).is_some() || side(next).is_some() && cols == 1;
        rows > 0
            && have_shape(head, lines.clone(), rows, fits)
            && after.is_none_or(|next| !fits(&next) || is_header(next))
    };
    if let Some((line, side)) = count.and_then(|line| Some((line, side(line)?)))
        && (said.is_some() || width(line, notation) != Some(side))
        && lines
            .peek()
            .is_some_and(|next| sizes(next).is_none() || width(next, notation) == Some(side))
        && have_shape(&lines, side, side)
        && !matches!(lines.clone().nth(side as usize).and_then(Sizes::parse), Some(Sizes::Two(..)))
    {
        return Ok(Headers { is_lone_square: true, ..Headers::plain(Style::Square) });
    }
    let parse = |line| match side(line).filter(|_| count.is_some()) {
        Some(side) => Some((line, Style::Square, (side, side, false))),
        None => Some((line, Style::Rect, sizes(line)?)),
    };
    let Some((header, style, (rows, cols, have_totals))) = lines.next().and_then(parse) else {
        return Ok(Headers::plain(said.unwrap_or(Style::Grids)));
    };
    // A row with a typo has no width, but its cells can still be counted.
    let below = lines
        .peek()
        .filter(|next| !next.starts_with(b"Field"))
        .map(|next| width(next, notation).unwrap_or_else(|| line::cells(next).len() as u64));
    let may_be_rows = count.into_iter().chain([header]).all(|line| {
        let own = width(line, notation);
        own.is_some() && own == below.or(width(header, notation))
    });
    if said.is_some() || !may_be_rows {
        return Ok(Headers { have_totals, ..Headers::plain(style) });
    }
    // Only boards of one cell look like a column of cells, and each of them takes two lines.
    let is_column = || {
        let promised = count.and_then(side).map(|cases| cases.saturating_mul(2).saturating_sub(1));
        let mut below = lines.clone();
        promised != Some(lines.clone().count() as u64)
            && below.all(|line| width(line, notation) == Some(1))
    };
    if !have_shape(&lines, rows, cols) || style == Style::Square && is_column() {
        return Ok(Headers::plain(Style::Grids));
    }
    // A layout whose mines are no numbers is read as it is without a safe symbol: a header wins.
    if notation.mine().is_some() && !notation.has_numeric_mine() {
        return Ok(Headers { have_totals, ..Headers::plain(style) });
    }
    let name = if style == Style::Rect { "rect" } else { "square" };
    Err(Error::input(format_args!(
        "the first line could be a header or a row; say which with «input-format={name}» or grids"
    ))
    .because(Reason::Ambiguous))
}

pub(super) fn is_unsettled(head: &[u8], notation: &Notation) -> bool {
    let mut lines = contents(head, notation).peekable();
    let count = lines.next_if(|first| side(first).is_some());
    let Some(next) = lines.next() else { return count.is_some() };
    let has_ended =
        || self::lines(head).last().is_some_and(|last| notation.content(last).is_empty());
    match (sizes(next), count.and_then(|count| side(next).or(side(count)))) {
        (Some((rows, ..)), _) => (lines.count() as u64) < rows,
        (None, Some(side)) => (lines.count() as u64) < side && !has_ended(),
        (None, None) => false,
    }
}

/// The number on a line that has only one, and doesn't begin as only a row would.
fn side(content: &[u8]) -> Option<u64> {
    match Sizes::parse(content) {
        Some(Sizes::One(side)) if !line::is_zero_padded(content) => Some(side),
        _ => None,
    }
}
