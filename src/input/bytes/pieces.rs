//! Cuts an input into pieces, at places that its format can cope with.

use std::{
    io::{self, Read},
    ops::Range,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use memchr::{memchr, memrchr};

use super::{
    ByteStream,
    cut::{Cut, MAX_LINE, line_too_long},
    open::Opened,
    region::{Memory, Region},
    unmapped::Unmapped,
};
use crate::{Error, Result, memory::SpareBuffers, text::count_lines};

/// The most of a stream that is kept in memory for a format that can't be read in order.
const MAX_REORDERED: usize = 256 << 20;

pub(crate) struct Cutter<'a> {
    cut: Cut,
    offset: usize,
    spares: &'a SpareBuffers,
    supply: Supply<'a>,
}

enum Supply<'a> {
    /// Each worker finds the ends of its own piece, so not even a page fault happens in the serial step.
    Memory(Arc<Region<'a>>),
    File(Arc<Unmapped>),
    Stream(Stream<'a>),
}

struct Stream<'a> {
    reader: ByteStream<'a>,
    /// The bytes that have been read past the last cut.
    ahead: Vec<u8>,
    stored: Option<Arc<AtomicU64>>,
    is_paused: bool,
}

pub(crate) struct Bytes<'a> {
    /// The memory that holds the bytes. If it is `None`, they are in `buffer`, after `skip` bytes.
    region: Option<Arc<Region<'a>>>,
    /// The file from which the bytes are yet to be read.
    file: Option<Arc<Unmapped>>,
    buffer: Vec<u8>,
    skip: usize,
    spares: &'a SpareBuffers,
    /// The range of the bytes in the input.
    pub range: Range<usize>,
    /// How many bytes of the input, before decompression, the piece stands for.
    pub stored: u64,
    pub is_last: bool,
    /// Whether a pipe had no more for now.
    pub is_urgent: bool,
    /// The read error that followed these bytes, if any.
    pub error: Option<Error>,
}

impl<'a> Cutter<'a> {
    pub(crate) fn new(
        Opened { bytes, rest, stored, file, .. }: Opened<'a>,
        (start, end): (usize, Option<usize>),
        cut: Cut,
        spares: &'a SpareBuffers,
    ) -> Result<Cutter<'a>> {
        let in_memory = |memory: Memory<'a>| {
            let range = start..end.unwrap_or(memory.len());
            Supply::Memory(Arc::new(Region::new(memory, range)))
        };
        let supply = match (rest, &cut, file) {
            (None, ..) => in_memory(bytes),
            (Some(rest), Cut::Reordered { .. }, _) => {
                in_memory(Memory::Owned(read_reordered(bytes.to_vec(), rest)?))
            }
            (Some(_), _, Some(file)) => Supply::File(Unmapped::new(file, start)?.into()),
            (Some(reader), _, None) => Supply::Stream(Stream {
                reader,
                ahead: bytes[start..].to_vec(),
                stored,
                is_paused: false,
            }),
        };
        Ok(Cutter { cut, offset: 0, spares, supply })
    }

    /// The bytes that are yet to be taken, unless the input is a stream.
    pub(crate) fn left(&self) -> Option<usize> {
        match &self.supply {
            Supply::Memory(region) => Some(region.range.len() - self.offset),
            Supply::File(file) => Some(file.len - self.offset),
            Supply::Stream(_) => None,
        }
    }

    /// Takes the next piece, of about `size` bytes. A pipe that is still paused has none.
    pub(crate) fn next(&mut self, size: usize) -> Option<Bytes<'a>> {
        let mut piece = self.end();
        match &mut self.supply {
            Supply::Memory(region) => {
                piece.extend(size, region.range.len());
                piece.region = Some(region.clone());
            }
            Supply::File(file) => {
                piece.extend(size, file.len);
                piece.file = Some(file.clone());
            }
            Supply::Stream(stream) => {
                piece.buffer = self.spares.take();
                piece.range.end += stream.read(&self.cut, size, &mut piece);
                let was_paused = std::mem::replace(&mut stream.is_paused, piece.is_urgent);
                if was_paused && piece.is_urgent && piece.range.is_empty() {
                    return None;
                }
                piece.stored = stream.stored.as_ref().map_or(0, |stored| stored.swap(0, Relaxed));
            }
        }
        self.offset = piece.range.end;
        Some(piece)
    }

    /// Whether a piece's bytes take memory of their own.
    pub(crate) fn copies(&self) -> bool {
        !matches!(
            (&self.supply, &self.cut),
            (Supply::Memory(_), Cut::Lines | Cut::Preferring(_) | Cut::Every(_))
        )
    }

    pub(crate) fn end(&self) -> Bytes<'a> {
        Bytes {
            region: None,
            file: None,
            buffer: Vec::new(),
            skip: 0,
            spares: self.spares,
            range: self.offset..self.offset,
            stored: 0,
            is_last: true,
            is_urgent: false,
            error: None,
        }
    }

    /// Returns a function that counts the lines before the first piece, if the input is in memory.
    pub(crate) fn lines_before(&self) -> impl Fn() -> u64 + Send + Sync + use<'a> {
        let region =
            if let Supply::Memory(region) = &self.supply { Some(region.clone()) } else { None };
        move || {
            region.as_ref().map_or(0, |region| count_lines(&region.memory[..region.range.start]))
        }
    }
}

