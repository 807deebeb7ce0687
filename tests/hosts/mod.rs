//! The Python and TypeScript packages, and the modules that alc generates for them.

mod generated;
mod host;
mod killing;
mod packages;

use host::Host;

use crate::support::Output;

#[test]
fn the_python_package_passes_its_suite() {
    let project = Host::Python.project();
    let pytest = ["-m", "pytest", "-q", "-W", "error", "--basetemp", "scratch"];
    Output::of(Host::Python.command(&project).args(pytest)).exits(0);
}

#[test]
fn the_typescript_package_passes_its_suite() {
    let project = Host::TypeScript.project();
    let suites = ["lifetime", "runs", "tools", "values"].map(|name| format!("{name}.test.js"));
    Output::of(Host::TypeScript.command(&project).arg("--test").args(suites)).exits(0);
}

#[test]
fn killing_a_host_loses_no_run_and_doubles_no_side_effect() {
    for host in Host::BOTH {
        let tally = killing::kill_at_random(host, 6);
        assert_eq!((tally.kills, tally.lost, tally.doubled), (6, 0, 0), "{host:?}");
    }
}
