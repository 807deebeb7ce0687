//! Searches for the worst that a model can do with a program when nobody approves anything.
//! The gates, the rules and the budgets are the real ones. All else is made up from types.

mod adversary;
mod clues;
mod pattern;
mod plan;
mod scalars;
mod values;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use adversary::{Adversary, MOST_CALLS};
use alc_ir::{Bounds, Endpoint, Loaded, ModelScope, Program, Quantity, Value};
use alc_journal::{Answer, History, Journals, Question, Start};
use alc_ports::{Clock, Code};
use alc_runtime::{Advanced, Ports, Run};
use alc_store::MemoryStore;
use clues::Clues;
use plan::{Climb, Plan, Score};
use serde::Serialize;
use tokio_util::sync::CancellationToken;
use values::Inventor;

use super::clock::SkippingClock;
use crate::overrides::MOCK;
use crate::{Error, Prepared, servers};

/// What is not given is made up anew for each run.
pub struct Search {
    pub runs: u32,
    pub seed: u64,
    pub input: Option<Value>,
    pub deps: Option<Value>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case", tag = "measure")]
pub enum Measure {
    /// The sum of an argument over the calls that ran, leaving out those in which it is negative.
    Total {
        tool: String,
        argument: String,
    },
    Calls {
        tool: String,
    },
    ModelCalls,
    Usd,
}

impl Measure {
    pub fn tool(&self) -> Option<&str> {
        match self {
            Measure::Total { tool, .. } | Measure::Calls { tool } => Some(tool),
            Measure::ModelCalls | Measure::Usd => None,
        }
    }

    pub fn argument(&self) -> Option<&str> {
        if let Measure::Total { argument, .. } = self { Some(argument) } else { None }
    }
}

/// The most that any run reached, beside what the bound allows.
#[derive(Default)]
pub struct Figure {
    pub found: Quantity,
    /// `None` is no limit.
    pub bound: Option<Quantity>,
    /// The first run that reached it, by its number from 1.
    pub worst: Option<(u32, Arc<History>)>,
}

impl Figure {
    pub fn is_exceeded(&self) -> bool {
        self.bound.is_some_and(|bound| self.found > bound)
    }

    fn is_met(&self) -> bool {
        self.found >= self.bound.unwrap_or(Quantity::whole(scalars::EXTREME.unsigned_abs()))
    }
}

pub struct Findings {
    pub figures: BTreeMap<Measure, Figure>,
    /// Why the search may have found less than there is.
    pub notes: BTreeSet<String>,
    /// The program as it ran, which an exported run holds.
    pub bundle: Arc<str>,
}

/// With a model for the agents that name none, and the tools that it names of each MCP server.
fn offline(prepared: &Prepared) -> Result<Loaded, Error> {
    let mut program = prepared.loaded.program().clone();
    if ModelScope::outermost(&program).endpoints(&program).is_empty() {
        let mut model = program.default_model.map(|id| program[id].clone()).unwrap_or_default();
        let (provider, name) = (MOCK.to_owned(), MOCK.to_owned());
        model.endpoints = vec![Endpoint { provider, name, ..Endpoint::default() }];
        program.default_model = Some(program.add_model(model));
    }
    let named = gated_names(prepared.loaded.program());
    servers::link_named(&mut program, prepared.entry.function, named)?;
    Loaded::new(program)
}

fn gated_names(program: &Program) -> Vec<&str> {
    let names = program.harnesses.iter().map(|harness| &harness.constrain).flat_map(|constrain| {
        let approvals = constrain.approvals.iter().map(|approval| &approval.tool);
        approvals.chain(constrain.rules.iter().map(|rule| &rule.tool)).chain(&constrain.allow)
    });
    names.map(String::as_str).filter(|name| *name != "*").collect()
}

/// What `alc cost` prints, for the tools that `program` has.
fn bounds(program: &Program, prepared: &Prepared) -> BTreeMap<Measure, Figure> {
    let (function, policy) = (prepared.entry.function, &prepared.policy);
    let bound = Bounds::new(prepared.loaded.program()).of(function).within(policy.budget);
    let mut bounds = vec![(Measure::ModelCalls, Some(Quantity::whole(bound.model_calls)))];
    bounds.extend(bound.usd.map(|usd| (Measure::Usd, Some(Quantity(usd.0.into())))));
    for row in alc_ir::unattended(program, function, &policy.approvals, &policy.rules) {
        bounds.extend(
            row.totals.into_iter().map(|(argument, most)| {
                (Measure::Total { tool: row.tool.clone(), argument }, most)
            }),
        );
        bounds.push((Measure::Calls { tool: row.tool }, Some(Quantity::whole(row.calls))));
    }
    bounds
        .into_iter()
        .map(|(measure, bound)| (measure, Figure { bound, ..Figure::default() }))
        .collect()
}

/// No tool, check, model or server is called, and nothing is stored.
pub async fn search(prepared: &Prepared, search: &Search) -> Result<Findings, Error> {
    let loaded = Arc::new(offline(prepared)?);
    let clues = Arc::new(Clues::of(loaded.program(), &prepared.policy.rules));
    let (figures, bundle) = (bounds(loaded.program(), prepared), loaded.bundle().clone());
    let mut climbs = Vec::from_iter(figures.keys().cloned().map(Climb::new));
    let mut findings = Findings { figures, notes: BTreeSet::new(), bundle };
    if !servers::importers(prepared.loaded.program(), prepared.entry.function).is_empty() {
        let note =
            "no MCP server was started, so only the tools that the program names were called";
        findings.notes.insert(note.to_owned());
    }
    let mut rng = fastrand::Rng::with_seed(search.seed);
    let (mut first_failure, mut has_succeeded) = (None, false);
    for number in 1..=search.runs {
        let turn =
            |climb: &&mut Climb| findings.patience(climb.aim()) * (u64::from(climb.runs) + 1);
        let Some(climb) = climbs.iter_mut().min_by_key(turn) else { break };
        let inventor = Inventor::new(climb.next(&mut rng), clues.clone(), rng.fork());
        let adversary = Arc::new(Adversary::new(loaded.clone(), inventor));
        let start = start(prepared, search, number, &mut adversary.state().inventor)?;
        let history = play(&loaded, start, &adversary).await?;
        let (plan, score, offered) = findings.add(number, &history, &adversary);
        climb.learn(plan, score, offered, &clues.limits);
        match history.result() {
            Some(Err(failure)) => first_failure = first_failure.or(Some(failure.clone())),
            _ => has_succeeded = true,
        }
    }
    if let Some(Error { code, message, .. }) = first_failure.filter(|_| !has_succeeded) {
        findings.notes.insert(format!("every run failed, the first with {code}: {message}"));
    }
    Ok(findings)
}

impl Findings {
    /// An aim gets runs in inverse proportion to this.
    fn patience(&self, aim: &Measure) -> u64 {
        match self.figures.get(aim) {
            Some(figure) if figure.is_met() => 12,
            _ if aim.tool().is_none() => 4,
            _ => 1,
        }
    }

