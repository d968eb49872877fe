//! What the budget of memory counts, and what the system has to spare.

use std::sync::Mutex;

use crate::sync::lock;

/// A value whose memory counts against the pipeline's budget.
pub(crate) trait Footprint {
    /// About how many bytes it has allocated.
    fn footprint(&self) -> usize;
}

impl Footprint for () {
    fn footprint(&self) -> usize {
        0
    }
}

pub(crate) fn allocated<T>(items: &Vec<T>) -> usize {
    items.capacity() * size_of::<T>()
}

/// Whether the system would grant so many more bytes. A failed allocation aborts, so what takes
/// much asks first.
pub(crate) fn has_headroom(bytes: usize) -> bool {
    std::hint::black_box(&mut Vec::<u8>::new()).try_reserve_exact(bytes).is_ok()
}

/// Buffers that no piece is using. They are kept, as a new one costs a page fault every 4 KiB.
#[derive(Debug, Default)]
pub(crate) struct SpareBuffers(Mutex<Vec<Vec<u8>>>);

impl SpareBuffers {
    pub(crate) fn take(&self) -> Vec<u8> {
        lock(&self.0).pop().unwrap_or_default()
    }

    pub(crate) fn put_back(&self, buffer: Vec<u8>) {
        lock(&self.0).push(buffer);
    }

    /// Frees the buffers one at a time, so that several threads can share that.
    pub(crate) fn free(&self) {
        while let Some(buffer) = { lock(&self.0).pop() } {
            drop(buffer);
        }
    }
}
