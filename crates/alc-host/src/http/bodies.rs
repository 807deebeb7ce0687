//! Reads the JSON of a request, naming the field that is at fault.

use std::cmp::Ordering;

use alc_engine::{Answer, Budget, Code, Question, Usd, Value};
use alc_ir::Type;
use axum::body::Body;
use axum::http::HeaderMap;
use futures_util::StreamExt;

use crate::{Agent, Refusal, Request, Service};

const MAX_BODY_BYTES: usize = 8 << 20;
/// Room for the largest file, of 20 MiB, in base64.
const MAX_BODY_BYTES_WITH_FILES: usize = 28 << 20;
/// A client that is still sending cannot read a refusal, so this much is read and thrown away.
const MAX_DISCARDED_BYTES: usize = 64 << 20;
const MAX_NAME_BYTES: usize = 255;

/// The fields of a JSON object. A null is as good as a field left out.
pub(super) struct Fields(Value);

pub(super) async fn bytes_of(body: Body) -> Result<Vec<u8>, Refusal> {
    bytes_within(body, MAX_BODY_BYTES).await
}

async fn bytes_within(body: Body, most: usize) -> Result<Vec<u8>, Refusal> {
    let (mut chunks, mut bytes, mut length) = (body.into_data_stream(), Vec::new(), 0);
    while length <= MAX_DISCARDED_BYTES
        && let Some(chunk) = chunks.next().await
    {
        let chunk = chunk
            .map_err(|error| Refusal::new(Code::Usage, format!("the body broke off: {error}")))?;
        length += chunk.len();
        if length <= most {
            bytes.extend_from_slice(&chunk);
        }
    }
    if length > most {
        let message = format!("the body is over {} MiB", most >> 20);
        return Err(Refusal::new(Code::BodyTooLarge, message));
    }
    Ok(bytes)
}

/// No body at all is an empty object.
pub(super) fn value_of(bytes: &[u8]) -> Result<Value, String> {
    match alc_ir::decode_text(bytes).map_err(|_| "it is not UTF-8")?.trim() {
        "" => Ok(Value::empty_record()),
        json => Value::from_json(json).map_err(|error| error.to_string()),
    }
}

pub(super) fn name(field: &str, text: &str) -> Result<String, Refusal> {
    if text.is_empty() || text.len() > MAX_NAME_BYTES || text.contains(char::is_control) {
        let problem = format!("expected 1 to {MAX_NAME_BYTES} bytes of printable text");
        return Err(Refusal::of_field(field, problem));
    }
    Ok(text.to_owned())
}

impl Fields {
    pub(super) async fn read(body: Body, known: &[&str]) -> Result<Fields, Refusal> {
        Fields::parse(&bytes_of(body).await?, known)
    }

    /// The body of a request to run `agent`.
    pub(super) async fn read_run(body: Body, agent: Option<&Agent>) -> Result<Fields, Refusal> {
        let mut is_file = |ty: &Type| matches!(ty, Type::Image | Type::File);
        let takes_files = agent.is_some_and(|agent| agent.entry().input.has(&mut is_file));
        let most = if takes_files { MAX_BODY_BYTES_WITH_FILES } else { MAX_BODY_BYTES };
        Fields::parse(&bytes_within(body, most).await?, Fields::RUN)
    }

    fn parse(bytes: &[u8], known: &[&str]) -> Result<Fields, Refusal> {
        let malformed = |why| Refusal::new(Code::Usage, format!("the body is not JSON: {why}"));
        Fields::of(&value_of(bytes).map_err(malformed)?, "", known)
    }

    pub(super) fn of(value: &Value, within: &str, known: &[&str]) -> Result<Fields, Refusal> {
        let expected = || format!("expected an object with any of: {}", known.join(", "));
        let Some(fields) = value.as_record() else {
            return Err(match within.trim_end_matches('.') {
                "" => Refusal::new(Code::InvalidInput, format!("the body: {}", expected())),
                field => Refusal::of_field(field, expected()),
            });
        };
        if let Some(unknown) = fields.keys().find(|name| !known.contains(name)) {
            let problem = format!("no such field; {}", expected());
            return Err(Refusal::of_field(format!("{within}{unknown}"), problem));
        }
        Ok(Fields(value.clone()))
    }

    pub(super) fn get(&self, field: &str) -> Option<&Value> {
        self.0.get(field).filter(|value| !value.is_null())
    }

    pub(super) fn text(&self, field: &str) -> Result<Option<&str>, Refusal> {
        let wrong = |value: &Value| {
            Refusal::of_field(field, format!("expected string, got {}", value.preview()))
        };
        self.get(field).map(|value| value.as_str().ok_or_else(|| wrong(value))).transpose()
    }

    /// Whom the journal is to name.
    pub(super) fn by(&self) -> Result<String, Refusal> {
        name("by", self.text("by")?.unwrap_or("a client of the gateway"))
    }

    pub(super) const RUN: &[&str] = &["inputs", "deps", "session_id", "history"];

    pub(super) fn request(&self, agent: &Agent, headers: &HeaderMap) -> Result<Request, Refusal> {
        let is_record = matches!(agent.entry().input.bare(), Type::Record { .. });
        let none = || if is_record { Value::empty_record() } else { Value::Null };
        let inputs = self.get("inputs").cloned().unwrap_or_else(none);
        let mut request = Request::new(agent.name(), inputs);
        if let Some(deps) = self.get("deps") {
            request = request.deps(deps.clone());
        }
        if let Some(session) = self.text("session_id")? {
            request = request.session(name("session_id", session)?);
        }
        request = self.get("history").cloned().into_iter().fold(request, Request::history);
        if let Some(key) = headers.get("idempotency-key") {
            let key = std::str::from_utf8(key.as_bytes()).unwrap_or_default();
            request = request.idempotency_key(name("Idempotency-Key", key)?);
        }
        Ok(request)
    }

