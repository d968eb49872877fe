//! Certain cells by search, for groups that are too wide to sweep, as printed puzzles have.
//!
//! A cell is certain if no layout gives it the other value. So this finds one layout, and then for
//! each cell that has only been seen one way it looks for a layout with the other.
//!
//! The search is that of a SAT solver. It tries values and follows what they force. At a
//! contradiction it learns a *clause*, a few values of which at least one must hold, and jumps back.
//! Numbers stay counts rather than becoming clauses, and so the total of mines is one more of them.
//!
//! A plain solver gives every cell a value in every search, so testing all the cells takes quadratic
//! time. Here each cell keeps its last value as a *draft*, and the search only chooses among the cells
//! of counts that the drafts don't meet. A test then repairs the last layout around one cell, and
//! leaves the rest of the board alone.

use std::{
    collections::{BinaryHeap, HashMap, HashSet},
    ops::Range,
};

use super::{Goal, view::View};
use crate::kernel::{
    budget::{Budget, Exhausted},
    frontier::{plane::Place, sweep::Knowledge},
};

/// Stands for any one cell that no number touches. No real cell has this place.
pub(super) const INTERIOR: Place = 0;
/// The values that clauses may hold, for each unit of effort.
const MOST_LEARNED: u64 = 1 << 23;

/// A cell with a value: twice the cell's number, and one more for a mine.
type Literal = usize;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Cause {
    Choice,
    Count(usize),
    Clause(usize),
}

struct Variable {
    place: Place,
    counts: Vec<usize>,
    value: Option<bool>,
    /// The cell's value if it has one, and otherwise the last value that it had (phase saving).
    draft: bool,
    /// While the cell has a value: its cause, its decision level, and its place in the trail.
    cause: Cause,
    level: usize,
    turn: usize,
    /// When the cell was last in a conflict, which orders the decisions, and the stamp that it is queued under.
    stamp: u64,
    queued: Option<u64>,
    is_marked: bool,
}

/// Some cells, of which only so many more may be safe, and only so many more mines.
struct Count {
    cells: Vec<usize>,
    room: [i64; 2],
    /// The same two limits as they would be if every cell took its draft value.
    draft_room: [i64; 2],
}

impl Count {
    fn is_met_by_drafts(&self) -> bool {
        self.draft_room[0].min(self.draft_room[1]) >= 0
    }
}

#[derive(Default)]
pub(super) struct Search {
    numbers: Vec<Place>,
    variables: Vec<Variable>,
    counts: Vec<Count>,
    clauses: Vec<Range<usize>>,
    /// The clauses, end to end. A clause is only visited when one of its two watched literals becomes false.
    literals: Vec<Literal>,
    watchers: Vec<Vec<usize>>,
    /// The values in the order in which they were given, and how many have been followed up.
    trail: Vec<Literal>,
    followed: usize,
    /// Where each choice is in the trail.
    choices: Vec<usize>,
    /// A priority queue by stamp. It holds at least the undecided cells of each count that the drafts violate.
    queue: BinaryHeap<(u64, usize)>,
    /// The cells whose drafts have been flipped since the last layout, once for each flip.
    flipped: Vec<usize>,
    clock: u64,
    work: usize,
}

impl Search {
    /// Takes the groups of some numbers, and returns all the numbers of those.
    pub(super) fn load(&mut self, view: &View, seeds: &[Place]) -> &[Place] {
        *self = Search::default();
        let (mut is_listed, mut variable_at) = (HashSet::new(), HashMap::new());
        for &seed in seeds {
            self.numbers.extend(is_listed.insert(seed).then_some(seed));
            while let Some(&number) = self.numbers.get(self.counts.len()) {
                let unknown = view.unknown.around(view.geometry, number);
                let mut variable = |cell: Place| {
                    let linked = view.geometry.neighbours(cell, view.numbers_around(cell));
                    self.numbers.extend(linked.filter(|&number| is_listed.insert(number)));
                    *variable_at.entry(cell).or_insert_with(|| self.add_variable(cell))
                };
                let cells = view.geometry.neighbours(number, unknown).map(&mut variable).collect();
                let need = view.need(number, unknown).into();
                self.add_count(cells, need, need);
            }
        }
        &self.numbers
    }

