//! A JSON list of cells as a board, a value at a time. This defines what is valid; the fast path
//! takes a part of it.

use std::sync::Arc;

use super::scanner::{Fault, Items, Scanned, Scanner, unescape};
use crate::{
    Error, Result,
    bitmap::{Bitmap, MAX_SIDE, RowBuilder, Shape, side_too_long},
    error::{plural, quote},
    input::{
        Mine,
        settings::{hints, legend::Legend},
        text::line::read_position_row,
    },
    text::{characters, number},
};

/// Whether a string in a row is one cell. If not, it is a row itself.
pub(crate) fn is_cell(text: &[u8]) -> bool {
    let is_json_number = || {
        let mut scanner = Scanner::new(text);
        number(text).is_some() && scanner.skip().is_ok() && scanner.rest().is_empty()
    };
    characters(text).nth(1).is_none() && !text.is_empty() || is_json_number()
}

pub(super) fn check_count(found: usize, shape: Shape) -> Result<()> {
    if found as u64 != shape.cells() {
        let message = format_args!(
            "there are {}, but by «shape» a board {shape} has {}",
            plural(found, "cell"),
            shape.cells()
        );
        return Err(Error::input(message));
    }
    Ok(())
}

pub(super) struct CellReader<'a> {
    mine: Option<&'a Mine>,
    legend: Option<&'a Arc<Legend>>,
    pub row: &'a mut RowBuilder,
    /// Whether the board has had marks such as `*`, and whether numbers. If it has both, a 1 is a count.
    notations: [bool; 2],
    /// The length of the row, if it has been counted.
    cols: usize,
}

