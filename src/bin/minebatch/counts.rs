//! `minebatch counts`

use minebatch::{CountsFormat, MineCells};

use crate::{
    args::{
        Common, Flags, Sources,
        flags::{ANY_INPUT, FILTERING},
        one_of,
    },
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
    #[arg(short, long, value_name = "NAME", value_parser = one_of::<CountsFormat>(CountsFormat::NAMES))]
    format: Option<CountsFormat>,
    /// What a mine's cell shows: `count`, or a character in text, or an integer in json and npy
    #[arg(long, value_name = "VALUE", allow_negative_numbers = true, conflicts_with = "reveal")]
    mine_cells: Option<MineCells>,
    #[command(flatten)]
    sources: Sources,
    #[command(flatten)]
    settings: Flags<{ ANY_INPUT | FILTERING }>,
    #[command(flatten)]
    common: Common,
}

impl Counts {
    pub(crate) fn run(self) -> anyhow::Result<()> {
        let Counts { format, mine_cells, sources, settings, common } = &self;
        let format = common.data_format(*format, CountsFormat::Judge)?;
        let mine_cells = mine_cells.clone().unwrap_or_default();
        Invocation { common, settings, boards: sources.open(settings)? }
            .stream(|solver, input, out| solver.counts(input, format, &mine_cells, out))
    }
}
