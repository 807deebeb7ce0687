//! A sample of the bench's kills.

use super::killing::kill_at_random;
use crate::support::Project;
use crate::support::postgres_server::Schema;
use crate::support::redis_server::RedisServer;

fn survives_kills(store: &str) {
    let tally = kill_at_random(store, 20, 2);
    let figures = [tally.kills, tally.lost, tally.doubled].map(|count| count.into_inner());
    assert_eq!(figures, [20, 0, 0]);
}

#[test]
fn kill_9_loses_no_run_and_doubles_no_side_effect_on_sqlite() {
    let folder = Project::new("");
    survives_kills(folder.path("store").to_str().unwrap());
}

#[test]
fn kill_9_loses_no_run_and_doubles_no_side_effect_on_redis() {
    let redis = RedisServer::start();
    survives_kills(&format!("{}?lease=200ms&timeout=1min", redis.url()));
}

#[test]
fn kill_9_loses_no_run_and_doubles_no_side_effect_on_postgres() {
    survives_kills(&(Schema::fresh().url() + "&lease=200ms"));
}
