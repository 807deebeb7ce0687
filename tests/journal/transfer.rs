//! `alc runs`: listing, pruning, exporting and importing.

use serde_json::{Value, json};

use super::till::{CLERK, alc, ledger, pays, till, unattended};
use crate::support::Project;
use crate::support::redis_server::RedisServer;

fn ids(project: &Project, flags: &str) -> Vec<String> {
    let runs = alc(project, &format!("runs --json{flags}")).exits(0).json();
    let ids = runs.as_array().unwrap().iter().map(|run| run["run_id"].as_str().unwrap().to_owned());
    ids.collect()
}

#[test]
fn prune_deletes_an_unfinished_run_only_by_name() {
    let project = unattended(r#"(ask-human "Well?")"#);
    for id in ["done", "failed", "paused"] {
        alc(&project, &format!("run agent.al --run-id {id}")).exits(4);
    }
    alc(&project, "approve done --answer yes").exits(0);
    alc(&project, "reject failed").exits(1);
    assert_eq!(ids(&project, ""), ["paused", "failed", "done"]);
    assert_eq!(ids(&project, " --status human-required"), ["paused"]);

    alc(&project, "runs prune").exits(2);
    alc(&project, "runs prune --older-than soon").exits(2);
    assert_eq!(alc(&project, "runs prune --older-than 1d").stdout, "deleted 0 runs\n");
    assert_eq!(alc(&project, "runs prune --all").stdout, "deleted 2 runs\n");
    assert_eq!(ids(&project, ""), ["paused"]);
    alc(&project, "runs prune paused").exits(0);
    assert!(ids(&project, "").is_empty());
}

#[test]
fn a_paused_run_moves_to_another_machine_and_store() {
    let here = till(
        r#"(define-tool note :input ((text string)))
           (define-workflow main () (:harness (:constrain :allow (*)))
             (pay "a") (note (ask-human "Who?")) (pay "b"))"#,
    );
    here.alc(&["run", "agent.al", "--run-id", "r", "--bind", "note=cat > note"]).exits(4);
    let exported = alc(&here, "runs export r").exits(0).stdout;
    let trace = alc(&here, "trace r --json").json();
    drop(here);

    let (there, redis) = (Project::new(""), RedisServer::start());
    let on_redis =
        |line: &str| alc(&there, &format!("{line} --store {}?timeout=1min", redis.url()));
    there.write("run.json", format!("\u{feff}{}", exported.replace('\n', "\r\n")));
    assert_eq!(on_redis("runs import run.json").exits(0).stdout, "r\n");
    on_redis("runs import run.json").exits(1).says("ERR_RUN_EXISTS");
    assert_eq!(on_redis("trace r --json").json(), trace);

    on_redis("approve r --answer bob").exits(3).says("ERR_IO").says("--workspace");
    on_redis("approve r --answer bob --workspace .").exits(0);
    assert_eq!((ledger(&there), there.read("note").contains("bob")), (vec!["b".to_owned()], true));
}

#[test]
fn a_damaged_or_newer_export_is_refused() {
    let project = till(CLERK);
    project.play(json!([pays("ann"), "Paid."]), &["go"]).exits(4);
    alc(&project, "approve r").exits(0);
    let whole = alc(&project, "runs export r").exits(0).json();
    let with = |pointer: &str, value: Value| {
        let mut export = whole.clone();
        *export.pointer_mut(pointer).unwrap() = value;
        export.to_string()
    };
    let cases = [
        (String::new(), "ERR_STORE_DAMAGED"),
        (whole.to_string()[..500].to_owned(), "ERR_STORE_DAMAGED"),
        (with("/format", json!("other")), "ERR_STORE_DAMAGED"),
        (with("/records", json!([])), "ERR_STORE_DAMAGED"),
        (with("/records/2", json!({"at": 1, "event": "danced"})), "ERR_STORE_DAMAGED"),
        (with("/bundle", json!("{}")), "ERR_STORE_DAMAGED"),
        (whole.to_string().replace(r#""tool":"#, r#""tool":9"#), "ERR_STORE_DAMAGED"),
        (with("/version", json!(99)), "ERR_NEWER_FORMAT"),
        (with("/records/0/event/started/version", json!(99)), "ERR_NEWER_FORMAT"),
    ];
    for (text, code) in cases {
        project.write("run.json", text);
        alc(&project, "runs import run.json --store other").says(code);
    }
    assert!(ids(&project, " --store other").is_empty());
}

#[test]
fn an_export_overwrites_only_an_export() {
    let project = unattended("1");
    alc(&project, "run agent.al --run-id r").exits(0);
    alc(&project, "runs export r -o run.json").exits(0);
    alc(&project, "runs export r -o run.json").exits(0);
    alc(&project, "runs export r -o agent.al").exits(2).says("left alone");
}

#[test]
fn no_key_reaches_the_journal() {
    let project = unattended(r#"(read-file "leak") (ask-human "Well?")"#);
    let key = "sk-test-0123456789abcdef";
    project.write("leak", key);
    for line in ["run agent.al --run-id r".to_owned(), format!("approve r --answer {key}")] {
        let mut command = project.command(&line.split(' ').collect::<Vec<_>>());
        command.env("OPENAI_API_KEY", key).output().unwrap();
    }
    let exported = alc(&project, "runs export r").exits(0).stdout;
    assert!(!exported.contains(key));
    assert_eq!(exported.matches("[secret.OPENAI_API_KEY]").count(), 3);
}
