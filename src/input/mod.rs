//! Where boards come from: bytes in, chunks of packed boards out.

mod bytes;
mod containers;
mod detect;
mod fast_paths;
mod formats;
mod parse;
mod records;
pub(crate) mod settings;
mod sources;
mod survey;
mod text;

use std::{
    fmt,
    io::Read,
    ops::Range,
    path::Path,
    sync::{Arc, OnceLock},
    thread::Scope,
    time::Duration,
};

pub use self::containers::TableColumn;
use self::{
    bytes::open::{Memory, Opened},
    formats::npy::Axes,
    parse::collector::Collector,
    settings::{field_map::FieldMap, options::MOST_GROWTH},
    sources::{
        boards::{Boards, Held},
        files::Files,
        first_fields,
        generated::{END_OF_CASES, Generated, add_cases},
        globs::Globs,
        head,
        listing::Listing,
        part::Part,
        reader::Reader,
        unread::Unread,
    },
    survey::Surveyed,
};
pub(crate) use self::{
    settings::{
        mine::Mine,
        options::{Options, Rules},
    },
    sources::unread::read_one,
    survey::no_mine,
    text::read_one_position,
};
use crate::{
    Error, Generator, Result,
    bitmap::{Cell, Grid, Shape},
    chunk::source::AnySource,
    columnar::Shards,
    settings::{Carried, Settings},
};

const UNNAMED: &str = "<input>";

/// Some boards to process.
///
/// Files, readers and bytes may be in any [`InputFormat`](crate::InputFormat), and compressed with gzip or zstd.
pub struct Input<'a> {
    kind: Kind<'a>,
    /// If this is a share of a larger input, the number of cases in the earlier shares.
    earlier_cases: Option<u64>,
}

