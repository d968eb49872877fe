//! Cuts an input into pieces, at places that its format can cope with.

use std::{
    io::{self, Read},
    ops::Range,
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, Ordering},
    },
};

use memchr::{memchr, memrchr};

use super::open::{HEAD, Memory, Opened};
use crate::{
    Error, Result,
    input::{
        Options,
        formats::{Cut, count_lines},
    },
    pipeline::{driver::lock, source::Ticket},
};

/// A stream's longest line. The widest row, with the longest numbers for cells, is half of it.
const MAX_LINE: usize = 64 << 20;
/// The most of a stream that is kept in memory for a format that can't be read in order.
const MAX_REORDERED: usize = 256 << 20;

pub(crate) struct Pieces<'a> {
    cut: Cut,
    size: usize,
    bytes: Bytes<'a>,
}

enum Bytes<'a> {
    /// Each worker finds its own piece, so nothing is done in order, not even a page fault.
    Memory {
        memory: Memory<'a>,
        range: Range<usize>,
        window: usize,
    },
    Stream(Mutex<Stream<'a>>),
}

struct Stream<'a> {
    reader: Box<dyn Read + Send + 'a>,
    /// Read, but past the last cut.
    ahead: Vec<u8>,
    offset: usize,
    stored: Option<Arc<AtomicU64>>,
}

impl<'a> Pieces<'a> {
    /// Cuts up the input from byte `start`.
    pub(crate) fn new(
        opened: Opened<'a>,
        start: usize,
        cut: Cut,
        options: &Options,
    ) -> Result<Pieces<'a>> {
        let Opened { bytes, rest, stored, .. } = opened;
        let memory = match (rest.and_then(|rest| rest.into_inner().ok()), &cut) {
            (None, _) => bytes,
            (Some(rest), Cut::Reordered { .. }) => {
                let mut all = bytes.to_vec();
                rest.take(MAX_REORDERED as u64).read_to_end(&mut all).map_err(Error::read)?;
                if all.len() > MAX_REORDERED {
                    let cure = "name a plain file, or save the array in C order";
                    return Err(Error::input(format_args!(
                        "an array in Fortran order is limited to 256 MiB unless it is mapped; {cure}"
                    )));
                }
                Memory::Owned(all)
            }
            (Some(reader), _) => {
                let stream = Stream { reader, ahead: bytes[start..].to_vec(), offset: 0, stored };
                let size = piece_size(&bytes[start..], &cut, options);
                return Ok(Pieces { cut, size, bytes: Bytes::Stream(Mutex::new(stream)) });
            }
        };
        let range = start..memory.len();
        Ok(Pieces::in_memory(memory, range, cut, options))
    }

    pub(crate) fn in_memory(
        memory: Memory<'a>,
        range: Range<usize>,
        cut: Cut,
        options: &Options,
    ) -> Pieces<'a> {
        let size = piece_size(&memory[range.clone()], &cut, options);
        Pieces { cut, size, bytes: Bytes::Memory { memory, range, window: options.window } }
    }

    /// In order: settles which piece a ticket stands for, and whether it is the last.
    pub(crate) fn claim(&self, ticket: &mut Ticket) {
        match &self.bytes {
            Bytes::Memory { range, .. } => {
                let start = ticket.number as usize * self.size;
                ticket.range = start..range.len().min(start + self.size);
                ticket.last = ticket.range.end == range.len();
                ticket.stored = ticket.range.len() as u64;
            }
            Bytes::Stream(stream) => lock(stream).read(&self.cut, self.size, ticket),
        }
    }

    /// In parallel: makes the piece ready for [`Pieces::get`].
    pub(crate) fn load(&self, ticket: &mut Ticket) {
        let Bytes::Memory { memory, range, window } = &self.bytes else { return };
        #[cfg(unix)]
        if let Memory::Mapped(map) = memory {
            release_behind(map, range.start, &ticket.range, window * self.size);
        }
        #[cfg(not(unix))]
        let _ = window;
        let (bytes, Range { start, end }) = (&memory[range.clone()], ticket.range.clone());
        // A piece is the lines that begin in its range.
        let line_start = |from: usize, before: usize| match from {
            0 => Some(0),
            _ => memchr(b'\n', &bytes[from - 1..before.min(bytes.len())]).map(|n| from + n),
        };
        match &self.cut {
            Cut::Lines => {
                let start = line_start(start, end).filter(|&start| start < end);
                let end = || line_start(end, usize::MAX).unwrap_or(bytes.len());
                ticket.range = start.map_or(0..0, |start| start..end());
            }
            Cut::LinesIfShort => {
                let cut = |at| line_start(at, at + self.size - 1).unwrap_or(at);
                ticket.range = cut(start)..cut(end);
            }
            Cut::Every(_) => {}
            Cut::Reordered { gather, .. } => {
                if let Err(error) = gather(bytes, start..end, &mut ticket.buffer) {
                    (ticket.range, ticket.error) = (0..0, Some(error));
                }
            }
        }
    }

    /// The lines before an offset of an input that is in memory.
    pub(crate) fn lines_before(&self, offset: usize) -> u64 {
        if let Bytes::Memory { memory, .. } = &self.bytes {
            count_lines(&memory[..offset])
        } else {
            0
        }
    }

    pub(crate) fn get<'t>(&'t self, ticket: &'t Ticket) -> &'t [u8] {
        match (&self.bytes, &self.cut) {
            (Bytes::Stream(_), _) | (_, Cut::Reordered { .. }) => {
                &ticket.buffer[..ticket.range.len()]
            }
            (Bytes::Memory { memory, range, .. }, _) => {
                &memory[range.start..][ticket.range.clone()]
            }
        }
    }
}

