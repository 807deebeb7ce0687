//! Images and PDFs, in the task and in tool results.

use alc_ir::ToolProtocol;
use alc_ports::{Attachment, Message, Reply, ToolCall, ToolResult};
use serde_json::{Value, json};

use crate::chat::{APIS, Api, Chat};

pub(crate) fn attachment(name: &str, media_type: &str) -> Attachment {
    let (name, media_type, hash) = (name.into(), media_type.into(), format!("hash of {name}"));
    Attachment { name, media_type, hash, base64: "QUJD".into(), tokens: 100 }
}

/// A task with an image and a PDF, and three results: an image, plain text, and an error with a PDF.
pub(crate) fn illustrated(api: &Api) -> Chat {
    let (image, pdf) = (attachment("a.png", "image/png"), attachment("b.pdf", "application/pdf"));
    let mut chat = Chat::new(api.model, [(api.text)("Seen.")]);
    chat.attachments = vec![image.clone(), pdf.clone()];
    let call = |id: &str| ToolCall { id: id.into(), name: "bash".into(), arguments: "{}".into() };
    let reply = Reply { calls: ["x", "y", "z"].map(call).into(), ..Reply::default() };
    let results = [("x", vec![image]), ("y", vec![]), ("z", vec![pdf])].map(|(id, attachments)| {
        ToolResult { call_id: id.into(), text: "ok".into(), is_error: id == "z", attachments }
    });
    chat.history.extend([Message::Assistant(reply), Message::Results(results.into())]);
    chat
}

fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

#[tokio::test]
async fn chat_completions_gets_a_results_attachments_after_all_the_results() {
    let mut chat = illustrated(&APIS[0]);
    chat.turn().await;
    let image = json!({"type": "image_url", "image_url": {"url": "data:image/png;base64,QUJD"}});
    let file = json!({"filename": "b.pdf", "file_data": "data:application/pdf;base64,QUJD"});
    let file = json!({"type": "file", "file": file});
    let messages = &chat.sent(0)["messages"];
    assert_eq!(messages[1]["content"], json!([text("Go."), image, file]));
    assert!((3..6).all(|n| messages[n]["role"] == "tool" && messages[n]["content"] == "ok"));
    let parts = json!([text("From the tool call x:"), image, text("From the tool call z:"), file]);
    assert_eq!(messages[6], json!({"role": "user", "content": parts}));
}

#[tokio::test]
async fn messages_gets_a_results_attachments_inside_it_unless_it_is_an_error() {
    let mut chat = illustrated(&APIS[1]);
    chat.turn().await;
    let source = |kind| json!({"type": "base64", "media_type": kind, "data": "QUJD"});
    let image = json!({"type": "image", "source": source("image/png")});
    let pdf = json!({"type": "document", "source": source("application/pdf"), "title": "b.pdf"});
    let messages = &chat.sent(0)["messages"];
    assert_eq!(messages[0]["content"], json!([image, pdf, text("Go.")]));
    let results = &messages[2]["content"];
    assert_eq!(results[0]["content"], json!([text("ok"), image]));
    assert_eq!([&results[2]["content"], &results[3]["source"]], [&json!("ok"), &pdf["source"]]);
}

#[tokio::test]
async fn the_text_protocol_loses_no_attachment() {
    for api in &APIS {
        let mut chat = illustrated(api);
        chat.tuning.tool_protocol = Some(ToolProtocol::Text);
        chat.turn().await;
        let sent = chat.sent(0);
        let last = sent["messages"].as_array().unwrap().last().unwrap();
        assert_eq!(last["role"], "user");
        assert_eq!(last.to_string().matches("QUJD").count(), 2, "{last}");
        assert_eq!(sent.to_string().matches("QUJD").count(), 4);
        assert!(!sent.to_string().contains("tool_"), "{sent}");
    }
}
