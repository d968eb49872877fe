//! Which line may come where: the state machine's steps, a line at a time, and its messages.

use super::{
    State, Style, TextParser,
    line::{self, Notation, Sizes},
};
use crate::{
    Error, Reason, Result,
    bitmap::Shape,
    error::{plural, quote},
    input::Collector,
};

/// Whether a line was used up, or is to be read again in the new state.
#[derive(PartialEq, Eq)]
pub(super) enum Step {
    Next,
    Again,
}

pub(super) fn more_than(promised: u64) -> Error {
    Error::input(format_args!(
        "there is more after {}; is the number on the first line wrong, or were files joined?",
        plural(promised, "case")
    ))
}

impl TextParser {
    pub(super) fn take_line(&mut self, line: &[u8], out: &mut Collector<'_>) -> Result<Step> {
        let content = self.notation.content(line);
        match self.state {
            State::Recovering { .. } if self.is_grids() && content.is_empty() => {
                self.state = State::Between
            }
            _ if content.is_empty() => {}
            State::Start => return self.take_first(content, out),
            State::Counted { number, line } => {
                return self.take_second(content, number, line, out);
            }
            State::Between if self.is_grids() => return self.begin_grid(content, out),
            State::Between if self.cases_left() > 0 => self.take_header(content, out)?,
            State::Between | State::Terminated => return self.take_extra(content, out),
            State::Rows => {
                if let Err(error) = self.take_row(line) {
                    self.skip_board(error, out)?;
                    // A row with too few cells may be any header.
                    self.check_not_a_row(content, None)?;
                    return Ok(Step::Again);
                }
            }
            State::Recovering { cols } if !self.is_grids() && self.shape_in(content).is_some() => {
                self.check_not_a_row(content, cols)?;
                self.state = State::Between;
                return Ok(Step::Again);
            }
            State::Trailing => return self.take_trailing(content, out),
            State::Ignoring => self.take_ignored(content, out)?,
            State::Recovering { .. } => {}
        }
        Ok(Step::Next)
    }

    fn begin_grid(&mut self, content: &[u8], out: &mut Collector<'_>) -> Result<Step> {
        let cols = self.labels.and_then(|labels| labels.columns(content, &self.notation));
        if cols.is_none() && self.has_row_labels() {
            let message = format_args!(
                "expected the labels of columns, as above the first board, found {}",
                quote(content)
            );
            return self.skip_board(Error::input(message), out).map(|()| Step::Next);
        }
        self.begin_board(None, cols.unwrap_or(0));
        Ok(if cols.is_some() { Step::Next } else { Step::Again })
    }

    /// Fails at a line that reads as a header, but could as well be a row of the bad board above.
    fn check_not_a_row(&self, content: &[u8], cols: Option<u64>) -> Result<()> {
        let is_separated = line::has_separator(content);
        // Digits with nothing between them are a header of one number at any width.
        let fits = |width| !is_separated || cols.is_none_or(|cols| cols == width);
        if self.has_digits
            && !self.is_grids()
            && is_separated == self.has_separated_rows
            && self.shape_in(content).is_some()
            && line::width(content, &self.notation).is_some_and(fits)
        {
            let message = "this line could be a row or a header, so the next board can't be found";
            return Err(Error::input(message).on_line(self.line));
        }
        Ok(())
    }

    pub(super) fn warn_of_title(
        &mut self,
        line: u64,
        header: &str,
        out: &mut Collector<'_>,
    ) -> Result<()> {
        if std::mem::replace(&mut self.has_warned_of_title, true) {
            return Ok(());
        }
        let warning = Error::input(format_args!("ignoring the title above {header}"));
        out.warn(warning.because(Reason::IgnoredText).on_line(line))
    }

    fn take_first(&mut self, content: &[u8], out: &mut Collector<'_>) -> Result<Step> {
        if line::is_title(content) {
            self.first_title.get_or_insert(self.line);
            return self.check_title(content, out).map(|()| Step::Next);
        }
        if let Some(line) = self.first_title.take() {
            self.warn_of_title(line, "the first header", out)?;
        }
        if let Some(Sizes::One(number)) = Sizes::parse(content) {
            self.state = State::Counted { number, line: self.line };
            return Ok(Step::Next);
        }
        self.state = State::Between;
        Ok(Step::Again)
    }

