//! One record's fields as a board and its context.

use std::sync::Arc;

use super::{
    ahead::{Found, ReadAhead, Span},
    cells::{self, CellReader},
    pair::{self, Pair, required},
    path, python,
    scanner::{Fault, Items, Scanned, Scanner, unescape},
    text_board::{Symbols, TextBoard},
};
use crate::{
    Error, Result,
    batch::{
        context::{Context, RecordedMove},
        fields::Value,
    },
    bitmap::{
        Bitmap, RowBuilder, Shape, check_shape,
        codes::{CODE_BITS, Codes},
    },
    chunk::Chunk,
    error::quote,
    input::{
        Collector, Mine, Options,
        parse::stitch::check_whole,
        settings::{
            field_map::{BOARD, Carry, FieldMap, GAME, OPTIONAL, SHADOWED},
            legend::Legend,
        },
        text::{self, line::Notation, link},
    },
    text::characters,
};

/// The shape that a container's tensor type gives to each flat list of cells.
#[derive(Clone, Copy)]
pub(crate) struct Tensor {
    pub stored: Shape,
    pub is_transposed: bool,
}

#[derive(Default)]
pub(crate) struct Decoder {
    pub tensor: Option<Tensor>,
    pub field_map: Arc<FieldMap>,
    mine: Option<Mine>,
    legend: Option<Arc<Legend>>,
    pub(super) total_in_header: Option<u64>,
    ahead: ReadAhead,
    board: Bitmap,
    row: RowBuilder,
    text: TextBoard,
    links: link::LinkDecoder,
    spare: Option<Box<Chunk>>,
    packed: Vec<u8>,
    pub(super) moves: Vec<RecordedMove>,
}

impl Decoder {
    pub(crate) fn new(options: &Options) -> Decoder {
        let ahead = ReadAhead::new(options.vocabularies.clone());
        Decoder::with(
            options.field_map.clone(),
            options.mine.clone(),
            options.legend.clone(),
            ahead,
        )
    }

    pub(crate) fn fresh(&self) -> Decoder {
        Decoder::with(
            self.field_map.clone(),
            self.mine.clone(),
            self.legend.clone(),
            self.ahead.fresh(),
        )
    }

    fn with(
        field_map: Arc<FieldMap>,
        mine: Option<Mine>,
        legend: Option<Arc<Legend>>,
        ahead: ReadAhead,
    ) -> Decoder {
        Decoder { field_map, mine, legend, ahead, ..Decoder::default() }
    }

    /// Reads the next record's board from the start of some JSON, if a fast path takes it.
    #[inline(always)]
    pub(crate) fn read_ahead(&mut self, json: &[u8], out: &Collector<'_>) -> Option<Span> {
        self.ahead.read(json, &self.field_map, self.legend.as_deref(), out, &mut self.board)
    }

    pub(crate) fn forget(&mut self) {
        self.ahead.take();
    }

    /// Takes the next record's cells from a string of bits, `cols` of them to a row. Without `rows`,
    /// they are a flat list. A pair is a row of two bytes.
    #[inline]
    pub(crate) fn take_bits(
        &mut self,
        bits: &[u64],
        start: usize,
        rows: Option<usize>,
        cols: usize,
    ) {
        self.board.reset(cols);
        self.board.append_rows(bits, start, rows.unwrap_or(1));
        if self.field_map.is_pairs {
            self.ahead.found_packed_pairs(&self.board);
        } else {
            self.ahead.found_cells(rows.is_none(), &self.board);
        }
    }

