//! The fast path for boards that are lists of numbers, Booleans, characters or rows: pages straight to bits.
//!
//! The plain way unpacks two levels and a value for each cell, ten bytes or more. But a column of
//! zeros and ones is stored as a dictionary of two and a bit for each cell, which is the board
//! already. Definition levels only need checking, a run at a time, and repetition levels give the
//! [`Shapes`]. Positions and pairs go the same way, with more bits for each element.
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
    row_strings::{MAX_BITS, RowStrings},
    runs::{self, Runs, ValueRun, take_sized, word},
    shapes::Shapes,
};
use crate::{
    bitmap::{NO_CELL, RowBuilder, Shape},
    input::{
        Mine, Options,
        containers::packed::Packing,
        formats::npy::{classifier::Classifier, element::Element},
    },
    simd::Backend,
};

/// The cells that are unpacked to a byte each at one time.
const STEP: usize = 4096;

pub(super) struct Boards {
    pub bits: Vec<u64>,
    pub start: usize,
    /// The shape of each board. A flat list counts as one row.
    pub shapes: Vec<Shape>,
}

enum Values {
    Booleans,
    /// Numbers, each of so many bytes.
    Numbers(Classifier, usize),
    /// Strings. The fast path only takes those of one byte, from a dictionary.
    Strings(Classifier),
    Rows(RowStrings),
}

pub(super) struct Lists {
    pages: Pages,
    max_definition: u32,
    /// The bits of a repetition level: 1 for flat lists, and 2 for lists of rows.
    depth: usize,
    values: Values,
    packing: Packing,
    backend: Backend,
    /// The cell that each index of the dictionary stands for.
    dictionary: Vec<u8>,
    cells: RowBuilder,
    /// The bits of `cells` that have been handed out.
    taken: usize,
    shapes: Shapes,
    spare: Vec<u8>,
}

impl Values {
    fn new(column: &ColumnDescriptor, packing: Packing, options: &Options) -> Option<Values> {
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
            Physical::BOOLEAN if packing == Packing::Mines => {
                let is_usual = |mine: &Mine| mine.matches_bool(true) && !mine.matches_bool(false);
                return options.mine.as_ref().is_none_or(is_usual).then_some(Values::Booleans);
            }
            // With a shape, the strings of a flat list may be cells.
            Physical::BYTE_ARRAY
                if column.converted_type() == ConvertedType::UTF8
                    && column.max_rep_level() == 1
                    && options.field_map.shape.is_none() =>
            {
                return RowStrings::new(options).map(Values::Rows);
            }
            Physical::BYTE_ARRAY
                if packing != Packing::Pairs
                    && column.converted_type() == ConvertedType::UTF8
                    && column.max_rep_level() == 2 =>
            {
                return Some(Values::Strings(Classifier::for_characters(Element::BYTE, options)));
            }
            Physical::INT32 if column.converted_type() == ConvertedType::UINT_32 => "<u4",
            Physical::INT64 if column.converted_type() == ConvertedType::UINT_64 => "<u8",
            Physical::INT32 if is_plain => "<i4",
            Physical::INT64 if is_plain => "<i8",
            Physical::FLOAT => "<f4",
            Physical::DOUBLE => "<f8",
            _ => return None,
        };
        let element = Element::new(element).ok()?;
        Some(Values::Numbers(packing.classifier(element, options).ok()?, element.size))
    }

    /// The cell for each of the `count` entries of a dictionary page.
    fn dictionary(&self, mut page: &[u8], count: usize) -> Option<Vec<u8>> {
        match self {
            Values::Booleans | Values::Rows(_) => None,
            Values::Numbers(classifier, size) => {
                Some(classifier.cells(page.get(..count * size)?, &mut Vec::new()).to_vec())
            }
            Values::Strings(classifier) => {
                let character = |_| match *take_sized(&mut page)? {
                    [byte] => Some(byte),
                    _ => Some(NO_CELL),
                };
                let characters: Vec<_> = (0..count).map(character).collect::<Option<_>>()?;
                Some(classifier.cells(&characters, &mut Vec::new()).to_vec())
            }
        }
    }
}

impl Lists {
    pub(super) fn new(column: &ColumnDescriptor, pages: Pages, options: &Options) -> Option<Lists> {
        let packing = Packing::new(options);
        Some(Lists {
            pages,
            max_definition: column.max_def_level() as u32,
            depth: Some(column.max_rep_level() as usize).filter(|depth| (1..=2).contains(depth))?,
            values: Values::new(column, packing, options)?,
            packing,
            backend: options.rules.backend,
            dictionary: Vec::new(),
            cells: RowBuilder::default(),
            taken: 0,
            shapes: Shapes::default(),
            spare: Vec::new(),
        })
    }

