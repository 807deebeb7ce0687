//! The model servers and the converted models, kept in the user's cache folder.
//!
//! Each thing gets its final name, or its mark, only when it is whole. So an interrupted run leaves
//! nothing that a later one would trust.

use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::Model;
use crate::process::{run, succeeds};

/// Raise it when the converter's output changes.
const CONVERSION: u32 = 1;
const FILES: [&str; 4] =
    ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"];

pub(super) struct Cache {
    folder: PathBuf,
    /// Other checkouts share the folder.
    _lock: File,
}

impl Cache {
    pub(super) fn lock() -> Result<Cache> {
        let named = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|it| it.is_absolute());
        let caches = named.or_else(|| Some(env::home_dir()?.join(".cache")));
        let folder = caches.context("there is no home folder: set XDG_CACHE_HOME")?;
        let folder = folder.join("alc-xtask");
        fs::create_dir_all(&folder)
            .with_context(|| format!("cannot create {}", folder.display()))?;
        let lock = File::create(folder.join("lock"))?;
        lock.lock()?;
        Ok(Cache { folder, _lock: lock })
    }

    pub(super) fn folder(&self, name: &str) -> Result<PathBuf> {
        fs::create_dir_all(self.folder.join(name))?;
        Ok(self.folder.join(name))
    }

    /// The folder of a package's programs, which is empty if they are to be found on the `PATH`.
    pub(super) fn programs(&self, name: &str, version: &str, program: &str) -> Result<PathBuf> {
        let prefix = self.folder.join(format!("{name}-{version}"));
        // An environment cannot be moved once it is made.
        let mark = prefix.join("installed");
        if !mark.exists() {
            let has = |program| succeeds(Command::new(program).arg("--version"));
            if !has("micromamba") && has(program) {
                return Ok(PathBuf::new());
            }
            remove(&prefix)?;
            let create = "create --yes --quiet --override-channels --channel conda-forge --prefix";
            let package = format!("{name}={version}=cpu*");
            run(Command::new("micromamba").args(create.split(' ')).arg(&prefix).arg(package))
                .with_context(|| {
                    format!("the tests need {name}: put it, or micromamba, on the PATH")
                })?;
            File::create(mark)?;
        }
        Ok(prefix.join(if cfg!(windows) { "Library/bin" } else { "bin" }))
    }

    pub(super) fn weights(&self, model: &Model, programs: &Path) -> Result<PathBuf> {
        let name = model.repository.rsplit('/').next().unwrap_or_default();
        let weights = self.folder.join(format!("{name}-v{CONVERSION}.gguf"));
        if weights.exists() {
            return Ok(weights);
        }
        let scratch = self.folder.join("unfinished");
        remove(&scratch)?;
        fs::create_dir(&scratch)?;
        let hub = env::var("HF_ENDPOINT").unwrap_or_else(|_| "https://huggingface.co".into());
        for file in FILES {
            let url =
                format!("{}/{}/resolve/main/{file}", hub.trim_end_matches('/'), model.repository);
            let flags =
                "--fail --silent --show-error --location --retry 3 --speed-time 300 --output";
            run(Command::new("curl").args(flags.split(' ')).arg(scratch.join(file)).arg(url))?;
        }
        let (exact, small) = (scratch.join("exact.gguf"), scratch.join("small.gguf"));
        (model.convert)(&scratch, &exact).with_context(|| format!("cannot convert {name}"))?;
        let mut quantize = Command::new(programs.join("llama-quantize"));
        let output = quantize.args([&exact, &small]).arg("Q8_0").output();
        let output = output.context("cannot start llama-quantize")?;
        let log = String::from_utf8_lossy(&output.stderr);
        anyhow::ensure!(output.status.success(), "llama-quantize failed:\n{log}");
        File::options().append(true).open(&small)?.sync_all()?;
        fs::rename(small, &weights)?;
        remove(&scratch)?;
        Ok(weights)
    }
}

fn remove(folder: &Path) -> Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    Ok(())
}
