//! Moves numbered jobs through a line of stages, some in order and the others in parallel.
//!
//! A job lives in one of a fixed set of slots, which bounds memory and keeps buffers warm. A worker
//! carries its job as far as it can. If the job comes to an ordered stage before its turn, the
//! worker parks it and starts another; whoever is free when the turn comes picks it up. So no
//! worker waits while there is a free slot, and the lock is taken once per stage, never per board.

use std::{
    sync::{Condvar, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

/// Whether there are jobs after this one. Those that were already started are dropped if not.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Flow {
    More,
    Last,
}

impl Flow {
    pub(crate) fn last_if(last: bool) -> Flow {
        if last { Flow::Last } else { Flow::More }
    }
}

type Step<'a, T> = dyn FnMut(u64, &mut T) -> Flow + Send + 'a;

pub(crate) enum Stage<'a, T> {
    Ordered(Mutex<&'a mut Step<'a, T>>),
    Parallel(&'a (dyn Fn(&mut T) + Sync)),
}

impl<'a, T> Stage<'a, T> {
    /// A stage that takes one job at a time, in order, with its number.
    pub(crate) fn ordered(step: &'a mut Step<'a, T>) -> Stage<'a, T> {
        Stage::Ordered(Mutex::new(step))
    }
}

/// Time spent in stages, summed over threads.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Effort {
    pub ordered: Duration,
    pub parallel: Duration,
}

/// Locks a mutex. A panic elsewhere is on its way to the caller, and needs no second one.
pub(crate) fn lock<T: ?Sized>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs jobs 0, 1, 2… until a stage says [`Flow::Last`]. The first and last stages are ordered.
pub(crate) fn drive<T: Send>(
    pool: Option<&rayon::ThreadPool>,
    slots: &mut [T],
    stages: &[Stage<'_, T>],
) -> Effort {
    let state = State {
        free: slots.iter_mut().rev().collect(),
        parked: Vec::new(),
        turns: vec![0; stages.len()],
        started: 0,
        end: u64::MAX,
        idle: 0,
        effort: Effort::default(),
    };
    let driver = Driver { stages, state: Mutex::new(state), changed: Condvar::new() };
    match pool {
        Some(pool) => drop(pool.broadcast(|_| driver.work())),
        None => driver.work(),
    }
    lock(&driver.state).effort
}

struct Job<'s, T> {
    number: u64,
    stage: usize,
    slot: &'s mut T,
}

struct State<'s, T> {
    free: Vec<&'s mut T>,
    parked: Vec<Job<'s, T>>,
    /// The next job for each ordered stage.
    turns: Vec<u64>,
    started: u64,
    /// No job from this number on is wanted.
    end: u64,
    idle: usize,
    effort: Effort,
}

struct Driver<'d, 'a, 's, T> {
    stages: &'d [Stage<'a, T>],
    state: Mutex<State<'s, T>>,
    changed: Condvar,
}

impl<'s, T> Driver<'_, '_, 's, T> {
    fn work(&self) {
        let _guard = StopOnExit(self);
        let mut state = lock(&self.state);
        while state.turns[self.stages.len() - 1] < state.end {
            let Some(mut job) = self.take(&mut state) else {
                state.idle += 1;
                state = self.changed.wait(state).unwrap_or_else(PoisonError::into_inner);
                state.idle -= 1;
                continue;
            };
            if state.idle > 0 && (self.next_parked(&state).is_some() || state.can_start()) {
                self.changed.notify_one();
            }
            drop(state);

            let start = Instant::now();
            let flow = match &self.stages[job.stage] {
                Stage::Ordered(step) => Some(lock(step)(job.number, job.slot)),
                Stage::Parallel(step) => {
                    step(job.slot);
                    None
                }
            };
            let time = start.elapsed();

            state = lock(&self.state);
            if let Some(flow) = flow {
                state.effort.ordered += time;
                state.turns[job.stage] += 1;
                if flow == Flow::Last {
                    state.end = state.end.min(job.number + 1);
                }
            } else {
                state.effort.parallel += time;
            }
            job.stage += 1;
            if job.stage == self.stages.len() {
                state.free.push(job.slot);
            } else {
                state.parked.push(job);
            }
        }
    }

    fn take(&self, state: &mut State<'s, T>) -> Option<Job<'s, T>> {
        if let Some(position) = self.next_parked(state) {
            return Some(state.parked.remove(position));
        }
        let slot = if state.can_start() { state.free.pop()? } else { return None };
        state.started += 1;
        Some(Job { number: state.started - 1, stage: 0, slot })
    }

    /// The latest to be parked that can go on, which is most likely still in this worker's cache.
    fn next_parked(&self, state: &State<'s, T>) -> Option<usize> {
        state.parked.iter().rposition(|job| {
            let any_order = matches!(self.stages[job.stage], Stage::Parallel(_));
            job.number < state.end && (any_order || state.turns[job.stage] == job.number)
        })
    }
}

impl<T> State<'_, T> {
    fn can_start(&self) -> bool {
        self.turns[0] == self.started && self.started < self.end && !self.free.is_empty()
    }
}

/// Releases the other workers when one leaves, be it at the end or by a panic.
struct StopOnExit<'g, 'd, 'a, 's, T>(&'g Driver<'d, 'a, 's, T>);

impl<T> Drop for StopOnExit<'_, '_, '_, '_, T> {
    fn drop(&mut self) {
        lock(&self.0.state).end = 0;
        self.0.changed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(threads: usize, stop_at: u64, work: impl Fn(&mut u64) + Sync) -> Vec<u64> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let mut seen = Vec::new();
        let mut claim = |number, slot: &mut u64| {
            *slot = number;
            Flow::last_if(number == 99)
        };
        let mut commit = |number, slot: &mut u64| {
            seen.push(*slot);
            Flow::last_if(number == stop_at)
        };
        let stages =
            [Stage::ordered(&mut claim), Stage::Parallel(&work), Stage::ordered(&mut commit)];
        drive(Some(&pool), &mut vec![0; 2 * threads], &stages);
        seen
    }

    #[test]
    fn keeps_order_when_early_jobs_are_slow() {
        let slow =
            |n: &mut u64| std::thread::sleep(Duration::from_millis(8u64.saturating_sub(*n % 25)));
        assert_eq!(run(4, u64::MAX, slow), (0..100).collect::<Vec<_>>());
    }

    #[test]
    fn commits_nothing_after_the_last_job() {
        assert_eq!(run(3, 10, |_| {}), (0..=10).collect::<Vec<_>>());
    }

    #[test]
    #[should_panic(expected = "job 7")]
    fn a_panic_releases_the_other_workers() {
        run(3, u64::MAX, |n| assert_ne!(*n, 7, "job 7"));
    }
}
