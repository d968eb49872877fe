//! The table of columns, how each is worked out, and the values of some for a batch of boards.

mod column;
mod decimal;
mod game;
mod grouping;
mod labels;
pub(crate) mod measure;
pub(crate) mod method;
pub(crate) mod parameters;
pub(crate) mod play;
pub(crate) mod position;
pub(crate) mod quantity;
pub(crate) mod request;
pub(crate) mod score;
pub(crate) mod scratch;
mod table;

pub(crate) use self::column::Columns;
pub use self::{
    column::{Column, Need},
    decimal::{Decimal, ValueType},
    parameters::{Moment, Player, Start},
    quantity::Quantity,
    score::{Ending, Score},
    table::Table,
};
