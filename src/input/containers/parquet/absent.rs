//! Stands in for this folder in a build without Parquet.

use std::path::Path;

use super::{Contents, Located};
use crate::{Error, Result, columnar::Shards, input::settings::field_map::FieldMap};

pub(super) fn open(_: Located<'_>) -> Result<Contents<'_>> {
    Err(Error::input("this build can't read Parquet; turn on the `parquet` feature"))
}

pub(in crate::input) fn shard(_: &Path, _: &FieldMap) -> Option<Shards> {
    None
}

pub(in crate::input) fn integer_keys<'p>(_: impl Iterator<Item = &'p Path>) -> Vec<String> {
    Vec::new()
}
