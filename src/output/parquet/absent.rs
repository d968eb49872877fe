//! Stands in for this folder in a build without Parquet.

use std::convert::Infallible;

use super::{
    columns::Parquet,
    encoding::{Encoding, Target},
};
use crate::{Error, Result, chunk::Chunk};

impl Encoding for Parquet<'_> {
    type Part = ();
    type Scratch = ();
    type Sink<'o> = Infallible;

    fn begin<'o>(&self, _: Target<'o>) -> Result<Infallible> {
        Err(Error::usage("this build can't write Parquet; turn on the `parquet` feature"))
    }

    fn encode(&self, _: &mut Chunk, (): &mut (), (): &mut ()) {}

    fn append(&self, sink: &mut Infallible, _: &Chunk, (): &mut (), (): &mut ()) -> Result<()> {
        match *sink {}
    }

    fn finish<T>(&self, sink: Infallible, _: Result<T>) -> Result<T> {
        match sink {}
    }
}
