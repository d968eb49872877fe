//! Records that the caller holds in memory, as columns.

use std::{ops::Range, sync::Arc};

use super::{
    Contents,
    npz::{
        array::{Form, Scalar},
        board::BoardPacker,
    },
};
use crate::{
    Error, Result,
    batch::{
        fields::Value,
        token::{Token, TokenKind},
    },
    chunk::{
        Chunk,
        source::{AnySource, Claim, Source},
    },
    input::{
        Collector, Options,
        records::{Decoder, path::splits},
        settings::field_map::{BOARD, OPTIONAL},
        survey::Sample,
    },
};

/// One column of [`Input::table`](crate::Input::table).
#[doc(hidden)]
pub enum TableColumn<'a> {
    /// A column that the run has no use for. Its name may still be in a message.
    Unread,
    /// The arguments of [`Input::array`](crate::Input::array), with the records along the first axis.
    Array(&'a [u8], &'a str, &'a [u64]),
    /// Appends the tokens of one row's value, or none if its record lacks the field.
    Values(Box<Tokens<'a>>),
}

type Tokens<'a> = dyn Fn(usize, &mut Vec<Token<'a>>) + Send + Sync + 'a;

pub(in crate::input) struct Table<'a> {
    pub rows: u64,
    pub columns: Vec<(String, TableColumn<'a>)>,
}

/// A table with the columns that some options ask for.
struct Selection<'s, 'a> {
    table: Arc<Table<'a>>,
    name: Arc<str>,
    options: &'s Options,
    /// For each slot, the place of its column, and its form if that is an array.
    slots: Vec<Option<(usize, Option<Form>)>>,
    /// The slots whose paths continue inside their column, each with the rest of its path.
    rests: Vec<(usize, String)>,
}

impl<'a> Table<'a> {
    pub(in crate::input) fn source<'s>(
        self,
        name: &Arc<str>,
        options: &'s Options,
    ) -> Result<AnySource<'s>>
    where
        'a: 's,
    {
        let table = Arc::new(self);
        Selection::open(&table, name, options)?.surveyed(name, options, |reading| {
            Selection::open(&table, name, reading)
                .map(|contents| Sample::take(contents.records, reading, options))
                .unwrap_or_default()
        })
    }

    fn form(&self, place: usize) -> Result<Option<Form>> {
        let (name, TableColumn::Array(data, element, shape)) = &self.columns[place] else {
            return Ok(None);
        };
        let (scalar, dimensions) =
            (Scalar::new(element)?, Vec::from_iter(shape.iter().skip(1).map(|&len| len as usize)));
        let bytes = dimensions.iter().fold(scalar.size(), |bytes, &len| bytes.saturating_mul(len));
        match self.rows.checked_mul(bytes as u64) == Some(data.len() as u64) {
            true => Ok(Some(Form { scalar, dimensions, bytes })),
            false => Err(Error::input(format_args!(
                "the column `{name}` doesn't have {} rows",
                self.rows
            ))),
        }
    }
}

