//! The values that wait for their row group, and how a group is encoded.

use bytes::Bytes;
use parquet::{
    column::writer::{ColumnCloseResult, ColumnWriter, get_column_writer},
    errors::Result,
    file::{
        properties::WriterPropertiesPtr,
        writer::{SerializedPageWriter, TrackedWrite},
    },
    schema::types::ColumnDescPtr,
};

use super::grids::{self, GridCells, Pages};
use crate::{
    batch::fields::Value,
    columnar::leaf::{self, Entries, Entry},
    memory::Footprint,
    output::value,
};

#[derive(Default)]
pub(crate) struct ChunkRows {
    pub len: usize,
    /// The fields after the last of these have no values.
    fields: Vec<Values>,
}

/// One field's values. Only the vectors that suit its type are used.
#[derive(Default)]
pub(super) struct Values {
    /// Carried fields and text.
    packed: Vec<u8>,
    whole: Vec<i64>,
    decimals: Vec<Option<f64>>,
    pages: Pages,
}

impl Footprint for Values {
    /// Counts the bytes in use rather than allocated, since this decides where row groups end.
    fn footprint(&self) -> usize {
        let Values { packed, whole, decimals, pages } = self;
        packed.len() + size_of_val(&whole[..]) + size_of_val(&decimals[..]) + pages.unpacked
    }
}

impl Footprint for ChunkRows {
    fn footprint(&self) -> usize {
        self.fields.iter().map(Values::footprint).sum()
    }
}

impl ChunkRows {
    fn field(&mut self, field: usize) -> &mut Values {
        self.fields.resize_with(self.fields.len().max(field + 1), Values::default);
        &mut self.fields[field]
    }

    pub(crate) fn push(&mut self, field: usize, value: Value<'_>) {
        value.pack(&mut self.field(field).packed);
    }

    pub(crate) fn push_carried<'v>(&mut self, values: impl Iterator<Item = Value<'v>>) {
        values.enumerate().for_each(|(field, value)| self.push(field, value));
    }

    pub(crate) fn push_whole(&mut self, field: usize, numbers: impl Iterator<Item = u64>) {
        self.field(field).whole.extend(numbers.map(u64::cast_signed));
    }

    pub(crate) fn push_decimals(
        &mut self,
        field: usize,
        values: impl Iterator<Item = Option<f64>>,
    ) {
        self.field(field).decimals.extend(values);
    }

    pub(crate) fn push_grid(&mut self, field: usize, cells: GridCells<'_>) {
        self.field(field).pages.push(cells);
    }

    pub(crate) fn finish(&mut self, len: usize) {
        self.len = len;
        self.fields.iter_mut().for_each(|values| values.pages.finish());
    }

    /// Takes out one field's values, with their number.
    pub(super) fn take(&mut self, field: usize) -> (Values, usize) {
        (self.fields.get_mut(field).map(std::mem::take).unwrap_or_default(), self.len)
    }
}

/// The columns of one field of a row group, ready to be appended to the file.
pub(super) type Encoded = Vec<(Bytes, ColumnCloseResult)>;

/// Encodes a field's values from each chunk of a row group, as the `columns` that are its leaves.
pub(super) fn encode(
    mut parts: Vec<(Values, usize)>,
    columns: Vec<ColumnDescPtr>,
    properties: WriterPropertiesPtr,
) -> Result<Encoded> {
    let encode_leaf = |(leaf, column)| {
        let mut bytes = TrackedWrite::new(Vec::new());
        let mut pages = SerializedPageWriter::new(&mut bytes);
        let closed = if parts.iter().any(|(values, _)| values.pages.unpacked > 0) {
            grids::write(parts.drain(..).map(|(values, _)| values.pages), column, &mut pages)?
        } else {
            let mut writer = get_column_writer(column, properties.clone(), Box::new(pages));
            parts.iter().try_for_each(|(values, len)| write(values, *len, leaf, &mut writer))?;
            writer.close()?
        };
        Ok((bytes.into_inner()?.into(), closed))
    };
    columns.into_iter().enumerate().map(encode_leaf).collect()
}

fn write(values: &Values, len: usize, leaf: usize, writer: &mut ColumnWriter<'_>) -> Result<()> {
    match writer {
        ColumnWriter::Int64ColumnWriter(writer) if !values.whole.is_empty() => {
            writer.write_batch(&values.whole, None, None).map(drop)
        }
        ColumnWriter::DoubleColumnWriter(writer) if !values.decimals.is_empty() => {
            let levels = Vec::from_iter(values.decimals.iter().map(|value| value.is_some().into()));
            let present = Vec::from_iter(values.decimals.iter().flatten().copied());
            writer.write_batch(&present, Some(&levels), None).map(drop)
        }
        _ => {
            let mut entries = Vec::new();
            Value::unpack(&values.packed)
                .take(len)
                .for_each(|value| push_leaf(value, leaf, &mut entries));
            leaf::write(writer, Entries(&entries))
        }
    }
}

/// Adds one leaf's entries. A value with no type is an optional string.
fn push_leaf(value: Value<'_>, leaf: usize, entries: &mut Vec<u8>) {
    if let Value::Leaves(leaves) = value {
        return entries.extend(Entries::of_leaves(leaves).nth(leaf).map_or(&[][..], |leaf| leaf.0));
    }
    let text = value::text(value);
    leaf::push_levels(0, text.is_some().into(), entries);
    if let Some(text) = text {
        Entry::Bytes(&text).push(entries);
    }
}
