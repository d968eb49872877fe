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

use super::plane::{Geometry, Place, Plane};
use crate::{
    bits::set_bits,
    kernel::budget::{Budget, Exhausted},
};

type State = u128;

const GUARDS: State = State::MAX / 15 * 8;
/// Up to so many active numbers don't suggest that the order of the cells is poor.
const FEW_ACTIVE: usize = 8;
/// The states that may be held, for each unit of effort.
const MOST_STATES: u64 = 1 << 22;

/// Where a state goes if the next cell is safe, and if it is a mine. Node 0 is a dead end.
pub(in crate::kernel) type Node = [u32; 2];

/// What is known of a board. No number that has unknown neighbours may need all eight.
pub(in crate::kernel) trait Knowledge {
    fn geometry(&self) -> Geometry;
    fn unknown(&self) -> &Plane;
    /// The shown numbers next to a cell, as [`Plane::around`] gives them.
    fn numbers_around(&self, cell: Place) -> u32;
    /// The mines that a number has among its `unknown` neighbours.
    fn need(&self, number: Place, unknown: u32) -> u32;
}

/// One cell, and the nodes before it.
pub(in crate::kernel) struct Layer {
    pub cell: Place,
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
pub(in crate::kernel) struct Sweep {
    pub nodes: Vec<Node>,
    pub layers: Vec<Layer>,
    /// An optional limit on a group's nodes, which applies at any effort.
    pub widest: Option<usize>,
    /// Whether to go back to the oldest active number when many have piled up. The usual order runs along
    /// the spine of a comb and leaves a number active at each tooth.
    pub revisits_oldest: bool,
    /// The numbers and the cells that have been taken, as a set and as a list.
    taken: Plane,
    taken_list: Vec<Place>,
    active: Vec<Number>,
    /// The states of this layer and of the next. They are sorted, so that combining two lists is a linear merge.
    states: [Vec<State>; 2],
    is_alive: Vec<bool>,
}

impl Sweep {
    pub(in crate::kernel) fn set_up(&mut self, geometry: Geometry) {
        self.taken.blank(geometry);
        self.taken_list.clear();
    }

    pub(in crate::kernel) fn begin_round(&mut self) {
        self.taken_list.drain(..).for_each(|place| self.taken.flip(place));
        self.drop_graphs();
    }

    pub(in crate::kernel) fn drop_graphs(&mut self) {
        self.layers.clear();
        self.nodes.clear();
        self.nodes.push([0; 2]);
    }

    /// Adds the graph of a number's group, unless this round has had that. Returns its layers. Its
    /// last node comes after those of the last layer.
    #[inline(always)]
    pub(in crate::kernel) fn add_group(
        &mut self,
        known: &impl Knowledge,
        seed: Place,
        budget: &mut Budget<'_>,
    ) -> Result<Option<Range<usize>>, Exhausted> {
        if self.taken.has(seed) {
            return Ok(None);
        }
        let (geometry, first_layer) = (known.geometry(), self.layers.len());
        let most_nodes = self.widest.map_or(usize::MAX, |widest| self.nodes.len() + widest);
        // The nibbles in use, and what is left of each one's number.
        let (mut used, mut left): (u32, State) = (0, 0);
        self.active.clear();
        self.states[0].clear();
        self.states[0].push(GUARDS);
        let (mut next, mut most_active) = (seed, FEW_ACTIVE);
        loop {
            let free = known.unknown().around(geometry, next) & !self.taken.around(geometry, next);
            let cell = geometry.neighbour(next, free.trailing_zeros() as usize);
            let mut needs: State = 0;
            for bit in
                set_bits((known.numbers_around(cell) & !self.taken.around(geometry, cell)).into())
            {
                let place = geometry.neighbour(cell, bit);
                let cells = known.unknown().around(geometry, place);
                let shift = 4 * used.trailing_ones();
                if shift == State::BITS {
                    return Err(Exhausted::Width);
                }
                needs |= State::from(known.need(place, cells)) << shift;
                (used, left) = (used | (used + 1), left | State::from(cells.count_ones()) << shift);
                self.active.push(Number { place, left: cells.count_ones(), shift });
                self.take(place);
            }
            self.take(cell);

            // The next cell belongs to the number with the fewest cells left, and on a tie to the latest such
            // number.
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
            if self.revisits_oldest && kept > most_active {
                (next, most_active) = (self.active[0].place, kept);
            }

            let nodes = self.nodes.len()..self.nodes.len() + self.states[0].len();
            if nodes.end > most_nodes {
                return Err(Exhausted::Width);
            }
            // `lookahead` falls back after a fixed count of steps, so changing this charge changes moves.
            budget.spend(nodes.len())?;
            budget.hold(nodes.end, MOST_STATES)?;
            self.step(needs, touched, left);
            self.layers.push(Layer { cell, nodes });
            if kept == 0 {
                self.nodes.push([0; 2]);
                return Ok(Some(first_layer..self.layers.len()));
            }
        }
    }

    /// Leaves a number out of the rest of the round.
    pub(in crate::kernel) fn pass_over(&mut self, number: Place) {
        if !self.taken.has(number) {
            self.take(number);
        }
    }

    /// Whether some layout fits the group that was added last.
    #[inline(always)]
    pub(in crate::kernel) fn has_layouts(&self) -> bool {
        !self.states[0].is_empty()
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
        // A mine only lowers a state, so each state's successor with a mine sorts before its safe successor.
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

    /// Calls `found` with each certain cell of the group that was added last, and whether it is a
    /// mine. Some layout must fit.
    #[inline(always)]
    pub(in crate::kernel) fn find_certain(
        &mut self,
        layers: Range<usize>,
        mut found: impl FnMut(Place, bool),
    ) {
        self.is_alive.resize(self.is_alive.len().max(self.nodes.len()), false);
        self.is_alive[self.nodes.len() - 1] = true;
        for layer in self.layers[layers].iter().rev() {
            let (mut may_be_safe, mut may_be_mine) = (false, false);
            for node in layer.nodes.clone() {
                let [if_safe, if_mine] = self.nodes[node].map(|next| self.is_alive[next as usize]);
                self.is_alive[node] = if_safe | if_mine;
                (may_be_safe, may_be_mine) = (may_be_safe | if_safe, may_be_mine | if_mine);
            }
            if may_be_safe != may_be_mine {
                found(layer.cell, may_be_mine);
            }
        }
    }
}
