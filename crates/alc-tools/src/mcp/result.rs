//! A server's reply to a call, as text and files.

use alc_ir::Value;
use alc_runtime::{Failure, Redactor};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rmcp::model::{CallToolResult, ContentBlock, ResourceContents};

use crate::media;
use crate::output::cut;
use crate::request::failed;

/// Text; or one file; or a list of the text and then the files.
pub(super) fn value(
    reply: CallToolResult,
    tool: &str,
    cap: usize,
    redactor: &Redactor,
) -> Result<Value, Failure> {
    let (mut texts, mut files) = (Vec::new(), Vec::new());
    for block in reply.content {
        match part(block, tool, redactor) {
            Part::Text(text) => texts.push(text),
            Part::File(file) => files.push(file),
        }
    }
    // A server should repeat this as text, and most do.
    if texts.is_empty() && files.is_empty() {
        texts.extend(reply.structured_content.map(|json| json.to_string()));
    }
    let text = cut(&redactor.text(&texts.join("\n")), cap);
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
