//! How to read an input.

use std::{ops::RangeInclusive, sync::Arc};

use super::{
    field_map::FieldMap,
    format::InputFormat,
    legend::{Legend, Symbols},
    mine::Mine,
    vocabulary::Vocabularies,
};
use crate::{Result, chunk::band::Banding, memory::SpareBuffers, simd::Backend};

const CHUNK_SIZE: usize = 1 << 20;

/// How many times its usual size a piece of a long input may have.
pub(in crate::input) const MOST_GROWTH: usize = 4;

const SAMPLE_CHUNK_SIZE: usize = 16 << 10;

#[derive(Debug, Default)]
pub(crate) struct Options {
    pub format: Option<InputFormat>,
    pub mine: Option<Mine>,
    /// Set if the input is positions.
    pub legend: Option<Arc<Legend>>,
    /// How the survey reads the start of each file, if there is anything for it to check.
    pub survey: Option<Box<Options>>,
    pub field_map: Arc<FieldMap>,
    pub vocabularies: Arc<Vocabularies>,
    pub mmap: bool,
    /// Whether the input is a single file, which must then have every field that is named.
    pub is_one_file: bool,
    /// Whether the input is one share of a larger one, whose other shares other runs read.
    pub is_share: bool,
    pub rules: Rules,
    pub spare_buffers: SpareBuffers,
}

impl Options {
    pub(crate) fn plain() -> Options {
        let rules = Rules::plain();
        Options { vocabularies: Vocabularies::new(None).into(), rules, ..Options::default() }
    }

    /// Has the input read as positions. With `has_default_symbols`, the survey checks that `*` and -1
    /// don't stand for closed cells.
    pub(crate) fn read_positions(&mut self, legend: Legend, has_default_symbols: bool) {
        (self.legend, self.rules.reads_positions) = (Some(legend.into()), true);
        if has_default_symbols && !self.rules.as_is {
            self.survey = Some(self.for_sample(self.legend.clone()).into());
        }
    }

    pub(crate) fn read_layouts(&mut self, symbols: &Symbols) -> Result<()> {
        self.mine = Mine::new(&symbols.mines, &symbols.safe)?;
        self.vocabularies = Vocabularies::new(self.mine.as_ref()).into();
        if !self.rules.as_is && !self.field_map.is_pairs {
            let lenient = Legend::lenient(self.mine.as_ref());
            self.survey = Some(self.for_sample(Some(lenient.into())).into());
        }
        Ok(())
    }

    /// Whether every cell has been named, so that a line of text is a row only if it has no others.
    pub(crate) fn names_all_cells(&self) -> bool {
        self.legend.is_some() || self.mine.as_ref().is_some_and(Mine::names_all_cells)
    }

    /// The options for reading nothing but the first boards: as positions under a `legend`, or else
    /// as the run reads layouts.
    pub(crate) fn for_sample(&self, legend: Option<Arc<Legend>>) -> Options {
        let FieldMap { field, shape, each, .. } = FieldMap::clone(&self.field_map);
        let rules = Rules {
            backend: self.rules.backend,
            keep_going: self.rules.keep_going,
            as_is: self.rules.as_is,
            reads_positions: legend.is_some(),
            banding: Banding::Always,
            chunk_size: SAMPLE_CHUNK_SIZE,
            ..Rules::plain()
        };
        Options {
            format: self.format,
            mine: self.mine.clone().filter(|_| legend.is_none()),
            legend,
            field_map: FieldMap { field, shape, each, ..FieldMap::default() }.into(),
            vocabularies: self.vocabularies.clone(),
            rules,
            ..Options::default()
        }
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Rules {
    pub backend: Backend,
    pub keep_going: bool,
    pub strict: bool,
    /// Turns off the checks for input that is probably not what the settings say.
    pub as_is: bool,
    /// Turns the fast paths off, so that tests and fuzzers can compare them with the general parsers.
    pub general_parsers_only: bool,
    pub reads_positions: bool,
    pub banding: Banding,
    /// The size to aim for, in bytes of input or in cells.
    pub chunk_size: usize,
    /// About how many bytes of results a chunk of that size makes.
    pub weight: usize,
    /// If pieces may grow beyond `chunk_size`, the number of threads that they must still keep busy.
    pub grows_for_threads: Option<usize>,
}

impl Rules {
    pub(crate) fn has_usual_chunks(&self) -> bool {
        self.chunk_size == CHUNK_SIZE
    }

    /// The size of the next piece of an input that has so many bytes `left`, and whose pieces may have
    /// any of some `sizes`.
    ///
    /// Each piece costs some microseconds of serial work, which limits how many cores can be kept busy.
    /// So pieces start large, and shrink towards the end so that all threads finish together.
    pub(crate) fn piece_size(&self, sizes: RangeInclusive<usize>, left: u64) -> usize {
        const PIECES_LEFT_PER_THREAD: u64 = 2;
        let share =
            self.grows_for_threads.map(|threads| left / (PIECES_LEFT_PER_THREAD * threads as u64));
        share.unwrap_or(0).min(*sizes.end() as u64).max(*sizes.start() as u64) as usize
    }

    pub(crate) fn plain() -> Rules {
        Rules { chunk_size: CHUNK_SIZE, weight: CHUNK_SIZE, ..Rules::default() }
    }
}
