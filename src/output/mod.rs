//! Results to bytes. All but [`document`] and [`grid::sink`] run in parallel, into a buffer for
//! each chunk.

pub(crate) mod buffer;
pub(crate) mod document;
pub(crate) mod grid;
pub(crate) mod gzip;
mod matrix;
mod numbers;
pub(crate) mod odds;
#[cfg(feature = "parquet")]
pub(crate) mod parquet;
pub(crate) mod table;
pub(crate) mod target;
pub(crate) mod value;

pub use self::{
    grid::{
        boards::BoardFormat,
        counts::{CountsFormat, MineCells},
    },
    odds::OddsFormat,
    table::TableFormat,
};
