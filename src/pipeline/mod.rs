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
mod job;
pub(crate) mod jobs;
mod occurrences;
mod passed_over;
pub(crate) mod plan;
mod ranking;
pub(crate) mod report;
mod schedule;
mod stages;

use std::sync::Mutex;

use self::{
    driver::Flow,
    job::Job,
    plan::{Plan, Winners},
    ranking::{Candidates, TopK},
    report::{Reporter, Summary},
    stages::Pass,
};
use crate::{Input, Result, chunk::Chunk, memory::Footprint, pool::Times, sync::lock};

/// Returns the summary, and each worker's scratch.
fn run<Part, Scratch>(
    plan: &Plan<'_>,
    input: Input<'_>,
    job: Job<'_, Part, Scratch>,
) -> Result<(Summary, Vec<Scratch>)>
where
    Part: Footprint + Default + Send + Sync,
    Scratch: Default + Send,
{
    let (pool, reporter) = (&plan.pool, Mutex::new(Reporter::new(plan.handler, &plan.options)));
    pool.charge(Times::serial(input.listing_time()));
    plan.warnings.iter().try_for_each(|warning| lock(&reporter).warn(warning.clone()))?;
    let first_pass =
        Pass { plan, rounds: &plan.rounds, takes_rows: plan.takes_rows, reporter: &reporter };
    let (listed, is_endless) = (input.listed_files(), input.is_endless());
    // The scope is for the thread that reads a borrowed stream.
    let scratches = std::thread::scope(|scope| {
        let source = input.open(&plan.options, scope)?;
        let Some(Winners { ranking, known, rounds, chunk_size }) = &plan.winners else {
            let scratches = first_pass.run(source, is_endless, job)?;
            return lock(&reporter).close(listed).map(|()| scratches);
        };

        let top = TopK::new(pool, *ranking, *known);
        let nominate =
            |chunk: &mut Chunk, part: &mut Candidates, _: &mut ()| *part = top.nominate(chunk);
        let mut admit = |_: &Chunk, part: &mut Candidates, _: &mut ()| {
            top.admit(std::mem::take(part)).map(|()| Flow::More)
        };
        let rank = Job { declare: job.declare, ..Job::new(&nominate, &mut admit) };
        Pass { takes_rows: false, ..first_pass }.run(source, is_endless, rank)?;
        lock(&reporter).close(listed)?;

        let winners = pool.serially(|| top.into_winners(plan.options.rules.weight, *chunk_size));
        let skipped_before = lock(&reporter).summary.skipped;
        let scratches = Pass { rounds, ..first_pass }.run_again(winners, job)?;
        lock(&reporter).warn_of_lost_winners(skipped_before)?;
        lock(&reporter).close(0).map(|()| scratches)
    })?;
    let summary = lock(&reporter).summary.timed(pool);
    Ok((summary, scratches))
}
