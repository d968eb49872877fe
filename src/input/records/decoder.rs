//! One record's fields as a board and its context.

use std::sync::Arc;

use super::{
    ahead::{Found, ReadAhead, Span},
    cells::{self, CellReader},
    pair::{self, Pair},
    python,
    scanner::{Fault, Items, Scanned, Scanner, unescape},
};
use crate::{
    Error, Reason, Result,
    batch::{context::Context, fields::Value},
    bitmap::{Bitmap, RowBuilder, Shape, check_shape},
    chunk::Chunk,
    error::quote,
    input::{
        Collector, Mine, Options,
        doubts::{self, TwoColumns},
        layout::{BOARD, CARRIED, COLS, Carry, Layout, ROWS, START, ShapeRule, Side},
        stitch::check_whole,
        text::{self, line::characters, link},
    },
};

#[derive(Default)]
pub(crate) struct Decoder {
    pub layout: Arc<Layout>,
    mine: Option<Mine>,
    ahead: ReadAhead,
    board: Bitmap,
    row: RowBuilder,
    links: link::LinkDecoder,
    spare: Option<Box<Chunk>>,
    packed: Vec<u8>,
    looks_like_pairs: bool,
}

impl Decoder {
    pub(crate) fn new(options: &Options) -> Decoder {
        let ahead = ReadAhead::new(options.vocabularies.clone());
        Decoder::with(options.layout.clone(), options.mine.clone(), ahead)
    }

    /// Another with the same settings.
    pub(crate) fn fresh(&self) -> Decoder {
        Decoder::with(self.layout.clone(), self.mine.clone(), self.ahead.fresh())
    }

    fn with(layout: Arc<Layout>, mine: Option<Mine>, ahead: ReadAhead) -> Decoder {
        Decoder { layout, mine, ahead, ..Decoder::default() }
    }

    /// Reads the next record's board from the start of some JSON, if a fast path takes it.
    #[inline]
    pub(crate) fn read_ahead(&mut self, json: &[u8], out: &Collector<'_>) -> Option<Span> {
        self.ahead.read(json, &self.layout, out, &mut self.board)
    }

    /// Drops what was read ahead.
    pub(crate) fn forget(&mut self) {
        self.ahead.take();
    }

    /// Takes the next record's cells from a string of bits. Without `rows`, they are a flat list.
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
        self.ahead.found_cells(rows.is_none(), &self.board);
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
        self.looks_like_pairs = false;
        self.read(ahead, value(BOARD), shape, out).map_err(|fault| (BOARD, fault))?;
        let found = self.board.shape();
        shape
            .map_or(Ok(()), |stated| check_shape(found, stated))
            .map_err(|error| (BOARD, error.into()))?;

