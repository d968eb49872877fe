//! The solver's methods that change its settings. Most are made from the table in `setting.rs`.

use std::{ops::ControlFlow, sync::Arc};

use super::Solver;
use crate::{
    ActionName, Condition, Coords, Event, InputFormat, Moment, Player, Quantity, Result, ShapeRule,
    SimdLevel, Start, setting::with_all_settings, settings::Total,
};

macro_rules! setters {
    ($($(#[$meta:meta])* $field:ident $name:literal: $type:ty = $default:expr, $kind:ident $with:tt;)+) => {
        $(setters!($kind $with $(#[$meta])* $field: $type);)+
    };
    (value() $(#[$meta:meta])* $field:ident: $type:ty) => {
        setters!($(#[$meta])* $field(value: $type) = value);
    };
    (some($argument:ty) $(#[$meta:meta])* $field:ident: $type:ty) => {
        setters!($(#[$meta])* #[allow(clippy::useless_conversion)] $field(value: $argument) = Some(value.into()));
    };
    (path() $(#[$meta:meta])* $field:ident: $type:ty) => {
        setters!($(#[$meta])* $field(path: &str) = Some(path.to_owned()));
    };
    (strings() $(#[$meta:meta])* $field:ident: $type:ty) => {
        setters!($(#[$meta])* $field(all: impl IntoIterator<Item = impl Into<String>>) = all.into_iter().map(Into::into).collect());
    };
    (by_hand() $field:ident: $type:ty) => {};
    ($(#[$meta:meta])* $field:ident($argument:ident: $type:ty) = $value:expr) => {
        $(#[$meta])*
        pub fn $field(mut self, $argument: $type) -> Self {
            self.0.settings.$field = $value;
            self
        }
    };
}

/// The input is read as positions if [`closed`](Solver::closed), [`zeros`](Solver::zeros) or a total
/// is set, or if odds or a position's column is asked for; but never under
/// [`reveal`](Solver::reveal). [`mine`](Solver::mine) then names the known mines.
impl<'a> Solver<'a> {
    with_all_settings!(setters);

    /// Sets any setting by its name in text, which is the command's flag without the dashes. The value is
    /// spelled as on the command line, or as `true` or `false`. A list gains one item from each call.
    ///
    /// ```
    /// use minebatch::{Input, Solver};
    ///
    /// let solver = Solver::new().set("mine", "x")?.set("where", "mines>0")?.set("limit", "1e3")?;
    /// assert_eq!(solver.boards(Input::bytes(b"..\n\nx.\n"), |_, _| {})?.matched, 1);
    /// # Ok::<(), minebatch::Error>(())
    /// ```
    pub fn set(mut self, name: &str, value: &str) -> Result<Self> {
        self.0.settings.set(name, value).map(|()| self)
    }

    /// The mines that every position has in all, with the known ones.
    pub fn total(mut self, mines: u64) -> Self {
        self.0.settings.total = Some(Total::Number(mines));
        self
    }

    /// Takes each position's total from this field of its record.
    pub fn total_field(mut self, path: &str) -> Self {
        self.0.settings.total = Some(Total::Field(path.to_owned()));
        self
    }

    /// Gives the row and column, from 0, of the move for each position of the input in turn, bad
    /// ones too. A single cell is the move of every position. These overrule a record's own.
    pub fn chosen_cells(mut self, cells: impl IntoIterator<Item = (usize, usize)>) -> Self {
        self.0.settings.chosen_cells = Some(cells.into_iter().collect());
        self
    }

    /// Gives the row and column of the first click for each board of the input in turn, bad ones
    /// too. These overrule any other.
    pub fn starts(mut self, cells: impl IntoIterator<Item = (usize, usize)>) -> Self {
        self.0.settings.starts = Some(cells.into_iter().collect());
        self
    }

    /// Says what the letters and numbers of recorded moves mean, such as `("R", Action::Flag)`.
    pub fn actions(mut self, names: impl IntoIterator<Item = impl Into<ActionName>>) -> Self {
        self.0.settings.actions = names.into_iter().map(Into::into).collect();
        self
    }

    /// Keeps only the boards that meet this condition, and any others given.
    pub fn filter(mut self, condition: Condition) -> Self {
        self.0.settings.filter.push(condition);
        self
    }

    /// Keeps the `count` boards that are highest in `by`, best first. Ties go to the earlier case.
    pub fn top(mut self, count: usize, by: impl Into<Quantity>) -> Self {
        let settings = &mut self.0.settings;
        (settings.top, settings.bottom, settings.by) = (Some(count as u64), None, Some(by.into()));
        self
    }

    /// Keeps the `count` boards that are lowest in `by`, best first. Ties go to the earlier case.
    pub fn bottom(mut self, count: usize, by: impl Into<Quantity>) -> Self {
        let settings = &mut self.0.settings;
        (settings.top, settings.bottom, settings.by) = (None, Some(count as u64), Some(by.into()));
        self
    }

    /// Calls `handler` with progress and warnings. It can cancel the run by returning `Break`.
    pub fn on_event(
        mut self,
        handler: impl Fn(Event<'_>) -> ControlFlow<()> + Send + Sync + 'a,
    ) -> Self {
        self.0.handler = Arc::new(handler);
        self
    }
}
