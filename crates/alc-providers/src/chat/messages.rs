//! The messages of a Chat Completions request.

use std::borrow::Cow;

use alc_ir::sha256_hex;
use alc_ports::{Attachment, Reply, ToolResult};

use serde::{Serialize, Serializer};

use super::{Kept, Reasoning};
use crate::body::{Marked, Parts, data_url, kept_for, marked};
use crate::long_text;
use crate::names::fit;
use crate::transcript::{self, Said, is_image};
use crate::wire::{Wire, is_openais};

const LONGEST_CALL_ID: usize = 40;
/// Mistral takes only ids of just so many letters and digits.
const MISTRAL_CALL_ID: usize = 9;
/// What Gemini's manual says to send for a call that Gemini did not sign.
const NO_SIGNATURE: &str = "skip_thought_signature_validator";
/// For a server that wants the model to speak between any two messages of others.
const FILLER: &str = "(no reply)";

#[derive(Serialize)]
#[serde(tag = "role", rename_all = "snake_case")]
pub(super) enum Turn<'a> {
    System {
        content: Content<'a>,
    },
    User {
        content: Content<'a>,
    },
    Assistant {
        content: Option<Cow<'a, str>>,
        #[serde(flatten)]
        reasoning: Reasoning,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        tool_calls: Vec<Call<'a>>,
    },
    Tool {
        tool_call_id: Cow<'a, str>,
        content: Content<'a>,
    },
}

pub(super) struct Content<'a>(Parts<Part<'a>>);

/// Plain text goes as a string, which every server takes.
impl Serialize for Content<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.0[..] {
            [Marked { part: Part::Text { text }, prompt_cache_breakpoint: None }] => {
                long_text::serialize(text, serializer)
            }
            parts => parts.serialize(serializer),
        }
    }
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Part<'a> {
    Text {
        #[serde(with = "long_text")]
        text: Cow<'a, str>,
    },
    ImageUrl {
        image_url: Image,
    },
    File {
        file: File<'a>,
    },
}

#[derive(Serialize)]
struct Image {
    #[serde(with = "long_text")]
    url: String,
}

#[derive(Serialize)]
struct File<'a> {
    filename: &'a str,
    #[serde(with = "long_text")]
    file_data: String,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
pub(super) struct Call<'a> {
    id: Cow<'a, str>,
    function: Invocation<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    extra_content: Option<alc_ir::Value>,
}

#[derive(Serialize)]
struct Invocation<'a> {
    name: Cow<'a, str>,
    #[serde(with = "long_text")]
    arguments: Cow<'a, str>,
}

fn parts<'a>(text: Cow<'a, str>, attachments: &'a [Attachment]) -> impl Iterator<Item = Part<'a>> {
    let attached = attachments.iter().map(|attachment| match data_url(attachment) {
        url if is_image(attachment) => Part::ImageUrl { image_url: Image { url } },
        file_data => Part::File { file: File { filename: &attachment.name, file_data } },
    });
    [Part::Text { text }].into_iter().chain(attached)
}

fn text(text: &str, is_marked: bool) -> Content<'_> {
    Content(marked(parts(text.into(), &[]), is_marked))
}

struct Messages<'a> {
    wire: &'a Wire<'a>,
    turns: Vec<Turn<'a>>,
    must_alternate: bool,
    is_openais: bool,
}

pub(super) fn messages<'a>(wire: &'a Wire<'a>) -> Vec<Turn<'a>> {
    let (request, marks) = (wire.request, wire.marks_breakpoints);
    let must_alternate = wire.dialect.alternates || wire.provider() == "mistral";
    let turns = Vec::with_capacity(1 + transcript::all(request).size_hint().0);
    let mut messages = Messages { wire, turns, must_alternate, is_openais: is_openais(request) };
    if !request.system.is_empty() {
        let content = text(request.system, marks && request.examples.is_empty());
        messages.turns.push(match wire.dialect.no_system {
            true => Turn::User { content },
            false => Turn::System { content },
        });
    }
    for (said, is_an_end) in transcript::with_ends(request) {
        let is_marked = marks && is_an_end;
        match said {
            Said::User(text, attachments) => {
                messages.user(Content(marked(parts(text.into(), attachments), is_marked)));
            }
            Said::Status(status) => messages.status(status, is_marked),
            Said::Assistant(reply) => messages.assistant(reply),
            Said::Results(results) => messages.results(results, is_marked),
        }
    }
    messages.turns
}

