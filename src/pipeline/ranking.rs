//! The best few boards, in memory that depends only on how few.
//!
//! Each chunk nominates the boards that beat a threshold, packed as tightly as any batch. Once twice
//! as many are held as are wanted, the worse half goes and the threshold rises.

use std::{
    cmp::Ordering,
    sync::{Arc, Mutex},
};

use rayon::prelude::*;

use crate::{
    Column, Error, Quantity, Result,
    batch::{Batch, Run},
    bitmap::Bitmap,
    chunk::{
        Chunk,
        source::{AnySource, Claim, Source},
    },
    memory::{Footprint, allocated, has_headroom},
    metrics::{Columns, quantity::Fraction},
    pool::{Chores, Pool},
    sync::lock,
};

/// The most memory for the boards that are held: some 40 million Expert boards.
const MAX_HELD: u64 = 4 << 30;
/// So many entries are worth a thread, to sort them or to copy their boards.
const ENTRIES_PER_TASK: usize = 1 << 13;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Ranking {
    pub by: Quantity,
    pub count: usize,
    pub highest: bool,
}

impl Ranking {
    /// Orders entries so that the better one is the lesser.
    fn compare(&self, a: Fraction, b: Fraction) -> Ordering {
        match a.compare(b) {
            Some(order) if self.highest => order.reverse(),
            Some(order) => order,
            None => b.is_defined().cmp(&a.is_defined()),
        }
    }

    fn order(&self, a: &Entry, b: &Entry) -> Ordering {
        self.compare(a.score, b.score).then(a.case.cmp(&b.case))
    }

    /// Leaves the best entries, in any order. Returns the score of the worst, if there are enough.
    fn cut(&self, entries: &mut Vec<Entry>) -> Option<Fraction> {
        let last = self.count.checked_sub(1).filter(|&last| last < entries.len());
        let threshold =
            last.map(|last| entries.select_nth_unstable_by(last, |a, b| self.order(a, b)).1.score);
        entries.truncate(self.count);
        threshold
    }
}

#[derive(Clone, Copy)]
struct Entry {
    score: Fraction,
    case: u64,
    block: u32,
    row: u32,
}

/// Boards, with the values that were measured on them and will be wanted again.
#[derive(Default)]
struct Block {
    batch: Batch,
    /// The first row of each run.
    first_rows: Vec<u32>,
    rows: u32,
    /// The measured values, row by row.
    values: Vec<u64>,
}

impl Block {
    fn push(
        &mut self,
        from: &Batch,
        board: Run,
        values: impl IntoIterator<Item = u64>,
        spare: &mut Bitmap,
    ) -> u32 {
        self.batch.push_copy(from, &board, spare);
        self.first_rows.resize(self.batch.runs().len(), self.rows);
        self.values.extend(values);
        self.rows += 1;
        self.rows - 1
    }

    fn get(&self, row: u32) -> (Run, &[u64]) {
        let run = self.first_rows.partition_point(|&first| first <= row) - 1;
        let width = self.values.len() / self.rows as usize;
        let board = self.batch.runs()[run].skip((row - self.first_rows[run]) as usize);
        (board, &self.values[row as usize * width..][..width])
    }

    /// Copies in the boards of some entries, which then refer to this block by `number`.
    fn adopt(&mut self, number: usize, entries: &mut [Entry], blocks: &[Block]) {
        let mut spare = Bitmap::default();
        for entry in entries {
            let block = &blocks[entry.block as usize];
            let (board, values) = block.get(entry.row);
            (entry.block, entry.row) =
                (number as u32, self.push(&block.batch, board, values.iter().copied(), &mut spare));
        }
    }

    fn footprint(&self) -> usize {
        self.batch.footprint() + allocated(&self.first_rows) + allocated(&self.values)
    }
}

#[derive(Default)]
pub(super) struct Candidates {
    entries: Vec<Entry>,
    block: Block,
}

impl Footprint for Candidates {
    fn footprint(&self) -> usize {
        allocated(&self.entries) + self.block.footprint()
    }
}

pub(super) struct TopK {
    pool: Pool,
    ranking: Ranking,
    /// The columns whose values are kept.
    columns: Vec<Column>,
    /// The score that a board must beat to be among the best. It is read once for each chunk.
    threshold: Mutex<Option<Fraction>>,
    held: Mutex<Held>,
}

#[derive(Default)]
struct Held {
    entries: Vec<Entry>,
    /// The first block collects the boards of chunks that have too few for a block of their own.
    blocks: Vec<Block>,
    /// The memory of the other blocks, and the total at which there was last room to spare.
    bytes: usize,
    checked: usize,
}

impl TopK {
    pub(super) fn new(pool: &Pool, ranking: Ranking, columns: Columns) -> TopK {
        let held = Held { blocks: vec![Block::default()], ..Held::default() };
        TopK {
            pool: pool.clone(),
            ranking,
            columns: columns.iter().collect(),
            threshold: Mutex::new(None),
            held: Mutex::new(held),
        }
    }

