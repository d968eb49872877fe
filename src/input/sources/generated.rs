//! Generated boards, straight into chunks.

use std::sync::{Arc, Mutex};

use crate::{
    Error, Generator, Result,
    board::bitmap::{Bitmap, Shape},
    input::stitch::Stitcher,
    kernel::{
        components::lanes::{self, LANES},
        stencil::Layout,
    },
    pipeline::{
        chunk::Chunk,
        driver::{Flow, lock},
        source::{Consumer, Source, Ticket},
    },
    random::MineLayer,
    simd::dispatch,
};

pub(crate) fn feed(
    generator: &Generator,
    skip: u64,
    count: u64,
    chunk_size: usize,
    consumer: &mut dyn Consumer,
) -> Result<Flow> {
    let end = skip.checked_add(count).filter(|&end| end < 1 << 63);
    let end = end.ok_or_else(|| Error::usage("case numbers must stay under 2^63"))?;
    let (name, largest) = (Arc::from("<random>"), generator.spec().largest());
    if count == 0 {
        Ok(Flow::More)
    } else if largest.cells() > 16 * chunk_size as u64 {
        let (layer, stitcher) = (MineLayer::new(generator), Stitcher::default());
        let progress =
            Mutex::new(Progress { layer, stitcher, done: skip, shape: Shape::default() });
        consumer.consume(&Giants { name, end, progress })
    } else {
        // A board takes some room however few its cells.
        let per_chunk =
            (chunk_size as u64).div_ceil(largest.cells() + 4 * largest.rows as u64 + 32);
        consumer.consume(&Boards { name, generator, skip, end, per_chunk })
    }
}

/// Whole boards, laid in parallel.
struct Boards<'a> {
    name: Arc<str>,
    generator: &'a Generator,
    skip: u64,
    end: u64,
    per_chunk: u64,
}

impl Source for Boards<'_> {
    fn claim(&self, ticket: &mut Ticket) -> Flow {
        Flow::last_if(self.skip + (ticket.number + 1) * self.per_chunk >= self.end)
    }

    fn parse(&self, ticket: &mut Ticket, chunk: &mut Chunk) {
        let before = self.skip + ticket.number * self.per_chunk;
        let count = self.per_chunk.min(self.end - before);
        let shape = self.generator.spec().largest();
        chunk.batch.start_source(&self.name);
        chunk.in_source_before = before;
        let (mut layer, mut board) = (MineLayer::new(self.generator), Bitmap::default());
        if self.generator.spec().is_fixed() && lanes::fits(shape) {
            let (layout, mut case) =
                (Layout { shape, first_row: 0, pitch: shape.cols }, before + 1);
            let words = 8 * shape.cells().div_ceil(512) as usize;
            dispatch!(chunk.rules.level, simd => {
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
        for case in before + 1..=before + count {
            let shape = dispatch!(chunk.rules.level, simd => layer.lay::<1>(simd, case));
            board.reset(shape.cols);
            layer.copy_rows(0..shape.rows, &mut board);
            chunk.batch.push(board.grid());
        }
    }
}

/// Boards so large that one is laid at a time, and handed out in bands.
struct Giants<'a> {
    name: Arc<str>,
    end: u64,
    progress: Mutex<Progress<'a>>,
}

struct Progress<'a> {
    layer: MineLayer<'a>,
    stitcher: Stitcher,
    done: u64,
    shape: Shape,
}

impl Source for Giants<'_> {
    fn claim(&self, _: &mut Ticket) -> Flow {
        Flow::More
    }

    fn parse(&self, _: &mut Ticket, chunk: &mut Chunk) {
        chunk.batch.start_source(&self.name);
    }

    fn confirm(&self, _: &mut Ticket, chunk: &mut Chunk) -> Flow {
        let Progress { layer, stitcher, done, shape } = &mut *lock(&self.progress);
        let top = stitcher.rows();
        if top == 0 {
            *shape = dispatch!(chunk.rules.level, simd => layer.lay::<1>(simd, *done + 1));
        }
        let bottom = shape.rows.min(top + chunk.rules.chunk_size.div_ceil(shape.cols + 64));
        chunk.in_source_before = *done;
        chunk.band.fresh.reset(shape.cols);
        layer.copy_rows(top..bottom, &mut chunk.band.fresh);
        if bottom == shape.rows {
            stitcher.close(chunk);
            *done += 1;
        } else if let Err(error) = stitcher.extend(chunk, Some(shape.rows)) {
            chunk.fail(chunk.blame(error));
            return Flow::Last;
        }
        Flow::last_if(*done == self.end)
    }
}
