//! The stock clients of AG-UI and of the Vercel AI SDK, against `alc serve`.

use serde_json::{Value, json};

use super::{Client, installed};
use crate::serving::puppet::Puppet;
use crate::serving::server::Gateway;
use crate::support::Project;
use crate::support::loopback::{Response, Server, openai};

/// It would end a frame, and forge another, in a stream that did not keep it as text.
const AWKWARD: &str =
    "Чай \"x\"\r\n\r\ndata: {\"type\":\"error\"}\n\ndata: [DONE]\n\n\u{2028}</script>";
const PIXEL: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

struct Shop {
    project: Project,
    model: Server,
    gateway: Gateway,
}

impl Shop {
    fn new(replies: impl IntoIterator<Item = Response>) -> Shop {
        let (project, model) = (Project::new(include_str!("help.al")), Server::start(replies));
        let gateway = Gateway::start(&project, &["--base-url", &model.url()]);
        Shop { project, model, gateway }
    }

    /// It holds the operator's token, and is still shown only what a user may see.
    fn client(&self, script: &str, path: &str) -> Client {
        let mut node = std::process::Command::new(installed("ALC_TEST_NODE_22"));
        node.arg(std::path::Path::new(&installed("ALC_TEST_SDK_SCRIPTS")).join(script));
        Client::of(node.arg(self.gateway.url.clone() + path).args(&self.gateway.token))
    }

    fn last_request(&self) -> String {
        self.model.requests().pop().unwrap().body
    }

    fn approve(&self, run: &Value) {
        self.gateway
            .post(&format!("/v1/runs/{}/approve", run.as_str().unwrap()), json!({}))
            .is(200);
    }
}

fn call(tool: &str, args: Value) -> Response {
    openai::call(tool, tool, &args.to_string())
}

/// A lookup, a hidden check, a refund that the user approves, a closing that waits for the
/// operator, a message in between, and a refund that the user turns down.
fn day() -> Shop {
    Shop::new([
        call("find-order", json!({"order": "A-1"})),
        call("check-fraud", json!({"note": "INTERNAL note"})),
        call("refund", json!({"amount": 70})),
        openai::text(AWKWARD),
        call("close-account", json!({"why": "INTERNAL reason"})),
        openai::text("It waits."),
        openai::text("Closed."),
        call("refund", json!({"amount": 5})),
        openai::text("Very well."),
    ])
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn custom<'a>(reply: &'a Value, name: &str) -> Option<&'a Value> {
    items(&reply["events"]).find(|event| event["name"] == name).map(|it| &it["value"]["run_id"])
}

/// Each message's text, and the tools that it calls.
fn ag_ui_lines(reply: &Value) -> Vec<String> {
    let line = |message: &Value| {
        let calls = items(&message["toolCalls"]).map(|it| &it["function"]);
        let calls = calls.map(|it| {
            format!("{} {}", it["name"].as_str().unwrap(), it["arguments"].as_str().unwrap())
        });
        message["content"].as_str().unwrap_or_default().to_owned() + &String::from_iter(calls)
    };
    assert_eq!(reply["warnings"], json!([]), "{reply}");
    assert!(!reply.to_string().contains("INTERNAL"), "{reply}");
    items(&reply["messages"]).map(line).collect()
}