impl<'s, 'a: 's> Selection<'s, 'a> {
    fn open(table: &Arc<Table<'a>>, name: &Arc<str>, options: &'s Options) -> Result<Contents<'s>> {
        let (field_map, mut slots, mut rests) = (&options.field_map, Vec::new(), Vec::new());
        let names = || table.columns.iter().map(|column| &column.0);
        let place = |path: &str| names().position(|name| name == path);
        for (slot, path) in field_map.paths().into_iter().enumerate() {
            let inside = |path| {
                splits(path).find_map(|(name, rest)| {
                    place(name).inspect(|_| rests.push((slot, rest.to_owned())))
                })
            };
            let found = path.and_then(place).or_else(|| path.and_then(inside));
            slots.push(found.map(|place| table.form(place).map(|form| (place, form))).transpose()?);
        }
        if let Some(slot) =
            field_map.first_missing(true, |slot| slots[slot].is_some()).filter(|_| table.rows > 0)
        {
            return Err(field_map.missing(slot, "field", names()));
        }
        let has_text_cells =
            !matches!(slots[BOARD], Some((_, Some(Form { scalar: Scalar::Number(_), .. }))));
        let selection =
            Arc::new(Selection { table: table.clone(), name: name.clone(), options, slots, rests });
        Ok(Contents {
            records: Box::new(Rows { rows: 0..table.rows as usize, selection }),
            has_text_cells,
        })
    }

    /// About how many bytes a row takes while it is read.
    fn row_bytes(&self, row: usize) -> usize {
        let mut tokens = Vec::new();
        let bytes =
            self.slots.iter().flatten().map(|(place, form)| match &self.table.columns[*place].1 {
                TableColumn::Values(values) => {
                    values(row, &mut tokens);
                    tokens.drain(..).map(|token| 1 + token.bytes.len()).sum()
                }
                _ => form.as_ref().map_or(0, |form| form.bytes),
            });
        64 + bytes.sum::<usize>()
    }

    fn parse(&self, rows: &mut Range<usize>, chunk: &mut Chunk) {
        chunk.numbering.in_source_before = rows.start as u64;
        let mut out = Collector::new(chunk, &self.name, self.options.rules);
        self.read(rows, &mut out).unwrap_or_else(|error| out.fail(error));
    }

    fn read(&self, rows: &mut Range<usize>, out: &mut Collector<'_>) -> Result<()> {
        let (mut decoder, mut tokens) = (Decoder::new(self.options), Vec::new());
        let mut values = vec![Vec::new(); self.slots.len()];
        let board =
            self.slots[BOARD].as_ref().filter(|_| self.rests.iter().all(|rest| rest.0 != BOARD));
        let form = board.and_then(|(_, form)| form.as_ref());
        let mut packer = form
            .map(|form| BoardPacker::new(form, self.table.rows, self.options, out))
            .transpose()?
            .flatten();
        while out.takes_more()
            && let Some(row) = rows.next()
        {
            let mut text = None;
            for (slot, (found, value)) in self.slots.iter().zip(&mut values).enumerate() {
                let Some((place, form)) = found else { continue };
                let is_board = slot == BOARD && board.is_some();
                value.clear();
                match (&self.table.columns[*place].1, form) {
                    (TableColumn::Array(data, ..), Some(form)) => {
                        let record = &data[row * form.bytes..][..form.bytes];
                        if !(is_board
                            && packer
                                .as_mut()
                                .is_some_and(|packer| packer.give(record, &mut decoder)))
                        {
                            form.tokens(record, slot < OPTIONAL, &mut |token| {
                                token.write_json(value)
                            });
                        }
                    }
                    (TableColumn::Values(values), _) => {
                        tokens.clear();
                        values(row, &mut tokens);
                        let is_text = |token: &Token<'_>| token.kind == TokenKind::Text;
                        match &tokens[..] {
                            [only] if is_board && is_text(only) => text = Some(only.bytes),
                            [_, rows @ .., _]
                                if is_board && rows.iter().all(is_text) && !rows.is_empty() =>
                            {
                                decoder.take_rows(rows.iter().map(|row| row.bytes))
                            }
                            _ => tokens.iter().for_each(|token| token.write_json(value)),
                        }
                    }
                    _ => {}
                }
            }
            let value = |slot: usize| match text {
                Some(text) if slot == BOARD => Value::Text(text),
                _ if values[slot].is_empty() => Value::Missing,
                _ => Value::Json(&values[slot]),
            };
            if let Err((slot, fault)) =
                decoder.push_following(&self.rests, values.len(), value, out)
            {
                out.reject(decoder.in_field(slot, fault.error))?;
            }
        }
        Ok(())
    }
}

struct Rows<'s, 'a> {
    selection: Arc<Selection<'s, 'a>>,
    rows: Range<usize>,
}

impl<'s, 'a: 's> Source<'s> for Rows<'s, 'a> {
    fn weight(&self) -> usize {
        2 * self.selection.options.rules.weight
    }

    fn claim(mut self: Box<Self>) -> Claim<'s> {
        if self.rows.is_empty() {
            return Claim::End;
        }
        let (selection, start) = (self.selection.clone(), self.rows.start);
        let count = selection.options.rules.chunk_size.div_ceil(selection.row_bytes(start));
        let mut rows = start..self.rows.end.min(start + count);
        self.rows.start = rows.end;
        Claim::resumable(move |chunk| selection.parse(&mut rows, chunk), Some(self))
    }
}
