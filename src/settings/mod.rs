//! What the user has said, as they said it. `setting.rs` declares each setting, and `pipeline/plan`
//! works out what they mean together.

mod carried;
mod format;
mod records;
mod text;

use std::sync::Arc;

use self::text::Assign;
pub(crate) use self::{
    carried::Carried,
    records::{Side, Sides},
};
pub use self::{
    format::InputFormat,
    records::{ActionName, Coords, ShapeRule},
    text::parse_count,
};
use crate::{
    Column, Condition, Error, Moment, Need, Player, Quantity, Result, SimdLevel, Start,
    bitmap::Cell, setting::with_all_settings,
};

pub(crate) const USUAL_CHUNK_SIZE: usize = 1 << 20;

/// A cell for each board of the input in turn.
pub(crate) type Cells = Arc<[Cell]>;

/// The mines that each position has in all.
#[derive(Debug, Clone)]
pub(crate) enum Total {
    Number(u64),
    Field(String),
}

macro_rules! settings {
    ($($(#[$meta:meta])* $field:ident $name:literal: $type:ty = $default:expr, $kind:ident $with:tt;)+) => {
        #[derive(Debug, Clone)]
        pub(crate) struct Settings {
            $(pub $field: $type,)+
        }

        impl Default for Settings {
            fn default() -> Settings {
                Settings { $($field: $default,)+ }
            }
        }

        impl Settings {
            /// Sets the first setting of this name from text, or adds to it if it is a list.
            pub(crate) fn set(&mut self, name: &str, value: &str) -> Result<()> {
                $(if name == $name {
                    return self.$field.assign(value);
                })+
                Err(Error::usage(format_args!("there is no setting `{name}`")))
            }
        }
    };
}

with_all_settings!(settings);

impl Settings {
    pub(crate) fn clamped_chunk_size(&self) -> usize {
        self.chunk_size.clamp(1, 16 << 20)
    }

    pub(crate) fn has_ranking(&self) -> bool {
        self.top.is_some() || self.bottom.is_some()
    }

    /// Whether some boards may be left out on purpose.
    pub(crate) fn picks_boards(&self) -> bool {
        !self.filter.is_empty() || self.has_ranking() || self.limit.is_some()
    }

    /// What the conditions test and what the user ranks by.
    pub(crate) fn selecting_quantities(&self) -> impl Iterator<Item = Quantity> {
        self.filter
            .iter()
            .filter_map(|condition| Some(condition.of_column()?.quantity))
            .chain(self.by)
    }

    /// The path of each record's board.
    pub(crate) fn board_path(&self) -> Option<&String> {
        self.field.as_ref().or(self.pairs.as_ref())
    }

    /// Whether the symbols or a total show that the input is positions.
    pub(crate) fn describe_positions(&self) -> bool {
        self.total.is_some() || !self.closed.is_empty() || !self.zeros.is_empty()
    }

    /// Whether a job with these `columns` works on positions, read or revealed.
    pub(crate) fn has_positions(&self, columns: impl IntoIterator<Item = Column>) -> bool {
        let mut all = self.selecting_quantities().flat_map(Quantity::columns).chain(columns);
        self.reveal.is_some()
            || self.describe_positions()
            || all.any(|column| column.needs(Need::Position))
    }

    /// The column to rank by or to summarize where the user names none.
    pub(crate) fn main_column(&self, columns: impl IntoIterator<Item = Column>) -> Column {
        match self.has_positions(columns) {
            _ if self.game_field.is_some() => Column::Won,
            true => Column::Safe,
            false => Column::Clicks,
        }
    }
}
