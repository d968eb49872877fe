//! What happens to each numbered chunk: selection, the job's work, and then its commit.

use std::{
    sync::{
        Mutex,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use super::{
    driver::{Ahead, Flow, Resources, Stages, drive},
    job::{Commit, Declare, EachBoard, Job, Work},
    occurrences::Occurrences,
    plan::Plan,
    report::Reporter,
    schedule::Slot,
};
use crate::{
    Error, Reason, Result,
    analysis::{
        band_sum::BandSum,
        selection::{Rounds, Selection},
    },
    chunk::{Chunk, notes::Content, source::AnySource},
    error::plural,
    input::Rules,
    kernel::components::large::Metrics,
    memory::Footprint,
    metrics::measure::Measurer,
    sync::lock,
};

/// How long an endless input may go without a match before the user is told.
const PATIENCE: Duration = Duration::from_secs(10);

/// One trip through the driver. A ranking takes two: over the input, and then over the winners.
#[derive(Clone, Copy)]
pub(super) struct Pass<'p, 'r> {
    pub plan: &'p Plan<'p>,
    pub rounds: &'p Rounds,
    /// Whether the job takes a table. A board that comes in bands only gets its row with its last band.
    pub takes_rows: bool,
    pub reporter: &'p Mutex<Reporter<'r>>,
}

impl Pass<'_, '_> {
    pub(super) fn run<Part, Scratch>(
        &self,
        source: AnySource<'_>,
        is_endless: bool,
        job: Job<'_, Part, Scratch>,
    ) -> Result<Vec<Scratch>>
    where
        Part: Footprint + Default + Send + Sync,
        Scratch: Default + Send,
    {
        let limit = self.plan.settings().limit;
        let stages = PassStages::new(self, job, true);

        *lock(&stages.last_match) = is_endless.then(|| (Instant::now(), 0));
        let (flow, scratches) = stages.drive(source, self.plan.parameters.first_case - 1)?;
        let mut reporter = lock(self.reporter);
        reporter.close_source()?;
        if let (Flow::More, Some(limit)) = (flow, limit) {
            let found = plural(reporter.summary.matched, "matching board");
            let message = format_args!("the input ends after {found}, short of «limit={limit}»");
            reporter.warn(Error::input(message).because(Reason::FewMatches))?;
        }
        Ok(scratches)
    }

    /// Runs over boards that were counted when they were read.
    pub(super) fn run_again<Part, Scratch>(
        &self,
        source: AnySource<'_>,
        job: Job<'_, Part, Scratch>,
    ) -> Result<Vec<Scratch>>
    where
        Part: Footprint + Default + Send + Sync,
        Scratch: Default + Send,
    {
        Ok(PassStages::new(self, job, false).drive(source, 0)?.1)
    }
}

struct PassStages<'p, 'r, 'j, Part, Scratch> {
    pass: &'p Pass<'p, 'r>,
    is_first_pass: bool,
    work: &'j Work<'j, Part, Scratch>,
    declare: &'j Declare<'j>,
    each_board: Option<&'j EachBoard<'j, Part, Scratch>>,
    committer: Mutex<Committer<'j, Part, Scratch>>,
    /// How many more boards the limit allows.
    room: AtomicU64,
    /// Why the run has stopped, if it has.
    outcome: Mutex<Result<Flow>>,
    /// When the number of matches last changed, and that number, while a warning may be due.
    last_match: Mutex<Option<(Instant, u64)>>,
}

struct Committer<'j, Part, Scratch> {
    commit: &'j mut Commit<'j, Part, Scratch>,
    bands: BandSum,
    /// A chunk and results for the single row of a board that came in bands.
    band_row: (Chunk, Part),
}

#[derive(Default)]
struct Results<Part> {
    selection: Selection,
    band: Metrics,
    occurrences: Occurrences,
    /// Whether the job's own step for each board is under way.
    is_mapping: bool,
    part: Part,
}

impl<Part: Footprint> Footprint for Results<Part> {
    fn footprint(&self) -> usize {
        self.selection.footprint() + self.band.footprint() + self.part.footprint()
    }
}

