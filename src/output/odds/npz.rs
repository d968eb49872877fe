//! Records as NumPy's zip of arrays.
//!
//! Each array's header states its length, and each stands whole in the file. So they wait in
//! temporary files until the end, and memory doesn't grow with them.

use std::{
    fs::File,
    io::{self, BufReader, BufWriter, Seek, Write},
};

use flate2::Crc;
use rawzip::{
    CompressionMethod, Crc32Option, ZipArchiveWriter,
    path::{EntryPath, ZipFilePath},
};

use super::{GRIDS, data::OddsGrids, dtype::Values};
use crate::{
    Error, Quantity, Result, Table, ValueType,
    batch::fields::Value,
    bitmap::{Bitmap, Shape},
    chunk::Chunk,
    memory::Footprint,
    output::{
        encoding::{Encoding, Target},
        grid::{first_board, npy, same_shape, sink::spool_error},
    },
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// NumPy's name for the type, and whether each record is a grid.
    Numbers(&'static str, bool),
    /// Values of unknown type. Each is kept as its length and its text, until all have been seen.
    Loose(Values),
}

#[derive(Default)]
pub(crate) struct NpzPart {
    arrays: Vec<(Vec<u8>, Values)>,
    /// The CRC-32 of each array, taken here so that the serial end of the run need not.
    checksums: Vec<Crc>,
    records: u64,
}

impl Footprint for NpzPart {
    fn footprint(&self) -> usize {
        self.arrays.iter().map(|(bytes, _)| bytes.capacity()).sum()
    }
}

impl NpzPart {
    fn fill(&mut self, table: &Table, carried: usize, columns: &[Quantity], grids: &OddsGrids) {
        let plain = |bytes: Vec<u8>| (bytes, Values::default());
        self.records = table.len() as u64;
        self.arrays = (0..carried).map(|place| loose(table.carried_field(place))).collect();
        self.arrays.extend(columns.iter().map(|&column| {
            match column.value_type() {
                ValueType::Whole => plain(
                    table
                        .values(column.dividend())
                        .iter()
                        .flat_map(|number| number.to_le_bytes())
                        .collect(),
                ),
                ValueType::Decimal => {
                    let values = table
                        .rounded(column)
                        .map(|value| value.map_or(f64::NAN, |value| value.to_f64()));
                    plain(values.flat_map(f64::to_le_bytes).collect())
                }
                ValueType::Text => {
                    loose(table.strings(column.dividend()).map(|text| Value::Text(text.as_bytes())))
                }
            }
        }));
        self.arrays
            .push(plain(grids.positions().iter().map(|cell| cell.cast_unsigned()).collect()));
        let odds = Vec::from_iter(grids.odds().iter().map(|odds| odds.to_le_bytes()));
        self.arrays.push(plain(odds.into_flattened()));
        self.arrays.push(plain(grids.layouts().iter().map(|&is_mine| is_mine.into()).collect()));
        self.checksums = self.arrays.iter().map(|(bytes, _)| checksum(bytes)).collect();
    }
}

fn checksum(bytes: &[u8]) -> Crc {
    let mut crc = Crc::new();
    crc.update(bytes);
    crc
}

fn loose<'v>(values: impl Iterator<Item = Value<'v>>) -> (Vec<u8>, Values) {
    let (mut bytes, mut found) = (Vec::new(), Values::default());
    values.for_each(|value| found.push(value, &mut bytes));
    (bytes, found)
}

/// The name of an array's member. `rawzip` would make `id` of `a:id`, but only a name that it has
/// tidied is marked as UTF-8.
fn member_name(file: &str) -> Option<EntryPath<'_>> {
    match file.is_ascii() {
        true => Some(EntryPath::verbatim(file.as_bytes())),
        false => (ZipFilePath::from_str(file).as_str() == file).then(|| file.into()),
    }
}

/// Records of carried fields, columns and grids.
pub(crate) struct Npz<'a> {
    pub carried: &'a [String],
    pub columns: &'a [Quantity],
    pub has_layouts: bool,
}

pub(crate) struct NpzSink<'o> {
    target: Target<'o>,
    arrays: Vec<(String, Kind, File, Crc)>,
    records: u64,
    /// The shape of the first position.
    shape: Option<Shape>,
}

