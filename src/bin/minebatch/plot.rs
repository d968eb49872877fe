//! Charts, as SVG.

use std::{
    ops::Range,
    path::{Path, PathBuf},
};

use anyhow::{Result, bail};
use indicatif::HumanCount;
use minebatch::{Column, Group, Histogram, Input, Quantity};
use plotters::{
    coord::Shift,
    prelude::*,
    style::text_anchor::{HPos, Pos, VPos},
};

use crate::{
    destination::{Destination, extension},
    usage::Usage,
};

pub(crate) const FONT: &str = "sans-serif";
pub(crate) const GRID: RGBColor = RGBColor(226, 226, 226);
/// Okabe and Ito's colours, which stay distinct for colour-blind readers.
pub(crate) const COLOURS: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(230, 159, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(86, 180, 233),
    RGBColor(213, 94, 0),
    RGBColor(0, 0, 0),
];

pub(crate) type Panel<'a> = DrawingArea<SVGBackend<'a>, Shift>;

pub(crate) fn svg_path(text: &str) -> Result<PathBuf, &'static str> {
    let path = PathBuf::from(text);
    let is_svg = extension(&path).is_none_or(|extension| extension == "svg");
    is_svg.then_some(path).ok_or("a plot is SVG, so its name should end in .svg")
}

/// Opens a chart's file before the work starts, so that a bad name costs no time.
pub(crate) fn open(
    path: Option<&Path>,
    output: Option<&Path>,
    input: Option<&Input<'_>>,
) -> Result<Option<Destination>> {
    if path.is_some() && path == output {
        bail!(Usage("--plot and --output name the same file".into()));
    }
    path.map(|path| Destination::open(Some(path), input, 1)).transpose()
}

/// At most about `most` bins of one round width, from the lowest value to the highest.
pub(crate) fn bins(histogram: &Histogram, most: u64) -> Vec<(Range<u64>, u64)> {
    let Some((low, high)) = histogram.min().zip(histogram.max()) else { return Vec::new() };
    let mut widths = (0..19).flat_map(|power| [1, 2, 5].map(|digit| digit * 10u64.pow(power)));
    let width = widths.find(|width| (high - low) / width < most).unwrap_or(1 << 62);
    let mut bins: Vec<_> =
        (low / width..=high / width).map(|bin| (bin * width..(bin + 1) * width, 0)).collect();
    for (value, count) in histogram.counts() {
        bins[(value / width - low / width) as usize].1 += count;
    }
    bins
}

