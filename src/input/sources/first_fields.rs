//! Finds the names of the first record's fields before the run begins, without using up a stream.

use std::{
    io::{self, Read, Seek, Write},
    sync::Arc,
};

use super::unread::Unread;
use crate::{
    Error, Result,
    chunk::source::pieces,
    input::{
        Options,
        bytes::open::{Memory, Opened},
        containers::Spooling,
        detect,
    },
};

/// The most of a stream that is held while its first record is looked for.
const LONGEST_HEAD: usize = 64 << 20;

/// Reads `opened` until the field map of `options` has the names, and keeps all that it reads. Tells whether
/// the search is over. If not, the input holds no boards, and the next one has the first record.
pub(in crate::input) fn look_in(
    name: &Arc<str>,
    opened: &mut Opened<'_>,
    is_optional: bool,
    options: &Options,
) -> Result<bool> {
    let is_found =
        || options.field_map.first_fields.as_ref().is_some_and(|names| names.get().is_some());
    loop {
        let mut view = Opened::whole(Memory::Borrowed(&[]), opened.by_extension);
        let container = detect::container(opened, options);
        if container.is_some() {
            spool(opened).map_err(Error::read)?;
            view.file = opened
                .file
                .as_ref()
                .map(|file| file.try_clone())
                .transpose()
                .map_err(Error::read)?;
        }
        view.bytes = Memory::Borrowed(&opened.bytes);
        let source = match container {
            Some(container) => Spooling::source(container, name.clone(), view, None, options),
            None => Box::new(Unread::new(name.clone(), Ok(view), is_optional, options)),
        };
        let has_boards = pieces(source).any(|chunk| is_found() || chunk.batch.len() > 0);
        if has_boards
            || container.is_some()
            || opened.bytes.len() >= LONGEST_HEAD
            || !opened.read_more()
        {
            return Ok(has_boards);
        }
    }
}

/// A container's names are at its end, so all of a stream goes to a temporary file.
fn spool(opened: &mut Opened<'_>) -> io::Result<()> {
    let (None, Some(rest)) = (&opened.file, &mut opened.rest) else { return Ok(()) };
    let mut file = tempfile::tempfile()?;
    file.write_all(&opened.bytes)?;
    while let Err(error) = io::copy(rest, &mut file) {
        if error.kind() != io::ErrorKind::WouldBlock {
            return Err(error);
        }
    }
    opened.file = Some(file);
    Ok(())
}

/// The whole stream again, after [`look_in`] has read some of it.
pub(in crate::input) fn rewound<'a>(opened: Opened<'a>) -> Result<Box<dyn Read + Send + 'a>> {
    if let Some(mut file) = opened.file {
        file.rewind().map_err(Error::read)?;
        return Ok(Box::new(file));
    }
    let rest = opened.rest.unwrap_or_else(|| Box::new(io::empty()));
    Ok(Box::new(io::Cursor::new(opened.bytes.to_vec()).chain(rest)))
}
