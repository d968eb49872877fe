//! NumPy arrays, in `.npy` files or in memory.

mod element;
mod header;

use std::ops::Range;

use self::element::Element;
use super::{Cut, Format, Guess, Opening, Parser};
use crate::{
    Error, Result,
    board::bitmap::{Bitmap, Shape},
    input::{Options, stitch::Stitcher},
    kernel::{
        components::lanes,
        pack::Alphabet,
        stencil::{Layout, Stencil},
    },
    pipeline::chunk::Chunk,
    simd::dispatch,
};

pub(super) const FORMAT: Format = Format { sniff: |head, _| head.starts_with(header::MAGIC), open };

fn open(head: &[u8], options: &Options) -> Opening {
    let (header, start) = header::read(head)?;
    let array =
        Array { fortran: header.fortran_order, ..Array::new(&header.descr, &header.shape)? };
    Ok((array.parser(options)?, start))
}

/// What an array's bytes mean.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Array {
    element: Element,
    pub boards: u64,
    shape: Shape,
    fortran: bool,
}

impl Array {
    pub(crate) fn new(element: &str, dimensions: &[u64]) -> Result<Array> {
        let (boards, shape) = match *dimensions {
            [0, _, _] => (0, Shape { rows: 1, cols: 1 }),
            [boards, rows, cols] => (boards, Shape::new(rows, cols)?),
            [rows, cols] => (1, Shape::new(rows, cols)?),
            _ => {
                let expected = "expected (rows, cols) or (boards, rows, cols)";
                return Err(Error::input(format_args!(
                    "the array's shape is {dimensions:?}; {expected}"
                )));
            }
        };
        Ok(Array { element: Element::new(element)?, boards, shape, fortran: false })
    }

    pub(crate) fn parser(self, options: &Options) -> Result<Box<dyn Parser>> {
        let mine = options.mine.as_ref().map(|mine| match (mine.number, mine.text.as_str()) {
            (Some(number), _) => Ok(number),
            (_, "true" | "True") => Ok(1.0),
            (_, "false" | "False") => Ok(0.0),
            (_, text) => {
                Err(Error::input(format_args!("an array holds numbers, and `{text}` is none")))
            }
        });
        Ok(Box::new(Rows::new(self, mine.transpose()?, 0)))
    }

    fn row_bytes(self) -> usize {
        self.shape.cols * self.element.size()
    }

    /// Copies a range of the bytes in C order out of `data`, which is in Fortran order.
    fn gather(self, data: &[u8], range: Range<usize>, out: &mut Vec<u8>) -> Result<()> {
        let (Shape { rows, cols }, size) = (self.shape, self.element.size());
        if self.boards.checked_mul(self.shape.cells() * size as u64) != Some(data.len() as u64) {
            return Err(Error::input("the array's length doesn't match the shape in its header"));
        }
        let boards = self.boards as usize;
        let lines = range.start / self.row_bytes()..range.end / self.row_bytes();
        out.resize(range.len(), 0);
        // Boards are the fastest axis of `data`, so they are the innermost loop.
        for first in lines.start..lines.end.min(lines.start + rows) {
            for col in 0..cols {
                let from = data[(first / rows + boards * (first % rows + rows * col)) * size..]
                    .chunks(size);
                for (line, element) in (first - lines.start..lines.len()).step_by(rows).zip(from) {
                    out[(line * cols + col) * size..][..size].copy_from_slice(element);
                }
            }
        }
        Ok(())
    }
}

/// Reads an array as one long sequence of rows.
struct Rows {
    array: Array,
    mine: Option<f64>,
    /// The rows read so far, of all boards.
    done: u64,
    board: Bitmap,
    stitcher: Stitcher,
    /// A byte for each cell: 0 if safe, 1 if a mine, and anything else if neither.
    cells: Vec<u8>,
}

const BINARY: Alphabet = Alphabet { mines: [1; 2], safe: 0 };

impl Rows {
    fn new(array: Array, mine: Option<f64>, done: u64) -> Rows {
        let mut board = Bitmap::default();
        board.reset(array.shape.cols);
        Rows { array, mine, done, board, stitcher: Stitcher::default(), cells: Vec::new() }
    }

    fn row_in_board(&self) -> usize {
        (self.done % self.array.shape.rows as u64) as usize
    }

    /// Calls `read` with a byte for each element of `bytes`.
    fn with_cells<R>(&mut self, bytes: &[u8], read: impl FnOnce(&mut Rows, &[u8]) -> R) -> R {
        let mut cells = std::mem::take(&mut self.cells);
        let result = read(self, self.array.element.cells(bytes, self.mine, &mut cells));
        self.cells = cells;
        result
    }

    /// Packs rows into `self.board`. Returns how many were valid.
    fn pack(&mut self, cells: &[u8], rows: usize, chunk: &Chunk) -> usize {
        let (shape, room) = (self.array.shape, self.board.spare(rows));
        let valid = dispatch!(chunk.rules.level, simd => {
            let symbols = BINARY.symbols(simd);
            let mut valid = symbols.pack_even_rows(cells, shape.cols, &[], room);
            while valid < rows && symbols.pack_row(&cells[valid * shape.cols..], shape.cols, &mut room[valid * shape.stride()..]) {
                valid += 1;
            }
            valid
        });
        self.board.keep(valid);
        valid
    }

