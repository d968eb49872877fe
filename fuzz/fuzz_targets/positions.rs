#![no_main]

libfuzzer_sys::fuzz_target!(
    init: minebatch_fuzz::allow_caught_panics(),
    |bytes: &[u8]| minebatch_fuzz::check_positions(bytes)
);
