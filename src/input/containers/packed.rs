//! A container's board as a string of bits, which spares it the way through JSON.

use crate::{
    Result,
    bitmap::{RowBuilder, codes::CODE_BITS},
    input::{
        Options,
        formats::npy::{classifier::Classifier, element::Element},
    },
    simd::{Backend, Simd, block_at, dispatch},
};

/// What the elements of a board's value are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Packing {
    Mines,
    Codes,
    Pairs,
}

impl Packing {
    pub(super) fn new(options: &Options) -> Packing {
        match options.legend {
            _ if options.field_map.is_pairs => Packing::Pairs,
            Some(_) => Packing::Codes,
            None => Packing::Mines,
        }
    }

    pub(super) fn bits(self) -> usize {
        match self {
            Packing::Mines => 1,
            Packing::Codes => CODE_BITS,
            Packing::Pairs => 8,
        }
    }

    /// The classifier for elements that are numbers.
    pub(super) fn classifier(self, element: Element, options: &Options) -> Result<Classifier> {
        match self {
            Packing::Pairs => Ok(Classifier::for_pairs(element)),
            _ => Classifier::new(element, options),
        }
    }

    /// Adds what a classifier has made, and tells whether all of it was valid.
    pub(super) fn push(self, backend: Backend, cells: &[u8], out: &mut RowBuilder) -> bool {
        match self {
            Packing::Mines => dispatch!(backend, simd => push_mines(simd, cells, out)),
            Packing::Codes => out.push_cells::<CODE_BITS>(cells, |cell| cell) == cells.len(),
            Packing::Pairs => out.push_cells::<8>(cells, |cell| cell) == cells.len(),
        }
    }
}

/// Packs bytes into bits, and tells whether each was 0 or 1.
#[inline(always)]
fn push_mines(simd: impl Simd, cells: &[u8], bits: &mut RowBuilder) -> bool {
    let (mut all, mut padded) = (simd.splat(0), [0; 64]);
    for start in (0..cells.len()).step_by(64) {
        let block = simd.load(block_at(cells, start, &mut padded));
        bits.push_bits(block.equal_bytes(simd.splat_byte(1)), (cells.len() - start).min(64));
        all = all | block;
    }
    (all & simd.splat_byte(!1)).is_zero()
}
