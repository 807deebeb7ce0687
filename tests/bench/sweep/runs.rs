//! One large run, started in each way that there is. All are on SQLite, with the mock model.

use serde_json::{Value, json};

use super::{command, compare, seconds, sizes};
use crate::Report;
use crate::hosts::host::Host;
use crate::serving::server::{Gateway, send};
use crate::support::{Output, Project};

pub(super) const SOURCE: &str = r#"
(define-type row (record (id int) (name string) (price decimal) (day date)))
(define-workflow records ((rows (list row))) -> (list row)
  (filter (lambda (row) (> (get row id) -1)) rows))
(define-workflow text ((words string)) -> string (string-join (string-split words " ") "-"))
(define-workflow calls ((items (list string))) -> (list string)
  (map (lambda (item) (llm :prompt "Say it." item)) items :max 5000))
(define-tool pay :input ((order string)) :command ("true"))
(define-workflow payments ((items (list string))) -> int
  (:harness (:constrain :rules ((pay :once-per order :max-calls 5000))))
  (length (map (lambda (item) (pay item)) items :max 5000)))"#;

pub(super) fn items(count: usize) -> Value {
    json!({"items": Vec::from_iter((0..count).map(|n| format!("item {n}")))})
}

/// The entry point, what its input has much of, how much in the small one, and the input.
type Job = (&'static str, &'static str, usize, fn(usize) -> Value);

const JOBS: [Job; 4] = [
    ("records", "records in and out", 2000, |n| {
        let row = |id| json!({"id": id, "name": format!("名 {id}"), "price": "19.90", "day": "2027-02-28"});
        json!({"rows": Vec::from_iter((0..n).map(row))})
    }),
    ("text", "words in and out", 40_000, |n| json!({"words": "wörd ".repeat(n)})),
    ("calls", "model calls", 100, items),
    ("payments", "side effects under a rule", 20, items),
];

/// Gives the seconds that one run of the entry point takes. Its input is in `input.json` too.
type Way = fn(&Project, &str, &Value) -> f64;

/// The revision that needs no session.
const MCP: &str = "2026-07-28";

fn posted(project: &Project, path: &str, accept: &str, body: &Value, sign: &str) -> f64 {
    let gateway = Gateway::start(project, &["--model", "mock"]);
    let url = format!("{}{path}", gateway.url);
    // The last three are for MCP.
    let headers = [
        ("accept", accept),
        ("content-type", "application/json"),
        ("mcp-protocol-version", MCP),
        ("mcp-method", "tools/call"),
        ("mcp-name", body["params"]["name"].as_str().unwrap_or("none")),
    ];
    let body = body.to_string();
    seconds(|| {
        let reply = send("POST", &url, &headers, body.as_bytes()).whole();
        assert!(
            reply.text.contains(sign),
            "{}",
            &reply.text[..reply.text.floor_char_boundary(999)]
        );
    })
}

fn rpc(method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
}

fn hosted(host: Host, project: &Project, entry: &str) -> f64 {
    Output::of(host.script(project, "timed").arg(entry)).exits(0).stdout.trim().parse().unwrap()
}

const WAYS: [(&str, Way); 8] = [
    ("the command", |project, entry, _| {
        let mut run = project.command(&["run", "agent.al", "--model", "mock", "--entry", entry]);
        run.arg("-").stdin(std::fs::File::open(project.path("input.json")).unwrap());
        seconds(|| Output::of(&mut run).exits(0))
    }),
    ("Rust", |project, entry, input| {
        command(project, "-i agent.al -o agent.alb");
        let store = project.path(".alc").display().to_string();
        let engine = alc_agent::Engine::new(alc_agent::Options::new().model("mock").store(store));
        let bundle = project.read("agent.alb");
        let run = engine.run::<Value>(&bundle, entry, input);
        seconds(|| alc_agent::block_on(run).unwrap().into_answer().unwrap())
    }),
    ("Python", |project, entry, _| hosted(Host::Python, project, entry)),
    ("TypeScript", |project, entry, _| hosted(Host::TypeScript, project, entry)),
    ("HTTP", |project, entry, input| {
        let (path, body) = (format!("/v1/agents/{entry}/run"), json!({"inputs": input}));
        posted(project, &path, "application/json", &body, r#""status":"success""#)
    }),
    ("an HTTP stream", |project, entry, input| {
        let (path, body) = (format!("/v1/agents/{entry}/run"), json!({"inputs": input}));
        posted(project, &path, "text/event-stream", &body, "event: done")
    }),
    ("MCP", |project, entry, input| {
        let meta = json!({
            "io.modelcontextprotocol/protocolVersion": MCP,
            "io.modelcontextprotocol/clientInfo": {"name": "bench", "version": "1"},
            "io.modelcontextprotocol/clientCapabilities": {},
        });
        let call = rpc("tools/call", json!({"name": entry, "arguments": input, "_meta": meta}));
        posted(project, "/mcp", "application/json, text/event-stream", &call, r#""isError":false"#)
    }),
    ("A2A", |project, entry, input| {
        let message = json!({"message": {"messageId": "m", "parts": [{"data": input}]}});
        let (path, call) = (format!("/a2a/{entry}"), rpc("SendMessage", message));
        posted(project, &path, "application/json", &call, "TASK_STATE_COMPLETED")
    }),
];

pub(super) fn sweep(report: &mut Report) {
    // It has the TypeScript package and the script, and takes the Python script too.
    let project = Host::TypeScript.project();
    project
        .write("timed.py", include_str!("../../hosts/python/timed.py"))
        .write("agent.al", SOURCE);
    for (entry, what, small, input) in JOBS {
        let mut inputs = sizes(small).map(input);
        for (name, way) in WAYS {
            compare(report, &format!("{name}, {small} {what}"), &mut inputs, |input| {
                std::fs::remove_dir_all(project.path(".alc")).ok();
                way(project.write("input.json", input.to_string()), entry, input)
            });
        }
    }
}
