//! The column of boards, as pages made straight from their bits.
//!
//! A board is a list of rows, each a list of booleans. Parquet's own writer wants a value and two
//! levels for every cell. But the levels are runs that follow from the shape alone, and plain
//! booleans are bits already, so a page takes only a few steps for each row.

use parquet::{
    basic::{Compression, Encoding, ZstdLevel},
    column::{
        page::{CompressedPage, Page, PageWriter},
        writer::ColumnCloseResult,
    },
    errors::Result,
    file::metadata::{ColumnChunkMetaData, OffsetIndexBuilder},
    schema::types::ColumnDescPtr,
};

use crate::{
    bitmap::{Grid, RowBuilder, Shape},
    bits::push_varint,
};

/// A page ends with the board that takes it past so many cells.
const PAGE_CELLS: usize = 1 << 21;
/// The definition level of a cell, which is also the repetition level of a cell that continues its row.
const INNERMOST: u8 = 2;

#[derive(Default)]
struct OpenPage {
    boards: usize,
    repetition_levels: Vec<u8>,
    cells: RowBuilder,
    /// The last shape, and the repetition levels of a board that has it.
    known: (Shape, Vec<u8>),
}

fn push_run(level: u8, len: usize, out: &mut Vec<u8>) {
    if len > 0 {
        push_varint(2 * len as u64, out);
        out.push(level);
    }
}

impl OpenPage {
    fn push(&mut self, board: Grid<'_>) {
        let Shape { rows, cols } = board.shape;
        let (shape, levels) = &mut self.known;
        if std::mem::replace(shape, board.shape) != board.shape {
            levels.clear();
            for row in 0..rows {
                push_run((row > 0).into(), 1, levels);
                push_run(INNERMOST, cols - 1, levels);
            }
        }
        self.repetition_levels.extend(&*levels);
        for row in board.words.chunks(board.shape.stride()) {
            for (n, &word) in row[..cols.div_ceil(64)].iter().enumerate() {
                self.cells.push_bits(word, (cols - 64 * n).min(64));
            }
        }
        self.boards += 1;
    }

    /// Compresses the page, and leaves this one empty.
    fn close(&mut self) -> Result<(CompressedPage, usize)> {
        let cells = self.cells.len();
        let mut definition_levels = Vec::new();
        push_run(INNERMOST, cells, &mut definition_levels);
        let mut bytes = Vec::new();
        for levels in [&self.repetition_levels, &definition_levels] {
            bytes.extend((levels.len() as u32).to_le_bytes());
            bytes.extend(levels);
        }
        let len = bytes.len() + cells.div_ceil(8);
        bytes.extend(self.cells.words().iter().flat_map(|word| word.to_le_bytes()));
        let page = Page::DataPage {
            buf: zstd::bulk::compress(&bytes[..len], 1)?.into(),
            num_values: cells as u32,
            encoding: Encoding::PLAIN,
            def_level_encoding: Encoding::RLE,
            rep_level_encoding: Encoding::RLE,
            statistics: None,
        };
        self.repetition_levels.clear();
        self.cells.clear();
        Ok((CompressedPage::new(page, len), std::mem::take(&mut self.boards)))
    }
}

/// One chunk's pages, each with its number of boards. They are made in the parallel step, so that no
/// thread has to compress a whole row group.
#[derive(Default)]
pub(super) struct Pages {
    open: OpenPage,
    closed: Vec<Result<(CompressedPage, usize)>>,
    /// The bytes of the boards, by which row groups are cut.
    pub unpacked: usize,
}

impl Pages {
    pub(super) fn push(&mut self, board: Grid<'_>) {
        self.unpacked += size_of_val(board.words) + size_of::<Shape>();
        self.open.push(board);
        if self.open.cells.len() >= PAGE_CELLS {
            self.closed.push(self.open.close());
        }
    }

    pub(super) fn finish(&mut self) {
        let mut open = std::mem::take(&mut self.open);
        self.closed.extend((open.boards > 0).then(|| open.close()));
    }
}

/// Writes one row group's pages.
pub(super) fn write(
    chunks: impl Iterator<Item = Pages>,
    column: ColumnDescPtr,
    out: &mut dyn PageWriter,
) -> Result<ColumnCloseResult> {
    let mut offsets = OffsetIndexBuilder::new();
    let (mut rows, mut cells, mut stored, mut unpacked) = (0, 0, 0, 0);
    for page in chunks.flat_map(|pages| pages.closed) {
        let (page, boards) = page?;
        offsets.append_row_count(boards as i64);
        rows += boards as u64;
        let written = out.write_page(page)?;
        offsets.append_offset_and_size(written.offset as i64, written.compressed_size as i32);
        cells += i64::from(written.num_values);
        stored += written.bytes_written;
        unpacked += written.uncompressed_size as i64;
    }
    let metadata = ColumnChunkMetaData::builder(column)
        .set_compression(Compression::ZSTD(ZstdLevel::default()))
        .set_encodings(vec![Encoding::PLAIN, Encoding::RLE])
        .set_num_values(cells)
        .set_total_compressed_size(stored as i64)
        .set_total_uncompressed_size(unpacked)
        .set_data_page_offset(0);
    Ok(ColumnCloseResult {
        bytes_written: stored,
        rows_written: rows,
        metadata: metadata.build()?,
        bloom_filter: None,
        column_index: None,
        offset_index: Some(offsets.build()),
    })
}
