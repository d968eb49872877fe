//! Data sets. A container yields the fields of each record, and this makes a board of them.

mod ahead;
pub(super) mod cells;
mod decoder;
mod moves;
mod numbers;
mod pair;
pub(crate) mod path;
pub(super) mod python;
pub(crate) mod scanner;
mod text_board;

pub(super) use self::decoder::{Decoder, Tensor};