    pub(super) fn is_flat(&self) -> bool {
        self.depth == 1 && !matches!(self.values, Values::Rows(_))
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
        let (mut shapes, start): (Vec<_>, _) =
            (self.shapes.known.drain(..boards).collect(), self.taken);
        if let Values::Rows(strings) = &mut self.values {
            for shape in &mut shapes {
                *shape = Shape { rows: shape.cols, cols: strings.take_width(shape.cols)? };
            }
        }
        self.taken +=
            shapes.iter().map(|shape| shape.cells() as usize).sum::<usize>() * self.packing.bits();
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
                if let Values::Rows(strings) = &mut self.values {
                    return strings.set_dictionary(page.buffer(), count);
                }
                self.dictionary = self.values.dictionary(bytes, count)?;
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
        if self.cells.len().checked_add(count.checked_mul(self.packing.bits())?)? > MAX_BITS {
            return None;
        }
        runs::are_all(
            definitions,
            self.max_definition.ilog2() as usize + 1,
            count,
            self.max_definition,
        )?;
        self.shapes.read(Runs { bytes: repetitions, width: self.depth, values: count })?;
        let Lists { packing, backend, dictionary, cells, spare, .. } = self;
        let mut push = |bytes: &[u8]| packing.push(*backend, bytes, cells).then_some(());
        match (page.encoding(), &mut self.values) {
            (Encoding::PLAIN, Values::Rows(strings)) => {
                strings.push_plain(*backend, bytes, count, cells)?
            }
            (Encoding::PLAIN, Values::Booleans) => {
                push_picked(bytes.get(..count.div_ceil(8))?, count, [0, 1], cells)
            }
            (Encoding::RLE, Values::Booleans) => {
                Runs { bytes: take_sized(&mut bytes)?, width: 1, values: count }
                    .unpack_bits(spare)?;
                push_picked(spare, count, [0, 1], cells)
            }
            (Encoding::PLAIN, Values::Numbers(classifier, size)) => {
                let mut steps = bytes.get(..count.checked_mul(*size)?)?.chunks(STEP * *size);
                steps.try_for_each(|values| push(classifier.cells(values, spare)))?
            }
            (Encoding::RLE_DICTIONARY | Encoding::PLAIN_DICTIONARY, values) => {
                let width = usize::from(*bytes.split_off_first().filter(|&&width| width <= 32)?);
                let runs = Runs { bytes, width, values: count };
                if let Values::Rows(strings) = values {
                    return strings.push_indexed(*backend, runs, cells);
                }
                match (*packing, width, &dictionary[..]) {
                    (Packing::Mines, 1, &[clear @ 0..=1, set @ 0..=1]) => {
                        runs.unpack_bits(spare)?;
                        push_picked(spare, count, [clear, set], cells)
                    }
                    _ => look_up_runs(runs, dictionary, spare, push)?,
                }
            }
            _ => return None,
        }
        Some(())
    }
}

/// Adds `count` cells of a layout, from a bit for each that picks one of two `cells`.
fn push_picked(bits: &[u8], count: usize, cells: [u8; 2], out: &mut RowBuilder) {
    let [clear, set] = cells.map(|cell| u64::from(cell).wrapping_neg());
    for first in (0..count).step_by(64) {
        let picks = word(&bits[first / 8..]);
        out.push_bits(picks & set | !picks & clear, (count - first).min(64));
    }
}

/// Gives `push` the cells that a page of indices stands for, a step at a time.
fn look_up_runs(
    runs: Runs<'_>,
    dictionary: &[u8],
    spare: &mut Vec<u8>,
    mut push: impl FnMut(&[u8]) -> Option<()>,
) -> Option<()> {
    let cell = |index: u64| dictionary.get(index as usize).copied().unwrap_or(NO_CELL);
    let width = runs.width;
    spare.clear();
    runs.for_each(|run| {
        let (ValueRun::Repeated { count, .. } | ValueRun::Packed { count, .. }) = run;
        for first in (0..count).step_by(STEP) {
            let places = first..count.min(first + STEP);
            match run {
                ValueRun::Repeated { value, .. } => {
                    spare.resize(spare.len() + places.len(), cell(value.into()))
                }
                ValueRun::Packed { bytes, .. } => {
                    spare.extend(places.map(|n| cell(runs::packed_value(bytes, width, n))))
                }
            }
            if spare.len() >= STEP {
                push(spare)?;
                spare.clear();
            }
        }
        Some(())
    })?;
    push(spare)
}
