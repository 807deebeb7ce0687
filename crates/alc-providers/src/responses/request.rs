//! The body of a Responses request.

use std::borrow::Cow;

use alc_ir::Effort;
use alc_ports::{Attachment, Reply};
use serde::Serialize;
use serde_json::json;
use serde_json::value::RawValue;

use crate::body::{Marked, Settings, data_url, kept_for, marked};
use crate::long_text;
use crate::names::fit;
use crate::slots::{self, Piece};
use crate::transcript::{self, Said, is_image};
use crate::wire::Wire;

const LONGEST_CALL_ID: usize = 64;

#[derive(Serialize)]
struct Prompt<'a> {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Tool<'a>>,
    input: Vec<Item<'a>>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct Tool<'a> {
    name: &'a str,
    description: &'a str,
    parameters: &'a RawValue,
    strict: bool,
}

#[derive(Serialize)]
struct Text<'a> {
    format: Format<'a>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "json_schema")]
struct Format<'a> {
    name: &'a str,
    schema: &'a RawValue,
    strict: bool,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Item<'a> {
    Message {
        role: &'static str,
        content: Content<'a>,
        #[serde(skip_serializing_if = "Option::is_none")]
        phase: Option<String>,
    },
    FunctionCall {
        call_id: Cow<'a, str>,
        name: Cow<'a, str>,
        #[serde(with = "long_text")]
        arguments: Cow<'a, str>,
    },
    FunctionCallOutput {
        call_id: Cow<'a, str>,
        output: Content<'a>,
    },
    #[serde(untagged)]
    Verbatim(alc_ir::Value),
}

#[derive(Serialize)]
#[serde(untagged)]
enum Content<'a> {
    Text(#[serde(with = "long_text")] &'a str),
    Parts(Vec<Marked<Part<'a>>>),
}

#[derive(Serialize)]
#[serde(tag = "type")]
enum Part<'a> {
    #[serde(rename = "input_text")]
    Text {
        #[serde(with = "long_text")]
        text: &'a str,
    },
    #[serde(rename = "input_image")]
    Image {
        #[serde(with = "long_text")]
        image_url: String,
        detail: &'static str,
    },
    #[serde(rename = "input_file")]
    File {
        filename: &'a str,
        #[serde(with = "long_text")]
        file_data: String,
    },
}

pub(crate) fn body(wire: &Wire<'_>) -> serde_json::Result<Vec<u8>> {
    let mut settings = Settings::capped(wire, "max_output_tokens")?;
    settings.set("store", false)?;
    settings.set("reasoning", wire.effort.map(|effort| json!({"effort": effort})))?;
    let can_reason = wire.listing.is_none_or(|it| it.reasons_at(Some(Effort::High)));
    if can_reason && !wire.dialect.no_reasoning_fields {
        settings.set("include", ["reasoning.encrypted_content"])?;
    }
    if let Some(schema) = &wire.answer_schema {
        let format = Format { name: "answer", schema: &schema.json, strict: schema.is_strict };
        settings.set("text", Text { format })?;
    }
    let tools = wire.offer.tools.iter().map(|tool| Tool {
        name: &tool.name,
        description: &tool.description,
        parameters: &tool.schema.json,
        strict: tool.schema.is_strict,
    });
    settings.write(wire, Prompt { tools: tools.collect(), input: input(wire) })
}

fn content<'a>(text: &'a str, attachments: &'a [Attachment], is_marked: bool) -> Content<'a> {
    if attachments.is_empty() && !is_marked {
        return Content::Text(text);
    }
    let attached = attachments.iter().map(|attachment| match data_url(attachment) {
        image_url if is_image(attachment) => Part::Image { image_url, detail: "auto" },
        file_data => Part::File { filename: &attachment.name, file_data },
    });
    Content::Parts(marked([Part::Text { text }].into_iter().chain(attached), is_marked).into_vec())
}

fn input<'a>(wire: &'a Wire<'a>) -> Vec<Item<'a>> {
    let (request, marks) = (wire.request, wire.marks_breakpoints);
    let message = |role, content| Item::Message { role, content, phase: None };
    let mut items = Vec::new();
    if !request.system.is_empty() {
        let is_marked = marks && request.examples.is_empty();
        items.push(message("system", content(request.system, &[], is_marked)));
    }
    for (said, is_an_end) in transcript::with_ends(request) {
        let is_marked = marks && is_an_end;
        match said {
            Said::User(text, files) => items.push(message("user", content(text, files, is_marked))),
            Said::Status(text) => items.push(message("user", content(text, &[], is_marked))),
            Said::Assistant(reply) => items.extend(assistant(reply, wire)),
            Said::Results(results) => {
                items.extend(results.iter().zip(1..).map(|(result, place)| {
                    let is_marked = is_marked && place == results.len();
                    Item::FunctionCallOutput {
                        call_id: fit(&result.call_id, LONGEST_CALL_ID),
                        output: content(&result.text, &result.attachments, is_marked),
                    }
                }))
            }
        }
    }
    items
}

fn assistant<'a>(reply: &'a Reply, wire: &'a Wire<'a>) -> impl Iterator<Item = Item<'a>> {
    let slots = if wire.dialect.no_thinking { Vec::new() } else { kept_for(reply, wire.origin) };
    slots::pieces(reply, slots).into_iter().map(|piece| match piece {
        Piece::Text(text, phase) => {
            Item::Message { role: "assistant", content: Content::Text(text), phase }
        }
        Piece::Verbatim(item) => Item::Verbatim(item),
        Piece::Call(call) => {
            let (name, arguments) = wire.offer.on_wire(call);
            Item::FunctionCall { call_id: fit(&call.id, LONGEST_CALL_ID), name, arguments }
        }
    })
}