impl<'p, 'r, 'j, Part, Scratch> PassStages<'p, 'r, 'j, Part, Scratch>
where
    Part: Footprint + Default + Send + Sync,
    Scratch: Default + Send,
{
    fn new(pass: &'p Pass<'p, 'r>, job: Job<'j, Part, Scratch>, is_first_pass: bool) -> Self {
        let committer = Committer {
            commit: job.commit,
            bands: BandSum::default(),
            band_row: Default::default(),
        };
        PassStages {
            pass,
            is_first_pass,
            declare: job.declare,
            work: job.work,
            each_board: job.each_board,
            committer: Mutex::new(committer),
            room: pass.plan.settings().limit.unwrap_or(u64::MAX).into(),
            outcome: Mutex::new(Ok(Flow::More)),
            last_match: Mutex::new(None),
        }
    }

    fn drive(self, source: AnySource<'_>, cases_before: u64) -> Result<(Flow, Vec<Scratch>)> {
        let Plan { ref pool, calls_back, .. } = *self.pass.plan;
        let Rules { weight: chunk_size, limits_threads, .. } = self.pass.plan.options.rules;
        let resources = Resources { pool, chunk_size, calls_back, limits_threads };
        let scratches = drive(&self, source, cases_before, resources);
        let flow = lock(&self.outcome).clone()?;
        Ok((flow, scratches))
    }

    fn try_commit(
        &self,
        chunk: &mut Chunk,
        results: &mut Results<Part>,
        scratch: &mut Scratch,
    ) -> Result<Flow> {
        let Committer { commit, bands, band_row: (row, row_part) } = &mut *lock(&self.committer);
        let room = self.room.load(Relaxed);
        let mut in_band = u64::from(chunk.band.is_last()).min(room);
        if self.pass.takes_rows
            && bands.add(chunk, &mut results.band, self.pass.rounds, &mut row.table)
        {
            row.table.truncate(room.min(1) as usize);
            in_band = row.table.len() as u64;
            (self.work)(row, row_part, scratch);
            commit(row, row_part, scratch)?;
        }

        let is_full = in_band + chunk.table.len() as u64 >= room;
        if is_full {
            let cases =
                chunk.batch.boards().map(|board| board.first.case).take((room - in_band) as usize);
            let last = cases.last().unwrap_or(chunk.numbering.cases_before + in_band);
            chunk.end_at(last);
            results.occurrences.end_at(last);
        }
        let is_refused = self.declare_schemas(chunk);
        // Only the last chunk of a run is cut short, so this is not worth a trip to another thread.
        if is_full || is_refused {
            (self.work)(chunk, &mut results.part, scratch);
        }
        let flow = commit(chunk, &mut results.part, scratch)?;
        if flow == Flow::Last {
            chunk.notes.failure = None;
        }

        let found = in_band + chunk.table.len() as u64;
        self.room.store(room - found, Relaxed);
        if !self.is_first_pass {
            chunk.boards_read = 0;
        }
        let counted = if self.is_first_pass { found } else { 0 };
        lock(self.pass.reporter).record(chunk, counted, &mut results.occurrences)?;
        Ok(if is_full { Flow::Last } else { flow })
    }

    /// Tells the job of each source that begins in a chunk. If it refuses one, the chunk ends there.
    fn declare_schemas(&self, chunk: &mut Chunk) -> bool {
        let refusal = chunk.notes.list.iter().find_map(|note| match &note.content {
            Content::Schema(source, schema) => {
                Some((note.case, (self.declare)(schema).err()?.in_file(source)))
            }
            _ => None,
        });
        let Some((case, error)) = refusal else { return false };
        chunk.end_at(case - 1);
        chunk.notes.failure = Some(error);
        true
    }

    fn try_tick(&self, ahead: Ahead) -> Result<Flow> {
        let mut reporter = lock(self.pass.reporter);
        let mut last_match = lock(&self.last_match);
        match *last_match {
            Some((_, matched)) if matched < reporter.summary.matched => {
                *last_match = Some((Instant::now(), reporter.summary.matched));
            }
            Some((since, _)) if since.elapsed() >= PATIENCE => {
                *last_match = None;
                let tried = plural(reporter.summary.boards, "board");
                reporter.warn(Error::input(format_args!(
                    "no match in ten seconds, after {tried}; the search goes on, since the number of boards has no bound"
                )).because(Reason::FewMatches))?;
            }
            _ => {}
        }
        reporter
            .progress(if self.is_first_pass { ahead } else { Ahead::default() })
            .map(|()| Flow::More)
    }

    /// Keeps the first reason to stop.
    fn settle(&self, step: Result<Flow>) -> Flow {
        if matches!(step, Ok(Flow::More)) {
            return Flow::More;
        }
        let mut outcome = lock(&self.outcome);
        if matches!(*outcome, Ok(Flow::More)) {
            *outcome = step;
        }
        Flow::Last
    }
}

