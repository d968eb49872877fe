//! Pairs of numbers: a mine, a first click or a shape.

use super::{
    python,
    scanner::{Item, Scanner, unescape, without_space},
};
use crate::{
    Coords, Error, Result,
    batch::fields::Value,
    bitmap::{Bitmap, Cell, Shape},
    error::quote,
    text::number,
};

#[derive(Debug, Clone, Copy)]
pub(super) struct Pair {
    pub numbers: [i64; 2],
    /// Whether the pair was an object with named keys, so that the order of coordinates doesn't apply.
    pub is_named: bool,
}

/// Reads a whole number that is written as `3`, `3.0` or `"3"`.
#[inline]
pub(super) fn whole(text: &[u8]) -> Option<i64> {
    if let Some((number, [])) = leading_number(text) {
        return Some(number);
    }
    let digits = text.strip_prefix(b"\"").and_then(|text| text.strip_suffix(b"\"")).unwrap_or(text);
    number(digits.trim_ascii()).filter(|number| number.fract() == 0.0).map(|number| number as i64)
}

#[inline]
fn leading_number(text: &[u8]) -> Option<(i64, &[u8])> {
    let digits = text.iter().take(9).take_while(|byte| byte.is_ascii_digit());
    let (number, len) = digits
        .fold((0, 0), |(number, len), digit| (10 * number + i64::from(digit - b'0'), len + 1));
    (len > 0).then(|| (number, &text[len..]))
}

/// Lays mines on a blank board. Tells whether all were inside it and different, but not which wasn't.
pub(super) fn lay_all(pairs: &[[u16; 2]], coords: Coords, board: &mut Bitmap) -> bool {
    let (shape, origin) = (board.shape(), coords.origin() as usize);
    let words = board.words_mut();
    let stride = shape.stride();
    let mut repeated = 0;
    for &[a, b] in pairs {
        let [row, col] = if coords.is_swapped() { [b, a] } else { [a, b] }
            .map(|number| usize::from(number).wrapping_sub(origin));
        if row >= shape.rows || col >= shape.cols {
            return false;
        }
        let word = &mut words[row * stride + col / 64];
        let bit = 1 << (col % 64);
        (repeated, *word) = (repeated | *word & bit, *word | bit);
    }
    repeated == 0
}

impl Coords {
    pub(super) fn origin(self) -> i64 {
        matches!(self, Coords::Rc1 | Coords::Xy1).into()
    }

    pub(super) fn is_swapped(self) -> bool {
        matches!(self, Coords::Xy0 | Coords::Xy1)
    }
}

/// Whether a list as Python prints it is one pair, rather than a list of them.
pub(super) fn starts_with_one(list: &[u8]) -> bool {
    let inside = list[1..].trim_ascii_start();
    inside.first().is_some_and(|first| first.is_ascii_digit() || *first == b'-')
        || inside.starts_with(b"np.")
}

/// Whether a value is null, as JSON or a data frame's CSV writes that.
pub(super) fn is_null(value: Value<'_>) -> bool {
    matches!(
        value,
        Value::Json(b"null" | b"NaN") | Value::Text(b"" | b"null" | b"None" | b"NaN" | b"nan")
    )
}

pub(super) fn required(value: Value<'_>) -> Result<Value<'_>> {
    match value {
        Value::Missing => {
            Err(Error::input("it is missing; drop such records, or skip them with «keep-going»"))
        }
        Value::Json(b"null") => {
            Err(Error::input("it is null; drop such records, or skip them with «keep-going»"))
        }
        _ => Ok(value),
    }
}

impl Pair {
    pub(super) fn of(numbers: [i64; 2]) -> Pair {
        Pair { numbers, is_named: false }
    }

    pub(super) fn new(value: Value<'_>) -> Result<Pair> {
        let (pair, text) = match value {
            Value::Json(json) => (Pair::from_json(json), json),
            Value::Text(text) => (Pair::from_text(text), text),
            _ => (None, &b""[..]),
        };
        pair.ok_or_else(|| {
            Error::input(format_args!("expected a pair such as [2, 3], found {}", quote(text)))
        })
    }

    fn from_text(text: &[u8]) -> Option<Pair> {
        if let Some(b'[' | b'(' | b'{') = text.trim_ascii_start().first() {
            return Pair::from_json(&python::to_json(text.trim_ascii()));
        }
        let comma = memchr::memchr(b',', text)?;
        Some(Pair::of([whole(&text[..comma])?, whole(&text[comma + 1..])?]))
    }

    /// A pair in the usual spelling at the start of `json`, which needs no scanner, and the text after it.
    #[inline]
    pub(super) fn leading(json: &[u8]) -> Option<(Pair, &[u8])> {
        let (first, rest) = leading_number(json.strip_prefix(b"[")?)?;
        let (second, rest) = leading_number(without_space(rest.strip_prefix(b",")?))?;
        Some((Pair::of([first, second]), rest.strip_prefix(b"]")?))
    }

    fn from_json(json: &[u8]) -> Option<Pair> {
        if let Some((pair, [])) = Pair::leading(json) {
            return Some(pair);
        }
        let mut scanner = Scanner::new(json);
        let Some(mut items) = scanner.items() else {
            return Pair::from_text(
                &unescape(Some(json).filter(|json| json.starts_with(b"\""))?).ok()?,
            );
        };
        let mut numbers = [None; 2];
        while let Some(item) = scanner.next(&mut items).ok()? {
            let value = scanner.value().ok()?;
            let place = match item {
                Item::Index(index) => Some(index),
                _ => [["row", "y"], ["col", "x"]]
                    .iter()
                    .position(|names| names.iter().any(|name| item.is(name))),
            };
            // An object that has both `row` and `y` is ambiguous.
            if let Some(place) = place
                && numbers.get_mut(place)?.replace(whole(value)?).is_some()
            {
                return None;
            }
        }
        scanner
            .peek()
            .is_none()
            .then_some(Pair { numbers: [numbers[0]?, numbers[1]?], is_named: items.is_object })
    }

    pub(super) fn lay(self, coords: Coords, board: &mut Bitmap) -> Result<()> {
        let (row, col) = self.cell(coords, board.shape(), "the mine")?;
        if !board.insert(row, col) {
            return Err(Error::input(format_args!("the mine {:?} is repeated", self.numbers)));
        }
        Ok(())
    }

    #[inline]
    pub(super) fn cell(self, coords: Coords, shape: Shape, what: &str) -> Result<Cell> {
        self.inside(coords, shape).ok_or_else(|| self.outside(coords, shape, what))
    }

    /// The cell that the pair addresses, if that is on the board.
    #[inline]
    pub(super) fn inside(self, coords: Coords, shape: Shape) -> Option<Cell> {
        let origin = coords.origin();
        let is_swapped = coords.is_swapped() && !self.is_named;
        let [row, col] = [is_swapped, !is_swapped]
            .map(|place| self.numbers[usize::from(place)].wrapping_sub(origin) as u64);
        (row < shape.rows as u64 && col < shape.cols as u64).then_some((row as usize, col as usize))
    }

    #[cold]
    fn outside(self, coords: Coords, shape: Shape, what: &str) -> Error {
        Error::input(format_args!(
            "{what} {:?} is outside the board, which is {shape}; is «coords» {coords} right? It may be rc0, rc1, xy0 or xy1",
            self.numbers
        ))
    }
}