fn read_reordered(mut bytes: Vec<u8>, rest: ByteStream<'_>) -> Result<Vec<u8>> {
    let mut rest = rest.take(MAX_REORDERED as u64);
    while let Err(error) = rest.read_to_end(&mut bytes) {
        if error.kind() != io::ErrorKind::WouldBlock {
            return Err(Error::read(error));
        }
    }
    if bytes.len() > MAX_REORDERED {
        let cure = "name a plain file, or save the array in C order";
        return Err(Error::past_limit(format_args!(
            "an array in Fortran order is limited to 256 MiB unless it is mapped; {cure}"
        )));
    }
    Ok(bytes)
}

impl Bytes<'_> {
    fn extend(&mut self, size: usize, input_len: usize) {
        self.range.end = input_len.min(self.range.start + size);
        (self.stored, self.is_last) = (self.range.len() as u64, self.range.end == input_len);
    }

    /// In parallel: moves the ends to where the format can be cut.
    pub(crate) fn load(&mut self, cut: &Cut, size: usize) {
        if let Some(file) = self.file.take() {
            self.buffer = self.spares.take();
            match file.load(self.range.clone(), cut, size, &mut self.buffer) {
                Ok(loaded) => (self.range, self.skip) = loaded,
                Err(error) => (self.range, self.error) = (0..0, Some(error)),
            }
        }
        let Some(region) = self.region.clone() else { return };
        let bytes = region.bytes();
        let Range { start, end } = self.range.clone();
        // A piece is the lines that begin in its range.
        let line_start = |from: usize, before: usize| match from {
            0 => Some(0),
            _ => memchr(b'\n', &bytes[from - 1..before.min(bytes.len())]).map(|n| from + n),
        };
        match cut {
            Cut::Lines => {
                let start = line_start(start, end).filter(|&start| start < end);
                let end = || line_start(end, usize::MAX).unwrap_or(bytes.len());
                self.range = start.map_or(0..0, |start| start..end());
            }
            Cut::Preferring(find) => {
                let cut = |at: usize| {
                    if at == 0 {
                        0
                    } else {
                        find(bytes, at..bytes.len().min(at + size)).unwrap_or(at)
                    }
                };
                self.range = cut(start)..cut(end);
            }
            Cut::Every(_) => {}
            Cut::Reordered { gather, .. } => {
                (self.region, self.buffer) = (None, self.spares.take());
                if let Err(error) = gather(bytes, start..end, &mut self.buffer, &mut region.sweep())
                {
                    (self.range, self.error) = (0..0, Some(error));
                }
            }
        }
    }

    /// Lets the pages of this piece, and of all before it, be released.
    pub(crate) fn mark_used(&self) {
        if let Some(region) = &self.region {
            region.used.fetch_max(self.range.end, Relaxed);
        }
    }

    pub(crate) fn get(&self) -> &[u8] {
        match &self.region {
            Some(region) => &region.bytes()[self.range.clone()],
            None => &self.buffer[self.skip..][..self.range.len()],
        }
    }
}

impl Drop for Bytes<'_> {
    fn drop(&mut self) {
        if let Some(region) = &self.region {
            region.release_used();
        } else if (1..MAX_LINE / 4).contains(&self.buffer.capacity()) {
            self.spares.put_back(std::mem::take(&mut self.buffer));
        }
    }
}

impl Stream<'_> {
    fn read(&mut self, cut: &Cut, size: usize, piece: &mut Bytes<'_>) -> usize {
        let (mut filled, mut searched) = (0, 0);
        let end = loop {
            let wanted = searched + size;
            let outcome = self.fill(&mut piece.buffer, &mut filled, wanted);
            let bytes = &piece.buffer[..filled];
            let end = match cut {
                Cut::Lines => memrchr(b'\n', &bytes[searched..]).map(|n| searched + n + 1),
                Cut::Preferring(find) if filled == wanted => {
                    find(bytes, (filled - filled / 16).max(1)..filled).or(Some(filled))
                }
                Cut::Preferring(_) => Some(filled),
                Cut::Every(unit) | Cut::Reordered { unit, .. } => Some(filled - filled % unit),
            };
            piece.is_last = filled < wanted;
            match (outcome, end) {
                (Err(error), _) if error.kind() == io::ErrorKind::WouldBlock => {
                    (piece.is_last, piece.is_urgent) = (false, true);
                    break end.unwrap_or(0);
                }
                (Err(error), _) => piece.error = Some(Error::read(error)),
                _ if piece.is_last => break filled,
                (_, Some(end)) => break end,
                _ if filled > MAX_LINE => piece.error = Some(line_too_long()),
                _ => {
                    searched = filled;
                    continue;
                }
            }
            piece.is_last = true;
            break end.unwrap_or(0);
        };
        self.ahead.splice(..0, piece.buffer[end..filled].iter().copied());
        end
    }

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
