//! The reference MCP servers, from npm, kept in the target folder.

use std::path::PathBuf;

use anyhow::Result;

use crate::npm;

const PACKAGES: [&str; 3] = [
    "@modelcontextprotocol/sdk@1.32.3",
    "@modelcontextprotocol/server-everything@2026.8.31",
    "@modelcontextprotocol/server-filesystem@2026.8.31",
];

/// Installs them if need be, and gives the variable that tells a test the folder of their programs.
pub(crate) fn env() -> Result<[(&'static str, PathBuf); 1]> {
    Ok([("ALC_TEST_MCP_BIN", npm::install("mcp-servers", &PACKAGES)?.join(".bin"))])
}
