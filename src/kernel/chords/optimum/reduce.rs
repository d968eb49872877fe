//! Drops the numbers that some best game does without chording.
//!
//! Each rule shows that a game with the number can be changed into one without it, at no cost and
//! with no number that is dropped already. So they may be applied in any order.
//!
//! The rules see a number's block of 3 by 3 cells as nine bits.

use crate::{
    board::bitmap::set_bits,
    kernel::chords::layout::{CellLayout, Kind},
};

/// The part of a block that a cell touches, for each place in the 5 by 5 square around it.
const TOUCHED: [u16; 25] = {
    let (mut table, mut n) = ([0; 25], 0);
    while n < 25 * 9 {
        let (place, bit): (usize, usize) = (n / 9, n % 9);
        let touches =
            (place / 5).abs_diff(bit / 3 + 1) <= 1 && (place % 5).abs_diff(bit % 3 + 1) <= 1;
        table[place] |= (touches as u16) << bit;
        n += 1;
    }
    table
};

/// The place in the square of a cell of the block.
const fn in_square(bit: usize) -> usize {
    (bit / 3 + 1) * 5 + bit % 3 + 1
}

/// Leaves `is_candidate` set for the numbers that are worth trying.
pub(super) fn reduce(layout: &CellLayout, is_candidate: &mut Vec<bool>) {
    is_candidate.clear();
    is_candidate.extend((0..layout.kinds.len()).map(|place| layout.is_number(place)));
    let mut is_due = is_candidate.clone();
    while let Some(first) = is_due.iter().position(|&is_due| is_due) {
        for place in first..is_due.len() {
            if std::mem::take(&mut is_due[place]) && is_candidate[place] {
                let around = Surroundings::new(layout, is_candidate, place);
                if around.is_replaceable() || !around.can_pay(0, 0, 0, around.mines) {
                    is_candidate[place] = false;
                    set_bits(around.rivals.into()).for_each(|n| is_due[around.place(n)] = true);
                }
            }
        }
    }
}

struct Surroundings<'a> {
    layout: &'a CellLayout,
    centre: usize,
    mines: u16,
    lone: u16,
    /// The other candidates in the square, and those of them in the block.
    rivals: u32,
    neighbours: u16,
    openings: [u32; 4],
    /// The neighbours that touch one of those openings.
    joined: u16,
}

impl<'a> Surroundings<'a> {
    fn new(layout: &'a CellLayout, is_candidate: &[bool], centre: usize) -> Surroundings<'a> {
        let block = layout.block(centre);
        let openings = layout.openings_at(centre);
        let bits = |test: &dyn Fn(usize) -> bool| {
            (0..9).fold(0, |bits, n| bits | u16::from(test(block[n])) << n)
        };
        let neighbours = bits(&|place| is_candidate[place] && place != centre);
        let mines = bits(&|place| layout.kinds[place] == Kind::Mine);
        let lone = bits(&|place| layout.kinds[place] == Kind::Lone);
        let mut around = Surroundings {
            layout,
            centre,
            mines,
            lone,
            rivals: 0,
            neighbours,
            openings,
            joined: 0,
        };
        around.rivals = (0..25)
            .fold(0, |rivals, n| rivals | u32::from(n != 12 && is_candidate[around.place(n)]) << n);
        around.joined = around.joined_to(openings);
        around
    }

    fn place(&self, in_square: usize) -> usize {
        self.centre + in_square / 5 * self.layout.line + in_square % 5 - 2 * self.layout.line - 2
    }

    /// The neighbours that touch any of some openings.
    fn joined_to(&self, openings: [u32; 4]) -> u16 {
        let is_joined = |&bit: &usize| {
            let place = self.place(in_square(bit));
            let is_among = |label: u32| label != 0 && openings.contains(&label);
            self.layout.kinds[place] == Kind::Border
                && self.layout.block(place).iter().any(|&near| is_among(self.layout.labels[near]))
        };
        if openings[0] == 0 {
            0
        } else {
            set_bits(self.neighbours.into()).filter(is_joined).fold(0, |bits, bit| bits | 1 << bit)
        }
    }

    /// Whether another candidate needs no other mines, and opens and connects all that this does.
    fn is_replaceable(&self) -> bool {
        set_bits(self.rivals.into()).filter(|&n| self.lone & !TOUCHED[n] == 0).any(|n| {
            let rival = self.place(n);
            let shared = (TOUCHED[n] & self.mines).count_ones() as usize;
            if self
                .layout
                .block(rival)
                .iter()
                .filter(|&&near| self.layout.kinds[near] == Kind::Mine)
                .count()
                != shared
            {
                return false;
            }
            let openings = self.layout.openings_at(rival);
            self.openings.iter().all(|label| *label == 0 || openings.contains(label))
                && self.neighbours & !TOUCHED[n] & !self.joined_to(openings) == 0
        })
    }

    /// Whether a game may get dearer without this chord.
    ///
    /// Taking it out saves the chord and the flags that no other needs. It costs the lone cells
    /// that no other opens, and a click for each part that its group falls into, less one. Each mine
    /// is either `paid` for by this chord alone, or flagged by a rival, which then opens cells too.
    /// The other chords so far touch `touched`, and `chosen` are those in the block.
    fn can_pay(&self, touched: u16, chosen: u16, paid: i32, undecided: u16) -> bool {
        let parts = self.openings.iter().filter(|&&label| label != 0).count()
            + set_bits((chosen & !self.joined).into())
                .filter(|&bit| {
                    TOUCHED[in_square(bit)] & chosen & (((1 << bit) - 1) | self.joined) == 0
                })
                .count();
        let gain = parts as i32 - 2 - paid;
        let free = self.neighbours & !self.joined & !touching(chosen);
        let Some(mine) = set_bits((undecided & !touched).into()).next() else {
            return self.can_gain(gain, touched, free);
        };
        if !self.can_gain(gain, touched, free) {
            return false;
        }
        let undecided = undecided & !(1 << mine);
        self.can_pay(touched, chosen, paid + 1, undecided)
            || set_bits(self.rivals.into()).filter(|&n| TOUCHED[n] >> mine & 1 == 1).any(|n| {
                let in_block = (0..9).position(|bit| in_square(bit) == n).map_or(0, |bit| 1 << bit);
                self.can_pay(touched | TOUCHED[n], chosen | in_block, paid, undecided)
            })
    }

    /// Whether the gain can be made positive by chords on `free` neighbours, each a part of its own.
    fn can_gain(&self, gain: i32, touched: u16, free: u16) -> bool {
        gain + (self.lone & !touched).count_ones() as i32 > 0
            || set_bits(free.into()).any(|bit| {
                let near = TOUCHED[in_square(bit)];
                self.can_gain(gain + 1, touched | near, free & !near & !0 << bit)
            })
    }
}

/// The cells of a block that some of them touch.
fn touching(cells: u16) -> u16 {
    set_bits(cells.into()).fold(0, |all, bit| all | TOUCHED[in_square(bit)])
}
