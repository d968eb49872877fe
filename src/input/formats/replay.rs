//! Players' binary files: MBF boards, and the layouts at the start of AVF, RMV, EVF and MVF
//! replays. Integers are big-endian.

use super::one_board::OneBoard;
use crate::{
    Error, Result,
    bitmap::{Bitmap, Shape},
    input::parse::parser::Format,
};

pub(in crate::input) const MBF: Format =
    Format { sniff: |_, _| false, open: |_, _| OneBoard::open(mbf) };
pub(in crate::input) const AVF: Format =
    Format { sniff: |_, _| false, open: |_, _| OneBoard::open(avf) };
pub(in crate::input) const EVF: Format =
    Format { sniff: |_, _| false, open: |_, _| OneBoard::open(evf) };
pub(in crate::input) const RMV: Format =
    Format { sniff: |head, _| head.starts_with(RMV_MAGIC), open: |_, _| OneBoard::open(rmv) };
pub(in crate::input) const MVF: Format =
    Format { sniff: |head, _| head.starts_with(MVF_MAGIC), open: |_, _| OneBoard::open(mvf) };

const RMV_MAGIC: &[u8] = b"*rmv";
const MVF_MAGIC: &[u8] = b"\x11M";

pub(crate) fn is_whole_mbf(bytes: &[u8]) -> bool {
    Cursor::at(bytes, 2).u16().is_ok_and(|mines| bytes.len() == 4 + 2 * mines)
}

fn mbf(bytes: &[u8]) -> Result<Bitmap> {
    let found = bytes.len();
    let expected = 4 + 2 * Cursor::at(bytes, 2).u16()?;
    if found != expected {
        let message =
            format_args!("the MBF header calls for {expected} bytes, but there are {found}");
        return Err(Error::input(message));
    }
    Cursor::at(bytes, 0).block(0)
}

fn avf(bytes: &[u8]) -> Result<Bitmap> {
    let mut cursor = Cursor::at(bytes, 5);
    let (cols, rows, mines) = match cursor.u8()? {
        3 => (8, 8, 10),
        4 => (16, 16, 40),
        5 => (30, 16, 99),
        6 => (cursor.u8()? + 1, cursor.u8()? + 1, cursor.u16()?),
        level => return Err(unsupported("AVF level", level, "3 to 6")),
    };
    lay(rows, cols, 1, (0..mines).map(|_| Ok((cursor.u8()?, cursor.u8()?))))
}

fn rmv(bytes: &[u8]) -> Result<Bitmap> {
    if !bytes.starts_with(RMV_MAGIC) {
        return Err(Error::input("not an RMV replay: it doesn't begin with `*rmv`"));
    }
    let number = |at| Cursor::at(bytes, at).u16();
    let block = match number(4)? {
        1 => 28 + number(10)? + number(12)? + number(14)?,
        2 => 30 + number(12)? + number(14)?,
        version => return Err(unsupported("RMV version", version, "1 and 2")),
    };
    Cursor::at(bytes, block + 4).block(0)
}

fn evf(bytes: &[u8]) -> Result<Bitmap> {
    let mut header = Cursor::at(bytes, 0);
    let version = header.u8()?;
    let flags = header.u8()?;
    let _ = header.u8()?;
    let rows = header.u8()?;
    let cols = header.u8()?;
    let mines = header.u16()?;
    let (start, strings) = match version {
        3 => (15, 8),
        4 => (34, if flags & 0x08 == 0 { 4 } else { 6 }),
        _ => return Err(unsupported("EVF version", version, "3 and 4")),
    };
    let mut cursor = Cursor::at(bytes, start);
    for _ in 0..strings {
        while cursor.u8()? != 0 {}
    }
    if version == 4 {
        let len = cursor.u16()?;
        cursor.take(len)?;
    }
    let bits = cursor.take((rows * cols).div_ceil(8))?;
    let cells = (0..rows * cols).filter(|cell| bits[cell / 8] << (cell % 8) & 0x80 != 0);
    let board = lay(rows, cols, 0, cells.map(|cell| Ok((cell / cols, cell % cols))))?;
    check_count(&board, mines as u64).map(|()| board)
}

fn mvf(bytes: &[u8]) -> Result<Bitmap> {
    if !bytes.starts_with(MVF_MAGIC) {
        return Cursor::at(bytes, 0).block(0);
    }
    match Cursor::at(bytes, 27).u8()? as u8 {
        b'5' | b'8' => Cursor::at(bytes, 97).block(1),
        b'6' | b'7' => Cursor::at(bytes, 84).block(1),
        version => Err(unsupported("MVF version", version.escape_ascii(), "5 to 8")),
    }
}

/// Lays mines at rows and columns that count from `origin`.
fn lay(
    rows: usize,
    cols: usize,
    origin: usize,
    mines: impl Iterator<Item = Result<(usize, usize)>>,
) -> Result<Bitmap> {
    let mut board = Bitmap::default();
    board.blank(Shape::new(rows as u64, cols as u64)?);
    for (number, mine) in (1..).zip(mines) {
        let (row, col) = mine?;
        let row = row.wrapping_sub(origin);
        let col = col.wrapping_sub(origin);
        if row >= rows || col >= cols {
            let shape = board.shape();
            return Err(Error::input(format_args!(
                "mine {number} is outside the board, which is {shape}"
            )));
        }
        if !board.insert(row, col) {
            let (row, col) = (row + 1, col + 1);
            return Err(Error::input(format_args!(
                "the mine at row {row}, column {col} is repeated"
            )));
        }
    }
    Ok(board)
}

pub(super) fn check_count(board: &Bitmap, stated: u64) -> Result<()> {
    match board.grid().count_ones() {
        found if found == stated => Ok(()),
        found => Err(Error::input(format_args!(
            "the header says {}, but the board has {found}",
            crate::error::plural(stated, "mine")
        ))),
    }
}

fn unsupported(what: &str, found: impl std::fmt::Display, known: &str) -> Error {
    Error::input(format_args!("{what} {found} is not supported, only {known}"))
}

struct Cursor<'a>(&'a [u8]);

impl<'a> Cursor<'a> {
    fn at(bytes: &'a [u8], offset: usize) -> Cursor<'a> {
        Cursor(bytes.get(offset..).unwrap_or_default())
    }

    fn take(&mut self, len: usize) -> Result<&'a [u8]> {
        self.0.split_off(..len).ok_or_else(|| Error::input("the file ends before its board does"))
    }

    fn u8(&mut self) -> Result<usize> {
        Ok(self.take(1)?[0].into())
    }

    fn u16(&mut self) -> Result<usize> {
        Ok(self.u8()? << 8 | self.u8()?)
    }

    /// A width, a height, a number of mines, and the column and row of each.
    fn block(mut self, origin: usize) -> Result<Bitmap> {
        let (cols, rows, mines) = (self.u8()?, self.u8()?, self.u16()?);
        let mine = |_| Ok((self.u8()?, self.u8()?)).map(|(col, row)| (row, col));
        lay(rows, cols, origin, (0..mines).map(mine))
    }
}
