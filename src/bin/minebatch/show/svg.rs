//! A board as a figure.

use std::fmt::Write;

use anyhow::{Result, ensure};

use super::{Cell, Picture};

/// The side of a cell, and of one that has room for the numbers of moves.
const SIDES: [usize; 2] = [24, 44];
pub(super) const MARGIN: usize = 36;
const OPENINGS: [&str; 8] =
    ["#bcdcf5", "#fbd9a5", "#bfe8c8", "#f3c9e3", "#f5efa3", "#b4ebea", "#f8c0b4", "#d5cdf5"];
pub(super) const NUMBERS: [&str; 9] =
    ["", "#1038d0", "#0a7020", "#c81414", "#101070", "#701010", "#087070", "#000", "#555"];

const STYLE: &str = "text{font-family:sans-serif;font-size:13px}\
    .n{font-size:14px;font-weight:bold;text-anchor:middle}\
    .axis{font-size:10px;fill:#555;text-anchor:middle}\
    .cell{stroke:#b8b8b8;stroke-width:.5}\
    .click{fill:none;stroke:#222;stroke-width:1.3}";

const MOVE_STYLE: &str = ".move{font-size:11px}\
    .chord{fill:none;stroke:#b8007a;stroke-width:1.6}";

pub(super) fn draw(picture: &Picture) -> Result<String> {
    let rows = picture.board.rows();
    let cols = picture.board.cols();
    let caption = picture.caption();
    let has_moves = picture.numbered.is_some();
    let side = SIDES[usize::from(has_moves)];
    let move_style = if has_moves { MOVE_STYLE } else { "" };
    let width = (cols * side).max(caption.len() * 7).max(if has_moves { 18 * side } else { 420 })
        + 2 * MARGIN;
    let height = (rows + 1) * side + 76;
    let mut out = begin(&caption, move_style, (rows, cols), side, (width, height))?;
    for (row, col) in (0..rows).flat_map(|row| (0..cols).map(move |col| (row, col))) {
        draw_cell(&mut out, side, centre(side, row, col), &picture.cell(row, col))?;
    }
    let blank = || Cell { count: Some(0), ..Cell::default() };
    let mine = Cell::default;
    let mut key = vec![
        (0, "click", Cell { is_clicked: true, ..blank() }),
        (4, "mine", mine()),
        (8, "an opening and its border", Cell { opening: Some(0), ..blank() }),
    ];
    if has_moves {
        key = vec![
            (
                0,
                "move 1: click",
                Cell { is_clicked: true, move_numbers: [Some(1), None], ..blank() },
            ),
            (4, "move 2: flag", Cell { is_clicked: true, move_numbers: [Some(2), None], ..mine() }),
            (
                8,
                "move 3: chord",
                Cell { is_chorded: true, move_numbers: [None, Some(3)], ..blank() },
            ),
            (12, "mine", mine()),
            (15, "opening", Cell { opening: Some(0), ..blank() }),
        ];
    }
    for (col, label, cell) in key {
        let (x, y) = centre(side, rows, col);
        draw_cell(&mut out, side, (x, y + 12), &cell)?;
        writeln!(out, r#"<text x="{}" y="{}">{label}</text>"#, x + side / 2 + 8, y + 17)?;
    }
    Ok(out + "</svg>\n")
}

pub(super) fn centre(side: usize, row: usize, col: usize) -> (usize, usize) {
    (MARGIN + col * side + side / 2, 52 + row * side + side / 2)
}

/// The start of a figure: its caption, and the numbers of its rows and columns.
pub(super) fn begin(
    caption: &str,
    style: &str,
    (rows, cols): (usize, usize),
    side: usize,
    (width, height): (usize, usize),
) -> Result<String> {
    ensure!(rows * cols <= 1 << 20, "an SVG picture is limited to boards of 1,048,576 cells");
    let mut out = String::new();
    writeln!(
        out,
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}">"#
    )?;
    writeln!(
        out,
        r#"<title>{caption}</title><style>{STYLE}{style}</style><rect width="100%" height="100%" fill="white"/>"#
    )?;
    writeln!(out, r#"<text x="{MARGIN}" y="24">{caption}</text>"#)?;
    let is_labelled = |n: &usize| *n == 0 || n % 5 == 4;
    for col in (0..cols).filter(is_labelled) {
        writeln!(
            out,
            r#"<text class="axis" x="{}" y="46">{}</text>"#,
            centre(side, 0, col).0,
            col + 1
        )?;
    }
    for row in (0..rows).filter(is_labelled) {
        writeln!(
            out,
            r#"<text class="axis" x="{}" y="{}">{}</text>"#,
            MARGIN - 13,
            centre(side, row, 0).1 + 4,
            row + 1
        )?;
    }
    Ok(out)
}

fn draw_cell(
    out: &mut String,
    side: usize,
    (x, y): (usize, usize),
    cell: &Cell,
) -> std::fmt::Result {
    let fill = match (cell.count, cell.opening) {
        (None, _) => "#dcdcdc",
        (_, Some(opening)) => OPENINGS[opening % OPENINGS.len()],
        _ => "white",
    };
    let (left, top) = (x - side / 2, y - side / 2);
    write!(
        out,
        r#"<rect class="cell" x="{left}" y="{top}" width="{side}" height="{side}" fill="{fill}"/>"#
    )?;
    match cell.count.map(usize::from) {
        None if cell.is_clicked => write!(
            out,
            r##"<path d="M{} {}v-16l12 4.5l-12 4.5" fill="#d01818" stroke="#222"/>"##,
            x - 4,
            y + 10
        )?,
        None => write!(out, r#"<circle cx="{x}" cy="{y}" r="5.5"/>"#)?,
        Some(0) => {}
        Some(n) => write!(
            out,
            r#"<text class="n" x="{x}" y="{}" fill="{}">{n}</text>"#,
            y + 5,
            NUMBERS[n]
        )?,
    }
    if cell.is_clicked && cell.count.is_some() {
        write!(out, r#"<circle class="click" cx="{x}" cy="{y}" r="9.5"/>"#)?;
    }
    if cell.is_chorded {
        write!(
            out,
            r#"<rect class="chord" x="{}" y="{}" width="22" height="22" rx="2"/>"#,
            x - 11,
            y - 11
        )?;
    }
    if let Some(number) = cell.move_numbers[0] {
        write!(out, r#"<text class="move" x="{}" y="{}">{number}</text>"#, left + 1, top + 10)?;
    }
    if let Some(number) = cell.move_numbers[1] {
        let (x, y) = (left + side - 1, top + side - 1);
        write!(
            out,
            r##"<text class="move" x="{x}" y="{y}" text-anchor="end" fill="#b8007a">{number}</text>"##
        )?;
    }
    writeln!(out)
}
