//! The values of one chunk, while they wait for their row group.

use std::sync::{Arc, LazyLock};

use super::grids::{GridCells, Pages};
use crate::{
    batch::fields::Value, columnar::stored::KeptRows, memory::Footprint,
    output::inference::types_holding,
};

#[derive(Default)]
pub(crate) struct ChunkRows {
    pub len: usize,
    /// Set if some of the carried fields are still in the input.
    pub kept: Option<KeptRows>,
    /// The fields after the last of these have no values.
    fields: Vec<Values>,
}

/// One field's values. Only the vectors that suit its type are used.
#[derive(Default)]
pub(super) struct Values {
    /// Carried fields and text.
    pub packed: Vec<u8>,
    pub whole: Vec<i64>,
    pub decimals: Vec<Option<f64>>,
    pub pages: Pages,
    /// The types that hold all the carried values, unless those are all null.
    types: Option<u8>,
}

impl Footprint for Values {
    /// Counts the bytes in use rather than allocated, since this decides where row groups end.
    fn footprint(&self) -> usize {
        let Values { packed, whole, decimals, pages, .. } = self;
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
        for (field, value) in values.enumerate() {
            let Values { packed, types, .. } = self.field(field);
            value.pack(packed);
            if *types != Some(0) {
                *types = narrowed(*types, types_holding(value));
            }
        }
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

    /// The input's rows, if this field is still in it.
    pub(super) fn stored(&self, field: usize) -> Option<&KeptRows> {
        self.kept.as_ref().filter(|kept| kept.group.file.has(field))
    }

    pub(super) fn types(&self, field: usize) -> Option<u8> {
        if self.stored(field).is_some() { Some(0) } else { self.fields.get(field)?.types }
    }

    pub(super) fn take(&mut self, field: usize) -> Part {
        match self.stored(field) {
            Some(kept) => Part::Stored(kept.clone()),
            None => Part::Held(
                self.fields.get_mut(field).map(std::mem::take).unwrap_or_default().into(),
                self.len,
            ),
        }
    }
}

/// One field of a chunk's rows.
pub(super) enum Part {
    /// The values, and their number.
    Held(Box<Values>, usize),
    Stored(KeptRows),
    /// The entries of each leaf, for some chunks of one stored group. Whichever thread asks first decodes them.
    Decoded(Arc<Decoding>),
}

pub(super) type Decoding =
    LazyLock<Vec<crate::Result<Vec<u8>>>, Box<dyn FnOnce() -> Vec<crate::Result<Vec<u8>>> + Send>>;

/// The types that are in both sets. `None` allows any.
pub(super) fn narrowed(types: Option<u8>, others: Option<u8>) -> Option<u8> {
    types.into_iter().chain(others).reduce(|all, more| all & more)
}
