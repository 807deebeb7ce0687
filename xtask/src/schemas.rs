//! Pydantic and Zod, which write the schemas that the tests import, and a reference validator.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;

use crate::process::root;
use crate::{console, npm, pip};

pub(crate) const PYTHON_FOLDER: &str = "crates/alc-schema/tests/python";
const PACKAGES: [&str; 2] = ["@types/node@20.19.43", "zod@4.6.7"];

fn zod_scripts() -> Result<PathBuf> {
    npm::install_with_scripts("zod", &PACKAGES, &root().join("crates/alc-schema/tests/zod"))
}

pub(crate) fn lint() -> Result<()> {
    console::lint_folder(&zod_scripts()?)
}

/// Installs them if need be, and gives the variables that tell a test where they are.
pub(crate) fn env() -> Result<[(&'static str, PathBuf); 2]> {
    let pins = fs::read_to_string(root().join(PYTHON_FOLDER).join("requirements.txt"))?;
    let python = pip::install("schemas", &pins)?;
    Ok([("ALC_TEST_SCHEMA_PYTHON", python), ("ALC_TEST_ZOD_SCRIPTS", zod_scripts()?)])
}
