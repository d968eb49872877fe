//! The driver under stress: far more threads than cores, tiny budgets, random delays and failures.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    ops::Range,
    sync::{Barrier, atomic::AtomicUsize},
    thread,
};

use super::*;
use crate::chunk::source::{Claim, Piece, Source};

fn random(key: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    key.hash(&mut hasher);
    hasher.finish()
}

fn dawdle(key: impl Hash) {
    match random(key) % 16 {
        0 => thread::sleep(std::time::Duration::from_micros(500)),
        1..6 => thread::yield_now(),
        _ => {}
    }
}

/// A piece for each number, in a source that splits at random.
struct Numbers {
    range: Range<u64>,
    seed: u64,
    /// The next number that its pieces must confirm.
    confirmed: Arc<Mutex<u64>>,
}

struct Number(u64, Arc<Mutex<u64>>);

fn numbers(range: Range<u64>, seed: u64) -> AnySource<'static> {
    Box::new(Numbers { confirmed: Arc::new(Mutex::new(range.start)), range, seed })
}

impl Source<'static> for Numbers {
    fn weight(&self) -> usize {
        1000 * (1 + random((self.seed, self.range.start)) as usize % 20)
    }

    fn claim(mut self: Box<Self>) -> Claim<'static> {
        self.seed = random(self.seed);
        dawdle(self.seed);
        let Range { start, end } = self.range;
        match self.seed % 16 {
            _ if start == end => Claim::End,
            0 => Claim::Again(self),
            1 => {
                let middle = start + self.seed / 16 % (end - start);
                Claim::Split(numbers(start..middle, self.seed), numbers(middle..end, !self.seed))
            }
            _ => {
                self.range.start += 1;
                Claim::piece(Number(start, self.confirmed.clone()), Some(self))
            }
        }
    }
}

impl Piece for Number {
    fn parse(&mut self, chunk: &mut Chunk) {
        dawdle((self.0, "parse"));
        chunk.bytes = self.0;
        chunk.batch.skip();
    }

    fn confirm(&mut self, _: &mut Chunk) {
        assert_eq!(std::mem::replace(&mut *lock(&self.1), self.0 + 1), self.0);
    }
}

#[derive(Default)]
struct Tally {
    is_paused: bool,
    measured: AtomicUsize,
}

impl Footprint for Tally {
    fn footprint(&self) -> usize {
        0
    }
}

/// Has `boards(n)` boards of chunk `n` measured, and records what is committed.
struct Recorder<'a> {
    boards: fn(u64) -> usize,
    measure: &'a (dyn Fn(u64, usize, &AtomicBool) + Sync),
    last: u64,
    committed: Mutex<Vec<u64>>,
    on_tick: Flow,
}

impl<'a> Recorder<'a> {
    fn new(
        boards: fn(u64) -> usize,
        measure: &'a (dyn Fn(u64, usize, &AtomicBool) + Sync),
    ) -> Self {
        Recorder {
            boards,
            measure,
            last: u64::MAX,
            committed: Mutex::default(),
            on_tick: Flow::More,
        }
    }

    /// Returns what was committed, and how many workers there were at once.
    fn run(self, source: AnySource<'_>, threads: usize, chunk_size: usize) -> (Vec<u64>, usize) {
        let pool = &Pool::new(threads).unwrap();
        let scratches = drive(
            &self,
            source,
            0,
            Resources { pool, chunk_size, calls_back: false, limits_threads: true },
        );
        (self.committed.into_inner().unwrap(), scratches.len())
    }
}

impl Stages for Recorder<'_> {
    type Results = Tally;
    type Scratch = ();
    type Kept = ();

    fn keep(&self, (): ()) {}

    fn work(&self, chunk: &mut Chunk, tally: &mut Tally, _: &mut ()) -> usize {
        dawdle((chunk.bytes, "work"));
        let boards = if tally.is_paused { 0 } else { (self.boards)(chunk.bytes) };
        tally.is_paused = boards > 0;
        boards
    }

    fn measure(&self, slot: &Slot<Tally>, board: usize, _: &mut (), stop: &AtomicBool) {
        (self.measure)(slot.chunk.bytes, board, stop);
        slot.results.measured.fetch_add(1, Relaxed);
    }

    fn commit(&self, chunk: &mut Chunk, tally: &mut Tally, _: &mut ()) -> Flow {
        dawdle((chunk.bytes, "commit"));
        assert_eq!(std::mem::take(tally.measured.get_mut()), (self.boards)(chunk.bytes));
        assert_eq!(chunk.numbering.cases_before, chunk.bytes);
        lock(&self.committed).push(chunk.bytes);
        Flow::last_if(chunk.bytes == self.last)
    }

    fn tick(&self, _: Ahead) -> Flow {
        self.on_tick
    }
}

