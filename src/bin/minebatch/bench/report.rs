//! The results of `bench`, in each format.

use anyhow::Result;
use indicatif::DecimalBytes;
use serde_json::{Map, Value, json};

use super::export::{self, Best, Comparison, Export, Row, Scores};
use crate::text::{align, csv, guarded, rate};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum Format {
    Text,
    #[value(alias = "md")]
    Markdown,
    Csv,
    Json,
}

const LEGEND: [(&str, &str); 6] = [
    ("median, spread", "the time of one job, and the range of the runs as a share of it"),
    ("speed-up", "over one thread; efficiency is that for each thread"),
    ("of-scan", "the speed as a share of a bare scan's, which only compares each byte"),
    ("serial", "the share of the work that only one thread can do at a time"),
    ("checksum", "of the answers; at one size it is the same on every machine"),
    ("-", "not measured"),
];

/// Each reason to doubt a row or a score, and what it means.
const DOUBTS: [(&str, &str); 6] = [
    ("short", "a run took under 20 ms; raise --min-time"),
    ("noisy", "the spread is over 25%; raise --runs or --min-time"),
    ("crowded", "there were more threads than cores"),
    ("busy", "other programs were using the machine"),
    ("base", "the speed-up is over a first row that is short or noisy"),
    ("small", "the workloads were shrunk by --size, so the scores can't be compared"),
];

/// Text for people, which is laid out for a terminal or as Markdown.
struct Page {
    is_markdown: bool,
    text: String,
}

impl Page {
    fn new(format: Format) -> Page {
        Page { is_markdown: format == Format::Markdown, text: String::new() }
    }

    fn lines(&mut self, lines: &[String]) {
        self.text += &(lines.join(if self.is_markdown { "\\\n" } else { "\n" }) + "\n\n");
    }

    /// The first row is the header.
    fn table(&mut self, rows: &[Vec<String>]) {
        if self.is_markdown {
            let line = |row: &Vec<String>| {
                String::from_iter(row.iter().map(|cell| format!("| {} ", cell.replace('|', "\\|"))))
                    + "|\n"
            };
            self.text += &format!("{}|---|{}\n", line(&rows[0]), "--:|".repeat(rows[0].len() - 1));
            self.text.extend(rows[1..].iter().map(line));
        } else {
            self.text += &align(rows);
        }
        self.text += "\n";
    }

    fn terms(&mut self, terms: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>) {
        for (term, meaning) in terms {
            let (term, meaning) = (term.as_ref(), meaning.as_ref());
            self.text += &if self.is_markdown {
                format!("- `{term}`: {meaning}\n")
            } else {
                format!("{term:15} {meaning}\n")
            };
        }
        self.text += "\n";
    }

    fn finish(self) -> String {
        self.text.trim_end().to_owned() + "\n"
    }
}

/// The name of a column that each baseline has: `name`, `name_2` and so on.
fn numbered(name: &str, separator: char, place: usize) -> String {
    if place == 0 { name.to_owned() } else { format!("{name}{separator}{}", place + 1) }
}

fn fields(row: &Row) -> Map<String, Value> {
    let mut fields = json!(row).as_object().cloned().unwrap_or_default();
    let ratios = row.ratios().enumerate().skip(1);
    fields.extend(
        ratios.map(|(place, ratio)| (numbered("baseline_ratio", '_', place), ratio.into())),
    );
    fields
}

fn to_csv(rows: &[Map<String, Value>]) -> Result<String> {
    let text = |value: &Value| match value {
        Value::String(text) => guarded(text),
        Value::Null => String::new(),
        Value::Array(numbers) => Vec::from_iter(numbers.iter().map(Value::to_string)).join(" "),
        _ => value.to_string(),
    };
    let header = rows.first().map(|row| Vec::from_iter(row.keys().cloned()));
    csv(header.into_iter().chain(rows.iter().map(|row| row.values().map(text).collect())))
}

