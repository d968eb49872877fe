//! A board for a terminal. Without colour it still says everything.

use std::fmt::Write;

use anyhow::Result;
use console::Style;

use super::Picture;

/// Pale backgrounds for openings, and the game's colours for numbers, from the 256-colour palette.
const OPENINGS: [u8; 8] = [153, 223, 157, 225, 229, 159, 217, 189];
pub(super) const NUMBERS: [u8; 9] = [244, 21, 28, 160, 18, 88, 30, 16, 240];

pub(super) fn draw(picture: &Picture, is_coloured: bool) -> Result<String> {
    let mut out = picture.caption() + "\n\n";
    for row in 0..picture.board.rows() {
        for col in 0..picture.board.cols() {
            let cell = picture.cell(row, col);
            let symbol = match (cell.count, cell.opening) {
                (None, _) if cell.is_clicked => 'F',
                (None, _) => '*',
                (Some(0), Some(opening)) => char::from(b'a' + (opening % 26) as u8),
                (Some(count), _) => char::from(b'0' + count),
            };
            let (ink, paper) = match cell.count {
                None => (16, 248),
                Some(count) => (
                    NUMBERS[usize::from(count)],
                    cell.opening.map_or(231, |n| OPENINGS[n % OPENINGS.len()]),
                ),
            };
            let text = match (cell.is_clicked && cell.count.is_some(), cell.is_chorded) {
                (true, true) => format!("{{{symbol}}}"),
                (true, false) => format!("[{symbol}]"),
                (false, true) => format!("({symbol})"),
                (false, false) => format!(" {symbol} "),
            };
            write!(
                out,
                "{}",
                Style::new()
                    .color256(ink)
                    .on_color256(paper)
                    .force_styling(is_coloured)
                    .apply_to(text)
            )?;
        }
        out.truncate(out.trim_end().len());
        out.push('\n');
    }
    let Some(numbered) = &picture.numbered else {
        return Ok(out + "\n[ ] click   * mine   a-z the zeros of an opening\n");
    };
    out += "\n[ ] click   ( ) chord   { } both   F flag   * mine   a-z the zeros of an opening\n\n";
    let width = numbered.moves.len().to_string().len();
    for (number, step) in (1..).zip(&numbered.moves) {
        writeln!(
            out,
            "{number:>width$}. {:5} row {}, column {}",
            step.action.name(),
            step.row + 1,
            step.col + 1
        )?;
    }
    Ok(out)
}
