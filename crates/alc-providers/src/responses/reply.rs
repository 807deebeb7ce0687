//! A reply, from the events of a Responses stream.

use alc_ir::Tokens;
use alc_ports::{Finish, Reply, ToolCall};
use serde_json::Value;

use crate::OnText;
use crate::calls::argument_text;
use crate::http::Assemble;
use crate::json::{items, text};
use crate::slots::{self, Slot};

#[derive(Default)]
pub(crate) struct Draft {
    origin: String,
    id: Option<String>,
    /// The items that are whole. The pieces before them serve only to show progress.
    output: Vec<Value>,
    tokens: Option<Tokens>,
    stop_reason: Option<String>,
}

impl Draft {
    pub(crate) fn new(origin: &str) -> Draft {
        Draft { origin: origin.to_owned(), ..Draft::default() }
    }

    fn end(&mut self, response: &Value) {
        if !items(&response["output"]).is_empty() {
            self.output = items(&response["output"]).to_vec();
        }
        self.id = text(&response["id"]).map(str::to_owned);
        self.tokens = tokens(&response["usage"]);
        let reason = match response["status"].as_str() {
            Some("incomplete") => {
                text(&response["incomplete_details"]["reason"]).unwrap_or("length")
            }
            Some("failed" | "cancelled") => "error",
            _ => "stop",
        };
        self.stop_reason = Some(reason.to_owned());
    }
}

impl Assemble for Draft {
    fn event(&mut self, event: &Value, on_text: OnText<'_>) {
        match event["type"].as_str().unwrap_or_default() {
            "response.output_text.delta" | "response.refusal.delta" => {
                text(&event["delta"]).into_iter().for_each(on_text);
            }
            "response.output_item.done" => self.output.push(event["item"].clone()),
            "response.completed" | "response.incomplete" | "response.failed" => {
                self.end(&event["response"]);
            }
            _ => {}
        }
    }

    fn whole(&mut self, response: &Value, on_text: OnText<'_>) {
        if response["output"].is_array() {
            self.end(response);
            let messages = self.output.iter().filter(|item| item["type"] == "message");
            messages.flat_map(texts).for_each(on_text);
        }
    }

    fn stop_reason(&self) -> Option<&str> {
        self.stop_reason.as_deref()
    }

    fn has_reasoned(&self) -> bool {
        self.output.iter().any(|item| item["type"] == "reasoning")
    }

    fn into_reply(mut self, finish: Finish) -> Reply {
        // What the model said on its way is no part of its answer.
        let has = |key, value| self.output.iter().any(|item| item[key] == value);
        if has("phase", "final_answer") && !has("type", "function_call") {
            self.output.retain(|item| item["phase"] != "commentary");
        }
        let mut reply = Reply { id: self.id, tokens: self.tokens, finish, ..Reply::default() };
        let mut slots = Vec::new();
        for item in self.output {
            let field = |name: &str| text(&item[name]).unwrap_or_default().to_owned();
            match item["type"].as_str().unwrap_or_default() {
                "message" => {
                    let said: String = texts(&item).collect();
                    slots.extend(text(&item["phase"]).map(|phase| Slot::Phase(phase.to_owned())));
                    slots.push(Slot::Text(said.len()));
                    reply.text += &said;
                    if items(&item["content"]).iter().any(|part| part["type"] == "refusal") {
                        reply.finish = Finish::Declined;
                    }
                }
                "function_call" => {
                    let arguments = argument_text(&item["arguments"]);
                    reply.calls.push(ToolCall {
                        id: field("call_id"),
                        name: field("name"),
                        arguments,
                    });
                    slots.push(Slot::Call);
                }
                // With neither, it only names something that the server has not kept.
                "reasoning"
                    if text(&item["encrypted_content"]).is_some()
                        || !items(&item["content"]).is_empty() =>
                {
                    slots.extend(serde_json::from_value(item).map(Slot::Verbatim));
                }
                _ => {}
            }
        }
        Reply { opaque: slots::keep(&slots, self.origin), ..reply }
    }
}

fn texts(message: &Value) -> impl Iterator<Item = &str> {
    items(&message["content"])
        .iter()
        .filter_map(|part| text(&part["text"]).or(text(&part["refusal"])))
}

fn tokens(usage: &Value) -> Option<Tokens> {
    let input = usage["input_tokens"].as_u64().filter(|count| *count > 0)?;
    let detail = |name: &str| usage["input_tokens_details"][name].as_u64().unwrap_or(0);
    let cache_read = detail("cached_tokens").min(input);
    let cache_write = detail("cache_write_tokens").min(input - cache_read);
    Some(Tokens { input, cache_read, cache_write, output: usage["output_tokens"].as_u64()? })
}
