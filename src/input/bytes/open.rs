//! Turns a file or a stream into plain bytes: mapped if it can be, decoded if it must be.

use std::{
    fs::File,
    io::{self, Cursor, Read, Seek},
    ops::Deref,
    path::Path,
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, Ordering},
    },
};

use encoding_rs_io::DecodeReaderBytesBuilder;
use memmap2::Mmap;

use crate::{
    Error, Result,
    input::{InputFormat, Options, formats},
    pipeline::driver::lock,
};

/// How much of an input is looked at to tell its format. A smaller file is simply read.
pub(crate) const HEAD: usize = 256 << 10;

const GZIP: &[u8] = b"\x1f\x8b\x08";
const UTF8_BOM: &[u8] = b"\xef\xbb\xbf";

type Stream<'a> = Box<dyn Read + Send + 'a>;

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

pub(crate) struct Opened<'a> {
    /// All of the bytes, or the first few if there is a `rest`.
    pub bytes: Memory<'a>,
    pub rest: Option<Mutex<Stream<'a>>>,
    /// The bytes consumed so far before decoding, unless `bytes` is the input as it is stored.
    pub stored: Option<Arc<AtomicU64>>,
    /// The format that the file's name suggests.
    pub by_extension: Option<InputFormat>,
}

impl<'a> Opened<'a> {
    pub(crate) fn path(path: &Path, options: &Options) -> Result<Opened<'a>> {
        if path == Path::new("-") {
            return Ok(match stdin_as_file() {
                Some(file) => Opened::file(file, None, options),
                None => Opened::stream(Box::new(io::stdin()), None, options),
            });
        }
        let file = File::open(path).map_err(Error::read)?;
        Ok(Opened::file(file, formats::by_extension(path), options))
    }

    fn file(mut file: File, by_extension: Option<InputFormat>, options: &Options) -> Opened<'a> {
        let is_large = file.metadata().is_ok_and(|m| m.is_file() && m.len() >= HEAD as u64);
        if options.mmap && is_large && file.stream_position().is_ok_and(|at| at == 0) {
            // SAFETY: the map is only read, as plain bytes. If another process changes the file
            // meanwhile the answers are void, and if it cuts the file short this one gets SIGBUS.
            // That is documented beside the option that turns mapping off.
            if let Ok(map) = unsafe { Mmap::map(&file) }
                && is_plain(&map)
            {
                advise(&map);
                return Opened {
                    bytes: Memory::Mapped(map),
                    rest: None,
                    stored: None,
                    by_extension,
                };
            }
        }
        Opened::stream(Box::new(file), by_extension, options)
    }

    pub(crate) fn memory(bytes: &'a [u8], options: &Options) -> Opened<'a> {
        if !is_plain(bytes) {
            return Opened::stream(Box::new(bytes), None, options);
        }
        Opened { bytes: Memory::Borrowed(bytes), rest: None, stored: None, by_extension: None }
    }

    pub(crate) fn stream(
        stream: Stream<'a>,
        by_extension: Option<InputFormat>,
        options: &Options,
    ) -> Opened<'a> {
        let format = options.format.or(by_extension);
        let stored = Arc::new(AtomicU64::new(0));
        let mut start = Start::read(Box::new(Counted(stream, stored.clone())));
        // The first bytes of an MBF file are its size, which may spell a magic number.
        let is_mbf =
            |bytes: &[u8]| format == Some(InputFormat::Mbf) && formats::is_whole_mbf(bytes);
        if start.bytes.starts_with(GZIP) && !is_mbf(&start.bytes) {
            start = Start::read(Box::new(flate2::read::MultiGzDecoder::new(start.rewind())));
        } else if is_zstd(&start.bytes) && !is_mbf(&start.bytes) {
            start = Start::read(match zstd::Decoder::new(start.rewind()) {
                Ok(decoder) => Box::new(decoder),
                Err(error) => Box::new(Failing(Some(error))),
            });
        }
        if is_utf16(&start.bytes) && !is_mbf(&start.bytes) {
            start = Start::read(Box::new(DecodeReaderBytesBuilder::new().build(start.rewind())));
        }
        let Start { bytes, rest } = start;
        Opened {
            bytes: Memory::Owned(bytes),
            rest: rest.map(Mutex::new),
            stored: Some(stored),
            by_extension,
        }
    }

    /// The length of the byte order mark.
    pub(crate) fn bom(&self) -> usize {
        if self.bytes.starts_with(UTF8_BOM) { UTF8_BOM.len() } else { 0 }
    }

    /// The first bytes after the byte order mark.
    pub(crate) fn head(&self) -> &[u8] {
        &self.bytes[self.bom()..self.bytes.len().min(HEAD)]
    }

    /// What went wrong in reading the head, if anything did.
    pub(crate) fn early_error(&self) -> Option<Error> {
        let rest = self.rest.as_ref().filter(|_| self.bytes.len() < HEAD)?;
        lock(rest).read(&mut [0]).err().map(Error::read)
    }

    pub(crate) fn stored_so_far(&self) -> u64 {
        self.stored.as_ref().map_or(self.bytes.len() as u64, |bytes| bytes.load(Ordering::Relaxed))
    }
}

/// Tells the system how a map will be read. Any advice may be refused.
fn advise(_map: &Mmap) {
    // This widens read-ahead, and spares the system from noting each page as recently used.
    #[cfg(unix)]
    let _ = _map.advise(memmap2::Advice::Sequential);
    // Without this, a file that is not cached yet is read in small pages. That is slower than
    // `read`, and every later run pays to map them one by one.
    #[cfg(target_os = "linux")]
    let _ = _map.advise(memmap2::Advice::HugePage);
}

fn is_plain(bytes: &[u8]) -> bool {
    !(bytes.starts_with(GZIP) || is_zstd(bytes) || is_utf16(bytes))
}

/// A frame, or the skippable one that `pzstd` begins with.
fn is_zstd(bytes: &[u8]) -> bool {
    matches!(bytes, [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..])
}

fn is_utf16(bytes: &[u8]) -> bool {
    matches!(bytes, [0xff, 0xfe, ..] | [0xfe, 0xff, ..])
}

/// Standard input without its buffer, so that `< file` is mapped like any file.
fn stdin_as_file() -> Option<File> {
    #[cfg(unix)]
    return std::os::fd::AsFd::as_fd(&io::stdin()).try_clone_to_owned().ok().map(File::from);
    #[cfg(not(unix))]
    None
}

/// The head of a stream, and the rest if there is any.
struct Start<'a> {
    bytes: Vec<u8>,
    rest: Option<Stream<'a>>,
}

impl<'a> Start<'a> {
    /// An error is put off until the bytes before it have been used.
    fn read(mut stream: Stream<'a>) -> Start<'a> {
        let mut bytes = Vec::with_capacity(4096);
        let rest: Option<Stream<'a>> = match (&mut stream).take(HEAD as u64).read_to_end(&mut bytes)
        {
            Ok(read) => (read == HEAD).then_some(stream),
            Err(error) => Some(Box::new(Failing(Some(error)))),
        };
        Start { bytes, rest }
    }

    fn rewind(self) -> impl Read + Send + 'a {
        Cursor::new(self.bytes).chain(self.rest.unwrap_or_else(|| Box::new(io::empty())))
    }
}

struct Failing(Option<io::Error>);

impl Read for Failing {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        self.0.take().map_or(Ok(0), Err)
    }
}

struct Counted<'a>(Stream<'a>, Arc<AtomicU64>);

impl Read for Counted<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.0.read(buffer)?;
        self.1.fetch_add(read as u64, Ordering::Relaxed);
        Ok(read)
    }
}
