//! Temporal's own development server, on a free loopback port.

use std::net::TcpListener;
use std::process::{Child, Command, Stdio};

use serde_json::Value;

use crate::serving::server::eventually;
use crate::support::Output;

pub(super) struct DevServer {
    port: u16,
    folder: tempfile::TempDir,
    process: Option<Child>,
}

fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

impl DevServer {
    pub(super) fn start() -> DevServer {
        let mut server = DevServer { port: 0, folder: tempfile::tempdir().unwrap(), process: None };
        server.launch(free_port);
        server
    }

    /// Kills it. Its database stays.
    pub(super) fn stop(&mut self) {
        if let Some(mut process) = self.process.take() {
            let _ = process.kill();
            let _ = process.wait();
        }
    }

    pub(super) fn restart(&mut self) {
        let port = self.port;
        self.launch(|| port);
    }

    /// Another process may take one of its ports first, and then we try again.
    fn launch(&mut self, port: impl Fn() -> u16) {
        let log = self.folder.path().join("log");
        eventually("Temporal started", || {
            if self.process.as_mut().is_none_or(|process| process.try_wait().unwrap().is_some()) {
                self.port = port();
                let mut command = self.command("server start-dev --headless --ip 127.0.0.1");
                command
                    .args(["--port", &self.port.to_string(), "--db-filename", "temporal.db"])
                    .args(["--sqlite-pragma", "synchronous=off"])
                    .args(["--dynamic-config-value", "frontend.enableServerVersionCheck=false"])
                    .stdout(std::fs::File::create(&log).unwrap())
                    .stderr(Stdio::null());
                let spawned = command.spawn();
                self.process = Some(spawned.expect("`cargo xtask test` installs `temporal`"));
            }
            let greeting = format!("localhost:{}", self.port);
            std::fs::read_to_string(&log).unwrap().contains(&greeting).then_some(())
        });
    }

    pub(super) fn address(&self) -> String {
        format!("127.0.0.1:{}", self.port)
    }

    /// Points `command` at this server, and away from the developer's own settings.
    pub(super) fn aim(&self, command: &mut Command) {
        for (name, _) in std::env::vars_os() {
            if name.to_string_lossy().starts_with("TEMPORAL_") {
                command.env_remove(name);
            }
        }
        command.env("TEMPORAL_ADDRESS", self.address());
        command.env("TEMPORAL_CONFIG_FILE", self.folder.path().join("none.toml"));
    }

    fn command(&self, words: &str) -> Command {
        let mut command = Command::new("temporal");
        command.args(words.split(' ')).current_dir(&self.folder).stdin(Stdio::null());
        self.aim(&mut command);
        command
    }

    /// What Temporal's command line prints.
    #[track_caller]
    pub(super) fn ask(&self, words: &str) -> Output {
        Output::of(&mut self.command(words)).exits(0)
    }

    /// `run` is its path in the gateway.
    #[track_caller]
    pub(super) fn workflow(&self, verb: &str, run: &str) -> Output {
        let id = run.rsplit('/').next().unwrap();
        self.ask(&format!("workflow {verb} --workflow-id alc/{id}"))
    }

    #[track_caller]
    pub(super) fn describe(&self, run: &str) -> Value {
        self.workflow("describe --output json", run).json()
    }

    #[track_caller]
    pub(super) fn sees_the_end_of(&self, run: &str, status: &str) {
        let ended = eventually("the workflow ended", || {
            let status = self.describe(run)["workflowExecutionInfo"]["status"].take();
            (status != "WORKFLOW_EXECUTION_STATUS_RUNNING").then_some(status)
        });
        assert_eq!(ended, format!("WORKFLOW_EXECUTION_STATUS_{status}"));
    }
}

impl Drop for DevServer {
    fn drop(&mut self) {
        self.stop();
    }
}
