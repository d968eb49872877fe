//! The boards themselves.

use super::{BoardRule, GridScratch, GridWriter, Preamble, npy};
use crate::{
    Error, Result,
    batch::{fields::Value, value},
    bitmap::{Shape, pttacg},
    chunk::band::{Banding, BoardRows},
    kernel::counts::{OVERRUN, spell_bits},
    names::named_enum,
    output::matrix::write_booleans,
    simd::dispatch,
};

named_enum! {
    /// A way to write boards. Each is an [`InputFormat`](crate::InputFormat) too.
    pub enum BoardFormat as "format" {
        /// For each board `ROWS COLS` and its rows, and at the end `0 0`.
        Rect = "rect",
        /// The number of boards, and for each its side and its rows. Boards must be square.
        Square = "square",
        /// Rows alone, with blank lines between boards.
        Grids = "grids",
        /// A matrix of booleans on each line.
        Json = "json" | "jsonl" | "ndjson",
        /// A PTTACG string on each line.
        Pttacg = "pttacg",
        /// A `bool` array of shape `(boards, rows, cols)`.
        Npy = "npy",
        /// One board, of up to 255 cells a side.
        Mbf = "mbf" | "abf",
        /// `case`, and `board` as lists of lists of Booleans. It needs the feature of that name.
        Parquet = "parquet",
    }
}

impl BoardFormat {
    /// Returns `None` for Parquet, which is not written as a sequence of grids.
    pub(crate) fn writer(self, carried: Option<&[String]>) -> Result<Option<GridWriter>> {
        let sized = |write: WriteFn| GridWriter {
            banding: Banding::IfHeightIsKnown,
            ..GridWriter::new(write)
        };
        let whole =
            |write: WriteFn| GridWriter { banding: Banding::Never, ..GridWriter::new(write) };
        Ok(Some(match self {
            BoardFormat::Parquet => return Ok(None),
            BoardFormat::Json if carried.is_some() => {
                let keys: Vec<_> = carried
                    .unwrap_or_default()
                    .iter()
                    .map(|name| serde_json::Value::from(&**name).to_string())
                    .collect();
                GridWriter {
                    expansion: 6,
                    ..GridWriter::new(move |part, scratch| record(&keys, part, scratch))
                }
            }
            _ if carried.is_some() => {
                return Err(Error::usage(format_args!(
                    "{self} has no place for the fields of «with»; write json or parquet"
                )));
            }
            BoardFormat::Rect => GridWriter { footer: b"0 0\n", ..sized(rect) },
            BoardFormat::Square => GridWriter {
                header: Preamble::Counted(|boards, _| format!("{boards}\n").into()),
                check: check_square,
                ..sized(square)
            },
            BoardFormat::Grids => GridWriter { is_spaced: true, ..GridWriter::new(grids) },
            BoardFormat::Json => GridWriter {
                expansion: 6,
                ..GridWriter::new(|part, scratch| json(part, scratch, b"]\n"))
            },
            BoardFormat::Pttacg => GridWriter { check: pttacg::check_size, ..whole(link) },
            BoardFormat::Npy => GridWriter {
                header: Preamble::Counted(|boards, shape| npy::header("|b1", boards, shape)),
                boards: BoardRule::OneShape,
                ..sized(|part, scratch| write_rows(part, scratch, [0, 1], None))
            },
            BoardFormat::Mbf => {
                GridWriter { boards: BoardRule::ExactlyOne, check: check_mbf, ..whole(mbf) }
            }
        }))
    }
}

type WriteFn = fn(&BoardRows<'_>, &mut GridScratch);

fn check_square(shape: Shape) -> Result<()> {
    if shape.rows != shape.cols {
        return Err(Error::input(format_args!("`square` can't hold a board {shape}; use `rect`")));
    }
    Ok(())
}

fn check_mbf(shape: Shape) -> Result<()> {
    if shape.rows.max(shape.cols) > 255 {
        return Err(Error::past_limit(format_args!(
            "`mbf` holds at most 255 cells a side, and this board is {shape}"
        )));
    }
    Ok(())
}

fn rect(part: &BoardRows<'_>, scratch: &mut GridScratch) {
    if part.strip.is_first() {
        scratch.out.number(part.shape.rows as u64);
        scratch.out.put(b" ");
    }
    square(part, scratch);
}

fn square(part: &BoardRows<'_>, scratch: &mut GridScratch) {
    if part.strip.is_first() {
        scratch.out.number(part.shape.cols as u64);
    }
    grids(part, scratch);
}

fn grids(part: &BoardRows<'_>, scratch: &mut GridScratch) {
    if part.strip.is_first() {
        scratch.out.put(b"\n");
    }
    write_rows(part, scratch, *b".*", Some(b'\n'));
}

/// Writes each row as a byte for each cell, and then `end`.
fn write_rows(part: &BoardRows<'_>, scratch: &mut GridScratch, symbols: [u8; 2], end: Option<u8>) {
    let grid = part.strip.grid.slice(part.strip.own.clone());
    let len = grid.shape.rows * (grid.shape.cols + usize::from(end.is_some()));
    dispatch!(scratch.backend, simd => spell_bits(simd, grid, symbols, end, scratch.out.spare(len + OVERRUN)));
    scratch.out.keep(len);
}

fn json(part: &BoardRows<'_>, GridScratch { out, .. }: &mut GridScratch, end: &[u8]) {
    let grid = part.strip.grid;
    for row in part.strip.own.clone() {
        let opener = if part.top + row == 0 { b'[' } else { b',' };
        write_booleans(opener, grid.row(row), grid.shape.cols, out);
    }
    if part.strip.is_last() {
        out.put(end);
    }
}

/// An object of the carried fields and the board.
fn record(keys: &[String], part: &BoardRows<'_>, scratch: &mut GridScratch) {
    if part.strip.is_first() {
        scratch.out.put(b"{");
        let mut values = Value::unpack(part.context.fields);
        for (key, value) in keys.iter().zip(values.by_ref()) {
            [key.as_bytes(), b":", &value::json(value), b","]
                .iter()
                .for_each(|text| scratch.out.put(text));
        }
        // The members that only some records have come last.
        scratch.out.put(values.next().map_or(&[], Value::bytes));
        scratch.out.put(b"\"board\":");
    }
    json(part, scratch, b"]}\n");
}

fn link(part: &BoardRows<'_>, scratch: &mut GridScratch) {
    scratch.row.clear();
    pttacg::encode(part.strip.grid, &mut scratch.row);
    scratch.out.put(&scratch.row);
    scratch.out.put(b"\n");
}

fn mbf(part: &BoardRows<'_>, scratch: &mut GridScratch) {
    let grid = part.strip.grid;
    scratch.out.put(&[grid.shape.cols as u8, grid.shape.rows as u8]);
    scratch.out.put(&(grid.count_ones() as u16).to_be_bytes());
    grid.ones().for_each(|(row, col)| scratch.out.put(&[col as u8, row as u8]));
}
