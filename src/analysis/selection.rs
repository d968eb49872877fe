//! Fills a chunk's table and drops the boards that fail a condition, round by round.
//!
//! Cheap conditions come first, so a costly column is only measured on the boards that are left. No
//! method runs twice: when one runs, it gives every column of its own that will be wanted.

use std::{
    ops::Range,
    sync::{
        Mutex,
        atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed},
    },
};

use super::condition::{ColumnTest, Condition};
use crate::{
    Column, Error, Moment, Need, Reason,
    batch::{Batch, Run},
    chunk::Chunk,
    memory::allocated,
    metrics::{
        Columns, Table,
        measure::Measurer,
        method::{ANALYSIS, Kernel, Method, REVEAL, TOTAL},
        parameters::Parameters,
        request::{Finding, Request},
    },
    sync::lock,
};

/// The order in which columns are measured and conditions tested.
pub(crate) struct Rounds {
    list: Vec<Round>,
    /// The columns that the job has asked for.
    asked: Columns,
}

/// One step: it measures either one slow method or several quick ones, and then tests conditions.
struct Round {
    columns: Columns,
    methods: Vec<&'static Method>,
    conditions: Vec<ColumnTest>,
}

impl Rounds {
    /// Measures what the conditions test and what is `needed`, less what is `known`. A column that
    /// is only `asked` for comes along if its method runs anyway.
    pub(crate) fn new(
        conditions: &[Condition],
        needed: Columns,
        asked: Columns,
        known: Columns,
        reads_positions: bool,
    ) -> Rounds {
        let mut conditions = Vec::from_iter(conditions.iter().filter_map(Condition::of_column));
        let tested = |conditions: &[ColumnTest]| {
            conditions
                .iter()
                .flat_map(|condition| condition.quantity.columns())
                .collect::<Columns>()
        };
        let (all_tested, due) = (tested(&conditions), (tested(&conditions) | needed) - known);
        let is_analysed = due.iter().any(|column| *column.method() == ANALYSIS);
        let method = |column: Column| match column {
            Column::Mines if !reads_positions => column.method(),
            Column::Mines | Column::Solutions if is_analysed && !all_tested.has(column) => {
                &ANALYSIS
            }
            Column::Mines => &TOTAL,
            _ => column.method(),
        };
        let cost = |condition: &ColumnTest| {
            condition.quantity.columns().map(|column| method(column).cost).max()
        };
        conditions.sort_by_key(cost);

        let mut rounds = Rounds { list: Vec::new(), asked };
        // A ranking only keeps numbers from its first pass.
        let mut missing =
            (due | asked.iter().filter(|column| column.is_numeric()).collect()) - known;
        for tier in conditions.chunk_by(|a, b| cost(a) == cost(b)) {
            rounds.add_rounds(tested(tier), tier, &mut missing, &method);
        }
        rounds.add_rounds(needed, &[], &mut missing, &method);
        rounds
    }

    /// Slow methods come first, because they may drop a board, and `source` can't be filtered afterwards.
    fn add_rounds(
        &mut self,
        columns: Columns,
        conditions: &[ColumnTest],
        missing: &mut Columns,
        method: &dyn Fn(Column) -> &'static Method,
    ) {
        let (slow, quick): (Vec<_>, Vec<_>) =
            (columns & *missing).methods(method).into_iter().partition(|method| method.is_slow());
        for methods in slow.into_iter().map(|method| vec![method]).chain([quick]) {
            let columns =
                missing.iter().filter(|&column| methods.contains(&method(column))).collect();
            *missing = *missing - columns;
            self.list.push(Round { columns, methods, conditions: Vec::new() });
        }
        if let Some(last) = self.list.last_mut() {
            last.conditions = conditions.to_vec();
        }
    }

    /// Adds a round that finds each board's open cells, as late as possible.
    pub(crate) fn add_reveal(&mut self) {
        let round =
            Round { columns: Columns::NONE, methods: vec![&REVEAL], conditions: Vec::new() };
        self.list.insert(self.position_round().unwrap_or(self.list.len() - 1), round);
    }

    /// The first round that needs a position.
    pub(crate) fn position_round(&self) -> Option<usize> {
        self.list
            .iter()
            .position(|round| round.methods.iter().any(|method| method.needs(Need::Position)))
    }

    /// The first round that needs a first click.
    pub(crate) fn start_round(&self) -> Option<usize> {
        self.list
            .iter()
            .position(|round| round.methods.iter().any(|method| method.needs(Need::Start)))
    }

    /// Whether a later round may still drop a board without ending the run.
    fn may_drop_after(&self, round: usize, parameters: &Parameters) -> bool {
        let is_share = matches!(parameters.reveal, Some(Moment::Share(..)));
        let may_drop = |round: &Round| {
            !round.conditions.is_empty()
                || is_share && round.methods == [&REVEAL]
                || parameters.keep_going && round.methods.iter().any(|method| !method.takes_bands)
        };
        self.list[round + 1..].iter().any(may_drop)
    }

