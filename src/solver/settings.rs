//! The settings that every job shares.

use std::{ops::ControlFlow, sync::Arc};

use super::Solver;
use crate::{
    Condition, Coords, Event, InputFormat, Quantity, ShapeRule, SimdLevel, Start,
    input::settings::field_map::FieldMap, pipeline::ranking::Ranking,
};

impl<'a> Solver<'a> {
    /// Uses this many threads, or all cores for 0.
    pub fn threads(self, threads: usize) -> Self {
        Solver { threads, ..self }
    }

    /// Forces a vector level. A run fails if the CPU lacks it.
    pub fn simd(self, simd: SimdLevel) -> Self {
        Solver { simd, ..self }
    }

    /// Whether to map large files, which is the default, or to read them.
    ///
    /// If another process truncates a file while it is mapped, this one dies of `SIGBUS`.
    pub fn mmap(mut self, mmap: bool) -> Self {
        self.mmap = mmap;
        self
    }

    /// About how many bytes of input a thread takes at a time. The default, 1 MiB, suits most CPUs,
    /// and grows up to 4 MiB on long files.
    pub fn chunk_size(mut self, bytes: usize) -> Self {
        self.rules.chunk_size = bytes.clamp(1, 16 << 20);
        self.rules.weight = self.rules.chunk_size;
        self
    }

    /// Reads every input as this format, instead of detecting it.
    pub fn input_format(mut self, format: InputFormat) -> Self {
        self.format = Some(format);
        self
    }

    /// Takes cells that equal any of `symbols` as mines, and all others as safe.
    pub fn mine(mut self, symbols: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.symbols.mines = symbols.into_iter().map(Into::into).collect();
        self
    }

    /// Takes cells that equal any of `symbols` as safe. A cell that is neither one of them, a mine nor a
    /// number from 0 to 8 is then an error. If `" "` is among them, spaces never separate or pad.
    pub fn safe(mut self, symbols: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.symbols.safe = symbols.into_iter().map(Into::into).collect();
        self
    }

    /// Takes the board from this field of each record, such as `meta.grid`. The default is `board`.
    pub fn field(self, path: &str) -> Self {
        Solver {
            field_map: FieldMap { field: Some(path.to_owned()), is_pairs: false, ..self.field_map },
            ..self
        }
    }

    /// Takes the mines from a list of coordinates in this field, in place of
    /// [`field`](Solver::field). It needs [`shape`](Solver::shape).
    pub fn pairs(self, path: &str) -> Self {
        Solver {
            field_map: FieldMap { field: Some(path.to_owned()), is_pairs: true, ..self.field_map },
            ..self
        }
    }

    /// States each board's shape: `(rows, cols)`, or a parsed [`ShapeRule`] that names fields.
    pub fn shape(mut self, shape: impl Into<ShapeRule>) -> Self {
        self.field_map.shape = Some(shape.into().0);
        self
    }

    /// How records address a cell.
    pub fn coords(self, coords: Coords) -> Self {
        Solver { field_map: FieldMap { coords, has_coords: true, ..self.field_map }, ..self }
    }

    /// Takes the elements or the values at this path of a JSON document as its records.
    pub fn records_at(self, path: &str) -> Self {
        Solver { field_map: FieldMap { each: Some(path.to_owned()), ..self.field_map }, ..self }
    }

    /// Copies these fields of each record, such as an id, to the output, before its other columns.
    pub fn carry(self, paths: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Solver {
            field_map: FieldMap {
                carried: paths.into_iter().map(Into::into).collect(),
                ..self.field_map
            },
            ..self
        }
    }

    /// Has a carried value of Parquet, whose type JSON lacks, come as `{"\u0000TYPE": value}`. The types
    /// are `timestamp`, `date`, `time`, `decimal`, `uuid`, `bytes` (in hex), and `duration` (in ns).
    #[doc(hidden)]
    pub fn tag_types(self, tags_types: bool) -> Self {
        Solver { field_map: FieldMap { tags_types, ..self.field_map }, ..self }
    }

    /// Takes each board's first click from this field of its record.
    pub fn start_field(self, path: &str) -> Self {
        Solver { field_map: FieldMap { start: Some(path.to_owned()), ..self.field_map }, ..self }
    }

    /// Sets every board's first click. It overrules that of a format or a generator, and a run that
    /// has no use for it warns.
    pub fn start(mut self, start: Start) -> Self {
        self.parameters.start = Some(start);
        self
    }

    /// Gives the row and column of the first click for each board of the input in turn, bad ones
    /// too. These overrule any other.
    pub fn starts(mut self, cells: impl IntoIterator<Item = (usize, usize)>) -> Self {
        self.parameters.starts = Some(cells.into_iter().collect());
        self
    }

    /// Multiplies the work and memory that `logic` or `optimum` may spend on one board. The default
    /// is 1. A board that needs more is a bad board.
    pub fn effort(mut self, effort: u64) -> Self {
        self.parameters.effort = effort;
        self
    }

    /// Whether to skip bad boards and files, with an [`Event::Skipped`] for each, instead of failing.
    pub fn keep_going(mut self, keep_going: bool) -> Self {
        self.rules.keep_going = keep_going;
        self.parameters.keep_going = keep_going;
        self
    }

    /// Whether to take the input as the other settings say, even where it is probably something else:
    /// positions, coordinates or notes that are read as layouts, or shifted fields of CSV. By default
    /// those are errors.
    pub fn as_is(mut self, as_is: bool) -> Self {
        self.rules.as_is = as_is;
        self
    }

    /// Whether warnings are errors.
    pub fn strict(mut self, strict: bool) -> Self {
        self.rules.strict = strict;
        self
    }

    /// Turns the readers' fast paths off, for comparison with them.
    #[cfg(any(test, fuzzing))]
    pub fn general_parsers_only(mut self) -> Self {
        self.rules.general_parsers_only = true;
        self
    }

    /// Keeps only the boards that meet this condition, and any others given.
    pub fn filter(mut self, condition: Condition) -> Self {
        self.picking.conditions.push(condition);
        self
    }

    /// Keeps the `count` boards that are highest in `by`, best first. Ties go to the earlier case.
    pub fn top(mut self, count: usize, by: impl Into<Quantity>) -> Self {
        self.picking.ranking = Some(Ranking { by: by.into(), count, highest: true });
        self
    }

    /// Keeps the `count` boards that are lowest in `by`, best first. Ties go to the earlier case.
    pub fn bottom(mut self, count: usize, by: impl Into<Quantity>) -> Self {
        self.picking.ranking = Some(Ranking { by: by.into(), count, highest: false });
        self
    }

    /// Stops after the first `count` boards that meet the conditions, and warns if there are fewer.
    /// A run fails if it has a ranking too.
    pub fn limit(mut self, count: u64) -> Self {
        self.picking.limit = Some(count);
        self
    }

    /// Whether to compress what is written, as one gzip member and on the run's threads.
    pub fn gzip(self, gzip: bool) -> Self {
        Solver { gzip, ..self }
    }

    /// Calls `handler` with progress and warnings. It can cancel the run by returning `Break`.
    pub fn on_event(
        self,
        handler: impl Fn(Event<'_>) -> ControlFlow<()> + Send + Sync + 'a,
    ) -> Self {
        Solver { handler: Arc::new(handler), ..self }
    }

    /// Makes [`records`](Solver::records) write CSV with tabs between its fields, or without.
    /// By default it keeps the input's delimiter.
    pub fn tab_separated(self, tabs: bool) -> Self {
        Solver { field_map: FieldMap { tabs: Some(tabs), ..self.field_map }, ..self }
    }
}
