//! The public face of the pipeline: settings, and a method for each job.

mod games;
mod positions;
mod setters;

use std::{collections::BTreeMap, fmt, ops::ControlFlow, sync::Arc};

use crate::{
    Board, BoardFormat, Cells, Column, CountGrids, CountsFormat, Error, Group, Histogram, Input,
    InputFormat, MineCells, Move, Output, Quantity, Result, Summary, Table, TableFormat,
    bitmap::Bitmap,
    board::moves,
    input::settings::field_map::FieldMap,
    pipeline::{driver::Flow, jobs, plan::Setup},
    settings::Settings,
};

/// Processes many boards in parallel.
///
/// Results come in the order of the input, and never depend on the number of threads. A run stops
/// at the first error in the input, and the results before it have been delivered.
///
/// ```
/// use minebatch::{Column, Input, Solver, TableFormat};
///
/// let text = b"2\n3\n..*\n..*\n**.\n5\n..*..\n..*..\n.*..*\n.*...\n.*...\n";
/// let mut answers = Vec::new();
/// Solver::new().solve(Input::bytes(text), &[Column::Clicks], TableFormat::Judge, &mut answers)?;
/// assert_eq!(answers, b"#1 2\n#2 8\n");
/// # Ok::<(), minebatch::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Solver<'a>(Setup<'a>);