#[test]
fn the_ag_ui_client_holds_a_conversation_with_tools_and_approvals() {
    let shop = day();
    let mut client = shop.client("ag-ui-client.mjs", "/ag-ui/help");
    let asked = client.ask("say", json!({"content": AWKWARD}));
    let so_far = [
        AWKWARD,
        r#"find-order {"order":"A-1"}"#,
        r#"{"item":"teapot","price":70.10}"#,
        "check-fraud {}",
        "",
        r#"refund {"amount":70}"#,
    ];
    assert_eq!(ag_ui_lines(&asked), so_far);
    let interrupt = &asked["interrupts"][0];
    assert_eq!(interrupt["toolCallId"], asked["messages"][5]["toolCalls"][0]["id"]);
    let resume = |interrupt: &Value, payload: Value| json!({"resume": [{"interruptId": interrupt["id"], "status": "resolved", "payload": payload}]});
    client.is_refused("run", resume(interrupt, json!("yes, half of it")), "422");
    assert!(!shop.project.path("paid").exists());

    let done = client.ask("run", resume(interrupt, json!({"approved": true})));
    assert_eq!(ag_ui_lines(&done), [&so_far[..], &["", AWKWARD]].concat());
    assert_eq!((&done["result"], shop.project.read("paid")), (&json!(AWKWARD), "70\n".into()));
    assert_eq!(ag_ui_lines(&client.ask("run", json!({}))), ag_ui_lines(&done));

    let waits = client.ask("say", json!({"content": "Close my account."}));
    let run = custom(&waits, "alc.waiting").unwrap();
    assert_eq!(waits["interrupts"], json!([]));
    assert!(shop.last_request().contains("teapot"));
    assert_eq!(
        ag_ui_lines(&client.ask("say", json!({"content": "News?"}))).last().unwrap(),
        "It waits."
    );
    assert!(shop.last_request().contains("waits for a person"));
    shop.approve(run);
    let closed = client.ask("run", json!({"forwardedProps": {"run_id": run}}));
    assert_eq!(
        ag_ui_lines(&closed)[9..],
        ["close-account {}", "", "News?", "It waits.", "Closed."]
    );

    let again = client.ask("say", json!({"content": "And 5 more."}));
    let declined = client.ask(
        "run",
        resume(&again["interrupts"][0], json!({"approved": false, "reason": "Keep it."})),
    );
    assert!(ag_ui_lines(&declined).ends_with(&["ERR_REJECTED".into(), "Very well.".into()]));
    assert!(shop.last_request().contains("Keep it.") && shop.project.read("paid") == "70\n");
}

/// The parts of a message, less its steps.
fn ai_parts(reply: &Value, message: usize) -> Vec<&Value> {
    assert_eq!((&reply["error"], &reply["requests"]), (&Value::Null, &json!(1)), "{reply}");
    assert!(!reply.to_string().contains("INTERNAL"), "{reply}");
    items(&reply["messages"][message]["parts"]).filter(|it| it["type"] != "step-start").collect()
}

#[test]
fn the_ai_sdks_chat_holds_a_conversation_with_tools_and_approvals() {
    let shop = day();
    let mut client = shop.client("ai-client.mjs", "/ai-sdk/help");
    let asked = client.ask("say", json!({"text": AWKWARD}));
    let [found, checked, refund] = ai_parts(&asked, 1)[..] else { panic!("{asked}") };
    assert_eq!(
        (&found["type"], &found["output"]["item"]),
        (&json!("tool-find-order"), &json!("teapot"))
    );
    assert_eq!((&checked["input"], &checked["output"]), (&json!({}), &json!("")));
    assert_eq!(
        (&refund["state"], &refund["input"]),
        (&json!("approval-requested"), &json!({"amount": 70}))
    );
    assert!(!shop.project.path("paid").exists());

    let done = client.ask("approve", json!({"id": refund["approval"]["id"], "approved": true}));
    let [_, _, refund, answer] = ai_parts(&done, 1)[..] else { panic!("{done}") };
    assert_eq!([&refund["state"], &answer["text"]], ["output-available", AWKWARD]);
    assert_eq!(shop.project.read("paid"), "70\n");
    assert_eq!(ai_parts(&client.ask("follow", json!({})), 1), ai_parts(&done, 1));

    let waits = client.ask("say", json!({"text": "Close my account."}));
    assert_eq!(
        ai_parts(&waits, 3)[1]["data"],
        json!({"run_id": waits["messages"][3]["id"], "waiting": true})
    );
    assert!(shop.last_request().contains("teapot"));
    assert_eq!(ai_parts(&client.ask("say", json!({"text": "News?"})), 5)[0]["text"], "It waits.");
    let run = &waits["messages"][3]["id"];
    shop.approve(run);
    let closed = client.ask("follow", json!({"messageId": run}));
    let [_, call, answer, waiting] = ai_parts(&closed, 5)[..] else { panic!("{closed}") };
    assert_eq!([&call["state"], &answer["text"]], ["output-available", "Closed."]);
    assert_eq!(waiting["data"], json!({"run_id": run, "waiting": false}));
    assert_eq!(ai_parts(&client.ask("follow", json!({"messageId": run})), 5), ai_parts(&closed, 5));

    let again = client.ask("say", json!({"text": "And 5 more."}));
    let id = &ai_parts(&again, 7)[0]["approval"]["id"];
    let declined =
        client.ask("approve", json!({"id": id, "approved": false, "reason": "Keep it."}));
    assert_eq!(ai_parts(&declined, 7)[0]["state"], "output-denied");
    assert!(shop.last_request().contains("Keep it.") && shop.project.read("paid") == "70\n");
}