#[test]
fn order_holds_at_any_thread_count_and_budget() {
    for (seed, threads) in (0..).zip([1, 2, 3, 16, 100]) {
        for chunk_size in [1, 1000, 1 << 20] {
            let last = [u64::MAX, random(seed) % 300][seed as usize % 2];
            let recorder = Recorder {
                last,
                ..Recorder::new(|n| n as usize % 5, &|n, board, _| dawdle((n, board)))
            };
            let (committed, _) =
                recorder.run(numbers(0..300, seed + chunk_size as u64), threads, chunk_size);
            assert_eq!(committed, Vec::from_iter(0..=last.min(299)));
        }
    }
}

#[test]
#[should_panic(expected = "chunk 77")]
fn a_failed_worker_releases_the_others() {
    Recorder::new(|_| 3, &|n, _, _| assert_ne!(n, 77, "chunk 77")).run(
        numbers(0..300, 1),
        40,
        1000,
    );
}

/// This would never end if one thread had all the boards of a chunk.
#[test]
fn the_boards_of_one_chunk_go_to_all_threads() {
    let all = Barrier::new(8);
    let measure = |_, _, _: &AtomicBool| _ = all.wait();
    assert_eq!(Recorder::new(|_| 8, &measure).run(numbers(0..1, 2), 8, 1 << 20), (vec![0], 8));
}

/// The first board only ends once every later one has been measured.
#[test]
fn a_straggler_holds_up_no_other_board() {
    let measured = AtomicUsize::new(0);
    let measure = |n, board, _: &AtomicBool| {
        while (n, board) == (0, 0) && measured.load(Relaxed) < 2 * 200 - 1 {
            thread::yield_now();
        }
        measured.fetch_add(1, Relaxed);
    };
    assert_eq!(Recorder::new(|_| 2, &measure).run(numbers(0..200, 3), 2, 1 << 20).0.len(), 200);
}

#[test]
fn a_tick_stops_a_board_that_never_ends() {
    let measure = |_, _, stop: &AtomicBool| {
        while !stop.load(Relaxed) {
            thread::yield_now();
        }
    };
    let recorder = Recorder { on_tick: Flow::Last, ..Recorder::new(|_| 1, &measure) };
    assert_eq!(recorder.run(numbers(0..10, 4), 2, 1 << 20).0, [0u64; 0]);
}

struct Single<F>(F);

impl<'a, F: FnOnce() -> Claim<'a> + Send> Source<'a> for Single<F> {
    fn weight(&self) -> usize {
        1
    }

    fn claim(self: Box<Self>) -> Claim<'a> {
        self.0()
    }
}

#[test]
fn one_piece_takes_one_thread() {
    let source = Single(|| Claim::independent(|_| {}, None));
    assert_eq!(
        Recorder::new(|_| 1, &|_, _, _| {}).run(Box::new(source), 200, 1 << 20),
        (vec![0], 1)
    );
}

/// Each half waits in its claim for the other.
#[test]
fn the_halves_of_a_split_are_read_side_by_side() {
    let both = Barrier::new(2);
    let half = |n: u64| -> AnySource<'_> {
        let both = &both;
        Box::new(Single(move || {
            both.wait();
            Claim::piece(Number(n, Arc::new(Mutex::new(n))), None)
        }))
    };
    let source = Single(|| Claim::Split(half(0), half(1)));
    assert_eq!(Recorder::new(|_| 0, &|_, _, _| {}).run(Box::new(source), 2, 1 << 20).0, [0, 1]);
}

/// Pieces that each wait a while, so that a task is always left over for another worker.
struct Sleepy {
    pieces: u64,
    bytes_left: Option<u64>,
}

impl Source<'static> for Sleepy {
    fn weight(&self) -> usize {
        1
    }

    fn bytes_left(&self) -> Option<u64> {
        self.bytes_left
    }

    fn is_quick(&self) -> bool {
        true
    }

    fn claim(mut self: Box<Self>) -> Claim<'static> {
        self.pieces -= 1;
        let sleep = |_: &mut Chunk| thread::sleep(std::time::Duration::from_millis(40));
        Claim::independent(sleep, (self.pieces > 0).then_some(self))
    }
}

#[test]
fn only_a_long_input_starts_every_thread() {
    let workers = |bytes_left| {
        let source = Box::new(Sleepy { pieces: 1000, bytes_left });
        Recorder::new(|_| 0, &|_, _, _| {}).run(source, 128, 1 << 20).1
    };
    assert!(workers(Some(1 << 30)) <= 64);
    assert!(workers(Some(1 << 40)) > 64);
    assert!(workers(None) > 64);
}
