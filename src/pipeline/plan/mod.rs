//! Resolves the settings, the input and the job into one plan, which doesn't change afterwards.
//!
//! This is the one place where settings that conflict are refused, and where defaults are chosen.

mod conflicts;
mod start;

use std::{num::NonZero, sync::Arc};

use super::{job::Needs, ranking::Ranking, report::Handler};
use crate::{
    Error, Input, Moment, Need, Quantity, Result,
    analysis::selection::Rounds,
    chunk::band::Banding,
    columnar::Shards,
    input::{
        Options, Rules,
        settings::field_map::{Carry, FieldMap, OPTIONAL},
    },
    metrics::{Columns, parameters::Parameters},
    pool::Pool,
    settings::{Carried, Settings, Total, USUAL_CHUNK_SIZE},
    simd::Backend,
};

/// What the user has given a solver.
#[derive(Clone)]
pub(crate) struct Setup<'a> {
    pub settings: Settings,
    pub handler: Arc<Handler<'a>>,
}

/// What a job asks of a run.
#[derive(Clone, Copy)]
pub(crate) struct Demand<'j> {
    pub needs: Needs<'j>,
    pub carry: Carry,
    /// The fields to carry, if the job has had to work them out already.
    pub carried: Option<&'j Carried>,
    /// Whether the output can take the carried fields of Parquet from their file, so that they need not be decoded.
    pub copies_row_groups: bool,
    /// About how many bytes of results a cell makes. Chunks shrink to match.
    pub expansion: usize,
    /// Whether the output tells its boards only by their places. Unless the user picks boards anyway, it
    /// must then have them all.
    pub lacks_case_numbers: bool,
    /// Whether each position keeps the odds of its cells, which are a by-product of `risk`.
    pub keeps_odds: bool,
    /// Whether the job runs closures of the caller's.
    pub calls_back: bool,
    /// Whether the caller plays the games, once their first clicks are made.
    pub is_played_by_caller: bool,
    /// The field that the boards are grouped by, which is carried in place of any others.
    pub group_field: Option<&'j str>,
    /// A field that no record may have.
    pub shadowed_field: Option<&'j str>,
}

impl<'j> Demand<'j> {
    pub(crate) fn new(needs: Needs<'j>) -> Demand<'j> {
        Demand {
            needs,
            carry: Carry::AsText,
            carried: None,
            copies_row_groups: false,
            expansion: 1,
            lacks_case_numbers: false,
            keeps_odds: false,
            calls_back: false,
            is_played_by_caller: false,
            group_field: None,
            shadowed_field: None,
        }
    }

    pub(crate) fn carrying(carried: &'j Carried, needs: Needs<'j>) -> Demand<'j> {
        Demand { carried: Some(carried), ..Demand::new(needs) }
    }
}

pub(crate) struct Plan<'a> {
    pub handler: &'a Handler<'a>,
    pub pool: Pool,
    pub options: Options,
    pub parameters: Parameters,
    /// The rounds for the boards of the input.
    pub(super) rounds: Rounds,
    /// Set if only the best boards go on to the job.
    pub(super) winners: Option<Winners>,
    /// Whether the job takes a table, rather than the boards.
    pub(super) takes_rows: bool,
    pub(super) calls_back: bool,
    /// The warnings that are known before any board is read.
    pub(super) warnings: Vec<Error>,
}

/// The second pass of a ranking, which measures the other columns for the best boards alone.
pub(super) struct Winners {
    pub ranking: Ranking,
    /// The columns whose values are kept from the first pass.
    pub known: Columns,
    pub rounds: Rounds,
    pub chunk_size: usize,
}

impl Setup<'_> {
    pub(crate) fn pool(&self) -> Result<Pool> {
        match NonZero::new(self.settings.threads).map_or_else(crate::available_cores, NonZero::get)
        {
            threads @ ..=4096 => Pool::new(threads),
            _ => Err(Error::usage("a run has at most 4096 threads")),
        }
    }

    /// The parameters as far as they don't depend on the input or the job.
    pub(crate) fn parameters(&self) -> Result<Parameters> {
        let settings = &self.settings;
        if settings.effort == 0 {
            return Err(Error::usage("«effort» is at least 1"));
        }
        Ok(Parameters {
            backend: Backend::new(settings.simd)?,
            keep_going: settings.keep_going,
            starts: settings.starts.clone(),
            moves: settings.chosen_cells.clone(),
            effort: settings.effort,
            total: if let Some(Total::Number(mines)) = settings.total { Some(mines) } else { None },
            player: settings.player.unwrap_or_default(),
            has_recorded_games: settings.game_field.is_some(),
            ..Parameters::default()
        })
    }
}

impl<'a> Plan<'a> {
    /// The input is changed to draw random first clicks, or to keep what had to be read of it in advance.
    pub(crate) fn new(
        setup: &'a Setup<'_>,
        input: &mut Input<'_>,
        demand: Demand<'_>,
    ) -> Result<Plan<'a>> {
        let (settings, pool) = (&setup.settings, setup.pool()?);
        let asked = Columns::from_iter(demand.needs.columns());
        let ranking = ranking(settings, asked);
        let ranked = ranking.iter().flat_map(|ranking| ranking.by.columns()).collect();
        let used =
            asked | ranked | settings.selecting_quantities().flat_map(Quantity::columns).collect();

