//! Files of records that must be read out of order. Each is a [`Source`], not a parser.

mod npz;
mod packed;
#[cfg_attr(not(feature = "parquet"), path = "parquet/absent.rs")]
mod parquet;
mod storage;
mod table;

use std::{ops::Range, sync::Arc};

use self::storage::Storage;
pub use self::table::TableColumn;
pub(super) use self::{
    parquet::{integer_keys, shard},
    storage::Spooling,
    table::Table,
};
use super::{
    Collector, Options,
    survey::{self, Findings, Sample, Surveyed},
};
use crate::{
    Error, Result,
    chunk::{
        Chunk,
        notes::Schema,
        source::{AnySource, Claim},
    },
};

pub(crate) struct Container {
    /// Whether a head begins as this container does.
    pub sniff: fn(&[u8]) -> bool,
    open: for<'a> fn(Located<'a>) -> Result<Contents<'a>>,
}

struct Contents<'a> {
    records: AnySource<'a>,
    /// Whether the cells may be text, and not just numbers or Booleans.
    has_text_cells: bool,
}

impl<'a> Contents<'a> {
    /// The records, once they have passed the survey. `sampler` reads the first of them under other options.
    fn surveyed(
        self,
        name: &Arc<str>,
        options: &Options,
        sampler: impl Fn(&Options) -> Sample,
    ) -> Result<AnySource<'a>> {
        // Without symbols, the survey only looks for boards of nothing but `#`.
        let findings = match options
            .survey
            .as_ref()
            .filter(|_| options.has_symbols() || self.has_text_cells)
        {
            Some(reading) => survey::judge(&sampler(reading), sampler, options)?,
            None => Findings::default(),
        };
        Ok(Surveyed::source(findings, name.clone(), options.rules, self.records))
    }
}

pub(super) static PARQUET: Container = Container {
    sniff: |head| {
        head.starts_with(b"PAR1") && head.get(4).is_none_or(|byte| !byte.is_ascii_graphic())
    },
    open: parquet::open,
};
pub(super) static NPZ: Container = Container { sniff: npz::sniff, open: npz::open };

#[derive(Clone)]
struct Located<'a> {
    name: Arc<str>,
    storage: Storage,
    /// If this is set, only the records that are stored starting in this range of bytes are read.
    part: Option<Range<u64>>,
    options: &'a Options,
}

impl Located<'_> {
    /// Starts a chunk with `records` out of `total`, less so many that are `done`. Each tells
    /// what they are made of, as the first of the file may be damaged, or in another part.
    fn collector<'c>(
        &self,
        chunk: &'c mut Chunk,
        records: Range<u64>,
        done: usize,
        total: u64,
        schema: &Schema,
    ) -> Collector<'c> {
        let share = |records: u64| {
            (u128::from(self.storage.len()) * u128::from(records) / u128::from(total.max(1))) as u64
        };
        (chunk.numbering.in_source_before, chunk.bytes) = match done {
            0 => (records.start, share(records.end) - share(records.start)),
            _ => (records.start + done as u64, 0),
        };
        let mut out = Collector::new(chunk, &self.name, self.options.rules);
        if self.options.field_map.declares() {
            out.declare(schema.clone());
        }
        out
    }
}

/// A source's last piece, which has only an error to give. The error ends that `part` of the file.
fn failure<'a>(
    name: &Arc<str>,
    part: &'static str,
    options: &'a Options,
    error: Error,
) -> Claim<'a> {
    let name = name.clone();
    let fail =
        move |chunk: &mut Chunk| Collector::new(chunk, &name, options.rules).fail_in(part, error);
    Claim::independent(fail, None)
}
