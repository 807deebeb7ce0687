//! A number in a call keeps its digits, on its way in and when the history is sent back.

use alc_providers::Mock;

use crate::chat::{ALL_APIS, Chat};
use crate::loopback::Response;

const EXACT: &str = r#"{"a":19.90,"b":[0.12345678901234567890123]}"#;
const DIGITS: [&str; 2] = [":19.90,", "[0.12345678901234567890123]"];

async fn assert_kept(model: &str, reply: Response) {
    let mut chat = Chat::new(model, vec![reply; 2]);
    // Anthropic's arguments are rewritten for such a name.
    chat.tools[0].schema = r#"{"type":"object","properties":{"a?":{"type":"number"}}}"#.into();
    assert_eq!(chat.turn().await.calls[0].arguments, EXACT, "{model}");
    chat.turn().await;
    let sent = &chat.server.requests()[1].body;
    assert!(DIGITS.iter().all(|digits| sent.contains(digits)), "{model}: {sent}");
}

#[tokio::test]
async fn arguments_that_come_as_text_keep_their_digits() {
    for api in ALL_APIS.iter().filter(|api| api.model != "ollama") {
        assert_kept(api.model, (api.call)("x", "bash", EXACT)).await;
    }
}

#[tokio::test]
async fn arguments_that_come_as_an_object_keep_their_digits() {
    let message =
        r#""message":{"tool_calls":[{"id":"x","function":{"name":"bash","arguments":@}}]}"#;
    let blocks = r#""content":[{"type":"tool_use","id":"x","name":"bash","input":@}]"#;
    for (model, body) in [
        ("ollama", format!(r#"{{{message},"done":true,"done_reason":"stop"}}"#)),
        ("openai", format!(r#"{{"choices":[{{{message},"finish_reason":"tool_calls"}}]}}"#)),
        ("anthropic", format!(r#"{{{blocks},"stop_reason":"tool_use"}}"#)),
    ] {
        assert_kept(model, Response::raw(200, "application/json", body.replace('@', EXACT))).await;
    }
}

#[test]
fn a_script_keeps_its_digits() {
    let script = Mock::parse_script(&format!(r#"[{{"tool":"bash","args":{EXACT}}}]"#)).unwrap();
    assert_eq!(script[0].get("args").unwrap().to_json(), EXACT);
}
