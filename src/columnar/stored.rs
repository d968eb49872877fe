//! A row group whose carried fields stay in their file until it is known which of its rows are kept.
//!
//! If all are, the output takes each column's bytes as they are. If not, it decodes the rows that it needs.

use std::{
    collections::HashMap,
    fmt,
    io::Read,
    ops::Range,
    panic::{self, AssertUnwindSafe},
    sync::{Arc, Condvar, Mutex, PoisonError},
};

use parquet::{
    errors::{ParquetError, Result as Outcome},
    file::metadata::ColumnChunkMetaData,
    schema::types::ColumnDescPtr,
};

use super::leaf::LeafReader;
use crate::{Error, Result, sync::lock};

/// Turns the `parquet` crate's errors and panics into one error. The process's panic hook still sees a panic.
pub(crate) fn guarded<T>(read: impl FnOnce() -> Outcome<T>) -> Result<T> {
    let cause = match panic::catch_unwind(AssertUnwindSafe(read)) {
        Ok(Ok(value)) => return Ok(value),
        Ok(Err(ParquetError::General(cause) | ParquetError::EOF(cause))) => cause,
        Ok(Err(error)) => error.to_string(),
        Err(_) => "its values make no sense".to_owned(),
    };
    Err(Error::input(match cause.contains("Disabled feature") {
        true => "the Parquet file's compression is not supported; write it with Snappy, zstd, gzip or LZ4".to_owned(),
        false => format!("the Parquet file is cut short or damaged: {}", cause.escape_debug()),
    }))
}

/// A carried field's place among them, and a leaf's place in that field.
pub(crate) type Leaf = (usize, usize);

/// What the output needs of an input file.
pub(crate) trait StoredFile: Send + Sync {
    fn name(&self) -> &Arc<str>;

    /// Whether a carried field has been left in the file.
    fn has(&self, field: usize) -> bool;

    /// About how much memory the file takes while its rows wait.
    fn weight(&self) -> usize;

    fn decode(&self, group: usize, leaf: Leaf) -> Outcome<LeafReader>;

    /// A leaf's bytes, and their description with offsets from 0, if they are valid as the output's `column`.
    fn copy(
        &self,
        group: usize,
        leaf: Leaf,
        column: ColumnDescPtr,
    ) -> Option<(Box<dyn Read + Send>, ColumnChunkMetaData)>;
}

pub(crate) struct StoredGroup {
    pub file: Arc<dyn StoredFile>,
    pub number: usize,
    /// The group's rows in its file.
    pub rows: Range<u64>,
    /// About how many bytes a row's stored fields take once they are decoded.
    pub row_bytes: usize,
    readers: Readers,
}

/// A group's rows may go to several groups of the output, which different threads encode. They take turns
/// with one reader for each leaf, since a new one would have to pass over all the earlier rows.
#[derive(Default)]
struct Readers {
    /// For each leaf, the row before which its last turn ended, and the reader as that left it.
    idle: Mutex<HashMap<Leaf, (u64, Result<LeafReader>)>>,
    is_returned: Condvar,
}

/// The rows that one chunk keeps of a stored group.
#[derive(Clone)]
pub(crate) struct KeptRows {
    pub group: Arc<StoredGroup>,
    /// From the first to the last, counted within the group.
    pub rows: Range<u64>,
    /// The end of the rows that earlier chunks have kept of the group.
    pub after: u64,
    /// A bit for each of `rows` that is dropped. It is only as long as the last of them needs.
    dropped: Vec<u64>,
}

impl StoredGroup {
    pub(crate) fn new(
        file: Arc<dyn StoredFile>,
        number: usize,
        rows: Range<u64>,
        row_bytes: usize,
    ) -> StoredGroup {
        StoredGroup { file, number, rows, row_bytes, readers: Readers::default() }
    }

    pub(crate) fn len(&self) -> u64 {
        self.rows.end - self.rows.start
    }

