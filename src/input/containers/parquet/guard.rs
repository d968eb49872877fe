//! Keeps a damaged file from the `parquet` crate, which may panic on one or trust its sizes.

use std::{
    io::{BufReader, Read},
    sync::Arc,
};

use bytes::Bytes;
use parquet::{
    basic::Type as Physical,
    column::page::{Page, PageMetadata, PageReader},
    errors::{ParquetError, Result as Outcome},
    file::{
        metadata::ColumnChunkMetaData,
        reader::{ChunkReader, Length},
        serialized_reader::SerializedPageReader,
    },
    schema::types::ColumnDescriptor,
};
use rawzip::ReaderAt;

use super::runs::take_sized;
use crate::{
    bits::take_varint,
    input::containers::storage::{Section, Storage},
    memory::has_headroom,
};

fn damaged<T>(what: &str) -> Outcome<T> {
    Err(ParquetError::General(what.to_owned()))
}

/// A file, and the most bytes that a page of the current column may decompress to.
pub(super) struct Checked(pub Storage, pub u64);

impl Length for Checked {
    fn len(&self) -> u64 {
        self.0.len()
    }
}

impl ChunkReader for Checked {
    type T = BufReader<Section>;

    /// Pages' headers are read this way. Each begins with two Thrift integers: its type, and the
    /// size that the crate will allocate.
    fn get_read(&self, start: u64) -> Outcome<Self::T> {
        let mut header = [0; 16];
        if self.0.read_at(&mut header, start).is_ok()
            && let [0x15, ..0x80, 0x15, size @ ..] = &header[..]
            && let size = take_varint(&mut &size[..]) / 2
            && (size > self.1 || size > 64 << 20 && !has_headroom(2 * size as usize))
        {
            return damaged("a page is larger than its column, or than memory allows");
        }
        Ok(BufReader::with_capacity(1024, self.0.section(start..self.0.len())))
    }

    fn get_bytes(&self, start: u64, len: usize) -> Outcome<Bytes> {
        let Some(end) = start.checked_add(len as u64).filter(|&end| end <= self.0.len()) else {
            return damaged("a part lies past its end");
        };
        let mut bytes = vec![0; len];
        self.0.section(start..end).read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}

pub(super) struct Pages(SerializedPageReader<Checked>);

impl Pages {
    pub(super) fn new(
        storage: &Storage,
        column: &ColumnChunkMetaData,
        rows: u64,
    ) -> Outcome<Pages> {
        let file = Checked(storage.clone(), column.uncompressed_size().max(0).cast_unsigned());
        SerializedPageReader::new(Arc::new(file), column, rows as usize, None).map(Pages)
    }

    /// The values of the column's dictionary page in their plain encoding, if it has one.
    pub(super) fn dictionary(mut self, column: &ColumnDescriptor) -> Option<Vec<Vec<u8>>> {
        let (buf, num_values) = self.dictionary_page()?;
        let mut values = &buf[..];
        let next = |_| {
            let len = match column.physical_type() {
                Physical::BYTE_ARRAY => 4 + take_sized(&mut { values })?.len(),
                Physical::FIXED_LEN_BYTE_ARRAY => column.type_length() as usize,
                Physical::INT32 | Physical::FLOAT => 4,
                Physical::INT64 | Physical::DOUBLE => 8,
                Physical::INT96 => 12,
                Physical::BOOLEAN => return None,
            };
            values.split_off(..len).map(<[u8]>::to_vec)
        };
        (0..num_values).map(next).collect()
    }

    /// The length to reckon with for a string from the column's dictionary, or 0 if it has none. A
    /// few bits stand for such a string, and any of them may be the common one.
    pub(super) fn dictionary_entry_len(mut self) -> i64 {
        /// By how much a chunk may exceed its usual size when it holds only the longest string.
        const MOST_EXCESS: usize = 16;
        let Some((buf, num_values)) = self.dictionary_page() else { return 0 };
        let mut entries = &buf[..];
        let longest = std::iter::from_fn(|| take_sized(&mut entries)).map(<[u8]>::len).max();
        (buf.len() / num_values.max(1) as usize).max(longest.unwrap_or(0) / MOST_EXCESS) as i64
    }

    fn dictionary_page(&mut self) -> Option<(Bytes, u32)> {
        self.peek_next_page().ok()?.filter(|page| page.is_dict)?;
        let Page::DictionaryPage { buf, num_values, .. } = self.next()?.ok()? else { return None };
        Some((buf, num_values))
    }
}

impl PageReader for Pages {
    fn get_next_page(&mut self) -> Outcome<Option<Page>> {
        let is_empty = |page: &Page| page.num_values() == 0 && !page.is_dictionary_page();
        let mut page = self.0.get_next_page()?;
        // The crate's readers take a page of no values for the end of the column.
        while page.as_ref().is_some_and(is_empty) {
            page = self.0.get_next_page()?;
        }
        match page {
            Some(Page::DictionaryPage { buf, num_values, .. })
                if num_values as usize > buf.len() =>
            {
                damaged("a dictionary has more values than bytes")
            }
            page => Ok(page),
        }
    }

    fn peek_next_page(&mut self) -> Outcome<Option<PageMetadata>> {
        while self
            .0
            .peek_next_page()?
            .is_some_and(|page| !page.is_dict && page.num_levels == Some(0))
        {
            self.0.skip_next_page()?;
        }
        self.0.peek_next_page()
    }

    fn skip_next_page(&mut self) -> Outcome<()> {
        self.0.skip_next_page()
    }
}

impl Iterator for Pages {
    type Item = Outcome<Page>;

    fn next(&mut self) -> Option<Outcome<Page>> {
        self.get_next_page().transpose()
    }
}
