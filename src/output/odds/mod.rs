//! The formats of odds.

pub(crate) mod data;
mod dtype;
pub(crate) mod npz;

use super::{
    buffer::Buffer,
    lines::{LineFormat, Lines},
    matrix,
    table::RowWriter,
};
use crate::{
    Column, Quantity, Result, TableFormat,
    bitmap::{Bitmap, codes},
    chunk::Chunk,
    metrics::position::{millionths, seen},
    names::named_enum,
    settings::Carried,
    simd::Backend,
};

named_enum! {
    /// A way to write the odds of each position's cells.
    pub enum OddsFormat as "format" {
        /// `case,row,col,odds`: a line for each closed cell.
        Csv = "csv",
        /// A matrix on each line.
        Json = "json",
        /// One array of `float32`, of positions by rows by columns.
        Npy = "npy",
        /// A record on each line, with the position, its odds and any layout.
        Jsonl = "jsonl" | "ndjson",
        /// The same records. It needs the feature of that name.
        Parquet = "parquet",
        /// An array for each field of the same records.
        Npz = "npz",
    }
}

impl OddsFormat {
    pub(crate) fn has_records(self) -> bool {
        matches!(self, OddsFormat::Jsonl | OddsFormat::Parquet | OddsFormat::Npz)
    }
}

/// The names of a record's grids. The last is only there if the layout is known.
pub(crate) const GRIDS: [&str; 3] = ["position", "odds", "board"];

/// A part of some [`Lines`] ends with the line that takes it past this size.
const PART_SIZE: usize = 4 << 20;

/// The formats in which each position's lines begin with a row of a table.
pub(crate) struct OddsLines {
    rows: RowWriter,
    backend: Backend,
    is_csv: bool,
    has_layouts: bool,
}

impl OddsLines {
    pub(crate) fn new(
        backend: Backend,
        format: OddsFormat,
        carried: &Carried,
        columns: &[Quantity],
        has_layouts: bool,
    ) -> Result<OddsLines> {
        let is_csv = format == OddsFormat::Csv;
        let rows = match is_csv {
            true => RowWriter::new(TableFormat::Csv, carried, &[Column::Case.into()])?,
            false => RowWriter::new(TableFormat::Jsonl, carried, columns)?,
        };
        Ok(OddsLines { rows, backend, is_csv, has_layouts })
    }
}

impl LineFormat for OddsLines {
    fn header(&self) -> Vec<u8> {
        self.rows
            .header()
            .strip_suffix(b"\n")
            .map_or_else(Vec::new, |names| [names, b",row,col,odds\n"].concat())
    }

    fn write_lines(&self, chunk: &Chunk, Lines { text: out, rest }: &mut Lines) -> Option<usize> {
        let (first, mut first_cell) = rest.take().unwrap_or_default();
        let (mut rows, mut ends) = (Buffer::default(), vec![0]);
        let formula = self.rows.write_each(&chunk.table, &mut rows, Some(&mut ends));
        let (rows, mut cells, mut spare) = (rows.take(), Vec::new(), Bitmap::default());
        for (n, (board, ends)) in chunk.batch.boards().zip(ends.windows(2)).enumerate().skip(first)
        {
            let (mines, play) =
                (chunk.batch.grid(&board, &mut spare), chunk.batch.context(board.first).play);
            let (shape, row) = (
                board.shape,
                &rows[ends[0]..ends[1] - if self.is_csv { "\n" } else { "}\n" }.len()],
            );
            cells.clear();
            seen(mines, play).push_cells(&mut cells);
            if self.is_csv {
                let unwritten = std::mem::take(&mut first_cell)..cells.len();
                for at in unwritten.filter(|&at| cells[at] == codes::CLOSED) {
                    if out.len() > PART_SIZE {
                        *rest = Some((n, at));
                        return formula;
                    }
                    out.put(row);
                    for number in [at / shape.cols, at % shape.cols] {
                        out.put(b",");
                        out.number(number as u64 + 1);
                    }
                    out.put(b",");
                    out.put(&matrix::spell_odds(millionths(play.odds[at]) as u32));
                    out.put(b"\n");
                }
                continue;
            }
            out.put(row);
            out.put(b",\"position\":");
            matrix::write_position(&cells, shape.cols, out);
            out.put(b",\"odds\":");
            matrix::write_odds(self.backend, play.odds, shape.cols, out);
            if self.has_layouts {
                out.put(b",\"board\":");
                for row in 0..shape.rows {
                    matrix::write_booleans(
                        if row == 0 { b'[' } else { b',' },
                        mines.row(row),
                        shape.cols,
                        out,
                    );
                }
                out.put(b"]");
            }
            out.put(b"}\n");
        }
        formula
    }
}
