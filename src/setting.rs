//! Every setting of a [`Solver`](crate::Solver), declared once.
//!
//! From this table come the struct that holds the settings, the solver's methods that set them, the
//! parsing of their values from text, and their names in messages.
//!
//! The command, Python and Rust each have their own name for a setting. So a message holds a
//! placeholder, `«effort»` or `«at=best»`, and whoever shows the message fills in the name.

use std::fmt;

/// Calls a macro with a line for each setting: its Rust name, its name in text, its type, its default,
/// and the argument that its method takes. A method that is written `by_hand` is in `solver/setters.rs`.
macro_rules! with_all_settings {
    ($expand:ident) => {
        $expand! {
                    // Reading.

                    /// Reads every input as this format, instead of detecting it.
                    input_format "input-format": Option<InputFormat> = None, some(InputFormat);
                    /// Takes cells that equal any of these symbols as mines. In a layout all others are then safe,
                    /// unless [`safe`](Solver::safe) names those too.
                    mine "mine": Vec<String> = Vec::new(), strings();
                    /// Takes cells that equal any of these symbols as safe. A cell that is neither one of them, a mine
                    /// nor a number from 0 to 8 is then an error. If `" "` is among them, spaces never separate or pad.
                    safe "safe": Vec<String> = Vec::new(), strings();
                    /// Whether to map large files, which is the default, or to read them.
                    ///
                    /// If another process truncates a file while it is mapped, this one dies of `SIGBUS`.
                    mmap "mmap": bool = true, value();
                    /// Whether to skip bad boards and files, with an [`Event::Skipped`](crate::Event::Skipped) for each,
                    /// instead of failing.
                    keep_going "keep-going": bool = false, value();
                    /// Whether to take the input as the other settings say, even where it is probably something else:
                    /// positions, coordinates or notes that are read as layouts, boards in text that is ignored, or
                    /// shifted fields of CSV. By default those are errors.
                    as_is "as-is": bool = false, value();
                    /// Whether warnings are errors.
                    strict "strict": bool = false, value();

                    // Records.

                    /// Takes the board from this field of each record, such as `meta.grid`. The default is `board`.
                    field "field": Option<String> = None, path();
                    /// Takes the mines from a list of coordinates in this field, in place of
                    /// [`field`](Solver::field). It needs [`shape`](Solver::shape).
                    pairs "pairs": Option<String> = None, path();
                    /// States each board's shape: `(rows, cols)`, or a parsed [`ShapeRule`] that names fields.
                    shape "shape": Option<ShapeRule> = None, some(impl Into<ShapeRule>);
                    /// How records address a cell.
                    coords "coords": Option<Coords> = None, some(Coords);
                    /// Takes the elements or the values at this path of a JSON document as its records.
                    records_at "each": Option<String> = None, path();
                    /// Copies these fields of each record, such as an id, to the output, before its other columns. `*` stands
        /// for all the top-level fields of the first record, and `!NAME` leaves one of those out.
                    carry "with": Vec<String> = Vec::new(), strings();
                    /// Has the carried values of Parquet and npz come as [`Field::Tokens`](crate::Field::Tokens).
                    #[doc(hidden)]
                    fields_as_tokens "fields-as-tokens": bool = false, value();

                    // Positions. Each of the first three has the input read as positions.

                    /// The symbols of a position's closed cells. By default they are `?` and -2, and `*` and -1 are
                    /// known mines.
                    closed "closed": Vec<String> = Vec::new(), strings();
                    /// Other spellings of a position's shown 0.
                    zeros "zero": Vec<String> = Vec::new(), strings();
                    total "total": Option<Total> = None, by_hand();
                    /// The field with each record's chosen cell, for [`Column::MoveBest`](crate::Column::MoveBest) and
                    /// its like: a pair, or two paths.
                    move_field "move": Option<String> = None, path();
                    chosen_cells "move": Option<Cells> = None, by_hand();
                    /// Makes a position of each layout, as it is at this moment of its game.
                    reveal "reveal": Option<Moment> = None, some(Moment);

                    // Games.

                    /// Sets every board's first click. It overrules that of a format or a generator, and a run that
                    /// has no use for it warns.
                    start "at": Option<Start> = None, some(Start);
                    starts "at": Option<Cells> = None, by_hand();
                    /// Takes each board's first click from this field of its record.
                    start_field "at-field": Option<String> = None, path();
                    /// The field with each record's list of moves, which are then played in place of a built-in
                    /// player's. See [`Column::Blunders`](crate::Column::Blunders) and its like.
                    game_field "game": Option<String> = None, path();
                    actions "actions": Vec<ActionName> = Vec::new(), by_hand();
                    /// Sets the player, who makes the guesses of a game and chooses a position's next cell.
                    player "player": Option<Player> = None, some(Player);
                    /// Multiplies the work and memory that `logic` or `optimum` may spend on one board. The default
                    /// is 1. A board that needs more is a bad board.
                    effort "effort": u64 = 1, value();

                    // Selection.

                    filter "where": Vec<Condition> = Vec::new(), by_hand();
                    top "top": Option<u64> = None, by_hand();
                    bottom "bottom": Option<u64> = None, by_hand();
                    by "by": Option<Quantity> = None, by_hand();
                    /// Stops after so many boards that meet the conditions, and warns if there are fewer. A run fails
                    /// if it has a ranking too.
                    limit "limit": Option<u64> = None, some(u64);

                    // Running and writing.

                    /// Uses up to this many threads, or all cores for 0. A short job may start fewer.
                    threads "threads": usize = 0, value();
                    /// Forces a vector level. A run fails if the CPU lacks it.
                    simd "simd": SimdLevel = SimdLevel::Auto, value();
                    /// About how many bytes of input a thread takes at a time. The default, 1 MiB, suits most CPUs,
                    /// and grows up to 4 MiB on long files.
                    chunk_size "chunk-size": usize = USUAL_CHUNK_SIZE, value();
                    /// Whether to turn the readers' fast paths off, so that tests and fuzzers can compare them.
                    #[doc(hidden)]
                    general_parsers_only "general-parsers-only": bool = false, value();
                    /// Whether even a short job may start all its threads, as a benchmark of them needs.
                    #[doc(hidden)]
                    every_thread "every-thread": bool = false, value();
                    /// Whether to compress what is written, as one gzip member and on the run's threads.
                    gzip "gzip": bool = false, value();
                    /// Makes [`records`](Solver::records) write CSV with tabs between its fields, or without.
                    /// By default it keeps the input's delimiter.
                    tab_separated "tab-separated": Option<bool> = None, some(bool);
                }
    };
}

