//! Tells text whose cells are `0` and `1`, in which a row can look like a header.

use super::{
    State, Style, TextParser,
    line::{self, Notation, Sizes, fields, significant_lines},
};
use crate::{
    chunk::Chunk,
    input::{Collector, Rules, parse::parser::Parser},
    text::number,
};

fn is_bit(field: &[u8]) -> bool {
    number(field).is_some_and(|value| value == 0.0 || value == 1.0)
}

pub(in crate::input) fn is_row(content: &[u8]) -> bool {
    fields(content).all(is_bit)
        || fields(content).nth(1).is_none()
            && fields(content).flatten().all(|byte| b"01".contains(byte))
}

/// Whether the first row after the titles and headers is made of 0 and 1, rather than of the usual cells.
pub(super) fn are_the_cells(head: &[u8]) -> bool {
    let lines = || significant_lines(head).skip_while(|content| line::is_title(content));
    match lines().enumerate().find(|(_, content)| Sizes::parse(content).is_none()) {
        Some((place, content)) => is_row(content) || place > 2 && !line::is_plain_row(content),
        None => lines().skip(1).any(is_row),
    }
}

/// Whether a head is rows of bits so far, of which the first could be a header.
pub(in crate::input) fn is_ambiguous(head: &[u8]) -> bool {
    significant_lines(head).next().and_then(Sizes::parse).is_some()
        && significant_lines(head).all(is_row)
}

/// Whether a head is bare grids of bits.
pub(super) fn are_grids(head: &[u8]) -> bool {
    let mut lines = significant_lines(head);
    let Some(first) = lines.next().filter(|first| is_row(first)) else { return false };
    if Sizes::parse(first).is_none() {
        return true;
    }
    let width = |content: &[u8]| (fields(content).count(), fields(content).next().map(<[u8]>::len));
    lines.next().is_some_and(|second| is_row(second) && width(second) == width(first))
        && !lines.next().is_some_and(line::is_plain_row)
        && !is_valid_with_headers(head)
}

fn is_valid_with_headers(head: &[u8]) -> bool {
    let is_whole = !line::may_be_cut(head);
    let end =
        if is_whole { head.len() } else { memchr::memrchr(b'\n', head).map_or(0, |at| at + 1) };
    let mut chunk = Chunk::default();
    let rules = Rules { strict: true, ..Rules::default() };
    let out = &mut Collector::new(&mut chunk, &"".into(), rules);
    let mut parser = TextParser::new(Notation::Bits, None::<Style>, State::Start);
    parser.parse(&head[..end], is_whole, out).is_ok()
        && (is_whole || parser.cases > 0 || parser.rows_read() > 0)
}
