//! An array's records with their type, for Parquet output.

use std::sync::Arc;

use parquet::{
    basic::{ConvertedType, LogicalType, Repetition, TimeUnit, Type as Physical},
    errors::Result,
    schema::types::Type,
};

use super::array::{Form, NOT_A_TIME, Scalar};
use crate::columnar::{
    self, FieldType, Types, arrow,
    leaf::{self, Entry},
};
use crate::{Error, batch::token::TokenKind};

/// The types of the arrays with these `names`.
pub(super) fn types(forms: &[Option<Arc<Form>>], names: &[String]) -> crate::Result<Types> {
    let fields = forms
        .iter()
        .zip(names)
        .map(|(form, name)| form.as_ref().map(|form| form.field_type(name)).transpose());
    Ok(Types { fields: fields.collect::<Result<_>>().map_err(Error::input)?, ..Types::default() })
}

/// The nanoseconds in a tick as it is written. Parquet has fewer units than NumPy.
fn written_tick(kind: TokenKind, nanos: i64) -> i64 {
    match kind {
        TokenKind::Date => nanos,
        TokenKind::Duration => nanos.min(1_000_000_000),
        _ => nanos.min(1_000_000),
    }
}

impl Form {
    /// Nested lists of the scalar. Only the outermost may be null, and a time.
    fn field_type(&self, name: &str) -> Result<FieldType> {
        use ConvertedType::*;
        let (physical, converted) = match self.scalar {
            Scalar::Number(element) => match (element.kind, element.size) {
                (b'b', _) => (Physical::BOOLEAN, NONE),
                (b'f', 2) => (Physical::FIXED_LEN_BYTE_ARRAY, NONE),
                (b'f', size) => (if size == 4 { Physical::FLOAT } else { Physical::DOUBLE }, NONE),
                (kind, size) => {
                    let widths = if kind == b'i' {
                        [INT_8, INT_16, NONE, NONE]
                    } else {
                        [UINT_8, UINT_16, UINT_32, UINT_64]
                    };
                    (
                        if size == 8 { Physical::INT64 } else { Physical::INT32 },
                        widths[size.ilog2() as usize],
                    )
                }
            },
            Scalar::Ticks(_, TokenKind::Date, _) => (Physical::INT32, DATE),
            Scalar::Ticks(..) => (Physical::INT64, NONE),
            Scalar::Bytes(_) => (Physical::BYTE_ARRAY, NONE),
            Scalar::Unicode(_) => (Physical::BYTE_ARRAY, UTF8),
        };
        let scalar =
            Type::primitive_type_builder("element", physical).with_converted_type(converted);
        let scalar = match self.scalar {
            Scalar::Ticks(_, TokenKind::Timestamp, nanos) => {
                let unit = match nanos {
                    1 => TimeUnit::NANOS,
                    1000 => TimeUnit::MICROS,
                    _ => TimeUnit::MILLIS,
                };
                scalar.with_logical_type(Some(LogicalType::timestamp(false, unit)))
            }
            _ if physical == Physical::FIXED_LEN_BYTE_ARRAY => {
                scalar.with_length(2).with_logical_type(Some(LogicalType::Float16))
            }
            _ => scalar,
        };
        let repetition = if matches!(self.scalar, Scalar::Ticks(..)) {
            Repetition::OPTIONAL
        } else {
            Repetition::REQUIRED
        };
        let parquet = columnar::lists_of(
            name,
            scalar.with_repetition(repetition).build()?,
            self.dimensions.len(),
            Repetition::OPTIONAL,
        )?;
        let arrow = match self.scalar {
            Scalar::Ticks(_, kind @ TokenKind::Duration, nanos) => {
                arrow::duration(&parquet, written_tick(kind, nanos))
            }
            _ => None,
        };
        Ok(FieldType { arrow, ..parquet.into() })
    }

    pub(super) fn write_leaf(&self, record: &[u8], out: &mut Vec<u8>) -> crate::Result<()> {
        // Below an axis of length 0 there is nothing, and each list down to it is one empty entry.
        let depth = self.dimensions.iter().take_while(|&&len| len > 0).count();
        let dimensions = &self.dimensions[..depth];
        let size = self.scalar.size();
        let mut entries = Vec::new();
        for n in 0..dimensions.iter().product() {
            let mut span = 1;
            let restarted = dimensions.iter().rev().take_while(|&&len| {
                span *= len;
                n % span == 0
            });
            let repetition = (depth - restarted.count()) as i16;
            let bytes =
                record.get(n * size..(n + 1) * size).filter(|_| depth == self.dimensions.len());
            let (definition, bytes) = match (self.scalar, bytes) {
                (Scalar::Ticks(element, ..), Some(bytes))
                    if element.bits(bytes, 0).cast_signed() == NOT_A_TIME =>
                {
                    (depth + depth.min(1), None)
                }
                (Scalar::Ticks(..), Some(_)) => (1 + depth + depth.min(1), bytes),
                _ => (1 + depth, bytes),
            };
            leaf::push_levels(repetition, definition as i16, &mut entries);
            let Some(bytes) = bytes else { continue };
            match self.scalar {
                Scalar::Number(element) => match (element.kind, element.size) {
                    (b'b', _) => Entry::Number((bytes[0] != 0).into()).push(&mut entries),
                    (b'f', 2) => Entry::Bytes(&(element.bits(bytes, 0) as u16).to_le_bytes())
                        .push(&mut entries),
                    _ => Entry::Number(element.bits(bytes, 0).cast_signed()).push(&mut entries),
                },
                Scalar::Ticks(element, kind, nanos) => {
                    let ticks = element
                        .bits(bytes, 0)
                        .cast_signed()
                        .checked_mul(nanos / written_tick(kind, nanos));
                    let ticks = ticks
                        .filter(|&days| kind != TokenKind::Date || i32::try_from(days).is_ok());
                    Entry::Number(
                        ticks.ok_or_else(|| Error::input("the time is beyond Parquet's range"))?,
                    )
                    .push(&mut entries)
                }
                scalar => {
                    let string = scalar.string(bytes);
                    if matches!(scalar, Scalar::Unicode(_)) && str::from_utf8(&string).is_err() {
                        return Err(Error::input("the text is not Unicode"));
                    }
                    Entry::Bytes(&string).push(&mut entries)
                }
            }
        }
        leaf::push_leaf(&entries, out);
        Ok(())
    }
}
