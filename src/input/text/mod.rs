//! Boards as lines of text: `square`, `rect` and `grids`. One state machine reads all three.

pub(super) mod bits;
mod fast;
mod first_lines;
mod grammar;
mod guess;
mod headed;
pub(super) mod labels;
pub(crate) mod line;
pub(super) mod link;
pub(super) mod mine_counts;
mod position;
mod runs;
mod sniff;
mod spaces;
mod string;
mod trailer;

use std::ops::Range;

pub(crate) use self::line::significant_lines;
pub(crate) use self::sniff::{
    check_line_endings, closest, has_rows, is_headed, is_wordy, refuse_positions,
};
pub(crate) use self::string::{read_one, read_one_position};
use self::{
    fast::{SeparatedRows, StencilFinder},
    grammar::Step,
    labels::Labels,
    line::{Notation, Sizes},
    trailer::Trailer,
};
pub(super) use self::{string::read_one_named, trailer::first_board_line};
use super::{
    Collector, Mine, Options, Rules,
    bytes::cut::Cut,
    fast_paths::short_cells::ShortCellReader,
    parse::{
        parser::{Format, Guesser, Parser, Speculate, Split, Started},
        stitch::Stitcher,
    },
};
use crate::{
    Error, InputFormat, Result,
    bitmap::{Bitmap, RowBuilder},
    chunk::Chunk,
    kernel::{pack::Alphabet, separated::Vocabulary},
    text::{line_starts, lines},
};

pub(super) const GRIDS: Format = Format {
    sniff: sniff::begins_with_row,
    open: |head, options| open(head, options, Some(Style::Grids)),
};
/// Unless the user names one, the parser tells `rect` from `square` by the first case's header.
pub(super) const RECT: Format = Format {
    sniff: sniff::begins_with_header,
    open: |head, options| {
        let is_said = options.settings.input_format.is_some() || options.names_all_cells();
        open(head, options, is_said.then_some(Style::Rect))
    },
};
pub(super) const SQUARE: Format =
    Format { sniff: |_, _| false, open: |head, options| open(head, options, Some(Style::Square)) };

/// Text of any style in which every cell has been named: positions, or layouts with a safe symbol.
pub(super) const NAMED_CELLS: Format = Format {
    sniff: |head, options| {
        Notation::of_named_cells(options).is_some_and(|notation| position::sniff(head, &notation))
    },
    open: |head, options| open(head, options, None),
};

pub(super) fn are_named_cells_unsettled(head: &[u8], options: &Options) -> bool {
    Notation::of_named_cells(options)
        .is_some_and(|notation| position::is_unsettled(head, &notation))
}

