//! The Vercel AI SDK's stream of UI messages. A chat is a session, and a run is one message of the
//! assistant's, under the run's id.

use std::collections::HashSet;

use alc_engine::{Code, Question, Value};
use alc_journal::Address;
use serde::Deserialize;

use super::teller::Known;
use super::wish::{Message, Verdict, Wish, file_in_url, parse, question_in};
use super::{Asked, Called, End, Protocol, record};
use crate::Refusal;
use crate::http::bodies::name;

/// The protocol has no questions but approvals, so an `ask-human` is a tool that the page answers.
const ASK_HUMAN: &str = "ask-human";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Input {
    id: String,
    messages: Vec<Said>,
    trigger: Option<String>,
    message_id: Option<String>,
    /// These two are alc's own.
    deps: Option<Value>,
    #[serde(rename = "run_id")]
    followed: Option<String>,
}

#[derive(Deserialize)]
struct Said {
    id: String,
    role: String,
    parts: Vec<Value>,
}

/// The client sends its answers once every call of the message's last step has one, or a result.
/// So a step holds only calls that are under way together.
#[derive(Default)]
struct Step {
    open_calls: Vec<(String, Address)>,
    has_calls: bool,
}

#[derive(Default)]
pub(super) struct AiSdk {
    step: Option<Step>,
    /// Otherwise it adds to a message that has its id.
    is_new_message: bool,
    /// The calls that the user turned down, the questions that the page holds, and the runs that
    /// it takes to be waiting.
    denied: HashSet<String>,
    questions: HashSet<String>,
    waiting: HashSet<String>,
    frames: Vec<Value>,
}

fn at<'a>(value: &'a Value, path: &[&str]) -> Option<&'a Value> {
    path.iter().try_fold(value, |value, field| value.get(field))
}

fn text<'a>(value: &'a Value, path: &[&str]) -> &'a str {
    at(value, path).and_then(Value::as_str).unwrap_or_default()
}

fn message(said: &Said, is_regenerated: bool) -> Result<Message, Refusal> {
    let of_type = |kind| said.parts.iter().filter(move |part| text(part, &["type"]) == kind);
    let texts = Vec::from_iter(of_type("text").map(|part| text(part, &["text"])));
    let files = of_type("file").map(|it| file_in_url(text(it, &["filename"]), text(it, &["url"])));
    let files = files.collect::<Result<Vec<_>, _>>()?;
    if texts.is_empty() && files.is_empty() {
        return Err(Refusal::of_field("messages", "the user's last message has no text"));
    }
    let id = (!is_regenerated).then(|| said.id.clone());
    Ok(Message { id, text: texts.join("\n"), files, is_old: false })
}

fn is_question(part: &Value) -> bool {
    text(part, &["type"]).strip_prefix("tool-") == Some(ASK_HUMAN)
}

/// The user's answer in a part, with the run and the question that it is for.
fn verdict(part: &Value) -> Option<((&str, &str), Verdict)> {
    let call = text(part, &["toolCallId"]);
    let (id, verdict) = match (text(part, &["state"]), part.get("approval")) {
        ("approval-responded", Some(given)) => {
            (text(given, &["id"]), Verdict::Given(given.clone()))
        }
        ("output-available", _) if is_question(part) => {
            (call, Verdict::Given(part.get("output").cloned().unwrap_or_default()))
        }
        ("output-error", _) if is_question(part) => {
            (call, Verdict::Reject(text(part, &["errorText"]).to_owned()))
        }
        _ => return None,
    };
    Some((question_in(id)?, verdict))
}

