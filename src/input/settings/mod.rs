//! What the settings mean for the readers: the symbols of cells, and the fields of records.

pub(crate) mod field_map;
pub(super) mod hints;
pub(crate) mod legend;
pub(crate) mod mine;
pub(crate) mod options;
pub(crate) mod vocabulary;
