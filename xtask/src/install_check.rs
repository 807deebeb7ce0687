//! Installs alc in each way that a user can, and uses it away from the checkout.
//!
//! Every build shares the checkout's target folder, lock file and profile, so only alc's own crates
//! are compiled again.

use std::fs;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::package::{NPM, PYTHON};
use crate::process::{cargo, root, run, stdout, target_folder};

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// A user's project. It gets `echo.al` from the command line, and `greeter.al` from its `build.rs`.
const PROJECT: [(&str, &str); 5] = [
    ("echo.al", include_str!("../install-check/echo.al")),
    ("greeter.al", include_str!("../install-check/greeter.al")),
    ("greeting.al", r#"(define greeting "Hello")"#),
    ("build.rs", include_str!("../install-check/build.rs")),
    ("src/main.rs", include_str!("../install-check/main.rs")),
];

struct Check {
    target: PathBuf,
    /// The `[profile.…]` tables that end the checkout's manifest.
    profiles: String,
}

pub(crate) fn check() -> Result<()> {
    let manifest = fs::read_to_string(root().join("Cargo.toml"))?;
    let profiles = manifest.find("[profile.").map_or("", |start| &manifest[start..]);
    let check = Check { target: target_folder()?, profiles: profiles.into() };
    check.through_git(tempfile::tempdir()?.path()).context("alc, installed from git")?;
    check.through_packages(tempfile::tempdir()?.path()).context("alc, installed from its packages")
}

/// The checkout's URL and its last commit. What is not committed is not there.
fn git_source() -> Result<(String, String)> {
    let path = root().to_string_lossy().replace(MAIN_SEPARATOR, "/");
    let commit = stdout(Command::new("git").args(["rev-parse", "HEAD"]).current_dir(root()))?;
    Ok((format!("file:///{}", path.trim_start_matches('/')), commit.trim().to_owned()))
}

/// pip and npm each build the command from a clone of their own, which takes minutes.
pub(crate) fn hosts() -> Result<()> {
    let ((url, commit), target) = (git_source()?, target_folder()?);
    let python = [
        format!("{PYTHON} -m venv venv"),
        "venv/bin/pip install --quiet SOURCE".into(),
        "venv/bin/alc -i support.al -o support.py".into(),
        "venv/bin/python main.py".into(),
    ];
    let typescript = [
        format!("{NPM} install --no-audit --no-fund typescript@5.9.3 SOURCE"),
        "node_modules/.bin/alc -i support.al -o support.ts".into(),
        "node_modules/.bin/tsc".into(),
        "node main.js".into(),
    ];
    for (name, source, lines) in [
        ("python", format!("git+{url}@{commit}#subdirectory=crates/alc-python"), python),
        ("typescript", format!("git+{url}#{commit}::path:crates/alc-typescript"), typescript),
    ] {
        let (folder, mut printed) = (tempfile::tempdir()?, String::new());
        crate::package::copy_files(&root().join("examples").join(name), folder.path())?;
        for line in lines {
            let words = line.split(' ').map(|word| if word == "SOURCE" { &source } else { word });
            let mut command = Command::new("env");
            command.args(words).current_dir(&folder).env_remove("ALC_BINARY");
            command.env("ALC_CARGO_PROFILE", "dev").env("CARGO_TARGET_DIR", &target);
            printed = stdout(command.env("CARGO_INCREMENTAL", "0"))?;
        }
        expect(&printed, "approving pay of 89.90\nI have refunded 89.90 euros for the kettle.")?;
    }
    Ok(())
}

impl Check {
    fn through_git(&self, folder: &Path) -> Result<()> {
        let (url, commit) = &git_source()?;
        // Cargo takes a git checkout's files for unchanged, and would reuse another commit's build.
        run(&mut cargo("clean --workspace"))?;
        run(self.install(folder).args(["--git", url, "--rev", commit, "alc"]))?;
        let source = format!("{{ git = {url:?}, rev = {commit:?} }}");
        self.write_project(folder, &source, "[workspace]")?;
        self.use_it(folder)
    }

    /// The unpacked crates stand in for a registry.
    fn through_packages(&self, folder: &Path) -> Result<()> {
        let packages = self.target.join("package");
        if packages.exists() {
            fs::remove_dir_all(&packages)?;
        }
        // A lock file for each package would ask the registry each time, and none would be read.
        let flags = ["--no-verify", "--allow-dirty", "--locked", "--exclude-lockfile"];
        run(cargo("package --workspace --exclude xtask --exclude alc-reader-fuzz").args(flags))?;
        let unpacked = folder.join("crates");
        fs::create_dir(&unpacked)?;
        let mut patches =
            String::from("[workspace]\nmembers = [\"crates/*\"]\n[patch.crates-io]\n");
        for entry in fs::read_dir(packages)? {
            let entry = entry?;
            let file = entry.file_name().to_string_lossy().into_owned();
            let Some(name) = file.strip_suffix(&format!("-{VERSION}.crate")) else { continue };
            // Without `-m`, a package's files have one fixed date, and pass for the last build's.
            run(Command::new("tar").arg("-xmzf").arg(entry.path()).current_dir(&unpacked))?;
            if name != "alc" {
                patches += &format!("{name} = {{ path = \"crates/{name}-{VERSION}\" }}\n");
            }
        }
        self.write_project(folder, &format!("{VERSION:?}"), &patches)?;
        run(self.install(folder).arg("--path").arg(unpacked.join(format!("alc-{VERSION}"))))?;
        self.use_it(folder)
    }

    fn cargo_in(&self, folder: &Path, args: &str) -> Command {
        let mut command = cargo(args);
        command.current_dir(folder).env("CARGO_TARGET_DIR", &self.target);
        // Nothing here is edited and built again.
        command.env("CARGO_INCREMENTAL", "0");
        command
    }

    fn install(&self, folder: &Path) -> Command {
        let mut command = self.cargo_in(folder, "install --debug --locked --root");
        command.arg(folder);
        command
    }

    fn write_project(&self, folder: &Path, source: &str, tables: &str) -> Result<()> {
        fs::create_dir(folder.join("src"))?;
        for (path, text) in PROJECT {
            fs::write(folder.join(path), text)?;
        }
        let manifest = format!(
            "[package]\nname = \"user\"\nedition = \"2021\"\n\
             [dependencies]\nalc-agent = {source}\n\
             [build-dependencies]\nalc-build = {source}\n\
             {tables}\n{}",
            self.profiles
        );
        fs::write(folder.join("Cargo.toml"), manifest)?;
        fs::copy(root().join("Cargo.lock"), folder.join("Cargo.lock"))?;
        // This adds the project to the lock file, and changes no version.
        run(&mut self.cargo_in(folder, "update --workspace --quiet"))
    }

    fn use_it(&self, folder: &Path) -> Result<()> {
        let alc = |args: &str| {
            stdout(Command::new(folder.join("bin/alc")).args(args.split(' ')).current_dir(folder))
        };
        alc("-i echo.al -o echo.alb")?;
        alc("-i echo.al -o src/echo.rs")?;
        expect(&alc("run echo.al --model mock source")?, "source")?;
        expect(&alc("run echo.alb --model mock bundle")?, "bundle")?;
        // The tests build with the feature, so only here is it missing.
        let mut worker = Command::new(folder.join("bin/alc"));
        let refusal = worker.args(["worker", "echo.al"]).current_dir(folder).output()?.stderr;
        let refusal = String::from_utf8_lossy(&refusal);
        ensure!(refusal.contains("--features temporal"), "`alc worker` said: {refusal}");

        let project = || stdout(&mut self.cargo_in(folder, "run --package user --locked"));
        expect(&project()?, "Hello, ADA")?;
        // Only the build script's word makes Cargo notice that an import has changed.
        fs::write(folder.join("greeting.al"), r#"(define greeting "Welcome")"#)?;
        expect(&project()?, "Welcome, ADA")
    }
}

fn expect(printed: &str, wanted: &str) -> Result<()> {
    ensure!(printed.trim_end() == wanted, "expected `{wanted}`, got `{printed}`");
    Ok(())
}
