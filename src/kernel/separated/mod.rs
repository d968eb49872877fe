//! Cells with separators between them, 64 bytes at a time: `[[0, 1], [1, 0]]`, or lines of `0,-1,2`.
//!
//! [`grammar`] reads any spacing and any shape. Once it has read a board, [`styled`] reads the like
//! ones that follow in half the time. [`pairs`] reads the usual lists of coordinates.
//!
//! None of them explains a failure. They take a part of what the general parsers take, and leave the
//! rest to those.

pub(crate) mod grammar;
pub(crate) mod pairs;
pub(crate) mod styled;
mod word;

pub(crate) use self::word::{Vocabulary, Word};
