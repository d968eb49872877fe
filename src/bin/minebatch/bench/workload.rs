//! What `bench` times.

use std::{
    fs::File,
    path::{Path, PathBuf},
    time::Instant,
};

use anyhow::{Context, Result};
use clap::ValueEnum;
use flate2::Crc;
use minebatch::{BoardFormat, Column, FirstClick, Generator, Input, Solver, Summary, TableFormat};
use rayon::prelude::*;

use crate::{
    args::{Settings, Sources},
    temporary::TemporaryFile,
};

const SEED: u64 = 1;
/// Changing these counts would change the checksums, which machines compare with each other.
const GENERATED_BOARDS: u64 = 10_000_000;
const NOGUESS_BOARDS: u64 = 1_000_000;
const GAMES: u64 = 100_000;
/// With a `--size` below this, the workloads that read no file shrink in proportion.
pub(super) const FULL_SIZE: u64 = 400_000_000;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum Standard {
    Expert,
    Beginner,
    Judge,
    Giant,
    Mixed,
    Generated,
    Noguess,
    Games,
}

impl Standard {
    pub(super) fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }

    /// The cells of a board, in a workload of so many bytes. For `mixed` this is the expected number.
    pub(super) fn cells_per_board(self, bytes: u64) -> f64 {
        match self {
            Standard::Beginner => 81.0,
            Standard::Judge => 300.0 * 300.0,
            Standard::Giant => bytes.isqrt().pow(2) as f64,
            Standard::Mixed => 52.5 * 52.5,
            Standard::Expert | Standard::Generated | Standard::Noguess | Standard::Games => 480.0,
        }
    }
}

pub(super) struct Workload<'a> {
    pub name: String,
    kind: Kind<'a>,
}

enum Kind<'a> {
    Files(&'a Sources),
    Standard(TemporaryFile),
    Generated { generator: Generator, skip: u64, count: u64, columns: &'static [Column] },
}

impl<'a> Workload<'a> {
    /// The workload made of the user's own input, if any was given.
    pub(super) fn own(sources: &'a Sources, settings: &Settings) -> Result<Option<Workload<'a>>> {
        let Sources { paths, random, sampling, .. } = sources;
        if let Some(spec) = random {
            let generator = sampling.generator(spec, settings)?;
            let count = sampling.boards.unwrap_or(GENERATED_BOARDS);
            let kind = Kind::Generated {
                generator,
                skip: sampling.skip(),
                count,
                columns: &[Column::Clicks],
            };
            return Ok(Some(Workload { name: "random".into(), kind }));
        }
        let name = |first: &PathBuf| {
            let name = first.display().to_string() + if paths.len() > 1 { "…" } else { "" };
            // A file of the user's must not pass for a standard workload.
            if Standard::from_str(&name, false).is_ok() { format!("./{name}") } else { name }
        };
        Ok(paths.first().map(|first| Workload { name: name(first), kind: Kind::Files(sources) }))
    }

    /// A standard workload. One that reads a file generates about `size` bytes.
    pub(super) fn standard(standard: Standard, size: u64) -> Result<Workload<'a>> {
        let side = size.isqrt().clamp(1, 65_536);
        let expert = Generator::new("expert".parse()?, SEED);
        let generated = |generator, count: u64, columns| Kind::Generated {
            generator,
            skip: 0,
            count: (count * size.min(FULL_SIZE)).div_ceil(FULL_SIZE).max(1),
            columns,
        };
        let kind = match standard {
            Standard::Expert => Workload::file("expert", size / 502)?,
            Standard::Beginner => Workload::file("beginner", size / 94)?,
            Standard::Judge => Workload::file("300x300/1-30%", size / 90_308)?,
            Standard::Giant => Workload::file(&format!("{side}x{side}/10%"), 1)?,
            Standard::Mixed => Workload::file("5-100x5-100/10-25%", size / 2815)?,
            Standard::Generated => generated(expert, GENERATED_BOARDS, &[Column::Clicks]),
            Standard::Noguess => generated(
                expert.first_click(FirstClick::Opening, 7, 14)?,
                NOGUESS_BOARDS,
                &[Column::Noguess],
            ),
            Standard::Games => generated(
                expert.first_click(FirstClick::Safe, 0, 0)?,
                GAMES,
                &[Column::Won, Column::Guesses],
            ),
        };
        Ok(Workload { name: standard.name(), kind })
    }

    pub(super) fn reads_files(&self) -> bool {
        !matches!(self.kind, Kind::Generated { .. })
    }

    fn file(spec: &str, boards: u64) -> Result<Kind<'a>> {
        let folder = std::env::temp_dir();
        let failed =
            || format!("can't make a workload in {}; try a smaller --size", folder.display());
        let (file, temporary) = TemporaryFile::create(&folder).with_context(failed)?;
        let input = Input::random(&Generator::new(spec.parse()?, SEED), 0, boards.max(1));
        Solver::new().convert(input, BoardFormat::Rect, &file).with_context(failed)?;
        // Otherwise the system would write the file out during the measurement.
        file.sync_data().with_context(failed)?;
        Ok(Kind::Standard(temporary))
    }

    /// Solves every board, and returns a checksum of the answers.
    pub(super) fn run(&self, solver: &Solver<'_>) -> Result<(u32, Summary)> {
        let input = match &self.kind {
            Kind::Files(sources) => sources.files()?,
            Kind::Standard(temporary) => Input::path(temporary.path()),
            Kind::Generated { generator, skip, count, columns } => {
                let (histograms, summary) =
                    solver.stats(Input::random(generator, *skip, *count), columns)?;
                let mut crc = Crc::new();
                let numbers = histograms
                    .iter()
                    .flat_map(|histogram| histogram.counts())
                    .flat_map(<[u64; 2]>::from);
                numbers.for_each(|number| crc.update(&number.to_le_bytes()));
                return Ok((crc.sum(), summary));
            }
        };
        Ok(solver.checksum(input, &[Column::Clicks], TableFormat::Judge)?)
    }

    /// The seconds to map the workload and compare every byte, if it is one file.
    #[allow(unsafe_code)]
    pub(super) fn scan(&self, threads: usize) -> Result<Option<f64>> {
        let path: &Path = match &self.kind {
            Kind::Files(Sources { paths, .. }) if paths.len() == 1 && paths[0].is_file() => {
                &paths[0]
            }
            Kind::Standard(temporary) => temporary.path(),
            _ => return Ok(None),
        };
        let start = Instant::now();
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
        // SAFETY: the map is only read, as plain bytes, and nothing depends on their values.
        let map = unsafe { memmap2::Mmap::map(&File::open(path)?)? };
        let mines = |piece: &[u8]| memchr::memchr_iter(b'*', piece).count();
        std::hint::black_box(pool.install(|| map.par_chunks(2 << 20).map(mines).sum::<usize>()));
        drop(map);
        Ok(Some(start.elapsed().as_secs_f64()))
    }
}
