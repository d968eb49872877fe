//! Runs the survey on an input that is read in order.

use super::reader::Reader;
use crate::{
    Result,
    input::{
        Options,
        bytes::{
            cut::Cut,
            open::{Memory, Opened},
        },
        parse::parser::{Format, Parser, Started},
        survey::{self, Findings, Sample},
    },
};

type Open<'o> = dyn Fn(&Options) -> Started + 'o;

fn sample(
    (bytes, is_whole): (&[u8], bool),
    open: &Open<'_>,
    reading: &Options,
    options: &Options,
) -> Sample {
    let Ok((parser, start)) = open(reading) else { return Sample::default() };
    let end = match parser.cut() {
        _ if is_whole => None,
        Cut::Lines => Some(memchr::memrchr(b'\n', bytes).map_or(0, |at| at + 1)),
        Cut::Preferring(_) => Some(bytes.len()),
        Cut::Every(unit) => Some(bytes.len() - (bytes.len() - start) % unit),
        Cut::Reordered { .. } => Some(start),
    };
    let (opened, size) = (Opened::whole(Memory::Borrowed(bytes), None), reading.rules.chunk_size);
    let range = (start, end.map(|end| end.max(start)));
    let reader = Reader::new("".into(), opened, range, parser, size..=size, reading);
    reader.map_or_else(
        |_| Sample::default(),
        |reader| Sample::take(Box::new(reader), reading, options),
    )
}

pub(in crate::input) fn of_bytes(
    bytes: &[u8],
    open: &Open<'_>,
    options: &Options,
) -> Result<Findings> {
    let has_symbols = options.mine.is_some() || options.legend.is_some();
    let Some(reading) = options.survey.as_ref().filter(|_| has_symbols) else {
        return Ok(Findings::default());
    };
    let sampler = |reading: &Options| sample((bytes, true), open, reading, options);
    survey::judge(sampler(reading), &sampler, options)
}

pub(super) struct Survey<'s> {
    opened: &'s Opened<'s>,
    format: Format,
    options: &'s Options,
    /// `None` if the file needs no survey.
    pub sample: Option<Sample>,
}

impl<'s> Survey<'s> {
    pub(super) fn new(
        opened: &'s Opened<'s>,
        format: Format,
        parser: &dyn Parser,
        options: &'s Options,
    ) -> Survey<'s> {
        let survey = Survey { opened, format, options, sample: None };
        let is_needed = !parser.has_only_layouts()
            && survey::is_needed(opened.head(), parser.schema().is_some(), options);
        let reading = options.survey.as_ref().filter(|_| is_needed);
        Survey { sample: reading.map(|reading| survey.sample_with(reading)), ..survey }
    }

    fn sample_with(&self, reading: &Options) -> Sample {
        let Survey { opened, format, options, .. } = *self;
        let bytes = (&opened.bytes[opened.bom()..], opened.rest.is_none());
        sample(bytes, &|reading| format.open(opened.head(), reading), reading, options)
    }

    pub(super) fn judge(mut self) -> Result<Findings> {
        let Some(sample) = self.sample.take() else { return Ok(Findings::default()) };
        survey::judge(sample, &|reading| self.sample_with(reading), self.options)
    }
}
