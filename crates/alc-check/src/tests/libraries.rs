//! `(import … :as name)`.

use alc_ir::{Program, Value};

use super::{Folder, report, run};
use crate::Compilation;

fn compile(files: &[(&str, &str)]) -> Compilation {
    crate::compile(files[0].0, files[0].1.as_bytes(), &Folder(files))
}

#[track_caller]
fn sound(files: &[(&str, &str)]) -> Program {
    let compilation = compile(files);
    assert_eq!(report(&compilation), "");
    compilation.program.unwrap()
}

#[track_caller]
fn answer(files: &[(&str, &str)]) -> String {
    run(&sound(files), Value::empty_record()).ok().unwrap().to_text()
}

#[test]
fn two_libraries_may_define_the_same_names() {
    let library = |limit: u32| {
        format!(
            r#"(define limit {limit})
               (define-type order (record (limit int) (kind (enum order limit))))
               (define (order (n int)) -> order (record (limit (+ n limit)) (kind 'order)))
               (define-macro (twice e) (let ((made (order e))) (* 2 (get made limit))))
               (define (label) (format "{{limit}}"))"#
        )
    };
    let main = r#"(import "a.al" :as shop) (import "b.al" :as bank) (define limit 0)
        (define-workflow main ()
          (let ((one shop/order (shop/order limit)))
            (format "{one.limit} {} {} {}" (shop/twice 1) (bank/twice 1) (bank/label))))"#;
    let files = [("main.al", main), ("a.al", &library(10)), ("b.al", &library(20))];
    assert_eq!(answer(&files), "10 22 42 20");
    let bare =
        compile(&[("main.al", r#"(import "a.al" :as shop) (define x (twice 1))"#), files[1]]);
    assert!(report(&bare).contains("there is no name `twice`"));
}

#[test]
fn a_librarys_variables_fields_and_built_ins_keep_their_meanings() {
    let library = r#"(define (draft x) (+ x 1)) (define size 100)
        (define (work) (let ((draft (draft 1)) (size 3)) (format "{} {size}" (draft (first (list draft))))))
        (define (through draft) (draft 1))"#;
    let main = r#"(import "a.al" :as a) (define (first x) x)
        (define-workflow main () (format "{} {}" (a/work) (first (a/through (lambda (n) (* n 9))))))"#;
    assert_eq!(answer(&[("main.al", main), ("a.al", library)]), "3 3 9");
}

#[test]
fn a_file_that_is_reached_twice_is_one_set_of_definitions() {
    let common = (
        "common.al",
        r#"(define-tool log :command ("x")) (define-macro (one) base) (define base 1)"#,
    );
    let a = (
        "a.al",
        r#"(import "common.al") (define-agent clerk (:tools log) (:harness (:constrain :allow (log))))"#,
    );
    let b = (
        "b.al",
        r#"(import "common.al" :as c) (define two (+ (c/one) c/base))
        (define-agent clerk (:tools c/log) (:harness (:constrain :allow ("c/log"))))"#,
    );
    let imports = r#"(import "a.al" :as a) (import "b.al" :as b)
        (define-workflow main () (+ b/two a/base b/c/base (b/c/one)))"#;
    for (more, tool) in [("", "a/log"), (r#"(import "common.al")"#, "log")] {
        let files = [("main.al", &*format!("{imports} {more}")), common, a, b];
        let tools: Vec<_> = sound(&files).tools.into_iter().map(|tool| tool.name).collect();
        assert_eq!((tools, answer(&files)), (vec![tool.to_owned()], "5".to_owned()));
    }
}

#[test]
fn agents_patterns_and_harnesses_follow_their_library() {
    let library = r#"(define amount 5) (define (read) 1) (define tone "kind")
        (define-type payment (record (amount int)))
        (define-tool pay :input payment :effect read :body amount)
        (define-harness careful (:constrain :require-human-approval ((pay :when (> amount (read))))))
        (define-agent clerk :input payment :user-prompt "{amount}, {tone}" (:tools pay) (:harness careful)
          (:pattern :kind reflect))
        (define-pattern loud (:wrap (lambda (next input) (string-append (next input) tone))))"#;
    let main = r#"(import "a.al" :as a) (import "b.al" :as b)
        (a/defloud-agent main :tools (a/pay b/pay) (:harness b/careful))"#;
    let program = sound(&[("main.al", main), ("a.al", library), ("b.al", library)]);
    let mut agents: Vec<_> = program.agents.iter().map(|agent| &*agent.name).collect();
    agents.sort_unstable();
    assert_eq!(agents, ["a/clerk", "a/clerk-critic", "b/clerk", "b/clerk-critic", "main"]);
    let text = compile(&[("main.al", main), ("a.al", library), ("b.al", library)]).dump_expanded();
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    for part in
        [":effect read :body amount", "(b/pay :when (> amount (b/read)))", "((tone a/tone))"]
    {
        assert!(text.contains(part), "no {part} in {text}");
    }
}

#[test]
fn each_test_of_the_standard_library_compiles_the_same_under_a_prefix() {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../stdlib/tests");
    let kit = std::fs::read_to_string(folder.join("kit.al")).unwrap();
    for file in std::fs::read_dir(&folder).unwrap() {
        let text = std::fs::read_to_string(file.unwrap().path()).unwrap();
        let [plain, prefixed] = [r#"(import "a.al")"#, r#"(import "a.al" :as a)"#].map(|main| {
            let compilation = compile(&[("main.al", main), ("a.al", &text), ("kit.al", &kit)]);
            let program =
                compilation.program.as_ref().unwrap_or_else(|| panic!("{}", report(&compilation)));
            (
                program.entries.len(),
                program.tools.len(),
                program.agents.len(),
                compilation.diagnostics.len(),
            )
        });
        assert_eq!(plain, prefixed, "{text}");
    }
}

#[test]
fn a_librarys_own_names_take_no_gate_and_no_input_from_others() {
    let library = r#"(define task "unused") (define city "Oslo") (define (write-file) 1)
        (define-agent boss :deps ((city string)) (:tools (import-builtin write-file))
          (:harness (:constrain :workspace-root "." :require-human-approval (write-file)))
          (:multiagent :workers ((scoped-worker aide :user-prompt "Do {task}"))))
        (define-test runs :run (boss "go") :deps (record (city city)) :script ((:text "ok")))"#;
    let files = [("main.al", r#"(import "a.al" :as a)"#), ("a.al", library)];
    sound(&files);
    let text = compile(&files).dump_expanded().split_whitespace().collect::<Vec<_>>().join(" ");
    for part in ["approval (write-file)", r#":user-prompt "Do {task}""#, "(city a/city)"] {
        assert!(text.contains(part), "no {part} in {text}");
    }
}

#[test]
fn a_prefix_is_one_plain_name() {
    for rest in [":as", ":as a/b", ":as 3", ":as \"a b\"", ":with a", ":as a :as b"] {
        let compilation =
            compile(&[("main.al", &format!("(import \"a.al\" {rest})")), ("a.al", "")]);
        assert!(report(&compilation).starts_with("error[ERR_SYNTAX]"), "{rest}");
    }
}
