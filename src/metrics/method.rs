//! How columns are worked out: what each way costs, what it needs, and its limit.

use super::{
    Column, Columns, Need, game, labels, play, position,
    request::{BatchRequest, Request},
};
use crate::{
    Error, Result,
    bitmap::{Shape, pttacg},
    kernel::{
        chords::{
            optimum,
            zini::{self, Zini},
        },
        logic,
    },
};

/// One piece of work, which may give several columns.
pub(crate) struct Method {
    /// Conditions on cheaper methods are tested first.
    pub cost: u8,
    pub kernel: Kernel,
    /// Refuses a board that is too large.
    pub check: fn(Shape) -> Result<()>,
    /// What every column of the method needs.
    pub needs: &'static [Need],
    /// Whether the method can take a large board in bands of rows, without ever holding it whole.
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
        Method { cost, kernel, check: |_| Ok(()), needs: &[Need::Layout], takes_bands: false }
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
            needs: &[Need::Layout, Need::Start],
            ..Method::new(cost, Kernel::Slow { slowness: 4, measure })
        }
    }

    const fn position(cost: u8, kernel: Kernel) -> Method {
        let check = |shape| limit(shape, logic::MAX_CELLS, "the work on positions");
        Method { check, needs: &[Need::Position], ..Method::new(cost, kernel) }
    }

    /// A method that describes layouts and positions alike.
    const fn of_either(self) -> Method {
        Method { needs: &[], ..self }
    }

    pub(crate) fn needs(&self, need: Need) -> bool {
        self.needs.contains(&need)
    }

    pub(crate) fn is_slow(&self) -> bool {
        matches!(self.kernel, Kernel::Slow { .. })
    }
}

pub(crate) static LABEL: Method = Method::banded(0, Kernel::Batch(labels::numbers)).of_either();
/// It gives `mines` too, which a position also has. So its other columns state their need of a layout.
pub(crate) static CLICKS: Method = Method::banded(1, Kernel::Components).of_either();
pub(crate) static CELLS: Method = Method::banded(2, Kernel::Components);
pub(crate) static ISLANDS: Method = Method::banded(3, Kernel::Components);
pub(crate) static BOARD: Method = Method::pttacg(4, labels::board);
pub(crate) static SOURCE: Method = Method::banded(5, Kernel::Batch(labels::source)).of_either();
pub(crate) static CANONICAL: Method = Method::pttacg(6, labels::canonical);
pub(crate) static ZINI: Method =
    Method::zini(7, |request| play::zini(request, Column::Zini, Zini::greedy));
pub(crate) static HZINI: Method =
    Method::zini(8, |request| play::zini(request, Column::Hzini, Zini::human));
pub(crate) static LOGIC: Method = Method::logic(9, play::logic);
pub(crate) static ZINI8: Method =
    Method::zini(10, |request| play::zini(request, Column::Zini8, Zini::eight_way));
pub(crate) static OPTIMUM: Method = Method {
    check: |shape| limit(shape, optimum::MAX_CELLS, "`optimum`, at any «effort»,"),
    ..Method::new(11, Kernel::Slow { slowness: 64, measure: play::optimum })
};
/// Gives no column. It finds the cells that are open at the moment to be revealed.
pub(crate) static REVEAL: Method = Method::logic(13, game::reveal);
pub(crate) static GAME: Method = Method {
    kernel: Kernel::Slow { slowness: 64, measure: game::play },
    needs: &[Need::Layout, Need::Start, Need::Play, Need::Game],
    ..Method::logic(12, game::play)
};
pub(crate) static LAYOUT: Method = Method::new(6, Kernel::Batch(labels::layout));
/// Gives `mines` for positions that were read as such.
pub(crate) static TOTAL: Method =
    Method::position(14, Kernel::Slow { slowness: 1, measure: position::total });
