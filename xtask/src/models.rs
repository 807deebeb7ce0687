//! Renews the table of models.

use std::fs;
use std::process::{Command, Stdio};
use std::time::SystemTime;

use anyhow::{Result, ensure};

use crate::pip;
use crate::process::root;

pub(crate) const FOLDER: &str = "xtask/models";
const SOURCES: &str = "litellm\ngenai-prices\npydantic-ai-slim[openai]\n";

pub(crate) fn renew() -> Result<()> {
    // The day is part of the text, so that the newest releases are installed.
    let day = SystemTime::UNIX_EPOCH.elapsed()?.as_secs() / 86_400;
    let python = pip::install("models", &format!("# {day}\n{SOURCES}"))?;
    let script = root().join(FOLDER).join("table.py");
    let output = Command::new(python).arg(script).stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "the table is left as it was");
    Ok(fs::write(root().join("stdlib/models.tsv"), output.stdout)?)
}
