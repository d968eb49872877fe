//! A position, with each closed cell coloured by its odds.

use std::fmt::Write;

use anyhow::Result;
use console::Style;
use minebatch::{Analysis, Position, Square};

use super::{svg, text};

const SIDE: usize = 28;
const STYLE: &str = ".odds{font-size:11px;text-anchor:middle}\
    .next{fill:none;stroke:#0b3fd6;stroke-width:3}";
/// The background colours from the lowest odds to the highest, for a 256-colour terminal and for SVG.
const PAPERS: [u8; 6] = [230, 229, 222, 215, 209, 203];
const RAMP: [[f64; 3]; 3] = [[255., 248., 205.], [250., 160., 70.], [205., 50., 40.]];

pub(super) struct HeatMap {
    position: Position,
    case: u64,
    analysis: Analysis,
}

#[derive(Clone, Copy)]
enum Look {
    Shown(u8),
    KnownMine,
    Safe,
    Forced,
    /// A closed cell that may be a mine, with its odds if the position has a total.
    Uncertain(Option<f64>),
}

/// The odds as a percentage from 1 to 99, since 0 and 100 would claim certainty.
fn percent(odds: f64) -> u32 {
    ((100.0 * odds).round() as u32).clamp(1, 99)
}

impl HeatMap {
    pub(super) fn new(position: Position, case: u64, analysis: Analysis) -> HeatMap {
        HeatMap { position, case, analysis }
    }

    fn look(&self, row: usize, col: usize) -> Look {
        let has = |cells: &[(usize, usize)]| cells.binary_search(&(row, col)).is_ok();
        match self.position.get(row, col) {
            Some(Square::Shown(number)) => Look::Shown(number),
            Some(Square::Mine) => Look::KnownMine,
            _ if has(&self.analysis.safe) => Look::Safe,
            _ if has(&self.analysis.forced) => Look::Forced,
            _ => Look::Uncertain(self.analysis.odds.get(row * self.position.cols() + col).copied()),
        }
    }

    fn caption(&self) -> String {
        let (position, Analysis { safe, forced, next, .. }) = (&self.position, &self.analysis);
        let total = position.total().map_or_else(String::new, |total| format!("/{total}"));
        let end = match next {
            Some((row, col)) => format!("; next move row {}, column {}", row + 1, col + 1),
            None if position.total().is_none() => "; odds need --total".into(),
            None => String::new(),
        };
        let size = format!("{}x{}{total}", position.cols(), position.rows());
        format!("Case {}, {size}: safe {}, forced {}{end}", self.case, safe.len(), forced.len())
    }

    pub(super) fn text(&self, is_coloured: bool) -> Result<String> {
        let mut out = self.caption() + "\n\n";
        for row in 0..self.position.rows() {
            for col in 0..self.position.cols() {
                let (symbol, ink, paper) = match self.look(row, col) {
                    Look::Shown(0) => (".".into(), text::NUMBERS[0], 231),
                    Look::Shown(number) => {
                        (number.to_string(), text::NUMBERS[usize::from(number)], 231)
                    }
                    Look::KnownMine => ("*".into(), 16, 248),
                    Look::Safe => ("ok".into(), 16, 120),
                    Look::Forced => ("X".into(), 231, 88),
                    Look::Uncertain(None) => ("?".into(), 16, 252),
                    Look::Uncertain(Some(odds)) => {
                        (format!("{}%", percent(odds)), 16, PAPERS[(odds * 5.999) as usize])
                    }
                };
                let [left, right] =
                    if self.analysis.next == Some((row, col)) { ['[', ']'] } else { [' '; 2] };
                let style =
                    Style::new().color256(ink).on_color256(paper).force_styling(is_coloured);
                write!(out, "{}", style.apply_to(format!("{left}{symbol:^3}{right}")))?;
            }
            out.truncate(out.trim_end().len());
            out.push('\n');
        }
        Ok(
            out + "\n25% odds of a mine   ok certainly safe   X certainly a mine   * known mine   [ ] next move\n"
        )
    }

