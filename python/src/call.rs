//! Runs a job without the GIL, and keeps an ear open for Ctrl-C.

use std::{
    ops::ControlFlow,
    path::PathBuf,
    sync::{
        Mutex,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
        mpsc::{self, RecvTimeoutError},
    },
    time::Duration,
};

use minebatch::{Event, Generator, Input, InputFormat, Solver, Summary};
use numpy::PyReadonlyArray1;
use pyo3::{
    exceptions::{PyMemoryError, PyValueError},
    prelude::*,
    pybacked::PyBackedBytes,
    types::PyDict,
};

use crate::{
    errors::{to_python, with_arguments},
    options,
};

const MOST_WARNINGS: usize = 100;

/// The cases that were read, good or bad, and each warning after the name of its reason.
pub(crate) type Report = (u64, Vec<(String, String)>);

/// Mirrors `Call` in `_call.py`.
#[derive(FromPyObject)]
pub(crate) struct Call<'py> {
    source: Source<'py>,
    earlier_cases: Option<u64>,
    options: Bound<'py, PyDict>,
}

#[derive(FromPyObject)]
enum Source<'py> {
    Array { data: PyReadonlyArray1<'py, u8>, element: String, shape: Vec<u64> },
    Records { lines: PyBackedBytes },
    Files { paths: Vec<PathBuf> },
    Found { found: Vec<PathBuf> },
    Part { path: PathBuf, start: u64, end: u64, boards_before: u64 },
    Random { spec: String, seed: u64, skip: u64, n: Option<u64>, first_click: Option<String> },
}

impl<'py> Call<'py> {
    fn input(&self) -> PyResult<Input<'_>> {
        match &self.source {
            Source::Array { data, element, shape } => {
                Input::array(data.as_slice()?, element, shape)
            }
            Source::Records { lines } => Ok(Input::bytes(lines)),
            Source::Files { paths } => {
                Input::matching(paths, self.option::<Vec<String>>("glob")?.unwrap_or_default())
            }
            Source::Found { found } => Ok(Input::optional(found)),
            Source::Part { path, start, end, boards_before } => {
                Ok(Input::part(path, *start..*end, *boards_before))
            }
            Source::Random { spec, seed, skip, n, first_click } => {
                let (row, col) = self.option("at").ok().flatten().unwrap_or((0, 0));
                let generator = || {
                    let generator = Generator::new(spec.parse()?, *seed);
                    match first_click {
                        Some(rule) => generator.first_click(rule.parse()?, row, col),
                        None => Ok(generator),
                    }
                };
                generator().map(|generator| match n {
                    Some(n) => Input::random(&generator, *skip, *n),
                    None => Input::endless(&generator, *skip),
                })
            }
        }
        .map(|input| self.earlier_cases.into_iter().fold(input, Input::after))
        .map_err(to_python)
    }

    pub(crate) fn option<T: FromPyObjectOwned<'py>>(&self, name: &str) -> PyResult<Option<T>> {
        self.options.get_item(name)?.map(|value| value.extract().map_err(Into::into)).transpose()
    }

    pub(crate) fn carried_fields(&self) -> PyResult<Vec<String>> {
        Ok(self.option("with_fields")?.unwrap_or_default())
    }

    pub(crate) fn solver<'a>(&self) -> PyResult<Solver<'a>> {
        let mut solver = Solver::new();
        for (name, value) in &self.options {
            solver = options::apply(solver, &name.extract::<String>()?, &value)?;
        }
        Ok(if let Source::Records { .. } = self.source {
            solver.input_format(InputFormat::Json)
        } else {
            solver
        })
    }

    /// Runs a job on a thread of its own, since only the calling thread can see Python's signals. The job
    /// sets its last argument if it runs out of memory.
    pub(crate) fn run<T: Send>(
        &self,
        job: impl FnOnce(&Solver<'_>, Input<'_>, &AtomicBool) -> minebatch::Result<(T, Summary)> + Send,
    ) -> PyResult<(T, Report)> {
        self.run_beside(job, |_| Ok(()))
    }

    /// Like [`Call::run`], while the calling thread does `own_part`. That must call its argument every so
    /// often, which reports progress and fails on Ctrl-C.
    pub(crate) fn run_beside<T: Send>(
        &self,
        job: impl FnOnce(&Solver<'_>, Input<'_>, &AtomicBool) -> minebatch::Result<(T, Summary)> + Send,
        own_part: impl FnOnce(&dyn Fn(Python<'_>, u64) -> PyResult<()>) -> PyResult<()> + Send,
    ) -> PyResult<(T, Report)> {
        let [cancelled, is_out_of_memory] = &[false; 2].map(AtomicBool::new);
        let done = AtomicU64::new(0);
        let bad = AtomicU64::new(0);
        let warnings = Mutex::new(Vec::new());
        let reason = |error: &minebatch::Error| format!("{:?}", error.reason());
        let solver = self.solver()?.on_event(|event| {
            match (event, warnings.lock()) {
                (Event::Progress(summary), _) => done.store(summary.boards, Relaxed),
                (Event::Warning(warning), Ok(mut warnings)) => {
                    warnings.push((reason(warning), with_arguments(warning)))
                }
                (Event::Skipped(error), Ok(mut warnings)) => {
                    bad.fetch_add(error.case().is_some().into(), Relaxed);
                    if warnings.len() < MOST_WARNINGS {
                        warnings
                            .push((reason(error), format!("skipped {}", with_arguments(error))));
                    }
                }
                _ => {}
            }
            if cancelled.load(Relaxed) || is_out_of_memory.load(Relaxed) {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        });
        let (input, progress) = (self.input()?, &self.option::<Py<PyAny>>("progress")?);
        let py = self.options.py();
        let tick = |py: Python<'_>, boards: u64, is_last: bool| {
            py.check_signals()?;
            progress.iter().try_for_each(|progress| progress.call1(py, (boards, is_last)).map(drop))
        };
        let outcome = py.detach(|| {
            std::thread::scope(|scope| {
                let (sender, outcome) = mpsc::channel();
                scope.spawn(move || sender.send(job(&solver, input, is_out_of_memory)).is_ok());
                own_part(&|py, boards| tick(py, boards, false))
                    .inspect_err(|_| cancelled.store(true, Relaxed))?;
                loop {
                    match outcome.recv_timeout(Duration::from_millis(100)) {
                        Ok(outcome) => return Ok(outcome),
                        Err(RecvTimeoutError::Timeout) => {
                            Python::attach(|py| tick(py, done.load(Relaxed), false))
                                .inspect_err(|_| cancelled.store(true, Relaxed))?;
                        }
                        // The job panicked, which the end of the scope passes on.
                        Err(gone) => return Err(PyValueError::new_err(gone.to_string())),
                    }
                }
            })
        })?;
        if is_out_of_memory.load(Relaxed) {
            return Err(PyMemoryError::new_err("the results don't fit in memory"));
        }
        let (value, summary) = outcome.map_err(to_python)?;
        tick(py, summary.boards, true)?;
        let mut warnings = warnings.into_inner().unwrap_or_default();
        if warnings.len() >= MOST_WARNINGS {
            let total = format!("skipped {} bad boards or files in all", summary.skipped);
            warnings.push((String::new(), total));
        }
        Ok((value, (summary.boards + bad.into_inner(), warnings)))
    }
}
