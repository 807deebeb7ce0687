//! What an operation gives when it succeeds.

use alc_ir::{Format, Type};
use alc_schema::Json;

use crate::argument::is_binary;
use crate::types::Types;
use crate::{Cause, Document};

const BINARY: [&str; 9] = [
    "application/gzip",
    "application/octet-stream",
    "application/pdf",
    "application/x-tar",
    "application/zip",
    "audio/",
    "font/",
    "image/",
    "video/",
];

pub(crate) struct Outcome {
    pub ty: Type,
    /// The media type to ask for, if every response with content is JSON.
    pub json: Option<String>,
}

enum Content<'d> {
    Json(&'d str, Option<&'d Json>),
    Text,
}

/// With no `types`, JSON is `any`.
pub(crate) fn outcome<'d>(
    document: &'d Document,
    operation: &'d Json,
    mut types: Option<&mut Types<'d>>,
) -> Result<Outcome, Cause> {
    let responses = operation.get("responses").into_iter().flat_map(Json::entries);
    let (mut found, mut json, mut has_text, mut may_be_empty) = (None, None, false, false);
    for (_, response) in responses.filter(|it| it.0.starts_with('2')) {
        let ty = match content(document, document.resolved(response)?)? {
            None => {
                may_be_empty = true;
                continue;
            }
            Some(Content::Text) => {
                has_text = true;
                Type::String
            }
            Some(Content::Json(kind, schema)) => {
                json.get_or_insert(if Format::is_media_type(kind) { kind } else { Format::JSON });
                let typed = schema.zip(types.as_deref_mut()).map(|(it, types)| types.result(it));
                typed.transpose()?.unwrap_or(Type::Any)
            }
        };
        found = Some(if found.is_none_or(|first| first == ty) { ty } else { Type::Any });
    }
    let ty = found.unwrap_or(Type::Any);
    Ok(Outcome {
        ty: if may_be_empty { Type::optional(ty) } else { ty },
        json: json.filter(|_| !has_text).map(str::to_owned),
    })
}

fn content<'d>(document: &'d Document, response: &'d Json) -> Result<Option<Content<'d>>, Cause> {
    let kinds = || response.get("content").into_iter().flat_map(Json::entries);
    let is_json = |it: &(&str, &Json)| Format::of(it.0) == Format::Json;
    let json = kinds().filter(is_json).min_by_key(|it| !it.0.starts_with(Format::JSON));
    if let Some((kind, media)) = json {
        return Ok(Some(Content::Json(kind, media.get("schema"))));
    }
    let mut binary = None;
    for (kind, media) in kinds() {
        let schema = media.get("schema").map(|it| document.resolved(it)).transpose()?;
        let is_text = kind.starts_with("text/") || kind.ends_with("xml");
        if !is_text
            && (schema.is_some_and(is_binary) || BINARY.iter().any(|it| kind.starts_with(it)))
        {
            binary.get_or_insert(kind);
        } else if kind == "*/*" && schema.is_none_or(|it| it.text_at("type") != Some("string")) {
            // Spring writes this for JSON.
            return Ok(Some(Content::Json(kind, media.get("schema"))));
        } else {
            return Ok(Some(Content::Text));
        }
    }
    binary.map_or(Ok(None), |kind| Err(Cause::BinaryResult(kind.to_owned())))
}
