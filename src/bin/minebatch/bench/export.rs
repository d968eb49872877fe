//! The results of one run of `bench`. Every release's JSON reads back, so newer fields have defaults.

use std::{collections::BTreeSet, fs, path::Path};

use anyhow::{Context, Result};
use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use super::{
    machine::Machine,
    workload::{FULL_SIZE, Standard},
};
use crate::text::say;

#[derive(Deserialize)]
pub(super) struct Export {
    /// The file that it was read from. The present run has none.
    #[serde(skip)]
    pub file: Option<String>,
    pub machine: Machine,
    pub results: Vec<Row>,
}

/// One workload at one vector level and number of threads. `docs/bench.md` explains each field.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Row {
    pub workload: String,
    pub threads: usize,
    pub boards: u64,
    pub bytes: u64,
    pub seconds: f64,
    #[serde(default)]
    pub spread: f64,
    #[serde(default)]
    pub gb_per_s: f64,
    #[serde(default)]
    pub boards_per_s: f64,
    pub speedup: f64,
    #[serde(default)]
    pub efficiency: f64,
    pub scan_share: Option<f64>,
    #[serde(default)]
    pub serial_share: f64,
    pub checksum: String,
    #[serde(default)]
    pub cpu: String,
    #[serde(default)]
    pub simd: String,
    #[serde(default)]
    pub version: String,
    pub date: Option<String>,
    /// The fields that rest on an assumption rather than a measurement, separated by spaces.
    #[serde(default)]
    pub assumed: String,
    pub baseline_ratio: Option<f64>,
    pub fastest: Option<f64>,
    pub slowest: Option<f64>,
    /// The reasons why the row can't be trusted, separated by spaces.
    #[serde(default)]
    pub doubts: String,
    /// The seconds for one job in each run, in the order in which they ran.
    #[serde(default)]
    pub runs: Vec<f64>,
    /// The row's speed over that of each baseline after the first.
    #[serde(skip)]
    pub later_ratios: Vec<Option<f64>>,
}

impl Row {
    /// Millions of cells a second for a standard workload, and otherwise millions of boards.
    pub(super) fn speed(&self) -> f64 {
        let cells = self.standard().map_or(1.0, |standard| standard.cells_per_board(self.bytes));
        cells * self.boards as f64 / self.seconds / 1e6
    }

    pub(super) fn unit(&self) -> &'static str {
        if self.standard().is_some() { "M cells/s" } else { "M boards/s" }
    }

    fn standard(&self) -> Option<Standard> {
        Standard::from_str(&self.workload, false).ok()
    }

    pub(super) fn ratios(&self) -> impl Iterator<Item = Option<f64>> {
        [self.baseline_ratio].into_iter().chain(self.later_ratios.iter().copied())
    }
}

/// Geometric means of the standard workloads' millions of cells a second.
#[derive(Serialize)]
pub(super) struct Scores {
    pub one_thread: Option<f64>,
    /// With each workload at its best number of threads.
    pub all_threads: Option<f64>,
    /// The doubts of the rows behind the scores, separated by spaces.
    pub doubts: String,
}

impl Export {
    pub(super) fn read(path: &Path) -> Result<Export> {
        let text = fs::read(path).with_context(|| format!("can't read {}", path.display()))?;
        let mut decoded = encoding_rs_io::DecodeReaderBytesBuilder::new();
        let mut export: Export = serde_json::from_reader(decoded.strip_bom(true).build(&text[..]))
            .with_context(|| format!("{} is no export of `bench -f json`", path.display()))?;
        export.results.retain(|row| row.threads > 0 && row.seconds > 0.0);
        for row in export.results.iter_mut().filter(|row| row.simd.is_empty()) {
            row.simd.clone_from(&export.machine.simd);
        }
        Ok(Export { file: Some(path.display().to_string()), ..export })
    }

    pub(super) fn title(&self, simd: &str) -> String {
        let title = self.machine.title(simd);
        self.file.as_ref().map_or(title.clone(), |file| format!("{file}: {title}"))
    }

    /// The fastest row of a workload, of those on at most so many threads.
    pub(super) fn best(&self, workload: &str, most_threads: usize) -> Option<&Row> {
        let rows = self
            .results
            .iter()
            .filter(|row| row.workload == workload && row.threads <= most_threads);
        rows.max_by(|a, b| a.speed().total_cmp(&b.speed()))
    }

