//! The plot of `bench`: the scores beside the speed-up, and on request the panels of each workload.

mod bars;
mod curves;

use anyhow::Result;
use plotters::prelude::*;

use super::export::{self, Export, Row};
use crate::plot::{COLOURS, FONT, Panel};

const WIDTH: u32 = 1200;
/// The heights of the title, of a line of the key, of the two main panels, and of a workload's panels.
const TITLE: u32 = 56;
const KEY_LINE: u32 = 22;
const OVERVIEW: u32 = 480;
const PANEL: u32 = 300;
const GREY: RGBColor = RGBColor(130, 130, 130);

/// One machine at one vector level. A machine's first level has the colour of its bars.
struct Series<'a> {
    name: String,
    colour: RGBColor,
    rows: Vec<&'a Row>,
}

fn colour(place: usize) -> RGBColor {
    COLOURS[place % COLOURS.len()]
}

fn gather<'a>(exports: &[&'a Export]) -> Vec<Series<'a>> {
    let (mut all, mut next_colour) = (Vec::<Series<'a>>::new(), exports.len());
    for (place, export) in exports.iter().enumerate() {
        let first = all.len();
        for row in &export.results {
            match all[first..].iter_mut().find(|series| series.rows[0].simd == row.simd) {
                Some(series) => series.rows.push(row),
                None => {
                    let is_first = all.len() == first;
                    let colour = colour(if is_first { place } else { next_colour });
                    next_colour += usize::from(!is_first);
                    all.push(Series { name: export.title(&row.simd), colour, rows: vec![row] });
                }
            }
        }
    }
    all
}

pub(super) fn draw(exports: &[&Export], title: Option<&str>, has_panels: bool) -> Result<String> {
    let (series, workloads) = (gather(exports), export::workloads(exports));
    let (scores, speeds) = (export::compare_scores(exports), export::compare_workloads(exports));
    let are_all_scored = exports.iter().all(|export| export.scores().all_threads.is_some());
    let mut notes = vec![
        "A hollow point or a pale bar can't be trusted. A vertical line spans the least and the most that was measured.".to_owned(),
    ];
    notes.extend(export::version_note(exports));

    let key_height = KEY_LINE * (series.len() + notes.len() + 1) as u32;
    let speeds_height = if has_panels && are_all_scored { bars::height(&speeds) } else { 0 };
    let panels_height = if has_panels { PANEL * workloads.len() as u32 } else { 0 };
    let (mut svg, height) =
        (String::new(), TITLE + key_height + OVERVIEW + speeds_height + panels_height);
    {
        let root = SVGBackend::with_string(&mut svg, (WIDTH, height)).into_drawing_area();
        root.fill(&WHITE)?;
        let title = title.unwrap_or("Solving Minesweeper boards with minebatch");
        root.draw(&Text::new(title, (24, 20), (FONT, 32, FontStyle::Bold)))?;
        let (key, rest) = root.split_vertically(TITLE).1.split_vertically(key_height);
        draw_key(&key, &series, &notes)?;

        let (overview, rest) = rest.split_vertically(OVERVIEW);
        let (left, right) = overview.split_horizontally(WIDTH / 2);
        let (below, panels) = rest.split_vertically(speeds_height);
        if are_all_scored {
            bars::draw(&left, "Scores; longer is faster", &scores)?;
        }
        if has_panels || !are_all_scored {
            let panel = if are_all_scored { &below } else { &left };
            bars::draw(panel, "Best speeds; longer is faster", &speeds)?;
        }
        curves::draw_speedup(&right, &series)?;
        if has_panels {
            for (first, panel) in
                workloads.iter().zip(panels.split_evenly((workloads.len().max(1), 1)))
            {
                let (left, right) = panel.split_horizontally(WIDTH / 2);
                curves::draw_speed(&left, &series, first)?;
                curves::draw_efficiency(&right, &series, first)?;
            }
        }
        root.present()?;
    }
    Ok(svg)
}

fn draw_key(key: &Panel<'_>, series: &[Series<'_>], notes: &[String]) -> Result<()> {
    let middle = |line: usize| (KEY_LINE as usize * line + KEY_LINE as usize / 2) as i32;
    for (line, Series { name, colour, .. }) in series.iter().enumerate() {
        key.draw(&PathElement::new(
            [(24, middle(line)), (52, middle(line))],
            colour.stroke_width(2),
        ))?;
        key.draw(&Circle::new((38, middle(line)), 4, colour.filled()))?;
        key.draw(&Text::new(&**name, (62, middle(line) - 6), (FONT, 18)))?;
    }
    for (line, note) in (series.len()..).zip(notes) {
        key.draw(&Text::new(&**note, (24, middle(line) - 4), (FONT, 16).into_font().color(&GREY)))?;
    }
    Ok(())
}
