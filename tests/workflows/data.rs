//! The types for real data, in runs of the command.

use serde_json::json;

use super::events;
use crate::support::Project;
use crate::support::redis_server::RedisServer;

const SHOP: &str = r#"
(define-type money (decimal :min 0 :scale 2))
(define-tool refund :input ((amount money) (reason string :default "goodwill")) :output string
  :effect pure :body (format "{amount} for {reason}"))
(define (covers answer input)
  (if (<= (get answer paid) (get input limit)) #t (format "pay at most {input.limit}")))
(define-agent clerk
  :input ((limit money)) :output ((paid money) (on date))
  (:tools refund)
  (:harness (:verify :check covers) (:correct :max-retries 3)))"#;

#[test]
fn a_model_is_told_what_it_broke_and_the_trace_what_was_dropped() {
    let script = json!([
        {"tool": "refund", "args": {"amount": -500}},
        {"tool": "refund", "args": {"amount": "19.90"}},
        {"text": r#"{"paid": 19.90, "on": "2027-02-31"}"#},
        {"text": r#"{"paid": 25, "on": "2027-02-28"}"#},
        {"text": r#"{"paid": 19.90, "on": "2027-02-28", "mood": "glad"}"#},
    ]);
    let project = Project::new(SHOP);
    let run = project.play(script, &["--input-json", r#"{"limit": 20.00}"#]).exits(0);
    assert!(run.stdout.contains("19.90"), "{}", run.stdout);
    let trace = project.alc(&["trace", "r", "--json"]).exits(0).json();
    let told = ["at least 0", "19.90 for goodwill", "date of the calendar", "pay at most 20.00"];
    for (turn, words) in told.into_iter().enumerate() {
        let observation = trace["turns"][turn]["observation"].as_str().unwrap();
        assert!(observation.contains(words), "{observation}");
    }
    assert_eq!(events(&trace, "dropped"), [json!({"of": "answer", "fields": ["mood"]})]);
    project.alc(&["replay", "r"]).exits(0);
}

#[test]
fn a_check_judges_only_its_own_agents_answer() {
    let project = Project::new(
        r#"(define-agent a :user-prompt (llm :prompt "Shorten it." input)
             (:harness (:verify :check (lambda (it) (= it "done")))))"#,
    );
    let trace = project.play(json!(["short", "not yet", "done"]), &["go"]).exits(0).json();
    assert_eq!(
        (&trace["final_answer"], &trace["usage"]["model_calls"]),
        (&json!("done"), &json!(3))
    );
}

#[test]
fn a_workflows_check_fails_its_run() {
    let project = Project::new(
        "(define-workflow main ((n int)) (:harness (:verify :check (lambda (it) (> it 2)))) (+ n 1))",
    );
    let run = |input| project.alc(&["run", "agent.al", "--input-json", input]);
    assert_eq!(run(r#"{"n": 2}"#).exits(0).stdout, "3\n");
    run(r#"{"n": 1}"#).exits(1).says("did not pass its check");
}

#[test]
fn processes_that_update_one_key_lose_no_change() {
    let project = Project::new(
        r#"(define-workflow main ((times int))
             (with-memory "counts"
               (map (lambda (n) (update "n" (lambda (old) (+ 1 (cast int (or-else old 0))))))
                    (range times) :max 20 :concurrency 4)
               (recall "n")))"#,
    );
    let redis = RedisServer::start();
    for store in [".alc".to_owned(), redis.url()] {
        let run = |times: u32| {
            let input = json!({"times": times}).to_string();
            project
                .alc(&["run", "agent.al", "--input-json", &input, "--store", &store])
                .exits(0)
                .stdout
        };
        std::thread::scope(|scope| (0..6).for_each(|_| drop(scope.spawn(|| run(20)))));
        assert_eq!(run(0), "120\n", "{store}");
    }
}

#[test]
fn today_is_on_record_like_the_time() {
    let project = Project::new(
        "(define-workflow main () (days-between (date-of (now)) (add-days (today) 30)))",
    );
    let days = project.alc(&["run", "agent.al", "--run-id", "r"]).exits(0).stdout;
    // Midnight may pass between the two.
    assert!(["30\n", "31\n"].contains(&&*days), "{days}");
    project.alc(&["replay", "r"]).exits(0);
}
