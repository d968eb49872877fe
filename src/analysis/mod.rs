//! From boards to columns of numbers, and what is done with those: filters, rankings, histograms.

mod column;
pub(crate) mod filter;
pub(crate) mod histogram;
pub(crate) mod measure;
pub(crate) mod ranking;
mod small;
mod table;

pub(crate) use self::column::Columns;
pub use self::{column::Column, filter::Condition, histogram::Histogram, table::Table};
