//! Stands in for this folder in a build without Parquet.

#[derive(Debug)]
pub(crate) struct Types;

#[derive(Debug)]
pub(crate) struct StoredGroup;

#[derive(Debug, Default)]
pub(crate) struct Shards;

impl Shards {
    pub(crate) fn of_other_format() -> Shards {
        Shards
    }

    pub(crate) fn and(self, _: Shards) -> Shards {
        self
    }
}
