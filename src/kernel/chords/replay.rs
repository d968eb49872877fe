//! Turns the cells that a method chords into the moves of a whole game.

use super::layout::{CellLayout, Kind};
use crate::{
    bitmap::{Cell, Grid},
    kernel::minefield::Action,
};

/// One move of a game.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Move {
    /// The action.
    pub action: Action,
    /// The cell's row, from 0.
    pub row: usize,
    /// The cell's column, from 0.
    pub col: usize,
}

struct Replay {
    layout: CellLayout,
    /// Whether a safe cell is open, or a mine flagged.
    is_done: Vec<bool>,
    /// The cells that have been opened, until they are looked at.
    opened: Vec<usize>,
    moves: Vec<Move>,
}

/// Chords the cells, and clicks what is left. Unless they are `in_order`, one that is open already
/// goes first, so that each connected group of them costs one click.
pub(crate) fn moves(board: Grid<'_>, chords: &[Cell], in_order: bool) -> Vec<Move> {
    let mut layout = CellLayout::default();
    layout.set_up(board);
    let chords = Vec::from_iter(chords.iter().map(|&cell| layout.place(cell)));
    let len = layout.kinds.len();
    let mut game =
        Replay { layout, is_done: vec![false; len], opened: Vec::new(), moves: Vec::new() };
    let mut is_due = vec![false; len];
    chords.iter().for_each(|&place| is_due[place] = true);
    for first in chords {
        game.opened.push(first);
        while let Some(place) = game.opened.pop() {
            if (!in_order || place == first) && std::mem::take(&mut is_due[place]) {
                game.chord(place);
            }
        }
    }
    for kind in [Kind::Zero, Kind::Lone] {
        for cell in board.shape.positions() {
            let place = game.layout.place(cell);
            if game.layout.kinds[place] == kind {
                game.click(place);
            }
        }
    }
    game.moves
}

impl Replay {
    fn record(&mut self, action: Action, place: usize) {
        let (row, col) = self.layout.cell(place);
        self.moves.push(Move { action, row, col });
    }

    fn click(&mut self, place: usize) {
        if !self.is_done[place] {
            self.record(Action::Click, place);
            self.open(vec![place]);
        }
    }

    fn chord(&mut self, place: usize) {
        self.click(place);
        for near in self.layout.block(place) {
            if self.layout.kinds[near] == Kind::Mine
                && !std::mem::replace(&mut self.is_done[near], true)
            {
                self.record(Action::Flag, near);
            }
        }
        self.record(Action::Chord, place);
        self.open(self.layout.block(place).into());
    }

    fn open(&mut self, mut places: Vec<usize>) {
        while let Some(place) = places.pop() {
            if !std::mem::replace(&mut self.is_done[place], true) {
                self.opened.push(place);
                places.extend(
                    self.layout
                        .block(place)
                        .into_iter()
                        .filter(|_| self.layout.kinds[place] == Kind::Zero),
                );
            }
        }
    }
}
