//! The fields that a Parquet file has without storing them: pandas' range index, and the keys that
//! Hive and Spark keep in the names of folders, such as `split=train`.

use std::{collections::HashMap, path::Path};

use parquet::{
    basic::{Repetition, Type as Physical},
    errors::Result,
    schema::types::Type,
};
use percent_encoding::percent_decode_str;

use crate::batch::token::{Token, TokenKind};
use crate::columnar::{
    self, FieldType,
    leaf::{self, Entry},
    pandas::RangeIndex,
};

const HIVE_NULL: &str = "__HIVE_DEFAULT_PARTITION__";

#[derive(Clone)]
pub(super) enum Implied {
    Null,
    Text(String),
    Range { start: i64, step: i64 },
}

/// The index, and then each key in the file's path. A column of the same name overrules a key.
pub(super) fn fields(
    index: Option<&RangeIndex>,
    file: &str,
    integer_keys: &[String],
    has_column: impl Fn(&str) -> bool,
) -> Result<Vec<(FieldType, Implied)>> {
    let mut fields = Vec::new();
    let integer = |name| columnar::primitive(name, Physical::INT64, Repetition::OPTIONAL);
    if let Some(&RangeIndex { ref column, start, step, ref about }) = index {
        let kind = FieldType { pandas: Some(about.clone()), ..integer(column)?.into() };
        fields.push((kind, Implied::Range { start, step }));
    }
    let keys = keys(Path::new(file));
    for (key, value) in keys.iter().filter(|(key, _)| !has_column(key)) {
        let is_integer = integer_keys.contains(key);
        let value = match value.parse() {
            _ if value == HIVE_NULL => Implied::Null,
            Ok(start) if is_integer => Implied::Range { start, step: 0 },
            _ => Implied::Text(value.clone()),
        };
        fields.push((if is_integer { integer(key) } else { columnar::string(key) }?.into(), value));
    }
    Ok(fields)
}

/// The keys and the values in the names of a file's folders. A key's innermost folder counts.
fn keys(file: &Path) -> Vec<(String, String)> {
    let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let mut keys = Vec::<(String, String)>::new();
    for (key, value) in
        file.parent().into_iter().flatten().filter_map(|folder| folder.to_str()?.split_once('='))
    {
        keys.retain(|known| known.0 != decode(key));
        keys.push((decode(key), decode(value)));
    }
    keys
}

/// The keys whose values are plain integers in the path of every file.
pub(in crate::input) fn integer_keys<'p>(files: impl Iterator<Item = &'p Path>) -> Vec<String> {
    let (mut are_integers, mut last_folder) = (HashMap::new(), None);
    let files =
        files.filter(|file| std::mem::replace(&mut last_folder, file.parent()) != file.parent());
    for (key, value) in files.flat_map(keys).filter(|(_, value)| value != HIVE_NULL) {
        *are_integers.entry(key).or_insert(true) &=
            value.parse().is_ok_and(|number: i64| number.to_string() == value);
    }
    are_integers.into_iter().filter_map(|(key, is_integer)| is_integer.then_some(key)).collect()
}

impl Implied {
    fn entry(&self, row: u64) -> Option<Entry<'_>> {
        match *self {
            Implied::Null => None,
            Implied::Text(ref text) => Some(Entry::Bytes(text.as_bytes())),
            Implied::Range { start, step } => {
                Some(Entry::Number(start.wrapping_add(step.wrapping_mul(row.cast_signed()))))
            }
        }
    }

    /// Writes the value in a `row` of the file as the leaves of the type `kind`.
    pub(super) fn write_leaves(&self, row: u64, kind: &Type, out: &mut Vec<u8>) {
        let (entry, mut entries) = (self.entry(row), Vec::new());
        leaf::push_levels(0, entry.is_some().into(), &mut entries);
        entry.into_iter().for_each(|entry| entry.push(&mut entries));
        (0..columnar::leaf_count(kind)).for_each(|_| leaf::push_leaf(&entries, out));
    }

    pub(super) fn token(&self, row: u64) -> Token<'_> {
        match self.entry(row) {
            Some(Entry::Bytes(text)) => TokenKind::Text.bytes(text),
            Some(Entry::Number(number)) => TokenKind::Integer.number(number),
            None => TokenKind::Null.alone(),
        }
    }
}
