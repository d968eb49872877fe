//! Counts of cells, kept apart for each lane.

use super::window::Window;
use crate::{
    kernel::lanes::LANES,
    simd::{Simd, Vector},
};

/// A count for each board of a vector: 32, 16 or 8 of them.
pub(crate) type Counts = [u32; 2 * LANES];

/// Adds up set bits. They are summed in bytes, and moved to wider sums before those can overflow.
#[derive(Clone, Copy)]
pub(super) struct Tally<S: Simd> {
    simd: S,
    bytes: Vector<S>,
    additions_left: u32,
    /// For the low and the high half of each 32-bit lane.
    sums: [Vector<S>; 2],
}

impl<S: Simd> Tally<S> {
    const ADDITIONS: u32 = u8::MAX as u32 / 8;

    #[inline(always)]
    pub(super) fn new(simd: S) -> Tally<S> {
        let zero = simd.splat(0);
        Tally { simd, bytes: zero, additions_left: Self::ADDITIONS, sums: [zero; 2] }
    }

    #[inline(always)]
    pub(super) fn add(&mut self, cells: Vector<S>) {
        self.bytes = self.bytes.add8(cells.popcount8());
        self.additions_left -= 1;
        if self.additions_left == 0 {
            self.empty_bytes();
        }
    }

    #[inline(always)]
    fn empty_bytes(&mut self) {
        let pairs = (self.bytes & self.simd.splat(0x00ff_00ff)).add16(self.bytes.shr16(8));
        self.sums[0] = self.sums[0].add32(pairs & self.simd.splat(0xffff));
        self.sums[1] = self.sums[1].add32(pairs.shr32(16));
        (self.bytes, self.additions_left) = (self.simd.splat(0), Self::ADDITIONS);
    }

    /// The count of each lane of `BITS` bits. Of 16-bit lanes, the low halves come first.
    #[inline(always)]
    pub(super) fn write<const BITS: usize>(mut self, counts: &mut Counts) {
        self.empty_bytes();
        let [low, high] = self.sums;
        let (halves, _) = counts.as_chunks_mut::<LANES>();
        match BITS {
            16 => (halves[0], halves[1]) = (low.get(), high.get()),
            32 => halves[0] = low.add32(high).get(),
            _ => {
                let sums: [u32; LANES] = low.add32(high).get();
                for (count, [first, second]) in counts.iter_mut().zip(sums.as_chunks().0) {
                    *count = first + second;
                }
            }
        }
    }

    /// The count of all lanes together.
    #[inline(always)]
    pub(super) fn total(mut self) -> u64 {
        self.empty_bytes();
        self.sums[0].add32(self.sums[1]).sum32().into()
    }
}

/// Adds each `safe` cell of the middle row of mines to the tally of the number that it shows.
///
/// The eight neighbours are eight shifted rows, which full adders sum as a circuit would. That
/// gives the ones, twos, fours and eights of every cell's count at once.
#[inline(always)]
pub(super) fn add_by_number<S: Simd, const BITS: usize>(
    [above, here, below]: [Window<S, BITS>; 3],
    safe: Vector<S>,
    tallies: &mut [Tally<S>; 9],
) {
    let above = full_adder(above.left(), above.centre, above.right());
    let here = (here.left() ^ here.right(), here.left() & here.right());
    let below = full_adder(below.left(), below.centre, below.right());
    let (one, two) = full_adder(above.0, here.0, below.0);
    let (other_two, four) = full_adder(above.1, here.1, below.1);
    let other_four = two & other_two;
    let digits = [one, two ^ other_two, four ^ other_four, four & other_four];
    for (number, tally) in tallies.iter_mut().enumerate() {
        let mut shows = safe;
        for (place, &digit) in digits.iter().enumerate() {
            shows = shows & if number >> place & 1 == 1 { digit } else { !digit };
        }
        tally.add(shows);
    }
}

/// The sum and the carry of three bits, in each position.
#[inline(always)]
fn full_adder<S: Simd>(a: Vector<S>, b: Vector<S>, c: Vector<S>) -> (Vector<S>, Vector<S>) {
    (a ^ b ^ c, a & b | c & (a ^ b))
}
