//! The ordered, bounded, parallel run that every job goes through.
//!
//! ```text
//! claim       parse       confirm     number     work                   commit
//! per source  parallel    per source  in order   parallel               in order
//! a piece     to boards   the guess              select, then the job   write, report
//! ```
//!
//! The steps in order touch each chunk, never each board.

pub(crate) mod driver;
pub(crate) mod jobs;
mod occurrences;
mod passed_over;
pub(crate) mod positions;
pub(crate) mod ranking;
pub(crate) mod report;
mod schedule;
mod stages;

use std::sync::{Arc, Mutex};

use self::{
    driver::{Flow, Resources},
    ranking::{Candidates, Ranking, TopK},
    report::{Handler, Reporter, Summary},
    stages::Pass,
};
use crate::{
    Column, Condition, Error, Input, Moment, Need, Reason, Result, Start,
    analysis::selection::Plan,
    chunk::{Chunk, band::Banding, notes::Schema},
    error::plural,
    input::{
        Options,
        settings::{field_map::Carry, legend::Symbols},
    },
    memory::Footprint,
    metrics::{Columns, parameters::Parameters},
    pool::{Pool, Times},
    sync::lock,
};

/// Everything about a run but its job.
pub(crate) struct Settings<'a> {
    pub pool: Pool,
    pub options: Options,
    pub parameters: Parameters,
    pub picking: &'a Picking,
    /// The symbols, in case the input is read as positions.
    pub symbols: &'a Symbols,
    pub handler: &'a Handler<'a>,
    /// Takes the schema of each source in turn, if the options carry more than text.
    pub declare: &'a (dyn Fn(&Schema) -> Result<()> + Sync),
    /// The file that the output goes to unchanged, if its header may be filled in afterwards.
    pub output_file: Option<&'a std::fs::File>,
}

impl Settings<'_> {
    /// Makes the input carry its fields with their types, or its whole records.
    pub(crate) fn carry(&mut self, carry: Carry, _input: &Input<'_>) {
        let field_map = Arc::make_mut(&mut self.options.field_map);
        field_map.carry = carry;
        #[cfg(feature = "parquet")]
        if _input.listed_files() > 1 && (carry == Carry::Record || !field_map.carried.is_empty()) {
            // The footers are read as if there were several files, of which nothing is known yet.
            field_map.shards = Some(Arc::default());
            field_map.shards =
                Some(self.pool.serially(|| _input.shards(field_map, &self.pool)).into());
        }
    }

    /// Says that the output tells its boards only by their places. Unless the user picks boards
    /// anyway, it must then have them all.
    pub(crate) fn without_case_numbers(mut self) -> Self {
        let Picking { conditions, ranking, limit } = self.picking;
        self.parameters.refuses_lost_games =
            conditions.is_empty() && ranking.is_none() && limit.is_none();
        self
    }
}

#[derive(Clone, Default)]
pub(crate) struct Picking {
    pub conditions: Vec<Condition>,
    pub ranking: Option<Ranking>,
    pub limit: Option<u64>,
}

impl Picking {
    pub(crate) fn check(&self) -> Result<()> {
        if self.ranking.is_some() && self.limit.is_some() {
            return Err(Error::usage("«limit» can't be combined with «top» or «bottom»"));
        }
        self.quantities().try_for_each(|quantity| quantity.require_numeric().map(drop))
    }

    pub(crate) fn quantities(&self) -> impl Iterator<Item = crate::Quantity> {
        let tested = self.conditions.iter().map(|condition| condition.quantity);
        tested.chain(self.ranking.map(|ranking| ranking.by))
    }
}

/// What a job reads of each chunk.
#[derive(Clone, Copy)]
pub(crate) enum Needs<'a> {
    /// These columns of its table.
    Table(&'a [Column]),
    /// The layouts.
    Boards(Banding),
    /// The layouts and their open cells.
    Revealed,
    /// The positions.
    Positions,
    /// The whole boards, whether they are layouts or positions.
    Either,
}

