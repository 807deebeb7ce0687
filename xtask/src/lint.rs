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
    crate::console::lint()?;
    crate::deployment::lint()?;
    crate::peers::lint()?;
    crate::interop::lint()?;
    crate::editor::lint()?;
    run(Command::new(SHELLCHECK.ensure()?).args(SHELL_SCRIPTS).current_dir(root()))?;

    let (lua, scratch) = (root().join("crates/alc-store/src/redis"), target_folder()?.join("lua"));
    let flags = "--std lua51 --read-globals redis ARGV --max-line-length 100 --";
    run(Command::new(LUACHECK.ensure()?).args(flags.split(' ')).arg(lua.join("store.lua")))?;
    let mut types = Command::new(LUA_TYPES.ensure()?);
    run(types
        .arg("--check")
        .arg(lua)
        .arg("--logpath")
        .arg(&scratch)
        .arg("--metapath")
        .arg(&scratch))
}
