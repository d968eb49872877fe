//! The flags that are settings of the library. Each is one entry of [`FLAGS`], and its value goes to
//! [`Solver::set`] under the flag's own name.

use std::ops::Deref;

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use minebatch::{Coords, InputFormat, Player, SimdLevel, Solver};

use super::values::Parsed;

// The groups of flags. A command takes any set of them.
pub(crate) const RUNNING: u8 = 1;
pub(crate) const READING: u8 = 2;
pub(crate) const FILTERING: u8 = 4;
pub(crate) const RANKING: u8 = 8;
pub(crate) const CARRYING: u8 = 16;
pub(crate) const STARTING: u8 = 32;
/// What a command needs to take boards from anywhere, and to run on them.
pub(crate) const ANY_INPUT: u8 = RUNNING | READING | STARTING;

const INPUT: Section = Section("Input", READING);
const RECORDS: Section = Section("Records of JSON, CSV, Parquet and npz", READING);
const POSITIONS: Section = Section("Positions (partly revealed boards)", READING);
const FILTERS: Section = Section("Selection", FILTERING);
const RANKS: Section = Section("Selection", RANKING);
const RUN: Section = Section("Running", RUNNING);

/// The first paragraph of a help text is the one that `-h` shows.
#[rustfmt::skip]
const FLAGS: &[Flag] = &[
    Section("Generated boards", STARTING).flag("at", "ROW,COL",
        "The first click: a cell counted from 1, `best` or `random`\n\n\
        `best` is the opening from which most can be deduced, and `random` draws a cell for each generated \
        board. The default is the file's own first click, or 1,1 for generated boards."),

    INPUT.flag("input-format", "NAME", "Read this format instead of detecting it").one_of(InputFormat::NAMES).for_files(),
    INPUT.flag("mine", "SYMBOL",
        "The symbol of a mine, if it is not *, # or 1\n\n\
        In a layout, every other symbol is then safe. May repeat.").repeats().for_files(),
    INPUT.flag("safe", "SYMBOL",
        "The symbol of a safe cell, such as ' '\n\n\
        A cell that is neither that, a mine nor a number from 0 to 8 is then an error. May repeat.").repeats().for_files(),
    INPUT.switch("no-mmap", "Read files instead of mapping them into memory; use it if a file may shrink during the run"),
    INPUT.switch("keep-going", "Report and skip bad boards, write the rest, and exit with 1"),
    INPUT.switch("as-is",
        "Read the input as the other flags say, even where it looks like something else\n\n\
        Without it, positions, coordinates or notes that would be read as layouts are errors. So are boards \
        that would be passed over, and rows of CSV whose fields seem shifted."),
    INPUT.switch("strict", "Treat warnings as errors"),

    RECORDS.flag("field", "PATH", "The field with the board, such as meta.grid [default: board]").for_files(),
    RECORDS.flag("pairs", "PATH", "The field with a list of the mines' coordinates, in place of --field").for_files(),
    RECORDS.flag("shape", "ROWS,COLS",
        "The shape, for pairs and flat boards: each a number or a field, or one field with both").for_files(),
    RECORDS.flag("coords", "ORDER",
        "The coordinates in records: row or column first, from 0 or 1 [default: rc0]").one_of(Coords::NAMES).for_files(),
    RECORDS.flag("each", "PATH", "The array or object that holds the records of a JSON document").for_files(),
    RECORDS.flag("at-field", "PATH", "The field with the first click: a pair, or two fields such as y,x").for_files(),
    RECORDS.flag("game", "PATH",
        "The field with a game's list of moves, to be scored in place of a built-in player's\n\n\
        A move is a cell, with an action unless it is a click: [2, 3], \"flag 2 3\", [\"chord\", 2, 3] or an object. \
        steps.move takes that field of each item of a list.").for_files(),
    RECORDS.flag("actions", "LIST",
        "What letters and numbers mean in moves, such as L=click,R=flag,2=chord").list().for_files(),
    Section(RECORDS.0, CARRYING).flag("with", "LIST", "Fields to carry to the output, such as id,meta.split\n\n\
        '*' is all the fields of the first record, and !NAME leaves one out, as in '*,!board'.").list().for_files(),

    POSITIONS.flag("closed", "SYMBOL",
        "The symbol of a closed cell [default: ? and -2]\n\n\
        May repeat, so that flags can count as closed too. In a position, --mine names a known mine; \
        without --closed, * and -1 are known mines. '' is a spreadsheet's empty cell.").repeats(),
    POSITIONS.flag("zero", "SYMBOL", "Another symbol for a shown 0, such as . or ' '").repeats(),
    POSITIONS.flag("total", "N|PATH", "The total number of mines: a number, or the field that has it"),
    POSITIONS.flag("move", "PATH", "The field with the chosen click or flag, for move_legal, move_best and move_risk"),
    POSITIONS.flag("reveal", "MOMENT",
        "Play each layout, and take its position at this moment: start, logic, 40% or 10-90%\n\n\
        `start` is after the first click, and `logic` when no more can be deduced. `40%` is when the \
        player has opened that share of the safe cells, and `10-90%` takes each share in turn. A game \
        that is lost before its share is left out. In an output without case numbers that is an \
        error, unless --limit or --where picks boards anyway."),

    FILTERS.flag("where", "CONDITION",
        "Keep the boards that match, such as 'clicks>=200'\n\n\
        It compares a column or a ratio with <, <=, =, !=, >= or >, as in 'clicks/zini>=1.5', or gives \
        a range with its ends, as in 'mines=80..99'. After a dot it tests a record's field, as in \
        '.split=test' or '.meta.user<15'. Repeat the flag for boards that match several.").repeats(),
    FILTERS.flag("limit", "N", "Stop after the first N boards that match"),
    RANKS.flag("top", "K", "Keep the K highest boards, in order"),
    RANKS.flag("bottom", "K", "Keep the K lowest boards, in order"),
    RANKS.flag("by", "COLUMN", "The column or ratio to rank by [default: clicks; for positions, safe]"),

    RUN.flag("threads", "N", "The number of threads [default: all cores]").short('j'),
    RUN.flag("effort", "N", "Multiplies the work that one hard board may take before it is refused [default: 1]"),
    RUN.flag("player", "NAME",
        "Who guesses in a game: `lookahead` wins more, and is slower [default: safest]").one_of(Player::NAMES),
    RUN.flag("simd", "LEVEL",
        "The set of vector instructions to use, in place of the best that the CPU has").one_of(SimdLevel::NAMES),
];

