//! Decides what a thread does next. It is a plain state machine, with no threads or clocks.
//!
//! Each source has a *queue* of the chunks that came from it, and the queues stand in the order of
//! the input. Any of them may be read, so that files decode side by side, but only the first hands
//! on its chunks to be numbered. A chunk that comes to an ordered step before its turn is parked,
//! and its thread takes other work.
//!
//! A budget of memory limits how far the threads run ahead. A chunk is charged an estimate, its
//! *weight*, while a thread has it, and its true size while it is parked. That is far less than its
//! text, so many can wait behind a slow one. The earliest chunk may exceed the budget, so that the
//! run never stalls. Decoders' windows have a budget of their own, since one can be larger than all
//! chunks together, and a source holds it from its first claim to its last.
//!
//! Every step runs under the driver's lock, so none loops over all chunks or queues.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    sync::{Arc, atomic::AtomicUsize},
};

use crate::chunk::{
    Chunk,
    source::{AnySource, Claim, Piece},
};

/// The limit on the windows of all sources but the first.
const WINDOW_BUDGET: usize = 512 << 20;
/// The chunks of one commit only return their memory to the budget together.
const MOST_COMMITTED_AT_ONCE: usize = 16;

/// A queue's place in the input. Keys sort like the section numbers of a book.
///
/// When queue `[3]` splits, its front becomes `[4, 0]` and its back `[5]`. Both sort right after
/// it, because a queue that can still split has the highest last number among its siblings.
type Key = Arc<[u64]>;

/// Where a piece comes from, and the memory that is set aside for it.
pub(super) struct Origin {
    queue: Key,
    weight: usize,
}

/// A piece on its way to being a chunk.
pub(super) struct Unconfirmed<'a> {
    pub origin: Origin,
    turn: u64,
    pub piece: Box<dyn Piece + 'a>,
    pub chunk: Box<Chunk>,
    /// Whether the piece has filled a chunk already.
    pub has_begun: bool,
}

/// A numbered chunk, and the room for its results.
pub(super) struct Slot<R> {
    pub turn: u64,
    weight: usize,
    pub chunk: Box<Chunk>,
    pub results: Box<R>,
}

/// A chunk whose slow boards any thread may take, one at a time.
pub(super) struct Shared<R> {
    pub slot: Slot<R>,
    pub boards: usize,
    pub taken: AtomicUsize,
}

