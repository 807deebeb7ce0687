//! A server's tool has a side effect, unless the program says otherwise.

use super::*;

const PAUSED: i32 = 4;

fn gated(keys: &str, constraints: &str) -> Project {
    let tools = fake(keys);
    Project::new(&format!(
        "(define-agent a (:tools {tools}) (:harness (:constrain {constraints})))"
    ))
}

fn booking(seats: Value) -> Value {
    script(&[("book", json!({"seats": seats}))])
}

#[test]
fn a_tool_with_no_gate_waits_for_approval_whatever_its_server_says_of_it() {
    let project = gated("", ":allow (count)");
    project.play(booking(json!(2)), &["go"]).exits(PAUSED).says("book");
    assert_eq!(calls_heard(&project), 0);
    assert_no_server_is_left(&project);

    let trace = project.alc(&["approve", "r", "--json"]).exits(0).json();
    assert_eq!(observations(&trace), ["booked"]);
    assert_holds(&project.read("heard"), &[r#""arguments":{"seats":2}"#]);
    // The tools are those of the run's start.
    assert_eq!(project.read("heard").matches(r#""tools/list""#).count(), 2);
    project.alc(&["replay", "r"]).exits(0);
    assert_eq!(calls_heard(&project), 1);
}

#[test]
fn a_read_only_tool_needs_no_gate() {
    let project = Project::new(&format!(
        "(define-agent a (:tools {}))",
        fake(":only (count) :read-only (count)")
    ));
    assert_eq!(observations(&project.play(calling(&["count"]), &["go"]).exits(0).json()), ["1"]);
}

#[test]
fn an_approval_can_test_the_arguments() {
    let rule = r#":require-human-approval ((book :when (> (get args "seats") 4)))"#;
    gated("", rule).play(booking(json!(4)), &["go"]).exits(0);
    gated("", rule).play(booking(json!(5)), &["go"]).exits(PAUSED);
}

#[test]
fn a_rule_counts_a_servers_calls_and_its_names_are_checked_before_the_run() {
    let project = gated("", ":rules ((book :max-total ((get args seats) 5) :otherwise refuse))");
    let calls = script(&[3, 3, 2].map(|seats| ("book", json!({"seats": seats}))));
    let seen = observations(&project.play(calls, &["go"]).exits(0).json());
    assert_eq!([&seen[0], &seen[2]], ["booked"; 2]);
    assert_eq!(calls_heard(&project), 2);

    let misnamed = |rule| gated("", rule).play(booking(json!(1)), &["go"]).exits(2);
    misnamed(":rules ((book :origin ((chairs input))))").says("no argument `chairs`");
    misnamed(":rules ((bok :max-calls 1))").says("a rule names `bok`");
}

#[test]
fn an_approval_that_just_misses_a_tools_name_stops_the_run() {
    for name in ["book", "Box-book"] {
        let rules = format!(":allow (*) :require-human-approval ({name})");
        let project = gated(r#":prefix "box_""#, &rules);
        project.play(calling(&["box_book"]), &["go"]).exits(2).says("did you mean `box_book`");
    }
}

#[test]
fn arguments_that_miss_the_schema_reach_neither_a_person_nor_the_server() {
    let project = gated("", ":allow (count)");
    let calls = script(&[("book", json!({"seats": "two"})), ("book", json!({}))]);
    let seen = observations(&project.play(calls, &["go"]).exits(0).json());
    assert_holds(&seen[0], &["at /seats", "integer"]);
    assert_holds(&seen[1], &["\"seats\" is a required property"]);
    assert_eq!(calls_heard(&project), 0);
}

#[test]
fn a_test_stubs_a_servers_tools_behind_their_gates_and_starts_no_server() {
    let rules = ":allow (box-book) :require-human-approval (box-count)";
    let project = gated(r#":prefix "box-" :read-only (count)"#, rules);
    let test = r#"(define-test t :run (a "go") :answers (#t)
        :script ((:tool box-count) (:tool box-book) (:text "done"))
        :stubs ((box-count "1") (box-book "booked"))
        :expect (lambda (result trace) (= (get trace usage tool_calls) 2)))"#;
    project.write("agent.al", project.read("agent.al") + test);
    project.alc(&["test", "agent.al"]).exits(0);
    assert!(!project.path("servers").exists());
}

#[test]
fn a_server_keeps_its_state_while_a_person_at_hand_answers() {
    use alc_engine::{Answer, Engine, Options, Run};
    let project = gated("", ":require-human-approval (count)");
    project.write("script.json", calling(&["count", "count"]).to_string());
    let options = Options::new()
        .store(project.path("runs.db").display().to_string())
        .workspace(project.path(""));
    let engine = Engine::new(options.script(project.path("script.json")).run_id("r"));
    let (engine, program) =
        (engine.keeping_servers(), crate::support::compile(&project.read("agent.al")));
    alc_engine::block_on(async {
        let _: Run<String> = engine.run(&program.to_bundle(), "a", &"go").await.unwrap();
        for _ in 0..2 {
            let asked = engine.trace("r").await.unwrap().pending.remove(0).id;
            let _: Run<String> = engine.answer("r", Some(&asked), Answer::Approve).await.unwrap();
        }
    });
    assert_eq!((calls_heard(&project), project.read("servers").lines().count()), (2, 1));
    assert_no_server_is_left(&project);
}
