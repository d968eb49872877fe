//! Drops the numbers that some best game does without chording.
//!
//! Each rule shows that a game with the number can be changed into one without it, at no cost and
//! with no number that is dropped already. So they may be applied in any order.
//!
//! The rules see a number's block of 3 by 3 cells as nine bits.

use crate::{
    bits::set_bits,
    kernel::chords::layout::{CellLayout, Openings},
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

/// For each set of a block's cells: those that any of them touches, and the places in the square
/// that touch them all.
static BY_CELLS: [(u16, u32); 512] = {
    let (mut table, mut n) = ([(0, 0); 512], 0);
    while n < 512 * 25 {
        let (cells, place): (usize, usize) = (n / 25, n % 25);
        if place < 9 && cells >> place & 1 == 1 {
            table[cells].0 |= TOUCHED[in_square(place)];
        }
        table[cells].1 |= ((cells as u16 & !TOUCHED[place] == 0) as u32) << place;
        n += 1;
    }
    table
};

fn touched_by_any(cells: u16) -> u16 {
    BY_CELLS[usize::from(cells) % 512].0
}

fn touching_all(cells: u16) -> u32 {
    BY_CELLS[usize::from(cells) % 512].1
}

/// The middle 3 by 3 of a square.
fn block_of(square: u32) -> u16 {
    (square >> 6 & 0o7 | square >> 8 & 0o70 | square >> 10 & 0o700) as u16
}

#[derive(Debug, Default)]
pub(super) struct Places(Vec<u64>);

impl Places {
    pub(super) fn iter(&self) -> impl Iterator<Item = usize> {
        self.0.iter().enumerate().flat_map(|(k, &word)| set_bits(word).map(move |bit| 64 * k + bit))
    }

    /// The 5 by 5 square around a place, without the place itself.
    #[inline(always)]
    fn square(&self, centre: usize, line: usize) -> u32 {
        let mut square = 0;
        for row in 0..5 {
            let first = centre + row * line - (2 * line + 2);
            let words = u128::from(self.0[first / 64]) | u128::from(self.0[first / 64 + 1]) << 64;
            square |= ((words >> (first % 64)) as u32 & 0b11111) << (5 * row);
        }
        square & !(1 << 12)
    }

    #[inline(always)]
    fn add_square(&mut self, centre: usize, line: usize) {
        for row in 0..5 {
            let first = centre + row * line - (2 * line + 2);
            let words = 0b11111u128 << (first % 64);
            self.0[first / 64] |= words as u64;
            self.0[first / 64 + 1] |= (words >> 64) as u64;
        }
    }
}

/// Leaves in `candidates` the numbers that are worth trying.
#[inline(always)]
pub(super) fn reduce(layout: &CellLayout, candidates: &mut Places) {
    candidates.0.clear();
    candidates.0.resize(layout.kinds.len() / 64 + 2, 0);
    for place in 0..layout.kinds.len() {
        candidates.0[place / 64] |= u64::from(layout.is_number(place)) << (place % 64);
    }
    // Dropping a number may let those around it be dropped, so they are due again.
    let (mut due, mut has_changed) = (Places(candidates.0.clone()), true);
    while std::mem::take(&mut has_changed) {
        for k in 0..due.0.len() {
            let mut later = !0;
            while let Some(bit) = set_bits(due.0[k] & candidates.0[k] & later).next() {
                (due.0[k], later) = (due.0[k] & !(1 << bit), !1 << bit);
                let around = Surroundings::new(layout, candidates, 64 * k + bit);
                if around.is_replaceable() || !around.can_pay(0, 0, 0, around.mines) {
                    candidates.0[k] &= !(1 << bit);
                    due.add_square(around.centre, layout.line);
                    has_changed = true;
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
    openings: Openings,
    /// The neighbours that touch one of those openings.
    joined: u16,
}

impl<'a> Surroundings<'a> {
    #[inline(always)]
    fn new(layout: &'a CellLayout, candidates: &Places, centre: usize) -> Surroundings<'a> {
        let rivals = candidates.square(centre, layout.line);
        let around = Surroundings {
            layout,
            centre,
            mines: layout.mines_near[centre],
            lone: layout.lone_near[centre],
            rivals,
            neighbours: block_of(rivals),
            openings: layout.touched[centre],
            joined: 0,
        };
        Surroundings { joined: around.joined_to(around.openings), ..around }
    }

    /// The neighbours that touch any of some openings.
    #[inline(always)]
    fn joined_to(&self, openings: Openings) -> u16 {
        let mut joined = 0;
        if openings.len() > 0 {
            for (bit, near) in self.layout.block(self.centre).into_iter().enumerate() {
                joined |= u16::from(self.layout.touched[near].has_any(openings)) << bit;
            }
        }
        joined & self.neighbours
    }

    /// Whether another candidate needs no other mines, and opens and connects all that this does.
    #[inline(always)]
    fn is_replaceable(&self) -> bool {
        let CellLayout { line, mines_near, touched, .. } = self.layout;
        for n in set_bits((self.rivals & touching_all(self.lone)).into()) {
            let rival = self.centre + n / 5 * line + n % 5 - (2 * line + 2);
            if mines_near[rival].count_ones() == (TOUCHED[n] & self.mines).count_ones()
                && touched[rival].has_all(self.openings)
                && self.neighbours & !TOUCHED[n] & !self.joined_to(touched[rival]) == 0
            {
                return true;
            }
        }
        false
    }

    /// Whether leaving out this chord could make a game cost more clicks.
    ///
    /// Taking it out saves the chord and the flags that no other needs. It costs the lone cells
    /// that no other opens, and a click for each part that its group falls into, less one. Each mine
    /// is either `paid` for by this chord alone, or flagged by a rival, which then opens cells too.
    /// The other chords so far touch `touched`, and `chosen` are those in the block.
    fn can_pay(&self, touched: u16, chosen: u16, paid: i32, undecided: u16) -> bool {
        let is_first_of_part =
            |&bit: &usize| TOUCHED[in_square(bit)] & chosen & (((1 << bit) - 1) | self.joined) == 0;
        let parts = self.openings.len()
            + set_bits((chosen & !self.joined).into()).filter(is_first_of_part).count();
        let free = self.neighbours & !self.joined & !touched_by_any(chosen);
        if !self.can_gain(parts as i32 - 2 - paid, touched, free) {
            return false;
        }
        let Some(mine) = set_bits((undecided & !touched).into()).next() else { return true };
        let undecided = undecided & !(1 << mine);
        self.can_pay(touched, chosen, paid + 1, undecided)
            || set_bits((self.rivals & touching_all(1 << mine)).into()).any(|n| {
                self.can_pay(touched | TOUCHED[n], chosen | block_of(1 << n), paid, undecided)
            })
    }

    /// Whether the gain can be made positive by chords on `free` neighbours, each a part of its own.
    fn can_gain(&self, gain: i32, touched: u16, free: u16) -> bool {
        let so_far = gain + count(self.lone & !touched);
        so_far > 0
            || so_far + count(free) > 0
                && set_bits(free.into()).any(|bit| {
                    let near = TOUCHED[in_square(bit)];
                    self.can_gain(gain + 1, touched | near, free & !near & !0 << bit)
                })
    }
}

/// The cells of a block. A table is quicker than plain code where recursion keeps a function from
/// being compiled with the CPU's instruction for this.
fn count(cells: u16) -> i32 {
    static COUNTS: [u8; 512] = {
        let (mut table, mut cells) = ([0; 512], 0usize);
        while cells < 512 {
            table[cells] = cells.count_ones() as u8;
            cells += 1;
        }
        table
    };
    COUNTS[usize::from(cells) % 512].into()
}
