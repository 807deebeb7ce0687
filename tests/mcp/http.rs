//! Headers, secrets and the faults of streamable HTTP.

use super::*;

pub(super) fn answer(request: &Request, result: Value) -> Response {
    Response::json(200, &json!({"jsonrpc": "2.0", "id": request.json()["id"], "result": result}))
}

pub(super) fn text(request: &Request, text: &str) -> Response {
    answer(request, json!({"content": [{"type": "text", "text": text}]}))
}

/// A server whose one tool, `act`, is `on_call`.
pub(super) fn serve(request: &Request, on_call: impl Fn(&Request) -> Response) -> Response {
    if request.body.is_empty() {
        return Response::raw(405, "text/plain", "");
    }
    match request.json()["method"].as_str().unwrap() {
        "initialize" => {
            let info = json!({"name": "fake", "version": "1"});
            let hello =
                json!({"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": info});
            answer(request, hello).header("mcp-session-id", "s1")
        }
        "tools/list" => answer(request, json!({"tools": [{"name": "act", "inputSchema": {}}]})),
        "tools/call" => on_call(request),
        _ => Response::raw(202, "text/plain", ""),
    }
}

fn act(server: &Server, keys: &str) -> Output {
    let project = trusting(&format!(r#"(import-mcp "{}/mcp" {keys})"#, server.url()));
    project.write("script.json", calling(&["act"]).to_string());
    let args = ["run", "agent.al", "--script", "script.json", "--json", "go"];
    Output::of(project.command(&args).env("BOX_PIN", "739154"))
}

pub(super) fn count(server: &Server, method: &str) -> usize {
    server.requests().iter().filter(|request| request.body.contains(method)).count()
}

const WITH_TOKEN: &str = r#":headers (("Authorization" "Bearer {secret.BOX_PIN}"))"#;

#[test]
fn headers_go_with_every_request_and_their_secrets_go_nowhere_else() {
    let server = Server::answering(|request| {
        serve(request, |call| text(call, call.header("authorization").unwrap()))
    });
    let output = act(&server, WITH_TOKEN).exits(0);
    assert_eq!(observations(&output.json()), ["Bearer [secret.BOX_PIN]"]);
    assert!(!(output.stdout + &output.stderr).contains("739154"));
    let requests = server.requests();
    assert!(requests.iter().all(|it| it.header("authorization") == Some("Bearer 739154")));
    assert!(requests[1..].iter().all(|it| it.header("mcp-session-id") == Some("s1")));
}

#[test]
fn a_redirect_is_followed_only_within_the_origin() {
    let redirect = |to: &str| Response::raw(307, "text/plain", "").header("location", to);
    let near = Server::answering(move |request| match &*request.path {
        "/mcp" => redirect("/mcp/"),
        _ => serve(request, |call| text(call, "acted")),
    });
    assert_eq!(observations(&act(&near, WITH_TOKEN).exits(0).json()), ["acted"]);

    let elsewhere = Server::start([]);
    let address = elsewhere.url();
    act(&Server::answering(move |_| redirect(&address)), WITH_TOKEN).exits(1).says("HTTP 307");
    assert!(elsewhere.requests().is_empty());
}

#[test]
fn a_server_that_wants_a_token_says_so() {
    let challenge = Response::raw(401, "text/plain", "").header("www-authenticate", "Bearer");
    act(&Server::start([challenge]), "").exits(1).says("HTTP 401").says(":headers");
}

#[test]
fn a_call_that_was_turned_away_is_a_known_failure() {
    for status in [400, 403, 429] {
        let refusal = Response::raw(status, "text/plain", "no");
        let server = Server::answering(move |request| serve(request, |_| refusal.clone()));
        assert_holds(&observations(&act(&server, "").exits(0).json())[0], &[&status.to_string()]);
    }
}

#[test]
fn a_lost_reply_fails_a_read_and_leaves_a_side_effect_for_a_person() {
    let losses = [
        Response::unanswered(),
        Response::events([]).broken(),
        Response::raw(504, "text/html", "the gateway gave up"),
        Response::raw(200, "application/json", "<html>"),
        Response::raw(200, "application/json", vec![b' '; 33 << 20]),
    ];
    for loss in losses {
        let server = Server::answering(move |request| serve(request, |_| loss.clone()));
        act(&server, "").exits(4);
        assert_eq!(count(&server, "tools/call"), 1);
        let seen = observations(&act(&server, ":read-only (act)").exits(0).json());
        assert_holds(&seen[0], &["the MCP server"]);
    }
}

#[test]
fn a_reply_lost_with_its_session_leaves_a_side_effect_for_a_person() {
    let server = Server::answering(|request| match request.header("last-event-id") {
        Some(_) => Response::raw(404, "text/plain", ""),
        None => serve(request, |_| {
            Response::raw(200, "text/event-stream", "id: 1\nretry: 1\ndata: \n\n")
        }),
    });
    act(&server, "").exits(4);
    assert_eq!(count(&server, "tools/call"), 1);
}

#[test]
fn an_expired_session_is_begun_again() {
    let is_first = std::sync::atomic::AtomicBool::new(true);
    let server = Server::answering(move |request| {
        serve(request, |call| match is_first.swap(false, std::sync::atomic::Ordering::SeqCst) {
            true => Response::raw(404, "text/plain", ""),
            false => text(call, "acted"),
        })
    });
    assert_eq!(observations(&act(&server, "").exits(0).json()), ["acted"]);
    assert_eq!(count(&server, r#""initialize""#), 2);
}

#[test]
fn a_long_result_is_cut_and_one_with_no_text_is_still_shown() {
    let shown = |result: Value| {
        let server =
            Server::answering(move |request| serve(request, |call| answer(call, result.clone())));
        observations(&act(&server, "").exits(0).json()).remove(0)
    };
    let long = shown(json!({"content": [{"type": "text", "text": "字".repeat(1 << 20)}]}));
    assert!(long.len() < 100_000 && long.contains("bytes cut here"));
    let beside =
        |text| json!({"content": [{"type": "text", "text": text}], "structuredContent": {"n": 1}});
    assert_eq!(shown(json!({"content": [], "structuredContent": {"n": 1}})), r#"{"n":1}"#);
    assert_eq!(shown(beside("One row.")), "One row.\n{\"n\":1}");
    assert_eq!(shown(beside("{ \"n\": 1 }")), "{ \"n\": 1 }");
    let sound = json!({"type": "audio", "data": "AAAA", "mimeType": "audio/wav"});
    assert_holds(&shown(json!({"content": [sound]})), &["audio/wav", "cannot be shown"]);
}

#[test]
fn a_5xx_to_a_side_effect_is_an_unknown_outcome_whatever_its_body() {
    for names_the_call in [true, false] {
        let server = Server::answering(move |request| {
            serve(request, |call| {
                let id = if names_the_call { call.json()["id"].take() } else { Value::Null };
                let error = json!({"code": -32602, "message": "nothing was done"});
                Response::json(500, &json!({"jsonrpc": "2.0", "id": id, "error": error}))
            })
        });
        assert_eq!(act(&server, "").exits(4).json()["pending"][0]["kind"], "outcome");
        assert_eq!(count(&server, "tools/call"), 1);
    }
}

#[test]
fn data_that_is_only_structured_reaches_the_model() {
    let server = Server::answering(|request| {
        serve(request, |call| {
            answer(call, json!({"content": [], "structuredContent": {"stock": 41}}))
        })
    });
    assert!(observations(&act(&server, "").exits(0).json())[0].contains("41"));
}
