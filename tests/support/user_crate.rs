//! A user's crate, in which generated Rust is built.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::repository;

/// It lasts from one test run to the next, and shares the workspace's target folder, lock file and
/// profile, so that little is compiled twice.
pub(crate) struct UserCrate(PathBuf);

impl UserCrate {
    pub(crate) fn new(name: &str, dependencies: &str) -> UserCrate {
        let user = UserCrate(Path::new(env!("CARGO_TARGET_TMPDIR")).join(name));
        fs::create_dir_all(user.0.join("src/bin")).unwrap();
        let root = repository();
        let workspace = fs::read_to_string(root.join("Cargo.toml")).unwrap();
        let manifest = format!(
            "[package]\nname = {name:?}\nedition = \"2024\"\n[workspace]\n\
             [dependencies]\n{dependencies}\n{}",
            &workspace[workspace.find("[profile.").unwrap()..],
        );
        user.write("Cargo.toml", &manifest);
        user.write("Cargo.lock", &fs::read_to_string(root.join("Cargo.lock")).unwrap());
        user
    }

    pub(crate) fn write(&self, name: &str, text: &str) {
        let path = self.0.join(name);
        if !fs::read_to_string(&path).is_ok_and(|old| old == text) {
            fs::write(path, text).unwrap();
        }
    }

    /// Clippy does the compiling, which saves a pass over every dependency.
    pub(crate) fn cargo(&self, args: &str) -> Command {
        let mut command = Command::new(env!("CARGO"));
        command.args(args.split(' ')).args(["--offline", "--quiet", "--manifest-path"]);
        command.arg(self.0.join("Cargo.toml")).current_dir(repository());
        command
            .env("CARGO_TARGET_DIR", target_folder())
            .env("RUSTC_WORKSPACE_WRAPPER", "clippy-driver");
        // Cargo sets these for this test. Build scripts that watch them would run again.
        for (name, _) in std::env::vars() {
            if name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_") {
                command.env_remove(name);
            }
        }
        command
    }
}

pub(crate) fn target_folder() -> &'static Path {
    Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap()
}
