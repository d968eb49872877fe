//! The one interface between the pipeline and every format of output.

use std::{fs::File, io::Write};

use crate::{
    Result,
    bitmap::Shape,
    chunk::{Chunk, notes::Schema},
    memory::Footprint,
    pool::Pool,
};

/// A way to write chunks. Each is encoded in parallel into a part, and the parts are appended to one
/// sink in the order of the input.
pub(crate) trait Encoding: Sync {
    type Part: Footprint + Default + Send + Sync;
    /// A thread's working memory.
    type Scratch: Default + Send;
    /// An output that has begun.
    type Sink<'o>: Send;

    fn begin<'o>(&self, target: Target<'o>) -> Result<Self::Sink<'o>>;

    /// Takes the schema of each source in turn, if the job carries more than text.
    fn declare(&self, _sink: &mut Self::Sink<'_>, _schema: &Schema) -> Result<()> {
        Ok(())
    }

    /// Starts the part over. It may end the chunk at a board that the format can't hold.
    fn encode(&self, chunk: &mut Chunk, part: &mut Self::Part, scratch: &mut Self::Scratch);

    fn append(
        &self,
        sink: &mut Self::Sink<'_>,
        chunk: &Chunk,
        part: &mut Self::Part,
        scratch: &mut Self::Scratch,
    ) -> Result<()>;

    /// Ends the output, and passes on the run's `outcome`. After a failure, the boards before it are kept.
    fn finish<T>(&self, sink: Self::Sink<'_>, outcome: Result<T>) -> Result<T>;
}

/// Where an output goes, and what is known of its boards before any is read.
pub(crate) struct Target<'o> {
    pub writer: &'o mut (dyn Write + Send),
    /// The file behind `writer`, if a header may be filled in afterwards.
    pub file: Option<&'o File>,
    pub pool: &'o Pool,
    /// Whether carried values of JSON stay text, rather than get the type that holds them.
    pub as_is: bool,
    pub count: Option<u64>,
    pub shape: Option<Shape>,
}
