//! Boards that the caller holds.

use std::sync::Arc;

use crate::{
    bitmap::Grid,
    chunk::{
        Chunk,
        source::{AnySource, Claim, Source},
    },
    input::Rules,
};

pub(crate) struct Held<I: Iterator> {
    pub items: I,
    pub grid: fn(&I::Item) -> Grid<'_>,
}

/// The object-safe form of [`Held`].
pub(crate) trait Boards<'a>: Send {
    fn into_source<'s>(self: Box<Self>, rules: Rules) -> AnySource<'s>
    where
        'a: 's;
}

impl<'a, I: Iterator<Item: Send + 'a> + Send + 'a> Boards<'a> for Held<I> {
    fn into_source<'s>(self: Box<Self>, rules: Rules) -> AnySource<'s>
    where
        'a: 's,
    {
        Box::new(HeldBoards { name: "<boards>".into(), held: *self, taken: 0, rules })
    }
}

struct HeldBoards<I: Iterator> {
    name: Arc<str>,
    held: Held<I>,
    taken: u64,
    rules: Rules,
}

impl<'s, I: Iterator<Item: Send + 's> + Send + 's> Source<'s> for HeldBoards<I> {
    fn weight(&self) -> usize {
        2 * self.rules.weight
    }

    fn claim(mut self: Box<Self>) -> Claim<'s> {
        let (grid, mut boards, mut cells) = (self.held.grid, Vec::new(), 0);
        while cells < self.rules.chunk_size as u64
            && let Some(board) = self.held.items.next()
        {
            // Even a tiny board takes some memory, so it counts as a minimum of cells.
            cells += grid(&board).shape.cells() + 64;
            boards.push(board);
        }
        let name = self.name.clone();
        let before = self.taken;
        let has_more = cells >= self.rules.chunk_size as u64;
        self.taken += boards.len() as u64;
        let pack = move |chunk: &mut Chunk| {
            chunk.batch.start_source(&name);
            chunk.numbering.in_source_before = before;
            boards.iter().for_each(|board| chunk.batch.push(grid(board)));
        };
        Claim::independent(pack, has_more.then_some(self))
    }
}
