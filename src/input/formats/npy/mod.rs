//! NumPy arrays, in `.npy` files or in memory.

mod array;
pub(crate) mod classifier;
pub(crate) mod element;
pub(crate) mod header;

use std::ops::Range;

pub(crate) use self::array::{Array, Axes};
use self::classifier::Classifier;
use crate::{
    Error, Result,
    bitmap::{Bitmap, NO_CELL, codes::CODE_BITS},
    input::{
        Collector, Options,
        bytes::cut::Cut,
        parse::{
            parser::{Format, Guesser, Parser, Speculate, Split, Started},
            stitch::Stitcher,
        },
        settings::{
            hints,
            legend::{BLANK, unknown_cell},
            mine::unnamed_cell,
        },
    },
    kernel::{
        lanes,
        pack::{Alphabet, Cells, CodeTable},
        stencil::{RowLayout, Stencil},
    },
    simd::{Backend, dispatch},
};

pub(in crate::input) const FORMAT: Format =
    Format { sniff: |head, _| head.starts_with(header::MAGIC), open };

fn open(head: &[u8], options: &Options) -> Started {
    let (header, start) = header::read(head)?;
    if options.field_map.shape.is_some() && options.field_map.fixed_shape().is_none() {
        return Err(Error::input("a .npy file has no fields, so «shape» must be two numbers"));
    }
    let array = Array::new(
        &header.descr,
        &header.shape,
        header.fortran_order,
        options.field_map.fixed_shape(),
    )?;
    Ok((array.parser(options)?, start))
}

impl Array {
    pub(crate) fn parser(self, options: &Options) -> Result<Box<dyn Parser>> {
        let (classifier, codes) = match (&options.legend, self.element.kind, self.element.size) {
            (Some(legend), b'i', 1) => (Classifier::Bytes, Some(legend.int8.clone())),
            (legend, ..) => {
                let codes = legend
                    .as_ref()
                    .map(|_| CodeTable::new(0, |byte| if byte <= BLANK { byte } else { NO_CELL }));
                (Classifier::new(self.element, options)?, codes)
            }
        };
        Ok(Box::new(ArrayParser::new(self, classifier, codes, 0)))
    }
}

/// Reads an array as one long sequence of rows.
struct ArrayParser {
    array: Array,
    classifier: Classifier,
    /// For positions: the code of each byte that the classifier gives.
    codes: Option<CodeTable>,
    done: u64,
    board: Bitmap,
    stitcher: Stitcher,
    cells: Vec<u8>,
}

const BINARY: Alphabet = Alphabet { mines: [1; 2], safe: 0 };

impl ArrayParser {
    fn new(
        array: Array,
        classifier: Classifier,
        codes: Option<CodeTable>,
        done: u64,
    ) -> ArrayParser {
        let mut board = Bitmap::default();
        board.reset(array.shape.cols * if codes.is_some() { CODE_BITS } else { 1 });
        ArrayParser {
            codes,
            array,
            classifier,
            done,
            board,
            stitcher: Stitcher::default(),
            cells: Vec::new(),
        }
    }

    fn row_in_board(&self) -> usize {
        (self.done % self.array.shape.rows as u64) as usize
    }

    fn with_cells<R>(
        &mut self,
        backend: Backend,
        bytes: &[u8],
        read: impl FnOnce(&mut ArrayParser, &[u8]) -> R,
    ) -> R {
        let mut cells = std::mem::take(&mut self.cells);
        let (classifier, buffer) = (&self.classifier, &mut cells);
        let classified = dispatch!(backend, _ => classifier.cells(bytes, buffer));
        let result = read(self, classified);
        self.cells = cells;
        result
    }

    /// Packs rows into `self.board`. Returns how many were valid.
    fn pack(&mut self, cells: &[u8], rows: usize, out: &Collector<'_>) -> usize {
        let (cols, room) = (self.array.shape.cols, self.board.spare(rows));
        let valid = match &self.codes {
            Some(codes) => {
                dispatch!(out.rules.backend, simd => codes.cells().pack_array(simd, cells, cols, room))
            }
            None => {
                dispatch!(out.rules.backend, simd => BINARY.pack_array(simd, cells, cols, room))
            }
        };
        self.board.keep(valid);
        valid
    }

    fn read(&mut self, bytes: &[u8], cells: &[u8], out: &mut Collector<'_>) -> Result<()> {
        let shape = self.array.shape;
        let layout = RowLayout { shape, first_row: 0, pitch: shape.cols };
        let stencil =
            (self.codes.is_none() && lanes::fits(shape) && !out.rules.general_parsers_only)
                .then(|| Stencil::new(&vec![0; shape.cells() as usize], layout, BINARY));
        let (mut at, width) = (0, self.board.shape().cols);
        while at < cells.len() {
            let row = self.row_in_board();
            if let (0, Some(stencil)) = (row, &stencil) {
                let boards =
                    out.batch.push_stencilled(out.rules.backend, stencil, &cells[at..], usize::MAX);
                at += boards * stencil.len();
                self.done += (boards * shape.rows) as u64;
            }
            let rows = (shape.rows - row).min((cells.len() - at) / shape.cols);
            // Rows of a board that was skipped are not looked at.
            if row == self.stitcher.rows() + self.board.shape().rows {
                let valid = self.pack(&cells[at..], rows, out);
                if valid < rows {
                    self.stitcher.reset();
                    self.board.reset(width);
                    out.reject(self.bad_cell(bytes, cells, at + valid * shape.cols, row + valid))?;
                } else if row + rows == shape.rows {
                    self.stitcher.finish(&mut self.board, out);
                    self.board.reset(width);
                }
            }
            at += rows * shape.cols;
            self.done += rows as u64;
        }
        Ok(())
    }

