//! Runs the tasks of a [`Schedule`] on the run's pool.
//!
//! A worker stays until the run ends, and sleeps while there is no task. One that leaves a task waiting
//! wakes another, or else starts two more. So threads start as a tree, only as far as there is work,
//! and only as many as the input repays.
//!
//! The calling thread does no tasks. It watches the clock, so that progress is reported and a
//! request to stop is heard even while every worker is deep in one board.
//!
//! # The caller's code and rayon
//!
//! A rayon thread that waits, as in a `join`, runs other jobs of its pool meanwhile. If one of those is a
//! worker, that worker stays until the run ends, and the run can't end while the `join` beneath it waits.
//! So the workers of a job that calls the caller's closures each move to a plain thread, where the caller's
//! rayon uses its own pool. Other jobs only meet the caller's code in a commit, as a writer or an event
//! handler, and a worker that is picked up during one declines to start.

use std::{
    panic,
    sync::{
        Arc, Condvar, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    },
    thread,
    time::Instant,
};

use rayon::Scope;

use super::schedule::{Done, Schedule, Shared, Slot, Task};
use crate::{
    chunk::{
        Chunk,
        source::{AnySource, Piece, threads_worth_starting},
    },
    memory::Footprint,
    pool::{Pool, TICK, Times},
    sync::{into_inner, lock},
};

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
    /// The results that accompany a chunk from `work` to `commit`.
    type Results: Footprint + Default + Send + Sync;
    /// A worker's working memory.
    type Scratch: Default + Send;
    /// What is kept of a worker's scratch when the run ends.
    type Kept: Send;

    /// Called by each worker at the end, so that all share the work of freeing memory.
    fn keep(&self, scratch: Self::Scratch) -> Self::Kept;

    /// In parallel. Returns 0 when it is done, or else how many boards must be measured before it
    /// is called again.
    fn work(
        &self,
        chunk: &mut Chunk,
        results: &mut Self::Results,
        scratch: &mut Self::Scratch,
    ) -> usize;

    /// Measures one slow board. Boards of one chunk run in parallel. It may give up once `stop` is set.
    fn measure(
        &self,
        slot: &Slot<Self::Results>,
        board: usize,
        scratch: &mut Self::Scratch,
        stop: &AtomicBool,
    );

    /// Delivers a chunk's results. Chunks come in the order of the input.
    fn commit(
        &self,
        chunk: &mut Chunk,
        results: &mut Self::Results,
        scratch: &mut Self::Scratch,
    ) -> Flow;

    /// Called every tenth of a second, with the progress of the chunks that are still being measured.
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
    /// Whether the job or the input runs closures of the caller's.
    pub calls_back: bool,
    /// Whether the job does so little with each byte that the input's size limits its threads.
    pub limits_threads: bool,
}

impl Resources<'_> {
    /// The memory for the chunks under way. Each thread can have a large piece and another waiting, until
    /// there are so many threads that the speed of memory limits them anyway.
    fn budget(self) -> usize {
        let threads = self.pool.threads();
        (32 + (8 * threads).min(512).max(2 * threads)) * self.chunk_size
    }
}

/// Takes a source to its end, or until a stage says [`Flow::Last`]. Returns what each worker has kept.
pub(super) fn drive<S: Stages>(
    stages: &S,
    source: AnySource<'_>,
    cases_before: u64,
    resources: Resources<'_>,
) -> Vec<S::Kept> {
    let driver = Driver {
        stages,
        pool: resources.pool,
        schedule: Mutex::new(Schedule::new(source, cases_before, resources.budget())),
        calls_back: resources.calls_back,
        limits_threads: resources.limits_threads,
        is_committing: AtomicBool::new(false),
        queued: AtomicUsize::new(0),
        stop: AtomicBool::new(false),
        has_stopped: Condvar::new(),
        largest_spare: 8 * resources.chunk_size.max(1 << 20),
        kept: Mutex::default(),
    };
    let stopped = driver.pool.scope(|scope| {
        // A thread may still be ending the chores of an earlier pass.
        while driver.call_for_help(1, scope) == 0 {
            thread::yield_now();
        }
        driver.watch();
        Instant::now()
    });
    drop(driver.schedule);
    resources.pool.allow(usize::MAX);
    resources.pool.charge(Times::serial(stopped.elapsed()));
    into_inner(driver.kept)
}

struct Driver<'d, 'a, S: Stages> {
    stages: &'d S,
    pool: &'d Pool,
    schedule: Mutex<Schedule<'a, S::Results>>,
    calls_back: bool,
    limits_threads: bool,
    is_committing: AtomicBool,
    /// How many workers wait for the schedule's lock.
    queued: AtomicUsize,
    /// Only set under the schedule's lock, so that no thread falls asleep after it.
    stop: AtomicBool,
    has_stopped: Condvar,
    /// Buffers that have grown past this are not used again.
    largest_spare: usize,
    kept: Mutex<Vec<S::Kept>>,
}

/// What a worker does next.
enum Step<'g, 'a, R> {
    /// A task, and a spent piece to free first, since that is too slow to do under the lock.
    Run(Task<'a, R>, Option<Box<dyn Piece + 'a>>),
    DoChore,
    /// A quick claim gave no piece, but there are other tasks.
    LookAgain,
    /// The schedule stays locked until the worker counts as asleep.
    Sleep(MutexGuard<'g, Schedule<'a, R>>),
    Leave,
}

