//! The threads of one run. Reading, solving, encoding and compressing all share them.
//!
//! A thread starts only when there is work that no other is free for, so a small input costs one
//! thread on any machine. A worker that has nothing to do sleeps here until it is woken. It doesn't go
//! back to rayon, whose idle threads spin, and would each search the queues of all the others.

mod chores;
mod parallel;
mod times;

use std::{
    collections::VecDeque,
    sync::{
        Arc, Condvar, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    },
    thread,
    time::{Duration, Instant},
};

use rayon::{Scope, ThreadBuilder, ThreadPool, ThreadPoolBuilder};

pub(crate) use self::{chores::Chores, times::Times};
use crate::{Error, Result, sync::lock};

/// How often the calling thread reports progress, and so how soon a request to stop is heard.
pub(crate) const TICK: Duration = Duration::from_millis(100);

#[derive(Clone)]
pub(crate) struct Pool(Arc<Shared>);

struct Shared {
    rayon: ThreadPool,
    state: Mutex<State>,
    wakeup: Condvar,
    /// The most threads that may be taken into use.
    allowed: AtomicUsize,
    /// Whether any thread is asleep or unused, and whether any chore waits. Workers ask both after every
    /// task, so these copies spare them the lock.
    has_spare_thread: AtomicBool,
    has_chore: AtomicBool,
    times: Mutex<Times>,
}

#[derive(Default)]
struct State {
    unstarted: Vec<ThreadBuilder>,
    /// The threads that have a job from rayon, asleep or not.
    in_use: usize,
    /// The sleeping threads that have not been called yet, and the calls that none has answered yet.
    asleep: usize,
    calls: usize,
    chores: VecDeque<Box<dyn FnOnce() + Send>>,
}

impl Pool {
    pub(crate) fn new(threads: usize) -> Result<Pool> {
        let began = Instant::now();
        let failed =
            |error: &dyn std::fmt::Display| Error::usage(format!("can't start a thread: {error}"));
        // rayon would start all of its threads at once, so they are collected instead.
        let mut unstarted = Vec::new();
        let builder = ThreadPoolBuilder::new().num_threads(threads).spawn_handler(|thread| {
            unstarted.push(thread);
            Ok(())
        });
        let rayon = builder.build().map_err(|error| failed(&error))?;
        unstarted.pop().map_or(Ok(()), start).map_err(|error| failed(&error))?;
        Ok(Pool(Arc::new(Shared {
            rayon,
            state: Mutex::new(State { unstarted, ..State::default() }),
            wakeup: Condvar::new(),
            allowed: threads.into(),
            has_spare_thread: true.into(),
            has_chore: false.into(),
            times: Times::serial(began.elapsed()).into(),
        })))
    }

    pub(crate) fn threads(&self) -> usize {
        self.0.rayon.current_num_threads()
    }

    /// Limits the threads that are taken into use from now on.
    pub(crate) fn allow(&self, threads: usize) {
        let threads = threads.min(self.threads());
        if threads != self.0.allowed.load(Relaxed) {
            self.update(&mut lock(&self.0.state), |_| self.0.allowed.store(threads, Relaxed));
        }
    }

    fn unused(&self, state: &State) -> usize {
        self.0.allowed.load(Relaxed).saturating_sub(state.in_use)
    }

    /// Changes the state under its lock, and updates the atomic copies to match.
    fn update<T>(&self, state: &mut State, change: impl FnOnce(&mut State) -> T) -> T {
        let result = change(state);
        self.0.has_spare_thread.store(state.asleep > 0 || self.unused(state) > 0, Relaxed);
        self.0.has_chore.store(!state.chores.is_empty(), Relaxed);
        result
    }

    /// Wakes a sleeping thread. If none is asleep, takes up to `most` more threads into use, and returns
    /// how many. The caller must give rayon a job for each, which ends with [`Pool::release`].
    pub(crate) fn call_for_help(&self, most: usize) -> usize {
        if !self.0.has_spare_thread.load(Relaxed) {
            return 0;
        }
        let mut state = lock(&self.0.state);
        if state.asleep > 0 {
            self.update(&mut state, |state| {
                (state.asleep, state.calls) = (state.asleep - 1, state.calls + 1)
            });
            drop(state);
            self.0.wakeup.notify_one();
            return 0;
        }
        let more = most.min(self.unused(&state));
        self.update(&mut state, |state| state.in_use += more);
        self.start_up_to(state.in_use, state);
        more
    }

    pub(crate) fn release(&self) {
        self.update(&mut lock(&self.0.state), |state| state.in_use -= 1);
    }

    /// Sleeps until there is a call for help, unless a chore waits. `guard` is the lock under which the
    /// caller found nothing to do. It is held until this thread counts as asleep, so no call is missed.
    pub(crate) fn sleep<T>(&self, guard: MutexGuard<'_, T>) {
        let mut state = lock(&self.0.state);
        if !state.chores.is_empty() {
            return;
        }
        self.update(&mut state, |state| state.asleep += 1);
        drop(guard);
        let woken = self.0.wakeup.wait_while(state, |state| state.calls == 0);
        woken.unwrap_or_else(PoisonError::into_inner).calls -= 1;
    }

    pub(crate) fn wake_all(&self) {
        self.update(&mut lock(&self.0.state), |state| {
            state.calls += std::mem::take(&mut state.asleep)
        });
        self.0.wakeup.notify_all();
    }

    fn start_up_to(&self, threads: usize, mut state: MutexGuard<'_, State>) {
        let keep = self.threads().saturating_sub(threads).min(state.unstarted.len());
        let more = state.unstarted.split_off(keep);
        drop(state);
        // If the system has no more threads to give, the run does without.
        more.into_iter().for_each(|thread| _ = start(thread));
    }

    /// Runs `body` on this thread, and returns once all that it spawned has ended.
    pub(crate) fn scope<'s, T>(&self, body: impl FnOnce(&Scope<'s>) -> T) -> T {
        self.0.rayon.in_place_scope(body)
    }
}

fn start(thread: ThreadBuilder) -> std::io::Result<()> {
    thread::Builder::new().spawn(|| thread.run()).map(drop)
}
