//! An array's records with their type, for Parquet output.

use std::sync::Arc;

use parquet::{
    basic::{ConvertedType, LogicalType, Repetition, Type as Physical},
    errors::Result,
    schema::types::{Type, TypePtr},
};

use super::array::{Form, Scalar};
use crate::columnar::{
    self, Types,
    leaf::{self, Entry},
};

/// The types of the arrays with these `names`.
pub(super) fn types(forms: &[Option<Arc<Form>>], names: &[String]) -> crate::Result<Types> {
    let fields = forms.iter().zip(names).map(|(form, name)| {
        form.as_ref().map(|form| form.parquet_type(name).map(Into::into)).transpose()
    });
    Ok(Types {
        fields: fields.collect::<Result<_>>().map_err(crate::Error::input)?,
        ..Types::default()
    })
}

impl Form {
    /// The Parquet type: nested lists of the scalar, of which only the outermost is nullable.
    fn parquet_type(&self, name: &str) -> Result<TypePtr> {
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
            _ => (Physical::BYTE_ARRAY, UTF8),
        };
        let scalar =
            Type::primitive_type_builder("element", physical).with_converted_type(converted);
        let scalar = if physical == Physical::FIXED_LEN_BYTE_ARRAY {
            scalar.with_length(2).with_logical_type(Some(LogicalType::Float16))
        } else {
            scalar
        };
        columnar::lists_of(
            name,
            scalar.with_repetition(Repetition::REQUIRED).build()?,
            self.dimensions.len(),
            Repetition::OPTIONAL,
        )
    }

    pub(super) fn write_leaf(&self, record: &[u8], out: &mut Vec<u8>) {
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
            leaf::push_levels((depth - restarted.count()) as i16, 1 + depth as i16, &mut entries);
            let Some(bytes) =
                record.get(n * size..(n + 1) * size).filter(|_| depth == self.dimensions.len())
            else {
                continue;
            };
            match self.scalar {
                Scalar::Number(element) => match (element.kind, element.size) {
                    (b'b', _) => Entry::Number((bytes[0] != 0).into()).push(&mut entries),
                    (b'f', 2) => Entry::Bytes(&(element.bits(bytes, 0) as u16).to_le_bytes())
                        .push(&mut entries),
                    _ => Entry::Number(element.bits(bytes, 0).cast_signed()).push(&mut entries),
                },
                scalar => Entry::Bytes(scalar.text(bytes).as_bytes()).push(&mut entries),
            }
        }
        leaf::push_leaf(&entries, out);
    }
}
