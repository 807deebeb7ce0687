use serde_json::{Value, json};

use super::client::Editor;

const PROGRAM: &str = r#"(define-type mood (enum up down))
(define-tool 付款 :input ((to string)) :command ("./pay" "{to}"))
(define-agent clerk :output mood
  (:model :provider "openai" :name "gpt-6.2-sol")
  (:tools 付款) (:harness :max-turns 2 (:constrain :allow (付款))))
(define-workflow main ((text string)) ; clerk
  (let ((note (format "😀 {text} {text}")) (clerk-note "clerk"))
    (list (clerk note) (get (record (note 1)) note) clerk-note)))
"#;

/// Asks at the `|` in `marked`, which without it is the text of `a.al`.
fn ask(editor: &mut Editor, method: &str, marked: &str, mut params: Value) -> Value {
    let (before, after) = marked.split_once('|').unwrap();
    editor.type_in("a.al", &format!("{before}{after}"));
    let character = before.rsplit('\n').next().unwrap().encode_utf16().count();
    params["position"] = json!({"line": before.matches('\n').count(), "character": character});
    params["range"] = json!({"start": params["position"], "end": params["position"]});
    params["textDocument"] = json!({"uri": editor.uri("a.al")});
    let mut response = editor.ask(&format!("textDocument/{method}"), params);
    response.get("error").cloned().unwrap_or(response["result"].take())
}

fn at(text: &str) -> String {
    PROGRAM.replacen(&text.replace('|', ""), text, 1)
}

/// The edits lie each on one line, and come from the last to the first.
fn apply(text: &str, edits: &Value) -> String {
    let mut lines: Vec<Vec<u16>> =
        text.split('\n').map(|line| line.encode_utf16().collect()).collect();
    for edit in edits.as_array().unwrap() {
        let number = |side: &str, key: &str| edit["range"][side][key].as_u64().unwrap() as usize;
        let columns = number("start", "character")..number("end", "character");
        lines[number("start", "line")]
            .splice(columns, edit["newText"].as_str().unwrap().encode_utf16());
    }
    lines.iter().map(|line| String::from_utf16(line).unwrap()).collect::<Vec<_>>().join("\n")
}

#[test]
fn a_diagnostic_and_its_fix_stand_in_the_right_columns_past_chinese_and_emoji() {
    let (mut editor, source) =
        (Editor::start(), "\r\n(define-agent 助手 :description \"😀\" :out|ptu int)");
    let actions = ask(&mut editor, "codeAction", source, json!({}));
    assert_eq!(actions[0]["diagnostics"][0]["range"]["start"], json!({"line": 1, "character": 35}));
    let fixed = apply(&source.replace('|', ""), &actions[0]["edit"]["changes"][editor.uri("a.al")]);
    assert!(fixed.ends_with("\"😀\" :output int)"), "{fixed}");
    assert_eq!(editor.type_in("a.al", &fixed), json!([]));
}

#[test]
fn completion_offers_the_keys_of_the_place_and_the_names_in_a_half_typed_file() {
    let mut editor = Editor::start();
    for (source, wanted, unwanted) in [
        ("(define-agent a (:model :provider \"openai\" :te|", ":temperature", ":provider"),
        ("(define-agent a (:|", ":harness", ":output"),
        ("(define-type money (decimal :min 0 :|", ":scale", ":min"),
        ("(import-schema \"o.json\" :as order)\n(define-agent a :input or|", "order", ":scale"),
        ("(define-type paper (record (due da|", "datetime", ":scale"),
        ("(define-agent a (:harness :budget (:usd 1 :|", ":tokens", ":max-turns"),
        ("(define-workflow w () (map f xs :|", ":concurrency", "map"),
        ("(define-agent 助手)\n(define-workflow w ((ticket string)) (|", "助手", ":prompt"),
        ("(define-workflow w ((ticket string)) (llm ti|", "ticket", "ti"),
    ] {
        let items = ask(&mut editor, "completion", source, json!({}));
        let has = |label| items.as_array().unwrap().iter().any(|item| item["label"] == label);
        assert!(has(wanted) && !has(unwanted), "{source}");
    }
    assert_eq!(ask(&mut editor, "completion", "(define a \"te|", json!({})), Value::Null);
}

#[test]
fn hover_gives_the_type_and_the_bound_or_the_manuals_line() {
    let mut editor = Editor::start();
    for (place, expected) in [
        ("(cl|erk note)", "clerk : any -> mood\n```\nAt most 2 model calls, 16 tool calls"),
        ("(cl|erk note)", "With nobody asked, `付款`: at most 16 calls."),
        ("(clerk no|te)", "note : string"),
        (":max-|turns", "The most replies"),
        ("(for|mat", "(format \"text"),
    ] {
        let hover = ask(&mut editor, "hover", &at(place), json!({}));
        assert!(hover["contents"]["value"].as_str().unwrap().contains(expected), "{hover}");
    }
}

