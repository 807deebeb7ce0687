//! The body of a Messages request, with its cache breakpoints.

use std::borrow::Cow;

use alc_runtime::Failure;
use alc_runtime::ports::{Attachment, ModelRequest, Reply, ToolCall, ToolResult};
use serde::Serialize;
use serde_json::value::RawValue;

use super::Slot;
use crate::body::{Settings, kept_for, unwritable};
use crate::calls::{sendable_arguments, verbatim};
use crate::dialect::Dialect;
use crate::names::{ToolNames, fit};
use crate::transcript::{self, Said, is_image};

const LONGEST_CALL_ID: usize = 64;
/// How many blocks before a breakpoint the API searches for a cached prefix.
const CACHE_LOOKBACK: usize = 20;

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
    name: Cow<'a, str>,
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
        input: &'a RawValue,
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
    Text(&'a str),
    Blocks(Vec<Block<'a>>),
}

pub(crate) fn body(
    request: &ModelRequest<'_>,
    names: &ToolNames<'_>,
    origin: &str,
    dialect: Dialect,
) -> Result<String, Failure> {
    prompt(request, names, origin, dialect)
        .and_then(|prompt| Settings::new(request, "max_tokens")?.write(request, prompt))
        .map_err(unwritable)
}

fn prompt<'a>(
    request: &ModelRequest<'a>,
    names: &'a ToolNames<'_>,
    origin: &str,
    dialect: Dialect,
) -> serde_json::Result<Prompt<'a>> {
    let tools = request.tools.iter().map(|tool| {
        let (name, input_schema) = (names.on_wire(&tool.name), verbatim(&tool.schema)?);
        Ok(Tool { name, description: &tool.description, input_schema })
    });
    let mut tools = unmarked(tools.collect::<serde_json::Result<Vec<_>>>()?);
    let mut system = unmarked(text_block(request.system));
    // The API joins neighbours of one role itself. Joining them here would rewrite the history.
    let mut messages = Vec::new();
    for said in transcript::all(request) {
        messages.push(match said {
            Said::User(text, attachments) => {
                turn("user", attachments.iter().map(attachment_block).chain(text_block(text)))
            }
            Said::Assistant(reply) => {
                let slots = if dialect.no_thinking { Vec::new() } else { kept_for(reply, origin) };
                turn("assistant", assistant(reply, slots, names)?)
            }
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
    messages.extend(request.status.and_then(text_block).map(|status| turn("user", [status])));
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

fn assistant<'a>(
    reply: &'a Reply,
    slots: Vec<Slot>,
    names: &'a ToolNames<'_>,
) -> serde_json::Result<Vec<Block<'a>>> {
    let tool_use = |call: &'a ToolCall| {
        verbatim(sendable_arguments(call)).map(|input| Block::ToolUse {
            id: fit(&call.id, LONGEST_CALL_ID),
            name: names.on_wire(&call.name),
            input,
        })
    };
    let (mut text, mut calls) = (reply.text.as_str(), reply.calls.iter().map(tool_use));
    let mut texts_left = slots.iter().filter(|slot| matches!(slot, Slot::Text(_))).count();
    let mut blocks = Vec::new();
    for slot in slots {
        blocks.extend(match slot {
            Slot::Verbatim(block) => Some(Block::Verbatim(block)),
            Slot::Call => calls.next().transpose()?,
            Slot::Text(bytes) => {
                // Redaction may have changed the text's length, so the last slot takes the rest.
                texts_left -= 1;
                let end =
                    if texts_left == 0 { text.len() } else { text.floor_char_boundary(bytes) };
                let piece;
                (piece, text) = text.split_at(end);
                text_block(piece)
            }
        });
    }
    blocks.extend(text_block(text));
    for call in calls {
        blocks.push(call?);
    }
    Ok(blocks)
}
