//! What all parsers share: their traits, and where they put their boards.

pub(super) mod collector;
pub(super) mod parser;
pub(super) mod stitch;