/// Draws `count` panels, in rows of up to three.
fn sheet(
    count: usize,
    size: (u32, u32),
    mut draw: impl FnMut(usize, &Panel<'_>) -> Result<()>,
) -> Result<String> {
    let across = if count == 4 { 2 } else { count.clamp(1, 3) };
    let (mut svg, down) = (String::new(), count.div_ceil(across));
    let root = SVGBackend::with_string(&mut svg, (size.0 * across as u32, size.1 * down as u32))
        .into_drawing_area();
    root.fill(&WHITE)?;
    root.split_evenly((down, across))
        .iter()
        .take(count)
        .enumerate()
        .try_for_each(|(n, panel)| draw(n, panel))?;
    root.present()?;
    drop(root);
    Ok(svg)
}

pub(crate) fn histograms(metrics: &[(Quantity, Histogram)]) -> Result<String> {
    sheet(metrics.len(), (560, 380), |n, panel| {
        let (column, histogram) = &metrics[n];
        let bins = bins(histogram, 240);
        // A bar is centred on its values.
        let unit = column.value_type().unit() as f64;
        let edge = |value: u64| (value as f64 - 0.5) / unit;
        let total = histogram.total();
        let percent = |count: u64| 100.0 * count as f64 / total as f64;
        let (first, last) =
            bins.first().zip(bins.last()).map_or((0..1, 0..1), |(a, b)| (a.0.clone(), b.0.clone()));
        let tallest = bins.iter().map(|&(_, count)| percent(count)).fold(0.01, f64::max);
        let mut caption = format!("{} boards", HumanCount(total));
        if let [Some(mean), Some(sd)] = moments(*column, histogram) {
            caption += &format!(": mean {mean:.2}, sd {sd:.2}");
        }
        let mut chart = ChartBuilder::on(panel)
            .caption(caption, (FONT, 19))
            .margin(16)
            .x_label_area_size(48)
            .y_label_area_size(58)
            .build_cartesian_2d(
                edge(first.start) - 1.0 / unit..edge(last.end) + 1.0 / unit,
                0.0..tallest * 1.05,
            )?;
        let width = (first.end - first.start) as f64 / unit;
        chart
            .configure_mesh()
            .disable_x_mesh()
            .max_light_lines(0)
            .bold_line_style(GRID)
            .x_labels(if last.end > 99_999 { 5 } else { 9 })
            .y_labels(7)
            .x_label_formatter(&labels_of(*column))
            .x_desc(if *column == Column::Clicks.into() {
                "clicks (3BV)".into()
            } else {
                column.to_string()
            })
            .y_desc(if width == 1.0 {
                "% of boards".to_owned()
            } else {
                format!("% of boards, in bins of {width}")
            })
            .label_style((FONT, 16))
            .axis_desc_style((FONT, 18))
            .draw()?;
        let gap = if bins.len() < 60 { 0.06 * width } else { 0.0 };
        chart.draw_series(bins.iter().map(|(values, count)| {
            let corners =
                [(edge(values.start) + gap, 0.0), (edge(values.end) - gap, percent(*count))];
            Rectangle::new(corners, COLOURS[0].filled())
        }))?;
        Ok(())
    })
}

/// Each column's mean over the values of `by`, in a band from its 5th to its 95th percentile.
pub(crate) fn groups(
    by: &str,
    columns: &[Quantity],
    groups: &[(Group, Distributions)],
) -> Result<String> {
    sheet(columns.len(), (640, 420), |n, panel| {
        let unit = columns[n].value_type().unit() as f64;
        let curve = |figure: &dyn Fn(&Histogram) -> Option<f64>| -> Vec<_> {
            let point = |(group, metrics): &(Group, Distributions)| match group {
                Group::Number(x) => Some((*x as f64, figure(&metrics[n].1)? / unit)),
                Group::Decimal(x) => Some((x.to_f64(), figure(&metrics[n].1)? / unit)),
                _ => None,
            };
            groups.iter().filter_map(point).collect()
        };
        let [low, high] =
            [5.0, 95.0].map(|p| curve(&|histogram| Some(histogram.percentile(p)? as f64)));
        let means = curve(&Histogram::mean);
        let (left, right) = means.first().zip(means.last()).map_or((0.0, 1.0), |(a, b)| (a.0, b.0));
        let top = high.iter().chain(&means).map(|point| point.1).fold(1.0, f64::max);
        let mut chart = ChartBuilder::on(panel)
            .caption(format!("{}: mean, and percentiles 5 to 95", columns[n]), (FONT, 19))
            .margin(16)
            .x_label_area_size(48)
            .y_label_area_size(76)
            .build_cartesian_2d(left - 0.5..right + 0.5, 0.0..top * 1.05)?;
        chart
            .configure_mesh()
            .max_light_lines(0)
            .bold_line_style(GRID)
            .x_labels(if right > 99_999.0 { 5 } else { 9 })
            .x_label_formatter(&labels_of(Quantity::named(by).unwrap_or(Column::Case.into())))
            .x_desc(by)
            .y_desc(columns[n].to_string())
            .label_style((FONT, 16))
            .axis_desc_style((FONT, 18))
            .draw()?;
        let band = Vec::from_iter(low.into_iter().chain(high.into_iter().rev()));
        chart.draw_series([Polygon::new(band, COLOURS[0].mix(0.18))])?;
        let dot = if means.len() < 40 { 3 } else { 0 };
        chart.draw_series(
            LineSeries::new(means, COLOURS[0].filled().stroke_width(2)).point_size(dot),
        )?;
        Ok(())
    })
}

/// Each column's mean in each group, as bars that end in one standard error either way.
pub(crate) fn bars(
    by: &str,
    columns: &[Quantity],
    groups: &[(Group, Distributions)],
    names: &[String],
) -> Result<String> {
    const MOST_BARS: usize = 200;
    const LONGEST_NAME: usize = 32;
    if groups.len() > MOST_BARS {
        bail!(
            "--plot draws at most {MOST_BARS} groups of text, and `{by}` has {}",
            HumanCount(groups.len() as u64)
        );
    }
    let shorten = |name: &String| {
        console::truncate_str(&name.replace(char::is_control, " "), LONGEST_NAME, "…").into_owned()
    };
    let names = Vec::from_iter(names.iter().map(shorten));
    let margin = 24
        + 10 * names.iter().map(|name| console::measure_text_width(name)).max().unwrap_or(0) as u32;
    sheet(columns.len(), (480 + margin, 130 + 34 * groups.len() as u32), |n, panel| {
        let bar = |(place, (_, metrics)): (usize, &(Group, Distributions))| {
            let (column, histogram) = &metrics[n];
            Some((
                -(place as f64),
                moments(*column, histogram)[0]?,
                standard_error(*column, histogram).unwrap_or(0.0),
            ))
        };
        let bars = Vec::from_iter(groups.iter().enumerate().filter_map(bar));
        let longest = bars.iter().map(|(_, mean, error)| mean + error).fold(0.0, f64::max);
        let mut chart = ChartBuilder::on(panel)
            .caption(format!("{} by {by}: mean ± standard error", columns[n]), (FONT, 19))
            .margin(16)
            .margin_left(margin)
            .x_label_area_size(48)
            .build_cartesian_2d(
                0.0..if longest > 0.0 { 1.05 * longest } else { 1.0 },
                0.5 - groups.len() as f64..0.5,
            )?;
        chart
            .configure_mesh()
            .disable_y_mesh()
            .max_light_lines(0)
            .bold_line_style(GRID)
            .x_labels(6)
            .x_label_formatter(&decimal)
            .x_desc(columns[n].to_string())
            .label_style((FONT, 16))
            .axis_desc_style((FONT, 18))
            .draw()?;
        chart.draw_series(bars.iter().map(|&(y, mean, _)| {
            Rectangle::new([(0.0, y - 0.35), (mean, y + 0.35)], COLOURS[4].filled())
        }))?;
        chart.draw_series(bars.iter().filter(|bar| bar.2 > 0.0).map(|&(y, mean, error)| {
            ErrorBar::new_horizontal(
                y,
                (mean - error).max(0.0),
                mean,
                mean + error,
                BLACK.filled().stroke_width(2),
                8,
            )
        }))?;
        let (style, corner) = (
            TextStyle::from((FONT, 16)).pos(Pos::new(HPos::Right, VPos::Center)),
            panel.get_base_pixel(),
        );
        for (place, name) in names.iter().enumerate() {
            let (x, y) = chart.backend_coord(&(0.0, -(place as f64)));
            panel.draw_text(name, &style, (x - corner.0 - 8, y - corner.1))?;
        }
        Ok(())
    })
}

fn decimal(x: &f64) -> String {
    ((x * 1e6).round() / 1e6).to_string()
}

fn labels_of(quantity: Quantity) -> fn(&f64) -> String {
    match quantity.value_type().unit() {
        1 => whole_number,
        _ => decimal,
    }
}

fn whole_number(x: &f64) -> String {
    if *x >= 0.0 && x.fract() == 0.0 { format!("{x:.0}") } else { String::new() }
}

pub(crate) type Distributions = Vec<(Quantity, Histogram)>;

pub(crate) fn moments(column: Quantity, histogram: &Histogram) -> [Option<f64>; 2] {
    let unit = column.value_type().unit() as f64;
    [histogram.mean(), histogram.sd()].map(|moment| Some(moment? / unit))
}

pub(crate) fn standard_error(column: Quantity, histogram: &Histogram) -> Option<f64> {
    Some(histogram.standard_error()? / column.value_type().unit() as f64)
}
