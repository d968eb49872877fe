//! Bits in, numbers out: no I/O, no threads, no formats.

pub(crate) mod base32;
pub(crate) mod budget;
pub(crate) mod chords;
pub(crate) mod components;
pub(crate) mod counts;
mod frontier;
pub(crate) mod lanes;
pub(crate) mod logic;
pub(crate) mod minefield;
pub(crate) mod pack;
pub(crate) mod position;
pub(crate) mod separated;
pub(crate) mod stencil;
pub(crate) mod strip;
