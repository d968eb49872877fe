//! Whether what the user has named occurs at all: the mine's symbol, and each field.

use std::sync::Arc;

use crate::{bitmap::Bitmap, chunk::Chunk, input::Options};

/// Whether a source has had a mine.
pub(super) struct SourceMines {
    pub source: Arc<str>,
    pub has_mine: bool,
    first_case: u64,
}

/// Which mines and fields occur in a chunk, before any board is dropped.
#[derive(Default)]
pub(super) struct Occurrences {
    /// An entry for each source that has boards in the chunk.
    pub mines: Vec<SourceMines>,
    /// Whether each field that a record may lack occurs.
    pub fields: Vec<bool>,
}

impl Occurrences {
    pub(super) fn look_at(&mut self, chunk: &Chunk, options: &Options) {
        let (batch, mut spare) = (&chunk.batch, Bitmap::default());
        self.fields.clone_from(&batch.fields_seen);
        // Mines are only looked for if the user has named their symbol.
        let is_usual = options.mine.is_none();
        let band = chunk.band().map(|band| (band.label, is_usual || band.strip.grid.any()));
        let sources = batch.runs().chunk_by(|a, b| a.first.source == b.first.source).map(|runs| {
            (
                runs[0].first,
                is_usual
                    || runs
                        .iter()
                        .flat_map(|run| run.boards())
                        .any(|board| batch.grid(&board, &mut spare).any()),
            )
        });
        for (first, has_mine) in band.into_iter().chain(sources) {
            self.mines.push(SourceMines {
                source: batch.source(first).clone(),
                has_mine,
                first_case: first.case,
            });
        }
    }

    pub(super) fn end_at(&mut self, case: u64) {
        self.mines.retain(|source_mines| source_mines.first_case <= case);
    }
}
