//! Times one workload at each vector level and number of threads.

use std::{ops::ControlFlow, time::Instant};

use anyhow::{Result, ensure};
use indicatif::ProgressBar;
use minebatch::{Event, SimdLevel, Solver, Summary};

use super::{export::Row, machine::Machine, workload::Workload};
use crate::{
    signals::is_interrupted,
    text::{say, with_flags},
};

/// Without `--runs`, a row gets the most runs, or stops after the fewest once it has taken enough seconds.
const FEWEST_RUNS: usize = 2;
const MOST_RUNS: usize = 5;
const ENOUGH_SECONDS: f64 = 2.0;

pub(super) struct Timing<'a> {
    pub levels: Vec<SimdLevel>,
    pub thread_counts: Vec<usize>,
    pub runs: Option<usize>,
    /// A run repeats its job until it has lasted so many seconds.
    pub min_time: f64,
    pub machine: &'a Machine,
}

/// The runs of one row.
#[derive(Default)]
struct Samples {
    /// The seconds of a job in each run, and those of all runs together.
    seconds: Vec<f64>,
    total: f64,
    scan: Vec<f64>,
    serial: Vec<f64>,
}

impl Timing<'_> {
    /// How far a workload advances the progress bar.
    pub(super) fn steps(&self) -> u64 {
        (self.levels.len() * self.thread_counts.len() * self.runs.unwrap_or(MOST_RUNS)) as u64
    }

    pub(super) fn measure(
        &self,
        workload: &Workload<'_>,
        solver: &Solver<'_>,
        bar: &ProgressBar,
    ) -> Result<Vec<Row>> {
        let go_on =
            || if is_interrupted() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
        let solver = solver.clone().every_thread(true).on_event(|_| go_on());
        let warning = solver.clone().on_event(|event| {
            if let Event::Warning(warning) | Event::Skipped(warning) = event {
                bar.suspend(|| say(format_args!("warning: {}", with_flags(warning))));
            }
            go_on()
        });
        // An untimed run brings the files into the cache. Every job must give the answers of the first.
        let mut first = workload.reads_files().then(|| workload.run(&warning)).transpose()?;
        let settings = self
            .levels
            .iter()
            .flat_map(|&level| self.thread_counts.iter().map(move |&threads| (level, threads)));
        let mut rows = Vec::from_iter(settings.map(|setting| (setting, Samples::default())));
        // Levels and thread counts take turns, so that a noisy moment doesn't fall on just one of them.
        for run in 0..self.runs.unwrap_or(MOST_RUNS) {
            for ((level, threads), samples) in &mut rows {
                if self.runs.is_some() || run < FEWEST_RUNS || samples.total < ENOUGH_SECONDS {
                    let solver = solver.clone().simd(*level).threads(*threads);
                    self.run(workload, &solver, &mut first, samples)?;
                    samples.scan.extend(workload.scan(*threads)?);
                }
                bar.inc(1);
            }
        }
        let answers = first.unwrap_or_default();
        let levels = rows.chunks(self.thread_counts.len());
        Ok(levels
            .flat_map(|level| {
                (0..level.len()).map(|place| self.row(&workload.name, &answers, level, place))
            })
            .collect())
    }

    fn run(
        &self,
        workload: &Workload<'_>,
        solver: &Solver<'_>,
        first: &mut Option<(u32, Summary)>,
        samples: &mut Samples,
    ) -> Result<()> {
        let (start, mut jobs) = (Instant::now(), 0);
        while jobs == 0 || start.elapsed().as_secs_f64() < self.min_time {
            let (checksum, job) = workload.run(solver)?;
            samples
                .serial
                .push(job.serial_time.div_duration_f64(job.serial_time + job.parallel_time));
            let (expected, _) = first.get_or_insert((checksum, job));
            ensure!(
                checksum == *expected,
                "{}: the answers differ from one run to another",
                workload.name
            );
            jobs += 1;
        }
        let seconds = start.elapsed().as_secs_f64();
        samples.seconds.push(seconds / f64::from(jobs));
        samples.total += seconds;
        Ok(())
    }

    /// `level` has the samples of every thread count at one vector level.
    fn row(
        &self,
        workload: &str,
        (checksum, summary): &(u32, Summary),
        level: &[((SimdLevel, usize), Samples)],
        place: usize,
    ) -> Row {
        let (((simd, threads), samples), ((_, fewest_threads), base)) = (&level[place], &level[0]);
        let (seconds, machine) = (samples.median(), self.machine);
        // Without a run on one thread, the fewest threads are taken to scale perfectly.
        let speedup = base.median() * *fewest_threads as f64 / seconds;
        let (fastest, slowest) = samples.range();
        Row {
            workload: workload.to_owned(),
            threads: *threads,
            boards: summary.boards,
            bytes: summary.bytes,
            seconds,
            spread: samples.spread(),
            gb_per_s: summary.bytes as f64 / 1e9 / seconds,
            boards_per_s: summary.boards as f64 / seconds,
            speedup,
            efficiency: speedup / *threads as f64,
            scan_share: median(&samples.scan).map(|scan| scan / seconds),
            serial_share: median(&samples.serial).unwrap_or(0.0),
            checksum: format!("{checksum:08x}"),
            cpu: machine.cpu.clone(),
            simd: simd.to_string(),
            version: machine.version.clone(),
            date: machine.date.clone(),
            assumed: words(&[
                ("spread", samples.seconds.len() == 1),
                ("speedup efficiency", *fewest_threads > 1),
            ]),
            baseline_ratio: None,
            fastest: Some(fastest),
            slowest: Some(slowest),
            doubts: words(&[
                ("short", samples.is_short()),
                ("noisy", samples.is_noisy()),
                ("crowded", *threads > machine.cores),
                ("busy", machine.disturbing_load().is_some()),
                ("base", place > 0 && (base.is_short() || base.is_noisy())),
            ]),
            runs: samples.seconds.clone(),
            later_ratios: Vec::new(),
        }
    }
}

impl Samples {
    fn median(&self) -> f64 {
        median(&self.seconds).unwrap_or(0.0)
    }

    fn range(&self) -> (f64, f64) {
        let seconds = self.seconds.iter().copied();
        (seconds.clone().fold(f64::MAX, f64::min), seconds.fold(0.0, f64::max))
    }

    fn spread(&self) -> f64 {
        let (fastest, slowest) = self.range();
        (slowest - fastest) / self.median()
    }

    fn is_short(&self) -> bool {
        self.total < 0.02 * self.seconds.len() as f64
    }

    fn is_noisy(&self) -> bool {
        self.spread() > 0.25
    }
}

/// The words that hold, separated by spaces.
fn words(words: &[(&str, bool)]) -> String {
    Vec::from_iter(words.iter().filter(|(_, holds)| *holds).map(|(word, _)| *word)).join(" ")
}

fn median(values: &[f64]) -> Option<f64> {
    let mut values = values.to_vec();
    values.sort_by(f64::total_cmp);
    Some(values.get(values.len() / 2)?.midpoint(values[(values.len() - 1) / 2]))
}
