//! What is done with columns: conditions, the rounds in which they are measured, and histograms.

pub(crate) mod band_sum;
pub(crate) mod condition;
pub(crate) mod field_test;
pub(crate) mod histogram;
mod range;
pub(crate) mod selection;

pub use self::{
    condition::Condition,
    histogram::{Group, Histogram},
};
