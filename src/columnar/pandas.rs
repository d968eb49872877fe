//! pandas' entry in a Parquet file's metadata, which gives each column's dtype and names the index.

use serde_json::{Value, json};

pub(crate) const KEY: &str = "pandas";
/// The key in a file's metadata that has a frame's `attrs`.
pub(crate) const ATTRS_KEY: &str = "PANDAS_ATTRS";
/// The key in the entry of a frame's `attrs`.
pub(super) const ATTRIBUTES: &str = "attributes";
/// The column in which pyarrow stores an index that has no name.
const UNNAMED_INDEX: &str = "__index_level_0__";

/// An index of evenly spaced numbers, which pandas stores as its start and step alone.
pub(crate) struct RangeIndex {
    pub column: String,
    pub start: i64,
    pub step: i64,
    /// The index's entry in the `columns` list of pandas' metadata.
    pub about: Value,
}

impl RangeIndex {
    /// Whether the index is just 0, 1, 2 and so on.
    pub(crate) fn is_default(&self) -> bool {
        self.about["name"].is_null() && (self.start, self.step) == (0, 1)
    }
}

/// The range index of a file of so many `rows`. A range of another length is left over from a larger
/// table, and pandas ignores it too.
pub(crate) fn range_index(
    entry: &Value,
    rows: i64,
    has_column: impl Fn(&str) -> bool,
) -> Option<RangeIndex> {
    let [range] = &entry["index_columns"].as_array()?[..] else { return None };
    let [start, stop, step] = ["start", "stop", "step"].map(|key| range[key].as_i64());
    let (start, step) = (start?, step?);
    let span = i128::from(stop?) - i128::from(start) + i128::from(step - step.signum());
    let name = &range["name"];
    let column = name.as_str().filter(|name| !has_column(name)).unwrap_or(UNNAMED_INDEX);
    (span.checked_div(step.into())?.max(0) == rows.into()).then(|| RangeIndex {
        column: column.to_owned(),
        start,
        step,
        about: json!({
            "name": name, "field_name": column,
            "pandas_type": "int64", "numpy_type": "int64", "metadata": null,
        }),
    })
}

pub(crate) fn stored_index(entry: &Value) -> Vec<String> {
    let levels = entry["index_columns"].as_array().into_iter().flatten();
    levels.filter_map(|level| Some(level.as_str()?.to_owned())).collect()
}

pub(crate) fn column<'e>(entry: &'e Value, name: &str) -> Option<&'e Value> {
    let is_named = |about: &&Value| about.get("field_name").unwrap_or(&about["name"]) == name;
    entry["columns"].as_array()?.iter().find(is_named)
}

pub(crate) fn is_category(about: &Value) -> bool {
    about["pandas_type"] == "categorical"
}

/// Describes a categorical column as plain values. If fastparquet is told of a category, it decodes all
/// the row groups with the dictionary of one.
pub(super) fn drop_category(about: &mut Value) {
    if is_category(about) {
        about["pandas_type"] = "object".into();
        about["numpy_type"] = "object".into();
        about["metadata"] = Value::Null;
    }
}

pub(super) fn is_duration(about: &Value) -> bool {
    about["numpy_type"].as_str().is_some_and(|dtype| dtype.starts_with("timedelta64"))
}

/// Whether a column has one of the dtypes, such as `Int64`, that hold nulls without becoming floats.
pub(crate) fn is_nullable(about: &Value) -> bool {
    let dtype = about["numpy_type"].as_str().unwrap_or_default();
    dtype == "boolean" || dtype.starts_with(char::is_uppercase) || dtype.ends_with("[pyarrow]")
}

/// The pandas metadata for a file that we write. `frame` is the input's metadata, if all its fields are copied.
pub(crate) fn entry(frame: Option<&Value>, index: &[String], columns: Vec<&Value>) -> String {
    let mut entry = json!({"column_indexes": [], "index_columns": index, "columns": columns});
    for key in ["column_indexes", "creator", "pandas_version", ATTRIBUTES] {
        if let Some(value) = frame.and_then(|frame| frame.get(key)) {
            entry[key] = value.clone();
        }
    }
    entry.to_string()
}
