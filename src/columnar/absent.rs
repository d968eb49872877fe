//! Stands in for this folder in a build without Parquet.

#[derive(Debug, Clone)]
pub(crate) struct Types;

impl Types {
    pub(crate) fn has_same_names(&self, _: &Types) -> bool {
        true
    }
}

#[derive(Debug, Default)]
pub(crate) struct Shards;

impl Shards {
    pub(crate) fn and(self, _: Shards) -> Shards {
        self
    }
}
