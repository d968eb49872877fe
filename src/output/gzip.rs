//! One gzip member, made on many threads as pigz makes it.
//!
//! Each block is deflated by itself and flushed to a byte boundary, so the blocks join into one
//! stream. Their size is fixed, so the bytes don't depend on the threads or on how they were written.

use std::io::{self, Write};

use flate2::{Compression, Crc, write::DeflateEncoder};

use crate::pool::{Chores, Pool};

const BLOCK: usize = 1 << 20;
/// Deflate, with no name or time, from an unknown system.
const HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];
/// An empty block that is marked as the last.
const END: [u8; 2] = [3, 0];

pub(crate) struct Encoder<W> {
    output: W,
    is_started: bool,
    block: Vec<u8>,
    running: Chores<io::Result<Deflated>>,
    crc: Crc,
}

struct Deflated {
    bytes: Vec<u8>,
    crc: Crc,
    /// The buffer of the uncompressed block, returned so that it can be reused.
    spent: Vec<u8>,
}

fn deflate(mut block: Vec<u8>) -> io::Result<Deflated> {
    let mut encoder = DeflateEncoder::new(Vec::new(), Compression::new(2));
    let mut crc = Crc::new();
    crc.update(&block);
    encoder.write_all(&block)?;
    block.clear();
    Ok(Deflated { bytes: encoder.flush_finish()?, crc, spent: block })
}

impl<W: Write> Encoder<W> {
    pub(crate) fn new(output: W, pool: &Pool) -> Encoder<W> {
        let running = Chores::new(pool);
        Encoder { output, is_started: false, block: Vec::new(), running, crc: Crc::new() }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.block.is_empty() && self.running.is_empty() && !self.is_started
    }

    pub(crate) fn finish(mut self) -> io::Result<()> {
        self.start_block()?;
        while let Some(deflated) = self.running.pop() {
            self.append(deflated?)?;
        }
        let (sum, len) = (self.crc.sum().to_le_bytes(), self.crc.amount().to_le_bytes());
        self.output.write_all(&[&END[..], &sum, &len].concat())?;
        self.output.flush()
    }

    fn start_block(&mut self) -> io::Result<()> {
        let block = std::mem::take(&mut self.block);
        self.running.push(block.len(), || deflate(block));
        while let Some(deflated) = self.running.pop_if_due(0) {
            self.append(deflated?)?;
        }
        Ok(())
    }

    fn append(&mut self, Deflated { bytes, crc, spent }: Deflated) -> io::Result<()> {
        if !std::mem::replace(&mut self.is_started, true) {
            self.output.write_all(&HEADER)?;
        }
        self.crc.combine(&crc);
        self.block = spent;
        self.output.write_all(&bytes)
    }
}

impl<W: Write> Write for Encoder<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let taken = bytes.len().min(BLOCK - self.block.len());
        self.block.extend(&bytes[..taken]);
        if self.block.len() == BLOCK {
            self.start_block()?;
        }
        Ok(taken)
    }

    /// Does nothing, as ending a block early would make the bytes depend on timing.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