    fn bad_cell(&self, bytes: &[u8], cells: &[u8], row_start: usize, row: usize) -> Error {
        let is_bad =
            |&cell: &u8| self.codes.as_ref().map_or(cell > 1, |codes| codes.code(cell) == NO_CELL);
        let col = cells[row_start..].iter().position(is_bad).unwrap_or(0);
        let value = self.array.element.value(bytes, row_start + col);
        if self.codes.is_some() {
            let is_boolean = self.array.element.kind == b'b';
            let value = if is_boolean { (value != 0.0).to_string() } else { value.to_string() };
            return unknown_cell(&format!("at row {}, column {}, {value}", row + 1, col + 1));
        }
        if let Classifier::Lookup(..) = self.classifier {
            return unnamed_cell(&format!("at row {}, column {}, {value}", row + 1, col + 1));
        }
        Error::input(format_args!(
            "row {}, column {} is {value}, not 0 or 1; {}",
            row + 1,
            col + 1,
            hints::ask_for_mine(value.to_string().as_bytes(), self.array.shape.cols)
        ))
    }

    fn rows_left(&self) -> u64 {
        self.array.boards.saturating_mul(self.array.shape.rows as u64).saturating_sub(self.done)
    }

    fn suspend(&mut self, out: &mut Collector<'_>) -> Result<()> {
        let height = Some(self.array.shape.rows);
        self.stitcher.suspend(&mut self.board, out, height).map_err(|error| out.blame(error))
    }
}

/// A speculatively parsed piece. Rows that end an earlier board are in the chunk's band, and the parser has the
/// others.
struct Guessed {
    lead: usize,
    parser: ArrayParser,
}

impl Parser for ArrayParser {
    fn cut(&self) -> Cut {
        let (array, unit) = (self.array, self.array.row_bytes());
        if array.fortran {
            Cut::Reordered {
                unit,
                gather: Box::new(move |data, range, out, passed| {
                    array.gather(data, range, out, passed)
                }),
            }
        } else {
            Cut::Every(unit)
        }
    }

    fn parse(&mut self, piece: &[u8], last: bool, out: &mut Collector<'_>) -> Result<()> {
        out.batch.declared_shape = self.array.shape();
        let rows = self.rows_left().min((piece.len() / self.array.row_bytes()) as u64) as usize;
        let (bytes, rest) = piece.split_at(rows * self.array.row_bytes());
        self.with_cells(out.rules.backend, bytes, |rows, cells| rows.read(bytes, cells, out))?;
        if self.rows_left() == 0 && !rest.is_empty() {
            return Err(Error::input(
                "there is more data than the shape in the header accounts for; if several arrays were saved to \
                 one file, save them to a file each, or as one array with numpy.concatenate",
            ));
        }
        if self.rows_left() > 0 && last {
            let message = format_args!(
                "the array ends early: its header says {}",
                crate::error::plural(self.array.boards, "board")
            );
            return out.reject(Error::input(message));
        }
        self.suspend(out)
    }

    fn guesser(&self) -> Option<Box<dyn Guesser>> {
        Some(Box::new(ArrayParser::new(
            self.array,
            self.classifier.clone(),
            self.codes.clone(),
            self.done,
        )))
    }

    fn splitter(&mut self) -> Option<&mut dyn Split> {
        Some(self)
    }
}

impl Speculate for ArrayParser {
    type Guess = Guessed;

    fn guess(&self, piece: &[u8], offset: usize, out: &mut Collector<'_>) -> Option<Guessed> {
        let shape = self.array.shape;
        let row_bytes = self.array.row_bytes();
        let mut parser = ArrayParser::new(
            self.array,
            self.classifier.clone(),
            self.codes.clone(),
            self.done + (offset / row_bytes) as u64,
        );
        let rows = piece.len() / row_bytes;
        if !piece.len().is_multiple_of(row_bytes) || rows as u64 > parser.rows_left() {
            return None;
        }
        let lead = rows.min((shape.rows - parser.row_in_board()) % shape.rows);
        parser.with_cells(out.rules.backend, piece, |parser, cells| {
            out.band.fresh.reset(parser.board.shape().cols);
            std::mem::swap(&mut parser.board, &mut out.band.fresh);
            let valid = parser.pack(cells, lead, out);
            std::mem::swap(&mut parser.board, &mut out.band.fresh);
            parser.done += lead as u64;
            if valid < lead {
                return None;
            }
            parser.read(&piece[lead * row_bytes..], &cells[lead * shape.cols..], out).ok()
        })?;
        parser.cells = Vec::new();
        // The rest of a bad board may lie in the next piece.
        (out.note_count() == 0).then_some(Guessed { lead, parser })
    }

    fn adopt(&mut self, guess: &mut Guessed, out: &mut Collector<'_>) -> Result<bool> {
        if self.stitcher.rows() != self.row_in_board() {
            return Ok(false);
        }
        let height = self.array.shape.rows;
        if self.stitcher.rows() > 0 && self.stitcher.rows() + guess.lead == height {
            self.stitcher.close(out);
        } else if guess.lead > 0 {
            self.stitcher.extend(out, Some(height)).map_err(|error| out.blame(error))?;
        }
        self.stitcher.open(guess.parser.board.grid());
        self.done = guess.parser.done;
        Ok(true)
    }
}

impl Split for ArrayParser {
    fn resume(&mut self, _: &[u8], boards: u64) -> Option<usize> {
        self.done = boards.saturating_mul(self.array.shape.rows as u64);
        (!self.array.fortran).then_some(0)
    }

    fn next_start(&self, _: &[u8], range: Range<usize>) -> Option<usize> {
        Some(range.start.next_multiple_of(self.array.row_bytes() * self.array.shape.rows))
            .filter(|at| range.contains(at))
    }
}
