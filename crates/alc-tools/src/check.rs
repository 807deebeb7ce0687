//! Checks of a run's work: a command of the author's, or the syntax of the files it changed.

use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use alc_ports::Failure;
use alc_ports::{CheckKind, CheckRequest, Enclosure, Exit, Launch, Spawner, Truth, Verdict};

use crate::files::{self, Jail};
use crate::output::DETAIL_BYTES;
use crate::process::{self, Streams};
use crate::request::blocking;
use crate::{Config, enclosure};

const COMPILE_PYTHON: &str =
    "import sys; sys.tracebacklimit = 0; compile(sys.stdin.buffer.read(), 'source', 'exec')";
const PYTHON: &[&str] = &["python3", "-I", "-S", "-B", "-W", "ignore", "-c", COMPILE_PYTHON];
const COMMON_JS: &[&str] = &["node", "--check", "--input-type=commonjs"];
const MODULE_JS: &[&str] = &["node", "--check", "--input-type=module"];

/// Each command parses its standard input. A file passes if one of them accepts it.
const PARSERS: &[(&str, &[&[&str]])] = &[
    ("py", &[PYTHON]),
    ("js", &[MODULE_JS, COMMON_JS]),
    ("mjs", &[MODULE_JS]),
    ("cjs", &[COMMON_JS]),
    (
        "rs",
        &[
            &["rustfmt", "--edition=2024"],
            &["rustfmt", "--edition=2021"],
            &["rustfmt", "--edition=2015"],
        ],
    ),
    ("go", &[&["gofmt", "-e"]]),
    ("rb", &[&["ruby", "-c"]]),
    ("php", &[&["php", "-n", "-l"]]),
];

fn verdict(truth: Truth, detail: impl Into<String>) -> Verdict {
    Verdict { truth, detail: detail.into() }
}

struct Checker<'a> {
    request: &'a CheckRequest<'a>,
    config: &'a Arc<Config>,
    spawner: &'a dyn Spawner,
    began: Instant,
}

pub(crate) async fn check(
    request: &CheckRequest<'_>,
    config: &Arc<Config>,
    spawner: &dyn Spawner,
) -> Verdict {
    let checker = Checker { request, config, spawner, began: Instant::now() };
    let checked = match request.kind {
        CheckKind::Command(line) => checker.command(line).await,
        CheckKind::Syntax { written, since_millis } => checker.syntax(written, since_millis).await,
    };
    checked.unwrap_or_else(|failure| verdict(Truth::Unknown, failure.message))
}

