//! The official clients of MCP, A2A, AG-UI and the AI SDK, from npm, and an OTLP receiver, from PyPI.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;

use crate::process::root;
use crate::{console, npm, pip};

const PACKAGES: [&str; 7] = [
    "@a2a-js/sdk@1.3.0",
    "@ag-ui/client@1.0.5",
    "@modelcontextprotocol/client@2.6.0",
    "@types/express@5.0.6",
    "@types/node@20.19.43",
    "ai@7.1.21",
    "express@5.3.0",
];

fn scripts() -> Result<PathBuf> {
    npm::install_with_scripts("interop", &PACKAGES, &root().join("tests/interop/sdk"))
}

fn phoenix() -> Result<PathBuf> {
    let pins = fs::read_to_string(root().join("tests/interop/phoenix.txt"))?;
    Ok(pip::install("phoenix", &pins)?.with_file_name("phoenix"))
}

pub(crate) fn lint() -> Result<()> {
    console::lint_folder(&scripts()?)
}

/// Installs them if need be, and gives the variables that tell a test where they are.
pub(crate) fn env() -> Result<[(&'static str, PathBuf); 2]> {
    Ok([("ALC_TEST_SDK_SCRIPTS", scripts()?), ("ALC_TEST_PHOENIX", phoenix()?)])
}
