//! `minebatch odds`

use minebatch::{OddsFormat, Quantity};

use crate::{
    args::{
        Common, Flags, Sources,
        flags::{ANY_INPUT, CARRYING, FILTERING, RANKING},
        one_of,
    },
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
    #[arg(short, long, value_name = "NAME", value_parser = one_of::<OddsFormat>(OddsFormat::NAMES))]
    format: Option<OddsFormat>,
    /// More columns of `solve` for each record of jsonl, parquet or npz
    #[arg(short, long, value_name = "LIST", value_delimiter = ',', value_parser = Quantity::named)]
    columns: Vec<Quantity>,
    #[command(flatten)]
    sources: Sources,
    #[command(flatten)]
    settings: Flags<{ ANY_INPUT | CARRYING | FILTERING | RANKING }>,
    #[command(flatten)]
    common: Common,
}

impl Odds {
    pub(crate) fn run(self) -> anyhow::Result<()> {
        let Odds { format, columns, sources, settings, common } = &self;
        let format = common.data_format(*format, OddsFormat::Csv)?;
        Invocation { common, settings, boards: sources.open(settings)? }
            .stream(|solver, input, out| solver.odds(input, columns, format, out))
    }
}
