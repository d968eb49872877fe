//! What a signal does: it removes the temporary files that have names, and then ends the process.

use std::{
    path::PathBuf,
    sync::{
        Mutex, MutexGuard, Once, PoisonError,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

static FILES_TO_REMOVE: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

static HANDLER: Once = Once::new();
/// Whether the first Ctrl-C is only to be noted, and whether it has come.
static PUTS_OFF_INTERRUPT: AtomicBool = AtomicBool::new(false);
static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

pub(crate) fn install_handler() {
    HANDLER.call_once(clean_up_on_signals);
}

/// Lets the process outlive one Ctrl-C, so that it can save its work. A second one ends it at once.
pub(crate) fn put_off_interrupt() {
    PUTS_OFF_INTERRUPT.store(true, Relaxed);
    install_handler();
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

/// The temporary files that a signal must remove. The process doesn't end while the guard lives.
pub(crate) fn files_to_remove() -> MutexGuard<'static, Vec<PathBuf>> {
    FILES_TO_REMOVE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Removes every named temporary file, and blocks new ones for as long as the returned guard lives.
fn clean_up() -> impl Sized {
    let named = files_to_remove();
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
