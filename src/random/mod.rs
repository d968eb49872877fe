//! Seeded random boards.
//!
//! **Every step in this module decides which board a seed gives, and that may never change.**

mod recipe;
mod spec;
mod stream;

use std::{ops::RangeInclusive, sync::Arc};

pub use self::spec::Spec;
use self::{
    recipe::{Block, Recipe},
    stream::SplitMix,
};
use crate::{
    Error, Result,
    bitmap::{Bitmap, Cell, Shape},
    names::named_enum,
    simd::{Backend, Simd, dispatch},
};

named_enum! {
    /// What the first click is promised.
    #[derive(Default)]
    pub enum FirstClick as "first-click rule" {
        /// Nothing.
        #[default]
        None = "none",
        /// Its cell is safe.
        Safe = "safe",
        /// Its cell is a zero.
        Opening = "opening",
    }
}

/// An endless sequence of boards, each uniform over the layouts with its number of mines.
///
/// A board depends only on the spec, the first-click rule, the seed and its case number, on every
/// platform and in every release.
///
/// ```
/// let generator = minebatch::Generator::new("expert".parse()?, 7);
/// let board = generator.board(1_000_000_000);
/// assert_eq!((board.rows(), board.cols(), board.mines()), (16, 30, 99));
/// # Ok::<(), minebatch::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Generator {
    spec: Spec,
    /// The seed, scrambled.
    key: u64,
    rule: FirstClick,
    pub(crate) is_rule_chosen: bool,
    /// The cell of the first click, or `None` if each case draws its own.
    at: Option<Cell>,
}

impl Generator {
    /// Boards with no promise to the first click. A run that plays them from a cell needs a call to
    /// [`first_click`](Generator::first_click), if only with [`FirstClick::None`].
    pub fn new(spec: Spec, seed: u64) -> Generator {
        Generator {
            spec,
            key: SplitMix(seed).next(),
            rule: FirstClick::None,
            is_rule_chosen: false,
            at: Some((0, 0)),
        }
    }

    /// Applies `rule` to the cell at `row` and `col`, from 0.
    ///
    /// Fails if some board of the spec lacks that cell, or then has no room for its mines.
    pub fn first_click(self, rule: FirstClick, row: usize, col: usize) -> Result<Generator> {
        let smallest = self.spec.smallest();
        if row >= smallest.rows || col >= smallest.cols {
            return Err(Error::usage(format_args!(
                "the first click is outside a board {smallest}"
            )));
        }
        let generator = Generator { rule, is_rule_chosen: true, at: Some((row, col)), ..self };
        generator.spec.check_room(|shape| generator.reserved(shape, (row, col)).count() as u64)?;
        Ok(generator)
    }

    /// Draws the cell of the first click for each board, uniformly. The board is then the one that
    /// [`first_click`](Generator::first_click) gives for that cell, under the same rule.
    ///
    /// Fails if some cell would leave no room for the mines.
    pub fn random_start(self) -> Result<Generator> {
        self.spec.check_room(|shape| {
            self.reserved(shape, (shape.rows / 2, shape.cols / 2)).count() as u64
        })?;
        Ok(Generator { at: None, ..self })
    }

    /// The row and the column of a case's first click, from 0.
    pub fn start_of(&self, case: u64) -> (usize, usize) {
        self.at.unwrap_or_else(|| {
            // The first click has a random stream of its own, so that it doesn't change the mines.
            let (shape, mut stream) = (self.shape(case), SplitMix(!self.seeds(case).next()));
            let cell = stream.pick(&(0..=shape.cells() - 1));
            ((cell / shape.cols as u64) as usize, (cell % shape.cols as u64) as usize)
        })
    }

    pub(crate) fn mines(&self, case: u64) -> Bitmap {
        let mut layer = MineLayer::new(Arc::new(self.clone()));
        let mut board = Bitmap::default();
        let shape = dispatch!(Backend::default(), simd => layer.lay::<1>(simd, case));
        layer.copy_rows(0..shape.rows, &mut board);
        board
    }

    pub(crate) fn spec(&self) -> &Spec {
        &self.spec
    }

    pub(crate) fn shape(&self, case: u64) -> Shape {
        let mut stream = SplitMix(self.seeds(case).next());
        self.spec.shape(|sides| stream.pick(sides))
    }

    pub(crate) fn has_rule(&self) -> bool {
        self.rule != FirstClick::None
    }

