//! Where the real models are.

#![allow(dead_code, reason = "the tests and the bench each use a part of it")]

use std::sync::{Mutex, MutexGuard, PoisonError};

/// SmolLM2-135M, on llama.cpp.
pub(crate) const SMALL: &str = "ALC_TEST_MODEL_URL";
/// SmolLM2-1.7B, on llama.cpp.
pub(crate) const CALLING: &str = "ALC_TEST_CALLING_MODEL_URL";
/// The same, on Ollama.
pub(crate) const OLLAMA: &str = "ALC_TEST_OLLAMA_URL";

pub(crate) fn at(variable: &str) -> String {
    std::env::var(variable).unwrap_or_else(|_| {
        panic!("{variable} is not set: use `cargo xtask test` or `cargo xtask bench`, which set it")
    })
}

pub(crate) fn url() -> String {
    at(SMALL)
}

/// A server keeps one prompt in its cache, and uses every core.
pub(crate) fn turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}
