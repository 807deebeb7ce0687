//! `cargo xtask fuzz`: the reader's laws, on text that libFuzzer makes up.

#![no_main]

#[path = "../tests/reader/laws.rs"]
mod laws;

libfuzzer_sys::fuzz_target!(|text: &str| laws::hold_for(text));
