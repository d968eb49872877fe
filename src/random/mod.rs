//! Seeded random boards.
//!
//! **Every step here decides which board a seed gives, and that may never change.**
//!
//! The plain way to lay exactly `m` mines takes a random number for each. This takes a few for
//! every 64 cells: it makes each cell a mine with a chance a little under the density, by ANDs and
//! ORs of random words, and then adds or removes mines at random cells until there are `m`. No step
//! prefers one cell to another, so all layouts of `m` mines are equally likely.

mod spec;
mod stream;

use std::ops::RangeInclusive;

pub use self::spec::Spec;
use self::stream::Stream;
use crate::{
    Board, Error, Result,
    bitmap::{Bitmap, Shape},
    names::named_enum,
    simd::{Level, Simd, Vector, dispatch},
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
    at: (usize, usize),
}

impl Generator {
    /// Boards with no promise to the first click.
    pub fn new(spec: Spec, seed: u64) -> Generator {
        Generator { spec, key: Stream(seed).next(), rule: FirstClick::None, at: (0, 0) }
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
        let generator = Generator { rule, at: (row, col), ..self };
        generator.spec.check_room(|shape| generator.reserved(shape).count() as u64)?;
        Ok(generator)
    }

    /// The board of a case, from 1.
    pub fn board(&self, case: u64) -> Board {
        let (mut miner, mut board) = (Miner::new(self), Bitmap::default());
        let shape = dispatch!(Level::default(), simd => miner.lay(simd, case));
        board.reset(shape.cols);
        miner.copy_rows(0..shape.rows, &mut board);
        Board::from_bitmap(board)
    }

    pub(crate) fn spec(&self) -> &Spec {
        &self.spec
    }

    /// The cells that must stay safe, in reading order.
    fn reserved(&self, shape: Shape) -> impl Iterator<Item = u64> + use<> {
        let near = |at: usize, len: usize| match self.rule {
            FirstClick::None => 0..0,
            FirstClick::Safe => at as u64..at as u64 + 1,
            FirstClick::Opening => at.saturating_sub(1) as u64..len.min(at + 2) as u64,
        };
        let (rows, cols) = (near(self.at.0, shape.rows), near(self.at.1, shape.cols));
        rows.flat_map(move |row| cols.clone().map(move |col| row * shape.cols as u64 + col))
    }
}

/// Lays boards, each as one string of bits in reading order.
pub(crate) struct Miner<'g> {
    generator: &'g Generator,
    bits: Vec<[u64; 8]>,
    /// What follows from the last shape, and from the last number of mines.
    shape: Shape,
    counts: RangeInclusive<u64>,
    reserved: Vec<u64>,
    recipe: Recipe,
    draft: Draft,
}

/// What is left to do after the first pass.
#[derive(Debug, Default)]
struct Draft {
    marked: u64,
    /// The next eight outputs, and the stream after them.
    outputs: [u64; 8],
    stream: Stream,
}

