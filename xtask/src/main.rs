//! The project's chores: `cargo xtask CHORE`.

mod corpus;
mod install_check;
mod lint;
mod local_model;
mod prerequisites;
mod process;

use std::process::Command;

use anyhow::{Result, bail};

use process::{cargo, run};

const USAGE: &str = "usage: cargo xtask CHORE

  test [FILTER]   install what the tests need, then run the linters and every test, or just some
  corpus DIR      check every .al file under DIR
  install-check   install alc from git and from its packages, and use it outside the checkout
  bench [NAME…]   measure speed and memory in a release build";

fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let Some((chore, rest)) = args.split_first() else { bail!(USAGE) };
    match (chore.as_str(), rest) {
        ("test", []) => test(),
        ("test", filters) => with_services(cargo("test --workspace --").args(filters)),
        ("corpus", [folder]) => corpus::check(folder.as_ref()),
        ("install-check", []) => install_check::check(),
        ("bench", names) => {
            with_services(cargo("bench --package alc --bench bench --").args(names))
        }
        _ => bail!(USAGE),
    }
}

fn test() -> Result<()> {
    lint::all()?;
    with_services(&mut cargo("test --workspace --no-fail-fast"))?;
    run(&mut cargo("test --package alc-store --no-default-features without_redis"))
}

/// Runs `command` with Redis, the MCP servers and the local models at hand.
fn with_services(command: &mut Command) -> Result<()> {
    command.env("PATH", prerequisites::REDIS.path()?);
    let models = local_model::start()?;
    run(command.envs(models.env()))
}
