//! Where output goes: standard output, or a file that is written whole or not at all.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
    sync::Mutex,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail};
use flate2::{Compression, write::GzEncoder};
use minebatch::{Input, Output};
use same_file::Handle;

use crate::{temporary::TemporaryFile, usage::Usage};

#[derive(Clone, Copy)]
enum Packing {
    Gzip,
    Zstd,
}

impl Packing {
    fn of(path: &Path) -> Option<Packing> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "gz" => Some(Packing::Gzip),
            "zst" => Some(Packing::Zstd),
            _ => None,
        }
    }
}

/// A file's extension in lower case, ignoring a final `.gz` or `.zst`.
pub(crate) fn extension(path: &Path) -> Option<String> {
    let inner = if Packing::of(path).is_some() { Path::new(path.file_stem()?) } else { path };
    Some(inner.extension()?.to_str()?.to_ascii_lowercase())
}

enum Writer {
    Stdout(io::Stdout),
    Plain(File),
    /// The file takes bytes that are already compressed, so that a run can compress on its own threads.
    Gzip(File),
    Zstd(Unflushed<zstd::Encoder<'static, File>>),
}

/// Ignores flushes. A flush would end a zstd block early, and so make the output depend on timing.
struct Unflushed<W>(W);

impl<W: Write> Write for Unflushed<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub(crate) struct Destination {
    writer: Writer,
    /// The file that is being written, and the one that it is to become.
    rename: Option<(TemporaryFile, PathBuf)>,
}

impl Destination {
    /// Opens `path`, or standard output. Refuses a file that `input` is to read. zstd takes up to
    /// so many threads.
    pub(crate) fn open(
        path: Option<&Path>,
        input: Option<&Input<'_>>,
        threads: usize,
    ) -> Result<Destination> {
        let path = path.filter(|path| *path != Path::new("-"));
        if let Some(clash) = input.and_then(|input| clash(path, input)) {
            bail!(Usage(format!("the output would overwrite the input {}", clash.display())));
        }
        let Some(path) = path else {
            return Ok(Destination { writer: Writer::Stdout(io::stdout()), rename: None });
        };
        Destination::create(path, threads)
            .with_context(|| format!("can't write {}", path.display()))
    }

    fn create(path: &Path, threads: usize) -> io::Result<Destination> {
        if path.is_dir() || path.as_os_str().to_string_lossy().ends_with(std::path::is_separator) {
            return Err(io::Error::new(
                io::ErrorKind::IsADirectory,
                "it is a folder; name a file in it",
            ));
        }
        // Opening first checks the permission, which a rename would not.
        let existing = match File::options().append(true).open(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            opened => Some(opened?),
        };
        let is_descriptor = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"]
            .iter()
            .any(|dir| path.starts_with(dir));
        // On Windows a device, such as `NUL`, has no metadata at all.
        let regular =
            existing.as_ref().and_then(|file| file.metadata().ok()).filter(fs::Metadata::is_file);
        let (file, rename) = match existing {
            Some(file) if regular.is_none() || is_descriptor => (file, None),
            _ => {
                let target = follow_links(path);
                let (file, temporary) = TemporaryFile::create(target.parent().unwrap_or(&target))?;
                if let Some(old) = regular {
                    file.set_permissions(old.permissions())?;
                }
                (file, Some((temporary, target)))
            }
        };
        let writer = match Packing::of(path) {
            None => Writer::Plain(file),
            Some(Packing::Gzip) => Writer::Gzip(file),
            Some(Packing::Zstd) => {
                let mut encoder = zstd::Encoder::new(file, 0)?;
                encoder.include_checksum(true)?;
                // zstd writes the same bytes with any number of workers, provided that there is at least one.
                encoder.multithread(threads.min(64) as u32)?;
                encoder.set_parameter(zstd::zstd_safe::CParameter::JobSize(1 << 20))?;
                Writer::Zstd(Unflushed(encoder))
            }
        };
        Ok(Destination { writer, rename })
    }

    pub(crate) fn is_terminal(&self) -> bool {
        matches!(&self.writer, Writer::Stdout(stdout) if io::IsTerminal::is_terminal(stdout))
    }

    pub(crate) fn reader(&self) -> Option<Reader> {
        matches!(self.writer, Writer::Stdout(_))
            .then(|| Reader { last_look: Instant::now().into() })
    }

    /// Whether what is written to [`Destination::output`] must be gzip already.
    pub(crate) fn takes_gzip(&self) -> bool {
        matches!(self.writer, Writer::Gzip(_))
    }