        let start = self.layout.start.as_ref().map(|_| {
            Pair::new(required(value(START))?)?.cell(self.layout.coords, found, "the start")
        });
        let start = start.transpose().map_err(|error| (START, error.into()))?;
        self.packed.clear();
        for slot in CARRIED..slots {
            let (start, value) = (self.packed.len(), value(slot));
            value.pack(&mut self.packed);
            // A record that is written whole keeps its bytes, whatever they are.
            if let (Some(Value::Text(copy) | Value::Json(copy)), false) =
                (Value::unpack(&self.packed[start..]).next(), self.layout.carry == Carry::Record)
            {
                str::from_utf8(copy)
                    .map_err(|_| (slot, Error::input("the text is not UTF-8").into()))?;
            }
        }
        if self.looks_like_pairs {
            out.doubt(Reason::Coordinates, doubts::coordinates)
                .map_err(|error| (BOARD, error.into()))?;
        }
        out.batch.push(self.board.grid());
        out.batch.set_context(Context { start, fields: &self.packed, plane: None });
        Ok(())
    }

    /// Puts the name of a slot's field before an error.
    pub(crate) fn in_field(&self, slot: usize, error: Error) -> Error {
        match self.layout.paths().get(slot) {
            Some(Some(path)) => error.with_prefix(&format!("field `{path}`: ")),
            _ => error,
        }
    }

    #[inline]
    fn stated_shape<'v>(
        &self,
        value: &impl Fn(usize) -> Value<'v>,
    ) -> Result<Option<Shape>, (usize, Fault)> {
        let side = |slot: usize, side: &Side| {
            match side {
                Side::Fixed(side) => Ok(*side as i64),
                Side::Path(_) => required(value(slot)).and_then(|value| {
                    let text = value.bytes();
                    pair::whole(text).ok_or_else(|| {
                        Error::input(format_args!(
                            "expected a whole number for --shape, found {}",
                            quote(text)
                        ))
                    })
                }),
            }
            .map_err(|error| (slot, error.into()))
        };
        let [rows, cols] = match &self.layout.shape {
            None => return Ok(None),
            Some(ShapeRule::Sides([rows, cols])) => [side(ROWS, rows)?, side(COLS, cols)?],
            Some(ShapeRule::Pair(_)) => {
                required(value(ROWS))
                    .and_then(Pair::new)
                    .map_err(|error| (ROWS, error.into()))?
                    .numbers
            }
        };
        Shape::new(rows.max(0) as u64, cols.max(0) as u64)
            .map(Some)
            .map_err(|error| (ROWS, error.into()))
    }

    /// Leaves the board in `self.board`.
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
            (Found::Flat(cells), Some(shape)) => {
                cells::check_count(cells, shape)?;
                self.board.reset(shape.cols);
                self.board.append_rows(self.ahead.flat_cells(), 0, shape.rows);
                Ok(())
            }
            (Found::Pairs(pairs), Some(shape)) => {
                self.blank(shape, out)?;
                if self.ahead.lay(pairs, self.layout.coords, out.rules.backend, &mut self.board) {
                    return Ok(());
                }
                // Only the general parser can tell which pair is at fault, and where.
                self.read_pairs(value.bytes(), shape, out)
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
                let (keys, flag) = (keys.join(", "), self.layout.flag(BOARD));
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
        if self.read_ahead(json, out).is_some() {
            let ahead = self.ahead.take();
            return self.read(ahead, Value::Json(json), shape, out);
        }
        if let (true, Some(shape)) = (self.layout.is_pairs, shape) {
            return self.read_pairs(json, shape, out);
        }
        let mut reader = CellReader::new(self.mine.as_ref(), &mut self.row);
        reader.two_columns = out.judges_pairs().then(TwoColumns::default);
        reader.read(json, shape, &mut self.board)?;
        self.looks_like_pairs =
            reader.two_columns.is_some_and(|mut rows| rows.finish(self.mine.as_ref()));
        Ok(())
    }

    fn read_pairs(&mut self, json: &[u8], shape: Shape, out: &Collector<'_>) -> Scanned<()> {
        self.blank(shape, out)?;
        let (mut scanner, mut pairs) = (Scanner::new(json), Items::ARRAY);
        while scanner.next(&mut pairs)?.is_some() {
            let at = scanner.at;
            Pair::new(Value::Json(scanner.value()?))
                .and_then(|pair| pair.lay(self.layout.coords, &mut self.board))
                .map_err(|error| Fault::new(error, at))?;
        }
        Ok(())
    }

    fn read_text(&mut self, text: &[u8], shape: Option<Shape>, out: &Collector<'_>) -> Result<()> {
        let content = text.trim_ascii();
        if content.starts_with(b"[") || self.layout.is_pairs && content.starts_with(b"(") {
            let is_whole =
                |json: &[u8]| Scanner::new(json).skip().map(|value| value.end == json.len());
            let respelled = (!is_whole(content).unwrap_or(false)).then(|| python::to_json(content));
            let json = respelled.as_deref().unwrap_or(content);
            if !is_whole(json).map_err(|fault| fault.error)? {
                return Err(Error::input("there is more after the list"));
            }
            return self.read_list(json, shape, out).map_err(|fault| fault.error);
        }
        match shape {
            _ if self.layout.is_pairs => {
                Err(Error::input(format_args!("expected a list of pairs, found {}", quote(text))))
            }
            _ if link::is_link(content) => self.links.decode(content, out, &mut self.board),
            _ if content.contains(&b'\n') || shape.is_none() && text.ends_with(b"\n") => {
                text::read_one(
                    text,
                    self.mine.as_ref(),
                    out.rules,
                    self.spare.get_or_insert_default(),
                    &mut self.board,
                )
            }
            Some(shape) => {
                let mut reader = CellReader::new(self.mine.as_ref(), &mut self.row);
                // Spaces may be cells, so they only separate where the count says so.
                if characters(text).count() as u64 != shape.cells()
                    && text::line::fields(content).nth(1).is_some()
                {
                    text::line::fields(content).try_for_each(|cell| reader.push_text(cell))?;
                } else {
                    reader.read_string(text.strip_suffix(b"\n").unwrap_or(text))?;
                }
                reader.cut_rows(shape, &mut self.board)
            }
            None => Err(Error::input(format_args!(
                "expected `b=SIZE&m=BITS`, a list or several lines, found {}; cells on one line need --shape",
                quote(text)
            ))),
        }
    }

    fn blank(&mut self, shape: Shape, out: &Collector<'_>) -> Result<()> {
        check_whole(shape)?;
        if shape.cells() > 1 << 16 && out.batch.word_count() > link::MAX_CHUNK_WORDS {
            return Err(Error::input(
                "too many huge boards in a row are given as pairs; store them as arrays or text",
            ));
        }
        self.board.blank(shape);
        Ok(())
    }
}

fn required(value: Value<'_>) -> Result<Value<'_>> {
    match value {
        Value::Missing => {
            Err(Error::input("it is missing; drop such records, or skip them with --keep-going"))
        }
        Value::Json(b"null") => {
            Err(Error::input("it is null; drop such records, or skip them with --keep-going"))
        }
        _ => Ok(value),
    }
}
