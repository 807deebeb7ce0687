//! Runs a generated program under hostile models, and holds each run to the program's bound.

mod crash;
mod hostile;
pub(crate) mod rules;
mod time;

use std::sync::Arc;

use alc_ir::Loaded;
use alc_ir::{Bounds, Budget, Usd, Value};
use alc_journal::trace::{Limit, Trace, Turn};
use alc_journal::{Answer, History, Pending, Question, Start};
use alc_ports::Code;
use alc_ports::{Clock, Failure, StoredRecord, StoredRun};
use alc_runtime::Ports;
use alc_runtime::{Advanced, Run};
use alc_store::MemoryStore;
#[allow(unused_imports, reason = "the bench does not use it")]
pub(crate) use hostile::instance;
use hostile::{Hostile, Tally, Temper, value_of};
pub(crate) use time::Time;
use tokio_util::sync::CancellationToken;

use super::generator::{self, Dialect};
use crate::support::compile;

/// A program whose bound is above this would only make the trial slow.
const MOST_CALLS: u64 = 400;

/// The programs of a dialect, each with its seed.
pub(crate) fn programs(dialect: Dialect) -> impl Iterator<Item = Subject> {
    let subject = move |seed| Subject::new(seed, generator::program(seed, dialect));
    (0..).map(subject).filter(Subject::is_worth_running)
}

pub(crate) struct Subject {
    seed: u64,
    source: String,
    loaded: Arc<Loaded>,
}

pub(crate) struct Ran {
    pub(crate) trace: Trace,
    tally: Tally,
    /// The line of the bound that applies.
    limit: Limit,
    records: Vec<StoredRecord>,
}

fn require(holds: bool, problem: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(problem()) }
}

/// What a fickle person says, who in the end refuses everything.
fn answer(pending: &Pending, so_far: u32, rng: &mut fastrand::Rng) -> Answer {
    match &pending.question {
        _ if so_far > 30 || rng.u8(..6) == 0 => Answer::Reject("no".to_owned()),
        Question::Input { output, .. } => Answer::Reply(value_of(output, rng)),
        Question::Budget { spent, needed, .. } if so_far < 4 => Answer::Grant(Budget {
            calls: Some(spent.calls + 2),
            tokens: Some(spent.tokens() + 2 * needed.tokens()),
            usd: Some(Usd(spent.usd.0 + 2 * needed.usd.0)),
        }),
        Question::Stuck { .. } if so_far < 3 => Answer::Approve,
        Question::Outcome { output, .. } => Answer::Happened(Some(value_of(output, rng))),
        Question::Approval { .. } => Answer::Approve,
        _ => Answer::Reject("enough".to_owned()),
    }
}

impl Subject {
    pub(crate) fn new(seed: u64, source: String) -> Subject {
        Subject { seed, loaded: Arc::new(Loaded::new(compile(&source)).unwrap()), source }
    }

    fn is_worth_running(&self) -> bool {
        let program = self.loaded.program();
        let main = program.entry("main").unwrap().function;
        let bound = Bounds::new(program).without_budgets().of(main);
        bound.model_calls > 0 && bound.model_calls.max(bound.tool_calls) <= MOST_CALLS
    }

    /// The run went on from its bookmarks, and the replay has only what was stored.
    async fn replay(
        &self,
        stored: &StoredRun,
        result: Result<Value, Failure>,
    ) -> Result<Arc<History>, String> {
        let text = |failure: Failure| failure.to_string();
        let history = Arc::new(History::decode(stored).map_err(text)?);
        let replay =
            alc_runtime::replay(&self.loaded, &self.loaded, &history, false).await.map_err(text)?;
        let is_same = replay.difference.is_none() && replay.result == Some(result);
        require(is_same, || format!("{replay:?}")).map(|()| history)
    }

    /// Takes a run to its end, through every pause, and replays it.
    async fn finish(
        &self,
        history: History,
        ports: &Ports,
        time: &Time,
    ) -> Result<(Trace, Vec<StoredRecord>), String> {
        let text = |failure: Failure| failure.to_string();
        let store = alc_journal::Journals::new(Arc::new(MemoryStore::default()));
        let mut run = Run::adopt(&store, self.loaded.clone(), history).await.map_err(text)?;
        let (mut rng, mut pauses) = (fastrand::Rng::with_seed(self.seed), 0);
        let result = loop {
            let waiting = match run.advance(ports, &CancellationToken::new()).await.map_err(text)? {
                Advanced::Done(result) => break result,
                Advanced::Paused => run.history(History::pending),
                Advanced::Interrupted => return Err("the run stopped by itself".to_owned()),
            };
            let pending = rng.choice(&waiting).ok_or("the run paused with no question")?;
            match pending.deadline {
                Some(deadline) if deadline <= time.now() || rng.bool() => time.skip_to(deadline),
                _ => {
                    let answer = answer(pending, pauses, &mut rng);
                    run.answer(Some(&pending.id), answer, "a person", time.now())
                        .await
                        .map_err(text)?;
                }
            }
            pauses += 1;
            require(pauses < 5000, || format!("the run keeps pausing at {}", pending.path))?;
        };
        let stored = store.store().read("r").await.map_err(text)?;
        Ok((self.replay(&stored, result).await?.trace(), stored.records))
    }

