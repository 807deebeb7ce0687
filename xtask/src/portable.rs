//! Type-checks the workspace for macOS and Windows, on Linux. Nothing is linked or run.

use std::env;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::pip;
use crate::prerequisites::create_with_conda;
use crate::process::{root, run, stdout, target_folder, without_own_package};

/// A standard library fits only the compiler that built it, so both come from conda-forge.
const RUST: &str = "1.96.0";

/// Zig compiles the C of our dependencies, since it brings each system's headers.
struct System {
    rust: &'static str,
    zig: &'static str,
    archiver: &'static str,
}

const SYSTEMS: [System; 2] = [
    System { rust: "aarch64-apple-darwin", zig: "aarch64-macos", archiver: "ar" },
    System { rust: "x86_64-pc-windows-msvc", zig: "x86_64-windows-gnu", archiver: "lib" },
];

pub(crate) fn check() -> Result<()> {
    run(&mut checker()?)
}

/// Checks with the time that `other` leaves idle. Both must succeed.
pub(crate) fn beside(other: &mut Command) -> Result<()> {
    let mut checking = checker()?.arg("--quiet").spawn()?;
    let ran = run(without_own_package(other));
    if ran.is_err() {
        checking.kill()?;
    }
    let checked = checking.wait()?;
    ran?;
    ensure!(checked.success(), "the check for macOS and Windows failed; its errors are above");
    Ok(())
}

/// Installs what it needs. It runs at the lowest priority.
fn checker() -> Result<Command> {
    let (target, toolchain) = (target_folder()?, target_folder()?.join("programs/cross"));
    if SYSTEMS.iter().any(|it| !toolchain.join("lib/rustlib").join(it.rust).exists()) {
        let libraries = SYSTEMS.map(|it| format!("rust-std-{}={RUST}", it.rust));
        create_with_conda(&toolchain, [format!("rust={RUST}")].into_iter().chain(libraries))?;
    }
    let python = pip::install("zig", "ziglang==0.15.2\n")?;
    let zig = stdout(Command::new(python).args(["-c", "import ziglang as z; print(*z.__path__)"]))?;
    let path = env::var_os("PATH").unwrap_or_default();
    let folders = [toolchain.join("bin"), PathBuf::from(zig.trim())];

    let mut cargo = Command::new("nice");
    without_own_package(&mut cargo)
        .args(["-n", "19"])
        .arg(toolchain.join("bin/cargo"))
        .args("check --locked --workspace --exclude alc-reader-fuzz".split(' '))
        .args(["--features", "alc/temporal"])
        .current_dir(root())
        .env("PATH", env::join_paths(folders.into_iter().chain(env::split_paths(&path)))?)
        .env("RUSTC", toolchain.join("bin/rustc"))
        .env("CARGO_TARGET_DIR", target.join("portable"))
        .env("CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER", "cc")
        .env("CARGO_INCREMENTAL", "0")
        // Else `cc` names the target as Clang does, which Zig refuses.
        .env("CRATE_CC_NO_DEFAULTS", "1")
        .env("HOST_CFLAGS", "-fPIC");
    for System { rust, zig, archiver } in SYSTEMS {
        cargo.args(["--target", rust]);
        cargo.env(format!("CC_{rust}"), format!("zig cc -target {zig}"));
        cargo.env(format!("AR_{rust}"), format!("zig {archiver}"));
    }
    Ok(cargo)
}
