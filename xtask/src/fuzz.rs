//! Runs the reader's fuzz target under libFuzzer. It needs a C++ compiler, and no nightly Rust.

use anyhow::Result;

use crate::process::{cargo, run, target_folder};

const COVERAGE: &str = "-C passes=sancov-module -C llvm-args=-sanitizer-coverage-level=4 \
    -C llvm-args=-sanitizer-coverage-inline-8bit-counters \
    -C llvm-args=-sanitizer-coverage-pc-table -C llvm-args=-sanitizer-coverage-trace-compares \
    -C opt-level=2";

/// The texts that it found worth keeping, and any that failed, stay in the target folder.
pub(crate) fn reader(seconds: &str) -> Result<()> {
    let folder = target_folder()?.join("fuzz");
    std::fs::create_dir_all(folder.join("texts"))?;
    // With a target, the flags do not reach build scripts.
    let mut fuzz = cargo("run --package alc-reader-fuzz --target host-tuple --");
    fuzz.env("RUSTFLAGS", COVERAGE).env("CARGO_TARGET_DIR", &folder);
    fuzz.arg(folder.join("texts")).arg(format!("-artifact_prefix={}/", folder.display()));
    run(fuzz
        .args([&format!("-max_total_time={seconds}"), "-timeout=2", "-verbosity=0"])
        .arg("-print_final_stats=1"))
}
