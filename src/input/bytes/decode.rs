//! Undoes gzip, zstd and UTF-16, each known by its first bytes.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::GzDecoder;

use super::ByteStream;

const GZIP: &[u8] = b"\x1f\x8b\x08";

/// A binary format whose first bytes may be mistaken for those of compressed data or of UTF-16.
#[derive(Clone, Copy)]
pub(crate) struct Binary {
    pub longest: u64,
    /// Whether some bytes are a whole file of this format, and so need no decoding.
    pub is_whole: fn(&[u8]) -> bool,
}

pub(super) fn is_plain(bytes: &[u8]) -> bool {
    !(bytes.starts_with(GZIP) || is_zstd(bytes) || is_utf16(bytes))
}

/// Whether the bytes begin with a zstd frame, or with the skippable frame that `pzstd` writes first.
fn is_zstd(bytes: &[u8]) -> bool {
    matches!(bytes, [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..])
}

pub(super) const ZSTD_HEADER: u64 = 18;

/// The window size of a zstd frame, or 0 if `start` doesn't begin one.
pub(super) fn zstd_window(start: &[u8]) -> usize {
    const LARGEST: u64 = 128 << 20;
    let &[0x28, 0xb5, 0x2f, 0xfd, flags, size, ..] = start else { return 0 };
    let is_one_segment = flags & 0x20 != 0;
    let window = (8 + u64::from(size & 7)) << (7 + (size >> 3));
    let content = zstd::zstd_safe::get_frame_content_size(start).ok().flatten().unwrap_or(LARGEST);
    (if is_one_segment { content } else { window.min(content) }).min(LARGEST) as usize
}

fn is_utf16(bytes: &[u8]) -> bool {
    matches!(bytes, [0xff, 0xfe, ..] | [0xfe, 0xff, ..])
}

pub(super) fn decode(stream: ByteStream<'_>, binary: Option<Binary>) -> ByteStream<'_> {
    let (start, stream) = peek(stream, binary.map_or(4, |binary| binary.longest + 1));
    if binary.is_some_and(|binary| (binary.is_whole)(&start)) {
        return stream;
    }
    let (start, stream) = if start.starts_with(GZIP) {
        peek(Box::new(Gzip::new(stream)), 2)
    } else if is_zstd(&start) {
        match zstd::Decoder::new(stream) {
            Ok(decoder) => peek(Box::new(Zstd(decoder)), 2),
            Err(error) => return failing(error),
        }
    } else {
        (start, stream)
    };
    if binary.is_some() || !is_utf16(&start) {
        stream
    } else {
        Box::new(DecodeReaderBytesBuilder::new().build(stream))
    }
}

/// Returns the first bytes, and the whole stream again. A read error is deferred until its place is read.
pub(super) fn peek(mut stream: ByteStream<'_>, len: u64) -> (Vec<u8>, ByteStream<'_>) {
    let mut start = Vec::new();
    if let Err(error) = (&mut stream).take(len).read_to_end(&mut start) {
        stream = failing(error);
    }
    (start.clone(), Box::new(Cursor::new(start).chain(stream)))
}

/// Puts off making a stream until it is read.
pub(super) fn on_first_read<'a>(
    make: impl FnOnce() -> ByteStream<'a> + Send + 'a,
) -> ByteStream<'a> {
    struct Later<'a, F>(Option<F>, ByteStream<'a>);

    impl<'a, F: FnOnce() -> ByteStream<'a>> Read for Later<'a, F> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            if let Some(make) = self.0.take() {
                self.1 = make();
            }
            self.1.read(buffer)
        }
    }

    Box::new(Later(Some(make), Box::new(io::empty())))
}

pub(super) fn failing(error: io::Error) -> ByteStream<'static> {
    struct Failing(Option<io::Error>);

    impl Read for Failing {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            self.0.take().map_or(Ok(0), Err)
        }
    }

    Box::new(Failing(Some(error)))
}

/// Decodes concatenated gzip members. Tapes and block devices pad them with zeros, which `gzip` allows.
struct Gzip<'a>(Option<GzDecoder<BufReader<ByteStream<'a>>>>);

impl<'a> Gzip<'a> {
    fn new(stream: ByteStream<'a>) -> Gzip<'a> {
        Gzip(Some(GzDecoder::new(BufReader::with_capacity(1 << 16, stream))))
    }
}

impl Read for Gzip<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            if let read @ 1.. = member.read(buffer)? {
                return Ok(read);
            }
            let rest = member.get_mut();
            while let zeros @ 1.. = rest.fill_buf()?.iter().take_while(|&&byte| byte == 0).count() {
                rest.consume(zeros);
            }
            let has_more = !rest.fill_buf()?.is_empty();
            self.0 = self
                .0
                .take()
                .filter(|_| has_more)
                .map(|member| GzDecoder::new(member.into_inner()));
        }
        Ok(0)
    }
}

struct Zstd<R>(R);

impl<R: Read> Read for Zstd<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| match error.to_string().contains("too much memory") {
            true => io::Error::other(
                "the zstd window is over 128 MiB; unpack it with `zstd -dc --long=31 FILE | minebatch …`",
            ),
            false => error,
        })
    }
}
