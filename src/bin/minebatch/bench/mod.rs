//! `minebatch bench`

mod chart;
mod cpus;
mod export;
mod machine;
mod report;
mod timing;
mod workload;

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::{Arg, ValueEnum};
use indicatif::{ProgressBar, ProgressStyle};
use minebatch::{Input, SimdLevel};

use self::{
    export::{Export, Row},
    machine::Machine,
    report::Format,
    timing::Timing,
    workload::{Standard, Workload},
};
use crate::{
    args::{
        Common, Flags, Sources,
        flags::{READING, STARTING},
        one_of,
    },
    destination::Destination,
    help::Arrange,
    plot, progress, signals,
    text::say,
    usage::Usage,
};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  minebatch bench --plot scaling.svg -o old.json
  minebatch bench --workload expert,noguess --baseline old.json
  minebatch bench --compare laptop.json server.json --plot both.svg --title 'Laptop and server'
  minebatch bench boards.txt --threads 1,8,64")]
#[command(mut_args = reword)]
#[command(arranged())]
pub(crate) struct Bench {
    /// The output format [default: by the extension of --output, or text]
    #[arg(short, long, value_name = "NAME")]
    format: Option<Format>,
    /// The thread counts to try [default: powers of two, and all cores]
    #[arg(short = 'j', long, value_name = "LIST", value_delimiter = ',', value_parser = clap::value_parser!(u16).range(1..))]
    threads: Vec<u16>,
    /// The standard workloads to run, whose files are made in the temporary folder [default: all]
    #[arg(long, value_name = "LIST", value_delimiter = ',', conflicts_with_all = ["paths", "spec"])]
    workload: Vec<Standard>,
    /// The vector levels to try
    #[arg(long, value_name = "LIST", value_delimiter = ',', default_value = "auto", value_parser = one_of::<SimdLevel>(SimdLevel::NAMES))]
    simd: Vec<SimdLevel>,
    /// An earlier export (-f json) to compare with. May repeat
    #[arg(long, value_name = "FILE.json")]
    baseline: Vec<PathBuf>,
    /// Run nothing, and set these exports (-f json) side by side
    #[arg(long, value_name = "FILE.json", num_args = 1.., conflicts_with_all = ["paths", "spec", "threads", "workload", "simd", "baseline", "size", "runs", "min_time"])]
    compare: Vec<PathBuf>,
    /// The bytes in each standard file, such as 500M or 2GiB [default: 64 MB a core, from 400 MB to 4 GB]
    ///
    /// Under 400 MB, the workloads that have no file shrink in proportion.
    #[arg(long, value_name = "BYTES", value_parser = bytes, conflicts_with_all = ["paths", "spec"])]
    size: Option<u64>,
    /// The timed runs of each row [default: 5, or as few as 2 once they have taken 2 seconds]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    runs: Option<u16>,
    /// Each run repeats its job until it has lasted this long
    #[arg(long, value_name = "SECONDS", default_value = "0.2", value_parser = seconds)]
    min_time: f64,
    /// Draw the scores, and the speed-up by threads
    #[arg(long, value_name = "FILE.svg", value_parser = plot::svg_path)]
    plot: Option<PathBuf>,
    /// The plot's title
    #[arg(long, value_name = "TEXT", requires = "plot")]
    title: Option<String>,
    /// Add each workload's speed and efficiency to the plot
    #[arg(long, requires = "plot")]
    panels: bool,
    #[command(flatten)]
    sources: Sources,
    #[command(flatten)]
    settings: Flags<{ READING | STARTING }>,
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
        "quiet" => flag.help("Show no progress bar, and with --output no scores"),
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
    Ok(minebatch::parse_count(number).map_err(|error| error.to_string())?.saturating_mul(unit))
}

fn seconds(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|seconds| (0.0..=3600.0).contains(seconds))
        .ok_or("expected 0 to 3600 seconds")
}

