//! The project's chores: `cargo xtask CHORE`.

mod bench;
mod corpus;
mod install_check;
mod prerequisites;
mod process;

use std::process::Command;

use anyhow::{Result, bail};

use process::{cargo, run};

const USAGE: &str = "usage: cargo xtask CHORE

  test            install what the tests need, then run rustfmt, clippy and every test
  corpus DIR      check every .al file under DIR
  install-check   install alc from git and from its packages, and use it outside the checkout
  bench [NAME…]   measure speed and memory in a release build";

fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let Some((chore, rest)) = args.split_first() else { bail!(USAGE) };
    if matches!((chore.as_str(), rest), ("test", []) | ("bench", _))
        && let Some(path) = prerequisites::path_with_redis()?
    {
        // A process cannot safely change its own environment.
        return run(Command::new(std::env::current_exe()?).args(&args).env("PATH", path));
    }
    match (chore.as_str(), rest) {
        ("test", []) => test(),
        ("corpus", [folder]) => corpus::check(folder.as_ref()),
        ("install-check", []) => install_check::check(),
        ("bench", names) => bench::run(names),
        _ => bail!(USAGE),
    }
}

fn test() -> Result<()> {
    prerequisites::ensure_linters()?;
    run(&mut cargo("fmt --all --check"))?;
    run(&mut cargo("clippy --workspace --all-targets -- -D warnings"))?;
    run(&mut cargo("test --workspace --no-fail-fast"))?;
    run(&mut cargo("test --package alc-store --no-default-features without_redis"))
}
