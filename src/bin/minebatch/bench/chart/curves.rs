//! Curves over the number of threads.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use plotters::{
    coord::{ranged1d::ValueFormatter, types::RangedCoordf64},
    prelude::*,
};

use super::{GREY, Series};
use crate::{
    bench::{export::Row, report::number},
    plot::{FONT, GRID, Panel},
};

/// Each series' speed-up, as the geometric mean of its workloads, beside the ideal line.
pub(super) fn draw_speedup(panel: &Panel<'_>, series: &[Series<'_>]) -> Result<()> {
    let has = |series: &Series<'_>, name: &str| series.rows.iter().any(|row| row.workload == name);
    let all =
        BTreeSet::from_iter(series.iter().flat_map(|each| &each.rows).map(|row| &*row.workload));
    // Means of different workloads would not be comparable, so the others only count if none is shared.
    let shared = BTreeSet::from_iter(
        all.iter().copied().filter(|name| series.iter().all(|each| has(each, name))),
    );
    let workloads = if shared.is_empty() { all } else { shared };

    let curve = |series: &Series<'_>| {
        let mut by_threads = BTreeMap::<usize, Vec<&Row>>::new();
        for row in series
            .rows
            .iter()
            .filter(|row| workloads.contains(&*row.workload) && is_drawable(row.speedup))
        {
            by_threads.entry(row.threads).or_default().push(row);
        }
        let point = |(threads, rows): (usize, Vec<&Row>)| {
            let speedups = rows.iter().map(|row| row.speedup);
            let mean = (speedups.clone().map(f64::ln).sum::<f64>() / rows.len() as f64).exp();
            Point {
                threads: threads as f64,
                values: [
                    mean,
                    speedups.clone().fold(mean, f64::min),
                    speedups.fold(mean, f64::max),
                ],
                is_doubted: rows
                    .iter()
                    .any(|row| !row.doubts.is_empty() || row.assumed.contains("speedup")),
            }
        };
        (series.colour, by_threads.into_iter().map(point).collect())
    };
    let curves = Curves(series.iter().map(curve).collect());

    // Both axes are linear, so that a loss looks as large as it is.
    let threads = curves.most_threads();
    let across = RangedCoordf64::from(0.0..threads * 1.05);
    let up = RangedCoordf64::from(0.0..curves.heights().fold(threads, f64::max) * 1.05);
    let caption = match workloads.first() {
        Some(name) if workloads.len() == 1 => format!("Speed-up over one thread: {name}"),
        _ => format!("Speed-up over one thread: mean of {} workloads", workloads.len()),
    };
    curves.draw(panel, &caption, (across, up), &|speedup| format!("{speedup}×"), Some(threads))
}

/// The speeds of the workload of `first`, on a logarithmic axis.
pub(super) fn draw_speed(panel: &Panel<'_>, series: &[Series<'_>], first: &Row) -> Result<()> {
    const DIGITS: [&[f64]; 3] =
        [&[1.0], &[1.0, 2.0, 5.0], &[1.0, 1.2, 1.5, 2.0, 2.5, 3.0, 4.0, 5.0, 6.0, 8.0]];
    let curves = Curves::of_workload(series, &first.workload, Row::speed);
    let low = curves.heights().fold(f64::MAX, f64::min) / 1.5;
    let high = curves.heights().fold(0.0, f64::max) * 1.5;
    let range = if low < high { low..high } else { 1.0..10.0 };
    let mut marks = Vec::new();
    for digits in DIGITS {
        if marks.len() < 4 {
            let all = (-9..18)
                .flat_map(|power| digits.iter().map(move |digit| digit * 10f64.powi(power)));
            marks = all.filter(|mark| range.contains(mark)).collect();
        }
    }
    let axes = (curves.logarithmic_threads(), range.log_scale().with_key_points(marks));
    let caption = format!("{}: {}", first.workload, first.unit());
    curves.draw(panel, &caption, axes, &|&speed| number(speed), None)
}

pub(super) fn draw_efficiency(panel: &Panel<'_>, series: &[Series<'_>], first: &Row) -> Result<()> {
    let curves = Curves::of_workload(series, &first.workload, |row| {
        100.0 * row.speedup / row.threads as f64
    });
    let top = curves.heights().fold(100.0, f64::max).min(200.0) * 1.05;
    let axes = (curves.logarithmic_threads(), RangedCoordf64::from(0.0..top));
    let caption = format!("{}: efficiency (speed-up for each thread)", first.workload);
    curves.draw(panel, &caption, axes, &|percent| format!("{percent}%"), None)
}

