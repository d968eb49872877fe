//! What a job gives the pipeline: the steps to take with each chunk of selected boards.

use super::driver::Flow;
use crate::{
    Column, Result,
    chunk::{Chunk, band::Banding, notes::Schema},
};

/// What a job reads of each chunk.
#[derive(Clone, Copy)]
pub(crate) enum Needs<'a> {
    /// These columns of its table.
    Table(&'a [Column]),
    /// The layouts, of which a large one may come in bands.
    Boards(Banding),
    /// The whole layouts, and these columns.
    Layouts(&'a [Column]),
    /// The layouts and their open cells.
    Revealed,
    /// The positions.
    Positions,
    /// The whole boards, whether they are layouts or positions.
    Either,
}

impl<'a> Needs<'a> {
    pub(super) fn columns(self) -> &'a [Column] {
        if let Needs::Table(columns) | Needs::Layouts(columns) = self { columns } else { &[] }
    }
}

/// Each chunk under way has a `Part` to leave its results in, and each worker a `Scratch`.
pub(crate) struct Job<'j, Part, Scratch> {
    /// Runs in parallel on each chunk, and a second time on a chunk that a limit cuts short.
    pub work: &'j Work<'j, Part, Scratch>,
    /// Called after `work` with the row of each board, on any thread, as slow columns are measured.
    pub each_board: Option<&'j EachBoard<'j, Part, Scratch>>,
    /// Takes the schema of each source in turn, if the job carries more than text.
    pub declare: &'j Declare<'j>,
    pub commit: &'j mut Commit<'j, Part, Scratch>,
}

impl<'j, Part, Scratch> Job<'j, Part, Scratch> {
    pub(super) fn new(
        work: &'j Work<'j, Part, Scratch>,
        commit: &'j mut Commit<'j, Part, Scratch>,
    ) -> Self {
        Job { work, each_board: None, declare: &|_| Ok(()), commit }
    }
}

pub(super) type Work<'j, Part, Scratch> = dyn Fn(&mut Chunk, &mut Part, &mut Scratch) + Sync + 'j;
pub(super) type EachBoard<'j, Part, Scratch> =
    dyn Fn(&Chunk, &Part, usize, &mut Scratch) + Sync + 'j;
pub(super) type Declare<'j> = dyn Fn(&Schema) -> Result<()> + Sync + 'j;
pub(super) type Commit<'j, Part, Scratch> =
    dyn FnMut(&Chunk, &mut Part, &mut Scratch) -> Result<Flow> + Send + 'j;
