//! Heavy work that an ordered step hands to the other threads, such as compressing a block.
//!
//! The pipeline's workers hold their threads for the whole run, so a *chore* can't wait in rayon's own
//! queue. It waits in the pool's, which those workers look at between their tasks.

use std::{
    collections::VecDeque,
    panic::{self, AssertUnwindSafe},
    sync::{
        atomic::Ordering::Relaxed,
        mpsc::{self, Receiver},
    },
    thread,
    time::Instant,
};

use super::{Pool, Times};
use crate::sync::lock;

/// A chore on fewer bytes than this is not worth waking a thread for.
const FEW_BYTES: usize = 64 << 10;

impl Pool {
    #[inline]
    pub(crate) fn has_chore(&self) -> bool {
        self.0.has_chore.load(Relaxed)
    }

    /// Does the oldest chore, and tells whether there was one.
    pub(crate) fn do_chore(&self) -> bool {
        let chore = self.update(&mut lock(&self.0.state), |state| state.chores.pop_front());
        let Some(chore) = chore else { return false };
        let start = Instant::now();
        chore();
        self.charge(Times { parallel: start.elapsed(), ..Times::default() });
        true
    }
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

    /// Adds a chore that works on about so many `bytes`.
    pub(crate) fn push(&mut self, bytes: usize, chore: impl FnOnce() -> T + Send + 'static) {
        let (sender, receiver) = mpsc::sync_channel(1);
        self.results.push_back(receiver);
        let run = Box::new(move || _ = sender.send(panic::catch_unwind(AssertUnwindSafe(chore))));
        let pool = self.pool.clone();
        pool.update(&mut lock(&pool.0.state), |state| state.chores.push_back(run));
        if bytes >= FEW_BYTES && pool.threads() > 1 && pool.call_for_help(1) == 1 {
            self.pool.0.rayon.spawn(move || {
                while pool.do_chore() {}
                pool.release();
            });
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.results.is_empty()
    }

    /// The oldest result, if it is ready. It is waited for if more than `spare` chores are under way
    /// besides one for each thread, which bounds their memory.
    pub(crate) fn pop_if_due(&mut self, spare: usize) -> Option<T> {
        if self.results.len() > self.pool.threads() + spare {
            return self.pop();
        }
        let result = self.results.front()?.try_recv().ok()?;
        self.results.pop_front();
        Some(result.unwrap_or_else(|panic| panic::resume_unwind(panic)))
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
    use std::{
        collections::HashSet,
        sync::{Arc, Barrier},
    };

    use super::*;

    #[test]
    fn chores_use_every_thread_and_no_other() {
        let pool = Pool::new(3).unwrap();
        let all = Arc::new(Barrier::new(3));
        assert_eq!(pool.call_for_help(1), 1);
        let results = pool.in_parallel(1, || {
            let mut chores = Chores::new(&pool);
            for n in 0..30 {
                let all = all.clone();
                chores.push(FEW_BYTES, move || (all.wait(), n, thread::current().id()));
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
        chores.push(FEW_BYTES, || panic!("in a chore"));
        chores.pop();
    }
}
