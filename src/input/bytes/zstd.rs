//! Undoes zstd. Frames don't depend on each other, so the small ones that `pzstd` or `cat` leave
//! in a file are decoded side by side.

use std::{
    collections::VecDeque,
    io::{self, Cursor, Read},
    sync::mpsc::{self, Receiver},
    thread,
};

use super::{ByteStream, decode::failing};

/// The stored bytes that are worth a thread, and the most of one frame.
const BATCH: usize = 1 << 19;
const LARGEST_FRAME: usize = 8 << 20;
/// A thread gets so many blocks ahead of the reader.
const BLOCKS_AHEAD: usize = 64;
const BLOCK: usize = 1 << 18;
/// More would outrun the one thread that takes their bytes.
const MOST_THREADS: usize = 16;

pub(super) fn decode(stored: ByteStream<'_>, threads: usize) -> ByteStream<'_> {
    if threads < 2 {
        return in_order(stored);
    }
    let threads = threads.min(MOST_THREADS);
    Box::new(Frames {
        threads,
        stored: Some(stored),
        waiting: Vec::new(),
        decoded: VecDeque::new(),
    })
}

fn in_order(stored: ByteStream<'_>) -> ByteStream<'_> {
    match zstd::Decoder::new(stored) {
        Ok(decoder) => Box::new(Explained(decoder)),
        Err(error) => failing(error),
    }
}

struct Frames<'a> {
    threads: usize,
    stored: Option<ByteStream<'a>>,
    /// What has been read of it, from the start of a frame.
    waiting: Vec<u8>,
    decoded: VecDeque<ByteStream<'a>>,
}

impl<'a> Frames<'a> {
    /// Starts on the next whole frames. From a frame that is large, damaged or cut short, the
    /// rest is decoded in order, and so gives the same bytes and errors as on one thread.
    fn start(&mut self, mut stored: ByteStream<'a>) -> ByteStream<'a> {
        let mut whole = 0;
        while whole < BATCH {
            if let Ok(len @ 1..) =
                zstd::zstd_safe::find_frame_compressed_size(&self.waiting[whole..])
            {
                whole += len;
                continue;
            }
            let room = (whole + LARGEST_FRAME).saturating_sub(self.waiting.len()).min(BATCH);
            match (&mut stored).take(room as u64).read_to_end(&mut self.waiting) {
                Ok(1..) => continue,
                Ok(0) if self.waiting.is_empty() => return Box::new(io::empty()),
                Ok(0) => {}
                Err(error) => stored = failing(error),
            }
            return in_order(Box::new(
                Cursor::new(std::mem::take(&mut self.waiting)).chain(stored),
            ));
        }
        self.stored = Some(stored);
        let (frames, (sender, blocks)) =
            (Vec::from_iter(self.waiting.drain(..whole)), mpsc::sync_channel(BLOCKS_AHEAD));
        let decode = move || {
            let mut decoder = in_order(Box::new(Cursor::new(frames)));
            loop {
                let mut block = Vec::with_capacity(BLOCK);
                let outcome = (&mut decoder).take(BLOCK as u64).read_to_end(&mut block);
                sender.send(Ok(block)).ok()?;
                match outcome {
                    Ok(BLOCK) => {}
                    outcome => return sender.send(Err(outcome.err()?)).ok(),
                }
            }
        };
        thread::Builder::new()
            .spawn(decode)
            .map_or_else(failing, |_| Box::new(Blocks { blocks, block: Cursor::default() }))
    }
}

impl Read for Frames<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            while self.decoded.len() <= self.threads
                && let Some(stored) = self.stored.take()
            {
                let next = self.start(stored);
                self.decoded.push_back(next);
            }
            match self.decoded.front_mut().map(|first| first.read(buffer)).transpose()? {
                Some(0) if !buffer.is_empty() => self.decoded.pop_front(),
                read => return Ok(read.unwrap_or(0)),
            };
        }
    }
}

/// What another thread decodes.
struct Blocks {
    blocks: Receiver<io::Result<Vec<u8>>>,
    block: Cursor<Vec<u8>>,
}

impl Read for Blocks {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.block.position() == self.block.get_ref().len() as u64
            && let Ok(block) = self.blocks.recv()
        {
            self.block = Cursor::new(block?);
        }
        self.block.read(buffer)
    }
}

struct Explained<R>(R);

impl<R: Read> Read for Explained<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| match error.to_string().contains("too much memory") {
            true => io::Error::other(
                "the zstd window is over 128 MiB; unpack it with `zstd -dc --long=31 FILE | minebatch …`",
            ),
            false => error,
        })
    }
}
