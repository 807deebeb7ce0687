//! The Python frameworks that the bench compares alc with.

use std::fs;

use anyhow::Result;

use crate::pip;
use crate::process::{cargo, root, run};

pub(crate) const FOLDER: &str = "tests/bench/peers";

pub(crate) fn bench() -> Result<()> {
    let requirements = fs::read_to_string(root().join(FOLDER).join("requirements.txt"))?;
    let python = pip::install("peers", &requirements)?;
    run(cargo("bench --package alc --bench bench -- peers").env("ALC_BENCH_PEERS_PYTHON", python))
}
