//! Turns a file or a stream into plain bytes: mapped if it can be, decoded if it must be.

use std::{
    fs::File,
    io::{self, Cursor, Read, Seek},
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    thread::{self, Scope},
};

use super::{
    ByteStream,
    decode::{ZSTD_HEADER, decode, failing, is_plain, on_first_read, peek, zstd_window},
    pipe::pipe,
};
pub(crate) use super::{decode::Binary, region::Memory};
use crate::{Error, InputFormat, Result};

/// How much of an input is looked at to tell its format. A smaller file is simply read.
pub(crate) const HEAD: usize = 256 << 10;

/// The largest window of zstd's usual levels. A decoder with a larger one waits for the schedule's budget.
pub(crate) const USUAL_WINDOW: usize = 8 << 20;

const UTF8_BOM: &[u8] = b"\xef\xbb\xbf";

/// What is known of an input before it is opened.
#[derive(Clone, Copy)]
pub(crate) struct Expected {
    pub by_extension: Option<InputFormat>,
    pub binary: Option<Binary>,
    pub may_map: bool,
}

pub(crate) struct Opened<'a> {
    /// All of the bytes, or the first few if there is a `rest`.
    pub bytes: Memory<'a>,
    pub rest: Option<ByteStream<'a>>,
    /// Counts the compressed bytes consumed so far. It is `None` if the input needs no decoding.
    pub stored: Option<Arc<AtomicU64>>,
    pub by_extension: Option<InputFormat>,
    /// The file, if it needs no decoding and is not all in memory.
    pub file: Option<File>,
    /// The memory that decoding takes, where it is known in advance.
    pub window: usize,
    /// Whether reading the head ended in an error, which `rest` then gives.
    has_failed: bool,
}

