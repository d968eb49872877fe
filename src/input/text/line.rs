//! What a line of text can be: blank, a title, a header or a row of cells.
//!
//! This is the general parser, a byte at a time. It defines what is valid; the fast paths only
//! accept a part of that.

use std::sync::Arc;

use crate::{
    Error, Result,
    bitmap::{
        MAX_SIDE, RowBuilder,
        codes::{CLOSED, CODE_BITS, MINE},
        side_too_long,
    },
    error::{owned_text, quote},
    input::{
        Mine,
        bytes::open::HEAD,
        settings::{hints, legend::Legend, vocabulary},
    },
    kernel::{pack::Alphabet, separated::Vocabulary},
    text::number,
    text::{characters, lines},
};

pub(in crate::input) const CR_ALONE: &str =
    "a line ends in CR alone; save the file with LF or CRLF";

/// Which cells are mines.
#[derive(Debug, Clone)]
pub(in crate::input) enum Notation {
    /// `*` or `#`, and `.`.
    Marks,
    /// `1` and `0`.
    Bits,
    Symbols(Mine),
    /// The cells are those of a position, which this legend names.
    Position(Arc<Legend>),
}

impl Notation {
    pub(in crate::input) fn mine(&self) -> Option<&Mine> {
        if let Notation::Symbols(mine) = self { Some(mine) } else { None }
    }

    pub(super) fn cell_bits(&self) -> usize {
        if let Notation::Position(_) = self { CODE_BITS } else { 1 }
    }

    /// The content of a line. It is empty if the line only separates two boards.
    #[inline]
    pub(in crate::input) fn content<'l>(&self, line: &'l [u8]) -> &'l [u8] {
        match self {
            Notation::Position(_) if is_field_line(trim(line).0) => &[],
            _ if self.has_space() => without_ending(line),
            Notation::Position(legend) if legend.has_empty() => trim_spaces(without_ending(line)),
            _ => trim(line).0,
        }
    }

    /// Whether a space is a cell, and so never separates or pads.
    #[inline]
    pub(super) fn has_space(&self) -> bool {
        match self {
            Notation::Position(legend) => legend.has_space(),
            Notation::Symbols(mine) => mine.has_space(),
            Notation::Marks | Notation::Bits => false,
        }
    }

    pub(super) fn names_all_cells(&self) -> bool {
        matches!(self, Notation::Position(_)) || self.mine().is_some_and(Mine::names_all_cells)
    }

    /// Whether a cell is certainly a mine, and whether it is possibly one.
    fn mine_bounds(&self, cell: &[u8]) -> (bool, bool) {
        match self {
            Notation::Symbols(mine) => (mine.matches(cell), mine.matches(cell)),
            Notation::Position(legend) => {
                let code = legend.look_up(cell);
                (code == MINE, code == MINE || code == CLOSED)
            }
            _ => (false, false),
        }
    }

    /// Whether a cell is one of the symbols for a mine or a closed cell that the user gave.
    pub(super) fn is_symbol(&self, cell: &[u8]) -> bool {
        self.mine_bounds(cell).1
    }

    /// Whether each cell of a grid's first row is a symbol, or could count the mines around it.
    pub(super) fn numbers_fit(&self, first_rows: [&[&[u8]]; 2]) -> bool {
        first_rows[0].iter().enumerate().all(|(col, cell)| {
            let near = first_rows
                .iter()
                .flat_map(|row| row.iter().take(col + 2).skip(col.saturating_sub(1)));
            let (least, most) = near
                .map(|cell| self.mine_bounds(cell))
                .fold((0, 0), |sums, (is, may)| (sums.0 + u64::from(is), sums.1 + u64::from(may)));
            self.is_symbol(cell) || size(cell).is_some_and(|shown| (least..=most).contains(&shown))
        })
    }

    /// Whether a row may be nothing but digits.
    pub(super) fn has_digits(&self) -> bool {
        self.names_all_cells() || self.has_numeric_mine()
    }

    pub(super) fn has_numeric_mine(&self) -> bool {
        matches!(self, Notation::Bits) || self.mine().is_some_and(Mine::has_number)
    }

    /// For the fast path of separated cells, by how `head` spells them.
    pub(super) fn vocabulary(&self, head: &[u8]) -> Option<Vocabulary> {
        let suffix = if memchr::memmem::find(head, b".0").is_some() { ".0" } else { "" };
        if matches!(self, Notation::Position(_)) || self.has_space() {
            None
        } else if self.has_numeric_mine() {
            vocabulary::numbers(self.mine(), suffix)
        } else {
            vocabulary::marks(self.mine(), head)
        }
    }

    pub(super) fn alphabet(&self) -> Option<Alphabet> {
        match self {
            Notation::Bits => Some(Alphabet::DIGITS),
            Notation::Position(_) => None,
            _ => Mine::alphabet(self.mine()),
        }
    }
}

