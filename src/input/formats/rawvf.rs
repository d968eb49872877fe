//! RAWVF: `Key: value` lines, a line `Board:`, and rows of `*` and `0`.

use super::{one_board::OneBoard, replay::check_count};
use crate::{
    Error, Result,
    bitmap::{Bitmap, RowBuilder, Shape},
    error::quote,
    input::parse::parser::Format,
    text::lines,
};

pub(in crate::input) const FORMAT: Format =
    Format { sniff: |head, _| sniff(head), open: |_, _| OneBoard::open(decode) };

fn key_and_value(line: &[u8]) -> Option<(Vec<u8>, &[u8])> {
    let colon = line.iter().position(|&byte| byte == b':')?;
    Some((line[..colon].trim_ascii().to_ascii_lowercase(), line[colon + 1..].trim_ascii()))
}

fn sniff(head: &[u8]) -> bool {
    let header = lines(head).filter(|line| !line.trim_ascii().is_empty()).map_while(key_and_value);
    let keys: Vec<_> = header.map(|(key, _)| key).take(256).collect();
    let has = |wanted: &[u8]| keys.iter().any(|key| key == wanted);
    has(b"rawvf_version") || has(b"board") && (has(b"width") || has(b"height"))
}

fn decode(bytes: &[u8]) -> Result<Bitmap> {
    const KEYS: [&str; 3] = ["Width", "Height", "Mines"];
    let mut lines =
        (1..).zip(lines(bytes).map(<[u8]>::trim_ascii)).filter(|(_, line)| !line.is_empty());
    let mut values = [None; 3];
    loop {
        let (number, line) =
            lines.next().ok_or_else(|| Error::input("there is no line `Board:`"))?;
        let Some((key, value)) = key_and_value(line) else { continue };
        if key == b"board" {
            break;
        }
        if let Some(which) = KEYS.iter().position(|name| key.eq_ignore_ascii_case(name.as_bytes()))
        {
            let bad =
                || Error::input(format_args!("{} is not a number", quote(value))).on_line(number);
            values[which] = Some(String::from_utf8_lossy(value).parse().map_err(|_| bad())?);
        }
    }
    let value = |which: usize| {
        let missing =
            || Error::input(format_args!("there is no `{}:` before `Board:`", KEYS[which]));
        values[which].ok_or_else(missing)
    };
    let shape = Shape::new(value(1)?, value(0)?)?;

    let mut board = Bitmap::default();
    let mut row = RowBuilder::default();
    board.reset(shape.cols);
    let stray = |line: &[u8]| line.iter().position(|cell| !b"*0".contains(cell));
    for row_number in 1..=shape.rows {
        let missing =
            || Error::input(format_args!("row {row_number} of {} is missing", shape.rows));
        let (number, line) = lines.next().ok_or_else(missing)?;
        if let Some(at) = stray(line) {
            let message = format!("a cell is `*` or `0`, not {}", quote(&line[at..=at]));
            return Err(Error::input(message).on_line(number).at_column(at + 1));
        }
        row.clear();
        line.iter().for_each(|&cell| row.push(cell == b'*'));
        row.append_to(&mut board, row_number).map_err(|error| error.on_line(number))?;
    }
    if let Some((number, _)) =
        lines.next().filter(|(_, line)| line.len() == shape.cols && stray(line).is_none())
    {
        return Err(Error::input("there are more rows than `Height:` says").on_line(number));
    }
    values[2].map_or(Ok(()), |mines| check_count(&board, mines)).map(|()| board)
}
