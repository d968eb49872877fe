//! From files and streams to pieces of plain bytes.

pub(super) mod open;
pub(super) mod pieces;
