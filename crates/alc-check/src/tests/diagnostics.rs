//! To test a diagnostic, add a file to `cases/` and accept its snapshot.

use alc_syntax::render_json;

use super::{cases, codes, compile, programs, report};

#[test]
fn each_case_gives_its_snapshot() {
    for (name, source) in cases() {
        insta::assert_snapshot!(name, report(&compile(&source)), "");
    }
}

#[test]
fn each_page_shows_its_code_and_a_repair_that_compiles() {
    for code in crate::codes() {
        let page = crate::explain(code).unwrap();
        assert!(page.starts_with(&format!("# {code}")));
        let [wrong, repaired] = programs(page)[..] else { panic!("{code} needs two programs") };
        assert_eq!(report(&compile(repaired)), "", "{code}");
        // Only `alc cost` raises this one.
        if code == "ERR_BUDGET_EXCEEDED" {
            assert_eq!(codes(wrong), [""; 0]);
            continue;
        }
        assert_eq!(codes(wrong), [code]);
        let wrong = compile(wrong);
        assert_eq!(wrong.program.is_some(), code.starts_with("WARN_"));
        let json = render_json(&wrong.sources, &wrong.diagnostics);
        insta::assert_snapshot!(format!("{code}.text"), report(&wrong), "");
        insta::assert_snapshot!(format!("{code}.json"), json, "");
    }
}

#[test]
fn blocks_out_of_order_are_malformed_and_name_their_agent() {
    let found =
        compile("(define-agent a (:context) (:model :system-prompt \"{now}\"))").diagnostics;
    let facts: Vec<_> =
        found.iter().map(|d| (d.code.name(), d.malformed, d.agent.as_deref())).collect();
    let code = "ERR_KV_ALIGNMENT_VIOLATION";
    assert_eq!(facts, [(code, true, Some("a")), (code, false, Some("a"))]);
}

#[test]
fn applying_the_fixes_repairs_misspellings() {
    let mut source = r#"(define-agent a :input ((text strng))
        (:model :provider "opnai" :max-tokns 1) (:harness (:correct :on-failure abrot)))
        (define-workflow w ((r (record (title string)))) (a (get r titel)))"#
        .to_owned();
    for fix in compile(&source).diagnostics.iter().rev().flat_map(|diagnostic| &diagnostic.fixes) {
        source.replace_range(fix.span.start as usize..fix.span.end as usize, &fix.replacement);
    }
    assert_eq!(report(&compile(&source)), "");
}

#[test]
fn what_a_newcomer_tries_first_is_answered_with_the_form_that_does_it() {
    let sql = |database: &str| format!(r#"(define-tool t :sql "select 1" :database "{database}")"#);
    let gated = |test: &str, wrapper: &str| {
        format!(
            r#"(define-tool pay :input ((n int)) :command ("x"))
               (define-agent a :deps ((limit int)) (:tools pay) {wrapper}
                 (:harness (:constrain :require-human-approval ((pay :when {test})))))"#
        )
    };
    for (source, form) in [
        (
            r#"(define-agent a (:model :system-prompt (read-file "p.md")))"#.into(),
            r#"`(include "p.md")`"#,
        ),
        (r#"(define p (read-file :path "p.md"))"#.into(), r#"`(include "prompt.md")`"#),
        (sql("postgres://host/shop"), r#"`:database "{secret.DATABASE_URL}"`"#),
        (sql("mysql://host/shop"), "`(import-mcp …)`"),
        (sql("sqlite:///data/shop.db"), r#"`:database "data/shop.db"`"#),
        (
            r#"(define-tool t :executor (sql :database ":memory:" :tables (a)))"#.into(),
            r#"`:database "shop.db"`"#,
        ),
        (gated(r#"(> n (recall "limit"))"#, ""), "`(get deps limit)`"),
    ] {
        let compilation = super::compile(&source);
        let text = super::report(&compilation);
        assert!(compilation.program.is_none() && text.contains(form), "{text}");
    }
    let hook = r#"(:wrap (lambda (next input)
        (with-hooks (:before-tool (lambda (call) (or (null? (recall "paid")) (ask-human "Again?" :output bool))))
          (next input))))"#;
    super::clean(&gated("(> n (get deps limit))", hook));
}