pub(crate) static CLOSED: Method = Method::position(15, Kernel::Batch(position::closed));
pub(crate) static POSITION: Method = Method::position(16, Kernel::Batch(position::text));
static CANONICAL_POSITION: Method = Method::position(16, Kernel::Batch(position::canonical_text));
/// Cheaper than [`ANALYSIS`], so that a condition on it can first drop the moves that have no odds.
static MOVE_LEGAL: Method =
    Method::position(15, Kernel::Slow { slowness: 1, measure: position::move_legal });
/// Kept apart from [`ANALYSIS`], so that a condition can first drop the positions that no layout fits.
pub(crate) static SOLUTIONS: Method =
    Method::position(17, Kernel::Slow { slowness: 8, measure: position::analyse });
pub(crate) static ANALYSIS: Method =
    Method::position(18, Kernel::Slow { slowness: 8, measure: position::analyse });

impl Column {
    /// The column's method, and what it needs beyond what that method does.
    fn recipe(self) -> (&'static Method, &'static [Need]) {
        use Column::*;
        match self {
            Case | Index | Rows | Cols => (&LABEL, &[]),
            Source => (&SOURCE, &[]),
            Mines => (&CLICKS, &[]),
            Clicks | Openings => (&CLICKS, &[Need::Layout]),
            Islands => (&ISLANDS, &[]),
            Cell0 | Cell1 | Cell2 | Cell3 | Cell4 | Cell5 | Cell6 | Cell7 | Cell8 => (&CELLS, &[]),
            Zini => (&ZINI, &[]),
            Hzini => (&HZINI, &[]),
            Zini8 => (&ZINI8, &[]),
            Optimum => (&OPTIMUM, &[]),
            Board => (&BOARD, &[]),
            Canonical => (&CANONICAL, &[]),
            Layout => (&LAYOUT, &[]),
            StartRow | StartCol => (&LOGIC, &[]),
            Logic | Noguess | Stuck => (&LOGIC, &[Need::Play]),
            Closed => (&CLOSED, &[]),
            Position => (&POSITION, &[]),
            CanonicalPosition => (&CANONICAL_POSITION, &[]),
            Solutions => (&SOLUTIONS, &[]),
            Safe | Forced | Deduced => (&ANALYSIS, &[Need::Certainty]),
            Risk | NextRow | NextCol => (&ANALYSIS, &[Need::Total]),
            MoveRisk | MoveBest => (&ANALYSIS, &[Need::Total, Need::Move]),
            MoveLegal => (&MOVE_LEGAL, &[Need::Move]),
            Won => (&GAME, &[]),
            Guesses => (&GAME, &[Need::Verdicts]),
            Moves | Illegal | Opened | Flags | WrongFlags => (&GAME, &[Need::Recording]),
            Blunders | Ending => (&GAME, &[Need::Recording, Need::Verdicts]),
        }
    }

    /// Whether the column can only be measured with this.
    pub fn needs(self, need: Need) -> bool {
        let (method, own) = self.recipe();
        method.needs(need) || own.contains(&need)
    }

    pub(crate) fn method(self) -> &'static Method {
        self.recipe().0
    }
}

impl Columns {
    /// The first of these columns that has a need.
    pub(crate) fn with_need(self, need: Need) -> Option<Column> {
        self.iter().find(|column| column.needs(need))
    }

    #[inline]
    pub(crate) fn needs(self, need: Need) -> bool {
        self.with_need(need).is_some()
    }

    /// The methods that give these columns, each once and the cheapest first.
    pub(crate) fn methods(
        self,
        method_of: impl Fn(Column) -> &'static Method,
    ) -> Vec<&'static Method> {
        let mut methods = Vec::new();
        for method in self.iter().map(method_of) {
            if !methods.contains(&method) {
                methods.push(method);
            }
        }
        methods.sort_by_key(|method| method.cost);
        methods
    }
}

fn limit(shape: Shape, most: u64, subject: &str) -> Result<()> {
    if shape.cells() > most {
        let most = grouped(most);
        return Err(Error::past_limit(format_args!(
            "{subject} is limited to boards of {most} cells"
        )));
    }
    Ok(())
}

fn grouped(number: u64) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", grouped(thousands), number % 1000),
    }
}
