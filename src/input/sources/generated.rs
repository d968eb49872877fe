//! Generated boards, straight into chunks.

use std::{ops::Range, sync::Arc};

use crate::{
    Error, Generator, Result,
    batch::context::Context,
    bitmap::{Bitmap, Shape},
    chunk::{
        Chunk,
        band::{Banding, Extent},
        source::{Claim, Source},
    },
    input::{
        parse::stitch,
        settings::options::{MOST_GROWTH, Rules},
    },
    kernel::{
        lanes::{self, LANES},
        stencil::RowLayout,
        strip::{HALO_ABOVE, HALO_BELOW, MIN_ROWS},
    },
    random::MineLayer,
    simd::dispatch,
};

/// Case numbers stay under this, so that they fit a signed column.
pub(crate) const END_OF_CASES: u64 = 1 << 63;

pub(crate) fn add_cases(before: u64, more: u64) -> Result<u64> {
    let last = before.checked_add(more).filter(|&last| last < END_OF_CASES);
    last.ok_or_else(|| Error::usage("case numbers must stay under 2^63"))
}

#[derive(Clone)]
pub(crate) struct Generated {
    name: Arc<str>,
    generator: Arc<Generator>,
    cases: Range<u64>,
    rules: Rules,
}

impl Generated {
    pub(crate) fn new(
        generator: Generator,
        skip: u64,
        count: u64,
        rules: Rules,
    ) -> Result<Generated> {
        let last = add_cases(skip, count)?;
        Ok(Generated {
            name: "<random>".into(),
            generator: Arc::new(generator),
            cases: skip + 1..last + 1,
            rules,
        })
    }

    /// Even a tiny board takes some memory, so it counts as more cells than it has.
    fn cells_of_board(&self) -> u64 {
        let largest = self.generator.spec().largest();
        largest.cells() + 4 * largest.rows as u64 + 32
    }

    fn cells_left(&self) -> u64 {
        (self.cases.end - self.cases.start).saturating_mul(self.cells_of_board())
    }

    fn split_off(&mut self, count: u64) -> Generated {
        let cases = self.cases.start..self.cases.end.min(self.cases.start + count);
        self.cases.start = cases.end;
        Generated { cases, ..self.clone() }
    }

    fn start(&self, chunk: &mut Chunk) {
        chunk.batch.start_source(&self.name);
        chunk.numbering.in_source_before = self.cases.start - 1;
    }

    fn lay(&self, chunk: &mut Chunk) {
        let (spec, backend) = (self.generator.spec(), self.rules.backend);
        let shape = spec.largest();
        let mut layer = MineLayer::new(self.generator.clone());
        self.start(chunk);
        let draws_starts = self.generator.start().is_none();
        if spec.is_fixed() && !draws_starts && lanes::fits(shape) {
            let layout = RowLayout { shape, first_row: 0, pitch: shape.cols };
            let mut case = self.cases.start;
            let words = 8 * shape.cells().div_ceil(512) as usize;
            let count = self.cases.end - case;
            dispatch!(backend, simd => {
                chunk.batch.push_strings(simd, layout, words, count as usize, #[inline(always)] |strings, lanes| {
                    layer.lay::<LANES>(simd, case);
                    case += LANES as u64;
                    for lane in lanes.clone() {
                        strings.set(lane, layer.blocks(lane));
                    }
                    lanes.len()
                })
            });
            return;
        }
        let mut board = Bitmap::default();
        for case in self.cases.clone() {
            let shape = dispatch!(backend, simd => layer.lay::<1>(simd, case));
            if let Err(error) = stitch::check_whole(shape) {
                chunk.notes.failure = Some(error.in_case(chunk.cases() + 1).in_file(&self.name));
                return;
            }
            layer.copy_rows(0..shape.rows, &mut board);
            chunk.batch.push_taking(&mut board);
            if draws_starts {
                chunk.batch.set_context(Context {
                    start: Some(self.generator.start_of(case)),
                    ..Context::default()
                });
            }
        }
    }
}

impl<'a> Source<'a> for Generated {
    fn weight(&self) -> usize {
        // A generated board is held twice: as a string of bits, and then as rows.
        self.rules.weight + (self.generator.shape(self.cases.start).cells() / 4) as usize
    }

    fn bytes_left(&self) -> Option<u64> {
        Some(self.cells_left())
    }

    fn is_quick(&self) -> bool {
        true
    }

    fn claim(mut self: Box<Self>) -> Claim<'a> {
        if self.cases.is_empty() {
            return Claim::End;
        }
        let shape = self.generator.shape(self.cases.start);
        let chunk_size = self.rules.chunk_size as u64;
        if shape.cells() > 16 * chunk_size && self.rules.banding != Banding::Never {
            return Claim::Split(
                Box::new(Giant { case: self.split_off(1), shape, laid: None, top: 0 }),
                self,
            );
        }
        let usual = self.rules.chunk_size;
        let size = self.rules.piece_size(usual..=MOST_GROWTH * usual, self.cells_left());
        let front = self.split_off((size as u64).div_ceil(self.cells_of_board()));
        Claim::independent(move |chunk| front.lay(chunk), (!self.cases.is_empty()).then_some(self))
    }
}

/// A board so large that it is laid once, and then handed out in bands.
struct Giant {
    case: Generated,
    shape: Shape,
    laid: Option<Arc<MineLayer>>,
    top: usize,
}

impl<'a> Source<'a> for Giant {
    fn weight(&self) -> usize {
        2 * self.case.rules.weight
            + if self.laid.is_none() { (self.shape.cells() / 8) as usize } else { 0 }
    }

    fn claim(mut self: Box<Self>) -> Claim<'a> {
        let (case, shape) = (self.case.clone(), self.shape);
        let layer = self.laid.get_or_insert_with(|| {
            let mut layer = MineLayer::new(case.generator.clone());
            dispatch!(case.rules.backend, simd => layer.lay::<1>(simd, case.cases.start));
            Arc::new(layer)
        });
        let layer = layer.clone();
        let step = case.rules.chunk_size.div_ceil(shape.cols + 64).max(MIN_ROWS);
        let own = self.top..shape.rows.min(self.top + step);
        self.top = own.end;
        let copy = move |chunk: &mut Chunk| {
            let top = own.start.saturating_sub(HALO_ABOVE);
            case.start(chunk);
            layer.copy_rows(top..shape.rows.min(own.end + HALO_BELOW), &mut chunk.band.rows);
            let (is_last, height) = (own.end == shape.rows, Some(shape.rows));
            chunk.band.extent =
                Some(Extent { top, own: own.start - top..own.end - top, is_last, height });
        };
        Claim::independent(copy, (self.top < shape.rows).then_some(self))
    }
}
