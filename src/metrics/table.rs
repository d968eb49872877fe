//! The columns of a stretch of boards.

use std::{iter::repeat_n, ops::Range, sync::Arc};

use super::{Column, Columns, Decimal, Quantity, column::COUNT, quantity::Fraction};
use crate::{
    batch::{
        Batch, Label,
        fields::{Field, Value},
    },
    bitmap::Shape,
    kernel::components::{boards::Answers, large::Metrics},
    memory::allocated,
};

/// The values of some columns for a stretch of boards, a row for each board.
#[derive(Debug)]
pub struct Table {
    len: usize,
    /// The columns that the table has, those that are being filled, and those that the user asked for.
    known: Columns,
    filling: Columns,
    shown: Columns,
    numbers: [Vec<u64>; COUNT],
    /// Each row's text, with a NUL after it.
    texts: [Vec<u8>; COUNT],
    /// Each source, and how many rows in turn are from it.
    sources: Vec<(Arc<str>, usize)>,
    /// The carried fields of each row, packed, and where each row's begin.
    fields: Vec<u8>,
    field_starts: Vec<usize>,
}

impl Default for Table {
    fn default() -> Table {
        Table {
            len: 0,
            known: Columns::NONE,
            filling: Columns::NONE,
            shown: Columns::NONE,
            numbers: [const { Vec::new() }; _],
            texts: [const { Vec::new() }; _],
            sources: Vec::new(),
            fields: Vec::new(),
            field_starts: Vec::new(),
        }
    }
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

    /// The values of a numeric column, in its [`unit`](crate::ValueType::unit)s, or `None` if the column
    /// is text or was not asked for.
    pub fn numbers(&self, column: Column) -> Option<&[u64]> {
        (self.shown.has(column) && column.is_numeric()).then(|| self.values(column))
    }

    /// The rounded values of a numeric quantity, or `None` if any of its
    /// [`columns`](Quantity::columns) was not asked for. A row whose divisor is zero has no value.
    pub fn decimals(&self, quantity: Quantity) -> Option<impl Iterator<Item = Option<Decimal>>> {
        let is_shown = quantity.columns().all(|column| self.numbers(column).is_some());
        is_shown.then(|| self.rounded(quantity))
    }

    /// The values of a text column, or `None` if the column is numeric or was not asked for.
    pub fn texts(&self, column: Column) -> Option<impl Iterator<Item = &str>> {
        (self.shown.has(column) && !column.is_numeric()).then(|| self.strings(column))
    }

    #[inline]
    pub(crate) fn fractions(&self, quantity: Quantity) -> impl Iterator<Item = Fraction> {
        let divisors = quantity.divisor.map_or(&[][..], |divisor| self.values(divisor));
        let values = self.values(quantity.column).iter().enumerate();
        let unit = quantity.column.value_type().unit();
        let divisor_unit = quantity.divisor.map_or(1, |divisor| divisor.value_type().unit());
        values.map(move |(row, &value)| {
            let divisor = divisors.get(row).copied().unwrap_or(1);
            Fraction(value.saturating_mul(divisor_unit), divisor.saturating_mul(unit))
        })
    }

    pub(crate) fn rounded(&self, quantity: Quantity) -> impl Iterator<Item = Option<Decimal>> {
        self.fractions(quantity).map(Fraction::rounded)
    }

    pub(crate) fn strings(&self, column: Column) -> impl Iterator<Item = &str> {
        let sources = if column == Column::Source { &self.sources[..] } else { &[] };
        let sources = sources.iter().flat_map(|(name, rows)| repeat_n(&**name, *rows));
        let lines = str::from_utf8(&self.texts[column as usize]).unwrap_or_default();
        sources.chain(lines.split_terminator('\0')).take(self.len)
    }

