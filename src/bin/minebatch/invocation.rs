//! What every run of a command goes through: open the output, report progress, commit, sum up.

use std::{
    io::{self, Write},
    ops::ControlFlow,
};

use anyhow::{Result, bail};
use minebatch::{ErrorKind, Input, Solver, Summary};

use crate::{
    args::{Filters, Running, SizedInput},
    destination::{Destination, Reader},
    progress::Progress,
};

pub(crate) struct Invocation<'a> {
    pub running: &'a Running,
    pub filters: Option<&'a Filters>,
    pub boards: SizedInput,
}

impl Invocation<'_> {
    /// Runs a job that writes as it goes.
    pub(crate) fn stream(
        self,
        job: impl FnOnce(Solver<'_>, Input<'_>, &mut (dyn Write + Send)) -> minebatch::Result<Summary>,
    ) -> Result<()> {
        let job = |solver: Solver<'_>, input: Input<'_>, out: &mut Destination| {
            Ok(((), job(solver.gzip(out.takes_gzip()), input, out.writer())?))
        };
        self.run(true, job, |(), _, out| out.commit())
    }

    /// Runs a job, and then has its result written.
    pub(crate) fn collect<T>(
        self,
        job: impl FnOnce(Solver<'_>, Input<'_>) -> minebatch::Result<(T, Summary)>,
        write: impl FnOnce(T, &Summary, Destination) -> Result<()>,
    ) -> Result<()> {
        self.run(false, |solver, input, _| job(solver, input), write)
    }

    fn run<T>(
        self,
        streams: bool,
        job: impl FnOnce(Solver<'_>, Input<'_>, &mut Destination) -> minebatch::Result<(T, Summary)>,
        finish: impl FnOnce(T, &Summary, Destination) -> Result<()>,
    ) -> Result<()> {
        let threads = self.running.threads();
        let common = &self.running.common;
        let mut destination =
            Destination::open(common.output.as_deref(), Some(&self.boards.input), threads)?;
        let progress = Progress::new(common, &self.boards, streams && destination.is_terminal());
        let reader = destination.reader();
        let solver =
            Solver::new().threads(threads).simd(common.simd).effort(self.running.effort).on_event(
                |event| {
                    progress.handle(event);
                    let is_unread = reader.as_ref().is_some_and(Reader::has_left);
                    if is_unread { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
                },
            );
        let solver = self.filters.iter().fold(solver, |solver, filters| filters.apply(solver));
        let outcome = job(solver, self.boards.input, &mut destination);
        progress.clear();
        if outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::Cancelled) {
            bail!(io::Error::from(io::ErrorKind::BrokenPipe));
        }
        let (result, summary) = outcome?;
        finish(result, &summary, destination)?;
        progress.summarize(&summary, self.filters.is_some_and(Filters::are_set));
        match summary.skipped {
            0 => Ok(()),
            1 => bail!("skipped 1 bad board or file"),
            skipped => bail!("skipped {skipped} bad boards or files"),
        }
    }
}
