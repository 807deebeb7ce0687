//! Which tools an agent gets from a server, and when the server runs.

use super::*;

fn names(project: &Project) -> Vec<String> {
    offered(project).iter().map(|tool| tool["name"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn every_page_of_tools_is_offered_in_one_order_however_the_server_lists_them() {
    let project = trusting(&fake(""));
    let sorted = ["book", "count", "die", "flood", "hang", "noisy", "refuse", "secret"];
    assert_eq!(names(&project), sorted);
    let first = offered(&project);
    assert_eq!(first[0]["description"], "Books seats.");
    assert_eq!(first[0]["parameters"]["required"], json!(["seats"]));
    assert_eq!(first[1]["parameters"], json!({"type": "object", "properties": {}}));
    assert_eq!(offered(project.write("shuffle", "")), first);
}

#[test]
fn only_and_prefix_choose_and_rename_what_the_model_sees() {
    let project = trusting(&fake(r#":only (count book) :prefix "box-""#));
    assert_eq!(names(&project), ["box-book", "box-count"]);
    let trace = project.play(calling(&["box-count", "box-die"]), &["go"]).exits(0).json();
    let seen = observations(&trace);
    assert_eq!(seen[0], "1");
    assert_holds(&seen[1], &["no tool `box-die`"]);
}

#[test]
fn a_name_that_the_server_lacks_stops_the_run_before_it_starts() {
    for key in [":only", ":read-only"] {
        let project = trusting(&fake(&format!("{key} (cuont)")));
        project.play(calling(&[]), &["go"]).exits(2).says("no tool `cuont`; it has book, count");
        project.alc(&["trace", "r"]).says("ERR_UNKNOWN_RUN");
        assert_no_server_is_left(&project);
    }
}

#[test]
fn two_tools_of_one_name_stop_the_run_until_a_prefix_parts_them() {
    let own = r#"(define-tool count :effect read :command ("true"))"#;
    for other in [own, &fake(r#":args ("other")"#)] {
        let project = trusting(&format!("{other} {}", fake("")));
        project.play(calling(&[]), &["go"]).exits(2).says("two tools named").says(":prefix");
        assert_no_server_is_left(&project);
        let parted = trusting(&format!("{other} {}", fake(r#":prefix "b-""#)));
        parted.play(calling(&["b-count"]), &["go"]).exits(0);
    }
}

#[test]
fn one_process_serves_a_run_and_sees_its_input_close() {
    let project =
        trusting(&[fake(":only (count)"), fake(r#":only (count) :prefix "b-""#)].concat());
    let trace = project.play(calling(&["count", "b-count", "count"]), &["go"]).exits(0).json();
    assert_eq!(observations(&trace), ["1", "2", "3"]);
    assert_eq!(project.read("servers").lines().count(), 1);
    assert_no_server_is_left(&project);
    assert!(project.path("closed").exists());
}

#[test]
fn compiling_starts_no_server() {
    let project = trusting(&fake(""));
    for args in [&["check", "agent.al"][..], &["-i", "agent.al"], &["describe", "agent.al"]] {
        project.alc(args).exits(0);
    }
    assert!(!project.path("servers").exists());
}

#[test]
fn a_replay_needs_no_server_even_for_an_edited_program() {
    let project = trusting(&fake(""));
    project.play(calling(&["count", "refuse"]), &["go"]).exits(0);
    project.alc(&["replay", "r"]).exits(0);
    project.write("edited.al", format!("; The same.\n{}", project.read("agent.al")));
    project.alc(&["replay", "r", "edited.al"]).exits(0);
    assert_eq!(project.read("servers").lines().count(), 1);
}

#[test]
fn a_server_with_only_the_newer_handshake_is_used() {
    let project = trusting(&fake(r#":args ("modern")"#));
    assert_eq!(observations(&project.play(calling(&["count"]), &["go"]).exits(0).json()), ["1"]);
    assert_no_server_is_left(&project);
}

#[test]
fn a_server_gets_only_the_secrets_that_it_is_given_and_cannot_tell_them() {
    let project = trusting(&fake(r#":env (("GIVEN" "{secret.BOX_PIN}"))"#));
    project.play(calling(&["secret"]), &["go"]).says("ERR_MISSING_KEY").says("BOX_PIN");
    assert!(!project.path("servers").exists());

    let mut run = project.command(&["run", "agent.al", "--script", "script.json", "--json", "go"]);
    let trace = Output::of(run.env("BOX_PIN", "739154").env("OPENAI_API_KEY", "sk-mine")).json();
    assert_eq!(observations(&trace), ["given=[secret.BOX_PIN] inherited="]);
}
