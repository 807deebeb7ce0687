use super::{Loaded, expanded};
use crate::expand::Origin;

#[test]
fn imports_are_relative_and_each_file_is_read_once() {
    let loaded = Loaded::folder(&[
        ("app/main.al", r#"(import "lib/a.al") (import "./lib/../../b.al") (define m (two))"#),
        ("app/lib/a.al", r#"(import "../../b.al") (define a 1)"#),
        ("b.al", "(define b 1) (define-macro (two) 2)"),
    ]);
    assert_eq!(loaded.text(), "(define b 1) (define a 1) (define m 2)");
    let origins: Vec<_> = loaded.forms.iter().map(|form| form.origin).collect();
    assert_eq!(origins, [Origin::Imported, Origin::Imported, Origin::Main]);
}

#[test]
fn a_cycle_is_shown_whole() {
    let loaded =
        Loaded::folder(&[("./a.al", r#"(import "b.al")"#), ("b.al", r#"(import "a.al")"#)]);
    assert_eq!(loaded.found(), [r#"ERR_IMPORT "a.al""#]);
    assert!(loaded.diagnostics[0].message.ends_with("a.al → b.al → a.al"));
}

#[test]
fn every_missing_file_is_reported_and_nothing_follows_from_it() {
    let loaded = Loaded::file(r#"(import "x.al") (import "y.al") (define a from-x)"#);
    assert_eq!(loaded.found(), [r#"ERR_IMPORT "x.al""#, r#"ERR_IMPORT "y.al""#]);
    assert!(loaded.forms.is_empty());
}

#[test]
fn the_library_is_read_only_when_it_is_used() {
    let loaded = Loaded::file(
        "(define-agent a (:tools bash)) (define (briefed x) x) (define y (briefed 1))",
    );
    assert_eq!((loaded.sources.files().count(), loaded.found().len()), (1, 0));
}

#[test]
fn a_preset_is_included_unless_the_program_defines_its_name() {
    assert!(
        expanded("(define-agent a (:harness coding))")
            .contains("(define-harness coding :max-turns 50")
    );
    let own = "(define-harness coding :max-turns 2) (define-agent a (:harness coding))";
    assert_eq!(expanded(own), own);
    let nested = "(define-harness h supervised)
        (define-agent a (:multiagent :workers ((scoped-worker w (:harness read-only)))))";
    assert_eq!(expanded(nested).matches("define-harness").count(), 3);
}

#[test]
fn an_include_is_the_text_of_a_file_beside_its_source() {
    let loaded = Loaded::folder(&[
        (
            "main.al",
            r#"(import "lib/a.al" :as a) (define (include x) x) (define m (include "p.md"))"#,
        ),
        (
            "lib/a.al",
            r#"(define-macro (twice s:string) (list s s)) (define p (twice (include "p.md")))
               (define r (let ((include "x")) (record (include "y"))))"#,
        ),
        ("lib/p.md", "\u{feff}one\r\ntwo"),
    ]);
    let expected = r#"(define a/p (list "one\ntwo" "one\ntwo"))
        (define a/r (let ((include "x")) (record (include "y"))))
        (define (include x) x) (define m (include "p.md"))"#;
    assert_eq!(loaded.text(), expected.split_whitespace().collect::<Vec<_>>().join(" "));
}
