//! The games behind the Gymnasium environments.

use std::collections::VecDeque;

use minebatch::{Board, Game, Generator, Input, Solver, Spec};
use numpy::{
    PyArray1, PyArray3, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2, PyReadonlyArray3,
    ndarray::{ArrayView1, ArrayView2},
};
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

fn check_size(cells: u64, count: usize) -> PyResult<()> {
    let in_all = (cells + FIXED_COSTS).saturating_mul(count as u64);
    let has_room = || {
        let bytes = (in_all as usize).saturating_mul(BYTES_PER_CELL);
        std::hint::black_box(&mut Vec::<u8>::new()).try_reserve_exact(bytes).is_ok()
    };
    Err(PyValueError::new_err(match count {
        0 => "`num_envs=` is at least 1".to_owned(),
        _ if cells > MOST_CELLS => "an environment's board has at most 16,777,216 cells".to_owned(),
        _ if in_all > MOST_CELLS_IN_ALL || !has_room() => {
            format!("{count} games of this size take too much memory; lower `num_envs=`")
        }
        _ => return Ok(()),
    }))
}

type Cell = (usize, usize);

/// Mirrors the boards in `gym.py`.
#[derive(FromPyObject)]
enum Given<'py> {
    /// A spec, its rule for the first click, and that click unless each case draws its own.
    Spec(String, String, Option<Cell>),
    /// Layouts, and the first click of each.
    Layouts(PyReadonlyArray3<'py, bool>, PyReadonlyArray2<'py, u64>),
}

enum Boards {
    /// The spec, the rule and the click are kept for making the generator of another seed.
    Generated {
        generator: Box<Generator>,
        spec: Spec,
        rule: String,
        at: Option<Cell>,
    },
    Own(Vec<(Board, Cell)>),
}

fn generator(spec: Spec, rule: &str, at: Option<Cell>, seed: u64) -> PyResult<Generator> {
    let (row, col) = at.unwrap_or_default();
    let generator =
        rule.parse().and_then(|rule| Generator::new(spec, seed).first_click(rule, row, col));
    if at.is_some() { generator } else { generator.and_then(Generator::random_start) }
        .map_err(to_python)
}

/// The cases in order. Generated ones are made many at a time, which is far quicker.
struct Cases {
    boards: Boards,
    shape: Cell,
    next: u64,
    /// The generated boards from `next` on, and how many have been taken since the last jump.
    ready: VecDeque<Board>,
    taken: u64,
}

impl Cases {
    fn jump_to(&mut self, case: u64) {
        (self.next, self.taken) = (case, 0);
        self.ready.clear();
    }

    /// Restarts a game on the next case, with its first click made. Returns that case.
    fn deal(&mut self, game: &mut Game) -> PyResult<u64> {
        let case = self.next;
        let (row, col) = match &self.boards {
            Boards::Own(boards) => {
                let (board, at) = &boards[case as usize - 1];
                self.next = case % boards.len() as u64 + 1;
                game.restart(board);
                *at
            }
            Boards::Generated { generator, .. } => {
                if self.ready.is_empty() {
                    let count = ((1 << 22) / (self.shape.0 * self.shape.1).max(256)).max(1) as u64;
                    let input = Input::random(generator, case - 1, count.min(self.taken.max(64)));
                    Solver::new()
                        .threads(1)
                        .boards(input, |_, board| self.ready.push_back(board))
                        .map_err(to_python)?;
                }
                self.ready.pop_front().iter().for_each(|board| game.restart(board));
                (self.next, self.taken) = (case + 1, self.taken + 1);
                generator.start_of(case)
            }
        };
        if game.shape() != self.shape {
            return Err(PyValueError::new_err(
                "an environment's boards have one shape, and this spec gives several",
            ));
        }
        game.click(row, col);
        Ok(case)
    }

