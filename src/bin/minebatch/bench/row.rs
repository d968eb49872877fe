//! One line of the results.

use serde::Serialize;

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
    pub simd: &'static str,
    /// The seconds of single runs.
    #[serde(skip)]
    pub fastest: f64,
    #[serde(skip)]
    pub slowest: f64,
    /// Why it can't be trusted.
    #[serde(skip)]
    pub doubts: Vec<&'static str>,
    /// For each baseline.
    #[serde(skip)]
    pub baseline_ratios: Vec<Option<f64>>,
}
