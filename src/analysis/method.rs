//! How columns are worked out: what each way costs, what it needs, and its limit.

use std::{any::Any, sync::atomic::AtomicBool};

use super::{Column, Columns};
use crate::{
    Error, Result, Start,
    board::{
        bitmap::{Grid, Shape},
        context::Context,
        pttacg,
    },
    kernel::chords::zini::{self, Zini},
    simd::Level,
};

/// One piece of work, which may give several columns.
pub(crate) struct Method {
    /// Conditions on cheaper methods are tested first. No two methods have the same.
    pub cost: u8,
    pub kernel: Kernel,
    /// Refuses a board that is too large.
    pub check: fn(Shape) -> Result<()>,
}

pub(crate) enum Kernel {
    /// Runs on a whole batch at once, and can take a large board in bands.
    Batch,
    /// Writes one board as text.
    Text(fn(Grid<'_>, &mut Vec<u8>)),
    /// Takes so long that threads share a chunk's boards. Chunks shrink by `slowness`, which
    /// keeps answers flowing.
    Slow { slowness: usize, measure: fn(&mut Request<'_>) -> Result<()> },
}

impl Method {
    const fn batch(cost: u8) -> Method {
        Method { cost, kernel: Kernel::Batch, check: |_| Ok(()) }
    }

    const fn zini(cost: u8, measure: fn(&mut Request<'_>) -> Result<()>) -> Method {
        let check = |shape: Shape| match shape.cells() {
            0..=zini::MAX_CELLS => Ok(()),
            _ => Err(Error::input("ZiNi is limited to boards of 1,048,576 cells")),
        };
        Method { cost, kernel: Kernel::Slow { slowness: 2, measure }, check }
    }

    pub(crate) fn is_slow(&self) -> bool {
        matches!(self.kernel, Kernel::Slow { .. })
    }
}

pub(super) static LABEL: Method = Method::batch(0);
pub(super) static CLICKS: Method = Method::batch(1);
pub(super) static CELLS: Method = Method::batch(2);
pub(super) static ISLANDS: Method = Method::batch(3);
pub(super) static BOARD: Method =
    Method { cost: 4, kernel: Kernel::Text(pttacg::encode), check: pttacg::check_size };
pub(super) static SOURCE: Method = Method::batch(5);
pub(super) static ZINI: Method =
    Method::zini(7, |request| play(request, Column::Zini, Zini::greedy));
pub(super) static HZINI: Method =
    Method::zini(8, |request| play(request, Column::Hzini, Zini::human));
pub(super) static ZINI8: Method =
    Method::zini(9, |request| play(request, Column::Zini8, Zini::eight_way));

fn play(
    request: &mut Request<'_>,
    column: Column,
    heuristic: fn(&mut Zini, Level, Grid<'_>) -> u64,
) -> Result<()> {
    let clicks = heuristic(request.scratch.get(), request.parameters.level, request.board);
    (request.answer)(column, clicks);
    Ok(())
}

/// What holds for every board of a run.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Parameters {
    pub level: Level,
    pub keep_going: bool,
    /// Overrules a board's own.
    pub start: Option<Start>,
}

/// One board for a slow method.
pub(crate) struct Request<'a> {
    pub board: Grid<'a>,
    pub context: Context<'a>,
    pub parameters: &'a Parameters,
    /// Those of the method's columns that must be given to `answer`.
    pub columns: Columns,
    pub answer: &'a mut dyn FnMut(Column, u64),
    pub scratch: &'a mut Scratch,
    /// Set when the answer is no longer wanted.
    pub stop: &'a AtomicBool,
}

/// A thread's working memory: one value of whatever type a method asks for.
#[derive(Default)]
pub(crate) struct Scratch(Vec<Box<dyn Any + Send>>);

impl Scratch {
    pub(crate) fn get<T: Any + Default + Send>(&mut self) -> &mut T {
        if !self.0.iter().any(|value| value.is::<T>()) {
            self.0.push(Box::<T>::default());
        }
        self.0.iter_mut().find_map(|value| value.downcast_mut()).expect("it is there by now")
    }
}