    /// Reads whole rows, up to the end of the piece.
    fn read(&mut self, bytes: &[u8], cells: &[u8], chunk: &mut Chunk) -> Result<()> {
        let shape = self.array.shape;
        let layout = Layout { shape, first_row: 0, pitch: shape.cols };
        let stencil = lanes::fits(shape)
            .then(|| Stencil::new(&vec![0; shape.cells() as usize], layout, BINARY));
        let mut at = 0;
        while at < cells.len() {
            let row = self.row_in_board();
            if let (0, Some(stencil)) = (row, &stencil) {
                let boards = chunk.batch.push_stencilled(
                    chunk.rules.level,
                    stencil,
                    &cells[at..],
                    usize::MAX,
                );
                at += boards * stencil.len();
                self.done += (boards * shape.rows) as u64;
            }
            let rows = (shape.rows - row).min((cells.len() - at) / shape.cols);
            // Rows of a board that was skipped are not looked at.
            if row == self.stitcher.rows() + self.board.shape().rows {
                let valid = self.pack(&cells[at..], rows, chunk);
                if valid < rows {
                    self.stitcher.reset();
                    self.board.reset(shape.cols);
                    chunk.reject(self.bad_cell(
                        bytes,
                        cells,
                        at + valid * shape.cols,
                        row + valid,
                    ))?;
                } else if row + rows == shape.rows {
                    self.stitcher.finish(&mut self.board, chunk);
                    self.board.reset(shape.cols);
                }
            }
            at += rows * shape.cols;
            self.done += rows as u64;
        }
        Ok(())
    }

    fn bad_cell(&self, bytes: &[u8], cells: &[u8], row_start: usize, row: usize) -> Error {
        let col = cells[row_start..].iter().position(|&cell| cell > 1).unwrap_or(0);
        let value = self.array.element.value(bytes, row_start + col);
        Error::input(format_args!(
            "row {}, column {} is {value}, not 0 or 1; say which value is a mine with --mine",
            row + 1,
            col + 1
        ))
    }

    fn rows_left(&self) -> u64 {
        self.array.boards.saturating_mul(self.array.shape.rows as u64).saturating_sub(self.done)
    }

    fn suspend(&mut self, chunk: &mut Chunk) -> Result<()> {
        let height = Some(self.array.shape.rows);
        self.stitcher.suspend(&mut self.board, chunk, height).map_err(|error| chunk.blame(error))
    }
}

/// The rows that end an earlier piece's board are in the chunk's band, and the parser has the rest.
struct Guessed {
    lead: usize,
    parser: Rows,
}

impl Parser for Rows {
    fn cut(&self) -> Cut {
        let (array, unit) = (self.array, self.array.row_bytes());
        if array.fortran {
            Cut::Reordered {
                unit,
                gather: Box::new(move |data, range, out| array.gather(data, range, out)),
            }
        } else {
            Cut::Every(unit)
        }
    }

    fn parse(&mut self, piece: &[u8], last: bool, chunk: &mut Chunk) -> Result<()> {
        let rows = self.rows_left().min((piece.len() / self.array.row_bytes()) as u64) as usize;
        let (bytes, rest) = piece.split_at(rows * self.array.row_bytes());
        self.with_cells(bytes, |rows, cells| rows.read(bytes, cells, chunk))?;
        if self.rows_left() == 0 && !rest.is_empty() {
            return Err(Error::input(
                "there is more data than the shape in the header accounts for",
            ));
        }
        if self.rows_left() > 0 && (last || !rest.is_empty()) {
            let message =
                format_args!("the array ends early: its header says {} boards", self.array.boards);
            return Err(chunk.blame(Error::input(message)));
        }
        self.suspend(chunk)
    }

    fn guess(&self, piece: &[u8], offset: usize, chunk: &mut Chunk) -> Option<Guess> {
        let (shape, row_bytes) = (self.array.shape, self.array.row_bytes());
        let mut parser = Rows::new(self.array, self.mine, self.done + (offset / row_bytes) as u64);
        let rows = piece.len() / row_bytes;
        if !piece.len().is_multiple_of(row_bytes) || rows as u64 > parser.rows_left() {
            return None;
        }
        let lead = rows.min((shape.rows - parser.row_in_board()) % shape.rows);
        parser.with_cells(piece, |parser, cells| {
            std::mem::swap(&mut parser.board, &mut chunk.band.fresh);
            parser.board.reset(shape.cols);
            let valid = parser.pack(cells, lead, chunk);
            std::mem::swap(&mut parser.board, &mut chunk.band.fresh);
            parser.done += lead as u64;
            (valid == lead).then_some(())?;
            parser.read(&piece[lead * row_bytes..], &cells[lead * shape.cols..], chunk).ok()
        })?;
        parser.cells = Vec::new();
        Some(Box::new(Guessed { lead, parser }))
    }

    fn adopt(&mut self, guess: Guess, chunk: &mut Chunk) -> Result<bool> {
        let (Ok(guess), true) =
            (guess.downcast::<Guessed>(), self.stitcher.rows() == self.row_in_board())
        else {
            return Ok(false);
        };
        let height = self.array.shape.rows;
        if self.stitcher.rows() > 0 && self.stitcher.rows() + guess.lead == height {
            self.stitcher.close(chunk);
        } else if guess.lead > 0 {
            self.stitcher.extend(chunk, Some(height)).map_err(|error| chunk.blame(error))?;
        }
        self.stitcher.open(guess.parser.board.grid());
        self.done = guess.parser.done;
        Ok(true)
    }

    fn resume(&mut self, _: &[u8], boards: u64) -> Option<usize> {
        self.done = boards.saturating_mul(self.array.shape.rows as u64);
        (!self.array.fortran).then_some(0)
    }

    fn next_start(&self, _: &[u8], range: Range<usize>) -> Option<usize> {
        Some(range.start.next_multiple_of(self.array.row_bytes() * self.array.shape.rows))
            .filter(|at| range.contains(at))
    }
}
