//! The `claude` program, used as a model: alc keeps the tools, the gates and the history.

mod output;
mod session;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use alc_ir::{Endpoint, Feature};
use alc_ports::{Code, Failure, Redactor};
use alc_ports::{Exit, Launch, ModelError, ModelRequest, Reply, Spawner};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::target::{self, Env, Secrets};
use crate::{OnText, faults};
use output::Outcome;
use session::{Place, Transcript};

/// What `claude setup-token` gives. The spawner hides it from every child, so it is handed on.
pub(crate) const TOKEN_VARIABLE: &str = "CLAUDE_CODE_OAUTH_TOKEN";
const LONGEST_STDERR: u64 = 64 << 10;

const FLAGS: &[&str] = &[
    "--print",
    "--input-format=stream-json",
    "--output-format=stream-json",
    "--verbose",
    "--include-partial-messages",
    "--max-turns=1",
    "--tools=",
    "--strict-mcp-config",
    "--setting-sources=",
    "--disable-slash-commands",
    "--safe-mode",
];

const VARIABLES: [(&str, &str); 3] = [
    // Otherwise `@path` in a tool's result makes it read that file, past every gate.
    ("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1"),
    // The runtime owns the retries and the compression.
    ("CLAUDE_CODE_MAX_RETRIES", "0"),
    ("DISABLE_COMPACT", "1"),
];

pub(crate) struct ClaudeCode<'a> {
    spawner: &'a dyn Spawner,
    program: PathBuf,
    credentials: Vec<(String, String)>,
    redactor: Redactor,
}

/// It is removed when it is dropped.
#[cfg(feature = "claude-code")]
fn private_file(text: &str) -> io::Result<tempfile::NamedTempFile> {
    let mut file = tempfile::NamedTempFile::new()?;
    io::Write::write_all(&mut file, text.as_bytes())?;
    Ok(file)
}

#[cfg(not(feature = "claude-code"))]
fn private_file(_: &str) -> io::Result<PathBuf> {
    Err(io::Error::other(Feature::ClaudeCode.missing("it").message))
}

impl<'a> ClaudeCode<'a> {
    pub(crate) fn resolve(
        endpoint: &Endpoint,
        env: &Env,
        spawner: Option<&'a dyn Spawner>,
    ) -> Result<ClaudeCode<'a>, Failure> {
        let label = endpoint.label();
        if !cfg!(feature = "claude-code") {
            return Err(Feature::ClaudeCode.missing(&format!("the model {label}")));
        }
        let missing =
            |what: &str| Failure::new(Code::FeatureNotInstalled, format!("{label} {what}"));
        let for_http = [
            ("a base URL", endpoint.base_url.is_some()),
            ("`:headers`", !endpoint.headers.is_empty()),
            ("`:extra-body`", !endpoint.extra_body.is_null()),
        ];
        if let Some((key, _)) = for_http.iter().find(|(_, given)| *given) {
            let message = format!("{label} cannot take {key}, since `claude` makes the requests");
            return Err(Failure::new(Code::Usage, message));
        }
        let spawner =
            spawner.ok_or_else(|| missing("starts a program, and none can start here"))?;
        let name = format!("claude{}", std::env::consts::EXE_SUFFIX);
        let program = std::env::split_paths(&env("PATH").unwrap_or_default())
            .map(|folder| folder.join(&name))
            .find(|path| path.is_absolute() && path.is_file())
            .ok_or_else(|| missing("needs the program `claude`, which is not on the PATH"))?;

