//! Has the linker put the code of a usual run side by side, as `layout.ld` lists it.

use std::env;
use std::error::Error;
use std::path::Path;
use std::process::Command;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=layout.ld");
    println!("cargo::rerun-if-env-changed=ALC_NO_LAYOUT");
    let script = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("layout.ld");
    let argument = format!("-T{}", script.display());
    let is_wanted =
        env::var("PROFILE")? == "release" && env::var("CARGO_CFG_TARGET_OS")? == "linux";
    if is_wanted && env::var_os("ALC_NO_LAYOUT").is_none() && links_with(&argument)? {
        println!("cargo::rustc-link-arg-bins={argument}");
    }
    Ok(())
}

/// Some linkers, such as mold and gold, take no such script.
fn links_with(argument: &str) -> Result<bool, Box<dyn Error>> {
    let folder = env::var("OUT_DIR")?;
    let source = Path::new(&folder).join("probe.rs");
    std::fs::write(&source, "fn main() {}")?;
    let mut rustc = Command::new(env::var("RUSTC")?);
    rustc.arg(source).args(["--out-dir", &folder, "--target", &env::var("TARGET")?]);
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    rustc.args(env::var("CARGO_ENCODED_RUSTFLAGS")?.split_terminator('\x1f'));
    Ok(rustc.arg(format!("-Clink-arg={argument}")).output()?.status.success())
}
