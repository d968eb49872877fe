//! Input that is all in memory, and the release of mapped pages once they are read.

use std::{
    fs::File,
    ops::{Deref, Range},
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use memmap2::Mmap;

use crate::memory::has_headroom;

/// Pages are released in large steps, because each release interrupts every other thread (a TLB shootdown).
const STEP: usize = 16 << 20;

pub(crate) enum Memory<'a> {
    Borrowed(&'a [u8]),
    Owned(Vec<u8>),
    Mapped(Mmap),
}

impl Deref for Memory<'_> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Memory::Borrowed(bytes) => bytes,
            Memory::Owned(bytes) => bytes,
            Memory::Mapped(map) => map,
        }
    }
}

impl Memory<'_> {
    /// Maps a file, unless that would leave the run no address space.
    pub(super) fn map(file: &File) -> Option<Memory<'static>> {
        // SAFETY: the map is only read, as plain bytes. If another process changes the file
        // meanwhile the answers are void, and if it cuts the file short this one gets SIGBUS.
        // That is documented beside the option that turns mapping off.
        let map = unsafe { Mmap::map(file) }.ok()?;
        if map.len() > 4 * STEP && !has_headroom(384 << 20) {
            return None;
        }
        // Any advice may be refused. This widens read-ahead, and spares the system from noting
        // each page as recently used.
        #[cfg(unix)]
        let _ = map.advise(memmap2::Advice::Sequential);
        // Without this, a file that is not cached yet is read in small pages. That is slower than
        // `read`, and every later run pays to map them one by one.
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        Some(Memory::Mapped(map))
    }

    /// Unmaps pages, so that resident memory doesn't grow with the file.
    fn release(&self, _range: Range<usize>) {
        #[cfg(unix)]
        if let (Memory::Mapped(map), false) = (self, _range.is_empty()) {
            // SAFETY: the map is a shared, read-only view of a file, so a page that is touched again
            // comes back as it was. Failure only leaves the pages in place.
            let _ = unsafe {
                map.unchecked_advise_range(
                    memmap2::UncheckedAdvice::DontNeed,
                    _range.start,
                    _range.len(),
                )
            };
        }
    }
}

/// The part of some memory that a reader goes through. Offsets count from its start.
pub(super) struct Region<'a> {
    pub memory: Memory<'a>,
    pub range: Range<usize>,
    /// The offset up to which the bytes have been parsed, and the one up to which their pages are released.
    pub used: AtomicUsize,
    released: AtomicUsize,
}

impl<'a> Region<'a> {
    pub(super) fn new(memory: Memory<'a>, range: Range<usize>) -> Region<'a> {
        Region { released: (range.start / STEP * STEP).into(), memory, range, used: 0.into() }
    }

    pub(super) fn bytes(&self) -> &[u8] {
        &self.memory[self.range.clone()]
    }

    /// Releases at most one step. A thread that released all that is used would hold up its own piece,
    /// and so all later ones, and the threads would end up taking turns.
    pub(super) fn release_used(&self) {
        let end = self.step(self.used.load(Relaxed));
        let next = |start| (start < end).then_some(start + STEP);
        if let Ok(start) = self.released.fetch_update(Relaxed, Relaxed, next) {
            // A fault maps the pages around it too, which may bring back some of the last step.
            self.memory.release(start.saturating_sub(STEP)..start + STEP);
        }
    }

    /// Returns a function for a pass over all the bytes. It takes each offset reached, and releases the pages
    /// behind it.
    pub(super) fn sweep(&self) -> impl FnMut(usize) {
        let (mut released, is_large) = (0, self.range.len() > 4 * STEP);
        move |offset| {
            let end = if offset == self.range.len() { self.range.end } else { self.step(offset) };
            if is_large && end > released {
                self.memory.release(std::mem::replace(&mut released, end)..end);
            }
        }
    }

    /// Rounds an offset down to a multiple of `STEP`, counting from the start of the memory.
    fn step(&self, offset: usize) -> usize {
        (self.range.start + offset) / STEP * STEP
    }
}
