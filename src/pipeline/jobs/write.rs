//! Runs a job that writes its results, in any [`Encoding`].

use std::{io::Write, sync::Mutex};

use crate::{
    Error, Input, Moment, Output, Result, Summary,
    chunk::{Chunk, band::Banding, notes::Schema},
    output::{
        encoding::{Encoding, Target},
        grid::{GridWriter, sink::Grids},
        gzip,
    },
    pipeline::{
        driver::Flow,
        job::{Job, Needs},
        plan::{Demand, Plan, Setup},
        run,
    },
    settings::Settings,
    simd::Backend,
    sync::{into_inner, lock},
};

/// Compresses the output if the settings ask for that.
pub(super) fn write(
    setup: &Setup<'_>,
    mut input: Input<'_>,
    demand: Demand<'_>,
    encoding: &impl Encoding,
    Output { mut writer, file }: Output<'_>,
) -> Result<Summary> {
    let plan = Plan::new(setup, &mut input, demand)?;
    let (pool, limit) = (&plan.pool, setup.settings.limit.unwrap_or(u64::MAX));
    let count = input
        .known_count(&plan.options)
        .filter(|_| keeps_all(&setup.settings))
        .map(|count| count.min(limit));
    let shape = input.known_shape(&plan.options);
    let write_to = |writer: &mut (dyn Write + Send), file| {
        write_plain(
            &plan,
            input,
            encoding,
            Target { writer, file, pool, as_is: setup.settings.as_is, count, shape },
        )
    };
    if !setup.settings.gzip {
        return write_to(&mut writer, file).map(|summary| summary.timed(pool));
    }
    let mut encoder = gzip::Encoder::new(&mut writer, pool);
    let outcome = write_to(&mut encoder, None);
    if outcome.is_err() && encoder.is_empty() {
        return outcome;
    }
    let finished = pool.serially(|| encoder.finish()).map_err(Error::write);
    outcome.and_then(|summary| finished.map(|()| summary.timed(pool)))
}

fn write_plain<E: Encoding>(
    plan: &Plan<'_>,
    input: Input<'_>,
    encoding: &E,
    target: Target<'_>,
) -> Result<Summary> {
    let sink = Mutex::new(encoding.begin(target)?);
    let work = |chunk: &mut Chunk, part: &mut E::Part, scratch: &mut E::Scratch| {
        encoding.encode(chunk, part, scratch)
    };
    let declare = |schema: &Schema| encoding.declare(&mut lock(&sink), schema);
    let mut commit = |chunk: &Chunk, part: &mut E::Part, scratch: &mut E::Scratch| {
        encoding.append(&mut lock(&sink), chunk, part, scratch).map(|()| Flow::More)
    };
    let outcome = run(plan, input, Job { declare: &declare, ..Job::new(&work, &mut commit) });
    plan.pool.serially(|| encoding.finish(into_inner(sink), outcome.map(|(summary, _)| summary)))
}

/// Whether every board up to any limit is written, unless the run fails.
fn keeps_all(settings: &Settings) -> bool {
    settings.filter.is_empty()
        && !settings.has_ranking()
        && !settings.keep_going
        && !matches!(settings.reveal, Some(Moment::Share(..)))
}

/// What a writer of layouts needs. Rows that have been written can't be taken back if their board is then
/// dropped, so a board only comes in bands if none can be.
pub(super) fn layouts_for(writer: &GridWriter, settings: &Settings) -> Needs<'static> {
    Needs::Boards(if keeps_all(settings) { writer.banding } else { Banding::Never })
}

pub(super) fn write_grids(
    setup: &Setup<'_>,
    input: Input<'_>,
    demand: Demand<'_>,
    writer: GridWriter,
    output: Output<'_>,
) -> Result<Summary> {
    let demand = Demand { expansion: writer.expansion, ..demand };
    let (backend, chunk_size) =
        (Backend::new(setup.settings.simd)?, setup.settings.clamped_chunk_size());
    write(setup, input, demand, &Grids { writer, backend, chunk_size }, output)
}
