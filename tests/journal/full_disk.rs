//! A store on a real file system that is full, or read-only: a small one in a namespace of its own.

use std::process::Command;

use crate::support::{Output, Project, path_with_alc, repository};

const SOURCE: &str = r#"
(define-workflow main ((n int)) (string-join (map (lambda (i) (sha256 i)) (range n))))
(define-workflow asks () (ask-human "?"))"#;

/// Runs the script with the store on `disk`, of 4 MB. `fill` takes all the room that is left.
fn on_a_small_disk(script: &str) -> String {
    let project = Project::new(SOURCE);
    let script = format!(
        "mkdir disk; mount -t tmpfs -o size=4m none disk; export ALC_STORE=disk/store
         fill() {{ cat /dev/zero >> disk/junk 2> /dev/null || true; }}
         run() {{ alc run agent.al -q \"$@\" > /dev/null; }}
         {script}"
    );
    let mut command = Command::new("unshare");
    command
        .args(["--map-root-user", "--mount", "sh", "-ec", &script])
        .current_dir(project.path(""));
    let fixture = repository().join("tests/fixtures/v1/journal.db");
    Output::of(command.env("PATH", path_with_alc()).env("OLD", fixture)).exits(0).stdout
}

#[test]
fn on_a_disk_that_something_else_has_filled_runs_are_listed_traced_and_pruned() {
    let said = on_a_small_disk(
        "run 10 --run-id small; run 15000 --run-id large; run 10 --run-id kept; fill
         run 10 --run-id refused 2>&1 | grep -o ERR_STORE
         alc runs | wc -l; alc trace small | grep -c success
         alc runs prune small large
         run 10 --run-id new; alc runs | cut -d ' ' -f 1",
    );
    assert_eq!(said, "ERR_STORE\n3\n1\ndeleted 2 runs\nnew\nkept\n");
}

#[test]
fn a_store_that_has_filled_its_disk_is_pruned_and_works_again() {
    let said = on_a_small_disk(
        "seq 2000 | sed 's/.*/{\"n\": 100}/' > rows.jsonl
         alc batch agent.al --inputs rows.jsonl --out out.jsonl 2>&1 | grep -o ERR_STORE
         alc runs prune --all > /dev/null; alc runs --status success --json; run 10000",
    );
    assert_eq!(said, "ERR_STORE\n[]\n");
}

#[test]
fn health_says_when_the_store_is_down_and_when_it_is_back() {
    let said = on_a_small_disk(
        "alc serve agent.al --port 0 2> log & trap 'kill $!' EXIT
         until grep -q serving log; do sleep 0.1; done
         url=$(sed -n 's/^serving.* at //p' log)
         until_it_says() { timeout 60 sh -c \"until curl -s --noproxy '*' $url/health | grep -o $1; do sleep 0.2; done\"; }
         run 15000; until_it_says ok; fill; until_it_says store_down
         alc runs prune --all; until_it_says ok",
    );
    assert_eq!(said, "ok\nstore_down\ndeleted 1 run\nok\n");
}

#[test]
fn a_read_only_store_is_listed_and_traced_with_its_log_or_without_and_of_either_version() {
    let said = on_a_small_disk(
        "run 3 --run-id r
         alc serve agent.al --port 0 2> log & until grep -q serving log; do sleep 0.1; done
         cp -r disk/store disk/clean; run --entry asks --run-id late 2> /dev/null || true
         cp -r disk/store disk/logged; cp -r disk/store disk/unindexed; kill $!; wait
         rm disk/clean/*-wal disk/clean/*-shm disk/unindexed/*-shm
         mkdir disk/old; cp $OLD disk/old; mount -o remount,ro disk
         for store in clean logged unindexed old; do
           export ALC_STORE=disk/$store; last=$(alc runs | head -1 | cut -d ' ' -f 1)
           alc trace $last | head -1 | cut -d ' ' -f 2
           alc runs prune $last 2>&1 | grep -o 'ERR_STORE]'
         done",
    );
    let expected = ["r", "late", "late", "paused"].map(|id| format!("{id}\nERR_STORE]\n"));
    assert_eq!(said, expected.concat());
}
