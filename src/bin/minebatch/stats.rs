//! `minebatch stats`

use std::{fmt::Write, path::PathBuf};

use anyhow::Result;
use clap::ValueEnum;
use indicatif::HumanCount;
use minebatch::{Decimal, Group, Histogram, Quantity, ValueType};
use serde_json::{Map, Value, json};

use crate::{
    args::{
        Common, Flags, Report, Sources,
        flags::{ANY_INPUT, FILTERING},
    },
    help::Arrange,
    invocation::Invocation,
    plot::{self, Distributions, moments, standard_error},
    text::{self, align, guarded},
};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  minebatch stats --random expert -n 1e8 --seed 1 -c clicks,openings --plot expert.svg
  minebatch stats --random 30x16/60-130 -n 1e6 --first-click opening -c noguess --group-by mines")]
#[command(arranged())]
pub(crate) struct Stats {
    /// The output format [default: by the extension of --output, or text]
    #[arg(short, long, value_name = "NAME")]
    format: Option<Report>,
    /// Any numeric columns or ratios of `solve` [default: clicks; for positions, safe]
    #[arg(short, long, value_name = "LIST", value_delimiter = ',')]
    columns: Vec<Quantity>,
    /// Give the figures for each value of this column, or else of this field of the records
    ///
    /// With a dot before it, as in .source, it is always a field.
    #[arg(long, value_name = "COLUMN|PATH")]
    group_by: Option<String>,
    /// Draw the histograms too, or with --group-by the means: as a line over numbers, and as bars for text
    #[arg(long, value_name = "FILE.svg", value_parser = plot::svg_path)]
    plot: Option<PathBuf>,
    #[command(flatten)]
    sources: Sources,
    #[command(flatten)]
    settings: Flags<{ ANY_INPUT | FILTERING }>,
    #[command(flatten)]
    common: Common,
}

const PERCENTILES: [u8; 7] = [1, 5, 25, 50, 75, 95, 99];

impl Stats {
    pub(crate) fn run(self) -> Result<()> {
        let Stats { format, columns, group_by, plot, sources, settings, common } = &self;
        let main = [settings.solver()?.main_column(&[]).into()];
        let columns = if columns.is_empty() { &main[..] } else { columns };
        let format =
            common.format(*format, Report::Text, |name| Report::from_str(name, true).ok())?;
        let by_column = group_by.as_deref().and_then(|name| Quantity::named(name).ok());
        let boards = sources.open(settings)?;
        let chart = plot::open(plot.as_deref(), common.output.as_deref(), Some(&boards.input))?;
        let invocation = Invocation { common, settings, boards };
        let name =
            |histograms: Vec<Histogram>| Vec::from_iter(columns.iter().copied().zip(histograms));
        let Some(by) = &by_column.map(|by| by.to_string()).or(group_by.clone()) else {
            return invocation.collect(
                |solver, input| solver.stats(input, columns),
                |histograms, summary, destination| {
                    let metrics = name(histograms);
                    if let Some(chart) = chart {
                        chart.put(plot::histograms(&metrics)?)?;
                    }
                    destination.put(match format {
                        Report::Text => text(summary.matched, &metrics)?,
                        Report::Csv => csv(None, &[(Group::Missing, metrics)])?,
                        Report::Json => format!("{}\n", json(summary.matched, &metrics)),
                    })
                },
            );
        };
        invocation.collect(
            |solver, input| solver.stats_by_name(input, columns, by),
            |groups, summary, destination| {
                let groups: Vec<_> = groups
                    .into_iter()
                    .map(|(group, histograms)| (group, name(histograms)))
                    .collect();
                if let Some(chart) = chart {
                    let has_text = groups.iter().any(|(group, _)| matches!(group, Group::Text(_)));
                    let names = || {
                        Vec::from_iter(groups.iter().map(|(group, _)| group).map(namer(&groups)))
                    };
                    chart.put(if has_text {
                        plot::bars(by, columns, &groups, &names())?
                    } else {
                        plot::groups(by, columns, &groups)?
                    })?;
                }
                destination.put(match format {
                    Report::Text => grouped_text(summary.matched, by, &groups),
                    Report::Csv => csv(Some(by), &groups)?,
                    Report::Json => format!("{}\n", grouped_json(summary.matched, by, &groups)),
                })
            },
        )
    }
}

fn shown(column: Quantity, value: u64) -> String {
    match column.value_type() {
        ValueType::Decimal => Decimal::from_millionths(value).to_string(),
        _ => value.to_string(),
    }
}

fn boards_in(metrics: &Distributions) -> u64 {
    metrics[0].1.total() + metrics[0].1.missing()
}

/// Without `by`, the groups' own values are left out.
fn csv(by: Option<&str>, groups: &[(Group, Distributions)]) -> Result<String> {
    let name = namer(groups);
    let header = ["metric", "value", "count"].map(String::from);
    let mut rows = vec![by.map(|by| by.to_string()).into_iter().chain(header)];
    for (group, metrics) in groups {
        for (column, histogram) in metrics {
            rows.extend(histogram.counts().map(|(value, count)| {
                let row = [column.to_string(), shown(*column, value), count.to_string()];
                by.map(|_| guarded(&name(group))).into_iter().chain(row)
            }));
        }
    }
    text::csv(rows)
}