#[test]
fn rename_changes_every_use_and_nothing_that_only_looks_like_one() {
    let mut editor = Editor::start();
    for (place, name, uses) in [
        ("(cl|erk note)", "clerk", 2),
        ("(:tools 付|款", "付款", 3),
        ("((te|xt string", "text", 3),
        ("(clerk no|te)", "note", 2),
        (":output mo|od", "mood", 2),
    ] {
        let found = ask(&mut editor, "references", &at(place), json!({}));
        assert_eq!(found.as_array().unwrap().len(), uses, "{name}");
        let edit = ask(&mut editor, "rename", &at(place), json!({"newName": "新"}));
        let renamed = apply(PROGRAM, &edit["changes"][editor.uri("a.al")]);
        assert_eq!(
            (renamed.matches('新').count(), renamed.replace('新', name).as_str()),
            (uses, PROGRAM)
        );
        assert_eq!(editor.type_in("a.al", &renamed), json!([]));
    }
    for (place, name) in [("(cl|erk note)", "main"), ("(clerk no|te)", "two words")] {
        assert!(
            ask(&mut editor, "rename", &at(place), json!({"newName": name}))["message"].is_string()
        );
    }
    let captured = "(define-workflow w ((a int)) (let ((b| 1)) (+ a b)))";
    assert!(ask(&mut editor, "rename", captured, json!({"newName": "a"}))["message"].is_string());
}

#[test]
fn an_import_is_followed_and_its_unsaved_text_counts() {
    let mut editor = Editor::start();
    editor.project.write("lib.al", "\n(define limit 3)");
    let source = "(import \"lib.al\") (define-workflow w () lim|it)";
    let found = ask(&mut editor, "definition", source, json!({}));
    assert_eq!(
        (&found["uri"], &found["range"]["start"]),
        (&json!(editor.uri("lib.al")), &json!({"line": 1, "character": 8}))
    );
    let params = json!({"textDocument": {"uri": editor.uri("a.al")}});
    assert_eq!(editor.ask("textDocument/documentSymbol", params.clone())["result"][0]["name"], "w");
    let tidy = editor.ask("textDocument/formatting", params);
    assert_eq!(tidy["result"][0]["newText"], "(import \"lib.al\")\n(define-workflow w () limit)\n");

    editor.type_in("lib.al", "(define most 3)");
    assert_eq!(editor.type_in("a.al", &source.replace('|', ""))[0]["code"], "ERR_UNKNOWN_NAME");
}

#[test]
fn a_name_with_a_prefix_is_found_completed_and_renamed() {
    let mut editor = Editor::start();
    editor.project.write("lib.al", "(define limit 3)\n(define-macro (most) limit)");
    let source = |body: &str| format!("(import \"lib.al\" :as shop) (define-workflow w () {body})");
    for (body, line) in [("shop/lim|it", 0), ("sh|op/limit", 0), ("(shop/mo|st)", 1)] {
        let found = ask(&mut editor, "definition", &source(body), json!({}));
        assert_eq!(found["uri"], editor.uri("lib.al"), "{body}");
        assert_eq!(found["range"]["start"]["line"], line, "{body}");
    }
    let items = ask(&mut editor, "completion", &source("shop/|"), json!({}));
    let has = |label| items.as_array().unwrap().iter().any(|item| item["label"] == label);
    assert!(has("shop/limit") && has("shop/most") && !has("limit"));
    let edits = ask(&mut editor, "rename", &source("shop/lim|it"), json!({"newName": "cap"}));
    assert_eq!(
        apply(&source("shop/limit"), &edits["changes"][editor.uri("a.al")]),
        source("shop/cap")
    );
}

#[test]
fn the_server_survives_every_half_typed_form_of_a_file() {
    let mut editor = Editor::start();
    for (cut, _) in PROGRAM.char_indices() {
        let (typed, rest) = PROGRAM.split_at(cut);
        let later_lines = &rest[rest.find('\n').unwrap()..];
        for (method, after) in [
            ("completion", ""),
            ("hover", later_lines),
            ("definition", later_lines),
            ("documentSymbol", ""),
        ] {
            let result = ask(&mut editor, method, &format!("{typed}|{after}"), json!({}));
            assert!(result.get("code").is_none(), "{result}");
        }
    }
    let nowhere = json!({"textDocument": {"uri": editor.uri("a.al")}, "position": {"line": 9999, "character": -1}});
    assert_eq!(editor.ask("textDocument/hover", nowhere)["result"], Value::Null);
    assert_eq!(editor.type_in("a.al", PROGRAM), json!([]));
}
