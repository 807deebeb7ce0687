//! A reply, from the events of a Messages stream.

use std::collections::BTreeMap;

use alc_ir::Tokens;
use alc_ports::{Finish, Reply, ToolCall};
use serde_json::{Map, Value};

use crate::OnText;
use crate::calls::argument_text;
use crate::http::Assemble;
use crate::slots::{self, Slot};

/// The fields of a delta that add to the field of the same name in its block.
const GROWING: [&str; 4] = ["text", "thinking", "signature", "partial_json"];

#[derive(Default)]
pub(crate) struct Draft {
    origin: String,
    id: Option<String>,
    blocks: BTreeMap<u64, Map<String, Value>>,
    counts: BTreeMap<String, u64>,
    stop_reason: Option<String>,
}

impl Draft {
    pub(crate) fn new(origin: &str) -> Draft {
        Draft { origin: origin.to_owned(), ..Draft::default() }
    }

    fn start(&mut self, message: &Value) {
        self.id = message["id"].as_str().map(str::to_owned);
        self.count(&message["usage"]);
    }

    /// The counts are totals, so a later one stands for an earlier one, unless a gateway zeroed it.
    fn count(&mut self, usage: &Value) {
        for (name, count) in usage.as_object().into_iter().flatten() {
            if let Some(count) = count.as_u64() {
                let known = self.counts.entry(name.clone()).or_default();
                *known = if count == 0 { *known } else { count };
            }
        }
    }

    fn open(&mut self, index: u64, block: &Value, on_text: OnText<'_>) {
        block["text"].as_str().filter(|text| !text.is_empty()).into_iter().for_each(on_text);
        self.blocks.insert(index, block.as_object().cloned().unwrap_or_default());
    }

    fn grow(&mut self, index: u64, delta: &Value, on_text: OnText<'_>) {
        delta["text"].as_str().into_iter().for_each(on_text);
        let block = self.blocks.entry(index).or_default();
        for field in GROWING {
            match (delta[field].as_str(), block.get_mut(field)) {
                (Some(piece), Some(Value::String(so_far))) => so_far.push_str(piece),
                (Some(piece), _) => drop(block.insert(field.to_owned(), piece.into())),
                (None, _) => {}
            }
        }
    }

    fn tokens(&self) -> Option<Tokens> {
        let count = |name: &str| self.counts.get(name).copied();
        let cache_read = count("cache_read_input_tokens").unwrap_or(0);
        let cache_write = count("cache_creation_input_tokens").unwrap_or(0);
        let input = count("input_tokens")?.saturating_add(cache_read).saturating_add(cache_write);
        let output = count("output_tokens")?;
        (input > 0).then_some(Tokens { input, cache_read, cache_write, output })
    }
}

impl Assemble for Draft {
    fn event(&mut self, event: &Value, on_text: OnText<'_>) {
        let index = event["index"].as_u64().unwrap_or(0);
        match event["type"].as_str().unwrap_or_default() {
            "message_start" => {
                self.start(&event["message"]);
                // So far it counts only the first token.
                self.counts.remove("output_tokens");
            }
            "content_block_start" => self.open(index, &event["content_block"], on_text),
            "content_block_delta" => self.grow(index, &event["delta"], on_text),
            "message_delta" => {
                self.count(&event["usage"]);
                if let Some(reason) = event["delta"]["stop_reason"].as_str() {
                    self.stop_reason = Some(reason.to_owned());
                }
            }
            _ => {}
        }
    }

    fn whole(&mut self, message: &Value, on_text: OnText<'_>) {
        if let Some(blocks) = message["content"].as_array() {
            self.start(message);
            (0..).zip(blocks).for_each(|(index, block)| self.open(index, block, on_text));
            self.stop_reason = Some(message["stop_reason"].as_str().unwrap_or("end_turn").into());
        }
    }

    fn stop_reason(&self) -> Option<&str> {
        self.stop_reason.as_deref()
    }

    fn has_reasoned(&self) -> bool {
        self.blocks.values().any(|block| block.contains_key("thinking"))
    }

    fn into_reply(self, finish: Finish) -> Reply {
        let mut reply = Reply { tokens: self.tokens(), id: self.id, finish, ..Reply::default() };
        let mut slots = Vec::new();
        for mut block in self.blocks.into_values() {
            let streamed = block.remove("partial_json").filter(|input| input != "");
            let mut block = Value::Object(block);
            let text = |field: &str| block[field].as_str().unwrap_or_default().to_owned();
            match block["type"].as_str().unwrap_or("text") {
                "text" => {
                    let text = text("text");
                    slots.push(Slot::Text(text.len()));
                    reply.text += &text;
                }
                "tool_use" => {
                    let arguments = argument_text(streamed.as_ref().unwrap_or(&block["input"]));
                    reply.calls.push(ToolCall { id: text("id"), name: text("name"), arguments });
                    slots.push(Slot::Call);
                }
                // Thinking that was cut off has no signature, and the API would refuse it.
                "thinking" if finish != Finish::Complete && text("signature").is_empty() => {}
                _ => {
                    let input = streamed.and_then(|json| serde_json::from_str(json.as_str()?).ok());
                    if let Some(input) = input {
                        block["input"] = input;
                    }
                    slots.extend(serde_json::from_value(block).map(Slot::Verbatim));
                }
            }
        }
        Reply { opaque: slots::keep(&slots, self.origin), ..reply }
    }
}
