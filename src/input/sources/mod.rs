//! Each kind of input as a source of chunks.

pub(super) mod files;
pub(super) mod generated;
pub(super) mod reader;
