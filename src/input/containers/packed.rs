//! A container's board as a string of bits, which spares it the way through JSON.

use crate::{
    Result,
    bitmap::{RowBuilder, codes::CODE_BITS},
    input::{
        Options,
        formats::npy::{classifier::Classifier, element::Element},
    },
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
            _ if options.layout.is_pairs => Packing::Pairs,
            Some(_) => Packing::Codes,
            None => Packing::Mines,
        }
    }

    /// The bits that each element becomes.
    pub(super) fn bits(self) -> usize {
        match self {
            Packing::Mines => 1,
            Packing::Codes => CODE_BITS,
            Packing::Pairs => 8,
        }
    }

    /// For elements that are numbers.
    pub(super) fn classifier(self, element: Element, options: &Options) -> Result<Classifier> {
        match self {
            Packing::Pairs => Ok(Classifier::for_pairs(element)),
            _ => Classifier::new(element, options),
        }
    }

    /// Adds what a classifier has made, and tells whether all of it was valid.
    pub(super) fn push(self, cells: &[u8], out: &mut RowBuilder) -> bool {
        let pushed = match self {
            Packing::Mines => out.push_cells::<1>(cells, |cell| cell),
            Packing::Codes => out.push_cells::<CODE_BITS>(cells, |cell| cell),
            Packing::Pairs => out.push_cells::<8>(cells, |cell| cell),
        };
        pushed == cells.len()
    }
}
