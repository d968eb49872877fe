//! The one error type, which also carries warnings.

use std::{fmt, io, sync::Arc};

use crate::Setting;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, and where.
///
/// It displays as `boards.txt:4127:18: case 212: row 7 has 17 cells, expected 30`.
#[derive(Debug, Clone)]
pub struct Error(Box<Details>);

#[derive(Debug, Clone)]
struct Details {
    kind: ErrorKind,
    reason: Reason,
    file: Option<Arc<str>>,
    line: Option<u64>,
    column: Option<u64>,
    case: Option<u64>,
    message: String,
    source: Option<Arc<io::Error>>,
}

/// The broad cause of an [`Error`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The input is malformed, past a limit, or doesn't fit the output format.
    Input,
    /// The request makes no sense, whatever the input holds.
    Usage,
    /// A read failed.
    Read(io::ErrorKind),
    /// A write failed.
    Write(io::ErrorKind),
    /// The event handler asked to stop.
    Cancelled,
}

/// The particular cause of an error or a warning. Unlike a message, it is never reworded.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Reason {
    /// The input breaks the rules of its format, or doesn't fit what was asked for.
    Invalid,
    /// The request makes no sense, whatever the input holds.
    Usage,
    /// A read or a write failed.
    Io,
    /// The event handler asked to stop.
    Cancelled,
    /// A board, a record or a ranking is past a fixed limit.
    PastLimit,
    /// A board needs a higher [`effort`](crate::Solver::effort).
    OutOfEffort,
    /// The input has no case of the number that was asked for.
    NoSuchCase,
    /// A part of a file doesn't end between boards.
    CantSplit,
    /// Files in a folder are of no known format.
    UnknownFormat,
    /// A file of no known format has the extension of one that is read, and so is probably a faulty board.
    PassedOver,
    /// The mine symbol never occurs in a file.
    NoMine,
    /// A first row looks like the header of a data frame.
    FrameHeader,
    /// A first row looks like a size.
    SizeLine,
    /// A board looks like a list of coordinates.
    Coordinates,
    /// Spaces look like safe cells.
    Spaces,
    /// A record holds no board.
    EmptyRecord,
    /// A quoted field of CSV seems to have swallowed the records below it.
    SpansLines,
    /// A field was kept from being a spreadsheet's formula.
    Formula,
    /// A first click is a mine.
    StartOnMine,
    /// Text before or after the boards was ignored.
    IgnoredText,
    /// Text that would be ignored holds a board.
    IgnoredBoard,
    /// No record has a field that was named.
    MissingField,
    /// A first click was given that nothing uses.
    UnusedStart,
    /// Fewer boards match than the limit asks for, or none has for a long time.
    FewMatches,
    /// A folder is a Delta table, whose files may hold deleted rows.
    DeltaTable,
    /// A record of CSV has more fields than its header.
    ExtraFields,
    /// Something in the input is left out of the output, or was not read.
    LeftOut,
    /// Boards one cell wide may be the rows of one board.
    OneColumn,
    /// What was read as layouts looks like positions, or as known mines like closed cells.
    Positions,
    /// No layout fits a position.
    Impossible,
    /// A game is lost before the moment that was to be revealed.
    GameLost,
    /// The first line of a position could be a header or a row.
    Ambiguous,
}

impl Reason {
    /// The only reasons for which a run warns. Each leaves the output whole and right.
    pub const OF_WARNINGS: &[Reason] = {
        use Reason::*;
        &[
            UnknownFormat,
            EmptyRecord,
            Formula,
            StartOnMine,
            IgnoredText,
            UnusedStart,
            FewMatches,
            DeltaTable,
            LeftOut,
        ]
    };
}

impl Error {
    /// The particular cause.
    pub fn reason(&self) -> Reason {
        self.0.reason
    }

    /// The broad cause.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The file at fault, as the `source` column names it.
    pub fn file(&self) -> Option<&str> {
        self.0.file.as_deref()
    }

    /// The line of the input, from 1.
    pub fn line(&self) -> Option<u64> {
        self.0.line
    }

    /// The number of the board at fault, from 1, across all inputs.
    pub fn case(&self) -> Option<u64> {
        self.0.case
    }

