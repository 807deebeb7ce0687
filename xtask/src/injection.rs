//! AgentDojo's attacks by prompt injection, against agents with rules.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::process::Command;

use anyhow::Result;

use crate::pip;
use crate::process::{cargo, root, run, target_folder};

pub(crate) const FOLDER: &str = "tests/bench/injection";

pub(crate) fn bench(flags: &[String]) -> Result<()> {
    let folder = root().join(FOLDER);
    let python = pip::install("agentdojo", &fs::read_to_string(folder.join("requirements.txt"))?)?;
    run(&mut cargo("build --release --package alc --bin alc"))?;
    let alc = target_folder()?.join(format!("release/alc{EXE_SUFFIX}"));
    run(Command::new(python).arg(folder.join("main.py")).arg(alc).args(flags))
}
