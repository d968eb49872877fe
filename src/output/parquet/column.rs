//! One column of a row group, as bytes that wait to be appended to the file.

use std::{
    collections::VecDeque,
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    ops::Range,
    sync::{Arc, Mutex},
};

use bytes::Bytes;
use parquet::{
    basic::{Compression, Encoding, ZstdLevel},
    column::{
        page::{CompressedPage, Page, PageWriter},
        writer::ColumnCloseResult,
    },
    errors::{ParquetError, Result},
    file::{
        metadata::{ColumnChunkMetaData, OffsetIndexBuilder},
        reader::{ChunkReader, Length},
        writer::{SerializedPageWriter, TrackedWrite},
    },
    schema::types::ColumnDescPtr,
};

use crate::sync::lock;

/// The most bytes that wait in memory, of one column that is being encoded and of all that are held back.
const MOST_IN_MEMORY: usize = 16 << 20;

/// Bytes that are read once, from memory, from a temporary file or from the input.
#[derive(Default)]
pub(super) struct Pieces(VecDeque<Box<dyn Read + Send>>);

impl Pieces {
    pub(super) fn new(bytes: impl Read + Send + 'static) -> Pieces {
        Pieces([Box::new(bytes) as _].into())
    }
}

impl Read for Pieces {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(piece) = self.0.front_mut() {
            match piece.read(buffer)? {
                0 if !buffer.is_empty() => _ = self.0.pop_front(),
                read => return Ok(read),
            }
        }
        Ok(0)
    }
}

pub(super) struct ColumnChunk {
    pub bytes: Pieces,
    /// Its offsets count from the start of `bytes`.
    pub closed: ColumnCloseResult,
}

impl ColumnChunk {
    /// The pages that `write` gives to a page writer.
    pub(super) fn new(
        write: impl FnOnce(Box<dyn PageWriter + '_>) -> Result<ColumnCloseResult>,
    ) -> Result<ColumnChunk> {
        let mut bytes = TrackedWrite::new(tempfile::spooled_tempfile(MOST_IN_MEMORY));
        let closed = write(Box::new(SerializedPageWriter::new(&mut bytes)))?;
        let mut bytes = bytes.into_inner()?;
        bytes.rewind()?;
        Ok(ColumnChunk { bytes: Pieces::new(bytes), closed })
    }

    /// Bytes that have no page index and no Bloom filter.
    pub(super) fn plain(bytes: Pieces, metadata: ColumnChunkMetaData, rows: u64) -> ColumnChunk {
        let closed = ColumnCloseResult {
            bytes_written: metadata.compressed_size().cast_unsigned(),
            rows_written: rows,
            metadata,
            bloom_filter: None,
            column_index: None,
            offset_index: None,
        };
        ColumnChunk { bytes, closed }
    }

    /// Pages that we have made ourselves, each with its number of rows.
    pub(super) fn of_pages(
        column: ColumnDescPtr,
        dictionary: Option<CompressedPage>,
        pages: impl IntoIterator<Item = Result<(CompressedPage, usize)>>,
    ) -> Result<ColumnChunk> {
        ColumnChunk::new(|mut out| {
            let mut offsets = OffsetIndexBuilder::new();
            let (mut rows, mut values, mut stored, mut unpacked) = (0, 0, 0, 0);
            let (dictionary_offset, mut encodings) =
                (dictionary.is_some().then_some(0), vec![Encoding::PLAIN, Encoding::RLE]);
            if let Some(dictionary) = dictionary {
                let written = out.write_page(dictionary)?;
                (stored, unpacked) = (written.bytes_written, written.uncompressed_size as i64);
                encodings.push(Encoding::RLE_DICTIONARY);
            }
            let first_data_page = stored as i64;
            for page in pages {
                let (page, page_rows) = page?;
                offsets.append_row_count(page_rows as i64);
                rows += page_rows as u64;
                let written = out.write_page(page)?;
                offsets
                    .append_offset_and_size(written.offset as i64, written.compressed_size as i32);
                values += i64::from(written.num_values);
                stored += written.bytes_written;
                unpacked += written.uncompressed_size as i64;
            }
            let metadata = ColumnChunkMetaData::builder(column)
                .set_compression(Compression::ZSTD(ZstdLevel::default()))
                .set_encodings(encodings)
                .set_num_values(values)
                .set_total_compressed_size(stored as i64)
                .set_total_uncompressed_size(unpacked)
                .set_dictionary_page_offset(dictionary_offset)
                .set_data_page_offset(first_data_page);
            let closed = ColumnChunk::plain(Pieces::default(), metadata.build()?, rows).closed;
            Ok(ColumnCloseResult { offset_index: Some(offsets.build()), ..closed })
        })
    }

    /// Appends the pages of later rows, which have no dictionary. The statistics are dropped.
    pub(super) fn followed_by(mut self, mut later: ColumnChunk) -> Result<ColumnChunk> {
        let (first, second) = (&self.closed.metadata, &later.closed.metadata);
        let metadata = ColumnChunkMetaData::builder(first.column_descr_ptr())
            .set_compression(first.compression())
            .set_encodings(first.encodings().chain(second.encodings()).collect())
            .set_num_values(first.num_values() + second.num_values())
            .set_total_compressed_size(first.compressed_size() + second.compressed_size())
            .set_total_uncompressed_size(first.uncompressed_size() + second.uncompressed_size())
            .set_dictionary_page_offset(first.dictionary_page_offset())
            .set_data_page_offset(first.data_page_offset());
        self.bytes.0.append(&mut later.bytes.0);
        Ok(ColumnChunk::plain(
            self.bytes,
            metadata.build()?,
            self.closed.rows_written + later.closed.rows_written,
        ))
    }
}

/// A page of so many `values`, from its levels and its values as they are encoded.
pub(super) fn data_page(bytes: &[u8], values: usize, encoding: Encoding) -> Result<CompressedPage> {
    let page = Page::DataPage {
        buf: compress(bytes)?,
        num_values: values as u32,
        encoding,
        def_level_encoding: Encoding::RLE,
        rep_level_encoding: Encoding::RLE,
        statistics: None,
    };
    Ok(CompressedPage::new(page, bytes.len()))
}

pub(super) fn dictionary_page(bytes: &[u8], values: usize) -> Result<CompressedPage> {
    let page = Page::DictionaryPage {
        buf: compress(bytes)?,
        num_values: values as u32,
        encoding: Encoding::PLAIN,
        is_sorted: false,
    };
    Ok(CompressedPage::new(page, bytes.len()))
}

fn compress(bytes: &[u8]) -> Result<Bytes> {
    Ok(zstd::bulk::compress(bytes, 1)?.into())
}

/// Pieces in the form in which the `parquet` crate appends a column: it asks for one reader, from their start.
pub(super) struct ReadOnce(pub Mutex<Pieces>);

impl Length for ReadOnce {
    fn len(&self) -> u64 {
        u64::MAX
    }
}

impl ChunkReader for ReadOnce {
    type T = Pieces;