/// What may follow the content of a line: blanks, and a spreadsheet's empty cells.
#[inline(always)]
pub(in crate::input) fn is_padding(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b',' | b';' | b'\r')
}

/// The comparisons are written out because, unlike a `match`, they compile without a branch.
pub(super) fn is_separator(byte: u8) -> bool {
    (byte == b' ') | (byte == b'\t') | (byte == b',') | (byte == b';')
}

/// With no early exit, the compiler makes this a loop over vectors.
pub(super) fn has_separator(content: &[u8]) -> bool {
    content.iter().fold(false, |any, &byte| any | is_separator(byte))
}

/// The separators of a spreadsheet. Unlike spaces, two in a row have an empty cell between them.
fn is_delimiter(byte: &u8) -> bool {
    b",;\t".contains(byte)
}

pub(super) fn has_delimiter(content: &[u8]) -> bool {
    content.iter().any(is_delimiter)
}

/// Whether a head may be less than its whole input. One that began with a byte order mark is a few
/// bytes short.
pub(super) fn may_be_cut(head: &[u8]) -> bool {
    head.len() >= HEAD - 3
}

fn trim_spaces(text: &[u8]) -> &[u8] {
    let start = text.iter().take_while(|&&byte| byte == b' ').count();
    &text[start..text.iter().rposition(|&byte| byte != b' ').map_or(start, |last| last + 1)]
}

pub(in crate::input) fn trim(line: &[u8]) -> (&[u8], usize) {
    let end = line
        .iter()
        .rposition(|&byte| !is_padding(byte) && byte != b'\n')
        .map_or(0, |last| last + 1);
    // Joined files have a byte order mark in the middle.
    let content = line[..end].strip_prefix(b"\xef\xbb\xbf").unwrap_or(&line[..end]);
    let indent = content.iter().take_while(|&&byte| byte == b' ' || byte == b'\t').count();
    (&content[indent..], end - content.len() + indent)
}

pub(super) fn without_ending(line: &[u8]) -> &[u8] {
    let line = line.strip_prefix(b"\xef\xbb\xbf").unwrap_or(line);
    let line = line.strip_suffix(b"\n").unwrap_or(line);
    line.strip_suffix(b"\r").unwrap_or(line)
}

/// `Field #1:`, as `counts` writes it above each grid.
fn is_field_line(content: &[u8]) -> bool {
    content.strip_prefix(b"Field #").and_then(|rest| size(rest.strip_suffix(b":")?)).is_some()
}

pub(super) fn unquote(field: &[u8]) -> &[u8] {
    match field {
        [b'"', inner @ .., b'"'] => inner,
        _ => field,
    }
}

/// The fields between a line's separators, without their quotes.
pub(in crate::input) fn fields(content: &[u8]) -> impl Iterator<Item = &[u8]> {
    content.split(|&byte| is_separator(byte)).filter(|field| !field.is_empty()).map(unquote)
}

pub(super) fn cells(content: &[u8]) -> Vec<&[u8]> {
    match fields(content).nth(1) {
        Some(_) => fields(content).collect(),
        None => characters(content).collect(),
    }
}

pub(crate) fn significant_lines(head: &[u8]) -> impl Iterator<Item = &[u8]> {
    lines(head).map(|line| trim(line).0).filter(|content| !content.is_empty())
}

pub(in crate::input) fn is_title(content: &[u8]) -> bool {
    !unquote(content).first().is_some_and(u8::is_ascii_digit)
        && (content.iter().any(u8::is_ascii_alphabetic)
            || !content.is_ascii() && owned_text(content).contains(char::is_alphabetic))
}

