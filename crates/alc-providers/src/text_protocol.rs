//! Tool calls for a model that has none of its own: the prompt lists the tools, and a reply calls
//! one by holding `{"action": …, "input": …}`.

use std::collections::HashMap;

use alc_runtime::ports::{Finish, Message, ModelRequest, Reply, ToolCall, ToolResult};
use serde_json::value::RawValue;
use serde_json::{Deserializer, Value};

use crate::calls::{make_ready, sendable_arguments};
use crate::{constraint, transcript};

const TO_CALL: &str = "To use a tool, end your reply with one JSON object:\n\
    {\"action\": \"TOOL NAME\", \"input\": {ARGUMENTS}}\n\
    Use one tool in a reply, then stop: its result comes in the next message. \
    To give your final answer, reply with ";
const PLAIN_ANSWER: &str = "no such object.";
const WRAPPED_ANSWER: &str = "{\"answer\": \"TEXT\"}.";
const TOOLS: &str = "\n\nThe tools, each with the JSON Schema of its input object:";

/// Leaving it out pays for the punctuation around a tool, so the list is no longer than its specs.
const OBJECT_SCHEMA: &str = r#"{"type":"object""#;

/// Each false start can cost a pass over the rest of the reply.
const MOST_FALSE_STARTS: usize = 64;

/// A request's prompt, with no tools, calls or results but in its text.
pub(crate) struct Prompt {
    system: String,
    /// The examples, what came earlier, and the history.
    messages: [Vec<Message>; 3],
    /// Allows a call or the answer.
    constraint: Option<String>,
    wraps_answer: bool,
}

impl Prompt {
    /// If `constrained`, the server may hold the whole reply to a schema.
    pub(crate) fn new(request: &ModelRequest<'_>, constrained: bool) -> Prompt {
        let has_tools = !request.tools.is_empty();
        let constraint = (constrained && has_tools).then(|| constraint::call_or_answer(request));
        let wraps_answer = constraint.is_some() && request.output_schema.is_none();
        let mut system = request.system.to_owned();
        if has_tools {
            let gap = if system.is_empty() { "" } else { "\n\n" };
            let answer = if wraps_answer { WRAPPED_ANSWER } else { PLAIN_ANSWER };
            system.extend([gap, TO_CALL, answer, TOOLS]);
        }
        for tool in request.tools {
            let rest = tool.schema.strip_prefix(OBJECT_SCHEMA);
            let schema =
                rest.map_or(["", &tool.schema], |rest| ["{", rest.trim_start_matches(',')]);
            system
                .extend(["\n", &tool.name, ": ", &tool.description, " "].into_iter().chain(schema));
        }
        let messages = [request.examples, request.earlier, request.history]
            .map(|part| part.iter().map(|it| as_text(it, request, wraps_answer)).collect());
        Prompt { system, messages, constraint, wraps_answer }
    }

    pub(crate) fn wraps_answer(&self) -> bool {
        self.wraps_answer
    }

    pub(crate) fn in_place_of<'a>(&'a self, request: &ModelRequest<'a>) -> ModelRequest<'a> {
        let [examples, earlier, history] = &self.messages;
        ModelRequest {
            tools: &[],
            system: &self.system,
            // A reply held to the answer's schema could not call a tool.
            output_schema: match request.tools {
                [] => request.output_schema,
                _ => self.constraint.as_deref(),
            },
            examples,
            earlier,
            history,
            ..*request
        }
    }

    /// Adds the call that the text holds, and leaves that text whole, to go back as it came.
    pub(crate) fn read(&self, mut reply: Reply, request: &ModelRequest<'_>) -> Reply {
        if reply.finish == Finish::Complete && reply.calls.is_empty() && !request.tools.is_empty() {
            match constraint::unwrap(&reply.text).filter(|_| self.wraps_answer) {
                Some(answer) => reply.text = answer,
                None => reply.calls.extend(find_call(&reply.text, request)),
            }
        }
        make_ready(&mut reply.calls, request);
        reply
    }
}

/// For a model that was offered native calls, and may have written one out instead.
pub(crate) fn with_written_call(mut reply: Reply, request: &ModelRequest<'_>) -> Reply {
    if reply.finish == Finish::Complete && reply.calls.is_empty() && !request.tools.is_empty() {
        reply.calls.extend(find_call(&reply.text, request));
        make_ready(&mut reply.calls, request);
    }
    reply
}

fn as_text(message: &Message, request: &ModelRequest<'_>, wraps_answer: bool) -> Message {
    match message {
        Message::User(_) => message.clone(),
        Message::Assistant(reply) => {
            let mut reply = reply.clone();
            let calls = std::mem::take(&mut reply.calls);
            if wraps_answer && calls.is_empty() && reply.finish == Finish::Complete {
                reply.text = constraint::wrap(&reply.text);
            }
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
            let text = results.iter().map(shown).collect::<Vec<_>>().join("\n\n");
            let attachments = results.iter().flat_map(|result| result.attachments.clone());
            transcript::user_message(text, attachments.collect())
        }
    }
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
