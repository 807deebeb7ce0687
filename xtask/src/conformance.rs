//! MCP's own conformance suite, from npm, and the Node that it needs.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::npm;
use crate::prerequisites::NODE_22;

const PACKAGES: [&str; 1] = ["@modelcontextprotocol/conformance@0.1.16"];

fn is_recent(node: &Path) -> bool {
    let test = "process.exit(parseInt(process.versions.node) >= 22 ? 0 : 1)";
    crate::process::succeeds(Command::new(node).args(["--eval", test]))
}

/// Installs them if need be, and gives the variables that tell a test where they are.
pub(crate) fn env() -> Result<[(&'static str, PathBuf); 2]> {
    let suite = npm::install("conformance", &PACKAGES)?.join(".bin/conformance");
    Ok([("ALC_TEST_CONFORMANCE", suite), ("ALC_TEST_NODE_22", NODE_22.ensure_that(is_recent)?)])
}
