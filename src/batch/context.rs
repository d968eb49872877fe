//! What travels with a board, beside its mines.

use crate::{
    bitmap::{Cell, Grid, Shape},
    kernel::minefield::Action,
    memory::allocated,
};

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Context<'a> {
    /// The first click that the board's record or file format gives.
    pub start: Option<Cell>,
    pub fields: &'a [u8],
    pub play: Play<'a>,
}

/// The part of a board's context that only positions and games have.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Play<'a> {
    /// The codes of a position's cells, or the open cells of a layout.
    pub plane: Option<Grid<'a>>,
    /// The total number of mines, if the record or the header states it.
    pub total: Option<u64>,
    pub chosen: Option<Chosen>,
    /// The line on which the record begins. It is only kept to report a bad move.
    pub line: Option<u64>,
    /// Each cell's odds of a mine, row by row. Empty until they are measured.
    pub odds: &'a [f64],
    pub moves: &'a [RecordedMove],
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Chosen {
    /// Whether the move sets a flag, rather than opens its cell.
    pub is_flag: bool,
    /// `None` if the move is null, or is known to be outside the board.
    pub cell: Option<Cell>,
    /// The cell as the user gave it, for messages. `None` if it is null.
    pub written: Option<[i64; 2]>,
}

/// The action, the row and the column, or `None` if the move is null or outside the board.
pub(crate) type RecordedMove = Option<(Action, u32, u32)>;

#[derive(Debug, Default)]
pub(crate) struct OwnedPlay {
    /// The plane's shape, and where it begins in [`Contexts::planes`].
    plane: Option<(Shape, usize)>,
    pub total: Option<u64>,
    pub chosen: Option<Chosen>,
    pub line: Option<u64>,
    pub odds: Vec<f64>,
    moves: Box<[RecordedMove]>,
}

/// The contexts of a batch's boards, by the order in which they were added. Boards without one
/// cost nothing, unless a later board has one.
#[derive(Debug, Default)]
pub(super) struct Contexts {
    /// For each board, its first click and the end of its carried fields.
    entries: Vec<(Option<(u32, u32)>, usize)>,
    fields: Vec<u8>,
    plays: Vec<OwnedPlay>,
    planes: Vec<u64>,
}

impl Contexts {
    pub(super) fn clear(&mut self) {
        self.entries.clear();
        self.fields.clear();
        self.plays.clear();
        self.planes.clear();
    }

    /// Sets a board's context. Boards must be given in order.
    #[inline]
    pub(super) fn push(&mut self, board: usize, context: Context<'_>) {
        if context.start.is_some() || !context.fields.is_empty() {
            self.entries.resize(board, (None, self.fields.len()));
            self.fields.extend(context.fields);
            let start = context.start.map(|(row, col)| (row as u32, col as u32));
            self.entries.push((start, self.fields.len()));
        }
        let Play { plane, total, chosen, line, odds, moves } = context.play;
        if plane.is_some() || total.is_some() || chosen.is_some() || !moves.is_empty() {
            *self.play_mut(board) = OwnedPlay {
                plane: None,
                total,
                chosen,
                line,
                odds: odds.to_vec(),
                moves: moves.into(),
            };
            plane.into_iter().for_each(|plane| self.set_plane(board, plane));
        }
    }

    pub(super) fn set_plane(&mut self, board: usize, plane: Grid<'_>) {
        self.play_mut(board).plane = Some((plane.shape, self.planes.len()));
        self.planes.extend(plane.words);
    }

    pub(super) fn play_mut(&mut self, board: usize) -> &mut OwnedPlay {
        self.plays.resize_with(self.plays.len().max(board + 1), OwnedPlay::default);
        &mut self.plays[board]
    }

    #[inline]
    pub(super) fn get(&self, board: usize) -> Context<'_> {
        let play = self.plays.get(board).map_or_else(Play::default, |play| Play {
            plane: play.plane.map(|(shape, start)| Grid {
                shape,
                words: &self.planes[start..][..shape.words()],
            }),
            total: play.total,
            chosen: play.chosen,
            line: play.line,
            odds: &play.odds,
            moves: &play.moves,
        });
        let Some(&(start, end)) = self.entries.get(board) else {
            return Context { play, ..Context::default() };
        };
        let begin = board.checked_sub(1).map_or(0, |before| self.entries[before].1);
        Context {
            start: start.map(|(row, col)| (row as usize, col as usize)),
            fields: &self.fields[begin..end],
            play,
        }
    }

    pub(super) fn footprint(&self) -> usize {
        let own = self.plays.iter().map(|play| allocated(&play.odds) + size_of_val(&*play.moves));
        let plays = allocated(&self.plays) + allocated(&self.planes) + own.sum::<usize>();
        allocated(&self.entries) + self.fields.capacity() + plays
    }
}
