//! The columns of a stretch of boards.

use std::{iter::repeat_n, ops::Range, sync::Arc};

use super::{Column, Columns};
use crate::{
    board::{
        batch::Label,
        bitmap::{Grid, Shape},
        pttacg,
    },
    kernel::components::metrics::Metrics,
};

/// The values of some columns for a stretch of boards, a row for each board.
#[derive(Debug, Default)]
pub struct Table {
    columns: Columns,
    len: usize,
    numbers: [Vec<u64>; Column::ALL.len()],
    /// Each source, and how many rows in turn are from it.
    sources: Vec<(Arc<str>, usize)>,
    /// PTTACG strings, a line each.
    boards: Vec<u8>,
}

impl Table {
    /// The number of rows.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The values of a numeric column. Empty for one that is text, or was not asked for.
    pub fn numbers(&self, column: Column) -> &[u64] {
        &self.numbers[column as usize]
    }

    /// The values of a text column. Empty for one that is numeric, or was not asked for.
    pub fn texts(&self, column: Column) -> impl Iterator<Item = &str> {
        let sources = if column == Column::Source { &self.sources[..] } else { &[] };
        let boards = if column == Column::Board { &self.boards[..] } else { &[] };
        let sources = sources.iter().flat_map(|(name, rows)| repeat_n(&**name, *rows));
        sources.chain(str::from_utf8(boards).unwrap_or_default().split_terminator('\n'))
    }

    /// Becomes `len` rows, all of whose values are yet to be set.
    pub(super) fn reset(&mut self, columns: Columns, len: usize) {
        (self.columns, self.len) = (columns, len);
        for (numbers, &column) in self.numbers.iter_mut().zip(Column::ALL) {
            numbers.resize(if columns.has(column) && column.is_numeric() { len } else { 0 }, 0);
        }
        self.sources.clear();
        self.boards.clear();
    }

    /// Sets a column from `row` on, if it is one of the table's.
    #[inline(always)]
    pub(super) fn set(
        &mut self,
        column: Column,
        row: usize,
        values: impl IntoIterator<Item = u64>,
    ) {
        if self.columns.has(column) {
            let numbers = &mut self.numbers[column as usize][row..];
            numbers.iter_mut().zip(values).for_each(|(number, value)| *number = value);
        }
    }

    /// Sets what is known unsolved of the next rows: consecutive cases of one shape.
    #[inline]
    pub(super) fn label(
        &mut self,
        rows: Range<usize>,
        first: Label,
        source: &Arc<str>,
        shape: Shape,
    ) {
        let (row, offsets) = (rows.start, 0..rows.len());
        self.set(Column::Case, row, offsets.clone().map(|n| first.case + n as u64));
        self.set(Column::Index, row, offsets.clone().map(|n| first.index + n as u64));
        self.set(Column::Rows, row, offsets.clone().map(|_| shape.rows as u64));
        self.set(Column::Cols, row, offsets.map(|_| shape.cols as u64));
        if self.columns.has(Column::Source) {
            self.sources.push((source.clone(), rows.len()));
        }
    }

    #[inline]
    pub(super) fn set_metrics(&mut self, row: usize, metrics: &Metrics) {
        self.set(Column::Mines, row, [metrics.mines]);
        self.set(Column::Clicks, row, [metrics.openings.total() + metrics.lone]);
        self.set(Column::Openings, row, [metrics.openings.total()]);
        self.set(Column::Islands, row, [metrics.islands.total()]);
        for (&column, cells) in Columns::CELLS.iter().zip(metrics.cells) {
            self.set(column, row, [cells]);
        }
    }

    /// Adds to a row's openings, and so to its clicks.
    pub(super) fn add_openings(&mut self, row: usize, more: u64) {
        for column in [Column::Openings, Column::Clicks] {
            if let Some(number) = self.numbers[column as usize].get_mut(row) {
                *number = number.wrapping_add(more);
            }
        }
    }

    /// Sets the next row's board.
    pub(super) fn add_board(&mut self, board: Grid<'_>) {
        pttacg::encode(board, &mut self.boards);
        self.boards.push(b'\n');
    }
}