pub(super) enum Task<'a, R> {
    /// The flag says whether no other thread can claim meanwhile.
    Claim(Origin, AnySource<'a>, bool),
    Parse(Unconfirmed<'a>),
    Confirm(Unconfirmed<'a>),
    Work(Slot<R>),
    Measure(Arc<Shared<R>>),
    /// Chunks in a row. Taking the lock for each one would leave this ordered step waiting behind other threads.
    Commit(Vec<Slot<R>>),
}

impl<R> Task<'_, R> {
    /// Whether only one thread can do such a task at a time.
    pub(super) fn is_serial(&self) -> bool {
        matches!(self, Task::Claim(.., true) | Task::Confirm(_) | Task::Commit(_))
    }
}

/// How a task ended. A `usize` is the memory that the chunk holds now.
pub(super) enum Done<'a, R> {
    Claimed(Origin, Claim<'a>),
    Parsed(Unconfirmed<'a>),
    Confirmed(Unconfirmed<'a>, usize),
    /// The chunk is confirmed, and the piece has more.
    Filled(Unconfirmed<'a>, usize),
    /// Work goes on once so many slow boards are measured.
    Paused(Slot<R>, usize),
    /// Only the thread that measured the last board gets the slot back.
    Measured(Option<Slot<R>>),
    Worked(Slot<R>, usize),
    Committed(Vec<Slot<R>>),
}

/// Lets items that arrive in any order through one at a time, by their turns.
struct InOrder<T> {
    turn: u64,
    /// A place for each turn from the present one on. It is `None` until its item arrives, and again
    /// once a thread has taken that.
    parked: VecDeque<Option<T>>,
}

impl<T> InOrder<T> {
    fn new() -> InOrder<T> {
        InOrder { turn: 0, parked: VecDeque::new() }
    }

    /// Gives the item back if it is its turn.
    fn arrive(&mut self, turn: u64, item: T) -> Option<T> {
        let place = (turn - self.turn) as usize;
        if place == 0 {
            return Some(item);
        }
        self.parked.resize_with(self.parked.len().max(place + 1), || None);
        self.parked[place] = Some(item);
        None
    }

    /// Whether the item of the following turn has arrived.
    fn has_next(&self) -> bool {
        matches!(self.parked.get(1), Some(Some(_)))
    }

    /// Ends a turn, and returns the next item if it is there.
    fn advance(&mut self) -> Option<T> {
        self.turn += 1;
        self.parked.pop_front();
        self.parked.front_mut()?.take()
    }
}

struct Queue<'a> {
    /// `None` while a thread claims from it, and once it has ended.
    source: Option<AnySource<'a>>,
    has_ended: bool,
    claimed: u64,
    unconfirmed: InOrder<Unconfirmed<'a>>,
    confirmed: VecDeque<Confirmed>,
    /// A piece that has more, once its last chunk is numbered.
    unfinished: Option<Unconfirmed<'a>>,
    charged: usize,
    window: usize,
}

struct Confirmed {
    chunk: Box<Chunk>,
    /// The memory that the chunk holds now, and an estimate that includes its results.
    held: usize,
    weight: usize,
}

#[derive(Clone, Copy)]
enum Next {
    Work,
    GoOn,
    Claim,
    Measure,
}

pub(super) struct Schedule<'a, R> {
    queues: BTreeMap<Key, Queue<'a>>,
    /// The queues whose sources no thread has.
    idle: BTreeSet<Key>,
    /// How many sources threads are claiming from.
    claims: usize,
    /// The chunks that have slow boards left to take, by their turns.
    pub shared: BTreeMap<u64, Arc<Shared<R>>>,
    numbered: u64,
    cases: u64,
    /// The bytes of input behind the numbered chunks.
    bytes_done: u64,
    /// The most bytes that the whole input has been seen to have, or `u64::MAX` if a source couldn't tell.
    pub known_bytes: u64,
    uncommitted: InOrder<Slot<R>>,
    /// The limit on `reading`, the memory of chunks that have no number yet, and on `working`, that
    /// of the others.
    budget: usize,
    reading: usize,
    working: usize,
    windows: usize,
    #[allow(clippy::vec_box, reason = "a box moves from stage to stage in constant time")]
    spare_chunks: Vec<Box<Chunk>>,
    spare_results: Vec<Box<R>>,
    /// Pieces that are confirmed. Freeing one releases pages, which is too slow for an ordered step.
    pub spent: Vec<Box<dyn Piece + 'a>>,
}

impl<'a, R: Default> Schedule<'a, R> {
    pub(super) fn new(source: AnySource<'a>, cases_before: u64, budget: usize) -> Self {
        let mut schedule = Schedule {
            queues: BTreeMap::new(),
            idle: BTreeSet::new(),
            claims: 0,
            shared: BTreeMap::new(),
            numbered: 0,
            cases: cases_before,
            bytes_done: 0,
            known_bytes: 0,
            uncommitted: InOrder::new(),
            budget,
            reading: 0,
            working: 0,
            windows: 0,
            spare_chunks: Vec::new(),
            spare_results: Vec::new(),
            spent: Vec::new(),
        };
        schedule.add_queue([0].into(), source);
        schedule
    }

    pub(super) fn is_finished(&self) -> bool {
        self.queues.is_empty() && self.uncommitted.turn == self.numbered
    }

    pub(super) fn has_task(&self) -> bool {
        self.next().is_some()
    }

    /// Prefers the chunks that are furthest along the pipeline, which keeps memory low and caches warm.
    fn next(&self) -> Option<Next> {
        if self.can_work() {
            Some(Next::Work)
        } else if self
            .queues
            .values()
            .next()
            .is_some_and(|queue| queue.confirmed.is_empty() && queue.unfinished.is_some())
        {
            Some(Next::GoOn)
        } else if self.can_claim() {
            Some(Next::Claim)
        } else if !self.shared.is_empty() {
            Some(Next::Measure)
        } else {
            None
        }
    }

    fn fits(&self, charged: usize, weight: usize) -> bool {
        charged == 0 || charged + weight <= self.budget
    }

    fn can_work(&self) -> bool {
        let next = self.queues.values().next().and_then(|queue| queue.confirmed.front());
        next.is_some_and(|next| self.fits(self.working, next.weight))
    }

    fn can_claim(&self) -> bool {
        let Some(key) = self.idle.first() else { return false };
        let queue = &self.queues[key];
        let Some(source) = &queue.source else { return false };
        let (weight, window) = (source.weight(), source.window().saturating_sub(queue.window));
        if self.queues.keys().next() == Some(key) {
            self.fits(queue.charged + self.working, weight)
        } else {
            self.reading + weight <= self.budget
                && (window == 0 || self.windows + window <= WINDOW_BUDGET)
        }
    }

    /// Gives up some of what is left to free at the end of a run.
    pub(super) fn take_spares(&mut self) -> Option<impl Sized + use<'a, R>> {
        let spares = (self.spare_chunks.pop(), self.spare_results.pop(), self.spent.pop());
        (!matches!(spares, (None, None, None))).then_some(spares)
    }

    /// May return `None` although a task was due, if that was a quick claim which gave no piece.
    pub(super) fn take(&mut self) -> Option<Task<'a, R>> {
        match self.next()? {
            Next::Work => self.number().map(Task::Work),
            Next::GoOn => self.queues.values_mut().next()?.unfinished.take().map(Task::Confirm),
            Next::Claim => {
                let key = self.idle.pop_first()?;
                let source = self.queue(&key).source.take()?;
                let left = source.bytes_left().unwrap_or(u64::MAX);
                self.known_bytes = self.known_bytes.max(self.bytes_done.saturating_add(left));
                let window = source.window().saturating_sub(self.queue(&key).window);
                self.queue(&key).window += window;
                self.windows += window;
                let origin = Origin { queue: key, weight: source.weight() };
                self.recharge(&origin.queue, 0, origin.weight);
                self.claims += 1;
                if source.is_quick() {
                    return self.finish(Done::Claimed(origin, source.claim()));
                }
                Some(Task::Claim(origin, source, self.claims == 1 && !self.can_claim()))
            }
            Next::Measure => self.shared.values().next().cloned().map(Task::Measure),
        }
    }

    /// Takes the end of a task, and returns one that follows from it: the next step of the same
    /// chunk, or the same ordered step of the next.
    pub(super) fn finish(&mut self, done: Done<'a, R>) -> Option<Task<'a, R>> {
        match done {
            Done::Claimed(origin, claim) => self.claimed(origin, claim).map(Task::Parse),
            Done::Parsed(parsed) => {
                let queue = self.queue(&parsed.origin.queue);
                queue.unconfirmed.arrive(parsed.turn, parsed).map(Task::Confirm)
            }
            Done::Confirmed(Unconfirmed { origin, piece, chunk, .. }, held) => {
                let Origin { queue: key, weight } = origin;
                self.spent.push(piece);
                self.recharge(&key, weight, held);
                let queue = self.queue(&key);
                queue.confirmed.push_back(Confirmed { chunk, held, weight: weight.max(held) });
                queue.unconfirmed.advance().map(Task::Confirm)
            }
            Done::Filled(mut rest, held) => {
                let spare = self.spare_chunks.pop().unwrap_or_default();
                let chunk = std::mem::replace(&mut rest.chunk, spare);
                self.recharge(&rest.origin.queue, 0, held);
                let queue = self.queue(&rest.origin.queue);
                queue.confirmed.push_back(Confirmed { chunk, held, weight: held });
                queue.unfinished = Some(Unconfirmed { has_begun: true, ..rest });
                None
            }
            Done::Paused(slot, boards) => {
                let shared = Arc::new(Shared { slot, boards, taken: AtomicUsize::new(0) });
                if boards > 1 {
                    self.shared.insert(shared.slot.turn, shared.clone());
                }
                Some(Task::Measure(shared))
            }
            Done::Measured(slot) => slot.map(Task::Work),
            Done::Worked(slot, held) => {
                self.working = self.working - slot.weight + held;
                let due = self.uncommitted.arrive(slot.turn, Slot { weight: held, ..slot })?;
                Some(self.commit_from(due, Vec::new()))
            }
            Done::Committed(mut slots) => {
                for slot in slots.drain(..) {
                    self.working -= slot.weight;
                    self.spare_chunks.push(slot.chunk);
                    self.spare_results.push(slot.results);
                }
                let due = self.uncommitted.advance()?;
                Some(self.commit_from(due, slots))
            }
        }
    }

    /// The task of committing the chunk whose turn it is, and those after it that are ready.
    fn commit_from(&mut self, due: Slot<R>, mut slots: Vec<Slot<R>>) -> Task<'a, R> {
        slots.push(due);
        while slots.len() < MOST_COMMITTED_AT_ONCE && self.uncommitted.has_next() {
            slots.extend(self.uncommitted.advance());
        }
        Task::Commit(slots)
    }

    fn claimed(&mut self, origin: Origin, claim: Claim<'a>) -> Option<Unconfirmed<'a>> {
        self.claims -= 1;
        let key = origin.queue.clone();
        let (piece, rest) = match claim {
            Claim::Piece(piece, rest) => (Some(piece), rest),
            Claim::Again(source) => (None, Some(source)),
            Claim::Split(front, back) => {
                let (prefix, last) = (&key[..key.len() - 1], key[key.len() - 1]);
                self.add_queue([prefix, &[last + 1, 0]].concat().into(), front);
                self.add_queue([prefix, &[last + 2]].concat().into(), back);
                (None, None)
            }
            Claim::End => (None, None),
        };
        if rest.is_some() {
            self.idle.insert(key.clone());
        } else {
            self.windows -= std::mem::take(&mut self.queue(&key).window);
        }
        let queue = self.queue(&key);
        (queue.has_ended, queue.source) = (rest.is_none(), rest);
        let Some(piece) = piece else {
            self.recharge(&key, origin.weight, 0);
            self.remove_if_spent(&key);
            return None;
        };
        let turn = queue.claimed;
        queue.claimed += 1;
        Some(Unconfirmed {
            origin,
            turn,
            piece,
            chunk: self.spare_chunks.pop().unwrap_or_default(),
            has_begun: false,
        })
    }

    fn number(&mut self) -> Option<Slot<R>> {
        let key = self.queues.keys().next()?.clone();
        let Confirmed { mut chunk, held, weight } = self.queue(&key).confirmed.pop_front()?;
        self.recharge(&key, held, 0);
        self.remove_if_spent(&key);
        chunk.numbering.cases_before = self.cases;
        self.cases += chunk.cases();
        self.bytes_done += chunk.bytes;
        (self.numbered, self.working) = (self.numbered + 1, self.working + weight);
        let results = self.spare_results.pop().unwrap_or_default();
        Some(Slot { turn: self.numbered - 1, weight, chunk, results })
    }

    fn add_queue(&mut self, key: Key, source: AnySource<'a>) {
        let queue = Queue {
            source: Some(source),
            has_ended: false,
            claimed: 0,
            unconfirmed: InOrder::new(),
            confirmed: VecDeque::new(),
            unfinished: None,
            charged: 0,
            window: 0,
        };
        self.idle.insert(key.clone());
        self.queues.insert(key, queue);
    }

    fn queue(&mut self, key: &Key) -> &mut Queue<'a> {
        self.queues.get_mut(key).expect("a queue stays until its last chunk is numbered")
    }

    fn recharge(&mut self, key: &Key, old: usize, new: usize) {
        self.reading = self.reading - old + new;
        let queue = self.queue(key);
        queue.charged = queue.charged - old + new;
    }

    fn remove_if_spent(&mut self, key: &Key) {
        let queue = self.queue(key);
        if queue.has_ended && queue.unconfirmed.turn == queue.claimed && queue.confirmed.is_empty()
        {
            self.queues.remove(key);
        }
    }
}
