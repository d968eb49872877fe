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

use minebatch::{Event, Generator, Input, InputFormat, Solver, Start, Summary};
use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::{
    exceptions::{PyMemoryError, PyValueError},
    prelude::*,
    pybacked::PyBackedBytes,
};

use crate::errors::{reword, to_python};

/// More skipped boards than this are only counted.
const MOST_WARNINGS: usize = 100;

/// The cases that were read, good or bad, and each warning after the name of its reason.
pub(crate) type Report = (u64, Vec<(String, String)>);

/// Mirrors `Call` in `_call.py`.
#[derive(FromPyObject)]
pub(crate) struct Call<'py> {
    source: Source<'py>,
    earlier_cases: u64,
    threads: Option<usize>,
    mine: Vec<String>,
    field: Option<String>,
    input_format: Option<String>,
    conditions: Vec<String>,
    at: Option<At<'py>>,
    at_field: Option<String>,
    pairs: Option<String>,
    shape: Option<String>,
    coords: Option<String>,
    each: Option<String>,
    glob: Vec<String>,
    pub with_fields: Vec<String>,
    keep_going: bool,
    as_is: bool,
    top: Option<usize>,
    bottom: Option<usize>,
    by: Option<String>,
    limit: Option<u64>,
    effort: u64,
    reveal: Option<String>,
    closed: Vec<String>,
    zero: Vec<String>,
    total: Option<Total>,
    #[pyo3(attribute("move"))]
    chosen: Option<Move<'py>>,
    player: String,
    progress: Option<Py<PyAny>>,
}

#[derive(FromPyObject)]
enum Total {
    Mines(u64),
    Field(String),
}

#[derive(FromPyObject)]
enum Move<'py> {
    Each(PyReadonlyArray2<'py, u64>),
    Field(String),
    Cell(usize, usize),
}

fn cells(pairs: &PyReadonlyArray2<'_, u64>) -> Vec<(usize, usize)> {
    pairs.as_array().outer_iter().map(|cell| (cell[0] as usize, cell[1] as usize)).collect()
}

#[derive(FromPyObject)]
enum At<'py> {
    Each(PyReadonlyArray2<'py, u64>),
    Named(String),
    Cell(usize, usize),
}

#[derive(FromPyObject)]
enum Source<'py> {
    Array { data: PyReadonlyArray1<'py, u8>, element: String, shape: Vec<u64> },
    Records { lines: PyBackedBytes },
    Files { paths: Vec<PathBuf> },
    Found { found: PathBuf },
    Part { path: PathBuf, start: u64, end: u64, boards_before: u64 },
    Random { spec: String, seed: u64, skip: u64, n: Option<u64>, first_click: Option<String> },
}

