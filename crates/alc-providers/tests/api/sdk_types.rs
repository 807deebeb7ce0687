//! Requests, checked by the TypeScript compiler against the types of each vendor's own SDK.

use std::fs;
use std::path::Path;
use std::process::Command;

use alc_ir::ToolProtocol;
use alc_runtime::ports::{Message, Reply};

use crate::attachments::illustrated;
use crate::chat::{APIS, Api, Chat, SCHEMA};
use crate::loopback::anthropic;

const PACKAGES: [&str; 3] = ["openai@6.49.0", "@anthropic-ai/sdk@1.25.0", "typescript@7.1.2"];
const TYPES: [(&str, &str); 2] = [
    ("openai/resources/chat/completions", "ChatCompletionCreateParamsStreaming"),
    ("@anthropic-ai/sdk/resources/messages", "MessageCreateParamsStreaming"),
];

/// Between them they hold every part that alc chooses to send to the vendor.
async fn bodies(api: &Api) -> Vec<String> {
    let mut chats = Vec::from([(); 4].map(|()| illustrated(api)));
    chats[0].examples = vec![Message::User("Like".into()), Message::Assistant(Reply::default())];
    chats[0].earlier = vec![Message::User("Memory.".into())];
    chats[0].status = Some("Turn 2.".into());
    chats[1].tuning.tool_protocol = Some(ToolProtocol::Text);
    (chats[2].output_schema, chats[2].tools) = (Some(SCHEMA), Vec::new());
    (chats[3].endpoint.name, chats[3].system) = ("o3".into(), "");
    if api.model == "anthropic" {
        let blocks = [anthropic::thinking_block("Hm.", "c2ln"), anthropic::text_block("So.")];
        let mut thinking = Chat::new(api.model, vec![anthropic::reply(blocks, "end_turn"); 2]);
        thinking.turn().await;
        chats.push(thinking);
    } else {
        // Anthropic's SDK has neither.
        (chats[0].tuning.temperature, chats[0].tuning.top_p) = (Some(0.5), Some(0.9));
    }
    let mut bodies = Vec::new();
    for mut chat in chats {
        chat.turn().await;
        bodies.extend(chat.server.requests().into_iter().map(|request| request.body));
    }
    bodies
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
    for (api, (module, name)) in APIS.iter().zip(TYPES) {
        source += &format!("import type {{ {name} }} from {module:?};\n");
        let bodies = bodies(api).await;
        // The compiler must refuse this one, which shows that it can refuse.
        let wrong = bodies[0].replacen(r#""role":"user""#, r#""role":"user","made_up":1"#, 1);
        source.extend(bodies.iter().map(|body| format!("({body}) satisfies {name};\n")));
        source += &format!("// @ts-expect-error\n({wrong}) satisfies {name};\n");
    }
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("sdk-types");
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("requests.mts"), source).unwrap();
    let install = ["install", "--prefer-offline", "--ignore-scripts", "--no-audit"];
    npm(&folder, &[&install[..], &PACKAGES].concat());
    let check = "exec --no -- tsc --noEmit --strict --skipLibCheck --module nodenext requests.mts";
    npm(&folder, &Vec::from_iter(check.split(' ')));
}
