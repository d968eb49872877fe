//! The fast paths for a board in JSON. They run before the rest of its record is known, so what
//! they find waits here for the record's shape.

use std::sync::Arc;

use super::{pair, scanner::Scanner};
use crate::{
    bitmap::{Bitmap, Shape},
    input::{
        Collector,
        fast_paths::FastPath,
        layout::{Coords, Layout},
        learned::Learned,
        vocabulary::Vocabularies,
    },
    kernel::separated::{
        grammar::{self, Cells, Numbers},
        pairs::PairReader,
        styled::{Style, StyledReader},
    },
    simd::{Backend, dispatch},
};

/// What has been read of the next record's board.
#[derive(Clone, Copy, Default)]
pub(super) enum Found {
    #[default]
    Nothing,
    Board,
    /// A list of so many cells.
    Flat(usize),
    Pairs(Pairs),
}

#[derive(Clone, Copy)]
pub(super) enum Pairs {
    Short,
    /// So many, with greater numbers or other spacing.
    Long(usize),
}

/// The text that a fast path has read.
#[derive(Clone, Copy)]
pub(crate) struct Span {
    pub len: usize,
    pub may_span_lines: bool,
}

#[derive(Default)]
pub(super) struct ReadAhead {
    vocabularies: Arc<Vocabularies>,
    found: Found,
    /// With the shape to expect, and whether that is of a flat list.
    style: Learned<(Style, Shape, bool)>,
    styled: StyledReader,
    /// Set while lists of short pairs are worth trying.
    has_short_pairs: Learned<()>,
    short_pairs: PairReader,
    bits: Vec<u64>,
    numbers: Vec<u16>,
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
        layout: &Layout,
        out: &Collector<'_>,
        board: &mut Bitmap,
    ) -> Option<Span> {
        self.found = Found::Nothing;
        let backend = Some(out.rules.backend).filter(|_| !out.rules.general_parsers_only)?;
        if layout.is_pairs {
            return self.read_pairs(backend, json, layout.coords);
        }
        let styled = self.style.try_with(|&(ref style, shape, is_flat)| {
            let len = self.styled.read(backend, style, shape, json, board)?;
            Some((Span { len, may_span_lines: style.spans_lines }, is_flat))
        });
        FastPath::Styled.took(styled.is_some().into());
        let (span, is_flat) =
            styled.or_else(|| self.read_any_style(backend, json, layout, board))?;
        if !is_flat && board.shape().cols == 2 && out.judges_pairs() {
            return None;
        }
        self.found_cells(is_flat, board);
        Some(span)
    }

    /// Also tells whether the value is a flat list, which is then one row of `board`.
    fn read_any_style(
        &mut self,
        backend: Backend,
        json: &[u8],
        layout: &Layout,
        board: &mut Bitmap,
    ) -> Option<(Span, bool)> {
        let mut scanner = Scanner::new(json.strip_prefix(b"[")?);
        let is_flat = scanner.peek()? != b'[';
        scanner.at += usize::from(!is_flat);
        scanner.peek();
        let vocabulary = *self
            .vocabularies
            .for_json(scanner.rest())
            .filter(|_| !is_flat || layout.shape.is_some())?;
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

    /// Notes that `board` is the next record's, or if it `is_flat` has all its cells in one row.
    #[inline]
    pub(super) fn found_cells(&mut self, is_flat: bool, board: &Bitmap) {
        self.found = Found::Board;
        if is_flat {
            self.bits.clear();
            self.bits.extend(board.grid().words);
            self.found = Found::Flat(board.shape().cols);
        }
    }

    /// The cells of [`Found::Flat`].
    pub(super) fn flat_cells(&self) -> &[u64] {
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
