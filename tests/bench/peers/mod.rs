//! One agent in alc, Rig, LangGraph, Pydantic AI and the OpenAI Agents SDK, against one model server.

mod contender;
pub(crate) mod model;

use crate::Report;
use contender::{Contender, Measured, Program, Programs};

pub(crate) use contender::PYTHON;
pub(crate) const BENCH: crate::Bench = ("peers", compare);

const fn named(name: &'static str, program: Program) -> Contender {
    Contender { name, program, store: &[] }
}

const ON_DISK: &[&str] = &[contender::STORE];

const COMMAND: Contender = named("alc", Program::Command);
const LEAN: Contender = named("alc as lean Rust", Program::Lean);
const HOSTED: Contender = named("alc from Python", Program::Hosted);
const DURABLE: Contender = Contender { name: "alc on SQLite", store: ON_DISK, ..COMMAND };
const LEAN_DURABLE: Contender = Contender { name: "lean Rust on SQLite", store: ON_DISK, ..LEAN };
const RIG: Contender = named("Rig", Program::Rig);
const LANGGRAPH: Contender = named("LangGraph", Program::Python("with_langgraph.py"));
const IN_PYTHON: [Contender; 3] = [
    LANGGRAPH,
    named("Pydantic AI", Program::Python("with_pydantic_ai.py")),
    named("Agents SDK", Program::Python("with_openai_agents.py")),
];
const DURABLE_PEERS: [Contender; 2] = [
    Contender { name: "LangGraph on SQLite", store: ON_DISK, ..LANGGRAPH },
    Contender { name: "LangGraph with deltas", store: &[contender::STORE, "delta"], ..LANGGRAPH },
];

/// The rounds of each contender.
struct Trial(Vec<(Contender, Vec<Measured>)>);

/// A median for each contender.
struct Figures {
    what: String,
    medians: Vec<(Contender, f64)>,
}

impl Trial {
    /// The contenders take turns, so that a change in the machine's load falls on all of them. The
    /// quick ones, whose times vary most, have three goes in each round.
    fn run(programs: &Programs, rounds: usize, runs: usize, turns: usize) -> Trial {
        let ours = [COMMAND, LEAN, HOSTED, DURABLE, LEAN_DURABLE];
        let all = [&ours[..], &[RIG], &IN_PYTHON, &DURABLE_PEERS].concat();
        let mut trial = Trial(Vec::from_iter(all.into_iter().map(|it| (it, Vec::new()))));
        for go in 0..rounds * 3 {
            for (contender, measured) in &mut trial.0 {
                if go % 3 == 0 || !matches!(contender.program, Program::Python(_)) {
                    measured.push(contender.measure(programs, runs, turns));
                }
            }
        }
        trial
    }

    fn report(&self, report: &mut Report, what: String, pick: fn(&Measured) -> f64) -> Figures {
        let medians = Vec::from_iter(self.0.iter().map(|(contender, rounds)| {
            let mut values = Vec::from_iter(rounds.iter().map(pick));
            values.sort_by(f64::total_cmp);
            (*contender, values[values.len() / 2])
        }));
        let shown = medians.iter().filter(|(_, value)| *value > 0.0).map(|(contender, value)| {
            let decimals = if *value < 10.0 { 2 } else { usize::from(*value < 100.0) };
            format!("{} {value:.decimals$}", contender.name)
        });
        report.figure(&what, Vec::from_iter(shown).join("; "));
        Figures { what, medians }
    }
}

impl Figures {
    /// Our figure should go `target` times into that of the best of the peers.
    fn lead(&self, report: &mut Report, ours: Contender, peers: &[Contender], target: f64) {
        let of = |wanted: &Contender| self.medians.iter().find(|it| it.0 == *wanted).unwrap().1;
        let best = peers.iter().min_by(|a, b| of(a).total_cmp(&of(b))).unwrap();
        let times = of(best) / of(&ours);
        report.target(
            &format!("{}: {} against {}", self.what, ours.name, best.name),
            format_args!("a lead of {times:.2}×"),
            &format!("{target}×"),
            times >= target,
        );
    }
}

fn compare(report: &mut Report) {
    let programs = &Programs::prepare();
    // A debug build checks the bench itself, at a small size.
    let ([few, many], crowd, rounds) =
        if cfg!(debug_assertions) { ([3, 20], 20, 1) } else { ([20, 200], 1000, 3) };

    // Python compiles a module the first time that it is imported.
    Trial::run(programs, 1, 1, 1);
    let [short, long] = [few, many].map(|turns| {
        let trial = Trial::run(programs, rounds, 1, turns);
        let mut row = |what, pick| trial.report(report, format!("{turns} turns, {what}"), pick);
        row("CPU time of the process, ms", |it| it.cpu_ms);
        row("peak memory without pages of code, MB", |it| it.own_mb);
        [
            row("start-up to first request, ms", |it| it.start_up_ms),
            row("overhead for each turn, ms", |it| it.turn_ms),
            row("peak memory, MB", |it| it.peak_mb),
            row("stored, kB", |it| it.stored_bytes / 1e3),
        ]
    });

    crate::serving::allow_many_files();
    let crowded = Trial::run(programs, 1, crowd, 1);
    let mut row =
        |what, pick| crowded.report(report, format!("{crowd} runs at once, {what}"), pick);
    row("first request to last, ms", |it| it.busy_ms);
    row("CPU time of the process, ms", |it| it.cpu_ms);
    row("peak memory, MB", |it| it.peak_mb);

    for [_, turn, memory, _] in [&short, &long] {
        turn.lead(report, COMMAND, &IN_PYTHON, 10.0);
        turn.lead(report, HOSTED, &IN_PYTHON, 10.0);
        turn.lead(report, DURABLE, &DURABLE_PEERS, 5.0);
        memory.lead(report, COMMAND, &IN_PYTHON, 5.0);
    }
    let [start_up, turn, memory, stored] = &long;
    start_up.lead(report, COMMAND, &IN_PYTHON, 100.0);
    start_up.lead(report, HOSTED, &IN_PYTHON, 5.0);
    stored.lead(report, DURABLE, &DURABLE_PEERS[..1], 50.0);
    stored.lead(report, DURABLE, &DURABLE_PEERS, 2.0);
    for (ours, durable, leaner) in [(COMMAND, DURABLE, 1.0), (LEAN, LEAN_DURABLE, 2.0)] {
        start_up.lead(report, ours, &[RIG], 3.0);
        turn.lead(report, ours, &[RIG], 10.0);
        turn.lead(report, durable, &[RIG], 2.0);
        memory.lead(report, ours, &[RIG], leaner);
    }
}
