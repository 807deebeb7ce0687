//! AG-UI 1.0. A thread is a session, and a question for the user is an interrupt.

use alc_engine::trace::timestamp;
use alc_engine::{Question, Value};
use serde::Deserialize;

use super::teller::Known;
use super::wish::{Message, Verdict, Verdicts, Wish, file, file_in_url, parse, question_in};
use super::{Asked, Called, End, Protocol, record};
use crate::Refusal;
use crate::http::bodies::name;

const APPROVAL_SCHEMA: &str = r#"{"type": "object", "required": ["approved"],
    "properties": {"approved": {"type": "boolean"}, "reason": {"type": "string"}}}"#;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Input {
    thread_id: String,
    run_id: String,
    messages: Vec<Said>,
    #[serde(default)]
    forwarded_props: Value,
    resume: Option<Vec<Resumed>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Said {
    id: String,
    role: String,
    #[serde(default)]
    content: Value,
    #[serde(default)]
    tool_calls: Value,
    tool_call_id: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Resumed {
    interrupt_id: String,
    status: Resolution,
    #[serde(default)]
    payload: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Resolution {
    Resolved,
    Cancelled,
}

pub(super) struct AgUi {
    thread_id: String,
    /// The client's own name for this request.
    run_id: String,
    /// The calls that were told with no arguments.
    bare_calls: Vec<String>,
    frames: Vec<Value>,
}

fn text<'a>(value: &'a Value, field: &str) -> &'a str {
    value.get(field).and_then(Value::as_str).unwrap_or_default()
}

fn message(said: &Said, is_old: bool) -> Result<Message, Refusal> {
    let (mut texts, mut files) = (Vec::from_iter(said.content.as_str()), Vec::new());
    for part in said.content.items() {
        match (text(part, "type"), part.get("source")) {
            ("text", _) => texts.push(text(part, "text")),
            (kind, Some(source)) if text(source, "type") == "data" => {
                files.push(file(kind, text(source, "mimeType"), text(source, "value")));
            }
            (kind, source) => {
                files.push(file_in_url(kind, source.map_or("", |it| text(it, "value")))?)
            }
        }
    }
    if texts.is_empty() && files.is_empty() {
        return Err(Refusal::of_field("messages", "the user's last message has no `content`"));
    }
    Ok(Message { id: Some(said.id.clone()), text: texts.join("\n"), files, is_old })
}

fn known(messages: &[Said]) -> Known {
    let mut known = Known::default();
    for said in messages {
        known.texts.extend(said.content.as_str().map(|text| (said.id.clone(), text.to_owned())));
        known.calls.extend(said.tool_calls.items().map(|call| text(call, "id").to_owned()));
        known.results.extend(said.tool_call_id.clone());
    }
    known
}

/// The run whose interrupts they answer, and each answer.
fn verdicts(resume: Vec<Resumed>) -> Result<Option<(String, Verdicts)>, Refusal> {
    let mut answered: Option<(String, Vec<_>)> = None;
    for Resumed { interrupt_id, status, payload } in resume {
        let unknown = || Refusal::of_field("resume", "expected the interrupts of one run");
        let (run, question) = question_in(&interrupt_id).ok_or_else(unknown)?;
        let (first, verdicts) = answered.get_or_insert_with(|| (run.to_owned(), Vec::new()));
        let verdict = match status {
            _ if first != run => return Err(unknown()),
            Resolution::Resolved => Verdict::Given(payload),
            Resolution::Cancelled => Verdict::Reject(String::new()),
        };
        verdicts.push((question.to_owned(), verdict));
    }
    Ok(answered)
}

fn interrupt(Asked { id, call, words, pending }: &Asked) -> Value {
    let (reason, schema) = match &pending.question {
        Question::Input { output, .. } => ("input_required", output.json_schema()),
        _ => ("tool_call", APPROVAL_SCHEMA.to_owned()),
    };
    let about = match &pending.question {
        Question::Approval { tool, args, .. } => {
            record([("tool", tool.as_str().into()), ("args", args.clone())])
        }
        _ => Value::Null,
    };
    record([
        ("id", id.as_str().into()),
        ("reason", reason.into()),
        ("message", words.as_str().into()),
        ("toolCallId", call.as_deref().into()),
        ("responseSchema", Value::from_json(&schema).unwrap_or_default()),
        ("expiresAt", pending.deadline.map(timestamp).into()),
        ("metadata", about),
    ])
}

impl AgUi {
    fn send<const N: usize>(&mut self, kind: &str, fields: [(&str, Value); N]) {
        let given = fields.into_iter().filter(|(_, value)| !value.is_null());
        self.frames.push(Value::record([("type", kind.into())].into_iter().chain(given)));
    }

