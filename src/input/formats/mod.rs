//! The input formats: a file each, one interface, and the table that tells them apart.

mod csv;
mod json;
pub(crate) mod npy;
mod pttacg;
mod rawvf;
mod replay;
mod text;

use std::{any::Any, ops::Range, path::Path};

pub(crate) use self::replay::is_whole_mbf;
use super::Options;
use crate::{Result, board::bitmap::Bitmap, names::named_enum, pipeline::chunk::Chunk};

named_enum! {
    /// A way of storing boards; `docs/formats.md` has an example of each.
    pub enum InputFormat as "input format" {
        /// A number of cases, and for each its side and its rows.
        Square = "square",
        /// For each case, `ROWS COLS` and its rows.
        Rect = "rect",
        /// Rows alone, with blank lines between boards.
        Grids = "grids",
        /// A JSON matrix, an array of them, or JSON Lines.
        Json = "json" | "jsonl",
        /// A NumPy array of two or three dimensions.
        Npy = "npy",
        /// A table with a `board` column of PTTACG strings.
        Csv = "csv" | "tsv",
        /// A PTTACG string or link on each line.
        Pttacg = "pttacg",
        /// A Minesweeper board file.
        Mbf = "mbf" | "abf",
        /// A replay as text.
        Rawvf = "rawvf",
        /// A Minesweeper Arbiter replay.
        Avf = "avf",
        /// A Viennasweeper replay.
        Rmv = "rmv",
        /// A Metasweeper replay.
        Evf = "evf",
        /// A Minesweeper Clone replay.
        Mvf = "mvf",
    }
}

/// Reads one input, a piece at a time.
pub(crate) trait Parser: Send + Sync {
    fn cut(&self) -> Cut;

    /// Reads the next piece.
    fn parse(&mut self, piece: &[u8], last: bool, chunk: &mut Chunk) -> Result<()>;

    /// Reads the piece at `offset` on a guess at what came before, and returns what
    /// [`Parser::adopt`] needs to check the guess.
    fn guess(&self, _piece: &[u8], _offset: usize, _chunk: &mut Chunk) -> Option<Guess> {
        None
    }

    /// Moves on as if it had read the piece, if that would have given the same chunk.
    fn adopt(&mut self, _guess: Guess, _chunk: &mut Chunk) -> Result<bool> {
        Ok(false)
    }

    /// Moves on as if it had read `boards` boards. Returns how many bytes at the start of the input
    /// can't be parted from each other, or `None` if the input can't be split at all.
    fn resume(&mut self, _head: &[u8], _boards: u64) -> Option<usize> {
        None
    }

    /// The first offset in `range`, which doesn't begin at 0, where a board seems to start.
    fn next_start(&self, bytes: &[u8], range: Range<usize>) -> Option<usize> {
        line_starts(bytes, range).next()
    }

    /// Whether a parser that was resumed here would go on as this one would.
    fn is_between_boards(&self) -> bool {
        true
    }
}

type Guess = Box<dyn Any + Send>;

/// Fills a buffer with a range of the bytes, as they would be in reading order.
type Gather = Box<dyn Fn(&[u8], Range<usize>, &mut Vec<u8>) -> Result<()> + Send + Sync>;

/// Where a parser can take the end of a piece.
pub(crate) enum Cut {
    Lines,
    /// Anywhere, but it guesses better after a line.
    LinesIfShort,
    /// At multiples of so many bytes.
    Every(usize),
    /// The same, but the bytes are stored in another order.
    Reordered {
        unit: usize,
        gather: Gather,
    },
}

/// A parser, and where in the head it is to start.
type Opening = Result<(Box<dyn Parser>, usize)>;

#[derive(Clone, Copy)]
pub(crate) struct Format {
    /// Whether a head begins as this format does.
    sniff: fn(&[u8], &Options) -> bool,
    open: fn(&[u8], &Options) -> Opening,
}

