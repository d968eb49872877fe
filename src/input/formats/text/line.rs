//! What a line of text can be: blank, a title, a header or a row of cells.
//!
//! This is the general parser, a byte at a time. It defines what is valid; the fast paths only
//! accept a part of that.

use crate::{
    Error, Result,
    board::bitmap::{MAX_SIDE, RowBuilder, side_too_long},
    error::quote,
    input::{Mine, options::number},
};

pub(super) const CR_ALONE: &str = "a line ends in CR alone; save the file with LF or CRLF";

/// What may follow the content of a line: blanks, and a spreadsheet's empty cells.
#[inline(always)]
pub(super) fn is_padding(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b',' | b';' | b'\r')
}

fn is_separator(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b',' | b';')
}

/// The content of a line, and its offset in the line.
pub(super) fn trim(line: &[u8]) -> (&[u8], usize) {
    let end = line
        .iter()
        .rposition(|&byte| !is_padding(byte) && byte != b'\n')
        .map_or(0, |last| last + 1);
    // Joined files have a byte order mark in the middle.
    let content = line[..end].strip_prefix(b"\xef\xbb\xbf").unwrap_or(&line[..end]);
    let indent = content.iter().take_while(|&&byte| byte == b' ' || byte == b'\t').count();
    (&content[indent..], end - content.len() + indent)
}

fn unquote(field: &[u8]) -> &[u8] {
    match field {
        [b'"', inner @ .., b'"'] => inner,
        _ => field,
    }
}

pub(super) fn is_title(content: &[u8]) -> bool {
    !unquote(content).first().is_some_and(u8::is_ascii_digit)
        && String::from_utf8_lossy(content).contains(char::is_alphabetic)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Sizes {
    One(u64),
    Two(u64, u64),
}

impl Sizes {
    pub(super) fn parse(content: &[u8]) -> Option<Sizes> {
        // Spares a wide row from being split into fields.
        content
            .first()
            .filter(|&&byte| byte.is_ascii_digit() || byte == b'"' || is_separator(byte))?;
        let number = |field: &[u8]| {
            let digits = unquote(field);
            let digit = |n: u64, &d: &u8| {
                d.is_ascii_digit().then(|| n.saturating_mul(10).saturating_add((d - b'0').into()))
            };
            digits.iter().try_fold(0, digit).filter(|_| !digits.is_empty())
        };
        let mut fields =
            content.split(|&byte| is_separator(byte)).filter(|field| !field.is_empty());
        let first = number(fields.next()?)?;
        match fields.next() {
            None => Some(Sizes::One(first)),
            Some(second) => {
                Some(Sizes::Two(first, number(second)?)).filter(|_| fields.next().is_none())
            }
        }
    }
}

/// Whether a line begins as a row of digits may, but a size hardly does.
pub(super) fn is_zero_padded(content: &[u8]) -> bool {
    matches!(content, [b'0', b'0'..=b'9', ..])
}

/// Whether a line has nothing but the usual cells and separators.
pub(super) fn is_plain_row(content: &[u8]) -> bool {
    let is_cell = |byte: &u8| b"*#.".contains(byte);
    content.iter().any(is_cell)
        && content.iter().all(|byte| is_cell(byte) || is_separator(*byte) || *byte == b'"')
}

/// Whether a row with no separators is `-1` or `1.0`, which no row of single digits would be.
fn is_one_number(cells: &[u8]) -> bool {
    let is_spelled_out = matches!(cells, [b'-', ..] | [b'0'..=b'9', b'.', b'0', ..]);
    is_spelled_out && str::from_utf8(cells).ok().and_then(number).is_some()
}

/// Reads the cells of a line into `row`. An error's column counts from the start of the line.
pub(super) fn read_row(line: &[u8], mine: Option<&Mine>, row: &mut RowBuilder) -> Result<()> {
    let (content, indent) = trim(line);
    let mut push = |cell: &[u8], at: usize| {
        let is_mine = is_mine(cell, mine).map_err(|error| error.at_column(indent + at + 1))?;
        row.push(is_mine);
        if row.len() > MAX_SIDE { Err(side_too_long()) } else { Ok(()) }
    };
    if !content.iter().any(|&byte| is_separator(byte)) {
        let cells = unquote(content);
        // A symbol of several characters can only stand in a row of separated cells: here, of one.
        if mine.is_some_and(|mine| {
            mine.text.chars().count() > 1 || mine.number.is_some() && is_one_number(cells)
        }) {
            return push(cells, 0);
        }
        let mut at = 0;
        while at < cells.len() {
            let len =
                1 + cells[at + 1..].iter().take(3).take_while(|&&byte| byte & 0xc0 == 0x80).count();
            push(&cells[at..at + len], at)?;
            at += len;
        }
        return Ok(());
    }
    let mut at = 0;
    while at < content.len() {
        let len = content[at..].iter().take_while(|&&byte| !is_separator(byte)).count();
        push(unquote(&content[at..at + len]), at)?;
        // Spaces run together, but each other separator ends a cell.
        let spaces = |at: usize| content[at..].iter().take_while(|&&byte| byte == b' ').count();
        at += len + spaces(at + len);
        if content.get(at).is_some_and(|&byte| is_separator(byte)) {
            at += 1 + spaces(at + 1);
        }
    }
    Ok(())
}

#[inline]
fn is_mine(cell: &[u8], mine: Option<&Mine>) -> Result<bool> {
    match (cell, mine) {
        (b"*" | b"#", None) => Ok(true),
        (b".", None) => Ok(false),
        ([b'!'..=b'~'], Some(mine)) if mine.text.len() == 1 => Ok(cell == mine.text.as_bytes()),
        _ => is_unusual_mine(cell, mine),
    }
}

fn is_unusual_mine(cell: &[u8], mine: Option<&Mine>) -> Result<bool> {
    let text = str::from_utf8(cell).ok().filter(|text| !text.contains(char::is_control));
    let cause = match (text, mine) {
        (Some(""), _) => "a cell is empty".to_owned(),
        _ if cell.contains(&b'\r') => CR_ALONE.to_owned(),
        (None, _) => format!("{} is not a cell, nor printable UTF-8", quote(cell)),
        (Some(text), Some(mine)) if mine.matches(text) => return Ok(true),
        (Some(text), Some(mine)) if !text.contains(&mine.text) || number(text).is_some() => {
            return Ok(false);
        }
        (Some(_), None) if !is_plain_row(cell) => {
            format!(
                "unknown cell {}; a mine is `*` or `#` and a safe cell is `.`, unless --mine names the mine",
                quote(cell)
            )
        }
        _ => format!(
            "{} is more than one cell; separate all the cells of a row, or none",
            quote(cell)
        ),
    };
    Err(Error::input(cause))
}