    pub(super) const APPROVE: &[&str] =
        &["id", "by", "deps", "args", "answer", "budget", "outcome", "result"];

    /// The service, with the secret deps that an answer brings.
    pub(super) fn secrets_for(&self, service: &Service) -> Result<Service, Refusal> {
        self.get("deps").map_or(Ok(service.clone()), |deps| service.with_secrets(deps))
    }

    pub(super) fn approval(&self, question: &Question) -> Result<Answer, Refusal> {
        let takes: &[&str] = match question {
            Question::Approval { .. } => &["args"],
            Question::Budget { .. } => &["budget"],
            Question::Outcome { .. } => &["outcome", "result"],
            Question::Secret { .. } => &["deps"],
            _ => &["answer"],
        };
        let is_stray = |field: &&&str| self.get(field).is_some() && !takes.contains(field);
        if let Some(stray) = Fields::APPROVE[3..].iter().find(is_stray) {
            return Err(Refusal::of_field(*stray, format!("this question takes `{}`", takes[0])));
        }
        Ok(match (question, self.get(takes[0])) {
            (Question::Approval { args, input, .. }, Some(changes)) => {
                Answer::Edit(edited(question, args, input, changes)?)
            }
            (Question::Budget { limit, .. }, budget) => {
                Answer::Grant(raising(*limit, grant(budget.unwrap_or(&Value::Null))?)?)
            }
            (Question::Outcome { .. }, _) => match self.text("outcome")? {
                Some("happened") => Answer::Happened(self.get("result").cloned()),
                Some("run_again") if self.get("result").is_none() => Answer::RunAgain,
                _ => {
                    let problem = "expected `run_again`, or `happened` with any `result`";
                    return Err(Refusal::of_field("outcome", problem));
                }
            },
            (Question::Input { output, .. }, None) if *output.bare() == Type::Bool => {
                Answer::Approve
            }
            (Question::Input { output, .. }, answer) => {
                let answer = answer.unwrap_or(&Value::Null);
                Answer::Reply(Refusal::unless_fits("answer", output, answer)?)
            }
            (Question::Secret { .. }, _) => Answer::Approve,
            (_, Some(advice)) => Answer::Reply(advice.clone()),
            (_, None) => Answer::Approve,
        })
    }
}

/// What the body of an `approve` says to this question.
pub fn approval(body: &Value, question: &Question) -> Result<Answer, Refusal> {
    Fields::of(body, "", Fields::APPROVE)?.approval(question)
}

/// The arguments that `changes` leaves out stay as they are.
fn edited(
    question: &Question,
    args: &Value,
    input: &Type,
    changes: &Value,
) -> Result<Value, Refusal> {
    changes.as_record().ok_or_else(|| Refusal::of_field("args", "expected an object"))?;
    if let Some(name) = question.unknown_argument(changes) {
        return Err(Refusal::of_field(format!("args.{name}"), "the tool has no such argument"));
    }
    let fields = args.fields().chain(changes.fields());
    let args = Value::record(fields.map(|(name, value)| (name, value.clone())));
    Refusal::unless_fits("args", input, &args)
}

/// A run takes no notice of a lower limit, and would only ask again.
fn raising(limit: Budget, grant: Budget) -> Result<Budget, Refusal> {
    fn compare<T: Ord + ToString>(now: Option<T>, new: Option<T>) -> Option<(Ordering, String)> {
        // It may be for a budget around this one.
        let Some(now) = now else { return new.map(|_| (Ordering::Greater, String::new())) };
        Some((new?.cmp(&now), now.to_string()))
    }
    let figures = [
        ("usd", compare(limit.usd, grant.usd)),
        ("tokens", compare(limit.tokens, grant.tokens)),
        ("calls", compare(limit.calls, grant.calls)),
    ];
    let first = |order| {
        figures
            .iter()
            .find_map(|(name, it)| Some((name, &it.as_ref().filter(|it| it.0 == order)?.1)))
    };
    let unraised = first(Ordering::Equal).filter(|_| first(Ordering::Greater).is_none());
    match first(Ordering::Less).or(unraised) {
        Some((name, now)) => Err(Refusal::of_field(
            format!("budget.{name}"),
            format!("expected the new limit in all, above the present {now}"),
        )),
        None => Ok(grant),
    }
}

fn grant(budget: &Value) -> Result<Budget, Refusal> {
    let fields = Fields::of(budget, "budget.", &["usd", "tokens", "calls"])?;
    let wrong = |field| Refusal::of_field(format!("budget.{field}"), "expected 0 or more");
    let count = |field| {
        let read = |value: &Value| value.as_int().and_then(|count| count.try_into().ok());
        fields.get(field).map(|value| read(value).ok_or_else(|| wrong(field))).transpose()
    };
    let usd = fields.get("usd").map(|usd| usd.as_number().and_then(Usd::from_dollars));
    let usd = usd.map(|usd| usd.ok_or_else(|| wrong("usd"))).transpose()?;
    let budget = Budget { usd, tokens: count("tokens")?, calls: count("calls")? };
    if budget == Budget::default() {
        return Err(Refusal::of_field("budget", "expected `usd`, `tokens` or `calls`"));
    }
    Ok(budget)
}
