//! The shapes of boards, from the repetition levels of their cells.
//!
//! A level is at its highest except where a row or a board begins, and only those few are looked at.
//! Like boards soon make the encoded levels repeat, and from then on those are only compared.

use std::collections::VecDeque;

use super::runs::{Runs, ValueRun, word};
use crate::{
    bitmap::{MAX_SIDE, Shape},
    bits::set_bits,
};

/// A limit on the buffered boards, against damaged files. No real writer's page comes near it.
const MAX_BOARDS: usize = 1 << 22;

#[derive(Default)]
pub(super) struct Shapes {
    /// The shapes of the boards that have ended.
    pub known: VecDeque<Shape>,
    /// The complete rows of the board that is being read.
    open: Shape,
    /// Counted over the whole column: the cells so far, and where the open row began.
    cells: usize,
    row_start: usize,
}

/// A place between two runs, where a board begins.
struct Mark<'a> {
    rest: Runs<'a>,
    known: usize,
    /// The rows that have ended, and the cells after them.
    pending: (Shape, usize),
}

impl Shapes {
    pub(super) fn read(&mut self, mut levels: Runs<'_>) -> Option<()> {
        let mut last = None;
        while levels.values > 0 {
            let rest = levels;
            let run = levels.take()?;
            if run.first(levels.width) == 0 {
                let pending = (self.open, self.cells - self.row_start);
                let mark = Mark { rest, known: self.known.len(), pending };
                if let Some(rest) = last.take().and_then(|last| self.skip_repeats(&last, &mark)) {
                    levels = rest;
                    continue;
                }
                last = Some(mark);
            }
            self.read_run(run, levels.width)?;
        }
        Some(())
    }

    pub(super) fn finish(&mut self) -> Option<()> {
        (self.cells > self.row_start).then(|| self.begin(self.cells, true))?
    }

    /// If the bytes between two marks come again, this takes them as often as they do, and returns
    /// what is left. The same bytes from the same state give the same boards.
    fn skip_repeats<'a>(&mut self, from: &Mark<'a>, to: &Mark<'a>) -> Option<Runs<'a>> {
        let period = &from.rest.bytes[..from.rest.bytes.len() - to.rest.bytes.len()];
        let (cells, mut rest) = (from.rest.values - to.rest.values, to.rest);
        while from.pending == to.pending
            && rest.values >= cells
            && self.known.len() + to.known - from.known <= MAX_BOARDS
            && let Some(bytes) = rest.bytes.strip_prefix(period)
        {
            (from.known..to.known).for_each(|n| self.known.push_back(self.known[n]));
            (self.cells, self.row_start) = (self.cells + cells, self.row_start + cells);
            rest = Runs { bytes, values: rest.values - cells, ..rest };
        }
        (rest.values < to.rest.values).then_some(rest)
    }

    #[inline(always)]
    fn read_run(&mut self, run: ValueRun<'_>, width: usize) -> Option<()> {
        let first = self.cells;
        match run {
            ValueRun::Repeated { value, count } => {
                self.cells += count;
                (first..if value as usize == width { first } else { self.cells })
                    .try_for_each(|at| self.begin(at, value == 0))
            }
            ValueRun::Packed { bytes, count } => {
                // The highest level is the one with the high bit set.
                let high_bits: u64 = if width == 1 { !0 } else { 0xaaaa_aaaa_aaaa_aaaa };
                self.cells += count;
                for bit in (0..count * width).step_by(64) {
                    let levels = word(&bytes[bit / 8..]);
                    let inside = !0 >> (64 - (count * width - bit).min(64));
                    for high in set_bits(!levels & high_bits & inside) {
                        let is_board = levels >> (high + 1 - width) & 1 == 0;
                        self.begin(first + ((bit + high) >> (width - 1)), is_board)?;
                    }
                }
                Some(())
            }
        }
    }

    /// Begins a row at a cell, and perhaps a board. Fails if the board before is ragged.
    #[inline(always)]
    fn begin(&mut self, at: usize, is_board: bool) -> Option<()> {
        if at == 0 {
            return is_board.then_some(());
        }
        let cols = at - std::mem::replace(&mut self.row_start, at);
        if self.open.rows > 0 && cols != self.open.cols {
            return None;
        }
        self.open = Shape { rows: self.open.rows + 1, cols };
        if is_board {
            if self.open.rows.max(cols) > MAX_SIDE || self.known.len() >= MAX_BOARDS {
                return None;
            }
            self.known.push_back(std::mem::take(&mut self.open));
        }
        Some(())
    }
}
