//! The fast path for boards that are lists of numbers or Booleans: pages straight to bits.
//!
//! The plain way unpacks two levels and a value for each cell, ten bytes or more. But a column of
//! zeros and ones is stored as a dictionary of two and a bit for each cell, which is the board
//! already. Definition levels only need checking, a run at a time. Repetition levels are at their
//! highest except where a row or a board begins, and only those few are looked at.
//!
//! At a null, a ragged board or anything else unusual this gives up, and the general reader takes
//! the rest of the row group.

use std::collections::VecDeque;

use parquet::{
    basic::{ConvertedType, Encoding, LogicalType, Type as Physical},
    column::page::Page,
    schema::types::ColumnDescriptor,
};

use super::{
    guard::Pages,
    runs::{self, ValueRun, word},
};
use crate::{
    board::bitmap::{MAX_SIDE, RowBuilder, Shape, set_bits},
    input::{
        Mine,
        formats::npy::element::{Classifier, Element},
    },
};

/// The most cells and boards that are held, which no writer's page comes near.
const MAX_CELLS: usize = 1 << 31;
const MAX_BOARDS: usize = 1 << 22;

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
    outline: Outline,
}

/// Follows where rows and boards begin.
#[derive(Default)]
struct Outline {
    shapes: VecDeque<Shape>,
    open: Shape,
    /// Counted over the whole column: the cells so far, and where the open row began.
    cells: usize,
    row_start: usize,
}

impl Outline {
    #[inline(always)]
    fn begin(&mut self, at: usize, is_board: bool) -> Option<()> {
        if at == 0 {
            return is_board.then_some(());
        }
        let cols = at - std::mem::replace(&mut self.row_start, at);
        if self.open.rows > 0 && cols != self.open.cols {
            return None;
        }
        self.open = Shape { rows: self.open.rows + 1, cols };
        if is_board {
            if self.open.rows.max(cols) > MAX_SIDE || self.shapes.len() >= MAX_BOARDS {
                return None;
            }
            self.shapes.push_back(std::mem::take(&mut self.open));
        }
        Some(())
    }

    fn read(&mut self, levels: &[u8], width: usize, count: usize) -> Option<()> {
        // The highest level is the one with the high bit set.
        let high_bits: u64 = if width == 1 { !0 } else { 0xaaaa_aaaa_aaaa_aaaa };
        runs::for_each(
            levels,
            width,
            count,
            #[inline(always)]
            |run| {
                let first = self.cells;
                match run {
                    ValueRun::Repeated { value, count } => {
                        self.cells += count;
                        (first..if value as usize == width { first } else { self.cells })
                            .try_for_each(|at| self.begin(at, value == 0))
                    }
                    ValueRun::Packed { bytes, count } => {
                        self.cells += count;
                        for bit in (0..count * width).step_by(64) {
                            let levels = word(&bytes[bit / 8..]);
                            let inside = !0 >> (64 - (count * width - bit).min(64));
                            for high in set_bits(!levels & high_bits & inside) {
                                self.begin(
                                    first + ((bit + high) >> (width - 1)),
                                    levels >> (high + 1 - width) & 1 == 0,
                                )?;
                            }
                        }
                        Some(())
                    }
                }
            },
        )
    }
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
                !matches!(column.converted_type(), ConvertedType::DECIMAL | ConvertedType::DATE)
            }
        };
        let element = match column.physical_type() {
            Physical::BOOLEAN
                if mine.is_none_or(|mine| mine.matches_bool(true) && !mine.matches_bool(false)) =>
            {
                None
            }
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
            outline: Outline::default(),
        })
    }

    pub(super) fn is_flat(&self) -> bool {
        self.depth == 1
    }

    pub(super) fn take(&mut self, boards: usize) -> Option<Boards> {
        while self.outline.shapes.len() < boards {
            self.cells.drop_words(self.taken / 64);
            self.taken %= 64;
            match self.pages.next() {
                Some(page) => self.read_page(page.ok()?)?,
                None if self.outline.cells > self.outline.row_start => {
                    self.outline.begin(self.outline.cells, true)?
                }
                None => return None,
            }
        }
        let (shapes, start): (Vec<_>, _) =
            (self.outline.shapes.drain(..boards).collect(), self.taken);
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
        self.outline.read(repetitions, self.depth, count)?;
        match (page.encoding(), &self.classifier) {
            (Encoding::PLAIN, None) => push_run(
                ValueRun::Packed { bytes: bytes.get(..count.div_ceil(8))?, count },
                1,
                &[0, 1],
                &mut self.cells,
            ),
            (Encoding::RLE, None) => runs::for_each(take_sized(&mut bytes)?, 1, count, |run| {
                push_run(run, 1, &[0, 1], &mut self.cells)
            }),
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
                runs::for_each(bytes, width, count, |run| {
                    push_run(run, width, &self.dictionary, &mut self.cells)
                })
            }
            _ => None,
        }
    }
}

/// Takes the bytes that follow their length.
fn take_sized<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let len = word(bytes.split_off(..4)?);
    bytes.split_off(..len as usize)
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
