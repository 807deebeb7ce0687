//! The types and the values of expressions.

use alc_ir::Value;

use super::{clean, codes, run};

/// The type and the value of `body`, which follows `definitions`.
#[track_caller]
pub(super) fn outcome(definitions: &str, body: &str) -> String {
    let program = clean(&format!("{definitions} (define-workflow main () {body})"));
    let value = run(&program, Value::empty_record()).unwrap();
    format!("{} {}", program.entry("main").unwrap().output, value.to_json())
}

#[test]
fn variables_that_are_carried_round_widen() {
    for (body, expected) in [
        ("(foldl (lambda (x all) (cons x all)) (list) '(1 2))", "(list int) [2,1]"),
        ("(foldl + 0 (list 0.5 1))", "number 1.5"),
        (
            "(foldl (lambda (x best) (if (or (null? best) (> (get x n) (get best n))) x best))
                    null (list (record (n 1)) (record (n 3))))",
            r#"(optional (record (n int))) {"n":3}"#,
        ),
        (
            "(loop ((s 'idle)) :max 9 (route s (idle (recur 'busy)) (busy (recur 'done)) (done s)))",
            r#"(enum idle busy done) "done""#,
        ),
        ("(loop ((n 0)) :max 3 :else (- n) (if (> n 9) n (recur (+ n 2))))", "int -6"),
    ] {
        assert_eq!(outcome("", body), expected);
    }
}

#[test]
fn an_error_in_a_round_is_not_hidden_by_widening() {
    let source = "(define-workflow w () (loop ((xs (list))) :max 2 (recur (cons (not 1) xs))))";
    assert_eq!(codes(source), ["ERR_TYPE_MISMATCH"]);
}

#[test]
fn records_whose_keys_are_data_are_dicts_and_are_not_padded() {
    let records = String::from_iter((0..300).map(|n| format!("(record (k{n} {n}))")));
    let found = outcome("", &format!("(list {records})"));
    assert!(found.starts_with(r#"(list dict) [{"k0":0},{"k1":1},"#), "{found}");
}

#[test]
fn a_cast_goes_round_a_recur() {
    let body =
        "(loop ((n 0)) :max 2 :else (record (a 1) (b 2)) (if (> n 0) (record (a 0)) (recur 1)))";
    assert_eq!(outcome("", body), r#"(record (a int) (b (optional int))) {"a":0,"b":null}"#);
}

#[test]
fn a_field_that_a_type_hides_cannot_come_back_with_another_type() {
    let body = "(let ((narrow (record (b int)) (record (a \"text\") (b 2))))
                  (+ 1 (get (merge (record (a 1)) narrow) a)))";
    assert_eq!(outcome("", body), "int 2");
}

#[test]
fn functions_are_passed_composed_and_returned() {
    let definitions = "(define (inc n) (+ n 1)) (define (twice f) (lambda (x) (f (f x))))
                       (define (on f x) (f x)) (define show (compose inc to-string))";
    let body = "(let ((k 10))
                  (list (show ((twice (twice inc)) 0)) (on show 1) (show (on (lambda (x) (* k x)) 2))
                        (-> 3 (- 1) show)))";
    assert_eq!(outcome(definitions, body), r#"(list string) ["5","2","21","3"]"#);
}

#[test]
fn plain_data_reads_as_written() {
    for (body, expected) in [
        (
            r#"(let ((r (record (a 1)))) (format "{r.a} {{r}} {\"k\":{}}" 2s))"#,
            r#"string "1 {r} {\"k\":2000}""#,
        ),
        (r#"(get (parse-json "{\"a\":null}") a b :default 7)"#, "any 7"),
        (r#"(or-else (string->number "x") 1)"#, "number 1"),
        (r#"(snd (pair 1 "b"))"#, r#"string "b""#),
        ("(unless #t 1)", "(optional int) null"),
        ("(let ((list (list 1))) (list list))", "(list (list int)) [[1]]"),
    ] {
        assert_eq!(outcome("", body), expected);
    }
}

#[test]
fn an_agent_takes_its_fields_in_order_by_name_or_whole() {
    clean(
        r#"(define-agent first-pass :input ((text string)) :output ((user_id int) (tone (enum a b))))
           (define-agent second :input ((user_id int) (tone (enum a b)) (note (optional string))))
           (define-workflow w ()
             (second 1 "a") (second :tone 'b :user-id 1) (apply second (first-pass "x"))
             ((compose first-pass second) "x"))"#,
    );
}

#[test]
fn a_function_may_take_a_prompt_or_a_limit_from_its_callers() {
    let program = clean(
        r#"(define (ask prompt n xs) (map (lambda (x) (llm :prompt prompt x)) xs :max n))
           (define (ask-few prompt xs) (ask prompt 3 xs))
           (define-workflow w ((xs (list string))) (ask-few "One." (ask-few "Two." xs)))"#,
    );
    let prompts: Vec<_> = program.agents.iter().map(|agent| &*agent.system_prompt).collect();
    assert_eq!(prompts, ["Two.", "One."]);
}

#[test]
fn a_function_that_nothing_calls_is_still_checked() {
    assert_eq!(codes("(define (f x g) (g (+ x mising)))"), ["ERR_UNKNOWN_NAME"]);
}
