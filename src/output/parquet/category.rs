//! Writes a column whose dictionary begins with given values, in their order.
//!
//! The `parquet` crate's own writer lists the values as the rows bring them up, which would change a category.

use std::collections::HashMap;

use parquet::{
    basic::{Encoding, Type as Physical},
    column::page::CompressedPage,
    errors::Result,
    schema::types::ColumnDescPtr,
};

use super::column::{ColumnChunk, data_page, dictionary_page};
use crate::{
    bitmap::RowBuilder,
    bits::push_varint,
    columnar::{categories::Categories, leaf::Entries},
};

/// A page ends with the row that takes it to so many entries.
const PAGE_ENTRIES: usize = 1 << 16;

pub(super) struct CategoryWriter {
    column: ColumnDescPtr,
    /// The values in their plain encoding, end to end, and the index of each.
    dictionary: Vec<u8>,
    indices: HashMap<Vec<u8>, u32>,
    len: u32,
    /// The repetition levels, the definition levels and the indices of the open page.
    open: [Vec<u32>; 3],
    pages: Vec<Result<(CompressedPage, usize)>>,
}

impl CategoryWriter {
    pub(super) fn new(
        column: ColumnDescPtr,
        Categories { values, .. }: &Categories,
    ) -> CategoryWriter {
        let (dictionary, indices) = (values.concat(), values.iter().cloned().zip(0..).collect());
        CategoryWriter {
            column,
            dictionary,
            indices,
            len: values.len() as u32,
            open: Default::default(),
            pages: Vec::new(),
        }
    }

    pub(super) fn write(&mut self, mut entries: Entries<'_>) {
        let mut plain = Vec::new();
        while let Some((repetition, definition)) = entries.levels() {
            if repetition == 0 && self.open[0].len() >= PAGE_ENTRIES {
                self.close_page();
            }
            self.open[0].push(repetition as u32);
            self.open[1].push(definition as u32);
            if definition < self.column.max_def_level() {
                continue;
            }
            plain.clear();
            match self.column.physical_type() {
                Physical::INT32 | Physical::FLOAT => {
                    plain.extend((entries.number() as i32).to_le_bytes())
                }
                Physical::INT64 | Physical::DOUBLE => plain.extend(entries.number().to_le_bytes()),
                Physical::BYTE_ARRAY => {
                    let bytes = entries.bytes();
                    plain.extend((bytes.len() as u32).to_le_bytes().iter().chain(bytes));
                }
                _ => plain.extend(entries.bytes()),
            }
            let index = self.indices.get(&plain).copied().unwrap_or(self.len);
            if index == self.len {
                self.dictionary.extend(&plain);
                self.indices.insert(plain.clone(), index);
                self.len += 1;
            }
            self.open[2].push(index);
        }
    }

    fn close_page(&mut self) {
        let [repetitions, definitions, indices] = std::mem::take(&mut self.open);
        let width = |largest: u32| largest.checked_ilog2().map_or(0, |bit| bit as usize + 1);
        let mut bytes = Vec::new();
        for (levels, largest) in [
            (&repetitions, self.column.max_rep_level()),
            (&definitions, self.column.max_def_level()),
        ] {
            if largest > 0 {
                let run = bit_packed(levels, width(largest as u32));
                bytes.extend((run.len() as u32).to_le_bytes().iter().chain(&run));
            }
        }
        let index_width = width(self.len.max(2) - 1);
        bytes.push(index_width as u8);
        bytes.extend(bit_packed(&indices, index_width));
        let rows = repetitions.iter().filter(|&&level| level == 0).count();
        self.pages.push(
            data_page(&bytes, repetitions.len(), Encoding::RLE_DICTIONARY).map(|page| (page, rows)),
        );
    }

    pub(super) fn close(mut self) -> Result<ColumnChunk> {
        self.close_page();
        ColumnChunk::of_pages(
            self.column,
            Some(dictionary_page(&self.dictionary, self.len as usize)?),
            self.pages,
        )
    }
}

/// Parquet's hybrid encoding as one bit-packed run, whose header counts groups of eight.
fn bit_packed(values: &[u32], width: usize) -> Vec<u8> {
    let (groups, mut bits, mut run) = (values.len().div_ceil(8), RowBuilder::default(), Vec::new());
    values.iter().for_each(|&value| bits.push_bits(value.into(), width));
    push_varint(2 * groups as u64 + 1, &mut run);
    let bytes = bits.words().iter().flat_map(|word| word.to_le_bytes());
    run.extend(bytes.chain(std::iter::repeat(0)).take(groups * width));
    run
}
