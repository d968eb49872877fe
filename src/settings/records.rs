//! The values of the settings that say how records spell cells, shapes and actions.

use crate::{Action, Error, Result, names::named_enum};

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

/// The shape of each record's board, for cells that don't show it.
///
/// It is made from `(rows, cols)`. It also parses from two numbers or fields, rows first, such as
/// `16,30` or `height,width`, or from the name of one field that holds both.
#[derive(Debug, Clone)]
pub struct ShapeRule(pub(crate) Sides);

#[derive(Debug, Clone)]
pub(crate) enum Sides {
    Apart([Side; 2]),
    Pair(String),
}

#[derive(Debug, Clone)]
pub(crate) enum Side {
    Fixed(u64),
    Path(String),
}

impl From<(u64, u64)> for ShapeRule {
    fn from((rows, cols): (u64, u64)) -> ShapeRule {
        ShapeRule(Sides::Apart([rows, cols].map(Side::Fixed)))
    }
}

impl std::str::FromStr for ShapeRule {
    type Err = Error;

    fn from_str(text: &str) -> Result<ShapeRule> {
        let side = |text: &str| {
            text.trim().parse().map_or_else(|_| Side::Path(text.trim().to_owned()), Side::Fixed)
        };
        let sides = |separators: &[char]| text.split(separators).map(side).collect::<Vec<_>>();
        match (&sides(&[','])[..], &sides(&['x', 'X', '×'])[..]) {
            (_, [Side::Fixed(width), Side::Fixed(height)]) => Err(Error::usage(format_args!(
                "«shape» is ROWS,COLS: for a board {width} wide and {height} high, write {height},{width}"
            ))),
            ([rows, cols], _) => Ok(ShapeRule(Sides::Apart([rows.clone(), cols.clone()]))),
            ([Side::Path(path)], _) => Ok(ShapeRule(Sides::Pair(path.clone()))),
            _ => Err(Error::usage(
                "«shape» is ROWS,COLS, each a number or a field, or one field that holds both",
            )),
        }
    }
}

/// What a letter, a number or a word means in recorded moves. It parses from text such as `L=click`.
#[derive(Debug, Clone)]
pub struct ActionName {
    pub(crate) name: String,
    pub(crate) action: Action,
}

impl From<(&str, Action)> for ActionName {
    fn from((name, action): (&str, Action)) -> ActionName {
        ActionName { name: name.trim().to_owned(), action }
    }
}

impl std::str::FromStr for ActionName {
    type Err = Error;

    fn from_str(text: &str) -> Result<ActionName> {
        let named = text.rsplit_once('=').filter(|(name, _)| !name.trim().is_empty());
        let (name, action) = named.ok_or_else(|| {
            Error::usage("«actions» says what each name means, as in L=click,R=flag,2=chord")
        })?;
        Ok((name, action.parse()?).into())
    }
}
