//! A tool with `:mcp`, and the digits of a server's data.

use super::http::{answer, serve};
use super::*;

#[test]
fn a_workflow_and_a_body_call_a_reference_servers_tools_by_their_types() {
    let address = json!(format!("stdio://{}", super::reference::program("everything").display()));
    let project = Project::new(&format!(
        r#"(define-tool weather :input ((location string)) :effect read
             :output (record (temperature int) (conditions string))
             :mcp ({address} "get-structured-content"))
           (define-tool links :input ((count (optional int))) :output string :effect read
             :mcp ({address} "get-resource-links"))
           (define-tool logo :output image :effect read :mcp ({address} "get-tiny-image"))
           (define-tool warmer :input ((city string)) :body (+ 1 (get (weather city) temperature)))
           (define-workflow main ((city string))
             (record (warmer (warmer city)) (links (links)) (logo (logo))))"#
    ));
    let answer = project.alc(&["run", "agent.al", "--run-id", "r", "Chicago"]).exits(0).json();
    assert_eq!(answer["warmer"], 37);
    assert_holds(answer["links"].as_str().unwrap(), &["3 resource links"]);
    assert_eq!(answer["logo"]["$file"]["media_type"], "image/png");
    project.alc(&["replay", "r"]).exits(0);
    project.alc(&["run", "agent.al", "Atlantis"]).exits(1).says("ERR_TOOL_FAILED");
}

fn reading(address: &str, output: &str) -> Project {
    Project::new(&format!(
        r#"(define-tool price :output {output} :effect read :mcp ({address} "price"))
           (define-workflow main () (price))"#
    ))
}

/// Its reply is this text, which no JSON library has touched.
fn replying(kind: &'static str, result: &'static str) -> Server {
    Server::answering(move |request| {
        serve(request, |call| {
            let reply =
                format!(r#"{{"jsonrpc":"2.0","id":{},"result":{result}}}"#, call.json()["id"]);
            let body = if kind.ends_with("json") { reply } else { format!("data: {reply}\n\n") };
            Response::raw(200, kind, body)
        })
    })
}

#[test]
fn structured_content_keeps_its_digits_on_every_transport() {
    const SUM: &str = r#"{"sum":0.10000000000000000001}"#;
    let result = r#"{"content":[],"structuredContent":{"sum":0.10000000000000000001}}"#;
    let servers = ["application/json", "text/event-stream"].map(|kind| replying(kind, result));
    for address in servers.iter().map(|server| json!(server.url())).chain([fake_address()]) {
        let project = reading(&address.to_string(), "(record (sum decimal))");
        let printed = project.alc(&["run", "agent.al"]).exits(0).stdout;
        assert_eq!(printed.replace([' ', '\n'], ""), SUM);
    }
    let long =
        replying("application/json", r#"{"structuredContent":{"id":123456789012345678901234}}"#);
    for (server, told) in [(&servers[0], SUM), (&long, r#"{"id":123456789012345678901234}"#)] {
        let project = trusting(&format!(r#"(import-mcp "{}")"#, server.url()));
        assert_eq!(observations(&project.play(calling(&["act"]), &["go"]).exits(0).json()), [told]);
    }
}

#[test]
fn a_result_is_read_from_its_data_or_else_its_text_and_must_fit() {
    let text = |text: &str| json!([{"type": "text", "text": text}]);
    for (output, result, expected) in [
        (
            "(list int)",
            json!({"content": [], "structuredContent": {"result": [1]}}),
            Some(json!([1])),
        ),
        (
            "(record (result int))",
            json!({"structuredContent": {"result": 1}}),
            Some(json!({"result": 1})),
        ),
        ("(record (n int))", json!({"content": text(r#"{"n": 2}"#)}), Some(json!({"n": 2}))),
        ("(record (n int))", json!({"content": text("Two.")}), None),
        ("(record (n int))", json!({"structuredContent": {"n": "two"}}), None),
    ] {
        let server = Server::answering(move |it| serve(it, |call| answer(call, result.clone())));
        let ran = reading(&json!(server.url()).to_string(), output).alc(&["run", "agent.al"]);
        match expected {
            Some(value) => assert_eq!(ran.exits(0).json(), value),
            None => drop(ran.exits(1).says("ERR_VALUE_TYPE")),
        }
    }
}

#[test]
fn a_typed_tool_has_a_side_effect_and_untrusted_results_unless_it_says_otherwise() {
    let book =
        format!(r#"(define-tool book :input ((seats int)) :mcp ({} "book"))"#, fake_address());
    let check = |rest: &str| Project::new(&format!("{book} {rest}")).alc(&["check", "agent.al"]);
    check("(define-agent a (:tools book))").exits(1).says("ERR_UNGUARDED_TOOL_EXECUTION");
    check("(define-agent a (:tools book) (:harness (:constrain :allow (book))))").says("UNTRUSTED");

    let project = Project::new(&format!(
        "{book} (define-agent a (:tools book) (:harness (:constrain :require-human-approval (book))))"
    ));
    assert_eq!(offered(&project)[0]["parameters"]["required"], json!(["seats"]));
    project.play(script(&[("book", json!({"seats": 2}))]), &["go"]).exits(4);
    assert!(!project.path("servers").exists());
    assert_eq!(observations(&project.alc(&["approve", "r", "--json"]).exits(0).json()), ["booked"]);
}

#[test]
fn a_malformed_body_is_a_compile_error() {
    for (body, words) in [
        (r#""https://a.example""#, "(ADDRESS \"tool\")"),
        (r#"("https://a.example" :shared #t)"#, "(ADDRESS \"tool\")"),
        (r#"("ftp://a.example" "t")"#, "a server: "),
        (r#"("https://a.example" "")"#, "name for the tool"),
        (r#"("https://a.example" "t" :only (t))"#, "ERR_UNKNOWN_KEY"),
        (r#"("https://a.example" "t" :headers (("K" "{call.key}")))"#, "a session has many calls"),
        (r#"("https://a.example" "t" :headers (("K" "{deps.user}")))"#, "declare it"),
    ] {
        let source = format!("(define-tool t :effect read :mcp {body}) (define-workflow w () (t))");
        Project::new(&source).alc(&["check", "agent.al"]).exits(1).says(words);
    }
}
