//! A run that this process holds. Everything that drives a run goes through [`Run::advance`].

use std::sync::Arc;

use alc_ir::{Endpoint, FnId, Value};
use tokio_util::sync::CancellationToken;

use crate::Ports;
use crate::context::Context;
use crate::journal::{
    Answer, Event, History, JOURNAL_VERSION, Journal, Pending, Record, Retry, Scope, Start,
};
use crate::machine::{Machine, Mode, Stop, short_hash};
use crate::replay::Replaying;
use crate::{Code, Failure, Loaded};
use alc_ports::tighter;
use alc_ports::{Durability, NewRun, Store};

/// Where a run stands when [`Run::advance`] returns.
#[derive(Clone, Debug, PartialEq)]
pub enum Advanced {
    Done(Result<Value, Failure>),
    Paused(Vec<Pending>),
    /// It was told to stop, and can be resumed.
    Interrupted,
}

pub struct Run {
    loaded: Arc<Loaded>,
    journal: Journal,
}

pub(crate) fn fresh_seed() -> String {
    use std::hash::{BuildHasher, RandomState};
    // The system seeds `RandomState`; `fastrand` alone could repeat between processes.
    short_hash(format!(
        "{}{}",
        RandomState::new().hash_one(0),
        RandomState::new().hash_one(std::time::SystemTime::now())
    ))
}

/// An id that sorts by the time when it was made.
pub fn fresh_run_id(now: u64) -> String {
    let time = jiff::Timestamp::from_millisecond(now as i64).unwrap_or_default();
    format!("{}-{}", time.strftime("%Y%m%d-%H%M%S"), &fresh_seed()[..8])
}

impl History {
    /// The journal of a new run. It fills in the version, the seed and the hashes of `start`.
    pub fn open(loaded: &Loaded, mut start: Start, now: u64) -> Result<History, Failure> {
        let entry = loaded.entry(&start.entry)?;
        let invalid = |what: &str, problem: String| {
            Failure::new(Code::InvalidInput, format!("the {what} of `{}`: {problem}", entry.name))
        };
        if !(start.input.within_limits() && start.deps.within_limits()) {
            return Err(invalid("input", "it passes 64 MiB, or 100 levels of nesting".to_owned()));
        }
        start.input =
            entry.input.conform(&start.input).map_err(|m| invalid("input", m.to_string()))?;
        start.deps = entry.deps.conform(&start.deps).map_err(|m| invalid("deps", m.to_string()))?;
        let blobs;
        (start.input, blobs) = crate::files::take_content(&start.input);
        start.version = JOURNAL_VERSION;
        start.seed = fresh_seed();
        start.exposure = loaded.program().exposure(entry.function);
        start.program_hash = loaded.hash().to_owned();
        start.policy_hash =
            alc_ir::sha256_hex(serde_json::to_string(&start.policy).unwrap_or_default());
        let mut history = History::begin(start, now);
        for blob in blobs {
            history.push(Arc::new(Record {
                path: "files".to_owned(),
                at: now,
                request: String::new(),
                event: Event::Blob(Box::new(blob)),
            }));
        }
        let event = bounded(loaded, &history)?;
        history.push(Arc::new(Record {
            path: String::new(),
            at: now,
            request: String::new(),
            event,
        }));
        Ok(history)
    }
}

impl Run {
    /// Adds a new run, a fork or an imported run to the store.
    pub async fn adopt(
        store: &dyn Store,
        loaded: Arc<Loaded>,
        history: History,
    ) -> Result<Run, Failure> {
        check_tools(&loaded, &history)?;
        let new = NewRun {
            summary: &history.summary(),
            bundle: loaded.bundle(),
            bundle_hash: loaded.hash(),
            records: &history.encode(),
        };
        let lease = store.create(new).await?;
        Ok(Run { loaded, journal: Journal::new(history, Some(lease)) })
    }

    pub async fn open(store: &dyn Store, id: &str) -> Result<Run, Failure> {
        let lease = store.acquire(id).await?;
        match Run::read(store, id).await {
            Ok((loaded, history)) => {
                Ok(Run { loaded, journal: Journal::new(history, Some(lease)) })
            }
            Err(failure) => {
                lease.release().await;
                Err(failure)
            }
        }
    }

