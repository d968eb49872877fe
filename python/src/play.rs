//! Lets an agent in Python play many games in step.
//!
//! A job on other threads reads the boards and makes the first clicks. The agent is called on the calling
//! thread, where it gets Ctrl-C and keeps its thread-local state.

use std::{
    collections::{BTreeMap, VecDeque},
    ops::ControlFlow,
    sync::{
        Mutex, OnceLock,
        mpsc::{self, Receiver, RecvTimeoutError},
    },
    time::{Duration, Instant},
};

use minebatch::{Column, Game, Need, Quantity, Score, Solver};
use numpy::{Element, PyArray1, PyArrayMethods, PyReadonlyArray3, PyReadonlyArrayDyn};
use pyo3::{exceptions::PyValueError, prelude::*, types::PyDict};

use crate::{
    call::{Call, Report},
    errors::{to_python, with_arguments},
    gather::{PyRows, Rows, refuse_clash},
    parse_columns,
};

const CLOSED: i8 = -2;
const TICK: Duration = Duration::from_millis(100);

/// The most cells of the games that are being played, and of those that wait to be scored. A game takes
/// little more than a byte for each, but the agent may answer with eight.
const MOST_CELLS: usize = 1 << 26;
/// So many finished games are enough to score on all threads.
const MOST_FINISHED: usize = 4096;

/// The most cells of a game whose memory is used again.
const SMALL_GAME: usize = 1 << 10;

type Tick<'t> = &'t dyn Fn(Python<'_>, u64) -> PyResult<()>;

/// A game, with its row in the result and its case.
struct Entry {
    row: usize,
    case: u64,
    game: Game,
}

/// Some games, and the number of their cells.
#[derive(Default)]
struct Tally {
    games: usize,
    cells: usize,
}

impl Tally {
    fn of<'e>(entries: impl Iterator<Item = &'e Vec<Entry>>) -> Tally {
        entries.fold(Tally::default(), |all, like| Tally {
            games: all.games + like.len(),
            cells: all.cells
                + like.len() * like.first().map_or(0, |entry| entry.game.cells().len()),
        })
    }

    fn add(&mut self, game: &Game) {
        (self.games, self.cells) = (self.games + 1, self.cells + game.cells().len());
    }

    fn has_room(&self, most_games: usize) -> bool {
        self.games < most_games && self.cells < MOST_CELLS
    }
}

struct Tournament<'a> {
    agent: &'a Py<PyAny>,
    batch: usize,
    /// Scores the games, if their moves are to be judged.
    scorer: Option<Solver<'a>>,
    keep_going: bool,
    /// The unfinished games, by their shapes.
    playing: BTreeMap<(usize, usize), Vec<Entry>>,
    /// Games wait here until there are enough to score them in parallel.
    finished: (Vec<Entry>, Tally),
    /// By row. A game that couldn't be scored has no score.
    scores: Vec<Option<Score>>,
    clicks: Option<Vec<Vec<[usize; 2]>>>,
    warnings: Vec<(String, String)>,
    /// Small games that have been scored. Freeing them on this thread and allocating others on another would take
    /// longer than a short game does.
    used: &'a Mutex<Vec<Game>>,
}

