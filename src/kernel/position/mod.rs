//! What follows from a position: its certain cells, each cell's odds, and where to click next.
//!
//! 1. [`view`] settles what single numbers decide.
//! 2. Each group of linked numbers is swept into a graph of its layouts.
//! 3. [`count`] weighs the layouts against the total of mines.
//!
//! A group that is too wide to sweep is [`search`]ed for its certain cells. That mostly cuts it into
//! groups that are not.

mod count;
mod endgame;
mod lookahead;
mod safest;
mod search;
mod view;
mod weight;

use std::ops::Range;

use self::{
    count::Counter,
    search::Search,
    view::View,
    weight::{Factorials, Wide},
};
pub(crate) use self::{lookahead::Lookahead, view::Seen};
use super::{
    budget::{Budget, Exhausted},
    frontier::{plane::Place, sweep::Sweep},
};
use crate::{
    bitmap::{Cell, Shape},
    simd::{Backend, dispatch},
};

/// The most nodes of a group that is swept before any search.
const NARROW: usize = 1 << 16;
/// With up to so many unknown cells, any number of layouts fits an `f64`.
const FEW_CELLS: u64 = 1000;

/// How much is to be found out. Each goal includes the ones before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Goal {
    /// Whether no layout fits, one, or more.
    Solutions,
    Certain,
    Odds,
}

/// The odds of the unknown cells. They are 0 or 1 only where that is certain.
#[derive(Default)]
struct Odds {
    frontier: Vec<(Place, f64)>,
    /// The odds of each cell that no number touches, which are all equal.
    interior: f64,
    interior_cells: u64,
    /// How many layouts fit, if they were counted with factorials.
    layouts: Wide,
}

#[derive(Default)]
pub(crate) struct Analyst {
    view: View,
    odds: Odds,
    sweep: Sweep,
    numbers: Vec<Place>,
    groups: Vec<Range<usize>>,
    counters: (Counter<bool>, Counter<f64>, Counter<Wide>),
    factorials: Factorials,
    search: Search,
}

impl Analyst {
    pub(crate) fn load(&mut self, backend: Backend, seen: Seen<'_>) {
        dispatch!(backend, _ => self.view.load(seen));
        self.sweep.set_up(self.view.geometry);
    }

    /// Finds those certain cells of the loaded position that follow from one number at a time.
    pub(crate) fn settle_single_numbers(&mut self, backend: Backend) {
        dispatch!(backend, _ => self.view.settle());
    }

    /// Analyses the position that was loaded. Returns how many layouts fit it, up to 2.
    ///
    /// Without a `total`, it has no odds.
    pub(crate) fn analyse(
        &mut self,
        backend: Backend,
        total: Option<u64>,
        goal: Goal,
        budget: &mut Budget<'_>,
    ) -> Result<u8, Exhausted> {
        budget.grant((1 << 27) + 256 * self.view.geometry.shape.cells());
        (self.sweep.widest, self.sweep.revisits_oldest) = (Some(NARROW), false);
        match dispatch!(backend, _ => self.solve(total, goal, budget)) {
            Err(Exhausted::Width) => self.analyse_wide(total, goal, budget),
            // A search needs no counts by mines, which are what large boards run out of room for.
            Err(Exhausted::Budget) if goal < Goal::Odds => self.analyse_wide(total, goal, budget),
            outcome => outcome.map(|fits| self.solutions(fits)),
        }
    }

    /// Analyses a position that has a group which is too wide for a quick sweep.
    #[inline(never)]
    fn analyse_wide(
        &mut self,
        total: Option<u64>,
        goal: Goal,
        budget: &mut Budget<'_>,
    ) -> Result<u8, Exhausted> {
        let steps_before = budget.steps_left();
        // The certain cells cut the groups up, which makes any later step with a total quicker.
        if !self.solve_groups(Some(if total.is_some() { Goal::Certain } else { goal }), budget)? {
            return Ok(0);
        }
        if total.is_none() {
            return Ok(self.solutions(true));
        }
        if goal < Goal::Odds {
            // If the interior takes up whatever mines the frontier leaves, the total never gets in the
            // search's way, and this takes about as long as the search without it.
            let steps = 4 * (steps_before - budget.steps_left()) + 64 * self.view.unknown.count();
            if let Some(solutions) =
                budget.attempt(steps, |budget| self.search_all(total, goal, budget))?
            {
                return Ok(solutions);
            }
        }
        self.sweep.widest = None;
        if goal < Goal::Odds {
            return match budget.attempt(u64::MAX, |budget| self.solve(total, goal, budget))? {
                Some(fits) => Ok(self.solutions(fits)),
                None => self.search_all(total, goal, budget),
            };
        }
        loop {
            match self.solve(total, goal, budget) {
                Err(Exhausted::Width) if !self.sweep.revisits_oldest => {
                    self.sweep.revisits_oldest = true
                }
                outcome => return outcome.map(|fits| self.solutions(fits)),
            }
        }
    }

