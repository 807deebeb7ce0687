//! `cargo xtask bench [NAME…]`: measures speed, memory and scale, and fails on a missed target.

mod cache;
mod compiler;
mod editor;
mod examples;
mod growth;
#[cfg(unix)]
mod hosts;
mod instructions;
mod journal;
mod layout;
mod million;
mod openapi;
mod peers;
mod reader;
mod retrieval;
mod rules;
mod sandbox;
mod serving;
mod shared_limit;
mod solve;
mod stores;
#[path = "../support/mod.rs"]
mod support;
mod sweep;
mod takeover;
mod throughput;
mod workflows;

use std::process::ExitCode;
use std::time::Duration;

type Bench = (&'static str, fn(&mut Report));

#[derive(Default)]
struct Report {
    missed: usize,
}

impl Report {
    fn figure(&mut self, what: &str, measured: impl std::fmt::Display) {
        println!("  {what}: {measured}");
    }

    fn target(&mut self, what: &str, measured: impl std::fmt::Display, target: &str, met: bool) {
        self.missed += usize::from(!met);
        self.figure(
            what,
            format_args!("{measured} (target: {target}{})", if met { "" } else { "; MISSED" }),
        );
    }
}

fn median(times: impl Iterator<Item = Duration>) -> Duration {
    let mut times = Vec::from_iter(times);
    times.sort();
    times[times.len() / 2]
}

fn main() -> ExitCode {
    let mut all = [
        compiler::BENCHES,
        openapi::BENCHES,
        workflows::BENCHES,
        journal::BENCHES,
        growth::BENCHES,
        sweep::BENCHES,
        rules::BENCHES,
        stores::BENCHES,
        million::BENCHES,
        throughput::BENCHES,
        shared_limit::BENCHES,
        takeover::BENCHES,
        retrieval::BENCHES,
        sandbox::BENCHES,
        editor::BENCHES,
        cache::BENCHES,
        reader::BENCHES,
        examples::BENCHES,
        solve::BENCHES,
        serving::BENCHES,
        #[cfg(unix)]
        hosts::BENCHES,
    ]
    .concat();
    all.extend(std::env::var_os(peers::PYTHON).map(|_| peers::BENCH));
    all.extend(std::env::var_os(layout::BINARY).map(|_| layout::BENCH));
    let wanted: Vec<String> = std::env::args().skip(1).filter(|arg| arg != "--bench").collect();
    if let Some(unknown) = wanted.iter().find(|name| all.iter().all(|bench| bench.0 != *name)) {
        let names: Vec<&str> = all.iter().map(|bench| bench.0).collect();
        eprintln!("there is no bench `{unknown}`; there are: {}", names.join(", "));
        return ExitCode::from(2);
    }
    let mut report = Report::default();
    for (name, bench) in
        all.iter().filter(|bench| wanted.is_empty() || wanted.iter().any(|name| name == bench.0))
    {
        println!("{name}");
        bench(&mut report);
    }
    ExitCode::from(u8::from(report.missed > 0))
}
