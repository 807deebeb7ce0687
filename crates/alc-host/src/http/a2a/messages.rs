//! Reads a client's message as an input, or as the answer to a question.

use alc_engine::from_text;
use alc_engine::{Answer, Question, Value};
use alc_ir::Type;
use serde::Deserialize;

use super::fault::Fault;
use crate::http::bodies::{Fields, name};
use crate::{Agent, Following, Request, Service};

/// As in all of protobuf's JSON, a field may have either spelling, and an empty string is none.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Message {
    #[serde(alias = "message_id")]
    message_id: String,
    #[serde(alias = "context_id")]
    context_id: Option<String>,
    #[serde(alias = "task_id")]
    task_id: Option<String>,
    parts: Vec<Part>,
    #[serde(default)]
    metadata: Value,
}

#[derive(Deserialize)]
struct Part {
    text: Option<String>,
    data: Option<Value>,
}

enum Content {
    Text(String),
    Data(Value),
}

pub(super) fn takes_text(input: &Type) -> bool {
    // The words that it takes may be other than these, so only the place where they go counts.
    let (mut ty, read) = (input.present(), from_text("words", input));
    let mut value = &read;
    while let Some((name, inner)) = value.fields().next() {
        let Some(field) = ty.field(name) else { return false };
        (ty, value) = (field.ty.present(), inner);
    }
    matches!(ty, Type::Any | Type::String | Type::Enum { .. } | Type::Date | Type::Datetime)
}

impl Message {
    pub(super) fn task(&self) -> Option<&str> {
        self.task_id.as_deref().filter(|id| !id.is_empty())
    }

    pub(super) fn context(&self) -> Option<&str> {
        self.context_id.as_deref().filter(|id| !id.is_empty())
    }

    fn content(&self) -> Result<Content, Fault> {
        let texts: Option<Vec<&str>> = self.parts.iter().map(|it| it.text.as_deref()).collect();
        match (&self.parts[..], texts) {
            ([], _) => Err(Fault::invalid("the message has no parts")),
            (_, Some(texts)) => Ok(Content::Text(texts.join("\n"))),
            ([Part { data: Some(data), .. }], _) => Ok(Content::Data(data.clone())),
            _ => Err(Fault::content_type()),
        }
    }

    /// A message that is sent twice starts one run.
    pub(super) fn request(&self, agent: &Agent) -> Result<Request, Fault> {
        let input = match (self.content()?, &agent.entry().input) {
            (Content::Text(text), wanted) => from_text(&text, wanted),
            (Content::Data(data), wanted) if *wanted.bare() == Type::String => {
                data.to_text().into()
            }
            (Content::Data(data), _) => data,
        };
        let key = format!("a2a\n{}\n{}", agent.name(), name("messageId", &self.message_id)?);
        let context = match self.context() {
            Some(context) => name("contextId", context)?,
            None => format!("context-{}", &alc_ir::sha256_hex(&key)[32..]),
        };
        let mut request = Request::new(agent.name(), input).idempotency_key(key);
        if let Some(deps) = self.metadata.get("deps") {
            request = request.deps(deps.clone());
        }
        Ok(if agent.takes_sessions() { request.session(context) } else { request.label(context) })
    }

    pub(super) async fn answer(&self, service: &Service, run: &str) -> Result<Following, Fault> {
        let data = match self.content()? {
            Content::Data(data) => data,
            Content::Text(text) => decision(&text, &service.awaited(run, None).await?.question)?,
        };
        let known = match data.get("decision").and_then(Value::as_str) {
            Some("approve") => [&["decision"], Fields::APPROVE].concat(),
            Some("reject") => vec!["decision", "id", "by", "deps", "reason"],
            _ => return Err(Fault::invalid("`decision`: expected `approve` or `reject`")),
        };
        let fields = Fields::of(&data, "", &known)?;
        let pending = service.awaited(run, fields.text("id")?).await?;
        let answer = match fields.text("decision")? {
            Some("approve") => fields.approval(&pending.question)?,
            _ => Answer::Reject(fields.text("reason")?.unwrap_or_default().to_owned()),
        };
        let (service, by) = (fields.secrets_for(service)?, fields.by()?);
        Ok(service.answer(run, Some(&pending.id), answer, &by).await?)
    }
}

/// Only a plain yes approves a call: "yes, but half of it" is no answer.
fn decision(text: &str, question: &Question) -> Result<Value, Fault> {
    let decided = |decision: &str, answer: Option<Value>| {
        let answer = answer.map(|answer| ("answer", answer));
        Ok(Value::record([("decision", decision.into())].into_iter().chain(answer)))
    };
    match (question, &*text.trim().trim_end_matches(['.', '!']).to_lowercase()) {
        (Question::Input { output, .. }, _) => decided("approve", Some(from_text(text, output))),
        (
            Question::Approval { .. } | Question::Stuck { .. } | Question::Secret { .. },
            "approve" | "yes",
        ) => decided("approve", None),
        (Question::Outcome { .. }, "no") => Err(Fault::invalid("answer with a data part")),
        (_, "reject" | "no") => decided("reject", None),
        (Question::Stuck { .. }, _) => decided("approve", Some(text.into())),
        (Question::Approval { .. }, _) => Err(Fault::invalid("answer `approve` or `reject`")),
        _ => Err(Fault::invalid("answer `reject`, or with a data part")),
    }
}