impl<'a> CellReader<'a> {
    pub(super) fn new(
        mine: Option<&'a Mine>,
        legend: Option<&'a Arc<Legend>>,
        row: &'a mut RowBuilder,
    ) -> CellReader<'a> {
        row.clear();
        CellReader { mine, legend, row, notations: [false; 2], cols: 0 }
    }

    pub(super) fn read(
        &mut self,
        json: &[u8],
        shape: Option<Shape>,
        board: &mut Bitmap,
    ) -> Scanned<()> {
        let mut scanner = Scanner::new(json);
        if is_flat(json, shape)? {
            let needs_shape =
                || Error::input("expected a row, found a cell; a flat list of cells needs «shape»");
            let shape = shape.ok_or_else(needs_shape)?;
            self.read_list(&mut scanner, usize::MAX)?;
            return Ok(self.cut_rows(shape, board)?);
        }
        let mut rows = Items::ARRAY;
        board.reset(0);
        while scanner.next(&mut rows)?.is_some() {
            let start = scanner.at;
            self.row.clear();
            match scanner.peek() {
                Some(b'[') => self.read_list(&mut scanner, MAX_SIDE)?,
                Some(b'"') => self
                    .read_string(&unescape(scanner.value()?)?)
                    .map_err(|error| Fault::new(error, start))?,
                _ => {
                    return Err(Fault::new(
                        expected("a row: an array of cells, or a string", scanner.value()?),
                        start,
                    ));
                }
            }
            self.row
                .append_to(board, rows.read)
                .map_err(|error| Fault::new(error, scanner.at - 1))?;
        }
        if board.shape().rows == 0 {
            Err(Error::input("the board has no rows").into())
        } else {
            Ok(())
        }
    }

    /// Makes a board of the one long row.
    pub(super) fn cut_rows(&self, shape: Shape, board: &mut Bitmap) -> Result<()> {
        check_count(self.row.cells(), shape)?;
        board.reset(shape.widened(self.row.cell_bits()).cols);
        board.append_rows(self.row.words(), 0, shape.rows);
        Ok(())
    }

    /// Reads a character for each cell.
    pub(super) fn read_string(&mut self, row: &[u8]) -> Result<()> {
        if let Some(legend) = self.legend {
            return read_position_row(row, legend, self.row).map_err(Error::without_place);
        }
        if let Some(symbol) = self.mine.and_then(Mine::long_symbol) {
            return Err(Error::input(format_args!(
                "a row that is a string has no room for `{symbol}` in a cell"
            )));
        }
        if !row.is_ascii() && String::from_utf8(row.to_vec()).is_err() {
            return Err(Error::input("the text is not UTF-8"));
        }
        characters(row).try_for_each(|cell| self.push_text(cell))
    }

    fn read_list(&mut self, scanner: &mut Scanner<'_>, most: usize) -> Scanned<()> {
        let (start, mut cells) = (scanner.clone(), Items::ARRAY);
        while scanner.next(&mut cells)?.is_some() {
            let (at, cell) = (scanner.at, scanner.value()?);
            if self.push_json(cell).is_err() {
                // The advice in the message depends on the length of the row.
                self.cols = count(start, 3);
                self.push_json(cell).map_err(|error| Fault::new(error, at))?;
                break;
            }
            if self.row.cells() > most {
                return Err(Fault::new(side_too_long(), at));
            }
        }
        Ok(())
    }

    fn push_json(&mut self, cell: &[u8]) -> Result<()> {
        match (cell, self.mine) {
            ([b'"', ..], _) if self.legend.is_some() => {
                self.push_text(&unescape(cell).map_err(|fault| fault.error)?)?
            }
            _ if self.legend.is_some() => self.push_text(cell)?,
            (b"true" | b"false", Some(mine)) => self.row.push(mine.matches_bool(cell == b"true")),
            (b"true" | b"false", None) => self.push_plain(cell == b"true", 1)?,
            ([b'[' | b'{', ..], _) => return Err(expected("a cell", cell)),
            // Data frames mark a cell that has no number with NaN, and it is never the mine.
            ([b'N' | b'I', ..] | [b'-', b'I', ..], Some(mine)) if !mine.names_all_cells() => {
                self.row.push(false)
            }
            ([b'N' | b'I', ..] | [b'-', b'I', ..], None) => return Err(expected("a cell", cell)),
            ([b'"', ..], mine) => {
                let text = unescape(cell).map_err(|fault| fault.error)?;
                // A row in a cell's place would otherwise pass for one safe cell.
                if mine.is_some_and(|mine| mine.occurs_in(&text) && !mine.matches(&text))
                    && !is_cell(&text)
                {
                    return Err(Error::input(format_args!(
                        "{} is more than one cell",
                        quote(&text)
                    )));
                }
                self.push_text(&text)?;
            }
            _ => self.push_text(cell)?,
        }
        Ok(())
    }

    #[inline]
    pub(super) fn push_text(&mut self, cell: &[u8]) -> Result<()> {
        if let Some(legend) = self.legend {
            return legend.push(cell, self.row);
        }
        match (self.mine, cell) {
            (Some(mine), _) => self.row.push(mine.read(cell)?),
            (None, b"*" | b"#" | b".") => self.push_plain(cell != b".", 0)?,
            (None, b"0" | b"1") => self.push_plain(cell == b"1", 1)?,
            (None, _) => match number(cell) {
                Some(bit @ (0.0 | 1.0)) => self.push_plain(bit == 1.0, 1)?,
                value => {
                    let cure =
                        hints::ask_for_mine(cell, if value.is_some() { self.cols } else { 0 });
                    return Err(Error::input(format_args!("unknown cell {}; {cure}", quote(cell))));
                }
            },
        }
        Ok(())
    }

    #[inline]
    fn push_plain(&mut self, mine: bool, notation: usize) -> Result<()> {
        self.notations[notation] = true;
        if self.notations == [true; 2] {
            return Err(Error::input(
                "the board has both marks and numbers; say which is a mine with «mine»",
            ));
        }
        self.row.push(mine);
        Ok(())
    }
}

fn expected(what: &str, found: &[u8]) -> Error {
    Error::input(format_args!("expected {what}, found {}", quote(found)))
}

/// The elements of the array that comes next, up to `most`.
fn count(mut scanner: Scanner<'_>, most: u64) -> usize {
    let mut items = Items::ARRAY;
    let mut has_next = || matches!(scanner.next(&mut items), Ok(Some(_))) && scanner.skip().is_ok();
    (0..most).take_while(|_| has_next()).count()
}

/// Whether a list holds cells rather than rows.
fn is_flat(json: &[u8], shape: Option<Shape>) -> Scanned<bool> {
    let mut first = Scanner::new(&json[1..]);
    Ok(match (first.peek(), shape) {
        (Some(b'[' | b'{' | b']'), _) | (Some(b'"'), None) => false,
        (Some(b'"'), Some(shape)) => {
            characters(&unescape(first.value()?)?).nth(1).is_none()
                || count(Scanner::new(json), shape.cells() + 1) as u64 == shape.cells()
        }
        _ => true,
    })
}
