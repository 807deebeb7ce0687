//! The body of a Messages request, with its cache breakpoints.

use std::borrow::Cow;

use alc_ir::Effort;
use alc_ports::{Attachment, Reply, ToolResult};
use alc_stdlib::catalog::Trait;
use serde::Serialize;
use serde_json::json;
use serde_json::value::RawValue;

use crate::body::{Settings, kept_for};
use crate::long_text;
use crate::names::fit;
use crate::slots::{self, Piece};
use crate::transcript::{self, Said, is_image};
use crate::wire::Wire;

const LONGEST_CALL_ID: usize = 64;
/// How many blocks before a breakpoint the API searches for a cached prefix.
const CACHE_LOOKBACK: usize = 20;
const LEAST_THINKING_BUDGET: u32 = 1024;

#[derive(Serialize)]
struct Prompt<'a> {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Cacheable<Tool<'a>>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    system: Vec<Cacheable<Block<'a>>>,
    messages: Vec<Turn<'a>>,
}

#[derive(Serialize)]
struct Cacheable<T> {
    #[serde(flatten)]
    item: T,
    #[serde(skip_serializing_if = "Option::is_none")]
    cache_control: Option<Breakpoint>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "ephemeral")]
struct Breakpoint {}

#[derive(Serialize)]
struct Tool<'a> {
    name: &'a str,
    description: &'a str,
    input_schema: &'a RawValue,
}

#[derive(Serialize)]
struct Turn<'a> {
    role: &'static str,
    content: Vec<Cacheable<Block<'a>>>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(crate) enum Block<'a> {
    Text {
        #[serde(with = "long_text")]
        text: &'a str,
    },
    Image {
        source: Source<'a>,
    },
    Document {
        source: Source<'a>,
        #[serde(skip_serializing_if = "str::is_empty")]
        title: &'a str,
    },
    ToolUse {
        id: Cow<'a, str>,
        name: Cow<'a, str>,
        input: Box<RawValue>,
    },
    ToolResult {
        tool_use_id: Cow<'a, str>,
        content: Content<'a>,
        is_error: bool,
    },
    #[serde(untagged)]
    Verbatim(alc_ir::Value),
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "base64")]
pub(crate) struct Source<'a> {
    media_type: &'a str,
    data: &'a str,
}

#[derive(Serialize)]
#[serde(untagged)]
pub(crate) enum Content<'a> {
    Text(#[serde(with = "long_text")] &'a str),
    Blocks(Vec<Block<'a>>),
}

#[derive(Serialize)]
struct OutputConfig<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    effort: Option<Effort>,
    #[serde(skip_serializing_if = "Option::is_none")]
    format: Option<Format<'a>>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "json_schema")]
struct Format<'a> {
    schema: &'a RawValue,
}

pub(crate) fn body(wire: &Wire<'_>) -> serde_json::Result<Vec<u8>> {
    let mut settings = Settings::capped(wire, "max_tokens")?;
    let is_adaptive = wire.listing.is_none() || wire.has(Trait::Adaptive);
    let thinking = wire.effort.and_then(|effort| match effort {
        Effort::None => Some(json!({"type": "disabled"})),
        _ if is_adaptive => Some(json!({"type": "adaptive"})),
        // The budget is part of the output cap, and must leave room for the reply.
        _ => Some((512 << effort as u32).min(wire.request.output_cap / 4 * 3))
            .filter(|budget| *budget >= LEAST_THINKING_BUDGET)
            .map(|budget| json!({"type": "enabled", "budget_tokens": budget})),
    });
    settings.set("thinking", thinking)?;
    let effort = wire.effort.filter(|effort| is_adaptive && *effort != Effort::None);
    let config = OutputConfig {
        effort: effort.map(|effort| effort.max(Effort::Low)),
        format: wire.answer_schema.as_ref().map(|schema| Format { schema: &schema.json }),
    };
    if config.effort.is_some() || config.format.is_some() {
        settings.set("output_config", config)?;
    }
    settings.write(wire, prompt(wire)?)
}

