//! NumPy's zip of arrays. A record is an index along the first axis of all of them.

pub(super) mod array;
pub(super) mod board;
#[cfg_attr(not(feature = "parquet"), path = "untyped.rs")]
mod typed;
mod zip;

use std::{collections::HashSet, ops::Range, sync::Arc};

use self::{
    array::{ArrayReader, Form, Scalar},
    board::BoardPacker,
};
use super::{Contents, Located, failure};
use crate::{
    Error, Reason, Result,
    batch::fields::Value,
    chunk::{
        Chunk,
        notes::Schema,
        source::{Claim, Source},
    },
    error::{plural, quote},
    input::{
        formats::archive::UNZIP,
        records::Decoder,
        settings::field_map::{BOARD, Carry, OPTIONAL},
    },
};

/// A zip archive whose first member is an array.
pub(super) fn sniff(head: &[u8]) -> bool {
    let name =
        || head.get(30..30 + usize::from(u16::from_le_bytes(*head.get(26..)?.first_chunk()?)));
    head.starts_with(b"PK\x03\x04") && name().is_some_and(|name| name.ends_with(b".npy"))
}

pub(super) fn open(file: Located<'_>) -> Result<Contents<'_>> {
    let field_map = &file.options.field_map;
    if field_map.carry == Carry::Record {
        field_map.refuse_bare()?;
    }
    if file.part.is_some() {
        return Err(crate::input::parse::parser::cant_split());
    }
    let (mut members, others): (Vec<_>, Vec<_>) =
        zip::members(&file.storage)?.into_iter().partition(|member| member.name.ends_with(".npy"));
    for member in &mut members {
        member.name.truncate(member.name.len() - ".npy".len());
    }
    // Of two members with one name, NumPy takes the last.
    let mut seen = HashSet::new();
    members.reverse();
    members.retain(|member| seen.insert(member.name.clone()));
    members.reverse();
    let mut others = others.iter().filter(|member| !member.name.ends_with('/'));
    let warning = others.next().map(|first| {
        let message = format_args!(
            "only the arrays of this zip archive are read, and not {} ({} in all); to read those too, {UNZIP}",
            quote(first.name.as_bytes()),
            plural(1 + others.count(), "other file")
        );
        Error::input(message).because(Reason::LeftOut)
    });
    let mut paths = field_map.paths();
    let names = || members.iter().map(|member| &member.name);
    match &members[..] {
        [] => return Err(Error::input(format_args!("this zip archive holds no arrays; {UNZIP}"))),
        [only] if field_map.field.is_none() => paths[BOARD] = Some(&only.name),
        _ => {}
    }
    let member = |slot: usize| members.iter().find(|member| Some(&*member.name) == paths[slot]);
    if let Some(slot) =
        field_map.first_missing(file.options.is_one_file, |slot| member(slot).is_some())
    {
        return Err(field_map.missing(slot, "array", names()));
    }
    field_map.admit(names())?;
    let mut arrays = Vec::new();
    for slot in 0..paths.len() {
        let Some(member) = member(slot) else {
            arrays.push(None);
            continue;
        };
        // As in a .npy file, a plain matrix is one board.
        let is_board = |scalar, shape: &[u64]| {
            let is_flat = field_map.shape.is_some()
                && field_map
                    .fixed_shape()
                    .is_none_or(|fixed| [fixed.rows as u64, fixed.cols as u64] != shape);
            slot == BOARD
                && matches!(scalar, Scalar::Number(_) | Scalar::Bytes(1) | Scalar::Unicode(1))
                && shape.len() == 2
                && (field_map.is_pairs || !is_flat)
        };
        let array =
            member.open(&file.storage).and_then(|contents| ArrayReader::new(contents, is_board));
        let array = array.map_err(|error| in_array(&member.name, error))?;
        let is_grid = slot == BOARD && !field_map.is_pairs;
        let array = if is_grid { array.without_channel_axis() } else { array };
        arrays.push(Some((member.name.clone(), array)));
    }
    let total = arrays[BOARD].as_ref().and_then(|(_, board)| board.records).unwrap_or(1);
    if let Some((name, array)) = arrays
        .iter()
        .flatten()
        .find(|(_, array)| array.records.is_some_and(|records| records != total))
    {
        let message = format_args!(
            "it has {}, and the boards are {total}",
            plural(array.records.unwrap_or(0), "record")
        );
        return Err(in_array(name, Error::input(message)));
    }
    let forms: Vec<_> = arrays.iter().map(|array| Some(array.as_ref()?.1.form.clone())).collect();
    let has_text_cells =
        forms[BOARD].as_ref().is_some_and(|form| !matches!(form.scalar, Scalar::Number(_)));
    let shared = Shared {
        schema: Schema::Typed(
            typed::types(&forms[field_map.first_carried()..], &field_map.carried.names)?.into(),
        ),
        file: file.clone(),
        forms,
        total,
        warning,
    };
    Ok(Contents {
        records: Box::new(Records { shared: Arc::new(shared), arrays, read: 0 }),
        has_text_cells,
    })
}

fn in_array(name: &str, error: Error) -> Error {
    error.with_prefix(&format!("array `{name}`: "))
}

struct Shared<'a> {
    file: Located<'a>,
    forms: Vec<Option<Arc<Form>>>,
    schema: Schema,
    total: u64,
    /// A warning to give with the first record.
    warning: Option<Error>,
}

