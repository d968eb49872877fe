//! Archives, compression and tables that are not read, but named.

use crate::{Error, Result};

/// Refuses an archive that isn't read directly, with the command that unpacks it.
pub(in crate::input) fn refuse(head: &[u8]) -> Result<()> {
    let (name, cure) = match head {
        [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => ("a zip archive", UNZIP),
        [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => {
            ("compressed with xz", "run `xz -dc FILE | minebatch …`")
        }
        [b'B', b'Z', b'h', b'1'..=b'9', b'1', b'A', b'Y', ..]
        | [b'B', b'Z', b'h', b'1'..=b'9', 0x17, ..] => {
            ("compressed with bzip2", "run `bzip2 -dc FILE | minebatch …`")
        }
        [b'A', b'R', b'R', b'O', b'W', b'1', 0, 0, ..] => (
            "an Arrow IPC (Feather) file",
            "convert it with `polars.read_ipc(FILE).write_parquet(NEW)`",
        ),
        // A stream has no magic number, but begins with a marker and the length of its schema.
        [0xff, 0xff, 0xff, 0xff, _, _, _, 0, _, 0, 0, 0, ..] => (
            "an Arrow IPC stream",
            "convert it with `polars.read_ipc_stream(FILE).write_parquet(NEW)`",
        ),
        _ if head.get(257..262) == Some(b"ustar") && head[..257].contains(&0) => {
            ("a tar archive", "unpack it with `tar -xf FILE -C FOLDER`, and name the folder")
        }
        _ => return Ok(()),
    };
    Err(Error::input(format_args!("this is {name}; {cure}")))
}

pub(crate) const UNZIP: &str = "unpack it with `unzip FILE -d FOLDER`, and name the folder";
