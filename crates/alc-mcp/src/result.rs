//! A server's reply to a call, as text and files, or as a value of the tool's type.

use alc_ir::{ServerTool, Type, Value};
use alc_ports::{Code, Failure, Redactor, ToolRequest};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rmcp::model::{CallToolResult, ContentBlock, ResourceContents};
use serde_json::Value as Json;

use alc_tools::media;
use alc_tools::request::failed;
use alc_tools::room::{Room, is_text};

/// Where FastMCP puts a value that is no object.
const WRAPPER: &str = "result";

pub(crate) fn value(
    reply: CallToolResult,
    tool: &ServerTool,
    request: &ToolRequest<'_>,
    redactor: &Redactor,
) -> Result<Value, Failure> {
    let (room, ty, is_error) =
        (Room::of(request), &request.tool.output, reply.is_error == Some(true));
    let (mut texts, mut files) = (Vec::new(), Vec::new());
    for block in reply.content {
        match part(block, &tool.name, redactor) {
            Part::Text(text) => texts.push(text),
            Part::File(file) => files.push(file),
        }
    }
    let data = reply.structured_content.as_ref().map(written);
    if tool.is_typed() && !is_error {
        let is_for_files = ty.has(&mut |it| matches!(it, Type::Image | Type::File));
        match &data {
            _ if is_for_files && !files.is_empty() => {
                let is_list = matches!(ty.present(), Type::List(_));
                return Ok(if is_list { Value::list(files) } else { files.swap_remove(0) });
            }
            Some(json) if let Some(value) = typed(json, ty, room)? => {
                return Ok(redactor.value(&value));
            }
            None if files.is_empty() || *ty != Type::Any => {
                return room.value(texts.join("\n").as_bytes(), encoding_rs::UTF_8, ty, redactor);
            }
            _ => {}
        }
    }
    // A server should repeat its data as text, but some give only a summary there.
    texts.extend(data.and_then(|json| match Value::from_json(&json) {
        Ok(data) => (!is_among(&data, &texts)).then(|| compact(&json)),
        Err(_) => Some(json),
    }));
    untyped(texts, files, is_error, &tool.name, room, redactor)
}

/// The `structuredContent`, as the server wrote it.
fn written(data: &Json) -> String {
    data.as_object().and_then(alc_verbatim::inside).map_or_else(|| data.to_string(), str::to_owned)
}

/// JSON without its layout, and with every digit.
fn compact(json: &str) -> String {
    alc_ir::from_stored_json::<Value>(json).map_or_else(|_| json.to_owned(), |it| it.to_json())
}

/// `None` if a string is wanted, and the data is none.
fn typed(json: &str, ty: &Type, room: Room) -> Result<Option<Value>, Failure> {
    room.admit(json.len())?;
    let data = Value::from_json(json).map_err(|error| {
        Failure::new(Code::ValueTooLarge, format!("the result cannot be read: {error}"))
    })?;
    let has_the_key =
        matches!(ty.present(), Type::Any | Type::Dict) || ty.present().field(WRAPPER).is_some();
    let inner = data.get(WRAPPER).filter(|_| !has_the_key && data.fields().count() == 1);
    let value = inner.unwrap_or(&data);
    Ok((!is_text(ty) || ty.conform(value).is_ok()).then(|| value.clone()))
}

/// Text; or one file; or a list of the text and then the files.
fn untyped(
    texts: Vec<String>,
    files: Vec<Value>,
    is_error: bool,
    tool: &str,
    room: Room,
    redactor: &Redactor,
) -> Result<Value, Failure> {
    let text = room.fit(&redactor.text(&texts.join("\n")), "")?;
    if is_error {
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
fn is_among(data: &Value, texts: &[String]) -> bool {
    let says = |(text, data): (&String, &Value)| {
        data.as_str() == Some(text) || Value::from_json(text).is_ok_and(|said| said == *data)
    };
    let is_said = |data: &Value| texts.iter().any(|text| says((text, data)));
    let inner = data.as_record().filter(|it| it.len() == 1).and_then(|it| it.values().next());
    let is_itemised = |list: &Value| {
        list.as_list().is_some_and(|items| !items.is_empty() && items.len() == texts.len())
            && texts.iter().zip(list.items()).all(says)
    };
    is_said(data) || inner.is_some_and(|it| is_said(it) || is_itemised(it))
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
