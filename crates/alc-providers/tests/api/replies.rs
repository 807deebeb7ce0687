//! Reading replies, as servers really send them.

use alc_ir::Tokens;
use alc_ports::{Finish, Reply};
use serde_json::{Value, json};

use crate::chat::{APIS, Chat, calls, reply_to};
use crate::loopback::{Response, anthropic, openai};

async fn from_pieces(pieces: Value) -> Reply {
    let chunks = pieces.as_array().unwrap().iter().cloned().map(openai::piece);
    reply_to("openai", openai::reply(chunks, "tool_calls")).await
}

#[tokio::test]
async fn a_call_with_an_index_and_no_id_gets_one() {
    let reply = from_pieces(json!([
        {"index": 0, "function": {"name": "bash", "arguments": "{\"a\""}},
        {"index": 1, "function": {"name": "grep", "arguments": "{}"}},
        {"index": 0, "id": "", "function": {"name": "", "arguments": ":1}"}},
    ]))
    .await;
    assert_eq!(calls(&reply), [["call_1", "bash", r#"{"a":1}"#], ["call_2", "grep", "{}"]]);
}

#[tokio::test]
async fn ids_tell_calls_apart_when_indexes_do_not() {
    for index in [json!(0), json!(null)] {
        let reply = from_pieces(json!([
            {"index": index, "id": "x", "function": {"name": "bash", "arguments": "{\"a\""}},
            {"index": index, "id": "y", "function": {"name": "grep", "arguments": "{\"b\""}},
            {"function": {"arguments": ":2}"}},
            {"index": index, "id": "x", "function": {"name": "bash", "arguments": ":1}"}},
        ]))
        .await;
        assert_eq!(calls(&reply), [["x", "bash", r#"{"a":1}"#], ["y", "grep", r#"{"b":2}"#]]);
    }
}

#[tokio::test]
async fn calls_that_share_an_id_or_have_nothing_to_go_by_stay_apart() {
    let shared = from_pieces(json!([
        {"index": 0, "id": "x", "function": {"name": "bash"}},
        {"index": 1, "id": "x", "function": {"name": "grep"}},
        {"index": 0, "id": "x", "function": {"arguments": "{\"a\":1}"}},
    ]))
    .await;
    assert_eq!(calls(&shared), [["x", "bash", r#"{"a":1}"#], ["call_1", "grep", "{}"]]);
    let whole = json!({"function": {"name": "bash", "arguments": "{\"a\":1}"}});
    assert_eq!(from_pieces(json!([whole, whole])).await.calls.len(), 2);
}

#[tokio::test]
async fn an_id_that_the_conversation_already_has_is_replaced() {
    for api in APIS {
        let mut chat = Chat::new(api.model, vec![(api.call)("call_7", "bash", "{}"); 2]);
        assert_eq!(chat.turn().await.calls[0].id, "call_7");
        assert_eq!(chat.turn().await.calls[0].id, "call_8");
    }
}

#[tokio::test]
async fn arguments_may_be_empty_or_an_object() {
    for api in APIS {
        let reply = reply_to(api.model, (api.call)("x", "bash", "")).await;
        assert_eq!(calls(&reply), [["x", "bash", "{}"]]);
    }
    let piece = json!({"id": "x", "function": {"name": "bash", "arguments": {"a": 1}}});
    assert_eq!(calls(&from_pieces(json!([piece])).await), [["x", "bash", r#"{"a":1}"#]]);
}

#[tokio::test]
async fn a_reply_that_was_cut_off_or_declined_says_so_and_has_no_calls() {
    let call = json!({"index": 0, "id": "x", "function": {"name": "bash", "arguments": "{}"}});
    let from_openai = |reason| openai::reply([openai::piece(call.clone())], reason);
    let from_anthropic =
        |reason| anthropic::reply([anthropic::call_block("x", "bash", "{")], reason);
    let refusal = openai::reply([openai::delta(json!({"refusal": "No."}))], "stop");
    for (model, response, finish) in [
        ("openai", from_openai("length"), Finish::CutOff),
        ("openai", from_openai("content_filter"), Finish::Declined),
        ("openai", refusal, Finish::Declined),
        ("anthropic", from_anthropic("max_tokens"), Finish::CutOff),
        ("anthropic", from_anthropic("model_context_window_exceeded"), Finish::CutOff),
        ("anthropic", from_anthropic("refusal"), Finish::Declined),
    ] {
        let reply = reply_to(model, response).await;
        assert_eq!((reply.finish, reply.calls.len()), (finish, 0));
        assert_eq!(reply.tokens.unwrap().output, 10);
    }
}

#[tokio::test]
async fn a_stream_reads_the_same_however_it_is_split_and_whatever_its_line_ends() {
    let [first, second] = ["修复 ", "🦀"].map(|text| openai::delta(json!({"content": text})));
    let stream = format!(
        "\u{feff}data: {{\"choices\":\ndata: []}}\n\n: keep-alive\n\ndata:{first}\n\n\n\
         id: 2\ndata: {second}\n\ndata: {}",
        openai::finish("stop")
    );
    for line_end in ["\n", "\r\n", "\r"] {
        for size in [1, 2, 7, 4096] {
            let response = Response::raw(200, "text/plain", stream.replace('\n', line_end));
            let chat = Chat::new("openai", [response.in_chunks_of(size)]);
            assert_eq!(chat.ask().await.unwrap().text, "修复 🦀");
            assert_eq!(*chat.streamed.lock().unwrap(), ["修复 ", "🦀"]);
        }
    }
}

#[tokio::test]
async fn text_arrives_unchanged_without_waiting_for_the_connection_to_close() {
    let fenced = "```json\n{\"答\": 1}\n```";
    for api in APIS {
        let chat = Chat::new(api.model, [(api.text)(fenced).in_chunks_of(1).stalled()]);
        let reply = tokio::time::timeout(std::time::Duration::from_secs(30), chat.ask()).await;
        assert_eq!(reply.unwrap().unwrap().text, fenced);
        assert_eq!(chat.streamed.lock().unwrap().concat(), fenced);
    }
}

#[tokio::test]
async fn a_server_that_does_not_stream_is_understood() {
    let completion = json!({
        "choices": [{"finish_reason": "tool_calls", "message": {"content": "Look.", "tool_calls": [
            {"id": "x", "function": {"name": "bash", "arguments": "{\"a\":1}"}},
            {"function": {"name": "grep", "arguments": ""}},
        ]}}],
        "usage": {"prompt_tokens": 7, "completion_tokens": 3},
    });
    let message = json!({
        "content": [
            {"type": "text", "text": "Look."},
            {"type": "tool_use", "id": "x", "name": "bash", "input": {"a": 1}},
            {"type": "tool_use", "name": "grep", "input": {}},
        ],
        "stop_reason": "tool_use",
        "usage": {"input_tokens": 7, "output_tokens": 3},
    });
    for (model, body) in [("openai", completion), ("anthropic", message)] {
        let chat = Chat::new(model, [Response::json(200, &body).in_chunks_of(5)]);
        let reply = chat.ask().await.unwrap();
        assert_eq!(calls(&reply), [["x", "bash", r#"{"a":1}"#], ["call_1", "grep", "{}"]]);
        assert_eq!(reply.tokens, Some(Tokens { input: 7, output: 3, ..Tokens::default() }));
        assert_eq!(*chat.streamed.lock().unwrap(), ["Look."]);
    }
}

#[tokio::test]
async fn usage_that_is_missing_partial_or_zero_is_unknown() {
    let zeros = openai::usage(json!({"prompt_tokens": 0, "completion_tokens": 0}));
    let opening = anthropic::opening(json!({"input_tokens": 9, "output_tokens": 1}), []);
    for (model, response) in [
        ("openai", Response::events([openai::finish("stop"), json!("[DONE]")])),
        ("openai", Response::events([openai::finish("stop")]).broken()),
        ("openai", Response::events([openai::finish("stop"), zeros])),
        (
            "anthropic",
            Response::events([opening, anthropic::closing("end_turn", json!({}))].concat()),
        ),
    ] {
        assert_eq!(reply_to(model, response).await.tokens, None);
    }
}

#[tokio::test]
async fn cached_tokens_are_counted_once() {
    let from_openai = |mut usage: Value| {
        (usage["prompt_tokens"], usage["completion_tokens"]) = (json!(1000), json!(10));
        ("openai", Response::events([openai::finish("stop"), openai::usage(usage)]))
    };
    let usage = json!({
        "input_tokens": 100, "cache_read_input_tokens": 700, "cache_creation_input_tokens": 200,
    });
    let closing = anthropic::closing("end_turn", json!({"input_tokens": 100, "output_tokens": 10}));
    let details = json!({"cached_tokens": 700, "cache_write_tokens": 200});
    for ((model, response), cache_write) in [
        (from_openai(json!({"prompt_tokens_details": details})), 200),
        (from_openai(json!({"prompt_cache_hit_tokens": 700})), 0),
        (("anthropic", Response::events([anthropic::opening(usage, []), closing].concat())), 200),
    ] {
        let expected = Tokens { input: 1000, cache_read: 700, cache_write, output: 10 };
        assert_eq!(reply_to(model, response).await.tokens, Some(expected));
    }
}
