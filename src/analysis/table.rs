//! The columns of a stretch of boards.

use std::{iter::repeat_n, sync::Arc};

use super::{Column, Columns};
use crate::{
    batch::Label,
    bitmap::{Grid, Shape},
    kernel::survey::Survey,
    pttacg,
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

    pub(super) fn reset(&mut self, columns: Columns) {
        (self.columns, self.len) = (columns, 0);
        self.numbers.iter_mut().for_each(Vec::clear);
        self.sources.clear();
        self.boards.clear();
    }

    /// Adds to a column, if it is one of the table's.
    #[inline(always)]
    pub(super) fn extend(&mut self, column: Column, values: impl IntoIterator<Item = u64>) {
        if self.columns.has(column) {
            self.numbers[column as usize].extend(values);
        }
    }

    /// Starts rows for consecutive cases of one shape.
    #[inline]
    pub(super) fn add_rows(&mut self, rows: usize, first: Label, source: &Arc<str>, shape: Shape) {
        self.len += rows;
        self.extend(Column::Case, (0..rows).map(|n| first.case + n as u64));
        self.extend(Column::Index, (0..rows).map(|n| first.index + n as u64));
        self.extend(Column::Rows, repeat_n(shape.rows as u64, rows));
        self.extend(Column::Cols, repeat_n(shape.cols as u64, rows));
        if self.columns.has(Column::Source) {
            self.sources.push((source.clone(), rows));
        }
    }

    #[inline]
    pub(super) fn add_clicks(&mut self, survey: &Survey) {
        self.extend(Column::Mines, [survey.mines]);
        self.extend(Column::Clicks, [survey.openings.total() + survey.lone]);
        self.extend(Column::Openings, [survey.openings.total()]);
    }

    #[inline]
    pub(super) fn add_details(&mut self, survey: &Survey) {
        self.extend(Column::Islands, [survey.islands.total()]);
        for (&column, cells) in Columns::CELLS.iter().zip(survey.cells) {
            self.extend(column, [cells]);
        }
    }

    pub(super) fn add_board(&mut self, board: Grid<'_>) {
        pttacg::encode(board, &mut self.boards);
        self.boards.push(b'\n');
    }
}