/// What to do with the selected boards. Each chunk under way has a `Part` to leave its results in,
/// and each worker a `Scratch`.
pub(crate) struct Job<'j, Part, Scratch> {
    pub needs: Needs<'j>,
    /// About how many bytes of results a cell makes. Chunks shrink to match.
    pub expansion: usize,
    /// Runs in parallel on each chunk, and a second time on a chunk that a limit cuts short.
    pub work: &'j Work<'j, Part, Scratch>,
    /// Called after `work` with the row of each board, on any thread, as slow columns are measured.
    pub each_board: Option<&'j EachBoard<'j, Part, Scratch>>,
    pub commit: &'j mut Commit<'j, Part, Scratch>,
    /// Whether the job runs closures of the caller's.
    pub calls_back: bool,
}

impl<'j, Part, Scratch> Job<'j, Part, Scratch> {
    fn new(
        needs: Needs<'j>,
        work: &'j Work<'j, Part, Scratch>,
        commit: &'j mut Commit<'j, Part, Scratch>,
    ) -> Self {
        Job { needs, expansion: 1, work, each_board: None, commit, calls_back: false }
    }

    fn calling_back(self) -> Self {
        Job { calls_back: true, ..self }
    }
}

type Work<'j, Part, Scratch> = dyn Fn(&mut Chunk, &mut Part, &mut Scratch) + Sync + 'j;
type EachBoard<'j, Part, Scratch> = dyn Fn(&Chunk, &Part, usize, &mut Scratch) + Sync + 'j;
type Commit<'j, Part, Scratch> =
    dyn FnMut(&Chunk, &mut Part, &mut Scratch) -> Result<Flow> + Send + 'j;

pub(crate) fn run<Part, Scratch>(
    mut settings: Settings<'_>,
    mut input: Input<'_>,
    job: Job<'_, Part, Scratch>,
) -> Result<(Summary, Vec<Scratch>)>
where
    Part: Footprint + Default + Send + Sync,
    Scratch: Default + Send,
{
    let Picking { conditions, ranking, .. } = settings.picking;
    let asked =
        Columns::from_iter(if let Needs::Table(columns) = job.needs { columns } else { &[] });
    let ranked = ranking.iter().flat_map(|ranking| ranking.by.columns()).collect();
    let tested = conditions.iter().flat_map(|condition| condition.quantity.columns()).collect();
    let used = asked | ranked | tested;
    positions::decide(&mut settings, &input, used, job.needs)?;
    (settings.options.is_share, settings.options.is_one_file) =
        (input.is_share(), input.is_one_file());
    let parameters = &settings.parameters;
    let needed = if ranking.is_some() { ranked } else { asked };
    let mut first_plan = Plan::new(conditions, needed, asked, Columns::NONE, parameters);
    let mut winners_plan = Plan::new(&[], asked, asked, first_plan.columns() & asked, parameters);
    match parameters.reveal {
        Some(Moment::Start | Moment::Logic)
            if ranking.is_some() && first_plan.position_round().is_none() =>
        {
            winners_plan.add_reveal()
        }
        Some(_) => first_plan.add_reveal(),
        None => {}
    }
    let pool = &settings.pool.clone();
    let resources = Resources {
        pool,
        chunk_size: settings.options.rules.chunk_size,
        calls_back: job.calls_back || input.calls_back(),
    };
    let rules = &mut settings.options.rules;
    rules.chunk_size = rules.chunk_size.div_ceil(job.expansion.max(first_plan.slowness()));
    let is_light = matches!(job.needs, Needs::Table(_))
        && !first_plan.needs_whole_boards()
        && settings.picking.limit.is_none();
    // Parquet's row groups end with chunks, and must be the same on any number of threads.
    let threads =
        if settings.options.field_map.carry == Carry::AsText { pool.threads() } else { 64 };
    rules.grows_for_threads = (is_light && rules.has_usual_chunks()).then_some(threads);
    rules.banding = match job.needs {
        _ if ranking.is_some() || first_plan.needs_whole_boards() || rules.reads_positions => {
            Banding::Never
        }
        Needs::Table(_) => Banding::Always,
        Needs::Boards(banding) => banding,
        Needs::Revealed | Needs::Positions | Needs::Either => Banding::Never,
    };
    let uses_start = first_plan.start_round().or(winners_plan.start_round()).is_some();
    require_first_click_rule(&settings.parameters, &input, used)?;
    let unused_start = check_start(&settings, &input, uses_start)?;
    if settings.parameters.start.take_if(|start| *start == Start::Random).is_some() {
        input.draw_starts()?;
    }
    settings.parameters.start =
        settings.parameters.start.or(input.default_start().map(|(row, col)| Start::At(row, col)));
    let cases_before = input.cases_before()?;
    settings.parameters.first_case = cases_before + 1;

    let (settings, listed) = (&settings, input.listed_files());
    let reporter = Mutex::new(Reporter::new(settings.handler, &settings.options));
    pool.charge(Times::serial(input.listing_time()));
    for warning in unused_start.into_iter().chain(input.listing_warnings().iter().cloned()) {
        lock(&reporter).warn(warning)?;
    }
    let pass = |plan| Pass { settings, plan, reporter: &reporter, resources };
    // The scope is for the thread that reads a borrowed stream.
    let scratches = std::thread::scope(|scope| {
        let is_endless = input.is_endless();
        let source = input.open(&settings.options, scope)?;
        let Some(ranking) = *ranking else {
            let scratches = pass(&first_plan).run(source, cases_before, is_endless, job)?;
            return close(&reporter, listed).map(|()| scratches);
        };

        let top = TopK::new(pool, ranking, first_plan.columns() & asked);
        let nominate =
            |chunk: &mut Chunk, part: &mut Candidates, _: &mut ()| *part = top.nominate(chunk);
        let mut admit = |_: &Chunk, part: &mut Candidates, _: &mut ()| {
            top.admit(std::mem::take(part)).map(|()| Flow::More)
        };
        let rank = Job::new(Needs::Either, &nominate, &mut admit);
        pass(&first_plan).run(source, cases_before, is_endless, rank)?;
        close(&reporter, listed)?;

        let chunk_size = resources.chunk_size.div_ceil(job.expansion.max(winners_plan.slowness()));
        let winners = pool.serially(|| top.into_winners(resources.chunk_size, chunk_size));
        let skipped_before = lock(&reporter).summary.skipped;
        let scratches = pass(&winners_plan).run_again(winners, job)?;
        lock(&reporter).warn_of_lost_winners(skipped_before)?;
        close(&reporter, 0).map(|()| scratches)
    })?;
    let summary = lock(&reporter).summary.timed(pool);
    Ok((summary, scratches))
}

