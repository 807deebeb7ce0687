use super::{Loaded, expanded, found};

/// The value of a compile-time expression.
#[track_caller]
fn computed(expression: &str) -> String {
    expanded(&format!("(define-macro (m) (compute {expression})) (m)"))
}

#[test]
fn repetition_nests_and_flattens() {
    let text = "(define-macro (table (key value ...) ... last)
                  (list (key value ...) ... (flat value ... ...) (each (key value) ... ...) last))
                (table (a 1 2) (b 3) end)";
    assert_eq!(expanded(text), "(list (a 1 2) (b 3) (flat 1 2 3) (each (a 1) (a 2) (b 3)) end)");
}

#[test]
fn keys_come_in_any_order_and_defaults_see_earlier_variables() {
    let rule = "(define-macro (m x :times n:count = 3 :else e = (list x n)) (f x n e))";
    assert_eq!(
        expanded(&format!("{rule} (m a) (m :else b #:times 5 a)")),
        "(f a 3 (list a 3)) (f a 5 b)"
    );
    let loaded = Loaded::file(&format!("{rule} (m a :tmes 2) (m a :times 0)"));
    assert_eq!(loaded.found(), ["ERR_MACRO :tmes", "ERR_MACRO (m"]);
    assert_eq!(loaded.diagnostics[0].hints[0], "did you mean `:times`?");
}

#[test]
fn rules_are_tried_in_order_with_their_literals_and_guards() {
    let text = "(define-macro m ((_ a => b) (arrow a b)) ((_ 'all) everything)
                  ((_ n:int) :when (> n 9) big) ((_ x ...) (other x ...)))
                (list (m 1 => 2) (m all) (m 10) (m 9) (m 1 2 3))";
    assert_eq!(expanded(text), "(list (arrow 1 2) everything big (other 9) (other 1 2 3))");
}

#[test]
fn a_macros_variable_does_not_capture_the_users() {
    let text = r#"(define-macro (m e) (let ((x 1)) (format "{x} {{x}} {}" (record (x (get e x))))))
                  (define (f x) (m x))"#;
    assert_eq!(
        expanded(text),
        r#"(define (f x_0) (let ((x_1 1)) (format "{x_1} {{x}} {}" (record (x (get x_0 x))))))"#
    );
}

#[test]
fn a_users_variable_does_not_capture_a_macros_global() {
    let text = "(define-macro (m) (+ limit 1)) (define (f limit) (list limit (m)))";
    assert_eq!(expanded(text), "(define (f limit_0) (list limit_0 (+ limit 1)))");
}

#[test]
fn a_global_that_an_input_would_hide_gets_a_second_name() {
    let text = "(define-macro (m x) (first x)) (define-workflow w ((first any)) (m first))";
    assert_eq!(
        expanded(text),
        "(define-workflow w ((first any)) (first_global first)) (define first_global first)"
    );
}

#[test]
fn a_macros_name_is_no_use_of_it_where_it_is_a_variable_or_a_label() {
    let body = "(define (f r) (route r (m (record (m 1))) (else (let ((m g)) (m 2)))))";
    assert_eq!(expanded(&format!("(define-macro (m x) boom) {body}")), body);
}

