//! Many packed boards, in order, with their case numbers.
//!
//! Small boards sit sixteen to a group, as the lane kernel takes them; the others are plain
//! bitmaps, end to end. A list of runs gives the order, so that like boards cost no bookkeeping
//! each, and a filter only has to edit the list.

pub(crate) mod context;
pub(crate) mod fields;
pub(crate) mod token;
pub(crate) mod value;

use std::{ops::Range, sync::Arc};

use self::context::{Context, Contexts, OwnedPlay};
use crate::{
    Error,
    bitmap::{Bitmap, Grid, Shape, codes::CODE_BITS},
    kernel::{
        lanes::{self, LANES, LaneGroup, Lanes},
        stencil::{RowLayout, Stencil, Strings},
    },
    memory::allocated,
    simd::{Backend, Simd, dispatch},
};

/// Which board of the input this is.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Label {
    pub case: u64,
    /// The board's number within its source, from 1.
    pub index: u64,
    /// The index of the board's source, for [`Batch::source`].
    pub source: u32,
    /// The board's number in the batch, from 1, counting skipped boards. It is the key of the board's context.
    ordinal: u32,
}

impl Label {
    pub(crate) fn new(case: u64, index: u64) -> Label {
        Label { case, index, source: 0, ordinal: 0 }
    }

