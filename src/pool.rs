//! The threads of one run. Reading, solving, encoding and compressing all share them.
//!
//! A thread starts only when there is work that no other is free for, so a small input costs one
//! thread on any machine.
//!
//! A writer hands its heavy work to the pool as *chores*. The pipeline's workers can hold every
//! thread for the whole run, so a chore can't wait in rayon's own queue. It waits in one that those
//! workers look at between their tasks.

use std::{
    collections::VecDeque,
    ops::AddAssign,
    panic::{self, AssertUnwindSafe},
    sync::{
        Arc, Mutex,
        atomic::{AtomicUsize, Ordering::Relaxed},
        mpsc::{self, Receiver},
    },
    thread,
    time::{Duration, Instant},
};

use rayon::{Scope, ThreadBuilder, ThreadPool, ThreadPoolBuilder};

use crate::{Error, Result, sync::lock};

/// Time spent, summed over threads.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Times {
    /// In steps that only one thread can be in.
    pub serial: Duration,
    pub parallel: Duration,
    /// The part of `serial` in which a step did parallel work, or waited for it.
    lent: Duration,
}

impl Times {
    pub(crate) fn serial(time: Duration) -> Times {
        Times { serial: time, ..Times::default() }
    }
}

impl AddAssign for Times {
    fn add_assign(&mut self, more: Times) {
        self.serial += more.serial;
        self.parallel += more.parallel;
        self.lent += more.lent;
    }
}

#[derive(Clone)]
pub(crate) struct Pool(Arc<Shared>);

struct Shared {
    rayon: ThreadPool,
    unstarted: Mutex<Vec<ThreadBuilder>>,
    /// The number of [`Seat`]s.
    seated: AtomicUsize,
    chores: Mutex<VecDeque<Box<dyn FnOnce() + Send>>>,
    /// The length of `chores`, to be read without the lock.
    queued: AtomicUsize,
    times: Mutex<Times>,
}

/// The right to keep one thread busy.
pub(crate) struct Seat(Pool);

impl Drop for Seat {
    fn drop(&mut self) {
        self.0.0.seated.fetch_sub(1, Relaxed);
    }
}

impl Pool {
    pub(crate) fn new(threads: usize) -> Result<Pool> {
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
            unstarted: unstarted.into(),
            seated: 0.into(),
            chores: Mutex::default(),
            queued: 0.into(),
            times: Mutex::default(),
        })))
    }

    pub(crate) fn threads(&self) -> usize {
        self.0.rayon.current_num_threads()
    }

    /// Takes a thread that is free, if there is one.
    pub(crate) fn seat(&self) -> Option<Seat> {
        let one_more = |seated| (seated < self.threads()).then_some(seated + 1);
        let before = self.0.seated.fetch_update(Relaxed, Relaxed, one_more).ok()?;
        self.start_up_to(before + 1);
        Some(Seat(self.clone()))
    }

    pub(crate) fn has_seat(&self) -> bool {
        self.0.seated.load(Relaxed) < self.threads()
    }

    fn start_up_to(&self, threads: usize) {
        let mut unstarted = lock(&self.0.unstarted);
        let keep = self.threads().saturating_sub(threads).min(unstarted.len());
        let more = unstarted.split_off(keep);
        drop(unstarted);
        // If the system has no more threads to give, the run does without.
        more.into_iter().for_each(|thread| _ = start(thread));
    }

    /// Runs `body` on this thread, and returns once all that it spawned has ended.
    pub(crate) fn scope<'s>(&self, body: impl FnOnce(&Scope<'s>)) {
        self.0.rayon.in_place_scope(body);
    }

    /// Runs a step that no other thread can share, outside the pipeline.
    pub(crate) fn serially<T: Send>(&self, step: impl FnOnce() -> T + Send) -> T {
        let _seat = self.seat();
        let start = Instant::now();
        let result = self.0.rayon.install(step);
        self.charge(Times::serial(start.elapsed()));
        result
    }

    /// Runs rayon's parallel iterators on up to so many threads, from within a serial step.
    pub(crate) fn in_parallel<T: Send>(
        &self,
        threads: usize,
        work: impl FnOnce() -> T + Send,
    ) -> T {
        self.start_up_to(threads);
        let start = Instant::now();
        let result = self.0.rayon.install(work);
        let time = start.elapsed();
        self.charge(Times { parallel: time, lent: time, ..Times::default() });
        result
    }

    /// Does the oldest chore, and tells whether there was one.
    pub(crate) fn do_chore(&self) -> bool {
        let Some(chore) = lock(&self.0.chores).pop_front() else { return false };
        self.0.queued.fetch_sub(1, Relaxed);
        let start = Instant::now();
        chore();
        self.charge(Times { parallel: start.elapsed(), ..Times::default() });
        true
    }

    #[inline]
    pub(crate) fn has_chore(&self) -> bool {
        self.0.queued.load(Relaxed) > 0
    }

    fn add_chore(&self, chore: Box<dyn FnOnce() + Send>) {
        self.0.queued.fetch_add(1, Relaxed);
        lock(&self.0.chores).push_back(chore);
        if let Some(seat) = self.seat() {
            self.0.rayon.spawn(move || while seat.0.do_chore() {});
        }
    }

    pub(crate) fn charge(&self, times: Times) {
        *lock(&self.0.times) += times;
    }

    /// The serial and the parallel time so far.
    pub(crate) fn times(&self) -> (Duration, Duration) {
        let Times { serial, parallel, lent } = *lock(&self.0.times);
        (serial.saturating_sub(lent), parallel)
    }
}