#[test]
fn macros_define_macros_names_and_blocks_in_any_order() {
    let text = r#"(define-agent a (safe bash)) (items 1 2)
        (define-macro (safe tool) (:tools tool) (:harness (:constrain :allow (tool))))
        (define-macro (define-lister name) (define-macro (name x (... ...))
          (define (compute (name-append name "-all")) (list x (... ...)))))
        (define-lister items)"#;
    assert_eq!(
        expanded(text),
        "(define-agent a (:tools bash) (:harness (:constrain :allow (bash)))) (define items-all (list 1 2))"
    );
    let fresh = expanded(r#"(define-macro (m) (compute (fresh-name "t"))) (m) (m)"#);
    assert_eq!(fresh.split(' ').collect::<std::collections::HashSet<_>>().len(), 2, "{fresh}");
}

#[test]
fn compile_time_code_is_the_languages_pure_part() {
    assert_eq!(computed("(foldl + 0 (map (lambda (n) (* n n)) (range 4)))"), "14");
    assert_eq!(computed("(loop ((n 1)) :max 3 :else n (recur (* n 2)))"), "8");
    assert_eq!(
        computed(r#"(let ((r (put (record (a 1)) "b" 2))) (format "{r} {}" (get r b)))"#),
        r#""{\"a\":1,\"b\":2} 2""#
    );
    assert_eq!(computed("(sort (unique (append '(b a) (list 'b))))"), "(a b)");
    assert_eq!(computed("(match '(every 2s) (('every t:duration) (+ t 1)) (else 0))"), "2001");
    let shared = "(define (twice n) (* 2 n)) (define-macro (m n) (compute (twice n))) (m 4)";
    assert!(expanded(shared).ends_with(" 8"));
}

#[test]
fn a_fault_in_a_computation_is_reported_at_the_use() {
    for fault in ["(/ 1 0)", "(now)", "(first '())", "(recur 1)", "(loop ((n 0)) :max 2 (recur n))"]
    {
        assert_eq!(found(&format!("(define-macro (m) (compute {fault})) (m)")), ["ERR_MACRO (m)"]);
    }
}

#[test]
fn a_macro_raises_all_its_diagnostics_at_the_users_syntax() {
    let text = r#"(define-macro (m n ...)
        :do (map (lambda (n) (if (< n 0) (syntax-error n "negative" :code ERR_INVALID_VALUE)
                                 (when (= n 0) (syntax-warning n "zero")))) (reverse n))
        (list n ...))
      (m 0 -1 5 -2)"#;
    assert_eq!(found(text), ["ERR_INVALID_VALUE -2", "ERR_INVALID_VALUE -1", "WARN_NO_EFFECT 0"]);
}

#[test]
fn an_expansion_that_never_ends_is_refused_once_at_the_users_line() {
    for definition in [
        "(define-macro (m x) (m x))",
        "(define-macro (m x) (f (m x)))",
        "(define-macro (m x) (m (x x)))",
        "(define-macro (m x) (m (x)))",
        "(define-macro (m x) (m x) (m x))",
        "(define-macro (m x) :do (lift (template (m x))) 1)",
        "(define-macro (m x) (compute (loop ((n 0)) :max 1000000000000 (recur n))))",
        "(define-macro (m x) (compute (loop ((s \"ab\")) :max 99 (recur (string-append s s)))))",
        "(define-macro (m x) (compute (loop ((l x)) :max 99 (recur (list l l)))))",
        "(define-macro (m x) (compute (loop ((l x)) :max 9999 (recur (list l)))))",
        "(define-macro (m x) (compute (range 1100000)))",
        "(define-for-syntax (f x) (f x)) (define-macro (m x) (compute (f x)))",
    ] {
        let text = format!("{definition}\n(define a (m 1))");
        assert_eq!(found(&text), ["ERR_LIMIT_EXCEEDED (m"], "{definition}");
    }
}

#[test]
fn nesting_is_limited_after_expansion_too() {
    let deep = |inner: &str| format!("{}{inner}{}", "'(".repeat(70), ")".repeat(70));
    let calls = format!("{}(m){}", "(f ".repeat(140), ")".repeat(140));
    assert_eq!(
        found(&format!("(define-macro (m) {}) {calls}", deep("x"))),
        ["ERR_LIMIT_EXCEEDED (m)"]
    );
}

#[test]
fn a_broken_definition_is_reported_once_and_not_at_its_uses() {
    assert_eq!(found("(define-macro (m x)) (m 1) (m 2)"), ["ERR_SYNTAX (define-macro"]);
    assert_eq!(found("(define-macro (m) 1) (define-macro (m) 2)"), ["ERR_DUPLICATE_NAME m"]);
}
