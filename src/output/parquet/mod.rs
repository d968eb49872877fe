//! Writes Parquet: the carried fields, then some columns, and then any grids.

mod category;
mod column;
mod encode;
mod footer;
mod grids;
mod groups;
mod rows;
mod sink;

use std::io;

use parquet::{
    basic::{LogicalType, Repetition, Type as Physical},
    errors::ParquetError,
    schema::types::{Type, TypePtr},
};

use self::{grids::GridCells, rows::ChunkRows, sink::ParquetSink};
use super::{
    columns::Parquet,
    encoding::{Encoding, Target},
};
use crate::{
    Error, Quantity, Result, ValueType,
    batch::fields::Value,
    bitmap::{Bitmap, Shape, codes::Codes},
    chunk::{Chunk, notes::Schema},
    columnar::{self, stored::KeptRows},
    kernel::position::Seen,
    metrics::position::seen,
};

impl Encoding for Parquet<'_> {
    type Part = ChunkRows;
    type Scratch = Bitmap;
    type Sink<'o> = ParquetSink<'o>;

    fn begin<'o>(&self, target: Target<'o>) -> Result<ParquetSink<'o>> {
        let mut own =
            self.columns.iter().map(|&column| quantity_type(column)).collect::<Result<Vec<_>>>()?;
        own.extend(self.has_odds.then(odds_types).transpose()?.into_iter().flatten());
        own.extend(self.has_layouts.then(board_type).transpose()?);
        Ok(ParquetSink::new(
            target.writer,
            self.carried.unwrap_or_default(),
            own,
            !target.as_is,
            target.pool,
        ))
    }

    fn declare(&self, sink: &mut ParquetSink<'_>, schema: &Schema) -> Result<()> {
        sink.declare(schema)
    }

    fn encode(&self, chunk: &mut Chunk, rows: &mut ChunkRows, spare: &mut Bitmap) {
        *rows = ChunkRows::default();
        if self.has_layouts {
            chunk.require(check_size);
        }
        let carried = self.carried.map_or(0, <[String]>::len);
        let runs = chunk
            .batch
            .runs()
            .iter()
            .map(|run| run.first.index - 1..run.first.index - 1 + run.count as u64);
        rows.kept = chunk.stored.as_ref().and_then(|group| KeptRows::new(group, runs));
        for board in chunk.batch.boards().take_while(|_| self.carried != Some(&[])) {
            let packed = chunk.batch.context(board.first).fields;
            match self.carried {
                // A file has its fields in every row or in none.
                _ if packed.is_empty() && chunk.stored.is_some() => break,
                Some(_) => rows.push_carried(Value::unpack(packed).take(carried)),
                None => rows.push_carried(
                    Value::unpack_all(packed)
                        .filter(|value| !matches!(value, Value::Json(_) | Value::Text(_))),
                ),
            }
        }
        let table = &chunk.table;
        for (field, &column) in (carried..).zip(self.columns) {
            match column.value_type() {
                ValueType::Whole => {
                    rows.push_whole(field, table.values(column.dividend()).iter().copied())
                }
                ValueType::Decimal => rows
                    .push_decimals(field, table.rounded(column).map(|value| Some(value?.to_f64()))),
                ValueType::Text => {
                    let texts = table.strings(column.dividend());
                    texts.for_each(|text| rows.push(field, Value::Text(text.as_bytes())));
                }
            }
        }
        for board in chunk.batch.boards().take_while(|_| self.has_odds || self.has_layouts) {
            let (mines, play) =
                (chunk.batch.grid(&board, spare), chunk.batch.context(board.first).play);
            let mut field = carried + self.columns.len();
            if self.has_odds {
                match seen(mines, play) {
                    Seen::Codes(codes) => rows.push_grid(field, GridCells::Position(codes)),
                    open => {
                        rows.push_grid(field, GridCells::Position(Codes(open.to_codes().grid())))
                    }
                }
                rows.push_grid(field + 1, GridCells::Odds(board.shape, play.odds));
                field += 2;
            }
            if self.has_layouts {
                rows.push_grid(field, GridCells::Layout(mines));
            }
        }
        rows.finish(table.len());
    }

    fn append(
        &self,
        sink: &mut ParquetSink<'_>,
        _: &Chunk,
        rows: &mut ChunkRows,
        _: &mut Bitmap,
    ) -> Result<()> {
        sink.add(std::mem::take(rows))
    }

    fn finish<T>(&self, sink: ParquetSink<'_>, outcome: Result<T>) -> Result<T> {
        sink.close(outcome)
    }
}

/// An error of the output, unless it is one that reading a stored field has given.
fn failed(error: ParquetError) -> Error {
    Error::write(match error {
        ParquetError::External(cause) => match cause.downcast::<Error>() {
            Ok(error) => return *error,
            Err(cause) => cause.downcast().map_or_else(io::Error::other, |cause| *cause),
        },
        error => io::Error::other(error),
    })
}

fn check_size(shape: Shape) -> Result<()> {
    match shape.cells() {
        ..=0x100_0000 => Ok(()),
        _ => Err(Error::past_limit(
            "a board is written to Parquet with at most 16,777,216 cells; use .npy",
        )),
    }
}

fn quantity_type(quantity: Quantity) -> Result<TypePtr> {
    let name = quantity.to_string();
    let number = |physical, repetition| columnar::primitive(&name, physical, repetition);
    let built = match quantity.value_type() {
        ValueType::Whole => number(Physical::INT64, Repetition::REQUIRED),
        ValueType::Decimal => number(Physical::DOUBLE, Repetition::OPTIONAL),
        ValueType::Text => columnar::string(&name),
    };
    built.map_err(failed)
}

fn board_type() -> Result<TypePtr> {
    grid_type("board", Physical::BOOLEAN, None)
}

fn odds_types() -> Result<[TypePtr; 2]> {
    let int8 = LogicalType::integer(8, true);
    Ok([
        grid_type("position", Physical::INT32, Some(int8))?,
        grid_type("odds", Physical::FLOAT, None)?,
    ])
}

fn grid_type(name: &str, physical: Physical, logical: Option<LogicalType>) -> Result<TypePtr> {
    let cell = Type::primitive_type_builder("element", physical).with_logical_type(logical);
    let cell = cell.with_repetition(Repetition::REQUIRED).build();
    cell.and_then(|cell| columnar::lists_of(name, cell, 2, Repetition::REQUIRED)).map_err(failed)
}
