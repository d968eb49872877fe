//! All that is learned from the start of an input that is read in order: its format, whether it passes the
//! survey, and how large its pieces may be. Its first boards are parsed for that at most once.

use std::{cell::OnceCell, ops::RangeInclusive};

use super::reader::{Reader, size_for_rows};
use crate::{
    Result,
    input::{
        Options,
        bytes::{
            cut::Cut,
            open::{Memory, Opened},
        },
        detect,
        parse::parser::{Format, Parser, Started},
        settings::options::MOST_GROWTH,
        survey::{self, Findings, Sample},
    },
    text::count_lines,
};

pub(super) struct Head {
    pub format: Format,
    pub parser: Box<dyn Parser>,
    /// Where the parser is to start.
    pub offset: usize,
    /// Whether the sample is read as the survey needs it, rather than as the run reads its boards.
    is_surveyed: bool,
    sample: OnceCell<Sample>,
}

impl Head {
    /// Returns `None` for an optional input of no known format.
    pub(super) fn new(
        opened: &Opened<'_>,
        is_optional: bool,
        options: &Options,
    ) -> Result<Option<Head>> {
        let Some(format) = detect::format(opened, is_optional, options)? else { return Ok(None) };
        let (parser, offset) = format.open(opened.head(), options)?;
        let is_surveyed = !parser.has_only_layouts()
            && survey::is_needed(opened.head(), parser.schema().is_some(), options);
        Ok(Some(Head {
            format,
            parser,
            offset: opened.bom() + offset,
            is_surveyed,
            sample: OnceCell::new(),
        }))
    }

    fn sample(&self, opened: &Opened<'_>, options: &Options) -> &Sample {
        self.sample.get_or_init(|| match options.survey.as_ref().filter(|_| self.is_surveyed) {
            Some(reading) => self.sample_with(opened, reading, options),
            None => self.sample_with(opened, &options.for_sample(options.legend.clone()), options),
        })
    }

    fn sample_with(&self, opened: &Opened<'_>, reading: &Options, options: &Options) -> Sample {
        let bytes = &opened.bytes[opened.bom()..];
        // Only the survey needs more than the first piece.
        let len = if self.is_surveyed || opened.rest.is_some() {
            bytes.len()
        } else {
            bytes.len().min(reading.rules.chunk_size)
        };
        let is_whole = opened.rest.is_none() && len == bytes.len();
        sample(&bytes[..len], is_whole, self.format.open(opened.head(), reading), reading, options)
    }

    pub(super) fn judge(&self, opened: &Opened<'_>, options: &Options) -> Result<Findings> {
        if !self.is_surveyed {
            return Ok(Findings::default());
        }
        survey::judge(
            self.sample(opened, options),
            |reading| self.sample_with(opened, reading, options),
            options,
        )
    }

    /// Whether the survey would see more boards in a longer head.
    pub(super) fn is_too_short(&self, opened: &Opened<'_>, options: &Options) -> bool {
        self.is_surveyed && self.sample(opened, options).is_short
    }

    /// Whether this much of a pipe settles its format and the survey.
    pub(super) fn is_settled(&self, opened: &Opened<'_>, options: &Options) -> bool {
        let sample = self.sample(opened, options);
        sample.is_conclusive
            && !detect::is_unsettled(opened.head(), options)
            && !(self.is_surveyed && survey::is_undecided(sample, options))
    }

    /// The bytes that make a chunk of the usual size, and the most that a piece may have. Both are fewer if
    /// a few bytes stand for a board or a message.
    pub(super) fn piece_sizes(
        &self,
        opened: &Opened<'_>,
        options: &Options,
    ) -> RangeInclusive<usize> {
        const LEAST_SAMPLED: u64 = 8 << 10;
        let start = &opened.head()[..opened.head().len().min(64 << 10)];
        let usual = options.rules.chunk_size;
        let size = size_for_rows(start.len() / (1 + count_lines(start) as usize), options.rules);
        let Some((read, made)) = self.sample(opened, options).first_piece else {
            return size..=size;
        };
        match (usual as u64 * 3 * read.max(LEAST_SAMPLED) / made.max(1)).max(1) as usize {
            few if few < usual => few..=few,
            _ if opened.rest.is_some() && opened.file.is_none() => size..=size,
            fitting => size..=size.max(fitting.min(MOST_GROWTH * usual)),
        }
    }
}

fn sample(
    bytes: &[u8],
    is_whole: bool,
    started: Started,
    reading: &Options,
    options: &Options,
) -> Sample {
    let Ok((parser, start)) = started else { return Sample::default() };
    let start = start.min(bytes.len());
    let end = match parser.cut() {
        _ if is_whole => None,
        Cut::Lines => Some(memchr::memrchr(b'\n', bytes).map_or(0, |at| at + 1)),
        Cut::Preferring(_) => Some(bytes.len()),
        Cut::Every(unit) => Some(bytes.len() - (bytes.len() - start) % unit),
        Cut::Reordered { .. } => return Sample::default(),
    };
    let (opened, size) = (Opened::whole(Memory::Borrowed(bytes), None), reading.rules.chunk_size);
    let range = (start, end.map(|end| end.max(start)));
    let reader = Reader::new("".into(), opened, range, parser, size..=size, reading);
    reader.map_or_else(
        |_| Sample::default(),
        |reader| Sample::take(Box::new(reader), reading, options),
    )
}

/// Runs the survey on the elements of an array, whose parser `open` makes.
pub(in crate::input) fn judge_array(
    bytes: &[u8],
    open: impl Fn(&Options) -> Started,
    options: &Options,
) -> Result<Findings> {
    let sample = |reading: &Options| sample(bytes, true, open(reading), reading, options);
    match options.survey.as_ref().filter(|_| options.has_symbols()) {
        Some(reading) => survey::judge(&sample(reading), sample, options),
        None => Ok(Findings::default()),
    }
}
