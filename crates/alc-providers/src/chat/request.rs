//! The body of a Chat Completions request.

use alc_ir::Effort;

use serde::Serialize;
use serde_json::json;
use serde_json::value::RawValue;

use super::messages::{Turn, messages};
use crate::body::Settings;
use crate::wire::{Wire, is_openais};

#[derive(Serialize)]
struct Prompt<'a> {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Tool<'a>>,
    messages: Vec<Turn<'a>>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
pub(crate) struct Tool<'a> {
    function: Signature<'a>,
}

#[derive(Serialize)]
struct Signature<'a> {
    name: &'a str,
    description: &'a str,
    parameters: &'a RawValue,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    strict: bool,
}

#[derive(Serialize)]
#[serde(tag = "type", content = "json_schema", rename_all = "snake_case")]
enum ResponseFormat<'a> {
    JsonSchema {
        name: &'a str,
        schema: &'a RawValue,
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        strict: bool,
    },
}

pub(crate) fn tools<'a>(wire: &'a Wire<'_>) -> Vec<Tool<'a>> {
    let tools = wire.offer.tools.iter().map(|tool| Signature {
        name: &tool.name,
        description: &tool.description,
        parameters: &tool.schema.json,
        strict: tool.schema.is_strict,
    });
    tools.map(|function| Tool { function }).collect()
}

pub(crate) fn body(wire: &Wire<'_>) -> serde_json::Result<Vec<u8>> {
    let newer_name = takes_newer_cap_name(wire) != wire.dialect.other_cap_name;
    let cap_name = if newer_name { "max_completion_tokens" } else { "max_tokens" };
    let mut settings = Settings::capped(wire, cap_name)?;
    if !wire.dialect.no_stream_options {
        settings.set("stream_options", json!({"include_usage": true}))?;
    }
    if let Some(schema) = &wire.answer_schema {
        let (schema, strict) = (&*schema.json, schema.is_strict);
        settings.set(
            "response_format",
            ResponseFormat::JsonSchema { name: "answer", schema, strict },
        )?;
    }
    match (wire.provider(), wire.effort) {
        (_, None) => Ok(()),
        ("openrouter", Some(effort)) => settings.set("reasoning", json!({"effort": effort})),
        ("dashscope" | "qwen", Some(effort)) => {
            settings.set("enable_thinking", effort != Effort::None)
        }
        ("deepseek" | "moonshot", Some(Effort::None)) => {
            settings.set("thinking", json!({"type": "disabled"}))
        }
        (_, Some(effort)) => settings.set("reasoning_effort", effort),
    }?;
    settings.write(wire, Prompt { tools: tools(wire), messages: messages(wire) })
}

/// Other servers get the older name: some ignore the newer, which would leave no cap at all.
fn takes_newer_cap_name(wire: &Wire<'_>) -> bool {
    let endpoint = wire.request.endpoint;
    let starts_with = |prefix, digits: std::ops::RangeInclusive<char>| {
        let rest = endpoint.name.strip_prefix(prefix);
        rest.is_some_and(|rest| rest.starts_with(|c| digits.contains(&c)))
    };
    is_openais(wire.request) || starts_with("o", '1'..='9') || starts_with("gpt-", '5'..='9')
}
