//! Ollama's own API, the only one of its APIs in which a request can set the context's size.

use std::borrow::Cow;

use alc_ir::{Effort, Tokens, Value as Field};
use alc_ports::{Attachment, Finish, Opaque, Reply, ToolCall};
use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::body::{Settings, kept_for};
use crate::calls::argument_text;
use crate::http::Assemble;
use crate::json::{items, text};
use crate::transcript::{self, Said};
use crate::wire::Wire;
use crate::{OnText, chat, long_text};

/// Any other field of `:extra-body`, such as `seed`, is one of the `options`.
const FIELDS: [&str; 7] =
    ["format", "keep_alive", "logprobs", "shift", "think", "top_logprobs", "truncate"];

#[derive(Serialize)]
struct Prompt<'a> {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<chat::Tool<'a>>,
    messages: Vec<Turn<'a>>,
}

#[derive(Default, Serialize)]
struct Turn<'a> {
    role: &'static str,
    #[serde(with = "long_text")]
    content: Cow<'a, str>,
    #[serde(skip_serializing_if = "String::is_empty")]
    thinking: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    images: Vec<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tool_calls: Vec<Call<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_name: Option<Cow<'a, str>>,
}

#[derive(Serialize)]
struct Call<'a> {
    function: Invocation<'a>,
}

#[derive(Serialize)]
struct Invocation<'a> {
    name: Cow<'a, str>,
    arguments: Box<RawValue>,
}

pub(crate) fn body(wire: &Wire<'_>) -> serde_json::Result<Vec<u8>> {
    let (request, endpoint) = (wire.request, wire.request.endpoint);
    let mut settings = Settings::new(wire)?;
    // Left to itself, it drops the oldest messages that do not fit, and says nothing.
    settings.set("truncate", false)?;
    settings.set("shift", false)?;
    settings.set("format", wire.answer_schema.as_ref().map(|schema| &schema.json))?;
    let think = wire.effort.map(|effort| match effort {
        Effort::None => json!(false),
        _ if endpoint.name.contains("gpt-oss") => json!(effort.clamp(Effort::Low, Effort::High)),
        _ => json!(true),
    });
    settings.set("think", think)?;

    let needed = request.tuning.request_cap(endpoint).saturating_add(request.output_cap);
    let [temperature, top_p] = wire.sampling().map(|it| it.map(Field::Number));
    let window = i64::from(endpoint.context_window.unwrap_or(needed));
    let mut options =
        vec![("num_ctx", Some(window.into())), ("temperature", temperature), ("top_p", top_p)];
    for (name, value) in endpoint.extra_body.fields() {
        match (name, value.as_record()) {
            ("options", Some(given)) => {
                options.extend(given.iter().map(|(name, value)| (name, Some(value.clone()))));
            }
            (name, _) if FIELDS.contains(&name) => settings.set(name, value)?,
            (name, _) => options.push((name, Some(value.clone()))),
        }
    }
    options.push(("num_predict", Some(i64::from(request.output_cap).into())));
    let options = options.into_iter().filter_map(|(name, value)| Some((name, value?)));
    settings.set("options", Field::record(options))?;
    settings.before(wire, Prompt { tools: chat::tools(wire), messages: messages(wire)? })
}

fn messages<'a>(wire: &'a Wire<'a>) -> serde_json::Result<Vec<Turn<'a>>> {
    let turn = |role, content: &'a str, attachments: &'a [Attachment]| Turn {
        role,
        content: content.into(),
        images: attachments.iter().map(|attachment| &*attachment.base64).collect(),
        ..Turn::default()
    };
    let system = Some(wire.request.system).filter(|text| !text.is_empty());
    let mut turns = Vec::from_iter(system.map(|text| turn("system", text, &[])));
    let mut called: &[ToolCall] = &[];
    for said in transcript::all(wire.request) {
        match said {
            Said::User(text, attachments) => turns.push(turn("user", text, attachments)),
            Said::Status(text) => turns.push(turn("user", text, &[])),
            Said::Assistant(reply) => {
                called = &reply.calls;
                let calls = called.iter().map(|call| {
                    let (name, arguments) = wire.offer.on_wire(call);
                    let arguments = RawValue::from_string(arguments.into_owned())?;
                    Ok(Call { function: Invocation { name, arguments } })
                });
                turns.push(Turn {
                    content: transcript::as_written(reply),
                    thinking: kept_for(reply, wire.origin),
                    tool_calls: calls.collect::<serde_json::Result<_>>()?,
                    ..turn("assistant", "", &[])
                });
            }
            Said::Results(results) => {
                turns.extend(results.iter().zip(called).map(|(result, call)| {
                    let tool_name = Some(wire.offer.on_wire(call).0);
                    Turn { tool_name, ..turn("tool", &result.text, &result.attachments) }
                }))
            }
        }
    }
    Ok(turns)
}

#[derive(Default)]
pub(crate) struct Draft {
    origin: String,
    reply: Reply,
    thinking: String,
    stop_reason: Option<String>,
}

impl Draft {
    pub(crate) fn new(origin: &str) -> Draft {
        Draft { origin: origin.to_owned(), ..Draft::default() }
    }
}

impl Assemble for Draft {
    const COMES_IN_LINES: bool = true;

    fn event(&mut self, line: &Value, on_text: OnText<'_>) {
        let message = &line["message"];
        if let Some(piece) = text(&message["content"]) {
            on_text(piece);
            self.reply.text += piece;
        }
        self.thinking.extend(text(&message["thinking"]));
        self.reply.calls.extend(items(&message["tool_calls"]).iter().map(|call| ToolCall {
            id: text(&call["id"]).unwrap_or_default().to_owned(),
            name: text(&call["function"]["name"]).unwrap_or_default().to_owned(),
            arguments: argument_text(&call["function"]["arguments"]),
        }));
        if line["done"] == true {
            self.stop_reason = Some(text(&line["done_reason"]).unwrap_or("stop").to_owned());
            let counts = line["prompt_eval_count"].as_u64().zip(line["eval_count"].as_u64());
            self.reply.tokens =
                counts.map(|(input, output)| Tokens { input, output, ..Tokens::default() });
        }
    }

    fn whole(&mut self, reply: &Value, on_text: OnText<'_>) {
        self.event(reply, on_text);
    }

    fn stop_reason(&self) -> Option<&str> {
        self.stop_reason.as_deref()
    }

    fn has_reasoned(&self) -> bool {
        !self.thinking.is_empty()
    }

    fn into_reply(self, finish: Finish) -> Reply {
        let data = self.has_reasoned().then(|| json!(self.thinking).to_string());
        Reply {
            finish,
            opaque: data.map(|data| Opaque { origin: self.origin, data }),
            ..self.reply
        }
    }
}