impl<Part, Scratch> Stages for PassStages<'_, '_, '_, Part, Scratch>
where
    Part: Footprint + Default + Send + Sync,
    Scratch: Default + Send,
{
    type Results = Results<Part>;
    type Scratch = (Measurer, Scratch);
    type Kept = Scratch;

    fn keep(&self, (_, scratch): Self::Scratch) -> Scratch {
        self.pass.plan.options.spare_buffers.free();
        scratch
    }

    fn work(
        &self,
        chunk: &mut Chunk,
        results: &mut Results<Part>,
        (measurer, scratch): &mut Self::Scratch,
    ) -> usize {
        let Pass { plan: Plan { options, parameters, .. }, rounds, .. } = self.pass;
        if std::mem::take(&mut results.is_mapping) {
            return 0;
        }
        if !results.selection.is_paused() {
            chunk.seal(options.rules.reads_positions);
            if self.is_first_pass {
                if let Some(stated) = options.field_map.fixed_shape() {
                    chunk.require_shape(stated, parameters.keep_going);
                }
                results.occurrences.look_at(chunk, options);
                if let Some(included) = chunk.batch.included() {
                    chunk.retain(&included);
                }
            }
            if let Some(band) = chunk.band().filter(|_| self.pass.takes_rows) {
                measurer.solve_band(
                    parameters.backend,
                    &band.strip,
                    rounds.columns(),
                    &mut results.band,
                );
            }
        }
        let slow_boards =
            results.selection.advance(rounds, parameters, chunk, measurer, self.room.load(Relaxed));
        if slow_boards == 0 {
            if self.pass.takes_rows && options.field_map.carries_fields() {
                chunk.table.carry(&chunk.batch);
            }
            (self.work)(chunk, &mut results.part, scratch);
            chunk.notes.list.sort_by_key(|note| note.case);
            let boards = self.room.load(Relaxed).min(chunk.table.len() as u64) as usize;
            results.is_mapping = self.each_board.is_some() && boards > 0;
            if results.is_mapping {
                return boards;
            }
        }
        slow_boards
    }

    fn measure(
        &self,
        slot: &Slot<Results<Part>>,
        board: usize,
        (measurer, scratch): &mut Self::Scratch,
        stop: &AtomicBool,
    ) {
        if let Some(each_board) = self.each_board.filter(|_| slot.results.is_mapping) {
            return each_board(&slot.chunk, &slot.results.part, board, scratch);
        }
        let Pass { plan: Plan { parameters, .. }, rounds, .. } = self.pass;
        slot.results.selection.measure(
            rounds,
            parameters,
            &slot.chunk.batch,
            board,
            measurer,
            stop,
        );
    }

    fn commit(
        &self,
        chunk: &mut Chunk,
        results: &mut Results<Part>,
        (_, scratch): &mut Self::Scratch,
    ) -> Flow {
        self.settle(self.try_commit(chunk, results, scratch))
    }

    fn tick(&self, ahead: Ahead) -> Flow {
        self.settle(self.try_tick(ahead))
    }
}
