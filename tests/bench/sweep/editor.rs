//! Each request of the language server, just after an edit.

use std::time::Instant;

use serde_json::json;

use super::{compare, seconds, sizes};
use crate::Report;
use crate::editor::client::Editor;

const REQUESTS: [&str; 8] = [
    "hover",
    "definition",
    "references",
    "rename",
    "completion",
    "documentSymbol",
    "codeAction",
    "formatting",
];

pub(super) fn sweep(report: &mut Report) {
    let mut editors =
        sizes(6000).map(|lines| (Editor::start(), super::sources::departments(lines)));
    compare(report, "an edit, 6000 lines", &mut editors, |(editor, text)| {
        seconds(|| assert_eq!(editor.type_in("a.al", text), json!([])))
    });
    for request in REQUESTS {
        compare(report, &format!("{request}, 6000 lines"), &mut editors, |(editor, text)| {
            editor.type_in("a.al", text);
            // On the name `escalate-0`.
            let at = json!({"line": 0, "character": 20});
            let params = json!({
                "textDocument": {"uri": editor.uri("a.al")}, "position": at,
                "range": {"start": at, "end": at}, "newName": "renamed",
            });
            let began = Instant::now();
            let reply = editor.ask(&format!("textDocument/{request}"), params);
            assert!(!reply["result"].is_null(), "{reply}");
            // Parsing a long reply here takes as long as the server took to make it.
            (editor.heard_at - began).as_secs_f64()
        });
    }
}
