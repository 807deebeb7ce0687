//! What a rule adds to a call, and how that grows with the run.

use std::time::{Duration, Instant};

use alc_agent::{Engine, Externals, Options, Run, ToolError, Value};
use serde_json::json;

use crate::Report;
use crate::support::compile;

pub(crate) const BENCHES: &[crate::Bench] = &[("rules", rules)];

const RULES: &[(&str, &str)] = &[
    (":require", ":require (<= amount 50)"),
    (
        ":require with earlier",
        ":require (any? (lambda (seen) (and (= (get seen result id) order) (<= amount (get seen result total))))
                        (earlier find-order))",
    ),
    (":max-calls", ":max-calls 1000000"),
    (":max-total", ":max-total (amount 1000000)"),
    (":once-per", ":once-per order"),
    (":origin, from a tool", ":origin ((to find-order))"),
    (":links, from the input", ":links (input find-order)"),
];

/// Each round finds an order and refunds it, with tools in Rust and the journal in memory.
struct Shop {
    engine: Engine,
    bundle: String,
    runtime: tokio::runtime::Runtime,
}

impl Shop {
    fn new(gate: &str, mark: &str) -> Shop {
        let source = format!(
            r#"(define-tool find-order :input ((n int)) :effect read
                 :output ((id string) (total number) (mail string) (card string {mark})))
               (define-tool refund :input ((order string) (amount number) (to string) (note string)))
               (define-workflow main ((rounds int) (message string)) (:harness (:constrain {gate}))
                 (length (map (lambda (n)
                                (let ((found (find-order n)))
                                  (refund (get found id) 12.5 (get found mail)
                                          "Sorry that it broke. Read more at https://shop.example/help.")))
                              (range rounds) :max 100000)))"#
        );
        let find = |args: Value, _| {
            let n = args.get("n").unwrap().to_text();
            let found = json!({"id": format!("A-{n}"), "total": 120, "mail": format!("c{n}@x.example"), "card": format!("4000{n:0>12}")});
            async move { Ok::<_, ToolError>(found) }
        };
        let refund = |_: Value, _| async { Ok::<_, ToolError>("paid") };
        let tools = Externals::new().tool("find-order", find).tool("refund", refund);
        Shop {
            engine: Engine::new(Options::new().store("memory")).with_externals(tools),
            bundle: compile(&source).to_bundle(),
            runtime: tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap(),
        }
    }

    fn time(&self, rounds: u32) -> Duration {
        let input = json!({"rounds": rounds, "message": "See shop.example/help"});
        let began = Instant::now();
        let run: Run<u32> =
            self.runtime.block_on(self.engine.run(&self.bundle, "main", &input)).unwrap();
        let took = began.elapsed();
        assert_eq!(run.into_answer().unwrap(), rounds);
        took
    }
}

fn rules(report: &mut Report) {
    const ROUNDS: u32 = 5000;
    let ruled = RULES.iter().map(|(name, keys)| (*name, format!(":rules ((refund {keys}))"), ""));
    let allowed = ":allow (refund)";
    for (name, gate, mark) in ruled.chain([(":private", allowed.to_owned(), ":private #t")]) {
        // The least of several runs, taken in turn, so that a slow moment falls on both.
        let runs = (0..7).map(|_| {
            let shop = Shop::new(&gate, mark);
            [Shop::new(allowed, "").time(ROUNDS), shop.time(ROUNDS), shop.time(ROUNDS / 10)]
        });
        let [plain, whole, tenth] = runs.reduce(|a, b| [0, 1, 2].map(|i| a[i].min(b[i]))).unwrap();
        let added = (whole.as_secs_f64() - plain.as_secs_f64()) * 1e6 / f64::from(ROUNDS);
        report.target(
            &format!("{name} adds to a call"),
            format!("{added:.1} µs"),
            "under 20 µs",
            added < 20.0,
        );
        let growth = whole.as_secs_f64() / tenth.as_secs_f64();
        let measured = format!("{whole:.0?}, {growth:.1} times that of 500");
        report.target("  5,000 such calls", measured, "15 times", growth <= 15.0);
    }
}
