//! Refuses a file that is probably not what the flags say it is.
//!
//! Under a mine symbol nearly anything reads as a layout: positions, coordinates and prose. The
//! parsers keep only one bit of each cell, so they can't tell. The survey therefore reads the first
//! boards of each file once more, as positions, which keeps the cells' values. It does so before
//! the file is parsed, so that the fast paths pay nothing and no wrong answer is written first.

mod sample;
mod source;
mod values;

pub(super) use self::{sample::Sample, source::Surveyed};
use super::{Collector, Mine, Options};
use crate::{
    Error, Reason, Result,
    bitmap::codes::{CLOSED, MINE},
    text::lines,
};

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

pub(super) type Sampler<'s> = dyn Fn(&Options) -> Sample + 's;

/// Whether the survey could find anything in a file with this `head`. Most files of layouts, and of
/// positions, are spared a second reading.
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

/// Judges a file by `sample`, which was taken under the options of the survey.
pub(super) fn judge(sample: Sample, sampler: &Sampler<'_>, options: &Options) -> Result<Findings> {
    if options.legend.is_some() {
        let has_mines_alone = sample.has(MINE) && !sample.has(CLOSED);
        return if has_mines_alone { Err(no_closed_cell()) } else { Ok(Findings::default()) };
    }
    let is_all_hashes = sample.boards > 1 && sample.is_all_hashes(options);
    let refusal = sample.refusal.clone().or_else(|| is_all_hashes.then(|| all_hashes(&sample)));
    // A bad board that is skipped may have had the only mine.
    let is_blank =
        sample.is_blank() && (sample.is_whole_file || sample.is_short && options.rules.keep_going);
    let mine = options.mine.as_ref().filter(|_| !sample.has(MINE) && !is_blank);
    if refusal.is_none() && mine.is_none() {
        return Ok(Findings::default());
    }

    // A few odd texts have different cells as positions than as layouts, and can't be judged.
    let layouts = sampler(&options.for_sample(None));
    let is_comparable = layouts.first_width == sample.first_width;
    if let Some(refusal) = refusal.filter(|_| is_comparable) {
        return Err(refusal);
    }
    let Some(mine) = mine.filter(|_| !layouts.has(MINE) && layouts.first_width.is_some()) else {
        return Ok(Findings::default());
    };
    if layouts.is_whole_file { Err(no_mine(mine)) } else { Ok(Findings { needs_mine: true }) }
}

pub(crate) fn no_mine(mine: &Mine) -> Error {
    Error::doubtful(
        Reason::NoMine,
        format_args!(
            "the mine symbol {mine} never occurs; check «mine», pick the files that are layouts with «glob», \
             or if these boards have no mines, name their cells with «safe»"
        ),
    )
}

fn all_hashes(sample: &Sample) -> Error {
    Error::doubtful(
        Reason::Positions,
        format_args!(
            "{} boards are nothing but `#`, so these may be positions; those are read with «closed»",
            sample.boards
        ),
    )
}

fn no_closed_cell() -> Error {
    Error::doubtful(
        Reason::Positions,
        "the first positions have `*` or -1, which by default is a known mine, but no closed cell; \
         if it stands for a closed cell, name it with «closed»",
    )
}