impl<'a, S: Stages> Driver<'_, 'a, S> {
    fn watch(&self) {
        let _guard = StopOnExit(self);
        loop {
            let is_running = |_: &mut _| !self.is_stopped();
            let waited =
                self.has_stopped.wait_timeout_while(lock(&self.schedule), TICK, is_running);
            let (schedule, _) = waited.unwrap_or_else(PoisonError::into_inner);
            let mut ahead = Ahead::default();
            for Shared { slot, boards, taken } in schedule.shared.values().map(|shared| &**shared) {
                let share =
                    |all: u64| all * taken.load(Relaxed).saturating_sub(1) as u64 / *boards as u64;
                ahead.boards += share(slot.chunk.boards_read);
                ahead.bytes += share(slot.chunk.bytes);
            }
            drop(schedule);
            if self.is_stopped() || self.stages.tick(ahead) == Flow::Last {
                return;
            }
        }
    }

    /// Wakes a worker, or else starts up to `most` and returns how many.
    fn call_for_help<'s>(&'s self, most: usize, scope: &Scope<'s>) -> usize {
        let more = self.pool.call_for_help(most);
        (0..more).for_each(|_| scope.spawn(|scope| self.start_worker(scope)));
        more
    }

    fn start_worker<'s>(&'s self, scope: &Scope<'s>) {
        if self.calls_back {
            let ended = thread::scope(|plain| {
                Some(thread::Builder::new().spawn_scoped(plain, || self.work(scope)).ok()?.join())
            });
            match ended {
                Some(ended) => ended.unwrap_or_else(|panic| panic::resume_unwind(panic)),
                // The system has no more threads to give.
                None => self.work(scope),
            }
        } else if !self.is_committing.load(Relaxed) {
            self.work(scope);
        }
        self.pool.release();
    }

    fn work<'s>(&'s self, scope: &Scope<'s>) {
        let guard = StopOnExit(self);
        let (mut scratch, mut times, mut done) = (S::Scratch::default(), Times::default(), None);
        loop {
            let (step, needs_help) = times.add(true, || self.next_step(done.take()));
            if needs_help {
                self.call_for_help(2, scope);
            }
            match step {
                Step::Run(task, spent) => {
                    done = Some(times.add(task.is_serial(), || {
                        drop(spent);
                        self.run(task, &mut scratch)
                    }));
                }
                Step::DoChore => _ = self.pool.do_chore(),
                Step::LookAgain => {}
                Step::Sleep(schedule) => self.pool.sleep(schedule),
                Step::Leave => break,
            }
        }
        drop(guard);
        self.pool.charge(times);
        let kept = self.stages.keep(scratch);
        lock(&self.kept).push(kept);
        while let Some(spare) = { lock(&self.schedule).take_spares() } {
            drop(spare);
        }
    }

    /// Hands in the last task and takes the next, under the schedule's lock. Also tells whether a task is
    /// left that no thread is on its way to.
    fn next_step(&self, done: Option<Done<'a, S::Results>>) -> (Step<'_, 'a, S::Results>, bool) {
        self.queued.fetch_add(1, Relaxed);
        let mut schedule = lock(&self.schedule);
        self.queued.fetch_sub(1, Relaxed);

        let follow_up = done.and_then(|done| schedule.finish(done));
        // What follows from a task is mostly an ordered step, which others may be waiting for. So that
        // comes before a chore, and a chore before new work.
        let takes_chore = follow_up.is_none() && self.pool.has_chore();
        let task = if takes_chore || self.is_stopped() {
            None
        } else {
            follow_up.or_else(|| schedule.take())
        };

        if self.limits_threads {
            self.pool.allow(threads_worth_starting(schedule.known_bytes));
        }
        let has_more = schedule.has_task();
        // A thread that waits for the lock will see what is left. Calling yet another would only lengthen
        // the queue.
        let needs_help = has_more && self.queued.load(Relaxed) == 0;
        let step = match task {
            Some(task) => {
                let spent =
                    schedule.spent.pop_if(|_| matches!(task, Task::Parse(_) | Task::Work(_)));
                Step::Run(task, spent)
            }
            None if self.is_stopped() || schedule.is_finished() => return (Step::Leave, false),
            None if takes_chore => Step::DoChore,
            None if has_more => Step::LookAgain,
            None => Step::Sleep(schedule),
        };
        (step, needs_help)
    }

    fn run(&self, task: Task<'a, S::Results>, scratch: &mut S::Scratch) -> Done<'a, S::Results> {
        match task {
            Task::Claim(origin, source, _) => Done::Claimed(origin, source.claim()),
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
                Done::Confirmed(parsed, held)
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
            Task::Commit(mut slots) => {
                self.is_committing.store(true, Relaxed);
                for slot in slots.iter_mut().take_while(|_| !self.is_stopped()) {
                    if self.stages.commit(&mut slot.chunk, &mut slot.results, scratch) == Flow::Last
                    {
                        self.stop();
                    }
                    if slot.chunk.footprint() + slot.results.footprint() > self.largest_spare {
                        (*slot.chunk, *slot.results) = Default::default();
                    }
                }
                self.is_committing.store(false, Relaxed);
                Done::Committed(slots)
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
                lock(&self.schedule).shared.remove(&shared.slot.turn);
            }
            self.stages.measure(&shared.slot, board, scratch, &self.stop);
        }
        Arc::into_inner(shared).map(|shared| shared.slot)
    }

    fn is_stopped(&self) -> bool {
        self.stop.load(Relaxed)
    }

    fn stop(&self) {
        if self.is_stopped() {
            return;
        }
        let schedule = lock(&self.schedule);
        self.stop.store(true, Relaxed);
        drop(schedule);
        self.has_stopped.notify_all();
        self.pool.wake_all();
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