struct Records<'a> {
    shared: Arc<Shared<'a>>,
    arrays: Vec<Option<(String, ArrayReader)>>,
    read: u64,
}

impl Shared<'_> {
    fn record_bytes(&self) -> usize {
        self.forms.iter().flatten().map(|form| form.bytes).sum()
    }

    /// Refuses a matrix of single characters whose type has room for more. Each of its rows would be a board.
    fn check_not_one_board(&self, records: &[u8]) -> Result<()> {
        const MOST_RECORDS: usize = 16;
        let Some(form) = &self.forms[BOARD] else { return Ok(()) };
        let options = self.file.options;
        let has_rows = !matches!(form.scalar, Scalar::Number(_))
            && matches!(form.dimensions[..], [rows] if rows > 1)
            && options.field_map.shape.is_none();
        let mut strings = records
            .chunks(form.scalar.size().max(1))
            .take(MOST_RECORDS * form.dimensions.iter().sum::<usize>());
        let is_cell = |string| crate::text::characters(&form.scalar.string(string)).count() == 1;
        if has_rows && !options.rules.as_is && !records.is_empty() && strings.all(is_cell) {
            let message = "each row of this matrix of strings would be a board one cell wide; \
                if it is one board, save it with astype('U1')";
            return Err(Error::doubtful(Reason::OneColumn, message));
        }
        Ok(())
    }

    /// Reads on from the `next` of the records that `arrays` hold.
    fn parse(&self, records: Range<u64>, next: &mut usize, arrays: &[Vec<u8>], chunk: &mut Chunk) {
        let options = self.file.options;
        let count = (records.end - records.start) as usize;
        let is_first = records.start == 0 && *next == 0;
        let mut out = self.file.collector(chunk, records, *next, self.total, &self.schema);
        let mut decoder = Decoder::new(options);
        let mut values = vec![Vec::new(); arrays.len()];
        let mut read = || {
            if is_first {
                self.check_not_one_board(&arrays[BOARD])?;
                self.warning.iter().try_for_each(|warning| out.warn(warning.clone()))?;
            }
            let board = self.forms[BOARD].as_ref().expect("the board's array is required");
            let mut packer = BoardPacker::new(board, self.total, options, &mut out)?;
            while *next < count && out.takes_more() {
                let (n, mut written) = (std::mem::replace(next, *next + 1), Ok(()));
                for (slot, (form, value)) in self.forms.iter().zip(&mut values).enumerate() {
                    let Some(form) = form else { continue };
                    let record = &arrays[slot][n * form.bytes..][..form.bytes];
                    value.clear();
                    match options.field_map.form_of(slot) {
                        _ if slot == BOARD
                            && packer
                                .as_mut()
                                .is_some_and(|packer| packer.give(record, &mut decoder)) => {}
                        Carry::AsText => form
                            .tokens(record, slot < OPTIONAL, &mut |token| token.write_json(value)),
                        Carry::AsTokens => {
                            form.tokens(record, false, &mut |token| token.pack(value))
                        }
                        _ => {
                            written = written.and(
                                form.write_leaf(record, value)
                                    .map_err(|error| (slot, error.into())),
                            )
                        }
                    }
                }
                let value = |slot: usize| match self.forms[slot] {
                    None => Value::Missing,
                    Some(_) => options.field_map.form_of(slot).value(&values[slot]),
                };
                if let Err((slot, fault)) =
                    written.and_then(|()| decoder.push(values.len(), value, &mut out))
                {
                    decoder.forget();
                    out.reject(decoder.in_field(slot, fault.error))?;
                }
            }
            Ok(())
        };
        read().unwrap_or_else(|error| out.fail(error));
    }
}

impl<'a> Source<'a> for Records<'a> {
    fn weight(&self) -> usize {
        2 * self.shared.file.options.rules.weight + self.shared.record_bytes()
    }

    fn claim(mut self: Box<Self>) -> Claim<'a> {
        let shared = self.shared.clone();
        let count = (shared.file.options.rules.chunk_size.div_ceil(shared.record_bytes() + 64)
            as u64)
            .min(shared.total - self.read);
        let records = self.read..self.read + count;
        let is_last = self.read + count == shared.total;
        self.read = records.end;
        let read = |array: &mut Option<(String, ArrayReader)>| match array {
            Some((name, array)) => {
                array.read(count as usize, is_last).map_err(|error| in_array(name, error))
            }
            None => Ok(Vec::new()),
        };
        let mut next = 0;
        match self.arrays.iter_mut().map(read).collect::<Result<Vec<_>>>() {
            Ok(arrays) => Claim::resumable(
                move |chunk| shared.parse(records.clone(), &mut next, &arrays, chunk),
                (!is_last).then_some(self),
            ),
            Err(error) => failure(&shared.file.name, "file", shared.file.options, error),
        }
    }
}
