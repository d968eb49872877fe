//! Grids of neighbour counts.

use std::str::FromStr;

use super::{BoardRule, GridScratch, GridWriter, Preamble, npy};
use crate::{
    Error, Result,
    batch::{Batch, Place, Run},
    chunk::band::{Banding, BoardRows},
    kernel::{
        counts::{OVERRUN, Spelling},
        lanes::LANES,
    },
    names::named_enum,
    output::buffer::{Buffer, NUMBER_ROOM, write_number},
    simd::{Backend, dispatch},
};

named_enum! {
    /// A way to write each board's neighbour counts.
    pub enum CountsFormat as "format" {
        /// `Field #1:` and rows of digits and `*`, with blank lines between fields.
        Judge = "judge",
        /// The rows alone. A blank line parts positions, but not layouts.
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
    /// The number of other mines next to the mine.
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

const TITLE_ROOM: usize = 16 + NUMBER_ROOM;

/// Stands in for a mark of several bytes until the row is copied.
const MINE: u8 = b'*';

impl CountsFormat {
    pub(crate) fn writer(self, mine_cells: &MineCells, reveals: bool) -> Result<GridWriter> {
        if reveals && *mine_cells != MineCells::Default {
            return Err(Error::usage(
                "«reveal» shows no mine, so «mine-cells» does not go with it",
            ));
        }
        // A position hides its mines among the closed cells, so closed cells get the mine's mark.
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
                let has_titles = self == CountsFormat::Judge;
                let writer = match mark.map(str::as_bytes) {
                    Some(mark @ [_, _, ..]) => {
                        let mark = mark.to_vec();
                        GridWriter::new(move |part, scratch| {
                            text_with_long_mark(part, scratch, has_titles, &mark)
                        })
                    }
                    mark => {
                        let mine = mark.map(|mark| mark[0]);
                        let spelling = Spelling { zero: b'0', mine, end: Some(b'\n') };
                        byte_for_each_cell(spelling, has_titles, reveals)
                    }
                };
                GridWriter { is_spaced: has_titles || reveals, ..writer }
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
                let spelling = Spelling { zero: 0, mine: mark.map(i8::cast_unsigned), end: None };
                GridWriter {
                    banding: Banding::IfHeightIsKnown,
                    header: Preamble::Counted(|boards, shape| npy::header("|i1", boards, shape)),
                    boards: BoardRule::OneShape,
                    ..byte_for_each_cell(spelling, false, reveals)
                }
            }
        })
    }
}

/// A format whose rows need no more work once they are spelled.
fn byte_for_each_cell(spelling: Spelling, has_titles: bool, reveals: bool) -> GridWriter {
    let write = move |part: &BoardRows<'_>, GridScratch { backend, out, .. }: &mut GridScratch| {
        if has_titles && part.strip.is_first() {
            title(part.label.case, out);
        } else if reveals && spelling.end.is_some() && part.strip.is_first() {
            // Without a blank line between them, positions would read back as one.
            out.put(b"\n");
        }
        let len = part.strip.own.len() * spelling.pitch(part.strip.grid.shape.cols);
        spell(*backend, part, spelling, out.spare(len + OVERRUN));
        out.keep(len);
    };
    let write_lanes = move |batch: &Batch, run: &Run, scratch: &mut GridScratch| {
        let (GridScratch { backend, out, shifted, .. }, Place::Lane(first)) = (scratch, run.place)
        else {
            return;
        };
        let len = run.shape.rows * spelling.pitch(run.shape.cols);
        dispatch!(*backend, simd => for (case, lane) in (run.first.case..).zip(first..first + run.count) {
            if lane == first || lane.is_multiple_of(LANES) {
                shifted.fill(simd, &batch.group(lane / LANES).mines[..run.shape.rows]);
            }
            let room = out.spare(TITLE_ROOM + len + OVERRUN);
            let start = if has_titles { write_title(case, room) } else { 0 };
            spelling.write_lane(simd, shifted, lane, run.shape, &mut room[start..]);
            out.keep(start + len);
        });
    };
    GridWriter {
        write_lanes: (!reveals).then(|| Box::new(write_lanes) as _),
        ..GridWriter::new(write)
    }
}

fn title(case: u64, out: &mut Buffer) {
    let len = write_title(case, out.spare(TITLE_ROOM));
    out.keep(len);
}

#[inline(always)]
fn write_title(case: u64, out: &mut [u8]) -> usize {
    out[..8].copy_from_slice(b"\nField #");
    let len = 8 + write_number(&mut out[8..], case);
    out[len..len + 2].copy_from_slice(b":\n");
    len + 2
}

fn text_with_long_mark(
    part: &BoardRows<'_>,
    scratch: &mut GridScratch,
    has_titles: bool,
    mark: &[u8],
) {
    if has_titles && part.strip.is_first() {
        title(part.label.case, &mut scratch.out);
    }
    for_each_row(part, scratch, Some(MINE), |_, cells, out| {
        cells.iter().for_each(|&cell| if cell == MINE { out.put(mark) } else { out.put(&[cell]) });
        out.put(b"\n");
    });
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
    for_each_row(part, scratch, part.context.play.plane.map(|_| MINE), |row, cells, out| {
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

/// Calls `write` with each row's number in its board, from 0, and its cells as digits or `mine`.
fn for_each_row(
    part: &BoardRows<'_>,
    scratch: &mut GridScratch,
    mine: Option<u8>,
    mut write: impl FnMut(usize, &[u8], &mut Buffer),
) {
    let grid = part.strip.grid;
    let GridScratch { backend, out, row: cells, .. } = scratch;
    let (own, cols) = (part.strip.own.clone(), grid.shape.cols);
    cells.resize(own.len() * cols + OVERRUN, 0);
    spell(*backend, part, Spelling { zero: b'0', mine, end: None }, cells);
    for (row, cells) in own.zip(cells.chunks(cols)) {
        write(part.top + row, cells, out);
    }
}

/// Writes a part's own rows. Closed cells get the mark of a mine.
fn spell(backend: Backend, part: &BoardRows<'_>, spelling: Spelling, out: &mut [u8]) {
    let (grid, own) = (part.strip.grid, part.strip.own.clone());
    dispatch!(backend, simd => spelling.write_rows(simd, grid, own.clone(), out));
    let (Some(open), Some(mark)) = (part.context.play.plane, spelling.mine) else { return };
    for (cells, row) in out.chunks_mut(spelling.pitch(grid.shape.cols)).zip(own) {
        for (col, cell) in cells[..open.shape.cols].iter_mut().enumerate() {
            *cell = if open.get(part.top + row, col) { *cell } else { mark };
        }
    }
}
