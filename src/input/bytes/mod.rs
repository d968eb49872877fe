//! From files and streams to pieces of plain bytes.

mod decode;
pub(super) mod open;
pub(super) mod pieces;
mod pipe;
mod region;

type ByteStream<'a> = Box<dyn std::io::Read + Send + 'a>;
