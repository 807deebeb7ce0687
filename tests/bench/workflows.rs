//! The bound at scale, and the speed of evaluating and checking workflows.

#[path = "../workflows/generator/mod.rs"]
mod generator;
#[path = "../workflows/trial/mod.rs"]
mod trial;

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use alc_agent::{Engine, Options, Progress, Value};
use generator::Dialect;

use crate::Report;
use crate::support::loopback::{Server, openai};
use crate::support::{Project, compile};

pub(crate) const BENCHES: &[crate::Bench] = &[
    ("bound", bound),
    ("rules-bound", rules_bound),
    ("evaluation", evaluation),
    ("parallel", parallel),
    ("checking", checking),
    ("macros", macros),
];

const PROGRAMS: usize = if cfg!(debug_assertions) { 100 } else { 10_000 };
const ROUNDS: u32 = 100_000;

fn fastest(mut work: impl FnMut()) -> Duration {
    let time = |_| {
        let began = Instant::now();
        work();
        began.elapsed()
    };
    (0..3).map(time).min().unwrap()
}

fn run(options: &Options, bundle: &str) {
    let engine = Engine::new(options.clone().store("memory"));
    let run = alc_agent::block_on(engine.run::<Value>(bundle, "main", &Value::empty_record()));
    run.unwrap().into_answer().unwrap();
}

fn bundle(body: &str) -> String {
    compile(&format!("(define-workflow main () {body})")).to_bundle()
}

fn bound(report: &mut Report) {
    let mut none_of = |what: &str, problems: Vec<String>| {
        problems.iter().take(1).for_each(|problem| eprintln!("{problem}"));
        report.target(what, problems.len(), "0", problems.is_empty());
    };
    let (mut runs, mut answered, mut calls) = (0, 0, 0);
    let mixed = |count| {
        [Dialect::Whole, Dialect::Typed]
            .into_iter()
            .flat_map(move |it| trial::programs(it).take(count / 2))
    };
    let broken = mixed(PROGRAMS).filter_map(|subject| {
        let tally = |ran: trial::Ran| {
            runs += 1;
            answered += usize::from(ran.trace.error.is_none());
            calls += ran.trace.usage.model_calls;
        };
        subject.stays_within_its_bound().map(|all| all.into_iter().for_each(tally)).err()
    });
    none_of(
        &format!(
            "of {PROGRAMS} programs, those that passed their bound, met a type error, hung or replayed differently"
        ),
        broken.collect(),
    );
    let exact = trial::programs(Dialect::Exact).take(PROGRAMS / 5);
    none_of(
        &format!("of {} programs with a tight bound, those in which it was not met", PROGRAMS / 5),
        exact.filter_map(|subject| subject.meets_its_bound().err()).collect(),
    );
    let crashed = mixed(PROGRAMS / 5);
    none_of(
        &format!("of {} programs, those that did not resume cleanly after a crash", PROGRAMS / 5),
        crashed.filter_map(|subject| subject.survives_crashes().err()).collect(),
    );
    report.figure(
        "hostile runs",
        format!("{runs}, of which {answered} gave an answer; {calls} model calls"),
    );
}

fn rules_bound(report: &mut Report) {
    let mut tally = trial::rules::Tally::default();
    let programs = trial::rules::programs().take(PROGRAMS);
    let problems = Vec::from_iter(programs.filter_map(|it| it.keeps_its_rules(&mut tally).err()));
    problems.iter().take(1).for_each(|problem| eprintln!("{problem}"));
    let what = format!(
        "of {PROGRAMS} programs, those that broke a rule, passed their bound on side effects, hung or replayed differently"
    );
    report.target(&what, problems.len(), "0", problems.is_empty());
    let trial::rules::Tally { runs, kills, ran, ran_under_rules, refused, asked, approved, .. } =
        tally;
    report.figure("runs", format!("{runs}, killed and resumed {kills} times"));
    report.figure(
        "calls that ran",
        format!("{ran}, of which {ran_under_rules} under a rule or an approval"),
    );
    report.figure("calls that a rule refused", refused);
    report.figure("questions about a call", format!("{asked}; {approved} approved calls ran"));
    report.figure("figures of a bound that a run met exactly", tally.bounds_met);
}