impl Tournament<'_> {
    /// Runs without the GIL, and takes it for the agent and for `tick`.
    fn run(&mut self, games: Receiver<Vec<(u64, Game)>>, tick: Tick<'_>) -> PyResult<()> {
        let (mut waiting, mut has_more, mut last_tick) = (VecDeque::new(), true, Instant::now());
        while has_more || !waiting.is_empty() || !self.playing.is_empty() {
            let mut playing = Tally::of(self.playing.values());
            while playing.has_room(self.batch)
                && self.finished.1.has_room(MOST_FINISHED)
                && let Some((case, game)) = waiting.pop_front()
            {
                let entry = Entry { row: self.scores.len(), case, game };
                self.scores.push(None);
                if entry.game.is_over() {
                    self.finished.1.add(&entry.game);
                    self.finished.0.push(entry);
                } else {
                    playing.add(&entry.game);
                    self.playing.entry(entry.game.shape()).or_default().push(entry);
                }
            }
            if !self.finished.1.has_room(MOST_FINISHED) {
                self.score_finished()?;
            } else if playing.has_room(self.batch) && has_more {
                match games.recv_timeout(TICK) {
                    Ok(more) => waiting.extend(more),
                    Err(error) => has_more = error == RecvTimeoutError::Timeout,
                }
            } else {
                self.play_round()?;
            }
            if last_tick.elapsed() >= TICK {
                Python::attach(|py| tick(py, (self.scores.len() - playing.games) as u64))?;
                last_tick = Instant::now();
            }
        }
        self.score_finished()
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
                    self.finished.1.add(&entries[place].game);
                    self.finished.0.push(entries.swap_remove(place));
                }
            }
        }
        self.playing.retain(|_, entries| !entries.is_empty());
        Ok(())
    }

    fn score_finished(&mut self) -> PyResult<()> {
        let finished = std::mem::take(&mut self.finished).0.into_iter();
        let (labels, games): (Vec<_>, Vec<_>) =
            finished.map(|entry| ((entry.row, entry.case), entry.game)).unzip();
        let scores = match &self.scorer {
            Some(scorer) => score_until_interrupted(scorer, &games)?,
            None => games.iter().map(|game| Ok(game.tally())).collect(),
        };
        for (((row, case), game), score) in labels.into_iter().zip(&games).zip(scores) {
            match score {
                Ok(score) => self.scores[row] = Some(score),
                Err(error) if self.keep_going => {
                    let message = format!("skipped case {case}: {}", with_arguments(&error));
                    self.warnings.push((format!("{:?}", error.reason()), message));
                }
                Err(error) => return Err(bad_game(case, &with_arguments(&error))),
            }
            if let Some(clicks) = &mut self.clicks {
                clicks.resize(self.scores.len(), Vec::new());
                clicks[row] = game.clicks().map(Into::into).collect();
            }
        }
        if let Ok(mut used) = self.used.lock()
            && used.len() < 8 * MOST_FINISHED
        {
            used.extend(games.into_iter().filter(|game| game.cells().len() <= SMALL_GAME));
        }
        Ok(())
    }
}

fn score_until_interrupted(
    scorer: &Solver<'_>,
    games: &[Game],
) -> PyResult<Vec<minebatch::Result<Score>>> {
    let interrupt = OnceLock::new();
    let listen = |_: minebatch::Event<'_>| match Python::attach(|py| py.check_signals()) {
        Ok(()) => ControlFlow::Continue(()),
        Err(error) => ControlFlow::Break(_ = interrupt.set(error)),
    };
    let scores = scorer.clone().on_event(listen).score(games);
    interrupt.into_inner().map_or_else(|| scores.map_err(to_python), Err)
}

fn bad_game(case: u64, message: &str) -> PyErr {
    PyValueError::new_err(format!("case {case}: {message}"))
}

/// `moves` is a cell or an action for each game, or a value for each cell. `_play.py` has checked its shape.
fn click_all(entries: &mut [Entry], moves: &Bound<'_, PyAny>) -> PyResult<()> {
    if let Ok(values) = moves.extract::<PyReadonlyArray3<'_, f32>>() {
        return click_least(entries, values.as_slice()?);
    }
    if let Ok(values) = moves.extract::<PyReadonlyArray3<'_, f64>>() {
        return click_least(entries, values.as_slice()?);
    }
    let cells = moves.extract::<PyReadonlyArrayDyn<'_, i64>>()?;
    let cells = cells.as_slice()?;
    let per_game = cells.len() / entries.len();
    for (entry, cell) in entries.iter_mut().zip(cells.chunks_exact(per_game)) {
        let cols = entry.game.shape().1 as i64;
        let (row, col) = if let &[row, col] = cell {
            (row, col)
        } else {
            (cell[0].div_euclid(cols), cell[0].rem_euclid(cols))
        };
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

/// The result's one column that only this function has: each game's list of clicks.
const GAME: &str = "game";

/// The names of the result's columns in order, the columns of the boards, those of the games, and whether
/// each row's game was scored.
type Results<'py> = (Vec<String>, PyRows<'py>, Bound<'py, PyDict>, Bound<'py, PyArray1<bool>>);

