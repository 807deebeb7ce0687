//! An edit, and each request of the language server just after one.
//!
//! Only the smaller program fits the processor's cache, which other machines on the host share. So
//! the ratio of times is not steady, and the target is on instructions.

use std::process::Stdio;
use std::time::Instant;

use serde_json::json;

use super::{Times, sizes};
use crate::Report;
use crate::editor::client::Editor;
use crate::instructions::Counter;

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

/// Gives the seconds until the last byte of the last answer.
fn edit_and_ask(editor: &mut Editor, text: &str, request: Option<&str>) -> f64 {
    let mut began = Instant::now();
    assert_eq!(editor.type_in("a.al", text), json!([]));
    if let Some(request) = request {
        // On the name `escalate-0`.
        let at = json!({"line": 0, "character": 20});
        let params = json!({
            "textDocument": {"uri": editor.uri("a.al")}, "position": at,
            "range": {"start": at, "end": at}, "newName": "renamed",
        });
        began = Instant::now();
        let reply = editor.ask(&format!("textDocument/{request}"), params);
        assert!(!reply["result"].is_null(), "{reply}");
    }
    (editor.heard_at - began).as_secs_f64()
}

/// Those of a whole session, which opens `text` and then does `work`.
fn instructions(text: &str, work: impl FnOnce(&mut Editor)) -> f64 {
    let counter = Counter::new();
    let mut editor = Editor::start_through(|server| {
        let mut counted = counter.around(&server);
        counted.stderr(Stdio::null());
        counted
    });
    editor.type_in("a.al", text);
    work(&mut editor);
    drop(editor);
    counter.total()
}

pub(super) fn sweep(report: &mut Report) {
    let texts = sizes(6000).map(super::sources::departments);
    let with = |request| {
        let session = |text| instructions(text, |editor| _ = edit_and_ask(editor, text, request));
        texts.each_ref().map(|text| session(text))
    };
    let (opening, editing) = (texts.each_ref().map(|text| instructions(text, |_| {})), with(None));
    let asking = REQUESTS.map(|request| (Some(request), editing, with(Some(request))));

    let mut editors = texts.each_ref().map(|text| (Editor::start(), text));
    for (editor, text) in &mut editors {
        editor.type_in("a.al", text);
    }
    for (request, before, after) in [(None, opening, editing)].into_iter().chain(asking) {
        let times = Times::of(&mut editors, |(editor, text)| edit_and_ask(editor, text, request));
        let growth = (after[1] - before[1]) / (after[0] - before[0]);
        report.target(
            &format!("{}, 6000 lines", request.unwrap_or("an edit")),
            format_args!("{times}; {growth:.1}× the instructions"),
            "15× the instructions",
            growth <= 15.0,
        );
    }
}
