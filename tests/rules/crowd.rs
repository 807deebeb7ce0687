//! Sixteen `alc` processes that pay one customer under one rule. The bench uses this too.

use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::json;

use crate::support::loopback::{Response, Server};
use crate::support::{Output, Project};

pub(crate) const RUNS: usize = 16;
/// How many payments each of [`LIMITS`] lets through, of the 64 that the runs try.
pub(crate) const ALLOWED: usize = 20;
pub(crate) const LIMITS: [&str; 3] = [":max-total (amount 2)", ":max-calls 20", ":once-per order"];

/// It gives what became of each order. In doubles, twenty payments of 0.1 would come to over 2.
pub(crate) fn program(tool_body: &str, limit: &str) -> String {
    format!(
        r#"(define-tool pay :input ((order int) (amount number)) :output string {tool_body})
           (define-workflow main ((orders (list int)))
             :deps ((customer string))
             (:harness (:constrain
               :rules ((pay {limit} :per (get deps customer) :window 1d :otherwise refuse))))
             (map (lambda (order) (try (begin (pay order 0.1) "paid") (catch (any e) (get e code))))
                  orders :max {ALLOWED} :concurrency 1))"#
    )
}

/// Between them, the runs try each of [`ALLOWED`] orders several times.
pub(crate) fn orders_of(run: usize) -> Vec<usize> {
    (0..4).map(|place| (run * 3 + place) % ALLOWED).collect()
}

#[derive(Debug, Default)]
pub(crate) struct Tally {
    /// Only those that met a live process.
    pub(crate) kills: usize,
    /// Calls whose outcome a kill left unknown, and of those, the ones that were rejected.
    pub(crate) unknown_outcomes: usize,
    pub(crate) given_back: usize,
    /// What went wrong, in each round where the bank did not pay exactly the limit.
    pub(crate) faults: Vec<String>,
}

/// Rounds of [`RUNS`] runs, each round with the next limit and a customer of its own. In the first
/// nobody is killed, and in the others each run is, up to `kills` times.
pub(crate) fn share_limits(store: &str, rounds: usize, kills: usize) -> Tally {
    let (tally, mut span) = (Mutex::default(), None);
    for number in 0..rounds {
        let limit = LIMITS[number % LIMITS.len()];
        let (began, round) = (Instant::now(), Round { store, number, limit, tally: &tally });
        round.play(span.map(|span| (kills, span)));
        span.get_or_insert(began.elapsed());
    }
    tally.into_inner().unwrap()
}

/// How many times a run may be killed, and how long a process lives if it is left alone.
type Killing = Option<(usize, Duration)>;

struct Round<'a> {
    store: &'a str,
    number: usize,
    limit: &'a str,
    tally: &'a Mutex<Tally>,
}

/// What the bank knows of one run.
#[derive(Default)]
struct Account {
    paid: Mutex<Vec<u64>>,
    /// The next request gets no answer, and only an even order is paid.
    hangs: AtomicBool,
}

impl Account {
    fn serve(self: Arc<Self>) -> Server {
        Server::answering(move |request| {
            let order = request.json()["order"].as_u64().unwrap();
            let mut paid = self.paid.lock().unwrap();
            let hangs = self.hangs.swap(false, SeqCst);
            paid.extend((!hangs || order % 2 == 0).then_some(order));
            let response = Response::raw(200, "text/plain", "paid");
            if hangs { response.stalled() } else { response }
        })
    }
}

