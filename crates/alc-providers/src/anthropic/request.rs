//! The body of a Messages request, with its cache breakpoints.

use std::borrow::Cow;

use alc_runtime::Failure;
use alc_runtime::ports::{Message, ModelRequest, Reply, ToolCall};
use serde::Serialize;
use serde_json::value::RawValue;

use super::Slot;
use crate::body::{Settings, kept_for, unwritable};
use crate::calls::{sendable_arguments, verbatim};
use crate::dialect::Dialect;
use crate::names::{ToolNames, fit};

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
enum Block<'a> {
    Text {
        text: &'a str,
    },
    ToolUse {
        id: Cow<'a, str>,
        name: Cow<'a, str>,
        input: &'a RawValue,
    },
    ToolResult {
        tool_use_id: Cow<'a, str>,
        content: &'a str,
        is_error: bool,
    },
    #[serde(untagged)]
    Verbatim(alc_ir::Value),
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
    for message in request.examples.iter().chain(request.history) {
        messages.push(match message {
            Message::User(text) => turn("user", text_block(text)),
            Message::Assistant(reply) => {
                let slots = if dialect.no_thinking { Vec::new() } else { kept_for(reply, origin) };
                turn("assistant", assistant(reply, slots, names)?)
            }
            Message::Results(results) => turn(
                "user",
                results.iter().map(|result| Block::ToolResult {
                    tool_use_id: fit(&result.call_id, LONGEST_CALL_ID),
                    content: if result.text.trim().is_empty() { EMPTY } else { &result.text },
                    is_error: result.is_error,
                }),
            ),
        });
    }

    let (examples, history) = messages.split_at_mut(request.examples.len());
    match examples.last_mut() {
        Some(example) => mark_end(&mut example.content),
        None if system.is_empty() => mark_end(&mut tools),
        None => mark_end(&mut system),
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