#[test]
fn both_clients_answer_an_ask_human_and_get_a_typed_answer() {
    let (shop, answer) = (Shop::new([]), json!({"kind": "green", "cups": 2}));
    let mut client = shop.client("ag-ui-client.mjs", "/ag-ui/order-tea");
    let interrupt = client.ask("say", json!({"content": "green"}))["interrupts"][0].take();
    assert_eq!(
        [&interrupt["message"], &interrupt["responseSchema"]["type"]],
        ["How many cups?", "integer"]
    );
    let resume = json!([{"interruptId": interrupt["id"], "status": "resolved", "payload": 2}]);
    assert_eq!(client.ask("run", json!({"resume": resume}))["result"], answer);

    let mut client = shop.client("ai-client.mjs", "/ai-sdk/order-tea");
    let asked = client.ask("say", json!({"text": "green"}));
    let question = ai_parts(&asked, 1)[0];
    assert_eq!(question["input"]["question"], "How many cups?");
    let output = json!({"tool": "ask-human", "toolCallId": question["toolCallId"], "output": 2});
    assert_eq!(ai_parts(&client.ask("answer", output), 1).last().unwrap()["data"], answer);
}

#[test]
fn a_user_who_writes_on_instead_of_answering_an_interrupt_hears_both_runs() {
    let shop = Shop::new([
        call("refund", json!({"amount": 70})),
        openai::text("No refund."),
        openai::text("Hello."),
    ]);
    let mut client = shop.client("ag-ui-client.mjs", "/ag-ui/help");
    let id = client.ask("say", json!({"content": "Refund me."}))["interrupts"][0]["id"].take();
    let reply = client.ask(
        "say",
        json!({"content": "Hi.", "resume": [{"interruptId": id, "status": "cancelled"}]}),
    );
    assert_eq!(ag_ui_lines(&reply)[2..], ["ERR_REJECTED", "Hi.", "No refund.", "Hello."]);
}

#[test]
fn both_clients_send_an_image_and_hear_of_a_failure_without_its_diagnostic() {
    let refusal = || Response::error(403, "permission_error", "INTERNAL detail");
    let shop = Shop::new([
        openai::text("A fern."),
        openai::text("A fern."),
        openai::text("Moss."),
        refusal(),
        refusal(),
    ]);
    let image = json!({"type": "image", "source": {"type": "data", "value": PIXEL, "mimeType": "image/png"}});
    let content = json!([{"type": "text", "text": "What is it?"}, image]);
    let reply =
        shop.client("ag-ui-client.mjs", "/ag-ui/identify").ask("say", json!({"content": content}));
    assert!(reply["result"] == "A fern." && shop.last_request().contains(PIXEL), "{reply}");

    let mut client = shop.client("ai-client.mjs", "/ai-sdk/identify");
    let file = json!({"type": "file", "mediaType": "image/png", "url": format!("data:image/png;base64,{PIXEL}")});
    let reply = client.ask("say", json!({"text": "What is it?", "files": [file]}));
    assert!(ai_parts(&reply, 1)[0]["text"] == "A fern." && shop.last_request().contains(PIXEL));
    assert_eq!(ai_parts(&client.ask("regenerate", json!({})), 1)[0]["text"], "Moss.");

    let failed = shop.client("ai-client.mjs", "/ai-sdk/help").ask("say", json!({"text": "Hi."}));
    assert_eq!(failed["error"], "ERR_MODEL_REJECTED: The run failed. Its operator can see why.");
    let failed =
        shop.client("ag-ui-client.mjs", "/ag-ui/help").ask("say", json!({"content": "Hi."}));
    assert_eq!(items(&failed["events"]).last().unwrap()["code"], "ERR_MODEL_REJECTED", "{failed}");
    assert!(!failed.to_string().contains("INTERNAL"));
}

