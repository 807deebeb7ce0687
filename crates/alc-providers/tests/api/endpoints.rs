//! Keys, URLs, headers and extra settings.

use std::collections::BTreeSet;

use alc_ir::{Endpoint, Piece, Template, Value};
use alc_ports::{Code, Failure};
use alc_providers::{Mock, secret_variables};
use alc_stdlib::catalog::parse_endpoint;
use serde_json::json;

use crate::chat::{APIS, Chat, KEY, providers};
use crate::loopback::Response;

fn check(model: &str, change: impl Fn(&mut Endpoint)) -> Result<(), Failure> {
    let mut endpoint = parse_endpoint(model).unwrap();
    change(&mut endpoint);
    let env = &[("OPENAI_API_KEY", KEY), ("BLANK", " \n"), ("TWO_LINES", "sk-a\nsk-b")];
    providers(env, Mock::echo()).check(&endpoint)
}

fn bearer(variable: &str) -> Template {
    Template(vec![Piece::Text("Bearer ".into()), Piece::Secret(variable.into())])
}

#[test]
fn a_missing_key_is_named_before_any_request() {
    for (result, variable) in [
        (check("anthropic", |_| {}), "ANTHROPIC_API_KEY"),
        (check("qwen", |_| {}), "DASHSCOPE_API_KEY"),
        (check("openai", |e| e.api_key_env = Some("BLANK".into())), "BLANK"),
        (check("openai", |e| e.api_key_env = Some("TWO_LINES".into())), "TWO_LINES"),
        (check("ollama", |e| e.headers = vec![("x-a".into(), bearer("GATEWAY"))]), "GATEWAY"),
    ] {
        let failure = result.unwrap_err();
        assert_eq!(failure.code, Code::MissingKey);
        assert!(
            failure.message.contains(variable) && !failure.message.contains("sk-"),
            "{failure}"
        );
    }
    for model in ["openai", "ollama", "mock"] {
        assert_eq!(check(model, |_| {}), Ok(()));
    }
}

#[test]
fn an_endpoint_that_cannot_work_says_why() {
    let url = |url: &str| check("openai", |e| e.base_url = Some(url.into()));
    let header = |name: &str, text| {
        check("openai", |e| e.headers = vec![(name.into(), Template::text(text))])
    };
    let extra = |json| check("openai", |e| e.extra_body = Value::from_json(json).unwrap());
    for (result, cause) in [
        (check("claude-code", |_| {}), "none can start here"),
        (check("claude-code", |e| e.base_url = Some("localhost".into())), "a base URL"),
        (check("openai", |e| e.provider = "opnai".into()), "no such provider"),
        (url(""), "base URL is invalid"),
        (url("http://example.invalid:port"), "base URL is invalid"),
        (url("ftp://example.invalid"), "http:// or https://"),
        (url("https://me:hunter2@example.invalid"), "password"),
        (header("a b", "x"), "invalid name"),
        (header("x-a", "hunter2\r\nx-b: 1"), "control character"),
        (header("Content-Length", "1"), "alc sets it"),
        (extra("[1]"), "must be a record"),
        (extra(r#"{"messages": []}"#), "`messages`"),
        (extra(r#"{"max_tokens": null}"#), "`max_tokens`"),
        (extra(r#"{"max_completion_tokens": 99999}"#), "`max_completion_tokens`"),
        (extra(r#"{"n": 8}"#), "`n`"),
    ] {
        let message = result.unwrap_err().message;
        assert!(message.contains(cause) && !message.contains("hunter2"), "{message}");
    }
}

#[test]
fn every_variable_that_can_be_sent_is_listed() {
    let mut endpoint = parse_endpoint("anthropic").unwrap();
    endpoint.headers = vec![("x-a".into(), bearer("TEAM")), ("x-b".into(), bearer("TEAM"))];
    assert_eq!(
        BTreeSet::from_iter(secret_variables(&endpoint)),
        ["ANTHROPIC_API_KEY", "TEAM"].into()
    );
    endpoint.api_key_env = Some("MINE".into());
    assert_eq!(BTreeSet::from_iter(secret_variables(&endpoint)), ["MINE", "TEAM"].into());
}

#[tokio::test]
async fn a_key_is_optional_with_a_base_url_and_named_if_the_server_wants_one() {
    let chat = Chat::new("deepseek/x", [Response::error(401, "", "who are you?")]);
    assert_eq!(chat.providers.check(&chat.endpoint), Ok(()));
    let message = chat.ask().await.unwrap_err().failure.message;
    assert_eq!(message, "deepseek/x: HTTP 401: who are you? (DEEPSEEK_API_KEY is not set)");
    assert_eq!(chat.server.requests()[0].header("authorization"), None);
}

#[tokio::test]
async fn a_base_url_works_as_people_type_it() {
    for (model, typed, path) in [
        ("openai", "HOST", "/v1/chat/completions"),
        ("openai", " HTTP://HOST/v1/ \r\n", "/v1/chat/completions"),
        ("openai", "http://HOST/v1/chat/completions/", "/v1/chat/completions"),
        ("openai", "HOST/deploy/x?api-version=1", "/deploy/x/chat/completions?api-version=1"),
        ("anthropic", "http://HOST/", "/v1/messages"),
        ("anthropic", "http://HOST/v1", "/v1/messages"),
        ("anthropic", "http://HOST/v1/messages", "/v1/messages"),
        ("anthropic", "http://HOST/anthropic", "/anthropic/v1/messages"),
    ] {
        let mut chat = Chat::new(model, [Response::raw(404, "text/plain", "")]);
        let host = chat.server.url().replace("http://", "");
        chat.endpoint.base_url = Some(typed.replace("HOST", &host));
        let message = chat.ask().await.unwrap_err().failure.message;
        assert_eq!(chat.server.requests()[0].path, path);
        assert!(message.contains(&format!("(from http://{host}/")), "{message}");
    }
}

#[tokio::test]
async fn keys_headers_and_settings_are_sent() {
    let keys = [("authorization", format!("Bearer {KEY}")), ("x-api-key", KEY.to_owned())];
    for (api, (key_header, key)) in APIS.iter().zip(keys) {
        let mut chat = Chat::new(api.model, vec![(api.text)(""); 2]);
        chat.endpoint.headers = vec![("X-Team".into(), bearer("TEAM"))];
        chat.endpoint.extra_body =
            Value::from_json(r#"{"seed": 7, "stream_options": null}"#).unwrap();
        (chat.tuning.temperature, chat.tuning.top_p) = (Some(0.2), Some(0.9));
        chat.tuning.max_tokens = Some(50);
        chat.turn().await;
        let (request, body) = (&chat.server.requests()[0], chat.sent(0));
        assert_eq!(request.header(key_header), Some(&*key));
        assert_eq!(request.header("x-team"), Some("Bearer team-secret"));
        assert_eq!(request.header("anthropic-version").is_some(), api.model == "anthropic");
        let settings = ["seed", "temperature", "top_p", "max_tokens"].map(|name| &body[name]);
        assert_eq!(json!(settings), json!([7, 0.2, 0.9, 50]));
        assert_eq!(body.get("stream_options"), None);

        chat.endpoint.headers = vec![(key_header.to_uppercase(), Template::text("mine"))];
        chat.turn().await;
        assert_eq!(chat.server.requests()[1].header(key_header), Some("mine"));
    }
}
