//! Sorts a batch's boards into the groups that are solved together, and fills in their rows.

use std::cmp::Reverse;

use super::Table;
use crate::{
    batch::{Batch, Place},
    bitmap::{Grid, Shape},
    bits::set_bits,
    kernel::{
        components::{
            Wanted,
            boards::{Answers, BITMAP_LANES, BoardSolver, MAX_TWIN_COLS},
            large::StripSolver,
        },
        lanes::{LANES, LaneGroup, Lanes},
    },
    simd::Backend,
};

/// The most words in a lane. Eight larger boards would not fit the second-level cache.
const MAX_LANE_WORDS: usize = 3000;
/// By itself, a board takes about as long as this many times its words, plus `START_WORDS`, take
/// in a full group.
const COST_ALONE: usize = 2;
const START_WORDS: usize = 200;

#[derive(Default)]
pub(super) struct Grouper {
    twins: BoardSolver<16>,
    small: BoardSolver<32>,
    wide: BoardSolver<64>,
    pub strips: StripSolver,
    bitmaps: Vec<Waiting>,
    /// The boards that may have holes, each as its lane in the batch and its row in the table.
    suspects: Vec<(usize, usize)>,
    regrouped: Vec<Lanes>,
}

/// A board that the batch keeps as a plain bitmap.
#[derive(Clone, Copy)]
struct Waiting {
    shape: Shape,
    first_word: usize,
    /// The board's row in the table.
    row: usize,
}

impl Waiting {
    fn columns(&self) -> usize {
        self.shape.cols.div_ceil(64)
    }
}

impl Grouper {
    pub(super) fn measure(
        &mut self,
        backend: Backend,
        wanted: Wanted,
        batch: &Batch,
        table: &mut Table,
    ) {
        self.measure_lanes(backend, wanted, batch, table);
        self.measure_suspects(backend, batch, table);
        self.measure_bitmaps(backend, wanted, batch, table);
    }

    /// Small boards are in groups already.
    fn measure_lanes(
        &mut self,
        backend: Backend,
        wanted: Wanted,
        batch: &Batch,
        table: &mut Table,
    ) {
        self.suspects.clear();
        let (mut solved, mut answers) = (0..0, &Answers::default());
        for (row, run) in batch.rows() {
            let Place::Lane(first) = run.place else { continue };
            let mut lanes = first..first + run.count;
            while !lanes.is_empty() {
                if !solved.contains(&lanes.start) {
                    let number = lanes.start / LANES;
                    let fills_two = lanes.start.is_multiple_of(LANES) && lanes.len() >= 2 * LANES;
                    let has_twin = fills_two && run.shape.cols <= MAX_TWIN_COLS;
                    answers = match has_twin {
                        true => self.twins.solve_twins(
                            backend,
                            wanted,
                            [batch.group(number), batch.group(number + 1)],
                        ),
                        false => self.small.solve_group(backend, wanted, batch.group(number)),
                    };
                    solved = number * LANES..(number + 1 + usize::from(has_twin)) * LANES;
                }
                let end = lanes.end.min(solved.end);
                let boards = lanes.start - solved.start..end - solved.start;
                for board in
                    set_bits(answers.suspects.into()).filter(|board| boards.contains(board))
                {
                    self.suspects.push((solved.start + board, row + solved.start + board - first));
                }
                table.set_answers(row + lanes.start - first, answers, boards);
                lanes.start = end;
            }
        }
    }

    /// Each group has few suspects, so they are moved to groups of their own.
    fn measure_suspects(&mut self, backend: Backend, batch: &Batch, table: &mut Table) {
        for suspects in self.suspects.chunks(LANES) {
            let boards =
                suspects.iter().map(|&(lane, _)| (batch.group(lane / LANES), lane % LANES));
            let group = LaneGroup::collect(boards, &mut self.regrouped);
            let answers = self.small.solve_suspects(backend, group);
            for (board, &(_, row)) in suspects.iter().enumerate() {
                table.set_clicks(row, answers, board..board + 1);
            }
        }
    }

    /// A group takes as long as its largest board, so the others are grouped by size.
    fn measure_bitmaps(
        &mut self,
        backend: Backend,
        wanted: Wanted,
        batch: &Batch,
        table: &mut Table,
    ) {
        self.bitmaps.clear();
        for (row, run) in batch.rows() {
            let Place::Word(first) = run.place else { continue };
            self.bitmaps.extend((0..run.count).map(|n| Waiting {
                shape: run.shape,
                first_word: first + n * run.shape.words(),
                row: row + n,
            }));
        }
        // The key is one integer, as that is compared without a branch.
        self.bitmaps.sort_unstable_by_key(|board| {
            Reverse((board.columns() as u64) << 32 | board.shape.rows as u64)
        });

        let mut rest = &self.bitmaps[..];
        while let Some(first) = rest.first() {
            let group = &rest[..group_size(rest)];
            let grid = |board: &Waiting| batch.bitmap(board.first_word, board.shape);
            if group.is_empty() {
                table
                    .set_metrics(first.row, &self.strips.solve_board(backend, wanted, grid(first)));
            } else {
                let grids: [Grid<'_>; BITMAP_LANES] =
                    std::array::from_fn(|lane| grid(group.get(lane).unwrap_or(first)));
                let answers = self.wide.solve_bitmaps(backend, wanted, &grids[..group.len()]);
                for (lane, board) in group.iter().enumerate() {
                    table.set_answers(board.row, answers, lane..lane + 1);
                }
            }
            rest = &rest[group.len().max(1)..];
        }
    }
}

/// How many of the first boards are solved together, or 0 if the first is better solved alone.
fn group_size(boards: &[Waiting]) -> usize {
    let (columns, rows) = (boards[0].columns(), boards[0].shape.rows);
    // A narrower board may fill an empty lane, unless it would make the group much higher.
    let fits = |board: &&Waiting| board.shape.rows <= rows + rows / 4;
    let group = &boards[..boards.iter().take(BITMAP_LANES).take_while(fits).count()];
    let alone = |board: &Waiting| COST_ALONE * board.columns() * board.shape.rows + START_WORDS;
    let pays = group.iter().map(alone).sum::<usize>() >= BITMAP_LANES * columns * rows;
    if pays && columns * rows <= MAX_LANE_WORDS { group.len() } else { 0 }
}
