//! Runs an artifact that a model wrote. Its faults are a status in the result; only a fault of the
//! machine or of the program is an error.

mod calculator;
mod child;
mod digest;
mod lean;
mod python;
mod smt;
pub(crate) mod sql;

use std::time::Instant;

use alc_ir::{Executor, Language, Sandbox, Status, Tool, ToolBody, Type, Value};
use alc_ports::{Code, Failure, Spawner, ToolRequest};

use crate::Config;
use crate::output::{DETAIL_BYTES, cut};
use crate::request::{self, blocking};
use crate::room::Room;

const MAX_ARTIFACT_BYTES: usize = 64 << 10;
const DIAGNOSTIC_BYTES: usize = 400;

/// Why an artifact has no value.
#[derive(Debug)]
struct Fault {
    status: Status,
    message: String,
}

fn fault(status: Status, message: impl Into<String>) -> Fault {
    Fault { status, message: message.into() }
}

struct Outcome {
    value: Result<Value, Fault>,
    /// The program that ran it, with its version.
    executor: String,
    trace: String,
    counts: Vec<(&'static str, u64)>,
    data_sha256: Option<String>,
}

impl Outcome {
    fn new(executor: impl Into<String>, value: Result<Value, Fault>) -> Outcome {
        let executor = executor.into();
        Outcome { value, executor, trace: String::new(), counts: Vec::new(), data_sha256: None }
    }
}

/// One artifact, and what it runs with.
struct Job<'a> {
    artifact: &'a str,
    output: &'a Type,
    sandbox: Option<Sandbox>,
    request: &'a ToolRequest<'a>,
    config: &'a Config,
    spawner: &'a dyn Spawner,
}

/// Finds what an executor or a `:sql` tool lacks, before a run pays for a model call.
pub(crate) fn check(tool: &Tool, config: &Config) -> Result<(), Failure> {
    let checked = match &tool.body {
        ToolBody::Sql { database, query } => sql::check_query(database, query, config),
        ToolBody::Executor(executor) => check_executor(executor, config),
        _ => Ok(()),
    };
    checked.map_err(|failure| {
        Failure::new(failure.code, format!("`{}` cannot run: {}", tool.name, failure.message))
    })
}

fn check_executor(executor: &Executor, config: &Config) -> Result<(), Failure> {
    let sandbox = executor.sandbox.as_ref();
    match &executor.language {
        Language::Calculator => Ok(()),
        Language::Sql { database, tables, .. } => sql::check_tables(database, tables, config),
        Language::Smt { prelude } => smt::check_prelude(prelude).and(smt::Z3.check(sandbox)),
        Language::Python { inputs } => {
            python::check_inputs(inputs, config).and(python::PYTHON.check(sandbox))
        }
        Language::Lean { .. } => lean::LEAN.check(sandbox),
    }
}

/// The built-in `calculator`.
pub(crate) async fn calculate(
    request: &ToolRequest<'_>,
    config: &Config,
) -> Result<Value, Failure> {
    let expression = request::text(request.args, "expression")?.to_owned();
    let arithmetic = |why| Failure::new(Code::Arithmetic, why);
    let number = blocking(move || calculator::evaluate(&expression).map_err(arithmetic)).await?;
    Ok(Room::of(request).fit(&config.redactor.text(&number), "")?.into())
}

pub(crate) async fn call(
    executor: &Executor,
    request: &ToolRequest<'_>,
    config: &Config,
    spawner: &dyn Spawner,
) -> Result<Value, Failure> {
    let artifact = &*alc_ir::decode_text_lossy(request::text(request.args, "artifact")?.as_bytes());
    let sandbox = Sandbox::nested(request.confinement.sandbox.as_ref(), executor.sandbox.as_ref());
    let job = Job { artifact, output: &executor.output, sandbox, request, config, spawner };
    let began = Instant::now();
    let outcome = match &executor.language {
        _ if artifact.len() > MAX_ARTIFACT_BYTES => {
            let why = format!("the artifact is longer than {MAX_ARTIFACT_BYTES} bytes");
            Outcome::new("", Err(fault(Status::PolicyViolation, why)))
        }
        _ if artifact.trim().is_empty() => {
            Outcome::new("", Err(fault(Status::ParseError, "the artifact is empty")))
        }
        Language::Calculator => {
            let (artifact, output) = (artifact.to_owned(), executor.output.clone());
            blocking(move || Ok(calculator::run(&artifact, &output))).await?
        }
        Language::Sql { database, tables, max_rows, max_steps } => {
            sql::run(&job, database, tables, *max_rows, *max_steps).await?
        }
        Language::Smt { prelude } => smt::run(&job, prelude).await?,
        Language::Python { inputs } => python::run(&job, inputs).await?,
        Language::Lean { imports, prelude } => lean::run(&job, imports, prelude).await?,
    };
    Ok(result(outcome, &job, began))
}

/// Text is redacted before it is cut, or a cut could leave half of a secret.
fn result(outcome: Outcome, job: &Job<'_>, began: Instant) -> Value {
    let redactor = &job.config.redactor;
    let typed = outcome.value.and_then(|value| {
        if !value.within_limits() {
            return Err(fault(Status::PolicyViolation, "the value is too large"));
        }
        let unfit = |why| fault(Status::TypeError, format!("the value does not fit: {why}"));
        job.output.conform(&redactor.value(&value)).map_err(unfit)
    });
    let (status, output, diagnostic) = match typed {
        Ok(value) => (Status::Ok, value, String::new()),
        Err(Fault { status, message }) => (status, Value::Null, message),
    };
    let millis = ("duration_ms", began.elapsed().as_millis() as u64);
    let counts = outcome.counts.into_iter().chain([millis]);
    Value::record([
        ("status", status.name().into()),
        ("output", output),
        ("diagnostic", cut(&redactor.text(diagnostic.trim()), DIAGNOSTIC_BYTES).into()),
        ("trace", cut(&redactor.text(outcome.trace.trim()), DETAIL_BYTES).into()),
        ("usage", Value::record(counts.map(|(name, count)| (name, Value::Int(count as i64))))),
        ("executor", outcome.executor.into()),
        ("data_sha256", outcome.data_sha256.map(Value::from).into()),
    ])
}