    fn custom(&mut self, name: &str, run_id: &str) {
        self.send(
            "CUSTOM",
            [("name", name.into()), ("value", record([("run_id", run_id.into())]))],
        );
    }

    fn spell_call(&mut self, id: &str, tool: &str, parent: Option<&str>, args: &Value) {
        let id = || ("toolCallId", Value::from(id));
        let parent = ("parentMessageId", parent.into());
        self.send("TOOL_CALL_START", [id(), ("toolCallName", tool.into()), parent]);
        self.send("TOOL_CALL_ARGS", [id(), ("delta", args.to_json().into())]);
        self.send("TOOL_CALL_END", [id()]);
    }

    fn ids(&self) -> [(&'static str, Value); 2] {
        [("threadId", self.thread_id.as_str().into()), ("runId", self.run_id.as_str().into())]
    }

    fn finish(&mut self, outcome: Value, result: Value) {
        let [thread, run] = self.ids();
        self.send("RUN_FINISHED", [thread, run, ("outcome", outcome), ("result", result)]);
    }
}

impl Protocol for AgUi {
    const HEADERS: &[(&str, &str)] = &[];
    const FAREWELL: Option<&str> = None;

    fn read(body: &Value) -> Result<(AgUi, Wish), Refusal> {
        let Input { thread_id, run_id, messages, forwarded_props, resume } = parse(body)?;
        let followed = forwarded_props.get("run_id").and_then(Value::as_str);
        let last =
            messages.iter().rposition(|said| said.role == "user").filter(|_| followed.is_none());
        let is_reply = |said: &Said| matches!(&*said.role, "assistant" | "tool");
        let last = last.map(|at| message(&messages[at], messages[at..].iter().any(is_reply)));
        let wish = Wish {
            session: name("threadId", &thread_id)?,
            deps: forwarded_props.get("deps").filter(|deps| !deps.is_null()).cloned(),
            run: verdicts(resume.unwrap_or_default())?
                .or_else(|| followed.map(|run| (run.to_owned(), Vec::new()))),
            message: last.transpose()?,
            known: known(&messages),
        };
        let mut protocol = AgUi { thread_id, run_id, bare_calls: Vec::new(), frames: Vec::new() };
        let [thread, run] = protocol.ids();
        protocol.send("RUN_STARTED", [thread, run, ("protocolVersion", "1.0".into())]);
        Ok((protocol, wish))
    }

    fn take(&mut self) -> Vec<Value> {
        std::mem::take(&mut self.frames)
    }

    fn begin_run(&mut self, run_id: &str) {
        self.custom("alc.run", run_id);
    }

    fn begin_text(&mut self, id: &str) {
        self.send("TEXT_MESSAGE_START", [("messageId", id.into()), ("role", "assistant".into())]);
    }

    fn text(&mut self, id: &str, more: &str) {
        self.send("TEXT_MESSAGE_CONTENT", [("messageId", id.into()), ("delta", more.into())]);
    }

    fn end_text(&mut self, id: &str) {
        self.send("TEXT_MESSAGE_END", [("messageId", id.into())]);
    }

    fn call(&mut self, call: &Called<'_>) {
        self.bare_calls.extend(call.args.fields().next().is_none().then(|| call.id.to_owned()));
        self.spell_call(call.id, call.tool, Some(call.turn), &call.args);
    }

    fn result(&mut self, call_id: &str, result: Result<&str, &str>) {
        let content = result.unwrap_or_else(|code| code);
        let message = ("messageId", format!("result-{call_id}").into());
        let call = ("toolCallId", call_id.into());
        self.send(
            "TOOL_CALL_RESULT",
            [message, call, ("content", content.into()), ("role", "tool".into())],
        );
    }

    fn end(&mut self, run_id: &str, end: End) {
        let (asked, for_operator) = match end {
            End::Answered(answer) => return self.finish(Value::Null, answer),
            End::Failed(error) => {
                let code = ("code", error.code.name().into());
                return self.send("RUN_ERROR", [("message", error.message.into()), code]);
            }
            End::Waiting { asked, for_operator } => (asked, for_operator),
        };
        // An interrupt would keep the user from writing again.
        if for_operator {
            self.custom("alc.waiting", run_id);
        }
        // Whoever approves a call may see its arguments. A call that is told again replaces them.
        for Asked { call, pending, .. } in &asked {
            if let (Some(id), Question::Approval { tool, args, .. }) = (call, &pending.question)
                && self.bare_calls.contains(id)
                && args.fields().next().is_some()
            {
                self.spell_call(id, tool, None, args);
            }
        }
        let interrupts = ("interrupts", Value::list(asked.iter().map(interrupt)));
        let outcome =
            (!asked.is_empty()).then(|| record([("type", "interrupt".into()), interrupts]));
        self.finish(outcome.into(), Value::Null);
    }
}