    /// Waits for the turn that ends at `row`. Chores start in order, so that one is under way already.
    fn take_reader(&self, leaf: Leaf, row: u64) -> Result<LeafReader> {
        if row == 0 {
            return guarded(|| self.file.decode(self.number, leaf));
        }
        let mut idle = lock(&self.readers.idle);
        loop {
            if let Some((_, (_, reader))) =
                idle.extract_if(|known, (end, _)| (*known, *end) == (leaf, row)).next()
            {
                return reader;
            }
            idle = self.readers.is_returned.wait(idle).unwrap_or_else(PoisonError::into_inner);
        }
    }
}

impl fmt::Debug for StoredGroup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "row group {} of {}", self.number, self.file.name())
    }
}

impl KeptRows {
    /// `runs` are rows of the file, in order.
    pub(crate) fn new(
        group: &Arc<StoredGroup>,
        runs: impl Iterator<Item = Range<u64>>,
    ) -> Option<KeptRows> {
        let mut runs = runs.map(|run| run.start - group.rows.start..run.end - group.rows.start);
        let mut kept =
            KeptRows { group: group.clone(), rows: runs.next()?, after: 0, dropped: Vec::new() };
        for run in runs {
            for row in (kept.rows.end..run.start).map(|row| (row - kept.rows.start) as usize) {
                kept.dropped.resize(row / 64 + 1, 0);
                kept.dropped[row / 64] |= 1 << (row % 64);
            }
            kept.rows.end = run.end;
        }
        Some(kept)
    }

    /// Whether no row is dropped between the earlier chunks' last and this one's last.
    pub(crate) fn is_unbroken(&self) -> bool {
        self.rows.start == self.after && self.dropped.is_empty()
    }

    fn has(&self, row: u64) -> bool {
        let row = (row - self.rows.start) as usize;
        self.dropped.get(row / 64).is_none_or(|word| word >> (row % 64) & 1 == 0)
    }
}

/// Decodes one leaf for consecutive chunks of one group, and gives `write` the entries of their rows.
pub(crate) fn decode(
    chunks: &[KeptRows],
    leaf: Leaf,
    write: &mut dyn FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    /// Entries are mostly written after the turn, so that the next one need not wait for that.
    const MOST_HELD: usize = 32 << 20;
    /// A row of this size is quicker to pass over than to decode with its neighbours.
    const LARGE_ROW: usize = 256;
    const STEP: usize = 256 << 10;
    let [KeptRows { group, after, .. }, ..] = chunks else { return Ok(()) };
    let (mut held, mut held_bytes, step) = (Vec::new(), 0, STEP.div_ceil(group.row_bytes));
    let in_file = |error: Error| error.in_file(group.file.name());
    let reader = group.take_reader(leaf, *after).map_err(in_file).and_then(|mut reader| {
        for kept in chunks {
            let mut done = kept.after;
            while let Some(start) =
                (done.max(kept.rows.start)..kept.rows.end).find(|&row| kept.has(row))
            {
                let end = kept.rows.end.min(start + step as u64);
                let first_dropped = (start..end)
                    .take_while(|_| group.row_bytes >= LARGE_ROW)
                    .find(|&row| !kept.has(row));
                let rows = start..first_dropped.unwrap_or(end);
                let skip = (start - std::mem::replace(&mut done, rows.end)) as usize;
                let records =
                    guarded(|| reader.read(skip, (rows.end - start) as usize)).map_err(in_file)?;
                let entries = rows
                    .filter(|&row| kept.has(row))
                    .map(|row| records.get((row - start) as usize));
                let entries = Vec::from_iter(entries).concat();
                held_bytes += entries.len();
                held.push(entries);
                if held_bytes >= MOST_HELD {
                    held_bytes = 0;
                    held.drain(..).try_for_each(|entries| write(&entries))?;
                }
            }
        }
        Ok(reader)
    });
    let failure = reader.as_ref().err().cloned();
    lock(&group.readers.idle).insert(leaf, (chunks[chunks.len() - 1].rows.end, reader));
    group.readers.is_returned.notify_all();
    failure.map_or_else(|| held.iter().try_for_each(|entries| write(entries)), Err)
}