/// In the order in which they are tried.
static FORMATS: [(InputFormat, Format); 13] = [
    (InputFormat::Npy, npy::FORMAT),
    (InputFormat::Rmv, replay::RMV),
    (InputFormat::Mvf, replay::MVF),
    (InputFormat::Avf, replay::AVF),
    (InputFormat::Evf, replay::EVF),
    (InputFormat::Mbf, replay::MBF),
    (InputFormat::Json, json::FORMAT),
    (InputFormat::Rawvf, rawvf::FORMAT),
    (InputFormat::Pttacg, pttacg::FORMAT),
    (InputFormat::Csv, csv::FORMAT),
    (InputFormat::Grids, text::GRIDS),
    (InputFormat::Rect, text::RECT),
    (InputFormat::Square, text::SQUARE),
];

fn find(name: InputFormat) -> Option<Format> {
    FORMATS.iter().find(|(known, _)| *known == name).map(|(_, format)| *format)
}

/// The format that a file's extension names, under any `.gz` or `.zst`.
pub(crate) fn by_extension(path: &Path) -> Option<InputFormat> {
    let extension = path.extension()?.to_str()?;
    if ["gz", "zst"].iter().any(|packed| extension.eq_ignore_ascii_case(packed)) {
        return by_extension(Path::new(path.file_stem()?));
    }
    extension.parse().ok()
}

/// Tells the format. `None` means that an `optional` input has no known one.
pub(crate) fn detect(
    head: &[u8],
    by_extension: Option<InputFormat>,
    optional: bool,
    options: &Options,
) -> Result<Option<Format>> {
    use InputFormat::*;
    // These have no magic number, so any content may look like another format's.
    let unmarked = by_extension.filter(|format| matches!(format, Mbf | Avf | Evf | Mvf));
    if let Some(format) = options.format.or(unmarked) {
        return Ok(find(format));
    }
    let sniffed = FORMATS.iter().find(|(_, format)| (format.sniff)(head, options));
    match (sniffed, by_extension) {
        (Some((Pttacg | Rawvf, format)), _) => {
            text::check_line_endings(head).map(|()| Some(*format))
        }
        // A table of numbers begins as a title and sizes would.
        (Some((Rect, _)), Some(Csv)) if csv::has_header(head, options) && !text::has_rows(head) => {
            Ok(find(Csv))
        }
        (Some((_, format)), _) => Ok(Some(*format)),
        (None, Some(format @ (Npy | Rmv | Rawvf | Json | Pttacg))) => Ok(find(format)),
        (None, Some(Csv)) if csv::has_header(head, options) => Ok(find(Csv)),
        (None, None) if optional => Ok(None),
        _ => text::closest(head, options).map(Some),
    }
}

pub(crate) fn open(format: Format, head: &[u8], options: &Options) -> Opening {
    (format.open)(head, options)
}

/// The lines of `text`, each with its line ending.
fn lines(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let end = memchr::memchr(b'\n', text).map_or(text.len(), |at| at + 1);
        text.split_off(..end).filter(|line| !line.is_empty())
    })
}

/// The offsets in `range`, which doesn't begin at 0, where lines start.
fn line_starts(bytes: &[u8], range: Range<usize>) -> impl Iterator<Item = usize> {
    let before = bytes.get(range.start - 1..range.end - 1).unwrap_or_default();
    memchr::memchr_iter(b'\n', before).map(move |at| range.start + at)
}

pub(crate) fn count_lines(text: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', text).count() as u64
}

/// The parser of a format that holds one board, near the start of a file.
struct OneBoard {
    decode: fn(&[u8]) -> Result<Bitmap>,
    start: Vec<u8>,
}

impl OneBoard {
    /// How far into a file the board may reach.
    const REACH: usize = 16 << 20;

    fn open(decode: fn(&[u8]) -> Result<Bitmap>) -> Opening {
        Ok((Box::new(OneBoard { decode, start: Vec::new() }), 0))
    }
}

impl Parser for OneBoard {
    fn cut(&self) -> Cut {
        Cut::Every(1)
    }

    fn parse(&mut self, piece: &[u8], last: bool, chunk: &mut Chunk) -> Result<()> {
        self.start.extend(&piece[..piece.len().min(OneBoard::REACH - self.start.len())]);
        if last {
            let board = (self.decode)(&self.start).map_err(|error| chunk.blame(error))?;
            chunk.batch.push(board.grid());
        }
        Ok(())
    }
}
