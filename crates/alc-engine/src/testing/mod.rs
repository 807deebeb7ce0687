//! Runs a program's `define-test`s, offline: each by its script, or by its recording.

mod clock;
#[cfg(feature = "hostile")]
pub mod hostile;
mod scripted;

use std::sync::Arc;

use alc_ir::evaluator::Surroundings;
use alc_ir::{Entry, EntryKind, Expr, Function, Loaded, ModelConfig, Program, Test, Type, Value};
use alc_journal::{History, Start};
use alc_runtime::call_pure;
use scripted::play;

use crate::outcome::to_value;
use crate::overrides::MOCK;
use crate::{Error, Options, Trace, servers};

pub struct TestReport {
    /// Why the test failed, if it did.
    pub problem: Option<String>,
    pub trace: Option<Trace>,
}

/// A program's tests, each an entry point of one loaded copy. Only a test that has a recording or
/// reaches an MCP server needs a copy of its own.
pub struct Suite {
    loaded: Arc<Loaded>,
    /// For each test.
    inputs: Vec<Value>,
}

impl Suite {
    pub fn new(mut program: Program) -> Result<Suite, Error> {
        let tests = std::mem::take(&mut program.tests);
        let entries = tests.iter().zip(1..).map(|(test, n)| entry_for(&mut program, test, n));
        let inputs;
        (program.entries, inputs) = entries.unzip();
        program.tests = tests;
        let endpoints = alc_stdlib::catalog::endpoint(MOCK, Some(MOCK)).into_iter().collect();
        program.default_model =
            Some(program.add_model(ModelConfig { endpoints, ..ModelConfig::default() }));
        Ok(Suite { loaded: Arc::new(Loaded::never_stored(program)?), inputs })
    }

    pub fn tests(&self) -> &[Test] {
        &self.loaded.program().tests
    }

    /// Runs the test at `index`. File tools and checks work for real, in the workspace of `options`.
    pub async fn run(&self, index: usize, options: &Options) -> TestReport {
        let mut trace = None;
        let problem = self.judge(index, options, &mut trace).await.err();
        TestReport { problem, trace }
    }

    /// With the tools that the test gives its MCP servers, if it reaches any.
    fn for_script(&self, test: &Test) -> Result<Arc<Loaded>, Error> {
        if servers::importers(self.loaded.program(), test.run).is_empty() {
            return Ok(self.loaded.clone());
        }
        let mut program = self.loaded.program().clone();
        servers::link_for_test(&mut program, test)?;
        Ok(Arc::new(Loaded::never_stored(program)?))
    }

    /// With the name and the servers' tools that the recorded run had.
    fn for_recording(
        &self,
        entry: &Entry,
        history: &History,
        bundle: &str,
    ) -> Result<Arc<Loaded>, Error> {
        let mut program = self.loaded.program().clone();
        program.entries = vec![Entry { name: history.start().entry.clone(), ..entry.clone() }];
        let bundle = history.moved_to().unwrap_or(bundle);
        servers::relink(&mut program, &Program::from_bundle(bundle.as_bytes())?)?;
        Ok(Arc::new(Loaded::new(program)?))
    }

    async fn judge(
        &self,
        index: usize,
        options: &Options,
        trace: &mut Option<Trace>,
    ) -> Result<(), String> {
        let text = |error: Error| error.to_string();
        let (test, entry) = (&self.tests()[index], &self.loaded.program().entries[index]);
        let result = match &test.recording {
            Some(recording) => {
                let (history, bundle) = History::import(recording).map_err(text)?;
                let loaded = self.for_recording(entry, &history, &bundle).map_err(text)?;
                replay(&loaded, &Arc::new(history), &bundle, trace).await
            }
            None => {
                let deps =
                    if test.deps.is_null() { Value::empty_record() } else { test.deps.clone() };
                let start = Start {
                    run_id: "test".to_owned(),
                    entry: entry.name.clone(),
                    input: self.inputs[index].clone(),
                    deps,
                    ..Start::default()
                };
                play(&self.for_script(test).map_err(text)?, test, start, options, trace).await
            }
        }?;
        let answer = match (result, &test.expect_error) {
            (Ok(answer), None) => answer,
            (Ok(answer), Some(wanted)) => {
                return Err(format!("it should fail with {wanted}, and gave {}", answer.to_json()));
            }
            (Err(error), _) if test.expects_failure(error.code.name(), error.class()) => {
                Value::Null
            }
            (Err(error), _) => return Err(error.to_string()),
        };
        let Some(expect) = test.expect else { return Ok(()) };
        let args = vec![answer.clone(), to_value(trace).unwrap_or_default()];
        match call_pure(&self.loaded, expect, args, test.deps.clone()).await {
            Ok(Value::Bool(true)) => Ok(()),
            Ok(_) => Err(format!("`:expect` does not hold of {}", answer.to_json())),
            Err(error) => Err(format!("`:expect` failed on {}: {error}", answer.preview())),
        }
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

/// The test's expression as an entry point, and the input for that.
fn entry_for(program: &mut Program, test: &Test, number: usize) -> (Entry, Value) {
    let (input, deps, given) = match tested(program, test) {
        Some((entry, given)) if entry.deps.has_field(|it| it.untrusted || it.private) => {
            (entry.input, entry.deps, given)
        }
        Some((entry, given)) => (entry.input, Type::Any, given),
        None => (Type::Any, Type::Any, Value::Null),
    };
    let run = &program[test.run];
    let function = Function { params: 1, slots: run.slots.max(1), ..run.clone() };
    let entry = Entry {
        name: format!("test-{number}"),
        kind: EntryKind::Workflow,
        description: String::new(),
        function: program.add_function(function),
        input,
        output: Type::Any,
        deps,
        harness: None,
        imported: false,
    };
    (entry, given)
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
