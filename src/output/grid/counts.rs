//! Grids of neighbour counts.

use std::str::FromStr;

use super::{BoardRule, GridScratch, GridWriter, Preamble, npy};
use crate::{
    Error, Result,
    kernel::counts::{OVERRUN, Spelling},
    names::named_enum,
    output::buffer::Buffer,
    pipeline::band::{Banding, BoardRows},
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
        Json = "json" | "jsonl" | "ndjson",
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
    pub(crate) fn writer(self, mine_cells: &MineCells, reveals: bool) -> Result<GridWriter> {
        if reveals && *mine_cells != MineCells::Default {
            return Err(Error::usage(
                "--reveal shows no mine, so --mine-cells does not go with it",
            ));
        }
        // Closed cells include the mines, and take their mark.
        let mark = match (mine_cells, self) {
            (_, CountsFormat::Judge | CountsFormat::Plain) if reveals => Some("?"),
            (_, CountsFormat::Json | CountsFormat::Npy) if reveals => Some("-2"),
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
                let mark = mark.map(str::to_owned);
                let is_judge = self == CountsFormat::Judge;
                let write = move |part: &BoardRows<'_>, scratch: &mut GridScratch| {
                    text(part, scratch, is_judge, mark.as_deref())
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
                    ..GridWriter::new(move |part, scratch| json(part, scratch, mark.as_deref()))
                }
            }
            CountsFormat::Csv if mark.is_some() => {
                return Err(refuse("; the `mine` column marks it"));
            }
            CountsFormat::Csv => GridWriter {
                expansion: 16,
                header: Preamble::Fixed(b"case,row,col,mine,count\n"),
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
                    header: Preamble::Counted(|boards, shape| npy::header("|i1", boards, shape)),
                    boards: BoardRule::OneShape,
                    ..GridWriter::new(move |part, scratch| {
                        write_rows(part, scratch, spelling, None)
                    })
                }
            }
        })
    }
}

fn text(part: &BoardRows<'_>, scratch: &mut GridScratch, is_judge: bool, mark: Option<&str>) {
    if is_judge && part.strip.is_first() {
        scratch.out.put(b"\nField #");
        scratch.out.number(part.label.case);
        scratch.out.put(b":\n");
    }
    match mark.map(str::as_bytes) {
        Some(mark @ [_, _, ..]) => for_each_row(part, scratch, Some(MINE), |_, cells, out| {
            cells
                .iter()
                .for_each(|&cell| if cell == MINE { out.put(mark) } else { out.put(&[cell]) });
            out.put(b"\n");
        }),
        mark => write_rows(
            part,
            scratch,
            Spelling { zero: b'0', mine: mark.map(|mark| mark[0]) },
            Some(b'\n'),
        ),
    }
}

fn json(part: &BoardRows<'_>, scratch: &mut GridScratch, mark: Option<&str>) {
    for_each_row(part, scratch, mark.map(|_| MINE), |row, cells, out| {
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
    if part.strip.is_last() {
        scratch.out.put(b"]\n");
    }
}

fn csv(part: &BoardRows<'_>, scratch: &mut GridScratch) {
    for_each_row(part, scratch, part.open.map(|_| MINE), |row, cells, out| {
        for (col, &count) in cells.iter().enumerate() {
            for number in [part.label.case, row as u64 + 1, col as u64 + 1] {
                out.number(number);
                out.put(b",");
            }
            let mine = b'0' + u8::from(part.strip.grid.get(row - part.top, col));
            if count == MINE {
                out.put(&[mine, b',', b'\n'])
            } else {
                out.put(&[mine, b',', count, b'\n'])
            }
        }
    });
}

/// Writes each row straight to the output: a byte for each cell, and then `end`.
fn write_rows(
    part: &BoardRows<'_>,
    GridScratch { level, out, counter, .. }: &mut GridScratch,
    spelling: Spelling,
    end: Option<u8>,
) {
    let (grid, own) = (part.strip.grid, part.strip.own.clone());
    let len = own.len() * (grid.shape.cols + usize::from(end.is_some()));
    dispatch!(*level, simd => {
        counter.count(simd, grid);
        counter.spell(simd, own.clone(), spelling, end, out.spare(len + OVERRUN));
    });
    hide_closed(part, &mut out.spare(len)[..len], spelling.mine);
    out.keep(len);
}

/// Calls `write` with each row's number in its board, from 0, and its cells as digits or `mine`.
fn for_each_row(
    part: &BoardRows<'_>,
    scratch: &mut GridScratch,
    mine: Option<u8>,
    mut write: impl FnMut(usize, &[u8], &mut Buffer),
) {
    let grid = part.strip.grid;
    let GridScratch { level, out, counter, row: cells, .. } = scratch;
    let (own, cols) = (part.strip.own.clone(), grid.shape.cols);
    cells.resize(own.len() * cols + OVERRUN, 0);
    dispatch!(*level, simd => {
        counter.count(simd, grid);
        counter.spell(simd, own.clone(), Spelling { zero: b'0', mine }, None, cells);
    });
    hide_closed(part, &mut cells[..own.len() * cols], mine);
    for (row, cells) in own.zip(cells.chunks(cols)) {
        write(part.top + row, cells, out);
    }
}

/// Puts the mark on each closed cell of a part's rows, which fill `cells` evenly.
fn hide_closed(part: &BoardRows<'_>, cells: &mut [u8], mark: Option<u8>) {
    let (Some(open), Some(mark), own) = (part.open, mark, part.strip.own.clone()) else { return };
    for (cells, row) in cells.chunks_mut(cells.len() / own.len()).zip(own) {
        for (col, cell) in cells[..open.shape.cols].iter_mut().enumerate() {
            *cell = if open.get(part.top + row, col) { *cell } else { mark };
        }
    }
}
