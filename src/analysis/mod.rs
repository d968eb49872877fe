//! From boards to columns of numbers, and what is done with those: filters, rankings, histograms.

mod column;
pub(crate) mod condition;
pub(crate) mod histogram;
pub(crate) mod measure;
mod small;
mod table;

pub(crate) use self::column::Columns;
pub use self::{column::Column, condition::Condition, histogram::Histogram, table::Table};
