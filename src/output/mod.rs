//! Results to bytes. Everything but [`document`] runs in parallel, into a buffer for each chunk.

mod boards;
pub(crate) mod buffer;
mod counts;
pub(crate) mod document;
pub(crate) mod grids;
mod npy;
pub(crate) mod rows;

pub use self::{
    boards::BoardFormat,
    counts::{CountsFormat, MineCells},
    rows::TableFormat,
};
