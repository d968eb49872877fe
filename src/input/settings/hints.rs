//! The advice that messages give about a cell that a layout can't have.

pub(in crate::input) const CLOSED_CELL: &str =
    "that is a closed cell, so this is a position: ask for `odds`, or for a column such as `safe`";

pub(in crate::input) fn is_closed(cell: &[u8]) -> bool {
    cell == b"?" || crate::text::number(cell) == Some(-2.0)
}

/// The end of the message for an unknown `cell`, in a row of `cols` cells.
pub(in crate::input) fn ask_for_mine(cell: &[u8], cols: usize) -> &'static str {
    match cols {
        _ if is_closed(cell) => CLOSED_CELL,
        _ if cell == b" " => "if spaces are safe cells, say so with «safe= »",
        2 => {
            "if these are coordinates, records of them are read with «pairs» and «shape»; \
             if it is a grid, say which value is a mine with «mine»"
        }
        _ => "say which value is a mine with «mine»",
    }
}
