//! What the tests of the Python and TypeScript packages need, and the linters of both.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::prerequisites::{NPM, path_to};
use crate::process::{root, run, target_folder};
use crate::{npm, package, pip};

const PYTHON_PACKAGES: &str = "black==26.12.0
hatchling==1.33.0
mypy==2.5.0
pydantic==2.14.4
pytest==9.2.0
ruff==0.17.8
";

const NODE_PACKAGES: [&str; 7] = [
    "@eslint/js@9.39.5",
    "@types/node@20.19.43",
    "eslint@9.39.5",
    "globals@17.15.1",
    "prettier@3.10.3",
    "typescript-eslint@8.79.0",
    "typescript@5.9.3",
];

/// The folder that has the tools' `node_modules`, and beside that a copy of the package as `alc`.
fn typescript() -> Result<PathBuf> {
    let folder = npm::install("typescript", &NODE_PACKAGES)?.with_file_name("");
    let copy = folder.join("alc");
    if copy.exists() {
        fs::remove_dir_all(&copy)?;
    }
    package::copy_npm_sources(&copy)?;
    Ok(folder)
}

fn node_tool(installed: &Path, line: &str, folder: &Path) -> Result<()> {
    let (modules, mut words) = (installed.join("node_modules"), line.split(' '));
    let mut command = Command::new(modules.join(".bin").join(words.next().unwrap_or_default()));
    command.env("PATH", path_to(&[NPM])?).env("NODE_PATH", &modules);
    run(command.args(words).current_dir(folder))
}

/// The tests and the examples import generated modules, so a test checks their types.
pub(crate) fn lint() -> Result<()> {
    let python = pip::install("hosts", PYTHON_PACKAGES)?;
    let module = |args: &str| {
        let mut command = Command::new(&python);
        command.arg("-m").args(args.split(' ')).current_dir(root());
        command
    };
    let folders = "crates/alc-python examples/python tests/hosts/python";
    let settings = "--no-cache --config tests/hosts/python/ruff.toml";
    run(&mut module(&format!("ruff format --check {settings} {folders}")))?;
    run(&mut module(&format!("ruff check {settings} {folders}")))?;
    let mypy = "mypy --strict crates/alc-python/hatch_build.py crates/alc-python/src --cache-dir";
    run(module(mypy).arg(target_folder()?.join("mypy-hosts")))?;

    let installed = typescript()?;
    let files = "{crates/alc-typescript,examples/typescript,tests/hosts/typescript}/**/*.{ts,mjs}";
    let config = "--config crates/alc-typescript";
    node_tool(&installed, &format!("prettier --check {config}/.prettierrc.json {files}"), root())?;
    let eslint =
        format!("eslint --max-warnings 0 --ignore-pattern **/dist {config}/eslint.config.mjs");
    node_tool(&installed, &format!("{eslint} {files}"), root())?;
    node_tool(&installed, "tsc --checkJs", &installed.join("alc"))
}

/// Installs them if need be, and gives the variables that tell a test where they are.
pub(crate) fn env() -> Result<[(&'static str, PathBuf); 3]> {
    let installed = typescript()?;
    node_tool(&installed, "tsc --project tsconfig.build.json", &installed.join("alc"))?;
    Ok([
        ("ALC_TEST_HOST_PYTHON", pip::install("hosts", PYTHON_PACKAGES)?),
        ("ALC_TEST_TYPESCRIPT", installed),
        ("ALC_TEST_XTASK", std::env::current_exe()?),
    ])
}
