//! Runs a generated program with rules several times on one store. The runs are killed and
//! resumed, their tools fail, and a fickle person answers their questions.

mod oracle;
mod world;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use alc_ir::Value;
use alc_journal::{Answer, Event, History, Journals, Pending, Question, Start};
use alc_ports::{Clock, Failure, Store};
use alc_runtime::{Advanced, Ports, Run};
use alc_store::MemoryStore;
use oracle::Oracle;
use tokio_util::sync::CancellationToken;
use world::World;

use super::super::generator::rules::{Book, Condition};
use super::super::generator::{self, Dialect};
use super::hostile::{Hostile, Temper};
use super::{Subject, Time, require};

const MOST_KILLS: u32 = 3;

#[derive(Debug, Default)]
pub(crate) struct Tally {
    pub(crate) runs: usize,
    pub(crate) kills: usize,
    /// The calls that took effect, and those of them that were under a rule or an approval.
    pub(crate) ran: usize,
    pub(crate) ran_under_rules: usize,
    /// By a rule.
    pub(crate) refused: usize,
    pub(crate) asked: usize,
    pub(crate) approved: usize,
    /// The figures of a bound on side effects that a run reached exactly.
    pub(crate) bounds_met: usize,
    /// The kinds of rule that let a call run with nobody asked.
    pub(crate) kinds: BTreeSet<String>,
}

pub(crate) struct Ruled(Subject, Book);

/// Those that can have a side effect.
pub(crate) fn programs() -> impl Iterator<Item = Ruled> {
    (0..).map(Ruled::new).filter(|it| it.0.is_worth_running() && !it.bound().is_empty())
}

/// One run.
struct Trial<'a> {
    subject: &'a Subject,
    store: Arc<MemoryStore>,
    world: Arc<World>,
    time: Arc<Time>,
    rng: fastrand::Rng,
    approved: HashMap<String, Value>,
    tally: &'a mut Tally,
}

impl Trial<'_> {
    fn answer(&mut self, pending: &Pending, so_far: u32) -> Answer {
        match &pending.question {
            Question::Approval { tool, args, input, .. } => {
                self.tally.asked += 1;
                let edit = Value::from_json(&world::arguments(tool, &mut self.rng)).unwrap();
                let (answer, args) = match self.rng.u8(..4) {
                    0 => (Answer::Approve, args.clone()),
                    1 => (Answer::Edit(edit.clone()), input.conform(&edit).unwrap()),
                    _ => return Answer::Reject("no".to_owned()),
                };
                self.approved.insert(pending.path.rsplit_once('/').unwrap().0.to_owned(), args);
                answer
            }
            Question::Outcome { key, .. } => match self.world.result_of(key) {
                Some(result) => Answer::Happened(Some(result)),
                None if self.rng.bool() => Answer::RunAgain,
                None => Answer::Reject("it did not happen".to_owned()),
            },
            // To let an agent go on is to raise its bound.
            Question::Stuck { .. } => Answer::Reject("enough".to_owned()),
            _ => super::answer(pending, so_far, &mut self.rng),
        }
    }

    /// A process of its own, which has only the store.
    async fn open(&self, id: &str) -> Result<Run, Failure> {
        Run::open(&Journals::new(self.store.clone()), id).await
    }

    async fn finish(&mut self, start: Start) -> Result<Arc<History>, String> {
        let text = |failure: Failure| failure.to_string();
        let (id, loaded, time) = (start.run_id.clone(), &self.subject.loaded, self.time.clone());
        let ports = Ports {
            model: self.world.clone(),
            tools: self.world.clone(),
            memory: self.store.clone(),
            clock: time.clone(),
            observer: None,
            throttle: None,
        };
        let history = History::open(loaded, start, time.now()).map_err(text)?;
        let journals = Journals::new(self.store.clone());
        let mut run = Run::adopt(&journals, loaded.clone(), history).await.map_err(text)?;
        let (mut kills_left, mut pauses) = (self.rng.u32(..=MOST_KILLS), 0);
        let (mut dies_at, never) = (time.now() + self.rng.u64(..500), CancellationToken::new());
        let result = loop {
            let advanced = tokio::select! {
                biased;
                advanced = run.advance(&ports, &never) => Some(advanced.map_err(text)?),
                () = time.sleep(dies_at.saturating_sub(time.now())), if kills_left > 0 => None,
            };
            let waiting = match advanced {
                Some(Advanced::Done(result)) => break result,
                Some(Advanced::Paused) => run.history(History::pending),
                Some(Advanced::Interrupted) => return Err("the run stopped by itself".to_owned()),
                None => {
                    drop(run);
                    (kills_left, dies_at) = (kills_left - 1, time.now() + self.rng.u64(..500));
                    self.tally.kills += 1;
                    run = self.open(&id).await.map_err(text)?;
                    continue;
                }
            };
            let pending = self.rng.choice(&waiting).ok_or("the run paused with no question")?;
            match pending.deadline {
                Some(deadline) if deadline <= time.now() || self.rng.bool() => {
                    time.skip_to(deadline)
                }
                _ => {
                    let answer = self.answer(pending, pauses);
                    run.answer(Some(&pending.id), answer, "a person", time.now())
                        .await
                        .map_err(text)?;
                }
            }
            pauses += 1;
            require(pauses < 5000, || format!("the run keeps pausing at {}", pending.path))?;
        };
        self.subject.replay(&self.store.read(&id).await.map_err(text)?, result).await
    }
}

