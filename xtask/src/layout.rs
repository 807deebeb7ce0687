//! Renews the order in which a release build lays out its functions.

use anyhow::Result;

use crate::prerequisites::VALGRIND;
use crate::process::{cargo, run, target_folder};

pub(crate) fn renew() -> Result<()> {
    VALGRIND.ensure()?;
    run(cargo("rustc --locked --package alc --bin alc --release --")
        .args(["-Cstrip=none", "-Clink-arg=-Wl,-z,keep-text-section-prefix"])
        .env("ALC_NO_LAYOUT", "1"))?;
    run(cargo("bench --package alc --bench bench --profile dev -- layout")
        .env("ALC_BENCH_LAYOUT_BINARY", target_folder()?.join("release/alc")))
}
