//! The ordered, bounded, parallel run that every job goes through.
//!
//! ```text
//! claim      parse        confirm       work                  commit
//! in order   parallel     in order      parallel              in order
//! a piece    to boards    and number    select, then the job  write, report
//! ```
//!
//! The steps in order touch each chunk, never each board.

pub(crate) mod chunk;
pub(crate) mod driver;
pub(crate) mod jobs;
pub(crate) mod ranking;
pub(crate) mod source;

use std::{ops::ControlFlow, time::Duration};

use crate::{
    Error, ErrorKind, Input, Result,
    analysis::{Condition, condition, measure::Measurer},
    error::plural,
    input::Options,
    pipeline::{
        chunk::{Banding, Chunk, Note, Rules},
        driver::{Flow, Stage, drive},
        ranking::{Contenders, Contest, Ranking, Winners},
        source::{Consumer, Source, Ticket},
    },
};

/// What a run has done.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// The good boards that were read or generated.
    pub boards: u64,
    /// Those of them that met every condition.
    pub matched: u64,
    /// The bad boards and files that were skipped.
    pub skipped: u64,
    /// The bytes of input, as stored.
    pub bytes: u64,
    /// Time that threads spent in steps that only one can be in.
    pub serial_time: Duration,
    /// Time that threads spent in the other steps.
    pub parallel_time: Duration,
}

/// What a run tells its handler, in the order of the input.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Event<'a> {
    /// Another chunk is done.
    Progress(&'a Summary),
    /// Something was odd, but the answers stand.
    Warning(&'a Error),
    /// A bad board or file was skipped.
    Skipped(&'a Error),
}

pub(crate) type Handler<'a> = dyn Fn(Event<'_>) -> ControlFlow<()> + Send + Sync + 'a;

/// Everything about a run but its job.
pub(crate) struct Settings<'a> {
    pub threads: usize,
    pub options: Options,
    pub rules: Rules,
    /// In order of cost.
    pub conditions: Vec<Condition>,
    pub ranking: Option<Ranking>,
    pub handler: &'a Handler<'a>,
}

/// What to do with the selected boards. Each chunk under way has a `Part` to leave its results in.
pub(crate) struct Job<'j, Part> {
    pub banding: Banding,
    /// About how many bytes of results a cell makes. Chunks shrink to match.
    pub expansion: usize,
    pub work: &'j (dyn Fn(&mut Chunk, &mut Part) + Sync),
    pub commit: &'j mut (dyn FnMut(&Chunk, &mut Part) -> Result<Flow> + Send),
}

pub(crate) fn run<Part: Default + Send>(
    mut settings: Settings<'_>,
    input: Input<'_>,
    job: Job<'_, Part>,
) -> Result<(Summary, Vec<Part>)> {
    let chunk_size = settings.options.chunk_size.div_ceil(job.expansion);
    let banding = if settings.ranking.is_some() { Banding::Never } else { job.banding };
    settings.rules = Rules { banding, chunk_size, ..settings.rules };
    settings.options.chunk_size = chunk_size;
    let pool = (settings.threads > 1)
        .then(|| rayon::ThreadPoolBuilder::new().num_threads(settings.threads).build());
    let no_threads =
        |error| Error::usage(format_args!("can't start {} threads: {error}", settings.threads));
    let mut run = Run {
        pool: pool.transpose().map_err(no_threads)?,
        slots: (0..settings.options.window).map(|_| Slot::default()).collect(),
        contest: settings.ranking.map(Contest::new),
        leaders: Contenders::new(),
        cases: input.cases_before(),
        ledger: Ledger {
            handler: settings.handler,
            summary: Summary::default(),
            passed_over: 0,
            saw_mine: false,
        },
        settings: &settings,
        conditions: &settings.conditions,
        job,
    };
    if input.feed(&settings.options, &mut run)? == Flow::More {
        run.ledger.close(&settings)?;
    }
    let summary = run.ledger.summary;
    if run.contest.take().is_some() {
        // The winners were counted when they were read.
        run.conditions = &[];
        run.ledger.handler = &|_| ControlFlow::Continue(());
        let winners = Winners::new(std::mem::take(&mut run.leaders), chunk_size);
        run.consume(&winners)?;
    }
    Ok((summary, run.slots.into_iter().map(|slot| slot.part).collect()))
}

#[derive(Default)]
struct Slot<Part> {
    ticket: Ticket,
    chunk: Chunk,
    measurer: Option<Box<Measurer>>,
    nominees: Contenders,
    counts: Counts,
    part: Part,
}

/// A chunk's share of the summary.
#[derive(Default, Clone, Copy)]
struct Counts {
    boards: u64,
    matched: u64,
    saw_mine: bool,
}

struct Run<'r, 'j, Part> {
    settings: &'r Settings<'r>,
    conditions: &'r [Condition],
    job: Job<'j, Part>,
    pool: Option<rayon::ThreadPool>,
    slots: Vec<Slot<Part>>,
    contest: Option<Contest>,
    leaders: Contenders,
    cases: u64,
    ledger: Ledger<'r>,
}