    fn solutions(&self, fits: bool) -> u8 {
        if fits { 1 + u8::from(self.view.unknown.0.iter().any(|&word| word != 0)) } else { 0 }
    }

    /// Tells whether some layout fits, and if so leaves unknown only the cells that are uncertain.
    #[inline(always)]
    fn solve(
        &mut self,
        total: Option<u64>,
        goal: Goal,
        budget: &mut Budget<'_>,
    ) -> Result<bool, Exhausted> {
        let Some(total) = total else { return self.solve_groups(None, budget) };
        if !self.weigh(total, goal, false, budget)? {
            return Ok(false);
        }
        self.decide_certain();
        Ok(true)
    }

    /// Finds the odds, and tells whether some layout fits.
    #[inline(always)]
    fn weigh(
        &mut self,
        total: u64,
        goal: Goal,
        counts_layouts: bool,
        budget: &mut Budget<'_>,
    ) -> Result<bool, Exhausted> {
        if !self.begin() {
            return Ok(false);
        }
        for &number in &self.numbers {
            self.groups.extend(self.sweep.add_group(&self.view, number, budget)?);
            if !self.sweep.has_layouts() {
                return Ok(false);
            }
        }
        let Some(mines) = total.checked_sub(self.view.mines.count()) else { return Ok(false) };
        let unknown = self.view.unknown.count();
        self.odds.interior_cells = unknown - self.sweep.layers.len() as u64;
        let problem = count::Problem { sweep: &self.sweep, groups: &self.groups, mines };
        let (odds, factorials) = (&mut self.odds, counts_layouts.then_some(&mut self.factorials));
        match goal {
            Goal::Odds if unknown <= FEW_CELLS => {
                self.counters.1.count(problem, odds, factorials, budget)
            }
            Goal::Odds => self.counters.2.count(problem, odds, factorials, budget),
            _ => self.counters.0.count(problem, odds, None, budget),
        }
    }

    /// Settles the view and lists its frontier. Tells whether no number is contradicted so far.
    #[inline(always)]
    fn begin(&mut self) -> bool {
        self.groups.clear();
        self.odds.frontier.clear();
        self.sweep.begin_round();
        let fits = self.view.settle();
        self.view.list_frontier(&mut self.numbers);
        fits
    }

    /// Takes the cells that the odds show to be certain out of the unknown ones.
    #[inline(always)]
    fn decide_certain(&mut self) {
        let is_certain = |odds: f64| odds == 0.0 || odds == 1.0;
        if self.odds.interior_cells > 0 && is_certain(self.odds.interior) {
            self.view.decide_interior(self.odds.interior == 1.0);
            self.odds.interior_cells = 0;
        }
        let view = &mut self.view;
        self.odds.frontier.retain(|&(cell, odds)| {
            if is_certain(odds) {
                view.decide(cell, odds == 1.0);
            }
            !is_certain(odds)
        });
    }

