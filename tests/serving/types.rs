//! Decimals, dates, unions, maps and trees, through each way into a run.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use super::browser::Browser;
use super::server::{Gateway, send};
use crate::support::{Output, Project};

/// No double holds it, and it ends in a zero.
const AMOUNT: &str = r#""amount":12345678901234567.10"#;

fn ledger() -> (Project, Gateway) {
    let project = Project::new(include_str!("ledger.al"));
    let gateway = Gateway::start(&project, &[]);
    (project, gateway)
}

fn inputs() -> String {
    let plan = r#"{"title":"a","parts":[{"title":"b","parts":[]}]}"#;
    format!(
        r#"{{{AMOUNT},"way":{{"kind":"cash","till":1}},"taxes":{{}},"plan":{plan},"due":"2027-02-28","at":"2027-02-28T09:30:00Z"}}"#
    )
}

/// As text both ways, since `json!` would round.
fn post(gateway: &Gateway, path: &str, accept: &str, body: &str) -> String {
    let bearer = format!("Bearer {}", gateway.token.as_ref().unwrap());
    let headers = [("authorization", &*bearer), ("accept", accept)];
    send("POST", &format!("{}{path}", gateway.url), &headers, body.as_bytes()).whole().text
}

#[test]
fn a_decimal_is_exact_in_a_question_an_edit_and_the_answer() {
    let (project, gateway) = ledger();
    let body = format!(r#"{{"inputs":{}}}"#, inputs());
    let events = post(&gateway, "/v1/agents/main/run", "text/event-stream", &body);
    assert!(
        events.split_once("event: human_required").expect(&events).1.contains(AMOUNT),
        "{events}"
    );
    let run = super::server::path_of(&gateway.get("/v1/runs").is(200)["runs"][0]);
    let done = post(&gateway, &format!("{run}/approve"), "*/*", r#"{"args":{"amount":19.90}}"#);
    assert!(done.contains(&format!(r#""final_answer":{{{AMOUNT}"#)), "{done}");
    assert!(project.read("paid").contains(r#""amount":19.90"#));
}

#[test]
fn a_decimal_is_exact_in_the_question_of_an_a2a_task() {
    let (_project, gateway) = ledger();
    let message =
        format!(r#"{{"messageId":"m","role":"ROLE_USER","parts":[{{"data":{}}}]}}"#, inputs());
    let call = format!(
        r#"{{"jsonrpc":"2.0","id":1,"method":"SendMessage","params":{{"message":{message}}}}}"#
    );
    let task = post(&gateway, "/a2a/main", "*/*", &call);
    assert!(task.contains(&format!(r#""args":{{{AMOUNT}"#)), "{task}");
}

#[test]
fn a_decimal_is_exact_in_the_arguments_and_the_result_of_an_mcp_call() {
    let project = Project::new(
        "(define-type way (union (card (record (amount decimal))) (cash (record (till int)))))
         (define-workflow main ((way way)) -> way way)",
    );
    let mut command = project.command(&["mcp", "agent.al"]);
    let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, mut lines) =
        (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()).lines());
    let mut ask = |method: &str, params: &str| {
        writeln!(
            input,
            r#"{{"jsonrpc":"2.0","id":"{method}","method":"{method}","params":{params}}}"#
        )
        .unwrap();
        lines.next().unwrap().unwrap()
    };
    ask(
        "initialize",
        r#"{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"t","version":"1"}}"#,
    );
    let listed: Value = serde_json::from_str(&ask("tools/list", "{}")).unwrap();
    let schema = &listed["result"]["tools"][0]["outputSchema"];
    assert!(schema["type"] == "object" && schema["anyOf"].is_array(), "{listed}");
    let way = format!(r#"{{{AMOUNT},"kind":"card"}}"#);
    let result = ask("tools/call", &format!(r#"{{"name":"main","arguments":{{"way":{way}}}}}"#));
    assert!(result.contains(&format!(r#""structuredContent":{way}"#)), "{result}");
    drop(input);
    assert!(server.wait().unwrap().success());
}

#[test]
fn a_tree_in_the_openapi_document_resolves_and_validates() {
    let (project, gateway) = ledger();
    let reply = gateway.get("/openapi.json");
    assert!(reply.text.contains("99999999999999999999.99"), "{}", reply.text);
    let folder = std::env::var("ALC_TEST_CONSOLE_BIN").expect("`cargo xtask test` sets it");
    project.write("openapi.json", &reply.text);
    Output::of(Command::new(format!("{folder}/validate-api")).arg(project.path("openapi.json")))
        .exits(0);

    let document = reply.is(200);
    let body = &document["paths"]["/v1/agents/main/run"]["post"]["requestBody"];
    let mut schema = body["content"]["application/json"]["schema"].clone();
    schema["components"] = document["components"].clone();
    let validator = jsonschema::draft202012::new(&schema).unwrap();
    let mut request = json!({"inputs": serde_json::from_str::<Value>(&inputs()).unwrap()});
    assert!(validator.is_valid(&request));
    request["inputs"]["plan"]["parts"][0]["title"] = json!(1);
    assert!(!validator.is_valid(&request));
}

#[test]
fn the_consoles_forms_take_every_type_and_keep_a_decimals_digits() {
    let (project, gateway) = ledger();
    let browser = Browser::as_operator(&gateway, "/", 1280, 800);
    browser.sees("main form", "Range: 0.10 to 99999999999999999999.99.");
    browser.fill("inputs.amount", "12345678901234567.10");
    browser.click("card");
    browser.fill("inputs.way.last", "12");
    browser.click("Add an entry");
    browser.press("vat");
    browser.fill("inputs.taxes.vat", "2.50");
    browser.fill("inputs.plan.title", "a");
    browser.click("Add an item");
    browser.fill("inputs.plan.parts[0].title", "b");
    browser.value_of("document.querySelector('[type=date]').value = '2027-02-28'");
    browser.fill("inputs.at", "2027-02-28T09:30:00+01:00");
    browser.click("Start run");
    browser.sees("[name='inputs.way.last'] + .problem", "pattern");
    browser.fill("inputs.way.last", "0012");
    browser.click("Start run");

    browser.sees(".question", "12345678901234567.10");
    browser.sees(".question", r#"{"vat":2.50}"#);
    browser.click("Edit");
    browser.click("cash");
    browser.fill("args.way.till", "3");
    browser.fill("args.plan.parts[0].title", "c");
    browser.click("Approve");
    for shown in ["12345678901234567.10", "2027-02-28T09:30:00+01:00", "1.50"] {
        browser.sees(".result", shown);
    }
    let paid = project.read("paid");
    for part in [AMOUNT, r#"{"vat":2.50}"#, r#"{"kind":"cash","till":3}"#, r#""title":"c""#] {
        assert!(paid.contains(part), "no {part} in {paid}");
    }
    assert!(browser.complaints().iter().all(|it| it.contains("422")));
}

#[test]
fn a_decimal_is_exact_from_the_command_line_to_its_json() {
    let project = Project::new(
        r#"(define-workflow main ((day date) (fee decimal :default 1.50))
             (record (day day) (fee fee) (amount (ask-human "How much?" :output decimal))))"#,
    );
    project.alc(&["run", "agent.al", " 2027-02-28\n", "--run-id", "r"]).exits(4);
    let done =
        project.answer(&["approve", "r", "--answer", "12345678901234567.10", "--json"]).exits(0);
    let printed = String::from_iter(done.stdout.split_whitespace());
    assert!(
        printed.contains(&format!(r#"{{{AMOUNT},"day":"2027-02-28","fee":1.50}}"#)),
        "{printed}"
    );
}

#[test]
fn text_for_a_record_that_holds_only_itself_is_refused() {
    let project = Project::new(
        "(define-type chain (record (next (optional chain)))) (define-workflow main ((x chain)) 1)",
    );
    project.alc(&["run", "agent.al", "words"]).exits(2).says("ERR_INVALID_INPUT");
}