        let mut secrets = Secrets::new(env, &label);
        let mut credentials = Vec::new();
        if let Some(variable) = &endpoint.api_key_env {
            credentials.push(("ANTHROPIC_API_KEY".to_owned(), secrets.required(variable)?));
        } else if let Ok(token) = secrets.required(TOKEN_VARIABLE) {
            credentials.push((TOKEN_VARIABLE.to_owned(), token));
        }
        Ok(ClaudeCode { spawner, program, credentials, redactor: secrets.into_redactor() })
    }

    /// `request` is in the text protocol already.
    pub(crate) async fn complete(
        &self,
        request: &ModelRequest<'_>,
        on_text: OnText<'_>,
    ) -> Result<Reply, ModelError> {
        let transcript = Transcript::of(request);
        let mut place = transcript.resumable();
        let error = loop {
            let input = transcript.input(place.is_some());
            match self.run(request, place.as_ref(), input, on_text).await {
                Ok(Outcome::Replied(reply, place)) => return Ok(transcript.mark(reply, place)),
                Ok(Outcome::NotStarted(_)) if place.is_some() => place = None,
                Ok(Outcome::NotStarted(failure)) => break failure.into(),
                Ok(Outcome::Failed(error)) => break error,
                Err(error) => {
                    let message = format!("cannot run {}: {error}", self.program.display());
                    break Failure::new(Code::ModelUnavailable, message).into();
                }
            }
        };
        Err(target::report(error, &request.endpoint.label(), &self.redactor))
    }

    async fn run(
        &self,
        request: &ModelRequest<'_>,
        place: Option<&Place>,
        input: String,
        on_text: OnText<'_>,
    ) -> io::Result<Outcome> {
        // An argument is short, and every user of the machine can read it.
        let system = private_file(request.system)?;
        let mut process = self.spawner.spawn(&self.launch(request, place, system.as_ref())).await?;

        let mut stdin = process.stdin;
        let feed = async move {
            // If it stops reading, its output says why.
            stdin.write_all(input.as_bytes()).await.ok();
            stdin.shutdown().await.ok();
        };
        let mut stderr = Vec::new();
        let drain = async {
            (&mut process.stderr).take(LONGEST_STDERR).read_to_end(&mut stderr).await.ok();
            tokio::io::copy(&mut process.stderr, &mut tokio::io::sink()).await.ok();
        };
        let read = output::read(&mut process.stdout, request.output_cap, on_text);
        // An outcome is the `Err`, so that it ends the other two.
        let ended = tokio::try_join!(async { read.await.map_or(Ok(()), Err) }, async {
            tokio::join!(feed, drain);
            Ok(())
        });
        Ok(match ended {
            Err(outcome) => {
                if matches!(outcome, Outcome::Replied(_, Some(_))) {
                    // It may still be writing the session.
                    process.group.wait().await?;
                }
                outcome
            }
            Ok(_) => {
                let exit = match process.group.wait().await? {
                    Exit::Code(code) => format!("exit code {code}"),
                    Exit::Signal(signal) => format!("signal {signal}"),
                };
                let said = String::from_utf8_lossy(&stderr);
                let message = format!("`claude` ended with no result ({exit}): {said}");
                Outcome::Failed(faults::broke_off(message))
            }
        })
    }

    fn launch(&self, request: &ModelRequest<'_>, place: Option<&Place>, system: &Path) -> Launch {
        static LAUNCHES: AtomicU64 = AtomicU64::new(0);
        let number = LAUNCHES.fetch_add(1, Ordering::Relaxed);
        let key = format!("claude-{}-{number}", std::process::id());
        // Sessions are kept by folder, so it must not move, and no agent should write in it.
        let root = self.program.ancestors().last().unwrap_or(&self.program);
        let mut launch = Launch::new(&self.program, FLAGS.iter().copied(), root, &key);
        launch.args.push(format!("--model={}", request.endpoint.name));
        launch.args.push(format!("--system-prompt-file={}", system.display()));
        if let Some(Place { session, message }) = place {
            // The session may go on past that message, as after a timeout or a rejected answer.
            launch.args.push(format!("--resume={session}"));
            launch.args.push(format!("--resume-session-at={message}"));
        }
        let cap = request.output_cap.to_string();
        let variables = VARIABLES.into_iter().chain([("CLAUDE_CODE_MAX_OUTPUT_TOKENS", &*cap)]);
        launch.env.extend(variables.map(|(name, value)| (name.to_owned(), value.to_owned())));
        launch.env.extend(self.credentials.iter().cloned());
        launch
    }
}
