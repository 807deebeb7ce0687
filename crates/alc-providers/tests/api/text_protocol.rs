//! Tool calls in a reply's text.

use alc_ir::ToolProtocol;
use alc_ports::{Message, ToolSpec};
use serde_json::json;

use crate::chat::{APIS, Chat, SCHEMA, calls, tool};
use crate::loopback::openai;

fn in_text(mut chat: Chat) -> Chat {
    chat.tuning.tool_protocol = Some(ToolProtocol::Text);
    chat
}

fn saying(text: &str) -> Chat {
    in_text(Chat::scripted(&json!([text]).to_string()))
}

#[tokio::test]
async fn a_call_goes_out_and_back_as_text_on_either_api() {
    let said = "Let me look.\n```json\n{\"action\": \"bash\", \"input\": {\"z\": 1}}\n```";
    for api in APIS {
        let mut chat = in_text(Chat::new(api.model, vec![(api.text)(said); 2]));
        assert_eq!(calls(&chat.turn().await), [["call_1", "bash", r#"{"z": 1}"#]]);
        assert_eq!(chat.turn().await.calls[0].id, "call_2");
        let body = &chat.server.requests()[1].body;
        assert!(
            body.contains("grep: Does it.") && body.contains(r#""Tool result:\nok""#),
            "{body}"
        );
        assert!(body.contains(&json!(said).to_string()));
        assert!(
            ["\"tools\"", "tool_calls", "tool_use"].iter().all(|native| !body.contains(native))
        );
    }
}

#[tokio::test]
async fn the_first_action_is_found_among_other_braces() {
    let broken = r#"{"action": "bash", "input": {"a": }}"#;
    for (said, call) in [
        (
            r#"fn f() { {"x" 好 {"input": {"a":"}"}, "action": "bash"}"#,
            Some(["bash", r#"{"a":"}"}"#]),
        ),
        (r#"{"action": "grep"} {"action": "bash"}"#, Some(["grep", "{}"])),
        (r#"{"action": "bash", "input": "{\"a\":1}"}"#, Some(["bash", r#"{"a":1}"#])),
        (r#"{"action": "made-up", "input": {}}"#, Some(["made-up", "{}"])),
        (broken, Some(["bash", broken])),
        (r#"{"action": "sell"}"#, None),
        (r#"{"log": [{"action": "bash", "input": {}}]}"#, None),
        (&r#"{"a":"#.repeat(20_000), None),
        ("It is 4. {", None),
    ] {
        let reply = saying(said).ask().await.unwrap();
        let expected = call.map(|[name, arguments]| ["call_1", name, arguments]);
        assert_eq!(calls(&reply), Vec::from_iter(expected), "{said}");
    }
}

#[tokio::test]
async fn a_typed_answer_or_a_cut_reply_is_no_call() {
    let mut typed = saying(r#"{"action": "sell", "input": "shares"}"#);
    typed.output_schema = Some(SCHEMA);
    let cut = in_text(Chat::scripted(r#"[{"text": {"action": "bash"}, "cut_off": true}]"#));
    for chat in [typed, cut] {
        assert_eq!(chat.ask().await.unwrap().calls, []);
    }
}

#[tokio::test]
async fn native_calls_in_the_history_become_text() {
    let mut chat = Chat::new("openai", [openai::call("x", "bash", "{}"), openai::text("")]);
    chat.turn().await;
    let mut chat = in_text(chat);
    chat.turn().await;
    let said = json!({"role": "assistant", "content": r#"{"action":"bash","input":{}}"#});
    assert_eq!(chat.sent(1)["messages"][2], said);
}

#[tokio::test]
async fn the_list_of_tools_costs_at_most_its_specs_and_600_bytes() {
    let mut chat = in_text(Chat::new("openai", [openai::text("")]));
    let untyped = |n| ToolSpec { schema: r#"{"type":"object"}"#.into(), ..tool(&format!("u{n}")) };
    chat.tools = (0..500).flat_map(|n| [tool(&format!("t{n}")), untyped(n)]).collect();
    chat.turn().await;
    let specs = chat.tools.iter().map(|t| t.name.len() + t.description.len() + t.schema.len());
    let system = chat.sent(0)["messages"][0]["content"].as_str().unwrap().to_owned();
    assert!(system.len() <= chat.system.len() + specs.sum::<usize>() + 600);
    let properties = SCHEMA.replace(r#""type":"object","#, "");
    assert!(system.ends_with(&format!("t499: Does it. {properties}\nu499: Does it. {{}}")));
}

#[tokio::test]
async fn the_server_is_told_to_allow_only_a_call_or_the_typed_answer() {
    let mut chat = in_text(Chat::new("openai", [openai::text("true")]));
    chat.tools[1].schema = r##"{"type":"object","properties":{"a":{"$ref":"#/$defs/a"}}}"##.into();
    chat.output_schema = Some(r#"{"type":"boolean"}"#);
    assert_eq!(chat.turn().await.text, "true");
    let call = |name, input| {
        json!({
            "type": "object", "properties": {"action": {"const": name}, "input": input},
            "required": ["action", "input"], "additionalProperties": false,
        })
    };
    let bash = call("bash", serde_json::from_str(SCHEMA).unwrap());
    let choices = json!([bash, call("grep", json!({"type": "object"})), {"type": "boolean"}]);
    assert_eq!(chat.sent(0)["response_format"]["json_schema"]["schema"], json!({"anyOf": choices}));
    assert!(chat.server.requests()[0].body.contains(SCHEMA), "the properties keep their order");
}

#[tokio::test]
async fn a_text_answer_is_wrapped_for_the_server_alone() {
    let answer = "Send {\"action\": \"bash\"}.\n";
    let wrapped = format!(r#"{{"answer": {}}}"#, json!(answer));
    let mut chat = in_text(Chat::new("openai", [openai::text(&wrapped), openai::text("Bare.")]));
    let reply = chat.turn().await;
    assert_eq!((&*reply.text, reply.calls.len()), (answer, 0));
    assert_eq!(*chat.streamed.lock().unwrap(), [answer]);
    chat.earlier = chat.history.drain(..2).collect();
    chat.history = vec![Message::User("Again.".into())];
    assert_eq!(chat.turn().await.text, "Bare.");
    assert_eq!(chat.sent(1)["messages"][2]["content"], wrapped);
}