impl Checker<'_> {
    fn time_left(&self) -> Duration {
        Duration::from_millis(self.request.timeout_millis).saturating_sub(self.began.elapsed())
    }

    async fn run(&self, launch: &Launch, input: &[u8], on_timeout: Truth) -> (Verdict, Streams) {
        let mut streams = Streams::new(DETAIL_BYTES, &self.config.redactor);
        let program = launch.program.display();
        let verdict =
            match process::run(self.spawner, launch, input, self.time_left(), &mut streams).await {
                Err(e) if e.kind() == ErrorKind::NotFound => {
                    verdict(Truth::Unknown, format!("`{program}` is not installed"))
                }
                Err(error) => {
                    verdict(Truth::Unknown, format!("`{program}` could not start: {error}"))
                }
                Ok(_) if let Some(limit) = streams.excess(launch) => {
                    verdict(on_timeout, format!("it passed {limit}"))
                }
                Ok(None) => verdict(
                    on_timeout,
                    format!("timed out after {} ms", self.request.timeout_millis),
                ),
                Ok(Some(Exit::Code(0))) => verdict(Truth::True, ""),
                Ok(Some(Exit::Code(126 | 127))) => {
                    verdict(Truth::Unknown, "the command could not be run")
                }
                Ok(Some(Exit::Code(code))) => verdict(Truth::False, format!("exit code {code}")),
                Ok(Some(Exit::Signal(signal))) => {
                    verdict(Truth::False, format!("ended by signal {signal}"))
                }
            };
        (verdict, streams)
    }

    async fn command(&self, line: &str) -> Result<Verdict, Failure> {
        let root = files::root(self.config, self.request.confinement)?;
        let mut launch = process::shell(line, &root, self.request.key);
        enclosure::enclose(&mut launch, self.request.confinement, self.config)?;
        let (ran, streams) = self.run(&launch, &[], Truth::False).await;
        let detail = format!("{}\n{}", ran.detail, streams.last_words(&self.config.redactor));
        Ok(verdict(ran.truth, detail.trim()))
    }

    async fn syntax(&self, written: &[String], since_millis: u64) -> Result<Verdict, Failure> {
        let jail = Arc::new(Jail::new(self.config, self.request.confinement)?);
        let (walker, written, time) = (jail.clone(), written.to_vec(), self.time_left());
        let changed =
            blocking(move || files::changed(&walker, &written, since_millis, time)).await?;
        let (mut wrong, mut unknown) = (Vec::new(), Vec::new());
        for path in changed {
            let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
            let parsers = PARSERS.iter().find(|entry| entry.0 == extension).map(|entry| entry.1);
            let is_json = extension == "json" && !allows_comments(&path);
            if parsers.is_none() && !is_json && !["sh", "bash"].contains(&extension.as_str()) {
                continue;
            }
            let found = match (jail.load(&path), parsers) {
                (Ok(None), _) => continue,
                (Err(failure), _) => verdict(Truth::Unknown, failure.message),
                (Ok(Some(source)), Some(parsers)) => self.parse(parsers, &source).await,
                (Ok(Some(source)), None) => parse_in_process(&source, is_json),
            };
            let line = format!("{}: {}", path.display(), found.detail);
            match found.truth {
                Truth::True => {}
                Truth::False => wrong.push(line),
                Truth::Unknown => unknown.push(line),
            }
        }
        Ok(match (wrong.is_empty(), unknown.is_empty()) {
            (false, _) => verdict(Truth::False, wrong.join("\n")),
            (true, false) => verdict(Truth::Unknown, unknown.join("\n")),
            (true, true) => verdict(Truth::True, ""),
        })
    }

    async fn parse(&self, parsers: &[&[&str]], source: &[u8]) -> Verdict {
        let mut first = None;
        for argv in parsers {
            // Outside the workspace, whose files could configure the tool or choose its version.
            let mut launch = Launch::new(argv[0], argv[1..].iter().copied(), "/", self.request.key);
            launch.enclosure = self.request.confinement.sandbox.clone().map(Enclosure::new);
            let (ran, streams) = self.run(&launch, source, Truth::Unknown).await;
            if ran.truth != Truth::False {
                return ran;
            }
            let complaint =
                if streams.stderr.total() > 0 { streams.stderr } else { streams.stdout };
            let complaint = complaint.text(DETAIL_BYTES / 2, &self.config.redactor);
            // rustup's stand-in for a component that is missing fails as a parser would.
            let is_missing = complaint.contains("rustup") && !complaint.contains("<stdin>");
            first.get_or_insert(verdict(
                if is_missing { Truth::Unknown } else { Truth::False },
                complaint.trim(),
            ));
        }
        first.unwrap_or_else(|| verdict(Truth::True, ""))
    }
}

/// These are named `.json`, yet their readers accept comments.
fn allows_comments(path: &Path) -> bool {
    let starts = ["tsconfig", "jsconfig", ".eslintrc", ".vscode", ".devcontainer"];
    path.iter().any(|part| starts.iter().any(|start| part.to_string_lossy().starts_with(start)))
}

fn parse_in_process(source: &[u8], is_json: bool) -> Verdict {
    let source = &*alc_ir::decode_text_lossy(source);
    let parsed = if is_json {
        Some(
            serde_json::from_str::<serde::de::IgnoredAny>(source)
                .map(drop)
                .map_err(|e| e.to_string()),
        )
    } else {
        alc_shell::check_syntax(&source.replace("\r\n", "\n"))
    };
    match parsed {
        Some(Ok(())) => verdict(Truth::True, ""),
        Some(Err(why)) => verdict(Truth::False, why),
        None => verdict(Truth::Unknown, "it is too long or too deeply nested to check"),
    }
}
