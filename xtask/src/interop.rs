//! The official MCP and A2A SDKs, from npm, and an OTLP receiver, from PyPI.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use crate::prerequisites::{PYTHON, UV};
use crate::process::{root, run, target_folder};
use crate::{console, npm};

const PACKAGES: [&str; 5] = [
    "@a2a-js/sdk@1.3.0",
    "@modelcontextprotocol/client@2.6.0",
    "@types/express@5.0.6",
    "@types/node@20.19.43",
    "express@5.3.0",
];

/// Node looks for a module's packages in the folders above it, so the scripts are copied there.
fn scripts() -> Result<PathBuf> {
    let folder = npm::install("interop", &PACKAGES)?.with_file_name("scripts");
    fs::create_dir_all(&folder)?;
    for file in fs::read_dir(root().join("tests/interop/sdk"))? {
        let file = file?;
        fs::copy(file.path(), folder.join(file.file_name()))?;
    }
    Ok(folder)
}

fn phoenix() -> Result<PathBuf> {
    let folder = target_folder()?.join("programs").join("phoenix");
    fs::create_dir_all(&folder)?;
    let lock = File::create(folder.join("lock"))?;
    lock.lock()?;
    let (mark, venv) = (folder.join("installed"), folder.join("venv"));
    let program = |name: &str| venv.join("bin").join(name);
    let pins = root().join("tests/interop/phoenix.txt");
    if fs::read(&mark).ok() != Some(fs::read(&pins)?) {
        let (uv, create) = (UV.ensure()?, ["venv", "--quiet", "--clear", "--python"]);
        run(Command::new(&uv).args(create).arg(PYTHON.ensure()?).arg(&venv))?;
        let install = ["pip", "sync", "--quiet", "--python"];
        run(Command::new(&uv).args(install).arg(program("python")).arg(&pins))?;
        fs::copy(pins, mark)?;
    }
    Ok(program("phoenix"))
}

pub(crate) fn lint() -> Result<()> {
    console::lint_folder(&scripts()?)
}

/// Installs them if need be, and gives the variables that tell a test where they are.
pub(crate) fn env() -> Result<[(&'static str, PathBuf); 2]> {
    Ok([("ALC_TEST_SDK_SCRIPTS", scripts()?), ("ALC_TEST_PHOENIX", phoenix()?)])
}
