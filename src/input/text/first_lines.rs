//! First lines that are probably not what they would be read as.

use super::line::{self, Notation, Sizes, fields};
use crate::{
    Error, Reason, Result,
    text::{lines, number},
};

/// Whether a row is labels that count up, such as `0 1 2` or `1,2,3`.
fn counts_up(content: &[u8]) -> bool {
    let counts_from = |first: u32| {
        (first..).zip(fields(content)).all(|(n, field)| number(field) == Some(n.into()))
    };
    fields(content).nth(2).is_some() && (counts_from(0) || counts_from(1))
}

fn is_size(content: &[u8]) -> bool {
    let parts: Vec<_> = content.split(|byte| b"xX/".contains(byte)).take(4).collect();
    let is_number =
        |part: &&[u8]| matches!(part, [b'1'..=b'9', ..]) && part.iter().all(u8::is_ascii_digit);
    (2..=3).contains(&parts.len()) && parts.iter().all(is_number)
}

/// Refuses bare grids of layouts whose first row is a size, or labels of a kind that is not dropped.
pub(super) fn check_first_row(head: &[u8], notation: &Notation) -> Result<()> {
    let mut rows =
        (1..).zip(lines(head).map(|line| line::trim(line).0)).skip_while(|(_, row)| row.is_empty());
    let Some((line, first)) = rows.next() else { return Ok(()) };
    let second = rows.next().map_or(&[][..], |(_, row)| row);
    let (reason, message) = if counts_up(first) {
        (
            Reason::FrameHeader,
            "the first row looks like the numbers of columns, not cells; remove that line",
        )
    } else if is_size(first) {
        (Reason::SizeLine, "the first row looks like a size, not cells; remove that line")
    } else {
        return Ok(());
    };
    let error = match notation.mine() {
        Some(_) if notation.numbers_fit([&line::cells(first), &line::cells(second)]) => {
            return Ok(());
        }
        Some(_) => Error::doubtful(reason, message),
        None => Error::input(message).because(reason),
    };
    Err(error.on_line(line))
}

/// Refuses a board whose rows and columns stand on two lines, and would pass for a number of cases
/// and a side.
pub(super) fn check_size_on_two_lines(head: &[u8], notation: &Notation) -> Result<()> {
    let contents = lines(head).map(|line| notation.content(line));
    let mut contents = (1..).zip(contents).filter(|(_, content)| !content.is_empty());
    let mut size = || {
        let (line, content) = contents.next().filter(|(_, content)| !content.starts_with(b"0"))?;
        if let Sizes::One(size) = Sizes::parse(content)? { Some((line, size)) } else { None }
    };
    let (Some((line, first)), Some((_, second))) = (size(), size()) else { return Ok(()) };
    let mut widths = contents.map(|(_, content)| line::width(content, notation)).peekable();
    let Some(&Some(cols @ 2..)) = widths.peek() else { return Ok(()) };
    let rows = if cols == second { first } else { second };
    let mut is_one_board = || {
        widths.try_fold(0, |count, width| (width == Some(cols)).then_some(count + 1)) == Some(rows)
    };
    if [first, second].contains(&cols) && !line::may_be_cut(head) && is_one_board() {
        let message = format_args!("the size is on two lines; write it on one, as `{rows} {cols}`");
        return Err(Error::input(message).on_line(line));
    }
    Ok(())
}
