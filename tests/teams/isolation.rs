use std::sync::atomic::{AtomicUsize, Ordering};

use crate::support::Project;
use crate::support::loopback::{Server, openai};

/// The parent's requests, when its worker looks at its notes and then keeps giving `answer`.
fn parents_requests(topology: &str, output: &str, answer: &'static str) -> Vec<String> {
    let project = Project::new(&format!(
        r#"(define-agent lead
             (:model :system-prompt "PARENT")
             (:multiagent :topology {topology}
               :workers ((scoped-worker scout :output {output}
                           (:model :system-prompt "WORKER")
                           (:tools (define-tool notes :input ((topic string)) :body "PRIVATE result"))))))"#
    ));
    let (parent_turns, worker_turns) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let model = Server::answering(move |request| {
        let is_first = |turns: &AtomicUsize| turns.fetch_add(1, Ordering::Relaxed) == 0;
        match &request.body {
            body if body.contains("WORKER") && is_first(&worker_turns) => {
                openai::call("w", "notes", r#"{"topic": "PRIVATE argument"}"#)
            }
            body if body.contains("WORKER") => openai::text(answer),
            body if !body.contains("PARENT") => openai::text(r#"{"next": "scout"}"#),
            _ if request.json()["tools"].to_string().contains("scout")
                && is_first(&parent_turns) =>
            {
                openai::call("p", "scout", r#"{"task": "look"}"#)
            }
            _ => openai::text("finished"),
        }
    });
    let run = ["run", "agent.al", "go", "--model", "openai/gpt-4o", "--base-url", &model.url()];
    assert_eq!(project.alc(&run).exits(0).stdout, "finished\n");
    let bodies = model.requests().into_iter().map(|request| request.body);
    let (workers, parents): (Vec<_>, Vec<_>) = bodies.partition(|body| body.contains("WORKER"));
    assert!(
        workers[1].contains("PRIVATE result") && workers.iter().all(|one| !one.contains("PARENT"))
    );
    parents
}

#[test]
fn a_parent_sees_a_workers_answer_and_none_of_its_work() {
    for topology in ["orchestration", "peer", "decentralised"] {
        let requests = parents_requests(topology, "string", "THE ANSWER");
        assert!(requests.last().unwrap().contains("THE ANSWER"), "{topology}");
        assert!(requests.iter().all(|body| !body.contains("PRIVATE")), "{topology}");
    }
}

#[test]
fn a_workers_failure_reaches_its_parent_as_a_result_without_the_workers_words() {
    for topology in ["orchestration", "peer", "decentralised"] {
        for answer in ["PRIVATE order", r#"{"state": "PRIVATE order"}"#] {
            let requests = parents_requests(topology, "((state (enum up down)))", answer);
            assert!(requests.last().unwrap().contains("ERR_"), "{topology}");
            assert!(requests.iter().all(|body| !body.contains("PRIVATE")), "{requests:?}");
        }
    }
}
