//! Other people's software at the far end: the official clients of each protocol, and an OTLP receiver.

mod a2a;
mod chat;
mod conformance;
mod mcp;
mod mcp_http;
mod phoenix;
mod telemetry;

use std::io::{BufRead, BufReader, Lines, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use crate::serving::server::{Gateway, eventually};
use crate::support::Project;

const SCRIPT: [&str; 2] = ["--script", "script.json"];

fn desk() -> Project {
    let project = Project::new(include_str!("desk.al"));
    let script = json!([
        {"agent": "clerk", "tool": "pay", "args": {"amount": 70}},
        {"agent": "clerk", "text": r#"{"refunded": true}"#},
        {"agent": "main", "tool": "calculator", "args": {"expression": "6 * 7"}},
        {"agent": "main", "text": "Сорок два."},
    ]);
    project.write("script.json", script.to_string());
    project
}

fn complaint() -> Value {
    json!({"order": "A-1", "complaint": "It came broken."})
}

fn installed(variable: &str) -> std::ffi::OsString {
    let missing = || panic!("{variable} is not set: use `cargo xtask test`, which installs it");
    std::env::var_os(variable).unwrap_or_else(missing)
}

/// A script of `sdk/`, from the copy that has the packages beside it.
fn node(script: &str) -> Command {
    let mut command = Command::new("node");
    command.arg(Path::new(&installed("ALC_TEST_SDK_SCRIPTS")).join(script));
    command
}

/// One of the official clients, in a process of its own.
struct Client {
    process: Child,
    replies: Lines<BufReader<ChildStdout>>,
}

impl Client {
    fn of(command: &mut Command) -> Client {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Client { replies: BufReader::new(process.stdout.take().unwrap()).lines(), process }
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        writeln!(self.process.stdin.as_ref().unwrap(), "{}", json!([method, params])).unwrap();
        self.hear()
    }

    fn hear(&mut self) -> Value {
        serde_json::from_str(&self.replies.next().expect("the client ended").unwrap()).unwrap()
    }

    #[track_caller]
    fn is_refused(&mut self, method: &str, params: Value, words: &str) {
        let reply = self.ask(method, params);
        assert!(reply["error"].as_str().is_some_and(|error| error.contains(words)), "{reply}");
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
