//! One run of a test, with a script for the model and the people, and stubs for the world.

use std::sync::Arc;

use alc_ir::{Builtin, ContextTool, Endpoint, FnId, Loaded, Test, ToolBody, Value};
use alc_journal::{Answer, History, Question, Start};
use alc_ports::{
    CheckRequest, Clock, Code, Model, ModelError, ModelRequest, Reply, ToolError, ToolRequest,
    Tools, Verdict,
};
use alc_providers::{Mock, Providers};
use alc_runtime::{Advanced, Ports, call_pure};
use alc_store::MemoryStore;
use async_trait::async_trait;
use tokio_util::sync::CancellationToken;

use super::clock::SkippingClock;
use crate::outcome::to_value;
use crate::overrides::MOCK;
use crate::wiring::{HostTools, Settings};
use crate::{Error, Externals, Options, Trace};

pub(super) async fn play(
    loaded: &Arc<Loaded>,
    test: &Test,
    mut start: Start,
    options: &Options,
    trace: &mut Option<Trace>,
) -> Result<Result<Value, Error>, String> {
    let text = |error: Error| error.to_string();
    let store = Arc::new(MemoryStore::default());
    let mock = if test.script.is_empty() {
        Mock::echo()
    } else {
        Mock::scripted(&test.script).map_err(text)?
    };
    let settings = Settings::of(options, loaded.program()).map_err(text)?;
    let real = settings.tools(loaded.program(), options, &Externals::new());
    let clock = Arc::new(SkippingClock::default());
    let ports = Ports {
        model: Arc::new(Scripted(Providers::new(Arc::new(|_| None), mock))),
        tools: Arc::new(Stubbed {
            real,
            loaded: loaded.clone(),
            stubs: test.stubs.clone(),
            clock: clock.clone(),
        }),
        memory: store.clone(),
        clock: clock.clone(),
        observer: None,
        throttle: None,
    };
    settings
        .sources(options)
        .gather(loaded.program(), test.run, &Default::default(), &mut start)
        .map_err(text)?;
    let history = History::open(loaded, start, clock.now()).map_err(text)?;
    let journals = alc_journal::Journals::new(store);
    let mut run =
        alc_runtime::Run::adopt(&journals, loaded.clone(), history).await.map_err(text)?;
    let mut answers = test.answers.iter();
    loop {
        let advanced =
            clock.drive(run.advance(&ports, &CancellationToken::new())).await.map_err(text)?;
        *trace = Some(run.history(History::trace));
        let pending = match advanced {
            Advanced::Done(_) if answers.len() > 0 => {
                return Err(format!("{} of its `:answers` were never asked for", answers.len()));
            }
            Advanced::Done(result) => return Ok(result),
            Advanced::Paused => run.history(History::pending).into_iter().next(),
            Advanced::Interrupted => None,
        };
        let pending = pending.ok_or("the run stopped")?;
        match (answers.next(), pending.deadline) {
            (Some(said), _) => run
                .answer(
                    Some(&pending.id),
                    answer_to(&pending.question, said),
                    "the test",
                    clock.now(),
                )
                .await
                .map_err(text)?,
            // Nobody answers, so the timeout around the question ends, without the wait.
            (None, Some(deadline)) => clock.skip_to(deadline),
            (None, None) => {
                return Err(format!(
                    "it waits for a person, and `:answers` has no more: {}",
                    to_value(&pending.question).unwrap_or_default()
                ));
            }
        }
    }
}

fn answer_to(question: &Question, said: &Value) -> Answer {
    match (question, said) {
        (Question::Input { .. }, _) | (Question::Stuck { .. }, Value::Str(_)) => {
            Answer::Reply(said.clone())
        }
        (_, Value::Bool(true)) => Answer::Approve,
        (_, Value::Record(_)) => Answer::Edit(said.clone()),
        _ => Answer::Reject(said.as_str().unwrap_or("").to_owned()),
    }
}

/// Plays every model, and leaves each its own name, price and limits.
struct Scripted(Providers);

#[async_trait]
impl Model for Scripted {
    async fn complete(
        &self,
        request: &ModelRequest<'_>,
        on_text: &(dyn for<'a> Fn(&'a str) + Send + Sync),
    ) -> Result<Reply, ModelError> {
        let endpoint = Endpoint { provider: MOCK.to_owned(), ..request.endpoint.clone() };
        self.0.complete(&ModelRequest { endpoint: &endpoint, ..*request }, on_text).await
    }

    async fn count(&self, request: &ModelRequest<'_>) -> Result<Option<u64>, ModelError> {
        let endpoint = Endpoint { provider: MOCK.to_owned(), ..request.endpoint.clone() };
        self.0.count(&ModelRequest { endpoint: &endpoint, ..*request }).await
    }
}

struct Stubbed {
    real: HostTools,
    loaded: Arc<Loaded>,
    stubs: Vec<(String, FnId)>,
    clock: Arc<SkippingClock>,
}

impl Stubbed {
    fn stub(&self, request: &ToolRequest<'_>) -> Option<FnId> {
        self.stubs.iter().find(|stub| request.tool.answers_to(&stub.0)).map(|stub| stub.1)
    }
}

#[async_trait]
impl Tools for Stubbed {
    fn screen(&self, request: &ToolRequest<'_>) -> Result<(), Error> {
        self.real.screen(request)
    }

    async fn snapshot(&self, _: &ToolRequest<'_>) -> Result<Option<Value>, Error> {
        Ok(None)
    }

    async fn call(&self, request: &ToolRequest<'_>) -> Result<Value, ToolError> {
        let tool = request.tool;
        let is_local = match &tool.body {
            _ if tool.postgres_secret().is_some() => false,
            ToolBody::Builtin(builtin) => builtin.is_file_tool() || *builtin == Builtin::Calculator,
            ToolBody::Command { .. } | ToolBody::Sql { .. } => !tool.effect.is_side_effect(),
            // A test leaves the memory of real runs as it is.
            ToolBody::Context(ContextTool::AppendMemory(_)) => return Ok(Value::Null),
            ToolBody::Context(ContextTool::SaveSkill(_)) => {
                return Ok(request.args.get("name").cloned().unwrap_or_default());
            }
            ToolBody::Context(_) | ToolBody::Executor(_) => true,
            _ => false,
        };
        match self.stub(request) {
            Some(stub) => {
                Ok(call_pure(&self.loaded, stub, vec![request.args.clone()], request.deps.clone())
                    .await?)
            }
            None if is_local => self.clock.in_real_time(self.real.call(request)).await,
            None => Err(Error::new(
                Code::UnboundTool,
                format!("a test does not run `{0}`: add `:stubs (({0} …))`", tool.name),
            )
            .into()),
        }
    }

    async fn restore(&self, request: &ToolRequest<'_>, snapshot: &Value) -> Result<(), Error> {
        self.real.restore(request, snapshot).await
    }

    async fn reap(&self, _: &str) {}

    async fn check(&self, request: &CheckRequest<'_>) -> Verdict {
        self.clock.in_real_time(self.real.check(request)).await
    }
}
