//! The fast path for an npz's boards: elements straight to bits.

use super::array::{Form, Scalar};
use crate::{
    Error, Result,
    bitmap::{RowBuilder, Shape},
    input::{
        Collector, Options,
        containers::packed::Packing,
        fast_paths::FastPath,
        formats::npy::{classifier::Classifier, element::Element},
        records::Decoder,
    },
    simd::{Backend, dispatch},
};

pub(in crate::input::containers) struct BoardPacker {
    backend: Backend,
    packing: Packing,
    classifier: Classifier,
    /// The number of rows, or `None` for a flat list of cells.
    rows: Option<usize>,
    cols: usize,
    cells: Vec<u8>,
    bits: RowBuilder,
}

impl BoardPacker {
    /// Returns `None` if the array's records have no fast path, and must be converted to JSON.
    pub(in crate::input::containers) fn new(
        form: &Form,
        records: u64,
        options: &Options,
        out: &mut Collector<'_>,
    ) -> Result<Option<BoardPacker>> {
        let packing = Packing::new(options);
        let classifier = match (form.scalar, packing) {
            (Scalar::Number(Element { kind: b'b', .. }), Packing::Pairs) => return Ok(None),
            (Scalar::Number(element), _) => packing.classifier(element, options),
            (_, Packing::Pairs) => return Ok(None),
            (Scalar::Bytes(1), _) => Ok(Classifier::for_characters(Element::BYTE, options)),
            (Scalar::Unicode(1), _) => Ok(Classifier::for_characters(Element::CODE_POINT, options)),
            _ => return Ok(None),
        };
        let (rows, cols) = match (&form.dimensions[..], packing) {
            (&[pairs, 2], Packing::Pairs) if pairs > 0 => (Some(pairs), 2),
            (_, Packing::Pairs) => return Ok(None),
            (&[cells], _) if cells > 0 && options.field_map.shape.is_some() => (None, cells),
            (&[rows, cols], _) => {
                let shape = Shape::new(rows as u64, cols as u64)?;
                out.batch.declared_shape = Some(shape);
                (Some(rows), cols)
            }
            ([_, _, _, ..], _) => {
                let shape = [&[records as usize], &form.dimensions[..]].concat();
                return Err(Error::input(format_args!(
                    "the array has shape {shape:?}, but boards need (boards, rows, cols); save the one channel with the mines, such as `array[:, 0]`"
                )));
            }
            _ => return Ok(None),
        };
        let (classifier, backend) = (classifier?, options.rules.backend);
        let (cells, bits) = Default::default();
        let packer = BoardPacker { backend, packing, classifier, rows, cols, cells, bits };
        Ok(Some(packer).filter(|_| !options.rules.general_parsers_only))
    }

    /// Gives `decoder` the board of a record, and tells whether all its elements were valid.
    pub(in crate::input::containers) fn give(
        &mut self,
        record: &[u8],
        decoder: &mut Decoder,
    ) -> bool {
        let BoardPacker { backend, packing, classifier, cells, bits, .. } = self;
        bits.clear();
        let cells = dispatch!(*backend, _ => classifier.cells(record, cells));
        let is_valid = packing.push(*backend, cells, bits);
        if is_valid {
            FastPath::Elements.took(1);
            decoder.take_bits(bits.words(), 0, self.rows, self.cols * packing.bits());
        }
        is_valid
    }
}
