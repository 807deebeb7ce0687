//! What is sent, and how the history goes back.

use alc_ports::Code;
use alc_ports::{Message, Reply};
use serde_json::{Value, json};

use crate::chat::{ALL_APIS, APIS, Api, Chat, SCHEMA, tool};
use crate::loopback::{Response, anthropic, openai};

const BREAKPOINT: &str = r#","cache_control":{"type":"ephemeral"}"#;

fn schema() -> Value {
    serde_json::from_str(SCHEMA).unwrap()
}

async fn second_request(model: &str, response: Response) -> Value {
    let mut chat = Chat::new(model, vec![response; 2]);
    chat.tools.truncate(1);
    chat.turn().await;
    chat.show_status("Turn 2.");
    chat.turn().await;
    assert!(chat.server.requests()[1].body.contains(SCHEMA), "the properties keep their order");
    chat.sent(1)
}

#[tokio::test]
async fn a_chat_completions_request_has_no_setting_that_nobody_gave() {
    let function = json!({"name": "bash", "description": "Does it.", "parameters": schema()});
    let call =
        json!({"type": "function", "id": "x", "function": {"name": "bash", "arguments": "{}"}});
    let expected = json!({
        "model": "m", "max_tokens": 4096, "stream": true,
        "stream_options": {"include_usage": true},
        "tools": [{"type": "function", "function": function}],
        "messages": [
            {"role": "system", "content": "Be brief."},
            {"role": "user", "content": "Go."},
            {"role": "assistant", "content": null, "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "x", "content": "ok"},
            {"role": "user", "content": "Turn 2."},
        ],
    });
    assert_eq!(second_request("openai", openai::call("x", "bash", "{}")).await, expected);
}

#[tokio::test]
async fn a_messages_request_marks_its_prefix_and_the_end_of_its_history() {
    let mark = json!({"type": "ephemeral"});
    let result =
        json!({"type": "tool_result", "tool_use_id": "x", "content": "ok", "is_error": false});
    let call = json!({"type": "tool_use", "id": "x", "name": "bash", "input": {}});
    let expected = json!({
        "model": "m", "max_tokens": 4096, "stream": true,
        "tools": [{"name": "bash", "description": "Does it.", "input_schema": schema()}],
        "system": [{"type": "text", "text": "Be brief.", "cache_control": mark}],
        "messages": [
            {"role": "user", "content": [{"type": "text", "text": "Go."}]},
            {"role": "assistant", "content": [call]},
            {"role": "user", "content": [result]},
            {"role": "user", "content": [{"type": "text", "text": "Turn 2.", "cache_control": mark}]},
        ],
    });
    assert_eq!(second_request("anthropic/m", anthropic::call("x", "bash", "{}")).await, expected);
}

#[tokio::test]
async fn the_prefix_is_marked_where_it_ends_and_a_long_turn_where_it_starts() {
    let many = (0..12).map(|n| anthropic::call_block(&format!("c{n}"), "bash", "{}"));
    let mut chat =
        Chat::new("anthropic", [anthropic::reply(many, "tool_use"), anthropic::text("")]);
    chat.system = " ";
    chat.turn().await;
    assert!(chat.sent(0)["tools"][1]["cache_control"].is_object());
    assert_eq!(chat.sent(0).get("system"), None);

    chat.examples = vec![Message::User("".into()), Message::Assistant(Reply::default())];
    chat.turn().await;
    let sent = chat.sent(1);
    for block in ["1/content/0", "2/content/0", "4/content/11"] {
        assert!(sent.pointer(&format!("/messages/{block}/cache_control")).is_some(), "{block}");
    }
    assert_eq!(chat.server.requests()[1].body.matches(BREAKPOINT).count(), 3);
    assert_eq!(sent["messages"][0]["content"][0]["text"], "(empty)");
}

#[tokio::test]
async fn each_request_starts_with_the_bytes_of_the_one_before() {
    let arguments = r#"{ "z": 1.50, "a": "\u00e9" }"#;
    for api in ALL_APIS.into_iter().chain([Api { model: "mistral/m", ..APIS[0] }]) {
        let call = || (api.call)("x", "bash", arguments);
        let mut chat = Chat::new(api.model, [call(), (api.text)(" Hm.\n"), call(), call()]);
        for turn in 0..4 {
            chat.show_status(&format!("Turn {turn}."));
            chat.turn().await;
        }
        let requests = chat.server.requests();
        let bodies: Vec<String> = requests.iter().map(|r| r.body.replace(BREAKPOINT, "")).collect();
        for pair in bodies.windows(2) {
            assert!(pair[1].starts_with(pair[0].strip_suffix("]}").unwrap()), "{pair:#?}");
        }
        assert_eq!(bodies[3].matches("Turn ").count(), 4);
        let is_sent = |text: &str| bodies[3].contains(text);
        assert!(
            is_sent(arguments) || is_sent(&json!(arguments).to_string()) || api.model == "ollama"
        );
    }
}

#[tokio::test]
async fn broken_arguments_reach_the_runtime_but_never_go_back() {
    for broken in [r#"{"a":"#, "[1]", r#"{"a":"\ud800"}"#] {
        for (api, place, empty) in [
            (&APIS[0], "/messages/2/tool_calls/0/function/arguments", json!("{}")),
            (&APIS[1], "/messages/1/content/0/input", json!({})),
        ] {
            let mut chat = Chat::new(api.model, [(api.call)("x", "bash", broken), (api.text)("")]);
            assert_eq!(chat.turn().await.calls[0].arguments, broken);
            chat.turn().await;
            assert_eq!(chat.sent(1).pointer(place), Some(&empty));
        }
    }
}

#[tokio::test]
async fn reasoning_goes_back_unchanged_and_only_to_its_own_model() {
    let signed = json!({"google": {"thought_signature": "c2ln"}});
    let chunks = [
        openai::delta(json!({"reasoning_content": "先想"})),
        openai::delta(json!({"reasoning_content": "一想\n"})),
        openai::piece(json!({"id": "x", "function": {"name": "bash"}, "extra_content": signed})),
    ];
    let mut chat = Chat::new("deepseek/a", vec![openai::reply(chunks, "tool_calls"); 3]);
    assert_eq!(chat.turn().await.text, "");
    chat.turn().await;
    assert_eq!(chat.sent(1)["messages"][2]["reasoning_content"], "先想一想\n");
    assert_eq!(chat.sent(1)["messages"][2]["tool_calls"][0]["extra_content"], signed);
    chat.endpoint.name = "b".into();
    chat.turn().await;
    // DeepSeek refuses a call that has no such field.
    assert_eq!(chat.sent(2)["messages"][2]["reasoning_content"], "");
    assert!(!chat.server.requests()[2].body.contains("extra_content"));
}

#[tokio::test]
async fn signed_thinking_goes_back_in_its_place_until_the_api_refuses_it() {
    let redacted = json!({"type": "redacted_thinking", "data": "abc"});
    let blocks = [
        anthropic::thinking_block("Hm.", "c2ln"),
        anthropic::text_block("一"),
        anthropic::call_block("x", "bash", "{}"),
        (redacted.clone(), vec![]),
        anthropic::text_block("二"),
    ];
    let refusal = Response::error(400, "invalid_request_error", "bad `signature` in `thinking`");
    let responses = [anthropic::reply(blocks, "tool_use"), refusal, anthropic::text("Done.")];
    let mut chat = Chat::new("anthropic", responses);
    assert_eq!(chat.turn().await.text, "一二");
    assert_eq!(chat.turn().await.text, "Done.");
    let text = |text| json!({"type": "text", "text": text});
    let thinking = json!({"type": "thinking", "thinking": "Hm.", "signature": "c2ln"});
    let call = json!({"type": "tool_use", "id": "x", "name": "bash", "input": {}});
    let content = |request| chat.sent(request)["messages"][1]["content"].clone();
    assert_eq!(content(1), json!([thinking, text("一"), call, redacted, text("二")]));
    assert_eq!(content(2), json!([text("一二"), call]));
}

#[tokio::test]
async fn the_output_cap_goes_under_the_name_that_the_model_takes() {
    let refusal = || {
        let message = "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.";
        Response::error(400, "invalid_request_error", message)
    };
    let caps = |chat: &Chat| -> Vec<Value> {
        let sent = chat.server.requests().into_iter().map(|request| request.json());
        sent.map(|body| json!([body["max_tokens"], body["max_completion_tokens"]])).collect()
    };
    let (older, newer) = (json!([4096, null]), json!([null, 4096]));

    let mut chat = Chat::new("openai/mine", [refusal(), openai::text("1"), openai::text("2")]);
    chat.turn().await;
    chat.turn().await;
    assert_eq!(caps(&chat), [older.clone(), newer.clone(), newer.clone()]);

    for model in ["openai/o3", "openai/gpt-5.4"] {
        let mut chat = Chat::new(model, vec![refusal(); 3]);
        chat.tuning.max_tokens = Some(4096);
        assert_eq!(chat.ask().await.unwrap_err().failure.code, Code::ModelRejected);
        assert_eq!(caps(&chat), [newer.clone(), older.clone()]);
    }
}

#[tokio::test]
async fn a_typed_answer_is_constrained_unless_tools_or_the_server_rule_it_out() {
    let refusal = |what| Response::error(400, "", &format!("{what} is unavailable"));
    let answer = || openai::text("{}");
    let responses = [answer(), refusal("response_format"), refusal("stream_options"), answer()];
    let mut chat = Chat::new("openai", responses);
    chat.output_schema = Some(SCHEMA);
    chat.turn().await;
    chat.tools.clear();
    chat.turn().await;
    let format =
        json!({"type": "json_schema", "json_schema": {"name": "answer", "schema": schema()}});
    assert_eq!(chat.sent(0).get("response_format"), None);
    assert_eq!(chat.sent(1)["response_format"], format);
    assert_eq!(chat.sent(2).get("response_format"), None);
    assert_eq!(chat.sent(3).get("stream_options"), None);
}

#[tokio::test]
async fn a_schema_is_dropped_once_whatever_the_words_of_the_refusal() {
    let refusal = |status| Response::error(status, "", "no");
    let answer = || openai::text("{}");
    let responses = [refusal(401), refusal(400), refusal(400), refusal(422), answer(), answer()];
    let mut chat = Chat::new("deepseek/x", responses);
    (chat.output_schema, chat.tools) = (Some(SCHEMA), Vec::new());
    for _ in 0..2 {
        assert_eq!(chat.ask().await.unwrap_err().failure.code, Code::ModelRejected);
    }
    chat.turn().await;
    chat.turn().await;
    let constrained = (0..6).map(|n| chat.sent(n).get("response_format").is_some());
    assert_eq!(Vec::from_iter(constrained), [true, true, false, true, false, false]);
}

#[tokio::test]
async fn an_answer_that_may_hold_anything_is_not_constrained() {
    for schema in [r#"{"type":"array","items":{}}"#, r#"{"anyOf":[{},{"type":"null"}]}"#] {
        let mut chat = Chat::new("openai", [openai::text("[]")]);
        (chat.output_schema, chat.tools) = (Some(schema), Vec::new());
        chat.turn().await;
        assert_eq!(chat.sent(0).get("response_format"), None);
    }
}

#[tokio::test]
async fn what_came_earlier_follows_the_examples_and_keeps_its_call_ids() {
    for api in APIS {
        let mut chat = Chat::new(api.model, vec![(api.call)("x", "bash", "{}"); 2]);
        chat.turn().await;
        chat.earlier = std::mem::replace(&mut chat.history, vec![Message::User("Now.".into())]);
        chat.examples = vec![Message::User("Like".into()), Message::Assistant(Reply::default())];
        assert_eq!(chat.turn().await.calls[0].id, "call_1");
        let body = &chat.server.requests()[1].body;
        let places = ["Like", "Go.", "\"ok\"", "Now."].map(|text| body.find(text).unwrap());
        assert!(places.is_sorted(), "{body}");
        if api.model == "anthropic" {
            let marked = |n: &usize| chat.sent(1)["messages"][n].to_string().contains("ephemeral");
            assert_eq!(Vec::from_iter((0..6).filter(marked)), [1, 4, 5]);
        }
    }
}

#[tokio::test]
async fn forbidden_tool_names_are_mapped_both_ways_without_collisions() {
    let sent_names = async |model, names: &[String]| -> Vec<String> {
        let mut chat = Chat::new(model, []);
        chat.tools = names.iter().map(|name| tool(name)).collect();
        chat.ask().await.unwrap_err();
        let name =
            |tool: &Value| tool.get("function").unwrap_or(tool)["name"].as_str().unwrap().into();
        chat.sent(0)["tools"].as_array().unwrap().iter().map(name).collect()
    };
    for api in APIS {
        let mut names = ["a.b", "a_b", "a/b", "查询", "搜索"].map(String::from).to_vec();
        names.extend(["1", "2"].map(|end| "x".repeat(64) + end));
        // A tool that is already called what another would be mapped to.
        names.push(sent_names(api.model, &names).await.remove(0));
        let on_wire = sent_names(api.model, &names).await;
        for (name, wire) in names.iter().zip(&on_wire) {
            let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
            assert!(wire.len() <= 64 && wire.bytes().all(allowed), "{wire}");
            let mut chat = Chat::new(api.model, [(api.call)("x", wire, "{}"), (api.text)("")]);
            chat.tools = names.iter().map(|name| tool(name)).collect();
            assert_eq!(chat.turn().await.calls[0].name, *name);
            chat.turn().await;
            assert!(chat.sent(1)["messages"].to_string().contains(&format!("\"{wire}\"")));
        }
    }
}

#[tokio::test]
async fn a_fallback_can_take_over_another_vendors_call_ids() {
    let responses = [openai::call("functions.bash:0", "bash", "{}"), anthropic::text("")];
    let mut chat = Chat::new("moonshot/kimi", responses);
    chat.turn().await;
    chat.endpoint.provider = "anthropic".into();
    chat.turn().await;
    let messages = &chat.sent(1)["messages"];
    let id = messages[1]["content"][0]["id"].as_str().unwrap();
    assert!(!id.contains(['.', ':']));
    assert_eq!(messages[2]["content"][0]["tool_use_id"], id);
}
