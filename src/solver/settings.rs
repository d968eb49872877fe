//! The settings that every job shares.

use std::{ops::ControlFlow, sync::Arc};

use super::Solver;
use crate::{
    Column, Condition, Coords, Event, InputFormat, Quantity, Reveal, SimdLevel, Start,
    input::layout::Layout, pipeline::ranking::Ranking,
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

    /// Takes cells equal to `symbol` as mines, and all others as safe.
    pub fn mine(self, symbol: &str) -> Self {
        self.mines([symbol])
    }

    /// Like [`mine`](Solver::mine), with any of several symbols. Either replaces earlier ones.
    pub fn mines(mut self, symbols: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.symbols.mines = symbols.into_iter().map(Into::into).collect();
        self
    }

    /// Takes the board from this field of each record, such as `meta.grid`. The default is `board`.
    pub fn field(self, path: &str) -> Self {
        Solver {
            layout: Layout { field: Some(path.to_owned()), is_pairs: false, ..self.layout },
            ..self
        }
    }

    /// Takes the mines from a list of coordinates in this field, in place of
    /// [`field`](Solver::field). It needs [`shape`](Solver::shape).
    pub fn pairs(self, path: &str) -> Self {
        Solver {
            layout: Layout { field: Some(path.to_owned()), is_pairs: true, ..self.layout },
            ..self
        }
    }

    /// States each board's shape, rows first: `16,30`, `height,width`, or a field that holds both.
    pub fn shape(self, shape: &str) -> Self {
        Solver { shape: Some(shape.to_owned()), ..self }
    }

    /// How records address a cell.
    pub fn coords(self, coords: Coords) -> Self {
        Solver { layout: Layout { coords, has_coords: true, ..self.layout }, ..self }
    }

    /// Takes the elements or the values at this path of a JSON document as its records.
    pub fn each(self, path: &str) -> Self {
        Solver { layout: Layout { each: Some(path.to_owned()), ..self.layout }, ..self }
    }

    /// Carries these fields of each record to the output, before its other columns.
    pub fn with(self, paths: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Solver {
            layout: Layout { carried: paths.into_iter().map(Into::into).collect(), ..self.layout },
            ..self
        }
    }

    /// Has a carried value of Parquet, whose type JSON lacks, come as `{"\u0000TYPE": value}`. The types
    /// are `timestamp`, `date`, `time`, `decimal`, `uuid`, `bytes` (in hex), and `duration` (in ns).
    #[doc(hidden)]
    pub fn tag_types(self, tags_types: bool) -> Self {
        Solver { layout: Layout { tags_types, ..self.layout }, ..self }
    }

    /// Takes each board's first click from this field of its record.
    pub fn start_field(self, path: &str) -> Self {
        Solver { layout: Layout { start: Some(path.to_owned()), ..self.layout }, ..self }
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

    /// Like [`reveal_at`](Solver::reveal_at).
    pub fn reveal(self, moment: Reveal) -> Self {
        self.reveal_at(moment.into())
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

    /// Keeps the `count` boards that are highest in `column`, best first. Ties go to the earlier case.
    pub fn top(self, count: usize, column: Column) -> Self {
        self.top_by(count, column.into())
    }

    /// Keeps the `count` boards that are lowest in `column`, best first. Ties go to the earlier case.
    pub fn bottom(self, count: usize, column: Column) -> Self {
        self.bottom_by(count, column.into())
    }

    /// Like [`top`](Solver::top), by a column or a ratio.
    pub fn top_by(mut self, count: usize, by: Quantity) -> Self {
        self.picking.ranking = Some(Ranking { by, count, highest: true });
        self
    }

    /// Like [`bottom`](Solver::bottom), by a column or a ratio.
    pub fn bottom_by(mut self, count: usize, by: Quantity) -> Self {
        self.picking.ranking = Some(Ranking { by, count, highest: false });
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
    pub fn tabs(self, tabs: bool) -> Self {
        Solver { layout: Layout { tabs: Some(tabs), ..self.layout }, ..self }
    }
}
