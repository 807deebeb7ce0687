//! A user's project in either language, with the package from the checkout. The bench uses this too.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{Output, Project, repository};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Host {
    Python,
    TypeScript,
}

pub(crate) fn variable(name: &str) -> PathBuf {
    std::env::var_os(name).unwrap_or_else(|| panic!("`cargo xtask test` sets {name}")).into()
}

pub(crate) fn copy_files(project: &Project, folder: &str) {
    for file in fs::read_dir(repository().join(folder)).unwrap().map(Result::unwrap) {
        if file.path().is_file() {
            fs::copy(file.path(), project.path("").join(file.file_name())).unwrap();
        }
    }
}

/// With the same variables as `alc` gets in the project.
pub(crate) fn command_in(project: &Project, program: impl AsRef<Path>) -> Command {
    let mut command = Command::new(program.as_ref());
    for (name, _) in project.command(&[]).get_envs() {
        command.env_remove(name);
    }
    command.current_dir(project.path(""));
    command
}

/// A program from npm, such as `tsc`.
pub(crate) fn node_tool(project: &Project, name: &str) -> Command {
    let modules = variable("ALC_TEST_TYPESCRIPT").join("node_modules");
    let mut command = command_in(project, modules.join(".bin").join(name));
    command.env("NODE_PATH", modules);
    command
}

impl Host {
    pub(crate) const BOTH: [Host; 2] = [Host::Python, Host::TypeScript];

    pub(crate) fn name(self) -> &'static str {
        if self == Host::Python { "python" } else { "typescript" }
    }

    /// Writes the module for `NAME.al`, and gives its file's name.
    pub(crate) fn generate(self, project: &Project, name: &str) -> String {
        let module = format!("{name}.{}", if self == Host::Python { "py" } else { "ts" });
        project.alc(&["-i", &format!("{name}.al"), "-o", &module]).exits(0);
        module
    }

    /// The programs, their modules, and the code in this language that uses them.
    pub(crate) fn sources(self) -> Project {
        let project = Project::new("");
        copy_files(&project, "tests/compiler/programs");
        copy_files(&project, "tests/hosts/programs");
        copy_files(&project, &format!("tests/hosts/{}", self.name()));
        for name in ["awkward", "hazards", "payroll", "shop", "typed"] {
            self.generate(&project, name);
        }
        if self == Host::TypeScript {
            let installed = variable("ALC_TEST_TYPESCRIPT");
            project.write("package.json", r#"{"type": "module"}"#);
            fs::create_dir(project.path("node_modules")).unwrap();
            for (from, to) in [("alc", "alc"), ("node_modules/@types", "@types")] {
                std::os::unix::fs::symlink(
                    installed.join(from),
                    project.path("node_modules").join(to),
                )
                .unwrap();
            }
        }
        project
    }

    /// As [`Host::sources`], and ready to run.
    pub(crate) fn project(self) -> Project {
        let project = self.sources();
        if self == Host::TypeScript {
            Output::of(node_tool(&project, "tsc").args(["--noCheck", "--declaration", "false"]))
                .exits(0);
        }
        project
    }

    /// Its interpreter.
    pub(crate) fn command(self, project: &Project) -> Command {
        let mut command = match self {
            Host::Python => command_in(project, variable("ALC_TEST_HOST_PYTHON")),
            Host::TypeScript => command_in(project, "node"),
        };
        let package = repository().join("crates/alc-python/src");
        command.env("PYTHONPATH", package).env("ALC_BINARY", env!("CARGO_BIN_EXE_alc"));
        command
    }

    pub(crate) fn script(self, project: &Project, name: &str) -> Command {
        let mut command = self.command(project);
        command.arg(format!("{name}.{}", if self == Host::Python { "py" } else { "js" }));
        command
    }
}