/// Names each group. The one without a value is `none`, unless that is another's text.
fn namer(groups: &[(Group, Distributions)]) -> impl Fn(&Group) -> String {
    let is_taken =
        groups.iter().any(|(group, _)| *group == Group::Text(Group::Missing.to_string()));
    move |group| {
        if is_taken && *group == Group::Missing { String::new() } else { group.to_string() }
    }
}

fn grouped_json(boards: u64, by: &str, groups: &[(Group, Distributions)]) -> Value {
    let name = namer(groups);
    let groups =
        groups.iter().map(|(group, metrics)| (name(group), json(boards_in(metrics), metrics)));
    json!({"boards": boards, "group_by": by.to_string(), "groups": Map::from_iter(groups)})
}

fn grouped_text(boards: u64, by: &str, groups: &[(Group, Distributions)]) -> String {
    let name = namer(groups);
    let mut rows = vec![
        [
            vec![by.to_string(), "boards".into()],
            headings(groups.first().map_or(&[], |(_, metrics)| metrics)),
        ]
        .concat(),
    ];
    for n in 0..groups.first().map_or(0, |(_, metrics)| metrics.len()) {
        rows.extend(groups.iter().map(|(group, metrics)| {
            [vec![name(group), HumanCount(boards_in(metrics)).to_string()], figures(&metrics[n])]
                .concat()
        }));
    }
    if boards == 0 { title(0) } else { format!("{}\n{}", title(boards), align(&rows)) }
}

fn json(boards: u64, metrics: &[(Quantity, Histogram)]) -> Value {
    let describe = |column: Quantity, histogram: &Histogram| {
        let exact = |value: Option<u64>| match column.value_type() {
            ValueType::Decimal => {
                json!(value.map(|value| Decimal::from_millionths(value).to_f64()))
            }
            _ => json!(value),
        };
        let percentiles =
            PERCENTILES.map(|p| (p.to_string(), exact(histogram.percentile(p.into()))));
        let counts = histogram.counts().map(|(value, count)| (shown(column, value), json!(count)));
        let [mean, sd] = moments(column, histogram);
        json!({
            "mean": mean,
            "sd": sd,
            "min": exact(histogram.min()),
            "max": exact(histogram.max()),
            "percentiles": Map::from_iter(percentiles),
            "histogram": Map::from_iter(counts),
        })
    };
    let metrics = metrics
        .iter()
        .map(|(column, histogram)| (column.to_string(), describe(*column, histogram)));
    json!({"boards": boards, "metrics": Map::from_iter(metrics)})
}

fn title(boards: u64) -> String {
    format!("{} board{}\n", HumanCount(boards), if boards == 1 { "" } else { "s" })
}

/// The percentiles of a column of 0 and 1 say no more than its mean.
fn has_ranks(column: Quantity) -> bool {
    column.columns().nth(1).is_some() || !column.dividend().is_binary()
}

fn headings(metrics: &[(Quantity, Histogram)]) -> Vec<String> {
    let ranks = ["min".into()]
        .into_iter()
        .chain(PERCENTILES.map(|p| format!("p{p}")))
        .chain(["max".into()]);
    let has_ranks = metrics.iter().any(|&(column, _)| has_ranks(column));
    ["metric", "mean", "se", "sd"]
        .map(String::from)
        .into_iter()
        .chain(ranks.filter(|_| has_ranks))
        .collect()
}

fn figures((column, histogram): &(Quantity, Histogram)) -> Vec<String> {
    let [mean, sd] = moments(*column, histogram);
    let moments = [mean, standard_error(*column, histogram), sd]
        .map(|value| value.map_or("-".into(), |value| format!("{value:.4}")));
    let ranks =
        [0].iter().chain(&PERCENTILES).chain(&[100]).filter(|_| has_ranks(*column)).map(|&p| {
            histogram.percentile(p.into()).map_or("-".into(), |value| shown(*column, value))
        });
    [column.to_string()].into_iter().chain(moments).chain(ranks).collect()
}

fn text(boards: u64, metrics: &[(Quantity, Histogram)]) -> Result<String> {
    let mut out = title(boards);
    if boards == 0 {
        return Ok(out);
    }
    let rows = Vec::from_iter([headings(metrics)].into_iter().chain(metrics.iter().map(figures)));
    write!(out, "\n{}", align(&rows))?;
    for (column, histogram) in metrics {
        let bins = plot::bins(histogram, 24);
        let tallest = bins.iter().map(|(_, count)| *count).max().unwrap_or(1);
        let mut rows = vec![vec![column.to_string(), "boards".to_owned()]];
        rows.extend(bins.iter().map(|(values, count)| {
            let [low, high] = [values.start, values.end - 1].map(|value| shown(*column, value));
            vec![
                if low == high { low } else { format!("{low}-{high}") },
                HumanCount(*count).to_string(),
            ]
        }));
        let bars = [String::new()]
            .into_iter()
            .chain(bins.iter().map(|(_, count)| bar(*count as f64 / tallest as f64)));
        out.push('\n');
        for (line, bar) in align(&rows).lines().zip(bars) {
            writeln!(out, "{}", format!("{line}  {bar}").trim_end())?;
        }
        if histogram.missing() > 0 {
            write!(out, "left out for a divisor of zero: {}", title(histogram.missing()))?;
        }
    }
    Ok(out)
}

fn bar(share: f64) -> String {
    let eighths = (share * 48.0 * 8.0).ceil() as usize;
    "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]
}
