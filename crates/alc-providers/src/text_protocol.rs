//! Tool calls for a model that has none of its own: the prompt lists the tools, and a reply calls
//! one by holding `{"action": …, "input": …}`.

use alc_ports::{Finish, Message, ModelRequest, Reply, ToolResult};
use serde_json::Value;

use crate::calls::sendable_arguments;
use crate::{constraint, transcript, written};

const TO_CALL: &str = "To use a tool, end your reply with one JSON object:\n\
    {\"action\": \"TOOL NAME\", \"input\": {ARGUMENTS}}\n\
    Use one tool in a reply, then stop: its result comes in the next message. \
    To give your final answer, reply with ";
const PLAIN_ANSWER: &str = "no such object.";
const WRAPPED_ANSWER: &str = "{\"answer\": \"TEXT\"}.";
const TOOLS: &str = "\n\nThe tools, each with the JSON Schema of its input object:";

/// Leaving it out pays for the punctuation around a tool, so the list is no longer than its specs.
const OBJECT_SCHEMA: &str = r#"{"type":"object""#;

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
    pub(crate) fn read(&self, reply: Reply, request: &ModelRequest<'_>) -> Reply {
        let is_whole = reply.finish == Finish::Complete && reply.calls.is_empty();
        match constraint::unwrap(&reply.text).filter(|_| self.wraps_answer && is_whole) {
            Some(text) => Reply { text, ..reply },
            None => written::settle(reply, request, true),
        }
    }
}

fn as_text(message: &Message, request: &ModelRequest<'_>, wraps_answer: bool) -> Message {
    match message {
        Message::User(_) | Message::Status(_) => message.clone(),
        Message::Assistant(reply) => {
            let mut reply = reply.clone();
            let calls = std::mem::take(&mut reply.calls);
            if wraps_answer && calls.is_empty() && reply.finish == Finish::Complete {
                reply.text = constraint::wrap(&reply.text);
            }
            // Calls that a script or a native model made are not in the text yet.
            if !calls.is_empty() && written::action(&reply.text, request).is_none() {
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
