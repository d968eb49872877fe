//! Bytes that can be read at any offset: a file, memory, or a pipe that was spooled.
//!
//! A container is read rather than mapped, so that memory doesn't grow with the file.

use std::{
    fs::{File, Metadata},
    io::{self, Read, Write},
    ops::Range,
    path::PathBuf,
    sync::Arc,
    time::SystemTime,
};

use rawzip::{FileReader, ReaderAt};

use super::{Container, Located, failure};
use crate::{
    Error, Result,
    chunk::source::{AnySource, Claim, Source},
    input::{
        Options,
        bytes::open::{Memory, Opened},
        survey::Sample,
    },
};

/// A file or bytes that several threads can read at once, as each read states its own offset.
#[derive(Clone)]
pub(super) struct Storage {
    bytes: Arc<dyn ReaderAt + Send + Sync>,
    len: u64,
    pub place: Place,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    File(Version),
    Memory,
    /// The caller's memory, which may only be read while the sources are alive.
    Borrowed,
}

/// A file's length, and when it was last written.
type Version = (u64, Option<SystemTime>);

fn version_of(metadata: &Metadata) -> Version {
    (metadata.len(), metadata.modified().ok())
}

/// A file that is opened for each read.
struct Reopened(PathBuf, Version);

impl ReaderAt for Reopened {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let file = File::open(&self.0)?;
        if version_of(&file.metadata()?) != self.1 {
            return Err(io::Error::other(format!(
                "{} has changed during the run",
                self.0.display()
            )));
        }
        FileReader::from(file).read_at(buffer, offset)
    }
}

impl Storage {
    pub(super) fn file(file: File) -> io::Result<Storage> {
        let version = version_of(&file.metadata()?);
        Ok(Storage {
            len: version.0,
            bytes: Arc::new(FileReader::from(file)),
            place: Place::File(version),
        })
    }

    /// A caller's bytes are read where they are.
    #[allow(unsafe_code)]
    fn memory(memory: &Memory<'_>) -> Storage {
        let bytes: Arc<dyn ReaderAt + Send + Sync> = match *memory {
            // SAFETY: the `parquet` crate takes only readers that are `'static`, but these bytes do
            // outlive every `Storage`. One is made only by a `Spooling<'a>` and kept only by the
            // sources and pieces that come of that, which are all bound to the `'a` of the bytes; no
            // fields are left in a `Place::Borrowed` for the output to read later. A
            // `Storage` hands out copies, never references.
            Memory::Borrowed(bytes) => Arc::new(unsafe { &*std::ptr::from_ref(bytes) }),
            _ => Arc::new(memory.to_vec()),
        };
        let place =
            if matches!(memory, Memory::Borrowed(_)) { Place::Borrowed } else { Place::Memory };
        Storage { len: memory.len() as u64, bytes, place }
    }

    /// The same file without its being held open, if `name` leads to it. Rows may wait for many files at
    /// once, and a process may only have so many open.
    pub(super) fn closed(&self, name: &str) -> Storage {
        let reopened = || {
            let path = std::path::absolute(name).ok()?;
            let Place::File(version) = self.place else { return None };
            (version_of(&path.metadata().ok()?) == version)
                .then(|| Arc::new(Reopened(path, version)) as _)
        };
        Storage { bytes: reopened().unwrap_or_else(|| self.bytes.clone()), ..*self }
    }

    pub(super) fn len(&self) -> u64 {
        self.len
    }

    pub(super) fn section(&self, range: Range<u64>) -> Section {
        Section(self.clone(), range)
    }
}

impl ReaderAt for Storage {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        self.bytes.read_at(buffer, offset)
    }
}

pub(super) struct Section(Storage, Range<u64>);

impl Read for Section {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Section(storage, range) = self;
        let len = range.end.saturating_sub(range.start).min(buffer.len() as u64) as usize;
        let read = storage.read_at(&mut buffer[..len], range.start)?;
        range.start += read as u64;
        Ok(read)
    }
}

/// A container that is being copied from a stream to a temporary file, so that it can be read out of order.
pub(crate) struct Spooling<'a> {
    container: &'static Container,
    name: Arc<str>,
    opened: Opened<'a>,
    part: Option<Range<u64>>,
    options: &'a Options,
    spool: Option<File>,
}

impl<'a> Spooling<'a> {
    pub(in crate::input) fn source(
        container: &'static Container,
        name: Arc<str>,
        opened: Opened<'a>,
        part: Option<Range<u64>>,
        options: &'a Options,
    ) -> AnySource<'a> {
        Box::new(Spooling { container, name, opened, part, options, spool: None })
    }

    /// Returns `None` while a stream has more to give.
    fn advance(&mut self) -> io::Result<Option<Storage>> {
        const STEP: u64 = 16 << 20;
        let (rest, spool) = match (self.opened.file.take(), &mut self.opened.rest, &mut self.spool)
        {
            (Some(file), ..) => return Storage::file(file).map(Some),
            (_, None, _) => {
                return Ok(Some(Storage::memory(&self.opened.bytes)));
            }
            (_, Some(rest), Some(spool)) => (rest, spool),
            (_, Some(rest), empty) => {
                let spool = empty.insert(tempfile::tempfile()?);
                spool.write_all(&self.opened.bytes)?;
                (rest, spool)
            }
        };
        match io::copy(&mut rest.take(STEP), spool) {
            Ok(STEP) => Ok(None),
            Ok(_) => self.spool.take().map(Storage::file).transpose(),
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => Ok(None),
            Err(error) => Err(error),
        }
    }

    fn open(&self, storage: Storage) -> Result<AnySource<'a>> {
        let (name, options) = (&self.name, self.options);
        let file = Located {
            name: name.clone(),
            storage: storage.clone(),
            part: self.part.clone(),
            options,
        };
        let contents = (self.container.open)(file)?;
        if self.part.as_ref().is_some_and(|part| part.start > 0) {
            return Ok(contents.records);
        }
        contents.surveyed(name, options, |reading| {
            let file = Located {
                name: name.clone(),
                storage: storage.clone(),
                part: None,
                options: reading,
            };
            (self.container.open)(file)
                .map(|contents| Sample::take(contents.records, reading, options))
                .unwrap_or_default()
        })
    }
}

impl<'a> Source<'a> for Spooling<'a> {
    fn weight(&self) -> usize {
        self.options.rules.weight
    }

    fn claim(mut self: Box<Self>) -> Claim<'a> {
        match self
            .advance()
            .map_err(Error::read)
            .and_then(|storage| storage.map(|storage| self.open(storage)).transpose())
        {
            Ok(source) => Claim::Again(source.unwrap_or(self)),
            Err(error) => failure(&self.name, "file", self.options, error),
        }
    }
}
