//! Runs a `define-test`: offline, with a script for the model and stubs for the world.

mod clock;
#[cfg(feature = "hostile")]
pub mod hostile;

use std::sync::Arc;

use alc_ir::Loaded;
use alc_ir::evaluator::Surroundings;
use alc_ir::{
    Builtin, ContextTool, Endpoint, Entry, EntryKind, Expr, FnId, Function, ModelConfig, Program,
    Test, ToolBody, Type, Value,
};
use alc_journal::{Answer, History, Question, Start};
use alc_ports::Code;
use alc_ports::{
    CheckRequest, Clock, Model, ModelError, ModelRequest, Reply, ToolError, ToolRequest, Tools,
    Verdict,
};
use alc_providers::{Mock, Providers};
use alc_runtime::Ports;
use alc_runtime::{Advanced, call_pure};
use alc_store::MemoryStore;
use async_trait::async_trait;
use clock::SkippingClock;
use tokio_util::sync::CancellationToken;

use crate::outcome::to_value;
use crate::overrides::MOCK;
use crate::wiring::{HostTools, Settings};
use crate::{Error, Externals, Options, Trace};

pub struct TestReport {
    /// Why the test failed, if it did.
    pub problem: Option<String>,
    pub trace: Option<Trace>,
}

/// File tools and checks work for real, in the workspace of `options`.
pub async fn run_test(program: &Program, test: &Test, options: &Options) -> TestReport {
    let mut trace = None;
    let problem = judge(program, test, options, &mut trace).await.err();
    TestReport { problem, trace }
}

async fn judge(
    program: &Program,
    test: &Test,
    options: &Options,
    trace: &mut Option<Trace>,
) -> Result<(), String> {
    let recording = test
        .recording
        .as_deref()
        .map(History::import)
        .transpose()
        .map_err(|error| error.to_string())?;
    let name = recording.as_ref().map_or("test", |recording| &recording.0.start().entry);
    let (mut program, input) = with_entry(program, test, name);
    let load = || {
        if let Some((history, bundle)) = &recording {
            let bundle = history.moved_to().unwrap_or(bundle);
            crate::servers::relink(&mut program, &Program::from_bundle(bundle.as_bytes())?)?;
        } else {
            crate::servers::link_for_test(&mut program, test)?;
        }
        Loaded::new(program)
    };
    let loaded = Arc::new(load().map_err(|error| error.to_string())?);
    let result = match &recording {
        Some((history, bundle)) => replay(&loaded, &Arc::new(history.clone()), bundle, trace).await,
        None => play(&loaded, test, input, options, trace).await,
    }?;
    let answer = match (result, &test.expect_error) {
        (Ok(answer), None) => answer,
        (Ok(answer), Some(wanted)) => {
            return Err(format!("it should fail with {wanted}, and gave {}", answer.to_json()));
        }
        (Err(error), _) if test.expects_failure(error.code.name(), error.class()) => Value::Null,
        (Err(error), _) => return Err(error.to_string()),
    };
    let Some(expect) = test.expect else { return Ok(()) };
    let args = vec![answer.clone(), to_value(trace).unwrap_or_default()];
    match call_pure(&loaded, expect, args, test.deps.clone()).await {
        Ok(Value::Bool(true)) => Ok(()),
        Ok(_) => Err(format!("`:expect` does not hold of {}", answer.to_json())),
        Err(error) => Err(format!("`:expect` failed on {}: {error}", answer.preview())),
    }
}

/// The first entry point that the test's expression calls with a constant, and that constant. It is
/// the run's input, as rules see it.
fn tested(program: &mut Program, test: &Test) -> Option<(Entry, Value)> {
    let mut stack = vec![program[test.run].body];
    while let Some(id) = stack.pop() {
        stack.extend(program[id].expr.children().into_iter().rev());
        let Expr::Call { function, args } = &program[id].expr else { continue };
        let entry = program.entries.iter().find(|entry| entry.function == *function).cloned();
        let (Some(entry), [body]) = (entry, &args[..]) else { continue };
        let input = program.add_function(Function { body: *body, ..program[test.run].clone() });
        let around = Surroundings { deps: &test.deps, earlier: &[] };
        let input = alc_ir::evaluator::call_pure(program, input, &Value::Null, around);
        program.functions.pop();
        if let Ok(input) = input {
            return Some((entry, input));
        }
    }
    None
}

/// The program, with the test's expression as its one entry point, and the input for that.
fn with_entry(program: &Program, test: &Test, name: &str) -> (Program, Value) {
    let (mut program, run) = (program.clone(), test.run);
    let (input, deps, given) = match tested(&mut program, test) {
        Some((entry, given)) if entry.deps.has_field(|it| it.untrusted || it.private) => {
            (entry.input, entry.deps, given)
        }
        Some((entry, given)) => (entry.input, Type::Any, given),
        None => (Type::Any, Type::Any, Value::Null),
    };
    let function = program.add_function(Function {
        params: 1,
        slots: program[run].slots.max(1),
        ..program[run].clone()
    });
    let (name, description) = (name.to_owned(), String::new());
    let output = Type::Any;
    program.entries = vec![Entry {
        name,
        kind: EntryKind::Workflow,
        description,
        function,
        input,
        output,
        deps,
        harness: None,
        imported: false,
    }];
    let endpoints = alc_stdlib::catalog::endpoint(MOCK, Some(MOCK)).into_iter().collect();
    program.default_model =
        Some(program.add_model(ModelConfig { endpoints, ..ModelConfig::default() }));
    (program, given)
}

async fn replay(
    loaded: &Loaded,
    history: &Arc<History>,
    bundle: &str,
    trace: &mut Option<Trace>,
) -> Result<Result<Value, Error>, String> {
    let replayed =
        async { alc_runtime::replay(&*history.program(bundle)?, loaded, history, true).await };
    let replayed = replayed.await.map_err(|error| error.to_string())?;
    *trace = Some(history.trace());
    match (replayed.result, replayed.difference) {
        (Some(result), _) => Ok(result),
        (None, Some(found)) => Err(format!(
            "at {}, the recording has\n{}\nand the program asks for\n{}",
            found.at, found.recorded, found.replayed
        )),
        (None, None) => Err("the recorded run is not finished".to_owned()),
    }
}

async fn play(
    loaded: &Arc<Loaded>,
    test: &Test,
    input: Value,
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
    let deps = if test.deps.is_null() { Value::empty_record() } else { test.deps.clone() };
    let mut start = Start {
        run_id: "test".to_owned(),
        entry: "test".to_owned(),
        input,
        deps,
        ..Start::default()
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
