//! One limit, shared by sixteen processes that are killed at random.

#[path = "../rules/crowd.rs"]
mod crowd;

use crate::Report;
use crate::support::Project;
use crate::support::postgres_server::Schema;
use crate::support::redis_server::RedisServer;

pub(crate) const BENCHES: &[crate::Bench] = &[("shared-limit", shared_limit)];

const ROUNDS: usize = if cfg!(debug_assertions) { 7 } else { 61 };

fn shared_limit(report: &mut Report) {
    let (folder, redis) = (Project::new(""), RedisServer::start());
    let sqlite = folder.path("store").display().to_string();
    let redis_url = format!("{}?lease=150ms&timeout=1min", redis.url());
    let postgres = Schema::fresh().url() + "&lease=150ms";
    for (name, store) in [("SQLite", sqlite), ("Redis", redis_url), ("Postgres", postgres)] {
        let tally = crowd::share_limits(&store, ROUNDS, 3);
        let (unknown, faults) = (tally.unknown_outcomes, tally.faults);
        report.figure(&format!("{name}: rounds of {} processes", crowd::RUNS), ROUNDS);
        report.figure("processes ended by kill -9", tally.kills);
        report.target("questions about an unknown outcome", unknown, "some", unknown > 0);
        report.target(
            "calls rejected and given back",
            tally.given_back,
            "some",
            tally.given_back > 0,
        );
        report.target(
            "rounds that did not pay exactly the limit",
            faults.len(),
            "0",
            faults.is_empty(),
        );
        faults.iter().for_each(|fault| report.figure("fault", fault));
    }
}
