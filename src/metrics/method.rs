//! How columns are worked out: what each way costs, what it needs, and its limit.

use std::{
    any::Any,
    sync::{Arc, atomic::AtomicBool},
};

use super::{Column, Columns, Table, game, labels, play, position};
use crate::{
    Error, Moment, Player, Result, Start,
    batch::{Batch, context::Context},
    bitmap::{Bitmap, Cell, Grid, Shape, pttacg},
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
    /// Conditions on cheaper methods are tested first.
    pub cost: u8,
    pub kernel: Kernel,
    /// Refuses a board that is too large.
    pub check: fn(Shape) -> Result<()>,
    pub uses_start: bool,
    pub takes_position: bool,
    /// Whether it can take a large board band by band.
    pub takes_bands: bool,
}

pub(crate) enum Kernel {
    /// A part of the one pass that finds zeros, and the groups of zeros and of numbers.
    Components,
    /// Fills its columns for a whole batch.
    Batch(fn(&mut BatchRequest<'_>)),
    /// Takes so long that threads share a chunk's boards. Chunks shrink by `slowness`, which
    /// keeps answers flowing.
    Slow { slowness: usize, measure: fn(&mut Request<'_>) -> Result<()> },
}

/// Two methods are the same only if they are one `static`.
impl PartialEq for Method {
    fn eq(&self, other: &Method) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Method {
    const fn new(cost: u8, kernel: Kernel) -> Method {
        Method {
            cost,
            kernel,
            check: |_| Ok(()),
            uses_start: false,
            takes_position: false,
            takes_bands: false,
        }
    }

    const fn banded(cost: u8, kernel: Kernel) -> Method {
        Method { takes_bands: true, ..Method::new(cost, kernel) }
    }

    const fn pttacg(cost: u8, fill: fn(&mut BatchRequest<'_>)) -> Method {
        Method { check: pttacg::check_size, ..Method::new(cost, Kernel::Batch(fill)) }
    }

    const fn zini(cost: u8, measure: fn(&mut Request<'_>) -> Result<()>) -> Method {
        let check = |shape| limit(shape, zini::MAX_CELLS, "ZiNi");
        Method { check, ..Method::new(cost, Kernel::Slow { slowness: 2, measure }) }
    }

    const fn logic(cost: u8, measure: fn(&mut Request<'_>) -> Result<()>) -> Method {
        let check = |shape| limit(shape, logic::MAX_CELLS, "deduction");
        Method {
            check,
            uses_start: true,
            ..Method::new(cost, Kernel::Slow { slowness: 4, measure })
        }
    }

    const fn position(cost: u8, kernel: Kernel) -> Method {
        let check = |shape| limit(shape, logic::MAX_CELLS, "the work on positions");
        Method { check, takes_position: true, ..Method::new(cost, kernel) }
    }

    pub(crate) fn is_slow(&self) -> bool {
        matches!(self.kernel, Kernel::Slow { .. })
    }
}

pub(crate) static LABEL: Method = Method::banded(0, Kernel::Batch(labels::numbers));
pub(crate) static CLICKS: Method = Method::banded(1, Kernel::Components);
pub(crate) static CELLS: Method = Method::banded(2, Kernel::Components);
pub(crate) static ISLANDS: Method = Method::banded(3, Kernel::Components);
pub(crate) static BOARD: Method = Method::pttacg(4, labels::board);
pub(crate) static SOURCE: Method = Method::banded(5, Kernel::Batch(labels::source));
pub(crate) static CANONICAL: Method = Method::pttacg(6, labels::canonical);
pub(crate) static ZINI: Method =
    Method::zini(7, |request| play::zini(request, Column::Zini, Zini::greedy));
pub(crate) static HZINI: Method =
    Method::zini(8, |request| play::zini(request, Column::Hzini, Zini::human));
pub(crate) static LOGIC: Method = Method::logic(9, play::logic);
pub(crate) static ZINI8: Method =
    Method::zini(10, |request| play::zini(request, Column::Zini8, Zini::eight_way));
pub(crate) static OPTIMUM: Method = Method {
    check: |shape| limit(shape, optimum::MAX_CELLS, "`optimum`, at any --effort,"),
    ..Method::new(11, Kernel::Slow { slowness: 64, measure: play::optimum })
};
/// Gives no column, but the cells that are open.
pub(crate) static REVEAL: Method = Method::logic(13, play::reveal);
pub(crate) static GAME: Method = Method {
    kernel: Kernel::Slow { slowness: 64, measure: game::play },
    ..Method::logic(12, game::play)
};
pub(crate) static LAYOUT: Method = Method::new(6, Kernel::Batch(labels::layout));
/// Gives `mines` for positions that were read as such.
pub(crate) static TOTAL: Method =
    Method::position(14, Kernel::Slow { slowness: 1, measure: position::total });
pub(crate) static CLOSED: Method = Method::position(15, Kernel::Batch(position::closed));
pub(crate) static POSITION: Method = Method::position(16, Kernel::Batch(position::text));
/// Apart from [`ANALYSIS`], so that a condition on it can drop the positions that nothing fits.
pub(crate) static SOLUTIONS: Method =
    Method::position(17, Kernel::Slow { slowness: 8, measure: position::analyse });
pub(crate) static ANALYSIS: Method =
    Method::position(18, Kernel::Slow { slowness: 8, measure: position::analyse });

fn limit(shape: Shape, most: u64, subject: &str) -> Result<()> {
    if shape.cells() > most {
        let most = grouped(most);
        return Err(Error::past_limit(format_args!(
            "{subject} is limited to boards of {most} cells"
        )));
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
    /// The move of each case from `first_case` on, or if there is only one, of every case.
    pub moves: Option<Arc<[Cell]>>,
    pub first_case: u64,
    pub effort: u64,
    /// Gives each board its open cells as a plane.
    pub reveal: Option<Moment>,
    /// Whether a game that is lost before that moment is a bad board, rather than left out.
    pub refuses_lost_games: bool,
    /// Whether the boards were read as positions.
    pub reads_positions: bool,
    /// The mines of every position.
    pub total: Option<u64>,
    pub player: Player,
    /// Whether each position keeps the odds of its cells, once `risk` is measured.
    pub keeps_odds: bool,
}

impl Default for Parameters {
    fn default() -> Parameters {
        Parameters {
            backend: Backend::default(),
            keep_going: false,
            start: None,
            starts: None,
            moves: None,
            first_case: 1,
            effort: 1,
            reveal: None,
            refuses_lost_games: false,
            reads_positions: false,
            total: None,
            player: Player::default(),
            keeps_odds: false,
        }
    }
}

/// What a slow method has to say of a board, beside its columns.
pub(crate) enum Finding {
    Bad(Error),
    StartOnMine,
    Plane(Bitmap),
    Odds(Vec<f64>),
    /// Its game was lost before the moment that is wanted.
    LeftOut,
}

/// Some boards for a quick method. The table has a row for each, and has its columns already.
pub(crate) struct BatchRequest<'a> {
    pub batch: &'a Batch,
    pub table: &'a mut Table,
    /// Room for a board that the batch doesn't keep as a bitmap.
    pub spare: &'a mut Bitmap,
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
