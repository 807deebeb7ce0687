//! Tying a server's tools to the run's customer, and one server for many runs.

use super::http::{answer, count, serve, text};
use super::*;

/// Each customer has a session, and a tool that names them. A call gives back what it was sent.
fn shop() -> Server {
    Server::answering(|request| {
        let customer = request.header("x-customer").unwrap_or("nobody");
        let sent = serde_json::from_str::<Value>(&request.body).unwrap_or_default();
        match sent["method"].as_str() {
            Some("initialize") => {
                let info = json!({"name": "shop", "version": "1"});
                let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": info});
                answer(request, hello).header("mcp-session-id", customer)
            }
            Some("tools/list") => {
                let properties = json!({"customer": {"type": "string"}, "status": {}});
                let schema = json!({"properties": properties, "required": ["customer"]});
                let about = format!("The orders of {customer}.");
                let orders = json!({"name": "orders", "description": about, "inputSchema": schema});
                answer(request, json!({"tools": [orders, {"name": "hours", "inputSchema": {}}]}))
            }
            _ => serve(request, |call| text(call, &sent["params"]["arguments"].to_string())),
        }
    })
}

fn support(shop: &Server, keys: &str) -> Project {
    Project::new(&format!(
        r#"(define-agent main :deps ((customer string))
             (:tools (import-mcp "{}/mcp" :read-only (orders hours) {keys})))"#,
        shop.url()
    ))
}

const FIX: &str = ":fix ((customer (get deps customer)))";
const HEADER: &str = r#":headers (("X-Customer" "{deps.customer}"))"#;
const ANN: [&str; 3] = ["--deps", r#"{"customer": "ann"}"#, "go"];

#[test]
fn a_fixed_argument_is_neither_seen_nor_chosen_by_the_model() {
    let shop = shop();
    let model = Server::start([
        openai::call("c1", "orders", r#"{"customer": "bob", "status": "open"}"#),
        openai::call("c2", "hours", "{}"),
        openai::call("c3", "hours", r#"{"customer": "bob"}"#),
        openai::text("done"),
    ]);
    let (project, url) = (support(&shop, FIX), model.url());
    let run = ["run", "agent.al", "--model", "openai/gpt-4o", "--base-url", &url, "--json"];
    let trace = project.alc(&[&run[..], &ANN].concat()).exits(0).json();
    let seen = observations(&trace);
    assert_eq!(seen[..2], [r#"{"customer":"ann","status":"open"}"#, "{}"]);
    assert_holds(&seen[2], &["`hours` has no argument `customer`"]);
    assert!(!model.requests()[0].json()["tools"].to_string().contains("customer"));
    assert_eq!(count(&shop, "bob"), 0);
    project.alc(&["replay", trace["run_id"].as_str().unwrap()]).exits(0);
}

#[test]
fn a_fixed_argument_that_no_tool_has_stops_the_run() {
    let shop = shop();
    let project = support(&shop, ":fix ((customer_id (get deps customer)))");
    project.play(calling(&[]), &ANN).exits(2).says("`:fix` names `customer_id`");
}

#[test]
fn a_header_is_never_sent_without_its_dep_or_with_a_line_break() {
    let shop = shop();
    for (deps, words) in [
        ("{}", "customer"),
        (r#"{"customer": ""}"#, "needs the dep `customer`"),
        (r#"{"customer": "a\r\nX-Admin: 1"}"#, "line break"),
    ] {
        let output = support(&shop, HEADER).play(calling(&[]), &["--deps", deps, "go"]).says(words);
        assert_ne!(output.code, Some(0));
    }
    assert!(shop.requests().is_empty());
}

#[test]
fn no_run_gets_the_session_the_headers_or_the_tools_of_another_customer() {
    for (keys, sessions) in [("", 6), (":shared #t", 2)] {
        let shop = shop();
        let project = support(&shop, &format!("{HEADER} {FIX} {keys}"));
        project.write("script.json", calling(&["orders"]).to_string());
        let server = Gateway::start(&project, &["--script", "script.json"]);
        let runs = ["ann", "bob", "ann", "bob", "bob", "ann"].map(|customer| {
            (
                customer,
                server.begin("main", json!({"inputs": "go", "deps": {"customer": customer}})),
            )
        });
        for (customer, run) in runs {
            let trace = server.once(&run, "success");
            assert_eq!(observations(&trace), [json!({"customer": customer}).to_string()]);
            let id = trace["run_id"].as_str().unwrap();
            let stored = project.alc(&["runs", "export", id]).exits(0).stdout;
            assert_holds(&stored, &[&format!("The orders of {customer}.")]);
        }
        for call in shop.requests().iter().filter(|it| it.body.contains("tools/call")) {
            let customer = call.json()["params"]["arguments"]["customer"].take();
            assert_eq!(call.header("x-customer"), customer.as_str());
            assert_eq!(call.header("mcp-session-id"), customer.as_str());
        }
        assert_eq!(count(&shop, r#""initialize""#), sessions);
    }
}

fn counting(keys: &str) -> Project {
    let project = Project::new(&format!(
        r#"(define-tool tally :output int :effect read :mcp ({} "count" {keys}))
           (define-workflow main ((note string)) (tally))
           (define-agent talker (:tools tally))
           (define-eval counts :run (main note) :dataset "cases.jsonl" :case ((note string))
             :score (lambda (answer case) (> answer 0)))"#,
        fake_address()
    ));
    project.write(
        "cases.jsonl",
        ["a", "b", "c"].map(|it| format!("{}\n", json!({"note": it}))).concat(),
    );
    project.write("script.json", calling(&["tally"]).to_string());
    project
}

#[test]
fn a_shared_server_serves_every_run_of_a_batch_an_eval_or_a_chat_and_then_ends() {
    let commands: [&[&str]; 3] = [
        &["batch", "agent.al", "--entry", "main", "--inputs", "cases.jsonl", "--out", "out.jsonl"],
        &["eval", "agent.al"],
        &["chat", "agent.al", "--entry", "talker", "--script", "script.json"],
    ];
    for args in commands {
        for (keys, servers) in [("", 3), (":shared #t", 1)] {
            let project = counting(keys);
            let lines = std::fs::File::open(project.path("cases.jsonl")).unwrap();
            Output::of(project.command(args).stdin(lines)).exits(0);
            assert_eq!(project.read("servers").lines().count(), servers, "{args:?}");
            assert!(project.path("closed").exists(), "{args:?}");
            assert_no_server_is_left(&project);
        }
    }
}

#[test]
fn a_shared_server_keeps_its_state_under_serve_and_is_started_again_if_it_dies() {
    let project = counting(":shared #t");
    let mut server = Gateway::start(&project, &["--script", "script.json"]);
    let tally = || server.run("main", json!({"note": ""}))["final_answer"].take();
    assert_eq!([tally(), tally()], [1, 2]);
    let id = project.read("servers");
    Output::of(std::process::Command::new("sh").args(["-c", "kill $0", id.trim()])).exits(0);
    assert_no_server_is_left(&project);
    wait_until(|| tally() == 1);
    server.terminate();
    server.process.wait().unwrap();
    assert!(project.path("closed").exists());
    assert_no_server_is_left(&project);
}
