use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;

use super::*;

fn agent(model: &str, context: &str, turns: usize) -> Project {
    Project::new(&format!(
        r#"(define-tool page :input ((n int)) :output string :effect pure
             :body (format "page {{n}}: {{}}" (string-join (range 60))))
           (define-agent a (:model {model}) (:tools page) (:context {context}) (:harness :max-turns {turns}))"#
    ))
}

/// It counts a token for each byte of a request's texts, the most that a vendor can.
fn reading(pages: usize) -> Server {
    let turn = AtomicUsize::new(0);
    Server::answering(move |request| {
        let usage =
            openai::usage(json!({"prompt_tokens": tokens(request), "completion_tokens": 5}));
        if request.body.contains("Summarise this record") {
            return openai::text("THE STORY SO FAR");
        }
        match turn.fetch_add(1, Ordering::Relaxed) + 1 {
            n if n > pages => openai::text("done"),
            n => {
                let function = json!({"name": "page", "arguments": format!("{{\"n\": {n}}}")});
                let call =
                    openai::piece(json!({"index": 0, "id": format!("c{n}"), "function": function}));
                Response::events([call, openai::finish("tool_calls"), usage])
            }
        }
    })
}

fn tokens(request: &Request) -> usize {
    let text = |value: &Value| value.as_str().map_or(0, str::len);
    let size = |message: &Value| {
        4 + text(&message["content"]) + text(&message["tool_calls"][0]["function"]["arguments"])
    };
    request.json()["tools"].to_string().len() + messages(request).iter().map(size).sum::<usize>()
}

#[test]
fn an_agent_of_a_thousand_turns_stays_within_its_cap_and_says_each_time_its_start_moves() {
    let (project, model) = (agent(":max-history-tokens 8000", "", 1000), reading(999));
    let trace = run(&project, &model, &["read it all", "-q", "--store", "memory"]).exits(0).json();
    let requests = model.requests();
    assert_eq!(requests.len(), 1000);
    requests.iter().for_each(assert_valid);
    assert!(requests.iter().all(|request| tokens(request) <= 8000));
    let all: Vec<Vec<Value>> = requests.iter().map(messages).collect();
    let moved = all.windows(2).filter(|pair| !pair[1].starts_with(&pair[0])).count();
    let changes = events(&trace, "prefix_changed");
    assert!((1..70).contains(&moved), "{moved}");
    assert_eq!(changes.len(), moved);
    assert!(changes.iter().all(|change| change["where"] == "history"));
    assert!(
        last_request(&model).contains("read it all") && last_request(&model).contains("page, 9")
    );
}

#[test]
fn a_rolling_summary_replaces_all_but_its_window_within_the_bound_and_replays() {
    let (project, model) = (agent("", ":compression :rolling-summary-window-3", 14), reading(13));
    let trace = run(&project, &model, &["go", "--run-id", "r"]).exits(0).json();
    model.requests().iter().for_each(assert_valid);
    let last = messages(model.requests().last().unwrap());
    assert!(last_request(&model).contains("THE STORY SO FAR"));
    assert_eq!(last.iter().filter(|message| message["role"] == "tool").count(), 4);
    assert_eq!(
        (&trace["usage"]["model_calls"], &trace["bound"]["model_calls"]),
        (&json!(17), &json!(19))
    );
    project.alc(&["replay", "r", "agent.al"]).exits(0);
}

#[test]
fn an_overflow_of_the_context_compresses_once_and_then_fails_clearly() {
    let overflow = || {
        Response::json(
            400,
            &json!({"error": {"code": "context_length_exceeded", "message": "This model's maximum context length is 9 tokens."}}),
        )
    };
    let pages =
        || (0..8).map(|n| openai::call(&format!("c{n}"), "page", &format!("{{\"n\":{n}}}")));
    let model = Server::start(pages().chain([overflow(), openai::text("done")]));
    run(&agent("", "", 20), &model, &["go"]).exits(0);
    let sizes: Vec<usize> = model.requests().iter().map(|request| request.body.len()).collect();
    assert!(sizes[9] < sizes[8], "{sizes:?}");

    let model = Server::start(pages().chain([overflow(), overflow(), openai::text("never asked")]));
    run(&agent("", "", 20), &model, &["go"])
        .exits(1)
        .says("ERR_REQUEST_TOO_LARGE")
        .says("maximum context length");
    assert_eq!(model.requests().len(), 10);
}

#[test]
fn every_field_of_the_status_bar_shows_and_only_in_the_last_message() {
    let bar = r#":status-bar (:step-count #t :current-branch #t :test-status #t :time-tracker #t :todo-list #t :cost #t :custom ((team "blue")))"#;
    let project = agent("", bar, 5);
    project.write(".git/HEAD", "ref: refs/heads/fix/rake\n");
    let model = calling_then_done(
        "update-todos",
        &[r#"{"items":[{"text":"dig","done":true},{"text":"sow","done":false}]}"#],
    );
    run(&project, &model, &["go", "--run-id", "r"]).exits(0);
    let [mut first, mut second] = [0, 1].map(|n| messages(&model.requests()[n]));
    let (_, status) = (first.pop(), second.pop().unwrap());
    assert!(second.starts_with(&first));
    for line in [
        "turn: 2 of 5",
        "tests: not run",
        "cost: $0.0004",
        "branch: fix/rake",
        "elapsed: ",
        "[x] dig\n[ ] sow",
        "team: blue",
    ] {
        assert!(status["content"].as_str().unwrap().contains(line), "no {line} in {status}");
    }
    project.write(".git/HEAD", "ref: refs/heads/main\n");
    project.alc(&["replay", "r"]).exits(0);
}

#[test]
fn arguments_go_back_byte_for_byte_and_the_hit_rate_is_in_the_trace() {
    let odd = "{ \"n\" :\n 1 }";
    let usage = openai::usage(
        json!({"prompt_tokens": 400, "completion_tokens": 5, "prompt_tokens_details": {"cached_tokens": 300}}),
    );
    let answer = Response::events([
        openai::delta(json!({"content": "done"})),
        openai::finish("stop"),
        usage,
    ]);
    let (project, model) =
        (agent("", "", 5), Server::start([openai::call("c", "page", odd), answer]));
    let trace =
        run(&project, &model, &["go", "--run-id", "r"]).exits(0).says("(60% cached)").json();
    assert_eq!(messages(&model.requests()[1])[1]["tool_calls"][0]["function"]["arguments"], odd);
    assert_eq!(trace["usage"]["cached_tokens"], 300);
    assert!(project.alc(&["trace", "r"]).stdout.contains("(75% cached)"));
}
