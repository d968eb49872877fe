//! Text and JSON must read the same with the fast paths, in small pieces, as without them in one.

#![no_main]

use std::sync::atomic::Ordering::Relaxed;

use minebatch::{GENERAL_PARSERS_ONLY, InputFormat, SimdLevel, Solver};
use minebatch_fuzz::read;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // The length picks the settings, so that any plain file is a good seed.
    let choice = bytes.len();
    let solver = match choice % 5 {
        0 => Solver::new().mine("-1").input_format(InputFormat::Grids),
        1 => Solver::new().mine("-1"),
        2 => Solver::new().pairs("mines").shape("16,30"),
        _ => Solver::new(),
    };
    let levels = Vec::from_iter(SimdLevel::available());
    GENERAL_PARSERS_ONLY.store(true, Relaxed);
    let expected = read(solver.clone(), bytes);
    GENERAL_PARSERS_ONLY.store(false, Relaxed);
    let solver = solver.simd(levels[choice % levels.len()]);
    assert_eq!(read(solver.chunk_size([97, 600, 1 << 20][choice / 5 % 3]), bytes), expected);
});
