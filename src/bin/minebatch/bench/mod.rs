//! `minebatch bench`

mod baseline;
mod chart;
mod machine;
mod report;
mod row;
mod workload;

use std::{ops::ControlFlow, path::PathBuf, time::Instant};

use anyhow::{Result, bail, ensure};
use clap::{Arg, ValueEnum};
use indicatif::{ProgressBar, ProgressStyle};
use minebatch::{Event, SimdLevel, Solver};

use self::{
    baseline::Baseline,
    machine::Machine,
    row::Row,
    workload::{Standard, Workload},
};
use crate::{
    args::{self, Common, Report, Sources},
    destination::Destination,
    plot, progress,
    text::say,
    usage::Usage,
};

/// Measure throughput, and scaling over thread counts, on this machine
#[derive(clap::Args)]
#[command(after_help = "Examples:
  minebatch bench --plot scaling.svg -o old.json
  minebatch bench --workload expert,noguess --baseline old.json
  minebatch bench boards.txt --threads 1,8,64")]
#[command(mut_args = reword)]
pub(crate) struct Bench {
    /// The output format [default: by the extension of --output, or text]
    #[arg(short, long, value_name = "NAME")]
    format: Option<Report>,
    /// The thread counts to try [default: powers of two, and all cores]
    #[arg(short = 'j', long, value_name = "LIST", value_delimiter = ',', value_parser = clap::value_parser!(u16).range(1..))]
    threads: Vec<u16>,
    /// The standard workloads to run, whose files are made in the temporary folder [default: all]
    #[arg(long, value_name = "LIST", value_delimiter = ',', conflicts_with_all = ["paths", "spec"])]
    workload: Vec<Standard>,
    /// The vector levels to try
    #[arg(long, value_name = "LIST", value_delimiter = ',', default_value = "auto", value_parser = args::one_of(SimdLevel::ALL, SimdLevel::name))]
    simd: Vec<SimdLevel>,
    /// An earlier export (-f json) to compare with. May repeat
    #[arg(long, value_name = "FILE.json")]
    baseline: Vec<PathBuf>,
    /// The bytes in each standard file, such as 500M or 2GiB [default: 64 MB a core, from 400 MB to 4 GB]
    ///
    /// Under 400 MB, the workloads that have no file shrink in proportion.
    #[arg(long, value_name = "BYTES", value_parser = bytes, conflicts_with_all = ["paths", "spec"])]
    size: Option<u64>,
    /// The timed runs of each measurement
    #[arg(long, value_name = "N", default_value = "5", value_parser = clap::value_parser!(u16).range(1..))]
    runs: u16,
    /// Draw the throughput and the speed-up too
    #[arg(long, value_name = "FILE.svg", value_parser = plot::svg_path)]
    plot: Option<PathBuf>,
    #[command(flatten)]
    sources: Sources,
    #[command(flatten)]
    common: Common,
}

/// Fits the help of the shared flags to this command.
fn reword(flag: Arg) -> Arg {
    match flag.get_id().as_str() {
        "paths" => flag.help("Files or folders to time, which take the input flags of `solve` [default: the standard workloads]"),
        "spec" => flag.help("Time generated boards instead, which take the flags of `gen`"),
        "boards" => flag.help("How many of them [default: 1e7]"),
        "progress" => flag.help("When to show the progress bar"),
        "quiet" => flag.help("Never show it"),
        _ if matches!(flag.get_help_heading(), None | Some("Running")) => flag,
        _ => flag.hide(true),
    }
}

fn bytes(text: &str) -> Result<u64, String> {
    let text = text.to_ascii_lowercase().replace(' ', "");
    let units = [("kib", 1 << 10), ("mib", 1 << 20), ("gib", 1 << 30), ("b", 1), ("", 1)];
    let (number, unit) = units
        .iter()
        .find_map(|&(name, unit)| Some((text.strip_suffix(name)?, unit)))
        .unwrap_or_default();
    Ok(args::count(number)?.saturating_mul(unit))
}

impl Bench {
    pub(crate) fn run(self) -> Result<()> {
        let Bench { sources, common, .. } = &self;
        let format =
            common.format(self.format, Report::Text, |name| Report::from_str(name, true).ok())?;
        if sources.paths.iter().any(|path| {
            path.as_os_str() == "-" || path.exists() && !path.is_file() && !path.is_dir()
        }) {
            bail!(Usage(
                "bench reads its input many times, so it needs files rather than a pipe".into()
            ));
        }
        let inputs = sources.files()?;
        let destination = Destination::open(common.output.as_deref(), Some(&inputs), 1)?;
        let chart = plot::open(self.plot.as_deref(), common.output.as_deref(), Some(&inputs))?;
        let baselines =
            self.baseline.iter().map(|path| Baseline::read(path)).collect::<Result<Vec<_>>>()?;
        let levels = self.levels();
        let machine = Machine::new(&levels);
        let own = Workload::own(sources)?;
        let standard = Vec::from_iter(Standard::value_variants().iter().filter(|standard| {
            own.is_none() && (self.workload.is_empty() || self.workload.contains(standard))
        }));
        let solver = Solver::new().mmap(sources.maps_files());
        let solver = if own.is_some() { sources.apply(solver) } else { solver };
        for flag in sources.flags().into_iter().filter(|_| own.is_none()) {
            say(format_args!("warning: {flag} has no effect on these standard workloads"));
        }
        if machine.is_busy() {
            say(format_args!(
                "warning: the machine is busy, with {:.1} cores in use, so times will be off",
                machine.load
            ));
        }

        let mut rows = Vec::new();
        let size = self.size.unwrap_or(
            (machine.cores as u64 * 64_000_000).clamp(workload::FULL_SIZE, 4_000_000_000),
        );
        let counts = self.thread_counts(machine.cores);
        let workloads = standard.len().max(1) * levels.len();
        let bar = self.bar(
            workloads as u64 * counts.iter().map(|&threads| steps(threads, &machine)).sum::<u64>(),
        )?;
        // Each workload's file is only generated when that workload is about to run.
        let standard = standard.into_iter().map(|&standard| Workload::standard(standard, size));
        for workload in own.map(Ok).into_iter().chain(standard) {
            let workload = workload?;
            bar.set_message(format!("measuring {}", workload.name));
            for &level in &levels {
                let mut measured =
                    self.measure(&workload, (&solver, level), &counts, &machine, &bar)?;
                bar.suspend(|| {
                    baselines.iter().for_each(|baseline| baseline.compare(&mut measured))
                });
                rows.extend(measured);
            }
        }
        bar.finish_and_clear();
        if let Some(chart) = chart {
            chart.put(chart::draw(&machine, &baselines, &rows)?)?;
        }
        destination.put(report::write(format, &machine, &baselines, &rows)?)
    }

