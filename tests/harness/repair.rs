//! `examples/repair`.

use serde_json::{Value, json};

use super::{call, checks, outcomes};
use crate::support::{Project, repository};

fn shipped(file: &str) -> String {
    std::fs::read_to_string(repository().join("examples/repair").join(file)).unwrap()
}

fn copy() -> Project {
    let project = Project::new(&shipped("agent.al"));
    for file in ["Cargo.toml", ".gitignore", "src/lib.rs", "tests/split.rs"] {
        project.write(file, shipped(&format!("project/{file}")));
    }
    project
}

#[test]
fn the_repair_example_ends_in_a_fix_that_its_tests_accept() {
    let project = copy();
    let script: Value = serde_json::from_str(&shipped("script.json")).unwrap();
    let trace = project.play(script, &["Make the tests pass."]).exits(0).json();
    assert_eq!(checks(&trace), ["test-runner false", "test-runner true"]);
    assert_eq!(outcomes(&trace), ["ok"; 5]);
    assert_eq!(trace["unverified"], false);
    assert!(project.read("src/lib.rs").contains("seat < total % people"));
}

#[test]
fn the_repair_example_starts_broken_and_cannot_edit_its_tests_unseen() {
    let project = copy();
    let cheat = json!({"path": "src/../tests/split.rs", "old": "(), 1000)", "new": "(), 999)"});
    let paused = project.play(json!(["It passes.", call("edit-file", cheat)]), &["Go."]).exits(4);
    assert_eq!(checks(&paused.json()), ["test-runner false"]);
    assert!(paused.stdout.contains("no_cent_is_lost"));
    assert_eq!(project.read("tests/split.rs"), shipped("project/tests/split.rs"));
}