impl Round<'_> {
    fn play(&self, killing: Killing) {
        let given_back = || self.tally.lock().unwrap().given_back;
        let before = given_back();
        let mut paid: Vec<u64> = std::thread::scope(|scope| {
            let start = |run| scope.spawn(move || self.finish(run, &orders_of(run), killing));
            let runs = Vec::from_iter((0..RUNS).map(start));
            runs.into_iter().flat_map(|run| run.join().unwrap()).collect()
        });
        // A call may have been refused while another, which was given back later, had its place.
        let (by_crowd, least) = (paid.len(), ALLOWED.saturating_sub(given_back() - before));
        paid.extend(self.finish(RUNS, &Vec::from_iter(0..ALLOWED), None));
        paid.sort_unstable();
        let is_doubled = self.limit.contains("once") && paid.windows(2).any(|it| it[0] == it[1]);
        if by_crowd < least || paid.len() != ALLOWED || is_doubled {
            let (number, limit) = (self.number, self.limit);
            let fault = format!("round {number}, {limit}: {by_crowd} at first, and then {paid:?}");
            self.tally.lock().unwrap().faults.push(fault);
        }
    }

    /// Takes one run to its end, and gives the orders that the bank paid for it.
    fn finish(&self, run: usize, orders: &[usize], killing: Killing) -> Vec<u64> {
        let account = Arc::new(Account::default());
        let bank = account.clone().serve();
        let http = format!(r#":http (:url "{}" :body (record (order order)))"#, bank.url());
        let project = Project::new(&program(&http, self.limit));
        let id = format!("r{}-{run}", self.number);
        let (deps, input) =
            (json!({"customer": self.number.to_string()}), json!({"orders": orders}));
        let start = format!("run agent.al --run-id {id} --deps {deps} --input-json {input}");
        let mut random = fastrand::Rng::with_seed((self.number * RUNS + run) as u64);
        let ((mut kills, span), mut next) = (killing.unwrap_or_default(), start.clone());
        let answer = loop {
            let death = (kills > 0).then(|| match random.bool() {
                true => Death::InACall(&account.hangs),
                false => Death::After(span.mul_f64(random.f64())),
            });
            let output = self.alc(&project, &next, death);
            account.hangs.store(false, SeqCst);
            next = match output.code {
                None => {
                    kills -= 1;
                    self.tally.lock().unwrap().kills += 1;
                    format!("resume {id}")
                }
                Some(0) => break output.json()["final_answer"].take(),
                Some(4) => {
                    let asked = output.json()["pending"][0].take();
                    assert_eq!(asked["kind"], "outcome", "{output:?}");
                    let order = asked["args"]["order"].as_u64().unwrap();
                    let how = match account.paid.lock().unwrap().contains(&order) {
                        true => "approve --happened",
                        false if random.bool() => "approve --run-again",
                        false => "reject",
                    };
                    self.tally.lock().unwrap().unknown_outcomes += 1;
                    format!("{how} {id} --id {}", asked["id"].as_str().unwrap())
                }
                // On Redis, a dead holder's lease has to run out.
                _ if output.stderr.contains("ERR_RUN_BUSY") => {
                    std::thread::sleep(Duration::from_millis(100));
                    next
                }
                _ if output.stderr.contains("ERR_UNKNOWN_RUN") => start.clone(),
                _ => panic!("{next}: {output:?}"),
            };
        };
        let with = |ending: &str| -> Vec<u64> {
            let endings = orders.iter().zip(answer.as_array().unwrap());
            endings.filter(|it| it.1 == ending).map(|it| *it.0 as u64).collect()
        };
        let (paid, rejected) = (account.paid.lock().unwrap().clone(), with("ERR_REJECTED").len());
        assert_eq!(with("paid"), paid, "{id} gave {answer}");
        assert_eq!(paid.len() + rejected + with("ERR_REFUSED").len(), orders.len(), "{answer}");
        self.tally.lock().unwrap().given_back += rejected;
        paid
    }

    fn alc(&self, project: &Project, line: &str, death: Option<Death<'_>>) -> Output {
        let mut command = project.command(&Vec::from_iter(line.split(' ')));
        command.args(["--store", self.store, "--json", "--quiet"]);
        if let Some(Death::InACall(hangs)) = death {
            hangs.store(true, SeqCst);
        }
        let began = Instant::now();
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        while let Some(death) = death.filter(|_| child.try_wait().unwrap().is_none()) {
            let is_due = match death {
                Death::After(time) => began.elapsed() >= time,
                Death::InACall(hangs) => !hangs.load(SeqCst),
            };
            if is_due {
                child.kill().unwrap();
            }
            std::thread::sleep(Duration::from_millis(2));
        }
        child.wait_with_output().unwrap().into()
    }
}

#[derive(Clone, Copy)]
enum Death<'a> {
    After(Duration),
    /// Once the bank has taken this flag down, and leaves the process waiting.
    InACall(&'a AtomicBool),
}