    fn levels(&self) -> Vec<SimdLevel> {
        let mut levels = Vec::new();
        for &level in &self.simd {
            let best = SimdLevel::available().next().filter(|_| level == SimdLevel::Auto);
            levels.extend(best.or(Some(level)).filter(|level| !levels.contains(level)));
        }
        levels
    }

    fn bar(&self, steps_per_round: u64) -> Result<ProgressBar> {
        if !self.common.shows_progress() {
            return Ok(ProgressBar::hidden());
        }
        let style = ProgressStyle::with_template("{msg:22} {wide_bar} {percent}%  ETA {eta}")?;
        Ok(progress::start_bar(Some(steps_per_round * u64::from(self.runs)), style))
    }

    fn thread_counts(&self, cores: usize) -> Vec<usize> {
        let mut counts: Vec<usize> = self.threads.iter().map(|&count| count.into()).collect();
        if counts.is_empty() {
            counts.extend((0..=cores.ilog2()).map(|power| 1 << power).chain([cores]));
        }
        counts.sort_unstable();
        counts.dedup();
        counts
    }

    fn measure(
        &self,
        workload: &Workload<'_>,
        (solver, level): (&Solver<'_>, SimdLevel),
        counts: &[usize],
        machine: &Machine,
        bar: &ProgressBar,
    ) -> Result<Vec<Row>> {
        let solver = solver.clone().simd(level);
        // This run warms the cache, and gives the answers that all others must match.
        let (checksum, summary) = workload.run(&solver.clone().on_event(|event| {
            if let Event::Warning(warning) | Event::Skipped(warning) = event {
                bar.suspend(|| say(format_args!("warning: {}", crate::text::with_flags(warning))));
            }
            ControlFlow::Continue(())
        }))?;
        let mut samples = vec![Samples::default(); counts.len()];
        // Thread counts take turns, so that a noisy moment doesn't fall on just one of them.
        for _ in 0..self.runs {
            for (&threads, samples) in counts.iter().zip(&mut samples) {
                let start = Instant::now();
                let (answers, run) = workload.run(&solver.clone().threads(threads))?;
                samples.seconds.push(start.elapsed().as_secs_f64());
                ensure!(
                    answers == checksum,
                    "{}: the answers on {threads} threads differ from the first run's",
                    workload.name
                );
                samples
                    .serial
                    .push(run.serial_time.div_duration_f64(run.serial_time + run.parallel_time));
                samples.scan.extend(workload.scan(threads)?);
                bar.inc(steps(threads, machine));
            }
        }
        // Without a run on one thread, the fewest threads are taken to scale perfectly.
        let one_thread = median(&mut samples[0].seconds).unwrap_or(0.0) * counts[0] as f64;
        let assumed =
            [("spread", self.runs == 1), ("speedup", counts[0] > 1), ("efficiency", counts[0] > 1)];
        let assumed =
            Vec::from_iter(assumed.into_iter().filter_map(|(field, is)| is.then_some(field)));
        let row = |(&threads, samples): (&usize, &mut Samples)| {
            let seconds = median(&mut samples.seconds).unwrap_or(0.0);
            let (fastest, slowest) =
                (samples.seconds[0], samples.seconds[samples.seconds.len() - 1]);
            Row {
                workload: workload.name.clone(),
                threads,
                boards: summary.boards,
                bytes: summary.bytes,
                seconds,
                spread: (slowest - fastest) / seconds,
                gb_per_s: summary.bytes as f64 / 1e9 / seconds,
                boards_per_s: summary.boards as f64 / seconds,
                speedup: one_thread / seconds,
                efficiency: one_thread / seconds / threads as f64,
                scan_share: median(&mut samples.scan).map(|scan| scan / seconds),
                serial_share: median(&mut samples.serial).unwrap_or(0.0),
                checksum: format!("{checksum:08x}"),
                assumed: assumed.clone(),
                simd: level.name(),
                fastest,
                slowest,
                doubts: Vec::new(),
                baseline_ratios: Vec::new(),
            }
        };
        let mut rows = Vec::from_iter(counts.iter().zip(&mut samples).map(row));
        report::mark_doubts(&mut rows, machine);
        Ok(rows)
    }
}

/// How far one run advances the progress bar. A run on more threads is shorter, so it counts for less.
fn steps(threads: usize, machine: &Machine) -> u64 {
    4096 / threads.min(machine.cores).min(4096) as u64
}

#[derive(Clone, Default)]
struct Samples {
    seconds: Vec<f64>,
    scan: Vec<f64>,
    serial: Vec<f64>,
}

fn median(values: &mut [f64]) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    Some(values.get(values.len() / 2)?.midpoint(values[(values.len() - 1) / 2]))
}
