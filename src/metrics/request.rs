//! What a method is given, and how it answers.

use std::sync::atomic::AtomicBool;

use super::{Column, Columns, Table, parameters::Parameters, scratch::Scratch};
use crate::{
    Error,
    batch::{Batch, context::Context},
    bitmap::{Bitmap, Grid},
};

/// What a slow method can report about a board, beside its columns.
pub(crate) enum Finding {
    Bad(Error),
    StartOnMine,
    Plane(Bitmap),
    Odds(Vec<f64>),
    /// The value of the method's one text column.
    Text(Vec<u8>),
    /// The board is dropped, because its game was lost before the moment to be revealed.
    LeftOut,
}

/// The input of a method that fills whole columns at once. The table already has a row for each board of the
/// batch.
pub(crate) struct BatchRequest<'a> {
    pub batch: &'a Batch,
    pub table: &'a mut Table,
    /// Room for a board that the batch doesn't keep as a bitmap.
    pub spare: &'a mut Bitmap,
}

/// The input of a slow method, which measures one board at a time.
pub(crate) struct Request<'a> {
    pub board: Grid<'a>,
    pub case: u64,
    pub context: Context<'a>,
    pub parameters: &'a Parameters,
    /// Those of the method's columns that must be given to `answer`.
    pub columns: Columns,
    pub answer: &'a mut dyn FnMut(Column, u64),
    pub report: &'a dyn Fn(Finding),
    pub scratch: &'a mut Scratch,
    /// Set when the answer is no longer wanted.
    pub stop: &'a AtomicBool,
}