/// Refuses to play generated boards from a cell that may be a mine, unless the user has said so.
fn require_first_click_rule(
    parameters: &Parameters,
    input: &Input<'_>,
    used: Columns,
) -> Result<()> {
    let plays =
        parameters.reveal.is_some() || parameters.is_played_by_caller || used.needs(Need::Play);
    if plays && input.lacks_first_click_rule() && parameters.start != Some(Start::Best) {
        return Err(Error::usage(
            "these boards are played from a cell, so say what is there with «first-click=safe», \
             opening or none; with none, many games end at their first click",
        ));
    }
    Ok(())
}

/// Returns the warning for a first click that nothing uses.
fn check_start(
    settings: &Settings<'_>,
    input: &Input<'_>,
    uses_start: bool,
) -> Result<Option<Error>> {
    let message = match (settings.parameters.start, input.has_first_click_rule()) {
        (Some(Start::Best), true) => {
            return Err(Error::usage(
                "«at=best» can't be combined with a «first-click» rule, which is about one cell",
            ));
        }
        (start, false) if start.is_some() || settings.parameters.starts.is_some() => {
            "«at» does nothing here; it needs «first-click», «reveal» or a column such as `logic`"
        }
        _ if settings.options.field_map.start.is_some() => {
            "«at-field» does nothing here; it needs «reveal» or a column such as `logic`"
        }
        _ => return Ok(None),
    };
    Ok((!uses_start).then(|| Error::input(message).because(Reason::UnusedStart)))
}

/// Ends the reading of `listed` files.
fn close(reporter: &Mutex<Reporter<'_>>, listed: u64) -> Result<()> {
    let mut reporter = lock(reporter);
    if listed > 0 && reporter.passed_over.len() == listed {
        let cure =
            "if they hold boards, name their format with «input-format», or their mine with «mine»";
        return Err(Error::input(format_args!(
            "found {}, of no known format; {cure}",
            plural(listed, "file")
        ))
        .because(Reason::UnknownFormat));
    }
    reporter.close()
}
