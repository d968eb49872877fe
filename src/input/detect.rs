//! Tells an input's format: from the user's word, its extension and its first bytes.

use std::path::Path;

use super::{
    Options,
    bytes::open::{Binary, Expected, Opened},
    containers::{self, Container},
    formats::{archive, csv, json, npy, pttacg, rawvf, replay, world},
    parse::parser::Format,
    text,
};
use crate::{Error, InputFormat, Result};

/// The formats, in the order in which they are tried.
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

/// The format that a file's extension names, ignoring a final `.gz` or `.zst`.
fn by_extension(path: &Path) -> Option<InputFormat> {
    let extension = path.extension()?.to_str()?;
    if ["gz", "zst"].iter().any(|packed| extension.eq_ignore_ascii_case(packed)) {
        return by_extension(Path::new(path.file_stem()?));
    }
    // Robot simulators have this extension too.
    extension.parse().ok().filter(|&format| format != InputFormat::World)
}

/// What can be said of an input before it is opened. Standard input has no `path`.
pub(super) fn expect(path: Option<&Path>, options: &Options) -> Expected {
    let by_extension = path.and_then(by_extension);
    // The first bytes of an MBF file are its size, which may spell a magic number.
    let is_mbf = options.format.or(by_extension) == Some(InputFormat::Mbf);
    let binary = Binary { longest: 4 + 2 * 65_535, is_whole: replay::is_whole_mbf };
    Expected { by_extension, binary: is_mbf.then_some(binary), may_map: options.mmap }
}

pub(super) fn container(opened: &Opened<'_>, options: &Options) -> Option<&'static Container> {
    let all = [(InputFormat::Parquet, &containers::PARQUET), (InputFormat::Npz, &containers::NPZ)];
    let named = |format| all.into_iter().find(|(known, _)| Some(*known) == format);
    let sniffed = || all.into_iter().find(|(_, container)| (container.sniff)(opened.head()));
    let found = match options.format {
        Some(_) => named(options.format),
        None => sniffed().or_else(|| named(opened.by_extension)),
    };
    found.map(|(_, container)| container)
}

/// The format of an input that is no container. `None` means that an `optional` one has no known one.
pub(super) fn format(
    opened: &Opened<'_>,
    optional: bool,
    options: &Options,
) -> Result<Option<Format>> {
    use InputFormat::*;
    let (head, by_extension) = (opened.head(), opened.by_extension);
    // These formats have no magic number, so their content may look like that of another format.
    let unmarked = by_extension.filter(|format| matches!(format, Mbf | Avf | Evf | Mvf));
    let named = options.format.or(unmarked);
    match archive::refuse(head) {
        Err(_) if optional && named.or(by_extension).is_none() => return Ok(None),
        Err(error) if !matches!(named, Some(Mbf | Mvf)) => return Err(error),
        _ => {}
    }
    let sniffed = || FORMATS.iter().find(|(_, format)| (format.sniff)(head, options));
    if options.names_all_cells() {
        let sniffed =
            sniffed().map(|(name, _)| *name).filter(|name| !matches!(name, World | Grids | Rect));
        let is_bare =
            || (text::NAMED_CELLS.sniff)(head, options) || !csv::has_header(head, options);
        return match named.or(sniffed).or(by_extension) {
            Some(Csv) if named.or(sniffed).is_none() && is_bare() => {
                text::check_line_endings(head).map(|()| Some(text::NAMED_CELLS))
            }
            Some(format @ (Npy | Json | Csv)) => Ok(find(format)),
            Some(format @ (Grids | Rect | Square)) if named.is_some() => Ok(find(format)),
            Some(format)
                if !matches!(format, Grids | Rect | Square) && options.legend.is_none() =>
            {
                Ok(find(format))
            }
            Some(format) if !matches!(format, Grids | Rect | Square) => Err(Error::input(
                format_args!("`{format}` holds only layouts; make positions of them with «reveal»"),
            )),
            None if optional && !(text::NAMED_CELLS.sniff)(head, options) => Ok(None),
            _ => text::check_line_endings(head).map(|()| Some(text::NAMED_CELLS)),
        };
    }
    if let Some(format) = named {
        return Ok(find(format));
    }
    let sniffed = sniffed();
    if options.mine.is_none() && sniffed.map_or(!optional, |(name, _)| matches!(name, Grids | Rect))
    {
        text::refuse_positions(head)?;
    }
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
    let lines = &head[..memchr::memrchr(b'\n', head).map_or(0, |at| at + 1)];
    let may_be_bits = || text::bits::is_ambiguous(head) || world::is_unsettled(lines);
    options.format.is_none()
        && (options.mine.is_none() && may_be_bits()
            || text::mine_counts::is_unsettled(lines)
            || text::labels::is_unsettled(lines)
            || text::are_named_cells_unsettled(lines, options))
}