    pub(super) fn scores(&self) -> Scores {
        let mut doubts = BTreeSet::new();
        let mut score = |most_threads| {
            let rows = Standard::value_variants()
                .iter()
                .map(|standard| self.best(&standard.name(), most_threads));
            let rows = rows.collect::<Option<Vec<_>>>()?;
            doubts.extend(rows.iter().flat_map(|row| row.doubts.split_whitespace()));
            doubts.extend(
                rows.iter()
                    .any(|row| (1..FULL_SIZE * 9 / 10).contains(&row.bytes))
                    .then_some("small"),
            );
            Some((rows.iter().map(|row| row.speed().ln()).sum::<f64>() / rows.len() as f64).exp())
        };
        let (one_thread, all_threads) = (score(1), score(usize::MAX));
        Scores { one_thread, all_threads, doubts: Vec::from_iter(doubts).join(" ") }
    }

    /// The speed of each row of one workload over this export's. Warns if the comparison is unfair.
    pub(super) fn ratios_of(&self, rows: &[Row]) -> Vec<Option<f64>> {
        let mut doubt = Some("the baseline has no run of it on these threads".to_owned());
        let ratio = |row: &Row| {
            let like = self.results.iter().filter(|earlier| {
                earlier.workload == row.workload && earlier.threads == row.threads
            });
            // The same level is the fairest match, and otherwise the first.
            let earlier = like.min_by_key(|earlier| earlier.simd != row.simd)?;
            let (work, its_work, unit) = if row.bytes > 0 {
                (row.bytes, earlier.bytes, "bytes")
            } else {
                (row.boards, earlier.boards, "boards")
            };
            doubt = if work != its_work {
                Some(format!(
                    "the sizes differ, {work} {unit} here and {its_work} in the baseline, so the ratio is of {unit} a second"
                ))
            } else {
                (row.checksum != earlier.checksum).then(|| {
                    "the baseline's checksum differs, so its boards or its answers do".into()
                })
            };
            Some(work as f64 / row.seconds / (its_work as f64 / earlier.seconds))
        };
        let ratios = rows.iter().map(ratio).collect();
        if let Some(doubt) = doubt {
            say(format_args!(
                "warning: {}: {doubt} ({})",
                rows[0].workload,
                self.file.as_deref().unwrap_or_default()
            ));
        }
        ratios
    }
}

/// One line of a comparison: a score, or a workload at each machine's best.
pub(super) struct Comparison {
    pub name: String,
    pub unit: &'static str,
    /// An entry for each export.
    pub entries: Vec<Option<Best>>,
}

pub(super) struct Best {
    pub speed: f64,
    /// The best number of threads. A score has none.
    pub threads: Option<usize>,
    pub is_doubted: bool,
}

/// The first row of each workload, in the order in which they first occur.
pub(super) fn workloads<'a>(exports: &[&'a Export]) -> Vec<&'a Row> {
    let mut firsts = Vec::<&Row>::new();
    for row in exports.iter().flat_map(|export| &export.results) {
        if firsts.iter().all(|first| first.workload != row.workload) {
            firsts.push(row);
        }
    }
    firsts
}

/// The two scores, as far as any export has them.
pub(super) fn compare_scores(exports: &[&Export]) -> Vec<Comparison> {
    let score = |name: &str, pick: fn(&Scores) -> Option<f64>| {
        let entry = |scores: Scores| {
            Some(Best {
                speed: pick(&scores)?,
                threads: None,
                is_doubted: !scores.doubts.is_empty(),
            })
        };
        let entries = Vec::from_iter(exports.iter().map(|export| entry(export.scores())));
        entries.iter().any(Option::is_some).then(|| Comparison {
            name: name.into(),
            unit: "M cells/s",
            entries,
        })
    };
    let all_threads = score("score, all threads", |scores| scores.all_threads);
    all_threads.into_iter().chain(score("score, one thread", |scores| scores.one_thread)).collect()
}

pub(super) fn compare_workloads(exports: &[&Export]) -> Vec<Comparison> {
    let entry = |row: &Row| Best {
        speed: row.speed(),
        threads: Some(row.threads),
        is_doubted: !row.doubts.is_empty(),
    };
    let workload = |first: &Row| {
        let entries =
            exports.iter().map(|export| export.best(&first.workload, usize::MAX).map(entry));
        Comparison { name: first.workload.clone(), unit: first.unit(), entries: entries.collect() }
    };
    workloads(exports).into_iter().map(workload).collect()
}

/// What must be said beside a comparison of these exports, if their versions differ.
pub(super) fn version_note(exports: &[&Export]) -> Option<String> {
    let versions = BTreeSet::from_iter(exports.iter().map(|export| &*export.machine.version));
    (versions.len() > 1).then(|| {
        let versions = Vec::from_iter(versions).join(", ");
        format!("The versions of minebatch differ ({versions}), so the figures compare the programs as well as the machines.")
    })
}
