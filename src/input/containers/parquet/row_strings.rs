//! Packs the strings of a column in which each is a row of a board, from where they lie in their pages.

use std::{collections::VecDeque, sync::Arc};

use bytes::Bytes;

use super::runs::{Runs, ValueRun, packed_value, take_sized};
use crate::{
    bitmap::{MAX_SIDE, RowBuilder},
    input::{Mine, Options, settings::legend::Legend},
    kernel::pack::{Alphabet, Cells},
    simd::{Backend, Simd, block_at, dispatch},
};

/// A limit on the buffered bits, against damaged files. No real writer's page comes near it.
pub(super) const MAX_BITS: usize = 1 << 31;

pub(super) struct RowStrings {
    legend: Option<Arc<Legend>>,
    /// Without symbols of the user's, the first row tells marks from digits.
    alphabet: Option<Alphabet>,
    /// The dictionary's page, and where the length of each of its strings stands.
    dictionary: (Bytes, Vec<usize>),
    /// The widths of the rows that have not been handed out, each with how many in turn have it.
    widths: VecDeque<(usize, usize)>,
}

impl RowStrings {
    pub(super) fn new(options: &Options) -> Option<RowStrings> {
        let alphabet = options
            .mine
            .as_ref()
            .map(|mine| Mine::alphabet(Some(mine)).ok_or(()))
            .transpose()
            .ok()?;
        Some(RowStrings {
            legend: options.legend.clone(),
            alphabet,
            dictionary: Default::default(),
            widths: VecDeque::new(),
        })
    }

    pub(super) fn set_dictionary(&mut self, page: &Bytes, count: usize) -> Option<()> {
        let mut rest = &page[..];
        let start = |_| Some(page.len() - rest.len()).filter(|_| take_sized(&mut rest).is_some());
        self.dictionary = (page.clone(), (0..count).map(start).collect::<Option<_>>()?);
        Some(())
    }

    /// Adds the `count` strings of a page in the plain encoding.
    pub(super) fn push_plain(
        &mut self,
        backend: Backend,
        mut page: &[u8],
        count: usize,
        out: &mut RowBuilder,
    ) -> Option<()> {
        let strings = (0..count).map(|_| {
            let start = page;
            take_sized(&mut page).map(|_| start)
        });
        self.push(backend, strings, out)
    }

    pub(super) fn push_indexed(
        &mut self,
        backend: Backend,
        indices: Runs<'_>,
        out: &mut RowBuilder,
    ) -> Option<()> {
        let (page, starts) = std::mem::take(&mut self.dictionary);
        let string = |index: u64| Some(&page[*starts.get(index as usize)?..]);
        indices.for_each(|run| match run {
            ValueRun::Repeated { value, count } => {
                self.push(backend, (0..count).map(|_| string(value.into())), out)
            }
            ValueRun::Packed { bytes, count } => self.push(
                backend,
                (0..count).map(|n| string(packed_value(bytes, indices.width, n))),
                out,
            ),
        })?;
        self.dictionary = (page, starts);
        Some(())
    }

    /// Each of `strings` begins with its length, and goes on to the end of its page so that whole blocks can be loaded.
    #[inline(always)]
    fn push<'p>(
        &mut self,
        backend: Backend,
        strings: impl Iterator<Item = Option<&'p [u8]>>,
        out: &mut RowBuilder,
    ) -> Option<()> {
        let (mut strings, widths) = (strings.peekable(), &mut self.widths);
        if let Some(legend) = &self.legend {
            return dispatch!(backend, simd => pack(simd, legend.characters.cells(), strings, widths, out));
        }
        let Some(&first) = strings.peek() else { return Some(()) };
        let by_first =
            if first?.get(4)?.is_ascii_digit() { Alphabet::DIGITS } else { Mine::alphabet(None)? };
        let alphabet = *self.alphabet.get_or_insert(by_first);
        dispatch!(backend, simd => pack(simd, alphabet, strings, widths, out))
    }

    /// The width of the next so many rows, if they have one.
    pub(super) fn take_width(&mut self, rows: usize) -> Option<usize> {
        let (width, count) = self.widths.front_mut()?;
        let (width, left) = (*width, count.checked_sub(rows)?);
        if left == 0 {
            _ = self.widths.pop_front()
        } else {
            *count = left
        }
        Some(width)
    }
}

#[inline(always)]
fn pack<'p, C: Cells>(
    simd: impl Simd,
    cells: C,
    strings: impl Iterator<Item = Option<&'p [u8]>>,
    widths: &mut VecDeque<(usize, usize)>,
    out: &mut RowBuilder,
) -> Option<()> {
    let mut padded = [0; 64];
    for string in strings {
        let (len, text) = string?.split_first_chunk()?;
        // The general reader has doubts about boards that are one cell wide. A dictionary's few bytes can
        // stand for any number of cells.
        let width = Some(u32::from_le_bytes(*len) as usize)
            .filter(|width| (2..=MAX_SIDE).contains(width) && out.len() < MAX_BITS)?;
        for start in (0..width).step_by(64) {
            let ((words, valid), count) =
                (cells.pack(simd, block_at(text, start, &mut padded)), (width - start).min(64));
            (valid.trailing_ones() as usize >= count).then_some(())?;
            for (word, bit) in words.into_iter().zip((0..count * C::BITS).step_by(64)) {
                out.push_bits(word, (count * C::BITS - bit).min(64));
            }
        }
        match widths.back_mut() {
            Some((last, count)) if *last == width => *count += 1,
            _ => widths.push_back((width, 1)),
        }
    }
    Some(())
}
