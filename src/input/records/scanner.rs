//! A place in JSON text. `jiter` does the reading, and this lets a fast path take over for a value.

use std::{borrow::Cow, ops::Range};

use jiter::{Jiter, JiterError, JiterErrorType, JsonErrorType};
use serde::de::IgnoredAny;

use crate::{Error, error::quote, text::json_string};

/// An error, and the offset of the byte at fault.
#[derive(Debug)]
pub(crate) struct Fault {
    pub error: Error,
    pub at: usize,
    /// Whether the text was merely cut short, so that more of it might remove the error.
    pub is_cut: bool,
}

impl Fault {
    pub(crate) fn new(error: Error, at: usize) -> Fault {
        Fault { error, at, is_cut: false }
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Fault {
        Fault::new(error, 0)
    }
}

pub(crate) type Scanned<T> = Result<T, Fault>;

pub(crate) enum Item<'t> {
    Index(usize),
    Key(Cow<'t, [u8]>),
}

impl Item<'_> {
    pub(crate) fn is(&self, name: &str) -> bool {
        match self {
            Item::Index(index) => name.parse() == Ok(*index),
            Item::Key(key) => **key == *name.as_bytes(),
        }
    }
}

/// How far an array or an object has been read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Items {
    pub is_object: bool,
    pub read: usize,
}

impl Items {
    /// Before the first element of an array.
    pub(crate) const ARRAY: Items = Items { is_object: false, read: 0 };
}

#[inline]
pub(super) fn without_space(json: &[u8]) -> &[u8] {
    &json[json.iter().take_while(|byte| b" \t\r\n".contains(byte)).count()..]
}

/// An item of an array or an object, and its value as JSON text.
pub(super) type Member<'t> = (Item<'t>, &'t [u8]);

/// The members of an array or an object, and whether it is an object. `None` if `json` is neither.
pub(super) fn members(json: &[u8]) -> Option<(Vec<Member<'_>>, bool)> {
    let (mut scanner, mut members) = (Scanner::new(json), Vec::new());
    let mut items = scanner.items()?;
    while let Some(item) = scanner.next(&mut items).ok()? {
        members.push((item, scanner.value().ok()?));
    }
    Some((members, items.is_object))
}

#[derive(Clone)]
pub(crate) struct Scanner<'t> {
    pub text: &'t [u8],
    pub at: usize,
}

impl<'t> Scanner<'t> {
    pub(crate) fn new(text: &'t [u8]) -> Scanner<'t> {
        Scanner { text, at: 0 }
    }

    #[inline]
    pub(crate) fn peek(&mut self) -> Option<u8> {
        self.at = self.text.len() - without_space(self.rest()).len();
        self.text.get(self.at).copied()
    }

    pub(crate) fn rest(&self) -> &'t [u8] {
        &self.text[self.at..]
    }

    pub(crate) fn items(&mut self) -> Option<Items> {
        self.peek()
            .filter(|byte| b"[{".contains(byte))
            .map(|byte| Items { is_object: byte == b'{', read: 0 })
    }

