//! A user's folder, and the `alc` command run in it.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

pub(crate) fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

/// For a program that runs `alc` by name.
pub(crate) fn path_with_alc() -> std::ffi::OsString {
    let own = Path::new(env!("CARGO_BIN_EXE_alc")).with_file_name("");
    let rest = std::env::var_os("PATH").unwrap_or_default();
    std::env::join_paths([own].into_iter().chain(std::env::split_paths(&rest))).unwrap()
}

pub(crate) struct Project(tempfile::TempDir);

#[derive(Debug)]
pub(crate) struct Output {
    /// `None` if a signal ended it.
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Project {
    /// With `source` as its `agent.al`.
    pub(crate) fn new(source: &str) -> Project {
        let project = Project(tempfile::tempdir().unwrap());
        project.write("agent.al", source);
        project
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Project {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
        self
    }

    /// Empty for a file that is not there.
    pub(crate) fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    /// It sees none of the developer's own keys or settings, so it cannot reach a real vendor.
    pub(crate) fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_alc"));
        command.args(args).current_dir(self.0.path()).stdin(Stdio::null());
        for (name, _) in std::env::vars_os() {
            if name.to_str().is_some_and(|name| {
                name.starts_with("ALC_") || name.starts_with("OTEL_") || name.ends_with("_API_KEY")
            }) {
                command.env_remove(name);
            }
        }
        command
    }

    pub(crate) fn alc(&self, args: &[&str]) -> Output {
        Output::of(&mut self.command(args))
    }

    /// `args` is `approve` or `reject`, a run, and flags. It names the run's first question.
    pub(crate) fn answer(&self, args: &[&str]) -> Output {
        let store = args.windows(2).find(|pair| pair[0] == "--store").unwrap_or_default();
        let trace = self.alc(&[&["trace", args[1], "--json"], store].concat()).json();
        self.alc(&[args, &["--id", trace["pending"][0]["id"].as_str().unwrap()]].concat())
    }

    /// Runs `agent.al` as the run `r`, with `script` as its model, and prints the trace.
    pub(crate) fn play(&self, script: Value, args: &[&str]) -> Output {
        self.write("script.json", script.to_string());
        let run = [
            "run",
            "agent.al",
            "--model",
            "mock",
            "--script",
            "script.json",
            "--run-id",
            "r",
            "--json",
        ];
        self.alc(&[&run, args].concat())
    }
}

impl Output {
    pub(crate) fn of(command: &mut Command) -> Output {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub(crate) fn exits(self, code: i32) -> Output {
        assert_eq!(self.code, Some(code), "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub(crate) fn says(self, text: &str) -> Output {
        assert!(self.stderr.contains(text), "no `{text}` in stderr:\n{}", self.stderr);
        self
    }

    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}

impl From<std::process::Output> for Output {
    fn from(output: std::process::Output) -> Output {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Output {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

struct NoFiles;

impl alc_check::Files for NoFiles {
    fn read(&self, _: &str) -> std::io::Result<Vec<u8>> {
        Err(std::io::ErrorKind::NotFound.into())
    }
}

/// Compiles in this process, for tests that drive the runtime through its ports.
#[track_caller]
pub(crate) fn compile(source: &str) -> alc_ir::Program {
    let compiled = alc_check::compile("agent.al", source.as_bytes(), &NoFiles);
    let diagnostics = || alc_syntax::render_text(&compiled.sources, &compiled.diagnostics, false);
    compiled.program.clone().unwrap_or_else(|| panic!("{source}\n{}", diagnostics()))
}

/// Two traces are the same when this leaves them equal.
pub(crate) fn without_ids_and_times(mut trace: Value) -> Value {
    fn strip(value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(strip),
            Value::Object(fields) => {
                fields.retain(|name, _| {
                    !matches!(
                        &**name,
                        "run_id" | "started_at" | "finished_at" | "duration_ms" | "deadline"
                    )
                });
                fields.values_mut().for_each(strip);
            }
            _ => {}
        }
    }
    strip(&mut trace);
    trace
}
