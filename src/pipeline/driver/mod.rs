//! Runs the tasks of a [`Schedule`] on the run's pool. A worker that finds no task gives its
//! thread back, and one that leaves a task waiting calls another.
//!
//! The calling thread does no tasks. It watches the clock, so that progress is reported and a
//! request to stop is heard even while every worker is deep in one board.

use std::{
    sync::{
        Arc, Condvar, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use rayon::Scope;

use super::schedule::{Done, Schedule, Shared, Slot, Task};
use crate::{
    chunk::{
        Chunk,
        source::{AnySource, Piece},
    },
    memory::Footprint,
    pool::{Pool, Seat, Times},
    sync::{into_inner, lock},
};

const TICK: Duration = Duration::from_millis(100);

/// Whether the run goes on.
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

/// What is done with each chunk once it is numbered.
pub(super) trait Stages: Sync {
    /// Goes with a chunk from work to commit.
    type Results: Footprint + Default + Send + Sync;
    /// Stays with a worker.
    type Scratch: Default + Send;

    /// In parallel. Returns 0 when it is done, or else how many boards must be measured before it
    /// is called again.
    fn work(
        &self,
        chunk: &mut Chunk,
        results: &mut Self::Results,
        scratch: &mut Self::Scratch,
    ) -> usize;

    /// In parallel, even within a chunk. It may give up once `stop` is set.
    fn measure(
        &self,
        slot: &Slot<Self::Results>,
        board: usize,
        scratch: &mut Self::Scratch,
        stop: &AtomicBool,
    );

    /// In order.
    fn commit(
        &self,
        chunk: &mut Chunk,
        results: &mut Self::Results,
        scratch: &mut Self::Scratch,
    ) -> Flow;

    /// Every so often, with how far the chunks that are being measured have got.
    fn tick(&self, ahead: Ahead) -> Flow;
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Ahead {
    pub boards: u64,
    pub bytes: u64,
}

#[derive(Clone, Copy)]
pub(super) struct Resources<'p> {
    pub pool: &'p Pool,
    /// About how many bytes of results a chunk has.
    pub chunk_size: usize,
}

/// Takes a source to its end, or until a stage says [`Flow::Last`]. Returns the workers' scratches.
pub(super) fn drive<S: Stages>(
    stages: &S,
    source: AnySource<'_>,
    cases_before: u64,
    Resources { pool, chunk_size }: Resources<'_>,
) -> Vec<S::Scratch> {
    let state = State {
        schedule: Schedule::new(source, cases_before, (32 + 2 * pool.threads()) * chunk_size),
        is_help_coming: true,
        scratches: Vec::new(),
    };
    let driver = Driver {
        stages,
        pool,
        state: Mutex::new(state),
        stop: AtomicBool::new(false),
        has_stopped: Condvar::new(),
        largest_spare: 8 * chunk_size.max(1 << 20),
    };
    pool.scope(|scope| {
        let seat = pool.seat();
        scope.spawn(|scope| driver.work(scope, seat));
        driver.watch();
    });
    into_inner(driver.state).scratches
}

struct State<'a, S: Stages> {
    schedule: Schedule<'a, S::Results>,
    /// Workers are called one at a time, so that no more threads start than there are tasks.
    is_help_coming: bool,
    /// Those that no worker has at present.
    scratches: Vec<S::Scratch>,
}

struct Driver<'d, 'a, S: Stages> {
    stages: &'d S,
    pool: &'d Pool,
    state: Mutex<State<'a, S>>,
    /// Only set under the lock, so that the watching thread can't miss it.
    stop: AtomicBool,
    has_stopped: Condvar,
    /// Buffers that have grown past this are not used again.
    largest_spare: usize,
}

impl<'a, S: Stages> Driver<'_, 'a, S> {
    fn watch(&self) {
        let _guard = StopOnExit(self);
        loop {
            let waited = self
                .has_stopped
                .wait_timeout_while(lock(&self.state), TICK, |_| !self.is_stopped());
            let (state, _) = waited.unwrap_or_else(PoisonError::into_inner);
            let mut ahead = Ahead::default();
            for Shared { slot, boards, taken } in
                state.schedule.shared.values().map(|shared| &**shared)
            {
                let share =
                    |all: u64| all * taken.load(Relaxed).saturating_sub(1) as u64 / *boards as u64;
                ahead.boards += share(slot.chunk.boards_read);
                ahead.bytes += share(slot.chunk.bytes);
            }
            drop(state);
            if self.is_stopped() || self.stages.tick(ahead) == Flow::Last {
                return;
            }
        }
    }

    /// Does tasks until there is none. Time on the lock counts as serial.
    fn work<'s>(&'s self, scope: &Scope<'s>, seat: Option<Seat>) {
        let guard = StopOnExit(self);
        let mut times = Times::default();
        let kept = lock(&self.state).scratches.pop();
        // A thread's first allocation is slow, so the lock is not held for it.
        let mut scratch = kept.unwrap_or_default();
        let mut clock = Clock(Instant::now());
        let (mut state, mut next) = (lock(&self.state), None);
        let mut spent = Vec::new();
        state.is_help_coming = false;
        while !self.is_stopped() {
            // What follows from a task is mostly an ordered step, which others may be waiting for.
            if next.is_none() && self.pool.has_chore() {
                self.unlock_and_call_help(state, scope);
                times.serial += clock.lap();
                self.pool.do_chore();
                clock.lap();
                state = lock(&self.state);
                continue;
            }
            let Some(task) = next.take().or_else(|| state.schedule.take()) else { break };
            times.serial += clock.lap();
            self.unlock_and_call_help(state, scope);

            let is_ordered = matches!(task, Task::Confirm(_) | Task::Commit(_));
            let done = self.run(task, &mut scratch, &mut spent);
            let time = clock.lap();
            state = lock(&self.state);
            let is_serial =
                is_ordered || matches!(done, Done::Claimed(..)) && state.schedule.is_claim_serial();
            if is_serial {
                times.serial += time;
            } else {
                times.parallel += time;
            }
            next = state.schedule.finish(done);
        }
        state.scratches.push(scratch);
        // The seat is freed under the lock, so that whoever makes the next task finds it.
        drop(seat);
        if !state.schedule.is_finished() {
            std::mem::forget(guard);
        }
        drop(state);
        clock.lap();
        drop(spent);
        times.parallel += clock.lap();
        self.pool.charge(times);
    }

    /// Calls one more worker if there is a task left, which then does the same.
    fn unlock_and_call_help<'s>(
        &'s self,
        mut state: MutexGuard<'_, State<'a, S>>,
        scope: &Scope<'s>,
    ) {
        if state.is_help_coming || !self.pool.has_seat() || !state.schedule.has_task() {
            return;
        }
        state.is_help_coming = true;
        drop(state);
        match self.pool.seat() {
            Some(seat) => scope.spawn(|scope| self.work(scope, Some(seat))),
            None => lock(&self.state).is_help_coming = false,
        }
    }

    /// Freeing a piece takes time, and a file's last one unmaps it. So pieces that are confirmed wait
    /// in `spent` for a task that holds up no other thread.
    fn run(
        &self,
        task: Task<'a, S::Results>,
        scratch: &mut S::Scratch,
        spent: &mut Vec<Box<dyn Piece + 'a>>,
    ) -> Done<'a, S::Results> {
        if matches!(task, Task::Parse(_) | Task::Work(_) | Task::Measure(_)) {
            spent.clear();
        }
        match task {
            Task::Claim(origin, source) => Done::Claimed(origin, source.claim()),
            Task::Parse(mut parsed) => {
                parsed.chunk.reset();
                parsed.piece.parse(&mut parsed.chunk);
                Done::Parsed(parsed)
            }
            Task::Confirm(mut parsed) => {
                if parsed.has_begun {
                    parsed.chunk.reset();
                    parsed.piece.go_on(&mut parsed.chunk);
                } else {
                    parsed.piece.confirm(&mut parsed.chunk);
                }
                let held = parsed.chunk.footprint();
                if std::mem::take(&mut parsed.chunk.is_full) && parsed.chunk.notes.failure.is_none()
                {
                    return Done::Filled(parsed, held);
                }
                spent.push(parsed.piece);
                Done::Confirmed(parsed.origin, parsed.chunk, held)
            }
            Task::Work(mut slot) => {
                match self.stages.work(&mut slot.chunk, &mut slot.results, scratch) {
                    0 => {
                        let held = slot.chunk.footprint() + slot.results.footprint();
                        Done::Worked(slot, held)
                    }
                    boards => Done::Paused(slot, boards),
                }
            }
            Task::Measure(shared) => Done::Measured(self.measure(shared, scratch)),
            Task::Commit(mut slot) => {
                if self.stages.commit(&mut slot.chunk, &mut slot.results, scratch) == Flow::Last {
                    self.stop();
                }
                if slot.chunk.footprint() + slot.results.footprint() > self.largest_spare {
                    (*slot.chunk, *slot.results) = Default::default();
                }
                Done::Committed(slot)
            }
        }
    }

    /// Measures boards while there are any. The thread that finishes last gets the slot, so none
    /// waits for another's slow board.
    fn measure(
        &self,
        shared: Arc<Shared<S::Results>>,
        scratch: &mut S::Scratch,
    ) -> Option<Slot<S::Results>> {
        while !self.is_stopped()
            && let board = shared.taken.fetch_add(1, Relaxed)
            && board < shared.boards
        {
            if board + 1 == shared.boards {
                lock(&self.state).schedule.shared.remove(&shared.slot.turn);
            }
            self.stages.measure(&shared.slot, board, scratch, &self.stop);
        }
        Arc::into_inner(shared).map(|shared| shared.slot)
    }

    fn is_stopped(&self) -> bool {
        self.stop.load(Relaxed)
    }

    fn stop(&self) {
        let _state = lock(&self.state);
        if !self.stop.swap(true, Relaxed) {
            self.has_stopped.notify_all();
        }
    }
}

struct Clock(Instant);

impl Clock {
    /// The time since the last call.
    fn lap(&mut self) -> Duration {
        let last = std::mem::replace(&mut self.0, Instant::now());
        self.0 - last
    }
}

/// Stops the other threads when one leaves at the end of the run, or by a panic.
struct StopOnExit<'g, 'd, 'a, S: Stages>(&'g Driver<'d, 'a, S>);

impl<S: Stages> Drop for StopOnExit<'_, '_, '_, S> {
    fn drop(&mut self) {
        self.0.stop();
    }
}

#[cfg(test)]
mod tests;
