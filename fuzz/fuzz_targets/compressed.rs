//! gzip, zstd and UTF-16, and the detection of what they hold.

#![no_main]

libfuzzer_sys::fuzz_target!(
    init: minebatch_fuzz::allow_caught_panics(),
    |bytes: &[u8]| minebatch_fuzz::check(bytes, None)
);
