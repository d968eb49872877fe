//! Reads the first boards of a file on one thread, and notes what the survey asks about.

use std::ops::Range;

use super::values::Values;
use crate::{
    Error, Reason,
    bitmap::{
        Bitmap, Grid,
        codes::{CLOSED, CODE_BITS, Codes, MINE},
    },
    chunk::{
        Chunk,
        source::{AnySource, Claim},
    },
    input::{Mine, Options, settings::legend::BLANK},
};

const MOST_BOARDS: u64 = 16;
/// A sample of large boards ends after this much input, once it has judged any rows.
const MOST_BYTES: u64 = 4 << 20;

#[derive(Debug, Default)]
pub(in crate::input) struct Sample {
    pub(super) boards: u64,
    /// A bit for each code that occurs. A layout's mines count as [`MINE`].
    codes: u16,
    pub(super) first_width: Option<usize>,
    /// The error for the first board that is probably no layout.
    pub(super) refusal: Option<Error>,
    /// Whether the sample is all of its source, and has no bad board.
    pub(super) is_whole_file: bool,
    /// Whether the source ended before the sample was full.
    pub is_short: bool,
}

impl Sample {
    pub(in crate::input) fn take(
        source: AnySource<'_>,
        reading: &Options,
        options: &Options,
    ) -> Sample {
        let (mut sample, mut chunk) = (Sample::default(), Chunk::default());
        let (mut sources, mut cases, mut bytes, mut is_clean) = (vec![source], 0, 0, true);
        while let Some(source) = sources.pop() {
            let mut piece = match source.claim() {
                Claim::Piece(piece, rest) => {
                    sources.extend(rest);
                    piece
                }
                Claim::Again(source) => {
                    sources.push(source);
                    continue;
                }
                Claim::Split(front, back) => {
                    sources.extend([back, front]);
                    continue;
                }
                Claim::End => continue,
            };
            chunk.reset();
            piece.parse(&mut chunk);
            piece.confirm(&mut chunk);
            chunk.numbering.cases_before = cases;
            (cases, bytes) = (cases + chunk.cases(), bytes + chunk.bytes);
            chunk.seal(false);
            sample.add_chunk(&chunk, reading.legend.is_some(), options.mine.as_ref());

            is_clean &= !chunk.is_full && chunk.notes.failure.is_none() && cases == sample.boards;
            let has_failed = chunk
                .notes
                .failure
                .as_ref()
                .is_some_and(|error| error.reason() != Reason::CantSplit);
            let is_large = bytes >= MOST_BYTES && sample.first_width.is_some();
            // Only the whole file can show that a missing mine is no mistake.
            let goes_on = reading.legend.is_some() && options.mine.is_some() && sample.is_blank();
            if has_failed || chunk.is_full || (is_large || cases > MOST_BOARDS) && !goes_on {
                return sample;
            }
            if sample.refusal.is_some() || sample.is_beyond_doubt(options) {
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

    pub(super) fn is_all_hashes(&self, options: &Options) -> bool {
        let is_hash = |mine: &Mine| matches!(mine.symbols(), [only] if only.text == "#");
        self.codes == 1 << MINE && options.mine.as_ref().is_none_or(is_hash)
    }

    /// Whether the next board could decide for or against the file, so that a slow pipe must wait.
    pub(in crate::input) fn is_undecided(&self, options: &Options) -> bool {
        let is_doubtful = match options.legend {
            Some(_) => self.has(MINE) && !self.has(CLOSED),
            None => self.is_all_hashes(options) || options.mine.is_some() && self.is_blank(),
        };
        self.is_short && is_doubtful
    }

    /// Whether no later board could have the file refused.
    fn is_beyond_doubt(&self, options: &Options) -> bool {
        match options.legend {
            Some(_) => self.has(CLOSED),
            None => options.mine.is_none() && self.codes & !(1 << MINE) != 0,
        }
    }

    fn add_chunk(&mut self, chunk: &Chunk, has_codes: bool, mine: Option<&Mine>) {
        let add = |sample: &mut Sample, rows: Rows<'_>| {
            if rows.index > MOST_BOARDS && !(has_codes && sample.is_blank()) {
                return;
            }
            sample.boards += u64::from(rows.are_last);
            if has_codes {
                sample.add_codes(rows, mine);
            } else {
                sample.first_width.get_or_insert(rows.grid.shape.cols);
                sample.codes |= u16::from(rows.grid.any()) << MINE;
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

    fn add_codes(&mut self, Rows { grid, own, top, index, .. }: Rows<'_>, mine: Option<&Mine>) {
        let values = Values::new(Codes(grid), own);
        self.first_width.get_or_insert(grid.shape.cols / CODE_BITS);
        self.codes |= values.codes;
        let Some(mine) = mine.filter(|_| self.refusal.is_none()) else { return };
        if values.are_coordinates(mine) {
            let message = format_args!(
                "board {index} is two wide and looks like a list of coordinates; \
                 records of those are read with «pairs» and «shape»"
            );
            self.refusal = Some(Error::doubtful(Reason::Coordinates, message));
        } else if values.codes.count_ones() >= 3
            && let Some((row, col)) = values.first_wrong_number()
        {
            let (row, col) = (top + row + 1, col + 1);
            let message = format_args!(
                "on board {index} the number at row {row}, column {col} contradicts the mines \
                 around it, so these may be positions; those are read with «closed»"
            );
            self.refusal = Some(Error::doubtful(Reason::Positions, message));
        }
    }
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