    fn get_read(&self, _: u64) -> Result<Pieces> {
        Ok(std::mem::take(&mut lock(&self.0)))
    }

    fn get_bytes(&self, _: u64, _: usize) -> Result<Bytes> {
        Err(ParquetError::General("a column is only read in order".into()))
    }
}

/// Keeps the bytes that can't be written yet: the first few in memory, and the rest in one temporary file.
#[derive(Default)]
pub(super) struct Spool {
    in_memory: usize,
    file: Option<Arc<Mutex<File>>>,
}

impl Spool {
    pub(super) fn hold(&mut self, pieces: &mut Pieces) -> io::Result<()> {
        let mut first = Vec::new();
        self.in_memory +=
            pieces.take((MOST_IN_MEMORY - self.in_memory) as u64).read_to_end(&mut first)?;
        let mut held = Pieces::new(io::Cursor::new(first));
        if self.in_memory == MOST_IN_MEMORY {
            let shared = match &self.file {
                Some(file) => file,
                None => self.file.insert(Mutex::new(tempfile::tempfile()?).into()),
            };
            let mut file = lock(shared);
            let start = file.seek(SeekFrom::End(0))?;
            let len =
                io::copy(&mut io::BufReader::with_capacity(256 << 10, &mut *pieces), &mut *file)?;
            held.0.push_back(Box::new(Spooled(shared.clone(), start..start + len)));
        }
        *pieces = held;
        Ok(())
    }
}

struct Spooled(Arc<Mutex<File>>, Range<u64>);

impl Read for Spooled {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (mut file, range) = (lock(&self.0), &mut self.1);
        file.seek(SeekFrom::Start(range.start))?;
        let read = (&mut *file).take(range.end - range.start).read(buffer)?;
        range.start += read as u64;
        Ok(read)
    }
}
