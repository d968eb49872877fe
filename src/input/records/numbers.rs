//! The numbers that a record has beside its board: a shape, a first click, a move and a total.

use super::{
    Decoder, moves,
    pair::{self, Pair, required},
    scanner::Fault,
};
use crate::{
    Action, Error, Result,
    batch::{
        context::{Chosen, Context, Play},
        fields::Value,
    },
    bitmap::Shape,
    error::quote,
    input::settings::field_map::{COLS, FieldMap, MOVE, ROWS, START, TOTAL},
    settings::{Side, Sides},
};

impl Decoder {
    #[inline(never)]
    pub(super) fn play<'v>(
        &self,
        value: &impl Fn(usize) -> Value<'v>,
        found: Shape,
    ) -> Result<Context<'static>, (usize, Fault)> {
        let FieldMap { start, chosen, coords, .. } = &*self.field_map;
        let locate = |(slot, pair): (usize, Pair)| {
            pair.cell(*coords, found, "the start").map_err(|error| (slot, error.into()))
        };
        let start =
            start.as_ref().map(|path| locate(self.pair((START, path), value)?)).transpose()?;
        let chosen = chosen.as_ref().map(|path| self.chosen(path, value, found)).transpose()?;
        let total = match self.field_map.total {
            Some(_) => self.total(value(TOTAL)).map_err(|error| (TOTAL, error.into()))?,
            None => self.total_in_header,
        };
        Ok(Context { start, fields: &[], play: Play { total, chosen, ..Play::default() } })
    }

    fn chosen<'v>(
        &self,
        path: &str,
        value: &impl Fn(usize) -> Value<'v>,
        shape: Shape,
    ) -> Result<Chosen, (usize, Fault)> {
        let spelled = match value(MOVE) {
            _ if (MOVE..TOTAL).map(value).any(pair::is_null) => None,
            Value::Missing => Some((Action::Click, self.pair((MOVE, path), value)?.1)),
            whole => {
                moves::read(whole, &self.field_map.actions).map_err(|error| (MOVE, error.into()))?
            }
        };
        let Some((action, pair)) = spelled else {
            return Ok(Chosen { is_flag: false, cell: None, written: None });
        };
        if !matches!(action, Action::Click | Action::Flag) {
            let error = Error::input(format_args!(
                "a position has no flags, so `{action}` can't be judged; score whole games with «game»"
            ));
            return Err((MOVE, error.into()));
        }
        let cell = pair.inside(self.field_map.coords, shape);
        Ok(Chosen { is_flag: action == Action::Flag, cell, written: Some(pair.numbers) })
    }

    /// Reads the record's game into `self.moves`.
    pub(super) fn read_game(&mut self, list: Value<'_>, shape: Shape) -> Result<()> {
        self.moves.clear();
        moves::for_each_in_list(list, &self.field_map.actions, |spelled| {
            let inside = |(action, pair): (Action, Pair)| {
                pair.inside(self.field_map.coords, shape)
                    .map(|(row, col)| (action, row as u32, col as u32))
            };
            self.moves.push(spelled.and_then(inside));
        })
    }

    /// The pair in `slot`, or in the two slots after it, with the slot to blame if it is wrong.
    fn pair<'v>(
        &self,
        (slot, path): (usize, &str),
        value: &impl Fn(usize) -> Value<'v>,
    ) -> Result<(usize, Pair), (usize, Fault)> {
        let (slot, pair) = if value(slot) == Value::Missing && path.contains(',') {
            let number = |slot| {
                whole(value(slot), self.field_map.flag(slot)).map_err(|error| (slot, error.into()))
            };
            (slot + 1, Ok(Pair::of([number(slot + 1)?, number(slot + 2)?])))
        } else {
            (slot, required(value(slot)).and_then(Pair::new))
        };
        pair.map(|pair| (slot, pair)).map_err(|error| (slot, error.into()))
    }

    /// The total that the record's field states, or else the header in its string.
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
