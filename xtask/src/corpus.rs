//! Checks a folder of other people's programs, which must compile as they are.

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use crate::process::{cargo, run, target_folder};

pub(crate) fn check(folder: &Path) -> Result<()> {
    run(&mut cargo("build --workspace --exclude xtask"))?;
    run(Command::new(target_folder()?.join("debug/alc")).arg("check").arg(folder))
}
