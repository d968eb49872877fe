//! Grids of neighbour counts.

use std::str::FromStr;

use super::{Boards, GridWriter, Header, Pen, npy};
use crate::{
    Error, Result,
    kernel::counts::{OVERRUN, Spelling},
    names::named_enum,
    output::buffer::Buffer,
    pipeline::chunk::{Banding, Slice},
    simd::dispatch,
};

named_enum! {
    /// A way to write each board's neighbour counts.
    pub enum CountsFormat as "format" {
        /// `Field #1:` and rows of digits and `*`, with blank lines between fields.
        Judge = "judge",
        /// The rows alone.
        Plain = "plain",
        /// A matrix on each line, in which a mine has its count too.
        Json = "json" | "jsonl",
        /// `case,row,col,mine,count`, a line for each cell.
        Csv = "csv",
        /// An `int8` array of shape `(boards, rows, cols)`, in which a mine is -1.
        Npy = "npy",
    }
}

/// What a mine's cell shows in a grid of counts.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum MineCells {
    /// What the format usually shows.
    #[default]
    Default,
    /// The number of mines next to it.
    Count,
    /// A character in text, or an integer in JSON and NumPy.
    Mark(String),
}

impl FromStr for MineCells {
    type Err = Error;

    /// `count`, or a mark.
    fn from_str(text: &str) -> Result<MineCells> {
        Ok(if text == "count" { MineCells::Count } else { MineCells::Mark(text.to_owned()) })
    }
}

/// Stands in for a mark of several bytes until the row is copied.
const MINE: u8 = b'*';

impl CountsFormat {
    pub(crate) fn writer(self, mine_cells: &MineCells) -> Result<GridWriter> {
        let mark = match (mine_cells, self) {
            (MineCells::Mark(mark), _) => Some(mark.as_str()),
            (MineCells::Default, CountsFormat::Judge | CountsFormat::Plain) => Some("*"),
            (MineCells::Default, CountsFormat::Npy) => Some("-1"),
            _ => None,
        };
        let refuse =
            |kind: &str| Error::usage(format_args!("in {self}, a mine's cell shows `count`{kind}"));
        Ok(match self {
            CountsFormat::Judge | CountsFormat::Plain => {
                if mark.is_some_and(|mark| {
                    mark.chars().count() != 1 || mark.contains(char::is_control)
                }) {
                    return Err(refuse(" or one character"));
                }
                let (mark, is_judge) = (mark.map(str::to_owned), self == CountsFormat::Judge);
                let write = move |slice: &Slice<'_>, pen: &mut Pen| {
                    text(slice, pen, is_judge, mark.as_deref())
                };
                GridWriter { is_spaced: is_judge, ..GridWriter::new(write) }
            }
            CountsFormat::Json => {
                let mark = mark
                    .map(str::parse::<i64>)
                    .transpose()
                    .map_err(|_| refuse(" or an integer"))?;
                let mark = mark.map(|mark| mark.to_string());
                GridWriter {
                    expansion: 2,
                    ..GridWriter::new(move |slice, pen| json(slice, pen, mark.as_deref()))
                }
            }
            CountsFormat::Csv if mark.is_some() => {
                return Err(refuse("; the `mine` column marks it"));
            }
            CountsFormat::Csv => GridWriter {
                expansion: 16,
                header: Header::Fixed(b"case,row,col,mine,count\n"),
                ..GridWriter::new(csv)
            },
            CountsFormat::Npy => {
                let mark = mark
                    .map(str::parse::<i8>)
                    .transpose()
                    .map_err(|_| refuse(" or -128 to 127"))?;
                let spelling = Spelling { zero: 0, mine: mark.map(i8::cast_unsigned) };
                GridWriter {
                    banding: Banding::IfHeightIsKnown,
                    header: Header::Counted(|boards, shape| npy::header("|i1", boards, shape)),
                    boards: Boards::OneShape,
                    ..GridWriter::new(move |slice, pen| write_rows(slice, pen, spelling, None))
                }
            }
        })
    }
}

fn text(slice: &Slice<'_>, pen: &mut Pen, is_judge: bool, mark: Option<&str>) {
    if is_judge && slice.strip.is_first() {
        pen.out.put(b"\nField #");
        pen.out.number(slice.label.case);
        pen.out.put(b":\n");
    }
    match mark.map(str::as_bytes) {
        Some(mark @ [_, _, ..]) => for_each_row(slice, pen, Some(MINE), |_, cells, out| {
            cells
                .iter()
                .for_each(|&cell| if cell == MINE { out.put(mark) } else { out.put(&[cell]) });
            out.put(b"\n");
        }),
        mark => write_rows(
            slice,
            pen,
            Spelling { zero: b'0', mine: mark.map(|mark| mark[0]) },
            Some(b'\n'),
        ),
    }
}

fn json(slice: &Slice<'_>, pen: &mut Pen, mark: Option<&str>) {
    for_each_row(slice, pen, mark.map(|_| MINE), |row, cells, out| {
        out.put(if row == 0 { b"[" } else { b"," });
        match mark {
            None => {
                let pairs = out.spare(2 * cells.len());
                pairs
                    .as_chunks_mut()
                    .0
                    .iter_mut()
                    .zip(cells)
                    .for_each(|(pair, &cell)| *pair = [b',', cell]);
                pairs[0] = b'[';
                out.keep(2 * cells.len());
            }
            Some(mark) => {
                for (col, &cell) in cells.iter().enumerate() {
                    out.put(if col == 0 { b"[" } else { b"," });
                    if cell == MINE { out.put(mark.as_bytes()) } else { out.put(&[cell]) }
                }
            }
        }
        out.put(b"]");
    });
    if slice.strip.is_last() {
        pen.out.put(b"]\n");
    }
}

fn csv(slice: &Slice<'_>, pen: &mut Pen) {
    for_each_row(slice, pen, None, |row, cells, out| {
        for (col, &count) in cells.iter().enumerate() {
            for number in [slice.label.case, row as u64 + 1, col as u64 + 1] {
                out.number(number);
                out.put(b",");
            }
            out.put(&[
                b'0' + u8::from(slice.strip.grid.get(row - slice.top, col)),
                b',',
                count,
                b'\n',
            ]);
        }
    });
}

/// Writes each row straight to the output: a byte for each cell, and then `end`.
fn write_rows(
    slice: &Slice<'_>,
    Pen { level, out, counter, .. }: &mut Pen,
    spelling: Spelling,
    end: Option<u8>,
) {
    let (grid, own) = (slice.strip.grid, slice.strip.own.clone());
    let len = own.len() * (grid.shape.cols + usize::from(end.is_some()));
    dispatch!(*level, simd => {
        counter.count(simd, grid);
        counter.spell(simd, own.clone(), spelling, end, out.spare(len + OVERRUN));
    });
    out.keep(len);
}

/// Calls `write` with each row's number in its board, from 0, and its cells as digits or `mine`.
fn for_each_row(
    slice: &Slice<'_>,
    pen: &mut Pen,
    mine: Option<u8>,
    mut write: impl FnMut(usize, &[u8], &mut Buffer),
) {
    let (grid, Pen { level, out, counter, row: cells }) = (slice.strip.grid, pen);
    let (own, cols) = (slice.strip.own.clone(), grid.shape.cols);
    cells.resize(own.len() * cols + OVERRUN, 0);
    dispatch!(*level, simd => {
        counter.count(simd, grid);
        counter.spell(simd, own.clone(), Spelling { zero: b'0', mine }, None, cells);
    });
    for (row, cells) in own.zip(cells.chunks(cols)) {
        write(slice.top + row, cells, out);
    }
}
