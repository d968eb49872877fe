//! Odds as nothing but a grid for each position.

use super::{BoardRule, GridWriter, Preamble, npy};
use crate::{
    chunk::band::Banding,
    output::{matrix::write_odds, odds::data::narrowed},
    simd::dispatch,
};

impl GridWriter {
    pub(crate) fn odds_as_json() -> GridWriter {
        let writer = GridWriter::new(|board, scratch| {
            write_odds(
                scratch.backend,
                board.context.play.odds,
                board.shape.cols,
                &mut scratch.out,
            );
            scratch.out.put(b"\n");
        });
        GridWriter { banding: Banding::Never, expansion: 9, ..writer }
    }

    pub(crate) fn odds_as_npy() -> GridWriter {
        let writer = GridWriter::new(|board, scratch| {
            let odds = board.context.play.odds;
            let room = scratch.out.spare(4 * odds.len()).as_chunks_mut().0;
            dispatch!(scratch.backend, _ => for (bytes, &odds) in room.iter_mut().zip(odds) {
                *bytes = narrowed(odds).to_le_bytes();
            });
            scratch.out.keep(4 * odds.len());
        });
        let header = Preamble::Counted(|count, shape| npy::header("<f4", count, shape));
        GridWriter {
            banding: Banding::Never,
            expansion: 4,
            header,
            boards: BoardRule::OneShape,
            ..writer
        }
    }
}
