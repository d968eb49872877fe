//! Declares the sort order of floats as older readers expect it.
//!
//! The `parquet` crate gives float and INT96 columns orders that were added to the format lately, and
//! has no setting for that. polars 1.20 to 1.42 refuses such a file. So the footer is held back, and
//! every column is given the order that its type defines. The statistics of those columns would follow
//! the new orders, so they are left out.

use std::io::{self, BufWriter, Write};

use parquet::{
    basic::{LogicalType, Type as Physical},
    schema::types::ColumnDescriptor,
};

/// The `parquet` crate writes 8 KiB at a time, and each write is serial work.
const WRITE_SIZE: usize = 256 << 10;
/// A column's order in Thrift's compact form: the first member of a union, which is an empty struct.
const TYPE_DEFINED_ORDER: [u8; 3] = [0x1c, 0, 0];
/// The list of orders ends the footer's struct. After it come that struct's end, its length and `PAR1`.
const BYTES_AFTER_ORDERS: usize = 1 + 4 + 4;

pub(super) fn has_new_order(column: &ColumnDescriptor) -> bool {
    matches!(column.physical_type(), Physical::FLOAT | Physical::DOUBLE | Physical::INT96)
        || column.logical_type_ref() == Some(&LogicalType::Float16)
}

pub(super) struct FileOutput<'a> {
    output: BufWriter<&'a mut (dyn Write + Send)>,
    /// The file's footer, which is held back so that it can be edited.
    held: Option<Vec<u8>>,
}

impl<'a> FileOutput<'a> {
    pub(super) fn new(output: &'a mut (dyn Write + Send)) -> FileOutput<'a> {
        FileOutput { output: BufWriter::with_capacity(WRITE_SIZE, output), held: None }
    }

    pub(super) fn hold_footer(&mut self) {
        self.held = Some(Vec::new());
    }

    /// Writes the footer of a file of so many `columns`, with their orders replaced.
    pub(super) fn write_footer(&mut self, columns: usize) -> io::Result<()> {
        let mut footer = self.held.take().unwrap_or_default();
        let end = footer.len().saturating_sub(BYTES_AFTER_ORDERS);
        for order in footer[..end].as_rchunks_mut().1.iter_mut().rev().take(columns) {
            // Another member of the union differs only in its number, the first four bits.
            if !matches!(order, [member, 0, 0] if *member & 15 == TYPE_DEFINED_ORDER[0] & 15) {
                return Err(io::Error::other(
                    "the Parquet footer doesn't end in its column orders",
                ));
            }
            *order = TYPE_DEFINED_ORDER;
        }
        self.output.write_all(&footer)?;
        self.output.flush()
    }
}

impl Write for FileOutput<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &mut self.held {
            Some(held) => held.write(bytes),
            None => self.output.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.output.flush()
    }
}
