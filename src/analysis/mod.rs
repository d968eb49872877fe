//! What is done with columns: conditions, the rounds in which they are measured, and histograms.

pub(crate) mod band_sum;
mod condition;
pub(crate) mod histogram;
pub(crate) mod selection;

pub use self::{
    condition::Condition,
    histogram::{Group, Histogram},
};