fn start(thread: ThreadBuilder) -> std::io::Result<()> {
    thread::Builder::new().spawn(|| thread.run()).map(drop)
}

/// Chores whose results are wanted in the order in which they were added.
pub(crate) struct Chores<T> {
    pool: Pool,
    results: VecDeque<Receiver<thread::Result<T>>>,
}

impl<T: Send + 'static> Chores<T> {
    pub(crate) fn new(pool: &Pool) -> Chores<T> {
        Chores { pool: pool.clone(), results: VecDeque::new() }
    }

    pub(crate) fn push(&mut self, chore: impl FnOnce() -> T + Send + 'static) {
        let (sender, receiver) = mpsc::sync_channel(1);
        self.results.push_back(receiver);
        let run = move || _ = sender.send(panic::catch_unwind(AssertUnwindSafe(chore)));
        self.pool.add_chore(Box::new(run));
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.results.is_empty()
    }

    /// Whether every thread could have one, with another to spare.
    pub(crate) fn is_full(&self) -> bool {
        self.results.len() > self.pool.threads()
    }

    /// The oldest result. While that isn't there, this thread does chores too.
    pub(crate) fn pop(&mut self) -> Option<T> {
        let oldest = self.results.pop_front()?;
        let start = Instant::now();
        let result = loop {
            match oldest.try_recv() {
                Ok(result) => break result,
                Err(_) if self.pool.do_chore() => {}
                Err(_) => break oldest.recv().expect("a chore answers even if it panics"),
            }
        };
        self.pool.charge(Times { lent: start.elapsed(), ..Times::default() });
        Some(result.unwrap_or_else(|panic| panic::resume_unwind(panic)))
    }
}

#[cfg(test)]
mod tests {
    use std::{collections::HashSet, sync::Barrier};

    use super::*;

    #[test]
    fn chores_use_every_thread_and_no_other() {
        let pool = Pool::new(3).unwrap();
        let all = Arc::new(Barrier::new(3));
        let results = pool.serially(|| {
            let mut chores = Chores::new(&pool);
            for n in 0..30 {
                let all = all.clone();
                chores.push(move || (all.wait(), n, thread::current().id()));
            }
            Vec::from_iter(std::iter::from_fn(|| chores.pop()))
        });
        assert!(results.iter().map(|result| result.1).eq(0..30));
        assert_eq!(HashSet::<_>::from_iter(results.iter().map(|result| result.2)).len(), 3);
    }

    #[test]
    #[should_panic = "in a chore"]
    fn a_panic_reaches_whoever_waits() {
        let mut chores = Chores::<()>::new(&Pool::new(2).unwrap());
        chores.push(|| panic!("in a chore"));
        chores.pop();
    }
}
