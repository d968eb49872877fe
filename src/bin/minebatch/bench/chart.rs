//! The plot of `bench`: each machine's best as bars, and then each workload's speed beside its efficiency.

use anyhow::Result;
use plotters::{
    coord::{ranged1d::ValueFormatter, types::RangedCoordf64},
    prelude::*,
};

use super::{
    export::{self, Comparison, Export, Row},
    report::number,
};
use crate::plot::{COLOURS, FONT, GRID, Panel};

const PANEL: (u32, u32) = (520, 300);
const KEY_LINE: u32 = 24;
/// The height of a bar, and the gap between two workloads' bars.
const BAR: u32 = 16;
const GAP: u32 = 10;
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

pub(super) fn draw(exports: &[&Export]) -> Result<String> {
    let (series, lines, workloads) =
        (gather(exports), export::compare(exports), export::workloads(exports));
    let key_height = KEY_LINE * (series.len() as u32 + 2);
    let bars_height = 2 * KEY_LINE + lines.len() as u32 * (BAR * exports.len() as u32 + GAP);
    let (mut svg, size) =
        (String::new(), (2 * PANEL.0, key_height + bars_height + PANEL.1 * workloads.len() as u32));
    let root = SVGBackend::with_string(&mut svg, size).into_drawing_area();
    root.fill(&WHITE)?;
    let (key, rest) = root.split_vertically(key_height);
    let (bars, panels) = rest.split_vertically(bars_height);
    draw_key(&key, &series)?;
    draw_bars(&bars, &lines)?;
    for (first, pair) in
        workloads.iter().zip(panels.split_evenly((workloads.len().max(1), 2)).chunks(2))
    {
        let speeds = Curves::new(&series, &first.workload, Row::speed);
        let (low, high) = (
            speeds.heights().fold(1e18, f64::min) / 1.5,
            speeds.heights().fold(0.0, f64::max) * 1.5,
        );
        let range = if low < high { low..high } else { 1.0..10.0 };
        let digits: &[f64] = if high / low > 500.0 { &[1.0] } else { &[1.0, 2.0, 5.0] };
        let marks =
            (-9..18).flat_map(|power| digits.iter().map(move |digit| digit * 10f64.powi(power)));
        let axis = range
            .clone()
            .log_scale()
            .with_key_points(marks.filter(|mark| range.contains(mark)).collect());
        speeds.draw(
            &pair[0],
            &format!("{}: {}", first.workload, first.unit()),
            axis,
            &|&speed| number(speed),
        )?;

        // On a linear axis, a loss looks as large as it is.
        let efficiency =
            Curves::new(&series, &first.workload, |row| 100.0 * row.speedup / row.threads as f64);
        let top = efficiency.heights().fold(100.0, f64::max).min(200.0) * 1.05;
        let axis = RangedCoordf64::from(0.0..top);
        let caption = format!("{}: efficiency (speed-up for each thread)", first.workload);
        efficiency.draw(&pair[1], &caption, axis, &|percent| format!("{percent}%"))?;
    }
    root.present()?;
    drop((root, key, rest, bars, panels));
    Ok(svg)
}

fn draw_key(key: &Panel<'_>, series: &[Series<'_>]) -> Result<()> {
    let middle = |line: usize| (KEY_LINE as usize * (line + 1)) as i32;
    for (line, Series { name, colour, .. }) in series.iter().enumerate() {
        key.draw(&PathElement::new(
            [(20, middle(line)), (48, middle(line))],
            colour.stroke_width(2),
        ))?;
        key.draw(&Circle::new((34, middle(line)), 4, colour.filled()))?;
        key.draw(&Text::new(&**name, (58, middle(line) - 6), (FONT, 16)))?;
    }
    let note = "a hollow point or a pale bar can't be trusted; a vertical line spans the slowest and the fastest run";
    key.draw(&Circle::new((34, middle(series.len())), 4, GREY.stroke_width(2)))?;
    Ok(key.draw(&Text::new(note, (58, middle(series.len()) - 6), (FONT, 16)))?)
}

