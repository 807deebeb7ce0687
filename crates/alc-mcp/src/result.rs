//! A server's reply to a call, as text and files.

use alc_ir::Value;
use alc_ports::{Failure, Redactor};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rmcp::model::{CallToolResult, ContentBlock, ResourceContents};
use serde_json::Value as Json;

use alc_tools::media;
use alc_tools::request::failed;
use alc_tools::room::Room;

/// Text; or one file; or a list of the text and then the files.
pub(crate) fn value(
    reply: CallToolResult,
    tool: &str,
    room: Room,
    redactor: &Redactor,
) -> Result<Value, Failure> {
    let (mut texts, mut files) = (Vec::new(), Vec::new());
    for block in reply.content {
        match part(block, tool, redactor) {
            Part::Text(text) => texts.push(text),
            Part::File(file) => files.push(file),
        }
    }
    // A server should repeat its data as text, but some give only a summary there.
    texts.extend(
        reply.structured_content.filter(|data| !is_among(data, &texts)).map(|it| it.to_string()),
    );
    let text = room.fit(&redactor.text(&texts.join("\n")), "")?;
    if reply.is_error == Some(true) {
        return Err(failed(if text.is_empty() { format!("`{tool}` failed") } else { text }));
    }
    Ok(match (text.is_empty(), files.as_slice()) {
        (_, []) => text.into(),
        (true, [file]) => file.clone(),
        (true, _) => Value::list(files),
        (false, _) => Value::list([text.into()].into_iter().chain(files)),
    })
}

/// FastMCP puts a value that is no object under one key, and gives a text for each item of a list.
fn is_among(data: &Json, texts: &[String]) -> bool {
    let said: Vec<Json> = texts.iter().filter_map(|text| serde_json::from_str(text).ok()).collect();
    let is_said = |data: &Json| {
        said.contains(data) || data.as_str().is_some_and(|data| texts.iter().any(|it| it == data))
    };
    let inner = data.as_object().filter(|it| it.len() == 1).and_then(|it| it.values().next());
    let is_itemised = |items: &Vec<Json>| {
        let is_same = |(item, text): (&Json, &String)| {
            item == text || serde_json::from_str::<Json>(text).is_ok_and(|said| said == *item)
        };
        !items.is_empty() && items.len() == texts.len() && items.iter().zip(texts).all(is_same)
    };
    is_said(data) || inner.is_some_and(|it| is_said(it) || it.as_array().is_some_and(is_itemised))
}

enum Part {
    Text(String),
    File(Value),
}

fn part(block: ContentBlock, tool: &str, redactor: &Redactor) -> Part {
    let binary = |name: &str, base64: &str, kind: &str| {
        let bytes = STANDARD.decode(base64.replace(['\r', '\n'], "")).unwrap_or_default();
        match media::file(name, &bytes, redactor) {
            Some(Ok(file)) => Part::File(file),
            Some(Err(failure)) => Part::Text(format!("[{}]", failure.message)),
            None => match String::from_utf8(bytes) {
                Ok(text) if !text.is_empty() && !text.contains('\0') => Part::Text(text),
                _ => Part::Text(format!("[{name}: {kind}, which a model cannot be shown]")),
            },
        }
    };
    match block {
        ContentBlock::Text(block) => Part::Text(block.text),
        ContentBlock::Image(image) => binary(tool, &image.data, &image.mime_type),
        ContentBlock::Audio(audio) => binary(tool, &audio.data, &audio.mime_type),
        ContentBlock::Resource(embedded) => match embedded.resource {
            ResourceContents::TextResourceContents { text, .. } => Part::Text(text),
            ResourceContents::BlobResourceContents { uri, mime_type, blob, .. } => {
                binary(&uri, &blob, mime_type.as_deref().unwrap_or("binary data"))
            }
            _ => Part::Text("[a resource of an unknown kind]".to_owned()),
        },
        ContentBlock::ResourceLink(link) => Part::Text(format!("[{}]({})", link.name, link.uri)),
        _ => Part::Text("[content of an unknown kind]".to_owned()),
    }
}
