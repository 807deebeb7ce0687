//! Runs an executor's program on an artifact, in its sandbox.

use std::io::ErrorKind;
use std::path::PathBuf;
use std::time::Duration;

use alc_ir::{Sandbox, SandboxBackend, Status};
use alc_ports::{Code, Failure};
use alc_ports::{Enclosure, Exit, Launch, Limit};

use super::{Fault, Job, fault};
use crate::process::{self, Streams};
use crate::request;

const MAX_OUTPUT_BYTES: usize = 1 << 20;
const TIME_TO_STATE_VERSION: Duration = Duration::from_secs(120);

pub(super) struct Program {
    pub name: &'static str,
    /// Completes "install …".
    pub source: &'static str,
}

/// What a program has beside the artifact.
#[derive(Default)]
pub(super) struct Setup {
    pub args: Vec<String>,
    pub dir: Option<PathBuf>,
    pub inputs: Vec<PathBuf>,
    pub env: Vec<(String, String)>,
}

pub(super) struct Ran {
    pub version: String,
    /// Its exit code, or why it did not reach its end.
    pub ended: Result<i32, Fault>,
    pub stdout: String,
    pub stderr: String,
}

impl Program {
    fn missing(&self, why: impl std::fmt::Display) -> Failure {
        let Program { name, source } = self;
        Failure::new(Code::MissingProgram, format!("`{name}` {why}: install {source}"))
    }

    /// A container's programs are its own.
    pub(super) fn check(&self, sandbox: Option<&Sandbox>) -> Result<(), Failure> {
        let is_here = sandbox.is_none_or(|sandbox| sandbox.backend == SandboxBackend::Local);
        let file = format!("{}{}", self.name, std::env::consts::EXE_SUFFIX);
        let path = std::env::var_os("PATH").unwrap_or_default();
        if is_here && !std::env::split_paths(&path).any(|folder| folder.join(&file).is_file()) {
            return Err(self.missing("is not on the PATH"));
        }
        Ok(())
    }

    pub(super) async fn run(
        &self,
        job: &Job<'_>,
        setup: Setup,
        input: &str,
    ) -> Result<Ran, Failure> {
        let sandbox = job.sandbox.clone();
        let scratch = || if sandbox.is_some() { "/tmp".into() } else { std::env::temp_dir() };
        let dir = setup.dir.unwrap_or_else(scratch);
        let mut launch = Launch::new(self.name, ["--version"], dir, job.request.key);
        launch.env = setup.env;
        launch.enclosure = sandbox.map(|sandbox| {
            let mut enclosure = Enclosure::new(sandbox);
            enclosure.inputs = setup.inputs;
            enclosure
        });

        // This also keeps a broken installation from being blamed on the artifact.
        let probe = self.start(job, &launch, "", TIME_TO_STATE_VERSION).await?;
        if !matches!(probe.ended, Ok(0)) {
            let why = probe.ended.err().map_or(probe.stderr, |fault| fault.message);
            return Err(self.missing(format!("does not run ({})", why.trim())));
        }
        launch.args = setup.args;
        let ran = self.start(job, &launch, input, request::timeout(job.request)).await?;
        Ok(Ran { version: probe.stdout.trim().to_owned(), ..ran })
    }

    async fn start(
        &self,
        job: &Job<'_>,
        launch: &Launch,
        input: &str,
        time: Duration,
    ) -> Result<Ran, Failure> {
        let redactor = &job.config.redactor;
        let mut streams = Streams::new(MAX_OUTPUT_BYTES, redactor);
        let exit = process::run(job.spawner, launch, input.as_bytes(), time, &mut streams).await;
        let exit = exit.map_err(|error| match error.kind() {
            ErrorKind::Unsupported => Failure::new(Code::SandboxUnavailable, error.to_string()),
            _ => self.missing(format!("could not start ({error})")),
        })?;
        let limits = launch.enclosure.as_ref().map(|enclosure| enclosure.sandbox.limits);
        let ended = match (streams.exceeded.zip(limits), exit) {
            (Some((limit, limits)), _) => {
                let is_time = limit == Limit::CpuTime;
                let status = if is_time { Status::Timeout } else { Status::PolicyViolation };
                Err(fault(status, format!("it passed {}", limit.describe(&limits))))
            }
            _ if streams.stdout.total() > MAX_OUTPUT_BYTES => {
                let why = format!("it printed over {MAX_OUTPUT_BYTES} bytes");
                Err(fault(Status::PolicyViolation, why))
            }
            (_, None) => Err(fault(Status::Timeout, format!("it did not finish in {time:?}"))),
            (_, Some(Exit::Signal(signal))) => {
                Err(fault(Status::RuntimeError, format!("it was ended by signal {signal}")))
            }
            (_, Some(Exit::Code(code))) => Ok(code),
        };
        // Redaction can make the text longer.
        let stdout = streams.stdout.text(16 * MAX_OUTPUT_BYTES, redactor);
        Ok(Ran { version: String::new(), ended, stdout, stderr: streams.stderr.end(redactor) })
    }
}
