//! Every layout that fits one group of linked numbers, as a graph.
//!
//! The plain way tries each assignment of the group's unknown cells, of which there may be
//! exponentially many. This takes the cells one at a time, and merges the partial layouts that
//! leave the *active* numbers, which have cells on both sides, needing the same mines. A frontier
//! is thin, so few numbers are active and a layer has few states. A layout is a path from the first
//! layer to the last, and a cell is certain if no path takes the other value.
//!
//! A state is a nibble for each active number: a guard bit, and the mines that it still needs.

use std::ops::Range;

use super::{
    game::Game,
    plane::{Place, Plane},
};
use crate::{
    bits::set_bits,
    kernel::budget::{Budget, Exhausted},
};

type State = u128;

const GUARDS: State = State::MAX / 15 * 8;
/// The states that may be held, for each unit of effort.
const MOST_STATES: u64 = 1 << 22;

/// Where a state goes if the next cell is safe, and if it is a mine. Node 0 is a dead end.
pub(super) type Node = [u32; 2];

/// One cell, and the nodes before it.
pub(super) struct Layer {
    pub cell: Place,
    pub is_mine: bool,
    pub nodes: Range<usize>,
}

#[derive(Clone, Copy)]
struct Number {
    place: Place,
    /// Its unknown neighbours that have not been taken yet.
    left: u32,
    /// The lowest bit of its nibble.
    shift: u32,
}

#[derive(Default)]
pub(super) struct Sweep {
    pub nodes: Vec<Node>,
    pub layers: Vec<Layer>,
    /// The numbers and the cells that have been taken, as a set and as a list.
    taken: Plane,
    taken_list: Vec<Place>,
    active: Vec<Number>,
    /// Sorted, which makes merging them a merge.
    states: [Vec<State>; 2],
    is_alive: Vec<bool>,
}

impl Sweep {
    pub(super) fn set_up(&mut self, game: &Game) {
        self.taken.blank(game.geometry);
        self.taken_list.clear();
    }

    /// Makes every number available again.
    pub(super) fn begin_round(&mut self) {
        self.taken_list.drain(..).for_each(|place| self.taken.flip(place));
        self.drop_graphs();
    }

    pub(super) fn drop_graphs(&mut self) {
        self.layers.clear();
        self.nodes.clear();
        self.nodes.push([0; 2]);
    }

    /// Adds the graph of a number's group, unless this round has had that. Returns its layers. Its
    /// last node comes after those of the last layer.
    #[inline(always)]
    pub(super) fn add_group(
        &mut self,
        game: &Game,
        seed: Place,
        budget: &mut Budget<'_>,
    ) -> Result<Option<Range<usize>>, Exhausted> {
        if self.taken.has(seed) {
            return Ok(None);
        }
        let (geometry, first_layer) = (game.geometry, self.layers.len());
        // The nibbles in use, and what is left of each one's number.
        let (mut used, mut left): (u32, State) = (0, 0);
        self.active.clear();
        self.states[0].clear();
        self.states[0].push(GUARDS);
        let mut next = seed;
        loop {
            let free = game.unknown.around(geometry, next) & !self.taken.around(geometry, next);
            let cell = geometry.neighbour(next, free.trailing_zeros() as usize);
            let mut needs: State = 0;
            for bit in
                set_bits((game.open_around(cell) & !self.taken.around(geometry, cell)).into())
            {
                let place = geometry.neighbour(cell, bit);
                let cells = game.unknown.around(geometry, place);
                let shift = 4 * used.trailing_ones();
                if shift == State::BITS {
                    return Err(Exhausted::Width);
                }
                // A number that needs all eight was finished at level 1, so the nibble has room.
                needs |=
                    State::from((cells & game.mines.around(geometry, place)).count_ones()) << shift;
                (used, left) = (used | (used + 1), left | State::from(cells.count_ones()) << shift);
                self.active.push(Number { place, left: cells.count_ones(), shift });
                self.take(place);
            }
            self.take(cell);

            // The next cell comes from the number that is nearest its end, the latest on a tie.
            let (mut touched, mut kept, mut fewest): (State, _, _) = (0, 0, u32::MAX);
            for n in 0..self.active.len() {
                let mut number = self.active[n];
                let touches = geometry.touch(cell, number.place);
                number.left -= u32::from(touches);
                touched |= State::from(touches) << number.shift;
                used &= !(u32::from(number.left == 0) << (number.shift / 4));
                let is_nearest = number.left.wrapping_sub(1) < fewest;
                (fewest, next) = std::hint::select_unpredictable(
                    is_nearest,
                    (number.left, number.place),
                    (fewest, next),
                );
                self.active[kept] = number;
                kept += usize::from(number.left > 0);
            }
            self.active.truncate(kept);
            left -= touched;

            let nodes = self.nodes.len()..self.nodes.len() + self.states[0].len();
            budget.spend(nodes.len())?;
            budget.hold(nodes.end, MOST_STATES)?;
            self.step(needs, touched, left);
            self.layers.push(Layer { cell, is_mine: game.mines.has(cell), nodes });
            if kept == 0 {
                self.nodes.push([0; 2]);
                return Ok(Some(first_layer..self.layers.len()));
            }
        }
    }

    #[inline(always)]
    fn take(&mut self, place: Place) {
        self.taken.flip(place);
        self.taken_list.push(place);
    }

    /// Makes the next layer's states, of which each must need no less than 0 and no more than is `left`.
    #[inline(always)]
    fn step(&mut self, needs: State, touched: State, left: State) {
        let [states, next] = &mut self.states;
        let first = self.nodes.len();
        self.nodes.resize(first + states.len(), [0; 2]);
        next.clear();
        let nodes = &mut self.nodes[first..];
        let first_next = first + states.len();
        let fits = |state: State| state & ((left | GUARDS) - (state & !GUARDS)) & GUARDS == GUARDS;
        let mut link = |from: usize, is_mine: bool, state: State| {
            if fits(state) {
                if next.last() != Some(&state) {
                    next.push(state);
                }
                nodes[from][usize::from(is_mine)] = (first_next + next.len() - 1) as u32;
            }
        };
        // A mine only lowers a state, so every state's comes before its own safe one.
        let mut mines = 0;
        for (safe, &state) in states.iter().enumerate() {
            while mines < states.len() && states[mines] + needs - touched <= state + needs {
                link(mines, true, states[mines] + needs - touched);
                mines += 1;
            }
            link(safe, false, state + needs);
        }
        self.states.swap(0, 1);
    }

    /// Adds the certain cells of the group that was added last.
    #[inline(always)]
    pub(super) fn find_certain(&mut self, layers: Range<usize>, certain: &mut Vec<Place>) {
        self.is_alive.resize(self.is_alive.len().max(self.nodes.len()), false);
        self.is_alive[self.nodes.len() - 1] = true;
        for layer in self.layers[layers].iter().rev() {
            let mut can_flip = false;
            for node in layer.nodes.clone() {
                let alive = self.nodes[node].map(|next| self.is_alive[next as usize]);
                self.is_alive[node] = alive[0] | alive[1];
                can_flip |= alive[usize::from(!layer.is_mine)];
            }
            if !can_flip {
                certain.push(layer.cell);
            }
        }
    }
}
