//! Adds up how long the threads of a run spend in serial steps and in parallel ones, for `bench`.

use std::{
    ops::AddAssign,
    time::{Duration, Instant},
};

use super::Pool;
use crate::sync::lock;

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Times {
    /// Time in steps that only one thread can be in at a time.
    pub serial: Duration,
    pub parallel: Duration,
    /// The part of `serial` in which a step did parallel work, or waited for it.
    pub(super) lent: Duration,
}

impl Times {
    pub(crate) fn serial(time: Duration) -> Times {
        Times { serial: time, ..Times::default() }
    }

    /// Runs a step, and adds its time to the serial or to the parallel one.
    #[inline]
    pub(crate) fn add<T>(&mut self, is_serial: bool, step: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = step();
        *if is_serial { &mut self.serial } else { &mut self.parallel } += start.elapsed();
        result
    }
}

impl AddAssign for Times {
    fn add_assign(&mut self, more: Times) {
        self.serial += more.serial;
        self.parallel += more.parallel;
        self.lent += more.lent;
    }
}

impl Pool {
    /// Runs and times a step that no other thread can share, outside the pipeline.
    pub(crate) fn serially<T>(&self, step: impl FnOnce() -> T) -> T {
        let mut times = Times::default();
        let result = times.add(true, step);
        self.charge(times);
        result
    }

    pub(crate) fn charge(&self, times: Times) {
        *lock(&self.0.times) += times;
    }

    pub(crate) fn times(&self) -> (Duration, Duration) {
        let Times { serial, parallel, lent } = *lock(&self.0.times);
        (serial.saturating_sub(lent), parallel)
    }
}
