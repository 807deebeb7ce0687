//! The linters and the type checker of the VS Code extension and of the test that drives Neovim.

use std::process::Command;

use anyhow::Result;

use crate::npm;
use crate::prerequisites::{LUACHECK, NPM, path_to};
use crate::process::{root, run};

const PACKAGES: [&str; 6] = [
    "@eslint/js@9.39.5",
    "@types/node@20.11.30",
    "@types/vscode@1.82.0",
    "eslint@9.39.5",
    "typescript@5.9.3",
    "vscode-languageclient@9.0.1",
];

pub(crate) fn lint() -> Result<()> {
    // The files go beside the packages, so that none is installed in the checkout.
    let modules = npm::install("vscode", &PACKAGES)?;
    for file in ["extension.js", "eslint.config.mjs", "tsconfig.json"] {
        std::fs::copy(root().join("grammar/vscode").join(file), modules.with_file_name(file))?;
    }
    for (program, args) in [("eslint", "--max-warnings 0 ."), ("tsc", "--project .")] {
        run(Command::new(modules.join(".bin").join(program))
            .args(args.split(' '))
            .env("PATH", path_to(&[NPM])?)
            .current_dir(modules.with_file_name("")))?;
    }
    let flags = "--std luajit --read-globals vim -- tests/editor/neovim.lua";
    run(Command::new(LUACHECK.ensure()?).args(flags.split(' ')).current_dir(root()))
}
