//! The plot of `bench`: for each workload, its throughput beside its speed-up.

use anyhow::Result;
use plotters::prelude::*;

use super::{baseline::Baseline, machine::Machine, row::Row};
use crate::{
    plot::{COLOURS, FONT, GRID, Panel},
    text::rate,
};

const PANEL: (u32, u32) = (520, 300);
const KEY_LINE: u32 = 24;
const GREY: RGBColor = RGBColor(130, 130, 130);

struct Point<'a> {
    workload: &'a str,
    threads: usize,
    bytes: u64,
    boards: u64,
    /// The times of the median, the slowest and the fastest run.
    seconds: [f64; 3],
    speedup: f64,
    is_doubted: bool,
}

/// One machine at one vector level.
struct Series<'a> {
    name: String,
    points: Vec<Point<'a>>,
}

fn gather<'a>(machine: &Machine, baselines: &'a [Baseline], rows: &'a [Row]) -> Vec<Series<'a>> {
    let mut all = Vec::<Series<'a>>::new();
    let mut add = |name: String, point| match all.iter_mut().find(|series| series.name == name) {
        Some(series) => series.points.push(point),
        None => all.push(Series { name, points: vec![point] }),
    };
    for row @ &Row { threads, bytes, boards, speedup, .. } in rows {
        let (seconds, is_doubted) =
            ([row.seconds, row.slowest, row.fastest], !row.doubts.is_empty());
        add(
            machine.title(row.simd),
            Point { workload: &row.workload, threads, bytes, boards, seconds, speedup, is_doubted },
        );
    }
    for baseline in baselines {
        for result in baseline.results.iter().filter(|result| result.threads > 0) {
            let point = Point {
                workload: &result.workload,
                threads: result.threads,
                bytes: result.bytes,
                boards: result.boards,
                seconds: [None, result.slowest, result.fastest]
                    .map(|known| known.unwrap_or(result.seconds)),
                speedup: result.speedup,
                is_doubted: !result.doubts.is_empty(),
            };
            add(
                format!("{}: {}", baseline.name, baseline.title(baseline.simd(Some(result)))),
                point,
            );
        }
    }
    all
}

pub(super) fn draw(machine: &Machine, baselines: &[Baseline], rows: &[Row]) -> Result<String> {
    let series = gather(machine, baselines, rows);
    let workloads = Vec::from_iter(rows.chunk_by(|a, b| a.workload == b.workload));
    let (mut svg, key_height) = (String::new(), KEY_LINE * (series.len() as u32 + 2));
    let size = (2 * PANEL.0, key_height + PANEL.1 * workloads.len() as u32);
    let root = SVGBackend::with_string(&mut svg, size).into_drawing_area();
    root.fill(&WHITE)?;
    let (key, panels) = root.split_vertically(key_height);
    draw_key(&key, &series)?;
    for (rows, pair) in workloads.iter().zip(panels.split_evenly((workloads.len(), 2)).chunks(2)) {
        let Row { workload, bytes, threads, .. } = &rows[0];
        let work = |point: &Point<'_>| if *bytes > 0 { point.bytes } else { point.boards } as f64;
        let unit = if *bytes > 0 { "bytes a second" } else { "boards a second" };
        let throughput = |point: &Point<'_>| point.seconds.map(|seconds| work(point) / seconds);
        draw_panel(&pair[0], (workload, unit), &series, &throughput, false)?;
        let speedup = |point: &Point<'_>| {
            point.seconds.map(|seconds| point.speedup * point.seconds[0] / seconds)
        };
        let measure = match threads {
            1 => "speed-up over one thread".to_owned(),
            _ => format!("speed-up, if {threads} threads scale fully"),
        };
        draw_panel(&pair[1], (workload, &measure), &series, &speedup, true)?;
    }
    root.present()?;
    drop((root, key, panels));
    Ok(svg)
}

