//! The fast paths for a board in JSON. They run before the rest of its record is known, so what
//! they find waits here for the record's shape.

use std::sync::Arc;

use super::{pair, scanner::without_space};
use crate::{
    Coords,
    bitmap::{Bitmap, MAX_SIDE, Shape},
    input::{
        Collector,
        fast_paths::{FastPath, learned::Learned, short_cells::ShortCellReader},
        settings::{field_map::FieldMap, legend::Legend, vocabulary::Vocabularies},
    },
    kernel::{
        pack::{Alphabet, Cells as _},
        separated::{
            grammar::{self, Cells, Numbers},
            pairs::PairReader,
            styled::{Style, StyledReader},
        },
    },
    simd::{Backend, dispatch},
};

#[derive(Clone, Copy, Default)]
pub(super) enum Found {
    #[default]
    Nothing,
    Board,
    /// A flat list of cells, which takes so many bits.
    Flat(usize),
    Pairs(Pairs),
    /// A word for each pair, with the numbers in its first two bytes.
    PackedPairs,
    /// A list of strings, which the decoder has been given.
    Rows,
}

#[derive(Clone, Copy)]
pub(super) enum Pairs {
    Short,
    /// So many pairs, which have larger numbers or other spacing than the packed ones.
    Long(usize),
}

#[derive(Clone, Copy)]
pub(crate) struct Span {
    pub len: usize,
    pub may_span_lines: bool,
}

#[derive(Default)]
pub(super) struct ReadAhead {
    vocabularies: Arc<Vocabularies>,
    found: Found,
    /// The learned style, with the shape to expect and whether boards are flat lists.
    style: Learned<(Style, Shape, bool)>,
    styled: StyledReader,
    /// Set while lists of short pairs are worth trying.
    has_short_pairs: Learned<()>,
    short_pairs: PairReader,
    bits: Vec<u64>,
    numbers: Vec<u16>,
    short_cells: ShortCellReader,
}

impl ReadAhead {
    pub(super) fn new(vocabularies: Arc<Vocabularies>) -> ReadAhead {
        ReadAhead { vocabularies, ..ReadAhead::default() }
    }

    pub(super) fn fresh(&self) -> ReadAhead {
        ReadAhead::new(self.vocabularies.clone())
    }

    pub(super) fn take(&mut self) -> Found {
        std::mem::take(&mut self.found)
    }

    /// Reads the value that `json` begins with. A matrix goes to `board`.
    #[inline]
    pub(super) fn read(
        &mut self,
        json: &[u8],
        field_map: &FieldMap,
        legend: Option<&Legend>,
        out: &Collector<'_>,
        board: &mut Bitmap,
    ) -> Option<Span> {
        self.found = Found::Nothing;
        let backend = Some(out.rules.backend).filter(|_| !out.rules.general_parsers_only)?;
        if field_map.is_pairs {
            return self.read_pairs(backend, json, field_map.coords);
        }
        let (span, is_flat) = match legend {
            Some(legend) => {
                let (_, is_flat) = first_cell(json)?;
                if is_flat && field_map.shape.is_none() {
                    return None;
                }
                let len = self.short_cells.read_json(backend, legend, json, is_flat, board)?;
                (Span { len, may_span_lines: true }, is_flat)
            }
            None => self.read_layout(backend, json, field_map, board)?,
        };
        self.found_cells(is_flat, board);
        Some(span)
    }

    /// Also tells whether the value is a flat list, which is then one row of `board`.
    #[inline]
    fn read_layout(
        &mut self,
        backend: Backend,
        json: &[u8],
        field_map: &FieldMap,
        board: &mut Bitmap,
    ) -> Option<(Span, bool)> {
        let styled = self.style.try_with(|&(ref style, shape, is_flat)| {
            let len = self.styled.read(backend, style, shape, json, board)?;
            Some((Span { len, may_span_lines: style.spans_lines }, is_flat))
        });
        FastPath::Styled.took(styled.is_some().into());
        styled.or_else(|| self.read_any_style(backend, json, field_map, board))
    }

