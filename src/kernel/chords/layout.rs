//! A board a cell at a time, inside a wall, with its openings numbered.

use crate::{
    bitmap::{Cell, Grid, Shape},
    bits::set_bits,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Wall,
    Mine,
    Zero,
    Border,
    Lone,
}

/// Cells lie along the board's shorter side, line after line, inside a wall two cells thick.
#[derive(Debug, Default)]
pub(super) struct CellLayout {
    is_by_rows: bool,
    /// The distance from a cell to the same place in the next line.
    pub line: usize,
    pub kinds: Vec<Kind>,
    /// For each cell, the mines and the lone cells in its [`block`](CellLayout::block), as nine bits.
    pub mines_near: Vec<u16>,
    pub lone_near: Vec<u16>,
    /// For each number, the openings next to it.
    pub touched: Vec<Openings>,
    pub openings: u32,
    zeros_near: Vec<u16>,
    /// For each zero, a label. For each label, an earlier one of the same opening, or itself.
    labels: Vec<u32>,
    roots: Vec<u32>,
}

/// Up to two openings, numbered from 1. Of any three zeros around a number, two are connected.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Openings([u32; 2]);

impl Openings {
    #[inline(always)]
    pub(super) fn iter(self) -> impl Iterator<Item = usize> {
        self.0.into_iter().filter(|&number| number != 0).map(|number| number as usize)
    }

    #[inline(always)]
    pub(super) fn len(self) -> usize {
        usize::from(self.0[0] != 0) + usize::from(self.0[1] != 0)
    }

    #[inline(always)]
    pub(super) fn has(self, number: u32) -> bool {
        (number != 0) & ((self.0[0] == number) | (self.0[1] == number))
    }

    #[inline(always)]
    pub(super) fn has_any(self, others: Openings) -> bool {
        self.has(others.0[0]) | self.has(others.0[1])
    }

    #[inline(always)]
    pub(super) fn has_all(self, others: Openings) -> bool {
        others.0.iter().all(|&number| number == 0 || self.has(number))
    }

    #[inline(always)]
    fn add(&mut self, number: u32) {
        self.0[usize::from(self.0[0] != 0 && self.0[0] != number)] = number;
    }
}

impl CellLayout {
    #[inline(always)]
    pub(super) fn set_up(&mut self, board: Grid<'_>) {
        let Shape { rows, cols } = board.shape;
        (self.is_by_rows, self.line) = (cols < rows, rows.min(cols) + 2);
        self.kinds.clear();
        self.kinds.resize((rows.max(cols) + 4) * self.line + 4, Kind::Wall);
        for line in self.kinds[2 * self.line + 2..].chunks_mut(self.line).take(rows.max(cols)) {
            line[..rows.min(cols)].fill(Kind::Zero);
        }
        for mine in board.ones() {
            let place = self.place(mine);
            self.kinds[place] = Kind::Mine;
        }
        find_near(&self.kinds, self.line, Kind::Mine, &mut self.mines_near);
        change(&mut self.kinds, &self.mines_near, Kind::Zero, Kind::Lone);
        find_near(&self.kinds, self.line, Kind::Zero, &mut self.zeros_near);
        change(&mut self.kinds, &self.zeros_near, Kind::Lone, Kind::Border);
        find_near(&self.kinds, self.line, Kind::Lone, &mut self.lone_near);
        self.number_openings();
    }

    /// Labels the zeros in order, each from its earlier neighbours, and merges the labels that meet.
    #[inline(always)]
    fn number_openings(&mut self) {
        const CORNER_BEFORE: u16 = 0o001;
        const ABOVE: u16 = 0o002;
        const CORNER_AFTER: u16 = 0o004;
        const BEFORE: u16 = 0o010;
        let CellLayout { line, kinds, zeros_near, labels, roots, touched, openings, .. } = self;
        labels.resize(kinds.len(), 0);
        roots.clear();
        for place in (0..kinds.len()).filter(|&place| kinds[place] == Kind::Zero) {
            let near = zeros_near[place] & (CORNER_BEFORE | ABOVE | CORNER_AFTER | BEFORE);
            labels[place] = match near.checked_ilog2() {
                Some(n) => labels[in_block(*line, place, n as usize)],
                None => {
                    roots.push(roots.len() as u32);
                    roots.len() as u32 - 1
                }
            };
            // Only these earlier neighbours don't touch each other.
            if near & (ABOVE | CORNER_AFTER) == CORNER_AFTER && near != CORNER_AFTER {
                let other = in_block(*line, place, if near & BEFORE != 0 { 3 } else { 0 });
                let [a, b] = [place - *line + 1, other].map(|zero| root(roots, labels[zero]));
                roots[a.max(b) as usize] = a.min(b);
            }
        }
        // A label's root comes before it, and so has its opening's number by then.
        *openings = 0;
        for label in 0..roots.len() {
            let is_root = roots[label] as usize == label;
            *openings += u32::from(is_root);
            roots[label] = if is_root { *openings } else { roots[roots[label] as usize] };
        }
        touched.clear();
        touched.resize(kinds.len(), Openings::default());
        for place in (0..kinds.len()).filter(|&place| kinds[place] == Kind::Border) {
            for n in set_bits(zeros_near[place].into()) {
                touched[place].add(roots[labels[in_block(*line, place, n)] as usize]);
            }
        }
    }

    pub(super) fn place(&self, (row, col): Cell) -> usize {
        let (line, along) = if self.is_by_rows { (row, col) } else { (col, row) };
        (line + 2) * self.line + along + 2
    }

    pub(super) fn cell(&self, place: usize) -> Cell {
        let line = (place - 2) / self.line - 2;
        let along = (place - 2) % self.line;
        if self.is_by_rows { (line, along) } else { (along, line) }
    }

    /// A cell of the board and its neighbours, in order.
    #[inline(always)]
    pub(super) fn block(&self, centre: usize) -> [usize; 9] {
        std::array::from_fn(|n| self.in_block(centre, n))
    }

    /// One of those nine.
    #[inline(always)]
    pub(super) fn in_block(&self, centre: usize, n: usize) -> usize {
        in_block(self.line, centre, n)
    }

    pub(super) fn is_number(&self, place: usize) -> bool {
        matches!(self.kinds[place], Kind::Border | Kind::Lone)
    }
}

#[inline(always)]
fn in_block(line: usize, centre: usize, n: usize) -> usize {
    centre + n / 3 * line + n % 3 - (line + 1)
}

fn root(roots: &mut [u32], mut label: u32) -> u32 {
    while roots[label as usize] != label {
        // Each label skips its parent from now on, which keeps the paths short.
        roots[label as usize] = roots[roots[label as usize] as usize];
        label = roots[label as usize];
    }
    label
}

/// For each cell, the cells of a kind in its block.
#[inline(always)]
fn find_near(kinds: &[Kind], line: usize, kind: Kind, near: &mut Vec<u16>) {
    near.clear();
    near.resize(kinds.len(), 0);
    for n in 0..9 {
        for (near, &other) in near[line + 1..].iter_mut().zip(&kinds[n / 3 * line + n % 3..]) {
            *near |= u16::from(other == kind) << n;
        }
    }
}

/// Changes the cells of one kind that have anything `near` them to another.
#[inline(always)]
fn change(kinds: &mut [Kind], near: &[u16], from: Kind, to: Kind) {
    for (kind, &near) in kinds.iter_mut().zip(near) {
        *kind = if (*kind == from) & (near != 0) { to } else { *kind };
    }
}
