//! The types of the fields that are copied from inputs, and what is true of all the inputs at once.

use parquet::{file::metadata::KeyValue, schema::types::TypePtr};
use serde_json::Value;

use super::{arrow, is_same};

const PANDAS_KEY: &str = "pandas";

#[derive(Debug, Clone)]
pub(crate) struct FieldType {
    pub parquet: TypePtr,
    pub arrow: Option<arrow::Field>,
}

impl From<TypePtr> for FieldType {
    fn from(parquet: TypePtr) -> FieldType {
        FieldType { parquet, arrow: None }
    }
}

impl FieldType {
    /// Widens it to hold another's values too, and tells whether it can.
    pub(crate) fn merge(&mut self, other: &FieldType) -> bool {
        let (known, new) = match self.arrow.take() {
            Some(known) => (Some(known), other.arrow.as_ref()),
            None => (other.arrow.clone(), None),
        };
        self.arrow = known;
        is_same(&self.parquet, &other.parquet)
            && self.arrow.as_mut().is_none_or(|known| arrow::merge(known, new))
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Types {
    /// `None` for a field that the input lacks.
    pub fields: Vec<Option<FieldType>>,
    /// For whole records: what the file says of itself, but for Arrow's schema.
    pub metadata: Vec<(String, String)>,
}

impl Types {
    /// Takes in another input's fields, or returns the name of one whose type differs.
    pub(crate) fn merge(&mut self, other: &Types) -> Result<(), String> {
        // A refused input must leave the types as they were.
        let mut fields = self.fields.clone();
        for pair in fields.iter_mut().zip(&other.fields) {
            let fits = match pair {
                (Some(known), Some(new)) => known.merge(new).then_some(()).ok_or(new),
                (unknown @ None, new) => {
                    unknown.clone_from(new);
                    Ok(())
                }
                _ => Ok(()),
            };
            fits.map_err(|new| new.parquet.name().to_owned())?;
        }
        self.fields = fields;
        // The rest of pandas' entry describes the types, and counts that no reader relies on.
        let index = |text: &str| {
            serde_json::from_str::<Value>(text).ok().map(|about| about["index_columns"].clone())
        };
        self.metadata.retain(|(key, value)| {
            let is_like =
                |new: &str| new == value || key == PANDAS_KEY && index(new) == index(value);
            other.metadata.iter().any(|(new_key, new)| new_key == key && is_like(new))
        });
        Ok(())
    }

    /// The metadata of a file of these fields and then `own`.
    pub(crate) fn file_metadata(&self, own: &[TypePtr]) -> Vec<KeyValue> {
        let copied = self.fields.iter().flatten();
        let has_arrow = copied.clone().any(|field| field.arrow.is_some());
        let fields =
            copied.map(|field| field.arrow.clone().or_else(|| arrow::implied(&field.parquet)));
        let fields: Option<_> = fields.chain(own.iter().map(|kind| arrow::implied(kind))).collect();
        let schema = fields
            .filter(|_| has_arrow)
            .map(|fields| (arrow::SCHEMA_KEY.to_owned(), arrow::encode(fields, &self.metadata)));
        self.metadata
            .iter()
            .cloned()
            .chain(schema)
            .map(|(key, value)| KeyValue::new(key, value))
            .collect()
    }

    /// pandas stores an index of consecutive numbers as a range, which fits no other rows. Drops
    /// it, and returns its name if it was more than the rows' places.
    pub(crate) fn drop_range_index(&mut self) -> Option<String> {
        let (_, text) = self.metadata.iter_mut().find(|(key, _)| key == PANDAS_KEY)?;
        let mut about: Value = serde_json::from_str(text).ok()?;
        let indexes = about.get_mut("index_columns")?.as_array_mut()?;
        let range = indexes.remove(indexes.iter().position(|index| index["kind"] == "range")?);
        *text = about.to_string();
        let is_default = range["name"].is_null() && range["start"] == 0 && range["step"] == 1;
        (!is_default).then(|| range["name"].as_str().unwrap_or("index").to_owned())
    }
}
