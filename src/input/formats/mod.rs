//! The formats that are read in order, other than grids of text: a file or a folder each.

pub(super) mod archive;
pub(super) mod csv;
pub(super) mod json;
pub(super) mod npy;
mod one_board;
pub(super) mod pttacg;
pub(super) mod rawvf;
pub(super) mod replay;
pub(super) mod world;
