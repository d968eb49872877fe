//! A world, as AI courses generate them: `ROWS COLS`, the first click as `X Y`, and spaced bits.
//!
//! `X` and `Y` count from 1, and `Y` counts up from the bottom row.

use super::one_board::OneBoard;
use crate::{
    Error, Result,
    bitmap::{Bitmap, Cell, RowBuilder, Shape},
    error::quote,
    input::{
        Options,
        parse::parser::Format,
        text::{
            self,
            line::{self, Notation, Sizes},
        },
    },
    text::lines,
};

pub(in crate::input) const FORMAT: Format =
    Format { sniff, open: |_, _| OneBoard::with_start(decode) };

fn sniff(head: &[u8], options: &Options) -> bool {
    let mut lines = text::significant_lines(head);
    let [Some(size), Some(start), Some(row)] = [(); 3].map(|()| lines.next()) else { return false };
    let (Some(Sizes::Two(rows @ 1.., cols)), Some(Sizes::Two(..))) =
        (Sizes::parse(size), Sizes::parse(start))
    else {
        return false;
    };
    // On a board two wide, the click could be the first row of a `rect` file.
    let is_rect = || {
        let rest = text::significant_lines(head).skip(2);
        cols == 2
            && text::bits::is_row(start)
            && rest.enumerate().last().is_none_or(|(n, last)| {
                n as u64 + 1 != rows || Sizes::parse(last) == Some(Sizes::Two(0, 0))
            })
    };
    options.mine.is_none()
        && text::bits::is_row(row)
        && line::fields(row).count() as u64 == cols
        && !is_rect()
}

/// Whether some whole lines are the start of a world, and too few to tell it.
pub(in crate::input) fn is_unsettled(lines: &[u8]) -> bool {
    let is_pair = |content| matches!(Sizes::parse(content), Some(Sizes::Two(1.., 1..)));
    text::significant_lines(lines).nth(2).is_none() && text::significant_lines(lines).all(is_pair)
}

fn decode(bytes: &[u8]) -> Result<(Bitmap, Option<Cell>)> {
    let mut lines = (1..).zip(lines(bytes)).filter(|(_, line)| !line::trim(line).0.is_empty());
    let mut pair = |what: &str| {
        let (number, line) =
            lines.next().ok_or_else(|| Error::input(format_args!("there is no line `{what}`")))?;
        match Sizes::parse(line::trim(line).0) {
            Some(Sizes::Two(a, b)) => Ok((number, a, b)),
            _ => Err(Error::input(format_args!(
                "expected `{what}`, found {}",
                quote(line::trim(line).0)
            ))
            .on_line(number)),
        }
    };
    let (number, rows, cols) = pair("ROWS COLS")?;
    let (start_line, x, y) = pair("X Y")?;
    let shape = Shape::new(rows, cols).map_err(|error| error.on_line(number))?;
    if !(1..=cols).contains(&x) || !(1..=rows).contains(&y) {
        return Err(Error::input(format_args!(
            "the first click is outside the board, which is {shape}"
        ))
        .on_line(start_line));
    }
    let mut board = Bitmap::default();
    let mut row = RowBuilder::default();
    board.reset(shape.cols);
    for row_number in 1..=shape.rows {
        let (number, line) = lines
            .next()
            .ok_or_else(|| Error::input(format_args!("row {row_number} of {rows} is missing")))?;
        row.clear();
        let read = line::read_row(line, &Notation::Bits, &mut row);
        read.and_then(|()| row.append_to(&mut board, row_number))
            .map_err(|error| error.on_line(number))?;
    }
    match lines.next() {
        Some((number, _)) => {
            Err(Error::input("a world is one board, and there is more after its last row")
                .on_line(number))
        }
        None => Ok((board, Some(((rows - y) as usize, x as usize - 1)))),
    }
}
