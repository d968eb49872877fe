//! `minebatch solve`

use minebatch::{Quantity, TableFormat};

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
  minebatch solve boards.txt -f judge
  minebatch solve shards/ --with id,split -c clicks,zini -o difficulty.parquet
  minebatch solve puzzles.jsonl --field grid --closed '#' -c solutions,safe
  minebatch solve --random expert -n 1e8 --seed 1 --bottom 10 -c case,clicks,board")]
#[command(arranged())]
pub(crate) struct Solve {
    /// The output format [default: by the extension of --output, or csv]
    #[arg(short, long, value_name = "NAME", value_parser = one_of::<TableFormat>(TableFormat::NAMES))]
    format: Option<TableFormat>,
    /// The columns to write, from the list below
    ///
    /// The default is case,rows,cols,mines,clicks. For positions it is
    /// case,rows,cols,closed,solutions,safe,forced. For `judge` and `codejam` it is clicks alone,
    /// or safe for positions. With --game it is case,won,guesses,moves,blunders,illegal,opened,ending.
    #[arg(short, long, value_name = "LIST", value_delimiter = ',', value_parser = Quantity::named)]
    columns: Vec<Quantity>,
    #[command(flatten)]
    sources: Sources,
    #[command(flatten)]
    settings: Flags<{ ANY_INPUT | CARRYING | FILTERING | RANKING }>,
    #[command(flatten)]
    common: Common,
}

impl Solve {
    pub(crate) fn run(self) -> anyhow::Result<()> {
        let Solve { columns, sources, settings, common, .. } = &self;
        let format = common.data_format(self.format, TableFormat::Csv)?;
        Invocation { common, settings, boards: sources.open(settings)? }.stream(
            |solver, input, out| match (&columns[..], format) {
                ([], TableFormat::Judge | TableFormat::Codejam) => {
                    solver.solve(input, &[solver.main_column(&[])], format, out)
                }
                ([], _) => solver.solve(input, solver.default_columns(), format, out),
                (columns, _) => solver.solve(input, columns, format, out),
            },
        )
    }
}
