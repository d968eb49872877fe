//! Refuses a file that is probably not what the settings say it is.
//!
//! Under a mine symbol nearly anything reads as a layout: positions, coordinates and prose. The
//! parsers keep only one bit of each cell, so they can't tell. The survey therefore reads the first
//! boards of each file as positions, which keeps the cells' values, and holds them against its rules. It
//! does so before the file is parsed, so that the fast paths pay nothing and no wrong answer is written first.
//!
//! What can only be seen in lines of text, such as spaces or a size above the rows, is checked in `text/`.

mod rules;
mod sample;
mod source;
mod values;

pub(crate) use self::rules::no_mine;
pub(super) use self::{sample::Sample, source::Surveyed};
use super::{Collector, Options};
use crate::{Result, bitmap::codes::MINE, text::lines};

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Findings {
    /// Whether the file is refused unless a mine turns up after its first boards.
    pub needs_mine: bool,
}

impl Findings {
    pub(super) fn note(self, out: &mut Collector<'_>) {
        if self.needs_mine {
            out.require_mine();
        }
    }
}

/// Whether the survey could find anything in a file with this `head`. Most files of layouts, and of
/// positions, are spared the survey.
pub(super) fn is_needed(head: &[u8], has_records: bool, options: &Options) -> bool {
    let has = |text: &[u8]| memchr::memmem::find(head, text).is_some();
    let is_all_hashes = |line: &[u8]| line.contains(&b'#') && !line.contains(&b'.');
    match (&options.survey, &options.legend, &options.mine) {
        (None, ..) => false,
        (_, Some(_), _) => has(b"*") || has(b"-1") || !head.is_ascii(),
        (_, _, Some(_)) => true,
        _ => has(b"#") && (has_records || lines(head).take(64).any(is_all_hashes)),
    }
}

/// Judges a file by a `sample` that was taken under the options of the survey. Only a file that is about to
/// be refused is sampled again, with `resample`.
pub(super) fn judge(
    sample: &Sample,
    resample: impl FnOnce(&Options) -> Sample,
    options: &Options,
) -> Result<Findings> {
    let refusal = rules::ALL.iter().find_map(|rule| rule(sample, options));
    let missing_mine =
        options.mine.as_ref().filter(|mine| rules::lacks_mine(sample, mine, options));
    if options.legend.is_some() || refusal.is_none() && missing_mine.is_none() {
        return refusal.map_or(Ok(Findings::default()), Err);
    }
    // A few odd texts have other cells as positions than as layouts, and can't be judged.
    let layouts = resample(&options.for_sample(None));
    match (refusal, missing_mine) {
        (Some(refusal), _) if layouts.first_width == sample.first_width => Err(refusal),
        (_, Some(mine)) if layouts.first_width.is_some() && !layouts.has(MINE) => {
            match layouts.is_whole_file {
                true => Err(no_mine(mine)),
                false => Ok(Findings { needs_mine: true }),
            }
        }
        _ => Ok(Findings::default()),
    }
}

/// Whether the next board could decide for or against the file, so that a slow pipe must wait for it.
pub(super) fn is_undecided(sample: &Sample, options: &Options) -> bool {
    let is_blank = options.mine.is_some() && sample.is_blank();
    sample.is_short
        && (is_blank
            || rules::has_mines_alone(sample, options)
            || rules::is_all_hashes(sample, options))
}
