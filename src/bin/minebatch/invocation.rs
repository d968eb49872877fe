//! What every run of a command goes through: open the output, report progress, commit, sum up.

use std::{
    io::{self, Write},
    ops::ControlFlow,
};

use anyhow::{Result, bail};
use minebatch::{ErrorKind, Input, Output, Solver, Summary};

use crate::{
    args::{BINARY_ON_TERMINAL, Common, Settings, SizedInput},
    destination::{Destination, Reader},
    progress::Progress,
};

pub(crate) struct Invocation<'a> {
    pub common: &'a Common,
    pub settings: &'a Settings,
    pub boards: SizedInput,
}

impl Invocation<'_> {
    pub(crate) fn stream(
        self,
        job: impl FnOnce(Solver<'_>, Input<'_>, Output<'_>) -> minebatch::Result<Summary>,
    ) -> Result<()> {
        let job =
            |solver: Solver<'_>, input: Input<'_>, out: &mut Destination, progress: &Progress| {
                let summary = match out.is_terminal() {
                    true => job(solver, input, Terminal { progress, last_line: Vec::new() }.into()),
                    false => job(solver.gzip(out.takes_gzip()), input, out.output()),
                };
                Ok(((), summary?))
            };
        self.run(job, |(), _, out| out.commit())
    }

    pub(crate) fn collect<T>(
        self,
        job: impl FnOnce(Solver<'_>, Input<'_>) -> minebatch::Result<(T, Summary)>,
        write: impl FnOnce(T, &Summary, Destination) -> Result<()>,
    ) -> Result<()> {
        self.run(|solver, input, _, _| job(solver, input), write)
    }

    fn run<T>(
        self,
        job: impl FnOnce(
            Solver<'_>,
            Input<'_>,
            &mut Destination,
            &Progress,
        ) -> minebatch::Result<(T, Summary)>,
        finish: impl FnOnce(T, &Summary, Destination) -> Result<()>,
    ) -> Result<()> {
        let Invocation { common, settings, .. } = self;
        let threads = settings.count("threads").filter(|&threads| threads > 0);
        let threads = threads.map_or_else(minebatch::available_cores, |threads| threads as usize);
        let mut destination =
            Destination::open(common.output.as_deref(), Some(&self.boards.input), threads)?;
        let progress = Progress::new(common, &self.boards);
        let reader = destination.reader();
        let solver = settings.solver()?.threads(threads).on_event(|event| {
            progress.handle(event);
            let is_unread = reader.as_ref().is_some_and(Reader::has_left);
            if is_unread { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        let outcome = job(solver, self.boards.input, &mut destination, &progress);
        progress.clear();
        if outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::Cancelled) {
            bail!(io::Error::from(io::ErrorKind::BrokenPipe));
        }
        let (result, summary) = outcome?;
        finish(result, &summary, destination)?;
        progress.summarize(&summary, settings.get("where").is_some());
        match summary.skipped {
            0 => Ok(()),
            1 => bail!("skipped 1 bad board or file"),
            skipped => bail!("skipped {skipped} bad boards or files"),
        }
    }
}

/// A writer for a terminal, which prints whole lines above the progress bar.
struct Terminal<'a> {
    progress: &'a Progress,
    last_line: Vec<u8>,
}

impl Write for Terminal<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // Only the input tells whether `filter` writes Parquet.
        if bytes.starts_with(b"PAR1") {
            return Err(io::Error::other(BINARY_ON_TERMINAL));
        }
        let (lines, rest) = bytes.split_at(memchr::memrchr(b'\n', bytes).map_or(0, |at| at + 1));
        if !lines.is_empty() {
            self.last_line.extend(lines);
            self.progress.above_bar(|| io::stdout().write_all(&self.last_line))?;
            self.last_line.clear();
        }
        self.last_line.extend(rest);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stdout().write_all(&std::mem::take(&mut self.last_line))
    }
}