    /// The settings that the message refers to, as the cause or as a cure.
    pub fn settings(&self) -> impl Iterator<Item = Setting<'_>> {
        Setting::split(&self.0.message).filter_map(|(_, setting)| setting)
    }

    /// The text that the error displays as, with the caller's own names for its settings.
    ///
    /// ```
    /// let error = minebatch::Solver::new().effort(0).board(minebatch::Input::bytes(b"*"), 1).unwrap_err();
    /// assert_eq!(error.to_string(), "`Solver::effort` is at least 1");
    /// assert_eq!(error.spelled(|setting| format!("--{}", setting.name)), "--effort is at least 1");
    /// ```
    pub fn spelled(&self, spell: impl Fn(Setting<'_>) -> String) -> String {
        let Details { file, line, column, case, message, .. } = &*self.0;
        let mut text = match (file, line, column) {
            (Some(file), Some(line), Some(column)) => format!("{file}:{line}:{column}: "),
            (Some(file), Some(line), None) => format!("{file}:{line}: "),
            (Some(file), None, _) => format!("{file}: "),
            (None, ..) => String::new(),
        };
        text.extend(case.map(|case| format!("case {case}: ")));
        for (part, setting) in Setting::split(message) {
            text += part;
            text.extend(setting.map(&spell));
        }
        text
    }

    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl ToString) -> Error {
        let message = message.to_string();
        let reason = match kind {
            ErrorKind::Input => Reason::Invalid,
            ErrorKind::Usage => Reason::Usage,
            ErrorKind::Read(_) | ErrorKind::Write(_) => Reason::Io,
            ErrorKind::Cancelled => Reason::Cancelled,
        };
        Error(Box::new(Details {
            kind,
            reason,
            file: None,
            line: None,
            column: None,
            case: None,
            message,
            source: None,
        }))
    }

    pub(crate) fn input(message: impl ToString) -> Error {
        Error::new(ErrorKind::Input, message)
    }

    pub(crate) fn past_limit(message: impl ToString) -> Error {
        Error::input(message).because(Reason::PastLimit)
    }

    /// The error for input that can be read, but is probably not what the settings say.
    pub(crate) fn doubtful(reason: Reason, message: impl fmt::Display) -> Error {
        Error::input(format_args!("{message}; «as-is» reads it anyway")).because(reason)
    }

    pub(crate) fn because(mut self, reason: Reason) -> Error {
        self.0.reason = reason;
        self
    }

    pub(crate) fn usage(message: impl ToString) -> Error {
        Error::new(ErrorKind::Usage, message)
    }

    pub(crate) fn read(error: io::Error) -> Error {
        Error::new(ErrorKind::Read(error.kind()), format_args!("can't read: {error}"))
            .caused_by(error)
    }

    pub(crate) fn write(error: io::Error) -> Error {
        Error::new(ErrorKind::Write(error.kind()), format_args!("can't write the output: {error}"))
            .caused_by(error)
    }

    fn caused_by(mut self, error: io::Error) -> Error {
        self.0.source = Some(Arc::new(error));
        self
    }

    pub(crate) fn cancelled() -> Error {
        Error::new(ErrorKind::Cancelled, "cancelled")
    }

    pub(crate) fn with_prefix(mut self, first: &str) -> Error {
        self.0.message.insert_str(0, first);
        self
    }

    pub(crate) fn with_suffix(mut self, more: &str) -> Error {
        self.0.message += more;
        self
    }

    pub(crate) fn in_file(mut self, file: &Arc<str>) -> Error {
        self.0.file = Some(file.clone());
        self
    }

    pub(crate) fn without_place(self) -> Error {
        Error::new(self.0.kind, self.0.message).because(self.0.reason)
    }

    pub(crate) fn without_case(mut self) -> Error {
        self.0.case = None;
        self
    }

    pub(crate) fn on_line(mut self, line: u64) -> Error {
        self.0.line = Some(line);
        self
    }

    pub(crate) fn at_column(mut self, column: usize) -> Error {
        self.0.column = Some(column as u64);
        self
    }

    pub(crate) fn in_case(mut self, case: u64) -> Error {
        self.0.case = Some(case);
        self
    }

    pub(crate) fn map_line(&mut self, change: impl FnOnce(u64) -> Option<u64>) {
        self.0.line = self.0.line.and_then(change);
    }

    /// Makes the line and column absolute, by adding those before the piece in which the error was found.
    pub(crate) fn shift_place(&mut self, lines: u64, columns: u64) {
        if self.0.line == Some(1) {
            self.0.column = self.0.column.map(|column| column + columns);
        }
        self.map_line(|line| Some(line + lines));
    }

    /// Makes the column absolute, by adding the bytes of the line before the part that was parsed.
    pub(crate) fn shift_column(mut self, bytes: usize) -> Error {
        self.0.column = self.0.column.map(|column| column + bytes as u64);
        self
    }

    /// Makes the case absolute, by adding the cases before the chunk in which the error was found.
    pub(crate) fn shift_case(&mut self, cases_before: u64) {
        self.0.case = self.0.case.map(|case| case + cases_before);
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.spelled(|setting| setting.to_string()))
    }
}

impl std::error::Error for Error {
    /// The [`io::Error`] of a failed read or write. The message includes it already.
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.0.source.as_deref().map(|error| error as _)
    }
}

/// Bytes of the input as text. A mapped file may change at any time, so they are copied first.
pub(crate) fn owned_text(bytes: &[u8]) -> String {
    String::from_utf8(bytes.to_vec())
        .unwrap_or_else(|copy| String::from_utf8_lossy(copy.as_bytes()).into_owned())
}

/// A piece of the input as a message shows it: in quotes, short, and safe for a terminal.
pub(crate) fn quote(text: &[u8]) -> String {
    const SHOWN: usize = 40;
    let start = owned_text(&text[..text.len().min(SHOWN)]);
    let escape = |part: &str| {
        let text = part.trim_end_matches(['"', '\'']);
        format!("{}{}", text.escape_debug(), &part[text.len()..])
    };
    let more = if text.len() > SHOWN { "…" } else { "" };
    format!("`{}{more}`", start.split_inclusive(['"', '\'']).map(escape).collect::<String>())
}

/// A count with its noun: `1 cell`, `2 cells`.
pub(crate) fn plural(count: impl fmt::Display, noun: &str) -> String {
    match count.to_string().as_str() {
        "1" => format!("1 {noun}"),
        count => format!("{count} {noun}s"),
    }
}
