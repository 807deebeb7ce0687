//! The project's chores: `cargo xtask CHORE`.

mod conformance;
mod console;
mod deployment;
mod editor;
mod fuzz;
mod hosts;
mod injection;
mod install_check;
mod interop;
mod layout;
mod lint;
mod local_model;
mod mcp_servers;
mod models;
mod npm;
mod openapi;
mod package;
mod peers;
mod pip;
mod portable;
mod prerequisites;
mod process;
mod repair;
mod schemas;
mod users;

use std::process::Command;

use anyhow::{Result, bail};

use prerequisites::{CHROMEDRIVER, CURL, LEAN, NPM, NVIM, PRE_COMMIT, PYTHON, REDIS, STRACE, Z3};
use process::{cargo, run};

const USAGE: &str = "usage: cargo xtask CHORE

  repair [FLAG…]  run examples/repair; a script plays the model, unless --model PROVIDER/NAME does
  test [FILTER]   install what the tests need, then run the linters and every test, or just some
  install-check   install alc from git and from its packages, and use it outside the checkout
  install-check --hosts
                  install the Python and npm packages from git, and run their examples
  package [python|typescript] [--binary FILE] [--out DIR]
                  build the wheel and the npm package around a release build, in target/packages
  portable [--beside COMMAND…]
                  type-check the workspace for macOS and Windows, alone or while a command runs
  models          renew stdlib/models.tsv from the newest lists of prices
  layout          renew crates/alc/layout.ld, the order of a release build's functions on Linux
  fuzz SECONDS    look for a text on which the reader of model-written values fails
  with COMMAND…   run a command beside the tests' models, whose URLs are in ALC_TEST_…_URL
  bench [NAME…]   measure speed and memory in a release build
  bench injection run AgentDojo's attacks against agents with rules; --help lists its flags
  bench --peers   compare alc with Rig, LangGraph, Pydantic AI and the OpenAI Agents SDK";

fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let Some((chore, rest)) = args.split_first() else { bail!(USAGE) };
    match (chore.as_str(), rest) {
        ("repair", flags) => repair::show(flags),
        ("test", []) => test(),
        ("test", filters) => with_services(
            cargo("test --workspace --features alc/temporal --no-fail-fast --").args(filters),
        ),
        ("models", []) => models::renew(),
        ("layout", []) => layout::renew(),
        ("fuzz", [seconds]) => fuzz::reader(seconds),
        ("with", [program, args @ ..]) => with_services(Command::new(program).args(args)),
        ("install-check", []) => install_check::check(),
        ("install-check", [flag]) if flag == "--hosts" => install_check::hosts(),
        ("portable", []) => portable::check(),
        ("portable", [flag, program, args @ ..]) if flag == "--beside" => {
            portable::beside(Command::new(program).args(args))
        }
        ("package", args) => package::build(args),
        ("bench", [flag]) if flag == "--peers" => peers::bench(),
        ("bench", [name, flags @ ..]) if name == "injection" => injection::bench(flags),
        ("bench", names) => {
            STRACE.ensure()?;
            prerequisites::VALGRIND.ensure()?;
            let mut bench = cargo("bench --package alc --bench bench --");
            with_services(bench.args(names).envs(openapi::bench_env(names)?))
        }
        _ => bail!(USAGE),
    }
}

fn test() -> Result<()> {
    lint::all()?;
    with_services(&mut cargo("test --workspace --features alc/temporal --no-fail-fast"))?;
    run(&mut cargo("test --package alc-store --no-default-features without_redis"))
}

/// Runs `command` with Redis, the executors' programs, the MCP servers and the local models at hand.
fn with_services(command: &mut Command) -> Result<()> {
    command.env(
        "PATH",
        prerequisites::path_to(&[
            CHROMEDRIVER,
            REDIS,
            prerequisites::POSTGRES,
            CURL,
            NPM,
            Z3,
            LEAN,
            PYTHON,
            PRE_COMMIT,
            NVIM,
            prerequisites::TEMPORAL,
        ])?,
    );
    command.envs(mcp_servers::env()?).envs(console::env()?).envs(interop::env()?);
    command.envs(hosts::env()?).envs(users::env()?);
    command.envs(schemas::env()?).envs(openapi::env()?);
    command.envs(conformance::env()?);
    let models = local_model::start()?;
    run(command.envs(models.env.clone()))
}