    /// In parallel: copies out the boards of a chunk that may be among the best.
    pub(super) fn nominate(&self, chunk: &Chunk) -> Candidates {
        let (ranking, threshold) = (self.ranking, *lock(&self.threshold));
        // The boards that are held are all earlier cases, so a tie with the threshold loses.
        let scores = (0..).zip(chunk.table.fractions(ranking.by));
        let mut entries: Vec<_> = scores
            .filter(|&(_, score)| {
                threshold.is_none_or(|threshold| ranking.compare(score, threshold).is_lt())
            })
            .map(|(row, score)| Entry { score, case: row.into(), block: 0, row })
            .collect();
        ranking.cut(&mut entries);
        entries.sort_unstable_by_key(|entry| entry.row);

        let mut block = Block::default();
        let mut spare = Bitmap::default();
        let mut left = entries.iter_mut().peekable();
        for (first_row, run) in chunk.batch.rows() {
            while let Some(entry) =
                left.next_if(|entry| (entry.row as usize) < first_row + run.count)
            {
                let row = entry.row as usize;
                let board = run.skip(entry.row as usize - first_row);
                let values = self.columns.iter().map(|&column| chunk.table.values(column)[row]);
                (entry.case, entry.row) =
                    (board.first.case, block.push(&chunk.batch, board, values, &mut spare));
            }
        }
        block.batch.shrink_to_fit();
        Candidates { entries, block }
    }

    /// In order: adds a chunk's candidates to the boards that are held.
    pub(super) fn admit(&self, Candidates { mut entries, block }: Candidates) -> Result<()> {
        const SMALL_BLOCK: usize = 16 << 10;
        let held = &mut *lock(&self.held);
        if block.footprint() < SMALL_BLOCK {
            held.blocks[0].adopt(0, &mut entries, &[block]);
        } else {
            entries.iter_mut().for_each(|entry| entry.block = held.blocks.len() as u32);
            held.bytes += block.footprint();
            held.blocks.push(block);
        }
        held.entries.extend(entries);
        if held.entries.len() / 2 >= self.ranking.count {
            *lock(&self.threshold) = self.ranking.cut(&mut held.entries);
            held.compact(&self.pool);
        }
        held.check_room()
    }

    /// The best boards as a source, best first, under their own case numbers.
    pub(super) fn into_winners(self, weight: usize, chunk_size: usize) -> AnySource<'static> {
        let Held { mut entries, blocks, .. } = std::mem::take(&mut *lock(&self.held));
        let order = |a: &Entry, b: &Entry| self.ranking.order(a, b);
        let threads = entries.len() / ENTRIES_PER_TASK;
        self.pool.in_parallel(threads, || entries.par_sort_unstable_by(order));
        entries.truncate(self.ranking.count);
        let shapes =
            blocks.iter().flat_map(|block| block.batch.runs()).map(|run| run.shape.cells());
        let largest = shapes.max().unwrap_or(0) as usize;
        Box::new(Winners {
            per_chunk: chunk_size.div_ceil(largest + 256),
            weight: weight + largest / 8,
            sorted: Arc::new((entries, blocks, self.columns)),
            next: 0,
        })
    }
}

impl Held {
    /// Frees the boards that no entry refers to.
    fn compact(&mut self, pool: &Pool) {
        let old = Arc::new(std::mem::replace(&mut self.blocks, vec![Block::default()]));
        let mut copies = Chores::new(pool);
        for (n, entries) in self.entries.chunks(ENTRIES_PER_TASK).enumerate() {
            let (old, mut entries, mut block) = (old.clone(), entries.to_vec(), Block::default());
            copies.push(allocated(&entries), move || {
                block.adopt(n + 1, &mut entries, &old);
                (block, entries)
            });
        }
        self.entries.clear();
        while let Some((block, entries)) = copies.pop() {
            self.blocks.push(block);
            self.entries.extend(entries);
        }
        self.bytes = self.blocks.iter().map(Block::footprint).sum();
    }

    /// Fails before memory runs out, while the error can still be reported.
    fn check_room(&mut self) -> Result<()> {
        const STEP: usize = 32 << 20;
        let bytes = self.bytes + self.blocks[0].footprint() + size_of_val(&self.entries[..]);
        if bytes < self.checked + STEP {
            return Ok(());
        }
        self.checked = bytes;
        if bytes as u64 <= MAX_HELD && has_headroom(bytes + 4 * STEP) {
            return Ok(());
        }
        Err(Error::past_limit(format_args!(
            "a ranking holds at most 4 GiB of boards, or what the system has to spare, and {} take {} MiB; \
             keep fewer, or drop some first with «where»",
            self.entries.len(),
            bytes >> 20,
        )))
    }
}

struct Winners {
    sorted: Arc<(Vec<Entry>, Vec<Block>, Vec<Column>)>,
    next: usize,
    per_chunk: usize,
    weight: usize,
}

impl<'a> Source<'a> for Winners {
    fn weight(&self) -> usize {
        self.weight
    }

    fn claim(mut self: Box<Self>) -> Claim<'a> {
        let sorted = self.sorted.clone();
        let places = self.next..self.sorted.0.len().min(self.next + self.per_chunk);
        self.next = places.end;
        let parse = move |chunk: &mut Chunk| {
            let (entries, blocks, columns) = &*sorted;
            let mut spare = Bitmap::default();
            chunk.numbering.is_absolute = true;
            chunk.table.reset(places.len());
            chunk.table.add(columns.iter().collect());
            for (row, entry) in entries[places].iter().enumerate() {
                let block = &blocks[entry.block as usize];
                let (board, values) = block.get(entry.row);
                chunk.batch.push_copy(&block.batch, &board, &mut spare);
                columns
                    .iter()
                    .zip(values)
                    .for_each(|(&column, &value)| chunk.table.values_mut(column)[row] = value);
            }
        };
        Claim::independent(parse, (self.next < self.sorted.0.len()).then_some(self))
    }
}