/// Parses digits as a size. A number that overflows counts as the largest size, so that the error can say so.
pub(in crate::input) fn size(digits: &[u8]) -> Option<u64> {
    let digit = |n: u64, &d: &u8| {
        d.is_ascii_digit().then(|| n.saturating_mul(10).saturating_add((d - b'0').into()))
    };
    digits.iter().try_fold(0, digit).filter(|_| !digits.is_empty())
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::input) enum Sizes {
    One(u64),
    Two(u64, u64),
}

impl Sizes {
    pub(in crate::input) fn parse(content: &[u8]) -> Option<Sizes> {
        // This quick test avoids splitting a wide row into fields.
        content
            .first()
            .filter(|&&byte| byte.is_ascii_digit() || byte == b'"' || is_separator(byte))?;

        let mut fields = fields(content);
        let first = size(fields.next()?)?;
        match fields.next() {
            None => Some(Sizes::One(first)),
            Some(second) => {
                Some(Sizes::Two(first, size(second)?)).filter(|_| fields.next().is_none())
            }
        }
    }
}

pub(super) fn three_numbers(content: &[u8]) -> Option<[u64; 3]> {
    let mut fields = fields(content);
    let numbers = [size(fields.next()?)?, size(fields.next()?)?, size(fields.next()?)?];
    fields.next().is_none().then_some(numbers)
}

/// Whether a line begins as a row of digits may, but a size hardly does.
pub(in crate::input) fn is_zero_padded(content: &[u8]) -> bool {
    matches!(content, [b'0', b'0'..=b'9', ..])
}

/// Whether a line has nothing but the usual cells and separators.
pub(in crate::input) fn is_plain_row(content: &[u8]) -> bool {
    let is_cell = |byte: &u8| b"*#.".contains(byte);
    content.iter().any(is_cell)
        && content.iter().all(|byte| is_cell(byte) || is_separator(*byte) || *byte == b'"')
}

/// Whether a row with no separators is `-1` or `1.0`, which no row of single digits would be.
fn is_one_number(cells: &[u8]) -> bool {
    let is_spelled_out = matches!(cells, [b'-', ..] | [b'0'..=b'9', b'.', b'0', ..]);
    is_spelled_out && number(cells).is_some()
}

pub(super) fn width(line: &[u8], notation: &Notation) -> Option<u64> {
    let mut row = RowBuilder::default();
    read_row(line, notation, &mut row).ok().map(|()| row.cells() as u64)
}

/// Reads the cells of a line into `row`. An error's column counts from the start of the line.
pub(in crate::input) fn read_row(
    line: &[u8],
    notation: &Notation,
    row: &mut RowBuilder,
) -> Result<()> {
    if let Notation::Position(legend) = notation {
        return read_position_row(line, legend, row);
    }
    let has_space = notation.has_space();
    let (content, indent) = if has_space { (without_ending(line), 0) } else { trim(line) };
    let mut push = |cell: &[u8], at: usize| {
        let is_mine =
            is_mine(cell, notation, content).map_err(|error| error.at_column(indent + at + 1))?;
        row.push(is_mine);
        if row.len() > MAX_SIDE { Err(side_too_long()) } else { Ok(()) }
    };
    if has_space && has_delimiter(content) {
        return for_each_delimited(content, |field, at| push(unquote(field), at));
    }
    if has_space || !has_separator(content) {
        let cells = unquote(content);
        // A symbol of several characters can only stand in a row of separated cells: here, of one.
        if notation.mine().and_then(Mine::long_symbol).is_some()
            || notation.has_digits() && is_one_number(cells)
        {
            return push(cells, 0);
        }
        return characters(cells)
            .try_fold(0, |at, cell| push(cell, at).map(|()| at + cell.len()))
            .map(drop);
    }
    for_each_separated(content, push)
}

