//! What a job writes to.

use std::{fmt, fs::File, io::Write};

/// Where a [`Solver`](crate::Solver) writes: any writer, or [a file](Output::file).
///
/// ```
/// use minebatch::{CountsFormat, Input, MineCells, Output, Solver};
///
/// let (input, file) = (Input::path("data/square.txt"), tempfile::tempfile()?);
/// Solver::new().limit(1).counts(input, CountsFormat::Npy, &MineCells::Default, Output::file(&file))?;
/// assert_eq!(file.metadata()?.len(), 128 + 3 * 3);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Output<'a> {
    pub(crate) writer: Box<dyn Write + Send + 'a>,
    /// The file behind `writer`, if bytes that are already written may be overwritten.
    pub(crate) file: Option<&'a File>,
}

impl<'a> Output<'a> {
    /// A regular file that was not opened for appending.
    ///
    /// An npy header states the number of boards, which is often known only at the end. In a file the
    /// header is filled in afterwards. Any other writer gets the array by way of a temporary file.
    pub fn file(file: &'a File) -> Output<'a> {
        Output { writer: Box::new(file), file: Some(file) }
    }
}

impl<'a, W: Write + Send + 'a> From<W> for Output<'a> {
    fn from(writer: W) -> Output<'a> {
        Output { writer: Box::new(writer), file: None }
    }
}

impl fmt::Debug for Output<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Output").field("file", &self.file).finish_non_exhaustive()
    }
}
