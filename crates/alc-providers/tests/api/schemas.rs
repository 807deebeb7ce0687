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

const LINE: &str = r#"{"type":"object","properties":{"sku":{"type":"string","pattern":"[A-Z]+","maxLength":8},"count":{"type":"integer","minimum":1,"default":1},"due":{"type":"string","format":"date"}},"required":["sku","due"]}"#;
const TREE: &str = r##"{"type":"object","properties":{"top":{"$ref":"#/$defs/node","description":"The root"}},"required":["top"],"$defs":{"node":{"type":"object","properties":{"parts":{"type":"array","items":{"$ref":"#/$defs/node"}}},"required":["parts"]}}}"##;
const UNION: &str = r#"{"anyOf":[{"type":"object","properties":{"kind":{"type":"string","enum":["a"]}},"required":["kind"]},{"type":"object","properties":{"kind":{"type":"string","enum":["b"]},"n":{"type":"number"}},"required":["kind","n"]}]}"#;

/// The schema that the model's answer is held to.
async fn held_to(model: &str, schema: &'static str) -> Value {
    let body = sent(model, |chat| (chat.tools, chat.output_schema) = (vec![], Some(schema))).await;
    let places = [
        "/text/format/schema",
        "/output_config/format/schema",
        "/response_format/json_schema/schema",
        "/format",
    ];
    places.iter().find_map(|place| body.pointer(place)).cloned().unwrap_or_default()
}

#[tokio::test]
async fn a_constraint_that_a_vendor_does_not_take_goes_into_the_description() {
    let date = json!({"type": "string", "format": "date"});
    let sku = json!({"type": "string", "pattern": "[A-Z]+", "description": "Most characters: 8."});
    let openai = held_to("responses/gpt-6.2-sol", LINE).await;
    let count = json!({"type": "integer", "minimum": 1, "description": "Default: 1."});
    assert_eq!(openai["properties"], json!({"sku": sku, "count": count, "due": date}));
    assert_eq!(openai["required"], json!(["sku", "count", "due"]));

    let anthropic = held_to("anthropic/claude-sonnet-5-6", LINE).await;
    let count = json!({"type": "integer", "default": 1, "description": "At least 1."});
    assert_eq!(anthropic["properties"], json!({"sku": sku, "count": count, "due": date}));

    let sku =
        json!({"type": "string", "maxLength": 8, "description": "Matches the pattern [A-Z]+."});
    assert_eq!(held_to("ollama", LINE).await["properties"]["sku"], sku);
    let gemini = held_to("openai/gemini-unlisted", LINE).await;
    let words = "Matches the pattern [A-Z]+. Most characters: 8.";
    assert_eq!(gemini["properties"]["sku"], json!({"type": "string", "description": words}));
}

#[tokio::test]
async fn a_tools_constraints_reach_the_model() {
    let typed = |chat: &mut Chat| chat.tools[0].schema = LINE.into();
    let openai = &sent("responses/gpt-6.2-sol", typed).await["tools"][0];
    assert_eq!(openai["parameters"], serde_json::from_str::<Value>(LINE).unwrap());
    assert_eq!(openai["strict"], false);
    let ollama = &sent("ollama", typed).await["tools"][0]["function"]["parameters"];
    assert_eq!(ollama["properties"]["count"]["description"], "At least 1. Default: 1.");
}

#[tokio::test]
async fn a_type_that_holds_itself_is_enforced_only_where_it_can_be() {
    let openai = held_to("responses/gpt-6.2-sol", TREE).await;
    assert_eq!(openai["$defs"]["node"]["additionalProperties"], false);
    let top = json!({"anyOf": [{"$ref": "#/$defs/node"}], "description": "The root"});
    assert_eq!(openai["properties"]["top"], top);
    assert_eq!(held_to("ollama", TREE).await, serde_json::from_str::<Value>(TREE).unwrap());
    assert_eq!(held_to("anthropic/claude-sonnet-5-6", TREE).await, Value::Null);

    let body = sent("ollama", |chat| {
        chat.tuning.tool_protocol = Some(alc_ir::ToolProtocol::Text);
        chat.output_schema = Some(TREE);
    });
    assert_eq!(body.await["format"]["$defs"]["node"]["required"], json!(["parts"]));
}

#[tokio::test]
async fn a_union_is_wrapped_for_a_vendor_that_wants_an_object() {
    let answer = r#"{"kind":"b","n":19.90}"#;
    for said in [format!(r#"{{ "answer": {answer} }}"#), answer.to_owned()] {
        let pieces = said.chars().map(|c| json!({"type": "text_delta", "text": c.to_string()}));
        let block = (json!({"type": "text", "text": ""}), pieces.collect());
        let reply = anthropic::reply([block], "end_turn");
        let mut chat = Chat::new("anthropic/claude-sonnet-5-6", [reply]);
        chat.output_schema = Some(UNION);
        assert_eq!(chat.turn().await.text, answer);
        assert_eq!(chat.streamed.lock().unwrap().concat(), answer);
        let schema = &chat.sent(0)["output_config"]["format"]["schema"];
        assert_eq!(schema["properties"]["answer"]["anyOf"][1]["additionalProperties"], false);
    }
    assert_eq!(held_to("ollama", UNION).await, serde_json::from_str::<Value>(UNION).unwrap());
}
