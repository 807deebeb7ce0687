//! Each fault gets the code that has the runtime retry, compress or stop.

use std::time::Duration;

use alc_ir::{Piece, Template};
use alc_ports::Code;
use serde_json::json;

use crate::chat::{APIS, Chat, KEY, error_from};
use crate::loopback::{Response, Server, anthropic, error_event, openai};

#[tokio::test]
async fn an_http_error_is_classified_unbilled_and_shows_the_vendors_message() {
    for (status, kind, message, code) in [
        (400, "invalid_request_error", "temperature is out of range", Code::ModelRejected),
        (400, "invalid_request_error", "max_tokens is too large", Code::ModelRejected),
        (401, "authentication_error", "bad key", Code::ModelRejected),
        (402, "billing_error", "no balance", Code::ModelRejected),
        (429, "insufficient_quota", "check your plan", Code::ModelRejected),
        (429, "rate_limit_error", "input tokens exceed the rate", Code::RateLimited),
        (500, "api_error", "oops", Code::ModelUnavailable),
        (529, "overloaded_error", "Overloaded", Code::ModelUnavailable),
        (504, "timeout_error", "too slow", Code::ModelTimeout),
        (400, "context_length_exceeded", "too much", Code::RequestTooLarge),
        (400, "invalid_request_error", "prompt is too long: 9 > 8", Code::RequestTooLarge),
        (500, "server_error", "it exceeds the available context size", Code::RequestTooLarge),
        (413, "", "too big", Code::RequestTooLarge),
    ] {
        for api in APIS {
            let error = error_from(api.model, Response::error(status, kind, message)).await;
            assert_eq!((error.failure.code, error.billed), (code, false), "{error:?}");
            assert!(error.failure.message.ends_with(&format!("HTTP {status}: {message}")));
        }
    }
}

#[tokio::test]
async fn retry_after_may_be_seconds_milliseconds_or_a_date() {
    let wait = async |name, value| {
        let response = Response::error(429, "rate_limit_error", "slow down").header(name, value);
        error_from("openai", response).await.retry_after
    };
    assert_eq!(wait("Retry-After", "2").await, Some(Duration::from_secs(2)));
    assert_eq!(wait("retry-after-ms", "250").await, Some(Duration::from_millis(250)));
    assert_eq!(wait("retry-after", "Sun, 06 Nov 1994 08:49:37 GMT").await, Some(Duration::ZERO));
    assert!(
        wait("retry-after", "Fri, 01 Jan 2100 00:00:00 GMT").await > Some(Duration::from_secs(60))
    );
    for nonsense in ["-1", "NaN", "1e999", "soon"] {
        assert_eq!(wait("retry-after", nonsense).await, None);
    }
}

#[tokio::test]
async fn an_error_after_http_200_is_classified_and_billed() {
    let stream = |event| Response::events([openai::delta(json!({"content": "Hal"})), event]);
    let field = "error: {\"code\":400,\"message\":\"said\"}\n\n";
    for (response, code) in [
        (stream(error_event("overloaded_error", "said")), Code::ModelUnavailable),
        (stream(error_event("rate_limit_error", "said")), Code::RateLimited),
        (stream(json!({"error": "said"})), Code::ModelUnavailable),
        (Response::error(200, "server_error", "said"), Code::ModelUnavailable),
        (Response::raw(200, "text/event-stream", field), Code::ModelRejected),
    ] {
        for api in APIS {
            let error = error_from(api.model, response.clone()).await;
            assert_eq!((error.failure.code, error.billed), (code, true), "{error:?}");
            assert!(error.failure.message.ends_with(": said"), "{error:?}");
        }
    }
}

#[tokio::test]
async fn a_reply_with_no_finish_is_no_answer() {
    let text = || openai::delta(json!({"content": "Done."}));
    let call = anthropic::opening(json!({}), [anthropic::call_block("x", "bash", "{}")]);
    for (model, response) in [
        ("openai", Response::events([text()])),
        ("openai", Response::events([text(), json!("[DONE]")])),
        ("openai", Response::events([text()]).broken()),
        ("openai", Response::events([text(), json!("{\"choi"), openai::finish("stop")])),
        ("openai", openai::reply([text()], "insufficient_system_resource")),
        ("openai", Response::raw(200, "text/html", b"<html>\xff".as_slice())),
        ("openai", Response::json(200, &json!([1]))),
        ("openai", Response::unanswered()),
        ("anthropic", Response::events(call)),
        ("anthropic", Response::events([])),
    ] {
        let error = error_from(model, response).await;
        assert_eq!((error.failure.code, error.billed), (Code::ModelUnavailable, true), "{error:?}");
    }
}

#[tokio::test]
async fn a_connection_that_was_never_made_is_not_billed() {
    let mut chat = Chat::new("openai", []);
    chat.endpoint.base_url = Some(chat.server.url().replace("http", "https") + "?key=hidden");
    let error = chat.ask().await.unwrap_err();
    assert_eq!((error.failure.code, error.billed), (Code::ModelUnavailable, false), "{error:?}");
    assert!(!error.failure.message.contains("hidden"));
}

#[tokio::test]
async fn a_flood_is_refused_before_it_ends() {
    let flood = |status| Response::raw(status, "text/plain", vec![b'x'; 5 << 20]).stalled();
    let mut chat = Chat::new("openai", [flood(200), flood(500)]);
    chat.tuning.max_tokens = Some(1);
    assert!(chat.ask().await.unwrap_err().failure.message.ends_with("passed 4195328 bytes"));
    assert!(chat.ask().await.unwrap_err().failure.message.len() < 2000);
}

#[tokio::test]
async fn no_secret_and_no_part_of_one_reaches_an_error() {
    let echo = format!("{KEY} and team-secret\x1b[2J are wrong");
    let at_the_cut = format!("{}{KEY}", "x".repeat(1482));
    for api in APIS {
        for response in [
            Response::error(401, "authentication_error", &echo),
            Response::raw(502, "text/html", at_the_cut.clone()),
            Response::events([error_event("api_error", &echo)]),
            Response::raw(200, "text/html", echo.clone()),
        ] {
            let mut chat = Chat::new(api.model, [response]);
            chat.endpoint.headers =
                vec![("x-team".into(), Template(vec![Piece::Secret("TEAM".into())]))];
            let message = chat.ask().await.unwrap_err().failure.message;
            assert!(message.contains("[secret."), "{message}");
            assert!(
                ["sk-", "team-", "\x1b"].iter().all(|part| !message.contains(part)),
                "{message}"
            );
        }
    }
}

#[tokio::test]
async fn a_redirect_is_followed_only_within_its_origin() {
    let to = |place: &str| Response::raw(307, "text/plain", "").header("location", place);
    for api in APIS {
        let elsewhere = Server::start([(api.text)("Hi.")]);
        let error = error_from(api.model, to(&elsewhere.url())).await;
        assert_eq!(error.failure.code, Code::ModelRejected);
        assert!(error.failure.message.contains(&elsewhere.url()));
        assert!(elsewhere.requests().is_empty());

        let chat = Chat::new(api.model, [to("/moved"), (api.text)("Hi.")]);
        assert_eq!(chat.ask().await.unwrap().text, "Hi.");
        assert_eq!(chat.sent(0), chat.sent(1));
    }
}