pub(super) fn results(format: Format, run: &Export, baselines: &[Export]) -> Result<String> {
    let (machine, scores, rows) =
        (&run.machine, run.scores(), Vec::from_iter(run.results.iter().map(fields)));
    match format {
        Format::Json => {
            return Ok(format!(
                "{}\n",
                json!({"machine": machine, "scores": scores, "results": rows})
            ));
        }
        Format::Csv => return to_csv(&rows),
        Format::Text | Format::Markdown => {}
    }
    let mut page = Page::new(format);
    let [own, host] = machine.details();
    page.lines(&[machine.title(&machine.simd), own, host]);
    page.table(&table(run, baselines.len()));
    if let Some(line) = score_line(&scores) {
        let meaning = "A score is the geometric mean of the workloads' millions of cells a second.";
        page.lines(&[line, meaning.into()]);
    }
    let of_baseline = |(place, baseline): (usize, &Export)| {
        (
            numbered("of-baseline", '-', place),
            format!("the speed over that of {}", baseline.title(&baseline.machine.simd)),
        )
    };
    let legend = LEGEND.map(|(term, meaning)| (term.to_owned(), meaning.to_owned()));
    page.terms(legend.into_iter().chain(baselines.iter().enumerate().map(of_baseline)));
    let marks = Vec::from_iter(run.results.iter().map(|row| &row.doubts).chain([&scores.doubts]));
    let doubts = Vec::from_iter(
        DOUBTS.into_iter().filter(|(name, _)| marks.iter().any(|doubts| doubts.contains(name))),
    );
    if !doubts.is_empty() {
        page.lines(&["A row or a score with doubts can't be trusted:".into()]);
        page.terms(doubts);
    }
    Ok(page.finish())
}

fn score_line(Scores { one_thread, all_threads, doubts }: &Scores) -> Option<String> {
    let (all_threads, one_thread) =
        (number((*all_threads)?), one_thread.map_or("-".into(), number));
    let doubts = if doubts.is_empty() { String::new() } else { format!(" (doubts: {doubts})") };
    Some(format!("Score: {all_threads} on all threads, {one_thread} on one{doubts}"))
}

/// The lines for the terminal when the results go to a file: each export's scores, or else its best speeds.
pub(super) fn summary(exports: &[&Export]) -> Vec<String> {
    let lines = |export: &&Export| {
        let speed = |Comparison { name, unit, entries }| {
            Some(format!("{name} {} {unit}", number(entries[0].as_ref()?.speed)))
        };
        let line = score_line(&export.scores()).unwrap_or_else(|| {
            let speeds =
                Vec::from_iter(export::compare_workloads(&[export]).into_iter().filter_map(speed));
            format!("Best speeds: {}", speeds.join(", "))
        });
        export.file.as_ref().map(|file| format!("{file}: ")).unwrap_or_default() + &line
    };
    exports.iter().map(lines).chain(export::version_note(exports)).collect()
}

fn table(Export { machine, results, .. }: &Export, baselines: usize) -> Vec<Vec<String>> {
    let header = "workload threads size median spread GB/s boards/s speed-up efficiency of-scan serial checksum";
    let (has_levels, has_doubts) =
        (machine.simd.contains(','), results.iter().any(|row| !row.doubts.is_empty()));
    let percent = |share: f64| format!("{:.0}%", 100.0 * share);
    let line = |row: &Row| {
        let measured =
            |field: &str, text: String| Some(text).filter(|_| !row.assumed.contains(field));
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
        let level = has_levels.then(|| Some(row.simd.clone()));
        let ratios =
            row.ratios().take(baselines).map(|ratio| ratio.map(|ratio| format!("{ratio:.2}")));
        let marks = has_doubts.then(|| Some(row.doubts.replace(' ', ",")));
        cells
            .into_iter()
            .chain(level)
            .chain(ratios)
            .chain(marks)
            .map(|cell| cell.unwrap_or("-".into()))
            .collect()
    };
    let header = header.split(' ').chain(has_levels.then_some("simd")).map(String::from);
    let ratios = (0..baselines).map(|place| numbered("of-baseline", '-', place));
    let header = header.chain(ratios).chain(has_doubts.then(|| "doubts".into()));
    [header.collect()].into_iter().chain(results.iter().map(line)).collect()
}

