//! How to read an input.

use std::{fmt, ops::RangeInclusive, sync::Arc};

use super::{
    InputFormat, bytes::pieces::SpareBuffers, layout::Layout, legend::Legend,
    vocabulary::Vocabularies,
};
use crate::{
    Error, Result, chunk::band::Banding, kernel::pack::Alphabet, simd::Backend, text::number,
};

/// The default for [`Rules::chunk_size`].
const CHUNK_SIZE: usize = 1 << 20;

/// How many times its usual size a piece of a long input may have.
pub(super) const MOST_GROWTH: usize = 4;

/// The size of the chunks in which the survey reads the start of a file.
const SAMPLE_CHUNK_SIZE: usize = 16 << 10;

#[derive(Debug, Default)]
pub(crate) struct Options {
    pub format: Option<InputFormat>,
    pub mine: Option<Mine>,
    /// Set if the input is positions.
    pub legend: Option<Arc<Legend>>,
    /// How the survey reads the start of each file, if there is anything for it to check.
    pub survey: Option<Box<Options>>,
    pub layout: Arc<Layout>,
    pub vocabularies: Arc<Vocabularies>,
    pub mmap: bool,
    pub rules: Rules,
    pub spare_buffers: SpareBuffers,
}

impl Options {
    /// For one board of the usual cells.
    pub(crate) fn plain() -> Options {
        let rules = Rules::plain();
        Options { vocabularies: Vocabularies::new(None).into(), rules, ..Options::default() }
    }

    /// Has the input read as positions. With `has_default_symbols`, the survey checks that `*` and -1
    /// don't stand for closed cells.
    pub(crate) fn read_positions(&mut self, legend: Legend, has_default_symbols: bool) {
        (self.legend, self.mine, self.rules.reads_positions) = (Some(legend.into()), None, true);
        if has_default_symbols && !self.rules.as_is {
            self.survey = Some(self.for_sample(self.legend.clone()).into());
        }
    }

    /// Has the input read as layouts, and the survey check that it is.
    pub(crate) fn read_layouts(&mut self) -> Result<()> {
        self.mine.iter().try_for_each(Mine::check)?;
        if !self.rules.as_is && !self.layout.is_pairs {
            let lenient = Legend::lenient(self.mine.as_ref());
            self.survey = Some(self.for_sample(Some(lenient.into())).into());
        }
        Ok(())
    }

    /// The options for reading nothing but the first boards: as positions under a `legend`, or else
    /// as the run reads layouts.
    pub(crate) fn for_sample(&self, legend: Option<Arc<Legend>>) -> Options {
        let Layout { field, shape, each, .. } = Layout::clone(&self.layout);
        let rules = Rules {
            backend: self.rules.backend,
            keep_going: self.rules.keep_going,
            reads_positions: legend.is_some(),
            banding: Banding::Always,
            chunk_size: SAMPLE_CHUNK_SIZE,
            ..Rules::plain()
        };
        Options {
            format: self.format,
            mine: self.mine.clone().filter(|_| legend.is_none()),
            legend,
            layout: Layout { field, shape, each, ..Layout::default() }.into(),
            vocabularies: self.vocabularies.clone(),
            rules,
            ..Options::default()
        }
    }
}

/// What holds for every chunk of a run.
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
    /// About how many bytes of results that makes.
    pub weight: usize,
    /// The run's threads, if chunks may be larger than that where there are enough for them all.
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

/// The user's symbols for a mine: one or more. Every other cell is then safe.
#[derive(Debug, Clone)]
pub(crate) struct Mine(Vec<Symbol>);

#[derive(Debug, Clone)]
pub(crate) struct Symbol {
    pub text: String,
    pub number: Option<f64>,
}

impl Symbol {
    pub(super) fn new(text: &str) -> Symbol {
        Symbol { text: text.to_owned(), number: number(text) }
    }

    pub(super) fn is_forbidden(character: char) -> bool {
        character.is_whitespace() || character.is_control() || ",;\"".contains(character)
    }

    /// Numbers compare by value, so that `-1` finds `-1.0`.
    #[inline]
    pub(super) fn matches(&self, cell: &[u8]) -> bool {
        let by_value = || cell.len() > 1 || self.text.len() > 1;
        cell == self.text.as_bytes()
            || self.number.is_some() && by_value() && number(cell) == self.number
    }
}

impl Mine {
    pub(crate) fn new(symbols: &[String]) -> Option<Mine> {
        (!symbols.is_empty()).then(|| Mine(symbols.iter().map(|text| Symbol::new(text)).collect()))
    }

    /// Refuses symbols that no layout can have. Positions have looser rules.
    fn check(&self) -> Result<()> {
        if self
            .0
            .iter()
            .any(|Symbol { text, .. }| text.is_empty() || text.contains(Symbol::is_forbidden))
        {
            return Err(Error::usage(
                "a mine symbol can't be empty, or hold a separator or a quote; for several, repeat --mine",
            ));
        }
        Ok(())
    }

    pub(crate) fn symbols(&self) -> &[Symbol] {
        &self.0
    }

    #[inline]
    pub(crate) fn matches(&self, cell: &[u8]) -> bool {
        self.0.iter().any(|symbol| symbol.matches(cell))
    }

    pub(crate) fn matches_number(&self, cell: f64) -> bool {
        self.0.iter().any(|symbol| symbol.number == Some(cell))
    }

    /// A Boolean is a mine by its name, or as 1 or 0.
    pub(crate) fn matches_bool(&self, cell: bool) -> bool {
        let is_name =
            |symbol: &Symbol| symbol.text.eq_ignore_ascii_case(if cell { "true" } else { "false" });
        self.0.iter().any(is_name) || self.matches_number(u8::from(cell).into())
    }

    pub(crate) fn occurs_in(&self, text: &[u8]) -> bool {
        self.0.iter().any(|symbol| memchr::memmem::find(text, symbol.text.as_bytes()).is_some())
    }

    pub(crate) fn has_number(&self) -> bool {
        self.0.iter().any(|symbol| symbol.number.is_some())
    }

    /// A list of coordinates could only pass for a board under such a symbol.
    pub(crate) fn may_be_coordinate(&self) -> bool {
        self.0.iter().any(|symbol| symbol.number.is_some_and(|number| number >= 0.0))
    }

    /// A symbol of several characters, which only fits among cells that are separated.
    pub(crate) fn long_symbol(&self) -> Option<&str> {
        self.0.iter().map(|symbol| &*symbol.text).find(|text| text.chars().nth(1).is_some())
    }

    /// The cells that the fast paths take, if there are up to two mines of one byte.
    pub(crate) fn alphabet(mine: Option<&Mine>) -> Option<Alphabet> {
        let Some(mine) = mine else { return Some(Alphabet { mines: *b"*#", safe: b'.' }) };
        let (([first, last], _) | ([first], last)) = (mine.symbols(), &mine.0[0]) else {
            return None;
        };
        let (&[first], &[last]) = (first.text.as_bytes(), last.text.as_bytes()) else {
            return None;
        };
        let likely: &[u8] = if first.is_ascii_digit() || first == b'.' { b"012" } else { b".01" };
        let safe = likely.iter().copied().find(|safe| ![first, last].contains(safe))?;
        Some(Alphabet { mines: [first, last], safe })
    }
}

impl fmt::Display for Mine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let quoted: Vec<_> = self.0.iter().map(|symbol| format!("`{}`", symbol.text)).collect();
        f.write_str(&quoted.join(" or "))
    }
}