fn open(head: &[u8], options: &Options, style: Option<Style>) -> Started {
    if let Some(notation) = Notation::of_named_cells(options) {
        let parser = TextParser::for_named_cells(head, notation, style, options.rules.as_is)?;
        return Ok((parser.with_vocabulary(head), 0));
    }
    if !options.rules.as_is {
        spaces::check(head, options.mine.as_ref(), style == Some(Style::Grids))?;
    }
    let is_numeric = options.mine.as_ref().is_some_and(Mine::has_number);
    if is_numeric && options.settings.input_format.is_none() && !head.is_empty() {
        let names =
            [InputFormat::Grids, InputFormat::Rect, InputFormat::Square].map(InputFormat::name);
        return Err(Error::usage(format_args!(
            "with a number for «mine», rows look like headers; add «input-format={}»",
            names.join("|")
        )));
    }
    let state = if style == Some(Style::Grids) { State::Between } else { State::Start };
    let is_said = style == Some(Style::Rect);
    let header = mine_counts::first_header(head)
        .filter(|_| is_said || style.is_none() && mine_counts::are_headers(head, options));
    let (has_totals, style) =
        if header.is_some() { (true, Some(Style::Rect)) } else { (false, style) };
    let notation = match header.and_then(|(_, mut rows)| rows.next()) {
        Some(row) => Notation::of(row, options.mine.as_ref(), State::Between),
        None => Notation::of(head, options.mine.as_ref(), state),
    };
    let parser = match state {
        State::Between => TextParser::for_grids(head, notation, options.rules.as_is)?,
        _ => TextParser::for_headers(head, notation, style, has_totals)?,
    };
    if parser.is_grids()
        && parser.labels.is_none()
        && options.mine.is_some()
        && !options.rules.as_is
    {
        first_lines::check_first_row(head, &parser.notation)?;
    }
    Ok((parser.with_vocabulary(head), 0))
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Style {
    Square,
    Rect,
    Grids,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum State {
    /// The parser has not yet seen the first number.
    Start,
    /// After a first line of one number, which is the number of cases or a lone case's side.
    Counted {
        number: u64,
        line: u64,
    },
    Between,
    Rows,
    /// The parser has seen `0 0`, which ends a file.
    Terminated,
    /// The parser is skipping the rest of a bad board, whose width is given if it is known.
    Recovering {
        cols: Option<u64>,
    },
    /// The parser is in text after the last board, which may still turn out to start another file.
    Trailing,
    /// The parser is in text after the last board that can't start another file, and must hold no board.
    Ignoring,
}

struct TextParser {
    notation: Notation,
    alphabet: Option<Alphabet>,
    vocabulary: Option<Vocabulary>,
    separated: SeparatedRows,
    short_cells: ShortCellReader,
    style: Option<Style>,
    state: State,
    line: u64,
    first_title: Option<u64>,
    /// The last title's width as a row, and whether it has the mine symbol.
    last_title: (Option<u64>, bool),
    has_warned_of_title: bool,
    trailer: Trailer,
    labels: Option<Labels>,
    /// The cases that have ended, and the number that the first line promised.
    cases: u64,
    promised: Option<u64>,
    /// Whether there has been a `0 0`, and whether that was the end of the promised cases.
    terminated: bool,
    promise_ended: bool,
    /// Whether digits have been cells, so that a row can't be told from a header.
    has_digits: bool,
    /// Whether the first row has separators, as a header of several numbers does.
    has_separated_rows: bool,
    /// Whether each header has the number of mines too.
    has_totals: bool,
    /// The open board: its height if a header gave it, its rows in this piece, and the others.
    height: Option<usize>,
    board: Bitmap,
    stitcher: Stitcher,
    row: RowBuilder,
}

impl TextParser {
    fn new(notation: Notation, style: Option<Style>, state: State) -> TextParser {
        TextParser {
            alphabet: notation.alphabet(),
            has_digits: notation.has_digits(),
            notation,
            vocabulary: None,
            separated: SeparatedRows::default(),
            short_cells: ShortCellReader::default(),
            has_warned_of_title: false,
            trailer: Trailer::default(),
            labels: None,
            has_separated_rows: false,
            style,
            state,
            line: 0,
            first_title: None,
            last_title: (None, false),
            cases: 0,
            promised: None,
            terminated: false,
            promise_ended: false,
            has_totals: false,
            height: None,
            board: Bitmap::default(),
            stitcher: Stitcher::default(),
            row: RowBuilder::default(),
        }
    }

    fn for_grids(head: &[u8], notation: Notation, as_is: bool) -> Result<TextParser> {
        let labels = Labels::find(head, &notation, as_is)?;
        let notation = match (labels, &notation) {
            (Some(labels), Notation::Marks | Notation::Bits) => {
                Notation::of(labels.first_cells(head, &notation), None, State::Between)
            }
            _ => notation,
        };
        Ok(TextParser { labels, ..TextParser::new(notation, Some(Style::Grids), State::Between) })
    }

    fn for_headers(
        head: &[u8],
        notation: Notation,
        style: Option<Style>,
        has_totals: bool,
    ) -> Result<TextParser> {
        first_lines::check_size_on_two_lines(head, &notation)?;
        let mut lines = significant_lines(head).skip_while(|content| line::is_title(content));
        let has_count = matches!(lines.next().and_then(Sizes::parse), Some(Sizes::One(_)));
        let has_separated_rows = lines.nth(has_count.into()).is_some_and(line::has_separator);
        Ok(TextParser {
            has_totals,
            has_separated_rows,
            ..TextParser::new(notation, style, State::Start)
        })
    }

    fn for_named_cells(
        head: &[u8],
        notation: Notation,
        said: Option<Style>,
        as_is: bool,
    ) -> Result<TextParser> {
        let has_labels = said.is_none() && Labels::find(head, &notation, as_is)?.is_some();
        let said = if has_labels { Some(Style::Grids) } else { said };
        let headers = position::headers(head, &notation, said)?;
        if headers.style == Style::Grids {
            return TextParser::for_grids(head, notation, as_is);
        }
        let parser =
            TextParser::for_headers(head, notation, Some(headers.style), headers.have_totals)?;
        Ok(match headers.is_lone_square {
            true => TextParser { state: State::Between, promised: Some(1), ..parser },
            false => parser,
        })
    }

    fn with_vocabulary(self, head: &[u8]) -> Box<TextParser> {
        let vocabulary = self.notation.vocabulary(&head[..head.len().min(4096)]);
        Box::new(TextParser { vocabulary, ..self })
    }

    fn fresh(&self, state: State) -> TextParser {
        TextParser {
            vocabulary: self.vocabulary,
            has_totals: self.has_totals,
            has_separated_rows: self.has_separated_rows,
            labels: self.labels,
            ..TextParser::new(self.notation.clone(), self.style, state)
        }
    }

    fn is_grids(&self) -> bool {
        self.style == Some(Style::Grids)
    }

    fn has_row_labels(&self) -> bool {
        self.labels.is_some_and(|labels| labels.first_row.is_some())
    }

    fn rows_read(&self) -> usize {
        self.stitcher.rows() + self.board.shape().rows
    }

    fn cases_left(&self) -> u64 {
        self.promised.map_or(u64::MAX, |promised| promised.saturating_sub(self.cases))
    }

    /// Reads whole lines: by a fast path while one applies, and otherwise one at a time.
    fn read(&mut self, text: &[u8], out: &mut Collector<'_>) -> Result<()> {
        let (mut at, mut finder) = (0, StencilFinder::default());
        while at < text.len() && (self.state != State::Ignoring || !out.rules.as_is) {
            let (before, start, mut separated) = (self.state, at, None);
            if before == State::Between {
                at += self.stencil_boards(&text[at..], &mut finder, out);
                at += self.headed_boards(&text[at..], &mut finder, out);
                finder.last_end = if at > start { Some((at, self.line)) } else { finder.last_end };
            } else if before == State::Rows {
                let is_first = self.rows_read() == 0;
                at += self.plain_rows(&text[at..], out);
                finder.rows = is_first.then_some(start..at);
                if at == start {
                    at += self.separated_rows(&text[at..], out);
                    (finder.rows, separated) = (None, is_first.then_some(start..at));
                }
            }
            let is_complete = |text: &TextParser| {
                text.state == State::Rows && text.height == Some(text.rows_read())
            };
            let mut ended = is_complete(self);
            if let (false, Some(line)) = (ended, lines(&text[at..]).next()) {
                let rows = self.rows_read();
                let is_blank = self.notation.content(line).is_empty();
                ended = is_blank && self.is_grids() && self.state == State::Rows;
                self.line += 1;
                match self.take_line(line, out)? {
                    Step::Next => at += line.len(),
                    Step::Again => self.line -= 1,
                }
                if self.rows_read() != rows || is_blank && !ended {
                    (finder.rows, separated) = (None, None);
                }
                ended |= is_complete(self);
            }
            if ended && self.has_totals {
                // The fast paths for runs of like boards don't count mines, so they can't check a header's
                // total.
                self.end_board(out)?;
            } else if ended {
                let (shape, last_end) = (self.board.shape(), finder.last_end);
                let plain = finder
                    .rows
                    .clone()
                    .filter(|rows| out.rules.reads_positions && !rows.is_empty());
                finder.observe(text, at, self.line, shape, self.alphabet);
                self.end_board(out)?;
                if let (Some(rows), Some((start, line))) = (separated, last_end) {
                    let around = [&text[start..rows.start], &text[rows.end..at]];
                    at += self.styled_boards(&text[at..], around, shape, self.line - line, out);
                    finder.last_end = Some((at, self.line));
                } else if let (Some(rows), Some((start, line))) = (plain, last_end) {
                    let last =
                        [start..rows.start, rows.clone(), rows.end..at].map(|part| &text[part]);
                    at += self.like_positions(&text[at..], last, shape, self.line - line, out);
                    finder.last_end = Some((at, self.line));
                }
            } else if !matches!(self.state, State::Between | State::Rows) {
                finder.last_end = None;
            }
        }
        Ok(())
    }
}

impl Notation {
    fn of_named_cells(options: &Options) -> Option<Notation> {
        let layouts = || options.mine.clone().filter(Mine::names_all_cells).map(Notation::Symbols);
        options.legend.clone().map(Notation::Position).or_else(layouts)
    }

    fn of(head: &[u8], mine: Option<&Mine>, state: State) -> Notation {
        let begins_with_bits =
            || state == State::Between && significant_lines(head).next().is_some_and(bits::is_row);
        match mine {
            Some(mine) => Notation::Symbols(mine.clone()),
            None if bits::are_the_cells(head) || begins_with_bits() => Notation::Bits,
            None => Notation::Marks,
        }
    }
}

impl Parser for TextParser {
    fn cut(&self) -> Cut {
        Cut::Lines
    }

    fn parse(&mut self, piece: &[u8], last: bool, out: &mut Collector<'_>) -> Result<()> {
        self.read(piece, out)?;
        if last {
            self.finish(out).or_else(|error| out.skip(error))
        } else if self.state == State::Rows {
            self.stitcher
                .suspend(&mut self.board, out, self.height)
                .map_err(|error| out.blame(error))
        } else {
            Ok(())
        }
    }

    fn guesser(&self) -> Option<Box<dyn Guesser>> {
        Some(Box::new(self.fresh(State::Between)))
    }

    fn splitter(&mut self) -> Option<&mut dyn Split> {
        Some(self)
    }
}

impl Speculate for TextParser {
    type Guess = guess::Guessed;

    fn guess(&self, piece: &[u8], _: usize, out: &mut Collector<'_>) -> Option<guess::Guessed> {
        guess::Guessed::new(self, piece, out)
    }

    fn adopt(&mut self, guess: &mut guess::Guessed, out: &mut Collector<'_>) -> Result<bool> {
        guess.adopt(self, out)
    }
}

impl Split for TextParser {
    fn resume(&mut self, head: &[u8], boards: u64) -> Option<usize> {
        let mut chunk = Chunk::default();
        let mut lines = lines(head);
        let mut len = 0;
        let out = &mut Collector::new(&mut chunk, &"".into(), Rules::default());
        while self.state != State::Rows && !self.is_grids() {
            let line = lines.next()?;
            self.read(line, out).ok()?;
            len += line.len();
        }
        let fresh = self.fresh(State::Between);
        *self = TextParser { cases: boards, promised: self.promised, ..fresh };
        Some(len)
    }

    fn next_start(&self, bytes: &[u8], range: Range<usize>) -> Option<usize> {
        line_starts(bytes, range).find(|&at| {
            let content = line::trim(lines(&bytes[at..]).next().unwrap_or_default()).0;
            let follows_blank = || {
                bytes[..at - 1]
                    .iter()
                    .rfind(|&&byte| !line::is_padding(byte))
                    .is_none_or(|&byte| byte == b'\n')
            };
            if self.is_grids() { follows_blank() } else { guess::is_likely_header(self, content) }
        })
    }

    fn is_between_boards(&self) -> bool {
        matches!(self.state, State::Between | State::Terminated) && !self.promise_ended
    }
}
