//! What a chat page asks for: a new message, answers to a run's questions, or only to hear a run.

use alc_engine::{Answer, Code, File, Question, Value, from_text, with_files};
use alc_ir::{FILE_KEY, Type, sha256_hex};
use serde::de::DeserializeOwned;

use super::teller::Known;
use crate::http::bodies::name;
use crate::{Agent, Following, Refusal, Request, Service};

pub(super) struct Wish {
    pub(super) session: String,
    pub(super) deps: Option<Value>,
    /// A run that the page has heard of, with the user's answers to its questions.
    pub(super) run: Option<(String, Verdicts)>,
    pub(super) message: Option<Message>,
    pub(super) known: Known,
}

pub(super) struct Message {
    /// The same message under the same id starts one run, however often it is sent.
    pub(super) id: Option<String>,
    pub(super) text: String,
    pub(super) files: Vec<Value>,
    /// A reply follows it in the conversation, so it starts nothing.
    pub(super) is_old: bool,
}

/// Each with the id of its question.
pub(super) type Verdicts = Vec<(String, Verdict)>;

pub(super) enum Verdict {
    Reject(String),
    /// To an approval, a boolean or an object with `approved`. To an `ask-human`, its answer.
    Given(Value),
}

pub(super) fn parse<T: DeserializeOwned>(body: &Value) -> Result<T, Refusal> {
    let invalid = |problem: &str| Refusal::new(Code::InvalidInput, format!("the body: {problem}"));
    if body.as_record().is_none() || !body.within_limits() {
        return Err(invalid("expected an object, with at most 100 levels of nesting"));
    }
    body.parse().map_err(|error| {
        let problem = error.to_string();
        invalid(problem.rsplit_once(" at line ").map_or(&*problem, |(problem, _)| problem))
    })
}

pub(super) fn file(name: &str, media_type: &str, base64: &str) -> Value {
    let fields = [("name", name), ("media_type", media_type), ("base64", base64)];
    Value::record([(FILE_KEY, Value::record(fields.map(|(name, text)| (name, text.into()))))])
}

/// The server fetches no URL for a client, so a file comes within the request.
pub(super) fn file_in_url(name: &str, url: &str) -> Result<Value, Refusal> {
    let parts = url.strip_prefix("data:").and_then(|rest| rest.split_once(";base64,"));
    let (media_type, base64) = parts
        .ok_or_else(|| Refusal::of_field("messages", "a file must be a `data:` URL in base64"))?;
    Ok(file(name, media_type, base64))
}

/// The run and the question, from the id under which the question was told.
pub(super) fn question_in(id: &str) -> Option<(&str, &str)> {
    id.rsplit_once(':')
}

fn takes_files(ty: &Type) -> bool {
    match ty.present() {
        Type::List(item) => takes_files(item),
        other => matches!(other, Type::Image | Type::File),
    }
}

impl Message {
    fn input(&self, wanted: &Type) -> Result<Value, Refusal> {
        if self.files.is_empty() {
            return Ok(from_text(&self.text, wanted));
        }
        let field = wanted.fields().iter().find(|field| takes_files(&field.ty));
        let field =
            field.map(|field| field.name.as_str()).or(takes_files(wanted).then_some("file"));
        let field =
            field.ok_or_else(|| Refusal::of_field("messages", "this agent takes no files"))?;
        let files =
            self.files.iter().filter_map(|it| Some((field.to_owned(), it.parse::<File>().ok()?)));
        let rest = |rest: &Type| match self.text.trim().is_empty() || rest.fields().is_empty() {
            true => Ok(Value::empty_record()),
            false => Ok(from_text(&self.text, rest)),
        };
        Ok(with_files(wanted, files.collect(), rest)?)
    }
}

