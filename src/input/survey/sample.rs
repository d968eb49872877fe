//! The first boards of a file, read once on one thread.

use std::ops::Range;

use super::values::Values;
use crate::{
    Reason,
    bitmap::{
        Bitmap, Grid,
        codes::{CLOSED, CODE_BITS, Codes, MINE},
    },
    chunk::{
        Chunk,
        source::{AnySource, pieces},
    },
    input::{Options, settings::legend::BLANK},
};

const MOST_BOARDS: u64 = 16;
/// A sample of large boards ends after this much input, once it has judged any rows.
const MOST_BYTES: u64 = 4 << 20;

#[derive(Debug, Default)]
pub(in crate::input) struct Sample {
    /// The boards or their bands, if they were read as positions.
    pub(super) boards: Vec<Board>,
    pub(super) whole_boards: u64,
    /// A bit for each code that occurs. A layout's mines count as [`MINE`].
    pub(super) codes: u16,
    pub(super) first_width: Option<usize>,
    /// Whether the sample is all of its source, and has no bad board.
    pub(super) is_whole_file: bool,
    /// Whether the source ended before the sample was full.
    pub is_short: bool,
    /// Whether a board has ended, or the reading has met an error.
    pub is_conclusive: bool,
    /// The bytes of the first piece, and about the memory that its boards and their results take in a run.
    pub first_piece: Option<(u64, u64)>,
}

#[derive(Debug)]
pub(super) struct Board {
    pub values: Values,
    /// The board's number in its file, and the index in the board of the first row of `values`.
    pub index: u64,
    pub top: usize,
}

impl Sample {
    /// Reads `source`, which was opened with the options `reading`, for a run with these `options`.
    pub(in crate::input) fn take(
        source: AnySource<'_>,
        reading: &Options,
        options: &Options,
    ) -> Sample {
        let (mut sample, mut cases, mut bytes, mut is_clean) = (Sample::default(), 0, 0, true);
        for mut chunk in pieces(source) {
            chunk.numbering.cases_before = cases;
            (cases, bytes) = (cases + chunk.cases(), bytes + chunk.bytes);
            chunk.seal(false);
            sample.add_chunk(&chunk, reading.legend.is_some());
            sample
                .first_piece
                .get_or_insert_with(|| (chunk.bytes, memory_in_run(&chunk, reading, options)));

            let failure = chunk.notes.failure.as_ref();
            let has_failed = failure.is_some_and(|error| error.reason() != Reason::CantSplit);
            sample.is_conclusive |= cases > 0 || has_failed;
            is_clean &= !chunk.is_full && failure.is_none() && chunk.notes.bad_boards() == 0;
            let is_enough =
                cases > MOST_BOARDS || bytes >= MOST_BYTES && sample.first_width.is_some();
            // Only the whole file can show that a missing mine is no mistake.
            let goes_on = reading.legend.is_some() && options.mine.is_some() && sample.is_blank();
            if has_failed
                || chunk.is_full
                || is_enough && !goes_on
                || sample.is_beyond_doubt(options)
            {
                return sample;
            }
        }
        Sample { is_whole_file: is_clean, is_short: true, ..sample }
    }

    pub(super) fn has(&self, code: u8) -> bool {
        self.codes >> code & 1 == 1
    }

    /// Whether every cell is `.`, 0, false or one of the user's safe symbols.
    pub(super) fn is_blank(&self) -> bool {
        self.codes & !(1 << BLANK | 1) == 0
    }

    /// Whether no later board could have the file refused.
    fn is_beyond_doubt(&self, options: &Options) -> bool {
        match options.legend {
            Some(_) => self.has(CLOSED),
            None => options.mine.is_none() && self.codes & !(1 << MINE) != 0,
        }
    }

    fn add_chunk(&mut self, chunk: &Chunk, has_codes: bool) {
        let add = |sample: &mut Sample, Rows { grid, own, top, index, are_last }: Rows<'_>| {
            let is_judged = index <= MOST_BOARDS;
            sample.whole_boards += u64::from(are_last && is_judged);
            sample
                .first_width
                .get_or_insert(grid.shape.cols / if has_codes { CODE_BITS } else { 1 });
            if !has_codes {
                sample.codes |= u16::from(grid.any()) << MINE;
            } else if is_judged || sample.is_blank() {
                let values = Values::new(Codes(grid), own);
                sample.codes |= values.codes;
                sample.boards.extend((is_judged && !sample.is_blank()).then_some(Board {
                    values,
                    index,
                    top,
                }));
            }
        };
        if let Some(band) = chunk.band() {
            let (grid, own) = (band.strip.grid, band.strip.own.clone());
            let (index, are_last) = (band.label.case, chunk.band.is_last());
            add(self, Rows { grid, own, top: band.top, index, are_last });
        }
        let mut spare = Bitmap::default();
        for board in chunk.batch.boards() {
            let (grid, own) = (chunk.batch.grid(&board, &mut spare), 0..board.shape.rows);
            add(self, Rows { grid, own, top: 0, index: board.first.case, are_last: true });
        }
    }
}

/// About the memory that a run with these `options` takes for the boards and the messages of a chunk.
fn memory_in_run(chunk: &Chunk, reading: &Options, options: &Options) -> u64 {
    const PER_BOARD: usize = 64;
    const PER_NOTE: usize = 256;
    let words = chunk.batch.runs().iter().map(|run| run.count * run.shape.words()).sum::<usize>();
    let is_widened = reading.legend.is_some() && options.legend.is_none();
    let cells = 8 * words / if is_widened { CODE_BITS } else { 1 };
    (cells + PER_BOARD * chunk.batch.len() + PER_NOTE * chunk.notes.list.len()) as u64
}

struct Rows<'a> {
    grid: Grid<'a>,
    /// The rows of `grid` whose neighbours are all in it.
    own: Range<usize>,
    /// The index in the board of the first row of `grid`.
    top: usize,
    /// The board's number in its file.
    index: u64,
    are_last: bool,
}
