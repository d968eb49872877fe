//! The table of columns, how each is worked out, and the values of some for a batch of boards.

mod column;
mod decimal;
mod game;
mod grouping;
mod labels;
pub(crate) mod measure;
pub(crate) mod method;
pub(crate) mod play;
pub(crate) mod position;
pub(crate) mod quantity;
mod table;

pub(crate) use self::column::Columns;
pub use self::{
    column::Column,
    decimal::{Decimal, ValueType},
    game::Moment,
    play::{Reveal, Start},
    position::Player,
    quantity::Quantity,
    table::Table,
};
