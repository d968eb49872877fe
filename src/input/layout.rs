//! Where a record keeps its board, and what else is wanted of it.

use crate::{Error, Result, bitmap::Shape, error::quote, names::named_enum};

named_enum! {
    /// How records address a cell.
    #[derive(Default)]
    pub enum Coords as "order of coordinates" {
        /// Row and column, from 0.
        #[default]
        Rc0 = "rc0",
        /// Row and column, from 1.
        Rc1 = "rc1",
        /// Column and row, from 0.
        Xy0 = "xy0",
        /// Column and row, from 1.
        Xy1 = "xy1",
    }
}

// A container numbers the fields that it yields by these slots.
pub(crate) const BOARD: usize = 0;
/// Or the pair of both sides.
pub(crate) const ROWS: usize = 1;
pub(crate) const COLS: usize = 2;
/// The pair, or else each of its two numbers.
pub(crate) const START: usize = 3;
pub(crate) const START_PARTS: [usize; 2] = [4, 5];
/// The first of any number.
pub(crate) const CARRIED: usize = 6;

#[derive(Debug, Clone, Default)]
pub(crate) struct Layout {
    /// By default, `board`.
    pub field: Option<String>,
    pub is_pairs: bool,
    pub shape: Option<ShapeRule>,
    pub coords: Coords,
    /// Whether `coords` was given.
    pub has_coords: bool,
    pub start: Option<String>,
    pub each: Option<String>,
    pub carried: Vec<String>,
    pub carry: Carry,
    /// Whether the one carried field is what the boards are grouped by.
    pub is_grouped: bool,
    /// Whether typed fields may come from several files, which may differ in what can be null.
    pub has_many_inputs: bool,
    /// Whether whole records of CSV are to be written with tabs, if that was said.
    pub tabs: Option<bool>,
}

/// What the job needs carried.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Carry {
    #[default]
    AsText,
    /// With the types that Parquet and npz give them.
    #[cfg(feature = "parquet")]
    Typed,
    /// The whole record, in place of any fields.
    Record,
}

#[derive(Debug, Clone)]
pub(crate) enum ShapeRule {
    Sides([Side; 2]),
    Pair(String),
}

#[derive(Debug, Clone)]
pub(crate) enum Side {
    Fixed(u64),
    Path(String),
}

impl ShapeRule {
    pub(crate) fn new(text: &str) -> Result<ShapeRule> {
        let side = |text: &str| {
            text.trim().parse().map_or_else(|_| Side::Path(text.trim().to_owned()), Side::Fixed)
        };
        let sides = |separators: &[char]| text.split(separators).map(side).collect::<Vec<_>>();
        let rule = match (&sides(&[','])[..], &sides(&['x', 'X', '×'])[..]) {
            (_, [Side::Fixed(width), Side::Fixed(height)]) => {
                return Err(Error::usage(format_args!(
                    "--shape is ROWS,COLS: for a board {width} wide and {height} high, write {height},{width}"
                )));
            }
            ([rows, cols], _) => ShapeRule::Sides([rows.clone(), cols.clone()]),
            ([Side::Path(path)], _) => ShapeRule::Pair(path.clone()),
            _ => {
                return Err(Error::usage(
                    "--shape is ROWS,COLS, each a number or a field, or one field that holds both",
                ));
            }
        };
        if let ShapeRule::Sides([Side::Fixed(rows), Side::Fixed(cols)]) = rule {
            Shape::new(rows, cols).map_err(Error::usage)?;
        }
        Ok(rule)
    }
}

impl Layout {
    /// The path of each slot that is used.
    pub(crate) fn paths(&self) -> Vec<Option<&str>> {
        let sides = match &self.shape {
            Some(ShapeRule::Sides(sides)) => sides
                .each_ref()
                .map(|side| if let Side::Path(path) = side { Some(&**path) } else { None }),
            Some(ShapeRule::Pair(path)) => [Some(&**path), None],
            None => [None; 2],
        };
        let start = self.start.as_deref();
        let (first, second) = start.and_then(|start| start.split_once(',')).unzip();
        let [first, second] = [first, second].map(|path| path.map(str::trim));
        let fixed = [Some(self.board_path()), sides[0], sides[1], start, first, second];
        fixed.into_iter().chain(self.carried.iter().map(|path| Some(&**path))).collect()
    }

