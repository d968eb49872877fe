//! The results of `bench`, in each format.

use anyhow::Result;
use minebatch::SimdLevel;
use serde::Serialize;
use sysinfo::{CpuRefreshKind, RefreshKind, System};

use crate::{
    args::Report,
    plot,
    text::{align, rate},
};

#[derive(Serialize)]
pub(super) struct Machine {
    cpu: String,
    pub cores: usize,
    simd: &'static str,
    os: &'static str,
    arch: &'static str,
    version: &'static str,
}

impl Machine {
    pub(super) fn new(simd: SimdLevel) -> Machine {
        let system =
            System::new_with_specifics(RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing()));
        let best = SimdLevel::available().next().filter(|_| simd == SimdLevel::Auto);
        Machine {
            cpu: system.cpus().first().map_or("unknown", |cpu| cpu.brand().trim()).to_owned(),
            cores: std::thread::available_parallelism().map_or(1, usize::from),
            simd: best.unwrap_or(simd).name(),
            os: std::env::consts::OS,
            arch: std::env::consts::ARCH,
            version: env!("CARGO_PKG_VERSION"),
        }
    }

    fn title(&self) -> String {
        format!("minebatch {} on {}, {} cores, {}", self.version, self.cpu, self.cores, self.simd)
    }
}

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
}

pub(super) fn write(format: Report, machine: &Machine, rows: &[Row]) -> Result<Vec<u8>> {
    Ok(match format {
        Report::Text => text(machine, rows).into(),
        Report::Json => {
            format!("{}\n", serde_json::json!({"machine": machine, "results": flat(machine, rows)}))
                .into()
        }
        Report::Csv => {
            let (mut writer, rows) = (csv::Writer::from_writer(Vec::new()), flat(machine, rows));
            rows.first().map(|row| writer.write_record(row.keys())).transpose()?;
            for row in &rows {
                writer.write_record(row.values().map(csv_field))?;
            }
            writer.into_inner()?
        }
    })
}

/// Each row with the facts of the machine, so that CSV files from many machines can be joined.
fn flat(machine: &Machine, rows: &[Row]) -> Vec<serde_json::Map<String, serde_json::Value>> {
    let facts = [("cpu", &*machine.cpu), ("simd", machine.simd), ("version", machine.version)];
    let flatten = |row| {
        let mut fields = serde_json::json!(row).as_object().cloned().unwrap_or_default();
        fields.extend(facts.map(|(key, value)| (key.to_owned(), value.into())));
        fields
    };
    rows.iter().map(flatten).collect()
}

fn csv_field(value: &serde_json::Value) -> String {
    match value.as_str() {
        // A spreadsheet would take such a file name for a formula.
        Some(text) if text.starts_with(['=', '+', '-', '@']) => format!("./{text}"),
        Some(text) => text.to_owned(),
        None if value.is_null() => String::new(),
        None => value.to_string(),
    }
}

fn text(machine: &Machine, rows: &[Row]) -> String {
    let header =
        "workload threads median spread GB/s boards/s speed-up efficiency of-scan serial checksum";
    let percent = |share: f64| format!("{:.0}%", 100.0 * share);
    let line = |row: &Row| {
        vec![
            row.workload.clone(),
            row.threads.to_string(),
            format!("{:.3} s", row.seconds),
            percent(row.spread),
            if row.bytes > 0 { format!("{:.2}", row.gb_per_s) } else { "-".into() },
            rate(row.boards_per_s),
            format!("{:.2}", row.speedup),
            percent(row.efficiency),
            row.scan_share.map_or("-".into(), percent),
            format!("{:.1}%", 100.0 * row.serial_share),
            row.checksum.clone(),
        ]
    };
    let table: Vec<_> = [header.split(' ').map(String::from).collect()]
        .into_iter()
        .chain(rows.iter().map(line))
        .collect();
    format!("{}\n\n{}", machine.title(), align(&table))
}

pub(super) fn chart(machine: &Machine, rows: &[Row]) -> Result<String> {
    let points = |rows: &[Row]| rows.iter().map(|row| (row.threads as f64, row.speedup)).collect();
    let workloads = rows
        .chunk_by(|a, b| a.workload == b.workload)
        .map(|rows| (&*rows[0].workload, points(rows)));
    plot::scaling(&machine.title(), &workloads.collect::<Vec<_>>())
}
