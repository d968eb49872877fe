//! How to read an input, once the settings are resolved.

use std::{ops::RangeInclusive, sync::Arc};

use super::{field_map::FieldMap, legend::Legend, mine::Mine, vocabulary::Vocabularies};
use crate::{
    Result,
    chunk::{band::Banding, source::threads_worth_starting},
    memory::SpareBuffers,
    settings::{Settings, USUAL_CHUNK_SIZE},
    simd::Backend,
};

/// How many times its usual size a piece of a long input may have.
pub(in crate::input) const MOST_GROWTH: usize = 4;

const SAMPLE_CHUNK_SIZE: usize = 16 << 10;

#[derive(Debug, Default)]
pub(crate) struct Options {
    pub settings: Arc<Settings>,
    pub mine: Option<Mine>,
    /// Set if the input is positions.
    pub legend: Option<Arc<Legend>>,
    /// How the survey reads the start of each file, if there is anything for it to check.
    pub survey: Option<Box<Options>>,
    pub field_map: Arc<FieldMap>,
    pub vocabularies: Arc<Vocabularies>,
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

    /// The options for layouts or for positions, as the `rules` say.
    pub(crate) fn new(settings: &Settings, field_map: FieldMap, rules: Rules) -> Result<Options> {
        let (legend, mine) = match rules.reads_positions {
            true => (Some(Arc::new(Legend::new(settings)?)), None),
            false => (None, Mine::new(settings)?),
        };
        let surveying_legend = match &legend {
            _ if settings.as_is || field_map.is_pairs => None,
            // Only under the default symbols can `*` and -1 be mistaken for known mines.
            Some(legend) => {
                (settings.closed.is_empty() && settings.mine.is_empty()).then(|| legend.clone())
            }
            None => Some(Legend::lenient(mine.as_ref()).into()),
        };
        let options = Options {
            settings: settings.clone().into(),
            vocabularies: Vocabularies::new(mine.as_ref()).into(),
            field_map: field_map.into(),
            mine,
            legend,
            rules,
            ..Options::default()
        };
        Ok(Options {
            survey: surveying_legend.map(|legend| options.for_sample(Some(legend)).into()),
            ..options
        })
    }

    /// The options without the survey.
    #[cfg(test)]
    pub(crate) fn for_tests(settings: &Settings, reads_positions: bool) -> Options {
        let rules = Rules::new(settings, reads_positions).unwrap();
        Options {
            survey: None,
            ..Options::new(settings, FieldMap::new(settings).unwrap(), rules).unwrap()
        }
    }

    /// Whether the cells are told by symbols, as in positions and under a mine symbol.
    pub(crate) fn has_symbols(&self) -> bool {
        self.legend.is_some() || self.mine.is_some()
    }

    /// Whether every cell has been named, so that a line of text is a row only if it has no others.
    pub(crate) fn names_all_cells(&self) -> bool {
        self.legend.is_some() || self.mine.as_ref().is_some_and(Mine::names_all_cells)
    }

    /// The options for reading nothing but the first boards: as positions under a `legend`, or else
    /// as the run reads layouts.
    pub(crate) fn for_sample(&self, legend: Option<Arc<Legend>>) -> Options {
        let FieldMap { field, is_pairs, shape, coords, each, .. } =
            FieldMap::clone(&self.field_map);
        let rules = Rules {
            backend: self.rules.backend,
            keep_going: self.rules.keep_going,
            as_is: self.rules.as_is,
            general_parsers_only: self.rules.general_parsers_only,
            reads_positions: legend.is_some(),
            banding: Banding::Always,
            chunk_size: SAMPLE_CHUNK_SIZE,
            ..Rules::plain()
        };
        Options {
            settings: self.settings.clone(),
            mine: self.mine.clone().filter(|_| legend.is_none()),
            legend,
            field_map: FieldMap { field, is_pairs, shape, coords, each, ..FieldMap::default() }
                .into(),
            vocabularies: self.vocabularies.clone(),
            rules,
            ..Options::default()
        }
    }
}

/// The part of the options that every parser is handed with each piece, and so is cheap to copy.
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
    /// Whether the run starts only the [threads that repay their start](threads_worth_starting).
    pub limits_threads: bool,
}

impl Rules {
    pub(crate) fn new(settings: &Settings, reads_positions: bool) -> Result<Rules> {
        let Settings { keep_going, strict, as_is, general_parsers_only, .. } = *settings;
        let chunk_size = settings.clamped_chunk_size();
        Ok(Rules {
            backend: Backend::new(settings.simd)?,
            keep_going,
            strict,
            as_is,
            general_parsers_only,
            reads_positions,
            chunk_size,
            weight: chunk_size,
            ..Rules::default()
        })
    }

    /// The size of the next piece of an input that has so many bytes `left`, and whose pieces may have
    /// any of some `sizes`.
    ///
    /// Each piece costs some microseconds of serial work, which limits how many cores can be kept busy.
    /// So pieces start large, and shrink towards the end so that all threads finish together.
    pub(crate) fn piece_size(&self, sizes: RangeInclusive<usize>, left: u64) -> usize {
        const PIECES_LEFT_PER_THREAD: u64 = 2;
        let most = if self.limits_threads { threads_worth_starting(left) } else { usize::MAX };
        let threads = self.grows_for_threads.map(|threads| threads.min(most) as u64);
        let share = threads.map(|threads| left / (PIECES_LEFT_PER_THREAD * threads));
        share.unwrap_or(0).min(*sizes.end() as u64).max(*sizes.start() as u64) as usize
    }

    pub(crate) fn plain() -> Rules {
        Rules { chunk_size: USUAL_CHUNK_SIZE, weight: USUAL_CHUNK_SIZE, ..Rules::default() }
    }
}
