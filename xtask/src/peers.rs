//! The frameworks that the bench compares alc with.

use std::fs;
use std::process::Command;

use anyhow::Result;

use crate::pip;
use crate::process::{cargo, root, run, target_folder};

pub(crate) const FOLDER: &str = "tests/bench/peers";

fn cargo_for_rig(args: &str) -> Result<Command> {
    let mut command = cargo(args);
    command.current_dir(root().join(FOLDER).join("rig"));
    command.env("CARGO_TARGET_DIR", target_folder()?.join("rig"));
    Ok(command)
}

pub(crate) fn lint() -> Result<()> {
    run(&mut cargo_for_rig("fmt --check")?)?;
    run(&mut cargo_for_rig("clippy --locked --no-default-features -- -D warnings")?)
}

pub(crate) fn bench() -> Result<()> {
    let requirements = fs::read_to_string(root().join(FOLDER).join("requirements.txt"))?;
    let python = pip::install("peers", &requirements)?;
    run(&mut cargo_for_rig("build --locked --release")?)?;
    run(cargo("bench --package alc --bench bench -- peers")
        .env("ALC_BENCH_PEERS_PYTHON", python)
        .env("ALC_BENCH_PEERS_RIG", target_folder()?.join("rig/release/with-rig")))
}