impl<'g> Miner<'g> {
    pub(crate) fn new(generator: &'g Generator) -> Miner<'g> {
        let (bits, reserved, recipe, draft) = Default::default();
        Miner { generator, bits, shape: Shape::default(), counts: 0..=0, reserved, recipe, draft }
    }

    pub(crate) fn bits(&self) -> &[u64] {
        &self.bits.as_flattened()[..self.shape.cells().div_ceil(64) as usize]
    }

    pub(crate) fn copy_rows(&self, rows: std::ops::Range<usize>, board: &mut Bitmap) {
        rows.for_each(|row| board.append_bits(self.bits(), row * self.shape.cols));
    }

    #[inline(always)]
    pub(crate) fn lay(&mut self, simd: impl Simd, case: u64) -> Shape {
        self.start(simd, case);
        self.finish(simd);
        self.shape
    }

    /// The first half of [`Miner::lay`]. It is one long chain of multiplications, so several miners
    /// that all start before any finishes are much quicker than one.
    #[inline(always)]
    pub(crate) fn start(&mut self, simd: impl Simd, case: u64) {
        // The seed's stream has an output for each case, which seeds that case's own.
        let mut seeds = Stream(self.generator.key);
        seeds.skip(case);
        let mut stream = Stream(seeds.next());

        let shape = self.generator.spec.shape(|sides| stream.pick(sides));
        if shape != self.shape {
            self.reshape(shape);
        }
        let (free, mines) = (shape.cells() - self.reserved.len() as u64, stream.pick(&self.counts));
        if (free, mines) != (self.recipe.cells, self.recipe.mines) {
            self.recipe = Recipe::new(free, mines);
        }
        let marked =
            self.recipe.scatter(simd, &mut stream, &mut self.bits[..free.div_ceil(512) as usize]);
        self.draft = Draft { marked, outputs: stream.next_eight(simd).get(), stream };
    }

    #[inline(always)]
    pub(crate) fn finish(&mut self, simd: impl Simd) {
        let free = self.recipe.cells;
        let (used, spare) = self.bits.split_at_mut(free.div_ceil(512) as usize);
        self.recipe.adjust(simd, &mut self.draft, used.as_flattened_mut());
        self.recipe.invert(simd, used);
        if !self.reserved.is_empty() {
            spare.fill([0; 8]);
            // The mines were laid on as many cells as are free. Those on reserved cells move past them.
            let words = self.bits.as_flattened_mut();
            for (&from, to) in self.reserved.iter().zip(free..) {
                let mine = words[(from / 64) as usize] >> (from % 64) & 1;
                words[(from / 64) as usize] ^= mine << (from % 64);
                words[(to / 64) as usize] |= mine << (to % 64);
            }
        }
    }

    fn reshape(&mut self, shape: Shape) {
        (self.shape, self.counts) = (shape, self.generator.spec.mines(shape));
        self.reserved.clear();
        self.reserved.extend(self.generator.reserved(shape));
        self.bits.resize(shape.cells().div_ceil(512) as usize, [0; 8]);
    }
}

/// How to scatter a number of mines over a number of cells.
#[derive(Debug, Default)]
struct Recipe {
    cells: u64,
    mines: u64,
    /// The mines, or the safe cells if there are fewer of those.
    marks: u64,
    /// A cell's chance in the first pass is `odds / 2^digits`, in lowest terms.
    odds: u64,
    digits: u32,
    /// The cells in the last block of 512.
    last_block: [u64; 8],
    /// How many 32-bit numbers must be rejected for the others to fall evenly on the cells.
    excess: u32,
}

impl Recipe {
    fn new(cells: u64, mines: u64) -> Recipe {
        let marks = mines.min(cells - mines);
        // Aiming a standard deviation low pays, as a safe cell is quicker to hit than a mine.
        let digits = if cells <= 1024 { 4 } else { 8 };
        let odds = ((marks - marks.isqrt()) << digits) / cells.max(1);
        let zeros = odds.trailing_zeros().min(digits);
        let in_last_block = cells.wrapping_sub(1) % 512 + 1;
        let word =
            |n: usize| ((1u128 << in_last_block.saturating_sub(64 * n as u64).min(64)) - 1) as u64;
        let (last_block, excess) = (std::array::from_fn(word), ((1 << 32) % cells.max(1)) as u32);
        Recipe {
            cells,
            mines,
            marks,
            odds: odds >> zeros,
            digits: digits - zeros,
            last_block,
            excess,
        }
    }

    /// The cells in one of `len` blocks.
    #[inline(always)]
    fn inside<S: Simd>(&self, simd: S, block: usize, len: usize) -> Vector<S> {
        simd.load(if block + 1 == len { &self.last_block } else { &[!0; 8] })
    }

    /// Marks each cell by chance, and returns how many that makes.
    #[inline(always)]
    fn scatter(&self, simd: impl Simd, stream: &mut Stream, blocks: &mut [[u64; 8]]) -> u64 {
        let (len, mut marked) = (blocks.len(), simd.splat(0));
        for (n, block) in blocks.iter_mut().enumerate() {
            // Each binary digit of the chance, from the last, averages it with 1 or with 0.
            let mut bits = simd.splat(0);
            for digit in 0..self.digits {
                let random = stream.next_eight(simd);
                bits = if self.odds >> digit & 1 == 1 { bits | random } else { bits & random };
            }
            bits = bits & self.inside(simd, n, len);
            (*block, marked) = (bits.get(), marked.add32(bits.popcount32()));
        }
        marked.sum32().into()
    }

    /// Marks or clears random cells until the right number are marked. Each output names two.
    #[inline(always)]
    fn adjust(&self, simd: impl Simd, draft: &mut Draft, words: &mut [u64]) {
        let (cells, excess, wanted) =
            (self.cells, self.excess, if draft.marked < self.marks { !0 } else { 0 });
        let mut changes = draft.marked.abs_diff(self.marks);
        loop {
            for output in &draft.outputs {
                for product in [(output & 0xffff_ffff) * cells, (output >> 32) * cells] {
                    if changes == 0 {
                        return;
                    }
                    if product as u32 >= excess {
                        let (word, bit) =
                            (&mut words[(product >> 38) as usize], product >> 32 & 63);
                        let change = (*word ^ wanted) >> bit & 1;
                        *word ^= change << bit;
                        changes -= change;
                    }
                }
            }
            draft.outputs = draft.stream.next_eight(simd).get();
        }
    }

    /// Turns marked safe cells into mines.
    #[inline(always)]
    fn invert(&self, simd: impl Simd, blocks: &mut [[u64; 8]]) {
        if self.marks != self.mines {
            for n in 0..blocks.len() {
                blocks[n] = (simd.load(&blocks[n]) ^ self.inside(simd, n, blocks.len())).get();
            }
        }
    }
}
