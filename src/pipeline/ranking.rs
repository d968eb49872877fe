//! The best few boards by one column, in memory that depends only on how few.

use std::{
    collections::BTreeMap,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use super::{
    chunk::Chunk,
    driver::Flow,
    source::{Source, Ticket},
};
use crate::{
    analysis::{Column, measure::Measurer},
    board::{batch::Label, bitmap::Bitmap},
};

#[derive(Debug, Clone, Copy)]
pub(crate) struct Ranking {
    pub column: Column,
    pub count: usize,
    pub highest: bool,
}

/// Orders boards, best first: a score in which low is good, and then the case.
type Key = (u64, u64);

pub(crate) struct Contender {
    label: Label,
    source: Arc<str>,
    board: Bitmap,
}

pub(crate) type Contenders = BTreeMap<Key, Contender>;

/// What the threads share.
pub(crate) struct Contest {
    ranking: Ranking,
    /// The score of the last of the leaders, once there are enough. It is read once a chunk.
    bar: AtomicU64,
}

impl Contest {
    pub(crate) fn new(ranking: Ranking) -> Contest {
        Contest { ranking, bar: AtomicU64::new(u64::MAX) }
    }

    /// In parallel: copies out the boards of a chunk that may be among the best.
    pub(crate) fn nominate(&self, chunk: &mut Chunk, measurer: &mut Measurer) -> Contenders {
        let Ranking { column, count, highest } = self.ranking;
        measurer.measure(chunk, [column].into_iter().collect());
        // The leaders are all earlier cases, so a tie with the last of them loses.
        let bar = self.bar.load(Relaxed);
        let scores = measurer
            .table
            .numbers(column)
            .iter()
            .map(|&n| if highest { u64::MAX - 1 - n } else { n });
        let mut best: Vec<_> = scores.zip(0..).filter(|&(score, _)| score < bar).collect();
        if best.len() > count {
            best.select_nth_unstable(count);
            best.truncate(count);
        }
        best.sort_unstable_by_key(|&(_, row): &(u64, usize)| row);

        let (mut contenders, mut spare) = (Contenders::new(), Bitmap::default());
        let (mut best, mut first_row) = (best.into_iter().peekable(), 0);
        for run in chunk.batch.runs() {
            while let Some((score, row)) = best.next_if(|&(_, row)| row < first_row + run.count) {
                let run = run.skip(row - first_row);
                let (label, source) = (run.first, chunk.batch.source(run.first).clone());
                let board = chunk.batch.grid(&run, &mut spare).into();
                contenders.insert((score, label.case), Contender { label, source, board });
            }
            first_row += run.count;
        }
        contenders
    }

    /// In order: merges a chunk's nominees into the leaders.
    pub(crate) fn admit(&self, nominees: Contenders, leaders: &mut Contenders) {
        leaders.extend(nominees);
        while leaders.len() > self.ranking.count {
            leaders.pop_last();
        }
        if let Some((&(score, _), _)) =
            leaders.last_key_value().filter(|_| leaders.len() == self.ranking.count)
        {
            self.bar.store(score, Relaxed);
        }
    }
}

/// The best boards as a source, best first, under their own case numbers.
pub(crate) struct Winners {
    boards: Vec<Contender>,
    per_chunk: usize,
}

impl Winners {
    pub(crate) fn new(leaders: Contenders, chunk_size: usize) -> Winners {
        let boards: Vec<_> = leaders.into_values().collect();
        let largest = boards.iter().map(|winner| winner.board.shape().cells()).max().unwrap_or(0);
        Winners { boards, per_chunk: chunk_size.div_ceil(largest as usize + 256) }
    }
}

impl Source for Winners {
    fn claim(&self, ticket: &mut Ticket) -> Flow {
        Flow::last_if((ticket.number as usize + 1) * self.per_chunk >= self.boards.len())
    }

    fn parse(&self, ticket: &mut Ticket, chunk: &mut Chunk) {
        for winner in
            self.boards[ticket.number as usize * self.per_chunk..].iter().take(self.per_chunk)
        {
            chunk.batch.start_source(&winner.source);
            chunk.batch.jump_to(winner.label.case, winner.label.index);
            chunk.batch.push(winner.board.grid());
        }
    }

    fn confirm(&self, _: &mut Ticket, chunk: &mut Chunk) -> Flow {
        chunk.cases_before = 0;
        Flow::More
    }
}
