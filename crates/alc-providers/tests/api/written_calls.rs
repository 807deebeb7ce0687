//! Calls that a server left in the text of a reply.

use alc_ir::ToolProtocol;
use alc_ports::{Finish, Reply};

use crate::chat::{Chat, calls};
use crate::loopback::openai;

async fn reply(written: &str, protocol: ToolProtocol) -> Reply {
    let mut chat = Chat::new("openai", [openai::text(written)]);
    chat.tuning.tool_protocol = Some(protocol);
    chat.ask().await.unwrap()
}

const LEAKS: [&str; 5] = [
    "<tool_call>\n{\"name\": \"bash\", \"arguments\": {\"a\":\"2\"}}\n</tool_call>",
    "<tool_call>[{\"name\": \"bash\", \"arguments\": {\"a\":\"2\"}}]</tool_call>",
    "I will look.\n<function=bash>\n<parameter=a>\n2\n</parameter>\n</function>",
    "[TOOL_CALLS][{\"name\": \"bash\", \"arguments\": {\"a\":\"2\"}}]",
    "```json\n{\"name\": \"bash\", \"parameters\": {\"a\":\"2\"}}\n```",
];

#[tokio::test]
async fn under_native_calls_a_leaked_one_is_neither_run_nor_the_answer() {
    for written in LEAKS {
        let reply = reply(written, ToolProtocol::Native).await;
        assert_eq!((reply.finish, reply.calls.len()), (Finish::LeakedCall, 0), "{written}");
    }
}

#[tokio::test]
async fn under_the_text_protocol_a_call_in_the_models_own_form_is_read() {
    for written in LEAKS {
        let reply = reply(written, ToolProtocol::Text).await;
        assert_eq!(calls(&reply)[0][1..], ["bash", r#"{"a":"2"}"#], "{written}");
    }
}

#[tokio::test]
async fn a_call_that_is_only_weighed_or_shown_is_not_made() {
    for written in [
        "<think>I could send {\"action\": \"bash\", \"input\": {}}.</think>No need.",
        "Qwen writes it so:\n```\n<tool_call>{\"name\": \"bash\", \"arguments\": {}}\n```\nSee?",
        "{\"name\": \"Ada\", \"arguments\": [\"for\", \"against\"]}",
    ] {
        for protocol in [ToolProtocol::Native, ToolProtocol::Text] {
            let reply = reply(written, protocol).await;
            assert_eq!((reply.finish, reply.calls.len()), (Finish::Complete, 0), "{written}");
        }
    }
}
