//! Several processes, one store.

use serde_json::json;

use super::till::{
    CLERK, alc, ended, kill, ledger, pays, questions, spawn, till, unattended, wait_until,
    wait_until_held,
};
use crate::support::Output;
use crate::support::postgres_server::Schema;
use crate::support::redis_server::RedisServer;

fn on_each_store(test: impl Fn(&str)) {
    test(".alc");
    test(&(Schema::fresh().url() + "&lease=1min"));
    let redis = RedisServer::start();
    test(&format!("{}?lease=1min&timeout=1min", redis.url()));
}

#[test]
fn of_several_processes_that_approve_at_once_exactly_one_proceeds() {
    on_each_store(|store| {
        let project = till(CLERK);
        let id = &questions(project.play(json!([pays("a"), "paid"]), &["go", "--store", store]))[0];
        let approve = |_| spawn(&project, &format!("approve r --id {id} --store {store}"));
        let racing: Vec<_> = (0..4).map(approve).collect();
        let (won, lost): (Vec<Output>, _) =
            racing.into_iter().map(ended).partition(|output| output.code == Some(0));
        assert_eq!(won.len(), 1, "{won:?} {lost:?}");
        for Output { stderr, .. } in lost {
            assert!(stderr.contains("ERR_RUN_BUSY") || stderr.contains("already answered"));
        }
        assert_eq!(ledger(&project), ["a"]);
    });
}

#[test]
fn of_two_processes_that_resume_at_once_exactly_one_proceeds() {
    on_each_store(|store| {
        let project = unattended(r#"(llm :prompt "Go." "go") (hold) (pay "a")"#);
        // No call fits this budget, so the run pauses until a resume raises it.
        project.write(
            "agent.al",
            project.read("agent.al").replace("(:harness", "(:harness :budget (:tokens 1)"),
        );
        project.play(json!(["ok"]), &["--store", store]).exits(4);
        let resume = format!("resume r --budget-tokens 100000 --store {store}");
        let mut both = vec![spawn(&project, &resume), spawn(&project, &resume)];
        wait_until(|| both.iter_mut().any(|child| child.try_wait().unwrap().is_some()));
        wait_until_held(&project);
        for verb in ["resume", "rollback", "runs prune"] {
            alc(&project, &format!("{verb} r --store {store}")).exits(1).says("ERR_RUN_BUSY");
        }
        let trace = alc(&project, &format!("trace r --store {store}")).exits(0);
        assert!(trace.stdout.contains("no result yet"), "{trace:?}");

        project.write("go", "");
        let mut both: Vec<Output> = both.drain(..).map(ended).collect();
        both.sort_by_key(|output| output.code);
        both.pop().unwrap().exits(1).says("ERR_RUN_BUSY");
        assert_eq!(both.pop().unwrap().exits(0).stdout, "paid a\n");
        assert_eq!(ledger(&project), ["held", "a"]);
    });
}

#[test]
fn a_local_run_is_free_as_soon_as_its_holder_dies() {
    let project = unattended("(hold)");
    let running = spawn(&project, "run agent.al --run-id r");
    wait_until_held(&project);
    kill(running);
    alc(&project, "resume r").exits(4);
}

#[test]
#[cfg(target_os = "linux")]
fn a_file_tool_leaves_the_store_its_locks() {
    use std::os::unix::fs::MetadataExt;
    let project = unattended(r#"(read-file "agent.al") (hold)"#);
    let running = spawn(&project, "run agent.al");
    wait_until_held(&project);
    let locks = std::fs::read_to_string("/proc/locks").unwrap();
    let inode = |name| project.path(name).metadata().unwrap().ino();
    let inodes = [".alc/journal.db", ".alc/journal.db-shm"].map(inode);
    project.write("go", "");
    ended(running).exits(0);
    assert_eq!(inodes.map(|inode| locks.contains(&format!(":{inode} "))), [true; 2]);
}

#[test]
fn sixteen_processes_share_one_sqlite_store() {
    let project =
        unattended(r#"(map (lambda (n) (pay (llm :prompt "Echo." "x"))) (range 3) :max 3)"#);
    let start = |n| spawn(&project, &format!("run agent.al --model mock --run-id r{n}"));
    let all: Vec<_> = (0..16).map(start).collect();
    all.into_iter().for_each(|child| drop(ended(child).exits(0)));
    assert_eq!(ledger(&project).len(), 48);
    let runs = alc(&project, "runs --status success --json").json();
    assert_eq!(runs.as_array().unwrap().len(), 16);
}
