//! Runs `examples/repair` on a fresh copy of its project.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::process::{cargo, root, run, succeeds, target_folder};

const LIBRARY: &str = "src/lib.rs";

pub(crate) fn show(flags: &[String]) -> Result<()> {
    // The whole workspace's features, so that `install-check` can reuse what is built here.
    run(&mut cargo("build --workspace --exclude xtask --exclude alc-reader-fuzz"))?;
    let (example, target) = (root().join("examples/repair"), target_folder()?);
    let (original, copy) = (example.join("project"), target.join("repair"));
    if copy.exists() {
        fs::remove_dir_all(&copy)?;
    }
    copy_folder(&original, &copy)?;
    let tests_pass = || succeeds(cargo("test --offline --target-dir target").current_dir(&copy));
    ensure!(!tests_pass(), "{} has no failing test to repair", original.display());
    eprintln!("\nA test fails in {}, a copy of examples/repair/project.", copy.display());

    let mut alc = Command::new(target.join("debug/alc"));
    alc.arg("run").arg(example.join("agent.al")).arg("Make the tests pass.");
    alc.arg("--workspace").arg(&copy).args(flags);
    if !flags.iter().any(|flag| flag.split('=').next() == Some("--model")) {
        eprintln!("No --model was given, so a script plays the model. Everything else is real.");
        alc.arg("--script").arg(example.join("script.json"));
    }
    eprintln!();
    ensure!(alc.status()?.success(), "the agent did not finish the repair");

    let (before, after) =
        (fs::read_to_string(original.join(LIBRARY))?, fs::read_to_string(copy.join(LIBRARY))?);
    let mut diff = diffy::DiffOptions::new();
    diff.set_original_filename(LIBRARY).set_modified_filename(LIBRARY);
    println!("\n{}", diff.create_patch(&before, &after));
    ensure!(tests_pass(), "the agent's answer was accepted, yet the tests fail");
    println!("Verified: the tests pass.");
    Ok(())
}

fn copy_folder(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        if entry.file_type()?.is_file() {
            fs::copy(entry.path(), to.join(entry.file_name()))?;
        } else if entry.file_name() != "target" {
            copy_folder(&entry.path(), &to.join(entry.file_name()))?;
        }
    }
    Ok(())
}
