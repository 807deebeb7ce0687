//! The console's formatter, linter and type checker, and the validator of the OpenAPI document.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::npm;
use crate::prerequisites::{NPM, path_to};
use crate::process::{root, run};

const PACKAGES: [&str; 6] = [
    "@eslint/js@9.39.5",
    "@seriousme/openapi-schema-validator@2.11.0",
    "eslint@9.39.5",
    "globals@17.15.1",
    "prettier@3.10.3",
    "typescript@5.9.3",
];

pub(crate) fn lint() -> Result<()> {
    lint_folder(&root().join("crates/alc-host/console"))?;
    // An example is for reading, so it borrows the console's settings.
    let (page, config) = ("examples/support/page", "--config crates/alc-host/console");
    let prettier = format!("--check {config}/.prettierrc.json {page}");
    let eslint = format!("--max-warnings 0 {config}/eslint.config.mjs {page}");
    let modern = "--target es2024 --module es2022 --moduleDetection force";
    let tsc = format!("--allowJs --checkJs --noEmit --strict {modern} {page}/chat.js");
    lint_with(root(), [&prettier, &eslint, &tsc])
}

pub(crate) fn lint_folder(folder: &Path) -> Result<()> {
    lint_with(folder, ["--check .", "--max-warnings 0 .", "--checkJs --noEmit --project ."])
}

fn lint_with(folder: &Path, args: [&str; 3]) -> Result<()> {
    let modules = npm::install("console", &PACKAGES)?;
    for (program, args) in ["prettier", "eslint", "tsc"].into_iter().zip(args) {
        run(Command::new(modules.join(".bin").join(program))
            .args(args.split(' '))
            .env("PATH", path_to(&[NPM])?)
            .env("NODE_PATH", &modules)
            .current_dir(folder))?;
    }
    Ok(())
}

/// The variable that tells a test the folder of their programs.
pub(crate) fn env() -> Result<[(&'static str, PathBuf); 1]> {
    Ok([("ALC_TEST_CONSOLE_BIN", npm::install("console", &PACKAGES)?.join(".bin"))])
}
