use super::{expanded, found};

const TOOLS: &str = "(define-tool count #:input #hash((text . string?)) #:output #hash((n . number?) (note . string?)))";

fn steps(steps: &str) -> String {
    format!(
        "{TOOLS} (defagent a #:tools (count) #:workflows ((define-workflow w #:steps ({steps}))))"
    )
}

fn graph(nodes: &str, topology: &str) -> String {
    format!(
        "(define-agent g (:state :fields ((x :type int) (log :type list :reducer append)))
           (:workflow :entry a :nodes ((a :type computation :body 1) {nodes}) :topology ({topology})))"
    )
}

const WRITERS: &str = "(b :type computation :body 1 :output-fields (x))
                       (c :type computation :body 2 :output-fields (x))";

#[test]
fn an_older_agent_and_harness_become_blocks_and_keys() {
    let text = r#"(define-harness h #:base ReActHarness #:react #hash((max_turns . 7)))
        (defagent a (:context) #:purpose "Help." #:tools (bash)
          (:harness (:constrain :_matching 'token_boundary)))"#;
    assert_eq!(
        expanded(text),
        r#"(define-harness h :max-turns 7) (define-agent a (:model :system-prompt "Help.") (:tools bash) (:context) (:harness (:constrain)))"#
    );
}

#[test]
fn older_settings_that_do_nothing_say_so() {
    let text = "(defagent a (:evolution :x 1) (:harness (:constrain :_matching 'regex)) (:state))
                (define-harness h #:react #hash((mood . 1)))";
    let places = ["(:evolution", "'regex", "(:state)", "mood"];
    assert_eq!(found(text), places.map(|place| format!("WARN_NO_EFFECT {place}")));
}

#[test]
fn steps_run_along_next_and_become_the_default_entry() {
    let text = expanded(&steps(
        r#"(define-step one (atomic l count text "$.input.text") #:next three)
           (define-step two (atomic l count text "$.results.three.note") #:next #f)
           (define-step three (atomic l count text "3") #:next two #:when (> "$.results.one.n" 1))"#,
    ));
    let expected = "(define-workflow w ((text any)) (let* (\
        (results.one (apply count (record (text text)))) \
        (results.three (if (> (get results.one n) 1) (cast any (apply count (record (text \"3\")))) null))) \
        (apply count (record (text (string-append (get results.three note))))))) \
        (define-workflow main ((text any)) (w text))";
    assert!(text.ends_with(expected), "{text}");
}

#[test]
fn faults_in_steps_are_reported_at_their_place() {
    let one = r#"(define-step one (atomic l count text "")"#;
    for (text, expected) in [
        (format!("{one}) {one})"), "ERR_DUPLICATE_NAME one"),
        (format!("{one} #:next tow)"), "ERR_UNKNOWN_NAME tow"),
        (format!("{one} #:next one)"), "ERR_UNBOUNDED one"),
        (format!("{one} #:next #f) (define-step two 1)"), "WARN_UNREACHABLE two"),
        (format!("{one}) (define-step two (atomic l bash))"), "ERR_UNKNOWN_NAME bash"),
        (r#"(define-step one "$.results.one")"#.into(), r#"ERR_UNKNOWN_NAME "$.results.one""#),
        (
            format!(r#"{one}) (define-step two (atomic l count text "$.results.one.n"))"#),
            r#"WARN_CONVERTED "$.results.one.n""#,
        ),
    ] {
        assert_eq!(found(&steps(&text)), [expected], "{text}");
    }
}

#[test]
fn two_writers_of_a_field_need_an_order_a_choice_or_a_reducer() {
    assert_eq!(found(&graph(WRITERS, "(edge a b) (edge a c)")), ["ERR_CONCURRENT_COMPARISON x"]);
    expanded(&graph(WRITERS, "(edge a b) (edge a c) (edge b c)"));
    expanded(&graph(
        WRITERS,
        "(conditional-edge :from a :to b :when (> x 0)) (conditional-edge a c)",
    ));
    assert!(
        expanded(&graph(&WRITERS.replace("(x)", "(log)"), "(edge a b) (edge a c)"))
            .contains("(parallel")
    );
}

#[test]
fn faults_in_a_graph_are_reported_at_their_place() {
    let plain = "(b :type computation :body 1)";
    for (nodes, topology, expected) in [
        ("(a :type agent)", "", "ERR_DUPLICATE_NAME a"),
        ("", "(edge a z)", "ERR_UNKNOWN_NAME z"),
        (plain, "", "WARN_UNREACHABLE b"),
        (plain, "(sequential (a b)) (edge b a)", "ERR_UNBOUNDED (edge"),
        (plain, "(conditional-loop :nodes (a b) :while #t)", "ERR_UNBOUNDED (conditional-loop"),
        ("(b :type evaluator :handler \"m.f\")", "(edge a b)", "WARN_UNBOUND \"m.f\""),
        ("(b :type agent :output-fields (y))", "(edge a b)", "ERR_UNKNOWN_NAME y"),
        (
            "(b :type agent :prompt (:static \"is {x}\"))",
            "(edge a b)",
            "ERR_KV_ALIGNMENT_VIOLATION x",
        ),
        ("(b :type agent :body 1)", "(edge a b)", "WARN_NO_EFFECT :body"),
        ("(b :type robot)", "(edge a b)", "ERR_INVALID_VALUE robot"),
    ] {
        assert_eq!(found(&graph(nodes, topology)), [expected], "{nodes} {topology}");
    }
}

#[test]
fn a_graph_with_nothing_of_racket_keeps_todays_meanings() {
    let body = r#"(let ((car (lambda (x) x))) (format "{} ~a" (car (null? (hash 1)))))"#;
    let nodes = format!("(b :type computation :body {body})");
    assert!(
        expanded(&format!("(define (hash x) x) {}", graph(&nodes, "(edge a b)"))).contains(body)
    );
}

#[test]
fn faults_in_helpers_and_macros_are_reported_at_their_place() {
    for (blocks, body, expected) in [
        ("(:lisp (f 1))", "1", "ERR_SYNTAX (f"),
        ("(:lisp (define (f) 1)) (:macro (f () `2))", "1", "ERR_DUPLICATE_NAME f"),
        ("(:macro (m (x) (+ x 1)))", "1", "ERR_SYNTAX (m"),
        ("(:macro (m (x x) `,x))", "1", "ERR_DUPLICATE_NAME x"),
        ("(:macro (m (x) `(+ ,y 1)))", "(m 1)", "ERR_UNKNOWN_NAME ,y"),
        ("(:macro (m (x) `(+ ,(f x) 1)))", "(m 1)", "ERR_SYNTAX ,"),
        ("(:macro (m (x) `,x))", "(m 1 2)", "ERR_MACRO (m"),
        ("(:macro (m (x) `(m ,x)))", "(m 1)", "ERR_LIMIT_EXCEEDED (m"),
        ("", "(hash 1)", "ERR_SYNTAX (hash"),
        ("", r#"(format "~a ~a" 1)"#, "ERR_TYPE_MISMATCH (format"),
        ("", "(fanout log car :most 3)", "ERR_UNKNOWN_KEY :most"),
    ] {
        let text = format!(
            "(define-agent g {blocks} (:workflow :nodes ((a :type computation :body {body}))))"
        );
        assert_eq!(found(&text), [expected], "{text}");
    }
    assert_eq!(found("(define-agent g (:lisp (define x 1)))"), ["WARN_NO_EFFECT (:lisp"]);
}

#[test]
fn a_patterns_string_forms_expand_as_todays_keys_do() {
    let agent = |kind: &str, keys: &str| {
        let worker = format!("(scoped-worker w (:pattern :kind {kind} {keys}))");
        expanded(&format!(
            "(define-agent clerk) (define-agent a (:multiagent :workers ({worker})))"
        ))
    };
    for (kind, older, today) in [
        (
            "fsm",
            r#":initial-state b :states ("a->c:end" "b->a")"#,
            ":initial b :transitions ((a end => c) (b next => a))",
        ),
        ("router", r#":routes ("bill => clerk")"#, r#":routes (("bill" => clerk))"#),
        (
            "parallel",
            r#":branches ("clerk" "Be kind")"#,
            r#":branches (clerk ("Be-kind" "Be kind"))"#,
        ),
        ("evaluator", r#":thresholds ("0.4" "0.9")"#, ":thresholds (:accept 0.9 :reject 0.4)"),
        ("exception", r#":backoff "linear""#, ":retry-policy linear"),
        ("exception", ":backoff 0.5", ":backoff 500ms"),
        ("reflect", r#":reviewer-agent "clerk""#, ":critic clerk"),
        ("reasoning", r#":technique "vote""#, ":strategy vote"),
        ("topic-model", r#":processor "clerk""#, ":processor clerk"),
    ] {
        let today = agent(kind, &format!(":config ({today})"));
        assert_eq!(agent(kind, &format!(":config ({older})")), today);
        assert_eq!(agent(kind, &format!(":params ({older})")), today);
    }
    let namesake = r#"(define-agent a (:pattern :kind parallel :config (:branches ("a"))))"#;
    assert!(expanded(namesake).contains("(define-agent a-a "));
    let idle = r#"(define-agent a (:pattern :kind memory :config (:store "m"))
        (:pattern :kind guardrails-safety :config (:hooks ("verify") :input-policy ((deny "x")))))"#;
    assert_eq!(found(idle), ["WARN_NO_EFFECT (:pattern", r#"WARN_NO_EFFECT ("verify")"#]);
}
