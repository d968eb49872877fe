//! Erosion and the tracer against a flood fill, on sets that no layout of mines could give.

use super::{
    groups::LaneCounter,
    large::{GroupCount, StripCounter},
    layer::Layer,
    sheet::Sheet,
    tally::Counts,
};
use crate::{
    SimdLevel,
    bitmap::{Bitmap, Shape},
    kernel::{
        lanes::{LANES, Lanes},
        strip::Strip,
    },
    simd::Backend,
};

fn backends() -> impl Iterator<Item = Backend> {
    SimdLevel::available().map(|level| Backend::new(level).unwrap())
}

fn set_of(rows: usize, cols: usize, mut has: impl FnMut(usize, usize) -> bool) -> Bitmap {
    let (shape, mut set) = (Shape { rows, cols }, Bitmap::default());
    set.blank(shape);
    shape
        .positions()
        .filter(|&(row, col)| has(row, col))
        .for_each(|(row, col)| _ = set.insert(row, col));
    set
}

fn flood_fill(set: &Bitmap) -> u32 {
    let (grid, mut seen, mut groups) = (set.grid(), Bitmap::default(), 0);
    seen.blank(grid.shape);
    for seed in grid.ones() {
        let mut stack = Vec::from_iter(seen.insert(seed.0, seed.1).then_some(seed));
        groups += stack.len() as u32;
        while let Some((row, col)) = stack.pop() {
            for row in row.saturating_sub(1)..grid.shape.rows.min(row + 2) {
                for col in col.saturating_sub(1)..grid.shape.cols.min(col + 2) {
                    stack.extend(
                        (grid.get(row, col) && seen.insert(row, col)).then_some((row, col)),
                    );
                }
            }
        }
    }
    groups
}

/// Checks sets of one shape, side by side. Returns how many of them had to be traced.
fn check_lanes<const BITS: usize>(sets: &[Bitmap]) -> usize {
    let (shape, expected) = (sets[0].shape(), Vec::from_iter(sets.iter().map(flood_fill)));
    let (mut counter, mut sheet) = (LaneCounter::default(), Sheet::<BITS>::default());
    for backend in backends() {
        counter.traced = 0;
        for (sets, expected) in sets.chunks(512 / BITS).zip(expected.chunks(512 / BITS)) {
            sheet.reset(shape.rows, shape.cols.div_ceil(64));
            for column in 0..sheet.columns() {
                for (row, lanes) in
                    sheet.column_mut(column).0[1..=shape.rows].iter_mut().enumerate()
                {
                    *lanes = Lanes::default();
                    for (board, set) in sets.iter().enumerate() {
                        let word = set.grid().row(row)[column];
                        match BITS {
                            64 => lanes.set_word(board, word),
                            _ => lanes.0[board % LANES] |= (word as u32) << (board / LANES * 16),
                        }
                    }
                }
            }
            let mut groups = Counts::default();
            counter.count(backend, &mut sheet, &mut groups);
            assert_eq!(groups[..sets.len()], *expected, "{backend:?}, {BITS} bits, {shape}");
        }
    }
    counter.traced
}

/// Checks a set that is cut into strips of so many rows.
fn check_strips(set: &Bitmap, step: usize) {
    let (shape, expected) = (set.shape(), flood_fill(set));
    let (mut counter, mut layer) = (StripCounter::default(), Layer::default());
    for backend in backends() {
        let [mut total, mut part] = <[GroupCount; 2]>::default();
        for top in (0..shape.rows).step_by(step) {
            let strip = Strip::whole(set.grid()).narrow(top..shape.rows.min(top + step));
            layer.reset(strip.grid.shape).copy_from_slice(strip.grid.words);
            counter.count(backend, &mut layer, &strip, &mut part);
            total.join(&mut part);
        }
        assert_eq!(total.total(), u64::from(expected), "{backend:?}, {shape}, by {step}");
    }
}

/// Some of the squares of a side, by their numbers, with `left` blank columns before each.
fn squares(side: usize, numbers: impl Iterator<Item = u32>, left: usize) -> Vec<Bitmap> {
    let square = |bits: u32| {
        set_of(side, left + side, |row, col| {
            col >= left && bits >> (row * side + col - left) & 1 == 1
        })
    };
    numbers.map(square).collect()
}

#[test]
fn every_set_of_4_by_4_erodes_to_nothing() {
    assert_eq!(check_lanes::<16>(&squares(4, 0..1 << 16, 12)), 0);
    assert_eq!(check_lanes::<32>(&squares(4, 0..1 << 16, 0)), 0);
    assert_eq!(check_lanes::<64>(&squares(4, 0..1 << 16, 62)), 0);
}

#[test]
#[ignore = "takes minutes"]
fn every_set_of_5_by_5() {
    for first in (0..1 << 25).step_by(1 << 16) {
        check_lanes::<16>(&squares(5, first..first + (1 << 16), 0));
        check_lanes::<64>(&squares(5, first..first + (1 << 16), 62));
    }
}

/// Random sets of every density, and figures that outlast the passes.
fn samples(rows: usize, cols: usize) -> Vec<Bitmap> {
    let mut state = (rows * cols) as u64;
    let mut percent = move || {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) % 100
    };
    let mut sets = Vec::from_iter(
        (0..=100).step_by(10).map(|density| set_of(rows, cols, |_, _| percent() < density)),
    );
    let depth = |row: usize, col: usize| row.min(col).min(rows - 1 - row).min(cols - 1 - col);
    for step in [2, 3] {
        let figures: [&dyn Fn(usize, usize) -> bool; 5] = [
            &|row, col| depth(row, col) % step == 0,
            &|row, col| (row.abs_diff(rows / 2) + col.abs_diff(cols / 2)) % (step + 1) == 0,
            &|row, col| (depth(row, col) % step == 0) != (row < rows / 2 && col + 1 == row),
            &|row, col| (row + col) % (step + 1) == 0,
            &|row, col| (row + cols - col).is_multiple_of(step + 1),
        ];
        sets.extend(figures.map(|figure| set_of(rows, cols, figure)));
    }
    sets
}

#[test]
fn sets_across_word_and_lane_edges() {
    assert!(check_lanes::<16>(&samples(64, 16)) > 0);
    assert!(check_lanes::<32>(&samples(64, 32)) > 0);
    for cols in [1, 33, 63, 64, 65, 128, 200] {
        check_lanes::<64>(&samples(1, cols));
        assert!(check_lanes::<64>(&samples(70, cols)) > 0 || cols == 1);
    }
}

#[test]
fn sets_across_tile_and_strip_edges() {
    for (rows, cols) in
        [(3, 5), (100, 64), (70, 130), (40, 1024), (30, 1025), (20, 4200), (9, 8300)]
    {
        for set in samples(rows, cols) {
            [rows, 17, 1].into_iter().for_each(|step| check_strips(&set, step));
        }
    }
}
