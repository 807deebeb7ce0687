//! AgentLisp's helpers, macros and Racket's names, in the bodies of a graph.

use serde_json::{Value, json};

use super::echo;
use crate::support::Project;

/// A graph whose one node stores `value` in the field `out`.
fn graph(blocks: &str, value: &str) -> Project {
    Project::new(&format!(
        r#"(define-agent g {blocks}
             (:state :fields ((out) (count :type int :default 4)))
             (:workflow :nodes ((only :type computation :output-fields (out count)
                                      :body (hash "out" {value}
                                                  "count" (+ (hash-ref state "count") 1))))))"#
    ))
}

#[track_caller]
fn out(blocks: &str, value: &str) -> Value {
    let mut state = echo(&graph(blocks, value)).exits(0).json()["final_answer"].take();
    assert_eq!(state["count"], 5);
    state["out"].take()
}

#[test]
fn rackets_names_give_what_they_do_in_agentlisp() {
    let cases = [
        (r#"(hash-ref (hash-set (hash "a" 1) "a" 2) "a")"#, json!(2)),
        (r#"(list (hash-ref (hash) "a" 7) (hash-ref 3 "a"))"#, json!([7, null])),
        (r#"(list (hash-keys (hash 1 2)) (hash-values (hash 1 2)))"#, json!([["1"], [2]])),
        (
            r#"(map (lambda (k) (hash-has-key? (hash "a" null) k)) '("a" "b"))"#,
            json!([true, false]),
        ),
        ("(map car (cdr (vector '(1 2) '(3 4))))", json!([3])),
        ("(map (lambda (i) (list-ref '(5 6) i 0)) '(-3 -1 0 2))", json!([0, 6, 5, 0])),
        ("(list (list-index '(5 6 6) 6) (list-index '(5) 9))", json!([1, -1])),
        (r#"(format "{~a}~n~s~~ ~x" count "b")"#, json!("{4}\nb~ ~x")),
        (r#"(format "~a" (* 2 (hash-ref state "count")))"#, json!("8")),
        (r#"(format "{count}")"#, json!("4")),
        (r#"(filter (lambda (x) x) (list 0 0.0 "" () (hash) null #f 2))"#, json!([2])),
        (
            r#"(list (or "" 0 "c") (and 1 "" 2) (and 1 2) (or 3 (error "no")))"#,
            json!(["c", "", 2, 3]),
        ),
        (
            r#"(list (if "" 1) (cond (0 1) ("x" 2)) (cond (0 1)) (not 0))"#,
            json!([null, 2, null, true]),
        ),
        (r#"(map null? (list () "" null 0))"#, json!([true, true, true, false])),
        (r#"(string-join (string-split "a b"))"#, json!("ab")),
        ("(loop ((i 0)) :max 9 (if (< i 3) (recur (+ i 1)) i))", json!(3)),
        (r#"(try (error "no" 1) (catch (any e) (get e message)))"#, json!("no 1")),
    ];
    let all: Vec<_> = cases.iter().map(|case| format!("(cast any {})", case.0)).collect();
    let values = out("", &format!("(list {})", all.join("\n")));
    for (index, (source, expected)) in cases.iter().enumerate() {
        assert_eq!(&values[index], expected, "{source}");
    }
}

#[test]
fn helpers_and_macros_belong_to_their_agent_and_capture_nothing() {
    let blocks = r#"(:macro (with-ten (e) `(let ((n 10)) (+ n ,e))) (all (xs) `(+ ,@xs)))
        (:macro (field (name) `(hash-ref state ,name)))
        (:lisp (define base 100) (define (solve n) (with-ten (all (n base)))))"#;
    assert_eq!(out(blocks, r#"(solve (field "count"))"#), 114);
    let project = graph(blocks, "(solve 1)");
    project.write("agent.al", project.read("agent.al") + "(define-workflow other () base)");
    project.alc(&["check", "agent.al"]).says("there is no name `base`");
}

#[test]
fn a_fanout_keeps_its_order_and_a_safe_one_survives_a_failure() {
    assert_eq!(out("", r#"(fanout '("a" "b") llm)"#), json!(["a", "b"]));
    let safe = out("(:lisp (define (share n) (/ 8 n)))", "(fanout-safe '(0 2) share)");
    assert_eq!(safe[1], json!({"ok": true, "value": 4.0, "error": null}));
    assert!(
        safe[0]["ok"] == false && safe[0]["error"].as_str().unwrap().contains("zero"),
        "{safe}"
    );
    echo(&graph("", "(fanout '(1 2) llm :max 1)")).exits(1);
}

#[test]
fn an_interrupt_pauses_for_a_person() {
    let project = graph("", r#"(interrupt (hash "ask" "Ship it?"))"#);
    let pending = echo(&project).json()["pending"].to_string();
    assert!(pending.contains("Ship it?"), "{pending}");
    let done = project.answer(&["approve", "r", "--answer", "ship", "--json"]).exits(0).json();
    assert_eq!(done["final_answer"]["out"], "ship");
}

#[test]
fn an_endless_loop_and_a_call_of_python_are_shown_their_replacements() {
    for (value, replacement) in [
        ("(loop ((i 0)) (recur i))", "`(loop ((i 0)) :max N …)`"),
        (r#"(py/call "json.dumps" count)"#, "`(to-json count)`"),
        (r#"(py/call "math.gcd" 6 9)"#, "(define-tool py-math-gcd :input ((arg1 any) (arg2 any))"),
    ] {
        let refused = graph("", value).alc(&["check", "agent.al"]).says(replacement);
        assert_eq!(refused.stderr.matches("error[").count(), 1, "{}", refused.stderr);
    }
}
