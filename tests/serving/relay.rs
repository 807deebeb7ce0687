//! Two servers share a store. One is killed amid its runs, and the other must finish them before a
//! new one takes the place of the dead. The bench uses this too.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::json;

use super::server::{Gateway, PATIENCE};
use crate::support::Project;
use crate::support::loopback::{Response, Server};

const PROGRAM: &str = r#"
(define-tool pay :input ((to string)) :http (:url "BANK/pay" :body to))
(define-agent clerk (:model :provider "mock"))
(define-workflow main ((payees (list string)) (last string))
  (:harness (:constrain :allow (pay)))
  (map (lambda (to) (pay to)) payees :max 3 :concurrency 2)
  (clerk "Is anyone left?")
  (pay last)
  "All paid.")
"#;
const RUNS_AT_ONCE: usize = 3;

#[derive(Debug, Default)]
pub(crate) struct Tally {
    /// Only those that left a run unfinished.
    pub(crate) kills: usize,
    pub(crate) runs: usize,
    pub(crate) taken_over: usize,
    pub(crate) unknown_outcomes: usize,
    /// Runs that never finished, gave another answer, or left a payment out.
    pub(crate) lost: usize,
    pub(crate) doubled: usize,
    /// From each kill until its runs had all finished.
    pub(crate) recoveries: Vec<Duration>,
}

/// How often each payee was paid.
#[derive(Clone, Default)]
struct Ledger(Arc<Mutex<HashMap<String, usize>>>);

impl Ledger {
    fn paid(&self, to: &str) -> usize {
        self.0.lock().unwrap().get(to).copied().unwrap_or(0)
    }

    fn bank(&self) -> Server {
        let ledger = self.clone();
        Server::answering(move |request| {
            *ledger.0.lock().unwrap().entry(request.body.trim_matches('"').into()).or_default() +=
                1;
            // So that many kills find a payment made, and not yet on record.
            std::thread::sleep(Duration::from_millis(10));
            Response::raw(200, "text/plain", "paid")
        })
    }
}

/// An operator who checks the ledger answers for each payment whose outcome is unknown.
fn see_through(survivor: &Gateway, run: &str, ledger: &Ledger, tally: &mut Tally) -> bool {
    let began = Instant::now();
    while began.elapsed() < PATIENCE {
        let trace = survivor.get(run).is(200);
        match trace["status"].as_str().unwrap() {
            "pending" => std::thread::sleep(Duration::from_millis(20)),
            "human_required" => {
                let asked = &trace["pending"][0];
                let is_paid = ledger.paid(asked["args"]["to"].as_str().unwrap()) > 0;
                let outcome = if is_paid { "happened" } else { "run_again" };
                let answer = json!({"id": asked["id"], "outcome": outcome});
                survivor.post(&format!("{run}/approve"), answer).is(200);
                tally.unknown_outcomes += 1;
            }
            _ => return trace["final_answer"] == "All paid.",
        }
    }
    false
}

pub(crate) fn kill_servers(store: &str, kills: usize, seed: u64) -> Tally {
    let (ledger, mut random) = (Ledger::default(), fastrand::Rng::with_seed(seed));
    let bank = ledger.bank();
    let project = Project::new(&PROGRAM.replace("BANK", &bank.url()));
    let start = || Gateway::start(&project, &["--store", store]);
    let (mut tally, mut doomed) = (Tally::default(), start());
    // It follows how long the runs take, so that most kills find one unfinished.
    let mut span = Duration::from_millis(50);
    while tally.kills < kills {
        let survivor = start();
        let runs = Vec::from_iter((tally.runs..).take(RUNS_AT_ONCE).map(|number| {
            let payees = ["a", "b", "c", "d"].map(|payee| format!("{number}{payee}"));
            let inputs = json!({"payees": payees[..3], "last": payees[3]});
            (doomed.begin("main", json!({"inputs": inputs})), payees)
        }));
        std::thread::sleep(span.mul_f64(random.f64()));
        drop(doomed);
        let killed = Instant::now();
        let is_left = |run: &str| survivor.get(run).is(200)["status"] != "success";
        let left = runs.iter().filter(|(run, _)| is_left(run)).count();
        for (run, payees) in &runs {
            let has_answer = see_through(&survivor, run, &ledger, &mut tally);
            tally.lost += usize::from(!has_answer || payees.iter().any(|to| ledger.paid(to) == 0));
        }
        tally.recoveries.extend((left > 0).then(|| killed.elapsed()));
        tally.kills += usize::from(left > 0);
        (tally.runs, tally.taken_over) = (tally.runs + runs.len(), tally.taken_over + left);
        span = span.mul_f64(if left > 0 { 1.02 } else { 0.8 });
        doomed = survivor;
    }
    tally.doubled = ledger.0.lock().unwrap().values().filter(|times| **times > 1).count();
    tally
}