fn kind(condition: &Condition) -> String {
    match condition {
        Condition::Count { counter, per_customer: None, .. } => format!("{counter:?}"),
        Condition::Count { per_customer: Some(None), .. } => "Per".to_owned(),
        Condition::Count { .. } => "Window".to_owned(),
        other => format!("{other:?}").chars().take_while(|c| c.is_alphabetic()).collect(),
    }
}

impl Ruled {
    pub(crate) fn new(seed: u64) -> Ruled {
        let (source, book) = generator::with_its_rules(seed, Dialect::Ruled);
        Ruled(Subject::new(seed, source), book)
    }

    fn bound(&self) -> Vec<alc_ir::Unattended> {
        let program = self.0.loaded.program();
        alc_ir::unattended(program, program.entry("main").unwrap().function, &[], &[])
    }

    /// No call breaks a rule, no run passes the bound on side effects, and each replays the same.
    pub(crate) fn keeps_its_rules(&self, tally: &mut Tally) -> Result<(), String> {
        let blame = |problem| format!("{}\nseed {}: {problem}", self.0.source, self.0.seed);
        self.run_thrice(tally).map_err(blame)
    }

    fn run_thrice(&self, tally: &mut Tally) -> Result<(), String> {
        let (Ruled(subject, book), bound) = (self, self.bound());
        let (store, time) = (Arc::new(MemoryStore::default()), Arc::new(Time::default()));
        let mut rng = fastrand::Rng::with_seed(subject.seed);
        let mut oracle = Oracle { book, done: Vec::new(), runs: 0 };
        for (number, temper) in
            [Temper::Dearest, Temper::Erratic, Temper::Dearest].into_iter().enumerate()
        {
            time.skip_to(time.now() + [0, 0, 200, 3_600_000][rng.usize(..4)]);
            let hostile =
                Hostile::new((temper, false), rng.u64(..), subject.loaded.clone(), time.clone());
            let world = Arc::new(World::new(hostile, time.clone(), rng.fork()));
            let customer = if rng.u8(..4) == 0 { "other" } else { "usual" };
            let start = Start {
                run_id: format!("r{number}"),
                entry: "main".into(),
                input: Value::from_json(world::INPUT).unwrap(),
                deps: Value::record([
                    ("customer", customer.into()),
                    ("owner", world::OWNER.into()),
                ]),
                ..Start::default()
            };
            let (store, rng, approved) = (store.clone(), rng.fork(), HashMap::new());
            let mut trial =
                Trial { subject, store, world, time: time.clone(), rng, approved, tally };
            let history = time.block_on(trial.finish(start)).ok_or("the run hangs")??;
            oracle.judge(customer, trial.world.log(), &history, &trial.approved)?;
            tally.bounds_met += oracle.check_bound(&bound)?;
            tally.runs += 1;
            let refusals = history
                .records()
                .iter()
                .filter(|record| matches!(&record.event, Event::Tool(it) if !it.broken.is_empty()));
            tally.refused += refusals.count();
        }
        for done in &oracle.done {
            tally.ran += 1;
            tally.ran_under_rules += usize::from(!done.rules.is_empty());
            tally.approved += usize::from(done.is_approved);
            let held = done.rules.iter().filter(|_| !done.is_approved);
            tally.kinds.extend(held.map(|rule| kind(&rule.condition)));
        }
        Ok(())
    }
}