    pub(super) fn cells(&self) -> usize {
        self.variables.len()
    }

    /// Allows only layouts with so many mines, of which `interior` more cells can take some.
    pub(super) fn require_total(&mut self, mines: u64, interior: u64) {
        if interior > 0 {
            self.add_variable(INTERIOR);
        }
        let least = mines.saturating_sub(interior.saturating_sub(1));
        self.add_count((0..self.cells()).collect(), least as i64, mines as i64);
    }

    fn add_variable(&mut self, place: Place) -> usize {
        self.clock += 1;
        self.queue.push((self.clock, self.variables.len()));
        self.watchers.extend([Vec::new(), Vec::new()]);
        self.variables.push(Variable {
            place,
            counts: Vec::new(),
            value: None,
            draft: false,
            cause: Cause::Choice,
            level: 0,
            turn: 0,
            stamp: self.clock,
            queued: Some(self.clock),
            is_marked: false,
        });
        self.variables.len() - 1
    }

    fn add_count(&mut self, cells: Vec<usize>, least: i64, most: i64) {
        cells.iter().for_each(|&cell| self.variables[cell].counts.push(self.counts.len()));
        // Every draft is still safe.
        let (room, draft_room) = ([cells.len() as i64 - least, most], [-least, most]);
        self.counts.push(Count { room, draft_room, cells });
    }

    /// Returns how many layouts fit, up to 2. Unless that is all the `goal` asks, it calls `found`
    /// with each certain cell, and whether it is a mine.
    pub(super) fn find_certain(
        &mut self,
        goal: Goal,
        mut found: impl FnMut(Place, bool),
        budget: &mut Budget<'_>,
    ) -> Result<u8, Exhausted> {
        // Only the total can be out of reach before any cell has a value.
        if self.counts.iter().any(|count| count.room[0].min(count.room[1]) < 0)
            || !self.solve(None, budget)?
        {
            return Ok(0);
        }
        // Each cell's value in the first layout, until some layout has the other.
        let mut only: Vec<_> = self.variables.iter().map(|variable| Some(variable.draft)).collect();
        for cell in 0..only.len() {
            let Some(value) = only[cell] else { continue };
            self.flipped.clear();
            if !self.solve(Some(2 * cell + usize::from(!value)), budget)? {
                self.restore_layout();
                continue;
            }
            if goal == Goal::Solutions {
                return Ok(2);
            }
            for &cell in &self.flipped {
                only[cell].take_if(|value| *value != self.variables[cell].draft);
            }
        }
        for (variable, value) in self.variables.iter().zip(&only) {
            value.iter().for_each(|&is_mine| found(variable.place, is_mine));
        }
        Ok(1 + u8::from(only.contains(&None)))
    }

    /// Makes the drafts the last layout again, after a search that found none.
    fn restore_layout(&mut self) {
        self.go_back_to(0);
        for cell in std::mem::take(&mut self.flipped) {
            self.flip_draft(cell);
        }
    }

    /// Tells whether some layout has the `wanted` value, and leaves it in the drafts.
    fn solve(
        &mut self,
        wanted: Option<Literal>,
        budget: &mut Budget<'_>,
    ) -> Result<bool, Exhausted> {
        self.go_back_to(0);
        let (mut conflicts, mut restarts) = (0, 1u64);
        loop {
            budget.spend(std::mem::take(&mut self.work))?;
            if let Some(conflict) = self.follow() {
                if self.choices.is_empty() {
                    return Ok(false);
                }
                self.learn(conflict);
                budget.hold(self.literals.len().max(self.flipped.len() / 4), MOST_LEARNED)?;
                conflicts += 1;
                // Restarts are mostly frequent, so that a bad early decision is soon dropped.
                if conflicts >= 64 << restarts.trailing_zeros() {
                    (conflicts, restarts) = (0, restarts + 1);
                    self.go_back_to(0);
                }
                continue;
            }
            let choice = match wanted.map(|wanted| (wanted, self.truth(wanted))) {
                Some((_, Some(false))) => return Ok(false),
                Some((wanted, None)) => wanted,
                _ => match self.next_choice() {
                    Some(choice) => choice,
                    None => return Ok(true),
                },
            };
            self.choices.push(self.trail.len());
            self.assign(choice, Cause::Choice);
        }
    }

