//! Schemas and tool lists, in the forms that vendors take.

use serde_json::{Value, json};

use crate::chat::{Chat, calls, tool};
use crate::loopback::{anthropic, openai};

pub(crate) const RECORD: &str = r#"{"type":"object","properties":{"id":{"type":"integer"},"note":{"anyOf":[{"type":"string"},{"type":"null"}]}},"required":["id"]}"#;

async fn sent(model: &str, change: impl Fn(&mut Chat)) -> Value {
    let mut chat = Chat::new(model, []);
    change(&mut chat);
    chat.ask().await.unwrap_err();
    chat.sent(0)
}

#[tokio::test]
async fn a_vendor_that_can_hold_a_model_to_a_schema_is_asked_to() {
    let typed = |chat: &mut Chat| {
        chat.tools[0].schema = RECORD.into();
        chat.output_schema = Some(RECORD);
    };
    let openai = sent("responses/gpt-6.2-sol", typed).await;
    let closed = &openai["text"]["format"]["schema"];
    assert_eq!(closed["required"], json!(["id", "note"]));
    assert_eq!(closed["additionalProperties"], false);
    assert_eq!(openai["text"]["format"]["strict"], true);
    assert_eq!(openai["tools"][0]["parameters"], *closed);
    // To close the second would be to require what may be left out.
    assert_eq!([&openai["tools"][0]["strict"], &openai["tools"][1]["strict"]], [true, false]);

    let anthropic = sent("anthropic/claude-sonnet-5-6", typed).await;
    assert_eq!(anthropic["output_config"]["format"]["schema"], *closed);
}

#[tokio::test]
async fn a_choice_at_the_root_of_a_tools_schema_is_lifted() {
    let by = |name: &str| json!({"properties": {name: {"type": "string"}}, "required": [name]});
    let schema = json!({"oneOf": [by("id"), by("email")]}).to_string();
    let body = sent("anthropic", |chat| chat.tools[0].schema.clone_from(&schema)).await;
    let expected = json!({
        "type": "object", "description": r#"Give the properties ["id"] or ["email"]."#,
        "properties": {"id": {"type": "string"}, "email": {"type": "string"}},
    });
    assert_eq!(body["tools"][0]["input_schema"], expected);
}

#[tokio::test]
async fn a_property_that_anthropic_would_refuse_is_renamed_there_and_back() {
    let schema = r#"{"type":"object","properties":{"urgent?":{"type":"boolean"}}}"#;
    let body = sent("anthropic", |chat| chat.tools[0].schema = schema.into()).await;
    let properties = body["tools"][0]["input_schema"]["properties"].as_object().unwrap();
    let name = properties.keys().next().unwrap();
    assert!(!name.contains('?'));

    let call = anthropic::call("x", "bash", &json!({name: true}).to_string());
    let mut chat = Chat::new("anthropic", vec![call; 2]);
    chat.tools[0].schema = schema.into();
    assert_eq!(chat.turn().await.calls[0].arguments, r#"{"urgent?":true}"#);
    chat.turn().await;
    assert_eq!(chat.sent(1)["messages"][1]["content"][0]["input"], json!({name: true}));
}

#[tokio::test]
async fn tools_past_a_vendors_limit_stay_within_reach() {
    let wrapped = r#"{"name":"t199","arguments":{"z":1}}"#;
    let mut chat = Chat::new("openai", vec![openai::call("x", "use_another_tool", wrapped); 2]);
    chat.tools = (0..200).map(|n| tool(&format!("t{n}"))).collect();
    assert_eq!(calls(&chat.turn().await), [["x", "t199", r#"{"z":1}"#]]);
    chat.turn().await;
    let sent = chat.sent(1);
    assert_eq!(sent["tools"].as_array().unwrap().len(), 128);
    assert!(sent["tools"][127]["function"]["description"].as_str().unwrap().contains("t199: "));
    assert_eq!(sent["messages"][2]["tool_calls"][0]["function"]["arguments"], wrapped);
}
