//! Perfect play, once so few layouts fit that they can be listed.
//!
//! Opening a cell splits the layouts by the number that it shows, and loses those with a mine there.
//! So the most layouts of a set that can be won is, over the cells, the best sum over their parts.

use std::{collections::HashMap, ops::Range};

use super::Analyst;
use crate::{bits::set_bits, kernel::frontier::plane::Place};

/// A set of cells is one word.
pub(super) const MOST_CELLS: u64 = 64;
/// The value that stands for a mine among the numbers that a cell can show.
const MINE: usize = 9;

#[derive(Default)]
pub(super) struct Endgame {
    /// The unknown cells, by rows.
    cells: Vec<Place>,
    layouts: Vec<u64>,
    /// For each cell, what it shows in each layout, less the mines that are decided.
    shows: Vec<u8>,
    /// The sets that are being searched, as the layouts' numbers.
    sets: Vec<u16>,
    /// The results for the sets that have been searched, by a hash of the set.
    known: HashMap<u64, u32>,
    steps: usize,
}

fn scramble(layout: u16) -> u64 {
    let bits = (u64::from(layout) + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (bits ^ bits >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9)
}

impl Endgame {
    /// The cell that wins the most layouts, unless that takes too many steps or no cell tells
    /// anything. The analyst has just swept its position, in which no cell is certain.
    pub(super) fn best_cell(
        &mut self,
        analyst: &Analyst,
        mines: u64,
        steps: usize,
    ) -> Option<Place> {
        let view = &analyst.view;
        self.steps = steps;
        self.cells.clear();
        self.cells.extend(view.unknown.places());
        let bit = |place: Place| self.cells.binary_search(&place).map_or(0, |n| 1 << n);
        let swept = Vec::from_iter(analyst.sweep.layers.iter().map(|layer| bit(layer.cell)));
        let all = u64::MAX >> (64 - self.cells.len());
        let interior = all - swept.iter().sum::<u64>();
        let order = Vec::from_iter(swept.into_iter().chain(set_bits(interior).map(|n| 1 << n)));
        let around = |&cell: &Place| {
            view.geometry.neighbours(cell, view.unknown.around(view.geometry, cell)).map(bit).sum()
        };
        let neighbours: Vec<u64> = self.cells.iter().map(around).collect();

        self.layouts.clear();
        self.list(analyst, &order, (0, 1), 0, mines)?;
        self.shows.clear();
        for (cell, around) in neighbours.into_iter().enumerate() {
            let shown = |layout: &u64| {
                if layout >> cell & 1 == 1 {
                    MINE as u8
                } else {
                    (layout & around).count_ones() as u8
                }
            };
            self.shows.extend(self.layouts.iter().map(shown));
        }
        self.known.clear();
        self.sets.clear();
        self.sets.extend(0..self.layouts.len() as u16);
        self.search(0..self.sets.len(), all)?.1.map(|cell| self.cells[cell])
    }

    /// Lists the layouts that go on from a node of some layer of the sweep, with `mines` more.
    fn list(
        &mut self,
        analyst: &Analyst,
        order: &[u64],
        (layer, mut node): (usize, usize),
        layout: u64,
        mines: u64,
    ) -> Option<()> {
        self.steps = self.steps.checked_sub(4)?;
        if mines > (order.len() - layer) as u64 {
            return Some(());
        }
        let Some(&cell) = order.get(layer) else {
            self.layouts.push(layout);
            return Some(());
        };
        let nexts = analyst.sweep.layers.get(layer).map_or([1; 2], |layer| {
            // After the last node of one group comes the first of the next.
            node = node.max(layer.nodes.start);
            analyst.sweep.nodes[node]
        });
        for (value, next) in (0..=mines).zip(nexts).filter(|(_, next)| *next != 0) {
            self.list(
                analyst,
                order,
                (layer + 1, next as usize),
                layout | (value * cell),
                mines - value,
            )?;
        }
        Some(())
    }

    fn wins(&mut self, set: Range<usize>, cells: u64) -> Option<u32> {
        if set.len() == 1 {
            return Some(1);
        }
        let key = self.sets[set.clone()].iter().fold(0, |key, &layout| key ^ scramble(layout));
        if let Some(&wins) = self.known.get(&key) {
            return Some(wins);
        }
        let (wins, _) = self.search(set, cells)?;
        self.known.insert(key, wins);
        Some(wins)
    }

    /// The most layouts of a set that can be won, and the cell to open for that. Only `cells` may
    /// still show different numbers.
    fn search(&mut self, set: Range<usize>, mut cells: u64) -> Option<(u32, Option<usize>)> {
        let (mut choices, mut count) = ([(0, 0); MOST_CELLS as usize], 0);
        self.steps = self.steps.checked_sub((set.len() + 8) * cells.count_ones() as usize)?;
        for cell in set_bits(cells) {
            let shows = &self.shows[cell * self.layouts.len()..];
            let (mut values, mut mines) = (0u32, 0);
            for &layout in &self.sets[set.clone()] {
                let shown = shows[usize::from(layout)];
                (values, mines) = (values | 1 << shown, mines + u32::from(shown == MINE as u8));
            }
            // A cell that can show only one number tells nothing, here or in any part of the set.
            if (values & !(1 << MINE)).count_ones() < 2 {
                cells &= !(1 << cell);
            } else if mines == 0 {
                return Some((self.open(set, cell, cells, 0)?, Some(cell)));
            } else {
                (choices[count], count) = ((mines, cell), count + 1);
            }
        }
        choices[..count].sort_unstable();
        let mut best = (1, None);
        for &(mines, cell) in &choices[..count] {
            if set.len() as u32 - mines <= best.0 {
                break;
            }
            let wins = self.open(set.clone(), cell, cells, best.0)?;
            best = if wins > best.0 { (wins, Some(cell)) } else { best };
        }
        Some(best)
    }

    /// The layouts that are won by opening a cell, if they are more than `to_beat`.
    fn open(&mut self, set: Range<usize>, cell: usize, cells: u64, to_beat: u32) -> Option<u32> {
        self.steps = self.steps.checked_sub(2 * set.len())?;
        let (shows, first) = (&self.shows[cell * self.layouts.len()..], self.sets.len());
        let mut ends = [0; MINE + 1];
        self.sets[set.clone()]
            .iter()
            .for_each(|&layout| ends[usize::from(shows[usize::from(layout)])] += 1);
        let mut most = (set.len() - ends[MINE]) as u32;
        let mut end = first;
        let starts = ends.map(|len| {
            end += len;
            end - len
        });
        ends = starts;
        self.sets.resize(end, 0);
        for at in set {
            let layout = self.sets[at];
            let end = &mut ends[usize::from(shows[usize::from(layout)])];
            (self.sets[*end], *end) = (layout, *end + 1);
        }
        for part in (0..MINE).map(|number| starts[number]..ends[number]) {
            if most > to_beat && !part.is_empty() {
                most -= part.len() as u32 - self.wins(part, cells & !(1 << cell))?;
            }
        }
        self.sets.truncate(first);
        Some(most)
    }
}
