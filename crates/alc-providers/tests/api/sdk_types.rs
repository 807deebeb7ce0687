//! Requests, checked by the TypeScript compiler against the types of each vendor's own SDK.

use std::fs;
use std::path::Path;
use std::process::Command;

use alc_ir::{Effort, ToolProtocol};
use alc_ports::{Message, Model, Reply};
use alc_stdlib::catalog::parse_endpoint;

use crate::attachments::illustrated;
use crate::chat::{ALL_APIS, Api, Chat, SCHEMA};
use crate::loopback::{anthropic, responses};
use crate::schemas::RECORD;

const PACKAGES: [&str; 3] = ["openai@7.83.0", "@anthropic-ai/sdk@1.25.0", "typescript@7.1.2"];

/// A module of an SDK, and a type in it.
type Declared = (&'static str, &'static str);

const CHAT: Declared = ("openai/resources/chat/completions", "ChatCompletionCreateParamsStreaming");
const MESSAGES: Declared = ("@anthropic-ai/sdk/resources/messages", "MessageCreateParamsStreaming");
const RESPONSES: Declared =
    ("openai/resources/responses/responses", "ResponseCreateParamsStreaming");
const COUNTS: [Declared; 2] = [
    ("@anthropic-ai/sdk/resources/messages", "MessageCountTokensParams"),
    ("openai/resources/responses/input-tokens", "InputTokenCountParams"),
];

/// Between them they hold every part that alc chooses to send to the vendor.
async fn chats(api: &Api) -> Vec<Chat> {
    let mut chats = Vec::from([(); 6].map(|()| illustrated(api)));
    chats[0].examples = vec![Message::User("Like".into()), Message::Assistant(Reply::default())];
    chats[0].earlier = vec![Message::User("Memory.".into())];
    chats[0].show_status("Turn 2.");
    chats[1].tuning.tool_protocol = Some(ToolProtocol::Text);
    (chats[2].output_schema, chats[2].tools) = (Some(SCHEMA), Vec::new());
    (chats[3].endpoint.name, chats[3].system) = ("o3".into(), "");
    let (models, thought) = match api.model {
        "anthropic" => {
            let blocks = [anthropic::thinking_block("Hm.", "c2ln"), anthropic::text_block("So.")];
            let models = ["anthropic/claude-sonnet-5-6", "anthropic/claude-haiku-4-5"];
            (models, anthropic::reply(blocks, "end_turn"))
        }
        other => {
            // Anthropic's SDK has neither.
            (chats[0].tuning.temperature, chats[0].tuning.top_p) = (Some(0.5), Some(0.9));
            let items = [responses::reasoning("c2ln"), responses::message("So.")];
            let thought = if other == "openai" { (api.text)("") } else { responses::reply(&items) };
            (["azure/gpt-6.2-sol", "azure/gpt-5.4"], thought)
        }
    };
    for (chat, model) in chats[4..].iter_mut().zip(models) {
        let (base_url, chosen) = (chat.endpoint.base_url.take(), chat.endpoint.api);
        let api = chosen.or(Some(alc_ir::Api::Chat));
        chat.endpoint = alc_ir::Endpoint { base_url, api, ..parse_endpoint(model).unwrap() };
        (chat.output_schema, chat.tools[0].schema) = (Some(RECORD), RECORD.into());
        chat.tuning.reasoning = Some(Effort::High);
    }
    let mut thinking = Chat::new(api.model, vec![thought; 2]);
    thinking.turn().await;
    chats.push(thinking);
    chats
}

/// Statements that hold only if each body has the type.
fn claims(bodies: &[String], (module, name): Declared) -> String {
    let claim = |body: &str| format!("({body}) satisfies import({module:?}).{name};\n");
    // The compiler must refuse this one, which shows that it can refuse.
    let wrong = bodies[0].replacen(r#""role":"user""#, r#""role":"user","made_up":1"#, 1);
    let sound: String = bodies.iter().map(|body| claim(body)).collect();
    format!("{sound}// @ts-expect-error\n{}", claim(&wrong))
}

fn npm(folder: &Path, args: &[&str]) {
    let mut npm = Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" });
    let output = npm.args(["--prefix", "."]).args(args).current_dir(folder).output();
    let output = output.expect("this test needs Node.js and npm");
    let said = [output.stdout, output.stderr].concat();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&said));
}

#[tokio::test]
async fn every_request_fits_its_vendors_published_types() {
    let mut source = String::new();
    let types = [(CHAT, None), (MESSAGES, Some(COUNTS[0])), (RESPONSES, Some(COUNTS[1]))];
    for (api, (request, count)) in ALL_APIS.iter().zip(types) {
        let (mut requests, mut counts) = (Vec::new(), Vec::new());
        for chat in chats(api).await {
            chat.ask().await.unwrap();
            chat.providers.count(&chat.request()).await.ok();
            for request in chat.server.requests() {
                let kind =
                    if request.path.ends_with("_tokens") { &mut counts } else { &mut requests };
                kind.push(request.body);
            }
        }
        source += &claims(&requests, request);
        source.extend(count.map(|declared| claims(&counts, declared)));
    }
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("sdk-types");
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("requests.mts"), source).unwrap();
    let install = ["install", "--prefer-offline", "--ignore-scripts", "--no-audit"];
    npm(&folder, &[&install[..], &PACKAGES].concat());
    let check = "exec --no -- tsc --noEmit --strict --skipLibCheck --module nodenext requests.mts";
    npm(&folder, &Vec::from_iter(check.split(' ')));
}