pub(in crate::input) fn read_position_row(
    line: &[u8],
    legend: &Legend,
    row: &mut RowBuilder,
) -> Result<()> {
    let whole = without_ending(line);
    let is_delimited =
        || has_delimiter(whole) || unquote(trim_spaces(whole)).is_empty() && !legend.has_space();
    if legend.has_empty() && is_delimited() {
        return read_delimited(whole, legend, row);
    }
    let (content, indent) = if legend.has_space() { (whole, 0) } else { trim(line) };
    let in_line = |at: usize, error: Error| error.at_column(indent + at + 1);
    if !legend.has_space() && has_separator(content) {
        return for_each_separated(content, |cell, at| {
            legend.push(cell, row).map_err(|error| in_line(at, error))
        });
    }
    let Err((at, error)) = legend.push_characters(unquote(content), row) else { return Ok(()) };
    row.clear();
    if legend.has_space() && has_delimiter(content) {
        read_delimited(content, legend, row)
    } else {
        // A row of one cell has no separator, however long its symbol is.
        legend.push(unquote(content), row).map_err(|_| in_line(at, error))
    }
}

fn read_delimited(line: &[u8], legend: &Legend, row: &mut RowBuilder) -> Result<()> {
    for_each_delimited(line, |field, at| {
        let cell = if legend.has_space() { field } else { trim_spaces(field) };
        legend.push(unquote(cell), row).map_err(|error| error.at_column(at + 1))
    })
}

/// Splits a row in which every delimiter parts two cells, though either may be blank.
fn for_each_delimited(line: &[u8], mut push: impl FnMut(&[u8], usize) -> Result<()>) -> Result<()> {
    let mut fields = line.split(is_delimiter);
    fields.try_fold(0, |at, field| push(field, at).map(|()| at + field.len() + 1)).map(drop)
}

#[inline]
fn for_each_separated(
    content: &[u8],
    mut push: impl FnMut(&[u8], usize) -> Result<()>,
) -> Result<()> {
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
fn is_mine(cell: &[u8], notation: &Notation, row: &[u8]) -> Result<bool> {
    match (cell, notation) {
        (b"*" | b"#", Notation::Marks) | (b"1", Notation::Bits) => Ok(true),
        (b".", Notation::Marks) | (b"0", Notation::Bits) => Ok(false),
        ([b'!'..=b'~'], Notation::Symbols(mine)) => mine.read(cell),
        _ => is_unusual_mine(cell, notation, row),
    }
}

fn is_unusual_mine(cell: &[u8], notation: &Notation, row: &[u8]) -> Result<bool> {
    let is_printable =
        || String::from_utf8(cell.to_vec()).is_ok_and(|text| !text.contains(char::is_control));
    let cause = match (notation, number(cell)) {
        _ if cell.is_empty() => "a cell is empty".to_owned(),
        _ if cell.contains(&b'\r') => CR_ALONE.to_owned(),
        (Notation::Bits, Some(bit @ (0.0 | 1.0))) if cell.contains(&b'.') => return Ok(bit == 1.0),
        (Notation::Symbols(mine), _) if mine.names_all_cells() => return mine.read(cell),
        (Notation::Symbols(mine), Some(value)) => return Ok(mine.matches_number(value)),
        _ if !is_printable() => format!("{} is not a cell, nor printable UTF-8", quote(cell)),
        (Notation::Symbols(mine), _) if mine.matches(cell) => return Ok(true),
        (Notation::Symbols(mine), _) if !mine.occurs_in(cell) => return Ok(false),
        (Notation::Bits | Notation::Marks, _)
            if hints::is_closed(cell) || row.contains(&b'?') && number(cell).is_some() =>
        {
            let closed = if hints::is_closed(cell) { cell } else { b"?" };
            format!("unknown cell {}; {}", quote(closed), hints::CLOSED_CELL)
        }
        (Notation::Bits, _) | (Notation::Marks, Some(_))
            if !is_plain_row(row) && !row.contains(&b'*') =>
        {
            format!(
                "unknown cell {}; {} and «input-format»",
                quote(cell),
                hints::ask_for_mine(cell, fields(row).count())
            )
        }
        (Notation::Bits, _) => format!("unknown cell {} in a file of `0` and `1`", quote(cell)),
        (Notation::Marks, _) if !is_plain_row(cell) => format!(
            "unknown cell {}; a mine is `*` or `#` and a safe cell is `.`, unless «mine» names the mine",
            quote(cell)
        ),
        _ => format!(
            "{} is more than one cell; separate all the cells of a row, or none",
            quote(cell)
        ),
    };
    Err(Error::input(cause))
}
