//! Matrices as most programs write them, in one pass and with no branch on a cell's value.
//!
//! This accepts only what `serde_json` would read to the same board, and leaves the rest to it.

use super::skip_space;
use crate::board::bitmap::{Bitmap, RowBuilder};

/// Reads the matrix of booleans, zeros and ones that `text` begins with, and returns its length.
pub(super) fn matrix(text: &[u8], row: &mut RowBuilder, board: &mut Bitmap) -> Option<usize> {
    let mut rest = text.strip_prefix(b"[")?;
    board.reset(0);
    loop {
        rest = cells(skip_space(rest).strip_prefix(b"[")?, row)?;
        row.append_to(board, board.shape().rows + 1).ok()?;
        match skip_space(rest) {
            [b',', more @ ..] => rest = more,
            [b']', after @ ..] => return Some(text.len() - after.len()),
            _ => return None,
        }
    }
}

/// Reads a row up to its closing bracket, and returns what follows.
fn cells<'t>(mut text: &'t [u8], row: &mut RowBuilder) -> Option<&'t [u8]> {
    let (mut mines, mut count) = (0, 0);
    row.clear();
    loop {
        let (mine, len) = cell(text)?;
        (mines, count) = (mines | u64::from(mine) << count, count + 1);
        match &text[len..] {
            [b',', b' ', more @ ..] | [b',', more @ ..] => text = more,
            [b']', after @ ..] => {
                row.push_word(mines, count);
                return Some(after);
            }
            _ => return None,
        }
        if count == 64 {
            row.push_word(mines, count);
            (mines, count) = (0, 0);
        }
    }
}

/// Whether the cell that `text` begins with is a mine, and its length.
#[inline]
fn cell(text: &[u8]) -> Option<(bool, usize)> {
    let word = match text.first_chunk() {
        Some(bytes) => u64::from_le_bytes(*bytes),
        None => pack(text),
    };
    let is = |token: &[u8]| word & ((1 << (8 * token.len())) - 1) == pack(token);
    let len =
        [&b"0"[..], b"1", b"true", b"false"].map(|token| token.len() * usize::from(is(token)));
    Some((is(b"1") | is(b"true"), len.iter().sum())).filter(|&(_, len)| len > 0)
}

#[inline]
fn pack(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte))
}
