//! Text after the last case. It is mostly pasted answers, which are ignored. But titles, a header and
//! then a row are the start of another file that was joined to this one. A board anywhere else in the
//! ignored text is an error, since it would be lost.

use super::{
    State, Style, TextParser,
    grammar::{Step, more_than},
    line::{self, Notation, Sizes},
};
use crate::{Error, Reason, Result, error::quote, input::Collector, text::lines};

#[derive(Debug, Default)]
pub(super) struct Trailer {
    /// The number of the trailer's first line, and that line as a message quotes it.
    start: (u64, String),
    first_title: Option<u64>,
    /// The lines of numbers after the titles: a number of cases, a header, or both.
    numbers: Vec<Vec<u8>>,
    boards: BoardFinder,
}

/// Looks for a header with a row below it, in text that is given line by line.
#[derive(Debug, Default)]
struct BoardFinder {
    /// The last line, if it could be a header: its number, its columns, and whether it has only one number.
    header: Option<(u64, u64, bool)>,
}

impl BoardFinder {
    /// Returns the line of the header, if this line is its first row.
    fn take(&mut self, line: u64, content: &[u8], notation: &Notation) -> Option<u64> {
        let sizes = Sizes::parse(content);
        let header = match (sizes, line::three_numbers(content)) {
            (Some(Sizes::One(side)), _) => Some((line, side, true)),
            (Some(Sizes::Two(1.., cols)), _) | (_, Some([(1..), cols, _])) => {
                Some((line, cols, false))
            }
            _ => None,
        };
        let (line, cols, is_square) = std::mem::replace(&mut self.header, header)?;
        // Answers are often lines of one number each.
        let is_answer = is_square && sizes.is_some() && !line::is_zero_padded(content);
        let is_row = line::is_plain_row(content) || line::width(content, notation) == Some(cols);
        (is_row && !is_answer).then_some(line)
    }
}

/// The line on which the first board with a header begins.
pub(in crate::input) fn first_board_line(text: &[u8]) -> Option<u64> {
    let mut finder = BoardFinder::default();
    let contents = (1..).zip(lines(text).map(|line| line::trim(line).0));
    let mut contents = contents.filter(|(_, content)| !content.is_empty());
    contents.find_map(|(line, content)| finder.take(line, content, &Notation::Marks))
}

impl TextParser {
    pub(super) fn begin_trailer(&mut self, content: &[u8], out: &Collector<'_>) -> Result<()> {
        if out.is_guess {
            return Err(Error::input("what this text means depends on what came before"));
        }
        self.trailer = Trailer { start: (self.line, quote(content)), ..Trailer::default() };
        self.state = State::Trailing;
        Ok(())
    }

    pub(super) fn take_trailing(
        &mut self,
        content: &[u8],
        out: &mut Collector<'_>,
    ) -> Result<Step> {
        if self.trailer.numbers.last().is_some_and(|header| self.is_row_under(header, content)) {
            return self.join_file(out).map(|()| Step::Again);
        }
        self.take_ignored(content, out)?;
        let Trailer { first_title, numbers, .. } = &mut self.trailer;
        let may_be_header = match &numbers[..] {
            [] => true,
            [count] => matches!(Sizes::parse(count), Some(Sizes::One(_))),
            _ => false,
        };
        match Sizes::parse(content) {
            // This ends a file of no boards.
            Some(Sizes::Two(0, 0)) if may_be_header => numbers.clear(),
            sizes
                if may_be_header && (sizes.is_some() || line::three_numbers(content).is_some()) =>
            {
                numbers.push(content.to_vec())
            }
            _ if numbers.is_empty() && line::is_title(content) => {
                first_title.get_or_insert(self.line);
            }
            _ => self.ignore_trailer(out)?,
        }
        Ok(Step::Next)
    }

    pub(super) fn take_ignored(&mut self, content: &[u8], out: &Collector<'_>) -> Result<()> {
        match self.trailer.boards.take(self.line, content, &self.notation) {
            Some(line) if !out.rules.as_is => Err(Error::input(format_args!(
                "a board begins here, in the text after the last case; remove the lines from {} up to it, \
                 or pass over them all with «as-is»",
                self.trailer.start.0
            ))
            .because(Reason::IgnoredBoard)
            .on_line(line)),
            _ => Ok(()),
        }
    }

    fn is_row_under(&self, header: &[u8], content: &[u8]) -> bool {
        let width = line::width(content, &self.notation);
        let cols = match Sizes::parse(header) {
            // Answers are often lines of one number each.
            Some(Sizes::One(side)) => {
                let is_number = Sizes::parse(content).is_some() && !line::is_zero_padded(content);
                return width == Some(side) && !is_number;
            }
            Some(Sizes::Two(_, cols)) => Some(cols),
            None => line::three_numbers(header).map(|[_, cols, _]| cols),
        };
        // A row with a typo must get its error, rather than hide the whole file.
        width == cols
            || content.iter().any(|byte| b"*#.?".contains(byte)) && !super::is_wordy(content)
    }

    fn join_file(&mut self, out: &mut Collector<'_>) -> Result<()> {
        let Trailer { start: (line, _), first_title, numbers, .. } =
            std::mem::take(&mut self.trailer);
        if let Some(promised) = self.promised {
            return Err(more_than(promised).on_line(line));
        }
        first_title.map_or(Ok(()), |line| self.warn_of_title(line, "a header", out))?;
        if let [count, _] = &numbers[..] {
            self.promised = line::size(count).map(|count| self.cases.saturating_add(count));
        }
        (self.state, self.style) = (State::Between, Some(Style::Rect));
        // A reader of one part of the file could not tell which count of cases applies to it.
        self.promise_ended |= self.promised.is_some();
        numbers.last().map_or(Ok(()), |header| self.take_header(header, out))
    }

    pub(super) fn ignore_trailer(&mut self, out: &mut Collector<'_>) -> Result<()> {
        self.state = State::Ignoring;
        let (line, first) = &self.trailer.start;
        let message = format_args!("ignoring {first} and all that follows, after the last case");
        out.warn(Error::input(message).because(Reason::IgnoredText).on_line(*line))
    }
}
