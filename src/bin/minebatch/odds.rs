//! `minebatch odds`

use minebatch::{Column, OddsFormat, Quantity};

use crate::{
    args::{Carried, Filters, Ranks, Running, Sources, one_of},
    help::Arrange,
    invocation::Invocation,
};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  minebatch odds position.txt --total 99
  minebatch odds states.npy --total 99 -o odds.npy
  minebatch odds --random intermediate --seed 1 --first-click opening --at random \\
      --reveal 10-90% --limit 200000 -o train.npz")]
#[command(arranged())]
pub(crate) struct Odds {
    /// The output format [default: by the extension of --output, or csv]
    #[arg(short, long, value_name = "NAME", value_parser = one_of(OddsFormat::ALL, OddsFormat::name))]
    format: Option<OddsFormat>,
    /// More columns of `solve` for each record of jsonl, parquet or npz
    #[arg(short, long, value_name = "LIST", value_delimiter = ',', value_parser = Quantity::named)]
    columns: Vec<Quantity>,
    #[command(flatten)]
    sources: Sources,
    #[command(flatten)]
    carried: Carried,
    #[command(flatten)]
    filters: Filters,
    #[command(flatten)]
    ranks: Ranks,
    #[command(flatten)]
    running: Running,
}

impl Odds {
    pub(crate) fn run(self) -> anyhow::Result<()> {
        let Odds { format, columns, sources, carried, filters, ranks, running } = &self;
        let format = running.common.data_format(*format, OddsFormat::Csv)?;
        Invocation { running, filters: Some(filters), boards: sources.open(Some(filters))? }.stream(
            |solver, input, out| {
                let solver = ranks.apply(sources.apply(solver), &[Column::Risk.into()]);
                solver.carry(&carried.fields).odds(input, columns, format, out)
            },
        )
    }
}