fn draw_key(key: &Panel<'_>, series: &[Series<'_>]) -> Result<()> {
    let middle = |line: usize| (KEY_LINE as usize * (line + 1)) as i32;
    for (line, (Series { name, .. }, colour)) in
        series.iter().zip(COLOURS.iter().cycle()).enumerate()
    {
        key.draw(&PathElement::new(
            [(20, middle(line)), (48, middle(line))],
            colour.stroke_width(2),
        ))?;
        key.draw(&Circle::new((34, middle(line)), 4, colour.filled()))?;
        key.draw(&Text::new(&**name, (58, middle(line) - 6), (FONT, 16)))?;
    }
    let note = "a hollow point can't be trusted; bars span the slowest and the fastest run; the dashed line is perfect scaling";
    key.draw(&Circle::new((34, middle(series.len())), 4, GREY.stroke_width(2)))?;
    Ok(key.draw(&Text::new(note, (58, middle(series.len()) - 6), (FONT, 16)))?)
}

/// Both axes are logarithmic, so that 1 thread and 192 can be read alike.
fn draw_panel(
    panel: &Panel<'_>,
    (workload, measure): (&str, &str),
    series: &[Series<'_>],
    values: &dyn Fn(&Point<'_>) -> [f64; 3],
    is_speedup: bool,
) -> Result<()> {
    let curves = Vec::from_iter(series.iter().map(|series| {
        let points = series.points.iter().filter(|point| point.workload == workload);
        let points = points.map(|point| (point.threads as f64, values(point), point.is_doubted));
        Vec::from_iter(
            points.filter(|(_, values, _)| values.iter().all(|value| (1e-9..1e18).contains(value))),
        )
    }));
    let threads = curves.iter().flatten().map(|point| point.0).fold(2.0, f64::max);
    let heights = curves
        .iter()
        .flatten()
        .flat_map(|point| point.1)
        .chain([1.0, threads].into_iter().filter(|_| is_speedup));
    let (low, high) =
        (heights.clone().reduce(f64::min).unwrap_or(1.0) / 1.5, heights.fold(1.0, f64::max) * 1.5);
    let doublings = (0..17).map(|power| f64::from(1 << power)).filter(|&mark| mark < threads / 1.3);
    let digits: &[f64] = if high / low > 500.0 { &[1.0] } else { &[1.0, 2.0, 5.0] };
    let marks =
        (-3..18).flat_map(|power| digits.iter().map(move |digit| digit * 10f64.powi(power)));
    let mut chart = ChartBuilder::on(panel)
        .caption(format!("{workload}: {measure}"), (FONT, 18))
        .margin(14)
        .x_label_area_size(44)
        .y_label_area_size(58)
        .build_cartesian_2d(
            (0.85..threads * 1.2).log_scale().with_key_points(doublings.chain([threads]).collect()),
            (low..high)
                .log_scale()
                .with_key_points(marks.filter(|mark| (low..high).contains(mark)).collect()),
        )?;
    chart
        .configure_mesh()
        .bold_line_style(GRID)
        .x_label_formatter(&|threads| format!("{threads:.0}"))
        .y_label_formatter(&|&value| if value < 1000.0 { format!("{value}") } else { rate(value) })
        .x_desc("threads")
        .label_style((FONT, 15))
        .axis_desc_style((FONT, 16))
        .draw()?;
    if is_speedup {
        chart.draw_series(DashedLineSeries::new(
            [(1.0, 1.0), (threads, threads)],
            6,
            4,
            GREY.into(),
        ))?;
    }
    for (curve, colour) in curves.iter().zip(COLOURS.iter().cycle()) {
        let line = colour.stroke_width(2);
        chart.draw_series(LineSeries::new(
            curve.iter().map(|&(x, [median, ..], _)| (x, median)),
            line,
        ))?;
        for &(x, [median, slowest, fastest], is_doubted) in curve {
            chart.draw_series([PathElement::new([(x, slowest), (x, fastest)], line)])?;
            let inside = if is_doubted { WHITE } else { *colour };
            chart.draw_series(
                [inside.filled(), line].map(|style| Circle::new((x, median), 4, style)),
            )?;
        }
    }
    Ok(())
}
