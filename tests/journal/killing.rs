//! Kills `alc` at random moments while it takes runs to their end. The bench uses this too.

use std::process::Stdio;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::support::loopback::{Response, Server};
use crate::support::{Output, Project};

const PROGRAM: &str = r#"
(define-tool pay :input ((to string)) :output string
  :command ("sh" "-c" "echo $1 >> ledger" "sh" "{to}"))
(define-tool wire :input ((to string)) :http (:url "BANK/wire" :body to))
(define-agent clerk
  (:tools pay)
  (:harness (:constrain :require-human-approval ((pay :when (= to "e"))))))
(define-workflow main ()
  (:harness (:constrain :allow (pay wire)))
  (map (lambda (to) (pay to)) (list "a" "b" "c") :max 3 :concurrency 2)
  (try (wire "g") (catch (any e) (wire "g")))
  (clerk "Pay the rest."))
"#;
const PAYEES: [&str; 7] = ["g", "a", "b", "c", "d", "e", "f"];

#[derive(Debug, Default)]
pub(crate) struct Tally {
    /// Only those that met a live process.
    pub(crate) kills: AtomicUsize,
    pub(crate) runs: AtomicUsize,
    /// Those that a kill left.
    pub(crate) unknown_outcomes: AtomicUsize,
    /// Runs that vanished, gave another answer, or left a payment out.
    pub(crate) lost: AtomicUsize,
    pub(crate) doubled: AtomicUsize,
}

fn add(counter: &AtomicUsize, count: usize) {
    counter.fetch_add(count, Ordering::Relaxed);
}

/// `lanes` runs at a time share the store, until `kills` processes have been killed.
pub(crate) fn kill_at_random(store: &str, kills: usize, lanes: u64) -> Tally {
    let (tally, unkilled) = (Tally::default(), AtomicUsize::new(kills));
    std::thread::scope(|scope| {
        for lane in 0..lanes {
            let (tally, unkilled) = (&tally, &unkilled);
            scope.spawn(move || {
                let random = fastrand::Rng::with_seed(lane);
                let mut lane = Lane { store, tally, unkilled, random, span: None };
                while unkilled.load(Ordering::Relaxed) > 0 {
                    lane.finish(&format!("r{}", tally.runs.fetch_add(1, Ordering::Relaxed)));
                }
            });
        }
    });
    tally
}

struct Lane<'a> {
    store: &'a str,
    tally: &'a Tally,
    unkilled: &'a AtomicUsize,
    random: fastrand::Rng,
    /// How long a process lives if it is left alone. The lane's first one measures it.
    span: Option<Duration>,
}

impl Lane<'_> {
    fn alc(&mut self, project: &Project, args: &[String]) -> Output {
        let mut command = project.command(&[]);
        command.args(args).args(["--store", self.store, "--json", "--quiet"]);
        let began = Instant::now();
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let take = |left: usize| left.checked_sub(1);
        let doomed = self.span.filter(|_| {
            self.unkilled.fetch_update(Ordering::Relaxed, Ordering::Relaxed, take).is_ok()
        });
        if let Some(span) = doomed {
            std::thread::sleep(span.mul_f64(self.random.f64()));
            child.kill().unwrap();
        }
        let output = Output::from(child.wait_with_output().unwrap());
        self.span.get_or_insert(began.elapsed());
        if doomed.is_some() {
            add(if output.code.is_none() { &self.tally.kills } else { self.unkilled }, 1);
        }
        output
    }

    fn finish(&mut self, id: &str) {
        let project = Project::new("");
        let ledger = project.path("ledger");
        // The bank pays, and then a proxy in front of it reports a failure.
        let bank = Server::answering(move |_| {
            let ledger = std::fs::File::options().create(true).append(true).open(&ledger);
            std::io::Write::write_all(&mut ledger.unwrap(), b"g\n").unwrap();
            Response::error(502, "gateway", "nothing was paid")
        });
        project.write("agent.al", PROGRAM.replace("BANK", &bank.url()));
        let pay = |to: &&str| json!({"tool": "pay", "args": {"to": to}});
        let script: Vec<Value> = PAYEES[4..].iter().map(pay).chain([json!("all paid")]).collect();
        project.write("script.json", json!(script).to_string());
        let paid = |to: &str| project.read("ledger").lines().filter(|line| *line == to).count();
        let words = |line: String| line.split(' ').map(str::to_owned).collect::<Vec<_>>();
        let start = words(format!("run agent.al --script script.json --run-id {id}"));
        let resume = words(format!("resume {id}"));
        let (mut next, mut exists) = (start.clone(), false);
        let answer = loop {
            let output = self.alc(&project, &next);
            exists |= output.code.is_some() || !project.read("ledger").is_empty();
            next = match output.code {
                None if exists => resume.clone(),
                None => start.clone(),
                Some(0) => break output.json()["final_answer"].clone(),
                Some(4) => {
                    let asked = &output.json()["pending"][0];
                    let how = match (asked["kind"].as_str(), asked["args"]["to"].as_str()) {
                        (Some("outcome"), Some(to)) if paid(to) > 0 => " --happened",
                        (Some("outcome"), _) => " --run-again",
                        _ => "",
                    };
                    words(format!("approve {id} --id {}{how}", asked["id"].as_str().unwrap()))
                }
                // On Redis, a dead holder's lease has to run out.
                _ if output.stderr.contains("ERR_RUN_BUSY") => {
                    std::thread::sleep(Duration::from_millis(30));
                    next
                }
                _ if output.stderr.contains("ERR_RUN_EXISTS") => resume.clone(),
                _ => {
                    eprintln!("{next:?}: {output:?}");
                    break Value::Null;
                }
            };
        };
        let is_whole = answer == "all paid" && PAYEES.iter().all(|to| paid(to) > 0);
        add(&self.tally.lost, usize::from(!is_whole));
        add(&self.tally.doubled, PAYEES.iter().filter(|to| paid(to) > 1).count());
        let trace = project.alc(&["trace", id, "--store", self.store, "--json"]).json();
        let asked = trace["events"].as_array().unwrap().iter().map(|event| &event["value"]);
        let of_kills = asked
            .filter(|it| it["kind"] == "outcome" && !it["reason"].to_string().contains("HTTP 502"));
        add(&self.tally.unknown_outcomes, of_kills.count());
    }
}
