//! Splits CSV text into records and fields.

use std::borrow::Cow;

use csv_core::{ReadFieldResult, Reader, ReaderBuilder};

pub(super) struct Splitter {
    delimiter: u8,
    /// The CSV reader is built on first use, since that takes microseconds and most files never need it.
    reader: Option<Box<Reader>>,
    unquoted: Vec<u8>,
    /// Whether the last record has a line ending in a field.
    pub spans_lines: bool,
}

impl Splitter {
    pub(super) fn new(delimiter: u8) -> Splitter {
        Splitter { delimiter, reader: None, unquoted: Vec::new(), spans_lines: false }
    }

    /// Gives `field` each field of the record that `text` begins with, and returns the record's
    /// length. Returns `None` if its end is yet to come, or if a quote is open at the `last` end.
    #[inline(always)]
    pub(super) fn split(
        &mut self,
        text: &[u8],
        last: bool,
        mut field: impl FnMut(&[u8]),
    ) -> Option<usize> {
        self.spans_lines = false;
        let end = memchr::memchr3(b'\n', b'\r', b'"', text);
        if end.is_some_and(|end| text[end] == b'"') {
            return self.split_quoted(text, last, field);
        }
        let line = &text[..end.or(last.then_some(text.len()))?];
        let mut start = 0;
        for end in memchr::memchr_iter(self.delimiter, line).chain([line.len()]) {
            field(&line[std::mem::replace(&mut start, end + 1)..end]);
        }
        Some(text.len().min(line.len() + 1))
    }

    fn split_quoted(
        &mut self,
        text: &[u8],
        last: bool,
        mut field: impl FnMut(&[u8]),
    ) -> Option<usize> {
        let reader = self.reader.get_or_insert_with(|| {
            Box::new(ReaderBuilder::new().delimiter(self.delimiter).build())
        });
        reader.reset();
        // At the end of its input the reader closes an open quote, so it gets a line ending instead.
        let mut inputs = [text, if last { b"\n" } else { b"" }];
        let mut at = 0;
        let mut len = 0;
        while let Some(input) = inputs.iter_mut().find(|input| !input.is_empty()) {
            self.unquoted.resize(self.unquoted.len().max(len + 4096), 0);
            let (result, read, written) = reader.read_field(input, &mut self.unquoted[len..]);
            (*input, at, len) = (&input[read..], at + read, len + written);
            if let ReadFieldResult::Field { record_end } = result {
                let content = &self.unquoted[..std::mem::take(&mut len)];
                self.spans_lines |= memchr::memchr(b'\n', content).is_some();
                field(content);
                if record_end {
                    return Some(at.min(text.len()));
                }
            }
        }
        None
    }
}

/// The length of the line endings that `text` begins with.
pub(super) fn blanks(text: &[u8]) -> usize {
    text.iter().take_while(|byte| b"\r\n".contains(byte)).count()
}

/// A record, which has no line ending, with another delimiter between the same fields.
#[inline]
pub(super) fn with_delimiter(record: &[u8], old: u8, new: u8) -> Cow<'_, [u8]> {
    if old == new { record.into() } else { rewritten(record, old, new).into() }
}

fn rewritten(record: &[u8], old: u8, new: u8) -> Vec<u8> {
    if memchr::memchr2(new, b'"', record).is_none() {
        return record.iter().map(|&byte| if byte == old { new } else { byte }).collect();
    }
    let mut writer = csv::WriterBuilder::new().delimiter(new).from_writer(Vec::new());
    // Writing to a vector can't fail.
    Splitter::new(old).split(record, true, |field| _ = writer.write_field(field));
    let _ = writer.write_record(None::<&[u8]>);
    let mut written = writer.into_inner().unwrap_or_default();
    written.pop();
    written
}
