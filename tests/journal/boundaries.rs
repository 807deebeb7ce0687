//! A fault at every write of a journal, before it and after it.

use serde_json::json;

use super::crashing::Subject;

const EVERYTHING: &str = r#"
(define-tool look :input ((what string)) :output string :effect read)
(define-tool unpay :input ((to string)) :output string)
(define-tool pay :input ((to string)) :output string :compensate unpay)
(define-tool untag :input ((name string)) :output string :idempotent #t)
(define-tool tag :input ((name string)) :output string :idempotent #t :compensate untag)

(define-agent boss
  :input ((task string))
  (:tools look pay)
  (:harness (:constrain :require-human-approval (pay)))
  (:multiagent :workers ((scoped-worker clerk (:tools tag) (:harness (:constrain :allow (tag)))))))

(define-workflow main ()
  (:harness (:constrain :allow (pay tag)))
  (list
    (loop ((n 0) (said "")) :max 3
      (if (= n 2)
          said
          (recur (+ n 1) (string-append said (llm :name counter :prompt "Count." "next")
                                             (pay (format "round {n}"))))))
    (parallel (pay "left") (ask-human "Go on?") (begin (tag "right") (boss "settle up")))
    (race (llm :name tortoise :prompt "Run." "go") (llm :name hare :prompt "Run." "go"))
    (with-timeout 1h (with-memory notes (remember "k" (pay "in time")) (recall "k")))
    (try (with-timeout 1ms (sleep 1h) "woke") (catch timeout "late"))))
"#;

/// No entry repeats, so a finished call that was sent again would find no reply.
fn everything() -> Subject {
    let script = json!([
        {"agent": "counter", "text": "one "},
        {"agent": "counter", "error": 429},
        {"agent": "counter", "text": " two "},
        {"agent": "boss", "calls": [
            {"tool": "look", "args": {"what": "bill"}},
            {"tool": "clerk", "args": {"task": "file it"}},
            {"tool": "pay", "args": {"to": "grocer"}},
        ]},
        {"agent": "clerk", "tool": "tag", "args": {"name": "filed"}},
        {"agent": "clerk", "text": "filed"},
        {"agent": "boss", "text": "settled"},
        {"agent": "tortoise", "text": "tortoise", "delay_ms": 3_600_000},
        {"agent": "hare", "text": "hare"},
    ]);
    Subject::new(EVERYTHING, &script)
}

#[tokio::test]
async fn a_run_stopped_at_any_boundary_ends_the_same_and_repeats_nothing() {
    let ending = everything().survives_every_boundary().await;
    assert_eq!(
        ending.result.unwrap().to_json(),
        r#"["one done two done",["done","yes","settled"],"hare","done","late"]"#
    );
    assert_eq!((ending.effects.len(), ending.finished_model_calls), (7, 7));
}

#[tokio::test]
async fn a_run_and_its_rollback_survive_one_fault_after_another() {
    assert!(everything().then_rolled_back().survives_storms(0..12).await > 100);
}

#[tokio::test]
async fn a_rollback_stopped_at_any_boundary_undoes_each_effect_once() {
    let source = r#"
        (define-tool unpay :input ((to string)) :output string)
        (define-tool pay :input ((to string)) :output string :compensate unpay)
        (define-workflow main () (:harness (:constrain :allow (pay))) (pay "a") (pay "b"))"#;
    let ending =
        Subject::new(source, &json!([])).then_rolled_back().survives_every_boundary().await;
    let calls =
        [r#"pay {"to":"a"}"#, r#"pay {"to":"b"}"#, r#"unpay {"to":"a"}"#, r#"unpay {"to":"b"}"#];
    assert_eq!(ending.effects, calls);
}

#[tokio::test]
async fn a_failure_and_its_retries_are_the_same_after_a_stop_at_any_boundary() {
    let source = r#"
        (define-tool pay :input ((to string)) :output string)
        (define-agent sum :output int)
        (define-workflow main ()
          (:harness (:constrain :allow (pay)))
          (try (parallel (ask-human "Well?") (begin (pay "first") (fail "no"))) (catch any null))
          (map (lambda (to) (pay to)) (list "a" "b" "c") :max 3 :concurrency 2)
          (guard (sum "add") :check (lambda (n) (> n 5)) :retries 1))"#;
    let ending = Subject::new(source, &json!(["three", "3", "4"])).survives_every_boundary().await;
    assert_eq!(ending.result, Err(alc_agent::Code::GuardFailed));
    assert_eq!((ending.effects.len(), ending.finished_model_calls), (4, 3));
}

#[tokio::test]
async fn channels_and_shared_memory_survive_every_boundary() {
    let source = r#"
        (define-tool pay :input ((to string)) :output string)
        (define-workflow main ()
          (:harness (:constrain :require-human-approval ((pay :when (= to "b")))))
          (let ((line (channel string)))
            (with-memory (shared-memory string :append-only #t)
              (parallel
                (remember "sent" (to-json (map (lambda (to) (send line to)) (list "a" "b" "c") :max 3)))
                (remember "paid" (string-join
                  (map (lambda (n) (let ((to (receive line))) (pay to) to)) (range 3) :max 3) "")))
              (list (recall "paid") (try (receive line) (catch (any e) (get e code)))))))"#;
    let ending = Subject::new(source, &json!([])).survives_every_boundary().await;
    assert_eq!(ending.result.unwrap().to_json(), r#"["abc","ERR_DEADLOCK"]"#);
    assert_eq!(ending.effects.len(), 3);
}

/// In each team, the member `payer` pays once, with approval.
async fn team_survives(main: &str, others: serde_json::Value) {
    let source = format!(
        r#"(define-tool pay :input ((to string)) :output string)
           (define-agent payer :input ((task string))
             (:tools pay) (:harness (:constrain :require-human-approval (pay))))
           (define-agent talker :input ((task string)))
           (define-agent judge :output bool)
           (define (chooser text) (if (contains? text "Paid") "talker" "payer"))
           {main}"#
    );
    let mut script = vec![
        json!({"agent": "payer", "tool": "pay", "args": {"to": "ann"}}),
        json!({"agent": "payer", "text": "Paid."}),
        json!({"agent": "talker", "text": "Paid, I see."}),
    ];
    script.extend(others.as_array().unwrap().clone());
    let ending = Subject::new(&source, &json!(script)).survives_every_boundary().await;
    assert!(ending.result.is_ok(), "{main}: {ending:?}");
    assert_eq!((ending.effects.len(), ending.finished_model_calls), (1, script.len()), "{main}");
}

#[tokio::test]
async fn a_group_chat_and_a_handoff_survive_every_boundary() {
    for team in
        ["group-chat (payer talker) :max-rounds 2", "handoff chooser (payer talker) :max-hops 3"]
    {
        team_survives(&format!("(define-workflow main () ({team} \"Settle up.\"))"), json!([]))
            .await;
    }
}

#[tokio::test]
async fn each_topology_survives_every_boundary() {
    let lead = |harness: &str, topology: &str| {
        format!(
            "(define-agent main {harness} (:multiagent :topology {topology} :workers (payer talker)))"
        )
    };
    let delegate = |worker| json!({"agent": "main", "tool": worker, "args": {"task": "Go."}});
    let (payer, talker) = (delegate("payer"), delegate("talker"));
    team_survives(&lead("", "orchestration"), json!([payer, talker, "End."])).await;
    let verdict = |verdict| json!({"agent": "judge", "text": verdict});
    let judged = json!([verdict(false), verdict(true), payer, "Early.", talker, "End."]);
    team_survives(&lead("(:harness (:verify :reviewer-agent judge))", "judge-driven"), judged)
        .await;
    team_survives(&lead("", "peer :max-rounds 2"), json!(["End."])).await;
    team_survives(&lead("", "decentralised :selector chooser :max-hops 3"), json!(["End."])).await;
}

#[tokio::test]
async fn an_update_is_made_once_and_a_decimal_keeps_its_digits_after_a_stop_at_any_boundary() {
    let source = r#"
        (define-tool pay :input ((amount decimal)) :output string)
        (define (add (amount decimal)) (lambda (old) (+ amount (cast decimal (or-else old 0)))))
        (define-workflow main ()
          (:harness (:constrain :allow (pay)))
          (with-memory "till"
            (remember "gone" 1)
            (parallel (update "sum" (add 0.10)) (update "sum" (add 99999999999999999999.20)))
            (try (update "sum" (lambda (old) (fail "no"))) (catch any null))
            (forget "gone")
            (pay (cast decimal (recall "sum")))
            (list (recall "gone") (recall "sum") (round (cast decimal (recall "sum")) 0))))"#;
    let ending = Subject::new(source, &json!([])).survives_every_boundary().await;
    assert_eq!(
        ending.result.unwrap().to_json(),
        "[null,99999999999999999999.30,99999999999999999999]"
    );
    assert_eq!(ending.effects, [r#"pay {"amount":99999999999999999999.30}"#]);
}
