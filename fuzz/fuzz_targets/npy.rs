#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| minebatch_fuzz::survive(
    bytes,
    Some(minebatch::InputFormat::Npy)
));
