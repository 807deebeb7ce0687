//! Bob tries every route against all that is Ann's. The routes are read from the server's source,
//! so one that is added fails this test until it has its line in [`Walk::visit`].

use std::collections::BTreeSet;
use std::path::Path;

use super::*;
use crate::support::repository;

/// It is in all that Ann has written.
const HERS: &str = "zebra";
const MCP: [(&str, &str); 2] =
    [("accept", "application/json, text/event-stream"), ("content-type", "application/json")];

/// The first argument of each `marker`, in each source file under `folder`.
fn literals_after(folder: &Path, marker: &str) -> BTreeSet<String> {
    let of_file = |path: std::path::PathBuf| {
        let source = std::fs::read_to_string(&path).unwrap();
        let literal = |rest: &str| match rest.trim_start().strip_prefix('"') {
            Some(text) => text.split('"').next().unwrap().to_owned(),
            // The console's files hold no data, and this one stands for them.
            None if path.ends_with("console.rs") => "/".to_owned(),
            None => panic!("{}: a route's path must be a literal", path.display()),
        };
        Vec::from_iter(source.split(marker).skip(1).map(literal))
    };
    files_with(folder, marker).into_iter().flat_map(of_file).collect()
}

/// Each method and path. The server says which methods a path has.
fn routes(caller: &Caller<'_>) -> BTreeSet<String> {
    let source = repository().join("crates/alc-host/src");
    for other_way in [".nest(", ".nest_service(", ".route_service(", ".fallback_service("] {
        assert_eq!(literals_after(&source, other_way), BTreeSet::new());
    }
    let lines = |path: String| {
        let reply =
            caller.ask(&format!("OPTIONS {}", path.replace(['{', '}'], "")), &[], json!({}));
        let methods = reply.headers["allow"].to_str().unwrap().split(',');
        Vec::from_iter(methods.filter(|it| *it != "HEAD").map(|method| format!("{method} {path}")))
    };
    literals_after(&source, ".route(").into_iter().flat_map(lines).collect()
}

fn rpc(method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
}

fn a2a_message(text: &str, more: Value) -> Value {
    let mut message = json!({"messageId": "m", "contextId": "s", "parts": [{"text": text}]});
    message.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    json!({"message": message})
}

fn mcp_session(caller: &Caller<'_>) -> String {
    let client = json!({"name": "t", "version": "1"});
    let hello = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client});
    let reply = caller.ask("POST /mcp", &MCP, rpc("initialize", hello));
    let id = reply.headers["mcp-session-id"].to_str().unwrap().to_owned();
    let ready = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
    assert_eq!(in_mcp(caller, "POST /mcp", &id, ready).status, 202);
    id
}

fn in_mcp(caller: &Caller<'_>, line: &str, session: &str, body: Value) -> Reply {
    caller.ask(line, &[&MCP[..], &[("mcp-session-id", session)]].concat(), body)
}

fn mcp_call(text: &str) -> Value {
    rpc("tools/call", json!({"name": "keep", "arguments": {"text": text}}))
}

/// What a chat page sends: a message, and a yes to any question that is named.
fn chat(line: &str, text: &str, question: Option<&str>) -> Value {
    if line.contains("ag-ui") {
        let yes = |id| json!([{"interruptId": id, "status": "resolved", "payload": true}]);
        let messages = json!([{"id": "m", "role": "user", "content": text}]);
        return json!({"threadId": "s", "runId": "r", "messages": messages, "resume": question.map(yes)});
    }
    let said = json!({"id": "m", "role": "user", "parts": [{"type": "text", "text": text}]});
    let yes = question.map(|id| {
        let part = json!({
            "type": "tool-refund", "toolCallId": "c", "state": "approval-responded",
            "approval": {"id": id, "approved": true},
        });
        json!({"id": id.rsplit_once(':').unwrap().0, "role": "assistant", "parts": [part]})
    });
    json!({"id": "s", "messages": Vec::from_iter([said].into_iter().chain(yes))})
}

struct Walk<'a> {
    bob: Caller<'a>,
    /// Each of Ann's runs, with the id of its question.
    runs: Vec<(String, String)>,
    mcp_session: String,
}

