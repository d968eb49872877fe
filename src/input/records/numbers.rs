//! The numbers that a record has beside its board: a shape, a first click, a move and a total.

use super::{
    Decoder,
    pair::{self, Pair, required},
    scanner::Fault,
};
use crate::{
    Error, Result,
    batch::{
        context::{Chosen, Context, Play},
        fields::Value,
    },
    bitmap::Shape,
    error::quote,
    input::settings::field_map::{COLS, MOVE, ROWS, START, Side, Sides, TOTAL},
};

impl Decoder {
    #[inline(never)]
    pub(super) fn play<'v>(
        &self,
        value: &impl Fn(usize) -> Value<'v>,
        found: Shape,
    ) -> Result<Context<'static>, (usize, Fault)> {
        let start = self
            .field_map
            .start
            .as_ref()
            .map(|path| self.cell((START, path), value, found).map(|start| start.cell))
            .transpose()?;
        let chosen = self
            .field_map
            .chosen
            .as_ref()
            .map(|path| self.cell((MOVE, path), value, found))
            .transpose()?;
        let total = match self.field_map.total {
            Some(_) => self.total(value(TOTAL)).map_err(|error| (TOTAL, error.into()))?,
            None => self.total_in_header,
        };
        Ok(Context { start, fields: &[], play: Play { total, chosen, ..Play::default() } })
    }

    /// The first click or the move, whose slot is `slot`.
    fn cell<'v>(
        &self,
        (slot, path): (usize, &str),
        value: &impl Fn(usize) -> Value<'v>,
        shape: Shape,
    ) -> Result<Chosen, (usize, Fault)> {
        let what = if slot == START { "the start" } else { "the move" };
        let (slot, pair) = if value(slot) == Value::Missing && path.contains(',') {
            let number = |slot| {
                whole(value(slot), self.field_map.flag(slot)).map_err(|error| (slot, error.into()))
            };
            (slot + 1, Ok(Pair::of([number(slot + 1)?, number(slot + 2)?])))
        } else {
            (slot, required(value(slot)).and_then(Pair::new))
        };
        let locate = |pair: Pair| {
            Ok(Chosen {
                cell: pair.cell(self.field_map.coords, shape, what)?,
                written: pair.numbers,
            })
        };
        pair.and_then(locate).map_err(|error| (slot, error.into()))
    }

    fn total(&self, field: Value<'_>) -> Result<Option<u64>> {
        let total = u64::try_from(whole(field, "«total»")?)
            .map_err(|_| Error::input("the total of mines is negative"))?;
        match self.total_in_header {
            Some(stated) if stated != total => Err(Error::input(format_args!(
                "it is {total}, but the position's header says {stated}"
            ))),
            _ => Ok(Some(total)),
        }
    }

    #[inline]
    pub(super) fn stated_shape<'v>(
        &self,
        value: &impl Fn(usize) -> Value<'v>,
    ) -> Result<Option<Shape>, (usize, Fault)> {
        let side = |slot: usize, side: &Side| {
            match side {
                Side::Fixed(side) => Ok(*side as i64),
                Side::Path(_) => whole(value(slot), "«shape»"),
            }
            .map_err(|error| (slot, error.into()))
        };
        let [rows, cols] = match &self.field_map.shape {
            None => return Ok(None),
            Some(Sides::Apart([rows, cols])) => [side(ROWS, rows)?, side(COLS, cols)?],
            Some(Sides::Pair(_)) => {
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
}

fn whole(value: Value<'_>, flag: &str) -> Result<i64> {
    let text = required(value)?.bytes();
    pair::whole(text).ok_or_else(|| {
        Error::input(format_args!("expected a whole number for {flag}, found {}", quote(text)))
    })
}
