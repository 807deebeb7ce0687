//! Kills a host at random moments while it takes runs to their end. The bench uses this too.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::{Duration, Instant};

use super::host::Host;
use crate::support::Project;

const PAYEES: [&str; 6] = ["a", "b", "c", "d", "e", "f"];

#[derive(Debug, Default)]
pub(crate) struct Tally {
    /// Only those that met a live process.
    pub(crate) kills: usize,
    pub(crate) runs: usize,
    pub(crate) unknown_outcomes: usize,
    /// Runs that failed, gave another answer, or left a payment out.
    pub(crate) lost: usize,
    pub(crate) doubled: usize,
}

enum Ending {
    Killed,
    /// With what it printed, and how long it worked.
    ByItself(String, Duration),
}

/// The time counts from the end of the interpreter's start-up, in which a kill would test nothing.
/// Nothing waits for a killed host's engine, so the next host may meet it.
fn live(host: Host, project: &Project, run: &str, limit: Option<Duration>) -> Ending {
    let mut child = host.script(project, "wages").arg(run).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(lines.next().as_deref(), Some("ready"));
    let began = Instant::now();
    if let Some(limit) = limit {
        std::thread::sleep(limit);
        child.kill().unwrap();
    }
    let (answer, worked) = (lines.next(), began.elapsed());
    // A kill after the answer meets only the interpreter's shutdown.
    match (child.wait().unwrap().code(), answer) {
        (None, None) => Ending::Killed,
        (_, answer) => Ending::ByItself(answer.unwrap_or_default(), worked),
    }
}

pub(crate) fn kill_at_random(host: Host, kills: usize) -> Tally {
    let (project, mut random) = (host.project(), fastrand::Rng::with_seed(1));
    let (mut tally, mut span) = (Tally::default(), None::<Duration>);
    while tally.kills < kills && tally.lost == 0 {
        tally.runs += 1;
        // A whole run is timed again, since the machine's load changes.
        span = span.filter(|_| tally.runs % 20 != 0);
        let run = format!("r{}", tally.runs);
        let answer = loop {
            let limit = span.filter(|_| tally.kills < kills).map(|it| it.mul_f64(random.f64()));
            match live(host, &project, &run, limit) {
                Ending::Killed => tally.kills += 1,
                Ending::ByItself(answer, worked) => {
                    span.get_or_insert(worked);
                    break answer;
                }
            }
        };
        let ledger = project.read(&format!("{run}.ledger"));
        let paid = PAYEES.map(|to| ledger.lines().filter(|line| *line == to).count());
        tally.lost += usize::from(answer != "all paid" || paid.contains(&0));
        tally.doubled += paid.iter().filter(|times| **times > 1).count();
        let trace = project.alc(&["trace", &run, "--json"]).json();
        let events = trace["events"].as_array().unwrap();
        tally.unknown_outcomes +=
            events.iter().filter(|it| it["value"]["kind"] == "outcome").count();
    }
    tally
}