    /// Where letters are cells, the rows under a mistyped first header would pass for titles.
    fn check_title(&mut self, content: &[u8], out: &Collector<'_>) -> Result<()> {
        let is_like_row =
            !line::has_separator(content) || line::fields(content).all(|cell| cell.len() == 1);
        let width = line::width(content, &self.notation).filter(|_| is_like_row);
        let has_mine = self.notation.mine().is_some_and(|mine| mine.occurs_in(content));
        let (last_width, had_mine) = std::mem::replace(&mut self.last_title, (width, has_mine));
        if width.is_some() && width == last_width && (has_mine || had_mine) && !out.rules.as_is {
            let message = "these lines look like rows, but no header is above them; \
                add or mend it, or pass over them with «as-is»";
            return Err(Error::input(message).because(Reason::IgnoredBoard).on_line(self.line - 1));
        }
        Ok(())
    }

    fn take_second(
        &mut self,
        content: &[u8],
        number: u64,
        line: u64,
        out: &mut Collector<'_>,
    ) -> Result<Step> {
        let is_row = match self.notation {
            Notation::Marks => {
                !matches!(content[0], b'0'..=b'9' | b'-') && Sizes::parse(content).is_none()
            }
            _ => Sizes::parse(content).is_none() || line::is_zero_padded(content),
        };
        (self.state, self.promised) = (State::Between, Some(number));
        if is_row && number > 0 && self.style != Some(Style::Rect) {
            let shape =
                Shape::new(number, number).map_err(|error| out.blame(error.on_line(line)))?;
            (self.style, self.promised) = (Some(Style::Square), Some(1));
            self.begin_board(Some(shape.rows), shape.cols);
        }
        Ok(Step::Again)
    }

    fn sizes(&self, content: &[u8]) -> Option<Sizes> {
        if !self.has_totals {
            return Sizes::parse(content);
        }
        let end = || Sizes::parse(content).filter(|&sizes| sizes == Sizes::Two(0, 0));
        line::three_numbers(content).map(|[rows, cols, _]| Sizes::Two(rows, cols)).or_else(end)
    }

    /// The rows and columns in a line that is a header of this input's style.
    pub(super) fn shape_in(&self, content: &[u8]) -> Option<(Style, u64, u64)> {
        let sizes = match self.sizes(content)? {
            Sizes::One(side) => (Style::Square, side, side),
            Sizes::Two(rows, cols) => (Style::Rect, rows, cols),
        };
        self.style.is_none_or(|style| style == sizes.0).then_some(sizes)
    }

    pub(super) fn take_header(&mut self, content: &[u8], out: &mut Collector<'_>) -> Result<()> {
        let Some((style, rows, cols)) = self.shape_in(content) else {
            if out.is_guess && self.cases == 0 {
                return Err(Error::input("the message depends on what came before"));
            }
            let expected = match self.style {
                Some(Style::Square) => "`N`",
                _ if self.has_totals => "`ROWS COLS MINES`",
                Some(Style::Rect) => "`ROWS COLS`",
                _ => "`N` or `ROWS COLS`",
            };
            let hint = if content.contains(&b'\r') {
                "; lines must end in LF or CRLF"
            } else if line::is_plain_row(content) && self.cases > 0 {
                "; has the board above too many rows?"
            } else {
                ""
            };
            let message = format_args!(
                "expected a header {expected} of positive numbers, found {}{hint}",
                quote(content)
            );
            return self.skip_board(Error::input(message), out);
        };
        self.style = Some(style);
        if (style, rows, cols) == (Style::Rect, 0, 0) {
            self.check_promise()?;
            self.promise_ended |= self.promised.take().is_some();
            (self.state, self.terminated) = (State::Terminated, true);
            return Ok(());
        }
        match Shape::new(rows, cols) {
            Ok(shape) => {
                self.begin_board(Some(shape.rows), shape.cols);
                if self.has_totals {
                    self.stitcher.total = line::three_numbers(content).map(|[.., mines]| mines);
                }
            }
            Err(error) => self.skip_board(error, out)?,
        }
        Ok(())
    }

    fn take_extra(&mut self, content: &[u8], out: &mut Collector<'_>) -> Result<Step> {
        let header = self.sizes(content);
        match (self.promised, header) {
            (None, Some(Sizes::Two(..))) | (_, Some(Sizes::Two(0, 0))) => {
                self.promise_ended |= self.promised.take().is_some();
                (self.state, self.style) = (State::Between, Some(Style::Rect));
                return Ok(Step::Again);
            }
            (Some(promised), _) if header.is_some() || self.is_like_last_row(content) => {
                return Err(more_than(promised).on_line(self.line));
            }
            _ => {}
        }
        self.begin_trailer(content, out).map(|()| Step::Again)
    }

