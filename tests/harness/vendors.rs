//! What a run does about the faults and habits of model APIs.

use std::time::Duration;

use serde_json::{Value, json};

use super::{agent, events, failed, list, messages, outcomes, serve, told};
use crate::support::Project;
use crate::support::loopback::{Response, Server, anthropic, error_event, openai};

fn with_fallback() -> Project {
    agent(r#"(:model :provider "openai" :fallback ("anthropic/claude-haiku-4-5"))"#)
}

fn busy(status: u16) -> Response {
    Response::error(status, "error", "try later").header("retry-after", "0")
}

fn paths(server: &Server) -> Vec<String> {
    server.requests().into_iter().map(|request| request.path).collect()
}

#[test]
fn a_passing_fault_is_retried_with_the_same_request() {
    let begun = || openai::delta(json!({"content": "half an ans"}));
    for fault in [
        busy(429),
        busy(500),
        busy(529),
        Response::unanswered(),
        Response::events([begun(), error_event("overloaded_error", "try later")]),
        Response::events([begun()]),
        Response::events([begun()]).broken(),
    ] {
        let server = Server::start([fault, openai::text("whole")]);
        let trace = serve(&with_fallback(), &server, &[]).exits(0).json();
        assert_eq!(trace["final_answer"], "whole");
        assert_eq!([&trace["usage"]["model_calls"], &trace["usage"]["retries"]], [1, 1]);
        assert_eq!(server.requests()[0].body, server.requests()[1].body);
    }
}

#[test]
fn a_retry_waits_for_retry_after() {
    let server = Server::start([
        Response::error(429, "rate_limit", "slow down").header("retry-after", "2"),
        openai::text("done"),
    ]);
    serve(&with_fallback(), &server, &[]).exits(0);
    let requests = server.requests();
    assert!(requests[1].at - requests[0].at >= Duration::from_millis(1990));
}

#[test]
fn after_three_retries_the_fallback_takes_over_with_the_history() {
    let project = agent(
        r#"(:model :provider "openai" :fallback ("anthropic/claude-haiku-4-5")) (:tools calculator)"#,
    );
    let server = Server::start(
        [openai::call("a", "calculator", r#"{"expression": "6*7"}"#)]
            .into_iter()
            .chain([503; 4].map(busy))
            .chain([anthropic::call("b", "calculator", r#"{"expression": "1"}"#)])
            .chain([anthropic::text("done")]),
    );
    let trace = serve(&project, &server, &[]).exits(0).json();
    assert_eq!(paths(&server), [&["/v1/chat/completions"; 5][..], &["/v1/messages"; 2]].concat());
    assert_eq!(events(&trace, "fallback")[0]["to"], "anthropic/claude-haiku-4-5");
    let history = messages(&server.requests()[5]);
    assert_eq!(history[1]["content"][0]["input"], json!({"expression": "6*7"}));
    assert_eq!(history[2]["content"][0]["tool_use_id"], history[1]["content"][0]["id"]);
}

#[test]
fn a_fault_that_lasts_fails_within_the_bound() {
    for (status, code) in [(429, "ERR_RATE_LIMITED"), (529, "ERR_MODEL_UNAVAILABLE")] {
        let server = Server::answering(move |_| busy(status));
        let output = serve(&with_fallback(), &server, &[]).says("try later");
        let trace = failed(output, code, 2);
        assert_eq!(server.requests().len(), 8);
        assert!(trace["bound_with_retries"]["model_calls"].as_u64().unwrap() >= 8);
    }
}

#[test]
fn a_wait_of_an_hour_goes_to_the_fallback_at_once() {
    let closed = Response::error(429, "rate_limit", "later").header("retry-after", "3600");
    let server = Server::start([closed, anthropic::text("done")]);
    serve(&with_fallback(), &server, &[]).exits(0);
    assert_eq!(paths(&server), ["/v1/chat/completions", "/v1/messages"]);
}

#[test]
fn a_400_or_a_401_is_shown_and_neither_retried_nor_passed_to_the_fallback() {
    for status in [400, 401] {
        let server =
            Server::answering(move |_| Response::error(status, "no", "the vendor's words"));
        let output = serve(&with_fallback(), &server, &[]).says("the vendor's words");
        failed(output, "ERR_MODEL_REJECTED", 1);
        assert_eq!(server.requests().len(), 1);
    }
}

#[test]
fn a_reply_that_stalls_is_given_up_at_the_timeout() {
    let project = agent(r#"(:model :provider "openai" :timeout 100ms)"#);
    let server = Server::answering(|_| Response::events([]).stalled());
    let trace = failed(serve(&project, &server, &[]), "ERR_MODEL_TIMEOUT", 1);
    assert_eq!(trace["usage"]["retries"], 3);
}

#[test]
fn a_reply_that_was_cut_off_is_no_answer_and_its_calls_never_run() {
    let whole = r#"{"command": "touch made"}"#;
    let piece = json!({"index": 0, "id": "a", "function": {"name": "bash", "arguments": whole}});
    let chat = [
        openai::reply([openai::piece(piece)], "length"),
        openai::reply([openai::delta(json!({"content": "The ans"}))], "length"),
        openai::text("done"),
    ];
    let claude = [
        anthropic::reply([anthropic::call_block("a", "bash", whole)], "max_tokens"),
        anthropic::reply([anthropic::text_block("The ans")], "max_tokens"),
        anthropic::text("done"),
    ];
    for (provider, replies) in [("openai", chat), ("anthropic", claude)] {
        let project = agent("(:tools bash) (:harness (:constrain :allow (bash)))");
        let server = Server::start(replies);
        let trace = serve(&project, &server, &["--model", provider]).exits(0).json();
        assert_eq!(trace["final_answer"], "done");
        assert!(outcomes(&trace).is_empty() && !project.path("made").exists());
        let last = server.requests().pop().unwrap().body;
        assert!(last.contains("cut off") && !last.contains("touch made"), "{last}");
    }
}

const PRICE: &str = ":max-tokens 500 :price (:input 10 :output 20 :cache-read 1 :cache-write 10)";

fn usage(provider: &str, reply: Response) -> Value {
    let project = agent(&format!(r#"(:model :provider "{provider}" {PRICE})"#));
    serve(&project, &Server::start([reply]), &["a question"]).exits(0).json()["usage"].clone()
}

#[test]
fn a_reply_with_no_usage_is_charged_as_the_worst_case() {
    let chunks = [openai::delta(json!({"content": "hi"})), openai::finish("stop"), json!("[DONE]")];
    let usage = usage("openai", Response::events(chunks));
    let input = usage["input_tokens"].as_f64().unwrap();
    assert!(input >= "a question".len() as f64 && usage["output_tokens"] == 500, "{usage}");
    assert!((usage["usd"].as_f64().unwrap() - (input * 10.0 + 500.0 * 20.0) / 1e6).abs() < 1e-9);
}

#[test]
fn cached_tokens_are_counted_once_at_their_own_price() {
    let counts = json!({"prompt_tokens": 50, "completion_tokens": 10,
                        "prompt_tokens_details": {"cached_tokens": 40}});
    let chat = vec![
        openai::delta(json!({"content": "hi"})),
        openai::finish("stop"),
        openai::usage(counts),
    ];
    let counts = json!({"input_tokens": 10, "cache_read_input_tokens": 40, "output_tokens": 1});
    let claude = [
        anthropic::opening(counts, [anthropic::text_block("hi")]),
        anthropic::closing("end_turn", json!({"output_tokens": 10})),
    ];
    for (provider, events) in [("openai", chat), ("anthropic", claude.concat())] {
        let usage = usage(provider, Response::events(events));
        assert_eq!(
            json!([usage["input_tokens"], usage["cached_tokens"], usage["usd"]]),
            json!([50, 40, 0.00034])
        );
    }
}

/// What the vendor is sent after `first`, whose call was approved by another process.
fn after_a_pause(model: &str, first: Response, second: Response) -> Vec<Value> {
    let project = agent("(:tools bash) (:harness (:constrain :require-human-approval (bash)))");
    let server = Server::start([first, second]);
    serve(&project, &server, &["--model", model]).exits(4);
    project.alc(&["approve", "r"]).exits(0);
    assert_eq!(server.requests().len(), 2);
    messages(&server.requests()[1])
}

#[test]
fn reasoning_goes_back_unchanged_after_a_resume() {
    let (thought, arguments) = (" First, 想一想.\n", r#"{"command": "true"}"#);
    let piece =
        json!({"index": 0, "id": "a", "function": {"name": "bash", "arguments": arguments}});
    let chunks = [openai::delta(json!({"reasoning_content": thought})), openai::piece(piece)];
    let first = openai::reply(chunks, "tool_calls");
    let sent = after_a_pause("deepseek/deepseek-reasoner", first, openai::text("done"));
    assert_eq!(sent[sent.len() - 2]["reasoning_content"], thought);

    let blocks =
        [anthropic::thinking_block(thought, "c2ln"), anthropic::call_block("a", "bash", arguments)];
    let sent =
        after_a_pause("anthropic", anthropic::reply(blocks, "tool_use"), anthropic::text("ok"));
    assert_eq!(
        list(&sent[1]["content"])[0],
        json!({"type": "thinking", "thinking": thought, "signature": "c2ln"})
    );
}

#[test]
fn a_call_with_no_id_and_a_name_that_the_api_forbids_still_runs() {
    let project = agent(
        r#"(:model :provider "openai") (:tools (define-tool 查询.订单 :effect pure :body "found"))"#,
    );
    let server = Server::answering(|request| {
        let name = &request.json()["tools"][0]["function"]["name"];
        let piece = json!({"index": 0, "function": {"name": name, "arguments": ""}});
        match told(request).first() {
            _ if !name.as_str().unwrap().is_ascii() => Response::error(400, "no", "a bad name"),
            Some(result) => openai::text(result),
            None => openai::reply([openai::piece(piece)], "tool_calls"),
        }
    });
    let trace = serve(&project, &server, &[]).exits(0).json();
    assert_eq!([&trace["turns"][0]["action"], &trace["final_answer"]], ["查询.订单", "found"]);
    assert_ne!(messages(&server.requests()[1]).last().unwrap()["tool_call_id"], "");
}

#[test]
fn a_retired_model_or_a_spent_quota_goes_to_the_fallback_with_no_retry() {
    for fault in [Response::error(404, "", "gone"), Response::error(429, "insufficient_quota", "")]
    {
        let server = Server::start([fault, anthropic::text("Here.")]);
        let trace = serve(&with_fallback(), &server, &[]).exits(0).json();
        assert_eq!((&trace["final_answer"], server.requests().len()), (&json!("Here."), 2));
    }
}

#[test]
fn a_model_that_ran_out_while_it_reasoned_gets_more_room_once() {
    let thought = openai::reply([openai::delta(json!({"reasoning": "Hm"}))], "length");
    let server = Server::start([thought, openai::text("42")]);
    serve(&agent(r#"(:model :provider "openai")"#), &server, &[]).exits(0);
    let caps = server.requests().into_iter().map(|it| it.json()["max_completion_tokens"].clone());
    assert_eq!(Vec::from_iter(caps), [16_384, 32_768]);
}

#[test]
fn an_image_that_the_vendor_refuses_is_that_tools_error() {
    let project = agent(r#"(:model :provider "openai") (:tools read-file)"#);
    project.write("huge.png", b"\x89PNG\r\n\x1a\n and so on");
    let read = openai::call("a", "read-file", r#"{"path": "huge.png"}"#);
    let refusal = Response::error(400, "", "The image has too many pixels.");
    let server = Server::start([read, refusal, openai::text("I cannot see it.")]);
    serve(&project, &server, &[]).exits(0);
    let last = server.requests().pop().unwrap().body;
    assert!(last.contains("too many pixels") && !last.contains("base64"), "{last}");
}

#[test]
fn spending_is_reported_at_the_tier_that_applied() {
    for (input, usd) in [(10_000, 0.001), (200_000, 0.1)] {
        let start =
            anthropic::opening(json!({"input_tokens": input}), [anthropic::text_block("a")]);
        let end = anthropic::closing("end_turn", json!({"output_tokens": 0}));
        let server = Server::start([Response::events([start, end].concat())]);
        let project = agent(r#"(:model :name "anthropic/claude-haiku-5-5")"#);
        assert_eq!(serve(&project, &server, &[]).exits(0).json()["usage"]["usd"], usd);
    }
}