    /// The values of one of the fields that [`Solver::carry`](crate::Solver::carry) names, by its
    /// place among them.
    pub fn fields(&self, place: usize) -> impl Iterator<Item = Field<'_>> {
        self.carried_field(place).map(Value::field)
    }

    pub(crate) fn carried_field(&self, place: usize) -> impl Iterator<Item = Value<'_>> {
        (0..self.len).map(move |row| self.carried(row).nth(place).unwrap_or(Value::Missing))
    }

    pub(crate) fn carried(&self, row: usize) -> impl Iterator<Item = Value<'_>> {
        Value::unpack(
            self.field_starts
                .get(row..row + 2)
                .map_or(&[], |range| &self.fields[range[0]..range[1]]),
        )
    }

    /// Takes the fields of the boards that are left in a batch.
    pub(crate) fn carry(&mut self, batch: &Batch) {
        self.fields.clear();
        self.field_starts.push(0);
        for board in batch.boards() {
            self.fields.extend(batch.context(board.first).fields);
            self.field_starts.push(self.fields.len());
        }
    }

    pub(crate) fn values(&self, column: Column) -> &[u64] {
        &self.numbers[column as usize][..self.len]
    }

    pub(crate) fn values_mut(&mut self, column: Column) -> &mut [u64] {
        &mut self.numbers[column as usize][..self.len]
    }

    pub(crate) fn reset(&mut self, len: usize) {
        self.field_starts.clear();
        self.len = len;
        [self.known, self.filling, self.shown] = [Columns::NONE; 3];
    }

    /// Adds columns, whose values are then to be set.
    pub(crate) fn add(&mut self, columns: Columns) {
        (self.known, self.filling) = (self.known | columns, columns);
        for column in columns.iter() {
            let numbers = &mut self.numbers[column as usize];
            numbers.resize(numbers.len().max(if column.is_numeric() { self.len } else { 0 }), 0);
            self.texts[column as usize].clear();
        }
        if columns.has(Column::Source) {
            self.sources.clear();
        }
    }

    pub(crate) fn show(&mut self, columns: Columns) {
        self.shown = columns & self.known;
    }

    /// Keeps the rows that are marked. The sources are only added after the last call.
    pub(crate) fn retain(&mut self, keep: &[bool]) {
        for column in self.known.iter().filter(|column| column.is_numeric()) {
            let (values, mut kept) = (self.values_mut(column), 0);
            for (row, &keep) in keep.iter().enumerate() {
                values[kept] = values[row];
                kept += usize::from(keep);
            }
        }
        for column in self.known.iter().filter(|column| !column.is_numeric()) {
            let rows = self.texts[column as usize].split_inclusive(|&byte| byte == 0).zip(keep);
            self.texts[column as usize] =
                rows.filter(|row| *row.1).flat_map(|row| row.0).copied().collect();
        }
        self.len = keep.iter().filter(|&&keep| keep).count();
    }

    pub(crate) fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    /// Sets a column from `row` on, if it is one of those added last.
    #[inline(always)]
    pub(crate) fn set(
        &mut self,
        column: Column,
        row: usize,
        values: impl IntoIterator<Item = u64>,
    ) {
        if self.filling.has(column) {
            let numbers = &mut self.numbers[column as usize][row..];
            numbers.iter_mut().zip(values).for_each(|(number, value)| *number = value);
        }
    }

    /// Sets the case, index and size columns for some rows, which are consecutive cases of one shape.
    #[inline]
    pub(crate) fn label(&mut self, rows: Range<usize>, first: Label, shape: Shape) {
        let (row, offsets) = (rows.start, 0..rows.len());
        self.set(Column::Case, row, offsets.clone().map(|n| first.case + n as u64));
        self.set(Column::Index, row, offsets.clone().map(|n| first.index + n as u64));
        self.set(Column::Rows, row, offsets.clone().map(|_| shape.rows as u64));
        self.set(Column::Cols, row, offsets.map(|_| shape.cols as u64));
    }

    /// Gives the next so many rows their source.
    pub(crate) fn push_source(&mut self, source: &Arc<str>, rows: usize) {
        self.sources.push((source.clone(), rows));
    }

    #[inline]
    pub(crate) fn set_metrics(&mut self, row: usize, metrics: &Metrics) {
        self.set(Column::Mines, row, [metrics.mines]);
        self.set(Column::Clicks, row, [metrics.openings.total() + metrics.lone]);
        self.set(Column::Openings, row, [metrics.openings.total()]);
        self.set(Column::Islands, row, [metrics.islands.total()]);
        for (&column, cells) in Columns::CELLS.iter().zip(metrics.cells) {
            self.set(column, row, [cells]);
        }
    }

    /// Sets the rows from `row` on, for some of the boards that were solved together.
    #[inline]
    pub(crate) fn set_answers(&mut self, row: usize, answers: &Answers, boards: Range<usize>) {
        self.set_clicks(row, answers, boards.clone());
        self.set(Column::Mines, row, widened(&answers.mines, &boards));
        self.set(Column::Islands, row, widened(&answers.islands, &boards));
        if self.filling.has_any(Columns::CELLS) {
            for (&column, cells) in Columns::CELLS.iter().zip(&answers.cells) {
                self.set(column, row, widened(cells, &boards));
            }
        }
    }

    /// Like [`Table::set_answers`], for the openings and the clicks alone.
    #[inline]
    pub(crate) fn set_clicks(&mut self, row: usize, answers: &Answers, boards: Range<usize>) {
        let clicks = widened(&answers.openings, &boards).zip(widened(&answers.lone, &boards));
        self.set(Column::Clicks, row, clicks.map(|(openings, lone)| openings + lone));
        self.set(Column::Openings, row, widened(&answers.openings, &boards));
    }

    pub(crate) fn push_text(&mut self, column: Column, write: impl FnOnce(&mut Vec<u8>)) {
        write(&mut self.texts[column as usize]);
        self.texts[column as usize].push(0);
    }

    pub(crate) fn footprint(&self) -> usize {
        self.numbers.iter().map(allocated).chain(self.texts.iter().map(allocated)).sum::<usize>()
            + self.fields.capacity()
    }
}

#[inline(always)]
fn widened<'a>(counts: &'a [u32], boards: &Range<usize>) -> impl Iterator<Item = u64> + use<'a> {
    counts[boards.clone()].iter().map(|&count| count.into())
}