pub(crate) use with_all_settings;

macro_rules! rust_names {
    ($($(#[$meta:meta])* $field:ident $name:literal: $type:ty = $default:expr, $kind:ident $with:tt;)+) => {
        /// Each name in a placeholder, with what it is called in the Rust API. The last few are arguments of
        /// a job or of an input.
        const RUST_NAMES: &[(&str, &str)] = &[
            $(($name, concat!("Solver::", stringify!($field))),)+
            ("columns", "columns"),
            ("first-click", "Generator::first_click"),
            ("glob", "Input::matching"),
            ("group-by", "Solver::stats_by"),
            ("mine-cells", "MineCells"),
        ];
    };
}

with_all_settings!(rust_names);

/// A setting that an [`Error`](crate::Error) refers to. It displays as the Rust API names it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Setting<'a> {
    /// The name, such as `keep-going`. It is the command's flag without the leading dashes.
    pub name: &'static str,
    /// The value that the message suggests, if any. A word in capitals stands for the user's own.
    pub value: Option<&'a str>,
    rust_name: &'static str,
}

impl Setting<'_> {
    /// Splits a message into stretches of text, each with the setting that follows it.
    pub(crate) fn split(message: &str) -> impl Iterator<Item = (&str, Option<Setting<'_>>)> {
        message.split_inclusive('»').map(|part| {
            let found = part.strip_suffix('»').and_then(|part| {
                let (text, inside) = part.rsplit_once('«')?;
                let (name, value) = inside.split_once('=').unzip();
                let &(name, rust_name) =
                    RUST_NAMES.iter().find(|known| known.0 == name.unwrap_or(inside))?;
                Some((text, Some(Setting { name, value, rust_name })))
            });
            found.unwrap_or((part, None))
        })
    }
}

impl fmt::Display for Setting<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", self.rust_name)?;
        self.value.map_or(Ok(()), |value| write!(f, " ({value})"))
    }
}
