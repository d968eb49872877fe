//! Stands in for `typed.rs` in a build without Parquet, where no output keeps an array's type.

use std::sync::Arc;

use super::array::Form;
use crate::{Result, columnar::Types};

pub(super) fn types(_: &[Option<Arc<Form>>], _: &[String]) -> Result<Types> {
    Ok(Types)
}

impl Form {
    pub(super) fn write_leaf(&self, _: &[u8], _: &mut Vec<u8>) -> crate::Result<()> {
        Ok(())
    }
}
