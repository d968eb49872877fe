//! The fast path for boards that are lists of numbers or Booleans: pages straight to bits.
//!
//! The plain way unpacks two levels and a value for each cell, ten bytes or more. But a column of
//! zeros and ones is stored as a dictionary of two and a bit for each cell, which is the board
//! already. Definition levels only need checking, a run at a time, and repetition levels give the
//! [`Shapes`].
//!
//! At a null, a ragged board or anything else unusual this gives up, and the general reader takes
//! the rest of the row group.

use parquet::{
    basic::{ConvertedType, Encoding, LogicalType, Type as Physical},
    column::page::Page,
    schema::types::ColumnDescriptor,
};

use super::{
    guard::Pages,
    runs::{self, Runs, ValueRun, take_sized, word},
    shapes::Shapes,
};
use crate::{
    bitmap::{RowBuilder, Shape},
    input::{
        Mine,
        formats::npy::element::{Classifier, Element},
    },
};

/// The most cells that are held, which no writer's page comes near.
const MAX_CELLS: usize = 1 << 31;

/// The cells of some boards, end to end.
pub(super) struct Boards {
    pub bits: Vec<u64>,
    pub start: usize,
    /// A flat list is one row.
    pub shapes: Vec<Shape>,
}

pub(super) struct Lists {
    pages: Pages,
    max_definition: u32,
    /// The bits of a repetition level: 1 for flat lists, and 2 for lists of rows.
    depth: usize,
    /// With the size of a value. Booleans need neither.
    classifier: Option<(Classifier, usize)>,
    /// A cell for each index.
    dictionary: Vec<u8>,
    cells: RowBuilder,
    /// The cells that have been handed out.
    taken: usize,
    shapes: Shapes,
    /// The indices of a page, if each is one bit.
    indices: Vec<u8>,
}

impl Lists {
    pub(super) fn new(
        column: &ColumnDescriptor,
        pages: Pages,
        mine: Option<&Mine>,
    ) -> Option<Lists> {
        let is_plain = match column.logical_type_ref() {
            Some(logical) => matches!(logical, LogicalType::Integer(_)),
            None => {
                use ConvertedType::*;
                matches!(
                    column.converted_type(),
                    NONE | INT_8 | INT_16 | INT_32 | INT_64 | UINT_8 | UINT_16 | UINT_32 | UINT_64
                )
            }
        };
        let element = match column.physical_type() {
            Physical::BOOLEAN
                if mine.is_none_or(|mine| mine.matches_bool(true) && !mine.matches_bool(false)) =>
            {
                None
            }
            Physical::INT32 if column.converted_type() == ConvertedType::UINT_32 => Some("<u4"),
            Physical::INT64 if column.converted_type() == ConvertedType::UINT_64 => Some("<u8"),
            Physical::INT32 if is_plain => Some("<i4"),
            Physical::INT64 if is_plain => Some("<i8"),
            Physical::FLOAT => Some("<f4"),
            Physical::DOUBLE => Some("<f8"),
            _ => return None,
        };
        let classifier = |name| {
            Element::new(name).and_then(|element| Ok((element.classifier(mine)?, element.size)))
        };
        Some(Lists {
            pages,
            max_definition: column.max_def_level() as u32,
            depth: Some(column.max_rep_level() as usize).filter(|depth| (1..=2).contains(depth))?,
            classifier: element.map(classifier).transpose().ok()?,
            dictionary: Vec::new(),
            cells: RowBuilder::default(),
            taken: 0,
            shapes: Shapes::default(),
            indices: Vec::new(),
        })
    }

    pub(super) fn is_flat(&self) -> bool {
        self.depth == 1
    }

    pub(super) fn take(&mut self, boards: usize) -> Option<Boards> {
        while self.shapes.known.len() < boards {
            self.cells.drop_words(self.taken / 64);
            self.taken %= 64;
            match self.pages.next() {
                Some(page) => self.read_page(page.ok()?)?,
                None => self.shapes.finish()?,
            }
        }
        let (shapes, start): (Vec<_>, _) =
            (self.shapes.known.drain(..boards).collect(), self.taken);
        self.taken += shapes.iter().map(|shape| shape.cells() as usize).sum::<usize>();
        Some(Boards {
            bits: self.cells.words()[start / 64..self.taken.div_ceil(64)].to_vec(),
            start: start % 64,
            shapes,
        })
    }

