//! What the user has said about the input.

pub(crate) mod field_map;
pub(crate) mod format;
pub(super) mod hints;
pub(crate) mod legend;
pub(crate) mod mine;
pub(crate) mod options;
pub(crate) mod vocabulary;
