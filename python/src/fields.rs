//! The carried fields of files, gathered without the GIL and then made into arrays or lists.

use std::collections::HashMap;

use minebatch::{Field, Token, TokenKind};
use numpy::PyArray1;
use pyo3::{
    IntoPyObjectExt,
    exceptions::PyValueError,
    prelude::*,
    types::{PyBytes, PyDict, PyIterator, PyList, PyString},
};

/// One field's values, in stretches that each come from one kind of file.
#[derive(Default)]
pub(crate) struct Gathered(Vec<Stretch>);

enum Stretch {
    /// Values of JSON files, with a comma before each. Python's own parser is the best judge of their numbers.
    Json(String),
    Tokens(Vec<u8>),
}

impl Gathered {
    pub(crate) fn push(&mut self, field: Field<'_>) {
        match (self.0.last_mut(), field) {
            (Some(Stretch::Json(values)), Field::Json(json)) => values.extend([",", json]),
            (Some(Stretch::Json(values)), Field::Missing) => *values += ",null",
            (_, Field::Json(json)) => self.0.push(Stretch::Json(format!(",{json}"))),
            (Some(Stretch::Tokens(packed)), Field::Tokens(tokens)) => packed.extend(tokens),
            (Some(Stretch::Tokens(packed)), Field::Text(text)) => {
                TokenKind::Text.bytes(text.as_bytes()).pack(packed)
            }
            (Some(Stretch::Tokens(packed)), _) => TokenKind::Null.alone().pack(packed),
            _ => {
                self.0.push(Stretch::Tokens(Vec::new()));
                self.push(field);
            }
        }
    }

    /// For each stretch: a JSON array as a string, an array of numbers, or a list.
    pub(crate) fn into_python<'py>(
        self,
        py: Python<'py>,
        name: &str,
    ) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let convert = |stretch| match stretch {
            Stretch::Json(values) => format!("[{}]", &values[1..]).into_bound_py_any(py),
            Stretch::Tokens(packed) => {
                numbers(py, &packed).map_or_else(|| objects(py, name, &packed), Ok)
            }
        };
        self.0.into_iter().map(convert).collect()
    }
}

/// An array, if all the values are integers that fit one, or all are floats.
fn numbers<'py>(py: Python<'py>, packed: &[u8]) -> Option<Bound<'py, PyAny>> {
    let integer = |token: Token<'_>| {
        i64::try_from(token.number).ok().filter(|_| token.kind == TokenKind::Integer)
    };
    let float = |token: Token<'_>| {
        matches!(token.kind, TokenKind::Double | TokenKind::Single).then(|| token.float())
    };
    let integers = Token::unpack(packed).map(integer).collect::<Option<_>>();
    let floats = || {
        Some(
            PyArray1::from_vec(py, Token::unpack(packed).map(float).collect::<Option<_>>()?)
                .into_any(),
        )
    };
    integers.map(|integers| PyArray1::from_vec(py, integers).into_any()).or_else(floats)
}

fn objects<'py>(py: Python<'py>, name: &str, packed: &[u8]) -> PyResult<Bound<'py, PyAny>> {
    use TokenKind::*;
    let refuse = |why: &str| PyValueError::new_err(format!("a value of `{name}` {why}"));
    let helpers = py.import("minebatch._values")?;
    let mut times = times(&helpers, name, packed)?;
    let mut keys = HashMap::new();
    // The lists and the dicts that are open, with the list of all the values at the bottom.
    let (all, mut key) = (PyList::empty(py).into_any(), None);
    let mut open = vec![all.clone()];
    for token in Token::unpack(packed) {
        let text = || str::from_utf8(token.bytes).map_err(|_| refuse("is text, but not UTF-8"));
        let value = match token.kind {
            Null => py.None().into_bound(py),
            Bool => (token.number != 0).into_bound_py_any(py)?,
            Integer => match i64::try_from(token.number) {
                Ok(small) => small.into_bound_py_any(py)?,
                Err(_) => token.number.into_bound_py_any(py)?,
            },
            Double | Single => token.float().into_bound_py_any(py)?,
            Date | Timestamp | UtcTimestamp | Time | Duration => times
                .get_mut(&token.kind)
                .and_then(Iterator::next)
                .ok_or_else(|| refuse("is lost"))??,
            Text => PyString::new(py, text()?).into_any(),
            Bytes => PyBytes::new(py, token.bytes).into_any(),
            Decimal | Digits | Uuid => {
                helpers.call_method1("spelled", (format!("{:?}", token.kind), text()?))?
            }
            List => PyList::empty(py).into_any(),
            Struct => PyDict::new(py).into_any(),
            Key => {
                let text = text()?;
                key = Some(keys.entry(text).or_insert_with(|| PyString::new(py, text)).clone());
                continue;
            }
            EndOfList | EndOfStruct => {
                open.pop();
                continue;
            }
        };
        let parent = open.last().unwrap_or(&all);
        match key.take() {
            Some(key) => parent.set_item(key, &value)?,
            None => parent.cast::<PyList>()?.append(&value)?,
        }
        open.extend(matches!(token.kind, List | Struct).then_some(value));
    }
    Ok(all)
}

/// The objects for each kind of time, in their order. NumPy makes them all at once.
fn times<'py>(
    helpers: &Bound<'py, PyModule>,
    name: &str,
    packed: &[u8],
) -> PyResult<HashMap<TokenKind, Bound<'py, PyIterator>>> {
    use TokenKind::*;
    const SECOND: i128 = 1_000_000_000;
    let mut numbers =
        [Date, Timestamp, UtcTimestamp, Time, Duration].map(|kind| (kind, Vec::new(), Vec::new()));
    for token in Token::unpack(packed) {
        if let Some((_, seconds, nanos)) = numbers.iter_mut().find(|(kind, ..)| *kind == token.kind)
        {
            let whole = token.number.div_euclid(SECOND);
            seconds.push(i64::try_from(whole).map_err(|_| {
                PyValueError::new_err(format!("a value of `{name}` is beyond NumPy's range"))
            })?);
            nanos.push((token.number - whole * SECOND) as i64);
        }
    }
    let convert = |(kind, seconds, nanos): (TokenKind, Vec<i64>, Vec<i64>)| {
        let [seconds, nanos] =
            [seconds, nanos].map(|numbers| PyArray1::from_vec(helpers.py(), numbers));
        Ok((
            kind,
            helpers
                .call_method1("times", (name, format!("{kind:?}"), seconds, nanos))?
                .try_iter()?,
        ))
    };
    numbers.into_iter().filter(|(_, seconds, _)| !seconds.is_empty()).map(convert).collect()
}
