//! A store that is locked, damaged, too new or gone. A full disk is among the `boundaries`.

use std::path::Path;

use super::till::{alc, ended, ledger, spawn, unattended, wait_until_held};
use crate::support::redis_server::RedisServer;

fn database(path: &Path) -> rusqlite::Connection {
    rusqlite::Connection::open(path).unwrap()
}

const ASKS: &str = r#"(pay (ask-human "Who?"))"#;

#[test]
fn a_locked_database_is_coded_and_the_run_goes_on_once_it_is_free() {
    let project = unattended(ASKS);
    alc(&project, "run agent.al --run-id r").exits(4);
    let other = database(&project.path(".alc/journal.db"));
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    alc(&project, "approve r --answer a").exits(3).says("ERR_STORE]").says("alc resume r");
    assert!(ledger(&project).is_empty());
    drop(other);
    alc(&project, "approve r --answer a").exits(0);
    assert_eq!(ledger(&project), ["a"]);
}

#[test]
fn a_damaged_database_is_coded_and_the_run_goes_on_from_a_backup() {
    let project = unattended(ASKS);
    alc(&project, "run agent.al --run-id r").exits(4);
    let backup = std::fs::read(project.path(".alc/journal.db")).unwrap();
    let scribbled = [&backup[..4096], &vec![0x5a; backup.len() - 4096]].concat();
    for damaged in [&backup[..5000], &scribbled, b"a shopping list"] {
        project.write(".alc/journal.db", damaged);
        for line in ["approve r --answer a", "run agent.al", "runs"] {
            alc(&project, line).exits(3).says("ERR_STORE_DAMAGED");
        }
    }
    assert!(ledger(&project).is_empty());
    project.write(".alc/journal.db", backup);
    alc(&project, "approve r --answer a").exits(0);
}

#[test]
fn a_newer_store_is_refused_and_left_untouched() {
    let project = unattended(ASKS);
    alc(&project, "run agent.al --run-id r").exits(4);
    let path = project.path(".alc/journal.db");
    database(&path).pragma_update(None, "user_version", 3).unwrap();
    let before = std::fs::read(&path).unwrap();
    for line in ["approve r --answer a", "run agent.al", "runs prune r", "trace r"] {
        alc(&project, line).exits(1).says("ERR_NEWER_FORMAT");
    }
    assert!(std::fs::read(&path).unwrap() == before);
}

#[test]
fn when_redis_goes_away_no_more_runs_and_the_run_resumes_once_it_is_back() {
    let mut redis = RedisServer::start();
    let project = unattended(r#"(pay "a") (hold) (pay "b")"#);
    let store = format!("--store {}?lease=1s", redis.url());
    let running = spawn(&project, &format!("run agent.al --run-id r {store}"));
    wait_until_held(&project);
    redis.stop();
    project.write("go", "");
    ended(running).exits(3).says("ERR_STORE]").says("alc resume r --store");
    assert_eq!(ledger(&project), ["a", "held"]);

    redis.restart();
    super::till::wait_until(|| alc(&project, &format!("resume r {store}")).code == Some(4));
    alc(&project, &format!("approve r --happened {store}")).exits(0);
    assert_eq!(ledger(&project), ["a", "held", "b"]);
}

#[test]
fn on_redis_a_finished_run_expires_if_asked_and_a_paused_one_does_not() {
    let redis = RedisServer::start();
    let project = unattended(ASKS);
    let store = format!("--store {}?timeout=1min&expire=1d", redis.url());
    let longest_life = || {
        let keys = redis.command(&["KEYS", "*"]);
        keys.iter().map(|key| redis.command(&["TTL", key])[0].parse::<i64>().unwrap()).max()
    };
    alc(&project, &format!("run agent.al --run-id r {store}")).exits(4);
    assert_eq!(longest_life(), Some(-1));
    alc(&project, &format!("approve r --answer a {store}")).exits(0);
    assert!((80_000..=90_000).contains(&longest_life().unwrap()));
}
