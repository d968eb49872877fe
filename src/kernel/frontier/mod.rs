//! The *frontier* is where shown numbers meet unknown cells. Deduction on a layout and the odds of
//! a position both work on it.

pub(super) mod plane;
pub(super) mod sweep;