    /// Finds the certain cells of each group by itself, as it is without a total. A wide group is
    /// searched, if there is a goal for that.
    #[inline(always)]
    fn solve_groups(
        &mut self,
        search_goal: Option<Goal>,
        budget: &mut Budget<'_>,
    ) -> Result<bool, Exhausted> {
        if !self.begin() {
            return Ok(false);
        }
        let mut certain = Vec::new();
        for &number in &self.numbers {
            let mut found = |cell, is_mine| certain.push((cell, is_mine));
            match self.sweep.add_group(&self.view, number, budget) {
                Ok(None) => continue,
                Ok(Some(_)) if !self.sweep.has_layouts() => return Ok(false),
                Ok(Some(layers)) => self.sweep.find_certain(layers, found),
                Err(Exhausted::Width) => {
                    let goal = search_goal.ok_or(Exhausted::Width)?;
                    self.search
                        .load(&self.view, &[number])
                        .iter()
                        .for_each(|&number| self.sweep.pass_over(number));
                    if self.search.find_certain(goal, &mut found, budget)? == 0 {
                        return Ok(false);
                    }
                }
                Err(why) => return Err(why),
            }
            self.sweep.drop_graphs();
        }
        certain.into_iter().for_each(|(cell, is_mine)| self.view.decide(cell, is_mine));
        Ok(true)
    }

    /// Searches the whole board at once, and returns how many layouts fit, up to 2.
    fn search_all(
        &mut self,
        total: Option<u64>,
        goal: Goal,
        budget: &mut Budget<'_>,
    ) -> Result<u8, Exhausted> {
        if !self.begin() {
            return Ok(0);
        }
        self.search.load(&self.view, &self.numbers);
        let interior = self.view.unknown.count() - self.search.cells() as u64;
        if let Some(total) = total {
            let Some(mines) = total.checked_sub(self.view.mines.count()) else { return Ok(0) };
            if mines > self.view.unknown.count() {
                return Ok(0);
            }
            self.search.require_total(mines, interior);
        }
        let view = &mut self.view;
        let found = |cell, is_mine| match cell {
            search::INTERIOR => view.decide_interior(is_mine),
            _ => view.decide(cell, is_mine),
        };
        let solutions = self.search.find_certain(goal, found, budget)?;
        Ok(if solutions == 1 && total.is_none() && interior > 0 { 2 } else { solutions })
    }

    /// How many closed cells are certainly safe, and how many certainly mines.
    pub(crate) fn certain(&self) -> (u64, u64) {
        let View { closed, unknown, mines, .. } = &self.view;
        let forced = closed
            .0
            .iter()
            .zip(&mines.0)
            .map(|(closed, mines)| u64::from((closed & mines).count_ones()))
            .sum();
        (closed.count() - unknown.count() - forced, forced)
    }

    /// The closed cells that are certainly safe, or certainly mines, by rows.
    pub(crate) fn certain_cells(&self, are_mines: bool) -> impl Iterator<Item = Cell> {
        let View { closed, unknown, mines, geometry, .. } = &self.view;
        geometry.words().flat_map(move |word| {
            let kind = if are_mines { mines.0[word] } else { !mines.0[word] };
            let cells = closed.0[word] & !unknown.0[word] & kind;
            crate::bits::set_bits(cells.into()).map(move |bit| geometry.cell(32 * word + bit))
        })
    }

    pub(crate) fn is_certain_mine(&self, (row, col): Cell) -> bool {
        self.view.mines.has(self.view.geometry.place(row, col))
    }

    pub(crate) fn odds_at(&self, (row, col): Cell) -> f64 {
        self.odds_of(self.view.geometry.place(row, col))
    }

    fn odds_of(&self, place: Place) -> f64 {
        match self.odds.frontier.iter().find(|(cell, _)| *cell == place) {
            Some(&(_, odds)) => odds,
            None if self.view.unknown.has(place) => self.odds.interior,
            None => self.view.mines.has(place).into(),
        }
    }

