//! Temporary files that don't outlive the process, even after Ctrl-C.

use std::{
    fs::File,
    io,
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard, Once, PoisonError},
};

use tempfile::TempPath;

static LIVE: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn live() -> MutexGuard<'static, Vec<PathBuf>> {
    LIVE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The name of a file, which is removed on drop.
pub(crate) struct TemporaryFile(TempPath);

impl TemporaryFile {
    pub(crate) fn create(folder: &Path) -> io::Result<(File, TemporaryFile)> {
        static HANDLER: Once = Once::new();
        HANDLER.call_once(handle_signals);
        let mut live = live();
        let create = |path: &Path| File::create_new(path);
        let (file, path) =
            tempfile::Builder::new().prefix(".minebatch-").make_in(folder, create)?.into_parts();
        live.push(path.to_path_buf());
        Ok((file, TemporaryFile(path)))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0
    }

    /// Renames the file to `path`, to stay.
    pub(crate) fn keep_as(self, path: &Path) -> io::Result<()> {
        let _not_while_exiting = live();
        Ok(self.0.persist(path)?)
    }
}

fn handle_signals() {
    #[cfg(unix)]
    // SAFETY: ignoring a signal runs no code. Past a file size limit a write then fails, and the
    // file is cleaned up. The second call finds out whether this is running under `nohup`.
    let is_nohup = unsafe {
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
        libc::signal(libc::SIGHUP, libc::SIG_IGN) == libc::SIG_IGN
    };
    // Without a handler all else still works.
    let _ = ctrlc::set_handler(|| {
        let live = live();
        live.iter().for_each(|path| drop(std::fs::remove_file(path)));
        std::process::exit(130);
    });
    #[cfg(unix)]
    if is_nohup {
        // SAFETY: ignoring a signal runs no code.
        unsafe { libc::signal(libc::SIGHUP, libc::SIG_IGN) };
    }
}
