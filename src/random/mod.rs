//! Seeded random boards.
//!
//! **Every step here decides which board a seed gives, and that may never change.**
//!
//! The plain way to lay exactly `m` mines takes a random number for each. This takes a few for
//! every 64 cells: it makes each cell a mine with a chance a little under the density, by ANDs and
//! ORs of random words, and then adds or removes mines at random cells until there are `m`. No step
//! prefers one cell to another, so all layouts of `m` mines are equally likely.

mod spec;

use std::ops::RangeInclusive;

use rand_xoshiro::{
    SplitMix64, Xoshiro256PlusPlus,
    rand_core::{Rng, SeedableRng},
};

pub use self::spec::Spec;
use crate::{
    Board, Error, Result,
    bitmap::{Bitmap, Shape},
    names::named_enum,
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
        Generator {
            spec,
            key: SplitMix64::seed_from_u64(seed).next_u64(),
            rule: FirstClick::None,
            at: (0, 0),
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
        let generator = Generator { rule, at: (row, col), ..self };
        generator.spec.check_room(|shape| generator.reserved(shape).count() as u64)?;
        Ok(generator)
    }

    /// The board of a case, from 1.
    pub fn board(&self, case: u64) -> Board {
        let (mut miner, mut board) = (Miner::new(self), Bitmap::default());
        let shape = miner.lay(case);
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
    bits: Vec<u64>,
    /// What follows from the last shape, and from the last number of mines.
    shape: Shape,
    counts: RangeInclusive<u64>,
    reserved: Vec<u64>,
    recipe: Recipe,
}

impl<'g> Miner<'g> {
    pub(crate) fn new(generator: &'g Generator) -> Miner<'g> {
        let (bits, reserved) = Default::default();
        Miner {
            generator,
            bits,
            shape: Shape::default(),
            counts: 0..=0,
            reserved,
            recipe: Recipe::default(),
        }
    }

    pub(crate) fn bits(&self) -> &[u64] {
        &self.bits
    }

    pub(crate) fn copy_rows(&self, rows: std::ops::Range<usize>, board: &mut Bitmap) {
        rows.for_each(|row| board.append_bits(&self.bits, row * self.shape.cols));
    }

    #[inline(always)]
    pub(crate) fn lay(&mut self, case: u64) -> Shape {
        // Each case takes the next four outputs of one SplitMix64 stream as its state.
        const STEP: u64 = 0x9e37_79b9_7f4a_7c15_u64.wrapping_mul(4);
        let mut seeds =
            SplitMix64::seed_from_u64(self.generator.key.wrapping_add(case.wrapping_mul(STEP)));
        let mut state = [0; 32];
        for word in state.as_chunks_mut().0 {
            *word = seeds.next_u64().to_le_bytes();
        }
        let mut rng = Xoshiro256PlusPlus::from_seed(state);

        let shape = self.generator.spec.shape(|sides| pick(&mut rng, sides));
        if shape != self.shape {
            self.reshape(shape);
        }
        let (free, mines) =
            (shape.cells() - self.reserved.len() as u64, pick(&mut rng, &self.counts));
        if (free, mines) != (self.recipe.cells, self.recipe.mines) {
            self.recipe = Recipe::new(free, mines);
        }
        let (used, spare) = self.bits.split_at_mut(free.div_ceil(64) as usize);
        self.recipe.scatter(&mut rng, used);
        if !self.reserved.is_empty() {
            spare.fill(0);
            // The mines were laid on as many cells as are free. Those on reserved cells move past them.
            for (&from, to) in self.reserved.iter().zip(free..) {
                let mine = self.bits[(from / 64) as usize] >> (from % 64) & 1;
                self.bits[(from / 64) as usize] ^= mine << (from % 64);
                self.bits[(to / 64) as usize] |= mine << (to % 64);
            }
        }
        shape
    }

    fn reshape(&mut self, shape: Shape) {
        (self.shape, self.counts) = (shape, self.generator.spec.mines(shape));
        self.reserved.clear();
        self.reserved.extend(self.generator.reserved(shape));
        self.bits.resize(shape.cells().div_ceil(64) as usize, 0);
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
}

impl Recipe {
    fn new(cells: u64, mines: u64) -> Recipe {
        let marks = mines.min(cells - mines);
        // Aiming a standard deviation low pays, as a safe cell is quicker to hit than a mine.
        let digits = if cells <= 1024 { 4 } else { 8 };
        let odds = ((marks - marks.isqrt()) << digits) / cells.max(1);
        let zeros = odds.trailing_zeros().min(digits);
        Recipe { cells, mines, marks, odds: odds >> zeros, digits: digits - zeros }
    }

    #[inline(always)]
    fn scatter(&self, rng: &mut Xoshiro256PlusPlus, words: &mut [u64]) {
        for word in &mut *words {
            // Each binary digit of the chance, from the last, averages it with 1 or with 0.
            *word = (0..self.digits).fold(0, |word, digit| match self.odds >> digit & 1 {
                1 => word | rng.next_u64(),
                _ => word & rng.next_u64(),
            });
        }
        self.trim(words);
        let marked = words.iter().map(|word| u64::from(word.count_ones())).sum::<u64>();
        let wanted = if marked < self.marks { !0 } else { 0 };
        let mut changes = marked.abs_diff(self.marks);
        while changes > 0 {
            let cell = below(rng, self.cells);
            let word = &mut words[(cell / 64) as usize];
            let change = (*word ^ wanted) & 1 << (cell % 64);
            *word ^= change;
            changes -= u64::from(change != 0);
        }
        if self.marks != self.mines {
            words.iter_mut().for_each(|word| *word = !*word);
            self.trim(words);
        }
    }

    /// Clears the bits past the last cell.
    #[inline(always)]
    fn trim(&self, words: &mut [u64]) {
        if let Some(last) = words.last_mut() {
            *last &= u64::MAX >> (self.cells.wrapping_neg() % 64);
        }
    }
}

/// A range of one number uses up no randomness.
#[inline(always)]
fn pick(rng: &mut Xoshiro256PlusPlus, range: &RangeInclusive<u64>) -> u64 {
    let (low, high) = (*range.start(), *range.end());
    if low == high { low } else { low + below(rng, high - low + 1) }
}

/// An exactly uniform number under `bound`, by Lemire's multiply and reject.
#[inline(always)]
fn below(rng: &mut Xoshiro256PlusPlus, bound: u64) -> u64 {
    loop {
        let product = u128::from(rng.next_u64()) * u128::from(bound);
        if product as u64 >= bound || product as u64 >= bound.wrapping_neg() % bound {
            return (product >> 64) as u64;
        }
    }
}
