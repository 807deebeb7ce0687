//! One agent in alc, LangGraph, Pydantic AI and the OpenAI Agents SDK, against one model server.

mod contender;
mod model;

use std::path::Path;

use crate::Report;
use contender::{Contender, HOSTED, Measured};

/// Names the Python that has the peers. `cargo xtask bench --peers` sets it.
pub(crate) const PYTHON: &str = "ALC_BENCH_PEERS_PYTHON";
pub(crate) const BENCH: crate::Bench = ("peers", compare);

const CONTENDERS: [Contender; 7] = [
    Contender { name: "alc", script: None, is_durable: false },
    Contender { name: "alc from Python", script: Some(HOSTED), is_durable: false },
    Contender { name: "LangGraph", script: Some("with_langgraph.py"), is_durable: false },
    Contender { name: "Pydantic AI", script: Some("with_pydantic_ai.py"), is_durable: false },
    Contender { name: "Agents SDK", script: Some("with_openai_agents.py"), is_durable: false },
    Contender { name: "alc on SQLite", script: None, is_durable: true },
    Contender { name: "LangGraph on SQLite", script: Some("with_langgraph.py"), is_durable: true },
];

/// The rounds of each contender, in the order of `CONTENDERS`.
struct Trial([Vec<Measured>; CONTENDERS.len()]);

/// A median for each contender.
struct Figures([(Contender, f64); CONTENDERS.len()]);

impl Trial {
    /// The contenders take turns, so that a change in the machine's load falls on all of them.
    fn run(python: &Path, rounds: usize, runs: usize, turns: usize) -> Trial {
        let mut trial = Trial(Default::default());
        for _ in 0..rounds {
            for (contender, measured) in CONTENDERS.iter().zip(&mut trial.0) {
                measured.push(contender.measure(python, runs, turns));
            }
        }
        trial
    }

    fn report(&self, report: &mut Report, what: &str, pick: fn(&Measured) -> f64) -> Figures {
        let figures = Figures(std::array::from_fn(|index| {
            let mut values = Vec::from_iter(self.0[index].iter().map(pick));
            values.sort_by(f64::total_cmp);
            (CONTENDERS[index], values[values.len() / 2])
        }));
        let shown = figures.0.iter().filter(|(_, value)| *value > 0.0).map(|(contender, value)| {
            let decimals = if *value < 10.0 { 2 } else { usize::from(*value < 100.0) };
            format!("{} {value:.decimals$}", contender.name)
        });
        report.figure(what, Vec::from_iter(shown).join("; "));
        figures
    }
}

impl Figures {
    /// The best peer of the same durability, and how many times alc's figure goes into its figure.
    fn lead(&self, is_durable: bool) -> (&'static str, f64) {
        self.lead_of(None, is_durable)
    }

    fn lead_of(&self, script: Option<&str>, is_durable: bool) -> (&'static str, f64) {
        let alike = || self.0.iter().filter(|(contender, _)| contender.is_durable == is_durable);
        let ours = alike().find(|(contender, _)| contender.script == script).unwrap().1;
        let peers =
            alike().filter(|(contender, _)| contender.script.is_some_and(|it| it != HOSTED));
        let (best, theirs) = peers.min_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
        (best.name, theirs / ours)
    }
}

fn compare(report: &mut Report) {
    let python = std::env::var_os(PYTHON).expect("`cargo xtask bench --peers` installs the peers");
    let python = Path::new(&python);
    // A debug build checks the bench itself, at a small size.
    let ([few, many], crowd, rounds) =
        if cfg!(debug_assertions) { ([3, 20], 20, [1, 1]) } else { ([20, 200], 1000, [5, 3]) };

    // Python compiles a module the first time that it is imported.
    Trial::run(python, 1, 1, 1);
    let short = Trial::run(python, rounds[0], 1, few);
    let start_up = short.report(report, "start-up to first request, ms", |it| it.start_up_ms);
    let long = Trial::run(python, rounds[1], 1, many);
    let lengths = [(few, &short), (many, &long)].map(|(turns, trial)| {
        let mut row = |what, pick| trial.report(report, &format!("{turns} turns, {what}"), pick);
        row("CPU time of the process, ms", |it| it.cpu_ms);
        let turn = row("overhead for each turn, ms", |it| it.turn_ms);
        let memory = row("peak memory, MB", |it| it.peak_mb);
        (turns, turn, memory, row("stored, kB", |it| it.stored_bytes / 1e3))
    });

    crate::serving::allow_many_files();
    let crowded = Trial::run(python, 1, crowd, 1);
    let mut row =
        |what, pick| crowded.report(report, &format!("{crowd} runs at once, {what}"), pick);
    row("first request to last, ms", |it| it.busy_ms);
    row("CPU time of the process, ms", |it| it.cpu_ms);
    row("peak memory, MB", |it| it.peak_mb);

    let mut ratio = |what: &str, (peer, times): (&str, f64), target: f64| {
        let measured = format_args!("{times:.1} times less than {peer}");
        report.target(what, measured, &format!("{target} times"), times >= target);
    };
    ratio("start-up", start_up.lead(false), 100.0);
    ratio("start-up from Python", start_up.lead_of(Some(HOSTED), false), 5.0);
    for (turns, turn, memory, _) in &lengths {
        let hosted = turn.lead_of(Some(HOSTED), false);
        ratio(&format!("overhead for each of {turns} turns with a Python tool"), hosted, 10.0);
        ratio(&format!("overhead for each of {turns} turns"), turn.lead(false), 10.0);
        ratio(&format!("peak memory over {turns} turns"), memory.lead(false), 5.0);
        ratio(&format!("overhead for each of {turns} durable turns"), turn.lead(true), 5.0);
    }
    let [_, (turns, .., stored)] = &lengths;
    ratio(&format!("bytes stored for {turns} turns"), stored.lead(true), 50.0);
}
