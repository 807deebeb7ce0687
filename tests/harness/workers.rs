//! Workers, as tools of their parent.

use serde_json::json;

use super::{agent, bash, call, outcomes, results, serve, told};
use crate::support::loopback::{Server, openai};

#[test]
fn a_worker_sees_only_its_task_and_its_parent_only_its_answer() {
    let project = agent(
        r#"(:model :provider "openai" :system-prompt "PARENT-PROMPT")
           (:multiagent :workers ((scoped-worker digger (:model :system-prompt "WORKER-PROMPT")
             (:tools (define-tool dig :effect pure :body "WORKER-FINDING")))))"#,
    );
    let server = Server::start([
        openai::call("a", "dig", "{}"),
        openai::call("b", "digger", r#"{"task": "SUBTASK"}"#),
        openai::call("c", "dig", "{}"),
        openai::text("WORKER-ANSWER"),
        openai::text("done"),
    ]);
    let trace = serve(&project, &server, &["PARENT-TASK"]).exits(0).json();
    let requests = server.requests();
    assert!(requests[3].body.contains("SUBTASK") && !requests[3].body.contains("PARENT-"));
    assert_eq!(told(&requests[3]), ["WORKER-FINDING"]);
    assert!(told(&requests[4])[0].starts_with("ERR_UNKNOWN_TOOL"));
    assert_eq!(told(&requests[4])[1], "WORKER-ANSWER");
    assert_eq!(requests[4].body.matches("WORKER-").count(), 1);
    assert!(results(&trace).contains(&"WORKER-FINDING"));
    assert_eq!(trace["usage"]["model_calls"], 5);
}

#[test]
fn a_workers_failure_is_one_failed_call_of_its_parent() {
    let project = agent(
        "(:harness (:correct :circuit-breaker 2))
         (:multiagent :workers ((scoped-worker helper (:harness (:correct :circuit-breaker 3)))))",
    );
    let lost = json!({"agent": "helper", "tool": "nothing", "args": {}, "repeat": true});
    let script = json!([lost, call("helper", json!({"task": "t"})), "did without"]);
    let trace = project.play(script, &[]).exits(0).json();
    assert_eq!(outcomes(&trace), [&["ERR_CIRCUIT_OPEN"][..], &["ERR_UNKNOWN_TOOL"; 3]].concat());
}

#[test]
fn a_worker_is_under_its_parents_gates_as_well_as_its_own() {
    let project = agent(
        r#"(:harness (:constrain :workspace-root "work" :forbidden-commands ("rm")
                                 :require-human-approval ((bash :when (= command "touch asked")))))
           (:multiagent :workers ((scoped-worker helper (:tools bash read-file)
             (:harness (:constrain :workspace-root "." :allow (bash))))))"#,
    );
    project.write("work/kept", "kept").write("outside", "x");
    let script = json!([
        call("helper", json!({"task": "t"})),
        bash("rm work/kept"),
        call("read-file", json!({"path": "outside"})),
        bash("touch asked"),
        "helped",
        "done"
    ]);
    project.play(script, &[]).exits(4).says("touch asked");
    assert!(!project.path("asked").exists());
    let trace = project.alc(&["approve", "r", "--json"]).exits(0).json();
    assert_eq!(outcomes(&trace), ["ok", "ERR_REFUSED", "ERR_REFUSED", "ok"]);
    assert!(project.path("asked").exists() && project.path("work/kept").exists());
    assert_eq!(trace["usage"]["model_calls"], 6);
}

#[test]
fn a_worker_that_fails_passes_none_of_its_text_to_its_parent() {
    let project = agent(
        r#"(:model :provider "openai")
           (:multiagent :workers ((scoped-worker sorter :output (enum spam ham)
             (:harness (:correct :max-retries 0)))))"#,
    );
    let server = Server::start([
        openai::call("a", "sorter", "{}"),
        openai::call("b", "sorter", r#"{"task": "sort"}"#),
        openai::text("WORKER-TEXT"),
        openai::text("done"),
    ]);
    let trace = serve(&project, &server, &[]).exits(0).json();
    let parent = &server.requests()[3];
    assert!(told(parent)[0].contains("task") && told(parent)[1].starts_with("ERR_VALUE_TYPE"));
    assert!(!parent.body.contains("WORKER-TEXT") && results(&trace)[1].contains("WORKER-TEXT"));
}
