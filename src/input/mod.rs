//! Where boards come from: bytes in, chunks of packed boards out.

mod bytes;
mod formats;
mod options;
mod sources;
mod stitch;

use std::{fmt, io::Read, ops::Range, path::Path, sync::Arc};

pub use self::formats::InputFormat;
pub(crate) use self::options::{Mine, Options};
use self::{
    bytes::open::Opened,
    formats::npy::Array,
    sources::{
        files::{self, Entry},
        generated, reader,
    },
};
use crate::{
    Generator, Result,
    pipeline::{driver::Flow, source::Consumer},
};

/// Some boards to process.
///
/// Files, readers and bytes may be in any [`InputFormat`], and compressed with gzip or zstd.
pub struct Input<'a>(Kind<'a>);

enum Kind<'a> {
    Files(Vec<Entry>),
    Part(reader::Part),
    Reader(Box<dyn Read + Send + 'a>),
    Bytes(&'a [u8]),
    Array(Array, &'a [u8]),
    Generated { generator: Generator, skip: u64, count: u64 },
}

impl<'a> Input<'a> {
    /// A file or a folder.
    pub fn path(path: impl AsRef<Path>) -> Input<'a> {
        Input::paths([path])
    }

    /// Files and folders, one after another; `-` is standard input.
    ///
    /// Folders are listed now, in sorted order. Files are opened, and errors reported, in turn.
    pub fn paths(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Input<'a> {
        Input(Kind::Files(paths.into_iter().flat_map(|path| files::list(path.as_ref())).collect()))
    }

    /// A file that is read as if it were found in a folder: it is passed over, with a warning, if it
    /// is of no known format.
    pub fn optional(path: impl AsRef<Path>) -> Input<'a> {
        Input(Kind::Files(vec![Entry::in_folder(path.as_ref().to_owned(), None)]))
    }

    /// The boards of a file that start in a range of its bytes, given how many come before them.
    ///
    /// This shares a file among processes. Only the file's head, the range and the rest of its last
    /// board are read. If the ranges cover the file and each run succeeds, the results together are
    /// exactly those of the whole file. To learn `boards_before`, first count each part with 0 for
    /// it. A part that fails then may only be a bad place to cut: read it, and all after it, as one.
    /// A compressed file has no good place, so it needs [`Input::path`].
    pub fn part(path: impl AsRef<Path>, bytes: Range<u64>, boards_before: u64) -> Input<'a> {
        Input(Kind::Part(reader::Part { path: path.as_ref().to_owned(), bytes, boards_before }))
    }

    /// A stream, which is read a chunk at a time.
    pub fn reader(reader: impl Read + Send + 'a) -> Input<'a> {
        Input(Kind::Reader(Box::new(reader)))
    }

    /// The content of a file.
    pub fn bytes(bytes: &'a [u8]) -> Input<'a> {
        Input(Kind::Bytes(bytes))
    }

    /// The elements of an array of shape `[rows, cols]` or `[boards, rows, cols]`, row by row.
    ///
    /// `element` is NumPy's name for their type: `|b1`, `|u1`, `<i4`, `<f8` and so on.
    pub fn array(data: &'a [u8], element: &str, shape: &[u64]) -> Result<Input<'a>> {
        Ok(Input(Kind::Array(Array::new(element, shape)?, data)))
    }

    /// Cases `skip + 1` to `skip + count` of a generator.
    pub fn random(generator: &Generator, skip: u64, count: u64) -> Input<'a> {
        Input(Kind::Generated { generator: generator.clone(), skip, count })
    }

    /// The files that will be read, with the folders listed.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        let entries = if let Kind::Files(entries) = &self.0 { &entries[..] } else { &[] };
        entries.iter().map(|entry| &*entry.path)
    }

    /// The number of boards, where it is certain in advance.
    pub(crate) fn known_count(&self) -> Option<u64> {
        match &self.0 {
            Kind::Generated { count, .. } => Some(*count),
            Kind::Array(array, _) => Some(array.boards),
            _ => None,
        }
    }

    /// The case before the first.
    pub(crate) fn cases_before(&self) -> u64 {
        match &self.0 {
            Kind::Generated { skip, .. } => *skip,
            Kind::Part(part) => part.boards_before,
            _ => 0,
        }
    }

    pub(crate) fn feed(self, options: &Options, consumer: &mut dyn Consumer) -> Result<Flow> {
        let name = Arc::from("<input>");
        let opened = match self.0 {
            Kind::Files(entries) => return files::feed(&entries, options, consumer),
            Kind::Part(part) => return reader::feed_part(&part, options, consumer),
            Kind::Generated { generator, skip, count } => {
                return generated::feed(&generator, skip, count, options.chunk_size, consumer);
            }
            Kind::Array(array, data) => {
                return consumer.consume(&reader::Reader::array(array, data, options)?);
            }
            Kind::Reader(reader) => Opened::stream(reader, None, options),
            Kind::Bytes(bytes) => Opened::memory(bytes, options),
        };
        reader::feed(&name, Ok(opened), false, options, consumer)
    }
}

impl fmt::Debug for Input<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Input").finish_non_exhaustive()
    }
}
