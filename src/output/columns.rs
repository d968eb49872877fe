//! What each row of a Parquet file holds. It is known even to a build that can't write one.

use crate::Quantity;

pub(crate) struct Parquet<'a> {
    /// The names of the carried fields, or `None` for whole records.
    pub carried: Option<&'a [String]>,
    pub columns: &'a [Quantity],
    /// Whether the rows have the grids `position` and `odds`, and whether `board`.
    pub has_odds: bool,
    pub has_layouts: bool,
}

impl Parquet<'_> {
    pub(super) const WHOLE_RECORDS: Parquet<'static> =
        Parquet { carried: None, columns: &[], has_odds: false, has_layouts: false };
}
