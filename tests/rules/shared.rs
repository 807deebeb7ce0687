//! Rules whose counts are in the store, where runs, processes and machines share them.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use alc_agent::{Engine, Externals, Options, Value};
use serde_json::json;

use super::crowd::{ALLOWED, LIMITS, RUNS, orders_of, program, share_limits};
use crate::support::postgres_server::Schema;
use crate::support::redis_server::RedisServer;
use crate::support::{Output, Project, compile};

fn lets_exactly_the_limit_through(store: &str) {
    let tally = share_limits(store, 1 + LIMITS.len(), 1);
    assert!(tally.faults.is_empty() && tally.unknown_outcomes > 0, "{tally:?}");
}

#[test]
fn sixteen_processes_get_exactly_the_limit_though_killed_on_sqlite() {
    lets_exactly_the_limit_through(Project::new("").path("store").to_str().unwrap());
}

#[test]
fn sixteen_processes_get_exactly_the_limit_though_killed_on_redis() {
    let redis = RedisServer::start();
    lets_exactly_the_limit_through(&format!("{}?lease=200ms&timeout=1min", redis.url()));
}

#[test]
fn sixteen_processes_get_exactly_the_limit_though_killed_on_postgres() {
    lets_exactly_the_limit_through(&(Schema::fresh().url() + "&lease=200ms"));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn sixteen_tasks_get_exactly_the_limit_in_memory() {
    for limit in LIMITS {
        let paid = Arc::new(Mutex::new(Vec::new()));
        let ledger = paid.clone();
        let bank = Externals::new().tool("pay", move |args: Value, _| {
            ledger.lock().unwrap().push(args.get("order").unwrap().to_text());
            async { Ok("paid") }
        });
        let options = Options::new().store("memory").deps(json!({"customer": "Dana"}));
        let engine = Arc::new(Engine::new(options).with_externals(bank));
        let (bundle, mut runs) = (compile(&program("", limit)).to_bundle(), Vec::new());
        for run in 0..RUNS {
            let (engine, bundle, input) =
                (engine.clone(), bundle.clone(), json!({"orders": orders_of(run)}));
            runs.push(tokio::spawn(async move {
                engine.run::<Vec<String>>(&bundle, "main", &input).await?.into_answer()
            }));
        }
        let mut refused = 0;
        for run in runs {
            refused += run.await.unwrap().unwrap().iter().filter(|it| *it == "ERR_REFUSED").count();
        }
        let mut paid = paid.lock().unwrap().clone();
        if limit.contains("once") {
            paid.sort();
            paid.dedup();
        }
        assert_eq!((paid.len(), refused), (ALLOWED, 4 * RUNS - ALLOWED), "{limit}");
    }
}

const CUSTOMER: &str = "Dana-Okonkwo";
const DAILY: &str = ":max-total (amount 100) :per (get deps customer) :window 1d";

/// A folder whose program pays its input. While the file `closed` exists a payment fails, and while
/// `cut` does, it is made and gives no result.
struct Shop {
    project: Project,
    store: String,
    kept_in: Keeper,
}

enum Keeper {
    Sqlite,
    Redis(RedisServer),
    Postgres(Schema),
}

impl Shop {
    fn on_each_store(constraints: &str) -> [Shop; 3] {
        let (redis, postgres) = (RedisServer::start(), Schema::fresh());
        [Keeper::Sqlite, Keeper::Redis(redis), Keeper::Postgres(postgres)].map(|kept_in| {
            let store = match &kept_in {
                Keeper::Sqlite => ".alc".into(),
                Keeper::Redis(redis) => redis.url() + "?timeout=1min",
                Keeper::Postgres(schema) => schema.url(),
            };
            let shop = Shop { project: Project::new(""), store, kept_in };
            shop.write(constraints, "(pay amount)");
            shop
        })
    }

    fn refusing() -> [Shop; 3] {
        Shop::on_each_store(&refusing(DAILY))
    }

    fn write(&self, constraints: &str, body: &str) {
        let source = format!(
            r#"(define-tool unpay :input ((amount int)) :command ("true"))
               (define-tool pay :input ((amount int)) :output string :compensate unpay
                 :command ("sh" "-c"
                   "test ! -e closed && echo $1 >> ledger && (test ! -e cut || kill -9 $$)"
                   "sh" "{{amount}}"))
               (define-workflow main ((amount int))
                 :deps ((customer string))
                 (:harness (:constrain {constraints}))
                 {body})"#
        );
        self.project.write("agent.al", source);
    }

    fn alc(&self, line: &str) -> Output {
        self.project.alc(&Vec::from_iter(line.split(' ').chain(["--store", &self.store])))
    }

    fn pay_for(&self, customer: &str, id: &str, amount: u64) -> Output {
        let (deps, input) = (json!({"customer": customer}), json!({"amount": amount}));
        self.alc(&format!("run agent.al --run-id {id} --deps {deps} --input-json {input}"))
    }

    fn pay(&self, id: &str, amount: u64) -> Output {
        self.pay_for(CUSTOMER, id, amount)
    }

    fn pay_with_file(&self, file: &str, id: &str, amount: u64) -> Output {
        self.project.write(file, "");
        let output = self.pay(id, amount);
        std::fs::remove_file(self.project.path(file)).unwrap();
        output
    }

    /// Spends what is left.
    #[track_caller]
    fn has_left(&self, amount: u64) {
        self.pay("too-much", amount + 1).exits(1).says("ERR_REFUSED");
        self.pay("the-rest", amount).exits(0);
    }

    fn ledger(&self) -> Vec<u64> {
        self.project.read("ledger").lines().map(|line| line.parse().unwrap()).collect()
    }

    fn database(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(self.project.path(".alc/journal.db")).unwrap()
    }
}

fn refusing(rule: &str) -> String {
    format!(":rules ((pay {rule} :otherwise refuse))")
}

#[test]
fn a_count_outlives_an_edit_a_rollback_and_pruning_and_is_one_customers() {
    for shop in Shop::refusing() {
        shop.pay("first", 60).exits(0);
        shop.alc("rollback first").exits(0);
        shop.alc("runs prune --all").exits(0);
        let edited = "(pay :max-calls 5) (pay :max-total (amount 90) :per (get deps customer)
                        :window 12h :otherwise refuse)";
        shop.write(&format!(":rules ({edited})"), r#"(emit "paying" amount) (pay amount)"#);
        shop.has_left(30);
        shop.pay_for("Eli", "other", 90).exits(0);
        assert_eq!(shop.ledger(), [60, 30, 90]);
    }
}

#[test]
fn a_replay_and_an_import_count_nothing() {
    let [here, _, there] = Shop::refusing();
    here.pay("paid", 60).exits(0);
    here.pay("refused", 60).exits(1);
    for id in ["paid", "refused"] {
        here.alc(&format!("runs export {id} -o {id}.json")).exits(0);
        there.project.write("run.json", here.project.read(&format!("{id}.json")));
        there.alc("runs import run.json").exits(0);
        // The other store's count would decide otherwise, so the decision is from the journal.
        here.alc(&format!("replay {id}")).exits(0);
        there.alc(&format!("replay {id}")).exits(0);
    }
    here.has_left(40);
    there.has_left(100);
}

#[test]
fn a_fork_counts_only_its_new_calls() {
    for shop in Shop::refusing() {
        shop.write(&refusing(DAILY), r#"(pay amount) (ask-human "More?") (pay 7)"#);
        shop.pay("r", 30).exits(4);
        shop.alc("approve r --answer yes").exits(0);
        shop.alc("fork r --run-id f --yes").exits(4);
        shop.alc("approve f --answer yes").exits(0);
        assert_eq!(shop.ledger(), [30, 7, 7]);
        shop.write(&refusing(DAILY), "(pay amount)");
        shop.has_left(56);
    }
}

#[test]
fn a_run_that_is_imported_again_counts_the_calls_that_it_makes_again() {
    for shop in Shop::refusing() {
        shop.write(&refusing(DAILY), r#"(ask-human "Now?") (pay amount)"#);
        shop.pay("r", 60).exits(4);
        shop.alc("runs export r -o run.json").exits(0);
        shop.alc("approve r --answer yes").exits(0);
        shop.alc("runs prune r").exits(0);
        shop.alc("runs import run.json").exits(0);
        shop.alc("approve r --answer yes").exits(1).says("ERR_REFUSED");
        assert_eq!(shop.ledger(), [60]);
    }
}

#[test]
fn a_fork_that_runs_a_call_again_counts_it_and_gives_back_none_of_its_parents() {
    for shop in Shop::refusing() {
        shop.pay_with_file("cut", "r", 40).exits(4);
        shop.alc("approve r --happened").exits(0);
        for id in ["fits", "over", "rejected"] {
            shop.alc(&format!("fork r --run-id {id} --yes")).exits(4);
        }
        shop.alc("approve fits --run-again").exits(0);
        shop.alc("approve over --run-again").exits(1).says("ERR_REFUSED");
        shop.alc("reject rejected").exits(1);
        shop.alc("replay over").exits(0);
        shop.has_left(20);
        assert_eq!(shop.ledger(), [40, 40, 20]);
    }
}

#[test]
fn a_call_leaves_a_short_window_and_stays_in_a_long_one() {
    let rule = |most, window| {
        format!(
            "(pay :max-calls {most} :per (get deps customer) :window {window} :otherwise refuse)"
        )
    };
    for shop in Shop::on_each_store(&format!(":rules ({} {})", rule(1, "200ms"), rule(2, "1d"))) {
        for (id, code) in [("first", 0), ("second", 0), ("third", 1)] {
            shop.pay(id, 1).exits(code);
            std::thread::sleep(Duration::from_millis(200));
        }
        assert_eq!(shop.ledger(), [1, 1]);
    }
}

#[test]
fn a_call_that_certainly_failed_is_given_back() {
    for shop in Shop::refusing() {
        shop.pay_with_file("closed", "failed", 70).exits(1).says("ERR_TOOL_FAILED");
        shop.pay_with_file("cut", "lost", 30).exits(4);
        shop.project.write("closed", "").write("ledger", "");
        shop.alc("approve lost --run-again").exits(1).says("ERR_TOOL_FAILED");
        std::fs::remove_file(shop.project.path("closed")).unwrap();
        shop.has_left(100);
        shop.alc("retry failed").exits(1).says("ERR_REFUSED");
        assert_eq!(shop.ledger(), [100]);
    }
}

#[test]
fn a_call_whose_outcome_is_unknown_counts_once_until_a_person_rejects_it() {
    for shop in Shop::refusing() {
        for (id, amount) in [("happened", 10), ("again", 20), ("rejected", 30), ("open", 35)] {
            shop.pay_with_file("cut", id, amount).exits(4).says("unknown whether");
        }
        shop.pay("early", 6).exits(1).says("ERR_REFUSED");
        shop.alc("approve happened --happened").exits(0);
        shop.alc("approve again --run-again").exits(0);
        shop.alc("reject rejected").exits(1);
        shop.alc("runs prune open").exits(0);
        shop.has_left(35);
    }
}

#[test]
fn a_call_that_a_person_let_pass_the_limit_counts() {
    for shop in Shop::on_each_store(&format!(":rules ((pay {DAILY}))")) {
        shop.pay("rejected", 500).exits(4);
        shop.alc("reject rejected").exits(1);
        shop.pay("small", 10).exits(0);
        shop.pay("approved", 120).exits(4);
        shop.alc("approve approved").exits(0);
        shop.pay("least", 1).exits(4);
        shop.write(&refusing(&DAILY.replace("100", "150")), "(pay amount)");
        shop.has_left(20);
        assert_eq!(shop.ledger(), [10, 120, 20]);
    }
}

#[test]
fn two_approvals_cannot_together_pass_a_rule_that_refuses() {
    let approval = ":require-human-approval ((pay :when (> amount 50)))";
    for shop in Shop::on_each_store(&format!("{approval} {}", refusing(DAILY))) {
        for id in ["first", "second", "edited"] {
            shop.pay(id, 60).exits(4);
        }
        shop.alc("approve first").exits(0);
        shop.alc("approve second").exits(1).says("ERR_REFUSED");
        shop.alc(r#"approve edited --args {"amount":41}"#).exits(1).says("ERR_REFUSED");
        shop.has_left(40);
        assert_eq!(shop.ledger(), [60, 40]);
    }
}

#[test]
fn a_call_that_the_store_cannot_count_does_not_run() {
    for shop in Shop::refusing() {
        shop.pay("first", 10).exits(0);
        let alter = |sql: &str, command: &[&str], constraint: &str| match &shop.kept_in {
            Keeper::Sqlite => shop.database().execute_batch(sql).unwrap(),
            Keeper::Redis(redis) => drop(redis.command(command)),
            Keeper::Postgres(schema) => {
                drop(schema.sql(&format!("ALTER TABLE counted_calls {constraint}")))
            }
        };
        alter(
            "CREATE TRIGGER full BEFORE INSERT ON counted_calls BEGIN SELECT RAISE(FAIL, 'no'); END",
            &["ACL", "SETUSER", "default", "-hvals"],
            "ADD CONSTRAINT is_full CHECK (false) NOT VALID",
        );
        shop.pay("stopped", 20).exits(3).says("ERR_STORE");
        assert_eq!(shop.ledger(), [10]);
        alter(
            "DROP TRIGGER full",
            &["ACL", "SETUSER", "default", "+hvals"],
            "DROP CONSTRAINT is_full",
        );
        shop.alc("resume stopped").exits(0);
        shop.has_left(70);
    }
}

#[test]
fn once_its_runs_are_pruned_a_customer_is_counted_and_nowhere_named() {
    let once = "(pay :once-per (get deps customer) :per (get deps customer) :otherwise refuse)";
    for shop in Shop::on_each_store(&format!(":rules ((pay {DAILY}) {once})")) {
        let is_named = || {
            let bytes = match &shop.kept_in {
                Keeper::Postgres(schema) => schema.dump().into_bytes(),
                Keeper::Redis(redis) => {
                    redis.command(&["CONFIG", "SET", "rdbcompression", "no"]);
                    redis.dump()
                }
                Keeper::Sqlite => std::fs::read(shop.project.path(".alc/journal.db")).unwrap(),
            };
            String::from_utf8_lossy(&bytes).contains(CUSTOMER)
        };
        shop.pay("first", 10).exits(0);
        assert!(is_named(), "the journal has the deps");
        shop.alc("runs prune --all").exits(0);
        assert!(!is_named());
        shop.pay("second", 10).exits(1).says("ERR_REFUSED");
    }
}