impl Bench {
    pub(crate) fn run(self) -> Result<()> {
        let Bench { sources, common, .. } = &self;
        let format =
            common.format(self.format, Format::Text, |name| Format::from_str(name, true).ok())?;
        if sources.paths.iter().any(|path| {
            path.as_os_str() == "-" || path.exists() && !path.is_file() && !path.is_dir()
        }) {
            bail!(Usage(
                "bench reads its input many times, so it needs files rather than a pipe".into()
            ));
        }
        let read = [&self.baseline[..], &self.compare].concat();
        let exports = read.iter().map(|path| Export::read(path)).collect::<Result<Vec<_>>>()?;
        // An export that is only compared must not be overwritten. A baseline may be.
        let inputs =
            if self.compare.is_empty() { sources.files()? } else { Input::paths(&self.compare) };
        let destination = Destination::open(common.output.as_deref(), Some(&inputs), 1)?;
        let chart = plot::open(self.plot.as_deref(), common.output.as_deref(), Some(&inputs))?;
        let measured = self.compare.is_empty().then(|| self.measure(&exports)).transpose()?;
        let all = Vec::from_iter(measured.iter().chain(&exports));
        if measured.as_ref().is_none_or(|measured| !measured.results.is_empty()) {
            if let Some(chart) = chart {
                chart.put(chart::draw(&all, self.title.as_deref(), self.panels)?)?;
            }
            destination.put(match &measured {
                Some(measured) => report::results(format, measured, &exports)?,
                None => report::comparison(format, &all)?,
            })?;
            if common.output.is_some() && !common.quiet {
                let scored = if measured.is_some() { &all[..1] } else { &all };
                report::summary(scored).iter().for_each(|line| say(format_args!("{line}")));
            }
        }
        signals::exit_if_interrupted();
        Ok(())
    }

    /// After Ctrl-C, returns the workloads that were done.
    fn measure(&self, baselines: &[Export]) -> Result<Export> {
        let (sources, levels) = (&self.sources, self.levels());
        let machine = Machine::new(&levels);
        let own = Workload::own(sources, &self.settings)?;
        let standard = Vec::from_iter(Standard::value_variants().iter().filter(|standard| {
            own.is_none() && (self.workload.is_empty() || self.workload.contains(standard))
        }));
        let solver = self.settings.solver()?;
        let mut flags = self
            .settings
            .names()
            .filter(|&name| name != "no-mmap")
            .chain(sources.glob.first().map(|_| "glob"));
        if let Some(flag) = flags.next().filter(|_| own.is_none()) {
            bail!(Usage(format!(
                "--{flag} doesn't apply to the standard workloads; drop it, or name the boards to time"
            )));
        }
        if let Some(load) = machine.disturbing_load() {
            say(format_args!(
                "warning: the machine is busy, with {load:.1} cores in use, so times will be off"
            ));
        }

        let mut rows = Vec::new();
        let size = self.size.unwrap_or(
            (machine.cores as u64 * 64_000_000).clamp(workload::FULL_SIZE, 4_000_000_000),
        );
        let (thread_counts, runs) = (self.thread_counts(machine.cores), self.runs.map(usize::from));
        let timing =
            Timing { levels, thread_counts, runs, min_time: self.min_time, machine: &machine };
        let bar = self.bar(standard.len().max(1) as u64 * timing.steps())?;
        signals::put_off_interrupt();
        // Each workload's file is only generated when that workload is about to run.
        let standard = standard.into_iter().map(|&standard| Workload::standard(standard, size));
        for workload in own.map(Ok).into_iter().chain(standard) {
            let workload = workload?;
            bar.set_message(format!("measuring {}", workload.name));
            let mut measured = match timing.measure(&workload, &solver, &bar) {
                Err(_) if signals::is_interrupted() => {
                    bar.suspend(|| {
                        say(format_args!(
                            "interrupted: `{}` and any later workloads are left out",
                            workload.name
                        ))
                    });
                    break;
                }
                measured => measured?,
            };
            bar.suspend(|| add_ratios(&mut measured, baselines));
            rows.extend(measured);
        }
        bar.finish_and_clear();
        Ok(Export { file: None, machine, results: rows })
    }

    fn levels(&self) -> Vec<SimdLevel> {
        let mut levels = Vec::new();
        for &level in &self.simd {
            let best = SimdLevel::available().next().filter(|_| level == SimdLevel::Auto);
            levels.extend(best.or(Some(level)).filter(|level| !levels.contains(level)));
        }
        levels
    }

    fn bar(&self, steps: u64) -> Result<ProgressBar> {
        if !self.common.shows_progress() {
            return Ok(ProgressBar::hidden());
        }
        let style = ProgressStyle::with_template("{msg:22} {wide_bar} {percent}%  ETA {eta}")?;
        Ok(progress::start_bar(Some(steps), style))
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
}

fn add_ratios(rows: &mut [Row], baselines: &[Export]) {
    for (place, baseline) in baselines.iter().enumerate() {
        for (ratio, row) in baseline.ratios_of(rows).into_iter().zip(&mut *rows) {
            match place {
                0 => row.baseline_ratio = ratio,
                _ => row.later_ratios.push(ratio),
            }
        }
    }
}
