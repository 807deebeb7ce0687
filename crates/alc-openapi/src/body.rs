//! An operation's body. Each field of a record becomes an argument, so that `:fix` and a rule can
//! name it. Any other body is the one argument `body`.

use std::collections::HashSet;

use alc_ir::{Format, Place, Style};
use alc_schema::Json;
use indexmap::IndexMap;

use crate::argument::{Argument, Takes, is_binary};
use crate::{Cause, Document};

const CHOICES: [&str; 2] = ["anyOf", "oneOf"];

#[derive(Default)]
pub(crate) struct Body<'d> {
    pub arguments: Vec<Argument<'d>>,
    pub content_type: Option<String>,
    /// Where it is one argument, the fields that it may have.
    pub fields_within: Vec<String>,
    /// How many schemas and fields were looked at.
    pub work: usize,
}

pub(crate) fn body<'d>(document: &'d Document, declared: &'d Json) -> Result<Body<'d>, Cause> {
    let kinds = declared.get("content").into_iter().flat_map(Json::entries);
    let Some((kind, media)) = kinds.min_by_key(|it| Format::of(it.0)) else {
        return Ok(Body::default());
    };
    let mut whole = Argument::new("body", Place::Body, Takes::Anything, Some(declared));
    let (schema, mut work) = (media.get("schema"), 0);
    let parts = within(document, schema, &["allOf"], &mut work)?;
    let all = within(document, schema, &["allOf", "anyOf", "oneOf"], &mut work)?;
    let is_structured = all
        .iter()
        .any(|it| it.has("properties") || matches!(it.text_at("type"), Some("object" | "array")));
    let content_type = match Format::of(kind) {
        _ if kind.contains('*') && is_structured => Format::JSON,
        Format::Raw if is_structured => return Err(Cause::Body(kind.to_owned())),
        _ if Format::is_media_type(kind) => kind,
        Format::Json => Format::JSON,
        _ => "application/octet-stream",
    };
    let format = Format::of(content_type);
    let required = parts.iter().flat_map(|it| it.items_at("required")).filter_map(Json::as_str);
    let required = HashSet::<&str>::from_iter(required);
    let mut properties = IndexMap::<&str, &Json>::from_iter(properties_of(&parts));
    let has_others = |part: &&Json| {
        let others = part.get("additionalProperties");
        part.has("patternProperties") || others.is_some_and(|it| it.as_bool() != Some(false))
    };
    let is_record = !properties.is_empty()
        && properties_of(&all).all(|it| properties.contains_key(it.0))
        && required.iter().all(|name| properties.contains_key(name))
        && (format != Format::Json
            || (!all.iter().any(has_others) && (whole.is_required || required.is_empty())));
    let mut body = Body { content_type: Some(content_type.to_owned()), ..Body::default() };
    if is_record {
        properties.retain(|_, schema| !document.is_marked(schema, "readOnly"));
        for (name, schema) in properties {
            let mut field = Argument::new(name, Place::Field, Takes::Schema(schema), None);
            field.is_required = required.contains(name);
            let encoding = media.get("encoding").and_then(|it| it.get(name));
            if format == Format::Multipart && holds_files(document, schema, &mut work)? {
                (field.takes, field.parameter.style) = (Takes::Bytes, Style::File);
                field.doc = schema.text_at("description").unwrap_or_default();
            }
            encoding
                .filter(|_| format != Format::Json)
                .map(|it| encode(&mut field, it))
                .transpose()?;
            body.arguments.push(field);
        }
    }
    if body.arguments.is_empty() {
        whole.takes = match format {
            Format::Raw if kind.starts_with("text/") => Takes::Text,
            Format::Raw => Takes::Bytes,
            _ => schema.map_or(Takes::Anything, Takes::Schema),
        };
        body.fields_within = properties_of(&all).map(|it| it.0.to_owned()).collect();
        body.arguments.push(whole);
    }
    Ok(Body { work, ..body })
}

fn properties_of<'d>(parts: &[&'d Json]) -> impl Iterator<Item = (&'d str, &'d Json)> {
    parts.iter().filter_map(|it| it.get("properties")).flat_map(Json::entries)
}

/// The schema, and each that it brings in by `$ref` or by one of these keywords, once.
fn within<'d>(
    document: &'d Document,
    schema: Option<&'d Json>,
    keywords: &[&str],
    work: &mut usize,
) -> Result<Vec<&'d Json>, Cause> {
    let (mut found, mut seen, mut left) = (Vec::new(), HashSet::new(), Vec::from_iter(schema));
    while let Some(schema) = left.pop() {
        *work += 1;
        if seen.insert(std::ptr::from_ref(schema)) {
            *work += schema.get("properties").and_then(Json::as_object).map_or(0, |it| it.len());
            found.push(schema);
            left.extend(schema.text_at("$ref").map(|it| document.target(it)).transpose()?);
            for &keyword in keywords {
                let single = schema.get(keyword).filter(|it| it.as_object().is_some());
                left.extend(schema.items_at(keyword).iter().rev().chain(single));
            }
        }
    }
    Ok(found)
}

fn holds_files(document: &Document, schema: &Json, work: &mut usize) -> Result<bool, Cause> {
    let keywords = [&CHOICES[..], &["allOf", "items"]].concat();
    Ok(within(document, Some(schema), &keywords, work)?.into_iter().any(is_binary))
}

fn encode(field: &mut Argument<'_>, encoding: &Json) -> Result<(), Cause> {
    // It may list several, and then the first will do.
    let kind = encoding.text_at("contentType").and_then(|it| it.split(',').next());
    let kind = kind.map(str::trim).filter(|it| Format::is_media_type(it));
    field.parameter.content_type = kind.map(str::to_owned);
    match field.parameter.style {
        Style::File => {}
        _ if encoding.has("style") || encoding.has("explode") => {
            field.set_style(encoding, Style::Form)?;
        }
        _ if kind.map(Format::of) == Some(Format::Json) => field.parameter.style = Style::Json,
        _ => {}
    }
    Ok(())
}
