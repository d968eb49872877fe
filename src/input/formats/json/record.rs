//! Finds the wanted fields of one JSON record, in one pass and in any order.

use std::ops::Range;

use super::{frame::Frame, paths::Node};
use crate::{
    Error,
    batch::{fields::Value, value::on_one_line},
    input::{
        Collector,
        fast_paths::{FastPath, learned::Learned},
        records::{
            Decoder, path,
            scanner::{Fault, Item, Scanned, Scanner},
        },
        settings::field_map::{BOARD, Carry, FieldMap, GAME},
    },
};

pub(super) struct RecordReader {
    pub decoder: Decoder,
    /// The trees of wanted paths: one for a record that is an object, and one for a bare board.
    roots: [Node; 2],
    /// The range of each slot's value. It is empty if the value is missing.
    spans: Vec<Range<usize>>,
    frame: Learned<Frame>,
    /// The members of the last record that `*` stands for though the first record lacks them, each with a comma
    /// after it.
    others: Vec<u8>,
}

impl RecordReader {
    pub(super) fn new(decoder: Decoder) -> RecordReader {
        let paths = decoder.field_map.paths();
        let [mut object, mut bare] = <[Node; 2]>::default();
        let is_whole = decoder.field_map.carry == Carry::Record;
        for (slot, path) in paths.iter().enumerate() {
            if let Some(path) = path {
                object.insert(path, slot);
            }
        }
        bare.slots.push(BOARD);
        if is_whole {
            object.slots.push(paths.len());
            bare.slots.push(paths.len());
        }
        let spans = vec![0..0; paths.len() + usize::from(is_whole)];
        RecordReader {
            decoder,
            roots: [object, bare],
            spans,
            frame: Learned::default(),
            others: Vec::new(),
        }
    }

    /// Moves past a record. The outer error is one of syntax, and the inner one is the record's.
    #[inline]
    pub(super) fn read(
        &mut self,
        scanner: &mut Scanner<'_>,
        last: bool,
        out: &mut Collector<'_>,
    ) -> Scanned<Scanned<()>> {
        let is_bare = self.is_bare(scanner.peek());
        let RecordReader { decoder, roots, spans, others, .. } = self;
        let start = scanner.at;
        let text = scanner.text;
        spans.fill(0..0);
        decoder.forget();
        let ends_in_string = walk(&roots[usize::from(is_bare)], scanner, spans, decoder, out)?;
        if !last && scanner.rest().is_empty() && text[scanner.at - 1].is_ascii_digit() {
            return Err(Fault {
                error: Error::input("the number may go on"),
                at: start,
                is_cut: true,
            });
        }
        if decoder.field_map.wants_names()
            && (ends_in_string || !spans[BOARD].is_empty())
            && let Err(error) = find_others(Scanner { text, at: start }, &decoder.field_map, others)
        {
            return Ok(Err(Fault::new(error, start)));
        }
        let mut rests = Vec::new();
        if ends_in_string {
            for (slot, path) in decoder.field_map.paths().into_iter().enumerate() {
                if let (Some(path), true) = (path, spans[slot].is_empty()) {
                    rests.push((slot, path.to_owned()));
                    spans[slot] = start..scanner.at;
                }
            }
        }
        if let Some(path) = decoder.field_map.game.as_ref().filter(|_| spans[GAME].is_empty())
            && path::follow(Value::Json(&text[start..scanner.at]), path, true).is_some()
        {
            rests.push((GAME, path.clone()));
            spans[GAME] = start..scanner.at;
        }
        let Err((slot, fault)) = push(decoder, &rests, text, spans, others, out) else {
            return Ok(Ok(()));
        };
        Ok(Err(match decoder.field_map.paths().get(slot) {
            Some(Some(path)) if spans[slot].is_empty() => {
                let nearest = nearest(Scanner { text, at: start }, path);
                Fault::new(decoder.field_map.missing(slot, "field", nearest.keys()), start)
            }
            _ if is_bare => Fault::new(fault.error, start + fault.at),
            _ => Fault::new(
                decoder.in_field(slot, fault.error),
                spans.get(slot).map_or(0, |span| span.start).max(start) + fault.at,
            ),
        }))
    }

    /// Whether a record that begins with this byte is nothing but its board.
    fn is_bare(&self, first: Option<u8>) -> bool {
        first != Some(b'{') && self.decoder.field_map.field.is_none()
    }