    fn read_any_style(
        &mut self,
        backend: Backend,
        json: &[u8],
        field_map: &FieldMap,
        board: &mut Bitmap,
    ) -> Option<(Span, bool)> {
        let (first, is_flat) = first_cell(json)?;
        if is_flat && field_map.shape.is_none() {
            let len =
                read_row_strings(backend, json, self.vocabularies.for_strings(first)?, board)?;
            FastPath::RowStrings.took(1);
            return Some((Span { len, may_span_lines: true }, false));
        }
        let vocabulary = *self.vocabularies.for_json(first)?;
        let (shape, len) = dispatch!(backend, simd => match is_flat {
            true => grammar::json(simd, json, true, Cells::new(vocabulary, &mut self.bits)),
            false => vocabulary.specialize(#[inline(always)] |vocabulary| {
                grammar::json(simd, json, false, Cells::new(vocabulary, &mut self.bits))
            }),
        })?;
        FastPath::Grammar.took(1);
        board.reset(shape.cols);
        board.append_rows(&self.bits, 0, shape.rows);
        self.style.offer(|| Some((Style::learn(&json[..len], shape, vocabulary)?, shape, is_flat)));
        Some((Span { len, may_span_lines: true }, is_flat))
    }

    fn read_pairs(&mut self, backend: Backend, json: &[u8], coords: Coords) -> Option<Span> {
        self.has_short_pairs.offer(|| Some(()));
        let read = |_: &()| self.short_pairs.read(backend, json, coords.is_swapped());
        if let Some(len) = self.has_short_pairs.try_with(read) {
            FastPath::ShortPairs.took(1);
            self.found = Found::Pairs(Pairs::Short);
            return Some(Span { len, may_span_lines: false });
        }
        let numbers = Numbers::new(&mut self.numbers);
        let (shape, len) = dispatch!(backend, simd => grammar::json(simd, json, false, numbers))?;
        self.found = Found::Pairs(Pairs::Long(Some(shape.rows).filter(|_| shape.cols == 2)?));
        FastPath::LongPairs.took(1);
        Some(Span { len, may_span_lines: true })
    }

    #[inline]
    pub(super) fn found_cells(&mut self, is_flat: bool, board: &Bitmap) {
        self.found = Found::Board;
        if is_flat {
            self.bits.clear();
            self.bits.extend(board.grid().words);
            self.found = Found::Flat(board.shape().cols);
        }
    }

    pub(super) fn found_rows(&mut self) {
        self.found = Found::Rows;
    }

    /// Notes that each row of `pairs` is one of the next record's.
    pub(super) fn found_packed_pairs(&mut self, pairs: &Bitmap) {
        self.found_cells(true, pairs);
        self.found = Found::PackedPairs;
    }

    /// What [`Found::Flat`] and [`Found::PackedPairs`] hold.
    pub(super) fn words(&self) -> &[u64] {
        &self.bits
    }

    /// Lays [`Found::Pairs`] on a blank board. Tells whether all were inside it and different.
    pub(super) fn lay(
        &mut self,
        pairs: Pairs,
        coords: Coords,
        backend: Backend,
        board: &mut Bitmap,
    ) -> bool {
        match pairs {
            Pairs::Short => self.short_pairs.lay(backend, coords.origin() as usize, board),
            Pairs::Long(count) => {
                pair::lay_all(&self.numbers.as_chunks().0[..count], coords, board)
            }
        }
    }
}

/// The text from the first item of a list on, or of its first list, and whether the list is flat.
fn first_cell(json: &[u8]) -> Option<(&[u8], bool)> {
    Some(match without_space(json.strip_prefix(b"[")?) {
        [b'[', row @ ..] => (without_space(row), false),
        cells => (cells, true),
    })
}

/// Reads a list of strings that are rows, and returns its length.
fn read_row_strings(
    backend: Backend,
    json: &[u8],
    alphabet: Alphabet,
    board: &mut Bitmap,
) -> Option<usize> {
    dispatch!(backend, simd => {
        let mut rest = without_space(&json[1..]);
        let cols = Some(alphabet.span(simd, &rest[1..])).filter(|cols| (1..=MAX_SIDE).contains(cols))?;
        board.reset(cols);
        while board.shape().rows < MAX_SIDE {
            let row = rest.strip_prefix(b"\"")?;
            alphabet.pack_row(simd, row, cols, board.spare(1)).then(|| board.keep(1))?;
            match without_space(row[cols..].strip_prefix(b"\"")?) {
                [b',', more @ ..] => rest = without_space(more),
                [b']', after @ ..] => return Some(json.len() - after.len()),
                _ => break,
            }
        }
        None
    })
}
