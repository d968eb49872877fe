//! Grids as JSON matrices.
//!
//! The plain way formats each cell and appends it. Here the text of a cell comes from a table as one word,
//! which is always stored whole. The next cell then overwrites what was too much.

use super::buffer::{Buffer, FOUR_DIGITS};
use crate::{
    bitmap::codes,
    metrics::position::millionths,
    simd::{Backend, dispatch},
};

/// The text of a cell, and how many of those bytes count.
type Spelling = ([u8; 8], usize);

/// Writes `[[a,b],[c,d]]` for rows of `cols` cells.
#[inline(always)]
fn write<T: Copy>(cells: &[T], cols: usize, out: &mut Buffer, spell: impl Fn(T) -> Spelling) {
    out.put(b"[");
    for row in cells.chunks_exact(cols) {
        let (room, mut len) = (out.spare(9 * cols + 10), 1);
        room[0] = b'[';
        for &cell in row {
            let ((text, used), place) = (spell(cell), &mut room[len..len + 9]);
            place[..8].copy_from_slice(&text);
            place[used.min(8)] = b',';
            len += used + 1;
        }
        room[len - 1..=len].copy_from_slice(b"],");
        out.keep(len + 1);
    }
    out.replace_last(b']');
}

/// Odds as `0.123456`.
#[inline(always)]
pub(super) fn spell_odds(millionths: u32) -> [u8; 8] {
    let digits = |number: u32| u64::from(u32::from_le_bytes(FOUR_DIGITS[number as usize]));
    let (high, low) = (digits((millionths / 10_000).min(100)), digits(millionths % 10_000));
    (high >> 8 & 0xff | u64::from(b'.') << 8 | high & 0xffff_0000 | low << 32).to_le_bytes()
}

pub(super) fn write_odds(backend: Backend, odds: &[f64], cols: usize, out: &mut Buffer) {
    let mut rounded = vec![0; odds.len()];
    dispatch!(backend, _ => for (rounded, &odds) in rounded.iter_mut().zip(odds) {
        *rounded = millionths(odds) as u32;
    });
    write(&rounded, cols, out, |millionths| (spell_odds(millionths), 8));
}

/// Takes a position's codes, a byte each.
pub(super) fn write_position(cells: &[u8], cols: usize, out: &mut Buffer) {
    let spellings: [Spelling; 16] = std::array::from_fn(|code| match codes::number(code as u8) {
        number @ 0.. => ([b'0' + number as u8; 8], 1),
        number => ([b'-', b'0' + number.unsigned_abs(), 0, 0, 0, 0, 0, 0], 2),
    });
    write(cells, cols, out, |code| spellings[usize::from(code % 16)]);
}

/// For every four cells: their text as `true,` and `false,`, and in the last byte its length.
static FOUR_BOOLEANS: std::sync::LazyLock<[[u8; 32]; 16]> = std::sync::LazyLock::new(|| {
    std::array::from_fn(|cells| {
        let text = [0, 1, 2, 3].map(|bit| ["false,", "true,"][cells >> bit & 1]).concat();
        let mut entry = [text.len() as u8; 32];
        entry[..text.len()].copy_from_slice(text.as_bytes());
        entry
    })
});

/// Writes one row of a layout as `[false,true]`, after an `opener`.
pub(super) fn write_booleans(opener: u8, row: &[u64], cols: usize, out: &mut Buffer) {
    let (table, room, mut len) = (&*FOUR_BOOLEANS, out.spare(6 * cols + 34), 2);
    room[..2].copy_from_slice(&[opener, b'[']);
    for col in (0..cols).step_by(4) {
        let entry = &table[(row[col / 64] >> (col % 64)) as usize % 16];
        room[len..len + 32].copy_from_slice(entry);
        len += usize::from(entry[31]);
    }
    // The padding after the row is clear, and so was written as `false,`.
    out.keep(len - 6 * (cols.next_multiple_of(4) - cols));
    out.replace_last(b']');
}
