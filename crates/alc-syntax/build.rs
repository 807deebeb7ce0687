//! Generates the parser from the grammar that `alc-grammar` holds.

use std::error::Error;
use std::path::PathBuf;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    let out = PathBuf::from(std::env::var_os("OUT_DIR").ok_or("cargo sets OUT_DIR")?);
    std::fs::write(out.join("al.lalrpop"), alc_grammar::LALRPOP)?;
    lalrpop::Configuration::new().set_out_dir(&out).process_dir(&out)
}
