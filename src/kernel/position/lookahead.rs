//! The player that looks at what each guess may show. `docs/positions.md` states its rules.
//!
//! **Every constant and step here decides some move, and that may never change.**

use std::sync::atomic::AtomicBool;

use super::{
    Analyst, Goal, NARROW,
    endgame::{self, Endgame},
    safest::TIE,
    weight::{Weight, Wide},
};
use crate::{
    bitmap::Cell,
    bits::set_bits,
    kernel::{
        budget::{Budget, Exhausted},
        frontier::{plane::Place, sweep::Knowledge},
    },
    simd::{Backend, dispatch},
};

/// The endgame is searched if so few layouts fit, for at most so many steps.
const ENDGAME_LAYOUTS: f64 = 1500.0;
const ENDGAME_STEPS: usize = 3_000_000;
/// A candidate has at least this share of the safest cell's chance to be safe.
const NEARLY_SAFEST: f64 = 0.9;
const MOST_CANDIDATES: usize = 28;
const MOST_FROM_INTERIOR: usize = 12;
/// What a position with a certainly safe cell is worth, and what each of a few more adds.
const PROGRESS: f64 = 1.02;
const MORE_PROGRESS: f64 = 0.005;
const MOST_COUNTED: u64 = 4;
/// How much the second safest cell counts beside the safest, where there is no progress.
const SECOND_SHARE: f64 = 0.3;
/// What a guess is worth that can show only one number, and so tells nothing.
const NO_NEWS: f64 = 0.1;

#[derive(Default)]
pub(crate) struct Lookahead {
    /// The analyst for the positions that a guess may lead to.
    trial: Analyst,
    endgame: Endgame,
}

impl Lookahead {
    /// The next cell of a position whose odds the analyst has.
    pub(crate) fn choose(
        &mut self,
        backend: Backend,
        now: &Analyst,
        total: u64,
        stop: &AtomicBool,
    ) -> Result<Option<Cell>, Exhausted> {
        if now.has_safe_cell() || now.least_odds() == 1.0 {
            return Ok(now.safest());
        }
        // This budget takes no effort into account, so that effort never changes a move.
        let mut budget = Budget::new(1, stop);
        budget.grant(1 << 22);
        match dispatch!(backend, _ => self.guess(now, total, &mut budget)) {
            Ok(Some(place)) => Ok(Some(now.view.geometry.cell(place))),
            Err(Exhausted::Stopped) => Err(Exhausted::Stopped),
            _ => Ok(now.safest()),
        }
    }

    #[inline(always)]
    fn guess(
        &mut self,
        now: &Analyst,
        total: u64,
        budget: &mut Budget<'_>,
    ) -> Result<Option<Place>, Exhausted> {
        self.trial.sweep.set_up(now.view.geometry);
        self.trial.sweep.widest = Some(NARROW);
        self.trial.view.copy_from(&now.view);
        self.trial.weigh(total, Goal::Odds, true, budget)?;
        let layouts = self.trial.odds.layouts;
        if layouts.over(Wide::ONE) < ENDGAME_LAYOUTS + 0.5
            && now.view.unknown.count() <= endgame::MOST_CELLS
            && let mines = total - now.view.mines.count()
            && let Some(cell) = self.endgame.best_cell(&self.trial, mines, ENDGAME_STEPS)
        {
            return Ok(Some(cell));
        }
        if let Some(cell) = free_guess(now) {
            return Ok(Some(cell));
        }
        let mut best = (0.0, None);
        for candidate in candidates(now) {
            let score = self.score(now, (total, layouts), candidate, best.0, budget)?;
            best = if score > best.0 + TIE { (score, Some(candidate.0)) } else { best };
        }
        Ok(best.1)
    }

