//! Tells the text formats apart, from each other and from prose.

use super::{
    GRIDS, RECT, bits, first_lines,
    labels::Labels,
    line::{self, Notation, Sizes, significant_lines},
    mine_counts,
};
use crate::{
    Error, Result,
    error::quote,
    input::{Options, parse::parser::Format, settings::hints::CLOSED_CELL},
};

/// Whether a line is words, with nothing of a row about it.
pub(crate) fn is_wordy(content: &[u8]) -> bool {
    line::is_title(content)
        && 2 * content.iter().filter(|byte| b"*#.".contains(byte)).count() < content.len().min(6)
}

/// Whether a header of sizes comes after any titles.
pub(crate) fn is_headed(head: &[u8]) -> bool {
    significant_lines(head)
        .find(|content| !line::is_title(content))
        .and_then(Sizes::parse)
        .is_some()
}

pub(crate) fn has_rows(head: &[u8]) -> bool {
    significant_lines(head).any(line::is_plain_row)
}

pub(super) fn begins_with_header(head: &[u8], options: &Options) -> bool {
    let is_titled = significant_lines(head).next().is_some_and(line::is_title);
    let mut lines = significant_lines(head).skip_while(|content| line::is_title(content));
    // Prose may have a line that is a number, but a board doesn't follow it.
    let is_board = |next: &[u8]| {
        options.mine.is_some()
            || line::is_plain_row(next)
            || bits::is_row(next)
            || Sizes::parse(next).is_some()
    };
    lines.next().and_then(Sizes::parse).is_some()
        && (!is_titled || lines.next().is_some_and(is_board))
        || mine_counts::are_headers(head, options)
}

pub(super) fn begins_with_row(head: &[u8], options: &Options) -> bool {
    let mut lines = significant_lines(head);
    let Some(first) = lines.next() else { return true };
    let notation = options.mine.clone().map_or(Notation::Marks, Notation::Symbols);
    if !matches!(Labels::find(head, &notation, options.rules.as_is), Ok(None)) {
        return true;
    }
    if mine_counts::are_headers(head, options) {
        return false;
    }
    let Some(mine) = &options.mine else {
        return line::is_plain_row(first) || bits::are_grids(head);
    };
    let width = |content| line::width(content, &notation);
    let is_padded_number = line::is_zero_padded(first);
    let is_header = Sizes::parse(first).is_some() && !is_padded_number;
    // A title as wide as the header below it is more likely a row, if it has a mine.
    let may_be_row = !is_headed(head) || is_padded_number || mine.occurs_in(first);
    !is_header
        && may_be_row
        && width(first).is_some()
        && lines.next().is_none_or(|second| width(second) == width(first))
}

/// Refuses text that is to be layouts, and plainly holds positions. Their rows would pass for headers.
pub(crate) fn refuse_positions(head: &[u8]) -> Result<()> {
    let start = &head[..head.len().min(4096)];
    if memchr::memchr2(b'?', b'-', start).is_none() {
        return Ok(());
    }
    let is_cell =
        |byte: &u8| byte.is_ascii_digit() || b"?*-".contains(byte) || line::is_padding(*byte);
    let rows = Vec::from_iter(significant_lines(start).filter(|content| !line::is_title(content)));
    let closed_among_numbers = |row: &[u8]| match line::fields(row).find(|cell| *cell == b"-2") {
        _ if row.contains(&b'?') && row.iter().any(u8::is_ascii_digit) => Some("?"),
        found => found.filter(|_| line::fields(row).nth(2).is_some()).map(|_| "-2"),
    };
    match rows.iter().find_map(|row| closed_among_numbers(row)) {
        Some(cell) if rows.iter().all(|row| row.iter().all(is_cell)) => {
            Err(Error::input(format_args!("unknown cell `{cell}`; {CLOSED_CELL}")))
        }
        _ => Ok(()),
    }
}

pub(crate) fn check_line_endings(head: &[u8]) -> Result<()> {
    match significant_lines(head).next() {
        Some(first) if first.contains(&b'\r') => Err(Error::input(line::CR_ALONE).on_line(1)),
        _ => Ok(()),
    }
}

/// The format whose parser will best explain what is wrong with a head that fits none.
pub(crate) fn closest(head: &[u8], options: &Options) -> Result<Format> {
    let unknown = |detail: &str| Error::input(format_args!("no known board format: {detail}"));
    let first = significant_lines(head).next().unwrap_or_default();
    if head.iter().take(4096).any(|&byte| byte < b'\t')
        || String::from_utf8(first.to_vec()).is_err_and(|e| e.utf8_error().error_len().is_some())
    {
        return Err(unknown(
            "the content is not UTF-8 text; if it is a board file, name its format with «input-format»",
        ));
    }
    check_line_endings(head)?;
    if options.mine.is_none() {
        first_lines::check_first_row(head, &Notation::Marks)?;
    }
    let after_titles = significant_lines(head).find(|content| !line::is_title(content));
    if is_wordy(first)
        && after_titles.is_some_and(|row| line::is_plain_row(row) || bits::is_row(row))
        && options.mine.is_none()
    {
        return Err(Error::input(format_args!(
            "{} is no row, and bare grids can't have a title",
            quote(first)
        ))
        .on_line(1));
    }
    let looks_like_sizes = |content: &[u8]| {
        let fields =
            content.split(|&byte| line::is_padding(byte)).filter(|field| !field.is_empty());
        matches!(content, [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..])
            && !content.contains(&b'*')
            && fields.count() <= 2
    };
    let before_cells = significant_lines(head)
        .skip_while(|content| line::is_title(content))
        .nth(1)
        .is_some_and(line::is_plain_row);
    if options.mine.is_none()
        && (after_titles.is_some_and(looks_like_sizes) || before_cells && first[0].is_ascii_digit())
    {
        return Ok(RECT);
    }
    if options.mine.is_none() && is_wordy(first) {
        let cure = "if that is a row of cells, say which is a mine with «mine»";
        return Err(unknown(&format!("it begins with {}; {cure}", quote(first))));
    }
    Ok(GRIDS)
}