    fn read_page(&mut self, page: Page) -> Option<()> {
        let mut bytes = &page.buffer()[..];
        let count = page.num_values() as usize;
        let [repetitions, definitions] = match page {
            Page::DictionaryPage { .. } => {
                let (classifier, size) = self.classifier.as_ref()?;
                self.dictionary =
                    classifier.cells(bytes.get(..count * size)?, &mut Vec::new()).to_vec();
                return Some(());
            }
            Page::DataPage {
                rep_level_encoding: Encoding::RLE,
                def_level_encoding: Encoding::RLE,
                ..
            } => [take_sized(&mut bytes)?, take_sized(&mut bytes)?],
            Page::DataPageV2 { rep_levels_byte_len, def_levels_byte_len, .. } => [
                bytes.split_off(..rep_levels_byte_len as usize)?,
                bytes.split_off(..def_levels_byte_len as usize)?,
            ],
            Page::DataPage { .. } => return None,
        };
        if self.cells.len().checked_add(count)? > MAX_CELLS {
            return None;
        }
        runs::are_all(
            definitions,
            self.max_definition.ilog2() as usize + 1,
            count,
            self.max_definition,
        )?;
        self.shapes.read(Runs { bytes: repetitions, width: self.depth, values: count })?;
        match (page.encoding(), &self.classifier) {
            (Encoding::PLAIN, None) => push_run(
                ValueRun::Packed { bytes: bytes.get(..count.div_ceil(8))?, count },
                1,
                &[0, 1],
                &mut self.cells,
            ),
            (Encoding::RLE, None) => {
                let runs = Runs { bytes: take_sized(&mut bytes)?, width: 1, values: count };
                push_runs(runs, &[0, 1], &mut self.indices, &mut self.cells)
            }
            (Encoding::PLAIN, Some((classifier, size))) => {
                let mut cells = Vec::new();
                let mut values = bytes.get(..count.checked_mul(*size)?)?.chunks(64 * size);
                values.try_for_each(|values| {
                    push_cells(
                        classifier.cells(values, &mut cells).iter().copied(),
                        &mut self.cells,
                    )
                })
            }
            (Encoding::RLE_DICTIONARY | Encoding::PLAIN_DICTIONARY, Some(_)) => {
                let width = usize::from(*bytes.split_off_first().filter(|&&width| width <= 32)?);
                let runs = Runs { bytes, width, values: count };
                push_runs(runs, &self.dictionary, &mut self.indices, &mut self.cells)
            }
            _ => None,
        }
    }
}

/// Adds up to 64 cells, unless one is neither 0 nor 1.
#[inline(always)]
fn push_cells(cells: impl ExactSizeIterator<Item = u8>, out: &mut RowBuilder) -> Option<()> {
    let (count, mut bits, mut all) = (cells.len(), 0, 0);
    for (n, cell) in cells.enumerate() {
        (bits, all) = (bits | u64::from(cell) << n, all | cell);
    }
    (all <= 1).then(|| out.push_bits(bits, count))
}

/// Adds the cells that a page of indices stands for.
fn push_runs(
    runs: Runs<'_>,
    dictionary: &[u8],
    spare: &mut Vec<u8>,
    out: &mut RowBuilder,
) -> Option<()> {
    if runs.width != 1 {
        return runs.for_each(|run| push_run(run, runs.width, dictionary, out));
    }
    runs.unpack_bits(spare)?;
    push_run(ValueRun::Packed { bytes: spare, count: runs.values }, 1, dictionary, out)
}

/// Adds the cells that a run of indices stands for.
#[inline(always)]
fn push_run(
    run: ValueRun<'_>,
    width: usize,
    dictionary: &[u8],
    out: &mut RowBuilder,
) -> Option<()> {
    let cell = |index: u64| dictionary.get(index as usize).copied().unwrap_or(2);
    let everywhere = |index: u64| {
        Some(cell(index)).filter(|&cell| cell <= 1).map(|cell| u64::from(cell).wrapping_neg())
    };
    let steps =
        |count: usize| (0..count).step_by(64).map(move |first| (first, (count - first).min(64)));
    match (run, everywhere(0).zip(everywhere(1))) {
        (ValueRun::Repeated { value, count }, _) => {
            let bits = everywhere(value.into())?;
            steps(count).for_each(|(_, len)| out.push_bits(bits, len));
        }
        (ValueRun::Packed { bytes, count }, Some((clear, set))) if width == 1 => {
            for (first, len) in steps(count) {
                let indices = word(&bytes[first / 8..]);
                out.push_bits(indices & set | !indices & clear, len);
            }
        }
        (ValueRun::Packed { bytes, count }, _) => {
            let index =
                |n: usize| word(&bytes[n * width / 8..]) >> (n * width % 8) & ((1 << width) - 1);
            steps(count).try_for_each(|(first, len)| {
                push_cells((first..first + len).map(|n| cell(index(n))), out)
            })?;
        }
    }
    Some(())
}