    /// The mean worth of the positions that a guess leads to, where a mine is worth 0. It may stop
    /// short once it can't beat the `best` so far.
    #[inline(always)]
    fn score(
        &mut self,
        now: &Analyst,
        (total, layouts): (u64, Wide),
        (cell, safety): (Place, f64),
        best: f64,
        budget: &mut Budget<'_>,
    ) -> Result<f64, Exhausted> {
        const MOST_WORTH: f64 = PROGRESS + MORE_PROGRESS * MOST_COUNTED as f64;
        let view = &now.view;
        let least = view.mines.around(view.geometry, cell).count_ones();
        let (mut score, mut unseen) = (0.0, safety);
        for number in least..least + view.unknown.around(view.geometry, cell).count_ones() {
            if unseen < TIE || score + unseen * MOST_WORTH <= best {
                break;
            }
            budget.spend(view.unknown.0.len())?;
            self.trial.view.copy_from(view);
            self.trial.view.show(cell, number);
            if !self.trial.weigh(total, Goal::Odds, true, budget)? {
                continue;
            }
            let chance = self.trial.odds.layouts.over(layouts);
            if chance > safety - TIE {
                return Ok(safety * NO_NEWS);
            }
            self.trial.decide_certain();
            (score, unseen) = (score + chance * worth(&self.trial), unseen - chance);
        }
        Ok(score)
    }
}

/// About the chance to survive the next move, with a bonus if that needs no guess.
#[inline(always)]
fn worth(position: &Analyst) -> f64 {
    let ((safe, _), odds) = (position.certain(), &position.odds);
    if safe > 0 || position.view.unknown.count() == 0 {
        return PROGRESS + MORE_PROGRESS * safe.saturating_sub(1).min(MOST_COUNTED) as f64;
    }
    let interior = std::iter::repeat_n(odds.interior, odds.interior_cells.min(2) as usize);
    let (mut least, mut second) = (1f64, 1f64);
    for odds in odds.frontier.iter().map(|&(_, odds)| odds).chain(interior) {
        (least, second) = (least.min(odds), second.min(least.max(odds)));
    }
    1.0 - least * (1.0 - SECOND_SHARE) - second * SECOND_SHARE
}

/// The cells that are nearly the safest, each with its chance to be safe. The safer come first, and
/// then those with fewer unknown neighbours.
#[inline(always)]
fn candidates(now: &Analyst) -> Vec<(Place, f64)> {
    let (view, geometry) = (&now.view, now.view.geometry);
    let least = NEARLY_SAFEST * (1.0 - now.least_odds()) - TIE;
    let order = |cell: Place| (view.unknown.around(geometry, cell).count_ones(), cell);
    let mut interior = Vec::new();
    for word in geometry.words().filter(|_| 1.0 - now.odds.interior >= least) {
        interior.extend(set_bits(view.interior(word).into()).map(|bit| order(32 * word + bit)));
    }
    interior.sort_unstable();
    let interior =
        interior.into_iter().take(MOST_FROM_INTERIOR).map(|(_, cell)| (cell, now.odds.interior));
    let all =
        now.odds.frontier.iter().copied().chain(interior).map(|(cell, odds)| (cell, 1.0 - odds));
    let mut found = Vec::from_iter(all.filter(|&(_, safety)| safety >= least));
    found.sort_by_cached_key(|&(cell, safety)| (-(safety / TIE).round() as i64, order(cell)));
    found.truncate(MOST_CANDIDATES);
    found
}

/// The cells that touch only one of two neighbours, `first` and `first + step`. Some may lie outside
/// the board, where no plane has them.
#[inline(always)]
fn witnesses(first: Place, step: usize, across: usize) -> impl Iterator<Item = Place> {
    [first - step, first + 2 * step]
        .into_iter()
        .flat_map(move |middle| [middle - across, middle, middle + across])
}

/// A cell of a pair that no number can ever tell apart, and that holds at most one mine. Either both
/// are safe or the pair will need a guess anyway, so making it now costs nothing.
#[inline(always)]
fn free_guess(now: &Analyst) -> Option<Place> {
    let (view, geometry) = (&now.view, now.view.geometry);
    let is_blind =
        |place: Place| !view.shown.has(place) && (!view.closed.has(place) || view.mines.has(place));
    let has_one_left = |first: Place, second: Place| {
        let mut shared = geometry
            .neighbours(first, view.numbers_around(first))
            .filter(|&number| geometry.touch(number, second));
        shared.any(|number| view.need(number, 0) == 1)
    };
    let is_free = |first: Place, step: usize, across: usize| {
        view.unknown.has(first + step)
            && witnesses(first, step, across).all(is_blind)
            && has_one_left(first, first + step)
    };
    let frontier = now.odds.frontier.iter().map(|&(cell, _)| cell);
    frontier
        .filter(|&cell| is_free(cell, 1, geometry.pitch) || is_free(cell, geometry.pitch, 1))
        .min()
}