impl<'a> Solver<'a> {
    /// A solver that uses all cores, detects formats and ignores warnings.
    pub fn new() -> Solver<'a> {
        Solver(Setup {
            settings: Settings::default(),
            handler: Arc::new(|_| ControlFlow::Continue(())),
        })
    }

    #[cfg(test)]
    pub(crate) fn settings(&self) -> &Settings {
        &self.0.settings
    }

    /// Writes a row of `columns` for each board. Each is a [`Column`], or a [`Quantity`] such as a ratio.
    ///
    /// ```
    /// use minebatch::{Input, Quantity, Solver, TableFormat};
    ///
    /// let (ratio, mut csv) = ("clicks/mines".parse::<Quantity>()?, Vec::new());
    /// Solver::new().solve(Input::bytes(b"*.*\n.*.\n..."), &[ratio], TableFormat::Csv, &mut csv)?;
    /// assert_eq!(csv, b"clicks/mines\n2.000000\n");
    /// # Ok::<(), minebatch::Error>(())
    /// ```
    pub fn solve<'o>(
        &self,
        input: Input<'_>,
        columns: &[impl Into<Quantity> + Copy],
        format: TableFormat,
        output: impl Into<Output<'o>>,
    ) -> Result<Summary> {
        jobs::solve(&self.0, input, &quantities(columns), format, output.into())
    }

    /// The CRC-32 of the text that [`solve`](Solver::solve) would write, taken on all threads.
    pub fn checksum(
        &self,
        input: Input<'_>,
        columns: &[impl Into<Quantity> + Copy],
        format: TableFormat,
    ) -> Result<(u32, Summary)> {
        jobs::checksum(&self.0, input, &quantities(columns), format)
    }

    /// Calls `each` with `columns` for one stretch of boards after another.
    ///
    /// ```
    /// use minebatch::{Column, Generator, Input, Solver};
    ///
    /// let input = Input::random(&Generator::new("beginner".parse()?, 1), 0, 1000);
    /// let mut clicks = Vec::<u64>::new();
    /// Solver::new().measure(input, &[Column::Clicks], |table| {
    ///     clicks.extend(table.numbers(Column::Clicks).expect("it was asked for"));
    /// })?;
    /// assert_eq!(clicks.len(), 1000);
    /// # Ok::<(), minebatch::Error>(())
    /// ```
    pub fn measure(
        &self,
        input: Input<'_>,
        columns: &[Column],
        mut each: impl FnMut(&Table) + Send,
    ) -> Result<Summary> {
        jobs::measure(&self.0, input, columns, &mut each)
    }

    /// The names of the fields that a run on `input` carries, with any `*` of [`carry`](Solver::carry) worked out.
    ///
    /// ```
    /// use minebatch::{Input, Solver};
    ///
    /// let mut input = Input::bytes(br#"{"id": 7, "board": [[0, 1]], "split": "test"}"#);
    /// assert_eq!(Solver::new().carry(["*", "!board"]).carried_fields(&mut input)?, ["id", "split"]);
    /// # Ok::<(), minebatch::Error>(())
    /// ```
    pub fn carried_fields(&self, input: &mut Input<'_>) -> Result<Vec<String>> {
        Ok(input.carried(&self.0.settings, false)?.names)
    }

    /// The paths that the settings name in a record, but for the carried ones.
    #[doc(hidden)]
    pub fn paths(&self) -> Result<Vec<String>> {
        Ok(FieldMap::new(&self.0.settings)?
            .paths()
            .into_iter()
            .flatten()
            .map(str::to_owned)
            .collect())
    }

    /// The distribution of each of `columns`.
    pub fn stats(
        &self,
        input: Input<'_>,
        columns: &[impl Into<Quantity> + Copy],
    ) -> Result<(Vec<Histogram>, Summary)> {
        jobs::stats(&self.0, input, &quantities(columns))
    }

    /// The distribution of each of `columns`, for each value of the column `by`.
    pub fn stats_by(
        &self,
        input: Input<'_>,
        columns: &[impl Into<Quantity> + Copy],
        by: impl Into<Quantity>,
    ) -> Result<(BTreeMap<Group, Vec<Histogram>>, Summary)> {
        jobs::stats_by(&self.0, input, &quantities(columns), jobs::Key::Quantity(by.into(), None))
    }

    /// As [`stats_by`](Solver::stats_by), for each value of the records' field at `path`.
    pub fn stats_by_field(
        &self,
        input: Input<'_>,
        columns: &[impl Into<Quantity> + Copy],
        path: &str,
    ) -> Result<(BTreeMap<Group, Vec<Histogram>>, Summary)> {
        jobs::stats_by(&self.0, input, &quantities(columns), jobs::Key::Field(path))
    }

    /// As [`stats_by`](Solver::stats_by), for a `name` that a user typed. It is a column's, or else a
    /// field's; `.PATH` is always a field. It fails if `source` or `index` could be either.
    pub fn stats_by_name(
        &self,
        input: Input<'_>,
        columns: &[impl Into<Quantity> + Copy],
        name: &str,
    ) -> Result<(BTreeMap<Group, Vec<Histogram>>, Summary)> {
        let Ok(by) = Quantity::named(name) else {
            return self.stats_by_field(input, columns, name.strip_prefix('.').unwrap_or(name));
        };
        // Other fields with a column's name, such as `mines`, mostly mean the same as the column.
        let is_doubtful = by == Column::Source.into() || by == Column::Index.into();
        let shadowed = (is_doubtful && !self.0.settings.as_is).then(|| name.trim());
        jobs::stats_by(&self.0, input, &quantities(columns), jobs::Key::Quantity(by, shadowed))
    }

    /// Writes each board's grid of neighbour counts.
    ///
    /// ```
    /// use minebatch::{CountsFormat, Input, MineCells, Solver};
    ///
    /// let input = Input::reader("[[true,false,false],[false,true,false],[false,false,false]]".as_bytes());
    /// let mut counts = Vec::new();
    /// Solver::new().counts(input, CountsFormat::Json, &MineCells::Default, &mut counts)?;
    /// assert_eq!(counts, b"[[1,2,1],[2,1,1],[1,1,1]]\n");
    /// # Ok::<(), minebatch::Error>(())
    /// ```
    pub fn counts<'o>(
        &self,
        input: Input<'_>,
        format: CountsFormat,
        mine_cells: &MineCells,
        output: impl Into<Output<'o>>,
    ) -> Result<Summary> {
        jobs::counts(&self.0, input, format, mine_cells, output.into())
    }

    /// Calls `each` with the grids of one stretch of boards after another. `cells` says what a cell holds.
    ///
    /// ```
    /// use minebatch::{Cells, Input, Solver};
    ///
    /// let mut cells = Vec::<u8>::new();
    /// let input = Input::bytes(b"*..\n\n.*.\n");
    /// Solver::new().count_grids(input, Cells::Counts, |grids| cells.extend(grids.cells()))?;
    /// assert_eq!(cells, [0, 1, 0, 1, 0, 1]);
    /// # Ok::<(), minebatch::Error>(())
    /// ```
    pub fn count_grids(
        &self,
        input: Input<'_>,
        cells: Cells,
        mut each: impl FnMut(&CountGrids) + Send,
    ) -> Result<Summary> {
        jobs::count_grids(&self.0, input, cells, &mut each)
    }

    /// Writes the boards themselves.
    pub fn convert<'o>(
        &self,
        input: Input<'_>,
        format: BoardFormat,
        output: impl Into<Output<'o>>,
    ) -> Result<Summary> {
        jobs::convert(&self.0, input, format, output.into())
    }

    /// Writes the selected records of JSON, CSV or Parquet whole, in their own format.
    ///
    /// It fails if the inputs differ in their format or their columns, or are not of `format`.
    ///
    /// ```
    /// use minebatch::{Input, Solver};
    ///
    /// let lines = b"{\"id\": 1, \"board\": [[0, 0]]}\n{\"id\": 2, \"board\": [[0, 1]]}\n";
    /// let mut kept = Vec::new();
    /// Solver::new().filter("mines>0".parse()?).records(Input::bytes(lines), None, &mut kept)?;
    /// assert_eq!(kept, b"{\"id\": 2, \"board\": [[0, 1]]}\n");
    /// # Ok::<(), minebatch::Error>(())
    /// ```
    pub fn records<'o>(
        &self,
        input: Input<'_>,
        format: Option<InputFormat>,
        output: impl Into<Output<'o>>,
    ) -> Result<Summary> {
        jobs::records(&self.0, input, format, output.into())
    }

    /// Calls `each` with the case number and the board of one selected board after another.
    ///
    /// Only one thread calls it at a time. [`map`](Solver::map) runs a closure on all of them.
    ///
    /// ```
    /// use minebatch::{Board, Input, Solver};
    ///
    /// let (boards, mut kept) = (["..".parse::<Board>()?, ".*".parse()?], Vec::new());
    /// let solver = Solver::new().filter("mines>0".parse()?);
    /// solver.boards(Input::boards(&boards), |case, board| kept.push((case, board)))?;
    /// assert_eq!(kept, [(2, boards[1].clone())]);
    /// # Ok::<(), minebatch::Error>(())
    /// ```
    pub fn boards(
        &self,
        input: Input<'_>,
        mut each: impl FnMut(u64, Board) + Send,
    ) -> Result<Summary> {
        let copy = |case, mines: &mut Bitmap| (case, Board::from_bitmap(mines.grid().into()));
        let mut sink = |(case, board)| {
            each(case, board);
            Flow::More
        };
        jobs::map(&self.0, input, &copy, &mut sink)
    }

    /// Calls `map` with the case number and the board of each selected board, on all threads. Then it
    /// gives the results to `sink`, one at a time and in order.
    ///
    /// The run ends when `sink` fails or returns `Break`. By then `map` may have had later boards,
    /// as it may under a [`limit`](Solver::limit).
    ///
    /// ```
    /// use std::ops::ControlFlow;
    ///
    /// use minebatch::{Error, Input, Solver};
    ///
    /// let mut corners = Vec::new();
    /// Solver::new().map(
    ///     Input::bytes(b"*.\n..\n\n.*\n..\n"),
    ///     |case, board| (case, board.is_mine(0, 0)),
    ///     |corner| {
    ///         corners.push(corner);
    ///         Ok::<_, Error>(ControlFlow::Continue(()))
    ///     },
    /// )?;
    /// assert_eq!(corners, [(1, true), (2, false)]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn map<T: Send, E: From<Error> + Send>(
        &self,
        input: Input<'_>,
        map: impl Fn(u64, &Board) -> T + Sync,
        mut sink: impl FnMut(T) -> Result<ControlFlow<()>, E> + Send,
    ) -> Result<Summary, E> {
        let lend = |case, mines: &mut Bitmap| Board::lend(mines, |board| map(case, board));
        let mut failure = None;
        let mut sink = |result| {
            let flow = sink(result).map_err(|error| failure = Some(error));
            Flow::last_if(flow != Ok(ControlFlow::Continue(())))
        };
        let summary = jobs::map(&self.0, input, &lend, &mut sink);
        failure.map_or_else(|| Ok(summary?), Err)
    }

    /// The board with this case number. The input is read no further than that.
    pub fn board(&self, input: Input<'_>, case: u64) -> Result<(Board, Summary)> {
        let (mines, summary) = jobs::find(&self.0, input, case)?;
        Ok((Board::from_bitmap(mines), summary))
    }

    /// Like [`Board::moves`], with this solver's effort.
    pub fn moves(&self, board: &Board, column: Column) -> Result<Vec<Move>> {
        moves::moves(board, column, self.0.parameters()?)
    }
}

fn quantities(columns: &[impl Into<Quantity> + Copy]) -> Vec<Quantity> {
    columns.iter().map(|&column| column.into()).collect()
}

impl Default for Solver<'_> {
    fn default() -> Self {
        Solver::new()
    }
}

impl fmt::Debug for Solver<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Solver").field(&self.0.settings).finish()
    }
}