/// A band repeats work on a few rows of the one before, so wide rows get larger pieces.
fn piece_size(bytes: &[u8], cut: &Cut, options: &Options) -> usize {
    let head = &bytes[..bytes.len().min(HEAD)];
    let size = |row: usize| (128 * row).clamp(options.chunk_size, 4 * options.chunk_size);
    match cut {
        Cut::Lines | Cut::LinesIfShort => size(head.len() / (1 + count_lines(head) as usize)),
        Cut::Every(unit) | Cut::Reordered { unit, .. } => size(*unit).next_multiple_of(*unit),
    }
}

/// Unmaps the pages that are too far behind `piece` to be in use, so that resident memory doesn't
/// grow with the file. It goes in large steps, as each one interrupts every other thread.
#[cfg(unix)]
fn release_behind(map: &memmap2::Mmap, origin: usize, piece: &Range<usize>, lag: usize) {
    let step = lag.next_multiple_of(8 << 20);
    let steps_behind = |at: usize| (origin + at).saturating_sub(lag) / step;
    let (from, to) = (steps_behind(piece.start) * step, steps_behind(piece.end) * step);
    if from < to {
        // SAFETY: the map is a shared, read-only view of a file, so a page that is touched again
        // comes back as it was. Failure only leaves the pages in place.
        let _ = unsafe {
            map.unchecked_advise_range(memmap2::UncheckedAdvice::DontNeed, from, to - from)
        };
    }
}

impl Stream<'_> {
    fn read(&mut self, cut: &Cut, size: usize, ticket: &mut Ticket) {
        let (mut filled, mut searched) = (0, 0);
        let end = loop {
            let wanted = searched + size;
            let outcome = self.fill(&mut ticket.buffer, &mut filled, wanted);
            let last_line =
                || memrchr(b'\n', &ticket.buffer[searched..filled]).map(|n| searched + n + 1);
            let end = match cut {
                Cut::Lines => last_line(),
                Cut::LinesIfShort => last_line().or(Some(filled)),
                Cut::Every(unit) | Cut::Reordered { unit, .. } => Some(filled - filled % unit),
            };
            ticket.last = filled < wanted;
            match (outcome, end) {
                (Err(error), _) => ticket.error = Some(Error::read(error)),
                _ if ticket.last => break filled,
                (_, Some(end)) => break end,
                _ if filled > MAX_LINE => {
                    ticket.error = Some(Error::input("a line is over 64 MiB long"))
                }
                _ => {
                    searched = filled;
                    continue;
                }
            }
            ticket.last = true;
            break end.unwrap_or(0);
        };
        self.ahead.splice(..0, ticket.buffer[end..filled].iter().copied());
        ticket.range = self.offset..self.offset + end;
        self.offset += end;
        ticket.stored = self.stored.as_ref().map_or(0, |stored| stored.swap(0, Ordering::Relaxed));
    }

    /// Reads until `buffer` holds `wanted` bytes or the stream ends.
    fn fill(&mut self, buffer: &mut Vec<u8>, filled: &mut usize, wanted: usize) -> io::Result<()> {
        buffer.resize(wanted.max(buffer.len()), 0);
        let ready = self.ahead.len().min(wanted - *filled);
        buffer[*filled..][..ready].copy_from_slice(self.ahead.drain(..ready).as_slice());
        *filled += ready;
        while *filled < wanted {
            match self.reader.read(&mut buffer[*filled..wanted]) {
                Ok(0) => break,
                Ok(read) => *filled += read,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}