    /// The cell of the first click, if it is the same for every case.
    pub(crate) fn start(&self) -> Option<Cell> {
        self.at
    }

    /// The seed's stream has an output for each case, which seeds that case's own.
    #[inline(always)]
    fn seeds(&self, case: u64) -> SplitMix {
        let mut seeds = SplitMix(self.key);
        seeds.skip(case);
        seeds
    }

    /// The cells that must stay safe, in reading order.
    fn reserved(&self, shape: Shape, at: Cell) -> impl Iterator<Item = u64> + use<> {
        let near = |at: usize, len: usize| match self.rule {
            FirstClick::None => 0..0,
            FirstClick::Safe => at as u64..at as u64 + 1,
            FirstClick::Opening => at.saturating_sub(1) as u64..len.min(at + 2) as u64,
        };
        let rows = near(at.0, shape.rows);
        let cols = near(at.1, shape.cols);
        rows.flat_map(move |row| cols.clone().map(move |col| row * shape.cols as u64 + col))
    }
}

/// Lays boards, each as one string of bits in reading order.
pub(crate) struct MineLayer {
    generator: Arc<Generator>,
    /// The boards last laid, `pitch` blocks apart.
    blocks: Vec<Block>,
    pitch: usize,
    /// The last shape and number of mines, and what was computed from them.
    shape: Shape,
    counts: RangeInclusive<u64>,
    reserved: Vec<u64>,
    recipe: Recipe,
}

impl MineLayer {
    pub(crate) fn new(generator: Arc<Generator>) -> MineLayer {
        MineLayer {
            generator,
            blocks: Vec::new(),
            pitch: 0,
            shape: Shape::default(),
            counts: 0..=0,
            reserved: Vec::new(),
            recipe: Recipe::default(),
        }
    }

    #[inline(always)]
    pub(crate) fn blocks(&self, board: usize) -> &[Block] {
        &self.blocks[board * self.pitch..][..self.pitch]
    }

    /// Makes `board` some rows of the first board last laid.
    pub(crate) fn copy_rows(&self, rows: std::ops::Range<usize>, board: &mut Bitmap) {
        board.reset(self.shape.cols);
        board.append_rows(self.blocks(0).as_flattened(), rows.start * self.shape.cols, rows.len());
    }

    /// Lays `N` boards from `case` on. More than one takes a spec that has no ranges,
    /// and one first click.
    #[inline(always)]
    pub(crate) fn lay<const N: usize>(&mut self, simd: impl Simd, case: u64) -> Shape {
        let mut seeds = self.generator.seeds(case);
        let mut streams = [SplitMix(0); N];
        for stream in &mut streams {
            stream.0 = seeds.next();
        }

        let shape = self.generator.spec.shape(|sides| streams[0].pick(sides));
        if shape != self.shape || self.generator.at.is_none() {
            self.reshape(shape, self.generator.start_of(case));
        }
        let free = shape.cells() - self.reserved.len() as u64;
        let mines = streams[0].pick(&self.counts);
        if (free, mines) != (self.recipe.cells, self.recipe.mines) {
            self.recipe = Recipe::new(free, mines);
        }
        self.blocks.resize(N * self.pitch, [0; 8]);
        self.recipe.lay(simd, streams, &mut self.blocks, self.pitch);
        if !self.reserved.is_empty() {
            (0..N).for_each(|board| self.clear_reserved(board));
        }
        shape
    }

    /// Mines were laid on the first cells, as many as are free. Any on a reserved cell moves to the cells after
    /// those.
    fn clear_reserved(&mut self, board: usize) {
        let free = self.recipe.cells;
        let blocks = &mut self.blocks[board * self.pitch..][..self.pitch];
        blocks[free.div_ceil(512) as usize..].fill([0; 8]);
        let words = blocks.as_flattened_mut();
        for (&from, to) in self.reserved.iter().zip(free..) {
            let mine = words[(from / 64) as usize] >> (from % 64) & 1;
            words[(from / 64) as usize] ^= mine << (from % 64);
            words[(to / 64) as usize] |= mine << (to % 64);
        }
    }

    fn reshape(&mut self, shape: Shape, start: Cell) {
        (self.shape, self.pitch) = (shape, shape.cells().div_ceil(512) as usize);
        self.counts = self.generator.spec.mines(shape);
        self.reserved.clear();
        self.reserved.extend(self.generator.reserved(shape, start));
    }
}
