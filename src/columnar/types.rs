//! The types of the fields that are copied from inputs, and what is true of all the inputs at once.

use std::collections::HashMap;

use parquet::{file::metadata::KeyValue, schema::types::TypePtr};
use serde_json::Value;

use super::{arrow, is_same, pandas};

#[derive(Debug, Clone)]
pub(crate) struct FieldType {
    pub parquet: TypePtr,
    pub arrow: Option<arrow::Field>,
    pub pandas: Option<Value>,
}

impl From<TypePtr> for FieldType {
    fn from(parquet: TypePtr) -> FieldType {
        FieldType { parquet, arrow: None, pandas: None }
    }
}

impl FieldType {
    /// Widens the type to hold the values of `other` too, and tells whether that is possible.
    pub(crate) fn merge(&mut self, other: &FieldType) -> bool {
        let (known, new) = match self.arrow.take() {
            Some(known) => (Some(known), other.arrow.as_ref()),
            None => (other.arrow.clone(), None),
        };
        self.arrow = known;
        if other.pandas.as_ref().is_some_and(pandas::is_nullable) {
            self.pandas.clone_from(&other.pandas);
        }
        is_same(&self.parquet, &other.parquet)
            && self.arrow.as_mut().is_none_or(|known| arrow::merge(known, new))
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Types {
    /// `None` for a field that the input lacks.
    pub fields: Vec<Option<FieldType>>,
    /// For whole records: the file's key-value metadata, except for the keys of Arrow and pandas.
    pub metadata: Vec<(String, String)>,
    /// For whole records: the pandas metadata, and the columns that are its index.
    pub pandas: Option<Value>,
    pub index: Vec<String>,
}

impl Types {
    pub(crate) fn has_same_names(&self, other: &Types) -> bool {
        let [own, others] = [self, other]
            .map(|types| types.fields.iter().flatten().map(|field| field.parquet.name()));
        own.eq(others)
    }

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
        self.metadata.retain(|pair| other.metadata.contains(pair));
        if self.index != other.index {
            self.index.clear();
        }
        Ok(())
    }

    /// The metadata of a file of these fields and then `own`.
    pub(crate) fn file_metadata(&self, own: &[TypePtr]) -> Vec<KeyValue> {
        let copied = self.fields.iter().flatten();
        let mut metadata = self.metadata.clone();
        let described = Vec::from_iter(copied.clone().filter_map(|field| field.pandas.as_ref()));
        if !described.is_empty() {
            let entry = pandas::entry(self.pandas.as_ref(), &self.index, described);
            metadata.push((pandas::KEY.to_owned(), entry));
        }
        let has_arrow = copied.clone().any(|field| field.arrow.is_some());
        let fields =
            copied.map(|field| field.arrow.clone().or_else(|| arrow::implied(&field.parquet)));
        let fields: Option<_> = fields.chain(own.iter().map(|kind| arrow::implied(kind))).collect();
        if let Some(fields) = fields.filter(|_| has_arrow) {
            metadata.push((arrow::SCHEMA_KEY.to_owned(), arrow::encode(fields, &metadata)));
        }
        metadata.into_iter().map(|(key, value)| KeyValue::new(key, value)).collect()
    }
}

/// What the footers of all a run's Parquet files say together. The output's schema is fixed by its
/// first rows, so this has to be known before any are read.
#[derive(Debug, Default)]
pub(crate) struct Shards {
    /// For each field's name, its type in the first of the files in which the fewest of its leaves are all null.
    pub types: HashMap<String, (FieldType, usize)>,
    /// Whether some file has a pandas index other than the default one.
    pub has_index: bool,
}

impl Shards {
    pub(crate) fn and(mut self, later: Shards) -> Shards {
        self.has_index |= later.has_index;
        for (name, (kind, null_parts)) in later.types {
            if self.types.get(&name).is_none_or(|known| null_parts < known.1) {
                self.types.insert(name, (kind, null_parts));
            }
        }
        self
    }
}
