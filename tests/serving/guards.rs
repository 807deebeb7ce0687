//! Tokens, and the checks of `Host` and `Origin`.

use serde_json::json;

use super::server::{Gateway, path_of};
use super::{complaint, payments, scripted_shop};
use crate::support::Output;

#[test]
fn every_route_with_data_needs_a_token_and_only_one_token_answers() {
    let (project, flags) = scripted_shop();
    let mut command = Gateway::command(&project, &flags);
    let gateway =
        Gateway::of(command.env("ALC_RUN_TOKEN", "run\r\n").env("ALC_APPROVE_TOKEN", "yes"));
    let with =
        |token: &str, line: &str, body| gateway.ask(line, &[("authorization", token)], &body);
    let start = "POST /v1/agents/clerk/run";
    let run = path_of(&with("bearer run", start, json!({"inputs": complaint()})).is(200));

    let document = with("Bearer run", "GET /openapi.json", json!({})).is(200);
    let mut lines = vec!["GET /openapi.json".to_owned()];
    for (path, item) in document["paths"].as_object().unwrap() {
        let path = path.replace("/v1/runs/{id}", &run).replace(['{', '}'], "");
        let methods = ["get", "post", "delete"].into_iter().filter(|m| item.get(m).is_some());
        lines.extend(methods.map(|method| format!("{} {path}", method.to_uppercase())));
    }
    for line in lines.iter().filter(|line| *line != "GET /health") {
        let bare = gateway.ask(line, &[], &json!({}));
        bare.refuses(401, "ERR_UNAUTHORIZED");
        assert_eq!(bare.headers["www-authenticate"], "Bearer");
        for token in ["Bearer ru", "Bearer ", "Basic run", "run"] {
            with(token, line, json!({})).refuses(401, "ERR_UNAUTHORIZED");
        }
    }
    assert_eq!((gateway.get("/health").status, gateway.get("/").status), (200, 200));

    for verb in ["approve", "reject"] {
        with("Bearer run", &format!("POST {run}/{verb}"), json!({})).refuses(403, "ERR_FORBIDDEN");
    }
    assert!(payments(&project).is_empty());
    assert_eq!(
        with("Bearer yes", &format!("POST {run}/approve"), json!({})).is(200)["status"],
        "success"
    );
}

#[test]
fn any_address_but_loopback_needs_two_different_tokens() {
    let (project, flags) = scripted_shop();
    let serve = |tokens: &[(&str, &str)]| {
        let mut command = Gateway::command(&project, &flags);
        Output::of(command.args(["--host", "0.0.0.0"]).envs(tokens.iter().copied())).exits(2)
    };
    serve(&[]).says("needs two tokens");
    serve(&[("ALC_RUN_TOKEN", "a")]).says("set ALC_APPROVE_TOKEN too");
    serve(&[("ALC_RUN_TOKEN", "a"), ("ALC_APPROVE_TOKEN", "a")]).says("the same");
    serve(&[("ALC_RUN_TOKEN", "a"), ("ALC_APPROVE_TOKEN", "")]).says("printable");
}

#[test]
fn a_request_from_another_origin_or_with_a_foreign_host_is_refused() {
    let (project, flags) = scripted_shop();
    let gateway =
        Gateway::start(&project, &[&flags[..], &["--allow-host", "Agents.test"]].concat());
    let start = |headers: &[(&str, &str)]| {
        gateway.ask("POST /v1/agents/chat/run", headers, &json!({"inputs": "Hi"}))
    };
    for header in [
        ("host", "other.test"),
        ("host", "localhost.other.test"),
        ("host", "other.test@localhost"),
        ("origin", "http://other.test"),
        ("origin", "http://127.0.0.1:1"),
        ("origin", "null"),
        ("sec-fetch-site", "cross-site"),
    ] {
        start(&[header]).refuses(403, "ERR_FORBIDDEN");
    }
    assert_eq!(gateway.get("/v1/runs").is(200)["runs"], json!([]));
    start(&[("origin", &gateway.url)]).is(200);
    start(&[("host", "LocalHost:80")]).is(200);
    start(&[("host", "[::1]:80")]).is(200);
    start(&[("host", "agents.test"), ("origin", "https://agents.test")]).is(200);
    let link = [("sec-fetch-site", "cross-site"), ("sec-fetch-mode", "navigate")];
    let page = gateway.ask("GET /", &link, &json!({}));
    assert_eq!(page.status, 200);
    let policy = page.headers["content-security-policy"].to_str().unwrap();
    assert!(policy.contains("frame-ancestors 'none'") && !policy.contains("unsafe"), "{policy}");
}

#[test]
fn a_tool_does_not_get_the_tokens() {
    let project = crate::support::Project::new(
        r#"(define-tool look :effect read :output string :command ("env"))
           (define-workflow main () (look))"#,
    );
    let mut command = Gateway::command(&project, &[]);
    command.env("ALC_RUN_TOKEN", "may-run-it").env("ALC_APPROVE_TOKEN", "may-approve-it");
    let token = [("authorization", "Bearer may-run-it")];
    let trace =
        Gateway::of(&mut command).ask("POST /v1/agents/main/run", &token, &json!({})).is(200);
    let seen = trace["final_answer"].as_str().unwrap();
    assert!(seen.contains("ALC_CALL_KEY=") && !seen.contains("_TOKEN="), "{seen}");
}