    /// A run's program and journal, without holding it.
    pub async fn read(store: &dyn Store, id: &str) -> Result<(Arc<Loaded>, History), Failure> {
        let stored = store.read(id).await?;
        let history = History::decode(&stored.records)?;
        let loaded = Loaded::from_bundle(&stored.bundle)?;
        check_tools(&loaded, &history)?;
        Ok((Arc::new(loaded), history))
    }

    pub fn loaded(&self) -> &Arc<Loaded> {
        &self.loaded
    }

    pub fn history<T>(&self, read: impl FnOnce(&History) -> T) -> T {
        read(&self.journal.history())
    }

    async fn append(&self, path: &str, event: Event, now: u64) -> Result<(), Failure> {
        let record = Record { path: path.to_owned(), at: now, request: String::new(), event };
        self.journal.append(record, Durability::Synced).await
    }

    /// Answers the question with this id, or the only one.
    pub async fn answer(
        &mut self,
        id: Option<&str>,
        answer: Answer,
        by: &str,
        now: u64,
    ) -> Result<(), Failure> {
        let (pending, cap) = self.history(|history| {
            Ok::<_, Failure>((history.awaited(id)?, history.start().policy.budget))
        })?;
        if pending.deadline.is_some_and(|deadline| deadline <= now) {
            return Err(Failure::new(
                Code::NotPending,
                format!("{} has timed out; resume the run to go on without it", pending.id),
            ));
        }
        let answer = pending.question.accept(answer, cap)?;
        self.append(&pending.path, Event::Answered { answer, by: by.to_owned() }, now).await
    }

    /// Lets a failed run go on from the steps that failed. `instead` is a model to take the place
    /// of all others, and the program with that change.
    pub async fn retry(
        &mut self,
        instead: Option<(Endpoint, &Loaded)>,
        now: u64,
    ) -> Result<(), Failure> {
        let (model, changed) = instead.unzip();
        let retry = self.history(|history| {
            let loaded = changed.unwrap_or(&self.loaded);
            let own =
                loaded.bounds(loaded.entry(&history.start().entry)?, history.grants().is_empty());
            // An earlier retry's model stays in place.
            let earlier = history.retries().last().filter(|_| model.is_none());
            let more = earlier.map_or(own, |retry| retry.more);
            Ok::<_, Failure>(Retry { voided: history.in_the_way()?, model, more })
        })?;
        self.append("", Event::Retried(Box::new(retry)), now).await
    }

    /// From now on, advancing the run undoes it.
    pub async fn begin_rollback(&mut self, now: u64) -> Result<(), Failure> {
        match self.history(History::rolling_back) {
            Some(_) => Ok(()),
            None => self.append("", Event::RollbackBegan, now).await,
        }
    }

    /// Evaluates the program from its start, taking finished effects from the journal, until it
    /// is done or waits for a person. An error leaves the run as it was, to be opened again.
    pub async fn advance(
        &mut self,
        ports: &Ports,
        interrupt: &CancellationToken,
    ) -> Result<Advanced, Failure> {
        let (finished, rollback) =
            self.history(|history| (history.result().cloned(), history.rolling_back()));
        if let (Some(result), None) = (&finished, rollback) {
            return Ok(Advanced::Done(result.clone()));
        }
        self.renew_bound(ports).await?;
        self.history(|history| ports.model.already_served(&history.served()));
        let machine =
            Machine::new(&self.loaded, &self.journal, Mode::Live(ports), interrupt.child_token());
        let flow = async {
            machine.recover(ports).await?;
            let Some(number) = rollback else {
                let answer = machine.evaluate().await?;
                return machine.extend_thread(&answer, ports).await.map(|()| answer);
            };
            let report = machine.roll_back(number, ports).await?;
            let result = finished.clone().unwrap_or(Err(Failure::new(
                Code::RolledBack,
                "the run was rolled back before it finished",
            )));
            if finished.is_none() {
                machine
                    .append_at("", "", Event::Finished(result.clone()), Durability::Written)
                    .await?;
            }
            machine.append_at("", "", Event::RolledBack(report), Durability::Synced).await?;
            Ok(result?)
        };
        let result = match flow.await {
            Ok(value) => Ok(value),
            Err(Stop::Failed(failure)) => Err(failure),
            Err(Stop::Paused(questions)) => return self.pause(questions, ports).await,
            Err(Stop::Aborted(failure)) => return Err(failure),
            Err(Stop::Cancelled) => return Ok(Advanced::Interrupted),
        };
        if rollback.is_none() {
            self.append("", Event::Finished(result.clone()), ports.clock.now()).await?;
        }
        Ok(Advanced::Done(result))
    }

