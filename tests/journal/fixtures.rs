//! Files of each released format still open, and their runs still resume.

use std::fs;

use serde_json::json;

use super::till::{alc, ledger};
use crate::support::{Output, Project, repository};

const BATCH: &str =
    "batch agent.alb --entry talker --model mock --inputs rows.jsonl --out results.jsonl";
const TALK: &str = "run agent.alb --entry talker --session talk --script script.json";

/// A folder with copies of `files`, for each version.
fn versions(files: &[&str]) -> Vec<Project> {
    let folders = fs::read_dir(repository().join("tests/fixtures")).unwrap();
    let folders = folders.map(|entry| entry.unwrap().path()).filter(|path| path.is_dir());
    let copy = |folder: std::path::PathBuf| {
        let project = Project::new("");
        for file in files {
            project.write(file, fs::read(folder.join(file)).unwrap());
        }
        project
    };
    let projects: Vec<Project> = folders.map(copy).collect();
    assert!(!projects.is_empty());
    projects
}

/// The script has each reply once, so a repeated model call would have failed.
#[track_caller]
fn is_settled(output: Output) {
    let answer = json!(["paid first", "Ann", ["paid each"], "hare", "yes", "Settled."]);
    assert_eq!(output.exits(0).json()["final_answer"], answer);
}

#[test]
fn a_stored_run_that_was_paused_goes_on_and_repeats_nothing() {
    for project in versions(&["journal.db"]) {
        is_settled(alc(&project, "approve paused --store journal.db --json"));
        assert_eq!(ledger(&project), ["last"]);
    }
}

#[test]
fn a_stored_run_that_finished_is_read_forked_and_rolled_back() {
    for project in versions(&["journal.db"]) {
        is_settled(alc(&project, "trace finished --store journal.db --json"));
        alc(&project, "fork finished --yes --store journal.db").exits(4).says(r#""to": "last""#);
        alc(&project, "rollback finished --store journal.db").exits(0);
        assert_eq!(ledger(&project), ["unpay last", "unpay each", "unpay round", "unpay first"]);
    }
}

#[test]
fn a_stored_bundle_carries_on_a_stored_session() {
    for project in versions(&["journal.db", "agent.alb"]) {
        project
            .write("script.json", json!([{"match": "kumquat", "text": "I recall."}]).to_string());
        let said = alc(&project, &format!("{TALK} again --store journal.db")).exits(0).stdout;
        assert_eq!(said, "I recall.\n");
    }
}

#[test]
fn an_exported_run_is_imported_and_goes_on() {
    for project in versions(&["run.json"]) {
        alc(&project, "runs import run.json").exits(0);
        is_settled(alc(&project, "approve paused --json"));
        assert_eq!(ledger(&project), ["last"]);
    }
}

#[test]
fn a_batch_goes_on_from_its_output() {
    for project in versions(&["agent.alb", "results.jsonl"]) {
        project.write("rows.jsonl", "\"old\"\n\"new\"\n");
        alc(&project, BATCH).exits(0).says("2 succeeded");
        assert_eq!(alc(&project, "runs --json").json().as_array().map(Vec::len), Some(1));
    }
}

#[test]
#[ignore = "it writes tests/fixtures/$ALC_NEW_FIXTURES"]
fn write_new_fixtures() {
    let Some(name) = std::env::var_os("ALC_NEW_FIXTURES") else { return };
    let project = Project::new(include_str!("../fixtures/agent.al"));
    project.write("script.json", include_str!("../fixtures/script.json"));
    alc(&project, "-i agent.al -o agent.alb").exits(0);
    project.write("rows.jsonl", "\"old\"\n");
    alc(&project, &format!("{BATCH} --store memory")).exits(0);
    alc(&project, &format!("{TALK} kumquat --run-id said")).exits(0);
    alc(&project, "runs prune said").exits(0);

    let here = project.path("").canonicalize().unwrap().display().to_string();
    for id in ["finished", "paused"] {
        let scratch = |line: String| alc(&project, &format!("{line} --store scratch"));
        scratch(format!("run agent.alb --script script.json --run-id {id}")).exits(4);
        scratch(format!("approve {id} --answer yes --by Ada")).exits(4);
        if id == "finished" {
            is_settled(scratch(format!("approve {id} --by Ada --json")));
        }
        let exported = scratch(format!("runs export {id}")).exits(0).stdout.replace(&here, ".");
        project.write("run.json", exported);
        alc(&project, "runs import run.json").exits(0);
    }
    let store = rusqlite::Connection::open(project.path(".alc/journal.db")).unwrap();
    store.execute("VACUUM INTO ?1", [project.path("journal.db").to_str()]).unwrap();

    let folder = repository().join("tests/fixtures").join(name);
    fs::create_dir(&folder).unwrap();
    for file in ["journal.db", "agent.alb", "run.json", "results.jsonl"] {
        let bytes = fs::read(project.path(file)).unwrap();
        assert!(!String::from_utf8_lossy(&bytes).contains(&here), "{file} holds {here}");
        fs::write(folder.join(file), bytes).unwrap();
    }
}
