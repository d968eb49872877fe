//! The fields that a Parquet file has without storing them: pandas' range index, and the keys that
//! Hive and Spark keep in the names of folders, such as `split=train`.

use std::{io::Write, path::Path};

use parquet::{
    basic::{Repetition, Type as Physical},
    errors::Result,
    schema::types::{Type, TypePtr},
};
use percent_encoding::percent_decode_str;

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

/// The index, and then each key in the file's path. A key's innermost folder counts, and a column of
/// the same name overrules it.
pub(super) fn fields(
    index: Option<&RangeIndex>,
    file: &str,
    has_column: impl Fn(&str) -> bool,
) -> Result<Vec<(FieldType, Implied)>> {
    let mut fields = Vec::new();
    if let Some(&RangeIndex { ref column, start, step, ref about }) = index {
        let number = Type::primitive_type_builder(column, Physical::INT64);
        let parquet = TypePtr::new(number.with_repetition(Repetition::OPTIONAL).build()?);
        let kind = FieldType { pandas: Some(about.clone()), ..parquet.into() };
        fields.push((kind, Implied::Range { start, step }));
    }
    let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let folders = Path::new(file).parent().into_iter().flatten();
    for (key, value) in folders.filter_map(|folder| folder.to_str()?.split_once('=')) {
        let key = decode(key);
        if !has_column(&key) {
            let value =
                if value == HIVE_NULL { Implied::Null } else { Implied::Text(decode(value)) };
            fields.retain(|(kind, _)| kind.parquet.name() != key);
            fields.push((columnar::string(&key)?.into(), value));
        }
    }
    Ok(fields)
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

    pub(super) fn write_json(&self, row: u64, out: &mut Vec<u8>) {
        // Writing to a vector can't fail.
        let _ = match (self, self.entry(row)) {
            (Implied::Text(text), _) => write!(out, "{}", serde_json::Value::from(&**text)),
            (_, Some(Entry::Number(number))) => write!(out, "{number}"),
            _ => write!(out, "null"),
        };
    }
}
