//! A pattern that a fast path learns from one record and tries on the next.

/// Learning takes time, and so does a failed try. So each pattern that is soon lost doubles the
/// wait before another is learned, and input that keeps changing pays next to nothing.
#[derive(Debug)]
pub(crate) struct Learned<T> {
    pattern: Option<T>,
    uses: u32,
    /// How many more offers of a pattern to ignore, and how many after the next failure (a back-off).
    wait: u32,
    last_wait: u32,
}

/// After so many uses, a pattern has saved more time than learning it took.
const ENOUGH_USES: u32 = 16;
const LONGEST_WAIT: u32 = 1024;

impl<T> Default for Learned<T> {
    fn default() -> Learned<T> {
        Learned { pattern: None, uses: 0, wait: 0, last_wait: 0 }
    }
}

impl<T> Learned<T> {
    #[inline(always)]
    pub(crate) fn try_with<R>(&mut self, apply: impl FnOnce(&T) -> Option<R>) -> Option<R> {
        let result = apply(self.pattern.as_ref()?);
        match result {
            Some(_) => self.uses = self.uses.saturating_add(1),
            None => self.forget(),
        }
        result
    }

    #[inline]
    pub(crate) fn offer(&mut self, learn: impl FnOnce() -> Option<T>) {
        if self.wait > 0 {
            self.wait -= 1;
        } else if self.pattern.is_none() {
            self.pattern = learn();
            if self.pattern.is_none() {
                self.forget();
            }
        }
    }

    fn forget(&mut self) {
        let wait =
            if self.uses >= ENOUGH_USES { 0 } else { LONGEST_WAIT.min(2 * self.last_wait + 1) };
        *self = Learned { pattern: None, uses: 0, wait, last_wait: wait };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How often a pattern is learned and how often it serves, over records of these kinds.
    fn lessons_and_uses(kinds: impl Iterator<Item = usize>) -> (usize, usize) {
        let (mut learned, mut lessons, mut uses) = (Learned::default(), 0, 0);
        for kind in kinds {
            match learned.try_with(|&known| (known == kind).then_some(())) {
                Some(()) => uses += 1,
                None => learned.offer(|| {
                    lessons += 1;
                    Some(kind)
                }),
            }
        }
        (lessons, uses)
    }

    #[test]
    fn only_a_pattern_that_pays_is_learned_again_at_once() {
        assert_eq!(lessons_and_uses((0..10_000).map(|n| n / 100)), (100, 9900));
        let (lessons, _) = lessons_and_uses(0..10_000);
        assert!(lessons < 20, "{lessons}");
    }
}
