//! Installs what the tests need and the machine lacks.

use std::env;
use std::ffi::{OsStr, OsString};
use std::process::Command;

use anyhow::{Context, Result, bail};

use crate::process::{cargo, run, succeeds, target_folder};

pub(crate) fn ensure_linters() -> Result<()> {
    for (subcommand, component) in [("fmt", "rustfmt"), ("clippy", "clippy")] {
        if !succeeds(cargo(subcommand).arg("--version")) {
            run(Command::new("rustup").args(["component", "add", component]))
                .with_context(|| format!("install {component}, and try again"))?;
        }
    }
    Ok(())
}

fn is_installed(program: impl AsRef<OsStr>) -> bool {
    succeeds(Command::new(program).arg("--version"))
}

/// Makes sure of `redis-server`. Gives a longer `PATH` if the present one does not lead to it.
pub(crate) fn path_with_redis() -> Result<Option<OsString>> {
    if is_installed("redis-server") {
        return Ok(None);
    }
    let prefix = target_folder()?.join("redis");
    let own_copy = prefix.join("bin/redis-server");
    if !is_installed(&own_copy) {
        if is_installed("apt-get") && install_with_apt().is_ok() && is_installed("redis-server") {
            return Ok(None);
        }
        if is_installed("micromamba") {
            let create = "create --yes --override-channels --channel conda-forge redis-server";
            run(Command::new("micromamba").args(create.split(' ')).arg("--prefix").arg(&prefix))?;
        }
    }
    if !is_installed(&own_copy) {
        bail!(
            "the tests need `redis-server`, and neither apt-get nor micromamba could install it: \
             put it on the PATH (on macOS, `brew install redis`), and try again"
        );
    }
    let path = env::var_os("PATH").unwrap_or_default();
    Ok(Some(env::join_paths(env::split_paths(&path).chain([prefix.join("bin")]))?))
}

fn install_with_apt() -> Result<()> {
    let is_root = Command::new("id").arg("-u").output()?.stdout.trim_ascii() == b"0";
    for args in ["update", "install --yes --no-install-recommends redis-server"] {
        let mut command = Command::new(if is_root { "env" } else { "sudo" });
        run(command.args(["DEBIAN_FRONTEND=noninteractive", "apt-get"]).args(args.split(' ')))?;
    }
    Ok(())
}
