//! An earlier export, to compare with. Only keys that every release has written are needed.

use std::{fs, path::Path};

use anyhow::{Context, Result};
use serde::Deserialize;

use super::row::Row;
use crate::text::say;

#[derive(Deserialize)]
pub(super) struct Baseline {
    #[serde(skip)]
    pub name: String,
    machine: Machine,
    pub results: Vec<Earlier>,
}

#[derive(Deserialize)]
struct Machine {
    cpu: String,
    cores: usize,
    simd: String,
    version: String,
    date: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Earlier {
    pub workload: String,
    pub threads: usize,
    pub speedup: f64,
    pub boards: u64,
    pub bytes: u64,
    pub seconds: f64,
    checksum: String,
    simd: Option<String>,
    pub fastest: Option<f64>,
    pub slowest: Option<f64>,
    #[serde(default)]
    pub doubts: String,
}

impl Baseline {
    pub(super) fn read(path: &Path) -> Result<Baseline> {
        let text = fs::read(path).with_context(|| format!("can't read {}", path.display()))?;
        let mut decoded = encoding_rs_io::DecodeReaderBytesBuilder::new();
        let baseline = serde_json::from_reader(decoded.strip_bom(true).build(&text[..]))
            .with_context(|| format!("{} is no export of `bench -f json`", path.display()))?;
        Ok(Baseline { name: path.display().to_string(), ..baseline })
    }

    /// The vector level of one result, or of the whole export if `result` is `None`.
    pub(super) fn simd<'a>(&'a self, result: Option<&'a Earlier>) -> &'a str {
        result.and_then(|result| result.simd.as_ref()).unwrap_or(&self.machine.simd)
    }

    pub(super) fn title(&self, simd: &str) -> String {
        let Machine { cpu, cores, version, date, .. } = &self.machine;
        let date = date.as_ref().map(|date| format!(", {date}")).unwrap_or_default();
        format!("minebatch {version} on {cpu}, {cores} cores, {simd}{date}")
    }

    /// Adds the baseline's ratio to each row of one workload, and warns if the comparison is unfair.
    pub(super) fn compare(&self, rows: &mut [Row]) {
        let name = rows[0].workload.clone();
        let mut doubt = Some("the baseline has no run of it on these threads".to_owned());
        for row in rows {
            let is_like = |earlier: &&Earlier| {
                earlier.workload == row.workload && earlier.threads == row.threads
            };
            // The same level is the fairest match, and otherwise the first.
            let like = self.results.iter().filter(is_like);
            let Some(earlier) = like.min_by_key(|earlier| self.simd(Some(earlier)) != row.simd)
            else {
                row.baseline_ratios.push(None);
                continue;
            };
            let (work, its_work, unit) = if row.bytes > 0 {
                (row.bytes, earlier.bytes, "bytes")
            } else {
                (row.boards, earlier.boards, "boards")
            };
            row.baseline_ratios
                .push(Some(work as f64 / row.seconds / (its_work as f64 / earlier.seconds)));
            doubt = if work != its_work {
                Some(format!(
                    "the sizes differ, {work} {unit} here and {its_work} in the baseline, so the ratio is of {unit} a second"
                ))
            } else {
                (row.checksum != earlier.checksum).then(|| {
                    "the baseline's checksum differs, so its boards or its answers do".into()
                })
            };
        }
        if let Some(doubt) = doubt {
            say(format_args!("warning: {name}: {doubt} ({})", self.name));
        }
    }
}