impl<'a> Messages<'a> {
    /// The content of the last message, if a user's may not follow it.
    fn in_the_way(&mut self) -> Option<&mut Content<'a>> {
        match self.turns.last_mut().filter(|_| self.must_alternate)? {
            Turn::User { content } | Turn::Tool { content, .. } => Some(content),
            Turn::System { .. } | Turn::Assistant { .. } => None,
        }
    }

    /// The message before it may have ended a request, and so must stay as it is.
    fn user(&mut self, content: Content<'a>) {
        if self.in_the_way().is_some() {
            let (reasoning, tool_calls) = Default::default();
            self.turns.push(Turn::Assistant {
                content: Some(FILLER.into()),
                reasoning,
                tool_calls,
            });
        }
        self.turns.push(Turn::User { content });
    }

    /// The message before it has never been sent without it, so they can be one.
    fn status(&mut self, status: &'a str, is_marked: bool) {
        let own = text(status, is_marked);
        match self.in_the_way() {
            Some(Content(parts)) => match parts.last_mut() {
                Some(Marked { part: Part::Text { text }, .. }) if !is_marked => {
                    text.to_mut().extend(["\n\n", status]);
                }
                _ => parts.extend(own.0),
            },
            None => self.turns.push(Turn::User { content: own }),
        }
    }

    /// A tool's message holds only text, and none may come between two of them.
    fn results(&mut self, results: &'a [ToolResult], is_marked: bool) {
        let mut attached = Vec::new();
        for (index, result) in results.iter().enumerate() {
            let tool_call_id = self.call_id(&result.call_id);
            if !result.attachments.is_empty() {
                let text = format!("From the tool call {tool_call_id}:");
                attached.extend(parts(text.into(), &result.attachments));
            }
            let is_last = index + 1 == results.len() && attached.is_empty();
            let content = text(&result.text, is_marked && is_last);
            self.turns.push(Turn::Tool { tool_call_id, content });
        }
        if !attached.is_empty() {
            self.user(Content(marked(attached, is_marked)));
        }
    }

    /// A fallback may inherit another vendor's ids. Most want their own back untouched.
    fn call_id(&self, id: &'a str) -> Cow<'a, str> {
        let is_mistrals =
            id.len() == MISTRAL_CALL_ID && id.bytes().all(|it| it.is_ascii_alphanumeric());
        match self.wire.provider() {
            "mistral" if !is_mistrals => sha256_hex(id)[..MISTRAL_CALL_ID].to_owned().into(),
            _ if self.is_openais => fit(id, LONGEST_CALL_ID),
            _ => id.into(),
        }
    }

    fn assistant(&mut self, reply: &'a Reply) {
        let (wire, dialect) = (self.wire, self.wire.dialect);
        let Kept { mut reasoning, mut extra_content } = kept_for(reply, wire.origin);
        if dialect.no_reasoning_fields || dialect.no_thinking {
            reasoning = Reasoning::default();
        }
        // These refuse a call that comes with no reasoning, as another model's does.
        if !reply.calls.is_empty() {
            if dialect.needs_reasoning_content || matches!(wire.provider(), "deepseek" | "moonshot")
            {
                reasoning.reasoning_content.get_or_insert_default();
            }
            let is_signed = extra_content.iter().any(Option::is_some);
            if !is_signed && (dialect.needs_signature || wire.provider() == "gemini") {
                let signature = alc_ir::Value::record([("thought_signature", NO_SIGNATURE.into())]);
                extra_content = vec![Some(alc_ir::Value::record([("google", signature)]))];
            }
        }
        let mut extras = extra_content.into_iter();
        let calls = reply.calls.iter().map(|call| {
            let (name, arguments) = wire.offer.on_wire(call);
            let (id, function) = (self.call_id(&call.id), Invocation { name, arguments });
            Call { id, function, extra_content: extras.next().flatten() }
        });
        let content = Some(transcript::as_written(reply));
        let content = content.filter(|text| !text.is_empty() || reply.calls.is_empty());
        let tool_calls = calls.collect();
        self.turns.push(Turn::Assistant { content, reasoning, tool_calls });
    }
}
