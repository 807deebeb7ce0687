//! Channels and shared memory in a run.

use serde_json::{Value, json};

use super::{echo, events, failing, value_of, workflow};

/// `body`, with the channels `c`, which holds one int, and `d`, which holds three.
fn with_channels(body: &str) -> String {
    format!("(let ((c (channel int)) (d (channel int :capacity 3)))\n{body})")
}

fn answering(project: &crate::support::Project, answer: &str) -> crate::support::Output {
    project.answer(&["approve", "r", "--answer", answer, "--json"])
}

#[test]
fn values_arrive_once_and_in_the_order_sent() {
    let body = "(snd (parallel (map (lambda (n) (send c n)) (range 9) :max 9)
                               (map (lambda (n) (send d (* 2 (receive c))) (receive d)) (range 9) :max 9)))";
    assert_eq!(value_of(&with_channels(body)), json!([0, 2, 4, 6, 8, 10, 12, 14, 16]));
}

#[test]
fn a_send_waits_at_the_capacity() {
    let project = workflow(&with_channels(
        r#"(parallel (map (lambda (n) (send d n)) (range 5) :max 5)
                     (map (lambda (n) (ask-human "Next?") (receive d)) (range 2) :max 2))"#,
    ));
    assert_eq!(events(&echo(&project).exits(4).json(), "sent"), [0, 1, 2]);
    assert_eq!(events(&answering(&project, "go").exits(4).json(), "sent"), [0, 1, 2, 3]);
    assert_eq!(answering(&project, "go").exits(0).json()["final_answer"][1], json!([0, 1]));
}

#[test]
fn many_senders_and_receivers_lose_and_repeat_nothing() {
    let body = "(snd (parallel (map (lambda (n) (sleep (modulo n 3)) (send d n)) (range 20) :max 20 :concurrency 7)
                               (map (lambda (n) (receive d)) (range 20) :max 20 :concurrency 5)))";
    let project = workflow(&with_channels(body));
    let mut got: Vec<u64> =
        serde_json::from_value(echo(&project).exits(0).json()["final_answer"].take()).unwrap();
    got.sort_unstable();
    assert_eq!(got, Vec::from_iter(0..20));
    project.alc(&["replay", "r"]).exits(0);
}

#[test]
fn each_evaluation_makes_a_channel_of_its_own() {
    let body = "(map (lambda (n) (let ((own (channel int :capacity 2))) (send own n) (send own -1) (receive own)))
                     (range 3) :max 3)";
    assert_eq!(value_of(body), json!([0, 1, 2]));
}

#[test]
fn a_wait_that_nothing_can_end_fails_at_its_place() {
    for (before, stuck, after) in [
        ("(send c 1) (receive c)", "(receive c)", ""),
        ("(send c 1)", "(send c 2)", ""),
        ("(parallel (when (< (now) 0) (send c 1))", "(receive c)", ")"),
        (
            "(parallel (begin (sleep 5ms) (try (begin (/ (now) 0) (send c 1)) (catch any null)))",
            "(receive c)",
            ")",
        ),
        (
            "(when (< (now) 0) (send c 1)) (parallel (send d",
            "(receive c)",
            ") (send c (receive d)))",
        ),
        (
            "(when (< (now) 0) (send c 1)) (race (parallel 1",
            "(receive c)",
            ") (parallel 2 (receive c)))",
        ),
        (
            "(map (lambda (n) (if (= n 2) (send c n)",
            "(receive c)",
            ")) (range 3) :max 3 :concurrency 2)",
        ),
    ] {
        let trace = failing(&with_channels(&format!("{before}\n{stuck}{after}")), "ERR_DEADLOCK");
        assert_eq!(trace["error"]["at"], "agent.al:4:1", "{before}");
    }
}

#[test]
fn a_slow_sender_is_no_deadlock() {
    let project = workflow(&with_channels(
        r#"(fst (parallel (receive c) (begin (sleep 20ms) (send c (llm :prompt "p" :output int "n")))))"#,
    ));
    assert_eq!(
        project.play(json!([{"text": 7, "delay_ms": 20}]), &[]).exits(0).json()["final_answer"],
        7
    );
}

#[test]
fn a_caught_deadlock_can_free_the_other_branches() {
    let body = "(when (< (now) 0) (send c 1))
                (snd (parallel (send d (try (receive c) (catch runtime_error -1))) (receive d)))";
    assert_eq!(value_of(&with_channels(body)), -1);
}

#[test]
fn a_wait_under_a_timeout_times_out_and_takes_no_later_value() {
    let body = "(when (< (now) 0) (send c 1))
                (parallel (try (with-timeout 20ms (receive c)) (catch timeout (send d 0) (send c 5) 0))
                          (begin (receive d) (receive c)))";
    assert_eq!(value_of(&with_channels(body)), json!([0, 5]));
}

#[test]
fn a_race_of_two_receives_takes_one_value_and_leaves_the_other() {
    let body = "(send c 1) (send d 2) (race (receive c) (receive d)) (receive d)";
    assert_eq!(value_of(&with_channels(body)), 2);
}

#[test]
fn a_failure_cancels_a_sibling_that_waits() {
    failing(
        &with_channels(r#"(parallel (receive c) (begin (sleep 5ms) (send c (fail "no"))))"#),
        "ERR_FAILED",
    );
}

#[test]
fn a_wait_for_a_branch_that_waits_for_a_person_is_a_pause() {
    let project = workflow(&with_channels(
        r#"(send d 1) (fst (parallel (list (receive d) (receive d))
                                     (send d (ask-human "How many?" :output int))))"#,
    ));
    assert_eq!(echo(&project).exits(4).json()["pending"].as_array().unwrap().len(), 1);
    let trace = answering(&project, "2").exits(0).json();
    assert_eq!((&trace["final_answer"], events(&trace, "received").len()), (&json!([1, 2]), 2));
}

#[test]
fn branches_share_a_memory_that_no_other_memory_or_run_sees() {
    let project = workflow(
        r#"(let ((board (shared-memory string)) (other (shared-memory string)) (ready (channel bool)))
             (list (with-memory board (recall "a"))
                   (snd (parallel (begin (with-memory board (remember "a" "one")) (send ready #t))
                                  (begin (receive ready) (with-memory board (recall "a")))))
                   (with-memory other (recall "a"))
                   (recall "a")))"#,
    );
    for _ in 0..2 {
        let trace = project.alc(&["run", "agent.al", "--json"]).exits(0).json();
        assert_eq!(trace["final_answer"], json!([null, "one", null, null]));
    }
}

#[test]
fn an_append_only_key_takes_one_value_whoever_comes_first() {
    let project = workflow(
        r#"(with-memory (shared-memory int :append-only #t)
             (let* ((key (llm :prompt "p" "k"))
                    (claim (lambda (n) (try (remember key n) (catch policy_violation null))))
                    (claims (map claim (range 8) :max 8 :concurrency 8)))
               (ask-human "Go on?")
               (list claims (remember key (cast int (recall key))))))"#,
    );
    echo(&project).exits(4);
    let answer = answering(&project, "yes").exits(0).json()["final_answer"].take();
    let won: Vec<&Value> = answer[0].as_array().unwrap().iter().filter(|n| !n.is_null()).collect();
    assert_eq!(won, [&answer[1]]);
}
