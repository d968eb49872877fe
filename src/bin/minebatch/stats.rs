//! `minebatch stats`

use std::{fmt::Write, path::PathBuf};

use anyhow::Result;
use clap::ValueEnum;
use indicatif::HumanCount;
use minebatch::{Column, Histogram};
use serde_json::{Map, Value, json};

use crate::{
    args::{Filters, Report, Running, Sources},
    invocation::Invocation,
    plot,
    text::align,
};

/// Give the mean, sd, range, percentiles and histogram of each metric
#[derive(clap::Args)]
#[command(after_help = "Example:
  minebatch stats --random expert -n 1e8 --seed 1 -c clicks,openings --plot expert.svg")]
pub(crate) struct Stats {
    /// The output format [default: by the extension of --output, or text]
    #[arg(short, long, value_name = "NAME")]
    format: Option<Report>,
    /// Any numeric columns of `solve`
    #[arg(short, long, value_name = "LIST", value_delimiter = ',', default_value = "clicks")]
    columns: Vec<Column>,
    /// Draw the histograms too
    #[arg(long, value_name = "FILE.svg", value_parser = plot::svg_path)]
    plot: Option<PathBuf>,
    #[command(flatten)]
    sources: Sources,
    #[command(flatten)]
    filters: Filters,
    #[command(flatten)]
    running: Running,
}

const PERCENTILES: [u8; 7] = [1, 5, 25, 50, 75, 95, 99];

impl Stats {
    pub(crate) fn run(self) -> Result<()> {
        let Stats { format, columns, plot, sources, filters, running } = &self;
        let format = running
            .common
            .format(*format, Report::Text, |name| Report::from_str(name, true).ok())?;
        let boards = sources.open(Some(filters))?;
        let chart =
            plot::open(plot.as_deref(), running.common.output.as_deref(), Some(&boards.input))?;
        Invocation { running, filters: Some(filters), boards }.collect(
            |solver, input| sources.apply(solver).stats(input, columns),
            |histograms, summary, destination| {
                let metrics: Vec<_> = columns.iter().copied().zip(histograms).collect();
                chart.map(|chart| chart.put(plot::histograms(&metrics)?)).transpose()?;
                destination.put(match format {
                    Report::Text => text(summary.matched, &metrics)?,
                    Report::Csv => csv(&metrics)?,
                    Report::Json => format!("{}\n", json(summary.matched, &metrics)),
                })
            },
        )
    }
}

fn csv(metrics: &[(Column, Histogram)]) -> Result<String> {
    let mut out = String::from("metric,value,count\n");
    for (column, histogram) in metrics {
        histogram
            .counts()
            .try_for_each(|(value, count)| writeln!(out, "{column},{value},{count}"))?;
    }
    Ok(out)
}

fn json(boards: u64, metrics: &[(Column, Histogram)]) -> Value {
    let describe = |histogram: &Histogram| {
        let percentiles =
            PERCENTILES.map(|p| (p.to_string(), json!(histogram.percentile(p.into()))));
        let counts = histogram.counts().map(|(value, count)| (value.to_string(), json!(count)));
        json!({
            "mean": histogram.mean(),
            "sd": histogram.sd(),
            "min": histogram.min(),
            "max": histogram.max(),
            "percentiles": Map::from_iter(percentiles),
            "histogram": Map::from_iter(counts),
        })
    };
    let metrics =
        metrics.iter().map(|(column, histogram)| (column.to_string(), describe(histogram)));
    json!({"boards": boards, "metrics": Map::from_iter(metrics)})
}

fn text(boards: u64, metrics: &[(Column, Histogram)]) -> Result<String> {
    let mut out = format!("{} board{}\n", HumanCount(boards), if boards == 1 { "" } else { "s" });
    if boards == 0 {
        return Ok(out);
    }
    let names = ["metric", "mean", "sd", "min"].map(String::from).into_iter();
    let mut rows = vec![Vec::from_iter(
        names.chain(PERCENTILES.map(|p| format!("p{p}"))).chain(["max".into()]),
    )];
    for (column, histogram) in metrics {
        let moments = [histogram.mean(), histogram.sd()]
            .into_iter()
            .flatten()
            .map(|value| format!("{value:.4}"));
        let ranks = [0]
            .iter()
            .chain(&PERCENTILES)
            .chain(&[100])
            .flat_map(|&p| histogram.percentile(p.into()));
        rows.push(
            [column.to_string()]
                .into_iter()
                .chain(moments)
                .chain(ranks.map(|n| n.to_string()))
                .collect(),
        );
    }
    write!(out, "\n{}", align(&rows))?;
    for (column, histogram) in metrics {
        let bins = plot::bins(histogram, 24);
        let tallest = bins.iter().map(|(_, count)| *count).max().unwrap_or(1);
        let mut rows = vec![vec![column.to_string(), "boards".to_owned()]];
        rows.extend(bins.iter().map(|(values, count)| {
            let (low, high) = (values.start, values.end - 1);
            vec![
                if low == high { low.to_string() } else { format!("{low}-{high}") },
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
    }
    Ok(out)
}

fn bar(share: f64) -> String {
    let eighths = (share * 48.0 * 8.0).ceil() as usize;
    "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]
}
