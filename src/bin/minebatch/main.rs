//! The `minebatch` command: flags in, calls to the library, and messages out.

#![deny(unsafe_code)]

mod args;
mod bench;
mod convert;
mod counts;
mod destination;
mod filter;
mod help;
mod invocation;
mod odds;
mod plot;
mod progress;
mod show;
#[allow(unsafe_code)]
mod signals;
mod solve;
mod stats;
#[allow(unsafe_code)]
mod temporary;
mod text;
mod usage;

use std::{
    io::{self, Write},
    panic,
    process::ExitCode,
    sync::{Mutex, PoisonError},
};

use clap::{
    CommandFactory, Parser, Subcommand,
    error::{ContextKind, ContextValue},
};
use minebatch::ErrorKind;

/// Measures, plays and converts huge sets of Minesweeper boards, on all cores.
#[derive(Parser)]
#[command(
    version,
    max_term_width = 100,
    after_help = "Example:\n  minebatch solve boards.txt -f judge"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

// Building the flags of every subcommand would take longer than many a whole run. The structs of flags have
// no doc comments, because clap would show those in place of the descriptions here.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Measure each board: by default, the fewest left clicks that clear it (3BV)
    Solve(solve::Solve),
    /// Write each board's grid of neighbour counts
    Counts(counts::Counts),
    /// Write the exact odds of a mine in each closed cell of partly revealed boards
    Odds(odds::Odds),
    /// Write seeded random boards
    Gen(convert::Gen),
    /// Write the boards themselves in another format, all or some of them
    Convert(convert::Convert),
    /// Write the matching records of a data set, whole and in their own format: JSON, CSV or Parquet
    Filter(filter::Filter),
    /// Give the mean, sd, range, percentiles and histogram of each metric
    Stats(stats::Stats),
    /// Draw one board with a shortest set of clicks, or one position with its odds
    Show(show::Show),
    /// Score this machine, and measure how its speed grows with the threads
    Bench(bench::Bench),
    /// Print completions for a shell
    #[command(
        after_help = "Example:\n  minebatch completions bash > ~/.local/share/bash-completion/completions/minebatch"
    )]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// The library turns a panic of the `parquet` crate on a damaged file into an error. So a panic is
/// only reported if it gets as far as this.
fn main() -> ExitCode {
    static LAST_PANIC: Mutex<String> = Mutex::new(String::new());
    let last_panic = || LAST_PANIC.lock().unwrap_or_else(PoisonError::into_inner);
    panic::set_hook(Box::new(move |panic| *last_panic() = panic.to_string()));
    panic::catch_unwind(run).unwrap_or_else(|_| {
        text::say(format_args!("error: this is a bug in minebatch, which {}", last_panic()));
        ExitCode::from(101)
    })
}

fn parse() -> Cli {
    Cli::try_parse().unwrap_or_else(|mut error| {
        let words = Vec::from_iter(std::env::args_os().filter_map(|word| word.into_string().ok()));
        let has_spec = words.iter().any(|word| word == "gen" || word.starts_with("--random"));
        let tip = words.iter().find_map(|word| args::random_tip(word)).filter(|_| !has_spec);
        if let (Some(tip), clap::error::ErrorKind::ArgumentConflict) = (tip, error.kind()) {
            error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
        }
        error.exit()
    })
}

fn run() -> ExitCode {
    let outcome = match parse().command {
        Command::Solve(command) => command.run(),
        Command::Counts(command) => command.run(),
        Command::Odds(command) => command.run(),
        Command::Gen(command) => command.run(),
        Command::Convert(command) => command.run(),
        Command::Filter(command) => command.run(),
        Command::Stats(command) => command.run(),
        Command::Show(command) => command.run(),
        Command::Bench(command) => command.run(),
        Command::Completions { shell } => completions(shell),
    };
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    let kind = error.downcast_ref::<minebatch::Error>().map(minebatch::Error::kind);
    let io_kind = error.downcast_ref::<io::Error>().map(io::Error::kind);
    if kind == Some(ErrorKind::Write(io::ErrorKind::BrokenPipe))
        || io_kind == Some(io::ErrorKind::BrokenPipe)
    {
        return ExitCode::SUCCESS;
    }
    // The library's messages include their causes.
    let ours = error.chain().position(|cause| cause.is::<minebatch::Error>());
    let causes = error
        .chain()
        .take(ours.map_or(usize::MAX, |n| n + 1))
        .map(|cause| cause.downcast_ref().map_or_else(|| cause.to_string(), text::with_flags));
    text::say(format_args!("error: {}", Vec::from_iter(causes).join(": ")));
    ExitCode::from(if kind == Some(ErrorKind::Usage) || error.is::<usage::Usage>() { 2 } else { 1 })
}

fn completions(shell: clap_complete::Shell) -> anyhow::Result<()> {
    // `clap_complete` panics if a write fails, so it writes to a buffer first.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "minebatch", &mut script);
    Ok(io::stdout().write_all(&script)?)
}
