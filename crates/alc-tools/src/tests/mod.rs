//! Tests through the `Tools` port. Each works in a temporary folder, and on its own listeners.

mod calculator;
#[cfg(unix)]
mod checks;
#[cfg(unix)]
mod files;
mod forbidden;
mod http;
mod media;
#[cfg(unix)]
mod processes;
#[cfg(unix)]
mod snapshots;
mod whole;

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use alc_ir::{Builtin, Piece, Template, Tool, ToolBody, Type, Value};
use alc_ports::{Confinement, ToolError, ToolRequest, Tools};
use alc_ports::{Failure, Redactor};
use serde_json::json;

use crate::{Config, Toolbox};

const SECRET: &str = "zq9/\"XJ-7vKw+Qz";

/// The workspace is `work`, in a folder that also has room for what lies outside it.
struct Bench {
    folder: tempfile::TempDir,
    config: Config,
    confinement: Confinement,
    deps: Value,
    body: Option<Value>,
    key: String,
    cap: usize,
    for_model: bool,
}

impl Bench {
    fn new() -> Bench {
        let folder = tempfile::tempdir().unwrap();
        let workspace = folder.path().join("work");
        fs::create_dir(&workspace).unwrap();
        let config = Config {
            workspace,
            program_dir: folder.path().to_owned(),
            protected: Vec::new(),
            databases: Vec::new(),
            hidden: Vec::new(),
            state_dir: Some(folder.path().join("state")),
            bindings: Default::default(),
            env: Arc::new(|name| (name == "PASS").then(|| SECRET.to_owned())),
            hidden_variables: Vec::new(),
            redactor: Redactor::new([("PASS".to_owned(), SECRET.to_owned())]),
        };
        let key = alc_ir::sha256_hex(folder.path().as_os_str().as_encoded_bytes());
        let deps = value(json!({"team": "a b"}));
        Bench {
            folder,
            config,
            confinement: Confinement::default(),
            deps,
            body: None,
            key,
            cap: 4_096,
            for_model: true,
        }
    }

    fn tools(&self) -> Toolbox {
        Toolbox::new(Arc::new(self.config.clone()), Arc::new(crate::Host::new(&self.config)))
    }

    fn path(&self, path: &str) -> PathBuf {
        self.config.workspace.join(path)
    }

    fn put(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
    }

    fn get(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    fn request<'a>(&'a self, tool: &'a Tool, args: &'a Value) -> ToolRequest<'a> {
        let Bench { deps, key, confinement, .. } = self;
        ToolRequest {
            tool,
            args,
            deps,
            body: self.body.as_ref(),
            key,
            confinement,
            max_output_bytes: self.cap,
            for_model: self.for_model,
        }
    }

    async fn call(&self, tool: &Tool, args: serde_json::Value) -> Result<Value, ToolError> {
        self.tools().call(&self.request(tool, &value(args))).await
    }

    fn screen(&self, tool: &Tool, args: serde_json::Value) -> Result<(), Failure> {
        self.tools().screen(&self.request(tool, &value(args)))
    }

    async fn ok(&self, name: &str, args: serde_json::Value) -> Value {
        self.call(&builtin(name), args).await.unwrap()
    }

    async fn err(&self, name: &str, args: serde_json::Value) -> Failure {
        known(self.call(&builtin(name), args).await)
    }
}

fn value(json: serde_json::Value) -> Value {
    serde_json::from_value(json).unwrap()
}

fn builtin(name: &str) -> Tool {
    Builtin::named(name).unwrap().tool(name)
}

fn tool(body: ToolBody, output: Type) -> Tool {
    Tool { name: "mine".to_owned(), input: Type::Dict, output, body, ..builtin("bash") }
}

fn command(argv: &[&str], output: Type) -> Tool {
    let env = vec![("MINE".to_owned(), template("«secret»"))];
    tool(ToolBody::Command { argv: argv.iter().map(|arg| template(arg)).collect(), env }, output)
}

/// Holes are written «so», which leaves braces to the shell and to JSON.
fn template(text: &str) -> Template {
    let pieces = text.split(['«', '»']).enumerate().filter(|piece| !piece.1.is_empty());
    let pieces = pieces.map(|(at, text)| match text {
        _ if at % 2 == 0 => Piece::Text(text.to_owned()),
        "secret" => Piece::Secret("PASS".to_owned()),
        "key" => Piece::CallKey,
        "team" | "base" => Piece::Dep(text.to_owned()),
        _ => Piece::Arg(text.to_owned()),
    });
    Template(pieces.collect())
}

#[track_caller]
fn known(result: Result<Value, ToolError>) -> Failure {
    let Err(ToolError::Failed(failure)) = result else { panic!("not a known failure: {result:?}") };
    failure
}

#[track_caller]
fn unknown(result: Result<Value, ToolError>) -> Failure {
    let Err(ToolError::Unknown(failure)) = result else { panic!("not unknown: {result:?}") };
    failure
}

#[track_caller]
fn assert_has(text: impl ToString, part: &str) {
    assert!(text.to_string().contains(part), "no `{part}` in: {}", text.to_string());
}

#[track_caller]
fn assert_no_part_of_the_secret(text: impl ToString) {
    let text = text.to_string();
    assert!(!["zq", "XJ", "Kw", "Qz"].iter().any(|part| text.contains(part)), "{text}");
}
