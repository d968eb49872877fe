//! Temporary files that don't outlive the process.
//!
//! On Linux one has no name until it is complete, so not even `kill -9` leaves it behind. Elsewhere,
//! and on file systems that can't do that, it has a name, which is removed on a signal too.

use std::{
    fs::File,
    io,
    path::{Path, PathBuf},
};

use tempfile::{NamedTempFile, TempPath};

use crate::signals;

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
        let _not_while_exiting = signals::files_to_remove();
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
    signals::install_handler();
    let mut named = signals::files_to_remove();
    let file = tempfile::Builder::new().prefix(".minebatch-").make_in(folder, make)?;
    named.push(file.path().to_owned());
    Ok(file)
}
