//! What a client sees of a run, beside what its operator does.

use serde_json::{Value, json};

use super::server::{Gateway, path_of};
use crate::support::Project;
use crate::support::loopback::{Server, openai};

const CLIENT: (&str, &str) = ("authorization", "Bearer none");

fn serving(source: &str, model: &Server) -> (Project, Gateway) {
    let project = Project::new(source);
    project.write("staff.txt", "Ida earns 91,000.\nIda is in today.");
    let gateway = Gateway::start(&project, &["--model", "openai/own", "--base-url", &model.url()]);
    (project, gateway)
}

/// Everything that a client can get of one run over HTTP, and of another over A2A.
fn seen_by_a_client(gateway: &Gateway, words: &str) -> (String, String) {
    let get = |path: &str| gateway.ask(&format!("GET {path}"), &[CLIENT], &Value::Null);
    let streaming = [CLIENT, ("accept", "text/event-stream")];
    let mut seen =
        gateway.ask("POST /v1/agents/main/run", &streaming, &json!({"inputs": "Hi"})).text;
    let run = path_of(&get("/v1/runs").is(200)["runs"][0]);
    let message = json!({"messageId": "m", "role": "ROLE_USER", "parts": [{"text": "Hi"}]});
    let call = json!({"jsonrpc": "2.0", "id": 1, "method": "SendStreamingMessage", "params": {"message": message}});
    seen += &gateway.ask("POST /a2a/main", &[CLIENT], &call).text;
    seen.extend([&run, &format!("{run}/events"), "/v1/runs"].map(|path| get(path).text));
    assert_eq!(get(&format!("/v1/runs?q={words}")).is(200)["runs"], json!([]));
    (seen, gateway.get(&run).text)
}

#[test]
fn an_answer_that_a_check_turned_down_is_the_operators_alone() {
    let model = Server::answering(|_| openai::text("The code is swordfish."));
    let source = r#"(define-agent main (:harness (:verify :test-runner "echo swordfish leaked; false") (:correct :max-retries 1)))"#;
    let (_project, gateway) = serving(source, &model);
    let (client, operator) = seen_by_a_client(&gateway, "swordfish");
    assert!(client.contains("ERR_VERIFY_FAILED") && !client.contains("swordfish"), "{client}");
    assert!(operator.contains("The code is swordfish."));
}

#[test]
fn what_a_body_read_and_did_not_return_is_the_operators_alone() {
    let model =
        Server::answering(|request| match request.json().to_string().contains("in today") {
            true => openai::text("She is in."),
            false => openai::call("c", "presence", "{}"),
        });
    let source = r#"(define-tool presence :body (nth (string-split (read-file "staff.txt") "\n") 1))
                    (define-agent main (:tools presence))"#;
    let (_project, gateway) = serving(source, &model);
    let (client, operator) = seen_by_a_client(&gateway, "earns");
    assert!(client.contains("event: delta") && !client.contains("91,000"), "{client}");
    assert!(operator.contains("91,000"));
}

#[test]
fn only_the_operators_token_answers_and_only_front_doors_are_served() {
    let project = Project::new(
        r#"(define-workflow inner () (ask-human "Sure?" :output bool))
           (define-workflow main () (inner))"#,
    );
    let gateway = Gateway::start(&project, &[]);
    gateway.post("/v1/agents/inner/run", json!({})).refuses(404, "ERR_UNKNOWN_AGENT");
    let run = path_of(
        &gateway.ask("POST /v1/agents/main/run", &[CLIENT], &json!({"inputs": {}})).is(200),
    );
    for verb in ["approve", "reject"] {
        gateway
            .ask(&format!("POST {run}/{verb}"), &[CLIENT], &json!({}))
            .refuses(401, "ERR_UNAUTHORIZED");
    }
    assert_eq!(gateway.post(&format!("{run}/approve"), json!({})).is(200)["final_answer"], true);
    let named = Gateway::start(&project, &["--entry", "inner"]);
    assert_eq!(named.run("inner", json!({}))["status"], "human_required");
    assert_ne!(named.token, gateway.token);
}
