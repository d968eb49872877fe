//! The table of columns, how each is worked out, and the values of some for a batch of boards.

mod column;
mod decimal;
mod grouping;
mod labels;
pub(crate) mod measure;
pub(crate) mod method;
pub(crate) mod play;
pub(crate) mod quantity;
mod table;

pub(crate) use self::column::Columns;
pub use self::{
    column::Column,
    decimal::{Decimal, ValueType},
    play::{Reveal, Start},
    quantity::Quantity,
    table::Table,
};
