//! `minebatch solve`

use minebatch::{Column, Quantity, TableFormat};

use crate::{
    args::{Carried, Filters, Ranks, Running, Sources, main_column, one_of},
    invocation::Invocation,
};

/// Measure each board: by default, the fewest left clicks that clear it (3BV)
#[derive(clap::Args)]
#[command(after_help = "Examples:
  minebatch solve boards.txt -f judge
  minebatch solve shards/ --with id,split -c clicks,zini -o difficulty.parquet
  minebatch solve puzzles.jsonl --field grid --closed '#' -c solutions,safe
  minebatch solve --random expert -n 1e8 --seed 1 --bottom 10 -c case,clicks,board")]
pub(crate) struct Solve {
    /// The output format [default: by the extension of --output, or csv]
    #[arg(short, long, value_name = "NAME", value_parser = one_of(TableFormat::ALL, TableFormat::name))]
    format: Option<TableFormat>,
    /// The columns to write, from the list below
    ///
    /// The default is case,rows,cols,mines,clicks. For positions it is
    /// case,rows,cols,closed,solutions,safe,forced. For `judge` and `codejam` it is clicks alone,
    /// or safe for positions.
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
        use Column::*;
        let Solve { sources, filters, ranks, running, .. } = &self;
        let format = running.common.data_format(self.format, TableFormat::Csv)?;
        Invocation { running, filters: Some(filters), boards: sources.open(Some(filters))? }.stream(
            |solver, input, out| {
                let solver = ranks
                    .apply_for(sources.apply(solver), &self.columns)
                    .with(&self.carried.fields);
                let columns = match (&self.columns[..], format) {
                    ([], TableFormat::Judge | TableFormat::Codejam) => &[main_column(&solver)][..],
                    ([], _) if solver.has_positions() => {
                        &[Case, Rows, Cols, Closed, Solutions, Safe, Forced].map(Quantity::from)
                    }
                    ([], _) => &[Case, Rows, Cols, Mines, Clicks].map(Quantity::from),
                    (columns, _) => columns,
                };
                solver.solve_quantities(input, columns, format, out)
            },
        )
    }
}
