//! Counts the 8-connected groups of a set by wearing them away.
//!
//! # The plain way
//!
//! A flood fill finds a cell of the set, adds one to the count, and erases all that it can reach
//! from there. It visits cells one at a time, and which comes next depends on the last, so it can
//! use neither whole words nor vectors.
//!
//! Erosion also erases each group and counts it once, but it never follows a group. It flips cells
//! in reading order, and looks only at the eight neighbours of each:
//!
//! ```text
//! a b c     When it is x's turn, a, b, c and d have had theirs,
//! d x e     and e, f, g and h have not.
//! f g h
//! ```
//!
//! # Two flips that keep the groups
//!
//! **Cut** removes `x` if `a`, `b` and `d` are clear, which makes it a top left corner. That can't
//! split a group as long as the other neighbours hold together without `x`. Those among `e`, `g` and
//! `h` all touch each other. `c` reaches them only through `e`, and `f` only through `g`. So `x`
//! stays if there is a `c` with no `e`, or an `f` with no `g`.
//!
//! If `x` goes and has no neighbour at all, it was the last cell of its group. **That is when the
//! group is counted.**
//!
//! Cutting alone gets stuck at a corner whose two arms touch nowhere else, such as that of a ring. So
//! **grow** thickens such corners, and fills holes: it adds `x` if `b` and `d` are set. That can't join
//! two groups as long as every other neighbour is connected to `b` and `d` already. `a`, `c` and `e`
//! touch `b`, and `f` and `g` touch `d`. Only `h` touches neither, so `x` stays clear if there is an
//! `h` with no `e` or `g`.
//!
//! Neither flip makes, splits or joins a group, and only a counted cut ends one. So at any moment,
//! the count plus the groups that are left is the answer.
//!
//! ```text
//! at first        grow            cut             grow            cut
//!
//! # # # # # .     # # # # # .     . . # # # .     . . # # # .     . . . . . .
//! # . . . . .     # # . . . .     . # . . . .     . # # # # .     . . . . . .
//! # . . # # .     # # . # # .     . # . . . .     . # # # # .     . . . . . .
//! # . . # # .     # # . # # .     . # . . . .     . # # # # .     . . . . . .
//!                                 count: 1                        count: 2
//! ```
//!
//! Each cell sees its earlier neighbours as they have become, so every cut uncovers the next corner,
//! and one pass removes a solid block of any size. Here the square goes in the first pair of passes.
//! The bracket can't grow into the cell above and to the left of the square, which would join the
//! two, so it is left with a thin corner. Once the square is gone, it fills in and goes too.
//!
//! # A row at a time
//!
//! The rows above and below are fixed while a row has its turn, so all that depends on them is a few
//! shifts and ANDs. What remains is the chain through `d`, and both flips have the same form. A cell
//! is either set for *sure*, or it *may* be, and then it is set if the cell to its left ends up set:
//!
//! ```text
//! new[i] = sure[i] | may[i] & new[i - 1]
//! ```
//!
//! That is how a carry runs through an addition. In `sure + may`, where `may` includes `sure`, a sure
//! bit starts a carry, a bit of `may` alone passes one on, and any other bit stops it. A bit of `may`
//! that has passed a carry on is clear in the sum. So one addition settles a whole word:
//!
//! ```text
//! may          0 1 1 1 1 0 1 1     drawn with bit 0 on the left, as the cells are
//! sure         0 0 1 0 0 0 0 0
//! sure + may   0 1 0 0 0 1 1 1
//! new          0 0 1 1 1 0 0 0     sure | may & !(sure + may)
//! ```
//!
//! # How many passes
//!
//! A random board is empty after two to six pairs of passes, whatever its size. Figures such as
//! nested rings need a pair for each ring. To keep the time linear, callers stop after a few pairs
//! and give the rest to [`contour`](super::contour).
//!
//! Any flip may also be left out. A part of a board can thus be eroded by itself, if the cells at its
//! edge, whose neighbours are unknown, are *frozen*.

use std::ops::Range;

use super::{sheet::Sheet, tally::Tally, window::Window};
use crate::simd::{Simd, Vector};

/// Grows and then cuts some rows of a set, and adds the groups that vanish to `groups`. The rows
/// around those stay as they are, and so do the outermost cells of each row if `freezes_sides`.
#[inline(always)]
pub(super) fn erode<S: Simd, const BITS: usize>(
    simd: S,
    set: &mut Sheet<BITS>,
    rows: Range<usize>,
    freezes_sides: bool,
    groups: &mut Tally<S>,
) {
    let columns = set.columns();
    let frozen = |column: usize| match freezes_sides {
        true => u64::from(column == 0) | u64::from(column + 1 == columns) << 63,
        false => 0,
    };
    for column in 0..columns {
        let frozen = simd.splat_word(frozen(column));
        let (cells, beside) = set.column_mut(column);
        beside.specialize(
            #[inline(always)]
            |beside| {
                let mut above = simd.load(&cells[rows.start - 1].0);
                for row in rows.start..rows.end.min(cells.len() - 1) {
                    let here = beside.window(simd, cells, row);
                    above = grow(above, here, beside.window(simd, cells, row + 1), frozen);
                    cells[row].0 = above.get();
                }
            },
        );
    }
    for column in 0..columns {
        let frozen = simd.splat_word(frozen(column));
        let (cells, beside) = set.column_mut(column);
        beside.specialize(
            #[inline(always)]
            |beside| {
                let mut above = beside.window(simd, cells, rows.start - 1);
                let end = rows.end.min(cells.len() - 1);
                // The last cells of two groups never touch, so two rows of them count as one.
                for first in (rows.start..end).step_by(2) {
                    let mut last_cells = simd.splat(0);
                    for row in [first, first + 1] {
                        if row < end {
                            let here = beside.window(simd, cells, row);
                            let (kept, last) =
                                cut(above, here, beside.window(simd, cells, row + 1), frozen);
                            (cells[row].0, last_cells) = (kept.get(), last_cells | last);
                            above = Window { centre: kept, ..here };
                        }
                    }
                    groups.add(last_cells);
                }
            },
        );
    }
}

/// The row once it has grown. The letters are those of the drawing above.
#[inline(always)]
fn grow<S: Simd, const BITS: usize>(
    b: Vector<S>,
    here: Window<S, BITS>,
    below: Window<S, BITS>,
    frozen: Vector<S>,
) -> Vector<S> {
    let h_alone = (below & !here).right() & !below.centre;
    let may = here.centre | b & !(h_alone | frozen);
    settle::<S, BITS>(here.centre | may & here.left_of_first(), may)
}

/// The row once it is cut, and the cells that were the last of their groups.
#[inline(always)]
fn cut<S: Simd, const BITS: usize>(
    above: Window<S, BITS>,
    here: Window<S, BITS>,
    below: Window<S, BITS>,
    frozen: Vector<S>,
) -> (Vector<S>, Vector<S>) {
    let a_or_b = above.left() | above.centre;
    let c_alone = (above & !here).right();
    let f_alone = below.left() & !below.centre;
    let held = a_or_b | c_alone | (f_alone | here.left_of_first() | frozen);
    let kept = settle::<S, BITS>(here.centre & held, here.centre);
    let e_g_or_h = (here | below).right() | below.centre;
    (kept, here.centre & !(kept | e_g_or_h))
}

/// Sets the cells that are `sure`, and those that `may` be set and follow one that is.
#[inline(always)]
pub(super) fn settle<S: Simd, const BITS: usize>(sure: Vector<S>, may: Vector<S>) -> Vector<S> {
    sure | may & !sure.add::<BITS>(may)
}
