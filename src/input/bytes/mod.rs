//! From files and streams to pieces of plain bytes.

pub(super) mod cut;
mod decode;
pub(super) mod open;
pub(super) mod pieces;
mod pipe;
#[allow(unsafe_code)]
mod region;
mod unmapped;

type ByteStream<'a> = Box<dyn std::io::Read + Send + 'a>;
