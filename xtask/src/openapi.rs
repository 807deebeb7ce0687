//! FastAPI, against which the tests run an agent, and GitHub's document, which the bench imports.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;

use crate::process::root;
use crate::{npm, pip};

pub(crate) const PYTHON_FOLDER: &str = "tests/openapi/fastapi";

/// Installs FastAPI if need be, and gives the variable that tells a test where it is.
pub(crate) fn env() -> Result<[(&'static str, PathBuf); 1]> {
    let pins = fs::read_to_string(root().join(PYTHON_FOLDER).join("requirements.txt"))?;
    Ok([("ALC_TEST_FASTAPI_PYTHON", pip::install("fastapi", &pins)?)])
}

/// The same for the document, if the bench `openapi` is among `names`, or all are wanted.
pub(crate) fn bench_env(names: &[String]) -> Result<Option<(&'static str, PathBuf)>> {
    if !names.is_empty() && names.iter().all(|name| name != "openapi") {
        return Ok(None);
    }
    let modules = npm::install("github-openapi", &["@octokit/openapi@24.0.0"])?;
    let document = modules.join("@octokit/openapi/generated/api.github.com.json");
    Ok(Some(("ALC_BENCH_GITHUB_OPENAPI", document)))
}
