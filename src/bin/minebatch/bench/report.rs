//! The results of `bench`, in each format.

use anyhow::Result;
use indicatif::DecimalBytes;
use serde_json::{Map, Value, json};

use super::{baseline::Baseline, machine::Machine, row::Row};
use crate::{
    args::Report,
    text::{align, csv, guarded, rate},
};

/// Each reason to doubt a row, and what it means.
const DOUBTS: [(&str, &str); 5] = [
    ("short", "a run took under 20 ms, so starting it counts for much; raise --size"),
    ("noisy", "the spread is over 25%; raise --runs"),
    ("crowded", "there were more threads than cores"),
    ("busy", "other programs were using the machine"),
    ("base", "the speed-up is over a first row that is short or noisy"),
];

/// `rows` are those of one workload and level.
pub(super) fn mark_doubts(rows: &mut [Row], machine: &Machine) {
    let of_time = |row: &Row| [row.seconds < 0.02, row.spread > 0.25];
    let is_base_doubted = of_time(&rows[0]).contains(&true);
    for (place, row) in rows.iter_mut().enumerate() {
        let [is_short, is_noisy] = of_time(row);
        let holds = [
            is_short,
            is_noisy,
            row.threads > machine.cores,
            machine.is_busy(),
            place > 0 && is_base_doubted,
        ];
        row.doubts = DOUBTS
            .iter()
            .zip(holds)
            .filter_map(|((name, _), holds)| holds.then_some(*name))
            .collect();
    }
}

/// The name of a column that each baseline has: `name`, `name_2` and so on.
fn numbered(name: &str, separator: char, place: usize) -> String {
    if place == 0 { name.to_owned() } else { format!("{name}{separator}{}", place + 1) }
}

pub(super) fn write(
    format: Report,
    machine: &Machine,
    baselines: &[Baseline],
    rows: &[Row],
) -> Result<String> {
    Ok(match format {
        Report::Text => text(machine, baselines, rows),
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
    let flatten = |row: &Row| {
        let facts = [
            ("cpu", &*machine.cpu),
            ("simd", row.simd),
            ("version", machine.version),
            ("date", &machine.date),
        ];
        let mut fields = json!(row).as_object().cloned().unwrap_or_default();
        fields.extend(facts.map(|(key, value)| (key.to_owned(), value.into())));
        fields.insert("assumed".into(), row.assumed.join(" ").into());
        fields
            .insert("baseline_ratio".into(), row.baseline_ratios.first().copied().flatten().into());
        fields.insert("fastest".into(), row.fastest.into());
        fields.insert("slowest".into(), row.slowest.into());
        fields.insert("doubts".into(), row.doubts.join(" ").into());
        for (place, &ratio) in row.baseline_ratios.iter().enumerate().skip(1) {
            fields.insert(numbered("baseline_ratio", '_', place), ratio.into());
        }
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
checksum        of the answers; at one size it is the same on every machine
-               not measured
";

fn text(machine: &Machine, baselines: &[Baseline], rows: &[Row]) -> String {
    let header = "workload threads size median spread GB/s boards/s speed-up efficiency of-scan serial checksum";
    let has_levels = machine.simd.contains(',');
    let doubts = Vec::from_iter(
        DOUBTS.iter().filter(|(name, _)| rows.iter().any(|row| row.doubts.contains(name))),
    );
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
        let level = has_levels.then(|| Some(row.simd.to_owned()));
        let ratios =
            row.baseline_ratios.iter().map(|ratio| ratio.map(|ratio| format!("{ratio:.2}")));
        let marks = (!doubts.is_empty()).then(|| Some(row.doubts.join(",")));
        cells
            .into_iter()
            .chain(level)
            .chain(ratios)
            .chain(marks)
            .map(|cell| cell.unwrap_or("-".into()))
            .collect()
    };
    let ratio_name = |place| numbered("of-baseline", '-', place);
    let header = header.split(' ').chain(has_levels.then_some("simd")).map(String::from);
    let header = header
        .chain((0..baselines.len()).map(ratio_name))
        .chain((!doubts.is_empty()).then(|| "doubts".into()));
    let table = Vec::from_iter([header.collect()].into_iter().chain(rows.iter().map(line)));
    let mut out = format!(
        "{}\n{}\n\n{}\n{LEGEND}",
        machine.title(&machine.simd),
        machine.details(),
        align(&table)
    );
    for (place, baseline) in baselines.iter().enumerate() {
        out += &format!(
            "{:16}the speed over that of {}\n",
            ratio_name(place),
            baseline.title(baseline.simd(None))
        );
    }
    if !doubts.is_empty() {
        out += "\nA row with doubts can't be trusted:\n";
    }
    out.extend(doubts.iter().map(|(name, meaning)| format!("{name:16}{meaning}\n")));
    out
}
