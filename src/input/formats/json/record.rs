//! Finds the wanted fields of one JSON record, in one pass and in any order.

use std::ops::Range;

use crate::{
    Error,
    board::fields::Value,
    input::{
        Collector,
        records::{
            Decoder,
            layout::{BOARD, CARRIED, Carry},
            scanner::{Fault, Scanned, Scanner},
        },
    },
    simd::Level,
};

/// The wanted paths as a tree.
#[derive(Debug, Default)]
struct Node {
    slots: Vec<usize>,
    children: Vec<(String, Node)>,
}

impl Node {
    fn insert(&mut self, path: &str, slot: usize) {
        // A key may have dots of its own, as flattened tables do.
        self.child(path).slots.push(slot);
        if let Some((key, rest)) = path.split_once('.') {
            self.child(key).insert(rest, slot);
        }
    }

    fn child(&mut self, key: &str) -> &mut Node {
        let place =
            self.children.iter().position(|(known, _)| known == key).unwrap_or(self.children.len());
        self.children
            .resize_with(self.children.len().max(place + 1), || (key.to_owned(), Node::default()));
        &mut self.children[place].1
    }
}

pub(super) struct RecordReader {
    pub decoder: Decoder,
    /// For an object, and for a record that is nothing but its board.
    roots: [Node; 2],
    /// Where each slot's value is. Empty if it is missing.
    spans: Vec<Range<usize>>,
}

impl RecordReader {
    pub(super) fn new(decoder: Decoder) -> RecordReader {
        let paths = decoder.layout.paths();
        let [mut object, mut bare] = <[Node; 2]>::default();
        let is_whole = decoder.layout.carry == Carry::Record;
        for (slot, path) in paths.iter().enumerate() {
            if let Some(path) = path {
                object.insert(path, slot);
            }
        }
        bare.slots.push(BOARD);
        if is_whole {
            object.slots.push(CARRIED);
            bare.slots.push(CARRIED);
        }
        let spans = vec![0..0; paths.len() + usize::from(is_whole)];
        RecordReader { decoder, roots: [object, bare], spans }
    }

    /// Moves past a record. The outer error is one of syntax, and the inner one is the record's.
    #[inline]
    pub(super) fn read(
        &mut self,
        scanner: &mut Scanner<'_>,
        last: bool,
        out: &mut Collector<'_>,
    ) -> Scanned<Scanned<()>> {
        let is_bare = scanner.peek() != Some(b'{') && self.decoder.layout.field.is_none();
        let RecordReader { decoder, roots, spans } = self;
        let start = scanner.at;
        let text = scanner.text;
        spans.fill(0..0);
        decoder.forget();
        walk(&roots[usize::from(is_bare)], scanner, spans, decoder, out.rules.level)?;
        if !last && scanner.rest().is_empty() && text[scanner.at - 1].is_ascii_digit() {
            return Err(Fault {
                error: Error::input("the number may go on"),
                at: start,
                is_cut: true,
            });
        }
        let value = |slot: usize| {
            if spans[slot].is_empty() {
                Value::Missing
            } else {
                Value::Json(&text[spans[slot].clone()])
            }
        };
        let Err((slot, fault)) = decoder.push(spans.len(), value, out) else { return Ok(Ok(())) };
        Ok(Err(match decoder.layout.paths().get(slot) {
            Some(Some(path)) if spans[slot].is_empty() => {
                let nearest = nearest(Scanner { text, at: start }, path);
                Fault::new(decoder.layout.missing(slot, "field", nearest.keys()), start)
            }
            _ if is_bare => Fault::new(fault.error, start + fault.at),
            _ => Fault::new(
                decoder.in_field(slot, fault.error),
                spans[slot].start.max(start) + fault.at,
            ),
        }))
    }
}

fn walk(
    node: &Node,
    scanner: &mut Scanner<'_>,
    spans: &mut [Range<usize>],
    decoder: &mut Decoder,
    level: Level,
) -> Scanned<()> {
    let items = scanner.items().filter(|_| !node.children.is_empty());
    let start = scanner.at;
    let ahead =
        node.slots.contains(&BOARD).then(|| decoder.read_ahead(scanner.rest(), level)).flatten();
    match (items, ahead) {
        (Some(mut items), _) => {
            while let Some(item) = scanner.next(&mut items)? {
                match node.children.iter().find(|(key, _)| item.is(key)) {
                    Some((_, child)) => walk(child, scanner, spans, decoder, level)?,
                    None => _ = scanner.skip()?,
                }
            }
        }
        (None, Some(len)) => scanner.at += len,
        (None, None) => _ = scanner.skip()?,
    }
    node.slots.iter().for_each(|&slot| spans[slot] = start..scanner.at);
    Ok(())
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
