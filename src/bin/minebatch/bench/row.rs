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
    /// The times of the fastest and the slowest single run.
    #[serde(skip)]
    pub fastest: f64,
    #[serde(skip)]
    pub slowest: f64,
    /// The reasons why the row can't be trusted.
    #[serde(skip)]
    pub doubts: Vec<&'static str>,
    /// The row's speed over that of each baseline.
    #[serde(skip)]
    pub baseline_ratios: Vec<Option<f64>>,
}