    /// The first slot that every record needs and that is not `found`.
    pub(crate) fn first_missing(&self, is_found: impl Fn(usize) -> bool) -> Option<usize> {
        let paths = self.paths();
        let is_in_parts = paths[START_PARTS[0]].is_some() && !is_found(START);
        let start = if is_in_parts { START_PARTS } else { [START; 2] };
        [BOARD, ROWS, COLS]
            .into_iter()
            .chain(start)
            .find(|&slot| paths[slot].is_some() && !is_found(slot))
    }

    /// Refuses to guess where a first click counts from, if its fields have our own columns' names.
    pub(crate) fn check_start(&self) -> Result<()> {
        let paths = self.paths();
        let is_ours = |slot: usize| matches!(paths[slot], Some("start_row" | "start_col"));
        if !self.has_coords && START_PARTS.into_iter().all(is_ours) {
            return Err(Error::usage(
                "start_row and start_col count from 1 if minebatch wrote them, and often from 0 if not; say which with --coords rc1 or rc0",
            ));
        }
        Ok(())
    }

    pub(crate) fn board_path(&self) -> &str {
        self.field.as_deref().unwrap_or("board")
    }

    /// The shape, if it is the same for every record.
    pub(crate) fn fixed_shape(&self) -> Option<Shape> {
        match self.shape {
            Some(ShapeRule::Sides([Side::Fixed(rows), Side::Fixed(cols)])) => {
                Shape::new(rows, cols).ok()
            }
            _ => None,
        }
    }

    /// The error for a slot whose field is not among `names`.
    pub(crate) fn missing<N: AsRef<[u8]>>(
        &self,
        slot: usize,
        noun: &str,
        names: impl IntoIterator<Item = N>,
    ) -> Error {
        const SHOWN: usize = 24;
        let mut names: Vec<_> =
            names.into_iter().take(SHOWN + 1).map(|name| quote(name.as_ref())).collect();
        if let Some(last) = names.get_mut(SHOWN) {
            *last = "…".into();
        }
        let found = if names.is_empty() {
            String::new()
        } else {
            format!(" (the {noun}s here are {})", names.join(", "))
        };
        let path = self.paths()[slot].unwrap_or_default();
        let flag = self.flag(slot);
        Error::input(format_args!(
            "there is no {noun} `{path}`{found}; name the right one with {flag}"
        ))
    }

    pub(crate) fn flag(&self, slot: usize) -> &'static str {
        match slot {
            BOARD if self.is_pairs => "--pairs",
            BOARD if self.field.is_none() => "--field, or --pairs for coordinates",
            BOARD => "--field",
            ROWS | COLS => "--shape",
            START..CARRIED => "--at-field",
            _ if self.is_grouped => "--group-by",
            _ => "--with",
        }
    }

    /// Refuses a format whose boards are no records, where the run needs them to be.
    pub(crate) fn refuse_bare(&self) -> Result<()> {
        if self.carry == Carry::Record {
            Err(Error::input(
                "only the records of JSON, CSV and Parquet can be written whole; use `convert` for this format",
            ))
        } else if self.is_grouped {
            Err(no_such_key(&self.carried[0]))
        } else if self.is_pairs {
            Err(Error::input(
                "--pairs reads records of JSON, CSV, Parquet or npz, and this is none of them",
            ))
        } else {
            Ok(())
        }
    }
}

pub(crate) fn no_such_key(path: &str) -> Error {
    Error::usage(format_args!(
        "`{path}` of --group-by is neither a column nor a field of the records; `solve --help` lists the columns"
    ))
}