impl<'a> Opened<'a> {
    pub(crate) fn path(path: &Path, expected: Expected) -> Result<Opened<'a>> {
        Opened::file(File::open(path).map_err(Error::read)?, expected)
    }

    /// Opens a FIFO or a device on another thread, since even opening one may block.
    pub(crate) fn special(path: PathBuf, expected: Expected) -> Result<Opened<'a>> {
        let open = || File::open(path).map_or_else(failing, |file| Box::new(file));
        Opened::piped(open, expected, |pump| thread::Builder::new().spawn(pump).map(drop))
    }

    pub(crate) fn stdin(expected: Expected) -> Result<Opened<'a>> {
        match stdin_as_file().filter(|file| file.metadata().is_ok_and(|file| file.is_file())) {
            Some(file) => Opened::file(file, expected),
            None => Opened::piped(
                || Box::new(io::stdin()),
                expected,
                |pump| thread::Builder::new().spawn(pump).map(drop),
            ),
        }
    }

    /// A borrowed stream must not outlive the run, so `scope` waits for any read that is under way.
    pub(crate) fn reader<'r: 'a>(
        reader: ByteStream<'r>,
        expected: Expected,
        scope: &'a Scope<'a, '_>,
    ) -> Result<Opened<'a>> {
        Opened::piped(
            || reader,
            expected,
            |pump| thread::Builder::new().spawn_scoped(scope, pump).map(drop),
        )
    }

    pub(crate) fn memory(bytes: &'a [u8], expected: Expected) -> Opened<'a> {
        match is_plain(bytes) {
            true => Opened::whole(Memory::Borrowed(bytes), None),
            false => Opened::stream(Box::new(bytes), expected),
        }
    }

    pub(crate) fn whole(bytes: Memory<'a>, by_extension: Option<InputFormat>) -> Opened<'a> {
        Opened {
            bytes,
            rest: None,
            stored: None,
            by_extension,
            file: None,
            window: 0,
            has_failed: false,
        }
    }

    fn file(mut file: File, expected: Expected) -> Result<Opened<'a>> {
        // On Windows a device, such as `NUL`, has no metadata.
        let len = file.metadata().map_or(0, |metadata| metadata.len());
        if len < HEAD as u64 {
            let mut bytes = Vec::with_capacity(len as usize + 1);
            (&mut file).take(HEAD as u64).read_to_end(&mut bytes).map_err(Error::read)?;
            return Ok(match bytes.len() < HEAD && is_plain(&bytes) {
                true => Opened::whole(Memory::Owned(bytes), expected.by_extension),
                false => Opened::stream(Box::new(Cursor::new(bytes).chain(file)), expected),
            });
        }
        let is_at_start = file.stream_position().is_ok_and(|at| at == 0);
        if let Some(map) = (expected.may_map && is_at_start)
            .then(|| Memory::map(&file))
            .flatten()
            .filter(|map| is_plain(map))
        {
            return Ok(Opened { file: Some(file), ..Opened::whole(map, expected.by_extension) });
        }
        let (start, stream) = peek(Box::new(file.try_clone().map_err(Error::read)?), 4);
        Ok(Opened {
            file: Some(file).filter(|_| is_at_start && is_plain(&start)),
            ..Opened::stream(stream, expected)
        })
    }

    pub(crate) fn stream(stream: ByteStream<'a>, expected: Expected) -> Opened<'a> {
        let stored = Arc::<AtomicU64>::default();
        let (start, stream) = peek(stream, ZSTD_HEADER);
        let (window, stream) = (zstd_window(&start), Box::new(Counted(stream, stored.clone())));
        let decoded = move || decode(stream, expected.binary);
        let rest = if window <= USUAL_WINDOW { decoded() } else { on_first_read(decoded) };
        Opened {
            window,
            rest: Some(rest),
            stored: Some(stored),
            ..Opened::whole(Memory::Owned(Vec::new()), expected.by_extension)
        }
    }

    fn piped<'s>(
        open: impl FnOnce() -> ByteStream<'s> + Send + 's,
        expected: Expected,
        spawn: impl FnOnce(Box<dyn FnOnce() + Send + 's>) -> io::Result<()>,
    ) -> Result<Opened<'a>> {
        let stored = Arc::<AtomicU64>::default();
        let counter = stored.clone();
        let (pipe, pump) =
            pipe(move || decode(Box::new(Counted(open(), counter)), expected.binary));
        spawn(Box::new(pump)).map_err(Error::read)?;
        Ok(Opened {
            rest: Some(Box::new(pipe)),
            stored: Some(stored),
            ..Opened::whole(Memory::Owned(Vec::new()), expected.by_extension)
        })
    }

    /// Reads the first `len` bytes of a stream. Returns false if a pipe has only given some so far.
    pub(crate) fn read_head(&mut self, len: usize) -> bool {
        let (Memory::Owned(bytes), Some(rest), false) =
            (&mut self.bytes, &mut self.rest, self.has_failed)
        else {
            return true;
        };
        match rest.take(len.saturating_sub(bytes.len()) as u64).read_to_end(bytes) {
            Ok(_) if bytes.len() < len => self.rest = None,
            Ok(_) => {}
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => return false,
            Err(error) => (self.rest, self.has_failed) = (Some(failing(error)), true),
        }
        true
    }

    /// Waits for more of a stream: for whatever comes first, and later for as much again. Returns false at its end.
    pub(crate) fn read_more(&mut self) -> bool {
        let (Memory::Owned(bytes), Some(rest), false) =
            (&mut self.bytes, &mut self.rest, self.has_failed)
        else {
            return false;
        };
        let known = bytes.len();
        let mut step = vec![0; 64 << 10];
        while bytes.len() == known || (4 * HEAD..2 * known).contains(&bytes.len()) {
            match rest.read(&mut step) {
                Ok(0) => break,
                Ok(read) => bytes.extend(&step[..read]),
                Err(error)
                    if matches!(
                        error.kind(),
                        io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted
                    ) => {}
                Err(error) => {
                    (self.rest, self.has_failed) = (Some(failing(error)), true);
                    break;
                }
            }
        }
        bytes.len() > known
    }

    pub(crate) fn bom(&self) -> usize {
        if self.bytes.starts_with(UTF8_BOM) { UTF8_BOM.len() } else { 0 }
    }

    pub(crate) fn head(&self) -> &[u8] {
        &self.bytes[self.bom()..self.bytes.len().min(HEAD)]
    }

    /// What went wrong in reading the head, if anything did.
    pub(crate) fn early_error(&mut self) -> Option<Error> {
        self.rest.as_mut().filter(|_| self.has_failed)?.read(&mut [0]).err().map(Error::read)
    }

    pub(crate) fn stored_so_far(&self) -> u64 {
        self.stored.as_ref().map_or(self.bytes.len() as u64, |bytes| bytes.load(Ordering::Relaxed))
    }
}

/// Standard input without its buffer, so that `< file` is mapped like any file.
fn stdin_as_file() -> Option<File> {
    #[cfg(unix)]
    return std::os::fd::AsFd::as_fd(&io::stdin()).try_clone_to_owned().ok().map(File::from);
    #[cfg(not(unix))]
    None
}

struct Counted<'a>(ByteStream<'a>, Arc<AtomicU64>);

impl Read for Counted<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.0.read(buffer)?;
        self.1.fetch_add(read as u64, Ordering::Relaxed);
        Ok(read)
    }
}
