//! The boards that start in a range of a file's bytes.

use std::{ops::Range, path::PathBuf, sync::Arc};

use super::{head::Head, reader::Reader};
use crate::{
    Result,
    chunk::source::AnySource,
    input::{
        Options,
        bytes::open::{HEAD, Opened},
        containers::Spooling,
        detect,
        parse::parser::cant_split,
        survey::Surveyed,
    },
};

pub(crate) struct Part {
    pub path: PathBuf,
    pub bytes: Range<u64>,
    pub boards_before: u64,
}

impl Part {
    pub(crate) fn open<'a>(&self, options: &'a Options) -> Result<Option<AnySource<'a>>> {
        let name = self.path.to_string_lossy().into();
        self.reader(&name, options).map_err(|error| error.in_file(&name))
    }

    fn reader<'a>(&self, name: &Arc<str>, options: &'a Options) -> Result<Option<AnySource<'a>>> {
        let mut opened = Opened::path(&self.path, detect::expect(Some(&self.path), options))?;
        opened.read_head(HEAD);
        if let Some(container) = detect::container(&opened, options)
            .filter(|_| opened.file.is_some() || opened.stored.is_none())
        {
            return Ok(Some(Spooling::source(
                container,
                name.clone(),
                opened,
                Some(self.bytes.clone()),
                options,
            )));
        }
        if opened.stored.is_some() {
            return Err(cant_split());
        }
        let head = Head::new(&opened, false, options)?.ok_or_else(cant_split)?;
        let ((mut resumed, _), origin) = (head.format.open(opened.head(), options)?, head.offset);
        let splitter = resumed.splitter().ok_or_else(cant_split)?;
        let inseparable = splitter
            .resume(&opened.head()[origin - opened.bom()..], self.boards_before)
            .ok_or_else(cant_split)?;

        let body = &opened.bytes[origin..];
        let len = opened.bytes.len() as u64;
        let offset =
            |at: u64| (at.min(len) as usize).saturating_sub(origin).max(inseparable).max(1);
        let start = match self.bytes.start {
            0 => Some(0),
            start => splitter.next_start(body, offset(start)..offset(self.bytes.end)),
        };
        let Some(start) = start.filter(|_| !self.bytes.is_empty()) else { return Ok(None) };
        let end = splitter.next_start(body, offset(self.bytes.end)..body.len().max(1));
        let range = (origin + start, end.map(|end| origin + end));
        let sizes = head.piece_sizes(&opened, options);
        let findings = match start {
            0 => head.judge(&opened, options)?,
            _ => Default::default(),
        };
        let parser = if start > 0 { resumed } else { head.parser };
        let mut reader = Reader::new(name.clone(), opened, range, parser, sizes, options)?;
        reader.resume(self.boards_before, start > 0);
        Ok(Some(Surveyed::source(findings, name.clone(), options.rules, Box::new(reader))))
    }
}
