//! The text of a record with its values cut out.
//!
//! A program that writes many records gives them the same keys, in the same order and with the same
//! spacing. So once one has been read key by key, the next needs only its values read. What stands
//! between them is compared as plain bytes:
//!
//! ```text
//! ⏎{"id": ▢, "meta": {"level": ▢}, "board": ▢}
//! ```
//!
//! A frame begins where the record before it ends, so it takes in the line feed or the comma too.

use std::ops::Range;

use super::paths::Node;
use crate::{
    input::{
        Collector,
        records::{Decoder, scanner::Scanner},
        settings::field_map::BOARD,
    },
    text::count_lines,
};

pub(super) struct Frame {
    holes: Vec<Hole>,
    end: Box<[u8]>,
    /// The length of the text between two records.
    lead: usize,
    /// The slots that take the whole record.
    whole_slots: Vec<usize>,
    /// The line feeds outside the values.
    lines: u64,
    /// Whether the record is nothing but its board.
    is_bare: bool,
}

struct Hole {
    before: Box<[u8]>,
    slots: Vec<usize>,
    is_board: bool,
}

impl Frame {
    /// Learns a frame from the valid record that `scanner` is at, and from the text that follows it.
    pub(super) fn learn(root: &Node, mut scanner: Scanner<'_>, is_in_array: bool) -> Option<Frame> {
        let (text, start, is_bare) = (scanner.text, scanner.at, root.children.is_empty());
        // Whether any other array is a record or holds some depends on its values.
        if scanner.peek()? != if is_bare { b'[' } else { b'{' } {
            return None;
        }
        let mut values = Vec::new();
        list_values(root, &mut scanner, &mut values)?;
        let end = scanner.at;
        if is_in_array {
            scanner.peek().filter(|&byte| byte == b',')?;
            scanner.at += 1;
        }
        scanner.peek()?;

        let (lead, mut from, mut holes) = (&text[end..scanner.at], start, Vec::<Hole>::new());
        for (value, slots) in values {
            let before = [if holes.is_empty() { lead } else { &[] }, &text[from..value.start]];
            let is_board = slots.contains(&BOARD);
            holes.push(Hole { before: before.concat().into(), slots: slots.to_vec(), is_board });
            from = value.end;
        }
        let end = &text[from..end];
        Some(Frame {
            lines: holes.iter().map(|hole| &*hole.before).chain([end]).map(count_lines).sum(),
            holes: Some(holes).filter(|holes| !holes.is_empty())?,
            end: end.into(),
            lead: lead.len(),
            whole_slots: if is_bare { Vec::new() } else { root.slots.clone() },
            is_bare,
        })
    }

    /// Finds each slot's value in the record that follows `start`, if that fits. Returns its end,
    /// and the line feeds up to there. The spans of other slots stay as they are.
    #[inline(always)]
    pub(super) fn find(
        &self,
        text: &[u8],
        start: usize,
        spans: &mut [Range<usize>],
        decoder: &mut Decoder,
        out: &Collector<'_>,
    ) -> Option<(usize, u64)> {
        let (mut rest, mut lines) = (&text[start..], self.lines);
        for hole in &self.holes {
            rest = rest.strip_prefix(&*hole.before)?;
            let ahead = if hole.is_board { decoder.read_ahead(rest, out) } else { None };
            let (len, may_span_lines) = match ahead {
                Some(span) => (span.len, span.may_span_lines),
                None if self.is_bare => return None,
                None => value_len(rest)?,
            };
            lines += if may_span_lines { count_lines(&rest[..len]) } else { 0 };
            let at = text.len() - rest.len();
            hole.slots.iter().for_each(|&slot| spans[slot] = at..at + len);
            rest = &rest[len..];
        }
        let end = text.len() - rest.strip_prefix(&*self.end)?.len();
        self.whole_slots.iter().for_each(|&slot| spans[slot] = start + self.lead..end);
        Some((end, lines))
    }
}

/// Moves past a value, and lists the parts of it that are no keys or brackets, with their slots.
fn list_values<'n>(
    node: &'n Node,
    scanner: &mut Scanner<'_>,
    values: &mut Vec<(Range<usize>, &'n [usize])>,
) -> Option<()> {
    if node.children.is_empty() {
        values.push((scanner.skip().ok()?, &node.slots));
        return Some(());
    }
    // The fast path never parses the inside of a hole, so no wanted field may lie there.
    let mut items = scanner.items()?;
    while let Some(item) = scanner.next(&mut items).ok()? {
        match node.find(&item) {
            Some(child) if !child.children.is_empty() && !child.slots.is_empty() => return None,
            Some(child) => list_values(child, scanner, values)?,
            None => values.push((scanner.skip().ok()?, &[])),
        }
    }
    Some(())
}

/// The length of the value that `json` begins with, and whether a line may end in it.
#[inline(always)]
fn value_len(json: &[u8]) -> Option<(usize, bool)> {
    let value = Scanner::new(json).skip().ok().filter(|value| value.start == 0)?;
    Some((value.end, matches!(json[0], b'[' | b'{')))
}
