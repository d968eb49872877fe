//! What `bench` times.

use std::{fs::File, io, path::Path, time::Instant};

use anyhow::{Context, Result};
use flate2::{Crc, CrcWriter};
use minebatch::{BoardFormat, Column, Generator, Input, Solver, Summary, TableFormat};
use rayon::prelude::*;

use crate::{args::Sources, temporary::TemporaryFile};

const SEED: u64 = 1;
/// With the seed, this fixes the checksum that machines compare.
const GENERATED_BOARDS: u64 = 10_000_000;

pub(super) struct Workload<'a> {
    pub name: String,
    kind: Kind<'a>,
}

enum Kind<'a> {
    Files(&'a Sources),
    Standard(TemporaryFile),
    Generated { generator: Generator, skip: u64, count: u64 },
}

impl<'a> Workload<'a> {
    /// The user's workload, or the standard ones. Each file is made when its turn comes.
    pub(super) fn all(
        sources: &'a Sources,
        size: u64,
    ) -> Box<dyn Iterator<Item = Result<Workload<'a>>> + 'a> {
        let generated = |name: &str, generator, skip, count| Workload {
            name: name.into(),
            kind: Kind::Generated { generator, skip, count },
        };
        if let Some(spec) = &sources.random {
            let (sampling, count) =
                (&sources.sampling, sources.sampling.boards.unwrap_or(GENERATED_BOARDS));
            let workload = sampling
                .generator(spec)
                .map(|generator| generated("random", generator, sampling.skip(), count));
            return Box::new([workload].into_iter());
        }
        if let paths @ [first, ..] = &sources.paths[..] {
            let name = first.display().to_string() + if paths.len() > 1 { "…" } else { "" };
            return Box::new([Ok(Workload { name, kind: Kind::Files(sources) })].into_iter());
        }
        let side = size.isqrt().clamp(1, 65_536);
        let files = [
            ("expert", "expert".to_owned(), 502),
            ("beginner", "beginner".to_owned(), 94),
            ("judge", "300x300/1-30%".to_owned(), 90_308),
            ("giant", format!("{side}x{side}/10%"), size),
            ("mixed", "5-100x5-100/10-25%".to_owned(), 2815),
        ];
        let files = files
            .into_iter()
            .map(move |(name, spec, each)| Workload::standard(name, &spec, size / each.max(1)));
        let expert = move || {
            Ok(generated("generated", Generator::new("expert".parse()?, SEED), 0, GENERATED_BOARDS))
        };
        Box::new(files.chain(std::iter::once_with(expert)))
    }

    fn standard(name: &str, spec: &str, boards: u64) -> Result<Workload<'a>> {
        let folder = std::env::temp_dir();
        let failed =
            || format!("can't make a workload in {}; try a smaller --size", folder.display());
        let (file, temporary) = TemporaryFile::create(&folder).with_context(failed)?;
        let input = Input::random(&Generator::new(spec.parse()?, SEED), 0, boards.max(1));
        Solver::new().convert(input, BoardFormat::Rect, &file).with_context(failed)?;
        // Otherwise the system would write the file out during the measurement.
        file.sync_data().with_context(failed)?;
        Ok(Workload { name: name.into(), kind: Kind::Standard(temporary) })
    }

    /// Solves every board, and returns a checksum of the answers.
    pub(super) fn run(&self, solver: &Solver<'_>) -> Result<(u32, Summary)> {
        let input = match &self.kind {
            Kind::Files(sources) => sources.files()?,
            Kind::Standard(temporary) => Input::path(temporary.path()),
            Kind::Generated { generator, skip, count } => {
                let (histograms, summary) =
                    solver.stats(Input::random(generator, *skip, *count), &[Column::Clicks])?;
                let mut crc = Crc::new();
                let numbers = histograms[0].counts().flat_map(<[u64; 2]>::from);
                numbers.for_each(|number| crc.update(&number.to_le_bytes()));
                return Ok((crc.sum(), summary));
            }
        };
        let mut answers = CrcWriter::new(io::sink());
        let summary = solver.solve(input, &[Column::Clicks], TableFormat::Judge, &mut answers)?;
        Ok((answers.crc().sum(), summary))
    }

    /// The seconds to map the workload and compare every byte, if it is one file.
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
