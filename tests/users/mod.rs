//! A server whose callers are users, each with a token of their own.

mod budget;
mod console;
mod issuer;
mod memory;
mod origins;
mod questions;
mod secrets;
mod tokens;
mod view;
mod walk;

pub(crate) use issuer::python;
use issuer::{AUDIENCE, ISSUER, Issuer};
use serde_json::{Value, json};

use crate::serving::server::{Gateway, Reply, path_of};
use crate::support::Project;
use crate::support::loopback::{Request, Response, Server, openai};

/// A message `TOOL ARGUMENTS` has that tool called, and `refuse` is refused. To anything else it
/// says all that it was sent, so that an answer shows whatever has leaked into a prompt.
fn obliging(request: &Request) -> Response {
    let messages = request.json()["messages"].take();
    let last = messages.as_array().unwrap().last().unwrap();
    let text = last["content"].as_str().filter(|_| last["role"] == "user");
    match text.and_then(|text| text.lines().next_back()?.split_once(' ')) {
        Some((tool, args)) if args.starts_with('{') => openai::call("c1", tool, args),
        Some(("refuse", _)) => Response::error(400, "invalid_request_error", "quota of acct-77"),
        _ if last["role"] == "tool" => openai::text("Done."),
        _ => openai::text(&messages.to_string()),
    }
}

struct Desk {
    gateway: Gateway,
    project: Project,
    issuer: Issuer,
    model: Server,
}

/// Someone with a token.
struct Caller<'a> {
    gateway: &'a Gateway,
    token: String,
}

impl Desk {
    fn open(flags: &[&str]) -> Desk {
        let flags = [&["--claim", "customer=sub"], flags].concat();
        Desk::of(Project::new(include_str!("desk.al")), &flags)
    }

    fn of(project: Project, flags: &[&str]) -> Desk {
        let (issuer, model) = (Issuer::new(), Server::answering(obliging));
        project.write("jwks.json", issuer.jwks(&["p256"]).to_string());
        Desk { gateway: Desk::serve(&project, &model, flags), project, issuer, model }
    }

    fn serve(project: &Project, model: &Server, flags: &[&str]) -> Gateway {
        let mut command = Gateway::command(project, flags);
        command.args(["--base-url", &model.url(), "--operator", "realm.roles=staff"]);
        command.args(["--jwks", "jwks.json", "--issuer", ISSUER, "--audience", AUDIENCE]);
        Gateway::of(command.env("ALC_RUN_TOKEN", "back-end").env("ALC_APPROVE_TOKEN", "root"))
    }

    fn bearer(&self, token: &str) -> Caller<'_> {
        Caller { gateway: &self.gateway, token: token.to_owned() }
    }

    fn user(&self, name: &str) -> Caller<'_> {
        self.bearer(&self.issuer.token(json!({"sub": name, "realm": {"roles": ["customer"]}})))
    }

    fn operator(&self) -> Caller<'_> {
        self.bearer(&self.issuer.token(json!({"sub": "olga", "realm": {"roles": ["a", "staff"]}})))
    }
}

impl Caller<'_> {
    fn ask(&self, line: &str, headers: &[(&str, &str)], body: Value) -> Reply {
        let bearer = format!("Bearer {}", self.token);
        self.gateway.ask(line, &[&[("authorization", &*bearer)], headers].concat(), &body)
    }

    fn get(&self, path: &str) -> Reply {
        self.ask(&format!("GET {path}"), &[], Value::Null)
    }

    fn start(&self, agent: &str, body: Value) -> Reply {
        self.ask(&format!("POST /v1/agents/{agent}/run"), &[], body)
    }

    #[track_caller]
    fn says(&self, message: &str) -> Value {
        self.start("support", json!({"inputs": message})).is(200)
    }

    /// Answers the first question of the run whose trace this is.
    fn answer(&self, verb: &str, trace: &Value, mut body: Value) -> Reply {
        body["id"] = trace["pending"][0]["id"].clone();
        self.ask(&format!("POST {}/{verb}", path_of(trace)), &[], body)
    }
}

fn refund(amount: u32) -> String {
    format!(r#"refund {{"amount": {amount}, "note": "zebra"}}"#)
}

/// The files under `folder` that hold `text`.
fn files_with(folder: &std::path::Path, text: &str) -> Vec<std::path::PathBuf> {
    let within = |entry: std::io::Result<std::fs::DirEntry>| {
        let path = entry.unwrap().path();
        let bytes = std::fs::read(&path).unwrap_or_default();
        let has_it = bytes.windows(text.len()).any(|window| window == text.as_bytes());
        if path.is_dir() { files_with(&path, text) } else { Vec::from_iter(has_it.then_some(path)) }
    };
    folder.read_dir().unwrap().flat_map(within).collect()
}
