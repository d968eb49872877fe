//! One gzip member, made on many threads as pigz makes it.
//!
//! Each block is deflated by itself and flushed to a byte boundary, so the blocks join into one
//! stream. Their size is fixed, so the bytes don't depend on the threads or on how they were written.

use std::{
    collections::VecDeque,
    io::{self, Write},
    thread::{self, JoinHandle},
};

use flate2::{Compression, Crc, write::DeflateEncoder};

const BLOCK: usize = 1 << 20;
/// Deflate, with no name or time, from an unknown system.
const HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];
/// An empty block that is marked as the last.
const END: [u8; 2] = [3, 0];

pub(crate) struct Encoder<W> {
    output: W,
    threads: usize,
    block: Vec<u8>,
    running: VecDeque<JoinHandle<io::Result<Deflated>>>,
    crc: Crc,
}

struct Deflated {
    bytes: Vec<u8>,
    crc: Crc,
    /// The block, to be filled again.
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
    pub(crate) fn new(mut output: W, threads: usize) -> io::Result<Encoder<W>> {
        output.write_all(&HEADER)?;
        Ok(Encoder {
            output,
            threads,
            block: Vec::new(),
            running: VecDeque::new(),
            crc: Crc::new(),
        })
    }

    pub(crate) fn finish(mut self) -> io::Result<W> {
        let last = deflate(std::mem::take(&mut self.block))?;
        self.drain_to(0)?;
        self.append(last)?;
        self.output.write_all(
            &[&END[..], &self.crc.sum().to_le_bytes(), &self.crc.amount().to_le_bytes()].concat(),
        )?;
        Ok(self.output)
    }

    fn start_block(&mut self) -> io::Result<()> {
        let block = std::mem::take(&mut self.block);
        if self.threads == 1 {
            return self.append(deflate(block)?);
        }
        self.running.push_back(thread::Builder::new().spawn(|| deflate(block))?);
        self.drain_to(self.threads)
    }

    fn drain_to(&mut self, running: usize) -> io::Result<()> {
        while self.running.len() > running
            && let Some(oldest) = self.running.pop_front()
        {
            self.append(oldest.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?)?;
        }
        Ok(())
    }

    fn append(&mut self, Deflated { bytes, crc, spent }: Deflated) -> io::Result<()> {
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