fn evaluation(report: &mut Report) {
    let looping = |step: &str| {
        format!("(loop ((n 0)) :max {ROUNDS} :else n {step} (if (< n 0) n (recur (+ n 1))))")
    };
    let micros = |options: Options, step: &str| {
        let bundle = bundle(&looping(step));
        fastest(|| run(&options, &bundle)).as_secs_f64() * 1e6 / f64::from(ROUNDS)
    };
    for (what, step) in
        [("a pure round of a loop", ""), ("a round with a journaled effect", "(remember \"n\" n)")]
    {
        let micros = micros(Options::new(), step);
        report.target(what, format!("{micros:.2} µs"), "under 20 µs", micros < 20.0);
    }
    let call = micros(Options::new().model("mock"), "(llm :prompt \"p\" n)");
    report.figure("a round with a call of the mock model", format!("{call:.1} µs"));

    let depths = Arc::new(Mutex::new(Vec::new()));
    let noted = depths.clone();
    let observer = move |progress: Progress<'_>| {
        noted.lock().unwrap().push(std::ptr::from_ref(&progress).addr());
    };
    run(&Options::new().observer(observer), &bundle(&looping("(emit round n)")));
    let depths = depths.lock().unwrap();
    let growth = depths.iter().max().unwrap() - depths.iter().min().unwrap();
    let what = format!("growth of the stack over {} rounds", depths.len());
    report.target(&what, format!("{growth} bytes"), "0", growth == 0);
}

fn parallel(report: &mut Report) {
    let server = Server::answering(|_| {
        std::thread::sleep(Duration::from_millis(300));
        openai::text("ok")
    });
    let options = Options::new().model("openai/gpt-4o").base_url(server.url());
    let [one, eight] = [1, 8].map(|branches| {
        let bundle = bundle(&format!("(parallel {})", "(llm :prompt \"p\" 0)".repeat(branches)));
        fastest(|| run(&options, &bundle))
    });
    let ratio = eight.div_duration_f64(one);
    let measured = format!("{eight:.0?} against {one:.0?}, or {ratio:.2} times");
    report.target("eight calls of 300 ms, against one", measured, "under 1.25 times", ratio < 1.25);
}

/// Each level calls the one below it twice, so there are 2 to the `depth` paths.
fn diamond(depth: usize, parameter: &str) -> String {
    let level =
        |n| format!("(define (f{} {parameter}) (if (= s \"\") (f{n} s) (f{n} \"x\")))\n", n + 1);
    format!(
        "(define (f0 {parameter}) (llm :prompt \"p\" s))\n{}(define-workflow main ((s string)) (f{depth} s))",
        (0..depth).map(level).collect::<String>()
    )
}

fn side_by_side(count: usize) -> String {
    let pair = |n| {
        format!(
            "(define-agent a{n} (:tools calculator))
             (define-workflow w{n} ((xs (list string))) (map a{n} xs :max 4))\n"
        )
    };
    (0..count).map(pair).collect()
}

fn checking(report: &mut Report) {
    type Shape = fn(usize) -> String;
    let shapes: [(&str, Shape); 3] = [
        ("agents and workflows side by side", side_by_side),
        ("a diamond of calls", |depth| diamond(depth, "(s string)")),
        ("a diamond of calls with inferred types", |depth| diamond(depth, "s")),
    ];
    for (what, source) in shapes {
        // In one process, only the smaller program would find its stack and its heap already mapped.
        let [small, large] = [1000, 8000].map(|size| {
            let project = Project::new(&source(size));
            let bounds = project.alc(&["cost", "agent.al", "--json"]).exits(0).json();
            let calls = |entry: &serde_json::Value| entry["model_calls"].as_u64().unwrap();
            assert!(bounds.as_array().unwrap().iter().map(calls).min().unwrap() > 0);
            fastest(|| drop(project.alc(&["cost", "agent.al"]).exits(0)))
        });
        let ratio = large.div_duration_f64(small);
        let measured = format!("{small:.1?} for 1,000, {large:.1?} for 8,000, or {ratio:.1} times");
        report.target(what, measured, "under 12 times, for 8 times the size", ratio < 12.0);
    }
}

fn macros(report: &mut Report) {
    for (what, template) in [
        ("refusing a macro that never ends", "(grow x)"),
        ("refusing a macro that doubles its argument", "(grow (list x x))"),
        ("refusing a macro that doubles its uses", "(list (grow x) (grow x))"),
    ] {
        let project = Project::new(&format!(
            "(define-macro (grow x) {template}) (define-workflow main () (grow 1))"
        ));
        let time = fastest(|| {
            drop(project.alc(&["-i", "agent.al", "--check-only"]).says("ERR_LIMIT_EXCEEDED"))
        });
        report.target(what, format!("{time:.0?}"), "under 1 s", time < Duration::from_secs(1));
    }
}