    #[inline]
    pub(crate) fn next(&mut self, items: &mut Items) -> Scanned<Option<Item<'t>>> {
        let (text, is_first) = (self.text, items.read == 0);
        let item = if items.is_object {
            let key = self.step(|jiter| {
                let key =
                    if is_first { jiter.next_object_bytes() } else { jiter.next_key_bytes() }?;
                Ok(key.map(|key| (key.as_ptr().addr() - text.as_ptr().addr(), key.len())))
            });
            let key = key.or_else(|fault| self.odd_key(is_first, fault))?;
            key.map(|(start, len)| unescape(&text[start - 1..start + len + 1]).map(Item::Key))
                .transpose()?
        } else {
            self.step(|jiter| if is_first { jiter.next_array() } else { jiter.array_step() })?
                .map(|_| Item::Index(items.read))
        };
        items.read += 1;
        Ok(item)
    }

    #[inline]
    pub(crate) fn skip(&mut self) -> Scanned<Range<usize>> {
        self.peek();
        let start = self.at;
        self.step(Jiter::next_skip).or_else(|_| self.skip_by_steps())?;
        Ok(start..self.at)
    }

    /// Skips what `jiter` won't in one call, though it is valid: deep nesting, and the half of an
    /// emoji that is left where a string was cut short.
    #[cold]
    fn skip_by_steps(&mut self) -> Scanned<()> {
        let mut inner = self.clone();
        // For each open bracket, whether it is an object's.
        let mut open = Vec::new();
        loop {
            let mut items = inner.items();
            if items.is_none() {
                match inner.peek() {
                    Some(b'"') => inner.skip_string()?,
                    _ => inner.step(Jiter::next_skip)?,
                }
            }
            loop {
                let outer = || open.pop().map(|is_object| Items { is_object, read: 1 });
                let Some(mut items) = items.take().or_else(outer) else {
                    self.at = inner.at;
                    return Ok(());
                };
                if inner.next(&mut items)?.is_some() {
                    break open.push(items.is_object);
                }
            }
        }
    }

    /// Unlike `jiter`, `serde_json` takes half an emoji in a string that it only skips.
    fn skip_string(&mut self) -> Scanned<()> {
        let mut values =
            serde_json::Deserializer::from_slice(self.rest()).into_iter::<IgnoredAny>();
        match values.next() {
            Some(Ok(_)) => self.at += values.byte_offset(),
            other => {
                let is_cut = other.is_some_and(|read| read.is_err_and(|error| error.is_eof()));
                self.step(Jiter::next_skip).map_err(|fault| Fault { is_cut, ..fault })?
            }
        }
        Ok(())
    }

    /// Moves past the next key of an object and its colon, where `jiter` has found a `fault`.
    #[cold]
    fn odd_key(&mut self, is_first: bool, fault: Fault) -> Scanned<Option<(usize, usize)>> {
        let mut inner = self.clone();
        let before = inner.peek();
        inner.at += usize::from(before.is_some());
        if before != Some(if is_first { b'{' } else { b',' }) || inner.peek() != Some(b'"') {
            return Err(fault);
        }
        let start = inner.at;
        inner.skip_string()?;
        let len = inner.at - start - 2;
        match inner.peek() {
            Some(b':') => self.at = inner.at + 1,
            next => return Err(Fault { is_cut: next.is_none(), ..fault }),
        }
        Ok(Some((start + 1, len)))
    }

    pub(crate) fn value(&mut self) -> Scanned<&'t [u8]> {
        Ok(&self.text[self.skip()?])
    }

    pub(crate) fn keys(mut self) -> impl Iterator<Item = Cow<'t, [u8]>> {
        let mut items = self.items();
        std::iter::from_fn(move || {
            let items = items.as_mut()?;
            if items.read > 0 {
                self.skip().ok()?;
            }
            if let Item::Key(key) = self.next(items).ok()?? { Some(key) } else { None }
        })
    }

    #[inline(always)]
    fn step<T>(
        &mut self,
        step: impl FnOnce(&mut Jiter<'t>) -> Result<T, JiterError>,
    ) -> Scanned<T> {
        // A `Jiter` has no state except its offset, so making a new one here is cheap.
        let mut jiter = Jiter::new(self.rest()).with_allow_inf_nan();
        let value = step(&mut jiter).map_err(|error| self.fault(&error))?;
        self.at += jiter.current_index();
        Ok(value)
    }

    #[cold]
    fn fault(&self, error: &JiterError) -> Fault {
        use JsonErrorType::*;
        let at = self.at + error.index;
        let cause = error.error_type.to_string();
        let found = self.text.get(at..=at).filter(|_| cause.starts_with("expected"));
        let found = found.map(|byte| format!(", found {}", quote(byte))).unwrap_or_default();
        let is_end = matches!(
            error.error_type,
            JiterErrorType::JsonError(
                EofWhileParsingList
                    | EofWhileParsingObject
                    | EofWhileParsingString
                    | EofWhileParsingValue
            )
        );
        let cause =
            if is_end { "the text ends inside a value that is never closed" } else { &cause };
        Fault {
            error: Error::input(format_args!("broken JSON: {cause}{found}")),
            at,
            is_cut: is_end || at >= self.text.len(),
        }
    }
}

pub(crate) fn unescape(string: &[u8]) -> Scanned<Cow<'_, [u8]>> {
    Ok(json_string(string)?)
}
