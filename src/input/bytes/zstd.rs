//! Undoes zstd. Frames don't depend on each other, so the small ones that `pzstd` or `cat` leave
//! in a file are decoded side by side.

use std::{
    collections::VecDeque,
    io::{self, Cursor, Read},
    sync::mpsc,
    thread,
};

use super::{ByteStream, decode::failing};

/// The stored bytes that are worth a thread, and the most of one frame.
const BATCH: usize = 1 << 19;
const LARGEST_FRAME: usize = 4 << 20;
/// A thread gets so many blocks ahead of the reader.
const BLOCKS_AHEAD: usize = 128;
const BLOCK: usize = 1 << 17;
/// More would outrun the one thread that takes their bytes.
const MOST_THREADS: usize = 16;

/// With no `threads` nothing is read ahead, as a pipe needs.
pub(super) fn decode(stored: ByteStream<'_>, threads: usize) -> ByteStream<'_> {
    if threads == 0 {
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
    /// rest is decoded in order.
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
        let mut blocks = blocks(self.waiting.drain(..whole).collect());
        if self.threads == 1 {
            return Box::new(Blocks { blocks, block: Cursor::default() });
        }
        let (sender, receiver) = mpsc::sync_channel(BLOCKS_AHEAD);
        match thread::Builder::new().spawn(move || blocks.all(|block| sender.send(block).is_ok())) {
            Ok(_) => Box::new(Blocks { blocks: receiver.into_iter(), block: Cursor::default() }),
            Err(error) => failing(error),
        }
    }
}

/// How much comes out before an error depends on the sizes of the reads, so every number of
/// threads makes the same ones.
fn blocks(frames: Vec<u8>) -> impl Iterator<Item = io::Result<Vec<u8>>> + Send {
    let mut decoder = Some(in_order(Box::new(Cursor::new(frames))));
    std::iter::from_fn(move || {
        let mut block = vec![0; BLOCK];
        let read = decoder.as_mut()?.read(&mut block);
        decoder.take_if(|_| !matches!(read, Ok(1..)));
        Some(read.map(|len| {
            block.truncate(len);
            block
        }))
    })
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

struct Blocks<I> {
    blocks: I,
    block: Cursor<Vec<u8>>,
}

impl<I: Iterator<Item = io::Result<Vec<u8>>>> Read for Blocks<I> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.block.position() == self.block.get_ref().len() as u64
            && let Some(block) = self.blocks.next()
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