impl AiSdk {
    /// The client takes a result only for a call of the message that it adds to. So a call that is
    /// open in another message is told again.
    fn note(&mut self, part: &Value, is_added_to: bool, known: &mut Known) {
        let call = text(part, &["toolCallId"]).to_owned();
        let has_result = text(part, &["state"]).starts_with("output-");
        match (text(part, &["type"]), at(part, &["data", "waiting"]).and_then(Value::as_bool)) {
            ("text", _) => {
                let id = text(part, &["providerMetadata", "alc", "id"]).to_owned();
                known.texts.entry(id).or_default().push_str(text(part, &["text"]));
            }
            ("data-waiting", Some(true)) => drop(self.waiting.insert(text(part, &["id"]).into())),
            ("data-waiting", _) => drop(self.waiting.remove(text(part, &["id"]))),
            _ if has_result || is_added_to => {
                let is_denied = at(part, &["approval", "approved"]) == Some(&Value::Bool(false));
                self.denied.extend(is_denied.then(|| call.clone()));
                self.questions.extend(is_question(part).then(|| call.clone()));
                known.results.extend(has_result.then(|| call.clone()));
                known.calls.insert(call);
            }
            _ => {}
        }
    }

    fn send<const N: usize>(&mut self, kind: &str, fields: [(&str, Value); N]) {
        self.frames.push(Value::record([("type", kind.into())].into_iter().chain(fields)));
    }

    fn end_step(&mut self) {
        if self.step.take().is_some() {
            self.send("finish-step", []);
        }
    }

    /// The step for a text, or for the call at `path`.
    fn step(&mut self, path: Option<&Address>) -> &mut Step {
        let is_over = |step: &Step| {
            let is_within = |open: &(String, Address)| path.is_some_and(|it| it.is_under(&open.1));
            step.has_calls && (step.open_calls.is_empty() || step.open_calls.iter().any(is_within))
        };
        if self.step.as_ref().is_none_or(is_over) {
            self.end_step();
            self.send("start-step", []);
        }
        self.step.get_or_insert_default()
    }

    fn input(&mut self, id: &str, tool: &str, input: Value, is_ours: bool) {
        let (id, tool) = (("toolCallId", id.into()), ("toolName", tool.into()));
        self.send(
            "tool-input-available",
            [id, tool, ("input", input), ("providerExecuted", is_ours.into())],
        );
    }

    fn ask(&mut self, Asked { id, call, words, pending }: Asked) {
        let Some(call) = call else {
            if let Question::Input { output, .. } = &pending.question
                && !self.questions.contains(&id)
            {
                let schema = Value::from_json(&output.json_schema()).unwrap_or_default();
                let path = Address::from(&*pending.path);
                let step = self.step(Some(&path));
                step.open_calls.push((id.clone(), path));
                step.has_calls = true;
                self.input(
                    &id,
                    ASK_HUMAN,
                    record([("question", words.into()), ("schema", schema)]),
                    false,
                );
            }
            return;
        };
        // Whoever approves a call may see its arguments. Only within its step can they be replaced.
        let is_in_step = self.step.iter().flat_map(|it| &it.open_calls).any(|open| open.0 == call);
        if let (Question::Approval { tool, args, .. }, true) = (&pending.question, is_in_step) {
            self.input(&call, tool, args.clone(), true);
        }
        let ids = (("approvalId", id.into()), ("toolCallId", call.into()));
        self.send("tool-approval-request", [ids.0, ids.1, ("reason", words.into())]);
    }

    fn waiting(&mut self, run_id: &str, is_waiting: bool) {
        if is_waiting != self.waiting.contains(run_id) {
            let data = record([("run_id", run_id.into()), ("waiting", is_waiting.into())]);
            self.send("data-waiting", [("id", run_id.into()), ("data", data)]);
        }
    }
}

impl Protocol for AiSdk {
    const HEADERS: &[(&str, &str)] = &[("x-vercel-ai-ui-message-stream", "v1")];
    const FAREWELL: Option<&str> = Some("[DONE]");

