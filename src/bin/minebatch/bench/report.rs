//! The results of `bench`, in each format.

use anyhow::Result;
use indicatif::DecimalBytes;
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::{baseline::Baseline, machine::Machine};
use crate::{
    args::Report,
    plot,
    text::{align, csv, guarded, rate},
};

/// One workload on one number of threads. `docs/performance.md` explains each field.
#[derive(Serialize)]
pub(super) struct Row {
    pub workload: String,
    pub threads: usize,
    pub boards: u64,
    pub bytes: u64,
    pub seconds: f64,
    pub spread: f64,
    pub gb_per_s: f64,
    pub boards_per_s: f64,
    pub speedup: f64,
    pub efficiency: f64,
    pub scan_share: Option<f64>,
    pub serial_share: f64,
    pub checksum: String,
    /// The fields that rest on an assumption rather than a measurement.
    #[serde(skip)]
    pub assumed: Vec<&'static str>,
    #[serde(skip)]
    pub baseline_ratio: Option<f64>,
}

pub(super) fn write(
    format: Report,
    machine: &Machine,
    baseline: Option<&Baseline>,
    rows: &[Row],
) -> anyhow::Result<String> {
    Ok(match format {
        Report::Text => text(machine, baseline, rows),
        Report::Json => {
            format!("{}\n", json!({"machine": machine, "results": flat(machine, rows)}))
        }
        Report::Csv => {
            let rows = flat(machine, rows);
            let header = rows.first().map(|row| Vec::from_iter(row.keys().cloned()));
            let values = rows.iter().map(|row| row.values().map(csv_value).collect());
            csv(header.into_iter().chain(values))?
        }
    })
}

/// Each row with the facts of the machine, so that CSV files from many machines can be joined.
fn flat(machine: &Machine, rows: &[Row]) -> Vec<Map<String, Value>> {
    let facts = [
        ("cpu", &*machine.cpu),
        ("simd", machine.simd),
        ("version", machine.version),
        ("date", &machine.date),
    ];
    let flatten = |row: &Row| {
        let mut fields = json!(row).as_object().cloned().unwrap_or_default();
        fields.extend(facts.map(|(key, value)| (key.to_owned(), value.into())));
        fields.insert("assumed".into(), row.assumed.join(" ").into());
        fields.insert("baseline_ratio".into(), row.baseline_ratio.into());
        fields
    };
    rows.iter().map(flatten).collect()
}

fn csv_value(value: &Value) -> String {
    match value {
        Value::String(text) => guarded(text),
        Value::Null => String::new(),
        _ => value.to_string(),
    }
}

const LEGEND: &str = "\
median, spread  the time of a run, and the range of those times as a share of it
speed-up        over one thread; efficiency is that for each thread
of-scan         the speed as a share of a bare scan's, which only compares each byte
serial          the share of the work that only one thread can do at a time
checksum        of the answers; for `generated` and `noguess` it is the same everywhere
-               not measured
";

fn text(machine: &Machine, baseline: Option<&Baseline>, rows: &[Row]) -> String {
    let header = "workload threads size median spread GB/s boards/s speed-up efficiency of-scan serial checksum";
    let percent = |share: f64| format!("{:.0}%", 100.0 * share);
    let line = |row: &Row| {
        let measured =
            |field: &str, text: String| Some(text).filter(|_| !row.assumed.contains(&field));
        let cells = [
            Some(row.workload.clone()),
            Some(row.threads.to_string()),
            Some(if row.bytes > 0 {
                DecimalBytes(row.bytes).to_string()
            } else {
                format!("{} boards", rate(row.boards as f64))
            }),
            Some(format!("{:.3} s", row.seconds)),
            measured("spread", percent(row.spread)),
            (row.bytes > 0).then(|| format!("{:.2}", row.gb_per_s)),
            Some(rate(row.boards_per_s)),
            measured("speedup", format!("{:.2}", row.speedup)),
            measured("efficiency", percent(row.efficiency)),
            row.scan_share.map(percent),
            Some(format!("{:.1}%", 100.0 * row.serial_share)),
            Some(row.checksum.clone()),
        ];
        let ratio = baseline.map(|_| row.baseline_ratio.map(|ratio| format!("{ratio:.2}")));
        cells.into_iter().chain(ratio).map(|cell| cell.unwrap_or("-".into())).collect()
    };
    let header =
        header.split(' ').chain(baseline.map(|_| "of-baseline")).map(String::from).collect();
    let table = Vec::from_iter([header].into_iter().chain(rows.iter().map(line)));
    let compared = baseline
        .map(|baseline| format!("of-baseline     the speed over that of {}\n", baseline.title()));
    format!(
        "{}\n{}\n\n{}\n{LEGEND}{}",
        machine.title(),
        machine.details(),
        align(&table),
        compared.unwrap_or_default()
    )
}

pub(super) fn chart(
    machine: &Machine,
    baseline: Option<&Baseline>,
    rows: &[Row],
) -> Result<String> {
    let curve = |rows: &[Row]| {
        let name = &rows[0].workload;
        let earlier = baseline.iter().flat_map(|baseline| &baseline.results);
        plot::Scaling {
            name: if rows[0].threads > 1 {
                format!("{name}, if {} threads scale fully", rows[0].threads)
            } else {
                name.clone()
            },
            points: rows.iter().map(|row| (row.threads as f64, row.speedup)).collect(),
            baseline: earlier
                .filter(|row| row.workload == *name)
                .map(|row| (row.threads as f64, row.speedup))
                .collect(),
        }
    };
    plot::scaling(
        &machine.title(),
        &Vec::from_iter(rows.chunk_by(|a, b| a.workload == b.workload).map(curve)),
    )
}
