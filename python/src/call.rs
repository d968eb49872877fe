//! Runs a job without the GIL, and keeps an ear open for Ctrl-C.

use std::{
    io,
    ops::ControlFlow,
    path::PathBuf,
    sync::{
        Mutex,
        atomic::{AtomicBool, Ordering::Relaxed},
        mpsc::{self, RecvTimeoutError},
    },
    time::Duration,
};

use minebatch::{ErrorKind, Event, Generator, Input, Solver, Start};
use numpy::PyReadonlyArray1;
use pyo3::{exceptions::PyValueError, prelude::*};

pub(crate) type Warnings = Vec<String>;

/// Mirrors `Call` in `_call.py`.
#[derive(FromPyObject)]
pub(crate) struct Call<'py> {
    source: Source<'py>,
    threads: Option<usize>,
    mine: Option<String>,
    field: Option<String>,
    input_format: Option<String>,
    conditions: Vec<String>,
}

#[derive(FromPyObject)]
enum Source<'py> {
    Array {
        data: PyReadonlyArray1<'py, u8>,
        element: String,
        shape: Vec<u64>,
    },
    Files {
        paths: Vec<PathBuf>,
    },
    Found {
        found: PathBuf,
    },
    Part {
        path: PathBuf,
        start: u64,
        end: u64,
        boards_before: u64,
    },
    Random {
        spec: String,
        seed: u64,
        skip: u64,
        n: u64,
        first_click: String,
        at: Option<(usize, usize)>,
    },
}

impl Call<'_> {
    fn input(&self) -> PyResult<Input<'_>> {
        match &self.source {
            Source::Array { data, element, shape } => {
                Input::array(data.as_slice()?, element, shape)
            }
            Source::Files { paths } => Ok(Input::paths(paths)),
            Source::Found { found } => Ok(Input::optional(found)),
            Source::Part { path, start, end, boards_before } => {
                Ok(Input::part(path, *start..*end, *boards_before))
            }
            Source::Random { spec, seed, skip, n, first_click, at } => {
                let (row, col) = at.unwrap_or_default();
                let generator = || {
                    Generator::new(spec.parse()?, *seed).first_click(first_click.parse()?, row, col)
                };
                generator().map(|generator| Input::random(&generator, *skip, *n))
            }
        }
        .map_err(to_python)
    }

    fn solver<'a>(&self) -> minebatch::Result<Solver<'a>> {
        let solver = Solver::new().threads(self.threads.unwrap_or(0));
        let solver = match self.source {
            Source::Random { at: Some((row, col)), .. } => solver.start(Start::At(row, col)),
            _ => solver,
        };
        let solver = self.mine.as_deref().into_iter().fold(solver, Solver::mine);
        let solver = self.field.as_deref().into_iter().fold(solver, Solver::field);
        let solver = self.input_format.iter().try_fold(solver, |solver, name| {
            name.parse().map(|format| solver.input_format(format))
        })?;
        self.conditions
            .iter()
            .try_fold(solver, |solver, text| text.parse().map(|condition| solver.filter(condition)))
    }

    /// Only the calling thread can see Python's signals, so the job gets a thread of its own.
    pub(crate) fn run<T: Send>(
        &self,
        py: Python<'_>,
        job: impl FnOnce(&Solver<'_>, Input<'_>) -> minebatch::Result<T> + Send,
    ) -> PyResult<(T, Warnings)> {
        let (cancelled, warnings) = (AtomicBool::new(false), Mutex::new(Warnings::new()));
        let solver = self.solver().map_err(to_python)?.on_event(|event| {
            if let (Event::Warning(warning), Ok(mut warnings)) = (event, warnings.lock()) {
                warnings.push(warning.to_string());
            }
            if cancelled.load(Relaxed) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        let input = self.input()?;
        let value = py.detach(|| {
            std::thread::scope(|scope| {
                let (sender, outcome) = mpsc::channel();
                scope.spawn(move || sender.send(job(&solver, input)).is_ok());
                loop {
                    match outcome.recv_timeout(Duration::from_millis(50)) {
                        Ok(outcome) => return outcome.map_err(to_python),
                        Err(RecvTimeoutError::Timeout) => {
                            Python::attach(|py| py.check_signals())
                                .inspect_err(|_| cancelled.store(true, Relaxed))?;
                        }
                        // The job panicked, which the end of the scope passes on.
                        Err(gone) => return Err(PyValueError::new_err(gone.to_string())),
                    }
                }
            })
        })?;
        Ok((value, warnings.into_inner().unwrap_or_default()))
    }
}

/// A file that can't be opened is an `OSError`, and all that is wrong with content a `ValueError`.
pub(crate) fn to_python(error: minebatch::Error) -> PyErr {
    match error.kind() {
        ErrorKind::Read(kind @ (io::ErrorKind::NotFound | io::ErrorKind::PermissionDenied))
        | ErrorKind::Write(kind) => io::Error::new(kind, error.to_string()).into(),
        _ => PyValueError::new_err(error.to_string()),
    }
}