impl Call<'_> {
    fn input(&self) -> PyResult<Input<'_>> {
        match &self.source {
            Source::Array { data, element, shape } => {
                Input::array(data.as_slice()?, element, shape)
            }
            Source::Records { lines } => Ok(Input::bytes(lines)),
            Source::Files { paths } => Input::matching(paths, &self.glob),
            Source::Found { found } => Ok(Input::optional(found)),
            Source::Part { path, start, end, boards_before } => {
                Ok(Input::part(path, *start..*end, *boards_before))
            }
            Source::Random { spec, seed, skip, n, first_click } => {
                let (row, col) =
                    if let Some(At::Cell(row, col)) = self.at { (row, col) } else { (0, 0) };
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
        .map(|input| input.after(self.earlier_cases))
        .map_err(to_python)
    }

    pub(crate) fn solver<'a>(&self) -> minebatch::Result<Solver<'a>> {
        let mut solver = Solver::new()
            .threads(self.threads.unwrap_or(0))
            .mines(&self.mine)
            .with(&self.with_fields)
            .tag_types(!self.with_fields.is_empty())
            .keep_going(self.keep_going)
            .as_is(self.as_is)
            .closed(&self.closed)
            .zeros(&self.zero)
            .player(self.player.parse()?)
            .effort(self.effort);
        if let Some(coords) = &self.coords {
            solver = solver.coords(coords.parse()?);
        }
        solver = self.field.as_deref().into_iter().fold(solver, Solver::field);
        solver = self.pairs.as_deref().into_iter().fold(solver, Solver::pairs);
        solver = self.shape.as_deref().into_iter().fold(solver, Solver::shape);
        solver = self.each.as_deref().into_iter().fold(solver, Solver::each);
        solver = self.at_field.as_deref().into_iter().fold(solver, Solver::start_field);
        solver = self.limit.into_iter().fold(solver, Solver::limit);
        if let Some(moment) = &self.reveal {
            solver = solver.reveal_at(moment.parse()?);
        }
        solver = match &self.chosen {
            Some(Move::Each(pairs)) => solver.chosen_cells(cells(pairs)),
            Some(Move::Field(path)) => solver.move_field(path),
            Some(Move::Cell(row, col)) => solver.chosen_cells([(*row, *col)]),
            None => solver,
        };
        solver = match &self.total {
            Some(Total::Mines(mines)) => solver.total(*mines),
            Some(Total::Field(path)) => solver.total_field(path),
            None => solver,
        };
        solver = match (&self.source, &self.input_format) {
            (Source::Records { .. }, _) => solver.input_format(InputFormat::Json),
            (_, Some(name)) => solver.input_format(name.parse()?),
            _ => solver,
        };
        solver = match &self.at {
            Some(At::Each(pairs)) => solver.starts(cells(pairs)),
            Some(At::Named(name)) => {
                solver.start(if name == "best" { Start::Best } else { Start::Random })
            }
            Some(At::Cell(row, col)) => solver.start(Start::At(*row, *col)),
            None => solver,
        };
        for condition in &self.conditions {
            solver = solver.filter(condition.parse()?);
        }
        let by =
            self.by.as_deref().unwrap_or(if solver.has_positions() { "safe" } else { "clicks" });
        Ok(match (self.top, self.bottom) {
            (Some(count), _) => solver.top_by(count, by.parse()?),
            (_, Some(count)) => solver.bottom_by(count, by.parse()?),
            _ => solver,
        })
    }

    /// Only the calling thread can see Python's signals, so the job gets a thread of its own. It sets
    /// its last argument if it runs out of memory.
    pub(crate) fn run<T: Send>(
        &self,
        py: Python<'_>,
        job: impl FnOnce(&Solver<'_>, Input<'_>, &AtomicBool) -> minebatch::Result<(T, Summary)> + Send,
    ) -> PyResult<(T, Report)> {
        let [cancelled, is_out_of_memory] = &[false; 2].map(AtomicBool::new);
        let done = AtomicU64::new(0);
        let bad = AtomicU64::new(0);
        let warnings = Mutex::new(Vec::new());
        let reason = |error: &minebatch::Error| format!("{:?}", error.reason());
        let solver = self.solver().map_err(to_python)?.on_event(|event| {
            match (event, warnings.lock()) {
                (Event::Progress(summary), _) => done.store(summary.boards, Relaxed),
                (Event::Warning(warning), Ok(mut warnings)) => {
                    warnings.push((reason(warning), reword(warning)))
                }
                (Event::Skipped(error), Ok(mut warnings)) => {
                    bad.fetch_add(error.case().is_some().into(), Relaxed);
                    if warnings.len() < MOST_WARNINGS {
                        warnings.push((reason(error), format!("skipped {}", reword(error))));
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
        let (input, progress) = (self.input()?, &self.progress);
        let tick = |py: Python<'_>, boards: u64, is_last: bool| {
            py.check_signals()?;
            progress.iter().try_for_each(|progress| progress.call1(py, (boards, is_last)).map(drop))
        };
        let outcome = py.detach(|| {
            std::thread::scope(|scope| {
                let (sender, outcome) = mpsc::channel();
                scope.spawn(move || sender.send(job(&solver, input, is_out_of_memory)).is_ok());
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
