//! Two servers on Postgres, one of which is killed again and again.

#[path = "../serving/relay.rs"]
mod relay;

use crate::Report;
use crate::serving::server;
use crate::support::postgres_server::Schema;
use relay::{Tally, kill_servers};

pub(crate) const BENCHES: &[crate::Bench] = &[("kills-postgres", kills)];

const KILLS: usize = if cfg!(debug_assertions) { 40 } else { 1000 };
/// A pair is idle while a dead server's leases run out, so there are several, each with its store.
const PAIRS: usize = 4;

fn kills(report: &mut Report) {
    let pairs = Vec::from_iter((0..PAIRS as u64).map(|seed| {
        let store = Schema::fresh().url() + "&lease=500ms";
        std::thread::spawn(move || kill_servers(&store, KILLS / PAIRS, seed))
    }));
    let tallies = Vec::from_iter(pairs.into_iter().map(|pair| pair.join().unwrap()));
    let sum = |figure: fn(&Tally) -> usize| tallies.iter().map(figure).sum::<usize>();
    let (kills, unknown) = (sum(|it| it.kills), sum(|it| it.unknown_outcomes));
    let (lost, doubled) = (sum(|it| it.lost), sum(|it| it.doubled));
    report.target("servers ended by kill -9 amid a run", kills, &KILLS.to_string(), kills == KILLS);
    report.figure("runs, of 4 side effects each", sum(|it| it.runs));
    report.figure("of those, finished by the survivor", sum(|it| it.taken_over));
    report.target("side effects caught in flight", unknown, "some", unknown > 0);
    report.target("runs lost", lost, "0", lost == 0);
    report.target("side effects doubled", doubled, "0", doubled == 0);
    let recovery = crate::median(tallies.iter().flat_map(|it| it.recoveries.iter().copied()));
    let what = "from a kill until its runs had finished, with a lease of 500 ms, median";
    report.figure(what, format_args!("{recovery:.0?}"));
}