/// A heading in the help, and the group of the flags under it.
#[derive(Clone, Copy)]
struct Section(&'static str, u8);

#[derive(Clone, Copy)]
struct Flag {
    section: Section,
    name: &'static str,
    short: Option<char>,
    /// What the help calls the value, or `None` for a switch.
    value: Option<&'static str>,
    help: &'static str,
    choices: &'static [&'static str],
    repeats: bool,
    is_list: bool,
    /// Whether the flag conflicts with generated boards.
    is_for_files: bool,
}

impl Section {
    const fn switch(self, name: &'static str, help: &'static str) -> Flag {
        Flag {
            section: self,
            name,
            short: None,
            value: None,
            help,
            choices: &[],
            repeats: false,
            is_list: false,
            is_for_files: false,
        }
    }

    const fn flag(self, name: &'static str, value: &'static str, help: &'static str) -> Flag {
        Flag { value: Some(value), ..self.switch(name, help) }
    }
}

impl Flag {
    const fn short(self, letter: char) -> Flag {
        Flag { short: Some(letter), ..self }
    }

    const fn one_of(self, choices: &'static [&'static str]) -> Flag {
        Flag { choices, ..self }
    }

    const fn repeats(self) -> Flag {
        Flag { repeats: true, ..self }
    }

    const fn list(self) -> Flag {
        Flag { is_list: true, ..self.repeats() }
    }

    const fn for_files(self) -> Flag {
        Flag { is_for_files: true, ..self }
    }

    fn arg(&self) -> Arg {
        let Flag { name, help, .. } = *self;
        let arg = Arg::new(name).long(name).short(self.short).help_heading(self.section.0);
        let arg = match help.split_once("\n\n") {
            Some((first, _)) => arg.help(first).long_help(help),
            None => arg.help(help),
        };
        let Some(value) = self.value else { return arg.action(ArgAction::SetTrue) };
        let check = move |text: &str| Solver::new().set(name, text).map(|_| text.to_owned());
        arg.value_name(value)
            .value_parser(Parsed(self.choices, check))
            .action(if self.repeats { ArgAction::Append } else { ArgAction::Set })
            .value_delimiter(self.is_list.then_some(','))
            .allow_negative_numbers(value == "SYMBOL")
            .conflicts_with_all(self.is_for_files.then_some("spec"))
    }
}

/// The flags that were given, each with its value. That of a switch is `true`.
pub(crate) struct Settings(Vec<(&'static str, String)>);

impl Settings {
    pub(crate) fn solver<'a>(&self) -> minebatch::Result<Solver<'a>> {
        self.0.iter().try_fold(Solver::new(), |solver, (name, value)| {
            match name.strip_prefix("no-") {
                Some(name) => solver.set(name, "false"),
                None => solver.set(name, value),
            }
        })
    }

    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|given| given.0 == name).map(|given| &*given.1)
    }

    pub(crate) fn count(&self, name: &str) -> Option<u64> {
        minebatch::parse_count(self.get(name)?).ok()
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|given| given.0)
    }
}

/// The flags of some `GROUPS`, for a command to flatten into its own.
pub(crate) struct Flags<const GROUPS: u8>(Settings);

impl<const GROUPS: u8> Flags<GROUPS> {
    fn all() -> impl Iterator<Item = &'static Flag> {
        FLAGS.iter().filter(|flag| flag.section.1 & GROUPS != 0)
    }
}

impl<const GROUPS: u8> Deref for Flags<GROUPS> {
    type Target = Settings;

    fn deref(&self) -> &Settings {
        &self.0
    }
}

impl<const GROUPS: u8> Args for Flags<GROUPS> {
    fn augment_args(command: Command) -> Command {
        command.args(Self::all().map(Flag::arg))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<const GROUPS: u8> FromArgMatches for Flags<GROUPS> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut given = Vec::new();
        for &Flag { name, value, .. } in Self::all() {
            match value {
                Some(_) => given.extend(
                    matches
                        .get_many::<String>(name)
                        .into_iter()
                        .flatten()
                        .map(|text| (name, text.clone())),
                ),
                None => given.extend(matches.get_flag(name).then(|| (name, true.to_string()))),
            }
        }
        Ok(Flags(Settings(given)))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}
