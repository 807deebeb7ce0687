//! Pinned packages from PyPI, each set in a virtual environment in the target folder.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use crate::prerequisites::{PYTHON, UV};
use crate::process::{run, target_folder};

/// Installs them if need be, and gives the environment's Python. `requirements` is the text of a
/// requirements file.
pub(crate) fn install(name: &str, requirements: &str) -> Result<PathBuf> {
    let folder = target_folder()?.join("programs").join(name);
    fs::create_dir_all(&folder)?;
    let lock = File::create(folder.join("lock"))?;
    lock.lock()?;
    let [venv, wanted, mark] = ["venv", "requirements.txt", "installed"].map(|n| folder.join(n));
    let python = venv.join("bin/python");
    // The mark is written last, so an interrupted install is done again.
    if !python.exists() || fs::read_to_string(&mark).ok().as_deref() != Some(requirements) {
        fs::write(&mark, "")?;
        fs::write(&wanted, requirements)?;
        let (uv, create) = (UV.ensure()?, ["venv", "--quiet", "--clear", "--python"]);
        run(Command::new(&uv).args(create).arg(PYTHON.ensure()?).arg(&venv))?;
        let install = ["pip", "install", "--quiet", "--requirements"];
        run(Command::new(&uv).args(install).arg(&wanted).arg("--python").arg(&python))?;
        fs::rename(wanted, mark)?;
    }
    Ok(python)
}
