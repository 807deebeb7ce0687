//! Pinned packages from npm, kept in the target folder.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::prerequisites::{NPM, path_to};
use crate::process::{run, target_folder};

/// Installs them if need be, and gives their `node_modules`.
pub(crate) fn install(name: &str, packages: &[&str]) -> Result<PathBuf> {
    let folder = target_folder()?.join("programs").join(name);
    fs::create_dir_all(&folder)?;
    let lock = File::create(folder.join("lock"))?;
    lock.lock()?;
    // It is written last, so an interrupted install is done again.
    let (mark, wanted) = (folder.join("installed"), packages.join("\n"));
    if fs::read_to_string(&mark).ok().as_ref() != Some(&wanted) {
        let install = "install --save-exact --ignore-scripts --no-audit --no-fund --prefix";
        let mut npm = Command::new("npm");
        run(npm
            .env("PATH", path_to(&[NPM])?)
            .args(install.split(' '))
            .arg(&folder)
            .args(packages))?;
        fs::write(mark, wanted)?;
    }
    Ok(folder.join("node_modules"))
}

/// Node looks for a module's packages in the folders above it, so the scripts are copied there.
/// It gives the folder of the copies.
pub(crate) fn install_with_scripts(
    name: &str,
    packages: &[&str],
    scripts: &Path,
) -> Result<PathBuf> {
    let folder = install(name, packages)?.with_file_name("scripts");
    fs::create_dir_all(&folder)?;
    for file in fs::read_dir(scripts)? {
        let file = file?;
        fs::copy(file.path(), folder.join(file.file_name()))?;
    }
    Ok(folder)
}