fn prompt<'a>(wire: &'a Wire<'a>) -> serde_json::Result<Prompt<'a>> {
    let request = wire.request;
    let mut tools = unmarked(wire.offer.tools.iter().map(|tool| Tool {
        name: &tool.name,
        description: &tool.description,
        input_schema: &tool.schema.json,
    }));
    let mut system = unmarked(text_block(request.system));
    // The API joins neighbours of one role itself. Joining them here would rewrite the history.
    let mut messages = Vec::new();
    for said in transcript::all(request) {
        messages.push(match said {
            Said::User(text, attachments) => {
                turn("user", attachments.iter().map(attachment_block).chain(text_block(text)))
            }
            Said::Status(text) => turn("user", text_block(text)),
            Said::Assistant(reply) => turn("assistant", assistant(reply, wire)?),
            Said::Results(results) => {
                // An error may hold only text, and the results must come first.
                let errors = results.iter().filter(|result| result.is_error);
                let after = errors.flat_map(|result| &result.attachments).map(attachment_block);
                turn("user", results.iter().map(result_block).chain(after))
            }
        });
    }

    let (examples, rest) = messages.split_at_mut(request.examples.len());
    let (earlier, history) = rest.split_at_mut(request.earlier.len());
    match examples.last_mut() {
        Some(example) => mark_end(&mut example.content),
        None if system.is_empty() => mark_end(&mut tools),
        None => mark_end(&mut system),
    }
    if let Some(last) = earlier.last_mut() {
        mark_end(&mut last.content);
    }
    mark_history(history);
    Ok(Prompt { tools, system, messages })
}

fn mark_history(history: &mut [Turn<'_>]) {
    // After a turn of many calls, the end of the last request is too far back to be found.
    if let Some(reply) = history.iter().rposition(|turn| turn.role == "assistant")
        && history[reply..].iter().map(|turn| turn.content.len()).sum::<usize>() >= CACHE_LOOKBACK
        && let Some(last_request) = history[..reply].last_mut()
    {
        mark_end(&mut last_request.content);
    }
    if let Some(last) = history.last_mut() {
        mark_end(&mut last.content);
    }
}

fn mark_end<T>(items: &mut [Cacheable<T>]) {
    if let Some(last) = items.last_mut() {
        last.cache_control = Some(Breakpoint {});
    }
}

fn unmarked<T>(items: impl IntoIterator<Item = T>) -> Vec<Cacheable<T>> {
    items.into_iter().map(|item| Cacheable { item, cache_control: None }).collect()
}

/// The API refuses blank text, and a message with no blocks.
const EMPTY: &str = "(empty)";

fn text_block(text: &str) -> Option<Block<'_>> {
    (!text.trim().is_empty()).then_some(Block::Text { text })
}

pub(crate) fn attachment_block(attachment: &Attachment) -> Block<'_> {
    let source = Source { media_type: &attachment.media_type, data: &attachment.base64 };
    if is_image(attachment) {
        Block::Image { source }
    } else {
        Block::Document { source, title: &attachment.name }
    }
}

fn result_block(result: &ToolResult) -> Block<'_> {
    let content = if result.attachments.is_empty() || result.is_error {
        Content::Text(if result.text.trim().is_empty() { EMPTY } else { &result.text })
    } else {
        let attached = result.attachments.iter().map(attachment_block);
        Content::Blocks(text_block(&result.text).into_iter().chain(attached).collect())
    };
    let tool_use_id = fit(&result.call_id, LONGEST_CALL_ID);
    Block::ToolResult { tool_use_id, content, is_error: result.is_error }
}

fn turn<'a>(role: &'static str, blocks: impl IntoIterator<Item = Block<'a>>) -> Turn<'a> {
    let content = unmarked(blocks);
    Turn { role, content: if content.is_empty() { unmarked(text_block(EMPTY)) } else { content } }
}

fn assistant<'a>(reply: &'a Reply, wire: &'a Wire<'a>) -> serde_json::Result<Vec<Block<'a>>> {
    let slots = if wire.dialect.no_thinking { Vec::new() } else { kept_for(reply, wire.origin) };
    let blocks = slots::pieces(reply, slots).into_iter().map(|piece| {
        Ok(match piece {
            Piece::Text(text, _) => Block::Text { text },
            Piece::Verbatim(block) => Block::Verbatim(block),
            Piece::Call(call) => {
                let (name, arguments) = wire.offer.on_wire(call);
                let input = RawValue::from_string(arguments.into_owned())?;
                Block::ToolUse { id: fit(&call.id, LONGEST_CALL_ID), name, input }
            }
        })
    });
    blocks.collect()
}