    pub(crate) fn columns(&self) -> Columns {
        self.list.iter().fold(Columns::NONE, |all, round| all | round.columns)
    }

    fn methods(&self) -> impl Iterator<Item = &Method> {
        self.list.iter().flat_map(|round| &round.methods).copied()
    }

    pub(crate) fn needs_whole_boards(&self) -> bool {
        self.methods().any(|method| !method.takes_bands)
    }

    pub(crate) fn slowness(&self) -> usize {
        let slowness = |method: &Method| {
            if let Kernel::Slow { slowness, .. } = method.kernel { slowness } else { 1 }
        };
        self.methods().map(slowness).fold(1, usize::max)
    }

    /// Empties a table of one row, which has every column, unless it meets every condition.
    pub(super) fn select_row(&self, table: &mut Table) {
        let mut passes = [true];
        self.list
            .iter()
            .flat_map(|round| &round.conditions)
            .for_each(|condition| condition.test(table, &mut passes));
        table.truncate(passes[0].into());
        table.show(self.asked);
    }
}

/// How far a chunk has got with the rounds.
#[derive(Default)]
pub(crate) struct Selection {
    round: usize,
    passes: Vec<bool>,
    /// The boards of a slow round, while they are being measured, and their values, row by row.
    boards: Vec<Run>,
    values: Vec<AtomicU64>,
    /// The rows that are being measured now. Under a limit, later ones may never be needed.
    wave: Range<usize>,
    findings: Mutex<Vec<(usize, Finding)>>,
    /// Rows from this index on need no measuring, because the run ends before them.
    end: AtomicUsize,
}

impl Selection {
    pub(crate) fn is_paused(&self) -> bool {
        !self.boards.is_empty()
    }

    /// Goes through the rounds that are left, and returns 0. Or pauses at a slow round, and returns the
    /// number of boards that [`Selection::measure`] must be called for. The run ends within `room`
    /// more selected boards.
    pub(crate) fn advance(
        &mut self,
        rounds: &Rounds,
        parameters: &Parameters,
        chunk: &mut Chunk,
        measurer: &mut Measurer,
        room: u64,
    ) -> usize {
        let room = usize::try_from(room).unwrap_or(usize::MAX).max(1);
        while let Some(round) = rounds.list.get(self.round) {
            if self.is_paused() {
                self.copy_values(round, &mut chunk.table);
                if let boards @ 1.. = self.next_wave(round, &chunk.table, room) {
                    return boards;
                }
                self.collect(rounds, parameters, chunk);
            } else {
                for method in round.methods.iter().filter(|method| !method.takes_bands) {
                    chunk.reject_shapes(method.check, parameters.keep_going);
                }
                if round.methods.iter().any(|method| method.is_slow()) && !chunk.table.is_empty() {
                    let is_decisive = !rounds.may_drop_after(self.round, parameters);
                    return self.pause(
                        round,
                        &chunk.batch,
                        if is_decisive { room } else { usize::MAX },
                    );
                }
                measurer.fill(parameters.backend, &chunk.batch, round.columns, &mut chunk.table);
            }
            if !round.conditions.is_empty() {
                self.test(round, &chunk.table);
                chunk.retain(&self.passes);
            }
            self.round += 1;
        }
        chunk.table.show(rounds.asked);
        self.round = 0;
        0
    }

    pub(crate) fn run_alone(rounds: &Rounds, parameters: &Parameters, chunk: &mut Chunk) {
        let mut selection = Selection::default();
        let mut measurer = Measurer::default();
        let stop = AtomicBool::new(false);
        while let boards @ 1.. =
            selection.advance(rounds, parameters, chunk, &mut measurer, u64::MAX)
        {
            (0..boards).for_each(|row| {
                selection.measure(rounds, parameters, &chunk.batch, row, &mut measurer, &stop)
            });
        }
    }

    fn pause(&mut self, round: &Round, batch: &Batch, most: usize) -> usize {
        self.boards.extend(batch.boards());
        self.values
            .resize_with(self.boards.len() * round.columns.iter().count(), AtomicU64::default);
        self.end = usize::MAX.into();
        self.wave = 0..self.boards.len().min(most);
        self.wave.len()
    }