    fn truth(&self, literal: Literal) -> Option<bool> {
        self.variables[literal / 2].value.map(|value| value == (literal % 2 == 1))
    }

    fn next_choice(&mut self) -> Option<Literal> {
        loop {
            let (stamp, cell) = self.queue.pop()?;
            let variable = &mut self.variables[cell];
            variable.queued = variable.queued.filter(|&queued| queued != stamp);
            self.work += 2;
            if self.needs_choice(cell) {
                return Some(2 * cell + usize::from(self.variables[cell].draft));
            }
        }
    }

    fn needs_choice(&self, cell: usize) -> bool {
        let Variable { value, counts, .. } = &self.variables[cell];
        value.is_none() && counts.iter().any(|&count| !self.counts[count].is_met_by_drafts())
    }

    fn enqueue(&mut self, cell: usize) {
        let variable = &mut self.variables[cell];
        if variable.value.is_none()
            && variable.queued.replace(variable.stamp) != Some(variable.stamp)
        {
            self.queue.push((variable.stamp, cell));
        }
    }

    fn flip_draft(&mut self, cell: usize) {
        self.variables[cell].draft ^= true;
        self.flipped.push(cell);
        let value = usize::from(self.variables[cell].draft);
        for n in 0..self.variables[cell].counts.len() {
            let count = self.variables[cell].counts[n];
            let Count { draft_room, cells, .. } = &mut self.counts[count];
            draft_room[value] -= 1;
            draft_room[1 - value] += 1;
            if draft_room[value] == -1 {
                self.work += cells.len() / 2;
                (0..cells.len()).for_each(|n| self.enqueue(self.counts[count].cells[n]));
            }
        }
    }

    fn assign(&mut self, literal: Literal, cause: Cause) {
        let variable = &mut self.variables[literal / 2];
        variable.value = Some(literal % 2 == 1);
        (variable.cause, variable.level, variable.turn) =
            (cause, self.choices.len(), self.trail.len());
        variable.counts.iter().for_each(|&count| self.counts[count].room[literal % 2] -= 1);
        if variable.value != Some(variable.draft) {
            self.flip_draft(literal / 2);
        }
        self.trail.push(literal);
        self.work += 2;
    }

    fn go_back_to(&mut self, level: usize) {
        let Some(&start) = self.choices.get(level) else { return };
        for turn in start..self.trail.len() {
            let literal = self.trail[turn];
            let variable = &mut self.variables[literal / 2];
            variable.value = None;
            variable.counts.iter().for_each(|&count| self.counts[count].room[literal % 2] += 1);
            if self.needs_choice(literal / 2) {
                self.enqueue(literal / 2);
            }
        }
        self.trail.truncate(start);
        self.choices.truncate(level);
        self.followed = start;
    }

    /// Propagates every forced value. Returns the values in conflict, if it meets a conflict.
    fn follow(&mut self) -> Option<Vec<Literal>> {
        while let Some(&literal) = self.trail.get(self.followed) {
            self.followed += 1;
            for n in 0..self.variables[literal / 2].counts.len() {
                let count = self.variables[literal / 2].counts[n];
                match self.counts[count].room[literal % 2] {
                    ..0 => return Some(self.having(count, literal % 2, usize::MAX)),
                    0 => self.fill(count, 1 - literal % 2),
                    _ => {}
                }
            }
            if let Some(clause) = self.visit_watchers(literal ^ 1) {
                return Some(
                    self.literals[self.clauses[clause].clone()]
                        .iter()
                        .map(|literal| literal ^ 1)
                        .collect(),
                );
            }
        }
        None
    }

