//! Files and folders. A large file is shared among the threads; small ones are dealt out to them.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use rayon::prelude::*;
use walkdir::WalkDir;

use super::reader;
use crate::{
    Error, Result,
    input::{
        Options,
        bytes::open::{HEAD, Opened},
    },
    pipeline::{
        chunk::Chunk,
        driver::Flow,
        source::{Consumer, Source, Ticket},
    },
};

/// Small files that are in memory at once.
const ROUND: usize = 256;
const FILES_PER_CHUNK: usize = 16;

pub(crate) struct Entry {
    pub path: PathBuf,
    in_folder: bool,
    error: Option<Error>,
}

impl Entry {
    pub(crate) fn in_folder(path: PathBuf, error: Option<Error>) -> Entry {
        Entry { path, in_folder: true, error }
    }

    fn name(&self) -> Arc<str> {
        if self.is_stdin() { "<stdin>".into() } else { self.path.to_string_lossy().into() }
    }

    fn is_stdin(&self) -> bool {
        self.path == Path::new("-")
    }

    fn open(&self, options: &Options) -> Result<Opened<'static>> {
        self.error.clone().map_or_else(|| Opened::path(&self.path, options), Err)
    }

    /// Reads the file if it is small, even once decoded. A pipe is left for its turn.
    fn preload(&self, options: &Options) -> Option<Opened<'static>> {
        let metadata = self.path.metadata().ok().filter(|_| !self.is_stdin())?;
        let is_small = metadata.is_file() && metadata.len() < HEAD as u64;
        let opened = is_small.then(|| self.open(options))?.ok()?;
        (opened.rest.is_none() && opened.bytes.len() <= options.chunk_size).then_some(opened)
    }
}

/// The file at `path`, or the files under it.
pub(crate) fn list(path: &Path) -> Vec<Entry> {
    if !path.is_dir() || path == Path::new("-") {
        return vec![Entry { path: path.to_owned(), in_folder: false, error: None }];
    }
    let walk =
        WalkDir::new(path).follow_links(true).sort_by(|a, b| a.file_name().cmp(b.file_name()));
    let entries = walk.into_iter().filter_map(|found| match found {
        Ok(found) => found.file_type().is_file().then(|| (found.into_path(), None)),
        Err(error) => {
            Some((error.path().unwrap_or(path).to_owned(), Some(Error::read(error.into()))))
        }
    });
    entries.map(|(path, error)| Entry::in_folder(path, error)).collect()
}

pub(crate) fn feed(
    entries: &[Entry],
    options: &Options,
    consumer: &mut dyn Consumer,
) -> Result<Flow> {
    for round in entries.chunks(ROUND) {
        let preload = |entry| (entry, Entry::preload(entry, options));
        let files: Vec<_> = match consumer.pool() {
            Some(pool) if round.len() > 1 => {
                pool.install(|| round.par_iter().map(preload).collect())
            }
            _ => round.iter().map(preload).collect(),
        };
        for files in files.chunk_by(|a, b| a.1.is_some() && b.1.is_some()) {
            let flow = match files {
                [(entry, None)] => reader::feed(
                    &entry.name(),
                    entry.open(options),
                    entry.in_folder,
                    options,
                    consumer,
                ),
                _ => consumer.consume(&SmallFiles::new(files, options)),
            };
            if flow? == Flow::Last {
                return Ok(Flow::Last);
            }
        }
    }
    Ok(Flow::More)
}

type Preloaded<'a> = (&'a Entry, Option<Opened<'static>>);

struct SmallFiles<'a> {
    chunks: Vec<&'a [Preloaded<'a>]>,
    options: &'a Options,
}

impl<'a> SmallFiles<'a> {
    fn new(mut files: &'a [Preloaded<'a>], options: &'a Options) -> SmallFiles<'a> {
        let mut chunks = Vec::new();
        while !files.is_empty() {
            let mut bytes = 0;
            let fitting = files.iter().take(FILES_PER_CHUNK).take_while(|(_, opened)| {
                bytes += opened.as_ref().map_or(0, |opened| opened.bytes.len());
                bytes <= options.chunk_size
            });
            let (chunk, rest) = files.split_at(fitting.count().max(1));
            chunks.push(chunk);
            files = rest;
        }
        SmallFiles { chunks, options }
    }
}

impl Source for SmallFiles<'_> {
    fn claim(&self, ticket: &mut Ticket) -> Flow {
        Flow::last_if(ticket.number as usize + 1 == self.chunks.len())
    }

    fn parse(&self, ticket: &mut Ticket, chunk: &mut Chunk) {
        for (entry, opened) in self.chunks[ticket.number as usize] {
            let (Some(opened), None) = (opened, &chunk.failure) else { return };
            chunk.batch.start_source(&entry.name());
            chunk.bytes += opened.stored_so_far();
            if let Err(error) = reader::read_whole(opened, entry.in_folder, self.options, chunk) {
                chunk.fail(error);
            }
        }
    }
}