enum Kind<'a> {
    Files(Listing),
    Part(Part),
    Reader(Box<dyn Read + Send + 'a>),
    Bytes(&'a [u8]),
    Array(Axes, &'a [u8]),
    Table(containers::Table<'a>),
    Boards(Box<dyn Boards<'a> + 'a>),
    /// Without a count, there is no end.
    Generated {
        generator: Generator,
        skip: u64,
        count: Option<u64>,
    },
}

impl<'a> Input<'a> {
    fn new(kind: Kind<'a>) -> Input<'a> {
        Input { kind, earlier_cases: None }
    }

    /// A file or a folder.
    pub fn path(path: impl AsRef<Path>) -> Input<'a> {
        Input::paths([path])
    }

    /// Files and folders, one after another; `-` is standard input.
    ///
    /// Folders are listed now, in sorted order and without the names that begin with a dot. Errors
    /// are reported in their turn.
    pub fn paths(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Input<'a> {
        Input::new(Kind::Files(Listing::new(paths, &Globs::default())))
    }

    /// Like [`Input::paths`], but takes only those files from folders that match `globs`.
    ///
    /// The patterns are ripgrep's: `*.json` matches at any depth, and `!` leaves out. Fails if a
    /// pattern is malformed, or if no file is left.
    pub fn matching(
        paths: impl IntoIterator<Item = impl AsRef<Path>>,
        globs: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Input<'a>> {
        let globs = Globs::new(globs)?;
        let listing = Listing::new(paths, &globs);
        if listing.entries.is_empty() && !globs.is_empty() {
            return Err(Error::input("no file in the folders matches «glob»"));
        }
        Ok(Input::new(Kind::Files(listing)))
    }

    /// Files that are read as if they were found in a folder: one of no known format is passed over.
    #[doc(hidden)]
    pub fn optional(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Input<'a> {
        Input::new(Kind::Files(Listing::optional(paths)))
    }

    /// The boards of a file that start in a range of its bytes, given how many come before them.
    ///
    /// This shares a file among processes. Only the file's head, the range and the rest of its last
    /// board are read. If the ranges cover the file and each run succeeds, the results together are
    /// exactly those of the whole file. To learn `boards_before`, first count each part with 0 for
    /// it. A part that fails then may only be a bad place to cut: read it, and all after it, as one.
    /// A compressed file has no good place, so it needs [`Input::path`].
    #[doc(hidden)]
    pub fn part(path: impl AsRef<Path>, bytes: Range<u64>, boards_before: u64) -> Input<'a> {
        Input::new(Kind::Part(Part { path: path.as_ref().to_owned(), bytes, boards_before }))
    }

    /// A stream, whose boards are answered as they arrive.
    ///
    /// It may be borrowed, so a run that ends early still waits for a read that is under way.
    pub fn reader(reader: impl Read + Send + 'a) -> Input<'a> {
        Input::new(Kind::Reader(Box::new(reader)))
    }

    /// The content of a file.
    pub fn bytes(bytes: &'a [u8]) -> Input<'a> {
        Input::new(Kind::Bytes(bytes))
    }

    /// The elements of an array of shape `[rows, cols]` or `[boards, rows, cols]`, row by row.
    /// The latter may have a channel axis of length 1, second or last. With
    /// [`Solver::shape`](crate::Solver::shape), it may also be `[boards, cells]`.
    ///
    /// `element` is NumPy's name for their type: `|b1`, `|u1`, `<i4`, `<f8` and so on.
    pub fn array(data: &'a [u8], element: &str, shape: &[u64]) -> Result<Input<'a>> {
        Ok(Input::new(Kind::Array(Axes::new(element, shape)?, data)))
    }

    /// Records that are held as columns, each of so many `rows`.
    #[doc(hidden)]
    pub fn table(rows: u64, columns: Vec<(String, TableColumn<'a>)>) -> Input<'a> {
        Input::new(Kind::Table(containers::Table { rows, columns }))
    }

    pub(crate) fn held<T: Send + 'a>(
        items: impl Iterator<Item = T> + Send + 'a,
        grid: fn(&T) -> Grid<'_>,
    ) -> Input<'a> {
        Input::new(Kind::Boards(Box::new(Held { items, grid })))
    }

    /// Cases `skip + 1` to `skip + count` of a generator.
    pub fn random(generator: &Generator, skip: u64, count: u64) -> Input<'a> {
        Input::new(Kind::Generated { generator: generator.clone(), skip, count: Some(count) })
    }

    /// A generator's cases from `skip + 1` on, for a run that a [limit](crate::Solver::limit) ends.
    pub fn endless(generator: &Generator, skip: u64) -> Input<'a> {
        Input::new(Kind::Generated { generator: generator.clone(), skip, count: None })
    }

    /// Numbers the cases as if other files with this many came first.
    ///
    /// This shares a folder among processes. Generated boards keep their own numbers. A field that no
    /// record of this share has only gets a warning, since another share may have it.
    ///
    /// ```
    /// use minebatch::{Input, Solver};
    ///
    /// let mut cases = Vec::new();
    /// Solver::new().boards(Input::bytes(b"..\n\n.*\n").after(10), |case, _| cases.push(case))?;
    /// assert_eq!(cases, [11, 12]);
    /// # Ok::<(), minebatch::Error>(())
    /// ```
    #[doc(hidden)]
    #[must_use]
    pub fn after(self, cases: u64) -> Input<'a> {
        Input { earlier_cases: Some(cases), ..self }
    }

    /// Takes as empty each file for which `is_left_out` holds, such as the one that the output goes
    /// to. It is asked on any thread, just before the file is opened.
    pub fn except(
        mut self,
        is_left_out: impl Fn(&Path) -> bool + Send + Sync + 'static,
    ) -> Input<'a> {
        if let Kind::Files(listing) = &mut self.kind {
            listing.except = Some(Box::new(is_left_out));
        }
        self
    }

    /// The files that will be read, with the folders listed.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        let entries =
            if let Kind::Files(listing) = &self.kind { &listing.entries[..] } else { &[] };
        entries.iter().map(|entry| &*entry.path)
    }

    pub(crate) fn known_count(&self, options: &Options) -> Option<u64> {
        match &self.kind {
            Kind::Generated { count, .. } => *count,
            Kind::Array(axes, _) => Some(axes.array(options).ok()?.boards),
            _ => None,
        }
    }

    /// The case before the first.
    pub(crate) fn cases_before(&self) -> Result<u64> {
        match &self.kind {
            Kind::Generated { skip, .. } => add_cases(*skip, 0),
            Kind::Part(part) => add_cases(self.earlier_cases.unwrap_or(0), part.boards_before),
            _ => add_cases(self.earlier_cases.unwrap_or(0), 0),
        }
    }

    pub(crate) fn known_shape(&self, options: &Options) -> Option<Shape> {
        match &self.kind {
            Kind::Generated { generator, .. } => Some(generator.spec().largest())
                .filter(|&shape| shape == generator.spec().smallest()),
            Kind::Array(axes, _) => axes.array(options).ok()?.shape(),
            _ => None,
        }
    }

    pub(crate) fn has_layouts(&self) -> bool {
        matches!(self.kind, Kind::Generated { .. } | Kind::Boards(_))
    }

    pub(crate) fn may_have_records(&self) -> bool {
        !matches!(self.kind, Kind::Generated { .. } | Kind::Array(..) | Kind::Boards(_))
    }

    /// Whether workers run the caller's code to get the boards. A reader has a thread of its own.
    pub(crate) fn calls_back(&self) -> bool {
        matches!(self.kind, Kind::Boards(_))
    }

    pub(crate) fn is_share(&self) -> bool {
        self.earlier_cases.is_some()
    }

    pub(crate) fn is_one_file(&self) -> bool {
        !self.is_share() && self.files().nth(1).is_none()
    }

    pub(crate) fn is_endless(&self) -> bool {
        matches!(self.kind, Kind::Generated { count: None, .. })
    }

    pub(crate) fn has_first_click_rule(&self) -> bool {
        matches!(&self.kind, Kind::Generated { generator, .. } if generator.has_rule())
    }

    /// Whether the boards are generated, and the user has not chosen a rule, not even `none`.
    pub(crate) fn lacks_first_click_rule(&self) -> bool {
        matches!(&self.kind, Kind::Generated { generator, .. } if !generator.is_rule_chosen)
    }

    pub(crate) fn draw_starts(&mut self) -> Result<()> {
        let Kind::Generated { generator, .. } = &mut self.kind else {
            return Err(Error::usage(
                "«at=random» is for generated boards, whose seed it draws from",
            ));
        };
        *generator = generator.clone().random_start()?;
        Ok(())
    }

    pub(crate) fn default_start(&self) -> Option<Cell> {
        if let Kind::Generated { generator, .. } = &self.kind { generator.start() } else { None }
    }

    /// The fields to carry. For `*` this reads the first record, and the run then reads it again.
    pub(crate) fn carried(&mut self, settings: &Settings, writes_board: bool) -> Result<Carried> {
        let first = Arc::<OnceLock<Vec<String>>>::default();
        if settings.carries_all() {
            let field_map =
                FieldMap { first_fields: Some(first.clone()), ..FieldMap::new(settings)? };
            let rules = Rules {
                chunk_size: 64 << 10,
                ..Rules::new(settings, settings.has_positions([]) && settings.reveal.is_none())?
            };
            self.find_first_fields(&Options {
                survey: None,
                ..Options::new(settings, field_map, rules)?
            })?;
        }
        Carried::new(settings, first.get().map_or(&[], |names| names), writes_board)
    }

    fn find_first_fields(&mut self, options: &Options) -> Result<()> {
        let expected = detect::expect(None, options);
        let look_in = |opened: &mut Opened<'_>| {
            first_fields::look_in(&UNNAMED.into(), opened, false, options).map(drop)
        };
        match &mut self.kind {
            Kind::Files(listing) => listing.find_first_fields(options),
            Kind::Part(part) => Listing::optional([&part.path]).find_first_fields(options),
            Kind::Bytes(bytes) => look_in(&mut Opened::memory(bytes, expected)),
            Kind::Reader(reader) => {
                let mut opened =
                    Opened::stream(std::mem::replace(reader, Box::new(std::io::empty())), expected);
                look_in(&mut opened)?;
                first_fields::rewound(opened).map(|stream| *reader = stream)
            }
            Kind::Table(table) => {
                options.field_map.admit(table.columns.iter().map(|column| &column.0))
            }
            _ => Ok(()),
        }
    }

    /// What the footers of all the Parquet files say together.
    pub(crate) fn shards(&self, field_map: &FieldMap, pool: &crate::pool::Pool) -> Shards {
        use rayon::prelude::*;
        const FILES_PER_THREAD: usize = 16;
        let Kind::Files(listing) = &self.kind else { return Shards::default() };
        pool.in_parallel(listing.entries.len().div_ceil(FILES_PER_THREAD), || {
            let shards = listing.entries.par_iter().filter_map(|entry| {
                let shard = listing
                    .can_read_twice(entry)
                    .then(|| containers::shard(&entry.path, field_map))
                    .flatten();
                // A data set's folder often has a README.
                let may_have_records =
                    || entry.path.extension().is_none_or(|extension| extension != "md");
                shard.or_else(|| may_have_records().then(Shards::of_other_format))
            });
            shards.reduce(Shards::default, Shards::and)
        })
    }

    /// The keys in folders' names whose values are integers in the path of every file.
    pub(crate) fn integer_keys(&self) -> Vec<String> {
        match &self.kind {
            Kind::Part(part) => containers::integer_keys([&*part.path].into_iter()),
            _ => containers::integer_keys(self.files()),
        }
    }

    /// The number of files, of which some must be read.
    pub(crate) fn listed_files(&self) -> u64 {
        match &self.kind {
            Kind::Files(listing) if listing.must_read_one => listing.entries.len() as u64,
            _ => 0,
        }
    }

    pub(crate) fn listing_warnings(&self) -> &[Error] {
        if let Kind::Files(listing) = &self.kind { &listing.warnings } else { &[] }
    }

    pub(crate) fn listing_time(&self) -> Duration {
        if let Kind::Files(listing) = &self.kind { listing.time } else { Duration::ZERO }
    }

    pub(crate) fn open<'s>(
        self,
        options: &'s Options,
        scope: &'s Scope<'s, '_>,
    ) -> Result<AnySource<'s>>
    where
        'a: 's,
    {
        let unnamed = |opened| Box::new(Unread::new(UNNAMED.into(), opened, false, options));
        Ok(match self.kind {
            Kind::Files(listing) => Box::new(Files::new(listing, options)),
            Kind::Part(part) => match part.open(options)? {
                Some(source) => source,
                None => Box::new(Files::new(Listing::default(), options)),
            },
            Kind::Generated { generator, skip, count } => {
                let count = count.unwrap_or((END_OF_CASES - 1).saturating_sub(skip));
                Box::new(Generated::new(generator, skip, count, options.rules)?)
            }
            Kind::Array(axes, data) => {
                let open = |options: &Options| Ok((axes.array(options)?.parser(options)?, 0));
                let name = Arc::<str>::from("<array>");
                let findings =
                    head::judge_array(data, open, options).map_err(|error| error.in_file(&name))?;
                let opened = Opened::whole(Memory::Borrowed(data), None);
                let ((parser, _), size) = (open(options)?, options.rules.chunk_size);
                let reader = Reader::new(
                    name.clone(),
                    opened,
                    (0, None),
                    parser,
                    size..=MOST_GROWTH * size,
                    options,
                )?;
                Surveyed::source(findings, name, options.rules, Box::new(reader))
            }
            Kind::Table(table) => table
                .source(&UNNAMED.into(), options)
                .map_err(|error| error.in_file(&UNNAMED.into()))?,
            Kind::Boards(boards) => boards.into_source(options.rules),
            Kind::Reader(reader) => {
                unnamed(Opened::reader(reader, detect::expect(None, options), scope))
            }
            Kind::Bytes(bytes) => unnamed(Ok(Opened::memory(bytes, detect::expect(None, options)))),
        })
    }
}

impl fmt::Debug for Input<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Input").finish_non_exhaustive()
    }
}
