#![no_main]

use minebatch::InputFormat;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| minebatch_fuzz::check(bytes, Some(InputFormat::Mbf)));