    /// Moves past the records that are like the one just read, which began at `start`. Returns how
    /// many they are, and the line feeds in them.
    #[inline]
    pub(super) fn read_like(
        &mut self,
        scanner: &mut Scanner<'_>,
        start: usize,
        is_in_array: bool,
        out: &mut Collector<'_>,
    ) -> (usize, u64) {
        // Records with a move must each be given their line, and a frame has no place for other fields.
        if out.rules.general_parsers_only
            || self.decoder.field_map.chosen.is_some()
            || !self.others.is_empty()
        {
            return (0, 0);
        }
        let text = scanner.text;
        let root = &self.roots[usize::from(self.is_bare(text.get(start).copied()))];
        self.frame.offer(|| Frame::learn(root, Scanner { text, at: start }, is_in_array));
        let RecordReader { decoder, spans, frame, .. } = self;
        let (mut records, mut lines) = (0, 0);
        spans.fill(0..0);
        // A record with a fault is left as it is, to be read again for the message.
        while out.takes_more()
            && let Some((end, more_lines)) = frame.try_with(|frame| {
                let found = frame.find(text, scanner.at, spans, decoder, out)?;
                push(decoder, &[], text, spans, &[], out).ok().map(|()| found)
            })
        {
            (scanner.at, records, lines) = (end, records + 1, lines + more_lines);
        }
        FastPath::Frame.took(records);
        (records, lines)
    }
}

#[inline(always)]
fn push(
    decoder: &mut Decoder,
    rests: &[(usize, String)],
    text: &[u8],
    spans: &[Range<usize>],
    others: &[u8],
    out: &mut Collector<'_>,
) -> Result<(), (usize, Fault)> {
    let value = |slot: usize| match spans.get(slot) {
        None => Value::Json(others),
        Some(span) if span.is_empty() => Value::Missing,
        Some(span) => Value::Json(&text[span.clone()]),
    };
    decoder.push_following(rests, spans.len() + usize::from(!others.is_empty()), value, out)
}

/// Shows the keys of a well-formed record to the field map, and copies the members that it doesn't know.
fn find_others(
    mut record: Scanner<'_>,
    field_map: &FieldMap,
    others: &mut Vec<u8>,
) -> crate::Result<()> {
    others.clear();
    let (mut items, mut keys) = (record.items(), Vec::new());
    while let Some(items) = &mut items
        && let Ok(Some(Item::Key(key))) = record.next(items)
        && let Ok(value) = record.value()
    {
        let key = String::from_utf8_lossy(&key).into_owned();
        if field_map.carried.is_other(&key, true)? {
            others.extend(
                [
                    serde_json::Value::from(&*key).to_string().as_bytes(),
                    b":",
                    &on_one_line(value),
                    b",",
                ]
                .concat(),
            );
        } else {
            keys.push(key);
        }
    }
    field_map.admit(keys)
}

/// Returns whether some path met a string before its end.
fn walk(
    node: &Node,
    scanner: &mut Scanner<'_>,
    spans: &mut [Range<usize>],
    decoder: &mut Decoder,
    out: &Collector<'_>,
) -> Scanned<bool> {
    let mut ends_in_string = !node.children.is_empty() && scanner.peek() == Some(b'"');
    let items = scanner.items().filter(|_| !node.children.is_empty());
    let start = scanner.at;
    let ahead =
        node.slots.contains(&BOARD).then(|| decoder.read_ahead(scanner.rest(), out)).flatten();
    match (items, ahead) {
        (Some(mut items), _) => {
            while let Some(item) = scanner.next(&mut items)? {
                match node.find(&item) {
                    Some(child) => ends_in_string |= walk(child, scanner, spans, decoder, out)?,
                    None => _ = scanner.skip()?,
                }
            }
        }
        (None, Some(span)) => scanner.at += span.len,
        (None, None) => _ = scanner.skip()?,
    }
    node.slots.iter().for_each(|&slot| spans[slot] = start..scanner.at);
    Ok(ends_in_string)
}

/// The deepest value on the way to a path that a record lacks.
fn nearest<'t>(mut value: Scanner<'t>, path: &str) -> Scanner<'t> {
    for name in path.split('.') {
        let mut inner = value.clone();
        let Some(mut items) = inner.items() else { break };
        loop {
            match inner.next(&mut items) {
                Ok(Some(item)) if item.is(name) => break,
                Ok(Some(_)) if inner.skip().is_ok() => {}
                _ => return value,
            }
        }
        value = inner;
    }
    value
}
