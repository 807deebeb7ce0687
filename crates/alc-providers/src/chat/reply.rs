//! A reply, from the chunks of a Chat Completions stream.

use std::collections::HashMap;

use alc_ir::Tokens;
use alc_ports::{Finish, Opaque, Reply, ToolCall};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Kept, Reasoning};
use crate::OnText;
use crate::calls::argument_text;
use crate::http::Assemble;
use crate::json::{items, text};

#[derive(Default)]
pub(crate) struct Draft {
    origin: String,
    reply: Reply,
    kept: Kept,
    stop_reason: Option<String>,
    refused: bool,
    /// Places in `reply.calls`.
    by_id: HashMap<String, usize>,
    by_index: HashMap<u64, usize>,
}

impl Reasoning {
    fn absorb(&mut self, message: &Value) {
        let fields = [
            ("reasoning_content", &mut self.reasoning_content),
            ("reasoning", &mut self.reasoning),
        ];
        for (name, field) in fields {
            if let Some(piece) = message[name].as_str() {
                field.get_or_insert_default().push_str(piece);
            }
        }
        items(&message["reasoning_details"]).iter().for_each(|piece| self.add_detail(piece));
    }

    /// A block of text comes in pieces, which share its index. A sealed one comes whole.
    fn add_detail(&mut self, piece: &Value) {
        let is_same = |block: &&mut Value| {
            piece.get("data").is_none()
                && ["type", "index"].iter().all(|key| block[key] == piece[key])
        };
        let (Some(Value::Object(block)), Some(fields)) =
            (self.reasoning_details.last_mut().filter(is_same), piece.as_object())
        else {
            return self.reasoning_details.push(piece.clone());
        };
        for (key, value) in fields.iter().filter(|field| !field.1.is_null() && field.1 != "") {
            match (key.as_str(), block.get_mut(key), value.as_str()) {
                ("text" | "summary", Some(Value::String(so_far)), Some(more)) => *so_far += more,
                _ => drop(block.insert(key.clone(), value.clone())),
            }
        }
    }
}

impl Draft {
    pub(crate) fn new(origin: &str) -> Draft {
        Draft { origin: origin.to_owned(), ..Draft::default() }
    }

    /// All of a chunk but its tool calls.
    fn absorb(&mut self, chunk: &Value, message: &Value, on_text: OnText<'_>) {
        let choice = &chunk["choices"][0];
        let parts = items(&message["content"]).iter().map(|part| &part["text"]);
        for piece in parts.chain([&message["content"], &message["refusal"]]).filter_map(text) {
            on_text(piece);
            self.reply.text += piece;
        }
        self.refused |= text(&message["refusal"]).is_some();
        self.kept.reasoning.absorb(message);
        if let Some(id) = text(&chunk["id"]) {
            self.reply.id.get_or_insert_with(|| id.to_owned());
        }
        if let Some(reason) = text(&choice["finish_reason"]) {
            self.stop_reason = Some(reason.to_owned());
        }
        // Moonshot puts the usage inside the choice.
        self.reply.tokens =
            tokens(&chunk["usage"]).or(tokens(&choice["usage"])).or(self.reply.tokens);
    }

    /// The call that a streamed piece continues, if any.
    fn continued(&self, piece: &Value) -> Option<usize> {
        let named = text(&piece["function"]["name"]).is_some();
        let latest = self.reply.calls.len().checked_sub(1);
        let index = piece["index"].as_u64();
        let at_index = index.and_then(|index| self.by_index.get(&index).copied());
        // Some servers give every call the same id, and tell them apart by index alone.
        let opens_index = named && index.is_some() && at_index.is_none();
        match text(&piece["id"]) {
            _ if opens_index => None,
            Some(id) => {
                let same = |at: &usize| ["", id].contains(&self.reply.calls[*at].id.as_str());
                at_index.filter(same).or_else(|| self.by_id.get(id).copied())
            }
            // Whole calls with no ids: a name and more arguments cannot extend finished ones.
            None => at_index.or(latest).filter(|at| {
                let so_far = &self.reply.calls[*at].arguments;
                let fresh = named && !argument_text(&piece["function"]["arguments"]).is_empty();
                !(fresh && so_far.ends_with('}') && alc_ir::Value::from_json(so_far).is_ok())
            }),
        }
    }

    fn add(&mut self, piece: &Value, continued: Option<usize>) {
        let at = continued.unwrap_or_else(|| {
            let (id, name, arguments) = Default::default();
            self.reply.calls.push(ToolCall { id, name, arguments });
            self.kept.extra_content.push(None);
            self.reply.calls.len() - 1
        });
        let call = &mut self.reply.calls[at];
        if let Some(id) = text(&piece["id"]) {
            id.clone_into(&mut call.id);
            self.by_id.insert(id.to_owned(), at);
        }
        self.by_index.extend(piece["index"].as_u64().map(|index| (index, at)));
        // A name may come in pieces, or whole with every piece.
        if let Some(name) = text(&piece["function"]["name"]).filter(|name| *name != call.name) {
            call.name += name;
        }
        call.arguments += &argument_text(&piece["function"]["arguments"]);
        if let Ok(Some(extra)) = Option::deserialize(&piece["extra_content"]) {
            self.kept.extra_content[at] = Some(extra);
        }
    }
}

impl Assemble for Draft {
    fn event(&mut self, chunk: &Value, on_text: OnText<'_>) {
        let delta = &chunk["choices"][0]["delta"];
        self.absorb(chunk, delta, on_text);
        for piece in items(&delta["tool_calls"]) {
            self.add(piece, self.continued(piece));
        }
    }

    fn whole(&mut self, completion: &Value, on_text: OnText<'_>) {
        let message = &completion["choices"][0]["message"];
        if message.is_object() {
            self.stop_reason = Some("stop".to_owned());
            self.absorb(completion, message, on_text);
            items(&message["tool_calls"]).iter().for_each(|call| self.add(call, None));
        }
    }

    fn stop_reason(&self) -> Option<&str> {
        self.stop_reason.as_deref()
    }

    fn has_reasoned(&self) -> bool {
        self.kept.reasoning != Reasoning::default()
    }

    fn into_reply(mut self, finish: Finish) -> Reply {
        // Where there are blocks, `reasoning` repeats their text.
        let has_blocks = !self.kept.reasoning.reasoning_details.is_empty();
        self.kept.reasoning.reasoning.take_if(|_| has_blocks);
        let any = self.has_reasoned() || self.kept.extra_content.iter().any(Option::is_some);
        let kept = &self.kept;
        Reply {
            finish: if self.refused { Finish::Declined } else { finish },
            opaque: any.then(|| Opaque { origin: self.origin, data: json!(kept).to_string() }),
            ..self.reply
        }
    }
}

fn tokens(usage: &Value) -> Option<Tokens> {
    // No prompt is empty: a server that does not count sends zeros.
    let input = usage["prompt_tokens"].as_u64().filter(|count| *count > 0)?;
    let details = &usage["prompt_tokens_details"];
    let cached =
        [&details["cached_tokens"], &usage["prompt_cache_hit_tokens"], &usage["cached_tokens"]];
    let cache_read = cached.into_iter().filter_map(Value::as_u64).max().unwrap_or(0).min(input);
    let cache_write = details["cache_write_tokens"].as_u64().unwrap_or(0).min(input - cache_read);
    // Some servers count reasoning only in the total.
    let beyond_input = usage["total_tokens"].as_u64().unwrap_or(0).saturating_sub(input);
    let output = usage["completion_tokens"].as_u64()?.max(beyond_input);
    Some(Tokens { input, cache_read, cache_write, output })
}
