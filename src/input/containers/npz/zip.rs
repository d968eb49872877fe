//! The members of a zip archive, as streams that check themselves.

use std::{
    io::{BufReader, Read},
    ops::Range,
};

use flate2::{CrcReader, bufread::DeflateDecoder};
use rawzip::{CompressionMethod, ZipLocator};

use crate::{Error, Result, error::owned_text, input::containers::storage::Storage};

pub(super) struct Member {
    pub name: String,
    range: Range<u64>,
    method: CompressionMethod,
    crc: u32,
}

pub(super) fn members(storage: &Storage) -> Result<Vec<Member>> {
    let list = || {
        let mut buffer = vec![0; rawzip::RECOMMENDED_BUFFER_SIZE];
        let mut members = Vec::new();
        let archive = ZipLocator::new()
            .locate_in_reader(storage.clone(), &mut buffer, storage.len())
            .map_err(|(_, error)| error)?;
        let mut entries = archive.entries(&mut buffer);
        while let Some(entry) = entries.next_entry()? {
            let (start, end) = archive.get_entry(entry.wayfinder())?.compressed_data_range();
            let name = owned_text(entry.file_path().as_ref());
            let method = entry.compression_method();
            members.push(Member { name, range: start..end, method, crc: entry.crc32() });
        }
        Ok(members)
    };
    list().map_err(|error: rawzip::Error| {
        Error::input(format_args!("the npz file is cut short or damaged: {error}"))
    })
}

impl Member {
    pub(super) fn open(&self, storage: &Storage) -> Result<Contents> {
        let stored = storage.section(self.range.clone());
        let bytes: Box<dyn Read + Send> = match self.method {
            CompressionMethod::STORE => Box::new(stored),
            CompressionMethod::DEFLATE => {
                Box::new(DeflateDecoder::new(BufReader::with_capacity(1 << 16, stored)))
            }
            _ => {
                return Err(Error::input(
                    "it is neither stored nor deflated; save it with numpy.savez or savez_compressed",
                ));
            }
        };
        Ok(Contents { bytes: CrcReader::new(bytes), crc: self.crc })
    }
}

pub(super) struct Contents {
    bytes: CrcReader<Box<dyn Read + Send>>,
    crc: u32,
}

impl Contents {
    /// Adds exactly `len` bytes to `out`, which only grows as they arrive.
    pub(super) fn read(&mut self, len: usize, out: &mut Vec<u8>) -> Result<()> {
        out.reserve(len.min(16 << 20));
        match (&mut self.bytes).take(len as u64).read_to_end(out) {
            Ok(read) if read == len => Ok(()),
            Ok(_) => Err(Error::input(
                "it ends before its header says; the npz file is cut short or damaged",
            )),
            Err(error) => Err(Error::input(format_args!("the npz file is damaged: {error}"))),
        }
    }

    pub(super) fn finish(&mut self) -> Result<()> {
        // A fuzzer can't produce valid checksums, so they are not checked when fuzzing.
        let is_intact = self.bytes.crc().sum() == self.crc || cfg!(fuzzing);
        if !matches!(self.bytes.read(&mut [0]), Ok(0)) || !is_intact {
            return Err(Error::input(
                "its length or its checksum is wrong; the npz file is damaged",
            ));
        }
        Ok(())
    }
}
