//! Data sets. A container yields the fields of each record, and this makes a board of them.

mod ahead;
pub(super) mod cells;
mod decoder;
pub(crate) mod layout;
mod pair;
mod python;
pub(crate) mod scanner;

pub(super) use self::decoder::Decoder;
