//! Programs that are small to write and huge to expand.

use alc_ir::Program;

use super::{clean, codes};

/// Lines 1 to `count`, in which `@` is the line's number and `<` is the one before.
fn chain(line: &str, count: usize) -> String {
    let lines = (1..=count).rev();
    lines.map(|n| line.replace('@', &n.to_string()).replace('<', &(n - 1).to_string())).collect()
}

#[test]
fn a_diamond_of_calls_is_built_once() {
    for line in ["(define (f@ x) (+ (f< x) (f< x)))", "(define f@ (compose f< f<))"] {
        let diamond = chain(line, 200);
        let program =
            clean(&format!("(define (f0 x) x) {diamond} (define-workflow w () (f200 1))"));
        assert_eq!(program.functions.len(), 202);
    }
}

#[test]
fn calls_may_chain_five_thousand_deep() {
    let calls = chain("(define-workflow w@ ((x string)) (w< x))", 5000);
    let program = clean(&format!("{calls} (define-workflow w0 ((x string)) x)"));
    assert_eq!(program.entries.len(), 5001);
}

#[test]
fn what_doubles_at_each_step_is_refused() {
    let closures = chain("(define (f@ g) (+ (f< (lambda () (g))) (f< (lambda () (g)))))", 60);
    let types = chain("(define-type t@ (record (a t<) (b t<)))", 60);
    let values = chain("(x (pair x x))", 60);
    let texts = chain("(define s@ (string-append s< s<))", 60);
    for source in [
        format!("(define (f0 g) (g)) {closures} (define-workflow w () (f60 (lambda () 1)))"),
        format!("(define-type t0 int) {types}"),
        format!("(define-workflow w ((x int)) (let* ({values}) x))"),
        format!("(define s0 \"ab\") {texts}"),
    ] {
        let found = codes(&source);
        assert!(
            !found.is_empty() && found.iter().all(|code| *code == "ERR_LIMIT_EXCEEDED"),
            "{found:?}"
        );
    }
}

#[test]
fn a_list_of_records_with_many_different_fields_is_joined_in_one_pass() {
    let item = |count| {
        let records = chain("(record (key@ 1))", count);
        let program = clean(&format!("(define-workflow w () (first (list {records})))"));
        program.entries[0].output.clone()
    };
    assert_eq!(item(257).fields().len(), 257);
    assert_eq!(item(258), alc_ir::Type::Dict);
    assert_eq!(item(10_000), alc_ir::Type::Dict);
}

#[test]
fn a_form_with_two_readings_is_parsed_once_however_deep() {
    let nested = "(list ".repeat(100) + "1" + &")".repeat(100);
    let program = clean(&format!("(define (list x) x) (define-workflow w () {nested})"));
    assert_eq!(program.entries[0].output, alc_ir::Type::Int);
}

#[test]
fn the_deepest_type_and_value_fit_a_bundle() {
    let nest = |open: &str, core: &str, close: &str, n| open.repeat(n) + core + &close.repeat(n);
    let source = |depth| {
        let ty = nest("(record (a ", "(enum x)", "))", depth);
        let json = nest("[", "", "]", 100);
        format!("(define deep (parse-json {json:?})) (define-workflow w () (cast {ty} deep))")
    };
    let program = clean(&source(crate::types::MAX_DEPTH));
    assert_eq!(Program::from_bundle(program.to_bundle().as_bytes()).unwrap(), program);
    assert_eq!(codes(&source(crate::types::MAX_DEPTH + 1)), ["ERR_LIMIT_EXCEEDED"]);
}