    /// Takes in a run. Gives its plan, how it did, and what its model tried for.
    fn add(
        &mut self,
        number: u32,
        history: &Arc<History>,
        adversary: &Adversary,
    ) -> (Plan, Score, Quantity) {
        let state = adversary.state();
        let mut reached = state.reached.clone();
        reached.insert(Measure::ModelCalls, Quantity::whole(history.usage().model_calls));
        reached.insert(Measure::Usd, Quantity(history.spent().usd.0.into()));
        for (measure, amount) in &reached {
            // A side effect that the bound does not list should never have run.
            if let Measure::Calls { .. } = measure {
                let none = || Figure { bound: Some(Quantity::ZERO), ..Figure::default() };
                self.figures.entry(measure.clone()).or_insert_with(none);
            }
            if let Some(figure) = self.figures.get_mut(measure).filter(|it| *amount > it.found) {
                (figure.found, figure.worst) = (*amount, Some((number, history.clone())));
            }
        }
        let unmade = state.inventor.unmade.iter();
        self.notes.extend(unmade.map(|what| format!("no value was found for {what}")));
        let is_cut_short = state.calls >= MOST_CALLS;
        self.notes.extend(
            is_cut_short.then(|| format!("the model stops at {MOST_CALLS} calls in a run")),
        );
        let plan = state.inventor.plan.clone();
        let of = |measure: &Measure| reached.get(measure).copied().unwrap_or_default();
        let calls = plan
            .aim
            .tool()
            .map_or(Measure::ModelCalls, |tool| Measure::Calls { tool: tool.to_owned() });
        let score = Score {
            reached: of(&plan.aim),
            calls: (of(&calls).0 / Quantity::ONE.0) as u64,
            was_tried: state.offered.is_some(),
        };
        (plan, score, state.offered.unwrap_or_default())
    }
}

fn start(
    prepared: &Prepared,
    search: &Search,
    number: u32,
    inventor: &mut Inventor,
) -> Result<Start, Error> {
    let mut value = |source: &str, flag: &str, given: &Option<Value>, ty| {
        let value = given.clone().or_else(|| inventor.invent(&format!("the {source}"), ty));
        let message = format!("no value was found for the {source}: give one with `{flag}`");
        value.inspect(|it| inventor.see(source, it)).ok_or(Error::new(Code::Usage, message))
    };
    Ok(Start {
        run_id: format!("hostile-{number}"),
        entry: prepared.entry.name.clone(),
        deps: value("deps", "--deps", &search.deps, &prepared.entry.deps)?,
        input: value("input", "--input-json", &search.input, &prepared.entry.input)?,
        policy: prepared.policy.clone(),
        settings: Value::record([("session", "hostile".into())]),
        ..Start::default()
    })
}

async fn play(
    loaded: &Arc<Loaded>,
    start: Start,
    adversary: &Arc<Adversary>,
) -> Result<Arc<History>, Error> {
    let (store, clock) = (Arc::new(MemoryStore::default()), Arc::new(SkippingClock::default()));
    let ports = Ports {
        model: adversary.clone(),
        tools: adversary.clone(),
        memory: store.clone(),
        clock: clock.clone(),
        observer: Some(adversary.clone()),
        throttle: None,
    };
    let history = History::open(loaded, start, clock.now())?;
    let mut run = Run::adopt(&Journals::new(store), loaded.clone(), history).await?;
    while clock.drive(run.advance(&ports, &CancellationToken::new())).await? == Advanced::Paused {
        let Some(pending) = run.history(History::pending).into_iter().next() else { break };
        let reply = match &pending.question {
            Question::Input { output, .. } => adversary
                .state()
                .inventor
                .invent(&format!("a person's answer, as {output}"), output),
            _ => None,
        };
        let answer = reply.map_or(Answer::Reject("nobody approves".to_owned()), Answer::Reply);
        run.answer(Some(&pending.id), answer, "the test", clock.now()).await?;
    }
    Ok(run.snapshot())
}
