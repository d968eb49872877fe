//! `minebatch counts`

use minebatch::{CountsFormat, MineCells, Reveal, Solver};

use crate::{
    args::{Filters, Running, Sources, one_of},
    invocation::Invocation,
};

/// Write each board's grid of neighbour counts
#[derive(clap::Args)]
#[command(after_help = "Examples:
  minebatch counts fields.txt
  minebatch counts boards.npy -o counts.npy
  minebatch counts --random expert -n 1e5 --first-click opening --reveal start -o seen.npy")]
pub(crate) struct Counts {
    /// The output format [default: by the extension of --output, or judge]
    #[arg(short, long, value_name = "NAME", value_parser = one_of(CountsFormat::ALL, CountsFormat::name))]
    format: Option<CountsFormat>,
    /// What a mine's cell shows: `count`, or a character in text, or an integer in json and npy
    #[arg(long, value_name = "VALUE", allow_negative_numbers = true)]
    mine_cells: Option<MineCells>,
    /// Show only what a player sees after the first click, or when deduction ends
    #[arg(long, value_name = "MOMENT", conflicts_with = "mine_cells", value_parser = one_of(Reveal::ALL, Reveal::name))]
    reveal: Option<Reveal>,
    #[command(flatten)]
    sources: Sources,
    #[command(flatten)]
    filters: Filters,
    #[command(flatten)]
    running: Running,
}

impl Counts {
    pub(crate) fn run(self) -> anyhow::Result<()> {
        let Counts { format, mine_cells, reveal, sources, filters, running } = self;
        let format =
            running.common.format(format, CountsFormat::Judge, |name| name.parse().ok())?;
        let mine_cells = mine_cells.unwrap_or_default();
        Invocation {
            running: &running,
            filters: Some(&filters),
            boards: sources.open(Some(&filters))?,
        }
        .stream(|solver, input, out| {
            let solver = reveal.into_iter().fold(sources.apply(solver), Solver::reveal);
            solver.counts(input, format, &mine_cells, out)
        })
    }
}
