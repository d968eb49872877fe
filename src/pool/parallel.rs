//! Runs rayon's parallel iterators on a run's threads, before or after its pipeline.

use std::{
    sync::mpsc::{self, RecvTimeoutError},
    time::Instant,
};

use super::{Pool, TICK, Times};
use crate::sync::lock;

impl Pool {
    /// Runs rayon's parallel iterators on up to so many threads, from a serial step outside the pipeline.
    pub(crate) fn in_parallel<T: Send>(
        &self,
        threads: usize,
        work: impl FnOnce() -> T + Send,
    ) -> T {
        self.start_up_to(threads, lock(&self.0.state));
        let start = Instant::now();
        let result = self.0.rayon.install(work);
        let time = start.elapsed();
        self.charge(Times { parallel: time, lent: time, ..Times::default() });
        result
    }

    /// Like [`Pool::in_parallel`], while this thread calls `tick` every [`TICK`].
    pub(crate) fn in_parallel_with_ticks<T: Send>(
        &self,
        threads: usize,
        work: impl FnOnce() -> T + Send,
        tick: impl Fn(),
    ) -> T {
        self.start_up_to(threads, lock(&self.0.state));
        let (sender, receiver) = mpsc::channel();
        let result = self.scope(|scope| {
            scope.spawn(move |_| _ = sender.send(work()));
            loop {
                match receiver.recv_timeout(TICK) {
                    Err(RecvTimeoutError::Timeout) => tick(),
                    result => return result,
                }
            }
        });
        result.expect("the scope has passed on any panic")
    }
}
