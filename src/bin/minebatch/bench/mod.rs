//! `minebatch bench`

mod baseline;
mod machine;
mod report;
mod workload;

use std::{ops::ControlFlow, path::PathBuf, time::Instant};

use anyhow::{Result, bail, ensure};
use clap::{Arg, ValueEnum};
use minebatch::{Event, Solver};

use self::{
    baseline::Baseline,
    machine::Machine,
    report::Row,
    workload::{Standard, Workload},
};
use crate::{
    args::{self, Common, Report, Sources},
    destination::Destination,
    plot,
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
    /// An earlier export to compare with
    #[arg(long, value_name = "FILE.json")]
    baseline: Option<PathBuf>,
    /// The bytes in each standard file, such as 500M or 2GiB [default: 64 MB a core, from 400 MB to 4 GB]
    #[arg(long, value_name = "BYTES", value_parser = bytes, conflicts_with_all = ["paths", "spec"])]
    size: Option<u64>,
    /// The timed runs of each measurement
    #[arg(long, value_name = "N", default_value = "5", value_parser = clap::value_parser!(u16).range(1..))]
    runs: u16,
    /// Draw the speed-ups too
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
        "progress" => flag.help("When to name each workload as it starts"),
        "quiet" => flag.help("Never name them"),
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
        let baseline = self.baseline.as_deref().map(Baseline::read).transpose()?;
        let machine = Machine::new(common.simd);
        let own = Workload::own(sources)?;
        let standard = Vec::from_iter(Standard::value_variants().iter().filter(|standard| {
            own.is_none() && (self.workload.is_empty() || self.workload.contains(standard))
        }));
        let solver = Solver::new().simd(common.simd).mmap(sources.maps_files());
        let solver = if own.is_some() { sources.apply(solver) } else { solver };
        let mut idle = if own.is_some() { Vec::new() } else { sources.flags() };
        if self.size.is_some() && !standard.iter().any(|standard| standard.is_file()) {
            idle.push("--size");
        }
        for flag in idle {
            say(format_args!("warning: {flag} has no effect on these standard workloads"));
        }
        if machine.is_busy() {
            say(format_args!(
                "warning: the machine is busy, with {:.1} cores in use, so times will be off",
                machine.load
            ));
        }

        let mut rows = Vec::new();
        let size = self
            .size
            .unwrap_or((machine.cores as u64 * 64_000_000).clamp(400_000_000, 4_000_000_000));
        // Each file is made when its turn comes.
        let standard = standard.into_iter().map(|&standard| Workload::standard(standard, size));
        for workload in own.map(Ok).into_iter().chain(standard) {
            let workload = workload?;
            if common.shows_progress() {
                say(format_args!("measuring {}", workload.name));
            }
            let mut measured =
                self.measure(&workload, &solver, &self.thread_counts(machine.cores))?;
            if let Some(baseline) = &baseline {
                baseline.compare(&mut measured);
            }
            rows.extend(measured);
        }
        if let Some(chart) = chart {
            chart.put(report::chart(&machine, baseline.as_ref(), &rows)?)?;
        }
        destination.put(report::write(format, &machine, baseline.as_ref(), &rows)?)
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
        solver: &Solver<'_>,
        counts: &[usize],
    ) -> Result<Vec<Row>> {
        // This run warms the cache, and gives the answers that all others must match.
        let (checksum, summary) = workload.run(&solver.clone().on_event(|event| {
            if let Event::Warning(warning) | Event::Skipped(warning) = event {
                say(format_args!("warning: {warning}"));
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
            Row {
                workload: workload.name.clone(),
                threads,
                boards: summary.boards,
                bytes: summary.bytes,
                seconds,
                spread: (samples.seconds[samples.seconds.len() - 1] - samples.seconds[0]) / seconds,
                gb_per_s: summary.bytes as f64 / 1e9 / seconds,
                boards_per_s: summary.boards as f64 / seconds,
                speedup: one_thread / seconds,
                efficiency: one_thread / seconds / threads as f64,
                scan_share: median(&mut samples.scan).map(|scan| scan / seconds),
                serial_share: median(&mut samples.serial).unwrap_or(0.0),
                checksum: format!("{checksum:08x}"),
                assumed: assumed.clone(),
                baseline_ratio: None,
            }
        };
        Ok(counts.iter().zip(&mut samples).map(row).collect())
    }
}

#[derive(Clone, Default)]
struct Samples {
    seconds: Vec<f64>,
    scan: Vec<f64>,
    serial: Vec<f64>,
}

/// Leaves `values` sorted.
fn median(values: &mut [f64]) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    Some(values.get(values.len() / 2)?.midpoint(values[(values.len() - 1) / 2]))
}
