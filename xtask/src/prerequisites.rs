//! Installs what the tests need and the machine lacks.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};

use crate::process::{cargo, run, succeeds, target_folder};

/// A program, with its package in Debian and in conda-forge.
pub(crate) struct Program {
    name: &'static str,
    apt: Option<&'static str>,
    conda: Option<&'static str>,
}

pub(crate) const REDIS: Program =
    Program { name: "redis-server", apt: Some("redis-server"), conda: Some("redis-server") };
pub(crate) const POSTGRES: Program =
    Program { name: "initdb", apt: Some("postgresql"), conda: Some("postgresql=18.6") };
pub(crate) const CURL: Program = Program { name: "curl", apt: Some("curl"), conda: Some("curl") };
pub(crate) const NPM: Program = Program { name: "npm", apt: Some("npm"), conda: Some("nodejs") };
pub(crate) const NODE_22: Program =
    Program { name: "node", apt: None, conda: Some("nodejs=22.22.3") };
pub(crate) const Z3: Program = Program { name: "z3", apt: Some("z3"), conda: None };
pub(crate) const LEAN: Program = Program { name: "lean", apt: None, conda: Some("lean4=4.33.0") };
pub(crate) const PYTHON: Program = Program { name: "python3", apt: Some("python3"), conda: None };
pub(crate) const NVIM: Program = Program { name: "nvim", apt: None, conda: Some("nvim=0.12.2") };
pub(crate) const UV: Program = Program { name: "uv", apt: None, conda: Some("uv") };
pub(crate) const PRE_COMMIT: Program =
    Program { name: "pre-commit", apt: Some("pre-commit"), conda: None };
/// Debian's package brings Chromium with it.
pub(crate) const CHROMEDRIVER: Program =
    Program { name: "chromedriver", apt: Some("chromium-driver"), conda: None };
pub(crate) const TEMPORAL: Program =
    Program { name: "temporal", apt: None, conda: Some("temporalio-cli=1.7.0") };
pub(crate) const ACTIONLINT: Program =
    Program { name: "actionlint", apt: None, conda: Some("actionlint=1.7.12") };
pub(crate) const COMPOSE: Program =
    Program { name: "docker-compose", apt: None, conda: Some("docker-compose=5.5.1") };
pub(crate) const LUACHECK: Program =
    Program { name: "luacheck", apt: Some("lua-check"), conda: None };
pub(crate) const LUA_TYPES: Program =
    Program { name: "lua-language-server", apt: None, conda: Some("lua-language-server") };
pub(crate) const STRACE: Program = Program { name: "strace", apt: Some("strace"), conda: None };
pub(crate) const VALGRIND: Program =
    Program { name: "valgrind", apt: Some("valgrind"), conda: None };
pub(crate) const SHELLCHECK: Program =
    Program { name: "shellcheck", apt: Some("shellcheck"), conda: Some("shellcheck") };

pub(crate) fn ensure_component(subcommand: &str, component: &str) -> Result<()> {
    if !succeeds(cargo(subcommand).arg("--version")) {
        run(Command::new("rustup").args(["component", "add", component]))
            .with_context(|| format!("install {component}, and try again"))?;
    }
    Ok(())
}

fn is_installed(program: impl AsRef<OsStr>) -> bool {
    succeeds(Command::new(program).arg("--version"))
}

impl Program {
    /// Its name if it is on the `PATH`, or else the path of a copy in the target folder.
    pub(crate) fn ensure(&self) -> Result<PathBuf> {
        self.ensure_that(|path| is_installed(path))
    }

    /// The same, where not every version will do.
    pub(crate) fn ensure_that(&self, serves: fn(&Path) -> bool) -> Result<PathBuf> {
        let name = self.name;
        let prefix = target_folder()?.join("programs").join(name);
        let own_copy = prefix.join("bin").join(name);
        let found = || {
            let places = [PathBuf::from(name)].into_iter().chain(of_debians_postgres(name));
            places.chain([own_copy.clone()]).find(|path| serves(path))
        };
        // Under root, Postgres runs as another user, who may be kept out of the target folder.
        let needs_system = name == POSTGRES.name && is_root()? && is_installed("apt-get");
        if let Some(package) =
            self.conda.filter(|_| !needs_system && found().is_none() && is_installed("micromamba"))
        {
            create_with_conda(&prefix, [package]).unwrap_or_else(|error| eprintln!("{error}"));
        }
        if let Some(package) = self.apt.filter(|_| found().is_none() && is_installed("apt-get")) {
            install_with_apt(package)?;
        }
        match found() {
            Some(path) => Ok(path),
            None => bail!(
                "the tests need `{name}`, and neither micromamba nor apt-get could install it: put it on the PATH"
            ),
        }
    }
}

pub(crate) fn create_with_conda(
    prefix: &Path,
    packages: impl IntoIterator<Item: AsRef<OsStr>>,
) -> Result<()> {
    let create = "create --yes --quiet --override-channels --channel conda-forge --prefix";
    run(Command::new("micromamba").args(create.split(' ')).arg(prefix).args(packages))
}

/// A `PATH` that leads to each of them.
pub(crate) fn path_to(programs: &[Program]) -> Result<OsString> {
    let mut folders: Vec<PathBuf> =
        env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    for program in programs {
        let path = program.ensure()?;
        folders.extend(path.parent().filter(|folder| folder.is_absolute()).map(PathBuf::from));
    }
    Ok(env::join_paths(folders)?)
}

/// Debian keeps them off the `PATH`, in a folder for each version.
fn of_debians_postgres(program: &str) -> impl Iterator<Item = PathBuf> {
    let versions = std::fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
    versions.map(move |version| version.path().join("bin").join(program))
}

fn is_root() -> Result<bool> {
    Ok(Command::new("id").arg("-u").output()?.stdout.trim_ascii() == b"0")
}

fn install_with_apt(package: &str) -> Result<()> {
    let is_root = is_root()?;
    for args in ["update", &format!("install --yes --no-install-recommends {package}")] {
        let mut command = Command::new(if is_root { "env" } else { "sudo" });
        run(command.args(["DEBIAN_FRONTEND=noninteractive", "apt-get"]).args(args.split(' ')))?;
    }
    Ok(())
}
