//! PyJWT, which signs the tests' tokens, and what `examples/support` needs.

use std::path::PathBuf;

use anyhow::Result;

use crate::pip;

const PACKAGES: &str = "cryptography==51.0.1
psycopg[binary]==3.3.11
pydantic==2.14.4
pyjwt==2.15.1
";

pub(crate) const PYTHON_FOLDERS: [&str; 2] = ["examples/support", "tests/users"];

/// Installs them if need be, and gives the variable that tells a test their Python.
pub(crate) fn env() -> Result<[(&'static str, PathBuf); 1]> {
    Ok([("ALC_TEST_USERS_PYTHON", pip::install("users", PACKAGES)?)])
}