        let wants_positions =
            used.needs(Need::Position) || matches!(demand.needs, Needs::Positions);
        let reads_positions =
            settings.reveal.is_none() && (wants_positions || settings.describe_positions());
        conflicts::refuse(settings, input, demand, used, reads_positions)?;
        // Revealing a share drops lost games, so it has an effect even if no position is looked at.
        let is_used = |moment: &Moment| {
            wants_positions
                || matches!(demand.needs, Needs::Revealed)
                || matches!(moment, Moment::Share(..))
        };
        let reveal = settings.reveal.map(Moment::check).transpose()?.filter(is_used);

        let needed = if ranking.is_some() { ranked } else { asked };
        let mut rounds =
            Rounds::new(&settings.filter, needed, asked, Columns::NONE, reads_positions);
        let known = rounds.columns() & asked;
        let mut last_rounds = Rounds::new(&[], asked, asked, known, reads_positions);
        match reveal {
            Some(Moment::Start | Moment::Logic)
                if ranking.is_some() && rounds.position_round().is_none() =>
            {
                last_rounds.add_reveal()
            }
            Some(_) => rounds.add_reveal(),
            None => {}
        }

        let plays = reveal.is_some() || demand.is_played_by_caller || used.needs(Need::Play);
        let uses_start = rounds.start_round().or(last_rounds.start_round()).is_some();
        let unused_start = start::check(settings, input, plays, uses_start)?;
        let parameters = Parameters {
            start: start::settle(settings, input)?,
            first_case: input.cases_before()? + 1,
            reveal,
            refuses_lost_games: demand.lacks_case_numbers && !settings.picks_boards(),
            keeps_odds: demand.keeps_odds,
            ..setup.parameters()?
        };
        let rules = rules(settings, demand, &rounds, reads_positions, pool.threads())?;
        let field_map = field_map(settings, input, demand, &pool)?;
        let options = Options {
            is_share: input.is_share(),
            is_one_file: input.is_one_file(),
            ..Options::new(settings, field_map, rules)?
        };
        let chunk_size = rules.weight.div_ceil(demand.expansion.max(last_rounds.slowness()));
        Ok(Plan {
            handler: &*setup.handler,
            pool,
            options,
            parameters,
            rounds,
            winners: ranking.map(|ranking| Winners {
                ranking,
                known,
                rounds: last_rounds,
                chunk_size,
            }),
            takes_rows: matches!(demand.needs, Needs::Table(_)),
            calls_back: demand.calls_back || input.calls_back(),
            warnings: unused_start
                .into_iter()
                .chain(input.listing_warnings().iter().cloned())
                .collect(),
        })
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.options.settings
    }
}

fn ranking(settings: &Settings, asked: Columns) -> Option<Ranking> {
    Some(Ranking {
        count: settings.top.or(settings.bottom)?.try_into().unwrap_or(usize::MAX),
        highest: settings.top.is_some(),
        by: settings.by.unwrap_or_else(|| settings.main_column(asked.iter()).into()),
    })
}

/// How large the pieces of the input are, and whether a large board may come in bands.
fn rules(
    settings: &Settings,
    demand: Demand<'_>,
    rounds: &Rounds,
    reads_positions: bool,
    threads: usize,
) -> Result<Rules> {
    let rules = Rules::new(settings, reads_positions)?;
    let chunk_size = rules.chunk_size.div_ceil(demand.expansion.max(rounds.slowness()));
    let is_light = matches!(demand.needs, Needs::Table(_))
        && !rounds.needs_whole_boards()
        && settings.limit.is_none();
    // Parquet's row groups end with chunks, and must be the same on any number of threads.
    let threads = if demand.carry == Carry::AsText { threads } else { 64 };
    let banding = match demand.needs {
        _ if settings.has_ranking() || rounds.needs_whole_boards() || reads_positions => {
            Banding::Never
        }
        Needs::Table(_) => Banding::Always,
        Needs::Boards(banding) => banding,
        Needs::Layouts(_) | Needs::Revealed | Needs::Positions | Needs::Either => Banding::Never,
    };
    let grows_for_threads = (is_light && chunk_size == USUAL_CHUNK_SIZE).then_some(threads);
    let limits_threads = grows_for_threads.is_some() && !settings.gzip && !settings.every_thread;
    Ok(Rules { chunk_size, banding, grows_for_threads, limits_threads, ..rules })
}

fn field_map(
    settings: &Settings,
    input: &mut Input<'_>,
    demand: Demand<'_>,
    pool: &Pool,
) -> Result<FieldMap> {
    let carried = match (demand.group_field, demand.carried) {
        (Some(path), _) => Carried { names: vec![path.to_owned()], ..Carried::default() },
        (None, Some(carried)) => carried.clone(),
        (None, None) => input.carried(settings, false)?,
    };
    let as_tokens =
        settings.fields_as_tokens && demand.carry == Carry::AsText && demand.group_field.is_none();
    let mut field_map = FieldMap {
        carried,
        carry: if as_tokens { Carry::AsTokens } else { demand.carry },
        is_grouped: demand.group_field.is_some(),
        shadowed: demand.shadowed_field.map(str::to_owned),
        defers_fields: demand.copies_row_groups && !settings.has_ranking(),
        ..FieldMap::new(settings)?
    };
    if field_map.carry == Carry::Record || field_map.paths().len() > OPTIONAL {
        field_map.integer_keys = input.integer_keys();
    }
    let keeps_types =
        demand.carry == Carry::Record || demand.carry == Carry::Typed && field_map.carries_fields();
    if keeps_types && input.listed_files() > 1 {
        // The footers are read as if there were several files, of which nothing is known yet.
        field_map.shards = Some(Shards::of_other_format().into());
        field_map.shards = Some(pool.serially(|| input.shards(&field_map, pool)).into());
    }
    Ok(field_map)
}
