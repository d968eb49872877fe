//! Lets an agent in Python play many games in step.
//!
//! A job on other threads reads the boards and makes the first clicks. The agent is called on the calling
//! thread, where it gets Ctrl-C and keeps its thread-local state.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::mpsc::{self, Receiver, RecvTimeoutError},
    time::{Duration, Instant},
};

use minebatch::{Column, Game, Solver};
use numpy::{Element, PyArray1, PyArrayMethods, PyReadonlyArray2, PyReadonlyArray3};
use pyo3::{exceptions::PyValueError, prelude::*, types::PyDict};

use crate::{
    call::{Call, Report},
    errors::with_arguments,
    gather::{PyRows, Rows},
    parse_columns,
};

const CLOSED: i8 = -2;
const TICK: Duration = Duration::from_millis(100);

/// A game, with its row in the result and its case.
struct Entry {
    row: usize,
    case: u64,
    game: Game,
}

/// What is kept of a finished game.
#[derive(Clone, Default)]
struct Record {
    /// The columns of [`NUMBERS`].
    numbers: [i64; 5],
    ending: &'static str,
    clicks: Vec<[usize; 2]>,
}

const NUMBERS: [&str; 5] = ["won", "moves", "opened", "guesses", "blunders"];

struct Tournament<'a> {
    agent: &'a Py<PyAny>,
    batch: usize,
    /// Scores the games, if their kinds of click are wanted.
    scorer: Option<Solver<'a>>,
    keeps_clicks: bool,
    /// The unfinished games, by their shapes.
    playing: BTreeMap<(usize, usize), Vec<Entry>>,
    /// Games wait here until there are enough to score them in parallel.
    finished: Vec<Entry>,
    records: Vec<Record>,
}

impl Tournament<'_> {
    /// Runs without the GIL, and takes it for the agent and for `tick`.
    fn run(
        &mut self,
        games: Receiver<Vec<(u64, Game)>>,
        tick: &dyn Fn(Python<'_>, u64) -> PyResult<()>,
    ) -> PyResult<()> {
        let (mut waiting, mut has_more, mut last_tick) = (VecDeque::new(), true, Instant::now());
        while has_more || !waiting.is_empty() || !self.playing.is_empty() {
            let mut playing = self.playing.values().map(Vec::len).sum::<usize>();
            while playing < self.batch
                && self.finished.len() < 4096
                && let Some((case, game)) = waiting.pop_front()
            {
                let entry = Entry { row: self.records.len(), case, game };
                self.records.push(Record::default());
                if entry.game.is_over() {
                    self.finished.push(entry);
                } else {
                    self.playing.entry(entry.game.shape()).or_default().push(entry);
                    playing += 1;
                }
            }
            if self.finished.len() >= 4096 {
                self.record_finished()?;
            } else if playing < self.batch && has_more {
                match games.recv_timeout(TICK) {
                    Ok(more) => waiting.extend(more),
                    Err(error) => has_more = error == RecvTimeoutError::Timeout,
                }
            } else {
                self.play_round()?;
            }
            if last_tick.elapsed() >= TICK {
                Python::attach(|py| tick(py, (self.records.len() - playing) as u64))?;
                last_tick = Instant::now();
            }
        }
        self.record_finished()
    }

    /// Makes one move in every game.
    fn play_round(&mut self) -> PyResult<()> {
        for (&(rows, cols), entries) in &mut self.playing {
            let mut cells = Vec::with_capacity(entries.len() * rows * cols);
            entries.iter().for_each(|entry| cells.extend_from_slice(entry.game.cells()));
            Python::attach(|py| {
                let positions =
                    PyArray1::from_vec(py, cells).reshape([entries.len(), rows, cols])?;
                click_all(entries, &self.agent.bind(py).call1((positions,))?)
            })?;
            // The order of the games doesn't matter, and swapping is quicker than closing the gaps.
            for place in (0..entries.len()).rev() {
                if entries[place].game.is_over() {
                    self.finished.push(entries.swap_remove(place));
                }
            }
        }
        self.playing.retain(|_, entries| !entries.is_empty());
        Ok(())
    }

    fn record_finished(&mut self) -> PyResult<()> {
        let (labels, games): (Vec<_>, Vec<_>) =
            self.finished.drain(..).map(|entry| ((entry.row, entry.case), entry.game)).unzip();
        let scores = self.scorer.as_ref().map(|scorer| scorer.score(&games)).transpose();
        let mut scores = scores.map_err(crate::errors::to_python)?.into_iter().flatten();
        for ((row, case), game) in labels.into_iter().zip(games) {
            let score = scores
                .next()
                .transpose()
                .map_err(|error| bad_game(case, &with_arguments(&error)))?
                .unwrap_or_default();
            let numbers = [
                game.is_won().into(),
                game.clicks().len() as u64,
                game.opened(),
                score.guesses,
                score.blunders,
            ];
            let clicks = game.clicks().take_while(|_| self.keeps_clicks).map(Into::into).collect();
            self.records[row] = Record {
                numbers: numbers.map(u64::cast_signed),
                ending: score.ending.name(),
                clicks,
            };
        }
        Ok(())
    }
}

