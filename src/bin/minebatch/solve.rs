//! `minebatch solve`

use minebatch::{Column, Quantity, TableFormat};

use crate::{
    args::{Carried, Filters, Ranks, Running, Sources, one_of},
    invocation::Invocation,
};

/// Write a row of metrics for each board: by default, the fewest left clicks that clear it (3BV)
#[derive(clap::Args)]
#[command(after_help = "Examples:
  minebatch solve boards.txt -f judge
  minebatch solve shards/ --with id,split -c clicks,zini -o difficulty.parquet
  minebatch solve games.jsonl --pairs mines --shape height,width --with id
  minebatch solve replays/ -c source,clicks,zini,board -o table.csv
  minebatch solve --random expert -n 1e8 --seed 1 --bottom 10 -c case,clicks,board")]
pub(crate) struct Solve {
    /// The output format [default: by the extension of --output, or csv]
    #[arg(short, long, value_name = "NAME", value_parser = one_of(TableFormat::ALL, TableFormat::name))]
    format: Option<TableFormat>,
    /// Any of case, source, index, rows, cols, mines, clicks (or 3bv), openings, islands, cell0 to
    /// cell8, zini, hzini, zini8, optimum, logic, noguess, stuck, start_row, start_col, board, canonical,
    /// or a ratio such as clicks/zini
    /// [default: case,rows,cols,mines,clicks; for judges, clicks]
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
        let format =
            running.common.format(self.format, TableFormat::Csv, |name| name.parse().ok())?;
        let columns = match (&self.columns[..], format) {
            ([], TableFormat::Judge | TableFormat::Codejam) => &[Clicks.into()][..],
            ([], _) => &[Case, Rows, Cols, Mines, Clicks].map(Quantity::from),
            (columns, _) => columns,
        };
        Invocation { running, filters: Some(filters), boards: sources.open(Some(filters))? }.stream(
            |solver, input, out| {
                ranks
                    .apply(sources.apply(solver))
                    .with(&self.carried.fields)
                    .solve_quantities(input, columns, format, out)
            },
        )
    }
}
