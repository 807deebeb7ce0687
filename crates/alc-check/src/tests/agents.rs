//! What agents, tools and tests become.

use alc_ir::{Agent, OnFailure, Piece, Program, ToolBody, Usd, Value};

use super::{Folder, clean, codes, compile, report};

pub(super) const FULL: &str = include_str!("full.al");

fn agent<'p>(program: &'p Program, name: &str) -> &'p Agent {
    program.agents.iter().find(|agent| agent.name == name).unwrap()
}

#[test]
fn a_full_program_gives_its_tree_and_survives_a_bundle() {
    let compilation = compile(FULL);
    assert_eq!(report(&compilation), "");
    insta::assert_snapshot!(compilation.dump_ast());
    let program = compilation.program.unwrap();
    assert_eq!(Program::from_bundle(program.to_bundle().as_bytes()).unwrap(), program);
    assert_eq!(clean(FULL).to_bundle(), program.to_bundle());
}

#[test]
fn a_harness_extends_its_base_and_keeps_its_gates() {
    let program = clean(FULL);
    let harness = &program[agent(&program, "inspector").harness];
    assert_eq!(harness.max_turns, 6);
    assert_eq!(harness.constrain.forbidden_commands, ["rm -rf", "sudo"]);
    assert_eq!((harness.budget.usd, harness.budget.calls), (Usd::from_dollars(0.5), Some(20)));
    assert_eq!(harness.correct.on_failure, OnFailure::FallbackModel);
}

#[test]
fn a_judge_reviews_once_and_is_no_tool() {
    let program = clean(FULL);
    let tools = agent(&program, "inspector").tools.iter().map(|tool| &*program[*tool].name);
    assert_eq!(
        tools.collect::<Vec<_>>(),
        ["read-file", "edit-file", "bash", "file-report", "scout"]
    );
    let judge = agent(&program, "judge");
    assert_eq!(judge.output.to_string(), "(record (approved bool) (feedback string))");
    assert_eq!(program[judge.harness].verify.reviewer, None);
}

#[test]
fn a_price_replaces_the_tables_for_the_first_model_alone() {
    let program = clean(FULL);
    let endpoints = &program[agent(&program, "inspector").model.unwrap()].endpoints;
    assert_eq!(endpoints[0].price.map(|price| price.output), Usd::from_dollars(2.0));
    assert_eq!(endpoints[1], alc_stdlib::catalog::parse_endpoint("openai/gpt-6-luna").unwrap());
}

#[test]
fn an_entry_needs_the_deps_that_it_can_reach() {
    let program = clean(FULL);
    let deps = |name| program.entry(name).unwrap().deps.to_string();
    assert_eq!([deps("main"), deps("polite")], ["(record (site string))", "(record)"]);
    assert_eq!(codes(&FULL.replace(":deps (record (site \"north\"))", "")), ["ERR_INVALID_VALUE"]);
}

#[test]
fn a_script_becomes_the_objects_of_a_script_file() {
    let script = Value::list(clean(FULL).tests.remove(0).script).to_json();
    let expected = r#"[{"agent":"inspector","args":{"grade":"pass","title":"t"},"tool":"file-report"},
        {"error":429},{"repeat":true,"text":"{\"grade\":\"pass\",\"notes\":[]}"}]"#;
    assert_eq!(script, Value::from_json(expected).unwrap().to_json());
}

#[test]
fn a_prompt_keeps_its_braces_and_odd_names_stay_distinct() {
    let prompt = r##"Give {"a": {"b": 1}} or {{task}} or {other} "# */ 你好 {}"##;
    let program = clean(&format!(
        "(define-agent type :input ((task string)) (:model :system-prompt {prompt:?})
           (:tools (define-tool a-b :effect read) (define-tool a_b :effect read)))"
    ));
    assert_eq!(agent(&program, "type").system_prompt, prompt);
    assert_eq!(program.tools.iter().map(|tool| &*tool.name).collect::<Vec<_>>(), ["a-b", "a_b"]);
}

#[test]
fn braces_that_hold_no_name_are_text_in_a_command() {
    let program = clean(
        r#"(define-agent a (:tools (define-tool t :input ((f string)) :effect read
             :command ("awk" "{print $1} {{f}} {}" "{f}"))))"#,
    );
    let ToolBody::Command { argv, .. } = &program.tools[0].body else { panic!() };
    assert_eq!(argv[1].0, [Piece::Text("{print $1} {f} ".into()), Piece::Text("{}".into())]);
    assert_eq!(argv[2].0, [Piece::Arg("f".into())]);
}

#[test]
fn an_examples_file_is_read_beside_its_source_as_users_save_it() {
    let library = r#"(define-agent add :input ((a int) (b int)) :output int :user-prompt "{a}+{b}"
                       (:model :examples "./data/sums.jsonl"))"#;
    let compile = |lines| {
        let files = [("app/lib/add.al", library), ("app/lib/data/sums.jsonl", lines)];
        crate::compile("./app/main.al", br#"(import "lib/add.al")"#, &Folder(&files))
    };
    let saved = "\u{feff}{\"input\":{\"a\":1,\"b\":2},\"output\":3}\r\n \r\n\r\n";
    let program = compile(saved).program.unwrap();
    let examples = &agent(&program, "add").examples;
    assert_eq!(examples, &[alc_ir::Example { message: "1+2".into(), answer: 3.into() }]);
    assert_eq!(program.sources, ["main.al", "lib/add.al"]);
    assert!(program.entries[0].imported);

    let wrong = compile("\n{\"input\":{\"a\":1,\"b\":2},\"output\":\"3\"}");
    assert!(wrong.diagnostics[0].message.starts_with("the output of line 2 of"));
}

#[test]
fn a_tool_shadows_a_built_in_and_two_tools_may_undo_each_other() {
    let program = clean(
        "(define-agent a
           (:tools (import-builtin grep)
                   (define-tool grep :effect revertible :compensate ungrep)
                   (define-tool ungrep :effect revertible :compensate grep))
           (:harness (:constrain :allow (*))))",
    );
    let undone_by = |tool: &alc_ir::Tool| program[tool.compensate.unwrap()].name.clone();
    assert_eq!(program.tools.iter().map(undone_by).collect::<Vec<_>>(), ["ungrep", "grep"]);
}