    pub(crate) fn grid_of_odds(&self) -> Vec<f64> {
        let View { unknown, mines, geometry, .. } = &self.view;
        let (Shape { rows, cols }, interior) = (geometry.shape, self.odds.interior);
        // The odds of two cells, by two bits of `mines` and then two of `unknown`.
        let value = |bits: usize| [0.0, 1.0, interior, 0.0][bits & 1 | bits >> 1 & 2];
        let pairs: [_; 16] = std::array::from_fn(|bits| [value(bits), value(bits >> 1)]);
        // Each word fills 32 cells, and the next row overwrites those that were too many.
        let mut grid = vec![0.0; rows * cols + 32];
        for row in 0..rows {
            for col in (0..cols).step_by(32) {
                let word = geometry.place(row, col) / 32;
                let (mines, unknown) = (mines.0[word] as usize, unknown.0[word] as usize);
                for (n, pair) in
                    grid[row * cols + col..][..32].as_chunks_mut().0.iter_mut().enumerate()
                {
                    *pair = pairs[mines >> (2 * n) & 3 | (unknown >> (2 * n) & 3) << 2];
                }
            }
        }
        grid.truncate(rows * cols);
        for &(place, odds) in &self.odds.frontier {
            let (row, col) = geometry.cell(place);
            grid[row * cols + col] = odds;
        }
        grid
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicBool;

    use super::*;
    use crate::{Generator, bitmap::Bitmap};

    #[test]
    fn the_wide_counter_gives_the_odds_of_the_plain_one() {
        let generator = Generator::new("20x12/50".parse().unwrap(), 1);
        let stop = AtomicBool::new(false);
        for case in 1..200 {
            let (mines, mut open) = (generator.mines(case), Bitmap::default());
            open.blank(mines.shape());
            let is_open =
                |&(row, col): &Cell| !mines.grid().get(row, col) && (row + col * col) % 5 < 2;
            mines
                .shape()
                .positions()
                .filter(is_open)
                .for_each(|(row, col)| _ = open.insert(row, col));
            let (mut analyst, budget) = (Analyst::default(), &mut Budget::new(1, &stop));
            budget.grant(1 << 40);
            analyst.load(Backend::default(), Seen::Open { mines: mines.grid(), open: open.grid() });
            assert!(analyst.weigh(50, Goal::Odds, true, budget).unwrap());
            let (plain, layouts) = (analyst.grid_of_odds(), analyst.odds.layouts);

            let Analyst { view, odds, sweep, groups, counters, factorials, .. } = &mut analyst;
            let problem = count::Problem { sweep, groups, mines: 50 - view.mines.count() };
            (odds.frontier, odds.interior) = (Vec::new(), f64::NAN);
            assert!(counters.2.count(problem, odds, Some(factorials), budget).unwrap());
            assert!((odds.layouts.over(layouts) - 1.0).abs() < 1e-12, "case {case}");
            let is_close = |(wide, plain): (f64, f64)| (wide - plain).abs() < 1e-12;
            assert!(analyst.grid_of_odds().into_iter().zip(plain).all(is_close), "case {case}");
        }
    }

    /// Only wide groups are searched in a real run, and no oracle can list their layouts.
    #[test]
    fn the_search_finds_what_the_sweep_does() {
        let [layouts, hidden] = ["11x9/30", "11x9/45"]
            .map(|spec| Generator::new(spec.parse().unwrap(), spec.len() as u64));
        let (backend, stop, mut seen) = (Backend::default(), AtomicBool::new(false), [0; 3]);
        for case in 1..600 {
            let (mines, mut open) = (layouts.mines(case), Bitmap::default());
            let hidden = hidden.mines(case + 1000);
            open.blank(mines.shape());
            let is_open = |&(row, col): &Cell| {
                !mines.grid().get(row, col) && (case % 7 == 0 || !hidden.grid().get(row, col))
            };
            mines
                .shape()
                .positions()
                .filter(is_open)
                .for_each(|(row, col)| _ = open.insert(row, col));
            let total = [None, Some(30), Some(29), Some(33)][case as usize % 4];
            let [swept, searched] = [false, true].map(|searches| {
                let (mut analyst, mut budget) = (Analyst::default(), Budget::new(1, &stop));
                budget.grant(1 << 30);
                analyst.load(backend, Seen::Open { mines: mines.grid(), open: open.grid() });
                let solutions = match searches {
                    true => analyst.search_all(total, Goal::Certain, &mut budget),
                    false => analyst.analyse(backend, total, Goal::Certain, &mut budget),
                };
                let certain =
                    [false, true].map(|are_mines| Vec::from_iter(analyst.certain_cells(are_mines)));
                (solutions.unwrap(), Some(certain).filter(|_| solutions != Ok(0)))
            });
            assert_eq!(swept, searched, "case {case}");
            seen[usize::from(swept.0)] += 1;
        }
        assert!(seen.iter().all(|&count| count > 10), "{seen:?}");
    }
}
