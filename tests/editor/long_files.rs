//! An edit to a long file is answered from the definitions that it touches, and later from the whole.

use serde_json::{Value, json};

use super::client::Editor;
use crate::support::repository;

/// Makes a file long, and is quick to check.
fn filler() -> String {
    (0..200).map(|n| format!("(define-workflow filler-{n} () \"{}\")\n", "é".repeat(600))).collect()
}

/// Each diagnostic's line and code.
fn places(diagnostics: Value) -> Vec<(u64, String)> {
    let place = |it: &Value| {
        (it["range"]["start"]["line"].as_u64().unwrap(), it["code"].as_str().unwrap().to_owned())
    };
    diagnostics.as_array().unwrap().iter().map(place).collect()
}

fn lines(diagnostics: Value) -> Vec<u64> {
    places(diagnostics).into_iter().map(|place| place.0).collect()
}

#[test]
fn the_edited_definition_is_checked_at_once_and_its_callers_after_a_pause() {
    for ending in ["\n", "\r\n"] {
        let program = |callee: &str| {
            let callers = "(define-workflow caller () (double 2))\n(define-workflow old () absent)";
            format!("(define two 2)\n{callee}\n{}{callers}", filler()).replace('\n', ending)
        };
        let mut editor = Editor::start();
        let first = program("(define-workflow double ((x int)) (* x two))");
        assert_eq!(lines(editor.type_in("a.al", &first)), [203]);
        // `two` is still known, `three` is not, and the old error moves down a line.
        let edited = program("(define-workflow twice ((x int))\n  (* x two three))");
        assert_eq!(lines(editor.type_in("a.al", &edited)), [2, 204]);
        assert_eq!(lines(editor.diagnostics("a.al")), [2, 203, 204]);
    }
}

#[test]
fn no_definition_of_an_example_gains_a_diagnostic_when_it_is_checked_alone() {
    let folders = std::fs::read_dir(repository().join("examples")).unwrap();
    let files = folders.flat_map(|it| std::fs::read_dir(it.unwrap().path())).flatten();
    let (mut editor, mut edits) = (Editor::start(), 0);
    for path in files.map(|it| it.unwrap().path()) {
        let Some(name) = path.to_str().filter(|name| name.ends_with(".al")) else { continue };
        let text = format!("{}\n{}", std::fs::read_to_string(&path).unwrap(), filler());
        let whole = places(editor.type_in(name, &text));
        let own = text
            .match_indices("\n(def")
            .filter(|it| !text[it.0..].starts_with("\n(define-workflow filler"));
        for (at, _) in own {
            let edited = format!("{} {}", &text[..at + 2], &text[at + 2..]);
            assert_eq!(places(editor.type_in(name, &edited)), whole, "{name}, at byte {at}");
            edits += 1;
        }
    }
    assert!(edits > 50, "{edits}");
}

#[test]
fn a_long_file_survives_being_cut_anywhere() {
    let text = format!("(define 付款 \"😀\") (define b 付款)\n{}(define (f x) (+ x 1))", filler());
    let (mut editor, mut rng) = (Editor::start(), fastrand::Rng::with_seed(7));
    editor.type_in("a.al", &text);
    for _ in 0..40 {
        let start = [rng.usize(..40), text.len() - rng.usize(..40)][rng.usize(..2)];
        let [start, end] = [start, start + rng.usize(..9)].map(|at| text.floor_char_boundary(at));
        let typed = ["", "(", ")", "\"", "\n", "付", "😁"][rng.usize(..7)];
        let edited = format!("{}{typed}{}", &text[..start], &text[end..]);
        let found = lines(editor.type_in("a.al", &edited));
        assert!(found.iter().all(|line| *line <= 202), "{found:?}");
    }
}

#[test]
fn completion_and_the_outline_follow_an_edit_to_a_long_file() {
    let mut editor = Editor::start();
    let program = |first: &str| format!("{first}\n{}", filler());
    editor.type_in("a.al", &program("(define-workflow old () 1)"));
    let edited = program("(define-workflow new ((amount int)) am)");
    assert_eq!(lines(editor.type_in("a.al", &edited)), [0]);
    let params = json!({
        "textDocument": {"uri": editor.uri("a.al")}, "position": {"line": 0, "character": 38},
    });
    let outline = editor.ask("textDocument/documentSymbol", params.clone());
    assert_eq!(outline["result"][0]["name"], "new");
    let items = editor.ask("textDocument/completion", params)["result"].take();
    let offers = |name: &str| items.as_array().unwrap().iter().any(|it| it["label"] == name);
    assert_eq!(["amount", "filler-7"].map(offers), [true; 2]);
}

#[test]
fn what_is_typed_during_a_check_is_checked_only_as_it_ends() {
    const KEYSTROKES: usize = 40;
    let mut editor = Editor::start();
    editor.change("long.al", &filler());
    for typed in 1..=KEYSTROKES {
        editor.change("a.al", &format!("{}(define-workflow main () absent)", "\n".repeat(typed)));
    }
    let mut checks = 1;
    while lines(editor.diagnostics("a.al")) != [KEYSTROKES as u64] {
        checks += 1;
    }
    assert!(checks < KEYSTROKES, "each of {checks} texts was checked");
}
