//! Generates Rust from a checked alc program.
