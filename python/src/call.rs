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

use minebatch::{Event, Generator, Input, Solver, Summary, TableColumn};
use numpy::PyReadonlyArray1;
use pyo3::{
    exceptions::{PyMemoryError, PyValueError},
    prelude::*,
    types::PyDict,
};

use crate::{
    columns::Values,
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
    Array(Array<'py>),
    Table { rows: u64, native: Vec<(String, Option<Held<'py>>)> },
    Files { paths: Vec<PathBuf> },
    Found { found: Vec<PathBuf> },
    Part { path: PathBuf, start: u64, end: u64, boards_before: u64 },
    Random { spec: String, seed: u64, skip: u64, n: Option<u64>, first_click: Option<String> },
}

#[derive(FromPyObject)]
struct Array<'py> {
    data: PyReadonlyArray1<'py, u8>,
    element: String,
    shape: Vec<u64>,
}

/// A column of a table in memory.
#[derive(FromPyObject)]
enum Held<'py> {
    Values(Bound<'py, Values>),
    Array(Array<'py>),
}

/// The fields of `with_fields`.
pub(crate) struct Carried {
    pub names: Vec<String>,
    /// Whether they are in a table in memory, from which Python takes them itself.
    pub are_held: bool,
}

impl Held<'_> {
    fn column(&self) -> PyResult<TableColumn<'_>> {
        Ok(match self {
            Held::Array(Array { data, element, shape }) => {
                TableColumn::Array(data.as_slice()?, element, shape)
            }
            Held::Values(values) => {
                let values = values.get();
                TableColumn::Values(Box::new(move |row, out| values.push_tokens(row, out)))
            }
        })
    }
}

impl<'py> Call<'py> {
    pub(crate) fn input(&self) -> PyResult<Input<'_>> {
        match &self.source {
            Source::Array(Array { data, element, shape }) => {
                Input::array(data.as_slice()?, element, shape)
            }
            Source::Table { rows, native } => {
                let columns = native.iter().map(|(name, held)| {
                    Ok((name.clone(), held.as_ref().map_or(Ok(TableColumn::Unread), Held::column)?))
                });
                Ok(Input::table(*rows, columns.collect::<PyResult<_>>()?))
            }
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

    /// For `*`, this reads the start of `input`, which the run must then be given.
    pub(crate) fn carried(&self, input: &mut Input<'_>) -> PyResult<Carried> {
        if let Source::Table { .. } = self.source {
            let names: Vec<_> = self.option("with_fields")?.unwrap_or_default();
            return Ok(Carried { are_held: !names.is_empty(), names });
        }
        let solver = self.solver()?;
        let names = self.options.py().detach(|| solver.carried_fields(input)).map_err(to_python)?;
        Ok(Carried { names, are_held: false })
    }

    pub(crate) fn solver<'a>(&self) -> PyResult<Solver<'a>> {
        let mut solver = Solver::new();
        for (name, value) in &self.options {
            let name: String = name.extract()?;
            if name != "with_fields" || !matches!(self.source, Source::Table { .. }) {
                solver = options::apply(solver, &name, &value)?;
            }
        }
        Ok(solver)
    }

    /// Runs a job on a thread of its own, since only the calling thread can see Python's signals. The job
    /// sets its last argument if it runs out of memory.
    pub(crate) fn run<T: Send>(
        &self,
        input: Input<'_>,
        job: impl FnOnce(&Solver<'_>, Input<'_>, &AtomicBool) -> minebatch::Result<(T, Summary)> + Send,
    ) -> PyResult<(T, Report)> {
        self.run_beside(input, job, |_| Ok(()))
    }

    /// Like [`Call::run`], while the calling thread does `own_part`. That must call its argument every so
    /// often, which reports progress and fails on Ctrl-C.
    pub(crate) fn run_beside<T: Send>(
        &self,
        input: Input<'_>,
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
        let progress = &self.option::<Py<PyAny>>("progress")?;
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