/// An export may have been edited, and an axis can't span every number.
fn is_drawable(value: f64) -> bool {
    (1e-9..1e18).contains(&value)
}

/// A line for each series.
struct Curves(Vec<(RGBColor, Vec<Point>)>);

struct Point {
    threads: f64,
    /// The value, and the least and the most of those behind it.
    values: [f64; 3],
    is_doubted: bool,
}

impl Curves {
    fn of_workload(series: &[Series<'_>], workload: &str, value: fn(&Row) -> f64) -> Curves {
        let point = |row: &&Row| {
            let values = [None, row.slowest, row.fastest]
                .map(|run| value(row) * row.seconds / run.unwrap_or(row.seconds));
            let is_shown = row.workload == workload && values.into_iter().all(is_drawable);
            is_shown.then_some(Point {
                threads: row.threads as f64,
                values,
                is_doubted: !row.doubts.is_empty(),
            })
        };
        let curve =
            |series: &Series<'_>| (series.colour, series.rows.iter().filter_map(point).collect());
        Curves(series.iter().map(curve).collect())
    }

    fn points(&self) -> impl Iterator<Item = &Point> {
        self.0.iter().flat_map(|(_, points)| points)
    }

    fn heights(&self) -> impl Iterator<Item = f64> {
        self.points().flat_map(|point| point.values)
    }

    fn most_threads(&self) -> f64 {
        self.points().map(|point| point.threads).fold(2.0, f64::max)
    }

    /// On this axis, 1 thread and 192 can be read alike.
    fn logarithmic_threads(&self) -> impl Axis + use<> {
        let (most, powers) = (self.most_threads(), (0..17).map(|power| f64::from(1 << power)));
        let marks = powers.filter(|&mark| mark < most / 1.4).chain([most]);
        (0.85..most * 1.2).log_scale().with_key_points(marks.collect())
    }

    /// `ideal` is the number of threads up to which the line of perfect speed-up is drawn.
    fn draw(
        &self,
        panel: &Panel<'_>,
        caption: &str,
        (across, up): (impl Axis, impl Axis),
        label: &dyn Fn(&f64) -> String,
        ideal: Option<f64>,
    ) -> Result<()> {
        let mut chart = ChartBuilder::on(panel)
            .caption(caption, (FONT, 20))
            .margin(14)
            .x_label_area_size(44)
            .y_label_area_size(64)
            .build_cartesian_2d(across, up)?;
        chart
            .configure_mesh()
            .bold_line_style(GRID)
            // With no more marks than threads, each is a whole number.
            .x_labels(self.most_threads().min(10.0) as usize + 1)
            .x_label_formatter(&|threads| format!("{threads:.0}"))
            .y_label_formatter(label)
            .y_labels(10)
            .max_light_lines(0)
            .x_desc("threads")
            .label_style((FONT, 16))
            .axis_desc_style((FONT, 17))
            .draw()?;
        if let Some(most) = ideal {
            chart.draw_series(DashedLineSeries::new(
                [(0.0, 0.0), (most, most)],
                6,
                5,
                GREY.stroke_width(1),
            ))?;
            let style = (FONT, 17).into_font().color(&GREY);
            chart.draw_series([Text::new("ideal", (0.8 * most, 0.93 * most), style)])?;
        }
        for (colour, points) in &self.0 {
            let line = colour.stroke_width(2);
            chart.draw_series(LineSeries::new(
                points.iter().map(|point| (point.threads, point.values[0])),
                line,
            ))?;
            for &Point { threads, values: [value, least, most], is_doubted } in points {
                chart.draw_series([PathElement::new([(threads, least), (threads, most)], line)])?;
                let inside = if is_doubted { WHITE } else { *colour };
                chart.draw_series(
                    [inside.filled(), line].map(|style| Circle::new((threads, value), 4, style)),
                )?;
            }
        }
        Ok(())
    }
}

trait Axis: Ranged<ValueType = f64> + ValueFormatter<f64> {}

impl<T: Ranged<ValueType = f64> + ValueFormatter<f64>> Axis for T {}
