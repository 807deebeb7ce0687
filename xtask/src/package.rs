//! Builds the wheel and the npm package for this machine. It needs only Python, pip and npm, so it
//! runs on every system that a release is built on.

use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use crate::process::{cargo, root, run, target_folder};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const NPM_FOLDER: &str = "crates/alc-typescript";
pub(crate) const PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };
pub(crate) const NPM: &str = if cfg!(windows) { "npm.cmd" } else { "npm" };

pub(crate) fn build(args: &[String]) -> Result<()> {
    let (mut binary, mut out, mut only) = (None, None, None);
    let mut args = args.iter();
    while let Some(arg) = args.next() {
        let mut path =
            || anyhow::Ok(std::path::absolute(args.next().context("a path is missing")?)?);
        match arg.as_str() {
            "--binary" => binary = Some(path()?),
            "--out" => out = Some(path()?),
            "python" | "typescript" if only.is_none() => only = Some(arg.as_str()),
            _ => {
                bail!("usage: cargo xtask package [python|typescript] [--binary FILE] [--out DIR]")
            }
        }
    }
    let binary = binary.map_or_else(release_binary, Ok)?;
    ensure!(binary.is_file(), "{} is no file", binary.display());
    let out = out.map_or_else(|| target_folder().map(|it| it.join("packages")), Ok)?;
    fs::create_dir_all(&out)?;
    if only != Some("typescript") {
        let mut pip = Command::new(PYTHON);
        pip.args(["-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir"]).arg(&out);
        run(pip.arg(root().join("crates/alc-python")).env("ALC_BINARY", &binary))?;
    }
    if only != Some("python") {
        tarball(&binary, &out)?;
    }
    eprintln!("built into {}", out.display());
    Ok(())
}

fn release_binary() -> Result<PathBuf> {
    run(&mut cargo("build --release --locked --package alc"))?;
    Ok(target_folder()?.join(format!("release/alc{EXE_SUFFIX}")))
}

pub(crate) fn copy_files(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to)?;
    for file in fs::read_dir(from)? {
        let file = file?;
        if file.path().is_file() {
            fs::copy(file.path(), to.join(file.file_name()))?;
        }
    }
    Ok(())
}

pub(crate) fn copy_npm_sources(to: &Path) -> Result<()> {
    copy_files(&root().join(NPM_FOLDER), to)?;
    copy_files(&root().join(NPM_FOLDER).join("src"), &to.join("src"))
}

/// It is packed from a copy, which says what system it is for, so npm refuses it on any other.
fn tarball(binary: &Path, out: &Path) -> Result<()> {
    let stage = tempfile::tempdir()?;
    let folder = stage.path().join(NPM_FOLDER);
    for name in ["LICENSE-APACHE", "LICENSE-MIT"] {
        fs::copy(root().join(name), stage.path().join(name))?;
    }
    copy_npm_sources(&folder)?;
    let os = match OS {
        "macos" => "darwin",
        "windows" => "win32",
        other => other,
    };
    let cpu = match ARCH {
        "x86_64" => "x64",
        "aarch64" => "arm64",
        other => other,
    };
    let mut manifest: Value = serde_json::from_slice(&fs::read(folder.join("package.json"))?)?;
    ensure!(manifest["version"] == VERSION, "{NPM_FOLDER}/package.json is not at {VERSION}");
    (manifest["os"], manifest["cpu"]) = (json!([os]), json!([cpu]));
    fs::write(folder.join("package.json"), serde_json::to_string_pretty(&manifest)?)?;
    for args in
        ["install --ignore-scripts --no-audit --no-fund --include=dev", "pack --loglevel=warn"]
    {
        run(Command::new(NPM)
            .args(args.split(' '))
            .env("ALC_BINARY", binary)
            .current_dir(&folder))?;
    }
    let name = format!("alc-{VERSION}");
    fs::copy(folder.join(format!("{name}.tgz")), out.join(format!("{name}-{os}-{cpu}.tgz")))?;
    Ok(())
}
