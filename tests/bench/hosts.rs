//! Python and TypeScript as hosts: what a tool's call costs, and what a crash does.

#[allow(dead_code)]
#[path = "../hosts/host.rs"]
pub(crate) mod host;
#[path = "../hosts/killing.rs"]
mod killing;

use host::Host;

use crate::support::Output;
use crate::{Bench, Report};

pub(crate) const BENCHES: &[Bench] = &[("hosts", calls), ("host-kills", kills)];

/// A debug build checks the bench itself, at a small size.
const SIZE: usize = if cfg!(debug_assertions) { 100 } else { 1000 };

fn calls(report: &mut Report) {
    for host in Host::BOTH {
        let (project, size) = (host.project(), SIZE.to_string());
        let times =
            Output::of(host.script(&project, "timing").args([&size, &size])).exits(0).json();
        let millis = |name: &str| times[name].as_f64().unwrap();
        for kind in ["plain", "async"] {
            let what = format!("{host:?}, a workflow's step that calls a tool, {kind}");
            report.target(&what, format!("{:.3} ms", millis(kind)), "0.3 ms", millis(kind) < 0.3);
        }
        let what = format!("{host:?}, {SIZE} runs at once that share a pool of 10");
        report.figure(&what, format!("{:.0} ms", millis("crowd")));
    }
}

fn kills(report: &mut Report) {
    let tallies = std::thread::scope(|scope| {
        let trial = |host| scope.spawn(move || (host, killing::kill_at_random(host, SIZE)));
        Host::BOTH.map(trial).map(|trial| trial.join().unwrap())
    });
    for (host, killing::Tally { kills, runs, unknown_outcomes, lost, doubled }) in tallies {
        let of = |what: &str| format!("{host:?}, {what}");
        report.target(&of("hosts ended by kill -9"), kills, &SIZE.to_string(), kills == SIZE);
        report.figure(&of("runs, of 6 side effects each"), runs);
        report.target(
            &of("side effects caught in flight"),
            unknown_outcomes,
            "some",
            unknown_outcomes > 0,
        );
        report.target(&of("runs lost"), lost, "0", lost == 0);
        report.target(&of("side effects doubled"), doubled, "0", doubled == 0);
    }
}
