//! The input formats: a file each, one interface, and the table that tells them apart.

pub(crate) mod archive;
mod csv;
mod json;
pub(crate) mod npy;
mod one_board;
pub(crate) mod parser;
pub(crate) mod pttacg;
mod rawvf;
mod replay;
pub(crate) mod text;
mod world;

use std::{ops::Range, path::Path};

pub(crate) use self::replay::is_whole_mbf;
use self::{one_board::OneBoard, parser::Parser};
use super::Options;
use crate::{Result, names::named_enum};

named_enum! {
    /// A way of storing boards; `docs/formats.md` has an example of each.
    pub enum InputFormat as "input format" {
        /// A number of cases, and for each its side and its rows.
        Square = "square",
        /// For each case, `ROWS COLS` and its rows.
        Rect = "rect",
        /// Rows alone, with blank lines between boards.
        Grids = "grids",
        /// JSON records or matrices: one, an array of them, or JSON Lines.
        Json = "json" | "jsonl" | "ndjson",
        /// A NumPy array of two or three dimensions.
        Npy = "npy",
        /// A table with a header, and a record on each row.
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
        /// One board of spaced bits, under its size and its first click.
        World = "world",
        /// A table with a record on each row.
        Parquet = "parquet",
        /// NumPy's zip of arrays.
        Npz = "npz",
    }
}

/// A parser, and where in the head it is to start.
type Started = Result<(Box<dyn Parser>, usize)>;

#[derive(Clone, Copy)]
pub(crate) struct Format {
    /// Whether a head begins as this format does.
    sniff: fn(&[u8], &Options) -> bool,
    open: fn(&[u8], &Options) -> Started,
}

impl Format {
    pub(crate) fn open(self, head: &[u8], options: &Options) -> Started {
        let (parser, start) = (self.open)(head, options)?;
        if parser.schema().is_none() && !head.trim_ascii().is_empty() {
            options.layout.refuse_bare()?;
        }
        Ok((parser, start))
    }
}

/// In the order in which they are tried.
static FORMATS: [(InputFormat, Format); 14] = [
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
    (InputFormat::World, world::FORMAT),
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
    // Robot simulators have this extension too.
    extension.parse().ok().filter(|&format| format != InputFormat::World)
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
    let named = options.format.or(unmarked);
    match archive::refuse(head) {
        Err(_) if optional && named.or(by_extension).is_none() => return Ok(None),
        Err(error) if !matches!(named, Some(Mbf | Mvf)) => return Err(error),
        _ => {}
    }
    if let Some(format) = named {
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

/// Whether more bytes could change the format of a head that reads well so far.
pub(crate) fn is_unsettled(head: &[u8], options: &Options) -> bool {
    options.format.is_none() && options.mine.is_none() && text::bits::is_ambiguous(head)
}

/// The lines of `text`, each with its line ending.
fn lines(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let end = memchr::memchr(b'\n', text).map_or(text.len(), |at| at + 1);
        text.split_off(..end).filter(|line| !line.is_empty())
    })
}

/// The offsets in `range`, which doesn't begin at 0, where lines start.
pub(crate) fn line_starts(bytes: &[u8], range: Range<usize>) -> impl Iterator<Item = usize> {
    let before = bytes.get(range.start - 1..range.end - 1).unwrap_or_default();
    memchr::memchr_iter(b'\n', before).map(move |at| range.start + at)
}

pub(crate) fn count_lines(text: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', text).count() as u64
}
