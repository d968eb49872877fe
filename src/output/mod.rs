//! Results to bytes. Every format is an [`Encoding`](encoding::Encoding).

pub(crate) mod buffer;
pub(crate) mod columns;
mod document;
pub(crate) mod encoding;
pub(crate) mod grid;
pub(crate) mod gzip;
mod inference;
pub(crate) mod lines;
mod matrix;
mod numbers;
pub(crate) mod odds;
#[cfg_attr(not(feature = "parquet"), path = "parquet/absent.rs")]
mod parquet;
pub(crate) mod records;
pub(crate) mod table;
pub(crate) mod target;

pub use self::{
    grid::{
        boards::BoardFormat,
        counts::{CountsFormat, MineCells},
    },
    odds::OddsFormat,
    table::TableFormat,
};
