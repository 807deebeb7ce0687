//! `parallel`, `map` with `:concurrency`, `race` and `with-timeout`.

use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use serde_json::json;

use super::{echo, events, failing, last_message, served, value_of, workflow};
use crate::support::loopback::{Response, Server, openai};

/// Only a run that has gone wrong waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Default)]
struct Counter(Mutex<usize>, Condvar);

impl Counter {
    fn add_one(&self) -> usize {
        let mut count = self.0.lock().unwrap();
        *count += 1;
        self.1.notify_all();
        *count
    }

    fn reaches(&self, wanted: usize) -> bool {
        let count = self.0.lock().unwrap();
        !self.1.wait_timeout_while(count, PATIENCE, |count| *count < wanted).unwrap().1.timed_out()
    }
}

/// Answers nothing until requests 0 to 7 have all arrived, and then the last first. Each waits
/// until the branch after it has shown, by its next call, that it has its reply.
fn answering_in_reverse() -> Server {
    let (arrived, finished) = (Counter::default(), Counter::default());
    Server::answering(move |request| match last_message(request).parse::<usize>() {
        Ok(number) => {
            arrived.add_one();
            match arrived.reaches(8) && finished.reaches(7 - number) {
                true => openai::text(&format!("reply {number}")),
                false => Response::error(400, "test", "the calls were not all in flight together"),
            }
        }
        Err(_) => openai::text(&format!("{} came {}", last_message(request), finished.add_one())),
    })
}

#[test]
fn eight_branches_are_in_flight_together_and_their_results_keep_source_order() {
    let branches: String = (0..8).map(|n| format!(" (twice {n})")).collect();
    for form in
        [format!("(parallel{branches})"), "(map twice (range 8) :max 8 :concurrency 8)".into()]
    {
        let twice = r#"(lambda (n) (llm :prompt "p" (llm :prompt "p" n)))"#;
        let project = workflow(&format!("(let ((twice {twice})) {form})"));
        let trace = served(&project, &answering_in_reverse(), &[]).exits(0).json();
        let wanted: Vec<_> = (0..8).map(|n| format!("reply {n} came {}", 8 - n)).collect();
        assert_eq!(trace["final_answer"], json!(wanted));
        assert_eq!(trace["turns"][1]["answer"], wanted[0]);
    }
}

#[test]
fn map_keeps_as_many_calls_in_flight_as_its_concurrency_and_no_more() {
    let (arrived, answered) = (Counter::default(), Counter::default());
    let most = Arc::new(Mutex::new(0));
    let seen = most.clone();
    let server = Server::answering(move |_| {
        // The last to arrive frees the others, which must not be counted out before it is counted in.
        let (done, number) = (answered.0.lock().unwrap(), arrived.add_one());
        let in_flight = number - *done;
        drop(done);
        seen.lock().map(|mut most| *most = in_flight.max(*most)).unwrap();
        assert!(arrived.reaches(number.next_multiple_of(3)));
        answered.add_one();
        openai::text("ok")
    });
    let project =
        workflow(r#"(map (lambda (n) (llm :prompt "p" n)) (range 12) :max 12 :concurrency 3)"#);
    served(&project, &server, &[]).exits(0);
    assert_eq!((*most.lock().unwrap(), server.requests().len()), (3, 12));
}

#[test]
fn a_race_goes_to_the_first_success_and_stops_the_rest() {
    let project = workflow(
        r#"(race (begin (sleep 1h) (emit late 1) "slow") (fail "at once") (begin (sleep 5ms) "quick"))"#,
    );
    let trace = echo(&project).exits(0).json();
    assert_eq!(trace["final_answer"], "quick");
    assert!(events(&trace, "late").is_empty());
}

#[test]
fn a_race_that_every_branch_loses_fails_as_its_first_branch_did() {
    let trace = failing(r#"(race (begin (sleep 5ms) (fail "one")) (fail "two"))"#, "ERR_FAILED");
    assert_eq!(trace["error"]["message"], "one");
}

#[test]
fn a_timeout_ends_a_model_call_and_charges_its_worst_case() {
    let project = workflow(r#"(with-timeout 500ms (llm :prompt "p" "go"))"#);
    let server = Server::answering(|_| Response::events([]).stalled());
    let trace = served(&project, &server, &[]).exits(1).json();
    assert_eq!(trace["error"]["code"], "ERR_TIMEOUT");
    assert_eq!(
        trace["usage"]["output_tokens"],
        4096 * trace["usage"]["model_calls"].as_u64().unwrap()
    );
}

#[test]
fn a_timeout_ends_pure_work_too() {
    failing(
        "(with-timeout 10ms (loop ((n 0)) :max 90000000 :else n (recur (+ n 1))))",
        "ERR_TIMEOUT",
    );
    assert_eq!(value_of("(with-timeout 1h (+ 1 2))"), 3);
}

#[test]
fn a_catch_inside_a_timeout_cannot_hold_it_off() {
    failing("(with-timeout 5ms (try (sleep 1h) (catch any (sleep 1h))))", "ERR_TIMEOUT");
}

#[test]
fn a_failure_in_a_map_begins_no_further_item() {
    let body = r#"(map (lambda (n) (emit began n) (if (= n 1) (fail "bad") (sleep 1h)))
                       (range 9) :max 9 :concurrency 2)"#;
    assert_eq!(events(&failing(body, "ERR_FAILED"), "began"), [0, 1]);
}

#[test]
fn a_paused_branch_lets_its_siblings_finish_and_they_are_not_run_again() {
    let project = workflow(r#"(parallel (ask-human "Name?") (llm :prompt "p" "done"))"#);
    assert_eq!(echo(&project).exits(4).json()["turns"][0]["answer"], "done");
    let trace = project.alc(&["approve", "r", "--answer", "Ann", "--json"]).exits(0).json();
    assert_eq!(trace["final_answer"], json!(["Ann", "done"]));
    assert_eq!(trace["usage"]["model_calls"], 1);
}