impl Encoding for Npz<'_> {
    type Part = NpzPart;
    type Scratch = (OddsGrids, Bitmap);
    type Sink<'o> = NpzSink<'o>;

    fn begin<'o>(&self, target: Target<'o>) -> Result<NpzSink<'o>> {
        let Npz { carried, columns, has_layouts } = *self;
        if let Some(name) =
            carried.iter().find(|name| member_name(&format!("{name}.npy")).is_none())
        {
            let message =
                format_args!("an npz can't have an array named `{name}`; write Parquet instead");
            return Err(Error::usage(message));
        }
        let carried = carried.iter().map(|name| (name.clone(), Kind::Loose(Values::default())));
        let columns = columns.iter().map(|column| {
            let kind = match column.value_type() {
                ValueType::Whole => Kind::Numbers("<i8", false),
                ValueType::Decimal => Kind::Numbers("<f8", false),
                ValueType::Text => Kind::Loose(Values::STRINGS),
            };
            (column.to_string(), kind)
        });
        let grids = GRIDS.into_iter().zip(["|i1", "<f4", "|b1"]).take(2 + usize::from(has_layouts));
        let all = carried
            .chain(columns)
            .chain(grids.map(|(name, element)| (name.to_owned(), Kind::Numbers(element, true))));
        let arrays = all
            .map(|(name, kind)| Ok((name, kind, tempfile::tempfile()?, Crc::new())))
            .collect::<io::Result<_>>();
        Ok(NpzSink { target, arrays: arrays.map_err(spool_error)?, records: 0, shape: None })
    }

    fn encode(&self, chunk: &mut Chunk, part: &mut NpzPart, (grids, spare): &mut Self::Scratch) {
        if let Some((first, _)) = first_board(chunk) {
            chunk.require(|shape| same_shape(shape, first));
        }
        grids.fill(chunk, self.has_layouts, spare);
        part.fill(&chunk.table, self.carried.len(), self.columns, grids);
    }

    fn append(
        &self,
        sink: &mut NpzSink<'_>,
        chunk: &Chunk,
        part: &mut NpzPart,
        _: &mut Self::Scratch,
    ) -> Result<()> {
        if let Some((found, label)) = first_board(chunk) {
            same_shape(found, *sink.shape.get_or_insert(found))
                .map_err(|error| chunk.batch.blame(label, error))?;
        }
        sink.records += part.records;
        let parts = part.arrays.iter().zip(&part.checksums);
        for ((_, kind, spool, crc), ((bytes, values), more)) in sink.arrays.iter_mut().zip(parts) {
            crc.combine(more);
            if let Kind::Loose(so_far) = kind {
                *so_far = so_far.and(*values);
            }
            spool.write_all(bytes).map_err(spool_error)?;
        }
        Ok(())
    }

    fn finish<T>(&self, sink: NpzSink<'_>, outcome: Result<T>) -> Result<T> {
        if outcome.is_err() && sink.records == 0 {
            return outcome;
        }
        for (name, kind, ..) in &sink.arrays {
            if let Kind::Loose(values) = kind {
                values.check(name, sink.records)?;
            }
        }
        let written = sink.write().map_err(Error::write);
        outcome.and_then(|value| written.map(|()| value))
    }
}

impl NpzSink<'_> {
    fn write(self) -> io::Result<()> {
        let (shape, output) =
            (self.shape.or(self.target.shape).unwrap_or_default(), self.target.writer);
        let as_io = |error: rawzip::Error| match error.into_kind() {
            rawzip::ErrorKind::IO(error) => error,
            other => io::Error::other(rawzip::Error::from(other)),
        };
        let mut zip = ZipArchiveWriter::new(BufWriter::with_capacity(1 << 16, output));
        for (name, kind, mut spool, crc) in self.arrays {
            let (header, crc) = match kind {
                Kind::Numbers(element, is_grid) => {
                    let all = [self.records, shape.rows as u64, shape.cols as u64];
                    let header = npy::header_of(element, &all[..if is_grid { 3 } else { 1 }]);
                    let mut whole = checksum(&header);
                    whole.combine(&crc);
                    (header, Crc32Option::Custom(whole.sum()))
                }
                Kind::Loose(_) => (Vec::new(), Crc32Option::Calculate),
            };
            let name = format!("{name}.npy");
            let (mut entry, config) = zip
                .new_file(member_name(&name).expect("the names were checked"))
                .compression_method(CompressionMethod::STORE)
                .crc32(crc)
                .start()
                .map_err(as_io)?;
            let mut member = config.wrap(&mut entry);
            spool.rewind()?;
            let mut spool = BufReader::with_capacity(1 << 18, spool);
            match kind {
                Kind::Numbers(..) => {
                    member.write_all(&header)?;
                    io::copy(&mut spool, &mut member)?;
                }
                Kind::Loose(values) => values.write(self.records, &mut spool, &mut member)?,
            }
            let (_, descriptor) = member.finish().map_err(as_io)?;
            entry.finish(descriptor).map_err(as_io)?;
        }
        zip.finish().map_err(as_io)?.flush()
    }
}