    /// Returns how many more boards to measure, if the matches so far don't yet fill the limit's `room`.
    fn next_wave(&mut self, round: &Round, table: &Table, room: usize) -> usize {
        let done = self.wave.end;
        if done == self.boards.len() || *self.end.get_mut() < done {
            return 0;
        }
        self.test(round, table);
        for (row, finding) in lock(&self.findings).iter() {
            self.passes[*row] &= !matches!(finding, Finding::Bad(_) | Finding::LeftOut);
        }
        let missing =
            room.saturating_sub(self.passes[..done].iter().filter(|&&passes| passes).count());
        if missing == 0 {
            return 0;
        }
        self.wave = done..self.boards.len().min(done + missing.max(done));
        self.wave.len()
    }

    fn test(&mut self, round: &Round, table: &Table) {
        self.passes.clear();
        self.passes.resize(table.len(), true);
        round.conditions.iter().for_each(|condition| condition.test(table, &mut self.passes));
    }

    pub(crate) fn measure(
        &self,
        rounds: &Rounds,
        parameters: &Parameters,
        batch: &Batch,
        row: usize,
        measurer: &mut Measurer,
        stop: &AtomicBool,
    ) {
        let Round { columns, methods, .. } = &rounds.list[self.round];
        let row = self.wave.start + row;
        let (Kernel::Slow { measure, .. }, true) =
            (&methods[0].kernel, row < self.end.load(Relaxed))
        else {
            return;
        };
        let board = &self.boards[row];
        let width = self.values.len() / self.boards.len();
        let mut answer = |column, value| {
            if let Some(place) = columns.iter().position(|wanted| wanted == column) {
                self.values[row * width + place].store(value, Relaxed);
            }
        };
        let report = |finding| lock(&self.findings).push((row, finding));
        let measured =
            parameters.large_boards.lend(board.shape, &mut measurer.scratch, |scratch| {
                // The run may have ended while this board waited for memory.
                if stop.load(Relaxed) {
                    return Err(Error::cancelled());
                }
                measure(&mut Request {
                    board: batch.grid(board, &mut measurer.spare),
                    case: board.first.case,
                    context: batch.context(board.first),
                    parameters,
                    columns: *columns,
                    answer: &mut answer,
                    report: &report,
                    scratch,
                    stop,
                })
            });
        if let Err(error) = measured {
            report(Finding::Bad(error));
            if !parameters.keep_going {
                self.end.fetch_min(row, Relaxed);
            }
        }
    }

    fn copy_values(&self, round: &Round, table: &mut Table) {
        table.add(round.columns);
        let width = self.values.len() / self.boards.len();
        for (place, column) in round.columns.iter().enumerate() {
            let values = self.values[place..].iter().step_by(width);
            table.set(column, 0, values.map(|value| value.load(Relaxed)));
        }
    }

    fn collect(&mut self, rounds: &Rounds, parameters: &Parameters, chunk: &mut Chunk) {
        let mut findings = std::mem::take(&mut *lock(&self.findings));
        let (mut errors, mut left_out) = (Vec::new(), Vec::new());
        findings.sort_by_key(|&(row, _)| row);
        findings.dedup_by(|a, b| {
            a.0 == b.0 && matches!((&a.1, &b.1), (Finding::StartOnMine, Finding::StartOnMine))
        });
        if let Some(column) =
            rounds.list[self.round].columns.iter().find(|column| !column.is_numeric())
        {
            let mut texts = vec![&[][..]; self.boards.len()];
            for (row, finding) in &findings {
                if let Finding::Text(text) = finding {
                    texts[*row] = text;
                }
            }
            texts
                .into_iter()
                .for_each(|text| chunk.table.push_text(column, |out| out.extend(text)));
        }
        for (row, finding) in findings {
            let label = self.boards[row].first;
            match finding {
                Finding::Bad(error) => errors.push((row, error)),
                Finding::Plane(cells) => chunk.batch.set_plane(label, cells.grid()),
                Finding::Odds(odds) => chunk.batch.play_mut(label).odds = odds,
                Finding::LeftOut => left_out.push(label.case),
                Finding::StartOnMine if rounds.start_round() == Some(self.round) => {
                    let message = "the first click is a mine, so no cell opens, `logic` is 5 and a game is lost";
                    chunk.notes.doubt(label.case, Reason::StartOnMine, || {
                        chunk.batch.blame(label, Error::input(message))
                    });
                }
                Finding::StartOnMine | Finding::Text(_) => {}
            }
        }
        chunk.reject(errors, parameters.keep_going);
        if self.wave.end < self.boards.len() && *self.end.get_mut() >= self.wave.end {
            chunk.end_at(self.boards[self.wave.end - 1].first.case);
        }
        if !left_out.is_empty() {
            let is_kept = |board: Run| left_out.binary_search(&board.first.case).is_err();
            chunk.retain(&Vec::from_iter(chunk.batch.boards().map(is_kept)));
        }
        self.boards.clear();
    }

    pub(crate) fn footprint(&self) -> usize {
        allocated(&self.boards) + allocated(&self.values) + self.passes.capacity()
    }
}
