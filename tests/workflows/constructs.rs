//! What each construct does in a run.

use serde_json::json;

use super::{echo, events, failing, last_message, served, value_of, workflow};
use crate::support::Project;
use crate::support::loopback::{Server, openai};

#[test]
fn llm_sends_its_prompt_then_its_examples_then_the_input() {
    let server = Server::start([openai::text("3")]);
    let project =
        workflow(r#"(+ 1 (llm :prompt "Count." :output int :examples (("ab" 2)) "abc"))"#);
    assert_eq!(served(&project, &server, &[]).exits(0).json()["final_answer"], 4);
    let body = server.requests()[0].json();
    let texts: Vec<_> =
        body["messages"].as_array().unwrap().iter().map(|m| &m["content"]).collect();
    assert!(texts[0].as_str().unwrap().starts_with("Count."));
    assert_eq!(texts[1..], ["ab", "2", "abc"]);
    assert!(body.get("tools").is_none());
}

#[test]
fn llm_makes_one_call_even_if_the_answer_misses_its_type() {
    let trace = failing(r#"(llm :prompt "Count." :output int "many")"#, "ERR_MALFORMED_REPLY");
    assert_eq!(trace["usage"]["model_calls"], 1);
}

#[test]
fn composition_runs_left_to_right() {
    let body = r#"(let ((a (lambda (s) (llm :prompt "p" (string-append s "a"))))
                        (b (lambda (s) (string-append s "b"))))
                    (list ((compose a b) "") (-> "" b a (string-append "!"))))"#;
    assert_eq!(value_of(body), json!(["ab", "ba!"]));
}

