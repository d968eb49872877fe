//! `minebatch solve`

use minebatch::{Quantity, TableFormat};

use crate::{
    args::{Carried, Filters, Ranks, Running, Sources, one_of},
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
    #[arg(short, long, value_name = "NAME", value_parser = one_of(TableFormat::ALL, TableFormat::name))]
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
    carried: Carried,
    #[command(flatten)]
    filters: Filters,
    #[command(flatten)]
    ranks: Ranks,
    #[command(flatten)]
    running: Running,
}

impl Solve {
    pub(crate) fn run(self) -> anyhow::Result<()> {
        let Solve { sources, filters, ranks, running, .. } = &self;
        let format = running.common.data_format(self.format, TableFormat::Csv)?;
        Invocation { running, filters: Some(filters), boards: sources.open(Some(filters))? }.stream(
            |solver, input, out| {
                let solver =
                    ranks.apply(sources.apply(solver), &self.columns).carry(&self.carried.fields);
                match (&self.columns[..], format) {
                    ([], TableFormat::Judge | TableFormat::Codejam) => {
                        solver.solve(input, &[solver.main_column(&[])], format, out)
                    }
                    ([], _) => solver.solve(input, solver.default_columns(), format, out),
                    (columns, _) => solver.solve(input, columns, format, out),
                }
            },
        )
    }
}