fn said(text: &str) -> Value {
    json!([{"id": "m", "role": "user", "parts": [{"type": "text", "text": text}]}])
}

#[test]
fn a_reply_streams_as_it_is_written_and_a_tool_is_named_while_it_works() {
    let slow = r#"("sh" "-c" "while [ ! -e go ]; do sleep 0.02; done")"#;
    let project =
        Project::new(&include_str!("help.al").replace(r#"("echo" "INTERNAL score")"#, slow));
    let model = Puppet::new();
    let gateway = Gateway::start(&project, &model.flags());
    let mut stream =
        gateway.open("POST /ai-sdk/help", &[], &json!({"id": "s", "messages": said("Hi.")}));
    assert_eq!(stream.headers["x-vercel-ai-ui-message-stream"], "v1");
    let mut hears =
        |kind: &str| std::iter::from_fn(|| stream.frame()).find(|it| it["type"] == kind).unwrap();
    let mut call = model.call();
    call.say("Let me ");
    assert_eq!(hears("text-delta")["delta"], "Let me ");
    call.say("see.");
    assert_eq!(hears("text-delta")["delta"], "see.");
    call.use_tool("check-fraud", json!({"note": "x"}));
    assert_eq!(hears("tool-input-available")["toolName"], "check-fraud");
    project.write("go", "");
    hears("tool-output-available");
    model.call().answer("Fine.");
    assert_eq!(hears("text-delta")["delta"], "Fine.");
    assert_eq!(
        Vec::from_iter(std::iter::from_fn(|| stream.frame()).map(|it| it["type"].clone())),
        ["text-end", "finish-step", "finish"]
    );
}

#[test]
fn a_chat_answers_only_its_own_users_questions_and_refuses_what_is_malformed() {
    let shop = Shop::new([call("close-account", json!({"why": "x"}))]);
    let post = |path: &str, body: Value| shop.gateway.post(path, body);
    let body = json!({"id": "s", "messages": said("Close it.")});
    assert_eq!(post("/ai-sdk/help", body.clone()).text, post("/ai-sdk/help", body).text);
    let run = shop.gateway.get("/v1/sessions/s").is(200)["active_run"].as_str().unwrap().to_owned();
    let question = shop.gateway.get(&format!("/v1/runs/{run}")).is(200)["pending"][0]["id"].take();
    let resume = json!([{"interruptId": format!("{run}:{}", question.as_str().unwrap()), "status": "resolved", "payload": true}]);
    let answering =
        |thread| json!({"threadId": thread, "runId": "r", "messages": [], "resume": resume});
    post("/ag-ui/help", answering("s")).refuses(403, "ERR_FORBIDDEN");
    post("/ag-ui/help", answering("other")).refuses(404, "ERR_UNKNOWN_RUN");
    post("/ag-ui/nobody", answering("s")).refuses(404, "ERR_UNKNOWN_AGENT");

    let file =
        |url: &str| json!([{"id": "m", "role": "user", "parts": [{"type": "file", "url": url}]}]);
    for (path, body) in [
        ("/ai-sdk/help", json!([])),
        ("/ai-sdk/help", json!({"id": "s", "messages": []})),
        ("/ai-sdk/help", json!({"id": "", "messages": said("Hi.")})),
        (
            "/ai-sdk/help",
            json!({"id": "s", "messages": file(&format!("data:image/png;base64,{PIXEL}"))}),
        ),
        ("/ai-sdk/identify", json!({"id": "s", "messages": file("file.png")})),
        ("/ai-sdk/identify", json!({"id": "s", "messages": file("data:image/png;base64,AAAA")})),
        ("/ag-ui/help", json!({"threadId": "s", "messages": []})),
        (
            "/ag-ui/help",
            json!({"threadId": "s", "runId": "r", "messages": [{"id": "m", "role": "user"}]}),
        ),
    ] {
        post(path, body).refuses(422, "ERR_INVALID_INPUT");
    }
    assert_eq!(shop.model.requests().len(), 1);
}