/// A speed, with at least three digits.
pub(super) fn number(speed: f64) -> String {
    format!("{speed:.*}", (2.0 - speed.log10().floor()).clamp(0.0, 9.0) as usize)
}

/// Each export's best beside the others'.
pub(super) fn comparison(format: Format, exports: &[&Export]) -> Result<String> {
    let (workloads, note) = (export::workloads(exports), export::version_note(exports));
    let best_rows = |export: &Export| {
        let flatten = |row: &Row| {
            let own = [
                ("file", json!(export.file)),
                ("speed", row.speed().into()),
                ("unit", row.unit().into()),
            ];
            fields(row)
                .into_iter()
                .chain(own.map(|(key, value)| (key.to_owned(), value)))
                .collect::<Map<_, _>>()
        };
        Vec::from_iter(
            workloads
                .iter()
                .filter_map(|first| export.best(&first.workload, usize::MAX))
                .map(flatten),
        )
    };
    match format {
        Format::Json => {
            let entry = |export: &&Export| json!({"file": export.file, "machine": export.machine, "scores": export.scores(), "results": best_rows(export)});
            return Ok(format!(
                "{}\n",
                json!({"exports": Vec::from_iter(exports.iter().map(entry)), "note": note})
            ));
        }
        Format::Csv => {
            let with_scores = |export: &&Export| {
                let (mut rows, scores) = (best_rows(export), export.scores());
                let shared = [
                    ("score_all_threads", json!(scores.all_threads)),
                    ("score_one_thread", json!(scores.one_thread)),
                    ("score_doubts", json!(scores.doubts)),
                    ("note", json!(note)),
                ];
                for row in &mut rows {
                    row.extend(shared.clone().map(|(key, value)| (key.to_owned(), value)));
                }
                rows
            };
            return to_csv(&Vec::from_iter(exports.iter().flat_map(with_scores)));
        }
        Format::Text | Format::Markdown => {}
    }
    let names = exports.iter().map(|export| export.file.clone().unwrap_or_default());
    let mut rows =
        vec![Vec::from_iter(["workload", "unit"].map(String::from).into_iter().chain(names))];
    for line in
        export::compare_scores(exports).into_iter().chain(export::compare_workloads(exports))
    {
        let first = line.entries[0].as_ref().map(|first| first.speed);
        let cell = |(place, best): (usize, &Option<Best>)| {
            let Some(Best { speed, threads, is_doubted }) = best else { return "-".to_owned() };
            let threads = threads.map(|threads| format!(" on {threads}")).unwrap_or_default();
            let ratio =
                first.filter(|_| place > 0).map(|first| format!(" ({:.2}x)", speed / first));
            format!(
                "{}{}{threads}{}",
                number(*speed),
                if *is_doubted { "?" } else { "" },
                ratio.unwrap_or_default()
            )
        };
        rows.push(
            [line.name, line.unit.into()]
                .into_iter()
                .chain(line.entries.iter().enumerate().map(cell))
                .collect(),
        );
    }
    let mut page = Page::new(format);
    page.lines(&Vec::from_iter(exports.iter().map(|export| export.title(&export.machine.simd))));
    page.table(&rows);
    if let Some(note) = note {
        page.lines(&[note]);
    }
    page.terms([
        ("on N", "the number of threads that was fastest"),
        ("(2.00x)", "the speed over that of the first export"),
        ("?", "the export has doubts about this figure"),
        ("score", "the geometric mean of the standard workloads, if the export has them all"),
    ]);
    Ok(page.finish())
}