    pub(crate) fn output(&mut self) -> Output<'_> {
        match self {
            // Only the temporary file is known to be regular, and not open for appending.
            Destination { writer: Writer::Plain(file), rename: Some(_) } => Output::file(file),
            _ => self.writer().into(),
        }
    }

    fn writer(&mut self) -> &mut (dyn Write + Send) {
        match &mut self.writer {
            Writer::Stdout(writer) => writer,
            Writer::Plain(writer) | Writer::Gzip(writer) => writer,
            Writer::Zstd(writer) => writer,
        }
    }

    pub(crate) fn put(mut self, content: impl AsRef<[u8]>) -> Result<()> {
        let written = if self.takes_gzip() {
            let mut encoder = GzEncoder::new(self.writer(), Compression::default());
            encoder.write_all(content.as_ref()).and_then(|()| encoder.try_finish())
        } else {
            self.writer().write_all(content.as_ref())
        };
        written.context("can't write the output")?;
        self.commit()
    }

    /// Renames the temporary file to its final name. Without this call, the destination stays as it was.
    pub(crate) fn commit(self) -> Result<()> {
        let commit = || {
            let file = match self.writer {
                Writer::Stdout(mut stdout) => return stdout.flush(),
                Writer::Plain(file) | Writer::Gzip(file) => file,
                Writer::Zstd(encoder) => encoder.0.finish()?,
            };
            let Some((temporary, target)) = self.rename else { return Ok(()) };
            // Sync before replacing, so that a power cut can't lose both the old content and the new.
            if target.exists() {
                file.sync_data()?;
            }
            drop(file);
            temporary.keep_as(&target)
        };
        commit().context("can't write the output")
    }
}

/// Whoever reads standard output. A search that finds nothing never writes, and so would never
/// learn that the pipe is closed.
pub(crate) struct Reader {
    last_look: Mutex<Instant>,
}

impl Reader {
    pub(crate) fn has_left(&self) -> bool {
        let Ok(mut last_look) = self.last_look.try_lock() else { return false };
        if last_look.elapsed() < Duration::from_millis(50) {
            return false;
        }
        *last_look = Instant::now();
        #[cfg(unix)]
        {
            use rustix::event::{PollFd, PollFlags, Timespec, poll};
            let stdout = io::stdout();
            // macOS reports no hang-up to a poll for no events, so this asks for one that never comes.
            let mut polled = [PollFd::new(&stdout, PollFlags::RDBAND)];
            poll(&mut polled, Some(&Timespec::default())).is_ok()
                && polled[0].revents().intersects(PollFlags::ERR | PollFlags::HUP)
        }
        #[cfg(not(unix))]
        false
    }
}

/// Where a chain of symbolic links ends, even if nothing is there yet.
fn follow_links(path: &Path) -> PathBuf {
    let next = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), next).take(64).last().unwrap_or_default()
}

/// The shell makes the file of `> folder/out.txt` before the folder is listed. It was empty when
/// the run began, and must be read as such however much has been written since.
pub(crate) fn without_stdout(input: Input<'_>) -> Input<'_> {
    let is_file = |stdout: &Handle| stdout.as_file().metadata().is_ok_and(|file| file.is_file());
    match Handle::stdout().ok().filter(is_file) {
        Some(stdout) => input.except(move |path| is_same_file(path, &stdout)),
        None => input,
    }
}

fn is_same_file(path: &Path, handle: &Handle) -> bool {
    // This runs for every input file, and reading the metadata is cheaper than opening the file.
    #[cfg(unix)]
    return path.metadata().is_ok_and(|file| {
        use std::os::unix::fs::MetadataExt;
        (file.dev(), file.ino()) == (handle.dev(), handle.ino())
    });
    #[cfg(not(unix))]
    Handle::from_path(path).is_ok_and(|file| file == *handle)
}

/// The input that is the same regular file as the output.
fn clash<'a>(output: Option<&Path>, input: &'a Input<'_>) -> Option<&'a Path> {
    let regular = |path: &Path| path.is_file().then(|| Handle::from_path(path).ok())?;
    let output = output.map_or_else(|| Handle::stdout().ok(), regular)?;
    output.as_file().metadata().ok().filter(|metadata| metadata.is_file() && metadata.len() > 0)?;
    let handle =
        |path: &Path| if path == Path::new("-") { Handle::stdin().ok() } else { regular(path) };
    input.files().find(|path| handle(path).as_ref() == Some(&output))
}
