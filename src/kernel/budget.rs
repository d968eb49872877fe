//! The work that one board may take. It counts steps, never time, so a board runs out of it on every
//! machine or on none.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Why a search gave up.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Exhausted {
    /// The steps ran out. A higher effort may be enough.
    Budget,
    /// The search's state would not fit the words that hold it, at any effort.
    Width,
    Stopped,
}

pub(crate) struct Budget<'a> {
    effort: u64,
    steps: u64,
    stop: &'a AtomicBool,
}

impl<'a> Budget<'a> {
    pub(crate) fn new(effort: u64, stop: &'a AtomicBool) -> Budget<'a> {
        Budget { effort, steps: 0, stop }
    }

    /// Grants so many steps for each unit of effort.
    pub(crate) fn grant(&mut self, steps: u64) {
        self.steps = steps.saturating_mul(self.effort);
    }

    pub(crate) fn steps_left(&self) -> u64 {
        self.steps
    }

    /// Runs an attempt that may use so many `steps`, and no more than a quarter of what is left.
    /// Returns `None` if that is too little, or if a state is too wide.
    pub(crate) fn attempt<T>(
        &mut self,
        steps: u64,
        run: impl FnOnce(&mut Budget<'a>) -> Result<T, Exhausted>,
    ) -> Result<Option<T>, Exhausted> {
        let granted = steps.min(self.steps / 4);
        let mut part = Budget { steps: granted, ..*self };
        let outcome = run(&mut part);
        self.steps -= granted - part.steps;
        match outcome {
            Err(Exhausted::Budget | Exhausted::Width) => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    #[inline]
    pub(crate) fn spend(&mut self, steps: usize) -> Result<(), Exhausted> {
        self.steps = self.steps.checked_sub(steps as u64).ok_or(Exhausted::Budget)?;
        if self.stop.load(Relaxed) { Err(Exhausted::Stopped) } else { Ok(()) }
    }

    /// Checks that what is `held` is at most `most` for each unit of effort, and has a 32-bit index.
    #[inline]
    pub(crate) fn hold(&self, held: usize, most: u64) -> Result<(), Exhausted> {
        if held as u64 <= most.saturating_mul(self.effort).min(1 << 30) {
            Ok(())
        } else {
            Err(Exhausted::Budget)
        }
    }
}
