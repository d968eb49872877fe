//! A plain file that is not mapped. Each thread reads its own piece, by its offset.

use std::{fs::File, io, ops::Range};

use memchr::memchr;
use rawzip::{FileReader, ReaderAt};

use super::cut::{Cut, MAX_LINE, line_too_long};
use crate::{Error, Result};

/// How much is read at first to find a cut. Mostly there is one within a few bytes.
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
        let line_start = |bytes: &[u8], within: Range<usize>| {
            memchr(b'\n', &bytes[within.start - 1..within.end]).map(|n| within.start + n)
        };
        let range = match cut {
            Cut::Lines => match self.find(range.start, range.len(), line_start, buffer)? {
                Some(start) if start < range.end => {
                    let rest = (self.len - range.end <= MAX_LINE).then_some(self.len);
                    let end = self.find(range.end, MAX_LINE, line_start, buffer)?;
                    start..end.or(rest).ok_or_else(line_too_long)?
                }
                _ => 0..0,
            },
            Cut::Preferring(find) => {
                let mut cut = |at| self.find(at, size, find, buffer).map(|cut| cut.unwrap_or(at));
                cut(range.start)?..cut(range.end)?
            }
            Cut::Every(_) | Cut::Reordered { .. } => range,
        };
        self.read(range.clone(), buffer).map(|place| (range, place.start))
    }

    /// Looks for a cut in ever longer stretches from `at` on, up to `most` bytes.
    fn find(
        &self,
        at: usize,
        most: usize,
        find: impl Fn(&[u8], Range<usize>) -> Option<usize>,
        buffer: &mut Vec<u8>,
    ) -> Result<Option<usize>> {
        if at == 0 || at == self.len {
            return Ok(Some(at));
        }
        let (from, most) = (at.saturating_sub(LOOK_BACK), most.min(self.len - at));
        let mut len = FIRST_LOOK.min(most);
        loop {
            let place = self.read(from..at + len, buffer)?;
            let bytes = &buffer[place];
            match find(bytes, at - from..bytes.len()) {
                None if len < most => len = most.min(8 * len),
                found => return Ok(found.map(|cut| from + cut)),
            }
        }
    }

    /// Returns the part of `buffer` that it has filled.
    fn read(&self, range: Range<usize>, buffer: &mut Vec<u8>) -> Result<Range<usize>> {
        const PAGE: usize = 4 << 10;
        let offset = self.start + range.start as u64;
        buffer.resize(buffer.len().max(range.len() + PAGE), 0);
        // Some CPUs copy several times slower if source and target differ slightly modulo 4096 (4K aliasing).
        let skip = (offset as usize).wrapping_sub(buffer.as_ptr().addr()) % PAGE;
        let place = skip..skip + range.len();
        self.file.read_exact_at(&mut buffer[place.clone()], offset).map_err(Error::read)?;
        Ok(place)
    }
}
