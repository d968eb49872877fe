//! `minebatch counts`

use minebatch::{CountsFormat, MineCells};

use crate::{
    args::{Filters, Running, Sources, one_of},
    help::Arrange,
    invocation::Invocation,
};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  minebatch counts fields.txt
  minebatch counts boards.npy -o counts.npy
  minebatch counts --random expert -n 1e5 --first-click opening --reveal start -o seen.npy")]
#[command(arranged())]
pub(crate) struct Counts {
    /// The output format [default: by the extension of --output, or judge]
    #[arg(short, long, value_name = "NAME", value_parser = one_of(CountsFormat::ALL, CountsFormat::name))]
    format: Option<CountsFormat>,
    /// What a mine's cell shows: `count`, or a character in text, or an integer in json and npy
    #[arg(long, value_name = "VALUE", allow_negative_numbers = true, conflicts_with = "reveal")]
    mine_cells: Option<MineCells>,
    #[command(flatten)]
    sources: Sources,
    #[command(flatten)]
    filters: Filters,
    #[command(flatten)]
    running: Running,
}

impl Counts {
    pub(crate) fn run(self) -> anyhow::Result<()> {
        let Counts { format, mine_cells, sources, filters, running } = self;
        let format = running.common.data_format(format, CountsFormat::Judge)?;
        let mine_cells = mine_cells.unwrap_or_default();
        Invocation {
            running: &running,
            filters: Some(&filters),
            boards: sources.open(Some(&filters))?,
        }
        .stream(|solver, input, out| sources.apply(solver).counts(input, format, &mine_cells, out))
    }
}
