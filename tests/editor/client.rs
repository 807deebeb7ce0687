//! An editor's side of the language server protocol.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Instant;

use serde_json::{Value, json};

use crate::support::Project;

pub(crate) struct Editor {
    pub(crate) project: Project,
    pub(crate) server: Child,
    output: BufReader<ChildStdout>,
    /// When the last byte of the latest message came.
    pub(crate) heard_at: Instant,
}

impl Editor {
    pub(crate) fn start() -> Editor {
        Editor::start_through(|server| server)
    }

    pub(crate) fn start_through(wrap: impl FnOnce(Command) -> Command) -> Editor {
        let project = Project::new("");
        let mut command = wrap(project.command(&["lsp"]));
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(server.stdout.take().unwrap());
        let mut editor = Editor { project, server, output, heard_at: Instant::now() };
        editor.ask("initialize", json!({"capabilities": {}}));
        editor.send(json!({"method": "initialized", "params": {}}));
        editor
    }

    pub(crate) fn uri(&self, file: &str) -> String {
        format!("file://{}", self.project.path(file).display())
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        let body = message.to_string();
        let framed = format!("Content-Length: {}\r\n\r\n{body}", body.len());
        self.server.stdin.as_mut().unwrap().write_all(framed.as_bytes()).unwrap();
    }

    fn wait_for(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            let head: Vec<String> =
                self.output.by_ref().lines().take(2).map(Result::unwrap).collect();
            let length =
                head.first().expect("the server is still there").rsplit(' ').next().unwrap();
            let mut body = vec![0; length.parse().unwrap()];
            self.output.read_exact(&mut body).unwrap();
            self.heard_at = Instant::now();
            let message = serde_json::from_slice(&body).unwrap();
            if is_wanted(&message) {
                return message;
            }
        }
    }

    /// The whole response.
    pub(crate) fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({"id": 1, "method": method, "params": params}));
        self.wait_for(|message| message["id"] == 1)
    }

    pub(crate) fn diagnostics(&mut self, file: &str) -> Value {
        let uri = self.uri(file);
        self.wait_for(|message| message["params"]["uri"] == uri)["params"]["diagnostics"].take()
    }

    pub(crate) fn change(&mut self, file: &str, text: &str) {
        let params =
            json!({"textDocument": {"uri": self.uri(file)}, "contentChanges": [{"text": text}]});
        self.send(json!({"method": "textDocument/didChange", "params": params}));
    }

    /// Gives a document this text, and waits for its diagnostics.
    pub(crate) fn type_in(&mut self, file: &str, text: &str) -> Value {
        self.change(file, text);
        self.diagnostics(file)
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        // The server leaves when its input closes.
        self.server.wait().ok();
    }
}
