//! How columns are worked out: what each way costs, what it needs, and its limit.

use std::{
    any::Any,
    sync::{Arc, atomic::AtomicBool},
};

use super::{Column, Columns, play};
use crate::{
    Error, Result, Reveal, Start,
    batch::context::Context,
    bitmap::{Bitmap, Cell, Grid, Shape, pttacg, symmetry},
    kernel::{
        chords::{
            optimum,
            zini::{self, Zini},
        },
        logic,
    },
    simd::Backend,
};

/// One piece of work, which may give several columns.
pub(crate) struct Method {
    /// Conditions on cheaper methods are tested first. No two methods have the same.
    pub cost: u8,
    pub kernel: Kernel,
    /// Refuses a board that is too large.
    pub check: fn(Shape) -> Result<()>,
    pub uses_start: bool,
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
        Method { cost, kernel: Kernel::Batch, check: |_| Ok(()), uses_start: false }
    }

    const fn text(cost: u8, write: fn(Grid<'_>, &mut Vec<u8>)) -> Method {
        Method { cost, kernel: Kernel::Text(write), check: pttacg::check_size, uses_start: false }
    }

    const fn zini(cost: u8, measure: fn(&mut Request<'_>) -> Result<()>) -> Method {
        let check = |shape| limit(shape, zini::MAX_CELLS, "ZiNi");
        Method { cost, kernel: Kernel::Slow { slowness: 2, measure }, check, uses_start: false }
    }

    const fn logic(cost: u8, measure: fn(&mut Request<'_>) -> Result<()>) -> Method {
        let check = |shape| limit(shape, logic::MAX_CELLS, "deduction");
        Method { cost, kernel: Kernel::Slow { slowness: 4, measure }, check, uses_start: true }
    }

    pub(crate) fn is_slow(&self) -> bool {
        matches!(self.kernel, Kernel::Slow { .. })
    }
}

pub(crate) static LABEL: Method = Method::batch(0);
pub(crate) static CLICKS: Method = Method::batch(1);
pub(crate) static CELLS: Method = Method::batch(2);
pub(crate) static ISLANDS: Method = Method::batch(3);
pub(crate) static BOARD: Method = Method::text(4, pttacg::encode);
pub(crate) static SOURCE: Method = Method::batch(5);
pub(crate) static CANONICAL: Method =
    Method::text(6, |board, out| pttacg::encode(symmetry::canonical(board).grid(), out));
pub(crate) static ZINI: Method =
    Method::zini(7, |request| play::zini(request, Column::Zini, Zini::greedy));
pub(crate) static HZINI: Method =
    Method::zini(8, |request| play::zini(request, Column::Hzini, Zini::human));
pub(crate) static LOGIC: Method = Method::logic(9, play::logic);
pub(crate) static ZINI8: Method =
    Method::zini(10, |request| play::zini(request, Column::Zini8, Zini::eight_way));
pub(crate) static OPTIMUM: Method = Method {
    cost: 11,
    kernel: Kernel::Slow { slowness: 64, measure: play::optimum },
    check: |shape| limit(shape, optimum::MAX_CELLS, "`optimum`, at any --effort,"),
    uses_start: false,
};
/// Gives no column, but the cells that are open.
pub(crate) static REVEAL: Method = Method::logic(12, play::reveal);

fn limit(shape: Shape, most: u64, subject: &str) -> Result<()> {
    if shape.cells() > most {
        let most = grouped(most);
        return Err(Error::input(format_args!("{subject} is limited to boards of {most} cells")));
    }
    Ok(())
}

/// A number with commas between its thousands.
fn grouped(number: u64) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", grouped(thousands), number % 1000),
    }
}

/// What holds for every board of a run.
#[derive(Debug, Clone)]
pub(crate) struct Parameters {
    pub backend: Backend,
    pub keep_going: bool,
    /// Overrules a board's own.
    pub start: Option<Start>,
    /// The first click of each case from `first_case` on. These overrule all others.
    pub starts: Option<Arc<[Cell]>>,
    pub first_case: u64,
    pub effort: u64,
    /// Has each chunk come with its boards' open cells.
    pub reveal: Option<Reveal>,
}

impl Default for Parameters {
    fn default() -> Parameters {
        Parameters {
            backend: Backend::default(),
            keep_going: false,
            start: None,
            starts: None,
            first_case: 1,
            effort: 1,
            reveal: None,
        }
    }
}

/// What a slow method has to say of a board, beside its columns.
pub(crate) enum Finding {
    Bad(Error),
    StartOnMine,
    Open(Bitmap),
}

/// One board for a slow method.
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
