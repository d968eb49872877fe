//! The parser of the formats that hold one board, near the start of a file.

use crate::{
    Result,
    batch::context::Context,
    bitmap::{Bitmap, Cell},
    input::{
        Collector,
        bytes::cut::Cut,
        parse::parser::{Parser, Started},
    },
};

type Decode = Box<dyn Fn(&[u8]) -> Result<(Bitmap, Option<Cell>)> + Send>;

pub(super) struct OneBoard {
    decode: Decode,
    bytes: Vec<u8>,
}

impl OneBoard {
    /// How far into a file the board may reach.
    const REACH: usize = 16 << 20;

    pub(super) fn open(decode: fn(&[u8]) -> Result<Bitmap>) -> Started {
        OneBoard::with_start(move |bytes| Ok((decode(bytes)?, None)))
    }

    pub(super) fn with_start(
        decode: impl Fn(&[u8]) -> Result<(Bitmap, Option<Cell>)> + Send + 'static,
    ) -> Started {
        Ok((Box::new(OneBoard { decode: Box::new(decode), bytes: Vec::new() }), 0))
    }
}

impl Parser for OneBoard {
    fn cut(&self) -> Cut {
        Cut::Every(1)
    }

    fn has_only_layouts(&self) -> bool {
        true
    }

    fn parse(&mut self, piece: &[u8], last: bool, out: &mut Collector<'_>) -> Result<()> {
        self.bytes.extend(&piece[..piece.len().min(OneBoard::REACH - self.bytes.len())]);
        if last {
            let (board, start) = match (self.decode)(&self.bytes) {
                Ok(decoded) => decoded,
                Err(error) => return out.reject(error),
            };
            out.batch.push(board.grid());
            out.batch.set_context(Context { start, ..Context::default() });
        }
        Ok(())
    }
}