impl<Part: Send> Consumer for Run<'_, '_, Part> {
    fn consume(&mut self, source: &dyn Source) -> Result<Flow> {
        let Run { settings, conditions, job, contest, leaders, cases, ledger, .. } = self;
        let (job_work, mut outcome) = (job.work, Ok(Flow::More));

        let mut claim = |number, slot: &mut Slot<Part>| {
            let buffer = std::mem::take(&mut slot.ticket.buffer);
            slot.ticket = Ticket { number, buffer, ..Ticket::default() };
            source.claim(&mut slot.ticket)
        };
        let parse = |slot: &mut Slot<Part>| {
            slot.chunk.reset(settings.rules);
            source.parse(&mut slot.ticket, &mut slot.chunk);
        };
        let mut confirm = |_, Slot { ticket, chunk, .. }: &mut Slot<Part>| {
            chunk.cases_before = *cases;
            let flow = source.confirm(ticket, chunk);
            *cases = chunk.cases_before + chunk.cases();
            if chunk.failure.is_some() { Flow::Last } else { flow }
        };
        let work = |Slot { chunk, measurer, nominees, counts, part, .. }: &mut Slot<Part>| {
            chunk.seal();
            counts.saw_mine = settings.options.mine.is_none() || chunk.has_mines();
            counts.boards = chunk.boards();
            if !conditions.is_empty() {
                condition::apply(conditions, chunk, measurer.get_or_insert_default());
            }
            counts.matched = chunk.boards();
            match &*contest {
                Some(contest) => {
                    *nominees = contest.nominate(chunk, measurer.get_or_insert_default())
                }
                None => job_work(chunk, part),
            }
        };
        let mut commit = |_, Slot { chunk, nominees, counts, part, .. }: &mut Slot<Part>| {
            let flow = match &*contest {
                Some(contest) => {
                    contest.admit(std::mem::take(nominees), leaders);
                    Ok(Flow::More)
                }
                None => (job.commit)(chunk, part),
            };
            outcome = flow.and_then(|flow| ledger.record(chunk, *counts, flow));
            Flow::last_if(!matches!(outcome, Ok(Flow::More)))
        };

        let stages = [
            Stage::ordered(&mut claim),
            Stage::Parallel(&parse),
            Stage::ordered(&mut confirm),
            Stage::Parallel(&work),
            Stage::ordered(&mut commit),
        ];
        let effort = drive(self.pool.as_ref(), &mut self.slots, &stages);
        self.ledger.summary.serial_time += effort.ordered;
        self.ledger.summary.parallel_time += effort.parallel;
        outcome
    }

    fn pool(&self) -> Option<&rayon::ThreadPool> {
        self.pool.as_ref()
    }
}

/// Keeps the summary, and tells the handler.
struct Ledger<'a> {
    handler: &'a Handler<'a>,
    summary: Summary,
    passed_over: u64,
    saw_mine: bool,
}

impl Ledger<'_> {
    fn record(&mut self, chunk: &Chunk, counts: Counts, flow: Flow) -> Result<Flow> {
        self.summary.boards += counts.boards;
        self.summary.matched += counts.matched;
        self.summary.bytes += chunk.bytes;
        self.passed_over += chunk.passed_over;
        self.saw_mine |= counts.saw_mine;
        for note in &chunk.notes {
            self.summary.skipped += u64::from(matches!(note, Note::Skipped(_)));
            self.tell(match note {
                Note::Warning(warning) => Event::Warning(warning),
                Note::Skipped(error) => Event::Skipped(error),
            })?;
        }
        if let (Some(failure), Flow::More) = (&chunk.failure, flow) {
            return Err(failure.clone());
        }
        self.tell(Event::Progress(&self.summary)).map(|()| flow)
    }

    /// Gives the warnings that only the whole input can cause.
    fn close(&self, settings: &Settings<'_>) -> Result<()> {
        let warn = |message: String| match Error::input(message) {
            warning if settings.rules.strict => Err(warning),
            warning => self.tell(Event::Warning(&warning)),
        };
        if self.passed_over > 0 {
            warn(format!("passed over {} of no known format", plural(self.passed_over, "file")))?;
        }
        match &settings.options.mine {
            Some(mine) if !self.saw_mine => {
                let place = if self.summary.skipped > 0 { " in a good board" } else { "" };
                warn(format!("the mine symbol `{}` never occurs{place}", mine.text))
            }
            _ => Ok(()),
        }
    }

    fn tell(&self, event: Event<'_>) -> Result<()> {
        match (self.handler)(event) {
            ControlFlow::Continue(()) => Ok(()),
            ControlFlow::Break(()) => Err(Error::new(ErrorKind::Cancelled, "cancelled")),
        }
    }
}