impl Verdict {
    /// Only a plain yes approves a call.
    fn answer(&self, question: &Question) -> Result<Answer, Refusal> {
        let given = match self {
            Verdict::Reject(reason) => return Ok(Answer::Reject(reason.clone())),
            Verdict::Given(given) => given,
        };
        if let Question::Input { output, .. } = question {
            return Ok(Answer::Reply(Refusal::unless_fits("answer", output, given)?));
        }
        let reason = given.get("reason").and_then(Value::as_str).unwrap_or_default();
        match given.get("approved").unwrap_or(given).as_bool() {
            Some(true) if given.get("editedArgs").is_some_and(|args| !args.is_null()) => {
                Err(Refusal::new(Code::Forbidden, "only the operator may edit a call"))
            }
            Some(true) => Ok(Answer::Approve),
            Some(false) => Ok(Answer::Reject(reason.to_owned())),
            None => Err(Refusal::of_field("approved", "expected true or false")),
        }
    }
}

impl Wish {
    fn key(&self, agent: &Agent, message: &Message) -> Option<String> {
        let content = message.files.iter().cloned().chain([message.text.as_str().into()]);
        let content = sha256_hex(Value::list(content).to_json());
        Some(format!(
            "chat\n{}\n{}\n{content}\n{}",
            agent.name(),
            self.session,
            message.id.as_ref()?
        ))
    }

    fn request(&self, agent: &Agent, message: &Message) -> Result<Request, Refusal> {
        let mut request = Request::new(agent.name(), message.input(&agent.entry().input)?);
        request = self.deps.clone().into_iter().fold(request, Request::deps);
        request = self.key(agent, message).into_iter().fold(request, Request::idempotency_key);
        Ok(if agent.takes_sessions() { request.session(&self.session) } else { request })
    }

    /// An answer to a question that waits no longer is passed over: the stream says what came of it.
    async fn go_on(
        &self,
        service: &Service,
        agent: &Agent,
        run: &str,
        verdicts: &[(String, Verdict)],
    ) -> Result<Following, Refusal> {
        let unknown = || Refusal::new(Code::UnknownRun, format!("this chat has no run `{run}`"));
        let history = service.history(&name("run", run)?).await;
        let history = history
            .map_err(|it| if it.code == Code::UnknownRun { unknown() } else { it.into() })?;
        let (start, mut answers) = (history.start(), Vec::new());
        let is_of_chat = start.session().is_none_or(|session| session == self.session);
        if start.entry != agent.name() || start.user() != service.user() || !is_of_chat {
            return Err(unknown());
        }
        for (question, verdict) in verdicts {
            let Ok(pending) = history.awaited(Some(question)) else { continue };
            if !pending.question.is_for_user() {
                return Err(Refusal::new(Code::Forbidden, "this question is for the operator"));
            }
            answers.push((pending.id, verdict.answer(&pending.question)?));
        }
        drop(history);
        // A page sends all its deps each time, and the run has stored all but the secrets.
        let deps = self.deps.iter().flat_map(Value::fields);
        let secrets =
            deps.filter(|(name, _)| agent.program().secret_deps.iter().any(|it| it == name));
        let secrets = Value::record(secrets.map(|(name, value)| (name, value.clone())));
        let service = &service.with_secrets(&secrets)?;
        for (question, answer) in answers {
            let by = service.user().unwrap_or("the user of a chat");
            match service.answer(run, Some(&question), answer, by).await {
                Err(error) if error.code != Code::NotPending => return Err(error.into()),
                _ => {}
            }
        }
        Ok(Following::new(&service.for_clients(), run, 0))
    }

    /// Gives the run to tell of, and any request to start once that has come to rest.
    pub(super) async fn grant(
        &self,
        service: &Service,
        agent: &Agent,
    ) -> Result<(Following, Option<Request>), Refusal> {
        let run_of = |message| self.key(agent, message).map(|key| service.run_of_key(&key));
        match (&self.run, &self.message) {
            (Some((run, verdicts)), message) => {
                let new =
                    message.as_ref().filter(|it| !it.is_old && run_of(it).as_ref() != Some(run));
                let then = new.map(|message| self.request(agent, message)).transpose()?;
                Ok((self.go_on(service, agent, run, verdicts).await?, then))
            }
            (None, Some(message)) => match run_of(message).filter(|_| message.is_old) {
                Some(run) => Ok((self.go_on(service, agent, &run, &[]).await?, None)),
                None => {
                    Ok((service.for_clients().start(self.request(agent, message)?).await?, None))
                }
            },
            (None, None) => Err(Refusal::of_field("messages", "expected a message of the user's")),
        }
    }
}
