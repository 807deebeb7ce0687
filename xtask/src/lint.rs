//! The formatter, the linters and the type checker of each language in the project.

use std::process::Command;

use anyhow::Result;

use crate::prerequisites::{LUA_TYPES, LUACHECK, SHELLCHECK, ensure_component};
use crate::process::{cargo, root, run, target_folder};

const SHELL_SCRIPTS: [&str; 5] = [
    ".ci/run",
    "examples/hello/self-check.sh",
    "tests/mcp/fake-server",
    "tests/real_model/bin/claude",
    "tests/temporal/tool.sh",
];

pub(crate) fn all() -> Result<()> {
    ensure_component("fmt", "rustfmt")?;
    ensure_component("clippy", "clippy")?;
    run(&mut cargo("fmt --all --check"))?;
    run(&mut cargo("clippy --workspace --features alc/temporal --all-targets -- -D warnings"))?;
    run(&mut cargo("clippy --package alc-agent --no-default-features -- -D warnings"))?;
    crate::peers::lint()?;
    crate::console::lint()?;
    crate::deployment::lint()?;
    [crate::peers::FOLDER, crate::models::FOLDER, crate::schemas::PYTHON_FOLDER]
        .into_iter()
        .try_for_each(python)?;
    python(crate::injection::FOLDER)?;
    crate::hosts::lint()?;
    crate::users::PYTHON_FOLDERS.into_iter().try_for_each(python)?;
    python(crate::openapi::PYTHON_FOLDER)?;
    crate::interop::lint()?;
    crate::schemas::lint()?;
    crate::editor::lint()?;
    run(Command::new(SHELLCHECK.ensure()?).args(SHELL_SCRIPTS).current_dir(root()))?;

    let (lua, scratch) = (root().join("crates/alc-store/src/redis"), target_folder()?.join("lua"));
    let flags =
        "--std lua51 --read-globals redis ARGV load_counts load_memory --max-line-length 100 --";
    let scripts = ["store.lua", "counts.lua", "memory.lua"].map(|name| lua.join(name));
    run(Command::new(LUACHECK.ensure()?).args(flags.split(' ')).args(scripts))?;
    let mut types = Command::new(LUA_TYPES.ensure()?);
    run(types
        .arg("--check")
        .arg(lua)
        .arg("--logpath")
        .arg(&scratch)
        .arg("--metapath")
        .arg(&scratch))
}

/// What the scripts import is not installed for this, since mypy would take a minute to read it.
fn python(folder: &str) -> Result<()> {
    let python = crate::pip::install("python-linters", "mypy==2.5.0\nruff==0.17.8\n")?;
    let module = |args: &str| {
        let mut command = Command::new(&python);
        command.arg("-m").args(args.split(' ')).current_dir(root().join(folder));
        command
    };
    run(&mut module("ruff format --check --no-cache"))?;
    run(&mut module("ruff check --no-cache"))?;
    let mypy = "mypy . --strict --ignore-missing-imports --allow-untyped-decorators --cache-dir";
    run(module(mypy).arg(target_folder()?.join("mypy")))
}
