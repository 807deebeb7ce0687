//! Ollama's own API.

use alc_ir::{Api, Value};
use alc_ports::Code;
use serde_json::json;

use crate::chat::{Chat, calls, error_from};
use crate::loopback::{Response, ollama, openai};

#[tokio::test]
async fn each_request_sets_the_contexts_size_and_forbids_silent_truncation() {
    let mut chat =
        Chat::new("ollama", [ollama::call("", "bash", r#"{"a":2}"#), ollama::text("Hi")]);
    chat.endpoint.extra_body = Value::from_json(r#"{"seed": 7, "keep_alive": "1h"}"#).unwrap();
    assert_eq!(calls(&chat.turn().await)[0][1..], ["bash", r#"{"a":2}"#]);
    assert_eq!(chat.turn().await.tokens.map(|it| (it.input, it.output)), Some((100, 10)));
    let sent = chat.sent(1);
    assert_eq!(chat.server.requests()[1].path, "/api/chat");
    assert_eq!(sent["options"], json!({"num_ctx": 32768, "num_predict": 4096, "seed": 7}));
    assert_eq!((&sent["truncate"], &sent["keep_alive"]), (&json!(false), &json!("1h")));
    assert_eq!(sent["messages"][2]["tool_calls"][0]["function"]["arguments"], json!({"a": 2}));
    assert_eq!(sent["messages"][3], json!({"role": "tool", "content": "ok", "tool_name": "bash"}));
}

#[tokio::test]
async fn a_prompt_that_does_not_fit_is_an_overflow() {
    let refusal = json!({"error": "the input length exceeds the context length"});
    let error = error_from("ollama", Response::json(400, &refusal)).await;
    assert_eq!(error.failure.code, Code::RequestTooLarge);
}

#[tokio::test]
async fn a_program_can_choose_its_imitation_of_chat_completions() {
    let mut chat = Chat::new("ollama", [openai::text("Hi.")]);
    chat.endpoint.api = Some(Api::Chat);
    assert_eq!(chat.turn().await.text, "Hi.");
    assert_eq!(chat.server.requests()[0].path, "/v1/chat/completions");
}
