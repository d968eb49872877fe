//! A plain file that is not mapped. Each thread reads its own piece, by its offset.
//!
//! A piece is one read, which includes the bytes that settle where it is cut. Small reads out of order would
//! make the system take the file for one of random access, and stop reading ahead.

use std::{fs::File, io, ops::Range};

use memchr::memchr;
use rawzip::{FileReader, ReaderAt};

use super::cut::{Cut, MAX_LINE, line_too_long};
use crate::{Error, Result};

/// How much is searched at first to find a cut. Mostly there is one within a few bytes.
const FIRST_LOOK: usize = 2 << 10;
/// How much of what comes before a place is shown to a format that looks for a cut there.
const LOOK_BACK: usize = 256;

/// The end of a file, from some byte on. Offsets count from that byte.
pub(super) struct Unmapped {
    file: FileReader,
    start: u64,
    pub len: usize,
}

impl Unmapped {
    pub(super) fn new(file: File, start: usize) -> Result<Unmapped> {
        let len = file.metadata().map_err(Error::read)?.len().saturating_sub(start as u64);
        let len = len.try_into().map_err(|_| Error::read(io::ErrorKind::FileTooLarge.into()))?;
        // This widens read-ahead. Any advice may be refused.
        #[cfg(target_os = "linux")]
        let _ = rustix::fs::fadvise(&file, 0, None, rustix::fs::Advice::Sequential);
        Ok(Unmapped { file: file.into(), start: start as u64, len })
    }

    /// Moves the ends of `range` to where the format can be cut, and reads it. Returns it, and
    /// where in `buffer` it begins. Neighbouring pieces find the same cut, as it depends only on the bytes around it.
    pub(super) fn load(
        &self,
        range: Range<usize>,
        cut: &Cut,
        size: usize,
        buffer: &mut Vec<u8>,
    ) -> Result<(Range<usize>, usize)> {
        let first = range.start.saturating_sub(LOOK_BACK);
        let mut window = Window::new(self, first..self.len.min(range.end + FIRST_LOOK), buffer)?;
        let line_start = |bytes: &[u8], within: Range<usize>| {
            memchr(b'\n', &bytes[within.start - 1..within.end]).map(|n| within.start + n)
        };
        let range = match cut {
            Cut::Lines => match window.find(range.start, range.len(), line_start)? {
                Some(start) if start < range.end => {
                    let rest = (self.len - range.end <= MAX_LINE).then_some(self.len);
                    let end = window.find(range.end, MAX_LINE, line_start)?;
                    start..end.or(rest).ok_or_else(line_too_long)?
                }
                _ => return Ok((0..0, 0)),
            },
            Cut::Preferring(find) => {
                let mut cut = |at| window.find(at, size, find).map(|cut| cut.unwrap_or(at));
                cut(range.start)?..cut(range.end)?
            }
            Cut::Every(_) | Cut::Reordered { .. } => range,
        };
        let place = window.place(range.start);
        Ok((range, place))
    }
}

/// A range of a file's bytes in a buffer, after `skip` bytes. It grows at its end.
struct Window<'a> {
    file: &'a Unmapped,
    range: Range<usize>,
    buffer: &'a mut Vec<u8>,
    skip: usize,
}

impl<'a> Window<'a> {
    fn new(file: &'a Unmapped, range: Range<usize>, buffer: &'a mut Vec<u8>) -> Result<Window<'a>> {
        const PAGE: usize = 4 << 10;
        buffer.resize(buffer.len().max(range.len() + PAGE), 0);
        // Some CPUs copy several times slower if source and target differ slightly modulo 4096 (4K aliasing).
        let skip = (file.start as usize + range.start).wrapping_sub(buffer.as_ptr().addr()) % PAGE;
        let mut window = Window { file, range: range.start..range.start, buffer, skip };
        window.extend_to(range.end).map(|()| window)
    }

    /// The place in the buffer of an offset in the file.
    fn place(&self, offset: usize) -> usize {
        self.skip + offset - self.range.start
    }

    fn extend_to(&mut self, end: usize) -> Result<()> {
        if end > self.range.end {
            let places = self.place(self.range.end)..self.place(end);
            let offset = self.file.start + self.range.end as u64;
            self.buffer.resize(self.buffer.len().max(places.end), 0);
            self.file.file.read_exact_at(&mut self.buffer[places], offset).map_err(Error::read)?;
            self.range.end = end;
        }
        Ok(())
    }

    /// Looks for a cut in ever longer stretches from `at` on, up to `most` bytes.
    fn find(
        &mut self,
        at: usize,
        most: usize,
        find: impl Fn(&[u8], Range<usize>) -> Option<usize>,
    ) -> Result<Option<usize>> {
        if at == 0 || at == self.file.len {
            return Ok(Some(at));
        }
        let (from, most) = (at.saturating_sub(LOOK_BACK), most.min(self.file.len - at));
        let mut len = FIRST_LOOK.min(most);
        loop {
            self.extend_to(at + len)?;
            let bytes = &self.buffer[self.place(from)..self.place(at + len)];
            match find(bytes, at - from..bytes.len()) {
                None if len < most => len = most.min(8 * len),
                found => return Ok(found.map(|cut| from + cut)),
            }
        }
    }
}
