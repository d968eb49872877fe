//! Temporary files that don't outlive the process.
//!
//! On Linux one has no name until it is complete, so not even `kill -9` leaves it behind. Elsewhere,
//! and on file systems that can't do that, it has a name, which is removed on a signal too.

use std::{
    fs::File,
    io,
    path::{Path, PathBuf},
    sync::{
        Mutex, MutexGuard, Once, PoisonError,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use tempfile::{NamedTempFile, TempPath};

static NAMED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

static HANDLER: Once = Once::new();
/// Whether the first Ctrl-C is only to be noted, and whether it has come.
static PUTS_OFF_INTERRUPT: AtomicBool = AtomicBool::new(false);
static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Lets the process outlive one Ctrl-C, so that it can save its work. A second one ends it at once.
pub(crate) fn put_off_interrupt() {
    PUTS_OFF_INTERRUPT.store(true, Relaxed);
    HANDLER.call_once(clean_up_on_signals);
}

pub(crate) fn is_interrupted() -> bool {
    IS_INTERRUPTED.load(Relaxed)
}

/// Notes a Ctrl-C, and tells whether the process goes on.
fn survives_interrupt() -> bool {
    PUTS_OFF_INTERRUPT.load(Relaxed) && !IS_INTERRUPTED.swap(true, Relaxed)
}

/// Ends the process as the Ctrl-C that was put off would have.
pub(crate) fn exit_if_interrupted() {
    if is_interrupted() {
        let _exiting = clean_up();
        #[cfg(unix)]
        let _ = signal_hook::low_level::emulate_default_handler(libc::SIGINT);
        // This is what Windows reports of a process that Ctrl-C has ended.
        std::process::exit(0xc000_013a_u32.cast_signed());
    }
}

fn named() -> MutexGuard<'static, Vec<PathBuf>> {
    NAMED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A file that is removed on drop.
pub(crate) enum TemporaryFile {
    /// An `O_TMPFILE` file. Its path under `/proc` is valid for as long as the file is open.
    #[cfg(target_os = "linux")]
    Unnamed {
        path: PathBuf,
        _open: File,
    },
    Named(TempPath),
}

impl TemporaryFile {
    pub(crate) fn create(folder: &Path) -> io::Result<(File, TemporaryFile)> {
        // Past a file size limit a write then fails, with a message.
        #[cfg(unix)]
        // SAFETY: ignoring a signal runs no code.
        let _ = unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
        #[cfg(target_os = "linux")]
        if let Ok(unnamed) = unnamed(folder) {
            return Ok(unnamed);
        }
        let (file, path) = under_new_name(folder, |path| File::create_new(path))?.into_parts();
        Ok((file, TemporaryFile::Named(path)))
    }

    pub(crate) fn path(&self) -> &Path {
        match self {
            #[cfg(target_os = "linux")]
            TemporaryFile::Unnamed { path, .. } => path,
            TemporaryFile::Named(path) => path,
        }
    }

    /// Gives the file the permanent name `target`.
    pub(crate) fn keep_as(self, target: &Path) -> io::Result<()> {
        let path = match self {
            #[cfg(target_os = "linux")]
            TemporaryFile::Unnamed { path, _open } => {
                use rustix::fs::{AtFlags, CWD, linkat};
                let link =
                    |name: &Path| Ok(linkat(CWD, &path, CWD, name, AtFlags::SYMLINK_FOLLOW)?);
                // Only a rename can replace a file.
                if link(target).is_ok() {
                    return Ok(());
                }
                under_new_name(target.parent().unwrap_or(target), link)?.into_temp_path()
            }
            TemporaryFile::Named(path) => path,
        };
        let _not_while_exiting = named();
        Ok(path.persist(target)?)
    }
}

#[cfg(target_os = "linux")]
fn unnamed(folder: &Path) -> io::Result<(File, TemporaryFile)> {
    use std::os::{fd::AsRawFd, unix::fs::OpenOptionsExt};
    let open = File::options().write(true).custom_flags(libc::O_TMPFILE).open(folder.join("."))?;
    let path = PathBuf::from(format!("/proc/self/fd/{}", open.as_raw_fd()));
    path.metadata()?;
    Ok((open.try_clone()?, TemporaryFile::Unnamed { path, _open: open }))
}

fn under_new_name<T>(
    folder: &Path,
    make: impl FnMut(&Path) -> io::Result<T>,
) -> io::Result<NamedTempFile<T>> {
    HANDLER.call_once(clean_up_on_signals);
    let mut named = named();
    let file = tempfile::Builder::new().prefix(".minebatch-").make_in(folder, make)?;
    named.push(file.path().to_owned());
    Ok(file)
}

/// Removes every named temporary file, and blocks new ones for as long as the returned guard lives.
fn clean_up() -> impl Sized {
    let named = named();
    named.iter().for_each(|path| drop(std::fs::remove_file(path)));
    named
}

/// Removes the temporary files on a signal, and then dies of that signal, so that a shell's loop stops too.
#[cfg(unix)]
fn clean_up_on_signals() {
    let is_ignored = |signal| {
        // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only fills it.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut action) == 0
                && action.sa_sigaction == libc::SIG_IGN
        }
    };
    let fatal = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGQUIT];
    // If the handler can't be installed, the run works anyway, and only the clean-up is lost.
    let Ok(mut signals) = signal_hook::iterator::Signals::new(
        fatal.into_iter().filter(|&signal| !is_ignored(signal)),
    ) else {
        return;
    };
    let _ = std::thread::Builder::new().spawn(move || {
        for signal in
            signals.forever().filter(|&signal| signal != libc::SIGINT || !survives_interrupt())
        {
            let _exiting = clean_up();
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    });
}

#[cfg(not(unix))]
fn clean_up_on_signals() {
    let _ = ctrlc::set_handler(|| {
        if !survives_interrupt() {
            IS_INTERRUPTED.store(true, Relaxed);
            exit_if_interrupted();
        }
    });
}
