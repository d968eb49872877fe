//! Bars that set the exports side by side.

use anyhow::Result;
use plotters::prelude::*;

use super::colour;
use crate::{
    bench::{export::Comparison, report::number},
    plot::{FONT, Panel},
};

/// The height of the caption, and that of a usual bar and of the thickest.
const CAPTION: u32 = 52;
const BAR: u32 = 18;
const THICKEST_BAR: u32 = 72;

/// The lines' height in bars. One bar's worth is the gap after each line.
fn slots(lines: &[Comparison]) -> u32 {
    lines.iter().map(|line| line.entries.len() as u32 + 1).sum()
}

/// The height of a panel with bars of the usual thickness.
pub(super) fn height(lines: &[Comparison]) -> u32 {
    CAPTION + BAR * slots(lines)
}

fn fastest(lines: &[Comparison]) -> f64 {
    let all = lines.iter().flat_map(|line| line.entries.iter().flatten());
    all.map(|best| best.speed).fold(f64::MIN_POSITIVE, f64::max)
}

pub(super) fn draw(panel: &Panel<'_>, caption: &str, lines: &[Comparison]) -> Result<()> {
    /// The room for the names at the left, and for the figures at the right.
    const NAMES: i32 = 160;
    const FIGURES: i32 = 215;
    let (width, height) = panel.dim_in_pixel();
    let bar = (height.saturating_sub(CAPTION) / slots(lines).max(1)).clamp(2, THICKEST_BAR) as i32;
    let (longest, font_size) = (f64::from(width as i32 - NAMES - FIGURES), (bar + 3).min(17));
    panel.draw(&Text::new(caption, (NAMES, 19), (FONT, 20)))?;
    let mut top = CAPTION as i32;
    for line @ Comparison { name, unit, entries } in lines {
        // Lines differ up to a thousandfold, so exports can only be compared if each line has its own scale.
        let fastest = fastest(if entries.len() > 1 { std::slice::from_ref(line) } else { lines });
        // A long path keeps its end, which names the file.
        let start = name.char_indices().nth_back(17).map_or(0, |(start, _)| start);
        let name = if start > 0 { format!("…{}", &name[start..]) } else { name.clone() };
        panel.draw(&Text::new(name, (24, top + bar * entries.len() as i32 / 2 - 7), (FONT, 17)))?;
        for (place, best) in entries.iter().enumerate() {
            if let Some(best) = best {
                let right = NAMES + (longest * best.speed / fastest).ceil() as i32;
                let fill = colour(place).mix(if best.is_doubted { 0.45 } else { 1.0 }).filled();
                panel.draw(&Rectangle::new([(NAMES, top), (right, top + bar * 7 / 8)], fill))?;
                let threads = best.threads.map(|threads| format!(", threads: {threads}"));
                let label = format!("{} {unit}{}", number(best.speed), threads.unwrap_or_default());
                let corner = (right + 6, top + (bar * 7 / 8 - font_size * 2 / 3) / 2);
                panel.draw(&Text::new(label, corner, (FONT, font_size)))?;
            }
            top += bar;
        }
        top += bar;
    }
    Ok(())
}
