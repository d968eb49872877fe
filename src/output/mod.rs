//! Results to bytes. All but [`document`] and [`book`] run in parallel, into a buffer for each chunk.

mod boards;
pub(crate) mod book;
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