    /// Gives a value to the cells of a count that have none.
    fn fill(&mut self, count: usize, value: usize) {
        self.work += self.counts[count].cells.len() / 8;
        for n in 0..self.counts[count].cells.len() {
            let cell = self.counts[count].cells[n];
            if self.variables[cell].value.is_none() {
                self.assign(2 * cell + value, Cause::Count(count));
            }
        }
    }

    /// The cells of a count that got a value before some turn.
    fn having(&self, count: usize, value: usize, before: usize) -> Vec<Literal> {
        let literals = self.counts[count].cells.iter().map(|cell| 2 * cell + value);
        literals
            .filter(|&literal| {
                self.truth(literal) == Some(true) && self.variables[literal / 2].turn < before
            })
            .collect()
    }

    /// Visits the clauses that watch a literal which has become false. Returns a clause that is all false, if
    /// any.
    fn visit_watchers(&mut self, lost: Literal) -> Option<usize> {
        let (mut watchers, mut conflict) = (std::mem::take(&mut self.watchers[lost]), None);
        watchers.retain(|&clause| {
            let Range { start, end } = self.clauses[clause];
            if self.literals[start] == lost {
                self.literals.swap(start, start + 1);
            }
            self.work += 1;
            let other = self.literals[start];
            if conflict.is_some() || self.truth(other) == Some(true) {
                return true;
            }
            let open = (start + 2..end).find(|&at| self.truth(self.literals[at]) != Some(false));
            self.work += (open.unwrap_or(end) - start) / 8;
            match (open, self.truth(other)) {
                (Some(at), _) => {
                    self.literals.swap(start + 1, at);
                    self.watchers[self.literals[start + 1]].push(clause);
                }
                (None, None) => self.assign(other, Cause::Clause(clause)),
                (None, _) => conflict = Some(clause),
            }
            open.is_none()
        });
        self.watchers[lost] = watchers;
        conflict
    }

    /// The literals that forced a literal.
    fn causes(&self, literal: Literal) -> Vec<Literal> {
        let variable = &self.variables[literal / 2];
        match variable.cause {
            Cause::Choice => Vec::new(),
            Cause::Count(count) => self.having(count, 1 - literal % 2, variable.turn),
            Cause::Clause(clause) => {
                let others = self.literals[self.clauses[clause].clone()]
                    .iter()
                    .filter(|&&other| other != literal);
                others.map(|other| other ^ 1).collect()
            }
        }
    }

    /// Traces a conflict back to one literal since the last decision (the first UIP), and learns a clause
    /// against it.
    fn learn(&mut self, mut causes: Vec<Literal>) {
        let (mut clause, mut marked, mut recent) = (vec![0], Vec::new(), 0);
        for turn in (0..self.trail.len()).rev() {
            self.work += causes.len();
            for literal in causes.drain(..) {
                let variable = &mut self.variables[literal / 2];
                if variable.level > 0 && !std::mem::replace(&mut variable.is_marked, true) {
                    marked.push((variable.stamp, literal / 2));
                    if variable.level == self.choices.len() {
                        recent += 1
                    } else {
                        clause.push(literal ^ 1)
                    }
                }
            }
            if self.variables[self.trail[turn] / 2].is_marked {
                (clause[0], recent) = (self.trail[turn] ^ 1, recent - 1);
                if recent == 0 {
                    break;
                }
                causes = self.causes(self.trail[turn]);
            }
        }
        marked.sort_unstable();
        for (_, cell) in marked {
            self.clock += 1;
            (self.variables[cell].stamp, self.variables[cell].is_marked) = (self.clock, false);
        }
        clause[1..].sort_by_key(|literal| std::cmp::Reverse(self.variables[literal / 2].level));
        self.go_back_to(clause.get(1).map_or(0, |second| self.variables[second / 2].level));
        if let [first, second, ..] = clause[..] {
            self.watchers[first].push(self.clauses.len());
            self.watchers[second].push(self.clauses.len());
        }
        self.assign(clause[0], Cause::Clause(self.clauses.len()));
        self.clauses.push(self.literals.len()..self.literals.len() + clause.len());
        self.literals.extend(clause);
    }
}