    #[inline]
    pub(crate) fn plus(self, boards: usize) -> Label {
        Label {
            case: self.case + boards as u64,
            index: self.index + boards as u64,
            ordinal: self.ordinal + boards as u32,
            ..self
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Place {
    /// A lane of a group of small boards. Lanes are numbered across all groups.
    Lane(usize),
    Word(usize),
}

/// Consecutive cases of one shape, stored one after another.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Run {
    pub shape: Shape,
    pub count: usize,
    pub first: Label,
    pub place: Place,
}

impl Run {
    #[inline]
    pub(crate) fn skip(&self, n: usize) -> Run {
        let place = match self.place {
            Place::Lane(lane) => Place::Lane(lane + n),
            Place::Word(word) => Place::Word(word + n * self.shape.words()),
        };
        Run { shape: self.shape, count: self.count - n, first: self.first.plus(n), place }
    }

    #[inline]
    pub(crate) fn boards(&self) -> impl Iterator<Item = Run> {
        (0..self.count).map(|n| Run { count: 1, ..self.skip(n) })
    }
}

#[derive(Debug, Default)]
pub(crate) struct Batch {
    runs: Vec<Run>,
    sources: Vec<Arc<str>>,
    /// The label of the board that was added or skipped last.
    last: Label,
    /// The groups of small boards. Each is stored as its heights, its row masks, and then its rows.
    groups: Vec<Lanes>,
    group_starts: Vec<usize>,
    lanes_used: usize,
    words: Vec<u64>,
    strings: Strings,
    contexts: Contexts,
    /// The boards whose records fail a condition on a field, by their ordinals.
    excluded: Vec<u32>,
    /// For each field that a record may lack, whether some record here has it.
    pub fields_seen: Vec<bool>,
    /// The shape that a file's header states, even if the file has no boards.
    pub declared_shape: Option<Shape>,
    /// The offset that makes the boards' line numbers absolute, if it is known.
    pub lines_before: Option<u64>,
}

impl Batch {
    pub(crate) fn clear(&mut self) {
        self.runs.clear();
        self.sources.clear();
        self.groups.clear();
        self.group_starts.clear();
        self.words.clear();
        self.contexts.clear();
        self.excluded.clear();
        self.fields_seen.clear();
        (self.last, self.lanes_used, self.declared_shape) = Default::default();
        self.lines_before = Some(0);
    }

    pub(crate) fn runs(&self) -> &[Run] {
        &self.runs
    }

    pub(crate) fn boards(&self) -> impl Iterator<Item = Run> {
        self.runs.iter().flat_map(Run::boards)
    }

    /// Each run, with the number of boards before it.
    pub(crate) fn rows(&self) -> impl Iterator<Item = (usize, &Run)> {
        self.runs.iter().scan(0, |row, run| Some((std::mem::replace(row, *row + run.count), run)))
    }

    pub(crate) fn len(&self) -> usize {
        self.runs.iter().map(|run| run.count).sum()
    }

    /// The boards that were added or skipped, whether or not a filter has kept them.
    pub(crate) fn cases(&self) -> u64 {
        self.last.case
    }

    /// The memory that the large boards take.
    pub(crate) fn word_count(&self) -> usize {
        self.words.len()
    }

    pub(crate) fn footprint(&self) -> usize {
        let lanes = allocated(&self.groups) + allocated(&self.group_starts);
        allocated(&self.runs)
            + allocated(&self.sources)
            + lanes
            + allocated(&self.words)
            + self.contexts.footprint()
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.runs.shrink_to_fit();
        self.groups.shrink_to_fit();
        self.words.shrink_to_fit();
    }

    pub(crate) fn source(&self, label: Label) -> &Arc<str> {
        &self.sources[label.source as usize]
    }

    pub(crate) fn blame(&self, label: Label, error: Error) -> Error {
        let error = error.in_case(label.case).in_file(self.source(label));
        self.line(label).into_iter().fold(error, Error::on_line)
    }

    fn line(&self, label: Label) -> Option<u64> {
        Some(self.lines_before? + self.context(label).play.line?)
    }

    /// Says on which line the record of the board that was added last begins.
    pub(crate) fn set_line(&mut self, line: u64) {
        self.play_mut(self.last).line = Some(line);
    }

    pub(crate) fn context(&self, label: Label) -> Context<'_> {
        self.contexts.get(label.ordinal as usize)
    }

    pub(crate) fn play_mut(&mut self, label: Label) -> &mut OwnedPlay {
        self.contexts.play_mut(label.ordinal as usize)
    }

    pub(crate) fn set_plane(&mut self, label: Label, plane: Grid<'_>) {
        self.contexts.set_plane(label.ordinal as usize, plane);
    }

    /// Takes the bitmaps that were read for the codes of positions, and makes each a board's plane.
    /// The board itself is then blank, and only its shape means anything.
    pub(crate) fn take_as_positions(&mut self) {
        let (mut spare, mut contexts) = (Bitmap::default(), std::mem::take(&mut self.contexts));
        for board in self.boards() {
            contexts.set_plane(board.first.ordinal as usize, self.grid(&board, &mut spare));
        }
        self.contexts = contexts;
        for run in &mut self.runs {
            (run.shape.cols, run.place) = (run.shape.cols / CODE_BITS, Place::Word(0));
        }
        let longest = self.runs.iter().map(|run| run.count * run.shape.words()).max();
        self.words.clear();
        self.words.resize(longest.unwrap_or(0), 0);
    }

    #[inline]
    pub(crate) fn set_context(&mut self, context: Context<'_>) {
        self.contexts.push(self.last.ordinal as usize, context);
    }

    /// Notes that the record of the board that was added last fails a condition on a field.
    pub(crate) fn exclude_last(&mut self) {
        self.excluded.push(self.last.ordinal);
    }

    /// Whether each board's record meets the conditions on fields, unless all do.
    pub(crate) fn included(&self) -> Option<Vec<bool>> {
        let is_included = |board: Run| self.excluded.binary_search(&board.first.ordinal).is_err();
        (!self.excluded.is_empty()).then(|| self.boards().map(is_included).collect())
    }

    #[inline]
    pub(crate) fn see_field(&mut self, place: usize) {
        self.fields_seen.resize(self.fields_seen.len().max(place + 1), false);
        self.fields_seen[place] = true;
    }

    pub(crate) fn current_source(&self) -> &Arc<str> {
        self.source(self.last)
    }

    pub(crate) fn start_source(&mut self, name: &Arc<str>) {
        self.last = Label { index: 0, source: self.sources.len() as u32, ..self.last };
        self.sources.push(name.clone());
    }

    /// Adds the first board of another batch's run, with its numbers, source and context.
    pub(crate) fn push_copy(&mut self, from: &Batch, run: &Run, spare: &mut Bitmap) {
        let source = from.source(run.first);
        if !self.sources.last().is_some_and(|last| Arc::ptr_eq(last, source)) {
            self.start_source(source);
        }
        self.last = Label { case: run.first.case - 1, index: run.first.index - 1, ..self.last };
        self.push(from.grid(run, spare));
        let mut context = from.context(run.first);
        (context.play.line, self.lines_before) = (from.line(run.first), Some(0));
        self.set_context(context);
    }

    /// Adds a board. A large one is moved rather than copied, which leaves `board` empty.
    pub(crate) fn push_taking(&mut self, board: &mut Bitmap) {
        if lanes::fits(board.shape()) {
            return self.push(board.grid());
        }
        self.record(board.shape(), Place::Word(self.words.len()), 1);
        board.move_to(&mut self.words);
    }

    /// Counts a bad board as a case.
    pub(crate) fn skip(&mut self) {
        self.last = self.last.plus(1);
    }

    #[inline]
    pub(crate) fn push(&mut self, board: Grid<'_>) {
        let shape = board.shape;
        if lanes::fits(shape) {
            let lane = self.lanes_used % LANES;
            let group = self.open_group(shape.rows);
            group[0].0[lane] = shape.rows as u32;
            group[1].0[lane] = lanes::row_mask(shape.cols);
            for (row, &word) in group[2..].iter_mut().zip(board.words) {
                row.0[lane] = word as u32;
            }
            self.record(shape, Place::Lane(self.lanes_used), 1);
            self.lanes_used += 1;
        } else {
            self.record(shape, Place::Word(self.words.len()), 1);
            self.words.extend_from_slice(board.words);
        }
    }

    /// Adds up to `most` small boards, each a string of `words` that `fill` puts in a lane, until
    /// it fills fewer lanes than it is given. Returns how many it added.
    #[inline(always)]
    pub(crate) fn push_strings(
        &mut self,
        simd: impl Simd,
        layout: RowLayout,
        words: usize,
        most: usize,
        mut fill: impl FnMut(&mut Strings, Range<usize>) -> usize,
    ) -> usize {
        let (shape, first) = (layout.shape, self.lanes_used);
        let mut strings = std::mem::take(&mut self.strings);
        strings.reserve(words);
        loop {
            let start = self.lanes_used % LANES;
            let stop = start + (LANES - start).min(most - (self.lanes_used - first));
            let end = start + fill(&mut strings, start..stop);
            if end > start {
                let filled = simd.first_lanes(end) & !simd.first_lanes(start);
                let keep = filled & simd.splat(lanes::row_mask(shape.cols));
                let group = self.open_group(shape.rows);
                group[0].0 =
                    (simd.load(&group[0].0) | filled & simd.splat(shape.rows as u32)).get();
                group[1].0 = (simd.load(&group[1].0) | keep).get();
                strings.cut(simd, layout, keep, &mut group[2..]);
                self.lanes_used += end - start;
            }
            if end < LANES {
                break;
            }
        }
        self.strings = strings;
        self.record(shape, Place::Lane(first), self.lanes_used - first);
        self.lanes_used - first
    }

    /// Adds up to `most` boards from the start of `text`, while they fit a stencil. Returns how many.
    pub(crate) fn push_stencilled(
        &mut self,
        backend: Backend,
        stencil: &Stencil,
        mut text: &[u8],
        most: usize,
    ) -> usize {
        dispatch!(backend, simd => self.push_strings(
            simd,
            stencil.layout,
            stencil.words(),
            most,
            #[inline(always)]
            |strings, lanes| stencil.pack(simd, &mut text, strings, lanes),
        ))
    }

    /// The group with the next free lane, at least `rows` high.
    #[inline(always)]
    fn open_group(&mut self, rows: usize) -> &mut [Lanes] {
        if self.lanes_used.is_multiple_of(LANES) {
            self.group_starts.push(self.groups.len());
        }
        let start = self.group_starts[self.lanes_used / LANES];
        self.groups.resize(self.groups.len().max(start + 2 + rows), Lanes::default());
        &mut self.groups[start..]
    }

    #[inline]
    fn record(&mut self, shape: Shape, place: Place, count: usize) {
        if count > 0 {
            push_run(&mut self.runs, Run { shape, count, first: self.last.plus(1), place });
            self.last = self.last.plus(count);
        }
    }

    /// Makes the boards' numbers absolute, by adding those of the boards before the batch.
    pub(crate) fn renumber(&mut self, cases_before: u64, in_source_before: u64) {
        for run in &mut self.runs {
            run.first.case += cases_before;
            run.first.index += in_source_before;
        }
    }

    pub(crate) fn prepend(&mut self, board: &mut Bitmap, label: Label) {
        let place = Place::Word(self.words.len());
        self.runs.insert(0, Run { shape: board.shape(), count: 1, first: label, place });
        board.move_to(&mut self.words);
    }

    pub(crate) fn retain(&mut self, keep: &[bool]) {
        let mut kept = Vec::new();
        for (row, run) in self.rows() {
            for n in (0..run.count).filter(|n| keep[row + n]) {
                push_run(&mut kept, Run { count: 1, ..run.skip(n) });
            }
        }
        self.runs = kept;
    }

    pub(crate) fn truncate(&mut self, mut boards: usize) {
        self.runs.retain_mut(|run| {
            run.count = run.count.min(boards);
            boards -= run.count;
            run.count > 0
        });
    }

    #[inline]
    pub(crate) fn group(&self, group: usize) -> LaneGroup<'_> {
        let end = self.group_starts.get(group + 1).copied().unwrap_or(self.groups.len());
        LaneGroup::new(&self.groups[self.group_starts[group]..end])
    }

    #[inline(always)]
    pub(crate) fn bitmap(&self, start: usize, shape: Shape) -> Grid<'_> {
        Grid { shape, words: &self.words[start..start + shape.words()] }
    }

    /// The first board of `run`. A small one is copied to `spare`.
    #[inline(always)]
    pub(crate) fn grid<'a>(&'a self, run: &Run, spare: &'a mut Bitmap) -> Grid<'a> {
        match run.place {
            Place::Word(start) => self.bitmap(start, run.shape),
            Place::Lane(lane) => {
                self.group(lane / LANES).extract(lane % LANES, run.shape, spare);
                spare.grid()
            }
        }
    }
}

/// Adds a run, or extends the last one if the new run continues it.
#[inline]
fn push_run(runs: &mut Vec<Run>, run: Run) {
    if let Some(last) = runs.last_mut() {
        let next = last.skip(last.count);
        if (next.shape, next.first, next.place) == (run.shape, run.first, run.place) {
            last.count += run.count;
            return;
        }
    }
    runs.push(run);
}