    fn go_on(&self, history: History, temper: Temper, has_faults: bool) -> Result<Ran, String> {
        let time = Arc::new(Time::default());
        time.skip_to(history.trace().duration_ms);
        let world = Arc::new(Hostile::new(
            (temper, has_faults),
            self.seed,
            self.loaded.clone(),
            time.clone(),
        ));
        let ports = Ports {
            model: world.clone(),
            tools: world.clone(),
            memory: Arc::new(MemoryStore::default()),
            clock: time.clone(),
            observer: None,
            throttle: None,
        };
        let (trace, records) =
            time.block_on(self.finish(history, &ports, &time)).ok_or("the run hangs")??;
        let limit = if has_faults { trace.bound_with_retries } else { trace.bound };
        Ok(Ran {
            limit: limit.ok_or("the run has no bound")?,
            tally: world.tally(),
            trace,
            records,
        })
    }

    /// One run, which must stay within the bound and meet no type error.
    fn run(&self, temper: Temper, has_faults: bool) -> Result<Ran, String> {
        let (input, deps) = (Value::from_json(generator::INPUT).unwrap(), Value::empty_record());
        let start =
            Start { run_id: "r".into(), entry: "main".into(), input, deps, ..Start::default() };
        self.go_on(History::open(&self.loaded, start, 0).unwrap(), temper, has_faults)
            .and_then(|ran| ran.check_bound().and(ran.check_types()).map(|()| ran))
            .map_err(|problem| self.blame(temper, has_faults, &problem))
    }

    fn blame(&self, temper: Temper, has_faults: bool, problem: &str) -> String {
        format!(
            "{}\nseed {}, {temper:?}, network faults: {has_faults}\n{problem}",
            self.source, self.seed
        )
    }

    /// Under every temper, with and without network faults.
    pub(crate) fn stays_within_its_bound(&self) -> Result<Vec<Ran>, String> {
        let ways = [
            (Temper::NeverAnswers, false),
            (Temper::FailsChecks, false),
            (Temper::Dearest, false),
            (Temper::Obliging, false),
            (Temper::Erratic, false),
            (if self.seed.is_multiple_of(2) { Temper::Dearest } else { Temper::Erratic }, true),
        ];
        ways.into_iter().map(|(temper, has_faults)| self.run(temper, has_faults)).collect()
    }

    /// Both lines of the bound, in model calls, tool calls and output tokens.
    pub(crate) fn meets_its_bound(&self) -> Result<(), String> {
        [false, true].into_iter().try_for_each(|has_faults| {
            let Ran { trace, tally, limit, .. } = self.run(Temper::Dearest, has_faults)?;
            let used = (tally.attempts, trace.usage.tool_calls, tally.output_tokens);
            require(used == (limit.model_calls, limit.tool_calls, limit.output_tokens), || {
                let problem =
                    format!("{used:?} is short of {limit:?}; the error: {:?}", trace.error);
                self.blame(Temper::Dearest, has_faults, &problem)
            })
        })
    }
}

impl Ran {
    fn check_bound(&self) -> Result<(), String> {
        let Ran { tally, limit, trace: Trace { usage, .. }, .. } = self;
        let dollars = Usd(tally.billionths).dollars().max(usage.usd.ok_or("a price is unknown")?);
        // To compress a request that was too long and send it again takes one of its retries.
        let sent = usage.model_calls + usage.retries;
        let is_within = tally.attempts.max(usage.model_calls).max(sent - tally.too_long)
            <= limit.model_calls
            && self.trace.bound_with_retries.is_some_and(|all| sent <= all.model_calls)
            && tally.tool_calls.max(usage.tool_calls) <= limit.tool_calls
            && tally.input_tokens.max(usage.input_tokens) <= limit.input_tokens
            && tally.output_tokens.max(usage.output_tokens) <= limit.output_tokens
            && Some(dollars) <= limit.usd
            && tally.above_cap == 0;
        require(is_within, || format!("the run passed {limit:?}\n{tally:?}\n{usage:?}"))
    }

    /// A model's answer may miss its type. Nothing else may, caught or not.
    fn check_types(&self) -> Result<(), String> {
        let errors = self.trace.error.iter().map(ToString::to_string);
        let events = self
            .trace
            .events
            .iter()
            .filter(|event| event.kind != "fallback")
            .map(|event| event.value.to_json());
        let calls = self.trace.turns.iter().flat_map(|turn| &turn.calls);
        let mut texts =
            errors.chain(events).chain(calls.filter_map(|call| call.observation.clone()));
        const MISSED: &str = "the answer does not fit its type";
        // A worker's parent is told only that it gave none.
        let has_missed = |turn: &&Turn| turn.observation.iter().any(|it| it.contains(MISSED));
        let missing = self.trace.turns.iter().filter(has_missed).flat_map(|turn| &turn.agent);
        let excuses = Vec::from_iter(missing.map(|agent| format!("`{agent}` gave no answer")));
        let found = texts.find(|text| {
            [Code::TypeMismatch, Code::MissingField].iter().any(|code| text.contains(code.name()))
                && !text.contains(MISSED)
                && !excuses.iter().any(|excuse| text.contains(excuse))
        });
        found.map_or(Ok(()), Err)
    }
}