#[pyfunction]
pub(crate) fn play<'py>(
    py: Python<'py>,
    call: Call<'py>,
    columns: Option<Vec<String>>,
    agent: Py<PyAny>,
    batch: usize,
) -> PyResult<(Results<'py>, Report)> {
    let (mut names, mut of_boards, mut of_games) = (Vec::new(), Vec::new(), Vec::new());
    for name in columns.unwrap_or_else(|| Column::OF_GAMES.iter().map(Column::to_string).collect())
    {
        if name.trim().eq_ignore_ascii_case(GAME) {
            names.push(GAME.to_owned());
            continue;
        }
        let quantity = Quantity::named(&name).map_err(to_python)?;
        names.push(quantity.to_string());
        match quantity.columns().find(|column| column.needs(Need::Game)) {
            None => of_boards.push(name),
            Some(column) if quantity == column.into() => of_games.push(column),
            Some(_) => {
                return Err(PyValueError::new_err(format!(
                    "`{quantity}` is a ratio of the agent's columns; divide the arrays instead"
                )));
            }
        }
    }
    let mut input = call.input()?;
    let carried = call.carried(&mut input)?;
    refuse_clash(names.clone(), &carried.names)?;
    let mut rows = Rows::new(parse_columns(&of_boards)?, &carried)?;
    let needed = [rows.needed(), vec![Column::Case]].concat();
    let needs_verdicts = of_games.iter().any(|column| column.needs(Need::Verdicts));
    let used = &Mutex::new(Vec::new());
    let mut tournament = Tournament {
        used,
        agent: &agent,
        batch,
        scorer: needs_verdicts.then(|| call.solver()).transpose()?,
        keep_going: call.option("keep_going")?.unwrap_or_default(),
        playing: BTreeMap::new(),
        finished: Default::default(),
        scores: Vec::new(),
        clicks: names.iter().any(|name| name == GAME).then(Vec::new),
        warnings: Vec::new(),
    };
    let (sender, games) = mpsc::sync_channel(1);
    let ((), mut report) = call.run_beside(
        input,
        |solver, input, _| {
            // The sender must go when the job ends, which tells the tournament that no more games come.
            let sender = sender;
            let summary = solver.games(input, &needed, |table, games| {
                rows.add(table);
                let cases = table.numbers(Column::Case).into_iter().flatten().copied();
                // If the tournament has failed, the run is about to be cancelled.
                _ = sender.send(cases.zip(games.drain(..)).collect());
                if let Ok(mut used) = used.lock() {
                    let kept = used.len().saturating_sub(table.len());
                    games.extend(used.drain(kept..));
                }
            });
            Ok(((), summary?))
        },
        |tick| tournament.run(games, tick),
    )?;
    let Tournament { scores, clicks, warnings, .. } = tournament;
    report.1.extend(warnings);
    let (results, all) = (PyDict::new(py), || scores.iter().map(|score| score.unwrap_or_default()));
    for column in of_games {
        if column.is_numeric() {
            let numbers = all().flat_map(|score| score.number(column)).map(u64::cast_signed);
            results.set_item(column.name(), PyArray1::from_iter(py, numbers))?;
        } else {
            results
                .set_item(column.name(), Vec::from_iter(all().map(|score| score.ending.name())))?;
        }
    }
    clicks.into_iter().try_for_each(|clicks| results.set_item(GAME, clicks))?;
    let is_scored = PyArray1::from_iter(py, scores.iter().map(Option::is_some));
    Ok(((names, rows.into_python(py)?, results, is_scored), report))
}
