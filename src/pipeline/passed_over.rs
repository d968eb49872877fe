//! The files of a folder that are of no known format.
//!
//! Notes and pictures only get a warning. But a file with the same extension as one that is read is
//! probably a board with a fault, and passing over it would lose that board.

use std::{collections::HashSet, path::Path, sync::Arc};

use crate::{Error, Reason, error::plural};

/// How many files the warning names.
const NAMED: usize = 3;

#[derive(Default)]
pub(super) struct PassedOver {
    /// Each file, with the reason why it isn't read if it may be meant as a board.
    files: Vec<(Arc<str>, Option<Error>)>,
    extensions_read: HashSet<String>,
}

impl PassedOver {
    pub(super) fn add(&mut self, file: Arc<str>, fault: Option<Error>) {
        self.files.push((file, fault));
    }

    pub(super) fn note_read(&mut self, file: &str) {
        self.extensions_read.insert(extension(Path::new(file)));
    }

    pub(super) fn len(&self) -> u64 {
        self.files.len() as u64
    }

    /// The errors for the files that are probably boards, and the warning for the others.
    pub(super) fn judge(self) -> (Vec<Error>, Option<Error>) {
        let (mut errors, mut others) = (Vec::new(), Vec::new());
        for (file, fault) in self.files {
            let is_like_read = self.extensions_read.contains(&extension(Path::new(&*file)));
            match fault.filter(|_| is_like_read) {
                Some(fault) => errors.push(
                    fault
                        .without_case()
                        .with_suffix("; other files with its extension hold boards, so mend it or leave it out with «glob»")
                        .because(Reason::PassedOver)
                        .in_file(&file),
                ),
                None => others.push(file),
            }
        }
        let more = if others.len() > NAMED { ", …" } else { "" };
        let warning = Error::input(format_args!(
            "passed over {} of no known format: {}{more}",
            plural(others.len(), "file"),
            others[..others.len().min(NAMED)].join(", ").replace(char::is_control, "?")
        ));
        (errors, (!others.is_empty()).then(|| warning.because(Reason::UnknownFormat)))
    }
}

/// In lower case, and without a final `.gz` or `.zst`.
fn extension(path: &Path) -> String {
    let last = path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    match (&*last, path.file_stem()) {
        ("gz" | "zst", Some(stem)) => extension(Path::new(stem)),
        _ => last,
    }
}