    pub(super) fn svg(&self) -> Result<String> {
        let (rows, cols, caption) = (self.position.rows(), self.position.cols(), self.caption());
        let size = (
            (cols.max(24) * SIDE).max(7 * caption.len()) + 2 * svg::MARGIN,
            (rows + 1) * SIDE + 76,
        );
        let mut out = svg::begin(&caption, STYLE, (rows, cols), SIDE, size)?;
        for (row, col) in (0..rows).flat_map(|row| (0..cols).map(move |col| (row, col))) {
            draw_cell(&mut out, svg::centre(SIDE, row, col), self.look(row, col))?;
        }
        if let Some((row, col)) = self.analysis.next {
            draw_next(&mut out, svg::centre(SIDE, row, col))?;
        }
        let key = [
            (0, "% odds of a mine", Some(Look::Uncertain(Some(0.25)))),
            (6, "certainly safe", Some(Look::Safe)),
            (11, "certainly a mine", Some(Look::Forced)),
            (17, "next move", None),
        ];
        for (col, label, look) in key {
            let (x, y) = svg::centre(SIDE, rows, col);
            match look {
                Some(look) => draw_cell(&mut out, (x, y + 12), look)?,
                None => draw_next(&mut out, (x, y + 12))?,
            }
            writeln!(out, r#"<text x="{}" y="{}">{label}</text>"#, x + SIDE / 2 + 8, y + 17)?;
        }
        Ok(out + "</svg>\n")
    }
}

fn colour(odds: f64) -> String {
    let (low, share) = if odds < 0.5 { (0, 2.0 * odds) } else { (1, 2.0 * odds - 1.0) };
    let channel = |n: usize| (RAMP[low][n] + share * (RAMP[low + 1][n] - RAMP[low][n])) as u8;
    format!("#{:02x}{:02x}{:02x}", channel(0), channel(1), channel(2))
}

fn draw_square(out: &mut String, (x, y): (usize, usize), attributes: &str) -> std::fmt::Result {
    let (left, top) = (x - SIDE / 2, y - SIDE / 2);
    write!(out, r#"<rect x="{left}" y="{top}" width="{SIDE}" height="{SIDE}" {attributes}/>"#)
}

fn draw_next(out: &mut String, centre: (usize, usize)) -> std::fmt::Result {
    draw_square(out, centre, r#"class="next""#)
}

fn draw_cell(out: &mut String, (x, y): (usize, usize), look: Look) -> std::fmt::Result {
    let fill = match look {
        Look::Shown(_) => "white".into(),
        Look::KnownMine | Look::Uncertain(None) => "#dcdcdc".into(),
        Look::Safe => "#9be0a8".into(),
        Look::Forced => "#7a1518".into(),
        Look::Uncertain(Some(odds)) => colour(odds),
    };
    draw_square(out, (x, y), &format!(r#"class="cell" fill="{fill}""#))?;
    match look {
        Look::Shown(0) | Look::Uncertain(None) => {}
        Look::Shown(number) => {
            let ink = svg::NUMBERS[usize::from(number)];
            write!(out, r#"<text class="n" x="{x}" y="{}" fill="{ink}">{number}</text>"#, y + 5)?
        }
        Look::KnownMine => write!(out, r#"<circle cx="{x}" cy="{y}" r="5.5"/>"#)?,
        Look::Forced => write!(out, r#"<circle cx="{x}" cy="{y}" r="5.5" fill="white"/>"#)?,
        Look::Safe => write!(
            out,
            r##"<path d="M{} {y}l4 5l8 -10" fill="none" stroke="#0a5018" stroke-width="2.5"/>"##,
            x - 6
        )?,
        Look::Uncertain(Some(odds)) => {
            write!(out, r#"<text class="odds" x="{x}" y="{}">{}</text>"#, y + 4, percent(odds))?
        }
    }
    writeln!(out)
}
