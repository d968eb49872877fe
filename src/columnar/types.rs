//! The types of the fields that are copied from inputs, and what is true of all the inputs at once.

use std::{collections::HashMap, fmt, sync::Arc};

use parquet::{
    file::metadata::KeyValue,
    schema::{printer::print_schema, types::TypePtr},
};
use serde_json::Value;

use super::{arrow, categories::Categories, is_same, pandas};
use crate::{Error, Result};

#[derive(Debug, Clone)]
pub(crate) struct FieldType {
    pub parquet: TypePtr,
    pub arrow: Option<arrow::Field>,
    pub pandas: Option<Value>,
    /// The leaves that are categories, by their places in the field.
    pub categories: HashMap<usize, Arc<Categories>>,
}

impl From<TypePtr> for FieldType {
    fn from(parquet: TypePtr) -> FieldType {
        FieldType { parquet, arrow: None, pandas: None, categories: HashMap::new() }
    }
}

impl FieldType {
    /// Widens the type to hold the values of `other` too, and tells whether that is possible.
    fn merge(&mut self, other: &FieldType) -> bool {
        let (known, new) = match self.arrow.take() {
            Some(known) => (Some(known), other.arrow.as_ref()),
            None => (other.arrow.clone(), None),
        };
        self.arrow = known;
        if other.pandas.as_ref().is_some_and(pandas::is_nullable) {
            self.pandas.clone_from(&other.pandas);
        }
        for (leaf, new) in &other.categories {
            let known = self.categories.entry(*leaf).or_insert_with(|| new.clone());
            if known != new {
                Arc::make_mut(known).is_varied = true;
            }
        }
        is_same(&self.parquet, &other.parquet)
            && self.arrow.as_mut().is_none_or(|known| arrow::merge(known, new))
    }

    /// The type as it is declared once every row has been written.
    fn finished(&self) -> FieldType {
        let mut kind = self.clone();
        let is_varied = self.categories.values().any(|categories| categories.is_varied);
        if is_varied {
            kind.arrow.iter_mut().for_each(arrow::generalise_categories);
        }
        // Readers that know Arrow take a category from its schema, so only fastparquet's own files need pandas' entry.
        if is_varied || self.arrow.is_some() || self.categories.is_empty() {
            kind.pandas.iter_mut().for_each(pandas::drop_category);
        }
        kind
    }
}

impl fmt::Display for FieldType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut printed = Vec::new();
        print_schema(&mut printed, &self.parquet);
        let printed = String::from_utf8_lossy(&printed).replace(';', "");
        let words = printed
            .split_whitespace()
            .filter(|word| !["OPTIONAL", "REQUIRED", self.parquet.name()].contains(word));
        f.write_str(&Vec::from_iter(words).join(" "))?;
        // The alternate form is for types that Parquet stores alike.
        let arrow = self.arrow.as_ref().filter(|_| f.alternate()).map(arrow::describe);
        arrow.map_or(Ok(()), |arrow| write!(f, " as {arrow}"))
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Types {
    /// `None` for a field that the input lacks.
    pub fields: Vec<Option<FieldType>>,
    /// For whole records: the file's key-value metadata, except for the keys of Arrow and pandas.
    pub metadata: Vec<(String, String)>,
    /// For all of a file's fields: the pandas metadata, and the columns that are its index.
    pub pandas: Option<Value>,
    pub index: Vec<String>,
}

impl Types {
    fn names(&self) -> impl Iterator<Item = &str> {
        self.fields.iter().flatten().map(|field| field.parquet.name())
    }

    /// Refuses whole records that have other fields than these.
    pub(crate) fn require_same_names(&self, other: &Types) -> Result<()> {
        let lacks = |types: &Types, name: &&str| types.names().all(|known| known != *name);
        let message = match (
            self.names().find(|name| lacks(other, name)),
            other.names().find(|name| lacks(self, name)),
        ) {
            _ if self.names().eq(other.names()) => return Ok(()),
            (Some(name), _) => format!("it lacks the column `{name}`, which the first input has"),
            (_, Some(name)) => format!("it has the column `{name}`, which the first input lacks"),
            _ => "its columns are in another order than those of the pipe before it".to_owned(),
        };
        Err(Error::input(format_args!(
            "{message}; the columns of whole records must not differ, so use `convert` with «with»"
        )))
    }

    /// Takes in another input's fields. A refused input leaves the types as they were.
    pub(crate) fn merge(&mut self, other: &Types) -> Result<()> {
        let merge = |(known, new): (&Option<FieldType>, &Option<FieldType>)| {
            let (Some(known), Some(new)) = (known, new) else {
                return Ok(known.clone().or(new.clone()));
            };
            let mut merged = known.clone();
            if merged.merge(new) {
                return Ok(Some(merged));
            }
            let is_alike = is_same(&known.parquet, &new.parquet);
            let [known, described] = [known, new]
                .map(|kind| if is_alike { format!("{kind:#}") } else { kind.to_string() });
            Err(Error::input(format_args!(
                "the field `{}` has another type here than before: {described}, and not {known}; \
                 write such inputs apart, or `convert` them to JSON",
                new.parquet.name()
            )))
        };
        self.fields = self.fields.iter().zip(&other.fields).map(merge).collect::<Result<_>>()?;
        self.metadata.retain(|pair| other.metadata.contains(pair));
        if self.index != other.index {
            self.index.clear();
        }
        if let Some(Value::Object(entry)) = &mut self.pandas
            && entry.get(pandas::ATTRIBUTES)
                != other.pandas.as_ref().and_then(|entry| entry.get(pandas::ATTRIBUTES))
        {
            entry.remove(pandas::ATTRIBUTES);
        }
        Ok(())
    }

    /// The metadata of a file of these fields and then `own`.
    pub(crate) fn file_metadata(&self, own: &[TypePtr]) -> Vec<KeyValue> {
        let copied = Vec::from_iter(self.fields.iter().flatten().map(FieldType::finished));
        let mut metadata = self.metadata.clone();
        let described = Vec::from_iter(copied.iter().filter_map(|field| field.pandas.as_ref()));
        if !described.is_empty() {
            let entry = pandas::entry(self.pandas.as_ref(), &self.index, described);
            metadata.push((pandas::KEY.to_owned(), entry));
        }
        let has_arrow = copied.iter().any(|field| field.arrow.is_some());
        let fields =
            copied.into_iter().map(|field| field.arrow.or_else(|| arrow::implied(&field.parquet)));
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
    /// The top-level fields of the first file, as it stores them.
    pub first: Vec<TypePtr>,
    /// Whether some input has other fields than the first, or stores one otherwise.
    pub differ: bool,
}

impl Shards {
    pub(crate) fn of_other_format() -> Shards {
        Shards { differ: true, ..Shards::default() }
    }

    pub(crate) fn and(mut self, later: Shards) -> Shards {
        self.has_index |= later.has_index;
        self.differ |= later.differ;
        if self.first.is_empty() {
            self.first = later.first;
        } else if !later.first.is_empty() {
            self.differ |= self.first != later.first;
        }
        for (name, (kind, null_parts)) in later.types {
            if self.types.get(&name).is_none_or(|known| null_parts < known.1) {
                self.types.insert(name, (kind, null_parts));
            }
        }
        self
    }
}