    fn read(body: &Value) -> Result<(AiSdk, Wish), Refusal> {
        let Input { id, messages, trigger, message_id, deps, followed } = parse(body)?;
        let (mut protocol, session) = (AiSdk::default(), name("id", &id)?);
        let mut wish = Wish { session, deps, run: None, message: None, known: Known::default() };
        let is_regenerated = trigger.as_deref() == Some("regenerate-message");
        let named =
            messages.iter().find(|said| !is_regenerated && Some(&said.id) == message_id.as_ref());
        let last = named.or(messages.last());
        let added_to = last.filter(|said| said.role == "assistant");
        let verdicts =
            Vec::from_iter(added_to.iter().flat_map(|said| &said.parts).filter_map(verdict));
        let answered = verdicts.last().map(|((run, _), _)| (*run).to_owned());
        if let Some(run) = followed.or(answered).or(added_to.map(|said| said.id.clone())) {
            for said in &messages {
                let is_added_to = added_to.is_some_and(|it| it.id == said.id);
                said.parts
                    .iter()
                    .for_each(|part| protocol.note(part, is_added_to, &mut wish.known));
            }
            let own = verdicts.into_iter().filter(|((of, _), _)| *of == run);
            let own = own.map(|((_, question), verdict)| (question.to_owned(), verdict)).collect();
            wish.run = Some((run, own));
        } else if let Some(said) = last.filter(|said| said.role == "user") {
            (wish.message, protocol.is_new_message) = (Some(message(said, is_regenerated)?), true);
        }
        Ok((protocol, wish))
    }

    fn take(&mut self) -> Vec<Value> {
        std::mem::take(&mut self.frames)
    }

    fn begin_run(&mut self, run_id: &str) {
        let id = self.is_new_message.then_some(run_id);
        self.frames.push(record([("type", "start".into()), ("messageId", id.into())]));
    }

    fn begin_text(&mut self, id: &str) {
        self.step(None);
        // A text's id is not kept in the message, and its metadata is.
        let metadata = record([("alc", record([("id", id.into())]))]);
        self.send("text-start", [("id", id.into()), ("providerMetadata", metadata)]);
    }

    fn text(&mut self, id: &str, more: &str) {
        self.send("text-delta", [("id", id.into()), ("delta", more.into())]);
    }

    fn end_text(&mut self, id: &str) {
        self.send("text-end", [("id", id.into())]);
    }

    fn call(&mut self, call: &Called<'_>) {
        let step = self.step(Some(&call.path));
        step.open_calls.push((call.id.to_owned(), call.path.clone()));
        step.has_calls = true;
        self.input(call.id, call.tool, call.args.clone(), true);
    }

    fn result(&mut self, call_id: &str, result: Result<&str, &str>) {
        self.step.iter_mut().for_each(|step| step.open_calls.retain(|open| open.0 != call_id));
        let id = ("toolCallId", call_id.into());
        match result {
            Ok(text) => {
                let is_whole = |it: &Value| it.as_record().is_some() || it.as_list().is_some();
                let read =
                    Value::from_json(text).ok().filter(|it| is_whole(it) && it.within_limits());
                self.send(
                    "tool-output-available",
                    [id, ("output", read.unwrap_or_else(|| text.into()))],
                );
            }
            Err(code) if code == Code::Rejected.name() && self.denied.contains(call_id) => {
                self.send("tool-output-denied", [id]);
            }
            Err(code) => self.send("tool-output-error", [id, ("errorText", code.into())]),
        }
    }

    fn end(&mut self, run_id: &str, end: End) {
        let (asks, for_operator) = match &end {
            End::Waiting { asked, for_operator } => (!asked.is_empty(), *for_operator),
            _ => (false, false),
        };
        // Were the answers that it has just sent still in the last step, the client would send them again.
        if !asks && self.step.is_none() {
            self.step(None);
        }
        self.waiting(run_id, for_operator);
        let reason = match end {
            End::Answered(answer) => {
                if !answer.is_null() && answer.as_str().is_none() {
                    self.send("data-answer", [("id", run_id.into()), ("data", answer)]);
                }
                "stop"
            }
            End::Failed(error) => {
                self.send(
                    "error",
                    [("errorText", format!("{}: {}", error.code, error.message).into())],
                );
                "error"
            }
            End::Waiting { asked, .. } => {
                asked.into_iter().for_each(|asked| self.ask(asked));
                "tool-calls"
            }
        };
        self.end_step();
        self.send("finish", [("finishReason", reason.into())]);
    }
}
