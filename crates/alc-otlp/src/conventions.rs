//! Names a run's spans and their attributes by the GenAI semantic conventions.

use alc_ir::{Value, sha256_hex};
use alc_journal::trace::{Span, SpanKind};
use alc_journal::{History, Question};
use alc_ports::Amount;
use alc_ports::{Finish, Reply};

use opentelemetry_proto::tonic::common::v1::any_value::Value as Attribute;
use opentelemetry_proto::tonic::trace::v1::{self as wire, span, status::StatusCode};
use serde_json::json;

use super::otlp;

/// A collector refuses a request that is too large, with every span in it.
const MAX_CONTENT_BYTES: usize = 32 << 10;

/// Made from the run and the address, so that any process gives a span the same id.
fn id<const N: usize>(of: &str) -> [u8; N] {
    let hex = sha256_hex(of);
    std::array::from_fn(|at| u8::from_str_radix(&hex[2 * at..][..2], 16).unwrap_or_default())
}

fn clipped(text: &str) -> String {
    match &text[..text.floor_char_boundary(MAX_CONTENT_BYTES)] {
        start if start.len() < text.len() => format!("{start}…"),
        whole => whole.to_owned(),
    }
}

fn text_part(text: &str) -> serde_json::Value {
    json!({"type": "text", "content": clipped(text)})
}

fn finish_reason(reply: &Reply) -> &'static str {
    match reply.finish {
        Finish::Complete if reply.calls.is_empty() => "stop",
        Finish::Complete => "tool_call",
        Finish::LeakedCall => "stop",
        Finish::CutOff | Finish::CutOffReasoning => "length",
        Finish::Declined => "content_filter",
    }
}

struct Described {
    span: wire::Span,
    with_content: bool,
}

impl Described {
    fn set(&mut self, key: &'static str, value: Attribute) {
        self.span.attributes.push(otlp::attribute(key, value));
    }

    fn text(&mut self, key: &'static str, text: impl Into<String>) {
        self.set(key, Attribute::StringValue(text.into()));
    }

    /// Whatever a person, a model or a tool wrote goes through here.
    fn content(&mut self, key: &'static str, text: impl FnOnce() -> String) {
        if self.with_content {
            self.text(key, text());
        }
    }

    fn operation(&mut self, operation: &str, key: &'static str, name: &str) {
        self.span.name = format!("{operation} {name}");
        self.text("gen_ai.operation.name", operation);
        self.text(key, name);
    }

    fn model(&mut self, label: &str, reply: Option<&Reply>, spent: Amount) {
        let (provider, model) = label.split_once('/').unwrap_or((label, label));
        self.operation("chat", "gen_ai.request.model", model);
        self.text("gen_ai.provider.name", provider);
        self.span.set_kind(span::SpanKind::Client);
        if let Some(usd) = spent.cost() {
            self.set("agentlisp.cost.usd", Attribute::DoubleValue(usd.dollars()));
        }
        let Some(reply) = reply else { return };
        let reason = finish_reason(reply);
        self.set("gen_ai.response.finish_reasons", otlp::list_of_one(reason));
        if let Some(tokens) = reply.tokens {
            for (key, count) in [
                ("gen_ai.usage.input_tokens", tokens.input),
                ("gen_ai.usage.output_tokens", tokens.output),
                ("gen_ai.usage.cache_read.input_tokens", tokens.cache_read),
                ("gen_ai.usage.cache_creation.input_tokens", tokens.cache_write),
            ] {
                self.set(key, Attribute::IntValue(count.try_into().unwrap_or(i64::MAX)));
            }
        }
        self.content("gen_ai.output.messages", || {
            let calls = reply.calls.iter().map(|call| {
                let written = clipped(&call.arguments);
                let arguments = serde_json::from_str(&written).unwrap_or(json!(written));
                json!({"type": "tool_call", "id": call.id, "name": call.name, "arguments": arguments})
            });
            let text = (!reply.text.is_empty()).then(|| text_part(&reply.text));
            let parts: Vec<_> = text.into_iter().chain(calls).collect();
            json!([{"role": "assistant", "parts": parts, "finish_reason": reason}]).to_string()
        });
    }

    fn kind(&mut self, kind: &SpanKind<'_>) {
        match *kind {
            SpanKind::Workflow(name) => {
                self.operation("invoke_workflow", "gen_ai.workflow.name", name);
            }
            SpanKind::Agent(name) => self.operation("invoke_agent", "gen_ai.agent.name", name),
            SpanKind::Turn { agent } => {
                self.span.name = "agentlisp.react.turn".to_owned();
                self.text("gen_ai.agent.name", agent);
            }
            SpanKind::Model { model, reply, spent } => self.model(model, reply, spent),
            SpanKind::Tool { name, args, result } => {
                self.operation("execute_tool", "gen_ai.tool.name", name);
                self.content("gen_ai.tool.call.arguments", || clipped(&args.to_json()));
                if let Some(result) = result {
                    self.content("gen_ai.tool.call.result", || clipped(&result.to_text()));
                }
            }
            SpanKind::Question(question) => {
                self.span.name = "agentlisp.human_required".to_owned();
                let kind = match question {
                    Question::Approval { .. } => "approval",
                    Question::Stuck { .. } => "stuck",
                    Question::Secret { .. } => "secret",
                    Question::Budget { .. } => "budget",
                    Question::Outcome { .. } => "outcome",
                    _ => "input",
                };
                self.text("agentlisp.question.kind", kind);
            }
        }
    }

    fn run(&mut self, history: &History) {
        let parts = |value: &Value| [text_part(&value.to_text())];
        self.content("gen_ai.input.messages", || {
            json!([{"role": "user", "parts": parts(&history.start().input)}]).to_string()
        });
        if let Some(Ok(answer)) = history.result() {
            self.content("gen_ai.output.messages", || {
                json!([{"role": "assistant", "parts": parts(answer), "finish_reason": "stop"}])
                    .to_string()
            });
        }
    }
}

pub(crate) fn spans(history: &History, with_content: bool) -> Vec<wire::Span> {
    let (start, session) = (history.start(), history.start().session());
    let run = format!("{}\n{}", start.run_id, start.seed);
    let (trace_id, id_at) =
        (id::<16>(&run), |path: &str| id::<8>(&format!("{run}\n{path}")).to_vec());
    let describe = |span: &Span<'_>| {
        let bare = wire::Span {
            trace_id: trace_id.to_vec(),
            span_id: id_at(span.path),
            parent_span_id: span.parent.map(id_at).unwrap_or_default(),
            kind: span::SpanKind::Internal.into(),
            start_time_unix_nano: span.start.saturating_mul(1_000_000),
            end_time_unix_nano: span.end.saturating_mul(1_000_000),
            ..wire::Span::default()
        };
        let mut described = Described { span: bare, with_content };
        described.kind(&span.kind);
        described.text("agentlisp.run.id", &start.run_id);
        session.iter().for_each(|session| described.text("gen_ai.conversation.id", *session));
        match span.parent {
            Some(_) => described.text("agentlisp.path", span.path),
            None => described.run(history),
        }
        if let Some(failure) = span.failure {
            described.text("error.type", failure.code.to_string());
            // A message may quote a prompt or a tool's output.
            let message =
                if with_content { clipped(&failure.message) } else { failure.code.to_string() };
            described.span.status = Some(wire::Status { message, code: StatusCode::Error.into() });
        }
        described.span
    };
    history.spans().iter().map(describe).collect()
}
