//! Tool calls for a model that has none of its own: the prompt lists the tools, and a reply calls
//! one by holding `{"action": …, "input": …}`.

use std::collections::HashMap;

use alc_runtime::ports::{Finish, Message, ModelRequest, Reply, ToolCall, ToolResult};
use serde_json::value::RawValue;
use serde_json::{Deserializer, Value};

use crate::calls::{make_ready, sendable_arguments};

const INSTRUCTIONS: &str = "\n\nTo use a tool, end your reply with one JSON object:\n\
    {\"action\": \"TOOL NAME\", \"input\": {ARGUMENTS}}\n\
    Use one tool in a reply, then stop: its result comes in the next message. \
    To give your final answer, reply with no such object.\n\n\
    The tools, each with the JSON Schema of its input object:";

/// Leaving it out pays for the punctuation around a tool, so the list is no longer than its specs.
const OBJECT_SCHEMA: &str = r#"{"type":"object""#;

/// Each false start can cost a pass over the rest of the reply.
const MOST_FALSE_STARTS: usize = 64;

/// A request's prompt, with no tools, calls or results but in its text.
pub(crate) struct Prompt {
    system: String,
    examples: Vec<Message>,
    history: Vec<Message>,
}

impl Prompt {
    pub(crate) fn new(request: &ModelRequest<'_>) -> Prompt {
        let mut system = request.system.to_owned();
        if !request.tools.is_empty() {
            system += if system.is_empty() { INSTRUCTIONS.trim_start() } else { INSTRUCTIONS };
        }
        for tool in request.tools {
            let rest = tool.schema.strip_prefix(OBJECT_SCHEMA);
            let schema =
                rest.map_or(["", &tool.schema], |rest| ["{", rest.trim_start_matches(',')]);
            system
                .extend(["\n", &tool.name, ": ", &tool.description, " "].into_iter().chain(schema));
        }
        let rewrite = |messages: &[Message]| messages.iter().map(|m| as_text(m, request)).collect();
        Prompt { system, examples: rewrite(request.examples), history: rewrite(request.history) }
    }

    pub(crate) fn in_place_of<'a>(&'a self, request: &ModelRequest<'a>) -> ModelRequest<'a> {
        ModelRequest {
            tools: &[],
            system: &self.system,
            // A reply held to the answer's schema could not call a tool.
            output_schema: request.output_schema.filter(|_| request.tools.is_empty()),
            examples: &self.examples,
            history: &self.history,
            ..*request
        }
    }
}

fn as_text(message: &Message, request: &ModelRequest<'_>) -> Message {
    match message {
        Message::User(_) => message.clone(),
        Message::Assistant(reply) => {
            let mut reply = reply.clone();
            let calls = std::mem::take(&mut reply.calls);
            // Calls that a script or a native model made are not in the text yet.
            if !calls.is_empty() && find_call(&reply.text, request).is_none() {
                for call in &calls {
                    let (name, input) = (Value::from(&*call.name), sendable_arguments(call));
                    let gap = if reply.text.is_empty() { "" } else { "\n" };
                    reply.text += &format!("{gap}{{\"action\":{name},\"input\":{input}}}");
                }
            }
            Message::Assistant(reply)
        }
        Message::Results(results) => {
            let shown = |result: &ToolResult| {
                format!(
                    "Tool {}:\n{}",
                    if result.is_error { "error" } else { "result" },
                    result.text
                )
            };
            Message::User(results.iter().map(shown).collect::<Vec<_>>().join("\n\n"))
        }
    }
}

/// Adds the call that the text holds. The text stays whole, to go back as it came.
pub(crate) fn read(mut reply: Reply, request: &ModelRequest<'_>) -> Reply {
    if reply.finish == Finish::Complete && reply.calls.is_empty() && !request.tools.is_empty() {
        reply.calls.extend(find_call(&reply.text, request));
    }
    make_ready(&mut reply.calls, request);
    reply
}

/// Only the first: whatever follows it rests on a result that the model imagined.
fn find_call(mut text: &str, request: &ModelRequest<'_>) -> Option<ToolCall> {
    let is_tool = |name: &str| request.tools.iter().any(|tool| tool.name == name);
    let call = |name, arguments: &str| {
        Some(ToolCall { id: String::new(), name, arguments: arguments.to_owned() })
    };
    let mut false_starts = 0;
    while false_starts < MOST_FALSE_STARTS {
        text = &text[text.find('{')?..];
        let inside = text[1..].trim_start();
        if !inside.starts_with('"') {
            text = inside;
            continue;
        }
        let mut objects = Deserializer::from_str(text).into_iter::<HashMap<String, &RawValue>>();
        if let Some(Ok(object)) = objects.next() {
            let input = object.get("input").map(|input| input.get());
            // A typed answer may have fields of these names. Otherwise it is a call of a tool that
            // does not exist, and the model should hear so.
            if let Some(name) = object.get("action").and_then(|name| leading_string(name.get()))
                && (is_tool(&name) || input.is_some() && request.output_schema.is_none())
            {
                let input = input.filter(|input| *input != "null").unwrap_or_default();
                return call(name, leading_string(input).as_deref().unwrap_or(input));
            }
            text = &text[objects.byte_offset()..];
        } else if let Some(name) = broken_action(inside).filter(|name| is_tool(name)) {
            return call(name, text);
        } else {
            false_starts += 1;
            text = inside;
        }
    }
    None
}

/// The action that an object starts with, though the rest is not JSON.
fn broken_action(inside: &str) -> Option<String> {
    leading_string(inside.strip_prefix("\"action\"")?.trim_start().strip_prefix(':')?)
}

fn leading_string(json: &str) -> Option<String> {
    Deserializer::from_str(json).into_iter().next()?.ok()
}
