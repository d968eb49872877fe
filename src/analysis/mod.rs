//! From boards to columns of numbers, and what is done with those: conditions and histograms.

mod column;
mod condition;
mod grouping;
pub(crate) mod histogram;
pub(crate) mod measure;
pub(crate) mod method;
pub(crate) mod play;
pub(crate) mod quantity;
pub(crate) mod selection;
mod table;

pub(crate) use self::column::Columns;
pub use self::{
    column::Column,
    condition::Condition,
    histogram::{Group, Histogram},
    quantity::Quantity,
    table::Table,
};
