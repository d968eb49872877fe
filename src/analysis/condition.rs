//! Keeps the boards that meet some conditions.

use std::{cmp::Ordering, str::FromStr};

use super::{Column, Table, measure::Measurer};
use crate::{Error, Result, pipeline::chunk::Chunk};

/// A test of one numeric column, such as `clicks>=200`, by `<`, `<=`, `=`, `!=`, `>=` or `>`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Condition {
    column: Column,
    /// Whether a value passes that is less than, equal to or greater than the bound.
    passes: [bool; 3],
    bound: u64,
}

impl Condition {
    pub(crate) fn column(&self) -> Column {
        self.column
    }

    #[inline]
    pub(crate) fn holds(&self, table: &Table, row: usize) -> bool {
        let order = table.numbers(self.column)[row].cmp(&self.bound);
        self.passes[(order as i8 - Ordering::Less as i8) as usize]
    }
}

impl FromStr for Condition {
    type Err = Error;

    fn from_str(text: &str) -> Result<Condition> {
        let malformed = || {
            let form = "a column, one of < <= = != >= >, and a whole number, as in 'clicks>=200'";
            Error::usage(format_args!("`{text}` is no condition; write {form}"))
        };
        let is_operator = |c: char| "<=>!".contains(c);
        let (name, rest) = text.split_at(text.find(is_operator).ok_or_else(malformed)?);
        let (operator, bound) =
            rest.split_at(rest.find(|c| !is_operator(c)).ok_or_else(malformed)?);
        let passes = match operator {
            "<" => [true, false, false],
            "<=" => [true, true, false],
            "=" | "==" => [false, true, false],
            "!=" => [true, false, true],
            ">=" => [false, true, true],
            ">" => [false, false, true],
            _ => return Err(malformed()),
        };
        let column = name.parse::<Column>()?.require_numeric()?;
        Ok(Condition {
            column,
            passes,
            bound: bound.trim().replace('_', "").parse().map_err(|_| malformed())?,
        })
    }
}

/// Drops the boards of a batch that fail a condition. With `conditions` in order of cost, a dear
/// column is only measured on the boards that the cheap ones let through.
pub(crate) fn apply(conditions: &[Condition], chunk: &mut Chunk, measurer: &mut Measurer) {
    for round in conditions.chunk_by(|a, b| a.column.cost() == b.column.cost()) {
        measurer.measure(chunk, round.iter().map(Condition::column).collect());
        chunk
            .batch
            .retain(|row| round.iter().all(|condition| condition.holds(&measurer.table, row)));
    }
}
