//! The names of the input formats.

use crate::names::named_enum;

named_enum! {
    /// A way of storing boards; `docs/formats.md` has an example of each.
    pub enum InputFormat as "input format" {
        /// A number of cases, and for each its side and its rows.
        Square = "square",
        /// For each case, `ROWS COLS` and its rows.
        Rect = "rect",
        /// Rows alone, with blank lines between boards.
        Grids = "grids",
        /// JSON records or matrices: one, an array of them, or JSON Lines.
        Json = "json" | "jsonl" | "ndjson",
        /// A NumPy array of two or three dimensions.
        Npy = "npy",
        /// A table with a header, and a record on each row.
        Csv = "csv" | "tsv",
        /// A PTTACG string or link on each line.
        Pttacg = "pttacg",
        /// A Minesweeper board file.
        Mbf = "mbf" | "abf",
        /// A replay as text.
        Rawvf = "rawvf",
        /// A Minesweeper Arbiter replay.
        Avf = "avf",
        /// A Viennasweeper replay.
        Rmv = "rmv",
        /// A Metasweeper replay.
        Evf = "evf",
        /// A Minesweeper Clone replay.
        Mvf = "mvf",
        /// One board of spaced bits, under its size and its first click.
        World = "world",
        /// A table with a record on each row.
        Parquet = "parquet",
        /// NumPy's zip of arrays.
        Npz = "npz",
    }
}