    fn is_like_last_row(&mut self, content: &[u8]) -> bool {
        self.row.clear();
        let is_row = line::read_row(content, &self.notation, &mut self.row).is_ok();
        is_row && (line::is_plain_row(content) || self.row.len() == self.board.shape().cols)
    }

    pub(super) fn take_row(&mut self, line: &[u8]) -> Result<()> {
        let row_number = self.rows_read() + 1;
        let start = match self.labels {
            Some(labels) => labels.start_of_cells(line, row_number - 1, &self.notation)?,
            None => 0,
        };
        let (content, indent) = line::trim(&line[start..]);
        self.row.clear();
        let read = line::read_row(&line[start..], &self.notation, &mut self.row).and_then(|()| {
            // Cells stand for columns only where nothing separates them.
            let fitting = self.board.shape().cols.min(self.row.len()) / self.row.cell_bits();
            let column = if content.len() == self.row.cells() { fitting } else { content.len() };
            self.row
                .append_to(&mut self.board, row_number)
                .map_err(|error| error.at_column(indent + column + 1))
        });
        let may_be_row = self.has_digits && line::has_separator(content) == self.has_separated_rows;
        if let (Err(_), Some(height), false) = (&read, self.height, may_be_row)
            && self.shape_in(content).is_some()
        {
            return Err(Error::input(format_args!(
                "row {row_number} of {height} is missing: found {}",
                quote(content)
            )));
        }
        self.has_digits |= read.is_ok()
            && self.notation.mine().is_some()
            && content.iter().any(u8::is_ascii_digit);
        read.map_err(|error| error.shift_column(start))
    }

    pub(super) fn begin_board(&mut self, height: Option<usize>, cols: usize) {
        (self.state, self.height) = (State::Rows, height);
        self.board.reset(cols * self.notation.cell_bits());
    }

    pub(super) fn end_board(&mut self, out: &mut Collector<'_>) -> Result<()> {
        let checked = match self.rows_read() {
            0 => Err(Error::input("there is no row below the labels of the columns")),
            _ => self.stitcher.check_total(self.board.grid(), &out.rules),
        };
        if let Err(error) = checked {
            out.reject(error.on_line(self.line))?;
            self.forget_board(State::Between);
            return Ok(());
        }
        let cols = self.board.shape().cols;
        self.stitcher.finish(&mut self.board, out);
        self.board.reset(cols);
        self.state = State::Between;
        self.cases += 1;
        Ok(())
    }

    /// Gives up on a board, and unless the run keeps going on the input too.
    fn skip_board(&mut self, error: Error, out: &mut Collector<'_>) -> Result<()> {
        out.reject(error.on_line(self.line))?;
        let cols = (self.board.shape().cols / self.notation.cell_bits()) as u64;
        self.forget_board(State::Recovering { cols: (self.state == State::Rows).then_some(cols) });
        Ok(())
    }

    fn forget_board(&mut self, next: State) {
        self.stitcher.reset();
        self.board.reset(0);
        self.state = next;
        self.cases += 1;
    }

    fn check_promise(&self) -> Result<()> {
        match self.promised {
            Some(promised) if self.cases < promised => Err(Error::input(format_args!(
                "the input ends after {}, but its first line says {promised}",
                plural(self.cases, "case")
            ))
            .on_line(self.line)),
            _ => Ok(()),
        }
    }

    pub(super) fn finish(&mut self, out: &mut Collector<'_>) -> Result<()> {
        match (self.state, self.height, self.first_title) {
            (State::Rows, None, _) => self.end_board(out)?,
            (State::Rows, Some(height), _) => {
                let message = format_args!(
                    "the input ends after {} of {}",
                    self.rows_read(),
                    plural(height, "row")
                );
                return Err(out.blame(Error::input(message).on_line(self.line)));
            }
            (State::Trailing, ..) => self.ignore_trailer(out)?,
            (State::Counted { number, .. }, ..) => self.promised = Some(number),
            (State::Start, _, Some(line)) => {
                return Err(Error::input("there is text, but no header").on_line(line));
            }
            _ => {}
        }
        self.check_promise()
    }
}