fn bad_game(case: u64, message: &str) -> PyErr {
    PyValueError::new_err(format!("case {case}: {message}"))
}

/// `moves` is a cell for each game or a value for each cell. `_play.py` has checked its shape.
fn click_all(entries: &mut [Entry], moves: &Bound<'_, PyAny>) -> PyResult<()> {
    if let Ok(values) = moves.extract::<PyReadonlyArray3<'_, f32>>() {
        return click_least(entries, values.as_slice()?);
    }
    if let Ok(values) = moves.extract::<PyReadonlyArray3<'_, f64>>() {
        return click_least(entries, values.as_slice()?);
    }
    let cells = moves.extract::<PyReadonlyArray2<'_, i64>>()?;
    for (entry, &[row, col]) in entries.iter_mut().zip(cells.as_slice()?.as_chunks().0) {
        if !entry.game.click(row as usize, col as usize) {
            let message =
                format!("the agent chose ({row}, {col}), which is open or outside the board");
            return Err(bad_game(entry.case, &message));
        }
    }
    Ok(())
}

/// Clicks each game's closed cell of the least value, and the first by rows among equals.
fn click_least<T: Element + Copy + PartialOrd>(
    entries: &mut [Entry],
    values: &[T],
) -> PyResult<()> {
    let per_game = values.len() / entries.len();
    for (entry, values) in entries.iter_mut().zip(values.chunks_exact(per_game)) {
        let cell = least_closed(entry.game.cells(), values)
            .ok_or_else(|| bad_game(entry.case, "the agent returned NaN"))?;
        let (_, cols) = entry.game.shape();
        entry.game.click(cell / cols, cell % cols);
    }
    Ok(())
}

/// Returns `None` if any value is NaN.
fn least_closed<T: Copy + PartialOrd>(cells: &[i8], values: &[T]) -> Option<usize> {
    const BLOCK: usize = 16;
    let mut best = cells.iter().position(|&cell| cell == CLOSED)?;
    for (start, block) in (0..).step_by(BLOCK).zip(values.chunks(BLOCK)) {
        // Few blocks have a lower value or NaN, and a test of a whole block compiles to vector instructions.
        let least = values[best];
        let is_no_lower =
            |block: &[T; BLOCK]| block.iter().fold(true, |all, &value| all & (value >= least));
        if block.first_chunk().is_some_and(is_no_lower) {
            continue;
        }
        for (cell, value) in (start..).zip(block) {
            let is_lower = value.partial_cmp(&values[best])?.is_lt();
            best = if is_lower & (cells[cell] == CLOSED) { cell } else { best };
        }
    }
    Some(best)
}

/// Returns the boards' `columns`, and those of the games that are `wanted`.
#[pyfunction]
pub(crate) fn play<'py>(
    py: Python<'py>,
    call: Call<'py>,
    columns: Vec<String>,
    wanted: Vec<String>,
    agent: Py<PyAny>,
    batch: usize,
) -> PyResult<(PyRows<'py>, Bound<'py, PyDict>, Report)> {
    let is_wanted = |name: &str| wanted.iter().any(|wanted| wanted == name);
    let columns = parse_columns(&columns)?;
    let mut rows = Rows::new(columns.clone(), call.carried_fields()?);
    let needed = [rows.needed(), vec![Column::Case]].concat();
    let needs_scores = ["guesses", "blunders", "ending"].into_iter().any(is_wanted);
    let mut tournament = Tournament {
        agent: &agent,
        batch,
        scorer: needs_scores.then(|| call.solver(&columns)).transpose()?,
        keeps_clicks: is_wanted("game"),
        playing: BTreeMap::new(),
        finished: Vec::new(),
        records: Vec::new(),
    };
    let (sender, games) = mpsc::sync_channel(1);
    let ((), report) = call.run_beside(
        &columns,
        |solver, input, _| {
            // The sender must go when the job ends, which tells the tournament that no more games come.
            let sender = sender;
            let summary = solver.games(input, &needed, |table, games| {
                rows.add(table);
                let cases = table.numbers(Column::Case).into_iter().flatten().copied();
                // If the tournament has failed, the run is about to be cancelled.
                _ = sender.send(cases.zip(games).collect());
            });
            Ok(((), summary?))
        },
        |tick| tournament.run(games, tick),
    )?;
    let (records, results) = (tournament.records, PyDict::new(py));
    for (place, name) in NUMBERS.into_iter().enumerate().filter(|(_, name)| is_wanted(name)) {
        results.set_item(
            name,
            PyArray1::from_iter(py, records.iter().map(|record| record.numbers[place])),
        )?;
    }
    if is_wanted("illegal") {
        results.set_item("illegal", PyArray1::<i64>::zeros(py, records.len(), false))?;
    }
    if is_wanted("ending") {
        results.set_item("ending", Vec::from_iter(records.iter().map(|record| record.ending)))?;
    }
    if is_wanted("game") {
        results
            .set_item("game", Vec::from_iter(records.into_iter().map(|record| record.clicks)))?;
    }
    Ok((rows.into_python(py)?, results, report))
}
