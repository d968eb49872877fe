//! The values of a category. Readers take them, and their order, from a column's dictionary page, so that
//! page is written again whatever rows are kept.

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Categories {
    /// The values of the first row group's dictionary, each in Parquet's plain encoding.
    pub values: Vec<Vec<u8>>,
    /// Whether some row group has another dictionary.
    pub is_varied: bool,
}

impl Categories {
    pub(crate) fn new(mut dictionaries: impl Iterator<Item = Vec<Vec<u8>>>) -> Option<Categories> {
        let values = dictionaries.next()?;
        Some(Categories { is_varied: dictionaries.any(|other| other != values), values })
    }
}