    async fn pause(&self, mut questions: Vec<String>, ports: &Ports) -> Result<Advanced, Failure> {
        let is_news = self.history(|history| {
            questions.extend(history.open_intents("").map(|(path, _)| history.outcome_path(path)));
            questions.sort_by_cached_key(|path| (crate::journal::structural_order(path), path.clone()));
            questions.dedup();
            !matches!(history.records.last().map(|last| &last.event), Some(Event::Paused(same)) if *same == questions)
        });
        if is_news {
            self.append("", Event::Paused(questions), ports.clock.now()).await?;
        }
        Ok(Advanced::Paused(self.history(History::pending)))
    }

    /// A person's answer, or a retry, may have let the run do more.
    async fn renew_bound(&self, ports: &Ports) -> Result<(), Failure> {
        let renewed = self.history(|history| {
            history.answered().next().map(drop).or(history.retries().next().map(drop))?;
            let event = bounded(&self.loaded, history).ok()?;
            matches!(event, Event::Bounded { bound, with_retries } if history.bounds() != Some((bound, with_retries))).then_some(event)
        });
        match renewed {
            Some(event) => self.append("", event, ports.clock.now()).await,
            None => Ok(()),
        }
    }

    pub async fn close(self) {
        self.journal.release().await;
    }
}

fn bounded(loaded: &Loaded, history: &History) -> Result<Event, Failure> {
    let start = history.start();
    let own = loaded.bounds(loaded.entry(&start.entry)?, history.grants().is_empty());
    let (bound, with_retries) =
        history.retries().fold(own, |sum, retry| (sum.0 + retry.more.0, sum.1 + retry.more.1));
    // Each extension lets some part of the program run once more, and no part exceeds the whole.
    let times = history.extensions() + 1;
    let budget = history.granted("", tighter(start.budget, start.policy.budget));
    Ok(Event::Bounded {
        bound: (bound * times).within(budget),
        with_retries: (with_retries * times).within(budget),
    })
}

/// A journal refers to its program's tools by index.
fn check_tools(loaded: &Loaded, history: &History) -> Result<(), Failure> {
    let tools = &loaded.program().tools;
    let fits = history.records.iter().all(|record| match &record.event {
        Event::Intent(call) => {
            tools.get(call.tool.index()).is_some_and(|tool| tool.name == call.name)
        }
        _ => true,
    });
    if fits && history.start().program_hash == loaded.hash() {
        return Ok(());
    }
    Err(Failure::new(
        Code::StoreDamaged,
        "the run's journal is damaged: it does not match its program",
    ))
}

impl Machine<'_> {
    pub(crate) async fn evaluate(&self) -> crate::machine::Flow {
        let entry = self.loaded.entry(&self.start.entry).map_err(Stop::Aborted)?;
        if !self.start.skipped_skills.is_empty() {
            let reasons = self.start.skipped_skills.iter().map(|reason| reason.as_str().into());
            self.note("", "skills_skipped", Value::list(reasons)).await?;
        }
        let cx = Context::outermost(self);
        let result = self
            .call(entry.function, vec![self.start.input.clone()], &mut Scope::default(), &cx)
            .await;
        if matches!(result, Ok(_) | Err(Stop::Failed(_))) {
            self.wait_for_outcomes("")?;
        }
        result
    }
}

/// Calls a function that has no effects, such as a test's expectation.
pub async fn call_pure(
    loaded: &Loaded,
    function: FnId,
    args: Vec<Value>,
    deps: Value,
) -> Result<Value, Failure> {
    let journal = Journal::new(History::begin(Start { deps, ..Start::default() }, 0), None);
    let replaying = Replaying::default();
    let machine =
        Machine::new(loaded, &journal, Mode::Replay(&replaying), CancellationToken::new());
    match machine.call(function, args, &mut Scope::default(), &Context::outermost(&machine)).await {
        Ok(value) => Ok(value),
        Err(Stop::Failed(failure)) => Err(failure),
        Err(_) => Err(Failure::new(
            Code::Usage,
            format!("`{}` has effects", loaded.program()[function].name),
        )),
    }
}
