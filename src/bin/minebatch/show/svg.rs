//! A board as a figure.

use std::fmt::Write;

use anyhow::{Result, ensure};

use super::Picture;

const CELL: usize = 24;
const MARGIN: usize = 36;
const OPENINGS: [&str; 8] =
    ["#bcdcf5", "#fbd9a5", "#bfe8c8", "#f3c9e3", "#f5efa3", "#b4ebea", "#f8c0b4", "#d5cdf5"];
const NUMBERS: [&str; 9] =
    ["", "#1038d0", "#0a7020", "#c81414", "#101070", "#701010", "#087070", "#000", "#555"];

const STYLE: &str = "text{font-family:sans-serif;font-size:13px}\
    .n{font-size:14px;font-weight:bold;text-anchor:middle}\
    .axis{font-size:10px;fill:#555;text-anchor:middle}\
    .cell{stroke:#b8b8b8;stroke-width:.5}\
    .click{fill:none;stroke:#222;stroke-width:1.3}";

pub(super) fn draw(picture: &Picture) -> Result<String> {
    let (rows, cols, caption) = (picture.board.rows(), picture.board.cols(), picture.caption());
    ensure!(rows * cols <= 1 << 20, "an SVG picture is limited to boards of 1,048,576 cells");
    let centre =
        |row: usize, col: usize| (MARGIN + col * CELL + CELL / 2, 52 + row * CELL + CELL / 2);
    let (width, height) =
        ((cols * CELL).max(caption.len() * 7).max(420) + 2 * MARGIN, rows * CELL + 100);
    let mut out = String::new();
    writeln!(
        out,
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}">"#
    )?;
    writeln!(
        out,
        r#"<title>{caption}</title><style>{STYLE}</style><rect width="100%" height="100%" fill="white"/>"#
    )?;
    writeln!(out, r#"<text x="{MARGIN}" y="24">{caption}</text>"#)?;
    let is_labelled = |n: &usize| *n == 0 || n % 5 == 4;
    for col in (0..cols).filter(is_labelled) {
        writeln!(out, r#"<text class="axis" x="{}" y="46">{}</text>"#, centre(0, col).0, col + 1)?;
    }
    for row in (0..rows).filter(is_labelled) {
        writeln!(
            out,
            r#"<text class="axis" x="{}" y="{}">{}</text>"#,
            MARGIN - 13,
            centre(row, 0).1 + 4,
            row + 1
        )?;
    }
    for (row, col) in (0..rows).flat_map(|row| (0..cols).map(move |col| (row, col))) {
        draw_cell(&mut out, centre(row, col), &picture.cell(row, col))?;
    }
    let key = [
        (0, "click", super::Cell { count: Some(0), opening: None, is_clicked: true }),
        (4, "mine", super::Cell { count: None, opening: None, is_clicked: false }),
        (
            8,
            "an opening and its border",
            super::Cell { count: Some(0), opening: Some(0), is_clicked: false },
        ),
    ];
    for (col, label, cell) in key {
        let (x, y) = centre(rows, col);
        draw_cell(&mut out, (x, y + 12), &cell)?;
        writeln!(out, r#"<text x="{}" y="{}">{label}</text>"#, x + 20, y + 17)?;
    }
    Ok(out + "</svg>\n")
}

fn draw_cell(out: &mut String, (x, y): (usize, usize), cell: &super::Cell) -> std::fmt::Result {
    let fill = match (cell.count, cell.opening) {
        (None, _) => "#dcdcdc",
        (_, Some(opening)) => OPENINGS[opening % OPENINGS.len()],
        _ => "white",
    };
    let (left, top) = (x - CELL / 2, y - CELL / 2);
    write!(
        out,
        r#"<rect class="cell" x="{left}" y="{top}" width="{CELL}" height="{CELL}" fill="{fill}"/>"#
    )?;
    match cell.count.map(usize::from) {
        None => write!(out, r#"<circle cx="{x}" cy="{y}" r="5.5"/>"#)?,
        Some(0) => {}
        Some(n) => write!(
            out,
            r#"<text class="n" x="{x}" y="{}" fill="{}">{n}</text>"#,
            y + 5,
            NUMBERS[n]
        )?,
    }
    if cell.is_clicked {
        write!(out, r#"<circle class="click" cx="{x}" cy="{y}" r="9.5"/>"#)?;
    }
    writeln!(out)
}
