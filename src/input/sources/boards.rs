//! Boards that the caller holds.

use std::{borrow::Borrow, sync::Arc};

use crate::{
    Board,
    input::Rules,
    pipeline::{
        chunk::Chunk,
        source::{Claim, Source},
    },
};

pub(crate) type Iter<'a> = Box<dyn Iterator<Item = Box<dyn Borrow<Board> + Send + 'a>> + Send + 'a>;

pub(crate) struct HeldBoards<'a> {
    name: Arc<str>,
    boards: Iter<'a>,
    taken: u64,
    rules: Rules,
}

impl<'a> HeldBoards<'a> {
    pub(crate) fn new(boards: Iter<'a>, rules: Rules) -> HeldBoards<'a> {
        HeldBoards { name: "<boards>".into(), boards, taken: 0, rules }
    }
}

impl<'s, 'a: 's> Source<'s> for HeldBoards<'a> {
    fn weight(&self) -> usize {
        2 * self.rules.weight
    }

    fn claim(mut self: Box<Self>) -> Claim<'s> {
        let (mut boards, mut cells) = (Vec::new(), 0);
        while cells < self.rules.chunk_size as u64
            && let Some(board) = self.boards.next()
        {
            // A board takes some room however few its cells.
            cells += (*board).borrow().grid().shape.cells() + 64;
            boards.push(board);
        }
        let name = self.name.clone();
        let before = self.taken;
        let has_more = cells >= self.rules.chunk_size as u64;
        self.taken += boards.len() as u64;
        let pack = move |chunk: &mut Chunk| {
            chunk.batch.start_source(&name);
            chunk.numbering.in_source_before = before;
            boards.iter().for_each(|board| chunk.batch.push((**board).borrow().grid()));
        };
        Claim::independent(pack, has_more.then_some(self))
    }
}