/// Workloads differ a thousandfold in speed, so each one's bars are scaled to its own longest.
fn draw_bars(panel: &Panel<'_>, lines: &[Comparison]) -> Result<()> {
    const LEFT: i32 = 170;
    const LONGEST: f64 = 600.0;
    panel.draw(&Text::new("Each machine's best; longer is faster", (LEFT, 6), (FONT, 18)))?;
    let mut top = KEY_LINE as i32 + GAP as i32;
    for Comparison { name, unit, entries } in lines {
        panel.draw(&Text::new(&**name, (20, top + 2), (FONT, 16)))?;
        let fastest =
            entries.iter().flatten().map(|best| best.speed).fold(f64::MIN_POSITIVE, f64::max);
        for (place, best) in entries.iter().enumerate() {
            if let Some(best) = best {
                let right = LEFT + (LONGEST * best.speed / fastest).ceil() as i32;
                let fill = colour(place).mix(if best.is_doubted { 0.45 } else { 1.0 }).filled();
                panel.draw(&Rectangle::new([(LEFT, top), (right, top + BAR as i32 - 2)], fill))?;
                let threads = best.threads.map(|threads| format!(", threads: {threads}"));
                let label = format!("{} {unit}{}", number(best.speed), threads.unwrap_or_default());
                panel.draw(&Text::new(label, (right + 6, top + 2), (FONT, 15)))?;
            }
            top += BAR as i32;
        }
        top += GAP as i32;
    }
    Ok(())
}

/// For each series, a value of one workload over the threads.
struct Curves(Vec<(RGBColor, Vec<Point>)>);

struct Point {
    threads: f64,
    /// The values of the median, the slowest and the fastest run.
    values: [f64; 3],
    is_doubted: bool,
}

impl Curves {
    fn new(series: &[Series<'_>], workload: &str, value: fn(&Row) -> f64) -> Curves {
        let point = |row: &&Row| {
            let values = [None, row.slowest, row.fastest]
                .map(|run| value(row) * row.seconds / run.unwrap_or(row.seconds));
            let is_shown =
                row.workload == workload && values.iter().all(|value| (1e-9..1e18).contains(value));
            is_shown.then_some(Point {
                threads: row.threads as f64,
                values,
                is_doubted: !row.doubts.is_empty(),
            })
        };
        Curves(
            series
                .iter()
                .map(|series| (series.colour, series.rows.iter().filter_map(point).collect()))
                .collect(),
        )
    }

    fn points(&self) -> impl Iterator<Item = &Point> {
        self.0.iter().flat_map(|(_, points)| points)
    }

    fn heights(&self) -> impl Iterator<Item = f64> {
        self.points().flat_map(|point| point.values)
    }

    /// The axis of threads is logarithmic, so that 1 thread and 192 can be read alike.
    fn draw<Axis>(
        &self,
        panel: &Panel<'_>,
        caption: &str,
        axis: Axis,
        label: &dyn Fn(&f64) -> String,
    ) -> Result<()>
    where
        Axis: Ranged<ValueType = f64> + ValueFormatter<f64>,
    {
        let threads = self.points().map(|point| point.threads).fold(2.0, f64::max);
        let doublings =
            (0..17).map(|power| f64::from(1 << power)).filter(|&mark| mark < threads / 1.6);
        let across =
            (0.85..threads * 1.2).log_scale().with_key_points(doublings.chain([threads]).collect());
        let mut chart = ChartBuilder::on(panel)
            .caption(caption, (FONT, 18))
            .margin(14)
            .x_label_area_size(44)
            .y_label_area_size(64)
            .build_cartesian_2d(across, axis)?;
        chart
            .configure_mesh()
            .bold_line_style(GRID)
            .x_label_formatter(&|threads| format!("{threads:.0}"))
            .y_label_formatter(label)
            .y_labels(8)
            .y_max_light_lines(0)
            .x_desc("threads")
            .label_style((FONT, 15))
            .axis_desc_style((FONT, 16))
            .draw()?;
        for (colour, points) in &self.0 {
            let line = colour.stroke_width(2);
            chart.draw_series(LineSeries::new(
                points.iter().map(|point| (point.threads, point.values[0])),
                line,
            ))?;
            for &Point { threads, values: [median, slowest, fastest], is_doubted } in points {
                chart.draw_series([PathElement::new(
                    [(threads, slowest), (threads, fastest)],
                    line,
                )])?;
                let inside = if is_doubted { WHITE } else { *colour };
                chart.draw_series(
                    [inside.filled(), line].map(|style| Circle::new((threads, median), 4, style)),
                )?;
            }
        }
        Ok(())
    }
}