#[test]
fn a_choice_runs_only_the_branch_that_it_takes() {
    let project = workflow(
        r#"(emit took (route (llm :prompt "p" :output (enum a b c) "B") (a (fail "a")) ((b c) 1)))
           (emit took (route (llm :prompt "p" "z") ("a" (fail "a")) (else 2)))
           (emit took (cond ((and #f (fail "and")) 0) ((or #t (fail "or")) 3) (else (fail "else"))))
           (emit took (unless #t (fail "unless")))"#,
    );
    assert_eq!(
        events(&echo(&project).exits(0).json(), "took"),
        [json!(1), json!(2), json!(3), json!(null)]
    );
}

#[test]
fn let_binds_together_and_let_star_in_order() {
    let body = "(let ((x 1)) (list (let ((x 2) (y x)) y) (let* ((x 2) (y x)) y)))";
    assert_eq!(value_of(body), json!([1, 2]));
}

#[test]
fn recur_sets_every_variable_at_once() {
    let body = "(loop ((a 0) (b 1) (n 0)) :max 11 (if (= n 10) a (recur b (+ a b) (+ n 1))))";
    assert_eq!(value_of(body), 55);
}

#[test]
fn a_loop_at_its_bound_takes_else_with_its_last_values_or_fails() {
    assert_eq!(value_of("(loop ((n 0)) :max 3 :else n (recur (+ n 1)))"), 3);
    let body = r#"(loop ((n 0)) :max 3 (llm :prompt "p" n) (if (< n 9) (recur (+ n 1)) n))"#;
    assert_eq!(failing(body, "ERR_LOOP_EXHAUSTED")["usage"]["model_calls"], 3);
}

#[test]
fn map_filter_and_foldl_keep_the_order_of_their_list() {
    let body = r#"(let ((say (lambda (s) (llm :prompt "p" s))) (words (list "a" "b" "c")))
      (list (map say words :max 3)
            (filter (lambda (s) (not (= (say s) "b"))) words :max 5 :concurrency 2)
            (foldl (lambda (s all) (cons (say s) all)) (list) words :max 3)
            (map say (take words 0) :max 3 :concurrency 2)))"#;
    assert_eq!(value_of(body), json!([["a", "b", "c"], ["a", "c"], ["c", "b", "a"], []]));
}

#[test]
fn a_list_longer_than_max_fails_before_the_first_call() {
    for form in [
        r#"(map (lambda (n) (llm :prompt "p" n)) (range 3) :max 2 :concurrency 2)"#,
        r#"(filter (lambda (n) (= "" (llm :prompt "p" n))) (range 3) :max 2)"#,
        r#"(foldl (lambda (n all) (llm :prompt "p" n)) "" (range 3) :max 2)"#,
    ] {
        assert_eq!(failing(form, "ERR_LIST_TOO_LONG")["usage"]["model_calls"], 0);
    }
}

#[test]
fn guard_tries_again_until_its_check_holds() {
    let guard = |rest: &str| {
        workflow(&format!(r#"(guard (llm :prompt "p" "go") :check (lambda (s) (= s "c")) {rest})"#))
    };
    let play = |rest| guard(rest).play(json!(["a", "b", "c", "d"]), &[]);
    let trace = play(":retries 5").exits(0).json();
    assert_eq!((&trace["final_answer"], &trace["usage"]["model_calls"]), (&json!("c"), &json!(3)));
    let last = play(r#":retries 1 :else (lambda (last) (format "only {last}"))"#);
    assert_eq!(last.exits(0).json()["final_answer"], "only b");
    assert_eq!(play("").exits(1).json()["error"]["code"], "ERR_GUARD_FAILED");
}

#[test]
fn try_takes_the_first_catch_of_the_class_and_lets_other_classes_pass() {
    let body = r#"(try (fail "why") (catch timeout "wrong") (catch (runtime_error e) (to-json e))
                                     (catch any "late"))"#;
    assert_eq!(value_of(body), r#"{"class":"runtime_error","code":"ERR_FAILED","message":"why"}"#);
    failing(r#"(try (parse-json (llm :prompt "p" "{")) (catch timeout 0))"#, "ERR_NOT_JSON");
}

#[test]
fn a_vendors_refusal_is_caught_by_its_class() {
    let project = workflow(r#"(try (llm :prompt "p" "go") (catch rate_limited "later"))"#);
    let trace = project.play(json!([{"error": 429, "repeat": true}]), &[]).exits(0).json();
    assert_eq!((&trace["final_answer"], &trace["usage"]["retries"]), (&json!("later"), &json!(3)));
}

#[test]
fn no_catch_takes_an_irrecoverable_error() {
    let project = workflow(r#"(try (llm :prompt "p" "go") (catch any "caught"))"#);
    let trace = project.play(json!([{"text": "x", "agent": "another"}]), &[]).exits(1).json();
    assert_eq!(trace["error"]["code"], "ERR_SCRIPT");
}

#[test]
fn named_memory_outlives_the_run_and_the_runs_own_does_not() {
    let project = workflow(
        r#"(let ((count (lambda () (remember "n" (+ 1 (cast int (or-else (recall "n") 0)))))))
             (list (count) (count) (with-memory "kept" (count))))"#,
    );
    let run = || project.alc(&["run", "agent.al", "--model", "mock", "--json"]).exits(0).json();
    assert_eq!(run()["final_answer"], json!([1, 2, 1]));
    assert_eq!(run()["final_answer"], json!([1, 2, 2]));
}

#[test]
fn named_memory_drops_its_oldest_key_at_its_size_and_any_key_at_its_time() {
    let body = r#"(list
      (with-memory "small" :size 2
        (remember "a" 1) (sleep 2ms) (remember "b" 2) (sleep 2ms) (remember "c" 3)
        (list (recall "a") (recall "b") (recall "c")))
      (with-memory "brief" :ttl 1ms (remember "a" 1) (sleep 5ms) (list (recall "a"))))"#;
    assert_eq!(value_of(body), json!([[null, 2, 3], [null]]));
}

#[test]
fn ask_human_pauses_until_an_answer_of_its_type_arrives() {
    let project = workflow(r#"(* 2 (ask-human (llm :prompt "p" "How many?") :output int))"#);
    assert_eq!(echo(&project).exits(4).json()["pending"][0]["question"], "How many?");
    project.alc(&["approve", "r", "--answer", "several"]).says("ERR_INVALID_INPUT");
    let trace = project.alc(&["approve", "r", "--answer", "21", "--json"]).exits(0).json();
    assert_eq!((&trace["final_answer"], &trace["usage"]["model_calls"]), (&json!(42), &json!(1)));
}

#[test]
fn sleep_moves_the_clock_at_least_that_far() {
    assert_eq!(value_of("(let ((began (now))) (sleep 20ms) (>= (- (now) began) 20))"), true);
}

#[test]
fn with_model_overrides_even_an_agents_own_model() {
    let server =
        Server::answering(|request| openai::text(request.json()["model"].as_str().unwrap()));
    let project = Project::new(
        r#"(define-agent own (:model :name "openai/gpt-4.1"))
           (define-agent borrower)
           (define-workflow main () (:model :name "openai/gpt-4o")
             (list (own "x") (borrower "x") (with-model "openai/gpt-4o-mini" (own "x"))))"#,
    );
    let answer = &served(&project, &server, &[]).exits(0).json()["final_answer"];
    assert_eq!(*answer, json!(["gpt-4.1", "gpt-4o", "gpt-4o-mini"]));
}

#[test]
fn hooks_add_to_the_status_refuse_calls_and_replace_results_and_answers() {
    let server = Server::start([
        openai::call("a", "double", r#"{"n": 13}"#),
        openai::call("b", "double", r#"{"n": 2}"#),
        openai::text("done"),
    ]);
    let project = Project::new(
        r#"(define-tool double :input ((n int)) :output int :effect pure :body (* n 2))
           (define-agent clerk (:model :name "openai/gpt-4o") (:tools double))
           (define-workflow main ()
             (with-hooks (:before-turn (lambda (at) (format "{at.agent} at {at.turn}"))
                          :before-tool (lambda (call) (not (= (get call args n) 13)))
                          :after-result (lambda (call) (format "<{call.result}>"))
                          :before-answer (lambda (answer) (string-upcase answer)))
               (clerk "go")))"#,
    );
    let trace = served(&project, &server, &[]).exits(0).json();
    assert_eq!(
        (&trace["final_answer"], &trace["usage"]["tool_calls"]),
        (&json!("DONE"), &json!(1))
    );
    let last = &server.requests()[2];
    assert!(last_message(last).contains("clerk at 3"), "{}", last.body);
    assert!(last.body.contains("a hook refused") && last.body.contains("<4>"), "{}", last.body);
}

#[test]
fn a_workflows_reviewer_judges_its_result_once() {
    let project = Project::new(
        r#"(define-agent critic :output bool)
           (define-workflow main ((task string)) (:harness (:verify :reviewer-agent critic))
             (llm :prompt "p" task))"#,
    );
    let trace = project.play(json!(["draft", "false"]), &["go"]).exits(1).json();
    assert_eq!(trace["error"]["code"], "ERR_VERIFY_FAILED");
    assert_eq!(trace["usage"]["model_calls"], 2);
}

#[test]
fn functions_on_data_count_characters_and_round_as_documented() {
    let cases = [
        (r#"(length "héllo 世界")"#, json!(8)),
        (r#"(substring "日本語です" 1 3)"#, json!("本語")),
        (
            "(list (/ 7 2) (quotient -7 2) (modulo -7 2) (round 2.5) (floor -0.5))",
            json!([3.5, -3, 1, 3, -1]),
        ),
        (r#"(string-split " a  b ")"#, json!(["a", "b"])),
        (r#"(list (string->number " 12 ") (string->number "x"))"#, json!([12, null])),
        (r#"(sort (list "b" "a" "c") (list 2 2 1))"#, json!(["c", "b", "a"])),
        ("(chunk (unique (list 1 1 2 3)) 2)", json!([[1, 2], [3]])),
        (r#"(zip (range 1 9) (list "a"))"#, json!([[1, "a"]])),
        ("(merge (record (a 1) (b 1)) (record (b 2)))", json!({"a": 1, "b": 2})),
        (r#"(get (parse-json "{}") a b :default 5)"#, json!(5)),
    ];
    let (forms, values): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
    assert_eq!(value_of(&format!("(list {})", forms.join(" "))), json!(values));
}
