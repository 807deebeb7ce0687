//! The Python frameworks that the bench compares alc with.

use std::fs;
use std::process::Command;

use anyhow::Result;

use crate::pip;
use crate::process::{cargo, root, run, target_folder};

const FOLDER: &str = "tests/bench/peers";

pub(crate) fn bench() -> Result<()> {
    let requirements = fs::read_to_string(root().join(FOLDER).join("requirements.txt"))?;
    let python = pip::install("peers", &requirements)?;
    run(cargo("bench --package alc --bench bench -- peers").env("ALC_BENCH_PEERS_PYTHON", python))
}

/// The frameworks are not installed for this, since mypy would take a minute to read them. The
/// bench shows that they are called rightly.
pub(crate) fn lint() -> Result<()> {
    let python = pip::install("python-linters", "mypy==2.5.0\nruff==0.17.8\n")?;
    let module = |args: &str| {
        let mut command = Command::new(&python);
        command.arg("-m").args(args.split(' ')).current_dir(root().join(FOLDER));
        command
    };
    run(&mut module("ruff format --check --no-cache"))?;
    run(&mut module("ruff check --no-cache"))?;
    let mypy = "mypy . --strict --ignore-missing-imports --allow-untyped-decorators --cache-dir";
    run(module(mypy).arg(target_folder()?.join("mypy")))
}
