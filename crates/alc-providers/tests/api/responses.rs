//! OpenAI's Responses API.

use alc_ir::Tokens;
use alc_ports::Code;
use alc_ports::{Finish, Model};
use serde_json::{Value, json};

use crate::chat::{Chat, SCHEMA, calls, error_from, reply_to};
use crate::loopback::Response;
use crate::loopback::responses::{ended, function_call, message, reasoning, reply, text};

#[tokio::test]
async fn the_server_keeps_nothing_so_sealed_reasoning_goes_back_in_its_place() {
    let items = [reasoning("c2Vha2Vk"), message("I will look."), function_call("x", "bash", "{}")];
    let mut chat = Chat::new("responses", [reply(&items), text("Done."), text("Again.")]);
    chat.tools.truncate(1);
    assert_eq!(calls(&chat.turn().await), [["x", "bash", "{}"]]);
    assert_eq!(chat.turn().await.text, "Done.");
    assert_eq!(*chat.streamed.lock().unwrap(), ["I will look.", "Done."]);
    let said = |role, text| json!({"type": "message", "role": role, "content": text});
    let schema: Value = serde_json::from_str(SCHEMA).unwrap();
    let expected = json!({
        "model": "m", "stream": true, "store": false, "max_output_tokens": 4096,
        "include": ["reasoning.encrypted_content"],
        "tools": [{
            "type": "function", "name": "bash", "description": "Does it.", "parameters": schema,
            "strict": false,
        }],
        "input": [
            said("system", "Be brief."), said("user", "Go."),
            items[0], said("assistant", "I will look."), items[2],
            {"type": "function_call_output", "call_id": "x", "output": "ok"},
        ],
    });
    assert_eq!(chat.sent(1), expected);
    assert_eq!(chat.server.requests()[1].path, "/v1/responses");

    chat.endpoint.name = "another".into();
    chat.turn().await;
    assert!(!chat.server.requests()[2].body.contains("c2Vha2Vk"));
}

#[tokio::test]
async fn a_model_that_reads_its_cache_only_at_a_breakpoint_gets_them() {
    for (model, breakpoints) in [("responses/gpt-6.2-sol", 2), ("responses/gpt-5.4", 0)] {
        let mut chat = Chat::new(model, [text("Done.")]);
        chat.turn().await;
        let body = &chat.server.requests()[0].body;
        assert_eq!(body.matches("prompt_cache_breakpoint").count(), breakpoints, "{body}");
    }
}

#[tokio::test]
async fn usage_tells_what_was_read_from_the_cache_and_what_was_written() {
    let details = json!({"cached_tokens": 600, "cache_write_tokens": 300});
    let usage = json!({"input_tokens": 1000, "input_tokens_details": details, "output_tokens": 7});
    let response = ended(&[message("Hi.")], json!({"status": "completed", "usage": usage}));
    let tokens = Tokens { input: 1000, cache_read: 600, cache_write: 300, output: 7 };
    assert_eq!(reply_to("responses", response).await.tokens, Some(tokens));
}

#[tokio::test]
async fn each_way_in_which_a_reply_ends_is_told_apart() {
    let cut =
        json!({"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}});
    let refusal = json!({"type": "message", "content": [{"type": "refusal", "refusal": "No."}]});
    for (response, finish, said) in [
        (ended(&[message("Half")], cut.clone()), Finish::CutOff, "Half"),
        (ended(&[reasoning("c2Vh")], cut), Finish::CutOffReasoning, ""),
        (reply(&[refusal]), Finish::Declined, "No."),
    ] {
        let reply = reply_to("responses", response).await;
        assert_eq!((reply.finish, &*reply.text), (finish, said));
    }
    let error = json!({"code": "server_error", "message": "It broke."});
    let failed = error_from("responses", ended(&[], json!({"status": "failed", "error": error})));
    let failed = failed.await;
    assert_eq!((failed.failure.code, failed.billed), (Code::ModelUnavailable, true));
}

#[tokio::test]
async fn commentary_is_no_part_of_the_answer() {
    let in_phase = |text, phase| {
        let mut item = message(text);
        item["phase"] = json!(phase);
        item
    };
    let items = [in_phase("Let me see.", "commentary"), in_phase("42", "final_answer")];
    assert_eq!(reply_to("responses", reply(&items)).await.text, "42");
}

#[tokio::test]
async fn a_request_is_counted_by_its_server_where_the_api_can() {
    let counted = || Response::json(200, &json!({"input_tokens": 1234}));
    let places =
        [("responses", "/v1/responses/input_tokens"), ("anthropic", "/v1/messages/count_tokens")];
    for (model, path) in places {
        let chat = Chat::new(model, [counted(), Response::error(404, "", "no")]);
        assert_eq!(chat.providers.count(&chat.request()).await.unwrap(), Some(1234));
        assert_eq!(chat.server.requests()[0].path, path);
        assert_eq!(chat.sent(0).get("stream"), None);
        chat.providers.count(&chat.request()).await.unwrap_err();
    }
    let chat = Chat::new("openai", [counted()]);
    assert_eq!(chat.providers.count(&chat.request()).await.unwrap(), None);
    assert!(chat.server.requests().is_empty());
}