impl Walk<'_> {
    #[track_caller]
    fn tells_nothing(&self, reply: Reply) -> Reply {
        let whole = format!("{:?} {}", reply.headers, reply.text);
        let her_runs = self.runs.iter().map(|run| &*run.0);
        for hers in her_runs.chain([HERS, "\"ann\"", &self.mcp_session]) {
            assert!(!whole.contains(hers), "{hers} in {whole}");
        }
        reply
    }

    #[track_caller]
    fn gets(&self, status: u16, line: &str, body: Value) -> Reply {
        let reply = self.tells_nothing(self.bob.ask(line, &[], body));
        assert_eq!(reply.status, status, "{line}: {}", reply.text);
        reply
    }

    /// About each of her runs, he is told just what he is about a run that does not exist.
    #[track_caller]
    fn as_if_none(&self, refusal: &str, ask: impl Fn(&str, &str) -> Reply) {
        for (run, question) in &self.runs {
            let (hers, none) = (ask(run, question), ask("no-such-run", question));
            assert_eq!(
                (hers.status, hers.text.replace(run, "no-such-run")),
                (none.status, none.text)
            );
            assert!(hers.text.contains(refusal), "{}", hers.text);
        }
    }

    fn a2a(&self, line: &str) {
        let methods =
            std::fs::read_to_string(repository().join("crates/alc-host/src/http/a2a/methods.rs"));
        let methods = methods.unwrap();
        let arms =
            methods.lines().filter_map(|it| it.trim().strip_prefix('"')?.split_once("\" =>"));
        let call = |method, params| self.bob.ask(line, &[], rpc(method, params));
        for (method, _) in arms {
            match method {
                "GetTask" | "CancelTask" | "SubscribeToTask" => {
                    self.as_if_none("TASK_NOT_FOUND", |run, _| call(method, json!({"id": run})));
                }
                "SendMessage" | "SendStreamingMessage" => {
                    let yes = |run: &str| a2a_message("approve", json!({"taskId": run}));
                    self.as_if_none("TASK_NOT_FOUND", |run, _| call(method, yes(run)));
                    let own = self.tells_nothing(call(method, a2a_message("Hi", json!({}))));
                    assert!(own.text.contains("TASK_STATE_COMPLETED"), "{}", own.text);
                }
                "ListTasks" | "GetExtendedAgentCard" => {
                    self.tells_nothing(call(method, json!({"includeArtifacts": true})));
                }
                _ => panic!("the walk does not try the A2A method {method}"),
            }
        }
    }

    fn visit(&self, route: &str) {
        let (line, none) = (route.replace("{name}", "support").replace("{turn}", "1"), json!({}));
        let about = |run: &str, body| self.bob.ask(&line.replace("{id}", run), &[], body);
        match route {
            "GET /"
            | "GET /health"
            | "GET /openapi.json"
            | "GET /v1/agents"
            | "GET /.well-known/agent-card.json"
            | "GET /a2a/{name}/.well-known/agent-card.json" => {
                self.gets(200, &line, none);
            }
            "GET /metrics"
            | "GET /v1/agents/{name}/graph"
            | "GET /v1/memory"
            | "DELETE /v1/memory"
            | "GET /v1/sums"
            | "POST /v1/erase"
            | "POST /v1/retry"
            | "POST /v1/migrate" => {
                self.gets(403, &line, none.clone());
                self.gets(403, &format!("{line}?user=ann"), json!({"user": "ann"}));
            }
            "POST /v1/runs/{id}/retry"
            | "POST /v1/runs/{id}/migrate"
            | "GET /v1/runs/{id}/migration"
            | "GET /v1/runs/{id}/requests/{turn}" => {
                self.as_if_none("ERR_FORBIDDEN", |run, _| about(run, none.clone()));
            }
            "GET /v1/runs/{id}" | "GET /v1/runs/{id}/events" | "POST /v1/runs/{id}/cancel" => {
                self.as_if_none("ERR_UNKNOWN_RUN", |run, _| about(run, none.clone()));
            }
            "POST /v1/runs/{id}/approve" | "POST /v1/runs/{id}/reject" => {
                self.as_if_none("ERR_UNKNOWN_RUN", |run, question| {
                    about(run, json!({"id": question}))
                });
            }
            "GET /v1/runs" => {
                for query in
                    ["", "session=s", "session=hers", "status=failed", "agent=keep", "limit=1"]
                {
                    self.gets(200, &format!("{line}?{query}"), none.clone());
                }
                assert_eq!(
                    self.gets(200, &format!("{line}?q={HERS}"), none.clone()).is(200)["runs"],
                    json!([])
                );
                for query in ["user=ann", "sort=cost", "deps=%7B%22customer%22:%22ann%22%7D"] {
                    self.gets(403, &format!("{line}?{query}"), none.clone());
                }
            }
            "GET /v1/sessions" => {
                assert!(!self.gets(200, &line, none.clone()).text.contains("hers"));
                self.gets(403, &format!("{line}?user=ann"), none);
            }
            "GET /v1/sessions/{id}" | "DELETE /v1/sessions/{id}" => {
                self.gets(404, &line.replace("{id}", "hers"), none.clone());
                self.gets(403, &line.replace("{id}", "hers?user=ann"), none.clone());
                self.tells_nothing(about("s", none));
            }
            "POST /v1/agents/{name}/run" => {
                let body = json!({"inputs": "Hi", "session_id": "s"});
                self.tells_nothing(self.bob.ask(&line, &[("idempotency-key", "k")], body)).is(200);
                self.gets(200, "POST /v1/agents/keep/run", json!({"inputs": {"text": "Hi"}}));
                self.gets(403, &line, json!({"inputs": "Hi", "deps": {"customer": "ann"}}));
            }
            "POST /a2a/{name}" | "POST /a2a/{name}/" => self.a2a(&line),
            "POST /mcp" | "GET /mcp" | "DELETE /mcp" => {
                let [hers, unknown] = [&*self.mcp_session, "no-such-session"]
                    .map(|session| in_mcp(&self.bob, &line, session, mcp_call("Hi")));
                assert_eq!((hers.status, &hers.text), (unknown.status, &unknown.text));
                let own = in_mcp(&self.bob, "POST /mcp", &mcp_session(&self.bob), mcp_call("Hi"));
                assert!(self.tells_nothing(own).text.contains(r#""isError":false"#));
            }
            "POST /ag-ui/{name}" | "POST /ai-sdk/{name}" => {
                self.as_if_none("ERR_UNKNOWN_RUN", |run, question| {
                    about("", chat(route, "Hi", Some(&format!("{run}:{question}"))))
                });
                assert!(self.gets(200, &line, chat(route, "Hi", None)).text.contains("You help."));
            }
            _ => panic!("the walk does not try {route} as a second user"),
        }
        let as_ann =
            self.bob.ask(&line.replace("{id}", &self.runs[0].0), &[("alc-user", "ann")], json!({}));
        as_ann.refuses(403, "ERR_FORBIDDEN");
    }
}

/// Runs that are done, have failed, wait for her and wait for the operator, by each way in.
fn live_a_day(ann: &Caller<'_>, routes: &BTreeSet<String>) -> String {
    let hello = format!("I keep a {HERS}");
    let first = json!({"inputs": hello, "session_id": "s"});
    ann.ask("POST /v1/agents/support/run", &[("idempotency-key", "k")], first).is(200);
    ann.start("support", json!({"inputs": hello, "session_id": "hers"})).is(200);
    ann.says(&hello);
    ann.says(&format!("refuse {HERS}"));
    ann.says(&refund(200));
    ann.ask("POST /a2a/support", &[], rpc("SendMessage", a2a_message(&hello, json!({})))).is(200);
    for line in
        ["POST /ag-ui/{name}", "POST /ai-sdk/{name}"].into_iter().filter(|it| routes.contains(*it))
    {
        let told = ann.ask(&line.replace("{name}", "support"), &[], chat(line, &hello, None));
        assert!(told.text.contains(HERS), "{}", told.text);
    }
    ann.start("support", json!({"inputs": refund(10), "session_id": "s"})).is(200);
    let session = mcp_session(ann);
    assert_eq!(in_mcp(ann, "POST /mcp", &session, mcp_call(HERS)).status, 200);
    session
}

#[test]
fn a_second_user_learns_and_changes_nothing_of_the_first_on_any_route() {
    let desk = Desk::open(&[]);
    let (ann, olga) = (desk.user("ann"), desk.operator());
    let routes = routes(&olga);
    let mcp_session = live_a_day(&ann, &routes);
    let of_ann =
        |path: &str| olga.ask(&format!("GET {path}"), &[("alc-user", "ann")], json!({})).is(200);
    let all_that_is_hers = || {
        let listed = of_ann("/v1/runs");
        let traces = Vec::from_iter(
            listed["runs"].as_array().unwrap().iter().map(|it| of_ann(&path_of(it))),
        );
        (traces, ["/v1/sessions/s", "/v1/sessions/hers", "/v1/memory"].map(of_ann))
    };
    let before = all_that_is_hers();
    let statuses = BTreeSet::from_iter(before.0.iter().map(|it| it["status"].as_str().unwrap()));
    assert_eq!(statuses, ["failed", "human_required", "success"].into());
    assert!(before.1.iter().all(|it| it.to_string().contains(HERS)));

    let text = |value: &Value| value.as_str().unwrap_or("00000000").to_owned();
    let runs = before.0.iter().map(|it| (text(&it["run_id"]), text(&it["pending"][0]["id"])));
    let walk = Walk { bob: desk.user("bob"), runs: runs.collect(), mcp_session };
    // In the second round he has runs and sessions of his own, under the same names.
    routes.iter().chain(&routes).for_each(|route| walk.visit(route));

    assert_eq!(all_that_is_hers(), before);
    assert_eq!(desk.project.read("paid"), "");
    let recalled = in_mcp(&ann, "POST /mcp", &walk.mcp_session, mcp_call("Hi"));
    assert!(recalled.text.contains(HERS), "{}", recalled.text);
}
