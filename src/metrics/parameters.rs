//! The settings that the columns depend on.

use std::{fmt, str::FromStr, sync::Arc};

use super::scratch::SharedScratches;
use crate::{Error, Result, bitmap::Cell, names::named_enum, simd::Backend};

/// What holds for every board of a run.
#[derive(Debug, Clone)]
pub(crate) struct Parameters {
    pub backend: Backend,
    pub keep_going: bool,
    /// The first click of every board, which overrules the one in a board's record.
    pub start: Option<Start>,
    /// The first click of each case from `first_case` on. These overrule all others.
    pub starts: Option<Arc<[Cell]>>,
    /// The move of each case from `first_case` on, or if there is only one, of every case.
    pub moves: Option<Arc<[Cell]>>,
    pub first_case: u64,
    pub effort: u64,
    /// The moment at which each layout becomes a position, by getting a plane of its open cells.
    pub reveal: Option<Moment>,
    /// Whether a game that is lost before that moment is a bad board, rather than left out.
    pub refuses_lost_games: bool,
    /// The mines of every position.
    pub total: Option<u64>,
    pub player: Player,
    /// Whether games are played by the clicks in their records, rather than by the `player`.
    pub has_recorded_games: bool,
    /// The working memory that the threads share for large boards.
    pub large_boards: Arc<SharedScratches>,
    /// Whether each position keeps the odds of its cells, once `risk` is measured.
    pub keeps_odds: bool,
}

impl Default for Parameters {
    fn default() -> Parameters {
        Parameters {
            backend: Backend::default(),
            keep_going: false,
            start: None,
            starts: None,
            moves: None,
            first_case: 1,
            effort: 1,
            reveal: None,
            refuses_lost_games: false,
            total: None,
            player: Player::default(),
            has_recorded_games: false,
            large_boards: Arc::default(),
            keeps_odds: false,
        }
    }
}

/// The first click, from which `logic` and the columns like it start.
///
/// It parses from `best`, `random` or `ROW,COL`, which in text count from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Start {
    /// This row and column, from 0.
    At(usize, usize),
    /// The opening from which deduction gets furthest, at the lowest level.
    Best,
    /// For generated boards: a cell that is drawn for each board, from the seed and the case.
    Random,
}

impl FromStr for Start {
    type Err = Error;

    fn from_str(text: &str) -> Result<Start> {
        let from_one = |text: &str| text.trim().parse::<usize>().ok()?.checked_sub(1);
        let cell = |(row, col)| Some(Start::At(from_one(row)?, from_one(col)?));
        match &*text.to_ascii_lowercase() {
            "best" => Ok(Start::Best),
            "random" => Ok(Start::Random),
            _ => text.split_once(',').and_then(cell).ok_or_else(|| {
                Error::usage("expected ROW,COL, both from 1, or `best` or `random`")
            }),
        }
    }
}

named_enum! {
    /// How to choose a cell when none is certainly safe. `docs/positions.md` states each rule.
    #[derive(Default)]
    pub enum Player as "player" {
        /// The cell with the least odds of a mine.
        #[default]
        Safest = "safest",
        /// Weighs what each guess may show, and plays the end perfectly. It wins more, and is slower.
        Lookahead = "lookahead",
    }
}

/// The moment of a game at which a layout is made a position.
///
/// It parses from `start`, `logic`, `40%` or `10-90%`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Moment {
    /// After the first click.
    Start,
    /// When deduction ends.
    Logic,
    /// As soon as so many per cent of the safe cells are open. Case 1 takes the first number, and
    /// each later case one more, up to the second and round again. A game that is lost before then
    /// is left out.
    Share(u8, u8),
}

impl Moment {
    pub(crate) fn check(self) -> Result<Moment> {
        match self {
            Moment::Share(least, most) if least > most || most > 100 => Err(Moment::expected()),
            _ => Ok(self),
        }
    }

    fn expected() -> Error {
        Error::usage(
            "a moment is `start`, `logic`, a share such as `40%`, or a rising range of shares such as `10-90%`",
        )
    }
}

impl FromStr for Moment {
    type Err = Error;

    fn from_str(text: &str) -> Result<Moment> {
        let Some(shares) = text.trim().strip_suffix('%') else {
            return match &*text.trim().to_ascii_lowercase() {
                "start" => Ok(Moment::Start),
                "logic" => Ok(Moment::Logic),
                _ => Err(Moment::expected()),
            };
        };
        let (least, most) = shares.split_once('-').unwrap_or((shares, shares));
        let share =
            |text: &str| text.trim_end_matches('%').trim().parse().map_err(|_| Moment::expected());
        Moment::Share(share(least)?, share(most)?).check()
    }
}

impl fmt::Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Moment::Start => f.pad("start"),
            Moment::Logic => f.pad("logic"),
            Moment::Share(least, most) if least == most => write!(f, "{least}%"),
            Moment::Share(least, most) => write!(f, "{least}-{most}%"),
        }
    }
}
