mod calls;

use super::*;

fn chat(project: &Project, server: &Server, lines: &str, args: &[&str]) -> Output {
    let chat = ["chat", "agent.al", "--model", "openai/gpt-4o", "--base-url", &server.url()];
    let input = std::fs::File::open(project.write("said.txt", lines).path("said.txt")).unwrap();
    Output::of(project.command(&[&chat, args].concat()).stdin(input))
}

#[test]
fn a_session_carries_history_from_run_to_run_and_to_no_other_session() {
    let (project, model) =
        (Project::new(r#"(define-agent a (:model :system-prompt "Help."))"#), saying("noted"));
    run(&project, &model, &["I am Ann", "--session", "s"]).exits(0);
    run(&project, &model, &["who am I?", "--session", "other"]).exits(0);
    assert!(!last_request(&model).contains("Ann"));
    assert_eq!(
        chat(&project, &model, "who am I?\r\n\r\nsure?\r\n", &["--session", "s"]).exits(0).stdout,
        "noted\nnoted\n"
    );
    let said: Vec<Value> = messages(model.requests().last().unwrap())
        .iter()
        .map(|message| message["content"].clone())
        .collect();
    assert_eq!(said, ["Help.", "I am Ann", "noted", "who am I?", "noted", "sure?"]);
}

#[test]
fn a_run_that_pauses_joins_its_session_once() {
    let project = Project::new(
        "(define-agent a (:tools (import-builtin bash)) (:harness (:constrain :require-human-approval (bash))))",
    );
    let model = Server::start([
        openai::call("c", "bash", r#"{"command":"true"}"#),
        openai::text("first answer"),
        openai::text("ok"),
    ]);
    run(&project, &model, &["go", "--session", "s", "--run-id", "r"]).exits(4);
    project.alc(&["approve", "r"]).exits(0);
    project.alc(&["resume", "r"]).exits(0);
    run(&project, &model, &["again", "--session", "s"]).exits(0);
    assert_eq!(last_request(&model).matches("first answer").count(), 1);
}

#[test]
fn a_session_that_no_agent_would_read_is_refused() {
    let project = Project::new("(define-agent a (:model :conversation #f))");
    run(&project, &saying("ok"), &["hi", "--session", "s"]).exits(2).says(":conversation #t");
}

#[test]
fn the_trace_says_which_part_of_a_sessions_prefix_changed() {
    let (project, model) =
        (Project::new(r#"(define-agent a (:model :system-prompt "One."))"#), saying("ok"));
    let changes = || {
        events(&run(&project, &model, &["hi", "--session", "s"]).exits(0).json(), "prefix_changed")
            .iter()
            .map(|event| event["where"].clone())
            .collect::<Vec<_>>()
    };
    assert_eq!([changes(), changes()].concat(), [] as [&str; 0]);
    project.write("agent.al", r#"(define-agent a (:model :system-prompt "Two."))"#);
    assert_eq!(changes(), ["system"]);
}

#[test]
fn a_conversation_of_a_thousand_turns_stays_within_its_budget_and_mostly_keeps_its_start() {
    const CAP: usize = 6000;
    let project = Project::new(&format!(
        "(define-agent a (:model :max-history-tokens {CAP}) (:context :compression :rolling-summary-window-20))"
    ));
    let model = Server::answering(|request| {
        openai::text(if request.body.contains("Summarise this record") {
            "THE STORY SO FAR"
        } else {
            "好的, noted"
        })
    });
    let lines: String = (0..1000).map(|n| format!("this is line {n}\n")).collect();
    assert_eq!(
        chat(&project, &model, &lines, &["--store", "memory"]).exits(0).stdout.lines().count(),
        1000
    );

    let all = model.requests();
    all.iter().for_each(assert_valid);
    let bytes = |request: &Request| {
        messages(request)
            .iter()
            .map(|message| message["content"].as_str().unwrap().len())
            .sum::<usize>()
    };
    assert!(all.iter().all(|request| bytes(request) <= CAP));
    let turns: Vec<Vec<Value>> = all
        .iter()
        .filter(|request| !request.body.contains("Summarise this record"))
        .map(messages)
        .collect();
    assert_eq!(turns.len(), 1000);
    let kept = turns.windows(2).filter(|pair| pair[1].starts_with(&pair[0])).count();
    assert!(kept >= 930, "only {kept} requests began with the one before");
    let last = last_request(&model);
    assert!(
        last.contains("THE STORY SO FAR")
            && last.contains("line 998")
            && !last.contains("line 900"),
        "{last}"
    );
}
