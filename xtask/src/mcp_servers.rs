//! The reference MCP servers, from npm, kept in the target folder.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use crate::prerequisites::{NPM, path_to};
use crate::process::{run, target_folder};

const PACKAGES: [&str; 3] = [
    "@modelcontextprotocol/sdk@1.32.3",
    "@modelcontextprotocol/server-everything@2026.8.31",
    "@modelcontextprotocol/server-filesystem@2026.8.31",
];

/// Installs them if need be, and gives the variable that tells a test the folder of their programs.
pub(crate) fn env() -> Result<[(&'static str, PathBuf); 1]> {
    let folder = target_folder()?.join("programs/mcp-servers");
    fs::create_dir_all(&folder)?;
    let lock = File::create(folder.join("lock"))?;
    lock.lock()?;
    // It is written last, so an interrupted install is done again.
    let (mark, wanted) = (folder.join("installed"), PACKAGES.join("\n"));
    if fs::read_to_string(&mark).ok().as_ref() != Some(&wanted) {
        let install = "install --save-exact --ignore-scripts --no-audit --no-fund --prefix";
        let mut npm = Command::new("npm");
        run(npm
            .env("PATH", path_to(&[NPM])?)
            .args(install.split(' '))
            .arg(&folder)
            .args(PACKAGES))?;
        fs::write(mark, wanted)?;
    }
    Ok([("ALC_TEST_MCP_BIN", folder.join("node_modules/.bin"))])
}
