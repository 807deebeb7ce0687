//! Starts a run, at most once for each idempotency key.

use alc_engine::fresh_run_id;
use alc_engine::{Code, Value};
use alc_ir::sha256_hex;

use super::Service;
use super::answering::patiently;
use crate::runner::Ticket;
use crate::{Agent, Following, Refusal};

#[derive(Clone, Debug)]
#[must_use]
pub struct Request {
    agent: String,
    inputs: Value,
    deps: Value,
    session: Option<String>,
    history: Option<Value>,
    key: Option<String>,
    label: Option<String>,
}

impl Request {
    pub fn new(agent: impl Into<String>, inputs: Value) -> Request {
        let deps = Value::empty_record();
        let (session, history, key, label) = Default::default();
        Request { agent: agent.into(), inputs, deps, session, history, key, label }
    }

    pub fn deps(self, deps: Value) -> Request {
        Request { deps, ..self }
    }

    pub fn session(self, id: impl Into<String>) -> Request {
        Request { session: Some(id.into()), ..self }
    }

    /// The conversation so far, in place of a session: a list of messages, each with a `role` and
    /// a `content`.
    pub fn history(self, messages: Value) -> Request {
        Request { history: Some(messages), ..self }
    }

    /// The same request with the same key gives the same run, for as long as the store keeps it.
    pub fn idempotency_key(self, key: impl Into<String>) -> Request {
        Request { key: Some(key.into()), ..self }
    }

    /// Kept with the run, for [`label_of`].
    pub(crate) fn label(self, label: String) -> Request {
        Request { label: Some(label), ..self }
    }

    /// A token may be renewed between two tries of one request, so no secret is part of it.
    fn hash(&self, agent: &Agent) -> String {
        let deps = alc_engine::without_secrets(agent.program(), &self.deps);
        let session = self.session.as_deref().map_or(Value::Null, Value::from);
        let parts = [self.agent.as_str().into(), self.inputs.clone(), deps, session];
        let hash = sha256_hex(Value::list(parts.into_iter().chain(self.history.clone())).to_json());
        self.label.iter().fold(hash, |hash, label| format!("{hash} {label}"))
    }
}

/// From what a run has stored of its request.
pub(crate) fn label_of(request: &str) -> Option<&str> {
    Some(request.split_once(' ')?.1)
}

impl Service {
    /// The run is on record when this returns, and is followed from its start.
    pub async fn start(&self, mut request: Request) -> Result<Following, Refusal> {
        let agent = self.agent(&request.agent)?;
        request.inputs = Refusal::unless_fits("inputs", &agent.entry().input, &request.inputs)?;
        request.deps = self.deps_of(agent, &request.deps)?;
        let entry = agent.entry();
        // A history reaches the model past the input's type, and past a workflow's checks.
        let takes_any_text = entry.kind == alc_ir::EntryKind::Agent
            && matches!(entry.input, alc_ir::Type::String | alc_ir::Type::Any);
        if request.history.is_some() && self.audience() == super::Audience::User && !takes_any_text
        {
            let message = "a user may supply a `history` only to an agent that takes any text";
            return Err(Refusal::new(Code::Forbidden, message));
        }
        self.carry_through(|service| async move {
            let Some(key) = &request.key else {
                return service.begin(&request, &fresh_run_id()).await;
            };
            let id = service.run_of_key(key);
            // A twin of this request may be putting the run on record just now.
            let is_twin = |refusal: &Refusal| refusal.error.code == Code::RunExists;
            patiently(is_twin, || service.begin_once(&request, &id)).await
        })
        .await
        .map_err(|refusal| Refusal { error: self.veiled(refusal.error), ..refusal })
    }

    /// Each user has keys of their own. No user's name holds a control character.
    pub(crate) fn run_of_key(&self, key: &str) -> String {
        let owner = self.user().map(|user| format!("\u{1}{user}\u{1}")).unwrap_or_default();
        format!("key-{}", &sha256_hex(owner + key)[..24])
    }

    async fn begin_once(&self, request: &Request, id: &str) -> Result<Following, Refusal> {
        let hash = request.hash(self.agent(&request.agent)?);
        match self.history(id).await {
            Err(error) if error.code == Code::UnknownRun => self.begin(request, id).await,
            Err(error) => Err(error.into()),
            Ok(earlier) if earlier.start().request() == Some(&hash) => {
                Ok(Following::new(self, id, 0))
            }
            Ok(_) => Err(Refusal::new(
                Code::KeyReused,
                format!("this idempotency key began the run {id}, with another request"),
            )),
        }
    }

    async fn begin(&self, request: &Request, id: &str) -> Result<Following, Refusal> {
        let agent = self.agent(&request.agent)?;
        let prepared = agent.prepared.for_request(request.session.clone(), request.hash(agent));
        let prepared = prepared.for_user(self.user());
        self.check_user_budget().await?;
        let claim = match &request.session {
            Some(session) => {
                agent.engine.check(&prepared, false).map_err(|error| match error.code {
                    Code::Usage => Refusal::of_field("session_id", error.message),
                    _ => error.into(),
                })?;
                Some(self.claim_session(self.log(session), Some(id)).await?)
            }
            None => None,
        };
        let place = self.0.places.clone().try_acquire_owned().map_err(|_| {
            if self.is_draining() {
                return super::draining().into();
            }
            Refusal::new(Code::TooManyRuns, "the server is advancing as many runs as it may")
        })?;
        let mut ticket = Ticket::new(self, &agent.engine, id, Some(place), |options| options);
        ticket.engine = ticket.engine.with_deps(request.deps.clone());
        ticket.engine = ticket.engine.with_history(request.history.clone());
        if let Some(claim) = &claim {
            claim.give_to(id).await?;
        }
        let creating = ticket.engine.create(&prepared, request.inputs.clone(), Some(id.to_owned()));
        let held = Box::pin(creating).await?;
        drop(claim);
        let job = ticket.holding(held, 0);
        self.0.metrics.started(agent.name());
        let following = Following::new(self, id, 0);
        self.0.runner.wake(job).await?;
        Ok(following)
    }
}
