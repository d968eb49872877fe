//! The games behind the Gymnasium environments.

use std::collections::VecDeque;

use minebatch::{Board, Game, Generator, Input, Solver, Spec};
use numpy::{PyArray1, PyArray3, PyArrayMethods, PyReadonlyArray1};
use pyo3::{exceptions::PyValueError, prelude::*};

use crate::errors::to_python;

/// If their first click ends the games on so many cells in a row, and on at least so many boards, a spec has
/// no games to play.
const MOST_PASSED_OVER: (usize, usize) = (1 << 24, 4);

/// The limits on a board's cells, and on those of all games together. A game's fixed costs count as cells too.
const MOST_CELLS: u64 = 1 << 24;
const MOST_CELLS_IN_ALL: u64 = 1 << 30;
const FIXED_COSTS: u64 = 256;
/// A cell is in its game, in the observations and in the four arrays of Gymnasium's observation space.
const BYTES_PER_CELL: usize = 8;

fn check_size(spec: &Spec, count: usize) -> PyResult<()> {
    let in_all = (spec.most_cells() + FIXED_COSTS).saturating_mul(count as u64);
    let has_room = || {
        let bytes = (in_all as usize).saturating_mul(BYTES_PER_CELL);
        std::hint::black_box(&mut Vec::<u8>::new()).try_reserve_exact(bytes).is_ok()
    };
    Err(PyValueError::new_err(match count {
        0 => "`num_envs=` is at least 1".to_owned(),
        _ if spec.most_cells() > MOST_CELLS => {
            "an environment's board has at most 16,777,216 cells".to_owned()
        }
        _ if in_all > MOST_CELLS_IN_ALL || !has_room() => {
            format!("{count} games of this size take too much memory; lower `num_envs=`")
        }
        _ => return Ok(()),
    }))
}

/// The cases of a generator, in order. They are generated many at a time, which is far quicker.
struct Cases {
    generator: Generator,
    shape: (usize, usize),
    generated: u64,
    ready: VecDeque<(u64, Board)>,
}

impl Cases {
    fn next(&mut self) -> PyResult<(u64, Board)> {
        loop {
            if let Some(case) = self.ready.pop_front() {
                return Ok(case);
            }
            let count = ((1 << 22) / (self.shape.0 * self.shape.1).max(256)).max(1) as u64;
            let count = count.min(self.generated.max(64));
            let input = Input::random(&self.generator, self.generated, count);
            let keep = |case, board| self.ready.push_back((case, board));
            Solver::new().threads(1).boards(input, keep).map_err(to_python)?;
            self.generated += count;
        }
    }

    /// Restarts a game on the next case that its first click neither wins nor loses. Returns that case.
    fn start(&mut self, game: &mut Game) -> PyResult<u64> {
        let (cells, boards) = MOST_PASSED_OVER;
        for _ in 0..boards.max(cells / (self.shape.0 * self.shape.1).max(64)) {
            let (case, board) = self.next()?;
            if (board.rows(), board.cols()) != self.shape {
                return Err(PyValueError::new_err(
                    "an environment's boards have one shape, and this spec gives several",
                ));
            }
            let (row, col) = self.generator.start_of(case);
            game.restart(&board);
            game.click(row, col);
            if !game.is_over() {
                return Ok(case);
            }
        }
        Err(PyValueError::new_err("the first click ends every game on these boards"))
    }
}

struct Episode {
    game: Game,
    case: u64,
    steps: usize,
}

/// Games that are played in step.
#[pyclass]
pub(crate) struct Episodes {
    cases: Cases,
    episodes: Vec<Episode>,
}

type Array<'py, T> = Bound<'py, PyArray1<T>>;
type Positions<'py> = Bound<'py, PyArray3<i8>>;
/// Each game's position, its reward, whether it has ended, and whether it has run out of steps.
type Step<'py> = (Positions<'py>, Array<'py, f64>, Array<'py, bool>, Array<'py, bool>);

#[pymethods]
impl Episodes {
    /// Without a cell `at`, each case draws its own first click. No game is started until `restart`.
    #[new]
    fn new(
        spec: &str,
        first_click: &str,
        at: Option<(usize, usize)>,
        count: usize,
        seed: u64,
    ) -> PyResult<Episodes> {
        let spec = spec.parse().map_err(to_python)?;
        check_size(&spec, count)?;
        let generator = || {
            let (row, col) = at.unwrap_or_default();
            let generator =
                Generator::new(spec, seed).first_click(first_click.parse()?, row, col)?;
            if at.is_some() { Ok(generator) } else { generator.random_start() }
        };
        let generator = generator().map_err(to_python)?;
        let game = Game::new(&generator.board(1));
        let cases = Cases { generator, shape: game.shape(), generated: 0, ready: VecDeque::new() };
        let episodes =
            (0..count).map(|_| Episode { game: game.clone(), case: 0, steps: 0 }).collect();
        Ok(Episodes { cases, episodes })
    }

    fn shape(&self) -> (usize, usize) {
        self.cases.shape
    }

    /// Gives every game the next case.
    fn restart<'py>(&mut self, py: Python<'py>) -> PyResult<Positions<'py>> {
        let ((rows, cols), mut cells) = (self.cases.shape, Vec::new());
        for episode in &mut self.episodes {
            (episode.case, episode.steps) = (self.cases.start(&mut episode.game)?, 0);
            cells.extend_from_slice(episode.game.cells());
        }
        PyArray1::from_vec(py, cells).reshape([self.episodes.len(), rows, cols])
    }

    /// Makes a click in each game. If it `restarts`, a game that ended at the last step ignores its action
    /// and takes the next case.
    fn step<'py>(
        &mut self,
        py: Python<'py>,
        actions: PyReadonlyArray1<'py, i64>,
        restarts: bool,
    ) -> PyResult<Step<'py>> {
        let (actions, (rows, cols)) = (actions.as_slice()?, self.cases.shape);
        if let Some(action) = actions.iter().find(|&&action| action as usize >= rows * cols) {
            return Err(PyValueError::new_err(format!(
                "an action is from 0 to {}, not {action}",
                rows * cols - 1
            )));
        }
        // Thousands of games outgrow the CPU's cache, so one pass gathers all the results.
        let count = self.episodes.len();
        let mut cells = Vec::with_capacity(count * rows * cols);
        let (mut rewards, mut ended) = (Vec::with_capacity(count), Vec::with_capacity(count));
        let mut truncated = Vec::with_capacity(count);
        for (Episode { game, case, steps }, &action) in self.episodes.iter_mut().zip(actions) {
            let is_playing = !game.is_over() && *steps < rows * cols;
            if is_playing {
                game.click(action as usize / cols, action as usize % cols);
                *steps += 1;
            } else if restarts {
                (*case, *steps) = (self.cases.start(game)?, 0);
            }
            let result = if game.is_won() { 1.0 } else { -1.0 };
            rewards.push(if is_playing && game.is_over() { result } else { 0.0 });
            ended.push(game.is_over());
            truncated.push(!game.is_over() && *steps == rows * cols);
            cells.extend_from_slice(game.cells());
        }
        Ok((
            PyArray1::from_vec(py, cells).reshape([count, rows, cols])?,
            PyArray1::from_vec(py, rewards),
            PyArray1::from_vec(py, ended),
            PyArray1::from_vec(py, truncated),
        ))
    }

    fn cases<'py>(&self, py: Python<'py>) -> Array<'py, i64> {
        PyArray1::from_iter(py, self.episodes.iter().map(|episode| episode.case.cast_signed()))
    }
}
