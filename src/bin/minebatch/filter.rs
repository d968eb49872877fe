//! `minebatch filter`

use minebatch::{InputFormat, Solver};

use crate::{
    args::{
        Common, Flags, Sources,
        flags::{ANY_INPUT, FILTERING, RANKING},
    },
    destination::extension,
    help::Arrange,
    invocation::Invocation,
};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  minebatch filter train.parquet --where 'clicks>=100' -o hard.parquet
  minebatch filter games.jsonl --pairs mines --shape height,width --top 10")]
#[command(mut_args(|arg| if arg.get_help_heading() == Some("Generated boards") { arg.hide(true) } else { arg }))]
#[command(arranged())]
pub(crate) struct Filter {
    #[command(flatten)]
    sources: Sources,
    #[command(flatten)]
    settings: Flags<{ ANY_INPUT | FILTERING | RANKING }>,
    #[command(flatten)]
    common: Common,
}

impl Filter {
    pub(crate) fn run(self) -> anyhow::Result<()> {
        use InputFormat::*;
        let Filter { sources, settings, common } = &self;
        let is_written = |format: &InputFormat| matches!(format, Json | Csv | Parquet);
        let format =
            common.format(None, None, |name| name.parse().ok().filter(is_written).map(Some))?;
        let tabs = match common.output.as_deref().and_then(extension).as_deref() {
            Some("tsv") => Some(true),
            Some("csv") => Some(false),
            _ => None,
        };
        Invocation { common, settings, boards: sources.open(settings)? }.stream(
            |solver, input, out| {
                tabs.into_iter().fold(solver, Solver::tab_separated).records(input, format, out)
            },
        )
    }
}
