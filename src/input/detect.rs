//! Tells an input's format. [`STEPS`] has the order, which `docs/formats.md` states too.

use std::path::Path;

use super::{
    Options,
    bytes::open::{Binary, Expected, Opened},
    containers::{self, Container},
    formats::{archive, csv, json, npy, pttacg, rawvf, replay, world},
    parse::parser::Format,
    text,
};
use crate::{
    Error,
    InputFormat::{self, *},
    Result,
};

/// The formats that are read in order. Those that have a way to tell them by content are tried in this order.
static FORMATS: [(InputFormat, Format); 14] = [
    (Npy, npy::FORMAT),
    (Rmv, replay::RMV),
    (Mvf, replay::MVF),
    (Avf, replay::AVF),
    (Evf, replay::EVF),
    (Mbf, replay::MBF),
    (Json, json::FORMAT),
    (Rawvf, rawvf::FORMAT),
    (Pttacg, pttacg::FORMAT),
    (Csv, csv::FORMAT),
    (World, world::FORMAT),
    (Grids, text::GRIDS),
    (Rect, text::RECT),
    (Square, text::SQUARE),
];

/// What there is to go by.
struct Clues<'c> {
    head: &'c [u8],
    by_extension: Option<InputFormat>,
    /// Whether the file was found in a folder, and so may be something else than boards.
    is_optional: bool,
    options: &'c Options,
}

enum Verdict {
    Is(InputFormat),
    /// Text whose every cell has been named. Its own parser tells its headers from its rows.
    NamedCells,
    /// A format whose parser will best explain what is wrong with the head.
    Closest(Format),
    PassOver,
}

