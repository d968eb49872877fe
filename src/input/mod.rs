//! Where boards come from: bytes in, chunks of packed boards out.

mod files;
mod formats;
mod generated;
mod open;
mod options;
mod pieces;
mod reader;
pub(crate) mod source;
mod stitch;

use std::{fmt, io::Read, path::Path, sync::Arc};

pub use self::formats::InputFormat;
pub(crate) use self::options::{Mine, Options};
use self::{files::Entry, formats::npy::Array, open::Opened, source::Consumer};
use crate::{Generator, Result, driver::Flow};

/// Some boards to process.
///
/// Files, readers and bytes may be in any [`InputFormat`], and compressed with gzip or zstd.
pub struct Input<'a>(Kind<'a>);

enum Kind<'a> {
    Files(Vec<Entry>),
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
        if let Kind::Generated { count, .. } = self.0 { Some(count) } else { None }
    }

    /// The case before the first.
    pub(crate) fn cases_before(&self) -> u64 {
        if let Kind::Generated { skip, .. } = self.0 { skip } else { 0 }
    }

    pub(crate) fn feed(self, options: &Options, consumer: &mut dyn Consumer) -> Result<Flow> {
        let name = Arc::from("<input>");
        let opened = match self.0 {
            Kind::Files(entries) => return files::feed(&entries, options, consumer),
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