    /// Deals the next case that its first click neither wins nor loses.
    fn start(&mut self, game: &mut Game) -> PyResult<u64> {
        let (cells, boards) = MOST_PASSED_OVER;
        let most = match &self.boards {
            Boards::Own(boards) => boards.len(),
            _ => boards.max(cells / (self.shape.0 * self.shape.1).max(64)),
        };
        for _ in 0..most {
            let case = self.deal(game)?;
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
    most_steps: usize,
    rewards: Rewards,
}

#[derive(Clone, Copy, FromPyObject)]
#[pyo3(from_item_all)]
struct Rewards {
    win: f64,
    mine: f64,
    safe: f64,
    idle: f64,
}

type Array<'py, T> = Bound<'py, PyArray1<T>>;
type Positions<'py> = Bound<'py, PyArray3<i8>>;
/// Each game's position, its reward, whether it has ended, and whether it has run out of steps.
type Step<'py> = (Positions<'py>, Array<'py, f64>, Array<'py, bool>, Array<'py, bool>);
/// The next case, and each episode's case, its steps and its clicks after the first.
type State = (u64, Vec<(u64, usize, Vec<Cell>)>);

#[pymethods]
impl Episodes {
    /// No game is started until `restart`.
    #[new]
    fn new(
        given: Given<'_>,
        count: usize,
        most_steps: Option<usize>,
        rewards: Rewards,
    ) -> PyResult<Episodes> {
        let (boards, first) = match given {
            Given::Spec(spec, rule, at) => {
                let spec: Spec = spec.parse().map_err(to_python)?;
                check_size(spec.most_cells(), count)?;
                let generator = generator(spec.clone(), &rule, at, 0)?;
                let first = generator.board(1);
                (Boards::Generated { generator: generator.into(), spec, rule, at }, first)
            }
            Given::Layouts(mines, starts) => {
                let (mines, starts) = (mines.as_array(), starts.as_array());
                let (_, rows, cols) = mines.dim();
                check_size(rows as u64 * cols as u64, count)?;
                let board = |(mines, at): (ArrayView2<'_, bool>, ArrayView1<'_, u64>)| {
                    let board = Board::from_fn(rows, cols, |row, col| mines[(row, col)])
                        .map_err(to_python)?;
                    Ok((board, (at[0] as usize, at[1] as usize)))
                };
                let boards: Vec<_> = mines
                    .outer_iter()
                    .zip(starts.outer_iter())
                    .map(board)
                    .collect::<PyResult<_>>()?;
                let first = boards
                    .first()
                    .ok_or_else(|| PyValueError::new_err("`board=` has no layouts"))?
                    .0
                    .clone();
                (Boards::Own(boards), first)
            }
        };
        let game = Game::new(&first);
        let cases =
            Cases { boards, shape: game.shape(), next: 1, ready: VecDeque::new(), taken: 0 };
        let episodes =
            (0..count).map(|_| Episode { game: game.clone(), case: 0, steps: 0 }).collect();
        Ok(Episodes {
            cases,
            episodes,
            most_steps: most_steps.unwrap_or(game.cells().len()),
            rewards,
        })
    }

    fn shape(&self) -> Cell {
        self.cases.shape
    }

    /// Has the next episodes come from this seed, from its first case on.
    fn seed(&mut self, seed: u64) -> PyResult<()> {
        if let Boards::Generated { generator: old, spec, rule, at } = &mut self.cases.boards {
            **old = generator(spec.clone(), rule, *at, seed)?;
        }
        self.jump_to(1)
    }

    fn jump_to(&mut self, case: u64) -> PyResult<()> {
        let last = if let Boards::Own(boards) = &self.cases.boards {
            boards.len() as u64
        } else {
            1 << 62
        };
        if !(1..=last).contains(&case) {
            return Err(PyValueError::new_err(format!("a case is from 1 to {last}, not {case}")));
        }
        self.cases.jump_to(case);
        Ok(())
    }

    /// Gives the next case to every game, or to those that have ended. Returns their positions.
    fn restart<'py>(&mut self, py: Python<'py>, only_ended: bool) -> PyResult<Positions<'py>> {
        let mut cells = Vec::new();
        for Episode { game, case, steps } in &mut self.episodes {
            if !only_ended || game.is_over() || *steps == self.most_steps {
                (*case, *steps) = (self.cases.start(game)?, 0);
                cells.extend_from_slice(game.cells());
            }
        }
        self.shaped(py, cells)
    }

    fn positions<'py>(&self, py: Python<'py>) -> PyResult<Positions<'py>> {
        self.shaped(
            py,
            Vec::from_iter(self.episodes.iter().map(|episode| episode.game.cells())).concat(),
        )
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
        let (count, Rewards { win, mine, safe, idle }) = (self.episodes.len(), self.rewards);
        let mut cells = Vec::with_capacity(count * rows * cols);
        let (mut rewards, mut ended) = (Vec::with_capacity(count), Vec::with_capacity(count));
        let mut truncated = Vec::with_capacity(count);
        for (Episode { game, case, steps }, &action) in self.episodes.iter_mut().zip(actions) {
            let mut reward = 0.0;
            if !game.is_over() && *steps < self.most_steps {
                let is_legal = game.click(action as usize / cols, action as usize % cols);
                // A table has no branch, which the outcomes of random play would often mispredict.
                reward = [idle, safe, mine, win][usize::from(is_legal)
                    + usize::from(game.is_over())
                    + usize::from(game.is_won())];
                *steps += 1;
            } else if restarts {
                (*case, *steps) = (self.cases.start(game)?, 0);
            }
            rewards.push(reward);
            ended.push(game.is_over());
            truncated.push(!game.is_over() && *steps == self.most_steps);
            cells.extend_from_slice(game.cells());
        }
        Ok((
            self.shaped(py, cells)?,
            PyArray1::from_vec(py, rewards),
            PyArray1::from_vec(py, ended),
            PyArray1::from_vec(py, truncated),
        ))
    }

    fn cases<'py>(&self, py: Python<'py>) -> Array<'py, i64> {
        PyArray1::from_iter(py, self.episodes.iter().map(|episode| episode.case.cast_signed()))
    }

    fn state(&self) -> State {
        let state = |Episode { game, case, steps }: &Episode| {
            (*case, *steps, game.clicks().skip(1).collect())
        };
        (self.cases.next, self.episodes.iter().map(state).collect())
    }

    /// Plays the games of a `state` again, which has come from the same boards and seed.
    fn restore(&mut self, state: State) -> PyResult<()> {
        let (next, states) = state;
        for (place, (case, steps, clicks)) in
            states.into_iter().enumerate().take(self.episodes.len())
        {
            self.jump_to(case)?;
            let episode = &mut self.episodes[place];
            self.cases.ready.extend(match &self.cases.boards {
                Boards::Generated { generator, .. } => Some(generator.board(case)),
                Boards::Own(_) => None,
            });
            (episode.case, episode.steps) = (self.cases.deal(&mut episode.game)?, steps);
            clicks.into_iter().for_each(|(row, col)| _ = episode.game.click(row, col));
        }
        self.jump_to(next)
    }
}

impl Episodes {
    fn shaped<'py>(&self, py: Python<'py>, cells: Vec<i8>) -> PyResult<Positions<'py>> {
        let (rows, cols) = self.cases.shape;
        let count = cells.len() / (rows * cols);
        PyArray1::from_vec(py, cells).reshape([count, rows, cols])
    }
}