type Step = fn(&Clues<'_>) -> Result<Option<Verdict>>;

/// The first step that gives a verdict or an error decides. Containers have been told before all of them.
const STEPS: [Step; 6] = [archives, named, by_content, by_extension_alone, named_cells, unknown];

/// An archive must be unpacked first. But the bytes of two formats may spell any magic number.
fn archives(clues: &Clues<'_>) -> Result<Option<Verdict>> {
    match (archive::refuse(clues.head), clues.options.settings.input_format.or(clues.by_extension))
    {
        (Ok(()), _) | (_, Some(Mbf | Mvf)) => Ok(None),
        (Err(_), None) if clues.is_optional => Ok(Some(Verdict::PassOver)),
        (Err(error), _) => Err(error),
    }
}

/// The user's word, or the extension of a format that has no magic number.
fn named(clues: &Clues<'_>) -> Result<Option<Verdict>> {
    let unmarked = clues.by_extension.filter(|format| matches!(format, Mbf | Avf | Evf | Mvf));
    Ok(clues.options.settings.input_format.or(unmarked).map(Verdict::Is))
}

fn by_content(
    &Clues { head, by_extension, is_optional, options }: &Clues<'_>,
) -> Result<Option<Verdict>> {
    let found =
        FORMATS.iter().find(|(_, format)| (format.sniff)(head, options)).map(|(name, _)| *name);
    // The rows of positions would pass for the headers of layouts.
    let may_be_positions = found.map_or(!is_optional, |format| matches!(format, Grids | Rect));
    if may_be_positions && options.mine.is_none() && options.legend.is_none() {
        text::refuse_positions(head)?;
    }
    Ok(match found {
        Some(World | Grids | Rect) if options.names_all_cells() => None,
        Some(Pttacg | Rawvf) => text::check_line_endings(head).map(|()| found)?,
        // A table of numbers begins as a title and sizes would.
        Some(Rect)
            if by_extension == Some(Csv)
                && csv::has_header(head, options)
                && !text::has_rows(head) =>
        {
            Some(Csv)
        }
        found => found,
    }
    .map(Verdict::Is))
}

/// A file whose extension promises a format gets that format's error. But a `.csv` may be a bare grid.
fn by_extension_alone(
    &Clues { head, by_extension, options, .. }: &Clues<'_>,
) -> Result<Option<Verdict>> {
    let is_table = || csv::has_header(head, options) && !(text::NAMED_CELLS.sniff)(head, options);
    let is_promised = |format: &InputFormat| {
        matches!(format, Npy | Rmv | Rawvf | Json | Pttacg) || *format == Csv && is_table()
    };
    Ok(by_extension.filter(is_promised).map(Verdict::Is))
}

fn named_cells(
    &Clues { head, by_extension, is_optional, options }: &Clues<'_>,
) -> Result<Option<Verdict>> {
    let may_be_other = is_optional && by_extension.is_none();
    if !options.names_all_cells() || may_be_other && !(text::NAMED_CELLS.sniff)(head, options) {
        return Ok(None);
    }
    text::check_line_endings(head).map(|()| Some(Verdict::NamedCells))
}

fn unknown(clues: &Clues<'_>) -> Result<Option<Verdict>> {
    if clues.is_optional && clues.by_extension.is_none() {
        return Ok(Some(Verdict::PassOver));
    }
    text::closest(clues.head, clues.options).map(|format| Some(Verdict::Closest(format)))
}

fn find(name: InputFormat) -> Option<Format> {
    FORMATS.iter().find(|(known, _)| *known == name).map(|(_, format)| *format)
}

/// The format that a file's extension names, ignoring a final `.gz` or `.zst`.
fn by_extension(path: &Path) -> Option<InputFormat> {
    let extension = path.extension()?.to_str()?;
    if ["gz", "zst"].iter().any(|packed| extension.eq_ignore_ascii_case(packed)) {
        return by_extension(Path::new(path.file_stem()?));
    }
    // Robot simulators have this extension too.
    extension.parse().ok().filter(|&format| format != World)
}

/// What can be said of an input before it is opened. Standard input has no `path`.
pub(super) fn expect(path: Option<&Path>, options: &Options) -> Expected {
    let by_extension = path.and_then(by_extension);
    // The first bytes of an MBF file are its size, which may spell a magic number.
    let is_mbf = options.settings.input_format.or(by_extension) == Some(Mbf);
    let binary = Binary { longest: 4 + 2 * 65_535, is_whole: replay::is_whole_mbf };
    Expected { by_extension, binary: is_mbf.then_some(binary), may_map: options.settings.mmap }
}

pub(super) fn container(opened: &Opened<'_>, options: &Options) -> Option<&'static Container> {
    let all = [(Parquet, &containers::PARQUET), (Npz, &containers::NPZ)];
    let named = |format| all.into_iter().find(|(known, _)| Some(*known) == format);
    let sniffed = || all.into_iter().find(|(_, container)| (container.sniff)(opened.head()));
    let found = match options.settings.input_format {
        Some(_) => named(options.settings.input_format),
        None => sniffed().or_else(|| named(opened.by_extension)),
    };
    found.map(|(_, container)| container)
}

/// The format of an input that is no container. `None` means that an optional one has no known one.
pub(super) fn format(
    opened: &Opened<'_>,
    is_optional: bool,
    options: &Options,
) -> Result<Option<Format>> {
    let clues =
        Clues { head: opened.head(), by_extension: opened.by_extension, is_optional, options };
    match STEPS.iter().find_map(|step| step(&clues).transpose()).transpose()? {
        Some(Verdict::Is(format))
            if options.legend.is_some()
                && !matches!(format, Npy | Json | Csv | Grids | Rect | Square) =>
        {
            Err(Error::input(format_args!(
                "`{format}` holds only layouts; make positions of them with «reveal»"
            )))
        }
        Some(Verdict::Is(format)) => Ok(find(format)),
        Some(Verdict::NamedCells) => Ok(Some(text::NAMED_CELLS)),
        Some(Verdict::Closest(format)) => Ok(Some(format)),
        Some(Verdict::PassOver) | None => Ok(None),
    }
}

/// Whether more bytes could change the format of a head that reads well so far.
pub(crate) fn is_unsettled(head: &[u8], options: &Options) -> bool {
    let lines = &head[..memchr::memrchr(b'\n', head).map_or(0, |at| at + 1)];
    let may_be_bits = || text::bits::is_ambiguous(head) || world::is_unsettled(lines);
    options.settings.input_format.is_none()
        && (options.mine.is_none() && may_be_bits()
            || text::mine_counts::is_unsettled(lines)
            || text::labels::is_unsettled(lines)
            || text::are_named_cells_unsettled(lines, options))
}
