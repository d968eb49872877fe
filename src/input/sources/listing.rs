//! The files that some paths stand for.

use std::{
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use walkdir::WalkDir;

use super::{first_fields, globs::Globs};
use crate::{
    Error, Reason, Result,
    input::{Options, bytes::open::Opened, detect},
    sync::lock,
};

#[derive(Default)]
pub(crate) struct Listing {
    pub entries: Vec<Entry>,
    /// Whether it is an error if every file is passed over.
    pub must_read_one: bool,
    pub time: Duration,
    pub warnings: Vec<Error>,
    /// Picks out the files that are to be read as empty.
    pub except: Option<Box<Exception>>,
    /// The streams whose heads have been read before the run.
    begun: Mutex<Vec<(PathBuf, Opened<'static>)>>,
}

type Exception = dyn Fn(&Path) -> bool + Send + Sync;

/// What Spark and Hadoop keep beside their data. Some of it looks like data.
const BOOKKEEPING: [&str; 5] =
    ["_temporary", "_metadata", "_common_metadata", "_SUCCESS", DELTA_LOG];
/// The prefixes of the files in which Databricks records each write.
const COMMIT_MARKERS: [&[u8]; 2] = [b"_started_", b"_committed_"];
const DELTA_LOG: &str = "_delta_log";

pub(crate) struct Entry {
    pub path: PathBuf,
    pub is_optional: bool,
    kind: Kind,
}

enum Kind {
    Regular,
    Special,
    Stdin,
    /// A second mention of standard input, which has no more to give.
    Spent,
    Unreadable(Error),
}

impl Listing {
    pub(crate) fn new(paths: impl IntoIterator<Item = impl AsRef<Path>>, globs: &Globs) -> Listing {
        let start = Instant::now();
        let (mut entries, mut warnings) = (Vec::new(), Vec::new());
        let mut has_stdin = false;
        for path in paths {
            let path = path.as_ref();
            let kind = match path.metadata() {
                _ if path == Path::new("-") => {
                    if std::mem::replace(&mut has_stdin, true) {
                        Kind::Spent
                    } else {
                        Kind::Stdin
                    }
                }
                Ok(found) if found.is_dir() => {
                    let first = entries.len();
                    entries.extend(walk(path, globs, &mut warnings));
                    // The walk gives a folder's errors before its files.
                    if entries[first..]
                        .iter()
                        .any(|entry| matches!(entry.kind, Kind::Unreadable(_)))
                    {
                        entries[first..].sort_by(|a, b| a.path.cmp(&b.path));
                    }
                    continue;
                }
                Ok(found) if !found.is_file() => Kind::Special,
                _ => Kind::Regular,
            };
            entries.push(Entry { path: path.to_owned(), is_optional: false, kind });
        }
        Listing {
            entries,
            must_read_one: true,
            time: start.elapsed(),
            warnings,
            ..Listing::default()
        }
    }

    pub(crate) fn optional(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Listing {
        let paths = paths.into_iter().map(|path| path.as_ref().to_owned());
        let entries = paths.map(|path| Entry { path, is_optional: true, kind: Kind::Regular });
        Listing { entries: entries.collect(), ..Listing::default() }
    }

    pub(in crate::input) fn can_read_twice(&self, entry: &Entry) -> bool {
        matches!(entry.kind, Kind::Regular)
            && !self.except.as_ref().is_some_and(|except| except(&entry.path))
    }

    /// Reads the files in turn up to the first record. One that can't be opened is reported in the run.
    pub(in crate::input) fn find_first_fields(&self, options: &Options) -> Result<()> {
        for entry in &self.entries {
            let (name, Ok(mut opened)) = (entry.name(), self.open(entry, options)) else {
                continue;
            };
            let is_over = first_fields::look_in(&name, &mut opened, entry.is_optional, options);
            if matches!(entry.kind, Kind::Special | Kind::Stdin) {
                lock(&self.begun).push((entry.path.clone(), opened));
            }
            if is_over.map_err(|error| error.in_file(&name))? {
                break;
            }
        }
        Ok(())
    }

    pub(super) fn open(&self, entry: &Entry, options: &Options) -> Result<Opened<'static>> {
        let expected = detect::expect(Some(&entry.path), options);
        let begun =
            || Some(Ok(lock(&self.begun).extract_if(.., |begun| begun.0 == entry.path).next()?.1));
        match &entry.kind {
            _ if self.can_read_twice(entry) => Opened::path(&entry.path, expected),
            Kind::Special => {
                begun().unwrap_or_else(|| Opened::special(entry.path.clone(), expected))
            }
            Kind::Stdin => begun().unwrap_or_else(|| Opened::stdin(expected)),
            Kind::Regular | Kind::Spent => Ok(Opened::memory(&[], expected)),
            Kind::Unreadable(error) => Err(error.clone()),
        }
    }
}

fn walk(folder: &Path, globs: &Globs, warnings: &mut Vec<Error>) -> impl Iterator<Item = Entry> {
    let is_wanted = move |path: &Path, is_folder: bool| {
        let is_hidden = path.file_name().is_some_and(|name| {
            name.as_encoded_bytes().starts_with(b".")
                || BOOKKEEPING.iter().any(|kept| name == *kept)
                || COMMIT_MARKERS.iter().any(|start| name.as_encoded_bytes().starts_with(start))
        });
        path == folder || !is_hidden && (globs.is_empty() || globs.take(path, folder, is_folder))
    };
    let walk =
        WalkDir::new(folder).follow_links(true).sort_by(|a, b| a.file_name().cmp(b.file_name()));
    walk.into_iter()
        .filter_entry(move |found| is_wanted(found.path(), found.file_type().is_dir()))
        .filter_map(move |found| {
            let (path, kind) = match found {
                Ok(found) if found.file_type().is_dir() => {
                    let doubt = doubt_folder(found.path())?;
                    if !globs.is_empty() {
                        let name = found.path().to_string_lossy().into();
                        warnings.extend(
                            (doubt.reason() == Reason::DeltaTable).then(|| doubt.in_file(&name)),
                        );
                        return None;
                    }
                    (found.into_path(), Kind::Unreadable(doubt))
                }
                Ok(found) => {
                    (found.file_type().is_file().then(|| found.into_path())?, Kind::Regular)
                }
                Err(error) => {
                    let path = error.path().unwrap_or(folder).to_owned();
                    let reason = match error.into_io_error() {
                        Some(reason) if path.is_symlink() => {
                            Error::read(reason).with_suffix("; mend or remove this link")
                        }
                        Some(reason) => Error::read(reason),
                        None => Error::input(
                            "this link leads back to a folder that it is in; remove it",
                        ),
                    };
                    (
                        Some(path).filter(|path| is_wanted(path, path.is_dir()))?,
                        Kind::Unreadable(reason),
                    )
                }
            };
            Some(Entry { path, is_optional: true, kind })
        })
}

/// Why the files of a folder don't hold its records, if it is a table of a kind that isn't read.
fn doubt_folder(folder: &Path) -> Option<Error> {
    let has = |name| folder.join(name).exists();
    if has(DELTA_LOG) {
        let message = "this is a Delta table, whose files may hold deleted rows; export it with \
            `polars.read_delta(FOLDER).write_parquet(FILE)`";
        return Some(Error::input(message).because(Reason::DeltaTable));
    }
    (has("dataset_dict.json") || has("state.json") && has("dataset_info.json")).then(|| {
        Error::input(
            "Hugging Face's `save_to_disk` wrote this folder, as Arrow IPC; export each split with \
             `datasets.load_from_disk(SPLIT_FOLDER).to_parquet(FILE)`",
        )
    })
}

impl Entry {
    pub(super) fn name(&self) -> Arc<str> {
        if let Kind::Stdin | Kind::Spent = self.kind {
            "<stdin>".into()
        } else {
            self.path.to_string_lossy().into()
        }
    }
}