    /// Takes the next record's board as a list of strings.
    #[inline]
    pub(crate) fn take_rows<'r>(&mut self, rows: impl Iterator<Item = &'r [u8]>) {
        self.text.set_rows(rows);
        self.ahead.found_rows();
    }

    /// Adds the board of a record, which has a value for each of so many slots. Returns the slot
    /// that is at fault, if one is.
    #[inline]
    pub(crate) fn push<'v>(
        &mut self,
        slots: usize,
        value: impl Fn(usize) -> Value<'v>,
        out: &mut Collector<'_>,
    ) -> Result<(), (usize, Fault)> {
        let ahead = self.ahead.take();
        let shape = self.stated_shape(&value)?;
        self.total_in_header = None;
        let stored = self.tensor.map(|tensor| tensor.stored).or(shape);
        self.read(ahead, value(BOARD), stored, out).map_err(|fault| (BOARD, fault))?;
        if self.tensor.is_some_and(|tensor| tensor.is_transposed) {
            self.board = transposed(&self.board, self.cell_bits());
        }
        let found = if self.legend.is_some() {
            Codes(self.board.grid()).shape()
        } else {
            self.board.shape()
        };
        shape
            .map_or(Ok(()), |stated| check_shape(found, stated))
            .map_err(|error| (BOARD, error.into()))?;

        let FieldMap { start, chosen, total, .. } = &*self.field_map;
        let has_play = start.is_some()
            || chosen.is_some()
            || total.is_some()
            || self.total_in_header.is_some();
        let play = if has_play { Some(self.play(&value, found)?) } else { None };
        if self.field_map.game.is_some() {
            self.read_game(value(GAME), found).map_err(|error| (GAME, error.into()))?;
        }
        if let Some(name) =
            self.field_map.shadowed.as_ref().filter(|_| value(SHADOWED) != Value::Missing)
        {
            return Err((SHADOWED, shadowed(name).into()));
        }
        self.packed.clear();
        for slot in self.field_map.first_carried()..slots {
            let (start, value) = (self.packed.len(), value(slot));
            value.pack(&mut self.packed);
            // A record that is written whole keeps its bytes, even if they are not valid UTF-8.
            if let (Some(Value::Text(copy) | Value::Json(copy)), false) =
                (Value::unpack(&self.packed[start..]).next(), self.field_map.carry == Carry::Record)
            {
                str::from_utf8(copy)
                    .map_err(|_| (slot, Error::input("the text is not UTF-8").into()))?;
            }
        }
        out.batch.push(self.board.grid());
        for slot in (OPTIONAL..slots).filter(|&slot| value(slot) != Value::Missing) {
            out.batch.see_field(slot - OPTIONAL);
        }
        if !(OPTIONAL..).zip(&self.field_map.tests).all(|(slot, test)| test.matches(value(slot))) {
            out.batch.exclude_last();
            return Ok(());
        }
        if play.is_some() || !self.packed.is_empty() || !self.moves.is_empty() {
            let mut context = Context { fields: &self.packed, ..play.unwrap_or_default() };
            context.play.moves = &self.moves;
            out.batch.set_context(context);
        }
        Ok(())
    }

    /// As [`Decoder::push`], where a container's value may only be on the way to a slot's. `rests`
    /// then has the rest of the path, and is otherwise empty.
    #[inline(always)]
    pub(crate) fn push_following<'v>(
        &mut self,
        rests: &[(usize, String)],
        slots: usize,
        value: impl Fn(usize) -> Value<'v>,
        out: &mut Collector<'_>,
    ) -> Result<(), (usize, Fault)> {
        if rests.is_empty() {
            self.push(slots, value, out)
        } else {
            self.push_found(rests, slots, &value, out)
        }
    }

    #[cold]
    fn push_found<'v>(
        &mut self,
        rests: &[(usize, String)],
        slots: usize,
        value: &dyn Fn(usize) -> Value<'v>,
        out: &mut Collector<'_>,
    ) -> Result<(), (usize, Fault)> {
        let found: Vec<_> = rests
            .iter()
            .map(|(slot, rest)| (*slot, path::follow(value(*slot), rest, *slot == GAME)))
            .collect();
        let value = |slot: usize| match found.iter().find(|found| found.0 == slot) {
            Some((_, json)) => json.as_deref().map_or(Value::Missing, Value::Json),
            None => value(slot),
        };
        self.push(slots, value, out).map_err(|(slot, fault)| (slot, fault.error.into()))
    }

    pub(crate) fn in_field(&self, slot: usize, error: Error) -> Error {
        match self.field_map.paths().get(slot) {
            Some(Some(path)) => error.with_prefix(&format!("field `{path}`: ")),
            _ => error,
        }
    }

    pub(crate) fn cell_bits(&self) -> usize {
        if self.legend.is_some() { CODE_BITS } else { 1 }
    }

    #[inline]
    fn read(
        &mut self,
        ahead: Found,
        value: Value<'_>,
        shape: Option<Shape>,
        out: &Collector<'_>,
    ) -> Scanned<()> {
        match (ahead, shape) {
            (Found::Board, _) => Ok(()),
            (Found::Flat(bits), Some(shape)) => {
                cells::check_count(bits / self.cell_bits(), shape)?;
                self.board.reset(shape.widened(self.cell_bits()).cols);
                self.board.append_rows(self.ahead.words(), 0, shape.rows);
                Ok(())
            }
            (Found::Rows, _) => {
                let symbols = Symbols { mine: self.mine.as_ref(), legend: self.legend.as_deref() };
                let is_plain = !out.rules.general_parsers_only
                    && !self.field_map.is_pairs
                    && self.tensor.is_none();
                if is_plain
                    && self
                        .text
                        .read_rows(out.rules.backend, symbols, shape, &mut self.board)
                        .is_some()
                {
                    return Ok(());
                }
                self.read_list(&self.text.rows_as_json(), shape, out)
            }
            (Found::PackedPairs, Some(shape)) => {
                self.blank(shape)?;
                let pair = |word: &u64| Pair::of([word & 0xff, word >> 8].map(u64::cast_signed));
                let mut pairs = self.ahead.words().iter().map(pair);
                Ok(pairs.try_for_each(|pair| pair.lay(self.field_map.coords, &mut self.board))?)
            }
            (Found::Pairs(pairs), Some(shape)) => {
                self.blank(shape)?;
                if self.ahead.lay(pairs, self.field_map.coords, out.rules.backend, &mut self.board)
                {
                    return Ok(());
                }
                // Only the general parser can tell which pair is at fault, and where.
                self.read_pairs(value.bytes(), shape)
            }
            _ => self.read_value(required(value)?, shape, out),
        }
    }

    fn read_value(
        &mut self,
        value: Value<'_>,
        shape: Option<Shape>,
        out: &Collector<'_>,
    ) -> Scanned<()> {
        match value {
            Value::Json(json @ [b'[', ..]) => self.read_list(json, shape, out),
            Value::Json(json @ [b'"', ..]) => Ok(self.read_text(&unescape(json)?, shape, out)?),
            Value::Text(text) => Ok(self.read_text(text, shape, out)?),
            Value::Json(json @ [b'{', ..]) => {
                let keys: Vec<_> =
                    Scanner::new(json).keys().take(12).map(|key| quote(&key)).collect();
                let (keys, flag) = (keys.join(", "), self.field_map.flag(BOARD));
                Err(Error::input(format_args!(
                    "found an object, with the keys {keys}; name the one with the board with {flag}"
                ))
                .into())
            }
            Value::Json(json) => Err(Error::input(format_args!(
                "expected a list or a string, found {}",
                quote(json)
            ))
            .into()),
            _ => Err(Error::input("there is no value").into()),
        }
    }

    fn read_list(&mut self, json: &[u8], shape: Option<Shape>, out: &Collector<'_>) -> Scanned<()> {
        // The fast paths don't know that a tensor is a flat list.
        if self.tensor.is_none() && self.read_ahead(json, out).is_some() {
            let ahead = self.ahead.take();
            return self.read(ahead, Value::Json(json), shape, out);
        }
        if let (true, Some(shape)) = (self.field_map.is_pairs, shape) {
            return self.read_pairs(json, shape);
        }
        let mut reader = CellReader::new(self.mine.as_ref(), self.legend.as_ref(), &mut self.row);
        reader.read(json, shape, &mut self.board)
    }

    fn read_pairs(&mut self, json: &[u8], shape: Shape) -> Scanned<()> {
        self.blank(shape)?;
        let (mut scanner, mut pairs) = (Scanner::new(json), Items::ARRAY);
        while scanner.next(&mut pairs)?.is_some() {
            let at = scanner.at;
            Pair::new(Value::Json(scanner.value()?))
                .and_then(|pair| pair.lay(self.field_map.coords, &mut self.board))
                .map_err(|error| Fault::new(error, at))?;
        }
        Ok(())
    }

    fn read_text(&mut self, text: &[u8], shape: Option<Shape>, out: &Collector<'_>) -> Result<()> {
        let symbols = Symbols { mine: self.mine.as_ref(), legend: self.legend.as_deref() };
        let is_plain =
            !out.rules.general_parsers_only && !self.field_map.is_pairs && !text.starts_with(b"[");
        if is_plain
            && self.text.read_lines(out.rules.backend, symbols, text, &mut self.board).is_some()
        {
            return Ok(());
        }
        let content = text.trim_ascii();
        // Blanks may be cells, and even fill a board's first and last rows.
        let has_blanks = self.legend.as_ref().is_some_and(|legend| legend.has_blanks())
            || self.mine.as_ref().is_some_and(Mine::has_space);
        let has_lines = if has_blanks { text.strip_suffix(b"\n").unwrap_or(text) } else { content }
            .contains(&b'\n');
        if let ([b'[', ..], _) | ([b'(', ..], true) = (content, self.field_map.is_pairs) {
            // Pairs may stand without brackets around them all.
            let is_bare = self.field_map.is_pairs && pair::starts_with_one(content);
            let bracketed = is_bare.then(|| [b"[", content, b"]"].concat());
            let json = python::as_json(bracketed.as_deref().unwrap_or(content))?;
            return self.read_list(&json, shape, out).map_err(|fault| fault.error);
        }
        match shape {
            _ if self.field_map.is_pairs => {
                Err(Error::input(format_args!("expected a list of pairs, found {}", quote(text))))
            }
            _ if link::is_link(content) && self.legend.is_some() => Err(Error::input(
                "a PTTACG string is a layout; make positions of those with «reveal»",
            )),
            _ if link::is_link(content) => {
                self.links.decode(content, out.rules.backend, &mut self.board)
            }
            _ if has_lines || shape.is_none() && text.ends_with(b"\n") => {
                let (spare, board) = (self.spare.get_or_insert_default(), &mut self.board);
                let notation = match (&self.legend, &self.mine) {
                    (Some(legend), _) => Notation::Position(legend.clone()),
                    (_, Some(mine)) if mine.names_all_cells() => Notation::Symbols(mine.clone()),
                    (_, mine) => {
                        return text::read_one(text, mine.as_ref(), out.rules, spare, board);
                    }
                };
                text::read_one_named(text, notation, shape, out.rules, spare, board)
                    .map(|total| self.total_in_header = total)
            }
            Some(shape) => {
                let mut reader =
                    CellReader::new(self.mine.as_ref(), self.legend.as_ref(), &mut self.row);
                // Spaces may be cells, so they only separate where the count says so.
                if characters(text).count() as u64 != shape.cells()
                    && !self.legend.as_ref().is_some_and(|legend| legend.has_empty())
                    && !self.mine.as_ref().is_some_and(Mine::has_space)
                    && text::line::fields(content).nth(1).is_some()
                {
                    text::line::fields(content).try_for_each(|cell| reader.push_text(cell))?;
                } else {
                    reader.read_string(text.strip_suffix(b"\n").unwrap_or(text))?;
                }
                reader.cut_rows(shape, &mut self.board)
            }
            None => Err(Error::input(format_args!(
                "expected `b=SIZE&m=BITS`, a list or several lines, found {}; cells on one line need «shape»",
                quote(text)
            ))),
        }
    }

    fn blank(&mut self, shape: Shape) -> Result<()> {
        check_whole(shape)?;
        self.board.blank(shape);
        Ok(())
    }
}

#[cold]
fn shadowed(name: &str) -> Error {
    Error::input(format_args!(
        "«group-by={name}» names a column of minebatch, and not this field; \
         write «group-by=.{name}» for the field, or add «as-is» for the column"
    ))
}

fn transposed(board: &Bitmap, cell_bits: usize) -> Bitmap {
    let (Shape { rows, cols }, mut turned) = (board.shape(), Bitmap::default());
    turned.blank(Shape { rows: cols / cell_bits, cols: rows * cell_bits });
    board.grid().ones().for_each(|(row, bit)| {
        _ = turned.insert(bit / cell_bits, row * cell_bits + bit % cell_bits)
    });
    turned
}
